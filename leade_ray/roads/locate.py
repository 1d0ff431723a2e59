"""Which lane a pose is on."""

import math
from typing import Any

import numpy as np

from leade_ray.arrays import Ints, Rows, offsets
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import NOWHERE, Atlas, offsets_from

CELL_M = 8.0
REACH_M = 4.0  # a point is found from at least this far away
SAME_WAY_COS = 0.7


def index_points(points: Rows) -> Ints:
    """A hash table in one array: its bucket count, each bucket's start, then the points bucket by bucket."""
    size = 1 << max(4, len(points).bit_length() - 2)
    # A point of a very wide lane is also filed under spots across its width.
    extra = 2 * np.maximum(np.ceil(np.minimum(points.half_width_m, 40.0) / REACH_M).astype(np.int64) - 1, 0)
    owners = np.repeat(np.arange(len(points)), 1 + extra)
    aside_m = REACH_M * (np.arange(len(owners)) - (offsets(1 + extra)[:-1] + extra // 2)[owners])
    columns = np.floor((points.x_m[owners] - aside_m * points.sin[owners] - REACH_M) / CELL_M).astype(np.int64)
    lines = np.floor((points.y_m[owners] + aside_m * points.cos[owners] - REACH_M) / CELL_M).astype(np.int64)
    buckets = np.concatenate([_bucket(columns + i, lines + j, size) for i in (0, 1) for j in (0, 1)])
    members = owners[np.argsort(buckets, kind="stable") % len(owners)]
    starts = offsets(np.bincount(buckets, minlength=size)) + size + 2
    return np.concatenate([[size], starts, members]).astype(np.int32)


@inlined
def _bucket(column: Any, line: Any, size: int) -> Any:
    return ((column * 73856093) ^ (line * 19349663)) & (size - 1)


@inlined
def nearby(cells: Ints, x_m: float, y_m: float) -> tuple[int, int]:
    """The stretch of `cells` that lists all the points within REACH_M, among others."""
    bucket = _bucket(math.floor(x_m / CELL_M), math.floor(y_m / CELL_M), int(cells[0]))
    return cells[1 + bucket], cells[2 + bucket]


@inner
def locate(atlas: Atlas, x_m: float, y_m: float, cos: float, sin: float, least_cos: float) -> int:
    """The point that best fits a pose, among those whose heading agrees with it to `least_cos`."""
    points = atlas.points
    best, least = NOWHERE, math.inf
    first, last = nearby(atlas.cells, x_m, y_m)
    for index in atlas.cells[first:last]:
        along, aside = offsets_from(points, index, x_m, y_m)
        agreement = cos * points[index].cos + sin * points[index].sin
        if agreement >= least_cos and along * along + aside * aside <= REACH_M * REACH_M:
            misfit = aside * aside + 0.3 * along * along + 12.0 * (1.0 - agreement)
            if misfit < least:
                best, least = index, misfit
    return best


@inner
def off_road_m(atlas: Atlas, x_m: float, y_m: float) -> float:
    """How far a spot lies outside every lane; infinite when none is near.

    Junctions count as paved between their lanes, and so do the slivers that some maps leave between neighbours.
    """
    points, least = atlas.points, math.inf
    first, last = nearby(atlas.cells, x_m, y_m)
    for index in atlas.cells[first:last]:
        along, aside = offsets_from(points, index, x_m, y_m)
        point, paved = points[index], points[index].half_width_m
        across = point.left if aside > 0 else point.right
        if atlas.lanes[point.lane].in_junction or across != NOWHERE:
            paved += 1.5
        elif point.oncoming != NOWHERE:
            apart = offsets_from(points, index, points[point.oncoming].x_m, points[point.oncoming].y_m)[1]
            paved += 0.75 * (apart * aside > 0 and abs(apart) < paved + points[point.oncoming].half_width_m + 1.5)
        least = min(least, max(abs(aside) - paved, abs(along) - 1.0, 0.0))
    return least


@inlined
def follow(atlas: Atlas, last: int, x_m: float, y_m: float, cos: float, sin: float) -> int:
    """Like `locate`, for a vehicle last seen at a point: it keeps to that lane for as long as the lane fits."""
    points = atlas.points
    for _ in range(12):
        if last == NOWHERE:
            break
        along, aside = offsets_from(points, last, x_m, y_m)
        if along <= 0.75:
            point = points[last]
            agreement = cos * point.cos + sin * point.sin
            if atlas.lanes[point.lane].in_junction:
                if along > -1.5 and abs(aside) < 0.9 and agreement > 0.94:
                    return last
            elif along > -1.5 and abs(aside) <= point.half_width_m and agreement > SAME_WAY_COS:
                return last
            break
        last = points[last].onward
    return locate(atlas, x_m, y_m, cos, sin, SAME_WAY_COS)
