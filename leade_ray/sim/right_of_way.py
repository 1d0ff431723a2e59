"""Lights, stop signs and giving way: how far a vehicle may drive into the junctions on its path."""

import math
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Row, Rows, record
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import FIRST_COME, GIVES_WAY, NOWHERE, SIGNAL, STOP_SIGN, Atlas
from leade_ray.roads.path import Path, first_gate, gate_start_m
from leade_ray.scenario.environment import GREEN, RED, light_of
from leade_ray.sim.bodies import STILL_MPS

CLAIM_REACH_M = 100.0
STOP_SIGN_WAIT_S = 0.8
PATIENCE_S = 6.0  # how long to wait for someone who could go and does not

# A vehicle that is on, or heading for, a movement. `s_m` places its centre from the movement's start.
CLAIM = record(s_m="f8", movement="i4", actor="i4")


class Outlook(NamedTuple):
    """What a driver knows, and how it judges."""

    t_s: float
    lights: int
    margin_s: float  # the least gap that it accepts in traffic with right of way
    accel_mps2: float
    hardest_mps2: float


@inlined
def rear_gate(path: Path, body: Row) -> int:
    """A movement is not behind a vehicle until its tail has left it."""
    return first_gate(path, max(0, path.plan.cursor - int(body.half_length_m) - 1))


@inlined
def stake_claims(path: Path, body: Row, s_m: float, actor: int, claims: Rows, count: int) -> int:
    gate = rear_gate(path, body)
    for _ in range(3):
        if gate == NOWHERE or gate_start_m(path, gate) - s_m > CLAIM_REACH_M:
            break
        count = add_claim(claims, count, actor, path.knots[gate].movement, s_m - gate_start_m(path, gate))
        gate = path.knots[gate].next_gate
    return count


@inlined
def add_claim(claims: Rows, count: int, actor: int, movement: int, s_m: float) -> int:
    if count == len(claims):
        return count
    claims[count].actor, claims[count].movement, claims[count].s_m = actor, movement, s_m
    return count + 1


@inlined
def room_at_gates_m(atlas: Atlas, path: Path, bodies: Rows, me: int, mind: Row, claims: Rows, view: Outlook) -> float:
    """The free road ahead of the front bumper; infinite when no junction holds the vehicle back."""
    body = bodies[me]
    gate, horizon_m = rear_gate(path, body), 20.0 + body.speed_mps**2 / (2 * path.plan.braking_mps2)
    while gate != NOWHERE:
        index = path.knots[gate].movement
        movement = atlas.movements[index]
        s_m = mind.s_m - gate_start_m(path, gate)
        to_line_m = movement.hold_m - s_m - body.half_length_m
        if to_line_m > horizon_m:
            break
        if to_line_m <= -0.5:
            to_line_m += movement.line_m - movement.hold_m  # past the best place to wait, but perhaps not the line
        if to_line_m > -0.5 and _held_at_line(movement, index, body, mind, to_line_m, view):
            return to_line_m
        waited_s = view.t_s - mind.halted_at_s if mind.halted_for == index else 0.0
        room_m = _room_among(atlas.movements, atlas.conflicts, index, s_m, waited_s, bodies, me, claims, view)
        if room_m < math.inf:
            return room_m
        gate = path.knots[gate].next_gate
    return math.inf


@inlined
def _can_stop(body: Row, room_m: float, decel_mps2: float) -> bool:
    return body.speed_mps**2 <= 2 * decel_mps2 * room_m


@inner
def _held_at_line(movement: Row, index: int, body: Row, mind: Row, to_line_m: float, view: Outlook) -> bool:
    if movement.control == SIGNAL:
        light = light_of(view.lights, movement.signal_group)
        if light == GREEN:
            if mind.stopping_for == index:
                mind.stopping_for = NOWHERE
            return False
        if _can_stop(body, to_line_m + 0.5, view.hardest_mps2 if light == RED else min(3.2, 0.8 * view.hardest_mps2)):
            mind.stopping_for = index
        return mind.stopping_for == index
    if movement.control == STOP_SIGN:
        if mind.halted_for != index and body.speed_mps < STILL_MPS and to_line_m < 3.0:
            mind.halted_for, mind.halted_at_s = index, view.t_s
        return mind.halted_for != index or view.t_s - mind.halted_at_s < STOP_SIGN_WAIT_S
    return False


@inlined
def _room_among(
    movements: Rows, conflicts: Rows, index: int, s_m: float, waited_s: float, bodies: Rows, me: int, claims: Rows,
    view: Outlook,
) -> float:  # fmt: skip
    """Waits at the line for whoever goes first, or, once too late for that, short of where their ways meet."""
    mine, body = movements[index], bodies[me]
    front_m, room_m = s_m + body.half_length_m, math.inf
    for k in range(len(claims)):
        claim = claims[k]
        if claim.actor == me or not (mine.conflict_bits >> np.uint64(claim.movement & 63)) & np.uint64(1):
            continue
        for c in range(mine.first_conflict, mine.first_conflict + mine.conflict_count):
            conflict = conflicts[c]
            if conflict.other != claim.movement:
                continue
            stop_m = mine.hold_m - front_m
            if not _can_stop(body, stop_m + 0.4, 0.7 * view.hardest_mps2):
                stop_m = conflict.from_m - front_m
            if (
                stop_m < room_m
                and _can_stop(body, stop_m + 0.4, view.hardest_mps2)
                and _goes_first(
                    movements[claim.movement], bodies[claim.actor], claim, conflict, mine, s_m, waited_s, view
                )
                and _ways_meet(
                    movements[claim.movement], bodies[claim.actor], claim.s_m, conflict, mine, body, s_m, view
                )
            ):
                room_m = stop_m
    return room_m


@inner
def _goes_first(
    theirs: Row, other: Row, claim: Row, conflict: Row, mine: Row, s_m: float, waited_s: float, view: Outlook
) -> bool:
    front_m = claim.s_m + other.half_length_m
    to_line_m, standing = theirs.hold_m - front_m, other.speed_mps < STILL_MPS
    if claim.s_m - other.half_length_m > conflict.other_to_m:
        return False
    if standing:
        at_stop_sign = conflict.priority == FIRST_COME and -0.5 < to_line_m < 3.0
        return at_stop_sign and other.still_s > waited_s + 0.05 and 0 < waited_s < PATIENCE_S
    if not _can_stop(other, conflict.other_from_m - front_m, 4.0):
        return True
    committed = not _can_stop(other, to_line_m + 0.5, 3.5) or (to_line_m < 3.0 and other.accel_mps2 > 0.5)
    if conflict.priority == FIRST_COME:
        return committed and conflict.other_from_m - front_m < conflict.from_m - s_m + 10.0 * (s_m < mine.hold_m)
    if theirs.control == SIGNAL and light_of(view.lights, theirs.signal_group) == RED:
        return committed and to_line_m < 0  # it is still clearing the junction
    return conflict.priority == GIVES_WAY


@inner
def _ways_meet(
    theirs: Row, other: Row, other_s_m: float, conflict: Row, mine: Row, body: Row, s_m: float, view: Outlook
) -> bool:
    """Whether the two would be in the conflict zone within the accepted margin of each other."""
    if other.speed_mps < STILL_MPS:
        return True
    top_mps = max(other.speed_mps, theirs.speed_mps)
    they_enter_s = _time_to_cover_s(
        conflict.other_from_m - other_s_m - other.half_length_m, other.speed_mps, max(other.accel_mps2, 0.0), top_mps
    )
    they_leave_s = _time_to_cover_s(
        conflict.other_to_m - other_s_m + other.half_length_m, min(other.speed_mps, theirs.speed_mps), 0.7, top_mps
    )
    i_enter_s = _time_to_cover_s(
        conflict.from_m - s_m - body.half_length_m, body.speed_mps, view.accel_mps2, max(body.speed_mps, mine.speed_mps)
    )
    zone_m = conflict.to_m - conflict.from_m + 2 * body.half_length_m
    i_leave_s = max(
        _time_to_cover_s(conflict.to_m - s_m + body.half_length_m, body.speed_mps, view.accel_mps2, 50.0),
        i_enter_s + min(zone_m, conflict.to_m - s_m + body.half_length_m) / mine.speed_mps,
    )
    if conflict.merges:
        i_leave_s += max(0.0, other.speed_mps - max(body.speed_mps, mine.speed_mps)) / 8.0
    return i_leave_s + view.margin_s > they_enter_s and they_leave_s + 0.3 > i_enter_s


@inner
def _time_to_cover_s(distance_m: float, speed_mps: float, accel_mps2: float, top_mps: float) -> float:
    if distance_m <= 0:
        return 0.0
    reached = math.sqrt(speed_mps**2 + 2 * accel_mps2 * distance_m)
    if reached <= top_mps:
        return 2 * distance_m / max(speed_mps + reached, 1e-6)
    return distance_m / top_mps + (top_mps - speed_mps) ** 2 / (2 * max(accel_mps2, 1e-6) * top_mps)
