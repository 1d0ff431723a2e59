"""Conditions over time: their edges and delays."""

import math
from bisect import bisect_right
from collections.abc import Callable

from leade_ray.scenario.storyboard.model import Condition
from leade_ray.scenario.trace import STEPS_PER_S


class Clock:
    """The present step, and the later ones at which a condition may change though nothing else does."""

    def __init__(self) -> None:
        self.step = 0
        self.alarms: set[int] = set()


class Watch:
    """One condition. It is asked whenever its test may have changed, so it need only note the changes."""

    def __init__(self, condition: Condition, test: Callable[[], bool], clock: Clock) -> None:
        self._test, self._clock, self._edge = test, clock, condition.edge
        self._delay = math.ceil(condition.delay_s * STEPS_PER_S - 1e-6)
        # An edge needs a value before it, which only a state has from the first: it was not yet reached.
        self._at_first = False if condition.check.test == "state" else None
        self.reset()

    def reset(self) -> None:
        self._steps: list[int] = []
        self._values: list[bool | None] = [self._at_first]

    def holds(self) -> bool:
        step, steps, values = self._clock.step, self._steps, self._values
        value = self._test() or (self._edge == "latched" and values[-1] is True)
        if value != values[-1]:
            steps.append(step)
            values.append(value)
            if self._delay:
                self._clock.alarms.add(step + self._delay)
        now = values[bisect_right(steps, step - self._delay)] if self._delay else value
        if self._edge in ("none", "latched"):
            return bool(now)
        before = values[bisect_right(steps, step - self._delay - 1)]
        return before is not None and now != before and self._edge != ("falling" if now else "rising")


class Alert:
    """A trigger."""

    def __init__(self, groups: list[list[Watch]]) -> None:
        self._groups = groups

    def reset(self) -> None:
        for group in self._groups:
            for watch in group:
                watch.reset()

    def fires(self) -> bool:
        fired = False
        for group in self._groups:
            met = True
            for watch in group:  # each one must see each change
                met &= watch.holds()
            fired |= met
        return fired
