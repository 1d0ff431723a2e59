"""LEADE's loop: k survivors, with k redrawn each generation; gated crossover and mutation; reseeding."""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.population import Population
from pymoo.core.selection import Selection
from pymoo.core.survival import Survival

from leade_ray.arrays import Floats, Ints
from leade_ray.scenario.batch import NONE
from leade_ray.search.distance import mean_distances, remember
from leade_ray.search.searcher import Brood, Searcher
from leade_ray.search.space import genomes_of, population

SLOPE = 0.6  # k1 and k2 of the paper; k3 and k4 are 1
MEMORY = 16
CANDIDATES_PER_SEED = 3


def crossover_scores(fitness: Floats) -> Floats:
    """PC, of a pair whose fitter member has this fitness."""
    above_worst = fitness - fitness.min()
    span = above_worst.sum() / len(fitness)
    return np.minimum(SLOPE * above_worst / span, 1) if span > 1e-12 else np.ones(len(fitness))


def mutation_scores(fitness: Floats) -> Floats:
    """PM, which mirrors PC."""
    return crossover_scores(-fitness)


class GatedSearcher(Searcher):
    """Members carry a `fitness`, higher being better, and a `focus`: the participant that came closest to the ego."""

    selection: Selection
    crossover: Crossover
    survival: Survival
    _history: Any = None  # the latest scenarios that brought no progress
    _stalled = 0

    def contenders(self, members: Population) -> Population:
        """Scores all those, old and new, from whom the survivors are chosen."""
        raise NotImplementedError

    def mutated(self, genomes: Floats, parents: Population, is_gated_in: Any, crossed: Any) -> Floats:
        raise NotImplementedError

    def learn(self, members: Population) -> None:
        for member, actor in zip(members, self.outcomes["nearest_actor"].tolist(), strict=True):
            member.focus = max(actor, 0)
        self.elite_k = int(self.random_state.integers(self.settings.elite[0], self.settings.elite[1] + 1))
        pool = self.contenders(members)
        self.pop = self.survival.do(self.problem, pool, n_survive=self.elite_k, random_state=self.random_state)
        has_progressed = max(member.scenario_id for member in self.pop) >= members[0].scenario_id
        self._stalled = 0 if has_progressed else self._stalled + 1
        if self._stalled:
            self._history = remember(self._history, self.problem.places(self.batch)[self.ran], MEMORY)

    def breed(self, count: int) -> Brood:
        if 0 < self.settings.stagnation <= self._stalled:
            return self._reseed(count)
        space, rng, elite = self.problem, self.random_state, self.pop
        fitness = np.array([member.fitness for member in elite])
        pairs: Ints = self.selection.do(space, elite, count, 2, to_pop=False, random_state=rng)
        focus = np.array([member.focus for member in elite])[pairs]
        crosses = crossover_scores(fitness)[pairs].max(axis=1) >= self.settings.crossover_gate
        crosses &= (pairs[:, 0] != pairs[:, 1]) & (focus.min(axis=1) > 0)
        genomes = genomes_of(elite)[pairs]
        children = genomes[:, 0]
        if crosses.any():
            # `do` would wrap each child in an Individual, which costs more than all the breeding.
            mates = genomes[crosses].swapaxes(0, 1)
            children[crosses] = self.crossover._do(space, mates, focus=focus[crosses], random_state=rng)[0]
        is_gated_in = mutation_scores(fitness)[pairs[:, 0]] >= self.settings.mutation_gate
        parents = np.array([member.scenario_id for member in elite])[pairs]
        parents[~crosses, 1] = NONE
        return Brood(self.mutated(children, elite[pairs[:, 0]], is_gated_in, crosses), parents)

    def _reseed(self, count: int) -> Brood:
        """Starts again from fresh scenarios that lie far from those that led nowhere."""
        candidates = self.seeds(self.problem.sample(count * CANDIDATES_PER_SEED, self.random_state))
        places = self.problem.places(self.problem.realise(candidates, self.random_state))
        self.pop, self._stalled = population([]), 0
        return Brood.fresh(candidates[np.argsort(-mean_distances(places, self._history))[:count]])
