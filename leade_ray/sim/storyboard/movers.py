"""The state of a storyboard's entities, and how far apart they are."""

import math

from leade_ray.arrays import Row, Rows, record
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import norm
from leade_ray.scenario.boxes import Box, gap_m, reach_m, to_local
from leade_ray.scenario.storyboard.tracks import project_near

STEP, LINEAR, CUBIC, SINUSOIDAL = range(4)
HOLD, RAMP, TIMED, SYNCHRONIZE, KEEP_GAP = range(5)  # what sets its speed
STRAIGHT, LONGITUDINAL, LATERAL = range(3)

MOVER = record(
    x_m="f8", y_m="f8", heading_rad="f8",  # of its reference point
    ahead_m="f8", aside_m="f8", half_length_m="f8", half_width_m="f8",  # its box, from there
    speed_mps="f8", accel_mps2="f8", travelled_m="f8", still_s="f8", off_road_s="f8",
    knot_count="i8", s_m="f8", offset_m="f8", slant_rad="f8",  # where it is on its track, and at what angle
    ends_m="f8",  # where the trajectory that it follows ends
    runs_short_m="f8",  # where its track has to be laid further
    pace="i8", other="i8", continuous="?", wanted_mps="f8", factor="f8",  # it aims at that plus factor x the other's
    ramp_shape="i8", ramp_from_mps="f8", ramp_s="f8", clock_s="f8",
    goal_m="f8", other_goal_m="f8", steady_m="f8", steady_s="f8",
    gap_m="f8", gap_s="f8", side="f8", freespace="?", most_accel_mps2="f8", most_decel_mps2="f8", most_mps="f8",
    shifting="?", shift_shape="i8", shift_from_m="f8", shift_to_m="f8", shift_span="f8", shift_done="f8",
    shift_by_distance="?",
    towed_by="i8", hitch_m="f8", coupler_m="f8",
    present="?", jumped="?",
    finished="?",  # an action ended in the last step
)  # fmt: skip


@inlined
def box_of(mover: Row) -> Box:
    cos, sin = math.cos(mover.heading_rad), math.sin(mover.heading_rad)
    x, y = mover.x_m + mover.ahead_m * cos - mover.aside_m * sin, mover.y_m + mover.ahead_m * sin + mover.aside_m * cos
    return Box(x, y, cos, sin, mover.half_length_m, mover.half_width_m)


@inlined
def shape_of(mover: Row, freespace: bool) -> Box:
    """Its box, or else its reference point."""
    box = box_of(mover)
    return box if freespace else Box(mover.x_m, mover.y_m, box.cos, box.sin, 0.0, 0.0)


@inner
def apart(track: Rows, s_m: float, own: Box, other: Box, axis: int, along_road: bool) -> tuple[float, bool]:
    """The distance between two shapes on an axis of the first or of its track, and whether the other is ahead."""
    along_m, aside_m = to_local(own, other.x_m, other.y_m)
    own_cos, own_sin, cos, sin = own.cos, own.sin, own.cos, own.sin
    if along_road:
        from_m, from_aside_m, own_rad = project_near(track, s_m, own.x_m, own.y_m)
        to_m, to_aside_m, other_rad = project_near(track, from_m, other.x_m, other.y_m)
        along_m, aside_m = to_m - from_m, to_aside_m - from_aside_m
        own_cos, own_sin, cos, sin = math.cos(own_rad), math.sin(own_rad), math.cos(other_rad), math.sin(other_rad)
    elif axis == STRAIGHT:
        return gap_m(own, other), along_m > 0
    length_m = max(0.0, abs(along_m) - reach_m(own, own_cos, own_sin) - reach_m(other, cos, sin))
    width_m = max(0.0, abs(aside_m) - reach_m(own, -own_sin, own_cos) - reach_m(other, -sin, cos))
    return length_m if axis == LONGITUDINAL else width_m if axis == LATERAL else norm(length_m, width_m), along_m > 0
