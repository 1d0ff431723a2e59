"""One file as a family."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.errors import InputError
from leade_ray.formats.library.files import OPENSCENARIO, YAML, NotAScenario
from leade_ray.formats.library.maps import Maps
from leade_ray.formats.library.variations import read_whole, varied_families
from leade_ray.formats.openscenario import Files, kind_of
from leade_ray.formats.scenario_file import map_of, read_scenario
from leade_ray.formats.text import MAX_FILE_BYTES, read_text, read_yaml
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.family import Dimension, Family, digest_of
from leade_ray.scenario.vehicle import Vehicle

if TYPE_CHECKING:
    from leade_ray.formats.avunit.reader import Program

TRIES = 20


class Choices(NamedTuple):
    map: Path | None  # in place of each file's own
    ego: str | None
    variations: str
    vehicle: Vehicle


@dataclass(eq=False)
class Single(Family):
    label: str
    map_path: Path
    terrain: Terrain
    concrete: Scenario
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.digest = digest_of(self.concrete.model_dump_json(exclude={"map"}))
        self.asserts = bool(self.concrete.assertions)

    def scenario(self, genome: Floats) -> Scenario:
        return self.concrete


class AvunitFile(Family):
    """It travels as its text, which is far smaller than its tree or its motion."""

    def __init__(self, path: Path, label: str, given_map: Path | None, maps: Maps) -> None:
        self.label, self._source, self._text = label, str(path), read_text(path)
        self.map_path, self.terrain = maps.load(given_map or self._program.map_near(path.parent))
        self.digest, self.notes, self.asserts = digest_of(self._text), self._program.notes, "|=" in self._text
        self.dimensions = [Dimension(name) for name in self._program.ranges]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_program"}

    @cached_property
    def _program(self) -> "Program":
        from leade_ray.formats.avunit.reader import Program

        return Program(self._text, self._source)

    def scenario(self, genome: Floats) -> Scenario:
        ranges = zip(self._program.ranges.items(), genome, strict=True)
        return self._program.scenario(
            self.terrain, {name: a + float(gene) * (b - a) for (name, (a, b)), gene in ranges}
        )


def read_families(path: Path, label: str, choices: Choices, maps: Maps) -> list[Family]:
    """One, unless the file varies its map. Raises InputError for a file that cannot be run."""
    families: list[Family]
    if path.suffix.lower() in YAML:
        content = read_yaml(path)
        if not isinstance(content, dict) or "road" in content or not _has_actors(content):
            raise NotAScenario("it is no scenario")
        scenario = read_scenario(path)
        families = [Single(label, *maps.load(choices.map or map_of(scenario, path)), scenario)]
    elif path.suffix.lower() in (*OPENSCENARIO, ".xml"):
        families = _read_openscenario(path, label, choices, maps)
    elif path.suffix.lower() == ".avunit" or _mentions_a_scenario(path):
        families = [AvunitFile(path, label, choices.map, maps)]
    else:
        raise NotAScenario("it is no scenario in OpenSCENARIO, YAML or AVUnit")
    for family in families:
        _try_out(family, choices.vehicle, str(path))
    return families


def _read_openscenario(path: Path, label: str, choices: Choices, maps: Maps) -> list[Family]:
    files = Files()
    kind = kind_of(files.xml(path))
    if kind == "scenario":
        reading = read_whole(path, {}, choices.ego, choices.map, files)
        return [Single(label, *maps.adopt(reading.map_path, reading.terrain), reading.scenario, reading.notes)]
    if kind == "catalog" or choices.variations == "skip":
        raise NotAScenario(f"it is a {kind} file, not a scenario")
    return list(varied_families(path, label, files, maps, choices.ego, choices.map, choices.variations == "search"))


def _mentions_a_scenario(path: Path) -> bool:
    """A .txt file may as well be notes in any encoding, or a map of any size."""
    try:
        with path.open("rb") as file:
            return b"createscenario" in file.read(MAX_FILE_BYTES).replace(b"\0", b"").lower()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _has_actors(content: dict[str, Any]) -> bool:
    return "participants" in content or isinstance(content.get("ego"), dict)


def _try_out(family: Family, vehicle: Vehicle, source: str) -> None:
    """One of a few of its scenarios must make sense."""
    rng, errors = np.random.default_rng(0), []
    for _ in range(TRIES if family.dimensions else 1):
        genome = rng.choice(family.seeds) if family.in_full else rng.random(len(family.dimensions))
        try:
            to_batch(family.terrain, [family.scenario(np.asarray(genome))], vehicle, [source])
        except InputError as error:
            errors.append(error)
        else:
            return
    raise errors[0]
