"""Gives clutter the mean intensity of the five nearest real points."""

import math
from typing import Any

import numpy as np

from leade_ray.compiled import inlined, inner, kernel

NEIGHBOURS = 5
SIDE, CELL_M = 160, 1.0  # farther points go in the cells at the edge
PATCH_SLOTS = 2**16


class PointGrid:
    def __init__(self, points: Any) -> None:
        self._starts = np.zeros(SIDE * SIDE + 2, np.int32)
        self._sorted = np.empty_like(points)
        self._hulls = np.empty((SIDE * SIDE, 2, 3), np.float32)
        self.bounds = np.array([[np.inf] * 3, [-np.inf] * 3])
        _sort(points, np.empty(len(points), np.uint16), self._starts, self._sorted, self._hulls, self.bounds)

    def lend_intensities(self, clutter: Any, patch_m: float) -> None:
        """Clutter in one cube of side `patch_m` shares the value found for the first of it.

        That point is a random one, so the values keep their distribution, for a tenth of the searches.
        """
        patches, values = np.full(PATCH_SLOTS, -1, np.int64), np.empty(PATCH_SLOTS, np.float32)
        nearest = np.empty((NEIGHBOURS, 2), np.float32)
        _lend(self._sorted, self._starts, self._hulls, clutter, patch_m, patches, values, nearest)


@inlined
def _cell(metres: Any) -> int:
    return int(min(max(metres / CELL_M + SIDE // 2, 0.0), SIDE - 1.0))


@kernel
def _sort(points: Any, cells: Any, starts: Any, ordered: Any, hulls: Any, bounds: Any) -> None:
    for i in range(len(points)):
        cells[i] = _cell(points[i, 0]) * SIDE + _cell(points[i, 1])
        starts[cells[i] + 2] += 1
    for cell in range(SIDE * SIDE):
        starts[cell + 2] += starts[cell + 1]
    for i in range(len(points)):
        slot = np.uint32(starts[cells[i] + 1])
        starts[cells[i] + 1] += 1
        for c in range(4):
            ordered[slot, c] = points[i, c]
    for cell in range(SIDE * SIDE):
        if starts[cell] < starts[cell + 1]:
            for c in range(3):
                low = high = ordered[starts[cell], c]
                for i in range(np.uint32(starts[cell]), np.uint32(starts[cell + 1])):
                    low, high = min(low, ordered[i, c]), max(high, ordered[i, c])
                hulls[cell, 0, c], hulls[cell, 1, c] = low, high
                bounds[0, c], bounds[1, c] = min(bounds[0, c], low), max(bounds[1, c], high)


@inlined
def _search_cell(points: Any, starts: Any, hulls: Any, cell: int, spot: Any, nearest: Any) -> None:
    """`nearest` holds squared distances and intensities, the farthest last."""
    if starts[cell] == starts[cell + 1]:
        return
    worst, gap_sq = nearest[NEIGHBOURS - 1, 0], np.float32(0)
    for c in range(3):
        gap_sq += max(hulls[cell, 0, c] - spot[c], spot[c] - hulls[cell, 1, c], np.float32(0)) ** 2
    if gap_sq >= worst:
        return
    for i in range(np.uint32(starts[cell]), np.uint32(starts[cell + 1])):
        apart_sq = (points[i, 0] - spot[0]) ** 2 + (points[i, 1] - spot[1]) ** 2 + (points[i, 2] - spot[2]) ** 2
        if apart_sq < worst:
            rank = NEIGHBOURS - 1
            while rank and nearest[rank - 1, 0] > apart_sq:
                nearest[rank, 0], nearest[rank, 1] = nearest[rank - 1, 0], nearest[rank - 1, 1]
                rank -= 1
            nearest[rank, 0], nearest[rank, 1] = apart_sq, points[i, 3]
            worst = nearest[NEIGHBOURS - 1, 0]


@inner
def _mean_intensity(points: Any, starts: Any, hulls: Any, spot: Any, nearest: Any) -> float:
    for rank in range(NEIGHBOURS):
        nearest[rank, 0], nearest[rank, 1] = math.inf, 0
    row, column, ring = _cell(spot[0]), _cell(spot[1]), 0
    while ring < SIDE and (max(ring - 1, 0) * CELL_M) ** 2 < nearest[NEIGHBOURS - 1, 0]:
        for i in range(max(row - ring, 0), min(row + ring + 1, SIDE)):
            for j in range(column - ring, column + ring + 1, 1 if abs(i - row) == ring else 2 * ring):
                if 0 <= j < SIDE:
                    _search_cell(points, starts, hulls, i * SIDE + j, spot, nearest)
        ring += 1
    total = 0.0
    for rank in range(NEIGHBOURS):
        total += nearest[rank, 1]
    return total / min(NEIGHBOURS, len(points))


@kernel
def _lend(
    points: Any, starts: Any, hulls: Any, clutter: Any, patch_m: float, patches: Any, values: Any, nearest: Any
) -> None:
    for i in range(len(clutter)):
        patch = 0
        for c in range(3):
            patch = (patch << 20) + math.floor(clutter[i, c] / patch_m) + 2**19
        slot = (patch * 0x2545F4914F6CDD1D >> 47) & (PATCH_SLOTS - 1)
        if patches[slot] != patch:
            spot = (clutter[i, 0], clutter[i, 1], clutter[i, 2])
            patches[slot], values[slot] = patch, _mean_intensity(points, starts, hulls, spot, nearest)
        clutter[i, 3] = values[slot]
