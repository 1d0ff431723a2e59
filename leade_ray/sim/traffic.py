"""Reactive vehicles: they keep the rules and brake for what is ahead, and play their actions on top of that."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import LEFT, NOWHERE, RIGHT, Atlas, clamp, offsets_from
from leade_ray.roads.path import TAIL_M, Path, extend, set_speeds, shift
from leade_ray.roads.routing import Router
from leade_ray.scenario.batch import BRAKE, CHANGE_LEFT, CHANGE_RIGHT, IDLE, MAX_ACTIONS, STOP, SWERVE
from leade_ray.scenario.boxes import Box, separation_m, to_local
from leade_ray.sim.bodies import axle_ahead_m, box_of
from leade_ray.sim.driving import (
    SHORTEST_CHANGE_M,
    SPEED_RESPONSE_S,
    band_is_clear,
    change_lane,
    cruise_accel,
    idm_accel,
    lane_beside,
    leader,
    stop_accel,
)
from leade_ray.sim.right_of_way import Outlook, room_at_gates_m

# By actor type: car, truck, bus, motorcycle, bicycle.
ACCEL_MPS2 = (2.5, 1.4, 1.3, 3.0, 1.0)
HARDEST_MPS2 = (8.0, 6.0, 6.0, 7.0, 4.5)
FAR_M = 30.0


@inlined
def decide(
    atlas: Atlas, router: Router, path: Path, bodies: Rows, me: int, mind: Row, actor: Row, actions: Rows,
    claims: Rows, state: Row,
) -> None:  # fmt: skip
    body, plan = bodies[me], path.plan
    if not plan.ends and path.knots[plan.count - 1].s_m - mind.s_m < 0.5 * TAIL_M + 3 * body.speed_mps:
        extend(atlas, path, 2 * TAIL_M)
    if mind.s_m > plan.goal_m:
        plan.goal = NOWHERE
    most, hardest = min(ACCEL_MPS2[actor.type], 0.6 * state.grip_mps2), min(HARDEST_MPS2[actor.type], state.grip_mps2)
    cruise = actor.cruise_speed_mps if state.t_s >= actor.depart_s else actor.start_speed_mps
    accel = cruise_accel(path, body.speed_mps, cruise, SPEED_RESPONSE_S)

    has_part = mind.action < MAX_ACTIONS and actions[mind.action].kind != IDLE
    if has_part:
        accel = min(accel, _act(atlas, router, path, bodies, me, mind, actions[mind.action], state.t_s))
    if (plan.change_side != 0 or plan.ends) and not _will_change(actions, mind.action):
        _keep_to_route(atlas, router, path, bodies, me, mind)

    gap_m, lead_mps = leader(path, bodies, me, mind.s_m)
    if gap_m < math.inf:
        accel = min(accel, idm_accel(body.speed_mps, gap_m, lead_mps, 2.0, 1.1))
    view = Outlook(state.t_s, state.lights, actor.accepted_gap_s, most, hardest)
    room_m = room_at_gates_m(atlas, path, bodies, me, mind, claims, view)
    if room_m < math.inf:
        accel = min(accel, stop_accel(body.speed_mps, room_m, 1.25 * plan.braking_mps2))
    mind.wanted_mps2 = -hardest if _about_to_touch(body, bodies[0]) else clamp(accel, -hardest, most)
    is_far = (body.x_m - bodies[0].x_m) ** 2 + (body.y_m - bodies[0].y_m) ** 2 > FAR_M**2
    is_free = is_far and min(gap_m, room_m) == math.inf and accel > -0.2 and not has_part
    mind.at_ease = is_free or (body.speed_mps == 0 and accel <= 0)


@inlined
def _about_to_touch(body: Row, ego: Row) -> bool:
    """For a corner that swings out of the path, as in a tight lane change: nobody creeps into the ego."""
    ahead_m = 0.3 + 0.5 * max(0.0, body.speed_mps - ego.speed_mps * (ego.cos * body.cos + ego.sin * body.sin))
    along_m, aside_m = to_local(box_of(body), ego.x_m, ego.y_m)
    if not -ego.half_length_m < along_m < 20.0 or abs(aside_m) > 6.0:
        return False
    reach_m = body.half_length_m + ahead_m / 2
    nose = Box(
        body.x_m + reach_m * body.cos, body.y_m + reach_m * body.sin, body.cos, body.sin, ahead_m / 2, body.half_width_m
    )
    return separation_m(nose, box_of(ego)) < 0.05


@inlined
def is_due(action: Row, mind: Row, t_s: float) -> bool:
    return t_s >= action.at_s - 1e-9 and mind.covered_m >= action.after_m


@inlined
def finish_action(mind: Row) -> None:
    mind.action, mind.acting = mind.action + 1, False


@inner
def _act(atlas: Atlas, router: Router, path: Path, bodies: Rows, me: int, mind: Row, action: Row, t_s: float) -> float:
    """Plays the current action. Returns the most acceleration that it allows."""
    body = bodies[me]
    if not mind.acting:
        if not is_due(action, mind, t_s):
            return math.inf
        mind.acting_until_s = math.inf
        if action.kind == SWERVE:
            mind.acting = _swerve(atlas, path, body, action)
        elif action.kind == CHANGE_LEFT or action.kind == CHANGE_RIGHT:
            side = LEFT if action.kind == CHANGE_LEFT else RIGHT
            mind.acting = _try_change(atlas, router, path, bodies, me, mind, side, action.duration_s, 0.1, 6.0)
        else:
            mind.acting = True
        if not mind.acting:
            return math.inf

    if action.kind == STOP:
        return -action.decel_mps2
    if action.kind == BRAKE:
        if body.speed_mps <= action.speed_mps + 0.3:
            mind.acting_until_s = min(mind.acting_until_s, t_s + action.duration_s)
        if t_s < mind.acting_until_s:
            return max(-action.decel_mps2, (action.speed_mps - body.speed_mps) / 0.3)
        finish_action(mind)
    elif mind.s_m >= path.plan.settled_m - 0.3 * body.speed_mps:
        finish_action(mind)
    return math.inf


@inner
def _try_change(
    atlas: Atlas, router: Router, path: Path, bodies: Rows, me: int, mind: Row, side: int, duration_s: float,
    headway_s: float, braking_mps2: float,
) -> bool:  # fmt: skip
    if mind.s_m < path.plan.settled_m:
        return False
    landing, offset_m, length_m = lane_beside(atlas, path, side, bodies[me].speed_mps, duration_s)
    if landing == NOWHERE or not band_is_clear(path, bodies, me, mind.s_m, offset_m, headway_s, braking_mps2):
        return False
    change_lane(atlas, router, path, bodies[me], mind, landing, length_m)
    return True


@inner
def _swerve(atlas: Atlas, path: Path, body: Row, action: Row) -> bool:
    """Into the oncoming lane for `duration_s`, and back."""
    point = path.knots[path.plan.cursor].point
    oncoming = atlas.points[point].oncoming
    if oncoming == NOWHERE:
        return False
    offset_m = offsets_from(atlas.points, point, atlas.points[oncoming].x_m, atlas.points[oncoming].y_m)[1]
    ramp_m = max(SHORTEST_CHANGE_M, body.speed_mps * math.sqrt(3.6 * abs(offset_m) / path.plan.lateral_mps2))
    hold_m = body.speed_mps * action.duration_s
    extend(atlas, path, 2 * ramp_m + hold_m)
    shift(
        path,
        min(path.plan.cursor + 1 + int(axle_ahead_m(body)), path.plan.count - 1),
        offset_m - path.plan.keep_m,
        ramp_m,
        hold_m,
        ramp_m,
    )
    set_speeds(path)
    return True


@inner
def _will_change(actions: Rows, first: int) -> bool:
    for index in range(first, MAX_ACTIONS):
        if actions[index].kind == CHANGE_LEFT or actions[index].kind == CHANGE_RIGHT:
            return True
    return False


@inner
def _keep_to_route(atlas: Atlas, router: Router, path: Path, bodies: Rows, me: int, mind: Row) -> None:
    """Changes lane politely where the route needs it, or where this lane runs out and the next does not."""
    plan = path.plan
    side = plan.change_side if plan.change_from_m <= mind.s_m <= plan.change_by_m + 2 else 0
    if side == 0 and plan.ends and path.knots[plan.count - 1].s_m - mind.s_m < 100.0:
        last = atlas.points[path.knots[plan.count - 1].point]
        for towards, other in ((LEFT, last.left), (RIGHT, last.right)):
            if other != NOWHERE and atlas.points[other].onward != NOWHERE:
                side = towards
    if side != 0:
        _try_change(atlas, router, path, bodies, me, mind, side, 3.5, 0.8, 2.0)
