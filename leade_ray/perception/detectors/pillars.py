"""A cloud as the occupied cells of a bird's-eye-view grid, and the operations of a sparse network on them."""

from typing import Any, NamedTuple

import numpy as np

from leade_ray.compiled import kernel
from leade_ray.perception.detectors.ground import heights_above_ground

SIDE, CELL_M = 128, 0.8
REACH_M = SIDE * CELL_M / 2
LOWEST_M, SLICE_M, SLICES = 0.25, 0.45, 8
SPLIT = 4  # each cell keeps the tallest point in each of SPLIT x SPLIT parts
COUNT, INTENSITY = SPLIT**2 + SLICES, SPLIT**2 + SLICES + 1
FEATURES = INTENSITY + 1
MARGIN = 8  # of empty cells round the grid, so that no neighbourhood wraps
STRIDE = SIDE + 2 * MARGIN


class Pillars(NamedTuple):
    cells: Any  # numbered row by row, with the margin
    features: Any  # cells x FEATURES
    ground_m: Any  # z under each


def pillars_of(points: Any) -> Pillars:
    most = min(len(points), SIDE * SIDE)
    cells, features, ground_m = np.empty(most, np.int32), np.empty((most, FEATURES), np.float32), np.empty(most)
    count = _gather(points, heights_above_ground(points), np.full(STRIDE**2, -1, np.int32), cells, features, ground_m)
    features = features[:count].copy()
    features[:, INTENSITY] /= features[:, COUNT]
    features[:, COUNT] = np.log(features[:, COUNT]) / 5
    return Pillars(cells[:count].copy(), features, ground_m[:count].copy())


def centres_of(cells: Any) -> Any:
    return (np.column_stack(np.divmod(cells, STRIDE)) - MARGIN + 0.5) * CELL_M - REACH_M


def neighbours_of(centres: Any, cells: Any, radius: int) -> Any:
    """For each of `centres`, the rows in `cells` of the square about it; one past the end where a cell is empty."""
    rows, steps = np.full(STRIDE**2, len(cells), np.int32), np.arange(-radius, radius + 1)
    rows[cells] = np.arange(len(cells))
    return rows.take(centres[:, None] + (steps[:, None] * STRIDE + steps).ravel())


def patches_of(values: Any, neighbours: Any) -> Any:
    padded = np.concatenate([values, np.zeros((1, values.shape[1]), np.float32)])
    return padded.take(neighbours, axis=0).reshape(len(neighbours), neighbours.shape[1] * values.shape[1])


def patches_gradient(gradient: Any, neighbours: Any, count: int) -> Any:
    """The gradient of `patches_of`'s values, from that of its result."""
    channels = gradient.shape[1] // neighbours.shape[1]
    total = np.zeros((count, channels), np.float32)
    _scatter(gradient.reshape(-1, channels), neighbours.ravel(), total)
    return total


@kernel
def _gather(points: Any, heights_m: Any, rows: Any, cells: Any, features: Any, ground_m: Any) -> int:
    count = 0
    for p in range(len(points)):
        level = (heights_m[p] - LOWEST_M) / SLICE_M
        if not (0 < level < SLICES and abs(points[p, 0]) < REACH_M - 1e-3 and abs(points[p, 1]) < REACH_M - 1e-3):
            continue
        i, j = int((points[p, 0] + REACH_M) * (SPLIT / CELL_M)), int((points[p, 1] + REACH_M) * (SPLIT / CELL_M))
        cell = (i // SPLIT + MARGIN) * STRIDE + j // SPLIT + MARGIN
        if rows[cell] < 0:
            rows[cell], cells[count], ground_m[count] = count, cell, points[p, 2] - heights_m[p]
            for feature in range(FEATURES):
                features[count, feature] = 0
            count += 1
        row, part = rows[cell], i % SPLIT * SPLIT + j % SPLIT
        features[row, part] = max(features[row, part], 0.3 + heights_m[p] / 3)
        features[row, SPLIT**2 + int(level)] = 1
        features[row, COUNT] += 1
        features[row, INTENSITY] += points[p, 3]
    return count


@kernel
def _scatter(gradient: Any, rows: Any, total: Any) -> None:
    for i in range(len(rows)):
        if rows[i] < len(total):
            for channel in range(total.shape[1]):
                total[rows[i], channel] += gradient[i, channel]
