"""Checked numbers and piecewise cubics from XML elements."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from leade_ray.arrays import Floats

Element: TypeAlias = Any

LARGEST_NUMBER = 1e15  # the cubic terms of micrometre-long records come close
MPS_PER_UNIT = {"m/s": 1.0, "km/h": 1 / 3.6, "kmh": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704}
UNLIMITED_MPS = 130 / 3.6


class BrokenElement(Exception):
    """One part of the map cannot be used. The rest can."""


def number(element: Element, name: str, default: float | None = None) -> float:
    text = element.get(name)
    if not text and default is not None:
        return default
    try:
        value = float(text)
    except (TypeError, ValueError):
        value = np.nan
    if not -LARGEST_NUMBER < value < LARGEST_NUMBER:
        found = "is missing" if text is None else f"is {text[:30]!r}, not a usable number"
        raise BrokenElement(f"line {element.sourceline}: {element.tag} {name} {found}")
    return value


def speed_mps(element: Element, name: str, default_unit: str) -> float | None:
    """None where the record sets no limit of its own."""
    text = element.get(name, "").strip().lower()
    if text == "no limit":
        return UNLIMITED_MPS
    if text in ("", "undefined"):
        return None
    unit = (element.get("unit") or default_unit).strip().lower()
    if unit not in MPS_PER_UNIT:
        raise BrokenElement(f"line {element.sourceline}: unknown speed unit {unit[:30]!r}")
    value = number(element, name) * MPS_PER_UNIT[unit]
    return value if value > 0 else None


class Cubics:
    """A function of s in pieces a + b ds + c ds^2 + d ds^3, as widths, offsets and elevations are written."""

    def __init__(self, records: Iterable[Element], start_name: str, origin_m: float = 0.0) -> None:
        self.pieces: list[tuple[float, ...]] = []
        constant = None
        for record in records:
            a, b = number(record, "a", 0.0), number(record, "b", 0.0)
            c, d = number(record, "c", 0.0), number(record, "d", 0.0)
            if b or c or d or a != constant:  # exporters repeat one constant many times
                self.pieces.append((origin_m + number(record, start_name, 0.0), a, b, c, d))
            constant = None if b or c or d else a
        self.pieces.sort(key=lambda piece: piece[0])

    def __bool__(self) -> bool:
        return bool(self.pieces)

    @property
    def knots_m(self) -> list[float]:
        return [piece[0] for piece in self.pieces[1:]]

    def __call__(self, s: Floats) -> Floats:
        if not self.pieces:
            return np.zeros(len(s))
        start: Any
        if len(self.pieces) == 1:
            start, a, b, c, d = self.pieces[0]
            if not (b or c or d):
                return np.full(len(s), a)
        else:
            table = np.array(self.pieces).T
            start, a, b, c, d = table[:, table[0, 1:].searchsorted(s, side="right")]
        ds = s - start
        return a + ds * (b + ds * (c + ds * d))
