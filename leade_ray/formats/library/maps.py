"""The maps of a library. Each is kept once, however many files name it or hold a copy of it."""

from pathlib import Path

from leade_ray.formats.reading import terrain_of
from leade_ray.roads.load import map_file
from leade_ray.roads.terrain import Terrain


class Maps:
    def __init__(self) -> None:
        self._by_digest: dict[str, Terrain] = {}

    def load(self, path: Path) -> tuple[Path, Terrain]:
        return self.adopt(map_file(path), terrain_of(path))

    def adopt(self, file: Path, terrain: Terrain) -> tuple[Path, Terrain]:
        return file.resolve(), self._by_digest.setdefault(terrain.network.digest, terrain)
