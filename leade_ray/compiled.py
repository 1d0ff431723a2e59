"""The decorators for compiled code, and where their machine code is cached.

Compiled code never allocates: callers pass in every array. That lets numba drop reference counting, which otherwise
costs more than the physics.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(r"^from (leade_ray[\w.]*) import", re.MULTILINE)
_ROOT = Path(__file__).parents[1]


class _Inner(CPUDispatcher):
    """Has no wrapper for Python to call it through, as building one takes longer than the rest of its compilation."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        super().__init__(function, targetoptions={"nopython": True, "no_cpython_wrapper": True, **_OPTIONS, **options})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.py_func(*args, **kwargs)

    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        """Widens numbers, or each mix of constants and 32-bit fields among its callers would compile it again."""
        return super().get_call_template(tuple(map(_widest, args)), kws)


def _widest(kind: Any) -> Any:
    if isinstance(kind, numba.types.Integer):
        return numba.int64
    return numba.float64 if isinstance(kind, numba.types.Float) else numba.types.unliteral(kind)


def inner(function: Function) -> Function:
    """Compiled into the kernels that call it, and plain Python when Python calls it."""
    return cast(Function, _Inner(function))


def inlined(function: Function) -> Function:
    """An `inner` function on the hot path, whose arguments would cost more to pass than its body does to run."""
    return cast(Function, _Inner(function, forceinline=True))


def expanded(function: Function) -> Function:
    """Pasted into its callers, for what a compiled call cannot return: a tuple that holds a record."""
    return cast(Function, _Inner(function, inline="always"))


def kernel(function: Function) -> Function:
    """An entry point from Python into compiled code, cached on disk."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(function.__module__))
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def is_cached(module: str) -> bool:
    return any(_cache_folder(module).glob("*/*.nbc"))


@cache
def _cache_folder(module: str) -> Path:
    """Named by every source that the module imports, since numba would miss an edit to a callee in another file."""
    seen, pending = {module}, [module]
    while pending:
        found = set(_IMPORT.findall(_source(pending.pop()))) - seen
        seen |= found
        pending += found
    sources = [numba.__version__, str(_ROOT), *map(_source, sorted(seen))]
    digest = hashlib.sha256("".join(sources).encode()).hexdigest()[:16]
    home = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home) / "leade-ray" / digest


@cache
def _source(module: str) -> str:
    path = _ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
