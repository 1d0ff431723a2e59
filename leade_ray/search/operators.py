"""The operators of `leade`. They keep the encounter that made a parent promising, and vary what surrounds it."""

from collections.abc import Collection
from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.selection import Selection
from pymoo.core.survival import Survival

from leade_ray.arrays import Floats, Ints
from leade_ray.scenario import genes
from leade_ray.scenario.batch import NONE
from leade_ray.search.space import Space

STEPS = np.array([0.04, 0.08, 0.16, 0.27])  # one is drawn for each child
FINDING_STRIDE = 1.7  # a finding's children go further: near it lies only more of the same
TWO_WHEELERS_ABOVE = 0.75  # of the class gene
CLASS_RATE, CHOICE_RATE, PARAMETER_RATE, APPROACH_RATE, SITE_RATE = 0.4, 0.15, 0.15, 0.8, 0.5
ECHO_RATE = 0.3  # of a finding's children


class FittestSurvival(Survival):
    def __init__(self) -> None:
        super().__init__(filter_infeasible=False)

    def _do(self, problem: Space, pop: Any, *, n_survive: int, **_: Any) -> Any:
        return pop[np.argsort([-member.fitness for member in pop], kind="stable")[:n_survive]]


class ProportionalSelection(Selection):
    """The first parent in proportion to fitness, and any mate."""

    def _do(self, problem: Space, pop: Any, n_select: int, n_parents: int, *, random_state: Any, **_: Any) -> Ints:
        edges, lots = np.cumsum([member.fitness for member in pop]), random_state.random((n_select, n_parents))
        pairs = _whole(lots, len(pop))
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
        draws = _whole(random_state.random(len(rows)), extras)
        spare = problem.required + (draws + (problem.required + draws == own)) % max(1, extras)
        places = np.where(theirs < problem.required, theirs, spare)
        problem.actors(children)[rows, places] = problem.actors(X[1])[rows, theirs]
        return children[None]


class EncounterMutation(Mutation):
    """Every child takes a step in its parameters. One whose parent passed the gate changes in structure too."""

    def __init__(self, without: Collection[str] = ()) -> None:
        super().__init__()
        self._without = without

    def _do(
        self, problem: Space, X: Floats, *, focus: Ints, is_finding: Any, is_gated_in: Any, fresh: Floats,
        random_state: Any, **_: Any,
    ) -> Floats:  # fmt: skip
        """`focus` is the actor that came closest in each parent. Genes that are drawn anew come from `fresh`."""
        step, recast, rechoose, jump, which, approach, move, bystander, echo = random_state.random((9, len(X)))
        redrawn = np.zeros(X.shape, bool)
        redrawn[:, genes.EGO_SPEED] = redrawn[:, genes.APPROACH] = is_finding & (approach < APPROACH_RATE)
        if "site-moves" not in self._without:
            redrawn[:, genes.SITE] = is_gated_in & (move < SITE_RATE)
        if "bystanders" not in self._without:
            extra = problem.required + 1 + _whole(bystander, problem.chromosomes - problem.required)
            redrawn |= problem.owner == np.where(is_gated_in & (extra != focus), extra, NONE)[:, None]
            problem.actors(redrawn)[problem.actors(X)[..., genes.PRESENCE] <= genes.PRESENT_ABOVE, :] = True
            problem.actors(redrawn)[:, : problem.required] = False
        rows = np.flatnonzero(focus > 0)
        own = problem.actors(redrawn)
        own[rows, focus[rows] - 1, genes.CHOICE] = rechoose[rows] < CHOICE_RATE
        parameter = genes.GAP + _whole(which[rows], genes.ACTOR_GENES - genes.GAP)
        own[rows, focus[rows] - 1, parameter] = jump[rows] < PARAMETER_RATE

        sigmas = STEPS[_whole(step, len(STEPS))] * np.where(is_finding, FINDING_STRIDE, 1)
        if "echoes" not in self._without:  # whether the same failure happens elsewhere
            echoes = is_finding & (echo < ECHO_RATE)
            sigmas[echoes], redrawn[echoes] = STEPS[0], np.arange(problem.n_var) == genes.SITE
        steps = sigmas[:, None] * ~problem.is_categorical * random_state.standard_normal(X.shape)
        if "worsening" not in self._without:  # seeds start near the worst, so a free step would mostly ease it
            steps[:, genes.SEVERITY] = np.abs(steps[:, genes.SEVERITY])
        children = np.where(redrawn, fresh, X + steps).clip(0, 1)  # on the bounds is where much goes wrong
        if "class-change" not in self._without:  # the same encounter with the other class is another type
            rows = np.flatnonzero((recast < CLASS_RATE) & (focus > problem.required))
            place, share = (rows, focus[rows] - 1, genes.CLASS), recast[rows] / CLASS_RATE
            was_large = problem.actors(children)[place] < TWO_WHEELERS_ABOVE
            flipped = np.where(was_large, 1 - share * (1 - TWO_WHEELERS_ABOVE), share * TWO_WHEELERS_ABOVE)
            problem.actors(children)[place] = flipped
        return children


def _whole(lots: Floats, count: int) -> Ints:
    return (lots * count).astype(np.int64)
