"""One step of a storyboard's entity along its track."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import clamp, norm, wrap_angle
from leade_ray.scenario.boxes import reach_m
from leade_ray.scenario.storyboard.tracks import pose_on, project_near
from leade_ray.scenario.trace import STEP_S
from leade_ray.sim.storyboard.movers import (
    CUBIC,
    HOLD,
    KEEP_GAP,
    LINEAR,
    RAMP,
    STEP,
    SYNCHRONIZE,
    TIMED,
    shape_of,
)

HARDEST_MPS2 = 10.0  # in making up for a master that changes its speed
FASTEST_MPS = 200.0  # or two that each take a multiple of the other's speed would overflow
SLICES = 8  # of a step, for a speed that has corners


@inner
def move(track: Rows, mover: Row, other: Row, dt_s: float) -> bool:
    """`other` has not yet taken this step. With no time, only what is instant happens. Returns if an action ended."""
    before_mps, pace, shifting, distance_m = mover.speed_mps, mover.pace, mover.shifting, mover.speed_mps * dt_s
    x_m, y_m = mover.x_m, mover.y_m
    if pace == TIMED:
        _keep_time(track, mover, dt_s)
    else:
        if pace == RAMP:
            distance_m = _ramp(mover, other, dt_s)
        elif pace == SYNCHRONIZE and dt_s > 0:
            distance_m = _synchronize(mover, other, dt_s)
        elif pace == KEEP_GAP:
            distance_m = _keep_gap(track, mover, other, dt_s)
        if shifting:
            distance_m = _shift(mover, distance_m, dt_s)
        if mover.offset_m != 0:
            distance_m /= clamp(1.0 - pose_on(track, mover.s_m)[3] * mover.offset_m, 0.2, 5.0)
        mover.s_m += distance_m
        x, y, heading, _ = pose_on(track, mover.s_m)
        mover.x_m, mover.y_m = x - mover.offset_m * math.sin(heading), y + mover.offset_m * math.cos(heading)
        mover.heading_rad = heading + mover.slant_rad
    mover.speed_mps = clamp(mover.speed_mps, -FASTEST_MPS, FASTEST_MPS)
    if dt_s > 0:
        mean_mps2 = (mover.speed_mps - before_mps) / dt_s
        mover.accel_mps2 = _recorded_accel_mps2(track, mover, mean_mps2) if mover.pace == TIMED else mean_mps2
        mover.travelled_m += norm(mover.x_m - x_m, mover.y_m - y_m)
    return mover.pace != pace or mover.shifting != shifting or mover.s_m >= mover.ends_m


@inner
def tow(trailer: Row, tractor: Row) -> None:
    """The axle rolls towards the hitch."""
    heading = tractor.heading_rad
    x, y = tractor.x_m + trailer.hitch_m * math.cos(heading), tractor.y_m + trailer.hitch_m * math.sin(heading)
    if not tractor.jumped and trailer.coupler_m > 0:
        heading = math.atan2(y - trailer.y_m, x - trailer.x_m)
    trailer.x_m, trailer.y_m = x - trailer.coupler_m * math.cos(heading), y - trailer.coupler_m * math.sin(heading)
    trailer.heading_rad, trailer.jumped, trailer.present = heading, tractor.jumped, tractor.present
    trailer.speed_mps, trailer.accel_mps2 = tractor.speed_mps, tractor.accel_mps2


@inner
def _eased(shape: int, done: float, span: float) -> float:
    if shape == STEP or done >= span:
        return 1.0
    u = done / span
    return u if shape == LINEAR else u * u * (3 - 2 * u) if shape == CUBIC else (1 - math.cos(math.pi * u)) / 2


@inner
def _ramp(mover: Row, other: Row, dt_s: float) -> float:
    change_mps, shares = mover.wanted_mps + mover.factor * other.speed_mps - mover.ramp_from_mps, 0.0
    for index in range(SLICES):
        shares += _eased(mover.ramp_shape, mover.clock_s + (index + 0.5) * dt_s / SLICES, mover.ramp_s)
    mover.clock_s += dt_s
    mover.speed_mps = mover.ramp_from_mps + change_mps * _eased(mover.ramp_shape, mover.clock_s + 1e-9, mover.ramp_s)
    if mover.clock_s + 1e-9 >= mover.ramp_s and not mover.continuous:
        mover.pace = HOLD
    return (mover.ramp_from_mps + change_mps * shares / SLICES) * dt_s


@inner
def _synchronize(mover: Row, master: Row, dt_s: float) -> float:
    """Plans anew at each step: one acceleration and then its opposite, with a wait between if need be."""
    speed, left_m = mover.speed_mps, mover.goal_m - mover.s_m
    arrives_s = (mover.other_goal_m - master.s_m) / max(master.speed_mps, 1e-3)
    if math.isnan(mover.wanted_mps):
        final_mps, left_s = max(0.0, 2 * left_m / max(arrives_s, dt_s) - speed), arrives_s
    else:
        final_mps = max(0.0, mover.wanted_mps + mover.factor * master.speed_mps)
        left_m -= mover.steady_m + mover.steady_s * final_mps
        left_s = arrives_s - mover.steady_s - mover.steady_m / max(final_mps, 1e-3)
    change_mps = final_mps - speed
    if left_m <= 1e-6 or left_s <= 1e-6:
        accel, left_s = HARDEST_MPS2, abs(change_mps) / HARDEST_MPS2
    else:
        spare_m = left_m - (speed + final_mps) * left_s / 2
        accel = (2 * spare_m + math.copysign(norm(2 * spare_m, left_s * change_mps), spare_m)) / left_s**2
        if speed + (accel * left_s + change_mps) / 2 < 0:
            accel = -(speed**2 + final_mps**2) / (2 * left_m)
        accel = clamp(accel, -HARDEST_MPS2, HARDEST_MPS2)
    distance_m = 0.0
    for index in range(SLICES):
        distance_m += _planned_mps(speed, final_mps, accel, left_s, (index + 0.5) * dt_s / SLICES) * dt_s / SLICES
    mover.speed_mps = _planned_mps(speed, final_mps, accel, left_s, dt_s)
    if arrives_s <= dt_s or mover.s_m + distance_m >= mover.goal_m:
        mover.pace = HOLD
    return distance_m


@inner
def _planned_mps(from_mps: float, final_mps: float, accel_mps2: float, span_s: float, t_s: float) -> float:
    first, second = from_mps + accel_mps2 * t_s, final_mps + accel_mps2 * max(span_s - t_s, 0.0)
    planned = min(first, second) if accel_mps2 > 0 else max(first, second, 0.0)
    return clamp(planned, from_mps - HARDEST_MPS2 * t_s, from_mps + HARDEST_MPS2 * t_s)


@inner
def _keep_gap(track: Rows, mover: Row, other: Row, dt_s: float) -> float:
    own, theirs = shape_of(mover, mover.freespace), shape_of(other, mover.freespace)
    own_m, _, own_rad = project_near(track, mover.s_m, own.x_m, own.y_m)
    their_m, _, their_rad = project_near(track, own_m, theirs.x_m, theirs.y_m)
    if mover.side == 0:
        mover.side = 1.0 if own_m > their_m else -1.0
    wanted_m = mover.gap_m + mover.gap_s * abs(other.speed_mps if mover.side > 0 else mover.speed_mps)
    wanted_m += reach_m(own, math.cos(own_rad), math.sin(own_rad))
    wanted_m += reach_m(theirs, math.cos(their_rad), math.sin(their_rad))
    error_m, before_mps = their_m + mover.side * wanted_m - own_m, mover.speed_mps
    if math.isnan(mover.most_mps):
        mover.s_m, mover.jumped = mover.s_m + error_m, mover.jumped or dt_s == 0
        mover.speed_mps, mover.pace = (other.speed_mps, KEEP_GAP) if mover.continuous else (before_mps, HOLD)
        return mover.speed_mps * dt_s
    # It closes no faster than it can undo with half its limit, and settles without overshoot.
    undoing_mps2 = mover.most_decel_mps2 if error_m > 0 else mover.most_accel_mps2
    closing_mps = math.copysign(min(0.5 * abs(error_m), math.sqrt(undoing_mps2 * abs(error_m))), error_m)
    accel = clamp(2.0 * (other.speed_mps + closing_mps - before_mps), -mover.most_decel_mps2, mover.most_accel_mps2)
    mover.speed_mps = clamp(before_mps + accel * dt_s, 0.0, max(mover.most_mps, before_mps - 1e-9))
    if not mover.continuous and abs(error_m) < 0.1 and abs(other.speed_mps - before_mps) < 0.1:
        mover.pace = HOLD
    return (before_mps + mover.speed_mps) / 2 * dt_s


@inner
def _shift(mover: Row, distance_m: float, dt_s: float) -> float:
    """Moves sideways, and returns what is left of the distance to go along the track."""
    stride, whole_m = abs(distance_m) if mover.shift_by_distance else dt_s, mover.shift_to_m - mover.shift_from_m
    mover.shift_done += stride
    shape, done, span = mover.shift_shape, mover.shift_done + 1e-9, mover.shift_span
    offset_m = mover.shift_from_m + whole_m * _eased(shape, done, span)
    sideways_m, mover.offset_m = offset_m - mover.offset_m, offset_m
    mover.shifting, mover.jumped = done < span, mover.jumped or span == 0
    if not mover.shifting:
        mover.slant_rad = 0.0
    elif abs(distance_m) > 1e-6:
        ahead_m = whole_m * (_eased(shape, done + 0.01 * stride, span) - _eased(shape, done, span)) / 0.01
        mover.slant_rad = math.asin(clamp(ahead_m / distance_m, -0.9, 0.9))
    return math.copysign(math.sqrt(max(distance_m**2 - sideways_m**2, 0.0)), distance_m)


@inner
def _keep_time(track: Rows, mover: Row, dt_s: float) -> None:
    mover.clock_s += dt_s
    first_s, last_s, now_s = track[0].t_s, track[len(track) - 1].t_s, mover.clock_s
    mover.x_m, mover.y_m, mover.heading_rad, mover.s_m, recorded_mps = _at_time(track, now_s)
    from_s, to_s = max(min(now_s, last_s) - STEP_S, first_s), min(now_s + STEP_S, last_s)
    covered_m = _at_time(track, to_s)[3] - _at_time(track, from_s)[3]
    mover.speed_mps = covered_m / (to_s - from_s) if now_s + 1e-9 >= first_s and to_s > from_s else 0.0
    if not math.isnan(recorded_mps):
        mover.speed_mps = recorded_mps
    if now_s + 1e-9 >= last_s:
        mover.pace, mover.ends_m, beyond_m = HOLD, 0.0, mover.speed_mps * clamp(now_s - last_s, 0.0, dt_s)
        mover.x_m += beyond_m * math.cos(mover.heading_rad)
        mover.y_m += beyond_m * math.sin(mover.heading_rad)


@inner
def _recorded_accel_mps2(track: Rows, mover: Row, mean_mps2: float) -> float:
    """At the end of the step, as a driver saw it then: on from the last through this step's mean, up to the next's."""
    next_mps2 = (_at_time(track, mover.clock_s + STEP_S)[4] - mover.speed_mps) / STEP_S
    if math.isnan(next_mps2):
        return mean_mps2
    if mover.speed_mps == 0:
        return 0.0
    return clamp(2 * mean_mps2 - mover.accel_mps2, min(mean_mps2, next_mps2), max(mean_mps2, next_mps2))


@inner
def _at_time(track: Rows, t_s: float) -> tuple[float, float, float, float, float]:
    low, high = 0, len(track) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if track[middle].t_s <= t_s else (low, middle)
    a, b = track[low], track[high]
    u = clamp((t_s - a.t_s) / max(b.t_s - a.t_s, 1e-9), 0.0, 1.0)
    heading = a.heading_rad + u * wrap_angle(b.heading_rad - a.heading_rad)
    x, y = a.x_m + u * (b.x_m - a.x_m), a.y_m + u * (b.y_m - a.y_m)
    return x, y, heading, a.s_m + u * (b.s_m - a.s_m), a.speed_mps + u * (b.speed_mps - a.speed_mps)
