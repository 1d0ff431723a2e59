"""The height of the ground under each point, whatever the sensor's own height and tilt."""

from typing import Any

import numpy as np
from scipy import ndimage

from leade_ray.compiled import inlined, kernel

SIDE, CELL_M = 64, 2.0
_CENTRES_M = (np.arange(SIDE) + 0.5 - SIDE / 2) * CELL_M
_PLANE_TERMS = np.stack(np.broadcast_arrays(1.0, _CENTRES_M[:, None], _CENTRES_M[None, :]), axis=2)
_NEARNESS = 1 / (1 + (_PLANE_TERMS[..., 1:] ** 2).sum(axis=2) / 20.0**2)  # far cells mostly hold walls and trees


def heights_above_ground(points: Any) -> Any:
    """A plane through the lowest point of each cell, bent to the cells that lie near it."""
    lowest = np.full((SIDE, SIDE), np.inf, np.float32)
    _find_lowest(points, lowest)
    is_seen = np.isfinite(lowest)
    terms, floors_m = _PLANE_TERMS[is_seen], lowest[is_seen].astype(np.float64)
    if not len(floors_m):
        return np.zeros(len(points), np.float32)
    plane = np.array([np.quantile(floors_m, 0.3), 0, 0])
    for tolerance_m in (0.6, 0.4, 0.25, 0.15):
        weighted = terms.T * (_NEARNESS[is_seen] / (1 + ((floors_m - terms @ plane) / tolerance_m) ** 4))
        plane = np.linalg.solve(weighted @ terms + np.diag([1e-9, 1, 1]), weighted @ floors_m)
    ground = _PLANE_TERMS @ plane
    for reach, tolerance_m in ((9, 0.5), (5, 0.3), (3, 0.15)):
        above_m = np.where(is_seen, lowest - ground, 1e3)
        is_ground = (above_m < tolerance_m) & (above_m > -2 * tolerance_m)
        total, share = (ndimage.uniform_filter(one, reach) for one in (above_m * is_ground, is_ground * 1.0))
        ground += total / (share + 0.5 / reach**2)
    heights_m = np.empty(len(points), np.float32)
    _subtract(points, ground.astype(np.float32), heights_m)
    return heights_m


@inlined
def _cell(metres: Any) -> Any:
    return np.uint32(min(max(metres / CELL_M + SIDE / 2, 0.0), SIDE - 1.0))


@kernel
def _find_lowest(points: Any, lowest: Any) -> None:
    for p in range(len(points)):
        i, j = _cell(points[p, 0]), _cell(points[p, 1])
        if points[p, 2] < lowest[i, j]:
            lowest[i, j] = points[p, 2]


@kernel
def _subtract(points: Any, ground: Any, heights_m: Any) -> None:
    for p in range(len(points)):
        heights_m[p] = points[p, 2] - ground[_cell(points[p, 0]), _cell(points[p, 1])]
