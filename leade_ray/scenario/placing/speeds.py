"""How fast a vehicle starts and cruises, and so when it gets somewhere."""

import math

from leade_ray.arrays import Floats, Row
from leade_ray.compiled import inner
from leade_ray.roads.atlas import Atlas, walk
from leade_ray.scenario.batch import BICYCLE, BUS, CAR, MOTORCYCLE, TRUCK
from leade_ray.scenario.genes import SPEED
from leade_ray.scenario.placing.stage import (
    Stage,
    tidy,
    tidy_down,
)
from leade_ray.scenario.roles import (
    within,
)
from leade_ray.scenario.validity import calm_speed_mps


@inner
def set_speed(
    atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row, point: int, low: float, high: float
) -> float:
    """Between two shares of the speed limit, lowered for heavy vehicles and slippery roads."""
    top_mps = atlas.lanes[atlas.points[point].lane].speed_limit_mps * (0.55 + 0.05 * stage.facts[0].grip_mps2)
    top_mps *= 0.9 if actor.type == TRUCK or actor.type == BUS else 1.0
    low, high = (3.5, 6.5) if actor.type == BICYCLE else (low * top_mps, high * top_mps)
    actor.cruise_speed_mps = actor.start_speed_mps = tidy(
        within(genes[SPEED], role.speed_low, role.speed_high, low, high)
    )
    return actor.cruise_speed_mps


@inner
def settle_speed(atlas: Atlas, stage: Stage, role: Row, actor: Row, point: int) -> bool:
    """Lowers the speeds to what the road from `point` allows. False if that is below the requirement's."""
    if actor.start_heading_rad == 0:
        calm_mps = calm_speed_mps(atlas, point, actor.length_m / 2, stage.facts[0].grip_mps2, actor.start_speed_mps)
        if calm_mps < (0.0 if math.isnan(role.speed_low) else role.speed_low - 0.01):
            return False
        actor.start_speed_mps = tidy_down(calm_mps)
    if math.isnan(role.speed_low):
        limit_mps = tidy_down(atlas.lanes[atlas.points[point].lane].speed_limit_mps)
        actor.cruise_speed_mps = min(actor.cruise_speed_mps, limit_mps)
        actor.start_speed_mps = min(actor.start_speed_mps, limit_mps)
    return True


@inner
def drive_time_s(atlas: Atlas, stage: Stage, actor: Row, point: int, distance_m: float, last_mps: float) -> float:
    """A cautious guess at how long a vehicle takes over a distance, at whose end it may do `last_mps`."""
    points, grip = atlas.points, stage.facts[0].grip_mps2
    accel = min(0.5 * grip, 2.0 if actor.type == CAR or actor.type == MOTORCYCLE else 1.0)
    lateral, braking = min(2.0, 0.4 * grip), min(1.8, 0.35 * grip)
    speed = actor.start_speed_mps
    t_s = actor.depart_s if speed == 0 else 0.0
    while distance_m > 0:
        point, step_m = walk(atlas, point, 3.0)
        step_m = min(distance_m, step_m if step_m > 0 else 3.0)
        distance_m -= step_m
        wanted = actor.cruise_speed_mps if t_s >= actor.depart_s else actor.start_speed_mps
        wanted = min(wanted, atlas.lanes[points[point].lane].speed_limit_mps)
        allowed_sq = min(lateral / max(abs(points[point].curvature), 1e-6), last_mps**2 + 2 * braking * distance_m)
        before, speed = speed, math.sqrt(min(wanted**2, allowed_sq, speed**2 + 2 * accel * step_m))
        t_s += 2 * step_m / max(before + speed, 0.1)
    return t_s
