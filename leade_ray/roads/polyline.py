"""Small measures of centre lines."""

import math

import numpy as np
import shapely

from leade_ray.arrays import Floats


def wrapped(angle_rad: float) -> float:
    return math.remainder(angle_rad, math.tau)


def apart_rad(first_rad: float, second_rad: float) -> float:
    return abs(wrapped(first_rad - second_rad))


def start_heading_rad(points: Floats) -> float:
    """Taken over at least 0.3 m where the line allows, since a shorter step is mostly noise."""
    x, y = points[0].tolist()
    for index in range(1, len(points)):
        next_x, next_y = points[index].tolist()
        if math.hypot(next_x - x, next_y - y) > 0.3:
            break
    return math.atan2(next_y - y, next_x - x)


def end_heading_rad(points: Floats) -> float:
    return wrapped(start_heading_rad(points[::-1]) + math.pi)


def turning_rad(points: Floats) -> float:
    """The whole change of heading, left positive; it may pass half a turn."""
    steps = np.diff(points[:, 0] + 1j * points[:, 1])
    steps = steps[np.abs(steps) > 0.1]
    return float(np.angle(steps[1:] * steps[:-1].conj()).sum())


def linestrings(lines: list[Floats]) -> np.ndarray:
    if not lines:
        return np.empty(0, object)
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    return shapely.linestrings(np.concatenate(lines), indices=owners)
