"""The road network as flat arrays, for compiled code. Every lane is a run of points about a metre apart."""

import math
from typing import NamedTuple

from leade_ray.arrays import Ints, Rows, record
from leade_ray.compiled import inlined, inner

NOWHERE = -1
LEFT, RIGHT = 1, -1
NARROWEST_HALF_WIDTH_M = 1.1  # a tapering lane is of no use to a car beyond this

# In the order of the enums in `model`.
STRAIGHT_ON, LEFT_TURN, RIGHT_TURN, U_TURN = range(4)
UNCONTROLLED, STOP_SIGN, SIGNAL = range(3)
HAS_WAY, GIVES_WAY, FIRST_COME = range(3)

POINT = record(
    x_m="f8", y_m="f8", cos="f8", sin="f8", heading_rad="f8", dist_m="f8",
    curvature="f4", half_width_m="f4",
    lane="i4", left="i4", right="i4",
    oncoming="i4",  # the nearest point of the opposing lane, for the innermost lane only
    onward="i4", backward="i4",  # the next and previous points, taking the straightest way at a fork
    on_crosswalk="?",
)  # fmt: skip
LANE = record(
    first_point="i4", point_count="i4", first_successor="i4", successor_count="i4",
    length_m="f8", speed_limit_mps="f8",
    movement="i4", movement_m="f8",  # the movement that it is part of, and how far into that it starts
    has_neighbour="?", in_junction="?",
)  # fmt: skip
MOVEMENT = record(
    length_m="f8", hold_m="f8",
    line_m="f8",  # the painted line or the junction's edge, by which drivers are judged; never before `hold_m`
    entry_heading_rad="f8", speed_mps="f8",
    conflict_bits="u8",  # bit `m % 64` is set if it may conflict with movement m
    first_lane="i4", turn="i4", control="i4", signal_group="i4", first_conflict="i4", conflict_count="i4",
)  # fmt: skip
CONFLICT = record(from_m="f8", to_m="f8", other_from_m="f8", other_to_m="f8", other="i4", priority="i4", merges="?")


class Atlas(NamedTuple):
    points: Rows
    lanes: Rows
    successors: Ints
    movements: Rows
    conflicts: Rows
    cells: Ints  # a spatial hash of the points; see `locate`


@inlined
def wrap_angle(angle_rad: float) -> float:
    if -math.pi <= angle_rad < math.pi:
        return angle_rad + 0.0
    return angle_rad - math.tau * math.floor(angle_rad / math.tau + 0.5)


@inlined
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def norm(x: float, y: float) -> float:
    """Several times quicker than math.hypot, whose care for overflow is not needed."""
    return math.sqrt(x * x + y * y)


@inner
def point_at(lanes: Rows, lane: int, dist_m: float) -> int:
    row = lanes[lane]
    return row.first_point + max(0, min(int(dist_m / row.length_m * row.point_count + 0.5), row.point_count - 1))


@inner
def pose_at(atlas: Atlas, lane: int, dist_m: float, offset_m: float) -> tuple[float, float, float]:
    """The x, y and lane heading at a lane position; `offset_m` is positive to the left."""
    point = atlas.points[point_at(atlas.lanes, lane, dist_m)]
    along = dist_m - point.dist_m
    aside = offset_m + point.curvature * along * along / 2
    return (
        point.x_m + along * point.cos - aside * point.sin,
        point.y_m + along * point.sin + aside * point.cos,
        point.heading_rad + point.curvature * along,
    )


@inlined
def offsets_from(points: Rows, index: int, x_m: float, y_m: float) -> tuple[float, float]:
    """How far a spot lies ahead of a point, and to its left."""
    point = points[index]
    dx, dy = x_m - point.x_m, y_m - point.y_m
    return dx * point.cos + dy * point.sin, dy * point.cos - dx * point.sin


@inlined
def spacing_m(points: Rows, a: int, b: int) -> float:
    return norm(points[b].x_m - points[a].x_m, points[b].y_m - points[a].y_m)


@inlined
def beside(points: Rows, index: int, side: int) -> int:
    return points[index].left if side == LEFT else points[index].right


@inlined
def movement_at(atlas: Atlas, index: int) -> int:
    return atlas.lanes[atlas.points[index].lane].movement


@inner
def walk(atlas: Atlas, index: int, distance_m: float) -> tuple[int, float]:
    """Goes along a lane, or back for a negative distance, and stops short of a junction or the lane's end.

    Returns the point reached and the metres covered.
    """
    points, covered = atlas.points, 0.0
    while covered < abs(distance_m) - 0.5:
        step = points[index].onward if distance_m > 0 else points[index].backward
        if step == NOWHERE or movement_at(atlas, step) != NOWHERE or points[step].half_width_m < NARROWEST_HALF_WIDTH_M:
            break
        covered += spacing_m(points, index, step)
        index = step
    return index, covered


@inner
def change_room_m(atlas: Atlas, index: int, side: int, enough_m: float) -> float:
    """For how far ahead there is a lane to change into on one side, outside junctions."""
    points, room = atlas.points, 0.0
    while room < enough_m:
        step = points[index].onward
        if step == NOWHERE or beside(points, index, side) == NOWHERE or atlas.lanes[points[index].lane].in_junction:
            break
        room += spacing_m(points, index, step)
        index = step
    return room


@inner
def kerb_m(points: Rows, index: int, side: int) -> float:
    """The offset from a point to the edge of the whole road on one side, oncoming lanes included."""
    edge, outward = index, side
    for _ in range(24):
        step = beside(points, edge, outward)
        if step == NOWHERE:
            step = points[edge].oncoming
            if step == NOWHERE or offsets_from(points, edge, points[step].x_m, points[step].y_m)[1] * outward < 0:
                break
            outward = -outward
        edge = step
    return offsets_from(points, index, points[edge].x_m, points[edge].y_m)[1] + side * points[edge].half_width_m
