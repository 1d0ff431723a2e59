"""The skills that traffic and the built-in drivers share: keeping speed, following, stopping and changing lane."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import NOWHERE, Atlas, beside, change_room_m, norm, offsets_from
from leade_ray.roads.path import Path, lay_to_goal, set_speeds, shift
from leade_ray.roads.routing import Router
from leade_ray.sim.bodies import axle_ahead_m, box_of, find_self, seen_from

SPEED_RESPONSE_S = 0.6
SHORTEST_CHANGE_M = 10.0
STOP_SHORT_M = 0.7


@inlined
def cruise_accel(path: Path, speed_mps: float, cruise_mps: float, response_s: float) -> float:
    """Towards the lower of a cruising speed and what the path allows, here and a moment further on."""
    knots, plan = path
    ahead = min(plan.cursor + 1 + int(speed_mps * response_s), plan.count - 1)
    allowed = math.sqrt(min(knots[plan.cursor].speed_sq, knots[ahead].speed_sq))
    return (min(cruise_mps, allowed) - speed_mps) / SPEED_RESPONSE_S


@inlined
def idm_accel(speed_mps: float, gap_m: float, lead_mps: float, standoff_m: float, headway_s: float) -> float:
    """The interaction term of the Intelligent Driver Model (Treiber et al. 2000), with a = 2 and b = 2.5 m/s2."""
    dynamic_m = speed_mps * headway_s + speed_mps * (speed_mps - lead_mps) / (2 * math.sqrt(2.0 * 2.5))
    return 2.0 * (1 - ((standoff_m + max(0.0, dynamic_m)) / max(gap_m, 0.05)) ** 2)


@inlined
def stop_accel(speed_mps: float, room_m: float, comfortable_mps2: float) -> float:
    """Comes to rest just short of `room_m`, braking late and evenly."""
    room_m -= STOP_SHORT_M
    if room_m < 0.05 or (room_m < 1.0 and speed_mps < 0.4):
        return -max(1.5, 4 * speed_mps)
    needed = speed_mps * speed_mps / (2 * room_m)
    urgency = min(1.0, needed / comfortable_mps2)
    return 4.0 * (1 - urgency) - needed * urgency


@inlined
def leader(path: Path, bodies: Rows, me: int, s_m: float) -> tuple[float, float]:
    """The gap to, and speed of, the nearest thing that is in a vehicle's way or about to step into it."""
    body = bodies[me]
    horizon_m = 18.0 + body.speed_mps * (1.5 + body.speed_mps / 5)
    gap_m, lead_mps = math.inf, 0.0
    for index in range(len(bodies)):
        other = bodies[index]
        dx, dy = other.x_m - body.x_m, other.y_m - body.y_m
        if dx * body.cos + dy * body.sin <= 0 or dx * dx + dy * dy > horizon_m * horizon_m:
            continue
        at_m, aside_m, half_long_m, half_wide_m, along, across = seen_from(path, box_of(other))
        gap = at_m - half_long_m - s_m - body.half_length_m
        closing = max(0.0, -across * math.copysign(other.speed_mps, aside_m))
        margin_m = 0.3 + 0.8 * closing if gap > 0 else 0.1
        if -2 * half_long_m < gap < gap_m and abs(aside_m) - half_wide_m - body.half_width_m < margin_m:
            gap_m, lead_mps = gap, along * other.speed_mps
    return gap_m, lead_mps


@inner
def band_is_clear(
    path: Path, bodies: Rows, me: int, s_m: float, offset_m: float, headway_s: float, braking_mps2: float
) -> bool:
    """Whether a vehicle can move `offset_m` to the left with nobody, itself included, braking harder than given."""
    body = bodies[me]
    for index in range(len(bodies)):
        other = bodies[index]
        if index == me or not other.present:
            continue
        at_m, aside_m, half_long_m, half_wide_m, along, across = seen_from(path, box_of(other))
        drifted_m = aside_m + across * other.speed_mps
        if min(abs(aside_m - offset_m), abs(drifted_m - offset_m)) > half_wide_m + body.half_width_m + 0.3:
            continue
        follower, front = (body.speed_mps, along * other.speed_mps)
        if at_m < s_m:
            follower, front = front, follower
        needed_m = 1.5 + headway_s * max(follower, 0.0) + max(0.0, follower - front) ** 2 / (2 * braking_mps2)
        if abs(at_m - s_m) - half_long_m - body.half_length_m < needed_m:
            return False
    return True


@inner
def lane_beside(atlas: Atlas, path: Path, side: int, speed_mps: float, duration_s: float) -> tuple[int, float, float]:
    """For a lane change from here: the point to land on (NOWHERE if there is no room), its offset, and the length."""
    knot = path.knots[path.plan.cursor]
    shortest_m = max(SHORTEST_CHANGE_M, speed_mps * math.sqrt(12.0 / path.plan.lateral_mps2))
    wanted_m = max(shortest_m, speed_mps * duration_s)
    room_m = change_room_m(atlas, knot.point, side, wanted_m)
    if room_m < shortest_m or path.plan.backwards:
        return NOWHERE, 0.0, 0.0
    landing = beside(atlas.points, knot.point, side)
    return landing, -offsets_from(atlas.points, landing, knot.x_m, knot.y_m)[1], min(wanted_m, room_m)


@inner
def change_lane(atlas: Atlas, router: Router, path: Path, body: Row, mind: Row, landing: int, length_m: float) -> None:
    """Routes afresh from the next lane, and bends the new path to begin where the vehicle is."""
    lay_to_goal(atlas, router, path, landing, False, math.inf)
    shift(path, 0, find_self(path, body, mind), 0.0, axle_ahead_m(body), length_m)
    set_speeds(path)
    find_self(path, body, mind)


@inlined
def pursue(body: Row, axle_behind_m: float, wheelbase_m: float, x_m: float, y_m: float) -> float:
    """Pure pursuit (Coulter 1992): the steering angle whose arc takes the rear axle through a spot."""
    dx, dy = x_m - body.x_m + axle_behind_m * body.cos, y_m - body.y_m + axle_behind_m * body.sin
    return math.atan(2 * wheelbase_m * (dy * body.cos - dx * body.sin) / max(norm(dx, dy), 0.5) ** 2)
