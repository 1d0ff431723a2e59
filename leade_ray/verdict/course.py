"""A vehicle's course over the map, worked out from its poses alone: lanes, junctions, and the lines that it ran."""

import math
from typing import NamedTuple

from leade_ray.arrays import Row, Rows, record, rows
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import NOWHERE, SIGNAL, STOP_SIGN, Atlas, movement_at, norm, offsets_from
from leade_ray.roads.locate import SAME_WAY_COS, follow, locate
from leade_ray.roads.path import Path
from leade_ray.scenario.environment import RED, light_of
from leade_ray.verdict.evidence import Run, box_at, speed_at

LINE_TOLERANCE_M = 0.5
HALT_MPS = 0.3
OTHER_ARM_COS = 0.5
MOST_CROSSINGS = 256

FIX = record(
    covered_m="f8", sideways_m="f8",  # summed from the start: along its way, and leftwards across its lanes
    cos="f8", sin="f8", point="i4", on_lane="?", wrong_side="?",
)  # fmt: skip
CROSSING = record(
    origin_m="f8",  # `covered_m` at the movement's start
    slowest_mps="f8", movement="i4",
    line_step="i4",  # when its front passed the line, or NOWHERE
    ran_red="?", ran_stop="?",
)  # fmt: skip
COURSE = record(crossing_count="i8", near_side_turn="i8")


class Course(NamedTuple):
    fixes: Rows  # one per step
    crossings: Rows
    heads: Rows  # of one row


def new_course(steps: int, near_side_turn: int) -> Course:
    heads = rows(1, COURSE)
    heads["near_side_turn"] = near_side_turn
    return Course(rows(steps, FIX), rows(MOST_CROSSINGS, CROSSING), heads)


@inner
def trace_course(atlas: Atlas, run: Run, actor: int, route: Path, course: Course) -> None:
    """Where the poses cannot tell two ways through a junction apart, the ego is taken to follow its route."""
    points, head = atlas.points, course.heads[0]
    head.crossing_count = 0
    point, movement, covered_m, sideways_m = NOWHERE, NOWHERE, 0.0, 0.0
    was, in_junction_at_m = box_at(run, actor, 0), -math.inf
    for step in range(run.steps):
        fix, row = course.fixes[step], actor * run.steps + step
        if step > 0 and run.motion.x_m[row] == was.x_m and run.motion.y_m[row] == was.y_m:
            course.fixes[step] = course.fixes[step - 1]
            continue
        box, last = box_at(run, actor, step), point
        dx, dy, was = box.x_m - was.x_m, box.y_m - was.y_m, box
        covered_m += norm(dx, dy)
        point = _along(atlas, point, box.x_m, box.y_m) if movement != NOWHERE else NOWHERE
        if point == NOWHERE or movement_at(atlas, point) != movement:
            point = follow(atlas, last if point == NOWHERE else point, box.x_m, box.y_m, box.cos, box.sin)
            now = NOWHERE if point == NOWHERE else movement_at(atlas, point)
            if now != NOWHERE and now != movement:
                chosen = _choose_movement(atlas, run, actor, step, now, route)
                entered = _along(atlas, atlas.lanes[atlas.movements[chosen].first_lane].first_point, box.x_m, box.y_m)
                if entered != NOWHERE and movement_at(atlas, entered) == chosen:
                    point, now = entered, chosen
                into_m = atlas.lanes[points[point].lane].movement_m + points[point].dist_m
                # Ways that merge overlap at their ends, so a match deep inside one is no news just after another.
                if into_m < 6.0 or covered_m - in_junction_at_m > 10.0:
                    _add_crossing(course, now, covered_m - into_m - offsets_from(points, point, box.x_m, box.y_m)[0])
            movement = now
        in_junction_at_m = covered_m if movement != NOWHERE else in_junction_at_m

        fix.covered_m, fix.cos, fix.sin, fix.point, fix.wrong_side = covered_m, box.cos, box.sin, point, False
        fix.on_lane = point != NOWHERE and (
            movement != NOWHERE or abs(offsets_from(points, point, box.x_m, box.y_m)[1]) <= points[point].half_width_m
        )
        guide, way = point, 1.0
        if not fix.on_lane:
            against = locate(atlas, box.x_m, box.y_m, -box.cos, -box.sin, SAME_WAY_COS)
            if against != NOWHERE and not atlas.lanes[points[against].lane].in_junction:
                fix.wrong_side = abs(offsets_from(points, against, box.x_m, box.y_m)[1]) < points[against].half_width_m
                guide, way = (against, -1.0) if point == NOWHERE else (point, 1.0)
        if guide != NOWHERE and not atlas.lanes[points[guide].lane].in_junction:
            turned = points[guide].curvature * (offsets_from(points, guide, box.x_m - dx / 2, box.y_m - dy / 2)[0])
            along_m = dx * points[guide].cos + dy * points[guide].sin
            sideways_m += way * (dy * points[guide].cos - dx * points[guide].sin - turned * along_m)
        fix.sideways_m = sideways_m

    if point != NOWHERE:
        _add_junction_ahead(atlas, run, actor, point, covered_m, route, course)
    for index in range(head.crossing_count):
        _check_line(atlas, run, actor, course, course.crossings[index])


@inlined
def _along(atlas: Atlas, point: int, x_m: float, y_m: float) -> int:
    """The point abreast of a spot, further along the same way; NOWHERE if the spot is well off that way."""
    points = atlas.points
    along_m, aside_m = offsets_from(points, point, x_m, y_m)
    while along_m > 0.6 and points[point].onward != NOWHERE and abs(aside_m) < 12.0:
        point = points[point].onward
        along_m, aside_m = offsets_from(points, point, x_m, y_m)
    return point if abs(aside_m) < 3.5 else NOWHERE


@inner
def _add_crossing(course: Course, movement: int, origin_m: float) -> None:
    head = course.heads[0]
    if head.crossing_count < len(course.crossings):
        course.crossings[head.crossing_count].movement = movement
        course.crossings[head.crossing_count].origin_m = origin_m
        head.crossing_count += 1


@inner
def _add_junction_ahead(
    atlas: Atlas, run: Run, actor: int, point: int, covered_m: float, route: Path, course: Course
) -> None:
    """A run can end with a vehicle's nose in a junction that its centre has not reached."""
    now, box = movement_at(atlas, point), box_at(run, actor, run.steps - 1)
    for _ in range(25):
        point = atlas.points[point].onward
        if point == NOWHERE:
            return
        if movement_at(atlas, point) != now and movement_at(atlas, point) != NOWHERE:
            movement = _choose_movement(atlas, run, actor, run.steps, movement_at(atlas, point), route)
            _add_crossing(course, movement, covered_m - offsets_from(atlas.points, point, box.x_m, box.y_m)[0])
            return


@inner
def _choose_movement(atlas: Atlas, run: Run, actor: int, step: int, guess: int, route: Path) -> int:
    """Of the movements that share the guess's approach lane, the one that fits the poses from `step` on."""
    points, lanes = atlas.points, atlas.lanes
    before = points[lanes[atlas.movements[guess].first_lane].first_point].backward
    if before == NOWHERE or lanes[points[before].lane].successor_count == 1:
        return guess
    approach, best, least = lanes[points[before].lane], guess, math.inf
    for lane in atlas.successors[approach.first_successor : approach.first_successor + approach.successor_count]:
        movement = lanes[lane].movement
        if movement == NOWHERE:
            continue
        misfit, samples, point = 0.0, 0, lanes[lane].first_point + 0
        for row in range(actor * run.steps + step, (actor + 1) * run.steps, 2):
            x, y, last = run.motion.x_m[row], run.motion.y_m[row], point
            point = _along(atlas, point, x, y)
            if point == NOWHERE:
                misfit, samples = misfit + 100.0, samples + 1
                break
            if movement_at(atlas, point) != movement:
                break
            if point != last:
                misfit, samples = misfit + offsets_from(points, point, x, y)[1] ** 2, samples + 1
        misfit = misfit / max(samples, 1) - 0.02 * (movement == guess)
        if actor == 0 and _is_on_route(route, movement):
            misfit -= 1.0
        if misfit < least:
            best, least = movement, misfit
    return best


@inner
def _is_on_route(route: Path, movement: int) -> bool:
    gate = 0
    while gate != NOWHERE and route.knots[gate].movement != movement:
        gate = route.knots[gate].next_gate
    return gate != NOWHERE


@inner
def _check_line(atlas: Atlas, run: Run, actor: int, course: Course, crossing: Row) -> None:
    movement = atlas.movements[crossing.movement]
    front_m = run.actors[actor].length_m / 2 - crossing.origin_m
    crossing.line_step, crossing.slowest_mps, crossing.ran_red, crossing.ran_stop = NOWHERE, math.inf, False, False
    if front_m > movement.line_m + LINE_TOLERANCE_M:
        return  # it began beyond the line
    for step in range(run.steps):
        into_m = course.fixes[step].covered_m + front_m
        if into_m > movement.hold_m - 5.0:
            crossing.slowest_mps = min(crossing.slowest_mps, speed_at(run, actor, step))
        if into_m > movement.line_m + LINE_TOLERANCE_M:
            crossing.line_step, halted = step, crossing.slowest_mps <= HALT_MPS
            if math.cos(run.motion.heading_rad[actor * run.steps + step] - movement.entry_heading_rad) < OTHER_ARM_COS:
                return  # it came from another arm and only joined this way, whose sign or light is not its own
            crossing.ran_stop = movement.control == STOP_SIGN and not halted
            if movement.control == SIGNAL and light_of(run.lights[step - 1], movement.signal_group) == RED:
                turns_on_red = halted and movement.turn == course.heads[0].near_side_turn
                crossing.ran_red = light_of(run.lights[step], movement.signal_group) == RED and not turns_on_red
            return


@inner
def crossing_at(atlas: Atlas, course: Course, step: int, half_length_m: float, ahead_m: float) -> int:
    """The crossing that a vehicle is in, has just left, or is within `ahead_m` of; the latest, if several."""
    for index in range(course.heads[0].crossing_count - 1, -1, -1):
        movement = atlas.movements[course.crossings[index].movement]
        into_m = course.fixes[step].covered_m - course.crossings[index].origin_m
        if into_m + half_length_m + ahead_m > movement.hold_m and into_m - half_length_m < movement.length_m + 3.0:
            return index
    return NOWHERE
