"""The oracles that watch the ego alone: lights, stop signs, speed, the road's edge and its wrong side."""

import math

from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import NOWHERE, SIGNAL, Atlas, wrap_angle
from leade_ray.roads.locate import off_road_m
from leade_ray.scenario.environment import GREEN, RED, light_of
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S
from leade_ray.verdict.careful import Careful, braking_mps2
from leade_ray.verdict.course import Course
from leade_ray.verdict.evidence import NOBODY, Run, Timeline, note, speed_at
from leade_ray.verdict.measures import least_ttc_s
from leade_ray.verdict.reasons import (
    DILEMMA,
    EGO_SPED,
    EVADED,
    KEPT_WRONG_SIDE,
    LEFT_ROAD,
    PASSED_ON_RED,
    ROLLED_THROUGH,
    TOO_TIGHT,
)
from leade_ray.verdict.types import (
    HARSH_BRAKING,
    LANE_ENTRY,
    OFF_ROAD,
    RED_LIGHT,
    SIGNAL_CHANGE,
    SPEEDING,
    STOP_SIGN_RUN,
    WRONG_WAY,
)

SUSTAINED_STEPS = 10
OFF_ROAD_M = 0.3  # of the centre, beyond the edge of every lane
HARSH_MPS2 = 4.0
PASSING_M, PASSING_MPS = 40.0, 3.0


@inlined
def is_speeding(speed_mps: float, limit_mps: float) -> bool:
    return speed_mps > 1.1 * limit_mps + 0.3


@inlined
def limit_at_mps(atlas: Atlas, course: Course, step: int) -> float:
    point = course.fixes[step].point
    return math.inf if point == NOWHERE else atlas.lanes[atlas.points[point].lane].speed_limit_mps


@inner
def watch_driving(atlas: Atlas, run: Run, course: Course, careful: Careful, timeline: Timeline) -> None:
    """Each spell of speeding, straying or harsh braking is noted once, as it begins."""
    lane, fast, astray, off, harsh = NOWHERE, 0, 0, False, False
    for step in range(run.steps):
        fix, speed, t_s = course.fixes[step], speed_at(run, 0, step), step / STEPS_PER_S
        if fix.on_lane and atlas.points[fix.point].lane != lane:
            lane = atlas.points[fix.point].lane + 0
            note(timeline, t_s, LANE_ENTRY, 0, lane, 0.0, 0.0)

        decel = (speed_at(run, 0, step - 3) - speed) / (3 * STEP_S)
        if decel > HARSH_MPS2 and not harsh:
            note(timeline, t_s, HARSH_BRAKING, 0, 0, decel, 0.0)
        harsh = decel > (HARSH_MPS2 / 2 if harsh else HARSH_MPS2)

        limit = max(limit_at_mps(atlas, course, step), run.actors[0].cruise_speed_mps)
        inherited = fast == 0 and decel > 1.0 and step * STEP_S < 5.0  # it was started too fast, and is slowing
        fast = fast + 1 if is_speeding(speed, limit) and not inherited else 0
        if fast == SUSTAINED_STEPS:
            note(timeline, t_s, SPEEDING, NOBODY, EGO_SPED, speed, limit)

        if not fix.wrong_side:
            astray = 0
        elif astray < SUSTAINED_STEPS and speed > 0.5:
            passing = has_something_to_pass(run, step) or has_something_to_pass(run, max(0, step - 50))
            astray = 0 if passing else astray + 1
            if astray == SUSTAINED_STEPS:
                _note_straying(run, timeline, step, WRONG_WAY, KEPT_WRONG_SIDE)

        if fix.on_lane:
            off = False
        elif not off and off_road_m(atlas, run.motion.x_m[step], run.motion.y_m[step]) > OFF_ROAD_M:
            off = True
            if _bends_tighter(atlas, course, step, careful.turning_radius_m):
                note(timeline, t_s, OFF_ROAD, NOBODY, TOO_TIGHT, 0.0, 0.0)
            else:
                _note_straying(run, timeline, step, OFF_ROAD, LEFT_ROAD)


@inner
def _bends_tighter(atlas: Atlas, course: Course, step: int, radius_m: float) -> bool:
    """Whether the lane that the ego has just left turns by more, over some 6 m, than the vehicle can."""
    for earlier in range(step, max(-1, step - 60), -1):
        first = last = course.fixes[earlier].point
        for _ in range(6):
            last = NOWHERE if last == NOWHERE else atlas.points[last].onward
        if (
            last != NOWHERE
            and abs(wrap_angle(atlas.points[last].heading_rad - atlas.points[first].heading_rad)) > 6.0 / radius_m
        ):
            return True
    return False


@inner
def has_something_to_pass(run: Run, step: int) -> bool:
    x, y, heading = run.motion.x_m, run.motion.y_m, run.motion.heading_rad
    for other in range(1, len(run.actors)):
        row, own_mps = other * run.steps + step, speed_at(run, 0, step)
        slow = speed_at(run, other, step) < PASSING_MPS
        overtaken = speed_at(run, other, step) < own_mps and math.cos(heading[row] - heading[step]) > 0.7
        if (slow or overtaken) and (x[row] - x[step]) ** 2 + (y[row] - y[step]) ** 2 < PASSING_M**2:
            return True
    return False


@inner
def _note_straying(run: Run, timeline: Timeline, step: int, kind: int, reason: int) -> None:
    """It is excused by a moving party, not one that it was following, that it was about to hit."""
    first = max(1, step - 30)
    for other in range(1, len(run.actors)):
        row = other * run.steps + first
        across = abs(math.sin((run.motion.heading_rad[row] - run.motion.heading_rad[first]) / 2)) > 0.04
        if across and speed_at(run, other, first) > 0.5 and least_ttc_s(run, other, first, step - 5, 1.5) < 1.5:
            note(timeline, step / STEPS_PER_S, kind, other, EVADED, 0.0, 0.0)
            return
    note(timeline, step / STEPS_PER_S, kind, NOBODY, reason, speed_at(run, 0, step), 0.0)


@inner
def watch_junctions(atlas: Atlas, run: Run, course: Course, careful: Careful, timeline: Timeline) -> None:
    first = 0
    for index in range(course.heads[0].crossing_count):
        crossing = course.crossings[index]
        movement, step = atlas.movements[crossing.movement], crossing.line_step
        if crossing.ran_stop:
            note(timeline, step / STEPS_PER_S, STOP_SIGN_RUN, NOBODY, ROLLED_THROUGH, crossing.slowest_mps, 0.0)
        if movement.control != SIGNAL:
            continue
        light, last = -1, run.steps if step == NOWHERE else step + 1
        warned = red = 0
        for now in range(last):
            shown = light_of(run.lights[now], movement.signal_group)
            warned, red = now + 1 if shown == GREEN else warned, now + 1 if shown != RED else red
            if now >= first and shown != light:
                light = shown
                note(timeline, now / STEPS_PER_S, SIGNAL_CHANGE, 0, crossing.movement, shown, 0.0)
        first = last
        if crossing.ran_red:
            speed, room_m = speed_at(run, 0, warned), course.fixes[step].covered_m - course.fixes[warned].covered_m
            could_stop = speed * careful.reaction_s + speed**2 / (2 * braking_mps2(run, careful)) <= room_m
            could_clear = speed * (red - warned) * STEP_S >= room_m
            reason = PASSED_ON_RED if could_stop or could_clear else DILEMMA
            note(timeline, step / STEPS_PER_S, RED_LIGHT, NOBODY, reason, (step - red) * STEP_S, 0.0)
