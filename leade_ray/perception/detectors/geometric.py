"""A detector with nothing to train: remove the ground, cluster what is left, and fit a box to each cluster."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from leade_ray.compiled import kernel
from leade_ray.perception.detectors.ground import heights_above_ground
from leade_ray.perception.frames import Cloud, Objects
from leade_ray.perception.scoring import without_duplicates

REACH_M, CELL_M = 50.0, 0.25
SIDE = round(2 * REACH_M / CELL_M)
LOWEST_M, BODY_M, TALLEST_M = 0.3, 2.2, 4.0  # clusters are joined below BODY_M, and so not by branches overhead
SPARSE_FROM_M = 22.0
LEAST_POINTS, MOST_FITTED = 8, 200
ANGLES = 45


class Shape(NamedTuple):
    """The usual size, and the least and most that is seen of the longer side, the shorter side and the height."""

    name: str
    size_m: tuple[float, float, float]
    longer_m: tuple[float, float]
    shorter_m: tuple[float, float]
    height_m: tuple[float, float]


SHAPES = (
    Shape("pedestrian", (0.7, 0.6, 1.7), (0.25, 1.15), (0, 0.9), (1.3, 2.05)),
    Shape("cyclist", (1.8, 0.65, 1.7), (1.3, 2.3), (0.2, 0.8), (1.55, 2.05)),
    Shape("car", (4.1, 1.7, 1.5), (1.3, 5.5), (0.15, 2.3), (1.0, 2.15)),
    Shape("truck", (8.0, 2.5, 3.2), (2.1, 13.0), (1.0, 3.0), (2.6, 3.8)),
)


class Geometric:
    range_m = (-REACH_M, -REACH_M, REACH_M, REACH_M)

    def detect(self, points: Cloud) -> Objects:
        heights_m = heights_above_ground(points)
        is_near = (np.abs(points[:, 0]) < REACH_M - CELL_M) & (np.abs(points[:, 1]) < REACH_M - CELL_M)
        standing = np.flatnonzero(is_near & (heights_m > LOWEST_M) & (heights_m < TALLEST_M))
        points, heights_m = points.take(standing, axis=0), heights_m[standing]
        clusters = _clusters(points, heights_m < BODY_M)
        order, ends = np.argsort(clusters, kind="stable"), np.cumsum(np.bincount(clusters, minlength=1))
        members = (order[start:end] for start, end in pairwise(ends) if end - start >= LEAST_POINTS)
        found = [one for chosen in members if (one := _recognised(points[chosen], heights_m[chosen]))]
        return without_duplicates(Objects.of(*zip(*found, strict=True)))


_AXIS_M = (np.arange(SIDE) + 0.5) * CELL_M - REACH_M
_IS_SPARSE = np.hypot(_AXIS_M[:, None], _AXIS_M) > SPARSE_FROM_M


def _clusters(points: Cloud, is_body: Any) -> Any:
    """The cluster of each point, or 0. Far off, where points are sparse, a gap of one cell is bridged."""
    i, j = (((points[:, axis] + REACH_M) / CELL_M).astype(np.int32) for axis in range(2))
    cells, is_filled = i * SIDE + j, np.zeros((SIDE, SIDE), bool)
    is_filled.ravel()[cells[is_body]] = True
    is_filled[1:] |= is_filled[:-1] & _IS_SPARSE[1:]
    is_filled[:, 1:] |= is_filled[:, :-1] & _IS_SPARSE[:, 1:]
    return ndimage.label(is_filled, np.ones((3, 3)), np.uint16)[0].ravel()[cells]


def _recognised(points: Cloud, heights_m: Any) -> tuple[list[float], str, float] | None:
    height_m = float(heights_m.max())
    if not SHAPES[2].height_m[0] <= height_m <= SHAPES[3].height_m[1] or heights_m.min() > 1.0:
        return None
    yaw = _outline_yaw(np.ascontiguousarray(points[:: -(-len(points) // MOST_FITTED)]))
    axes = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
    local = axes @ points[:, :2].T
    low, high = local.min(axis=1), local.max(axis=1)
    extents = high - low
    measures = extents.max(), extents.min(), height_m
    shape = next((one for one in SHAPES if all(a <= m <= b for m, (a, b) in zip(measures, one[2:], strict=True))), None)
    if shape is None:
        return None
    length_m, width_m, _ = shape.size_m
    is_end_on = width_m > 1 and extents.max() < 1.3 * width_m  # then its length runs away from the sensor
    along = int(np.argmax(np.abs(low + high)) if is_end_on else np.argmax(extents))
    sizes = np.maximum(extents, np.roll([length_m, width_m], along))
    if is_end_on and extents[1 - along] < 0.7 * width_m:
        return None
    # What is hidden lies behind the faces that the sensor sees.
    centre = np.where(low > 0, low + sizes / 2, np.where(high < 0, high - sizes / 2, (low + high) / 2))
    x, y = (centre if width_m > 1 else (low + high) / 2) @ axes
    box = [
        x,
        y,
        points[0, 2] - heights_m[0] + height_m / 2,
        sizes[along],
        sizes[1 - along],
        height_m,
        yaw + along * math.pi / 2,
    ]
    likeness = math.exp(-3 * abs(math.log(height_m / shape.size_m[2]))) * (0.6 + 0.4 * extents.prod() / sizes.prod())
    return box, shape.name, likeness * (1 - math.exp(-len(points) / 20))


@kernel
def _outline_yaw(points: Any) -> float:
    """The rectangle whose edges the points lie closest to (Zhang et al., 2017), which suits an L-shaped return."""
    best, best_yaw = 0.0, 0.0
    for step in range(ANGLES):
        yaw = step * math.pi / 2 / ANGLES
        cos, sin = math.cos(yaw), math.sin(yaw)
        back = right = math.inf
        front = left = -math.inf
        for p in range(len(points)):
            along, aside = points[p, 0] * cos + points[p, 1] * sin, points[p, 1] * cos - points[p, 0] * sin
            back, front, right, left = min(back, along), max(front, along), min(right, aside), max(left, aside)
        closeness = 0.0
        for p in range(len(points)):
            along, aside = points[p, 0] * cos + points[p, 1] * sin, points[p, 1] * cos - points[p, 0] * sin
            closeness += 1 / max(min(along - back, front - along, aside - right, left - aside), 0.05)
        if closeness > best:
            best, best_yaw = closeness, yaw
    return best_yaw
