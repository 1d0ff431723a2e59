"""A concrete scenario as a YAML file, and from a file of any format."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from leade_ray.data import TOWN
from leade_ray.errors import InputError
from leade_ray.formats.openscenario import read_openscenario
from leade_ray.formats.reading import Reading, terrain_of
from leade_ray.formats.text import read_text, read_yaml
from leade_ray.roads.load import map_file
from leade_ray.scenario.concrete import Scenario


class Choices(NamedTuple):
    ego: str | None = None
    parameters: Mapping[str, Any] | None = None
    map: str | Path | None = None  # in place of the file's
    default_map: str | Path | None = None  # for a file that names none


def load_scenario(path: Path, **choices: Any) -> Reading:
    return READERS.get(path.suffix.lower(), _load_yaml)(path, Choices(**choices))


def _load_yaml(path: Path, choices: Choices) -> Reading:
    if choices.ego or choices.parameters:
        raise InputError(f"{path}: --ego and --set are for OpenSCENARIO files")
    scenario = read_scenario(path)
    map_path = map_file(choices.map or (scenario.map is None and choices.default_map) or map_of(scenario, path))
    return Reading(scenario, map_path, [], terrain_of(map_path))


def _load_openscenario(path: Path, choices: Choices) -> Reading:
    return read_openscenario(path, choices.parameters, choices.ego, map=choices.map)


def _load_avunit(path: Path, choices: Choices) -> Reading:
    from leade_ray.formats.avunit.reader import Program

    program = Program(read_text(path), str(path))
    map_path = map_file(choices.map or (not program.map_name and choices.default_map) or program.map_near(path.parent))
    terrain = terrain_of(map_path)
    return Reading(program.scenario(terrain, choices.parameters or {}), map_path, program.notes, terrain)


READERS: dict[str, Callable[[Path, Choices], Reading]] = {
    **dict.fromkeys((".xosc", ".xml"), _load_openscenario),
    **dict.fromkeys((".avunit", ".txt"), _load_avunit),
}


def read_scenario(path: Path) -> Scenario:
    content = read_yaml(path)
    if isinstance(content, list) or (isinstance(content, dict) and "road" in content):
        raise InputError(f"{path}: this looks like a requirement; `leade generate` makes scenarios from it")
    scenario = Scenario.checked(content, str(path))
    if scenario.assertions:
        from leade_ray.formats.avunit.reader import check_assertions

        check_assertions(scenario, str(path))
    return scenario


def map_of(scenario: Scenario, path: Path) -> Path:
    return TOWN if scenario.map is None else path.parent / scenario.map


def write_scenario(scenario: Scenario, path: Path, map_path: Path | None, comment: str = "") -> None:
    """Names the map relative to the file, so that the two can be moved together."""
    if map_path is not None and map_path != TOWN:
        scenario = scenario.model_copy(update={"map": os.path.relpath(map_path.resolve(), path.parent.resolve())})
    content = scenario.model_dump(mode="json", exclude_defaults=True)
    body = yaml.dump(
        content, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"# {line}\n" for line in comment.splitlines()) + body, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from None
