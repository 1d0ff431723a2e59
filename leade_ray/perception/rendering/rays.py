"""A spinning LiDAR, cast against upright boxes on level ground."""

import math
from typing import Any

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.compiled import inlined, kernel
from leade_ray.perception.weather.arithmetic import normal, uniform

# Like KITTI's HDL-64E, with half its columns.
ELEVATIONS_RAD = np.radians(np.concatenate([np.linspace(2, -8.33, 32), np.linspace(-8.83, -24.8, 32)]))
COLUMNS = 1024
RANGE_M, NOISE_M = 100.0, 0.02
GROUND_REFLECTIVITY = 0.25


def scan(solids: Floats, height_m: float, seed: int) -> Any:
    """`solids` are rows of a box about the sensor, its reflectivity, and the share of rays that pass through it."""
    points = np.empty((COLUMNS * len(ELEVATIONS_RAD), 4), np.float32)
    solids = solids[np.hypot(solids[:, 0], solids[:, 1]) < RANGE_M + solids[:, 3]]
    turns = np.column_stack([np.cos(solids[:, 6]), np.sin(solids[:, 6])])
    hits = np.empty((len(ELEVATIONS_RAD), 2))
    return points[: _cast(solids, turns, np.tan(ELEVATIONS_RAD), height_m, seed, hits, points)]


@inlined
def _slab(start: float, rate: float, half: float) -> tuple[float, float]:
    """Where a ray enters and leaves the band within `half` of zero."""
    first, second = (-half - start) / rate, (half - start) / rate
    return min(first, second), max(first, second)


@kernel
def _cast(solids: Floats, turns: Floats, slopes: Floats, height_m: float, seed: int, hits: Floats, points: Any) -> int:
    """A column's beams share one line on the ground, so each box is crossed once for all of them."""
    count = 0
    for column in range(COLUMNS):
        ahead, left = math.cos(math.tau * column / COLUMNS), math.sin(math.tau * column / COLUMNS)
        first_ray = seed + (column << 32)
        for beam in range(len(slopes)):
            hits[beam, 0], hits[beam, 1] = (
                -height_m / slopes[beam] if slopes[beam] < 0 else math.inf,
                GROUND_REFLECTIVITY,
            )
        for i in range(len(solids)):
            x, y, cos, sin = solids[i, 0], solids[i, 1], turns[i, 0], turns[i, 1]
            if abs(x * left - y * ahead) > (solids[i, 3] + solids[i, 4]) / 2:
                continue
            in_length = _slab(-x * cos - y * sin, ahead * cos + left * sin, solids[i, 3] / 2)
            in_width = _slab(x * sin - y * cos, left * cos - ahead * sin, solids[i, 4] / 2)
            enters, leaves = max(in_length[0], in_width[0]), min(in_length[1], in_width[1])
            if leaves <= max(enters, 0.0):
                continue
            for beam in range(len(slopes)):
                in_height = _slab(-solids[i, 2], slopes[beam], solids[i, 5] / 2)
                near, far = max(enters, in_height[0]), min(leaves, in_height[1])
                if 0 < near < min(far, hits[beam, 0]):
                    chance, porosity = uniform(first_ray + beam, i + 2), solids[i, 8]
                    if chance >= porosity:  # the echo from foliage or glass comes from some way inside
                        hits[beam, 0], hits[beam, 1] = near + (far - near) * porosity * (1 - chance), solids[i, 7]
        for beam in range(len(slopes)):
            if hits[beam, 0] < RANGE_M:
                reach_m = hits[beam, 0] + NOISE_M * normal(first_ray + beam, 0)
                points[count, 0], points[count, 1] = reach_m * ahead, reach_m * left
                points[count, 2] = reach_m * slopes[beam]
                points[count, 3] = min(max(hits[beam, 1] * (1 + 0.25 * normal(first_ray + beam, 1)), 0.0), 1.0)
                count += 1
    return count
