"""Lets one actor on a machine compile the kernels while the others wait for its cache."""

import fcntl
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from leade_ray.kernel_cache import cache_folder


def is_compiled(module: str, variant: str = "") -> bool:
    return _marker(module, variant).with_suffix(".done").exists()


@contextmanager
def compiling_alone(module: str, variant: str = "") -> Iterator[None]:
    """Guards the first use of the kernels that `module` imports. Loading them from the cache needs no turn."""
    marker = _marker(module, variant)
    with ExitStack() as turn:
        if not is_compiled(module, variant):
            with suppress(OSError):  # without a cache to share, each actor compiles for itself
                marker.parent.mkdir(parents=True, exist_ok=True)
                fcntl.flock(turn.enter_context(marker.with_suffix(".lock").open("w")), fcntl.LOCK_EX)
            if is_compiled(module, variant):
                turn.close()
        yield
        with suppress(OSError):
            marker.with_suffix(".done").touch()


def _marker(module: str, variant: str) -> Path:
    return cache_folder(module) / ("kernels-" + re.sub(r"\W", "_", variant))
