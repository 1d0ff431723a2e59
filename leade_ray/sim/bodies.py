"""The state of everything that moves, and of whoever steers it."""

import math

from leade_ray.arrays import Row, record
from leade_ray.compiled import inlined, inner
from leade_ray.roads.path import Path, project
from leade_ray.scenario.boxes import Box, corner, reach_m

STILL_MPS = 0.1
LONG_VEHICLE_M = 6.0

BODY = record(
    x_m="f8", y_m="f8", cos="f8", sin="f8", heading_rad="f8", speed_mps="f8", accel_mps2="f8",
    half_length_m="f8", half_width_m="f8",
    still_s="f8",  # for how long it has stood
    type="i4", present="?",
)  # fmt: skip
MIND = record(
    s_m="f8",  # along its path
    covered_m="f8", wanted_mps2="f8", wanted_steer_rad="f8",
    halted_at_s="f8", halted_for="i4",  # when it came to rest at which movement's stop sign
    stopping_for="i4",  # the movement whose light it has decided to stop at
    action="i4", acting="?", acting_until_s="f8",
    at_ease="?",  # waiting, or on a free road far from the ego
    aim_x_m="f8", aim_y_m="f8",  # where a pedestrian is walking to
)  # fmt: skip


@inlined
def box_of(body: Row) -> Box:
    return Box(body.x_m, body.y_m, body.cos, body.sin, body.half_length_m, body.half_width_m)


@inlined
def seen_from(path: Path, other: Box) -> tuple[float, float, float, float, float, float]:
    """A box in a path's frame: its distance along and to the left, its half extents that way, and its heading."""
    index, s_m, aside_m = project(path, path.plan.cursor, other.x_m, other.y_m)
    cos, sin = path.knots[index].cos, path.knots[index].sin
    along, across = other.cos * cos + other.sin * sin, other.sin * cos - other.cos * sin
    return s_m, aside_m, reach_m(other, cos, sin), reach_m(other, -sin, cos), along, across


@inner
def outline_from(path: Path, other: Box) -> tuple[float, float, float, float]:
    """The least and greatest distance along a path, then to its left, of a box's corners.

    A box at an angle to a bend covers a different band from the one that its centre suggests.
    """
    near_m = right_m = math.inf
    far_m = left_m = -math.inf
    for index in range(4):
        x, y = corner(other, index)
        _, at_m, aside_m = project(path, path.plan.cursor, x, y)
        near_m, far_m, right_m, left_m = (
            min(near_m, at_m),
            max(far_m, at_m),
            min(right_m, aside_m),
            max(left_m, aside_m),
        )
    return near_m, far_m, right_m, left_m


@inlined
def axle_ahead_m(body: Row) -> float:
    """Both axles of a long vehicle keep to its path, or its ends would swing across the next lane."""
    return 0.8 * body.half_length_m if 2 * body.half_length_m >= LONG_VEHICLE_M else 0.0


@inlined
def find_self(path: Path, body: Row, mind: Row) -> float:
    """Brings a steered vehicle's place on its path up to date. Returns how far it is to the left of the path."""
    path.plan.cursor, mind.s_m, aside_m = project(path, path.plan.cursor, body.x_m, body.y_m)
    return aside_m
