"""Whose fault it is that the ego did not arrive: its own only if a lawful way on was open for long enough."""

import math

from leade_ray.compiled import inner
from leade_ray.roads.atlas import (
    LEFT,
    NOWHERE,
    RIGHT,
    SIGNAL,
    STRAIGHT_ON,
    Atlas,
    beside,
    change_room_m,
    norm,
    offsets_from,
)
from leade_ray.roads.path import Path, first_gate, gate_start_m, project
from leade_ray.roads.routing import CHANGE_PENALTY_M, Router, find_route
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.environment import GREEN, light_of
from leade_ray.scenario.trace import STEP_S
from leade_ray.sim.bodies import seen_from
from leade_ray.verdict.course import Course
from leade_ray.verdict.evidence import NOBODY, Run, box_at, speed_at
from leade_ray.verdict.reasons import BLOCKED, EGO_DAWDLED, EGO_DID_NOT_PASS, EGO_STALLED, TOO_LITTLE_TIME

LONG_ENOUGH_S = 10.0
SAMPLE_STEPS = 5
PASSABLE_MPS = 2.5
ROOM_TO_PULL_OUT_M = 4.5
NEAR_M, FURTHER_M = 14.0, 35.0
MARGIN_M, SWING_M = 0.35, 0.5  # beside the ego, and what its corners need more in a turn


@inner
def blame_delay(
    atlas: Atlas, router: Router, run: Run, course: Course, route: Path, unhindered_s: float
) -> tuple[int, int, float, float]:
    """The reason, whoever was last in the way, and the reason's two figures."""
    open_s = stalled_s = longest_s = 0.0
    culprit = passed_up = NOBODY
    route.plan.cursor = 0
    for step in range(0, run.steps, SAMPLE_STEPS):
        is_open, blocker = _look(atlas, router, run, course, route, step, NEAR_M)
        held = speed_at(run, 0, step) < (0.5 if blocker == NOBODY else PASSABLE_MPS)
        if is_open and held and blocker == NOBODY:  # creeping up to a closed road would gain nothing
            is_open, blocker = _look(atlas, router, run, course, route, step, FURTHER_M)
            if blocker != NOBODY and speed_at(run, blocker, step) > 0.1:
                is_open, blocker = True, NOBODY
        open_s += SAMPLE_STEPS * STEP_S * is_open
        stalled_s = stalled_s + SAMPLE_STEPS * STEP_S if is_open and held else 0.0
        if stalled_s > longest_s:
            longest_s, passed_up = stalled_s, blocker
        if not held and step < run.steps - 100:
            longest_s = 0.0  # it got going again with time in hand, so that spell did not decide the run
        culprit = blocker if blocker != NOBODY and not is_open else culprit
    if longest_s >= LONG_ENOUGH_S:
        return EGO_STALLED if passed_up == NOBODY else EGO_DID_NOT_PASS, passed_up, longest_s, 0.0
    blocked_for_good = not is_open and blocker != NOBODY and held and speed_at(run, blocker, run.steps - 100) < 0.5
    if open_s >= 1.5 * unhindered_s + LONG_ENOUGH_S and not blocked_for_good:
        return EGO_DAWDLED, NOBODY, open_s, unhindered_s
    return TOO_LITTLE_TIME if culprit == NOBODY else BLOCKED, culprit, open_s, unhindered_s


@inner
def _look(
    atlas: Atlas, router: Router, run: Run, course: Course, route: Path, step: int, ahead_m: float
) -> tuple[bool, int]:
    """Whether the way on is open at one step, and who is in it. What is slow counts as open if it can be passed."""
    ego, speed = box_at(run, 0, step), speed_at(run, 0, step)
    route.plan.cursor, s_m, aside_m = project(route, route.plan.cursor, ego.x_m, ego.y_m)
    if abs(aside_m) > 12.0:
        return True, NOBODY  # it has left its route
    front_m = s_m + ego.half_length_m
    gate, margin_m = first_gate(route, route.plan.cursor), MARGIN_M
    if gate != NOWHERE and gate_start_m(route, gate) < route.plan.goal_m:
        movement = atlas.movements[route.knots[gate].movement]
        to_line_m = gate_start_m(route, gate) + movement.line_m - front_m
        if (
            movement.control == SIGNAL
            and -1.0 < to_line_m < 45.0
            and light_of(run.lights[step], movement.signal_group) != GREEN
        ):
            return False, NOBODY
        if to_line_m < 15.0 and _traffic_nearby(run, step) != NOBODY:
            return False, _traffic_nearby(run, step)
        if to_line_m < 15.0 and movement.turn != STRAIGHT_ON:
            margin_m += SWING_M

    reach_m = front_m + min(ahead_m, max(NEAR_M, route.plan.goal_m - s_m)) + 2.5 * speed
    blocker, near_m, far_m = _first_in_band(run, route, step, aside_m, s_m, reach_m, margin_m)
    if blocker == NOBODY and abs(aside_m) > 1.0:
        beside_it = _first_in_band(run, route, step, 0.0, s_m - 15.0, reach_m, MARGIN_M)[0]  # it has to get back over
        return beside_it == NOBODY, beside_it
    point = course.fixes[step].point
    if blocker == NOBODY or point == NOWHERE:
        return blocker == NOBODY, blocker
    their_mps = max(speed_at(run, blocker, step), speed_at(run, blocker, step - 30))
    facing = seen_from(route, box_at(run, blocker, step))[4]
    is_crossing = run.actors[blocker].type == PEDESTRIAN and abs(facing) < 0.7 and _has_moved(run, blocker, step)
    if (
        their_mps > PASSABLE_MPS
        or near_m - front_m < ROOM_TO_PULL_OUT_M
        or is_crossing
        or course.fixes[step].wrong_side
    ):
        return False, blocker
    past_m = far_m - s_m + ego.half_length_m + 2.0 + 6.0 * their_mps
    for side in (LEFT, RIGHT):
        if change_room_m(atlas, point, side, past_m) < past_m:
            continue
        next_lane = beside(atlas.points, point, side)
        band_m = aside_m - offsets_from(atlas.points, next_lane, ego.x_m, ego.y_m)[1]
        for _ in range(int(past_m)):
            next_lane = max(atlas.points[next_lane].onward, 0)
        longest_m = route.plan.goal_m - s_m - past_m + 2 * CHANGE_PENALTY_M + 20.0
        free = _first_in_band(run, route, step, band_m, s_m - 30.0, far_m + 20.0, MARGIN_M)[0] == NOBODY
        if free and find_route(atlas, router, next_lane, route.plan.goal, longest_m)[0] > 0:
            return True, blocker
    return False, blocker


@inner
def _has_moved(run: Run, actor: int, step: int) -> bool:
    x, y, first = run.motion.x_m, run.motion.y_m, actor * run.steps
    return norm(x[first + step] - x[first], y[first + step] - y[first]) > 0.5


@inner
def _first_in_band(
    run: Run, route: Path, step: int, aside_m: float, from_m: float, to_m: float, margin_m: float
) -> tuple[int, float, float]:
    found, near_m, far_m = NOBODY, math.inf, math.inf
    for other in range(1, len(run.actors)):
        at_m, their_aside_m, half_long_m, half_wide_m, _, _ = seen_from(route, box_at(run, other, step))
        in_band = abs(their_aside_m - aside_m) < half_wide_m + run.actors[0].width_m / 2 + margin_m
        if in_band and at_m + half_long_m > from_m and at_m - half_long_m < min(to_m, near_m):
            found, near_m, far_m = other, at_m - half_long_m, at_m + half_long_m
    return found, near_m, far_m


@inner
def _traffic_nearby(run: Run, step: int) -> int:
    """Someone on the move who could be worth waiting for at a junction."""
    x, y = run.motion.x_m, run.motion.y_m
    for other in range(1, len(run.actors)):
        row, speed = other * run.steps + step, speed_at(run, other, step)
        reach_m = 15.0 if run.actors[other].type == PEDESTRIAN else 25.0 + 4.0 * speed
        if speed > 0.5 and (x[row] - x[step]) ** 2 + (y[row] - y[step]) ** 2 < reach_m**2:
            return other
    return NOBODY
