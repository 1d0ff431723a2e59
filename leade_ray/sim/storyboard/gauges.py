"""The comparisons of a storyboard's conditions that depend on time and motion."""

import math

from leade_ray.arrays import Row, Rows, record
from leade_ray.compiled import inner
from leade_ray.roads.atlas import norm, wrap_angle
from leade_ray.scenario.boxes import Box, separation_m
from leade_ray.sim.storyboard.movers import LATERAL, STRAIGHT, apart, box_of, shape_of

# In the order of the model's `Quantity`.
TIME, SPEED, ACCELERATION, TRAVELLED, STANDSTILL, OFF_ROAD, HEADING_ERROR, CONTACT = range(8)
DISTANCE, HEADWAY, TIME_TO_COLLISION, RELATIVE_SPEED = range(8, 12)
BELOW, EQUAL, ABOVE = 1, 2, 4
EQUAL_WITHIN = 1e-6

GAUGE = record(
    quantity="i8", passes="i8", value="f8",  # which of BELOW, EQUAL and ABOVE the value make it hold
    who="i8", other="i8",  # with no other, it measures to the pose
    x_m="f8", y_m="f8", heading_rad="f8", axis="i8", along_road="?", freespace="?", holds="?",
)  # fmt: skip


@inner
def holds(gauge: Row, track: Rows, movers: Rows, t_s: float) -> bool:
    reading = t_s if gauge.quantity == TIME else _read(gauge, track, movers)
    side = EQUAL if abs(reading - gauge.value) <= EQUAL_WITHIN else BELOW if reading < gauge.value else ABOVE
    return not math.isnan(reading) and gauge.passes & side != 0


@inner
def _read(gauge: Row, track: Rows, movers: Rows) -> float:
    """NaN where it has no meaning, as for a time to collision between two that draw apart."""
    quantity, mover, other = gauge.quantity, movers[gauge.who], movers[max(gauge.other, 0)]
    if not (mover.present and other.present):
        return math.nan
    if quantity == SPEED:
        return abs(mover.speed_mps)
    if quantity == ACCELERATION:
        return mover.accel_mps2
    if quantity == TRAVELLED:
        return mover.travelled_m
    if quantity == STANDSTILL:
        return mover.still_s
    if quantity == OFF_ROAD:
        return mover.off_road_s
    if quantity == HEADING_ERROR:
        return abs(wrap_angle(mover.heading_rad - gauge.heading_rad))
    if quantity == RELATIVE_SPEED:
        return abs(mover.speed_mps) - abs(other.speed_mps)
    if quantity == CONTACT:
        return separation_m(box_of(mover), box_of(other))

    own = shape_of(mover, gauge.freespace)
    target = shape_of(other, gauge.freespace) if gauge.other >= 0 else Box(gauge.x_m, gauge.y_m, 1.0, 0.0, 0.0, 0.0)
    distance_m, is_ahead = apart(track, mover.s_m, own, target, gauge.axis, gauge.along_road)
    if quantity == DISTANCE:
        return distance_m
    if quantity == HEADWAY:
        return distance_m / abs(mover.speed_mps) if is_ahead else math.nan
    their_mps, dx, dy = other.speed_mps if gauge.other >= 0 else 0.0, target.x_m - own.x_m, target.y_m - own.y_m
    if gauge.axis != STRAIGHT:
        cos, sin = (-own.sin, own.cos) if gauge.axis == LATERAL else (own.cos, own.sin)
        dx, dy = (cos, sin) if dx * cos + dy * sin > 0 else (-cos, -sin)
    vx, vy = mover.speed_mps * own.cos - their_mps * target.cos, mover.speed_mps * own.sin - their_mps * target.sin
    closing_mps = (vx * dx + vy * dy) / norm(dx, dy)
    return distance_m / closing_mps if closing_mps > EQUAL_WITHIN else math.nan
