"""Tells two versions of a class apart when it has no module of its own, as in a script or a notebook."""

import hashlib
import inspect
import sys
from collections.abc import Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ray import cloudpickle

_BOOKKEEPING = frozenset({"__dict__", "__weakref__", "__doc__", "__slotnames__", "__firstlineno__", "_abc_impl"})


def is_importable(thing: Any) -> bool:
    module = sys.modules.get(thing.__module__)
    return thing.__module__ != "__main__" and getattr(module, thing.__qualname__, None) is thing


class Fingerprint:
    """Covers the class's code and the values that it names, and nothing else in the script, such as its budget."""

    def __init__(self, driver: type) -> None:
        self.modules: set[str] = set()  # that it may use
        self._home, self._seen = driver.__module__, set[int]()
        self.digest = hashlib.sha256(self._text(driver).encode()).hexdigest()[:16]

    def _text(self, thing: Any) -> str:
        if isinstance(thing, str | bytes | int | float | None):
            return repr(thing)
        if isinstance(thing, ModuleType):
            self.modules |= {name for name in sys.modules if f"{name}.".startswith(f"{thing.__name__}.")}
            return thing.__name__
        if isinstance(thing, type | FunctionType):
            return self._definition(thing)
        if isinstance(thing, CodeType):
            self.modules |= set(thing.co_names)
            return self._text([thing.co_code, thing.co_consts, thing.co_names])
        if id(thing) in self._seen:
            return "..."
        self._seen.add(id(thing))
        try:
            return self._value(thing)
        finally:
            self._seen.remove(id(thing))

    def _value(self, thing: Any) -> str:
        if isinstance(thing, set | frozenset):
            return str(sorted(map(self._text, thing)))
        if isinstance(thing, list | tuple | Mapping):
            return f"[{','.join(map(self._text, thing.items() if isinstance(thing, Mapping) else thing))}]"
        inner = [getattr(thing, name) for name in ("__wrapped__", "fget", "func") if hasattr(thing, name)]
        if inner:
            return self._text([inner, getattr(thing, "args", None), getattr(thing, "keywords", None)])
        if not is_importable(type(thing)) or type(thing).__module__ == "dataclasses":
            return self._text([type(thing), getattr(thing, "__dict__", None)])
        self.modules.add(type(thing).__module__)
        return hashlib.sha256(cloudpickle.dumps(thing)).hexdigest()

    def _definition(self, thing: type | FunctionType) -> str:
        if is_importable(thing):
            self.modules.add(thing.__module__)
        if is_importable(thing) or thing.__module__ != self._home or id(thing) in self._seen:
            return f"{thing.__module__}.{thing.__qualname__}"
        self._seen.add(id(thing))
        if isinstance(thing, type):
            members = {name: member for name, member in vars(thing).items() if name not in _BOOKKEEPING}
            return self._text([thing.__bases__, members])
        named = {name: thing.__globals__[name] for name in _names(thing.__code__) if name in thing.__globals__}
        enclosed = inspect.getclosurevars(thing).nonlocals
        return self._text([thing.__code__, thing.__defaults__, thing.__kwdefaults__, named, enclosed])


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part))]
