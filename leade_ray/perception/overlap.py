"""Rotated boxes from above: their overlaps, the points inside them, and greedy matching."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leade_ray.arrays import Floats, Ints
from leade_ray.compiled import inlined, inner, kernel
from leade_ray.scenario.boxes import Box, corner, separation_m, to_local

UNMATCHED = -1
MOST_CORNERS = 16  # two rectangles share at most 8; rounding can add a few


def bev_iou(boxes: Floats, others: Floats) -> Floats:
    """Intersection over union of every pair, seen from above."""
    ious = np.zeros((len(boxes), len(others)))
    _fill_ious(np.ascontiguousarray(boxes), np.ascontiguousarray(others), np.empty((2, MOST_CORNERS, 2)), ious)
    return ious


def points_inside(boxes: Floats, points: NDArray[np.float32]) -> Ints:
    counts = np.zeros(len(boxes), np.int64)
    _count_points(np.ascontiguousarray(boxes), points, counts)
    return counts


def matched(merit: Floats, order: Ints) -> Ints:
    """Rows, taken in `order`, each get the free column of the most merit above zero."""
    columns = np.full(merit.shape[0], UNMATCHED)
    _match(np.ascontiguousarray(merit), order, np.zeros(merit.shape[1], np.bool_), columns)
    return columns


@inlined
def footprint(boxes: Floats, i: int) -> Box:
    return Box(boxes[i, 0], boxes[i, 1], math.cos(boxes[i, 6]), math.sin(boxes[i, 6]), boxes[i, 3] / 2, boxes[i, 4] / 2)


@inner
def _clip(polygons: Floats, source: int, count: int, axis: int, sign: float, limit_m: float) -> int:
    """Sutherland and Hodgman's step: keeps the part of one polygon within a limit, and writes it to the other."""
    kept = 0
    for i in range(count):
        j = (i + 1) % count
        here, there = limit_m - sign * polygons[source, i, axis], limit_m - sign * polygons[source, j, axis]
        if here >= 0 and kept < MOST_CORNERS:
            for c in range(2):
                polygons[1 - source, kept, c] = polygons[source, i, c]
            kept += 1
        if here * there < 0 and kept < MOST_CORNERS:
            for c in range(2):
                step = polygons[source, j, c] - polygons[source, i, c]
                polygons[1 - source, kept, c] = polygons[source, i, c] + step * here / (here - there)
            kept += 1
    return kept


@inner
def _shared_m2(a: Box, b: Box, polygons: Floats) -> float:
    for i in range(4):
        x, y = corner(b, i ^ (i >> 1))  # in order round the box
        polygons[0, i, 0], polygons[0, i, 1] = to_local(a, x, y)
    count = 4
    for axis in range(2):
        limit_m = a.half_width_m if axis else a.half_length_m
        count = _clip(polygons, 1, _clip(polygons, 0, count, axis, 1.0, limit_m), axis, -1.0, limit_m)
    twice = 0.0
    for i in range(count):
        j = (i + 1) % count
        twice += polygons[0, i, 0] * polygons[0, j, 1] - polygons[0, j, 0] * polygons[0, i, 1]
    return abs(twice) / 2


@kernel
def _fill_ious(boxes: Floats, others: Floats, polygons: Floats, ious: Floats) -> None:
    for i in range(len(boxes)):
        a = footprint(boxes, i)
        for j in range(len(others)):
            reach_m = (boxes[i, 3] + boxes[i, 4] + others[j, 3] + others[j, 4]) / 2
            if max(abs(others[j, 0] - a.x_m), abs(others[j, 1] - a.y_m)) < reach_m:
                b = footprint(others, j)
                if separation_m(a, b) < 0:
                    shared = _shared_m2(a, b, polygons)
                    ious[i, j] = shared / (boxes[i, 3] * boxes[i, 4] + others[j, 3] * others[j, 4] - shared)


@kernel
def _count_points(boxes: Floats, points: Any, counts: Ints) -> None:
    for i in range(len(boxes)):
        box, z_m, half_height_m, count = footprint(boxes, i), boxes[i, 2], boxes[i, 5] / 2, 0
        for p in range(len(points)):
            along, aside = to_local(box, points[p, 0], points[p, 1])
            is_over = (abs(along) <= box.half_length_m) & (abs(aside) <= box.half_width_m)
            count += is_over & (abs(points[p, 2] - z_m) <= half_height_m)
        counts[i] = count


@kernel
def _match(merit: Floats, order: Ints, is_taken: Any, columns: Ints) -> None:
    for row in order:
        best = 0.0
        for column in range(merit.shape[1]):
            if merit[row, column] > best and not is_taken[column]:
                best, columns[row] = merit[row, column], column
        if best > 0:
            is_taken[columns[row]] = True
