"""The time on our messages: the wall's, or a mock clock that we publish and that never runs backwards."""

import math
import time

from leade_ray.scenario.trace import STEP_S, STEPS_PER_S

MOST_SPEED_UP = 100
MOCK_PERIOD_S = 5e7  # 19 months, after which the clock would not fit in 63 bits of nanoseconds
FORGET_S = 11.0  # prediction drops all that it knew after a jump of more than 10 s


class WallClock:
    def __init__(self) -> None:
        self.now_s = time.time()

    def jump(self) -> None:
        """Between scenarios."""

    def tick(self) -> float:
        """Waits for the next step, and returns how late it is."""
        self.now_s += STEP_S
        late_s = time.time() - self.now_s
        time.sleep(max(0.0, -late_s))
        return late_s

    def catch_up(self) -> None:
        self.now_s = max(self.now_s, time.time() - STEP_S)


class MockClock(WallClock):
    """Never passes a ceiling that rises MOST_SPEED_UP times as fast as the wall clock.

    So a rig that takes over an Apollo from one that was killed starts later than that one ended, without being told.
    """

    def __init__(self) -> None:
        self.now_s = _ceiling_s()

    def jump(self) -> None:
        self._advance(FORGET_S)
        self.now_s = _ceiling_s()

    def tick(self) -> float:
        self._advance(STEP_S)
        return 0.0

    def catch_up(self) -> None:
        pass

    def _advance(self, by_s: float) -> None:
        self.now_s = round((self.now_s + by_s) * STEPS_PER_S) / STEPS_PER_S  # or rounding errors would add up
        time.sleep(min(max(0.0, self.now_s - _ceiling_s()), by_s) / MOST_SPEED_UP)


def _ceiling_s() -> float:
    return math.ceil(time.time() % MOCK_PERIOD_S * MOST_SPEED_UP * STEPS_PER_S) / STEPS_PER_S
