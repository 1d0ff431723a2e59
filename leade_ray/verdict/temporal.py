"""Signal temporal logic over a run's steps: how far each formula is from changing its truth."""

from collections.abc import Callable
from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d

from leade_ray.arrays import Floats
from leade_ray.formats.avunit.formulas import COMPARISONS, Term
from leade_ray.scenario.trace import STEPS_PER_S

BOUNDLESS = 1e9  # stands for infinity, which JSON lacks


class Monitor:
    """`difference` gives a comparison's left side less its right, at each step."""

    def __init__(self, difference: Callable[[Term], Floats]) -> None:
        self._difference = cache(difference)
        self._signal = cache(self._work_out)

    def robustness(self, formula: Term) -> Floats:
        return self._signal(formula, False)

    def holds(self, formula: Term) -> NDArray[np.bool_]:
        """Not the sign of robustness, which at zero cannot tell > from >=."""
        return self._signal(formula, True) > 0

    def witness(self, formula: Term, step: int = 0) -> tuple[int, Term]:
        """Of a formula that is false at `step`: when that became certain, and the part that shows it."""
        last = len(self.holds(formula)) - 1
        start, end = (min(step + offset, last) for offset in _steps(formula, last + 1))
        if formula.op == "G":
            return self.witness(formula.args[0], start + int(self.holds(formula.args[0])[start : end + 1].argmin()))
        if formula.op in ("&", "|"):
            found = [self.witness(part, step) for part in formula.args if not self.holds(part)[step]]
            return (min if formula.op == "&" else max)(found, key=lambda one: one[0])
        if formula.op in ("->", "X"):
            return self.witness(formula.args[-1], step + (formula.op == "X"))
        if formula.op == "U" and not (kept := self.holds(formula.args[0])[step : end + 1]).all():
            return self.witness(formula.args[0], step + int(kept.argmin()))
        if formula.op == "~" and (inner := formula.args[0]).op == "F":
            start, end = (min(step + offset, last) for offset in _steps(inner, last + 1))
            return start + int(self.holds(inner.args[0])[start : end + 1].argmax()), formula
        return end if formula.op in ("F", "U") else step, formula

    def _work_out(self, formula: Term, as_truth: bool) -> Floats:
        op = formula.op
        if op in COMPARISONS:
            excess = self._difference(formula)
            margin = {">": excess, "<": -excess, "=": -np.abs(excess), "!": np.abs(excess)}[op[0]]
            margin = np.nan_to_num(margin, nan=-BOUNDLESS).clip(-BOUNDLESS, BOUNDLESS)
            return np.where(margin > 0 if op in ("<", ">", "!=") else margin >= 0, 1.0, -1.0) if as_truth else margin
        parts = [self._signal(part, as_truth) for part in formula.args]
        if op in ("&", "|"):
            return reduce(np.minimum if op == "&" else np.maximum, parts)
        if op in ("~", "->"):
            return -parts[0] if op == "~" else np.maximum(-parts[0], parts[1])
        start, end = (1, 1) if op == "X" else _steps(formula, len(parts[0]))
        if op == "U":
            later = -_always(-_until(*parts), start, start)
            return reduce(np.minimum, [later, _always(parts[0], 0, start), -_always(-parts[1], start, end)])
        return -_always(-parts[0], start, end) if op == "F" else _always(parts[0], start, end)


def _steps(formula: Term, count: int) -> tuple[int, int]:
    start, end = (min(round(bound_s * STEPS_PER_S), count) for bound_s in formula.window_s or (0, count))
    return start, end


def _always(signal: Floats, start: int, end: int) -> Floats:
    """The least value from `start` to `end` steps on. Past the run's end nothing is asked."""
    padded, width = np.concatenate([signal[start:], np.full(start, BOUNDLESS)]), end - start + 1
    return minimum_filter1d(padded, width, mode="constant", cval=BOUNDLESS, origin=-(width // 2))[: len(signal)]


def _until(kept: Floats, goal: Floats) -> Floats:
    result, later = [], -BOUNDLESS
    for keeps, reaches in zip(kept[::-1].tolist(), goal[::-1].tolist(), strict=True):
        later = min(keeps, max(reaches, later))
        result.append(later)
    return np.array(result[::-1])
