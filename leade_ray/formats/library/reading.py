"""One file as a family."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from leade_ray.arrays import Floats
from leade_ray.formats.library.files import YAML, NotAScenario
from leade_ray.formats.library.maps import Maps
from leade_ray.formats.scenario_file import map_of, read_scenario
from leade_ray.formats.text import read_yaml
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.family import Family, digest_of
from leade_ray.scenario.vehicle import Vehicle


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

    def __post_init__(self) -> None:
        self.digest = digest_of(self.concrete.model_dump_json(exclude={"map"}))

    def scenario(self, genome: Floats) -> Scenario:
        return self.concrete


def read_family(path: Path, label: str, choices: Choices, maps: Maps) -> Family:
    if (
        path.suffix.lower() not in YAML
        or not isinstance(content := read_yaml(path), dict)
        or not content.keys() & {"ego", "participants"}
        or "road" in content
    ):
        raise NotAScenario("it is no scenario")
    scenario = read_scenario(path)
    family = Single(label, *maps.load(choices.map or map_of(scenario, path)), scenario)
    to_batch(family.terrain, [scenario], choices.vehicle, [str(path)])
    return family
