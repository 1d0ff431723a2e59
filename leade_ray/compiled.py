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

from leade_ray.linking import LinkedFunction

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(r"^from (leade_ray[\w.]*) import", re.MULTILINE)
_ROOT = Path(__file__).parents[1]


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
    config: Any = numba.config
    users_folder = config.CACHE_DIR
    config.CACHE_DIR = str(_cache_folder(function.__module__))
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = users_folder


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
