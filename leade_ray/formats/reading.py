"""What reading a scenario file gives, in any format."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from leade_ray.roads.load import load_map, map_file
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario


class Reading(NamedTuple):
    scenario: Scenario
    map_path: Path  # the one file
    notes: list[str]  # of what was skipped or changed
    terrain: Terrain


def terrain_of(path: str | Path) -> Terrain:
    """The files of a library share a few maps, so the latest are kept."""
    file = map_file(path).resolve()
    return _load(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(file: Path, _changed_ns: int) -> Terrain:
    return Terrain(load_map(file))
