"""`leade`: the gated GA, steered towards violation types that no island has found yet."""

from typing import Any

import numpy as np
from pymoo.core.population import Population

from leade_ray.arrays import Floats
from leade_ray.scenario import genes
from leade_ray.scenario.batch import NONE
from leade_ray.search.gated import GatedSearcher
from leade_ray.search.operators import EncounterCrossover, EncounterMutation, FittestSurvival, ProportionalSelection
from leade_ray.search.promise import FINDING, FRESH, GREED, liability, near_miss_worths, rarity, worth_left
from leade_ray.search.searcher import Brood
from leade_ray.search.seeds import HarshSeeds
from leade_ray.search.space import Space, population

MAX_NICHES, SITE_GROUPS = 24, 64


class Leade(GatedSearcher):
    """Keeps a niche for each type that it has come near at each site. The k most promising of those are parents."""

    selection, crossover, survival = ProportionalSelection(), EncounterCrossover(), FittestSurvival()

    def _setup(self, problem: Space, **_: Any) -> None:
        self._niches: dict[Any, Any] = {}
        self._without, self._harsh = self.settings.without, HarshSeeds(problem)
        self.mutation = EncounterMutation(self._without)

    def seeds(self, uniform: Floats) -> Floats:
        return uniform if "harsh-seeds" in self._without else self._harsh.bend(uniform)

    def founders(self, uniform: Floats) -> Floats:
        if {"harsh-seeds", "crowding"} & {*self._without} or not len(uniform):
            return self.seeds(uniform)
        # On a stream of its own, so that the shared scenarios are placed as they are for every other algorithm.
        return self._harsh.crowded(len(uniform), self.random_state.spawn(1)[0])

    def learn(self, members: Population) -> None:
        super().learn(members)
        self._promise = sum(member.fitness for member in self.pop) + FRESH**GREED
        if "allocation" not in self._without:
            self.appetite = self._promise

    def contenders(self, members: Population) -> Population:
        columns = self.outcomes["finding"], self.outcomes["nearest_type"], near_miss_worths(self.outcomes)
        for member, finding, nearest, worth in zip(members, *(column.tolist() for column in columns), strict=True):
            member.is_finding, member.tries = finding >= 0, 0
            if member.is_finding:
                member.code, member.worth = finding, FINDING
            else:
                member.code, member.worth = nearest, 1 if "near-misses" in self._without else worth * liability(nearest)
            self._settle(member)
        for member in self._niches.values():
            member.fitness = (
                worth_left(member) * (1 if "rarity" in self._without else rarity(member, self.shared))
            ) ** GREED
        self._niches = dict(sorted(self._niches.items(), key=lambda item: -item[1].fitness)[:MAX_NICHES])
        return population(list(self._niches.values()))

    def _settle(self, member: Any) -> None:
        """The latest finding takes its niche over, so that the niche wanders through that type's region."""
        niche = (member.code, int(member.X[genes.SITE] * SITE_GROUPS))
        if "niches" in self._without:
            niche = member.scenario_id
        holder = self._niches.get(niche)
        if holder is None or member.is_finding or (not holder.is_finding and member.worth >= worth_left(holder)):
            self._niches[niche] = member

    def breed(self, count: int) -> Brood:
        """The less that the survivors promise, the more of a generation is fresh."""
        fresh = min(int(count * FRESH**GREED / self._promise + self.random_state.random()), count - 1)
        if not fresh:
            return super().breed(count)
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
            is_finding=np.array([parent.is_finding for parent in parents]),
            is_gated_in=is_gated_in,
            fresh=self.seeds(self.problem.sample(len(genomes), self.random_state)),
            random_state=self.random_state,
        )
