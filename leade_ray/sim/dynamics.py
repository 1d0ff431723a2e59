"""How vehicles move: the ego as a bicycle model, and traffic along its paths."""

import math

from leade_ray.arrays import Row
from leade_ray.compiled import inlined
from leade_ray.roads.atlas import clamp, norm, wrap_angle
from leade_ray.roads.path import Path, knot_before, pose_along
from leade_ray.scenario.vehicle import Chassis
from leade_ray.sim.bodies import axle_ahead_m

SHARPEST_TURN_MPS2 = 7.0


@inlined
def roll(body: Row, accel_mps2: float, dt_s: float) -> float:
    """Changes the speed and returns the distance covered. Brakes never put a vehicle into reverse."""
    before = body.speed_mps
    body.speed_mps = max(0.0, before + accel_mps2 * dt_s)
    if body.speed_mps > 0:
        body.accel_mps2 = accel_mps2
        return (before + body.speed_mps) / 2 * dt_s
    body.accel_mps2 = 0.0
    return before * before / (-2 * accel_mps2) if before > 0 else 0.0


@inlined
def _ramp(value: float, wanted: float, most: float) -> tuple[float, float]:
    """Where a rate-limited value ends a step, and its mean over it. Moving by the mean makes the step's size moot."""
    change = clamp(wanted - value, -most, most)
    return value + change, value + change * (1 - abs(change) * (0.5 / most))


@inlined
def axle_behind_m(chassis: Chassis) -> float:
    return chassis.length_m / 2 - chassis.rear_overhang_m


@inlined
def drive_bicycle(body: Row, state: Row, chassis: Chassis, accel_mps2: float, steer_rad: float, dt_s: float) -> None:
    """A kinematic bicycle about the rear axle. Braking and turning share the grip; past it, the car runs wide."""
    wanted = clamp(steer_rad, -chassis.max_steer_rad, chassis.max_steer_rad)
    state.steer_rad, mean_rad = _ramp(state.steer_rad, wanted, chassis.max_steer_rate_radps * dt_s)
    accel = clamp(accel_mps2, -chassis.max_decel_mps2, chassis.max_accel_mps2)
    curvature = math.tan(mean_rad) / chassis.wheelbase_m
    demand = norm(accel, curvature * body.speed_mps**2)
    if demand > state.grip_mps2:
        accel, curvature = accel * state.grip_mps2 / demand, curvature * state.grip_mps2 / demand

    distance = roll(body, accel, dt_s)
    if distance > 0:
        old_cos, old_sin, arm = body.cos, body.sin, axle_behind_m(chassis)
        body.heading_rad += distance * curvature
        cos, sin = _small_turn(distance * curvature)
        body.cos, body.sin = old_cos * cos - old_sin * sin, old_sin * cos + old_cos * sin
        body.x_m += distance * (old_cos + body.cos) / 2 + arm * (body.cos - old_cos)
        body.y_m += distance * (old_sin + body.sin) / 2 + arm * (body.sin - old_sin)


@inlined
def _small_turn(angle_rad: float) -> tuple[float, float]:
    """Cosine and sine by their series. Grip keeps a step's turn under 0.3 rad, where the error is below 1e-8."""
    square = angle_rad * angle_rad
    cos = 1 - square * (1 / 2 - square * (1 / 24 - square * (1 / 720)))
    return cos, angle_rad * (1 - square * (1 / 6 - square * (1 / 120 - square * (1 / 5040))))


@inlined
def drive_along(path: Path, body: Row, mind: Row, dt_s: float) -> None:
    if body.speed_mps == 0 and mind.wanted_mps2 <= 0:
        return
    jerk_mps3 = 25.0 if mind.wanted_mps2 < body.accel_mps2 else 15.0
    accel_mps2, mean_mps2 = _ramp(body.accel_mps2, mind.wanted_mps2, jerk_mps3 * dt_s)
    distance = roll(body, mean_mps2, dt_s)
    if distance == 0:
        return
    body.accel_mps2 = accel_mps2 * (body.speed_mps > 0)
    mind.s_m += distance
    mind.covered_m += distance
    cursor = path.plan.cursor = knot_before(path, path.plan.cursor, mind.s_m)
    axle_m = axle_ahead_m(body)
    if axle_m == 0:
        body.x_m, body.y_m, heading_rad, cos, sin = pose_along(path, cursor, mind.s_m)
        turn_rad = wrap_angle(heading_rad - body.heading_rad)
    else:
        x0, y0, _, _, _ = pose_along(path, cursor, mind.s_m - axle_m)
        x1, y1, _, _, _ = pose_along(path, cursor, mind.s_m + axle_m)
        chord = norm(x1 - x0, y1 - y0)
        body.x_m, body.y_m, cos, sin = (x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / chord, (y1 - y0) / chord
        sine = clamp(sin * body.cos - cos * body.sin, -1.0, 1.0)
        turn_rad = sine + sine**3 / 6 if abs(sine) < 0.05 else math.asin(sine)
    if abs(turn_rad) * body.speed_mps > SHARPEST_TURN_MPS2 * dt_s:  # as on moving into a lane that is not parallel
        turn_rad = math.copysign(SHARPEST_TURN_MPS2 * dt_s / body.speed_mps, turn_rad)
        cos, sin = math.cos(body.heading_rad + turn_rad), math.sin(body.heading_rad + turn_rad)
    body.heading_rad, body.cos, body.sin = body.heading_rad + turn_rad, cos, sin
