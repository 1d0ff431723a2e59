"""Makes a first run short, by compiling its kernels side by side."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from numba.core import event
from ray import cloudpickle

Step = Callable[[], object]


class _Listener(event.Listener):
    def __init__(self, action: Step) -> None:
        self._actions = [action]

    def on_start(self, _: Any) -> None:
        if self._actions:
            self._actions.pop()()

    def on_end(self, _: Any) -> None:
        pass


class _NotCachedError(BaseException):
    """Passes through numba, which would wrap an Exception."""


def on_compiling(action: Step) -> AbstractContextManager[Any]:
    """Calls `action` just before the first kernel that is not in the cache is compiled, if there is one."""
    return event.install_listener("numba:compile", _Listener(action))


@contextmanager
def compiling_aside(steps: Sequence[Step], announce: Step) -> Iterator[None]:
    """Each step whose kernels are not cached runs in a process of its own, which the block's end waits for.

    A step that fails there is left to fail again where it is needed, and to be reported from there.
    """
    with ExitStack() as stack:
        processes = []
        for step in filter(_needs_compiling, steps):
            announce()
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            )  # fmt: skip
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
            assert process.stdin
            cloudpickle.dump(step, process.stdin)
            process.stdin.close()
        yield
        for process in processes:
            process.wait()


def _needs_compiling(step: Step) -> bool:
    def refuse() -> None:
        raise _NotCachedError

    try:
        with on_compiling(refuse):
            step()
    except _NotCachedError:
        return True
    return False


if __name__ == "__main__":
    pickle.load(sys.stdin.buffer)()
