"""Users' own oracles: plain functions of a trace, loaded from files that travel with the campaign."""

import importlib
import inspect
import operator
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from leade_ray.drivers.sources import Sources, collect
from leade_ray.errors import InputError
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.trace import Traces
from leade_ray.settings import suggest
from leade_ray.verdict.custom_types import types_at
from leade_ray.verdict.types import EVENT_KINDS, FAULTS
from leade_ray.verdict.view import Actor, Trace, Violation, each_trace, warm_up

Oracle = Callable[[Trace], Violation | Iterable[Violation] | None]
OracleLike = Oracle | str | os.PathLike[str]
MAX_REASON_CHARS = 1000
ASSERTION = "assertion"  # the kind of violation that a scenario's own assertions give


class Breach(NamedTuple):
    """A user's violation, checked and typed. All but `scenario` are columns of `events`."""

    scenario: int  # its place in the batch
    t_s: float
    kind: str
    actor: int | None
    fault: str
    detail: str
    violation_type: str = ""


@dataclass(frozen=True)
class _File:
    path: str
    module: str
    sources: Sources
    wanted: str  # one function's name, or empty for all

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Only for a while, since installed sources take the place of the driver's."""
        finders = list(sys.meta_path)
        self.sources.install()
        try:
            yield
        finally:
            sys.meta_path[:] = finders

    def functions(self) -> list[tuple[str, Oracle]]:
        try:
            with self.importable(), redirect_stdout(sys.stderr):
                members = vars(importlib.import_module(self.module))
        except (Exception, SystemExit) as error:
            raise InputError(_located(error, self.path, self)) from None
        public = {
            name: value
            for name, value in members.items()
            if inspect.isfunction(value) and value.__module__ == self.module and not name.startswith("_")
        }
        if not self.wanted and public:
            return list(public.items())
        if callable(members.get(self.wanted)):
            return [(self.wanted, members[self.wanted])]
        if public:
            raise InputError(f"{self.path}: there is no function {self.wanted!r}; {suggest(self.wanted, list(public))}")
        raise InputError(f"{self.path}: it defines no oracle, which is a function such as `def too_close(trace):`")


class Oracles:
    """Each is `FILE.py` for all its public functions, `FILE.py:function`, or a function. Its name is its kind."""

    def __init__(self, given: OracleLike | Iterable[OracleLike] = ()) -> None:
        items = [given] if isinstance(given, str | os.PathLike) or callable(given) else given
        self._origins = [item if callable(item) else _read(os.fspath(item)) for item in items]
        self._loaded: dict[str, tuple[Oracle, _File | None]] | None = None
        self.kinds = list(self._functions())

    def __bool__(self) -> bool:
        return bool(self.kinds)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_loaded": None}

    def with_one_more(self, oracle: Oracle) -> "Oracles":
        more = Oracles()
        more._origins, more._loaded = [*self._origins, oracle], None
        more.kinds = list(more._functions())
        return more

    def identity(self) -> dict[str, Any]:
        """It holds no folder, so that a campaign continues after its files have moved."""
        return {kind: file and file.sources.digests() for kind, (_, file) in self._functions().items()}

    def apply(self, terrain: Terrain, traces: Traces, labels: Sequence[str] = ()) -> list[Breach]:
        """In order of scenario and time. Raises InputError, naming file, line and scenario, if an oracle is broken."""
        warm_up(terrain)
        views, found = list(each_trace(terrain, traces, labels)), []
        for kind, (function, file) in self._functions().items():
            with redirect_stdout(sys.stderr), file.importable() if file else nullcontext():
                for place, trace in views:
                    found += _ask(kind, function, file, place, trace)
        return typed(terrain, traces, found)

    def _functions(self) -> dict[str, tuple[Oracle, _File | None]]:
        if self._loaded is None:
            loaded: dict[str, tuple[Oracle, _File | None]] = {}
            for origin in self._origins:
                file = origin if isinstance(origin, _File) else None
                members: list[Any] = file.functions() if file else [(getattr(origin, "__name__", ""), origin)]
                for kind, function in members:
                    if cause := _unfit(kind, function, list(loaded)):
                        raise InputError(f"{_home(function, file)}: {kind or function}: {cause}")
                    loaded[kind] = function, file
            self._loaded = loaded
        return self._loaded


def typed(terrain: Terrain, traces: Traces, breaches: list[Breach]) -> list[Breach]:
    found = sorted(breaches, key=lambda one: (one.scenario, one.t_s))
    types = types_at(terrain, traces, [(one.scenario, one.t_s, one.actor) for one in found])
    return [
        one._replace(violation_type=str(parts._replace(kind=one.kind))) for one, parts in zip(found, types, strict=True)
    ]


def _read(text: str) -> _File:
    place, _, wanted = text.rpartition(":") if ".py:" in text else (text, "", "")
    file = Path(place).expanduser().absolute()
    if not file.is_file():
        raise InputError(f"{place}: no such file; an oracle is FILE.py or FILE.py:function")
    if file.suffix != ".py":
        raise InputError(f"{place}: an oracle's file ends in .py")
    module = "_oracle_" + file.stem.replace(".", "_")
    try:
        return _File(str(file), module, collect([], [file.parent], {module: file}), wanted.strip())
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


def _unfit(kind: str, function: Oracle, taken: list[str]) -> str | None:
    if not kind.isidentifier():
        return "an oracle's name is its kind of violation, so write it with def"
    if kind.lower() in (*EVENT_KINDS, ASSERTION) or kind in taken:
        return "that name is taken by " + ("another oracle" if kind in taken else "a built-in kind of event")
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return "an oracle takes one argument, the trace; begin a helper's name with an underscore"
    return None


def _ask(kind: str, function: Oracle, file: _File | None, place: int, trace: Trace) -> list[Breach]:
    try:
        answer = function(trace)
        answers = [] if answer is None else list(answer) if isinstance(answer, list | tuple | Iterator) else [answer]
    except (Exception, SystemExit) as error:
        during = f"{kind} failed on scenario {trace.scenario_id}: "
        raise InputError(_located(error, _home(function, file), file, during)) from error
    try:
        return [_checked(kind, place, trace, one) for one in answers]
    except (TypeError, ValueError) as error:
        raise InputError(f"{_home(function, file)}: {kind}, on scenario {trace.scenario_id}: {error}") from None


def _checked(kind: str, place: int, trace: Trace, answer: Any) -> Breach:
    if not isinstance(answer, Violation):
        raise TypeError(f"return nothing or a leade_ray.Violation, not {' '.join(repr(answer).split()):.60}")
    t_s, fault = float(answer.t_s), str(answer.fault).strip().lower()
    if not 0 <= t_s <= trace.t_s[-1] + 1e-6:
        raise ValueError(f"t_s is {t_s:g}, but the run lasts from 0 to {trace.t_s[-1]:g} s")
    if fault not in FAULTS[1:]:
        raise ValueError(f"fault is {answer.fault!r:.40}; {suggest(fault, list(FAULTS[1:]))}")
    actor = answer.actor.index if isinstance(answer.actor, Actor) else answer.actor
    actor = 0 if actor is None else operator.index(actor)
    if actor and not 0 < actor < len(trace.actors):
        raise ValueError(f"actor is {actor}, but the run has actors 0 to {len(trace.others)}")
    reason = " ".join(str(answer.reason).split())[:MAX_REASON_CHARS] or f"The rule {kind} was broken."
    return Breach(place, t_s, kind, actor or None, fault, reason)


def _home(function: Oracle, file: _File | None) -> str:
    if code := getattr(inspect.unwrap(function), "__code__", None):
        return f"{code.co_filename}, line {code.co_firstlineno}"
    return file.path if file else "oracle"


def _located(error: BaseException, home: str, file: _File | None, during: str = "") -> str:
    """Names the deepest line that is the user's own."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}: {during}{error.msg}"
    own = {home.rpartition(", line")[0], *(source.path for source in (file.sources.modules.values() if file else ()))}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own]
    place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else home
    return f"{place}: {during}{type(error).__name__}: {' '.join(str(error).split()):.300}"
