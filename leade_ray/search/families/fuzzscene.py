"""FuzzScene's search: its criterion of failures, novelty and entropy gain, on pymoo's operators."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymoo.operators.crossover.sbx import cross_sbx
from pymoo.operators.mutation.pm import mut_pm

from leade_ray.arrays import Floats, Rows
from leade_ray.scenario.batch import NONE
from leade_ray.search.families.breeder import Breeder, Findings, Outline
from leade_ray.search.families.drafts import FRAMES, hints_of
from leade_ray.search.families.evolution import criticality
from leade_ray.search.settings import SearchSettings

POPULATION = 24
CROSSOVER_ETA, MUTATION_ETA = 10.0, 5.0
P: dict[str, Any] = {}


def frames_of(outcomes: Rows) -> Any:
    return np.unpackbits(hints_of(outcomes)["failed_frames"], axis=1, count=FRAMES)


def entropy_gains(counts: Floats, additions: Floats) -> Floats:
    """The change in Shannon entropy, in bits, that each row of `additions` would make."""
    tables = np.vstack([counts, counts + additions])
    shares = tables / tables.sum(axis=1, keepdims=True)
    entropies = -(shares * np.log2(shares)).sum(axis=1)
    return entropies[1:] - entropies[0]


class FailureTables(Findings):
    """For each family, how often it has failed at each frame and with each type."""

    def __init__(self) -> None:
        super().__init__()
        self.frames: dict[int, Floats] = {}
        self.types: dict[int, dict[int, int]] = defaultdict(dict)

    def fold(self, outcomes: Rows) -> None:
        families, codes = hints_of(outcomes)["family"].tolist(), np.asarray(outcomes)["finding"].tolist()
        for family, code, frames in zip(families, codes, frames_of(outcomes), strict=True):
            if code >= 0:
                self.frames[family] = self.frames.get(family, np.ones(FRAMES)) + frames
                self.types[family][code] = self.types[family].get(code, 0) + 1


@dataclass
class _Mutant:
    scenario_id: int
    genome: Floats
    code: int
    failure: float  # 1 for a finding, and less the further it stayed from one
    frames: Any
    chosen: int = 0


class FuzzScene(Breeder):
    archive = FailureTables

    def __init__(self, outline: Outline, settings: SearchSettings, seed: list[int]) -> None:
        super().__init__(outline, settings, seed)
        self._mutants: list[_Mutant] = []
        self._worth = np.empty(0)

    def learn(self, genomes: Floats, outcomes: Rows, archive: FailureTables) -> None:
        family = int(hints_of(outcomes)["family"][0])
        codes = np.where(outcomes["finding"] >= 0, outcomes["finding"], outcomes["nearest_type"]).tolist()
        born = map(
            _Mutant, outcomes["scenario_id"].tolist(), genomes, codes, criticality(outcomes), frames_of(outcomes)
        )
        pool = [*born, *self._mutants]
        found = archive.types.get(family, {})
        by_frame = entropy_gains(archive.frames.get(family, np.ones(FRAMES)), np.array([one.frames for one in pool]))
        by_type = np.array([1 / (1 + found.get(one.code, 0) / P.get("half", 4)) for one in pool])
        failure = np.array([one.failure for one in pool]) ** P.get("power", 2)
        novelty = np.array([math.exp(-one.chosen / P.get("tire", 16)) for one in pool])
        worth = failure * by_type * (1 + P.get("frame", 0.5) * by_frame / max(np.abs(by_frame).max(), 1e-12)) + 1e-9
        order = np.argsort(-worth * novelty, kind="stable")
        seen, rank = defaultdict[int, int](int), []
        for index in order:
            rank.append(seen[pool[index].code])
            seen[pool[index].code] += 1
        kept = order[np.argsort(rank, kind="stable")][: P.get("pop", POPULATION)]
        self._mutants, self._worth, self.elite_k = [pool[index] for index in kept], (worth * novelty)[kept], len(kept)

    def breed(self, count: int) -> tuple[Floats, Any]:
        fresh, orphans = super().breed(count)
        if not self._mutants:
            return fresh, orphans
        rng, size = self.rng, len(self.outline.dimensions)
        pairs = rng.choice(len(self._mutants), (2, count), p=self._worth / self._worth.sum())
        for index in pairs[0]:
            self._mutants[index].chosen += 1
        mates, low, high = np.array([one.genome for one in self._mutants])[pairs], np.zeros(size), np.ones(size)
        each = np.ones((count, 1))
        crosses = rng.random(count) < P.get("cross", 0.3)
        crossed = cross_sbx(mates, low, high, CROSSOVER_ETA * each, 0.5 * each, 0.5 * each, random_state=rng)[0]
        children = np.where(crosses[:, None], crossed, mates[0])
        rate = np.full(count, min(0.5, P.get("rate", 4) / size))
        children = mut_pm(children, low, high, np.full(count, P.get("eta", MUTATION_ETA)), rate, True, random_state=rng)
        parents = np.array([one.scenario_id for one in self._mutants])[pairs].T
        parents[~crosses, 1] = NONE
        is_fresh = rng.random(count) < P.get("fresh", 0.15)
        return np.where(is_fresh[:, None], fresh, children), np.where(is_fresh[:, None], orphans, parents)
