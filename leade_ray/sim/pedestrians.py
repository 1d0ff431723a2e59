"""Reactive pedestrians. They may step out late, but they heed their light and do not walk into a vehicle."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, SIGNAL, Atlas, clamp, norm, pose_at
from leade_ray.scenario.batch import MAX_ACTIONS, PEDESTRIAN, WALK
from leade_ray.scenario.boxes import Box, separation_m
from leade_ray.scenario.environment import GREEN, light_of
from leade_ray.sim.bodies import box_of
from leade_ray.sim.dynamics import roll
from leade_ray.sim.traffic import finish_action, is_due


@inner
def decide_walk(atlas: Atlas, bodies: Rows, me: int, mind: Row, actor: Row, actions: Rows, state: Row) -> None:
    body = bodies[me]
    if mind.acting and (mind.aim_x_m - body.x_m) * body.cos + (mind.aim_y_m - body.y_m) * body.sin < 0.3:
        finish_action(mind)
    if not mind.acting and mind.action < MAX_ACTIONS:
        action = actions[mind.action]
        if action.kind == WALK and is_due(action, mind, state.t_s):
            x, y, _ = pose_at(atlas, action.lane, action.dist_m, action.offset_m)
            if not _held_by_light(atlas, actor.crossing_lane, x - body.x_m, y - body.y_m, state.lights):
                mind.acting, mind.aim_x_m, mind.aim_y_m = True, x, y
                body.heading_rad = math.atan2(y - body.y_m, x - body.x_m)
                body.cos, body.sin = math.cos(body.heading_rad), math.sin(body.heading_rad)
    pace_mps = actions[mind.action].speed_mps if mind.acting and not _way_is_barred(bodies, me) else 0.0
    mind.wanted_mps2 = clamp((pace_mps - body.speed_mps) / 0.2 if pace_mps > 0 else -6.0, -6.0, 3.0)


@inner
def walk_on(body: Row, mind: Row, dt_s: float) -> None:
    distance = roll(body, mind.wanted_mps2, dt_s)
    body.x_m += distance * body.cos
    body.y_m += distance * body.sin
    mind.covered_m += distance


@inner
def _held_by_light(atlas: Atlas, lane: int, dx_m: float, dy_m: float, lights: int) -> bool:
    if lane == NOWHERE or atlas.lanes[lane].movement == NOWHERE:
        return False
    movement = atlas.movements[atlas.lanes[lane].movement]
    along_m = dx_m * math.cos(movement.entry_heading_rad) + dy_m * math.sin(movement.entry_heading_rad)
    crosses = abs(along_m) < 0.7 * norm(dx_m, dy_m)
    return crosses and movement.control == SIGNAL and light_of(lights, movement.signal_group) == GREEN


@inner
def _way_is_barred(bodies: Rows, me: int) -> bool:
    body = bodies[me]
    look_m = 0.3 + 0.25 * body.speed_mps
    x, y = body.x_m + look_m * body.cos, body.y_m + look_m * body.sin
    ahead = Box(x, y, body.cos, body.sin, look_m + body.half_length_m, body.half_width_m)
    for index in range(len(bodies)):
        other = bodies[index]
        if other.type != PEDESTRIAN and separation_m(ahead, box_of(other)) < 0.05:
            return True
    return False
