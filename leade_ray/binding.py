"""Kernels that Python calls at every step."""

from functools import partial
from typing import Any

import numba


def bound(entries: dict[Any, Any], function: Any, fixed: tuple[Any, ...], samples: tuple[Any, ...]) -> Any:
    """Calls the machine code itself: numba's dispatcher would spend longer on typing arguments than a step takes."""
    if function not in entries:
        entries[function] = function.compile(tuple(map(numba.typeof, fixed + samples)))
    return partial(entries[function], *fixed)
