"""The decorators for compiled code.

Compiled code never allocates: callers pass in every array. That lets numba drop reference counting, which otherwise
costs more than the physics. Numbers passed between compiled functions are widened to int64 and float64. Only a
constant index may be negative.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from leade_ray.kernel_cache import CachedKernel
from leade_ray.linking import LinkedFunction

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inner(function: Function) -> Function:
    """Compiled into the kernels that call it, and plain Python when Python calls it."""
    return cast(Function, LinkedFunction(function, **_OPTIONS))


def inlined(function: Function) -> Function:
    """An `inner` function on the hot path, whose arguments would cost more to pass than its body does to run."""
    return cast(Function, LinkedFunction(function, forceinline=True, **_OPTIONS))


def expanded(function: Function) -> Function:
    """Pasted into its callers, for what a compiled call cannot return: a tuple that holds a record."""
    return cast(Function, LinkedFunction(function, inline="always", **_OPTIONS))


def kernel(function: Function) -> Function:
    """An entry point from Python into compiled code, cached on disk."""
    return cast(Function, CachedKernel(function, **_OPTIONS))
