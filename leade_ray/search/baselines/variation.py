"""Variation that AV-Fuzzer and MOSAT share. The scene counts as one more chromosome, so both can change the site."""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population

from leade_ray.arrays import Floats, Ints
from leade_ray.scenario import genes
from leade_ray.scenario.batch import NONE
from leade_ray.search.searcher import Brood
from leade_ray.search.space import Space, genomes_of, newcomers

SHARE_OF_A_SLICE = 0.25  # of a chromosome's parameters; a time slice is a fifth of a vehicle in the originals


def any_chromosome(space: Space, genomes: Floats, rng: np.random.Generator) -> Ints:
    """The scene, a participant in use or the first free place for one."""
    return rng.integers(np.minimum(space.in_use(genomes) + 1, space.chromosomes) + 1)


def redrawn(space: Space, genomes: Floats, actors: Ints, is_action: Any, rng: np.random.Generator) -> Floats:
    """New speeds (some of an actor's parameters) or a new action (one of its choices). Something always changes."""
    allowed = (space.owner == actors[:, None]) & (space.is_categorical == is_action[:, None]) & space.is_live
    allowed = np.where((actors > space.in_use(genomes))[:, None], space.owner == actors[:, None], allowed)
    lots = np.where(allowed, rng.random(genomes.shape), np.inf)
    changes = (lots == lots.min(axis=1, keepdims=True)) | ((lots < SHARE_OF_A_SLICE) & ~is_action[:, None])
    result = np.where(changes, rng.random(genomes.shape), genomes)
    joins = np.flatnonzero(actors > space.in_use(genomes))
    space.actors(result)[joins, actors[joins] - 1, genes.PRESENCE] = 1.0
    return result


class ChromosomeSwap(Crossover):
    def __init__(self) -> None:
        super().__init__(2, 1, prob=1.0)

    def _do(self, problem: Space, X: Floats, *, random_state: Any, **_: Any) -> Floats:
        swapped = random_state.integers(np.maximum(problem.in_use(X[0]), problem.in_use(X[1])) + 1)
        return np.where(problem.owner == swapped[:, None], X[1], X[0])[None]


def varied(
    space: Space,
    pairs: Population,
    mutation: Mutation,
    rates: tuple[float, float],
    rng: np.random.Generator,
) -> Brood:
    """A child of each pair, at these rates of crossover and mutation, given that only changed individuals are run."""
    crossing, mutating = rates
    ids = np.array([[member.scenario_id for member in pair] for pair in pairs])
    crosses = rng.random(len(pairs)) < crossing / (1 - (1 - crossing) * (1 - mutating))
    crosses &= ids[:, 0] != ids[:, 1]
    mutates = (rng.random(len(pairs)) < mutating) | ~crosses
    genomes = genomes_of(pairs[:, 0])
    if crosses.any():
        children = genomes_of(ChromosomeSwap().do(space, pairs[crosses], random_state=rng))
        mutates[crosses] |= (children == genomes[crosses]).all(axis=1)
        genomes[crosses] = children
    if mutates.any():
        nearest = np.array([member.outcome["nearest_actor"] for member in pairs[mutates, 0]])
        genomes[mutates] = genomes_of(
            mutation.do(space, newcomers(genomes[mutates]), nearest=nearest, random_state=rng)
        )
    ids[~crosses, 1] = NONE
    return Brood(genomes, ids)
