"""The operators of `leade`. They keep the encounter that made a parent promising, and vary what surrounds it."""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.selection import Selection
from pymoo.core.survival import Survival

from leade_ray.arrays import Floats, Ints
from leade_ray.scenario import genes
from leade_ray.search.space import Space

STEPS = np.array([0.03, 0.06, 0.12, 0.2])  # one is drawn for each child
TWO_WHEELERS_ABOVE = 0.75  # of the class gene
CLASS_RATE, CHOICE_RATE, BYSTANDER_RATE, SITE_RATE = 0.35, 0.2, 0.5, 0.15
SHIFT_RATE = 0.0


def harsh(space: Space, uniform: Floats) -> Floats:
    """Uniform genomes, bent towards where drivers fail: crowds, poor weather, two-wheelers and the ends of ranges."""
    genomes = np.where(space.is_categorical, uniform, np.sin(uniform * (np.pi / 2)) ** 2)
    actors = space.actors(genomes)
    actors[..., genes.PRESENCE] = 1.0
    actors[..., genes.CLASS] = 0.4 + 0.6 * actors[..., genes.CLASS]
    genomes[:, genes.WEATHER] = 0.45 + 0.55 * uniform[:, genes.WEATHER]
    genomes[:, genes.SEVERITY] = uniform[:, genes.SEVERITY] ** 0.4
    return genomes


class FittestSurvival(Survival):
    def __init__(self) -> None:
        super().__init__(filter_infeasible=False)

    def _do(self, problem: Space, pop: Any, *, n_survive: int, **_: Any) -> Any:
        return pop[np.argsort([-member.fitness for member in pop], kind="stable")[:n_survive]]


class ProportionalSelection(Selection):
    """The first parent in proportion to fitness, and any mate."""

    def _do(self, problem: Space, pop: Any, n_select: int, n_parents: int, *, random_state: Any, **_: Any) -> Ints:
        edges, lots = np.cumsum([member.fitness for member in pop]), random_state.random((n_select, n_parents))
        pairs = (lots * len(pop)).astype(np.int64)
        pairs[:, 0] = edges[:-1].searchsorted(lots[:, 0] * edges[-1])
        return pairs


class EncounterCrossover(Crossover):
    """The first parent's scenario, joined by the second parent's critical participant.

    An extra takes the place of another extra. A required participant can only replace itself.
    """

    def __init__(self) -> None:
        super().__init__(2, 1, prob=1.0)

    def _do(self, problem: Space, X: Floats, *, focus: Any, random_state: Any, **_: Any) -> Floats:
        children, rows, (own, theirs) = X[0].copy(), np.arange(len(focus)), focus.T - 1
        extras = problem.chromosomes - problem.required
        draws = (random_state.random(len(rows)) * extras).astype(np.int64)
        spare = problem.required + (draws + (problem.required + draws == own)) % max(1, extras)
        places = np.where(theirs < problem.required, theirs, spare)
        problem.actors(children)[rows, places] = problem.actors(X[1])[rows, theirs]
        return children[None]


class EncounterMutation(Mutation):
    """Every child takes a step in its parameters. One whose parent passed the gate changes in structure too."""

    def _do(
        self, problem: Space, X: Floats, *, focus: Ints, is_gated_in: Any, fresh: Floats, changes_class: bool, lead: Any,
        random_state: Any, **_: Any,
    ) -> Floats:  # fmt: skip
        step, recast, rechoose, replace, move, shift = random_state.random((6, len(X)))
        is_bystander = (problem.owner > problem.required) & (problem.owner != focus[:, None])
        redrawn = is_bystander & (is_gated_in & (replace < BYSTANDER_RATE))[:, None]
        redrawn[:, genes.SITE] = is_gated_in & (move < SITE_RATE)
        sigmas = STEPS[(step * len(STEPS)).astype(np.int64), None] * ~problem.is_categorical
        children = np.where(redrawn, fresh, X + sigmas * random_state.standard_normal(X.shape))
        actors, others = problem.actors(children), problem.actors(fresh)
        actors[..., genes.PRESENCE] = np.maximum(actors[..., genes.PRESENCE], others[..., genes.PRESENCE])
        rows = np.flatnonzero((rechoose < CHOICE_RATE) & (focus > 0))
        actors[rows, focus[rows] - 1, genes.CHOICE] = others[rows, focus[rows] - 1, genes.CHOICE]
        if SHIFT_RATE:
            rows = np.flatnonzero((shift < SHIFT_RATE) & (focus > 0))
            actors[rows, focus[rows] - 1, genes.TIMING] += np.clip(lead[rows] / 5, -0.4, 0.4) * shift[rows] / SHIFT_RATE
        if changes_class:  # the same encounter with the other class of road user is another type
            rows = np.flatnonzero((recast < CLASS_RATE) & (focus > problem.required))
            share, was_large = (
                recast[rows] / CLASS_RATE,
                actors[rows, focus[rows] - 1, genes.CLASS] < TWO_WHEELERS_ABOVE,
            )
            flipped = np.where(was_large, 1 - share * (1 - TWO_WHEELERS_ABOVE), share * TWO_WHEELERS_ABOVE)
            actors[rows, focus[rows] - 1, genes.CLASS] = flipped
        return children.clip(0, 1)  # on the bounds is where much goes wrong
