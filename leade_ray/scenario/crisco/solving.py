"""Z3, and CRISCO's way of using it: list up to 100 distinct solutions, then sample among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.extras import require_extra

require_extra("crisco", "the crisco generator")
import z3  # noqa: E402

MOST_SOLUTIONS = 100
APART = 0.5  # in m, m/s or s: solutions nearer than this in every unknown count as one


class Problem:
    def __init__(self) -> None:
        # A context of its own, or the solutions would depend on what was solved before.
        self._context = z3.Context()
        self._solver = z3.SimpleSolver(ctx=self._context)

    def unknowns(self, name: str, count: int) -> list[Any]:
        return z3.RealVector(name, count, self._context)

    def require(self, *constraints: Any) -> None:
        self._solver.add(*constraints)

    def between(self, value: Any, low: Any, high: Any) -> None:
        self.require(value >= low, value <= high)

    def sample(
        self, unknowns: Sequence[Any], telling: Sequence[int], count: int, random: np.random.Generator
    ) -> Floats:
        """`count` rows of values, or none. Solutions are told apart by the unknowns that `telling` indexes."""
        models: list[Any] = []
        while len(models) < MOST_SOLUTIONS and self._solver.check() == z3.sat:
            models.append(model := self._solver.model())
            found = [(unknowns[index], _value(model, unknowns[index])) for index in telling]
            self.require(z3.Or([side for x, at in found for side in (x <= at - APART, x >= at + APART)]))
        chosen: Any = random.choice(len(models), count, replace=len(models) < count) if models else []
        return np.array([[_value(models[index], unknown) for unknown in unknowns] for index in chosen])


def _value(model: Any, unknown: Any) -> float:
    return round(float(model.eval(unknown, model_completion=True).as_fraction()), 4)
