"""LEADE: a multi-objective GA whose crossover and mutation are gated by fitness, with a random elite size."""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.operators.selection.rnd import RandomSelection
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from leade_ray.arrays import Floats
from leade_ray.scenario import genes
from leade_ray.scenario.batch import NONE
from leade_ray.search.distance import mean_distances, remember
from leade_ray.search.searcher import Brood, Searcher
from leade_ray.search.space import Space, genomes_of, newcomers, population, reflected

SLOPE = 0.6  # k1 and k2 of the paper; k3 and k4 are 1
MEMORY = 16
CANDIDATES_PER_SEED = 3
SMALL_STEP = 0.08


def crossover_scores(fitness: Floats) -> Floats:
    """PC, of a pair whose fitter member has this fitness."""
    span = fitness.mean() - fitness.min()
    return np.minimum(SLOPE * (fitness - fitness.min()) / span, 1) if span > 1e-12 else np.ones(len(fitness))


def mutation_scores(fitness: Floats) -> Floats:
    """PM."""
    return crossover_scores(-fitness)


class ChromosomeCrossover(Crossover):
    """The first parent's critical participant takes the tail of the same participant in the second."""

    def __init__(self) -> None:
        super().__init__(2, 1, prob=1.0)

    def _do(self, problem: Space, X: Floats, *, focus: Any, random_state: Any, **_: Any) -> Floats:
        cut = (
            genes.SCENE_GENES
            + (focus - 1) * genes.ACTOR_GENES
            + random_state.integers(genes.CHOICE, genes.ACTOR_GENES, len(focus))
        )
        taken = (problem.owner == focus[:, None]) & (np.arange(problem.n_var) >= cut[:, None])
        return np.where(taken, X[1], X[0])[None]


class AdaptiveMutation(Mutation):
    """Small steps for the scene and the critical participant, and genes drawn anew for the others."""

    def _do(self, problem: Space, X: Floats, *, focus: Any, random_state: Any, **_: Any) -> Floats:
        is_kept = (problem.owner == focus[:, None]) | (problem.owner == 0)
        chance, fresh = random_state.random((2, *X.shape))
        stepped = reflected(X + SMALL_STEP * random_state.standard_normal(X.shape) * ~problem.is_categorical)
        return np.where(chance < 0.5, np.where(is_kept, stepped, fresh), X)


class Leade(Searcher):
    selection, crossover, mutation = RandomSelection(), ChromosomeCrossover(), AdaptiveMutation()
    survival = RankAndCrowding()
    _violations: Floats | None = None
    _history: Any = None
    _stalled = 0

    def learn(self, members: Population) -> None:
        places, outcomes = self.problem.places(self.batch)[self.ran], self.outcomes
        for member, outcome, place in zip(members, outcomes, places, strict=True):
            member.outcome, member.places = outcome, place
        self._history = remember(self._history, places, MEMORY)
        if (is_finding := outcomes["finding"] >= 0).any():
            self._violations = remember(self._violations, places[is_finding], MEMORY)
        pool = population([*self.pop, *members])
        rows, places = np.array([m.outcome for m in pool]), np.array([m.places for m in pool])
        is_excused = (rows["violation"] != 0) & (rows["finding"] < 0)
        gap_m = np.where(is_excused, 100, np.fmin(np.nan_to_num(rows["min_distance_m"], nan=100), 100))
        short_m = np.where((rows["finding"] >= 0) & (gap_m > 0), rows["destination_distance_m"], 0)
        diversity_m = mean_distances(places, places if self._violations is None else self._violations)
        objectives = np.column_stack([gap_m, -short_m, -diversity_m])
        scaled = (objectives.max(axis=0) - objectives) / np.maximum(np.ptp(objectives, axis=0), 1e-9)
        for member, values, fitness in zip(pool, objectives, scaled.mean(axis=1).tolist(), strict=True):
            member.F, member.fitness = values, fitness
        self.elite_k = int(self.random_state.integers(self.settings.elite[0], self.settings.elite[1] + 1))
        self.pop = self.survival.do(self.problem, pool, n_survive=self.elite_k, random_state=self.random_state)
        has_progressed = max(member.scenario_id for member in self.pop) >= members[0].scenario_id
        self._stalled = 0 if has_progressed else self._stalled + 1

    def breed(self, count: int) -> Brood:
        if 0 < self.settings.stagnation <= self._stalled:
            return self._reseed(count)
        space, rng, elite = self.problem, self.random_state, self.pop
        fitness = np.array([member.fitness for member in elite])
        pairs = self.selection.do(space, elite, count, 2, to_pop=False, random_state=rng)
        focus = np.array([member.outcome["nearest_actor"] for member in elite])[pairs[:, 0]]
        crosses = crossover_scores(fitness)[pairs].max(axis=1) >= self.settings.crossover_gate
        crosses &= (pairs[:, 0] != pairs[:, 1]) & (focus > 0)
        mutates = (mutation_scores(fitness)[pairs[:, 0]] >= self.settings.mutation_gate) | ~crosses
        genomes = genomes_of(elite)[pairs[:, 0]]
        if crosses.any():
            children = self.crossover.do(space, elite[pairs[crosses]], focus=focus[crosses], random_state=rng)
            genomes[crosses] = genomes_of(children)
        if mutates.any():
            mutants = self.mutation.do(space, newcomers(genomes[mutates]), focus=focus[mutates], random_state=rng)
            genomes[mutates] = genomes_of(mutants)
        parents = np.array([member.scenario_id for member in elite])[pairs]
        parents[~crosses, 1] = NONE
        return Brood(genomes, parents)

    def _reseed(self, count: int) -> Brood:
        """Starts again from fresh scenarios that lie far from those run lately."""
        candidates = self.problem.sample(count * CANDIDATES_PER_SEED, self.random_state)
        places = self.problem.places(self.problem.realise(candidates, self.random_state))
        self.pop, self._stalled = population([]), 0
        return Brood.fresh(candidates[np.argsort(-mean_distances(places, self._history))[:count]])
