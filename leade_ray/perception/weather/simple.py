"""LiRTest's operators, at levels from 0 to 10: rain thins a cloud, snow and fog add clutter, and all three dim it."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from leade_ray.compiled import kernel
from leade_ray.perception.weather.arithmetic import f4, random_bits, seed_from, transmission, u8
from leade_ray.perception.weather.neighbours import PointGrid

SHARE_PER_LEVEL = 0.05
FOG_RADIUS_M, FOG_HEIGHT_M, FOG_COLUMNS = 1.35, 3.0, 360
SNOW_PATCH_M, FOG_PATCH_M = 1.0, 0.25


def rain(points: Any, level: float, rng: np.random.Generator) -> Any:
    count = round(len(points) * (1 - SHARE_PER_LEVEL * level))
    kept = np.empty((count + 1, 4), f4)
    _thin(points.view(np.complex128).ravel(), count, seed_from(rng), kept.view(np.complex128).ravel())
    return _dimmed(kept[:count], 0.02 * (2 * level) ** 0.6)


def snow(points: Any, level: float, rng: np.random.Generator) -> Any:
    count = round(len(points) * SHARE_PER_LEVEL * level)
    if not count:
        return points
    grid = PointGrid(points)
    low, high = grid.bounds
    spread = np.maximum(np.maximum(-low, high) ** 2 / 576, 1e-6)
    low[2], high[2] = max(low[2], 0), max(high[2], 0)
    # The inverse of the distribution, since rejection never ends on a cloud that lies wholly below its sensor.
    flakes = np.empty((count, 4), f4)
    for axis, (least, most, sigma) in enumerate(zip(low, high, spread, strict=True)):
        shares = rng.uniform(ndtr(least / sigma), ndtr(most / sigma), count)
        flakes[:, axis] = np.clip(sigma * ndtri(shares), least, most)
    grid.lend_intensities(flakes, SNOW_PATCH_M)
    return _dimmed(np.concatenate([points, flakes]), 0.01 * (2 * level) ** 0.5)


def fog(points: Any, level: float, rng: np.random.Generator) -> Any:
    per_column = round(10 * level)
    if not per_column or not len(points):
        return points
    bearings = np.radians(rng.integers(360, size=(FOG_COLUMNS, 1)))
    drops = np.empty((FOG_COLUMNS, per_column, 4), f4)
    drops[..., 0], drops[..., 1] = FOG_RADIUS_M * np.cos(bearings), FOG_RADIUS_M * np.sin(bearings)
    drops[..., 2] = rng.random((FOG_COLUMNS, per_column), f4) * FOG_HEIGHT_M
    PointGrid(points).lend_intensities(drops.reshape(-1, 4), FOG_PATCH_M)
    return _dimmed(np.concatenate([points, drops.reshape(-1, 4)]), 0.03 * (2 * level) ** 0.7)


def _dimmed(points: Any, loss_per_m: float) -> Any:
    _dim(points.ravel(), f4(loss_per_m))
    return points


@kernel
def _thin(points: Any, count: int, seed: int, kept: Any) -> None:
    """Knuth's selection sampling, with no branch: each point is written, and the next overwrites one not chosen."""
    taken, total = u8(0), len(points)
    for i in range(total):
        kept[taken] = points[i]
        taken += u8((((random_bits(seed, i) >> u8(32)) * u8(total - i)) >> u8(32)) + taken < u8(count))


@kernel
def _dim(values: Any, loss_per_m: Any) -> None:
    for i in range(len(values) // 4):
        x, y, z = values[4 * i], values[4 * i + 1], values[4 * i + 2]
        values[4 * i + 3] *= transmission(loss_per_m * math.sqrt(x * x + y * y + z * z))
