"""The careful driver: when could it have seen the hazard, and would its braking have avoided contact?"""

import math
from typing import NamedTuple

from leade_ray.arrays import Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import clamp, norm, wrap_angle
from leade_ray.roads.path import Path, knot_before, pose_along
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.boxes import NO_CONTACT, Box, first_contact
from leade_ray.scenario.environment import grip_mps2, sight_share
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S
from leade_ray.sim.bodies import outline_from, seen_from
from leade_ray.sim.sensing import in_sight
from leade_ray.verdict.course import Course
from leade_ray.verdict.evidence import Run, box_at, speed_at

LOOK_BACK_STEPS = 150


class Careful(NamedTuple):
    """What a careful and competent driver of the ego's vehicle can do."""

    sight_m: float
    turning_radius_m: float
    reaction_s: float
    braking_mps2: float


@inner
def braking_mps2(run: Run, careful: Careful) -> float:
    return min(careful.braking_mps2, grip_mps2(run.scene))


@inner
def lay_driven_path(run: Run, course: Course, last_step: int, path: Path) -> None:
    """The line that the ego drove before `last_step`, measured as its course is, and straight on from there."""
    knots, plan = path
    plan.count = plan.cursor = 0
    box, s_m, heading = box_at(run, 0, last_step), 0.0, 0.0
    step, beyond_m = max(0, last_step - LOOK_BACK_STEPS), 0.0
    while beyond_m < 30.0 and plan.count < len(knots):
        if step <= last_step:
            here, next_m = box_at(run, 0, step), course.fixes[step].covered_m
            step += 1
            if plan.count > 0 and next_m - s_m < 0.75:
                continue
            s_m, x, y, cos, sin = next_m, here.x_m, here.y_m, here.cos, here.sin
        else:
            beyond_m += 1.0
            s_m, cos, sin = course.fixes[last_step].covered_m + beyond_m, box.cos, box.sin
            x, y = box.x_m + beyond_m * cos, box.y_m + beyond_m * sin
        # At speed, steps are metres apart; projection wants knots about one metre apart.
        parts = 1 if plan.count == 0 else max(1, round(s_m - knots[plan.count - 1].s_m))
        heading += wrap_angle(math.atan2(sin, cos) - heading)
        for part in range(min(parts, len(knots) - plan.count)):
            knot, last, share = knots[plan.count], knots[max(plan.count - 1, 0)], 1.0 / (parts - part)
            knot.x_m, knot.y_m = x + (1 - share) * (last.x_m - x), y + (1 - share) * (last.y_m - y)
            knot.s_m, knot.cos, knot.sin, knot.heading_rad = s_m + (1 - share) * (last.s_m - s_m), cos, sin, heading
            plan.count += 1


@inner
def is_visible(run: Run, other: int, step: int, careful: Careful, bodies: Rows) -> bool:
    for actor in range(len(run.actors)):
        box, body = box_at(run, actor, step), bodies[actor]
        body.x_m, body.y_m, body.cos, body.sin, body.half_length_m, body.half_width_m = box
        body.type = run.actors[actor].type
    return in_sight(bodies[: len(run.actors)], other, sight_m(run, other, careful))


@inner
def sight_m(run: Run, other: int, careful: Careful) -> float:
    return careful.sight_m * sight_share(run.scene, run.actors[other].type)


@inner
def relation(run: Run, course: Course, path: Path, other: int, step: int) -> tuple[float, float, float, float]:
    """Another's gap ahead of the ego, its distance outside the ego's way, and its speeds along and towards that."""
    s_m = course.fixes[step].covered_m
    path.plan.cursor = knot_before(path, path.plan.cursor, s_m)
    _, aside_m, _, _, along, across = seen_from(path, box_at(run, other, step))
    near_m, _, right_m, left_m = outline_from(path, box_at(run, other, step))
    speed, ego = speed_at(run, other, step), run.actors[0]
    gap_m, outside_m = near_m - s_m - ego.length_m / 2, max(right_m, -left_m) - ego.width_m / 2
    return gap_m, outside_m, along * speed, -across * math.copysign(speed, aside_m)


@inner
def first_warning(
    run: Run, course: Course, path: Path, other: int, last_step: int, careful: Careful, bodies: Rows
) -> int:
    """The first step at which the other was both in sight and in the ego's way, or bound to enter it."""
    onset = last_step
    for step in range(last_step, max(0, last_step - LOOK_BACK_STEPS) - 1, -1):
        _, outside_m, along_mps, towards_mps = relation(run, course, path, other, step)
        if run.actors[other].type == PEDESTRIAN:
            reach_m = 2.5 * towards_mps
        elif abs(along_mps) > 1.5 * towards_mps:
            reach_m = 1.2 * towards_mps
        else:
            reach_m = towards_mps**2 / (2 * 3.5) + 0.3 * towards_mps  # it can no longer stop in comfort
        if outside_m <= 0.1 or (towards_mps > 0.3 and outside_m <= reach_m):
            onset = step
        elif onset - step > 5:
            break
    while onset < last_step and not is_visible(run, other, onset, careful, bodies):
        onset += 1
    return onset


@inner
def braking_avoids(
    run: Run, course: Course, path: Path, other: int, onset: int, last_step: int, careful: Careful
) -> bool:
    """Replays the ego along its own line, never ahead of where it really was, against the other's recorded motion.

    After the real contact, the other carries on as it was going.
    """
    brakes_s, decel = onset * STEP_S + careful.reaction_s, braking_mps2(run, careful)
    step = int(brakes_s * STEPS_PER_S)
    if step >= last_step or course.fixes[last_step].covered_m - course.fixes[step].covered_m < 0.3:
        return False  # too late, or it stood all the while
    speed, ego, fixes = speed_at(run, 0, step), box_at(run, 0, step), course.fixes
    s_m, was, their_mps = fixes[step].covered_m, box_at(run, other, step), speed_at(run, other, last_step)
    their_accel = clamp((their_mps - speed_at(run, other, last_step - 3)) / (3 * STEP_S), -9.0, 0.0)
    oncoming = ego.cos * was.cos + ego.sin * was.sin < -0.7
    for now in range(step + 1, last_step + 150):
        braking_s = clamp(now * STEP_S - brakes_s, 0.0, STEP_S)
        slower = max(0.0, speed - decel * braking_s)
        s_m, speed = s_m + speed * (STEP_S - braking_s) + (speed**2 - slower**2) / (2 * decel), slower
        if now <= last_step:
            box = box_at(run, other, now)
            if s_m > fixes[now].covered_m:
                s_m, speed = fixes[now].covered_m, min(speed, speed_at(run, 0, now))
        else:
            their_mps = max(0.0, their_mps + their_accel * STEP_S)
            x, y = was.x_m + their_mps * STEP_S * was.cos, was.y_m + their_mps * STEP_S * was.sin
            box = Box(x, y, was.cos, was.sin, was.half_length_m, was.half_width_m)
        path.plan.cursor = knot_before(path, path.plan.cursor, s_m)
        x, y, _, cos, sin = pose_along(path, path.plan.cursor, s_m)
        moved = Box(x, y, cos / norm(cos, sin), sin / norm(cos, sin), ego.half_length_m, ego.half_width_m)
        if first_contact(ego, moved, was, box) != NO_CONTACT:
            return False
        ego, was = moved, box
        if speed == 0 and now > last_step + (0 if run.actors[other].type == PEDESTRIAN else 60 if oncoming else 30):
            break
    return True
