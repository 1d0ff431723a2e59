"""LEADE's loop on a plain vector of genes: k survivors, gated crossover and mutation, and reseeding."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # which loads its parts on first use

from leade_ray.arrays import Floats, Rows
from leade_ray.scenario.batch import NONE
from leade_ray.search.families.breeder import Breeder, Findings, Outline
from leade_ray.search.families.drafts import hints_of
from leade_ray.search.gated import crossover_scores, mutation_scores
from leade_ray.search.searcher import is_excused
from leade_ray.search.settings import SearchSettings

STEPS = np.array([0.02, 0.05, 0.1, 0.2])  # one is drawn for each child
FRESH_SHARE = 0.2
FOUND_HALF = 4  # findings of a type at which another is worth half as much
CANDIDATES_PER_SEED, MEMORY = 4, 256


@dataclass
class _Member:
    scenario_id: int
    genome: Floats
    code: int  # the type that it is a finding of, or came nearest to
    criticality: float


def criticality(outcomes: Rows) -> Floats:
    """From 1 for a finding down towards 0. Where there are assertions, their robustness is what is driven down."""
    robustness = hints_of(outcomes)["robustness"]
    gap_m, ttc_s = (np.nan_to_num(outcomes[name], nan=np.inf).clip(0) for name in ("min_distance_m", "min_ttc_s"))
    near = np.where(np.isnan(robustness), (1 / (1 + gap_m) + 1 / (1 + ttc_s)) / 2, 1 / (1 + robustness.clip(0)))
    return np.where(outcomes["finding"] >= 0, 1.0, np.where(is_excused(outcomes), 0.0, near))


class Evolution(Breeder):
    def __init__(self, outline: Outline, settings: SearchSettings, seed: list[int]) -> None:
        super().__init__(outline, settings, seed)
        self._elite: list[_Member] = []
        self._fitness = np.empty(0)
        self._history = self.sample(0)
        self._stalled = 0.0  # generations, of which a small one counts for less

    def learn(self, genomes: Floats, outcomes: Rows, archive: Findings) -> None:
        """The best of each type survive first, so that one kind of failure does not take over."""
        codes = np.where(outcomes["finding"] >= 0, outcomes["finding"], outcomes["nearest_type"]).tolist()
        born = list(map(_Member, outcomes["scenario_id"].tolist(), genomes, codes, criticality(outcomes).tolist()))
        pool = born + self._elite
        fitness = np.array([one.criticality / (1 + archive.found[one.code] / FOUND_HALF) ** 0.5 for one in pool])
        order = np.argsort(-fitness, kind="stable")
        is_repeat = np.ones(len(pool), bool)
        is_repeat[np.unique([pool[index].code for index in order], return_index=True)[1]] = False
        self.elite_k = int(self.rng.integers(self.settings.elite[0], self.settings.elite[1] + 1))
        kept = order[np.argsort(is_repeat, kind="stable")][: self.elite_k]
        has_progressed = fitness[: len(born)].max() > fitness[len(born) :].max(initial=0)
        self._stalled = 0 if has_progressed else self._stalled + min(1, len(born) / self.settings.offspring)
        self._elite, self._fitness = [pool[index] for index in kept], fitness[kept]
        self._history = np.concatenate([self._history, genomes])[-MEMORY:]

    def breed(self, count: int) -> tuple[Floats, Any]:
        genomes, parents = super().breed(count)
        if 0 < self.settings.stagnation <= self._stalled:
            self._elite, self._stalled = [], 0
            candidates = self.sample(count * CANDIDATES_PER_SEED)
            return candidates[
                np.argsort(-scipy.spatial.distance.cdist(candidates, self._history).min(axis=1))[:count]
            ], parents
        if self._elite:
            bred = np.flatnonzero(self.rng.random(count) >= FRESH_SHARE)
            genomes[bred], parents[bred] = self._children(len(bred))
        elif len(seeds := self.outline.seeds):
            near = seeds[self.rng.integers(len(seeds), size=count // 2)]
            genomes[: len(near)] = self._mutated(near, np.ones(len(near), bool))
        return genomes, parents

    def _children(self, count: int) -> tuple[Floats, Any]:
        fitness, rng = self._fitness, self.rng
        rivals = rng.integers(len(fitness), size=(2, count, 2))
        pairs = np.where(fitness[rivals[0]] >= fitness[rivals[1]], rivals[0], rivals[1])
        mates = np.array([one.genome for one in self._elite])[pairs]
        crosses = crossover_scores(fitness)[pairs].max(axis=1) >= self.settings.crossover_gate
        crosses &= pairs[:, 0] != pairs[:, 1]
        children = np.where(crosses[:, None] & (rng.random(mates[:, 0].shape) < 0.5), mates[:, 1], mates[:, 0])
        parents = np.array([one.scenario_id for one in self._elite])[pairs]
        parents[~crosses, 1] = NONE
        return self._mutated(children, mutation_scores(fitness)[pairs[:, 0]] >= self.settings.mutation_gate), parents

    def _mutated(self, genomes: Floats, is_gated_in: Any) -> Floats:
        """All take a step. Those that passed the gate have about one gene drawn afresh too."""
        sigmas = self.rng.choice(STEPS, (len(genomes), 1)) * ~self.is_categorical
        stepped = (genomes + sigmas * self.rng.standard_normal(genomes.shape)).clip(0, 1)
        redrawn = is_gated_in[:, None] & (self.rng.random(genomes.shape) < 1 / (1 + genomes.shape[1]))
        return np.where(redrawn, self.sample(len(genomes)), stepped)
