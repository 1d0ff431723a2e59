"""Speed planning: follow what is in the way, and yield to what is about to be."""

import math

from leade_ray.arrays import Row
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import clamp
from leade_ray.roads.path import Path, knot_before, pose_along
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.boxes import Box, separation_m
from leade_ray.sim.driving import idm_accel

HEADWAY_S = 1.4
PASSING_PEDESTRIANS_MPS = 9.0


@inlined
def clearance_m(path: Path, ego: Row, forecast: Row) -> float:
    """How far a track is outside the band that the ego sweeps, which widens in a bend; negative inside it."""
    bend = abs(path.knots[knot_before(path, path.plan.cursor, forecast.near_m)].curvature)
    swept_m = ego.half_width_m + 0.3 + min(0.45, 0.7 * bend * ego.half_length_m**2)
    return max(forecast.right_m, -forecast.left_m) - swept_m


@inlined
def accel_for(
    path: Path, ego: Row, s_m: float, track: Row, forecast: Row, delay_s: float, hardest_mps2: float
) -> float:
    """The most acceleration that one track allows."""
    speed, front_m = ego.speed_mps, s_m + ego.half_length_m
    if forecast.far_m < front_m:
        return math.inf
    gap_m, outside_m = forecast.near_m - front_m, clearance_m(path, ego, forecast)
    if gap_m < 0 and outside_m > -0.25:
        return math.inf  # alongside: stopping would not help
    drift = abs(forecast.leftward_mps)
    closing = speed - forecast.along_mps
    arrive_s = max(gap_m, 0.0) / max(closing, 0.5)

    if outside_m > 0:
        approaching = drift > 0.25 and forecast.leftward_mps * forecast.left_m < 0
        if not approaching or not _will_enter(track, forecast, outside_m):
            if track.type == PEDESTRIAN and outside_m < 2.0 and speed > PASSING_PEDESTRIANS_MPS:
                return _slowing_past(speed, gap_m)
            return math.inf
        passed_s = (forecast.far_m - s_m + ego.half_length_m) / max(closing, 0.1)
        can_stop = speed * speed < 2 * hardest_mps2 * (gap_m - speed * delay_s)
        if passed_s + (1.0 if can_stop else 0.0) < outside_m / drift:
            return math.inf
    if drift > 0.5 and drift > 0.7 * abs(forecast.along_mps):
        to_clear_m = ego.half_width_m + 0.5 + (-forecast.right_m if forecast.leftward_mps > 0 else forecast.left_m)
        if to_clear_m / drift + 1.2 < arrive_s:
            return math.inf
    # It stops well back from what stands, to keep the room to steer round it, unless its destination comes first.
    standoff_m = 3.0 + (0.5 if track.type == PEDESTRIAN else 4.0) * clamp(1 - abs(forecast.along_mps) / 5.0, 0.0, 1.0)
    past_goal_m = forecast.near_m - path.plan.goal_m - ego.half_length_m
    if past_goal_m > -0.7 and track.speed_mps < 1.0:
        standoff_m = clamp(past_goal_m, 1.0, standoff_m)
    return _follow(speed, gap_m - max(closing, 0.0) * delay_s, standoff_m, forecast.along_mps, track, hardest_mps2)


@inner
def would_sideswipe(path: Path, ego: Row, s_m: float, track: Row) -> bool:
    """While moving sideways: whether driving on meets someone that hanging back does not."""
    if (track.x_m - ego.x_m) ** 2 + (track.y_m - ego.y_m) ** 2 > 16.0**2 or not track.present:
        return False
    meets = False
    for t_s in (0.5, 1.0, 1.5):
        moved_m = track.speed_mps * t_s
        other = Box(
            track.x_m + moved_m * track.cos, track.y_m + moved_m * track.sin, track.cos, track.sin,
            track.half_length_m, track.half_width_m,
        )  # fmt: skip
        stopped_m = min(ego.speed_mps * t_s, ego.speed_mps * (0.3 + ego.speed_mps / 8.0))
        if separation_m(_swept_to(path, ego, s_m + stopped_m), other) < 0 and track.speed_mps > ego.speed_mps / 2:
            return False
        meets |= separation_m(_swept_to(path, ego, s_m + max(ego.speed_mps, 1.0) * t_s), other) < 0.15
    return meets


@inlined
def _swept_to(path: Path, ego: Row, s_m: float) -> Box:
    x_m, y_m, _, cos, sin = pose_along(path, path.plan.cursor, s_m)
    return Box(x_m, y_m, cos, sin, ego.half_length_m, ego.half_width_m)


@inlined
def _will_enter(track: Row, forecast: Row, outside_m: float) -> bool:
    drift = abs(forecast.leftward_mps)
    if track.type == PEDESTRIAN:
        return outside_m < 4.0 * drift
    if forecast.along_mps > 1.5 * drift:
        return outside_m < min(2.0 * drift, 2.2)  # a lane change; from further off it ends in the lane between
    return outside_m < 0.3 * drift + drift * drift / (2 * max(3.5, -track.accel_mps2))


@inlined
def _slowing_past(speed_mps: float, gap_m: float) -> float:
    needed = (speed_mps**2 - PASSING_PEDESTRIANS_MPS**2) / (2 * max(gap_m, 2.0))
    return -min(needed, 2.0) if needed > 1.0 else math.inf


@inlined
def _follow(
    speed_mps: float, gap_m: float, standoff_m: float, lead_mps: float, track: Row, hardest_mps2: float
) -> float:
    """Car-following for comfort, overruled both ways by the braking that is really needed."""
    comfort = idm_accel(speed_mps, gap_m, lead_mps, standoff_m, HEADWAY_S * max(1.0, 4.5 / hardest_mps2))
    free_m, lead_decel = max(gap_m - 1.0, 0.05), max(0.0, -track.accel_mps2)
    if lead_mps < 0:
        needed = speed_mps**2 / (2 * max(free_m + lead_mps * min(2.5, speed_mps / hardest_mps2 + 1.0), 0.05))
    else:
        needed = max(speed_mps - lead_mps, 0.0) ** 2 / (2 * free_m)
        if lead_decel > 0.5:
            needed = max(needed, speed_mps**2 / (2 * free_m + lead_mps**2 / lead_decel))
    urgent = -1.4 * needed if needed > 0.4 * hardest_mps2 else math.inf
    roomy = needed * free_m / max(gap_m - standoff_m, 0.5)
    return min(urgent, max(comfort, -1.5 - 1.4 * roomy, -0.75 * hardest_mps2))
