"""`leade`: the gated GA, steered towards violation types that no island has found yet."""

import math
from typing import Any

import numpy as np
from pymoo.core.population import Population

from leade_ray.arrays import Floats
from leade_ray.scenario.batch import NONE
from leade_ray.search.archive import Archive
from leade_ray.search.gated import GatedSearcher
from leade_ray.search.operators import (
    EncounterCrossover,
    EncounterMutation,
    FittestSurvival,
    ProportionalSelection,
    harsh,
)
from leade_ray.search.searcher import Brood
from leade_ray.search.space import Space, population

MAX_NICHES = 48
GAP_SCALE_M, TTC_SCALE_S = 0.25, 0.6
# The counts at which promise has halved: of findings, of close approaches, and of a member's own children.
FOUND_HALF, APPROACHED_HALF, TRIES_HALF = 4, 30, 24
NO_CONTACT_SHARE, FOUND_SHARE = 0.5, 0.2
FRESH_APPETITE = 0.2  # the promise of a fresh scenario, against the sum of the survivors'
POWER = 1.0
LEAST_PROMISE = 1e-9


def closeness(gap_m: float, ttc_s: float) -> float:
    """From 1 for a contact down to 0. A measure that does not apply is NaN."""
    by_gap = math.exp(-gap_m / GAP_SCALE_M) if gap_m >= 0 else 0.0
    return (by_gap + (math.exp(-ttc_s / TTC_SCALE_S) if ttc_s >= 0 else 0.0)) / 2


def promise(member: Any, archive: Archive) -> float:
    """How likely a member's children are to be of a new type, relative to those of a collision just discovered."""
    found = archive.found.get(member.code, 0)
    if member.is_finding:  # a rare type borders on others, not yet found
        worth = (1.0 if member.closeness == 1 else NO_CONTACT_SHARE) / (1 + found / FOUND_HALF)
    else:
        worth = member.closeness * (FOUND_SHARE if found else 1.0)
        worth /= 1 + archive.approached.get(member.code, 0) / APPROACHED_HALF
    return worth / (1 + member.tries / TRIES_HALF) + LEAST_PROMISE


class Leade(GatedSearcher):
    """Keeps the closest scenario of each type that it has come near. The k most promising of those are parents."""

    selection, crossover, mutation = ProportionalSelection(), EncounterCrossover(), EncounterMutation()
    survival = FittestSurvival()

    def _setup(self, problem: Space, **_: Any) -> None:
        self._niches: dict[int, Any] = {}
        self._without = self.settings.without

    def seeds(self, uniform: Floats) -> Floats:
        return uniform if "harsh-seeds" in self._without else harsh(self.problem, uniform)

    def learn(self, members: Population) -> None:
        super().learn(members)
        self._promise = sum(member.fitness for member in self.pop)
        if "allocation" not in self._without:
            self.appetite = (self._promise + FRESH_APPETITE) ** POWER

    def contenders(self, members: Population, places: Floats) -> Population:
        columns = (self.outcomes[name].tolist() for name in ("finding", "nearest_type", "min_distance_m", "min_ttc_s"))
        for member, finding, nearest, gap_m, ttc_s in zip(members, *columns, strict=True):
            member.is_finding, member.tries = finding >= 0, 0
            member.code = finding if member.is_finding else nearest
            member.closeness = closeness(gap_m, ttc_s) if member.is_finding or "near-misses" not in self._without else 0
            niche = member.scenario_id if "niches" in self._without else member.code
            holder = self._niches.get(niche)
            # The latest finding of a type takes over, so that the niche wanders through that type's region.
            if holder is None or member.is_finding or (not holder.is_finding and member.closeness >= holder.closeness):
                self._niches[niche] = member
        for member in self._niches.values():
            member.fitness = promise(member, self.shared)
        if len(self._niches) > MAX_NICHES:
            self._niches = dict(sorted(self._niches.items(), key=lambda item: -item[1].fitness)[:MAX_NICHES])
        return population(list(self._niches.values()))

    def breed(self, count: int) -> Brood:
        """The less that the survivors promise, the more of a generation is fresh."""
        fresh = 0
        if "immigrants" not in self._without:
            fresh = int(count * FRESH_APPETITE / (FRESH_APPETITE + self._promise) + self.random_state.random())
            fresh = min(fresh, count - 1)
        genomes, parents = super().breed(count - fresh)
        immigrants = self.seeds(self.problem.sample(fresh, self.random_state))
        return Brood(np.concatenate([genomes, immigrants]), np.concatenate([parents, np.full((fresh, 2), NONE)]))

    def mutated(self, genomes: Floats, parents: Population, is_gated_in: Any, crossed: Any) -> Floats:
        for parent in parents:
            parent.tries += 1
        return self.mutation._do(
            self.problem,
            genomes,
            focus=np.array([parent.focus for parent in parents]),
            is_gated_in=is_gated_in,
            fresh=self.seeds(self.problem.sample(len(genomes), self.random_state)),
            changes_class="class-change" not in self._without,
            lead=np.nan_to_num([p.outcome["nearest_lead_s"] for p in parents]),
            random_state=self.random_state,
        )
