"""Assertions: checked as they are built, and written out strictly."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from leade_ray.formats.avunit.values import Agent, LanePoint, Misuse, Point, Word, is_position, misfit, position

MEASURES, ARITHMETIC = ("dis", "spd", "vel", "acc"), ("+", "-", "*", "/")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
EGO = "ego"
MAX_TERMS, MAX_DEPTH = 10_000, 100


@dataclass(frozen=True)
class Track:
    """An actor over the whole run."""

    name: str


@dataclass(frozen=True, eq=False)
class Term:
    op: str
    args: tuple[Any, ...]
    window_s: tuple[float, float] | None
    size: int
    depth: int

    @property
    def is_signal(self) -> bool:
        """A number at each step, where any other term is true or false."""
        return self.op in MEASURES or self.op in ARITHMETIC


def term(op: str, *args: Any, window_s: tuple[float, float] | None = None) -> Term:
    if op in MEASURES:
        if len(args) != 2:
            raise Misuse(f"{op} takes two arguments, not {len(args)}")
        args = tuple(_measured(op, arg) for arg in args)
    else:
        args = tuple(map(_signal if op in ARITHMETIC or op in COMPARISONS else formula, args))
    if window_s and op not in "GFU":
        raise Misuse(f"{op} with a window is not supported")
    if window_s and not 0 <= window_s[0] <= window_s[1]:
        raise Misuse(f"the window of {op} must run forwards from 0 or later")
    inner = [arg for arg in args if isinstance(arg, Term)]
    size, depth = 1 + sum(arg.size for arg in inner), 1 + max((arg.depth for arg in inner), default=0)
    if size > MAX_TERMS or depth > MAX_DEPTH:
        raise Misuse(f"the assertion is past the limit of {MAX_TERMS:,} terms, nested {MAX_DEPTH} deep")
    return Term(op, args, window_s, size, depth)


def formula(value: Any) -> Term:
    if not isinstance(value, Term) or value.is_signal:
        raise _unfit(value, "a comparison, or a formula made of them")
    return value


def track(value: Any) -> Track:
    if isinstance(value, Agent):
        return Track(EGO if value.kind == EGO else value.name)
    if isinstance(value, Word):
        return Track(EGO if value.text.lower() == EGO else value.text)
    raise misfit(value, "a road user")


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Term):
        for arg in value.args:
            yield from leaves(arg)
    else:
        yield value


def _signal(value: Any) -> Any:
    if isinstance(value, float) or (isinstance(value, Term) and value.is_signal):
        return value
    raise _unfit(value, "a number or a measure")


def _unfit(value: Any, wanted: str) -> Misuse:
    if isinstance(value, Word):
        return unsupported(value.text)
    return misfit(value, wanted) if not isinstance(value, Term) else Misuse(f"expected {wanted}, not {value.op}")


def unsupported(name: str) -> Misuse:
    return Misuse(f"{name!r:.60} is not defined, or is not supported: the measures are dis, spd, vel and acc")


def _measured(op: str, value: Any) -> Any:
    if isinstance(value, Agent | Word):
        return track(value)
    if isinstance(value, Track) or (op == "spd" and isinstance(value, float)):
        return value
    if op != "spd" and is_position(value) and (op == "dis" or isinstance(value, tuple)):
        return position(value)
    raise misfit(value, "a road user or " + {"dis": "a position", "spd": "a speed"}.get(op, "a vector"))


def decimal(value: float, digits: int | None = None) -> str:
    """The language has no exponents, and some of its slots need a decimal point."""
    return np.format_float_positional(value + 0.0, digits, trim="0")


def strict_track(name: str) -> str:
    return "trace[ego]" if name == EGO else f"trace[truth][{name}]"


def text_of(value: Any, track_text: Callable[[str], str] = str) -> str:
    """With every bracket, so that no reader's idea of precedence matters."""
    if isinstance(value, Track):
        return track_text(value.name)
    if isinstance(value, LanePoint):
        return f'"{value.lane}"->{decimal(value.dist_m)}'
    if isinstance(value, Point):
        return f"{'IMU ' * value.is_from_ego}({decimal(value.spot.real)}, {decimal(value.spot.imag)})"
    if not isinstance(value, Term):
        return decimal(value)
    forms = ("({})" if isinstance(arg, Term) and arg.op not in MEASURES else "{}" for arg in value.args)
    parts = [form.format(text_of(arg, track_text)) for form, arg in zip(forms, value.args, strict=True)]
    if value.op in MEASURES:
        return f"{value.op}({', '.join(parts)})"
    op = "." * (value.op in ARITHMETIC) + value.op
    op += f"[{','.join(map(decimal, value.window_s))}]" if value.window_s else ""
    return f"{op} {parts[0]}" if len(parts) == 1 else f" {op} ".join(parts)
