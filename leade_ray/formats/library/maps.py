"""The maps of a library. Each is loaded once, however many files name it or hold a copy of it."""

from pathlib import Path

from leade_ray.roads.load import load_map, map_file
from leade_ray.roads.terrain import Terrain


class Maps:
    def __init__(self) -> None:
        self._by_path: dict[Path, Terrain] = {}
        self._by_digest: dict[str, Terrain] = {}

    def load(self, path: Path) -> tuple[Path, Terrain]:
        file = map_file(path).resolve()
        if file not in self._by_path:
            network = load_map(path)
            self._by_path[file] = self._by_digest.get(network.digest) or Terrain(network)
            self._by_digest[network.digest] = self._by_path[file]
        return file, self._by_path[file]
