"""Builds each kernel as one program, from functions that have no machine code of their own.

By default numba optimises and emits every function together with all that it calls, so the innermost are built again
at each level of nesting. This relies on numba's internals, which is why its version is pinned.
"""

from collections.abc import Callable
from typing import Any

from llvmlite.binding import Linkage
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher

from leade_ray.indexing import ForwardIndexing


class LinkedFunction(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        options = {"nopython": True, "no_cpython_wrapper": True, **options}
        super().__init__(function, targetoptions=options, pipeline_class=_LinkedPipeline)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.py_func(*args, **kwargs)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Widens numbers, or each mix of constants and 32-bit fields among its callers would compile it again."""
        return super().get_call_template(tuple(map(_widest, args)), kws)

    def add_overload(self, result: Any) -> None:
        result = result._replace(entry_point=object())  # merely the key by which callers find it
        self.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result


class KernelPipeline(ForwardIndexing):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _WholeProgram(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _WholeProgram(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """LLVM drops a function's unused arguments, of which an atlas has dozens, only if it sees every caller."""
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class _LinkedPipeline(ForwardIndexing):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unemitted(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        return super().compile_extra(function)


class _Unemitted(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _widest(kind: Any) -> Any:
    if isinstance(kind, types.Integer):
        return types.int64
    return types.float64 if isinstance(kind, types.Float) else types.unliteral(kind)
