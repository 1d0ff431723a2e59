"""Turns a few populations' generations into blocks of scenarios, and blocks of outcomes back."""

import numpy as np

from leade_ray.arrays import Rows
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.search.archive import Archive
from leade_ray.search.baselines.av_fuzzer import AvFuzzer
from leade_ray.search.baselines.behavexplor import BehavExplor
from leade_ray.search.baselines.mosat import Mosat
from leade_ray.search.leade import Leade
from leade_ray.search.plan import SearchPlan
from leade_ray.search.published import PublishedLeade
from leade_ray.search.searcher import RandomSearch, Searcher
from leade_ray.search.space import Space

SEARCHERS: dict[str, type[Searcher]] = {
    "leade": Leade,
    "leade-published": PublishedLeade,
    "random": RandomSearch,
    "av-fuzzer": AvFuzzer,
    "mosat": Mosat,
    "behavexplor": BehavExplor,
}
SMALLEST_GENERATION = 4
# So that no requirement passes for want of being tried, this much of a block is shared evenly after so many rounds.
EVEN_SHARE, EVEN_AFTER_ROUNDS = 1 / 3, 12


class Island:
    def __init__(self, plan: SearchPlan, index: int) -> None:
        self._plan = plan
        self._numbers = plan.populations_of(index)
        kind = SEARCHERS[plan.settings.algorithm]
        self.searchers = [
            kind(Space(plan, plan.requirement_of(number)), plan.settings, [plan.seed, number])
            for number in self._numbers
        ]
        self._owed = np.zeros(len(self.searchers))
        self._out: list[tuple[int, int]] = []  # searcher and count, in the order of the block that is out

    def advance(self, block: int, outcomes: Rows | None, archive: Archive) -> ScenarioBatch:
        """`outcomes` are those of this island's last block, in order of id."""
        if outcomes is not None:
            self._report(np.asarray(outcomes), archive)
        self._out = self._shares(EVEN_SHARE * min(1, block // self._plan.islands / EVEN_AFTER_ROUNDS))
        chosen, counts = [self.searchers[index] for index, _ in self._out], [count for _, count in self._out]
        batch = ScenarioBatch.concat([searcher.propose(n) for searcher, n in zip(chosen, counts, strict=True)])
        scenes = np.asarray(batch.scenes)
        scenes["scenario_id"] = block * self._plan.block_size + np.arange(len(scenes))
        scenes["parent_a"], scenes["parent_b"] = np.concatenate([searcher.parents for searcher in chosen]).T
        scenes["population"] = np.repeat([self._numbers[index] for index, _ in self._out], counts)
        scenes["generation"] = np.concatenate([searcher.generations for searcher in chosen])
        scenes["elite_k"] = np.repeat([searcher.elite_k for searcher in chosen], counts)
        return batch

    def _report(self, outcomes: Rows, archive: Archive) -> None:
        start = 0
        for index, count in self._out:
            self.searchers[index].report(outcomes[start : start + count], archive)
            start += count

    def _shares(self, even_share: float) -> list[tuple[int, int]]:
        """Splits a block by appetite, and evenly until all have run. A share too small to breed is saved up."""
        size, offspring = self._plan.block_size, self._plan.settings.offspring
        smallest = min(SMALLEST_GENERATION, offspring)
        has_all_run = all(searcher.is_initialized for searcher in self.searchers)
        appetites = np.array([searcher.appetite if has_all_run else 1.0 for searcher in self.searchers])
        self._owed += size * ((1 - even_share) * appetites / appetites.sum() + even_share / len(appetites))
        served = np.argsort(-self._owed, kind="stable")[: max(1, size // smallest)]
        served = served[self._owed[served] >= min(max(2 * smallest, offspring), self._owed.max() / 2)]
        counts = np.diff(np.rint(self._owed[served].cumsum() * (size / self._owed[served].sum())), prepend=0)
        self._owed[served] -= counts
        return [(index, int(count)) for index, count in zip(served.tolist(), counts.tolist(), strict=True) if count]
