"""How a campaign of families is laid out: first all that is listed, then the search."""

import math
from collections.abc import Sequence

import numpy as np

from leade_ray.arrays import Rows, offsets
from leade_ray.errors import InputError
from leade_ray.scenario.family import Family
from leade_ray.search.families.breeder import Breeder, Findings, Outline
from leade_ray.search.families.drafts import Draft, Drafts
from leade_ray.search.families.evolution import Evolution
from leade_ray.search.settings import SearchSettings

BREEDERS: dict[str, type[Breeder]] = {"leade": Evolution, "random": Breeder}
BLOCKS_PER_WINDOW, MAX_BLOCK_SIZE = 4, 256
LISTED_BLOCKS = 64  # a short list is cut this fine, so that many rigs can share it
SMALLEST_GENERATION = 4


class FamilyPlan:
    """Blocks and islands are as in `SearchPlan`.

    Ids begin with each family's first seed, so that a small budget still tries every file. The other seeds follow.
    """

    def __init__(
        self,
        families: Sequence[Family],
        settings: SearchSettings,
        seed: int,
        island: "type[FamilyIsland] | None" = None,
    ) -> None:
        self.settings, self.seed = settings, seed
        self.outlines = [_outline(family) for family in families]
        self.searched = [index for index, family in enumerate(families) if family.is_searched]
        if self.searched and not island and settings.algorithm not in BREEDERS:
            raise InputError(f"algorithm: {settings.algorithm} needs requirements; use {' or '.join(BREEDERS)}")
        self.island = island or Populations
        counts = np.array([len(outline.seeds) for outline in self.outlines])
        self._seeded, self._later = np.flatnonzero(counts), offsets(np.maximum(counts - 1, 0))
        self.listed = int(counts.sum())
        self.block_size = max(1, min(settings.window // BLOCKS_PER_WINDOW, MAX_BLOCK_SIZE))
        if not self.searched:
            self.block_size = min(self.block_size, math.ceil(self.listed / LISTED_BLOCKS))
        self.islands = math.ceil(settings.window / self.block_size) + 1
        if not self.searched:
            self.islands = min(self.islands, math.ceil(self.listed / self.block_size))
        self.populations = len(self.searched) * math.ceil(self.islands / max(1, len(self.searched)))

    @property
    def size(self) -> int | None:
        """How many scenarios there are, if there is an end to them."""
        return None if self.searched else self.listed

    def listed_draft(self, scenario_id: int) -> Draft:
        later = scenario_id - len(self._seeded)
        family = int(self._seeded[scenario_id] if later < 0 else self._later.searchsorted(later, side="right") - 1)
        return Draft(family, self.outlines[family].seeds[0 if later < 0 else later - self._later[family] + 1])

    def family_of(self, population: int) -> int:
        return self.searched[population % len(self.searched)]


def _outline(family: Family) -> Outline:
    if not family.dimensions:
        return Outline((), np.empty((1, 0)))
    return Outline(family.dimensions, np.array(family.seeds, float).reshape(-1, len(family.dimensions)))


class FamilyIsland:
    """Fills a block with what is listed for it, and has a subclass breed the rest."""

    archive: type[Findings] = Findings

    def __init__(self, plan: FamilyPlan, index: int) -> None:
        self._plan = plan
        self._out: list[Draft] = []

    def advance(self, block: int, outcomes: Rows | None, archive: Findings) -> Drafts:
        """`outcomes` are those of this island's last block, in order of id."""
        plan = self._plan
        if outcomes is not None and plan.searched:
            self.learn(np.asarray(outcomes), archive)
        ids = range(block * plan.block_size, (block + 1) * plan.block_size)
        drafts = [plan.listed_draft(key) for key in ids if key < plan.listed]
        if plan.searched and (left := len(ids) - len(drafts)):
            drafts += self.bred(left, archive)
        self._out = [draft._replace(scenario_id=key) for draft, key in zip(drafts, ids, strict=False)]
        return Drafts(self._out)

    def learn(self, outcomes: Rows, archive: Findings) -> None:
        pass

    def bred(self, count: int, archive: Findings) -> list[Draft]:
        raise NotImplementedError


class Populations(FamilyIsland):
    """A few populations, each of one family, which take turns."""

    def __init__(self, plan: FamilyPlan, index: int) -> None:
        super().__init__(plan, index)
        self._breeders = {
            number: BREEDERS[plan.settings.algorithm](
                plan.outlines[plan.family_of(number)], plan.settings, [plan.seed, number]
            )
            for number in range(index, plan.populations, plan.islands)
        }
        self._turn = 0

    def learn(self, outcomes: Rows, archive: Findings) -> None:
        owners = np.array([draft.population for draft in self._out])
        for number, breeder in self._breeders.items():
            if len(ran := np.flatnonzero((owners == number) & (outcomes["status"] == 0))):
                breeder.learn(np.array([self._out[index].genome for index in ran]), outcomes[ran], archive)

    def bred(self, count: int, archive: Findings) -> list[Draft]:
        numbers, drafts = list(self._breeders), []
        for share in np.array_split(range(count), min(len(numbers), max(1, count // SMALLEST_GENERATION))):
            number, self._turn = numbers[self._turn % len(numbers)], self._turn + 1
            drafts += self._breeders[number].propose(len(share), self._plan.family_of(number), number)
        return drafts
