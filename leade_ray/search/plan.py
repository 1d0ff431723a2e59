"""How a campaign's search is laid out: which populations there are, and on which islands."""

import math
from collections.abc import Sequence

from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.requirement import Requirement
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.search.settings import SearchSettings

BLOCKS_PER_WINDOW = 4
MAX_BLOCK_SIZE = 256


class SearchPlan:
    """Block b holds the ids from b * block_size on, and belongs to island b % islands.

    An island has one block out at a time. With one island more than fill the window, a scenario depends only on
    results that are at least a window older.
    """

    def __init__(
        self,
        terrain: Terrain,
        requirements: Sequence[Requirement],
        settings: SearchSettings,
        seed: int,
        vehicle: Vehicle,
    ) -> None:
        self.terrain, self.requirements, self.settings, self.seed = terrain, list(requirements), settings, seed
        self.vehicle = vehicle
        self.generator = Generator(terrain, self.requirements, vehicle, settings.extra_participants)
        self.unhosted: dict[str, str] = dict(self.generator.unhosted)
        self.hosted: list[int] = list(self.generator.hosted)
        self.generator.require_some()
        self.block_size = max(1, min(settings.window // BLOCKS_PER_WINDOW, MAX_BLOCK_SIZE))
        self.islands = math.ceil(settings.window / self.block_size) + 1
        copies = round(self.islands * self.block_size / settings.offspring / len(self.hosted))
        self.populations = len(self.hosted) * max(copies, math.ceil(self.islands / len(self.hosted)))

    def populations_of(self, island: int) -> range:
        return range(island, self.populations, self.islands)

    def requirement_of(self, population: int) -> int:
        return self.hosted[population % len(self.hosted)]
