"""The steering controller of the compiled drivers."""

from leade_ray.arrays import Row
from leade_ray.compiled import inlined
from leade_ray.roads.path import Path, pose_along
from leade_ray.scenario.vehicle import Chassis
from leade_ray.sim.driving import pursue
from leade_ray.sim.dynamics import axle_behind_m


@inlined
def look_ahead_m(speed_mps: float, chassis: Chassis) -> float:
    """From the rear axle. Pure pursuit sways unless this is well over twice the distance covered during the delay."""
    return 0.9 * chassis.wheelbase_m + speed_mps * (0.25 + 2.2 * chassis.actuator_delay_s)


@inlined
def steer_along(path: Path, body: Row, s_m: float, chassis: Chassis) -> float:
    arm_m = axle_behind_m(chassis)
    x, y, _, _, _ = pose_along(path, path.plan.cursor, s_m - arm_m + look_ahead_m(body.speed_mps, chassis))
    return pursue(body, arm_m, chassis.wheelbase_m, x, y)
