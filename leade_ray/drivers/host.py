"""A driver's life: built, reset for each scenario, and replaced after a failure."""

import random
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from leade_ray.drivers.api import Driver, Task
from leade_ray.errors import InfrastructureError
from leade_ray.scenario.trace import Status

MAX_DETAIL_CHARS = 4000
_OUR_LOOP = (str(Path(__file__).parents[1] / "rigs"), __file__)  # left out of tracebacks


class Hang(BaseException):
    """Raised inside a driver that is stuck. Not an Exception, which its own handlers would swallow."""


FAILURES = (Exception, SystemExit, Hang)


class Reported(Exception):
    """A failure that another process has already described."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail


class CannotStart(InfrastructureError):
    """Raised while a driver is built. The rig is down, which is no scenario's result."""


class Host:
    def __init__(self, build: Callable[[], Driver]) -> None:
        self._build = build
        self._driver: Driver | None = None

    def begin(self, task: Task) -> Driver:
        """A driver ready for `task`. The global generators are seeded, so that one that draws on them repeats."""
        if not getattr(self._driver, "reusable", False):
            self.close()
        if self._driver is None:
            _seed(task.seed)
            try:
                self._driver = self._build()
            except InfrastructureError as error:
                raise CannotStart(str(error)) from error
        if getattr(self._driver, "reusable", False):
            _seed(task.seed)
        self._driver.reset(task)
        return self._driver

    def fail(self, error: BaseException, t_s: float) -> tuple[Status, str]:
        """Drops the driver, whose state is now unknown, and says what became of the scenario."""
        with suppress(*FAILURES):
            self.close()
        if isinstance(error, Reported):
            return error.status, error.detail[-MAX_DETAIL_CHARS:]
        if isinstance(error, InfrastructureError):
            return Status.SIMULATOR_ERROR, str(error)[-MAX_DETAIL_CHARS:]
        if isinstance(error, Hang):
            error = TimeoutError(error).with_traceback(error.__traceback__)
        status = Status.TIMEOUT if isinstance(error, TimeoutError) else Status.DRIVER_ERROR
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OUR_LOOP)]
        return status, f"At {t_s:.1f} s:\n" + "".join(report.format())[-MAX_DETAIL_CHARS:].rstrip()

    def close(self) -> None:
        driver, self._driver = self._driver, None
        if close := getattr(driver, "close", None):
            close()


def not_a_command(answer: object) -> TypeError:
    return TypeError(f"step() must return a Control or a Trajectory, not {answer!r:.80}")


@contextmanager
def keeping_generators() -> Iterator[None]:
    """Undoes the seeding, for a caller in the same process."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
