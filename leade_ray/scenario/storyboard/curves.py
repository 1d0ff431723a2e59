"""Trajectories as tracks."""

import cmath
from collections.abc import Callable
from typing import Any

import numpy as np

from leade_ray.arrays import Rows
from leade_ray.roads.opendrive.geometry import spiral
from leade_ray.scenario.storyboard.model import Curve, Spot
from leade_ray.scenario.storyboard.tracks import track_of

Pose = tuple[float, float, float]
STEP_M = 0.25
NURBS_SAMPLES = 2000


def lay_curve(curve: Curve, pose_of: Callable[[Spot], Pose], here: Pose) -> Rows:
    """`here` is where a curve starts that does not say."""
    if curve.arcs:
        return _clothoids(curve, pose_of, here)
    x, y, headings = np.array([pose_of(spot) for spot in curve.spots]).T
    if curve.knots:
        return _nurbs(curve, x, y)
    if curve.times_s and all(spot.heading_rad is not None for spot in curve.spots):
        track = _timed(track_of(x, y, headings), curve.times_s)
        if curve.speeds_mps and _bear_out(track, np.array(curve.speeds_mps)):
            track["speed_mps"] = curve.speeds_mps
        return track
    # Each corner is two knots, one heading in and one heading out.
    twice = np.arange(1, 2 * len(x) - 1) // 2
    along = _directions(np.diff(x + 1j * y), headings[0])
    return _timed(track_of(x[twice], y[twice], along.repeat(2)), curve.times_s and np.take(curve.times_s, twice))


def _timed(track: Rows, times_s: Any) -> Rows:
    if len(times_s):
        track["t_s"] = times_s
    return track


def _bear_out(track: Rows, speeds_mps: Any) -> bool:
    """Whether the places and times still fit the recorded speeds, which someone who edits them will leave."""
    spans_s, means_mps = np.diff(track["t_s"]), (speeds_mps[1:] + speeds_mps[:-1]) / 2
    misses_m = np.abs(np.diff(track["s_m"]) - means_mps * spans_s)
    return bool(misses_m.sum() < 0.5 + 0.1 * track["s_m"][-1])


def _directions(steps: Any, otherwise_rad: float) -> Any:
    """While it stands, it keeps the heading that it last moved in."""
    moving = np.flatnonzero(np.abs(steps) > 1e-6)
    if not len(moving):
        return np.full(len(steps), otherwise_rad)
    return np.angle(steps[moving[np.maximum(np.searchsorted(moving, np.arange(len(steps)), "right") - 1, 0)]])


def _clothoids(curve: Curve, pose_of: Callable[[Spot], Pose], here: Pose) -> Rows:
    points, headings, shares = [], [], []
    origin, heading = complex(*here[:2]), here[2]
    for index, arc in enumerate(curve.arcs):
        if arc.start:
            x, y, heading = pose_of(arc.start)
            origin = complex(x, y)
        heading += arc.turn_rad
        if arc.curvature or arc.end_curvature:
            along_m = np.linspace(0.0, arc.length_m, int(arc.length_m / STEP_M) + 2)
            local, turned = spiral(arc.curvature, (arc.end_curvature - arc.curvature) / arc.length_m, along_m)
        else:
            local, turned = (along_m := np.array([0.0, arc.length_m])), np.zeros(2)
        points.append(origin + local * cmath.exp(1j * heading))
        headings.append(heading + turned)
        shares.append(index + along_m / arc.length_m)
        origin, heading = points[-1][-1], headings[-1][-1]
    line = np.concatenate(points)
    times_s = curve.times_s and np.interp(np.concatenate(shares), range(len(curve.times_s)), curve.times_s)
    return _timed(track_of(line.real, line.imag, np.concatenate(headings)), times_s)


def _nurbs(curve: Curve, x: Any, y: Any) -> Rows:
    from scipy.interpolate import BSpline

    degree, weights = len(curve.knots) - len(x) - 1, np.array(curve.weights)
    columns = np.column_stack([x, y, curve.times_s or np.zeros(len(x)), np.ones(len(x))]) * weights[:, None]
    spline = BSpline(np.array(curve.knots), columns, degree)
    *weighted, total = spline(np.linspace(curve.knots[degree], curve.knots[len(x)], NURBS_SAMPLES)).T
    x, y, times_s = (column / total for column in weighted)
    return _timed(track_of(x, y, _directions(np.gradient(x + 1j * y), 0.0)), np.maximum.accumulate(times_s))
