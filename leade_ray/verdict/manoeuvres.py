"""Reads a violation's type from the trace: what each party was doing, where it came from, and what was hit."""

import math

import numpy as np

from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, Atlas, clamp, wrap_angle
from leade_ray.roads.locate import locate
from leade_ray.scenario.batch import OBSTACLE, PEDESTRIAN
from leade_ray.scenario.boxes import Box, corner, to_local
from leade_ray.verdict.course import HALT_MPS, Course, crossing_at
from leade_ray.verdict.evidence import NOBODY, Run, box_at, speed_at
from leade_ray.verdict.types import (
    BRAKING,
    CLASS_OF_TYPE,
    COLLISION,
    CROSSING,
    FROM_LEFT,
    FROM_RIGHT,
    FRONT_HIT,
    KEEPING_LANE,
    MOVING_LEFT,
    MOVING_RIGHT,
    NOT_ARRIVED,
    ON_WRONG_SIDE,
    ONCOMING,
    REAR_HIT,
    SAME_WAY,
    SIDE_HIT,
    STANDING,
    WALKING_ACROSS,
    WALKING_ALONG,
    pack,
)

RECENT_STEPS = 30
SIDEWAYS_M = 0.6  # more than a vehicle wanders within its lane


@inner
def type_at(atlas: Atlas, run: Run, ego: Course, theirs: Course, kind: int, other: int, step: int) -> int:
    """`theirs` must already hold the other party's course, if that is a vehicle."""
    own = _driving(atlas, run, ego, 0, step, 5.0 if kind == NOT_ARRIVED else 0.0)
    if other == NOBODY:
        return pack(kind, own, 0, 0, 0, 0)
    doing = manoeuvre_of(atlas, run, theirs, other, step)
    side = side_hit(box_at(run, 0, step), box_at(run, other, step)) if kind == COLLISION else 0
    origin = origin_of(atlas, run, ego, theirs, other, step, doing)
    return pack(kind, own, CLASS_OF_TYPE[run.actors[other].type], doing, origin, side)


@inner
def sideways_m(course: Course, step: int, steps: int) -> float:
    return course.fixes[step].sideways_m - course.fixes[max(0, step - steps)].sideways_m


@inner
def _driving(atlas: Atlas, run: Run, course: Course, actor: int, step: int, ahead_m: float) -> int:
    crossing = crossing_at(atlas, course, step, run.actors[actor].length_m / 2, ahead_m)
    if course.fixes[step].wrong_side:
        return ON_WRONG_SIDE
    if crossing != NOWHERE:
        return CROSSING + atlas.movements[course.crossings[crossing].movement].turn
    moved_m = sideways_m(course, step, RECENT_STEPS)
    return KEEPING_LANE if abs(moved_m) < SIDEWAYS_M else MOVING_LEFT if moved_m > 0 else MOVING_RIGHT


@inner
def manoeuvre_of(atlas: Atlas, run: Run, course: Course, actor: int, step: int) -> int:
    fastest_mps = 0.0
    for earlier in range(step - 20, step + 1):
        fastest_mps = max(fastest_mps, speed_at(run, actor, earlier))
    if fastest_mps <= HALT_MPS or run.actors[actor].type == OBSTACLE:
        return STANDING
    if run.actors[actor].type == PEDESTRIAN:
        box, ego = box_at(run, actor, step), box_at(run, 0, step)
        lane = locate(atlas, box.x_m, box.y_m, ego.cos, ego.sin, 0.0)
        cos, sin = (ego.cos, ego.sin) if lane == NOWHERE else (atlas.points[lane].cos, atlas.points[lane].sin)
        return WALKING_ALONG if abs(box.cos * cos + box.sin * sin) > 0.8 else WALKING_ACROSS
    doing = _driving(atlas, run, course, actor, step, 0.0)
    return BRAKING if doing == KEEPING_LANE and fastest_mps - speed_at(run, actor, step) > 2.5 else doing


@inner
def origin_of(atlas: Atlas, run: Run, ego: Course, theirs: Course, other: int, step: int, doing: int) -> int:
    """In a junction, by the arms that the two came in on; elsewhere by their headings."""
    own, their = np.float64(run.motion.heading_rad[step]), np.float64(run.motion.heading_rad[other * run.steps + step])
    if run.actors[other].type >= PEDESTRIAN:
        if doing == STANDING:
            return SAME_WAY
        if doing == WALKING_ACROSS:
            return FROM_LEFT if wrap_angle(their - own) < 0 else FROM_RIGHT
    elif doing != ON_WRONG_SIDE:
        mine = crossing_at(atlas, ego, step, run.actors[0].length_m / 2, 15.0)
        crossing = crossing_at(atlas, theirs, step, run.actors[other].length_m / 2, 5.0)
        if mine != NOWHERE and crossing != NOWHERE:
            own = atlas.movements[ego.crossings[mine].movement].entry_heading_rad
            their = atlas.movements[theirs.crossings[crossing].movement].entry_heading_rad
    angle = wrap_angle(their - own)
    if abs(angle) < math.pi / 4:
        return SAME_WAY
    return ONCOMING if abs(angle) > 3 * math.pi / 4 else FROM_LEFT if angle < 0 else FROM_RIGHT


@inner
def side_hit(ego: Box, other: Box) -> int:
    """By the direction of the shortest line from the ego to the other, taken just before they touch."""
    least, ahead_m, aside_m = math.inf, 0.0, 0.0
    for index in range(8):
        one, two = (ego, other) if index < 4 else (other, ego)
        x, y = corner(two, index & 3)
        along, across = to_local(one, x, y)
        along -= clamp(along, -one.half_length_m, one.half_length_m)
        across -= clamp(across, -one.half_width_m, one.half_width_m)
        if along * along + across * across < least:
            least = along * along + across * across
            way = 1.0 if index < 4 else -1.0
            dx, dy = way * (along * one.cos - across * one.sin), way * (along * one.sin + across * one.cos)
            ahead_m, aside_m = dx * ego.cos + dy * ego.sin, dy * ego.cos - dx * ego.sin
    if least == 0:
        ahead_m, aside_m = to_local(ego, other.x_m, other.y_m)
        ahead_m, aside_m = ahead_m / ego.half_length_m, aside_m / ego.half_width_m
    return SIDE_HIT if abs(aside_m) > abs(ahead_m) else FRONT_HIT if ahead_m > 0 else REAR_HIT
