"""Where two moving boxes touch, and on which of their sides."""

import math

from leade_ray.arrays import Floats, Row, Rows, record
from leade_ray.compiled import inner, kernel
from leade_ray.roads.atlas import clamp, norm
from leade_ray.scenario.boxes import NO_CONTACT, Box, between, corner, first_contact, separation_m, to_local

CORNER_M = 0.35  # a touch this near a corner is on both of its faces
FRONT, LEFT, REAR, RIGHT = range(4)  # as in Side

POSE = record(x_m="f8", y_m="f8", cos="f8", sin="f8")
# Fields of two hold the first party's value, then the second's.
TOUCH = record(
    at=("f8", 2),  # an index into each party's poses, with its fraction
    side=("i8", 2),
    face=("i8", 2),  # the one that looks most nearly at the other party; at a corner it may differ from `side`
    second_side=("i8", 2),  # the other face at the nearest corner
    on_corner=("u1", 2),
    closing_mps="f8", first="i8", second="i8",
)  # fmt: skip


@inner
def _box(pose: Row, size_m: Floats) -> Box:
    return Box(pose.x_m, pose.y_m, pose.cos, pose.sin, size_m[0] / 2, size_m[1] / 2)


@inner
def _describe(a: Box, b: Box, vx_mps: float, vy_mps: float, touch: Row) -> None:
    """`a` moves at (vx, vy) relative to `b`, and the two have just met."""
    x = y = total = 0.0
    for index in range(8):
        one, other = (a, b) if index < 4 else (b, a)
        corner_x, corner_y = corner(one, index & 3)
        along, aside = to_local(other, corner_x, corner_y)
        gap = norm(max(abs(along) - other.half_length_m, 0.0), max(abs(aside) - other.half_width_m, 0.0))
        weight = math.exp(-min(gap / 0.04, 200.0))  # faces that meet flat touch in the middle of their overlap
        x, y, total = x + weight * corner_x, y + weight * corner_y, total + weight
    widest, nx, ny = -math.inf, 0.0, 0.0
    for index in range(4):
        box = a if index < 2 else b
        ux, uy = (box.cos, box.sin) if index & 1 else (-box.sin, box.cos)
        apart = (b.x_m - a.x_m) * ux + (b.y_m - a.y_m) * uy
        gap = abs(apart)
        for one in (a, b):
            gap -= one.half_length_m * abs(one.cos * ux + one.sin * uy) + one.half_width_m * abs(
                one.cos * uy - one.sin * ux
            )
        if gap > widest:
            widest, nx, ny = gap, math.copysign(1.0, apart) * ux, math.copysign(1.0, apart) * uy
    touch.closing_mps = vx_mps * nx + vy_mps * ny
    for index in range(2):
        box, way = (a, 1.0) if index == 0 else (b, -1.0)
        _name_sides(box, x / total, y / total, way * vx_mps, way * vy_mps, touch, index)
        ahead, leftward = way * (nx * box.cos + ny * box.sin), way * (ny * box.cos - nx * box.sin)
        is_end = abs(ahead) >= abs(leftward)
        touch.face[index] = (FRONT if ahead > 0 else REAR) if is_end else (LEFT if leftward > 0 else RIGHT)


@inner
def _name_sides(box: Box, x_m: float, y_m: float, vx_mps: float, vy_mps: float, touch: Row, index: int) -> None:
    """At a corner, the side is the face that meets the other party's motion more squarely."""
    along, aside = to_local(box, x_m, y_m)
    end, flank = FRONT if along > 0 else REAR, LEFT if aside > 0 else RIGHT
    from_end, from_flank = box.half_length_m - abs(along), box.half_width_m - abs(aside)
    is_end, on_corner = from_end < from_flank, max(from_end, from_flank) < min(CORNER_M, box.half_width_m)
    if on_corner:
        into_end = math.copysign(1.0, along) * (vx_mps * box.cos + vy_mps * box.sin)
        is_end = into_end > math.copysign(1.0, aside) * (vy_mps * box.cos - vx_mps * box.sin)
    touch.side[index], touch.second_side[index] = (end, flank) if is_end else (flank, end)
    touch.on_corner[index] = on_corner


@kernel
def find_touches(
    first: Rows, second: Rows, first_mps: Floats, second_mps: Floats, sizes_m: Floats, touches: Rows
) -> int:  # fmt: skip
    """Every pair of places along two courses at which the parties, closing on each other, begin to touch."""
    count, reach_m = 0, (norm(sizes_m[0, 0], sizes_m[0, 1]) + norm(sizes_m[1, 0], sizes_m[1, 1])) / 2 + 1.0
    for i in range(len(first)):
        for j in range(len(second)):
            if abs(first[i].x_m - second[j].x_m) > reach_m or abs(first[i].y_m - second[j].y_m) > reach_m:
                continue
            a0, b0 = _box(first[i], sizes_m[0]), _box(second[j], sizes_m[1])
            gap = separation_m(a0, b0)
            for mover in range(2 if 0 < gap < 1.0 else 0):
                next_i, next_j = min(i + 1 - mover, len(first) - 1), min(j + mover, len(second) - 1)
                a1, b1 = _box(first[next_i], sizes_m[0]), _box(second[next_j], sizes_m[1])
                after = separation_m(a1, b1)
                if after > 0 or count == len(touches):
                    continue
                share, touch = clamp(gap / (gap - after), 0.0, 1.0), touches[count]
                a, b = between(a0, a1, share), between(b0, b1, share)
                vx, vy = first_mps[i] * a.cos - second_mps[j] * b.cos, first_mps[i] * a.sin - second_mps[j] * b.sin
                _describe(a, b, vx, vy, touch)
                touch.at[0], touch.at[1] = i + share * (next_i - i), j + share * (next_j - j)
                count += touch.closing_mps > 0.05
    return count


@kernel
def first_touch(poses: Rows, sizes_m: Floats, step_s: float, touches: Rows) -> bool:
    """The earliest contact among tracks of equal length, one row of `poses` each. It goes in `touches[0]`."""
    touch = touches[0]
    for step in range(poses.shape[1] - 1):
        earliest = 2.0
        for i in range(poses.shape[0]):
            for j in range(i + 1, poses.shape[0]):
                a0, a1 = _box(poses[i, step], sizes_m[i]), _box(poses[i, step + 1], sizes_m[i])
                b0, b1 = _box(poses[j, step], sizes_m[j]), _box(poses[j, step + 1], sizes_m[j])
                share = first_contact(a0, a1, b0, b1)
                if share != NO_CONTACT and share < earliest:
                    earliest, touch.first, touch.second = share, i, j
                    vx, vy = a1.x_m - a0.x_m - b1.x_m + b0.x_m, a1.y_m - a0.y_m - b1.y_m + b0.y_m
                    _describe(between(a0, a1, share), between(b0, b1, share), vx / step_s, vy / step_s, touch)
                    touch.at[0] = touch.at[1] = step + share
        if earliest <= 1.0:
            return True
    return False
