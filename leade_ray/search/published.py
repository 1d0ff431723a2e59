"""LEADE as published: Pareto survival on minimum distance, destination distance and diversity."""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.operators.selection.rnd import RandomSelection
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from leade_ray.arrays import Floats
from leade_ray.scenario import genes
from leade_ray.search.distance import mean_distances, remember
from leade_ray.search.gated import MEMORY, GatedSearcher
from leade_ray.search.searcher import gaps_m
from leade_ray.search.space import Space, genomes_of, newcomers, population, reflected

SMALL_STEP = 0.08


class ChromosomeCrossover(Crossover):
    """One-point: the first parent's critical participant takes the tail of the second parent's."""

    def __init__(self) -> None:
        super().__init__(2, 1, prob=1.0)

    def _do(self, problem: Space, X: Floats, *, focus: Any, random_state: Any, **_: Any) -> Floats:
        children, rows = X[0].copy(), np.arange(len(focus))
        own, theirs = problem.actors(children)[rows, focus[:, 0] - 1], problem.actors(X[1])[rows, focus[:, 1] - 1]
        cuts = random_state.integers(genes.CHOICE, genes.ACTOR_GENES, (len(focus), 1))
        problem.actors(children)[rows, focus[:, 0] - 1] = np.where(np.arange(genes.ACTOR_GENES) < cuts, own, theirs)
        return children[None]


class AdaptiveMutation(Mutation):
    """Small steps for the scene and the critical participant, and genes drawn anew for the others."""

    def _do(self, problem: Space, X: Floats, *, focus: Any, random_state: Any, **_: Any) -> Floats:
        is_kept = (problem.owner == focus[:, None]) | (problem.owner == 0)
        chance, fresh = random_state.random((2, *X.shape))
        stepped = reflected(X + SMALL_STEP * random_state.standard_normal(X.shape) * ~problem.is_categorical)
        return np.where(chance < 0.5, np.where(is_kept, stepped, fresh), X)


class PublishedLeade(GatedSearcher):
    selection, crossover, mutation = RandomSelection(), ChromosomeCrossover(), AdaptiveMutation()
    survival = RankAndCrowding()
    _violations: Floats | None = None

    def contenders(self, members: Population) -> Population:
        outcomes, places = self.outcomes, self.problem.places(self.batch)[self.ran]
        is_finding = outcomes["finding"] >= 0
        if is_finding.any():
            self._violations = remember(self._violations, places[is_finding], MEMORY)
        gap_m = gaps_m(outcomes)
        short_m = np.where(is_finding & (gap_m > 0), outcomes["destination_distance_m"], 0)
        for member, place, values in zip(members, places, np.column_stack([gap_m, -short_m, gap_m]), strict=True):
            member.places, member.F = place, values
        pool = population([*self.pop, *members])
        objectives, places = np.array([m.F for m in pool]), np.array([m.places for m in pool])
        objectives[:, 2] = -mean_distances(places, places if self._violations is None else self._violations)
        scaled = (objectives.max(axis=0) - objectives) / np.maximum(np.ptp(objectives, axis=0), 1e-9)
        for member, values, fitness in zip(pool, objectives, scaled.mean(axis=1).tolist(), strict=True):
            member.F, member.fitness = values, fitness
        return pool

    def mutated(self, genomes: Floats, parents: Population, is_gated_in: Any, crossed: Any) -> Floats:
        mutates = is_gated_in | ~crossed  # a plain copy would waste a run
        if mutates.any():
            focus, chosen = np.array([parent.focus for parent in parents[mutates]]), newcomers(genomes[mutates])
            mutants = self.mutation.do(self.problem, chosen, focus=focus, random_state=self.random_state)
            genomes[mutates] = genomes_of(mutants)
        return genomes
