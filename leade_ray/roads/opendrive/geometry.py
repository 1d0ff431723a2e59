"""A road's reference line: lines, arcs, spirals, cubics and parametric cubics. Points are complex numbers x + iy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leade_ray.arrays import Floats
from leade_ray.roads.opendrive.elements import BrokenElement, Element, number
from leade_ray.roads.polyline import apart_rad

Points: TypeAlias = NDArray[np.complex128]
Shape: TypeAlias = Callable[[Floats], tuple[Any, Any]]  # distances -> points and headings, from the origin along +x

LONGEST_ROAD_M = 100_000.0
MOST_TURNING_RAD = 100.0  # in one geometry; a car park's helix stays below it
STEP_M = 1.0
STEP_RAD = 0.04  # keeps a lane 20 m outside a tight bend within 5 mm of its chords
AROUND_KINK_M = np.append(np.arange(-40, 10) / 20, -1e-4)
GAUSS_NODES, GAUSS_WEIGHTS = np.array([-1.0, 0.0, 1.0]) * math.sqrt(0.6), np.array([5.0, 8.0, 5.0]) / 9


def line(ds: Floats) -> tuple[Any, Any]:
    return ds, 0.0


def arc(curvature: float, ds: Floats) -> tuple[Any, Any]:
    half = 0.5 * curvature * ds
    return 2 / curvature * np.sin(half) * np.exp(1j * half), 2 * half


def spiral(curvature: float, rate: float, ds: Floats) -> tuple[Any, Any]:
    """By quadrature, which unlike Fresnel integrals stays exact as the rate goes to zero."""
    far = float(ds.max())
    turning = min(max(abs(curvature), abs(curvature + rate * far)) * far, MOST_TURNING_RAD)
    edges = np.union1d(ds, np.arange(count := int(4 * turning) + 1) * (far / count))
    half = np.diff(edges)[:, None] / 2
    nodes = edges[:-1, None] + half * (1 + GAUSS_NODES)
    steps = (half * np.exp(1j * nodes * (curvature + 0.5 * rate * nodes))) @ GAUSS_WEIGHTS
    points = np.concatenate([[0], steps.cumsum()])
    return points[edges.searchsorted(ds)], ds * (curvature + 0.5 * rate * ds)


def cubic(terms: list[complex], end: float, length_m: float, stretch: bool, ds: Floats) -> tuple[Any, Any]:
    """A cubic in p from 0 to `end`, found by arc length. `stretch` makes the stated length end where p does."""
    a, b, c, d = terms
    count = min(int(length_m) + 32, 2000)
    grid = np.arange(count + 1) * (end / count)
    along = np.concatenate([[0], np.abs(np.diff(grid * (b + grid * (c + grid * d)))).cumsum()])
    p = np.interp(ds * (along[-1] / length_m) if stretch else ds, along, grid)
    inside = p.clip(1e-9 * end, (1 - 1e-9) * end)  # the derivative may vanish at an end
    return a + p * (b + p * (c + p * d)), np.angle(b + inside * (2 * c + 3 * d * inside))


def read_shape(geometry: Element, length_m: float) -> tuple[Shape, float]:
    """The shape, and a bound on how far it turns."""
    for form in geometry.iterchildren("line", "arc", "spiral", "poly3", "paramPoly3"):
        if form.tag == "line":
            return line, 0.0
        if form.tag == "arc":
            curvature = number(form, "curvature")
            return (partial(arc, curvature) if abs(curvature) > 1e-12 else line), abs(curvature) * length_m
        if form.tag == "spiral":
            first, last = number(form, "curvStart"), number(form, "curvEnd")
            return partial(spiral, first, (last - first) / length_m), max(abs(first), abs(last)) * length_m
        if form.tag == "poly3":
            terms = [complex(name == "b", number(form, name, 0.0)) for name in "abcd"]
            end = length_m
        else:
            terms = [complex(number(form, name + "U", 0.0), number(form, name + "V", 0.0)) for name in "abcd"]
            end = length_m if form.get("pRange", "").lower() == "arclength" else 1.0
        bend = 2 * abs(terms[2]) * end**2 + 6 * abs(terms[3]) * end**3
        return partial(cubic, terms, end, length_m, form.tag != "poly3"), min(bend / length_m, 2 * math.pi)
    raise BrokenElement(f"line {geometry.sourceline}: geometry has no line, arc, spiral, poly3 or paramPoly3")


@dataclass
class Piece:
    start_m: float
    length_m: float
    origin: complex
    heading_rad: float
    shape: Shape
    turning_rad: float


class ReferenceLine:
    def __init__(self, geometries: list[Element]) -> None:
        self.pieces: list[Piece] = []
        total_m = 0.0
        for geometry in geometries:
            length_m, start_m = number(geometry, "length"), number(geometry, "s", total_m)
            total_m += length_m
            if length_m < -1e-6 or not -1e-6 <= start_m <= LONGEST_ROAD_M or total_m > LONGEST_ROAD_M:
                raise BrokenElement(f"line {geometry.sourceline}: a road must be 0 to {LONGEST_ROAD_M:,.0f} m long")
            if length_m > 1e-9:
                shape, turning = read_shape(geometry, length_m)
                if turning > MOST_TURNING_RAD:
                    raise BrokenElement(f"line {geometry.sourceline}: geometry winds round more than 15 times")
                origin = complex(number(geometry, "x"), number(geometry, "y"))
                self.pieces.append(Piece(start_m, length_m, origin, number(geometry, "hdg"), shape, turning))
        if not self.pieces:
            raise BrokenElement("its planView has no geometry of any length")
        self.pieces.sort(key=lambda piece: piece.start_m)
        self.starts_m = np.array([piece.start_m for piece in self.pieces])
        self.length_m = self.pieces[-1].start_m + self.pieces[-1].length_m
        if self.length_m > total_m + 1:
            raise BrokenElement(f"its geometries cover {total_m:.1f} m of {self.length_m:.1f} m")
        self.counts = [int(max(piece.length_m / STEP_M, piece.turning_rad / STEP_RAD)) + 1 for piece in self.pieces]

        self.kinks_m = [
            later.start_m
            for piece, later in pairwise(self.pieces)
            if piece.shape is line and apart_rad(piece.heading_rad, later.heading_rad) > 0.01
        ]
        self.station_count = sum(self.counts) + len(self.kinks_m) * len(AROUND_KINK_M)

    def stations_m(self) -> Floats:
        """Values of s, in no order, close enough together to follow every bend."""
        marks = np.concatenate([[0], np.cumsum(self.counts)])
        even = np.interp(np.arange(marks[-1] + 1), marks, np.append(self.starts_m, self.length_m))
        return np.append(even, np.add.outer(self.kinks_m, AROUND_KINK_M)) if self.kinks_m else even

    def poses(self, s: Floats) -> tuple[Points, Points]:
        """Points and unit tangents at ascending `s`."""
        points, headings = np.empty(len(s), complex), np.empty(len(s))
        owners = self.starts_m[1:].searchsorted(s, side="right")
        cuts = [0, *((owners[1:] != owners[:-1]).nonzero()[0] + 1).tolist(), len(s)]
        for first, last in pairwise(cuts):
            piece = self.pieces[owners[first]]
            local, turned = piece.shape(np.maximum(s[first:last] - piece.start_m, 0.0))
            points[first:last] = piece.origin + local * complex(
                math.cos(piece.heading_rad), math.sin(piece.heading_rad)
            )
            headings[first:last] = piece.heading_rad + turned
        return points, np.exp(1j * headings)
