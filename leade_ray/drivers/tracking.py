"""The controller that turns a trajectory into controls."""

import math

import numpy as np

from leade_ray.arrays import Floats, Row, Rows
from leade_ray.compiled import inner, kernel
from leade_ray.drivers.api import Trajectory
from leade_ray.drivers.steering import look_ahead_m
from leade_ray.roads.atlas import clamp, norm
from leade_ray.scenario.trace import STEP_S
from leade_ray.scenario.vehicle import Chassis
from leade_ray.sim.dynamics import axle_behind_m

MOST_POINTS = 100_000


def points_of(trajectory: Trajectory, now_s: float) -> Floats:
    """A checked copy, as rows of times, x, y and speeds."""
    given = [trajectory.t_s, trajectory.x_m, trajectory.y_m]
    given.append(trajectory.t_s if trajectory.speed_mps is None else trajectory.speed_mps)
    if len(set(lengths := list(map(len, given)))) > 1 or lengths[0] > MOST_POINTS:
        raise ValueError(f"a Trajectory's columns need one length, of at most {MOST_POINTS:,}, not {lengths}")
    points = np.array(given, np.float64, order="C")
    if points.ndim != 2 or not np.isfinite(points).all():
        raise ValueError("a Trajectory's columns must be flat and hold no NaN or infinity")
    t_s, x_m, y_m, speed_mps = points
    if not (t_s[1:] > t_s[:-1]).all():
        raise ValueError("a Trajectory's t_s must rise")
    if len(t_s) and t_s[-1] < now_s - 1e-6:
        raise ValueError(f"the Trajectory ends in the past, at {t_s[-1]:g} s: t_s is on the clock of observation.t_s")
    if trajectory.speed_mps is None:
        along_m = np.append(0.0, np.hypot(np.diff(x_m), np.diff(y_m)).cumsum())
        speed_mps[:] = np.gradient(along_m, t_s, edge_order=2 if len(t_s) > 2 else 1) if len(t_s) > 1 else 0.0
    return points


@kernel
def track(bodies: Rows, states: Rows, chassis: Chassis, exact: bool, points: Floats) -> tuple[float, float]:
    """The acceleration and steering angle with which the ego follows `points`."""
    ego, state = bodies[0], states[0]
    if points.shape[1] == 0:
        return -chassis.max_decel_mps2, state.steer_rad
    t_s, x_m, y_m, speed_mps = points[0], points[1], points[2], points[3]
    response_s, catch_up = (STEP_S, 20.0) if exact else (0.2 + 1.5 * chassis.actuator_delay_s, 1.0)
    when_s = max(state.t_s, t_s[0])  # many planners start one step ahead
    behind_m = (_at(t_s, x_m, when_s) - ego.x_m) * ego.cos + (_at(t_s, y_m, when_s) - ego.y_m) * ego.sin
    behind_m -= (when_s - state.t_s) * (ego.speed_mps + speed_mps[0]) / 2
    wanted_mps = max(0.0, _at(t_s, speed_mps, state.t_s + response_s))
    accel = (wanted_mps - ego.speed_mps) / response_s + catch_up * clamp(behind_m, -2.0, 2.0)
    if wanted_mps < 0.01 and behind_m < 0.5:  # or it would only ever creep towards rest
        accel = min(-ego.speed_mps / response_s, -1.0)

    arm_m = axle_behind_m(chassis)
    index, share, off_m = _nearest(x_m, y_m, ego)
    ahead_m = 0.3 * ego.speed_mps + 2 * off_m if exact else look_ahead_m(ego.speed_mps, chassis) - arm_m
    x, y = _further(x_m, y_m, index, share, max(1.0, ahead_m))
    if math.isnan(x):
        return accel, state.steer_rad
    # Pure pursuit, with the arc that takes the box's centre, not the rear axle, through the spot.
    dx, dy = x - ego.x_m + arm_m * ego.cos, y - ego.y_m + arm_m * ego.sin
    curvature = 2 * (dy * ego.cos - dx * ego.sin) / max(dx * dx + dy * dy - arm_m * arm_m, 1.0)
    return accel, math.atan(chassis.wheelbase_m * curvature)


@inner
def _at(t_s: Floats, values: Floats, when_s: float) -> float:
    if when_s <= t_s[0]:
        return values[0]
    for i in range(1, len(t_s)):
        if when_s <= t_s[i]:
            return values[i - 1] + (values[i] - values[i - 1]) * (when_s - t_s[i - 1]) / (t_s[i] - t_s[i - 1])
    return values[len(t_s) - 1]


@inner
def _nearest(x_m: Floats, y_m: Floats, ego: Row) -> tuple[int, float, float]:
    """The segment nearest to the ego, how far along it the ego is as a share, and how far from it."""
    best, best_share, least_m = 0, 0.0, math.inf
    for i in range(len(x_m) - 1):
        dx, dy, to_x, to_y = x_m[i + 1] - x_m[i], y_m[i + 1] - y_m[i], ego.x_m - x_m[i], ego.y_m - y_m[i]
        share = clamp((to_x * dx + to_y * dy) / max(dx * dx + dy * dy, 1e-12), 0.0, 1.0)
        off_m = norm(to_x - share * dx, to_y - share * dy)
        if off_m < least_m:
            best, best_share, least_m = i, share, off_m
    return best, best_share, least_m


@inner
def _further(x_m: Floats, y_m: Floats, index: int, share: float, ahead_m: float) -> tuple[float, float]:
    """The spot `ahead_m` on, straight past the end if need be; NaN if the line goes nowhere."""
    x = y = math.nan
    for i in range(index, len(x_m) - 1):
        dx, dy = x_m[i + 1] - x_m[i], y_m[i + 1] - y_m[i]
        length_m = norm(dx, dy)
        ahead_m += share * length_m
        if length_m > 1e-3:
            x, y = x_m[i] + dx * ahead_m / length_m, y_m[i] + dy * ahead_m / length_m
            if ahead_m <= length_m:
                break
        ahead_m, share = ahead_m - length_m, 0.0
    return x, y
