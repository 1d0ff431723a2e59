"""Keeps kernels' machine code on disk, so that each is compiled once per machine.

This relies on numba's internals, which is why its version is pinned.
"""

import fcntl
import hashlib
import os
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from leade_ray.linking import KernelPipeline

_IMPORT = re.compile(r"^from (leade_ray[\w.]*) import", re.MULTILINE)
_ROOT = Path(__file__).parents[1]


class CachedKernel(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, targetoptions={"nopython": True, **options}, pipeline_class=KernelPipeline)
        self._cache = _Cache(function)

    def compile(self, signature: Any) -> Any:
        """One process compiles while the others wait for its result."""
        folder = cache_folder(self.py_func.__module__)
        with ExitStack() as turn:
            with suppress(OSError):  # without a cache to share, each process compiles for itself
                folder.mkdir(parents=True, exist_ok=True)
                fcntl.flock(turn.enter_context((folder / f"{self.py_func.__name__}.lock").open("w")), fcntl.LOCK_EX)
            return super().compile(signature)


def is_cached(module: str) -> bool:
    return any(cache_folder(module).glob("*.nbc"))


@cache
def cache_folder(module: str) -> Path:
    """Named by every source that the module imports, since numba would miss an edit to a callee in another file."""
    seen, pending = {module}, [module]
    while pending:
        found = set(_IMPORT.findall(_source(pending.pop()))) - seen
        seen |= found
        pending += found
    compiler = f"{numba.__version__} {os.environ.get('NUMBA_BOUNDSCHECK')}"
    digest = hashlib.sha256("".join([compiler, *map(_source, sorted(seen))]).encode()).hexdigest()[:16]
    home = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home) / "leade-ray" / digest


@cache
def _source(module: str) -> str:
    path = _ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")


class _Locator(caching._CacheLocator):
    """The folder's name already says what the sources hold, so where and when they were installed does not matter."""

    def __init__(self, module: str) -> None:
        self._module = module

    @classmethod
    def from_function(cls, function: Callable[..., Any], _path: str) -> "_Locator":
        return cls(function.__module__)

    def get_cache_path(self) -> str:
        return str(cache_folder(self._module))

    def get_source_stamp(self) -> str:
        return self._module

    def get_disambiguator(self) -> str:
        return "kernel"


class _Impl(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)  # type: ignore[assignment]


class _Cache(caching.FunctionCache):
    _impl_class = _Impl

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that a compiler needs, which takes every process over half a second."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _guard_against_spurious_io_errors(self) -> Any:
        return suppress(OSError)  # a read-only home or a full disk costs time, not the run
