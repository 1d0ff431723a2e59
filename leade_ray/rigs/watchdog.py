"""Interrupts a driver that has stopped answering, so that a hang costs seconds and shows where it was."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from leade_ray.drivers.host import Hang

TICKS = 2  # in one timeout
START_UP_FACTOR = 30  # building and resetting a driver may take this many times as long as a step


@contextmanager
def watching(place: Callable[[], tuple[int, int]], timeout_s: float | None) -> Iterator[None]:
    """Raises Hang in the block once `place()`, a scenario and a step, has stood still for too long.

    Code that never returns to the interpreter, or that runs off the main thread, is left to the pool's deadline.
    """
    if not timeout_s or threading.current_thread() is not threading.main_thread() or _timer_is_taken():
        yield
        return
    last, idle = None, 0

    def tick(*_: Any) -> None:
        nonlocal last, idle
        here = place()
        last, idle = here, idle + 1 if here == last and "bdb" not in _tracer() else 0
        factor = START_UP_FACTOR if here[1] < 0 else 1
        if idle >= TICKS * factor:
            idle = 0
            raise Hang(f"no answer in {timeout_s * factor:g} s (driver_options: step_timeout_s)")

    before = signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, timeout_s / TICKS, timeout_s / TICKS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before or signal.SIG_DFL)


def _timer_is_taken() -> bool:
    return signal.getitimer(signal.ITIMER_REAL)[0] > 0


def _tracer() -> str:
    """Someone at a debugger's prompt is not a hang."""
    return getattr(sys.gettrace(), "__module__", None) or ""
