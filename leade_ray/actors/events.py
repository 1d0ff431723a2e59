"""The coordinator's loop: it sleeps until a reply or a timer is due, at a cost that does not grow with the actors."""

import heapq
import itertools
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

Action = Callable[[], object]


class Events:
    """Every action runs in the thread that calls `run_until`."""

    def __init__(self) -> None:
        self._due: SimpleQueue[Action] = SimpleQueue()
        self._timers: list[tuple[float, int, Action]] = []
        self._order = itertools.count()

    def soon(self, action: Action) -> None:
        """Safe from any thread, and from a signal handler."""
        self._due.put(action)

    def when(self, ref: Any, action: Callable[[Future[Any]], object]) -> None:
        ref.future().add_done_callback(lambda reply: self._due.put(partial(action, reply)))

    def after(self, delay_s: float, action: Action) -> None:
        heapq.heappush(self._timers, (time.monotonic() + delay_s, next(self._order), action))

    def every(self, period_s: float, action: Action) -> None:
        def repeat() -> None:
            self.after(period_s, repeat)
            action()

        self.after(period_s, repeat)

    def run_until(self, is_done: Callable[[], object]) -> None:
        while not is_done():
            wait_s = self._timers[0][0] - time.monotonic() if self._timers else None
            if wait_s is not None and wait_s <= 0:
                # Behind the replies that are already here, so that a busy coordinator sees no false timeout.
                self._due.put(heapq.heappop(self._timers)[2])
                continue
            action = None
            with suppress(Empty):
                action = self._due.get(timeout=wait_s)
            if action:
                action()
