"""A track: the line that a storyboard's entity moves along, which runs straight on past both ends."""

import math

import numpy as np

from leade_ray.arrays import Floats, Rows, record
from leade_ray.compiled import inner
from leade_ray.roads.atlas import wrap_angle

KNOT = record(s_m="f8", x_m="f8", y_m="f8", heading_rad="f8", t_s="f8", speed_mps="f8")  # NaN: from the times


def track_of(x_m: Floats, y_m: Floats, heading_rad: Floats) -> Rows:
    track = np.zeros(len(x_m), KNOT)
    track["x_m"], track["y_m"], track["heading_rad"] = x_m, y_m, heading_rad
    track["speed_mps"] = math.nan
    np.cumsum(np.hypot(x_m[1:] - x_m[:-1], y_m[1:] - y_m[:-1]), out=track["s_m"][1:])
    return track


def straight_track(x_m: float, y_m: float, heading_rad: float) -> Rows:
    return np.array([(0.0, x_m, y_m, heading_rad, 0.0, math.nan)], KNOT)


@inner
def pose_on(track: Rows, s_m: float) -> tuple[float, float, float, float]:
    """x, y, heading and curvature. Fields are read by key, so that Python can pass a plain array."""
    low, high = 0, len(track) - 1
    if not track[low]["s_m"] <= s_m < track[high]["s_m"]:
        end = track[low] if s_m < track[low]["s_m"] else track[high]
        beyond_m, heading = s_m - end["s_m"], end["heading_rad"]
        return end["x_m"] + beyond_m * math.cos(heading), end["y_m"] + beyond_m * math.sin(heading), heading, 0.0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if track[middle]["s_m"] <= s_m else (low, middle)
    a, b = track[low], track[high]
    span_m, turn_rad = b["s_m"] - a["s_m"], wrap_angle(b["heading_rad"] - a["heading_rad"])
    u = (s_m - a["s_m"]) / span_m
    x, y = a["x_m"] + u * (b["x_m"] - a["x_m"]), a["y_m"] + u * (b["y_m"] - a["y_m"])
    return x, y, a["heading_rad"] + u * turn_rad, turn_rad / span_m


@inner
def project_near(track: Rows, s_m: float, x_m: float, y_m: float) -> tuple[float, float, float]:
    """How far along a track a spot lies, searched from `s_m`; how far to its left; and the track's heading there."""
    aside_m = heading = 0.0
    for _ in range(12):
        x, y, heading, _ = pose_on(track, s_m)
        cos, sin = math.cos(heading), math.sin(heading)
        along_m, aside_m = (x_m - x) * cos + (y_m - y) * sin, (y_m - y) * cos - (x_m - x) * sin
        s_m += along_m
        if abs(along_m) < 1e-3:
            break
    return s_m, aside_m, heading


def project(track: Rows, from_m: float, x_m: float, y_m: float) -> tuple[float, float, float]:
    """`project_near`, from wherever the track first comes nearest after `from_m`."""
    ahead = track[max(0, int(track["s_m"].searchsorted(from_m)) - 1) :]
    if len(ahead) == 1:
        return project_near(track, from_m, x_m, y_m)
    points = ahead["x_m"] - x_m + 1j * (ahead["y_m"] - y_m)
    steps, lengths_m = points[1:] - points[:-1], ahead["s_m"][1:] - ahead["s_m"][:-1]
    shares = (-(points[:-1] * steps.conj()).real / (lengths_m**2 + 1e-12)).clip(0.0, 1.0)
    misses_m = np.abs(points[:-1] + shares * steps)
    first = (misses_m < misses_m.min() + 0.01).argmax()
    return project_near(track, ahead["s_m"][first] + shares[first] * lengths_m[first], x_m, y_m)
