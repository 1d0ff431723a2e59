"""The weather operators straight from their formulas, in vectorised NumPy with SciPy's k-d tree."""

import numpy as np
from scipy.spatial import cKDTree

FLOOR = 0.9 / 200**2


def dimmed(points, loss_per_m):
    points[:, 3] *= np.exp(-loss_per_m * np.linalg.norm(points[:, :3], axis=1))
    return points


def with_clutter(points, spots):
    nearest = cKDTree(points[:, :3]).query(spots, 5)[1]
    return np.vstack([points, np.column_stack([spots, points[nearest, 3].mean(axis=1)]).astype(np.float32)])


def rain(points, level, rng):
    kept = rng.choice(len(points), round(len(points) * (1 - 0.05 * level)), replace=False)
    return dimmed(points[kept], 0.02 * (2 * level) ** 0.6)


def snow(points, level, rng):
    count, low, high = round(len(points) * 0.05 * level), points[:, :3].min(axis=0), points[:, :3].max(axis=0)
    spread, flakes = np.maximum(-low, high) ** 2 / 576, np.empty((0, 3))
    while len(flakes) < count:
        drawn = rng.normal(0, spread, (count, 3))
        flakes = np.vstack([flakes, drawn[((drawn >= low) & (drawn <= high)).all(axis=1) & (drawn[:, 2] >= 0)]])
    return dimmed(with_clutter(points, flakes[:count]), 0.01 * (2 * level) ** 0.5)


def fog(points, level, rng):
    bearings = np.radians(rng.integers(360, size=360)).repeat(10 * level)
    drops = np.column_stack([1.35 * np.cos(bearings), 1.35 * np.sin(bearings), rng.uniform(0, 3, len(bearings))])
    return dimmed(with_clutter(points, drops), 0.03 * (2 * level) ** 0.7)


def echoes(points, alpha, rng):
    ranges = np.linalg.norm(points[:, :3], axis=1).clip(1.5)
    share = np.exp(-2 * alpha * ranges)
    powers = np.maximum(points[:, 3].clip(0.01) / ranges**2, 2 * FLOOR) * share
    stretch = 1 + rng.normal(0, 0.09 / np.sqrt(2 * powers / FLOOR)) / ranges
    return np.column_stack([points[:, :3] * stretch[:, None], points[:, 3] * share]).astype(np.float32), powers, ranges


def physical_fog(points, visibility_m, rng):
    seen, powers, _ = echoes(points, 2.996 / visibility_m, rng)
    return seen[powers >= FLOOR]


def physical_rain(points, rate, rng):
    return among_particles(points, 8000, 4.1 * rate**-0.21, 1.328, rng)


def physical_snow(points, rate, rng):
    return among_particles(points, 7600 * rate**-0.87, 2.55 * rate**-0.48, 1.3031, rng)


def among_particles(points, intercept, slope, index, rng):
    alpha = np.pi * 1e-6 * intercept / slope**3
    seen, powers, ranges = echoes(points, alpha, rng)
    volumes = np.pi / 3 * ranges * (1000 * ranges * np.tan(0.003) / 2000) ** 2
    counts = (volumes * intercept * np.exp(-0.05 * slope) / slope + rng.random(len(points))).astype(int)
    beam = np.repeat(np.arange(len(points)), counts)
    at = ranges[beam] * np.cbrt(rng.random(len(beam)))
    filled = np.minimum((0.05 + rng.exponential(1 / slope, len(beam))) / (1000 * at * np.tan(0.003)), 1) ** 2
    echo = ((index - 1) / (index + 1)) ** 2 * np.exp(-2 * alpha * at) * filled / at**2 * (at >= 1.5)
    np.maximum.at(powers, beam, echo.astype(powers.dtype))
    wins = np.flatnonzero(echo.astype(powers.dtype) == powers[beam])
    seen[beam[wins], :3] = points[beam[wins], :3] * (at[wins] / ranges[beam[wins]])[:, None]
    seen[beam[wins], 3] = echo[wins] * at[wins] ** 2
    return seen[powers >= FLOOR]
