"""A path: the line that one vehicle means to drive, as knots about a metre apart, with a speed for each."""

import math
from typing import NamedTuple

from leade_ray.arrays import Row, Rows, record, rows
from leade_ray.compiled import expanded, inlined, inner
from leade_ray.roads.atlas import NOWHERE, Atlas, change_room_m, clamp, norm, offsets_from, wrap_angle
from leade_ray.roads.routing import CHANGE_M, Router, find_route

TAIL_M = 60.0  # laid beyond the goal, so that looking ahead never runs off the end
TRAILING_KNOTS = 32  # behind the cursor; the longest vehicle's tail is within these

KNOT = record(
    x_m="f8", y_m="f8", cos="f8", sin="f8", heading_rad="f8", s_m="f8",
    speed_sq="f8",  # the square of the highest speed that is lawful and comfortable here and further on
    curvature="f4", speed_limit_mps="f4",
    movement_m="f4", movement="i4",  # how far into which movement the knot lies
    next_gate="i4",  # the next knot at which a movement begins
    point="i4",
)  # fmt: skip
PLAN = record(
    count="i8", cursor="i8", goal="i8", goal_m="f8",
    backwards="?", ends="?",  # drives against its lane; the road ends where the knots do
    keep_m="f8", speed_floor_mps="f8",  # a standing offset from the lane's centre; a speed that overrides lower limits
    lateral_mps2="f8", braking_mps2="f8",
    change_side="i8", change_from_m="f8", change_by_m="f8",  # the next lane change that the route needs
    settled_m="f8",  # where the last sideways move ends
    winding_rad="f8",  # whole turns added to the lanes' headings, so that the path's never jump
)  # fmt: skip


class Path(NamedTuple):
    knots: Rows
    plan: Row


class Paths(NamedTuple):
    knots: Rows
    plans: Rows


def new_paths(count: int, longest_m: float) -> Paths:
    return Paths(rows((count, int(1.5 * longest_m + 4 * TAIL_M)), KNOT), rows(count, PLAN))


@expanded
def path_of(paths: Paths, index: int) -> Path:
    return Path(paths.knots[index], paths.plans[index])


@inner
def set_style(plan: Row, lateral_mps2: float, braking_mps2: float) -> None:
    plan.lateral_mps2, plan.braking_mps2 = lateral_mps2, braking_mps2
    plan.backwards, plan.keep_m, plan.speed_floor_mps, plan.goal = False, 0.0, 0.0, NOWHERE


@inner
def lay(atlas: Atlas, legs: Rows, path: Path, start: int, whole: bool) -> None:
    """Lays a route from `start`, or with no legs just the lane ahead.

    With `whole`, lane changes are drawn in. Otherwise the path keeps its lane, and the plan says where one is due.
    """
    knots, plan = path
    plan.count = plan.cursor = plan.change_side = 0
    plan.goal_m, plan.settled_m, plan.winding_rad, plan.ends = math.inf, 0.0, 0.0, False
    _append(atlas, path, start)
    changed, jump_m, tail_m = NOWHERE, 0.0, TAIL_M
    for i in range(len(legs)):
        leg = legs[i]
        for point in range(leg.entry, leg.exit + 1):
            _append(atlas, path, point)
        here = knots[plan.count - 1]
        if changed != NOWHERE and (leg.side != 0 or i == len(legs) - 1):
            shift(path, changed, jump_m, 0.0, 0.0, clamp(here.s_m - knots[changed].s_m, 4.0, 35.0))
        if i == len(legs) - 1:
            plan.goal_m = here.s_m
        elif leg.side != 0 and whole:
            jump_m = offsets_from(atlas.points, legs[i + 1].entry, here.x_m, here.y_m)[1]
            here.x_m, here.y_m = here.x_m + jump_m * here.sin, here.y_m - jump_m * here.cos
            changed = plan.count - 1
        elif leg.side != 0:
            room = _room_to_change_m(atlas, legs[i:])
            plan.change_side, plan.change_from_m, plan.change_by_m = leg.side, here.s_m, here.s_m + room
            tail_m += room
            break
    extend(atlas, path, tail_m)


@inner
def _room_to_change_m(atlas: Atlas, legs: Rows) -> float:
    """How long the first leg's lane change can be put off, leaving room for those that follow it."""
    room = change_room_m(atlas, legs[0].exit, legs[0].side, 250.0)
    travelled, changes = 0.0, 1
    for leg in legs[1:]:
        travelled += atlas.points[leg.exit].dist_m - atlas.points[leg.entry].dist_m + 1.0
        if travelled > room:
            break
        changes += leg.side != 0
    return max(0.0, min(room, travelled) - changes * CHANGE_M)


@inner
def extend(atlas: Atlas, path: Path, distance_m: float) -> None:
    """Lays more of the straightest way on."""
    knots, plan = path
    point, until_m = knots[plan.count - 1].point, knots[plan.count - 1].s_m + distance_m
    while knots[plan.count - 1].s_m < until_m and not plan.ends:
        point = atlas.points[point].backward if plan.backwards else atlas.points[point].onward
        if point == NOWHERE or plan.count == len(knots):
            plan.ends = True
        else:
            _append(atlas, path, point)
    set_speeds(path)


@inlined
def _append(atlas: Atlas, path: Path, index: int) -> None:
    knots, plan = path
    point = atlas.points[index]
    lane, way = atlas.lanes[point.lane], -1.0 if plan.backwards else 1.0
    x, y = point.x_m - plan.keep_m * point.sin, point.y_m + plan.keep_m * point.cos
    s, heading = 0.0, point.heading_rad + (math.pi if plan.backwards else 0.0)
    if plan.count > 0:
        last = knots[plan.count - 1]
        step = norm(x - last.x_m, y - last.y_m)
        if plan.count == len(knots) or way * ((x - last.x_m) * point.cos + (y - last.y_m) * point.sin) < 0.3:
            return
        if abs(heading + plan.winding_rad - last.heading_rad) > math.pi:
            plan.winding_rad = last.heading_rad + wrap_angle(heading - last.heading_rad) - heading
        s, heading = last.s_m + step, heading + plan.winding_rad
    knot = knots[plan.count]
    knot.x_m, knot.y_m, knot.s_m, knot.heading_rad = x, y, s, heading
    knot.cos, knot.sin, knot.curvature = way * point.cos, way * point.sin, way * point.curvature
    knot.point, knot.speed_limit_mps = index, lane.speed_limit_mps
    knot.movement = NOWHERE if plan.backwards else lane.movement
    knot.movement_m = lane.movement_m + point.dist_m
    plan.count += 1


@inner
def set_speeds(path: Path) -> None:
    """Works backwards from the end, so that each speed leaves room to slow for the next; also links the gates."""
    knots, plan = path
    ahead_sq, ahead_m, gate = 0.0 if plan.ends else math.inf, knots[plan.count - 1].s_m, NOWHERE
    floor_mps, lateral_mps2, braking_mps2 = plan.speed_floor_mps, plan.lateral_mps2, plan.braking_mps2
    reach_sq = ahead_sq + 2 * braking_mps2 * ahead_m  # the same for every knot of one braking curve
    for i in range(plan.count - 1, max(0, plan.cursor - TRAILING_KNOTS) - 1, -1):
        knot = knots[i]
        here_sq, braked_sq = max(knot.speed_limit_mps, floor_mps) ** 2, 2 * braking_mps2 * knot.s_m
        if abs(knot.curvature) * here_sq > lateral_mps2:
            here_sq = lateral_mps2 / abs(knot.curvature)
        reach_sq = min(reach_sq, here_sq + braked_sq)
        knot.speed_sq, knot.next_gate = max(reach_sq - braked_sq, 0.0), gate
        if knot.movement != NOWHERE and i > 0 and knots[i - 1].movement != knot.movement:
            gate = i


@inner
def shift(path: Path, first: int, offset_m: float, out_m: float, hold_m: float, back_m: float) -> None:
    """Moves a stretch sideways: out over `out_m`, held for `hold_m`, and back over `back_m`."""
    knots, plan = path
    origin_m = knots[first].s_m
    for i in range(first, plan.count):
        knot = knots[i]
        along = knot.s_m - origin_m
        if along >= out_m + hold_m + back_m:
            break
        share, slope, bend = 1.0, 0.0, 0.0
        if along < out_m:
            share, slope, bend = _smooth_step(along, out_m)
        elif along > out_m + hold_m:
            share, slope, bend = _smooth_step(out_m + hold_m + back_m - along, back_m)
            slope = -slope
        knot.x_m -= offset_m * share * knot.sin
        knot.y_m += offset_m * share * knot.cos
        knot.heading_rad += math.atan(offset_m * slope)
        knot.cos, knot.sin = math.cos(knot.heading_rad), math.sin(knot.heading_rad)
        knot.curvature += 0.6 * offset_m * bend  # a vehicle rounds off the peak at either end
    plan.settled_m = origin_m + out_m + hold_m + back_m


@inner
def _smooth_step(along_m: float, length_m: float) -> tuple[float, float, float]:
    """The cubic from 0 to 1, with its first and second derivatives by distance."""
    u = along_m / length_m
    return u * u * (3 - 2 * u), 6 * u * (1 - u) / length_m, (6 - 12 * u) / length_m**2


@inlined
def project(path: Path, index: int, x_m: float, y_m: float) -> tuple[int, float, float]:
    """The knot nearest to a spot, searched from `index`, with the spot's distance along the path and to its left."""
    knots, plan = path
    along, aside = offsets_from(knots, index, x_m, y_m)
    for _ in range(8):
        if abs(along) <= 0.8:
            break
        jump = max(0, min(index + int(along + math.copysign(0.5, along)), plan.count - 1))
        if jump == index:
            break
        index = jump
        along, aside = offsets_from(knots, index, x_m, y_m)
    if abs(along) > 2.0 and 0 < index < plan.count - 1:
        aside = math.copysign(norm(along, aside), aside)  # it did not settle, as happens far from a tight bend
    return index, knots[index].s_m + along, aside


@inlined
def knot_before(path: Path, index: int, s_m: float) -> int:
    knots, plan = path
    last = max(0, plan.count - 2)
    index = max(0, min(index + int(s_m - knots[index].s_m), last))
    while index < last and knots[index + 1].s_m <= s_m:
        index += 1
    while index > 0 and knots[index].s_m > s_m:
        index -= 1
    return index


@inlined
def pose_along(path: Path, index: int, s_m: float) -> tuple[float, float, float, float, float]:
    """x, y, heading, cos and sin at a distance along the path, which runs straight on past its ends."""
    knots, plan = path
    index = knot_before(path, index, s_m)
    a, b = knots[index], knots[min(index + 1, plan.count - 1)]
    if not a.s_m <= s_m < b.s_m:
        end = a if s_m < a.s_m else b
        beyond = s_m - end.s_m
        return end.x_m + beyond * end.cos, end.y_m + beyond * end.sin, end.heading_rad, end.cos, end.sin
    u = (s_m - a.s_m) / (b.s_m - a.s_m)
    return (
        a.x_m + u * (b.x_m - a.x_m), a.y_m + u * (b.y_m - a.y_m), a.heading_rad + u * (b.heading_rad - a.heading_rad),
        a.cos + u * (b.cos - a.cos), a.sin + u * (b.sin - a.sin),
    )  # fmt: skip


@inlined
def first_gate(path: Path, index: int) -> int:
    """A knot of the movement that knot `index` is on, or else of the next one."""
    return index if path.knots[index].movement != NOWHERE else path.knots[index].next_gate


@inlined
def gate_start_m(path: Path, gate: int) -> float:
    return path.knots[gate].s_m - path.knots[gate].movement_m


@inner
def lay_to_goal(atlas: Atlas, router: Router, path: Path, start: int, whole: bool, longest_m: float) -> bool:
    """Routes to the plan's goal and lays that; if there is no route, lays the lane ahead and returns False."""
    count = 0 if path.plan.goal == NOWHERE else find_route(atlas, router, start, path.plan.goal, longest_m)[0]
    lay(atlas, router.legs[:count], path, start, whole)
    return count > 0
