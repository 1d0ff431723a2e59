"""Vehicles on the other arms of a junction or merge."""

import math

from leade_ray.arrays import Floats, Row
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, SIGNAL, STOP_SIGN, STRAIGHT_ON, Atlas, beside, clamp, walk
from leade_ray.scenario.batch import BICYCLE
from leade_ray.scenario.environment import ALL_RED_S, GREEN_S, YELLOW_S, phase_of
from leade_ray.scenario.genes import CHOICE, GAP, TIMING
from leade_ray.scenario.placing.speeds import drive_time_s, set_speed, settle_speed
from leade_ray.scenario.placing.stage import (
    ANY_TURN,
    IMPOSSIBLE,
    UNLUCKY,
    Stage,
    back_from_entry_m,
    choose_passage,
    tidy,
)
from leade_ray.scenario.roles import (
    CROSS,
    FOLLOW_LANE,
    MOVE_LEFT,
    MOVE_RIGHT,
    TURN_ROUND,
    behaviour_of,
    mix,
)


@inner
def place_on_arm(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row) -> int:
    """Far enough back on another arm to reach the junction at about the same time as the ego."""
    facts = stage.facts[0]
    turn, lanes_left, goes_straight = ANY_TURN, 0, False
    for step in range(role.steps):
        behaviour = behaviour_of(role.behaviours, step)
        goes_straight |= behaviour == FOLLOW_LANE
        if CROSS <= behaviour <= TURN_ROUND:
            turn = behaviour - CROSS
            break
        lanes_left += (behaviour == MOVE_LEFT) - (behaviour == MOVE_RIGHT)
    index = choose_passage(stage, role.position, NOWHERE, STRAIGHT_ON if turn == ANY_TURN else turn, genes[CHOICE])
    if index == NOWHERE and turn == ANY_TURN and not goes_straight:
        index = choose_passage(stage, role.position, NOWHERE, ANY_TURN, genes[CHOICE])
    if index == NOWHERE:
        return -IMPOSSIBLE
    passage = stage.passages[index]
    movement, own = atlas.movements[passage.movement], atlas.movements[stage.passages[facts.passage].movement]
    speed = max(0.1, set_speed(atlas, stage, role, genes, actor, passage.entry, 0.55, 1.0))

    # If it gives way to the ego, it needs some seconds after that before the run ends.
    late_s = clamp(facts.arrives_s - facts.enters_s - 12.0, -2.5, 2.0)
    at_line_s = facts.enters_s + mix(genes[TIMING], -4.0, late_s) - 0.2 * passage.length_m * (actor.type == BICYCLE)
    slowest_mps = 0.0 if movement.control == STOP_SIGN else min(speed, movement.speed_mps)
    mark, stopping_s = stage.marks[facts.actor], 1.2 * (movement.control == STOP_SIGN)
    if own.control == SIGNAL and movement.control == SIGNAL and movement.signal_group != own.signal_group:
        phase, phases = phase_of(own.signal_group)
        if actor.required and phase_of(movement.signal_group)[0] != (phase - 1) % phases:
            return -IMPOSSIBLE
        last_s = facts.green_s - ALL_RED_S - YELLOW_S + min(slowest_mps, 8.0) / 6.4 - 1.0
        if last_s > 1.5:
            at_line_s, mark.latest_s = last_s - mix(genes[TIMING], 3.5, 0.0), last_s
    elif own.control == SIGNAL:
        at_line_s, mark.latest_s = min(at_line_s, facts.green_s + 9.0), facts.green_s + GREEN_S

    cruising_s = at_line_s - (speed - slowest_mps) ** 2 / (4.0 * speed) - stopping_s
    to_line_m, least_m = actor.length_m / 2 - movement.hold_m, 6.0 + 35.0 * abs(lanes_left)
    wanted_m = max(speed * cruising_s, least_m) + to_line_m
    has_gap = not math.isnan(role.gap_low)
    if has_gap:
        apart_m = mix(genes[GAP], role.gap_low, role.gap_high) + facts.half_length_m + actor.length_m / 2
        wanted_m = back_from_entry_m(atlas, stage, passage.entry, apart_m)
    point, reached_m = walk(atlas, passage.entry, -wanted_m - actor.length_m / 2)
    point, given_back_m = walk(atlas, point, actor.length_m / 2)
    reached_m -= given_back_m
    if has_gap and (wanted_m < to_line_m or abs(reached_m - wanted_m) > 0.8):
        return -UNLUCKY
    if reached_m < wanted_m - 3.0 and math.isnan(role.speed_low):
        # The arm is too short for a run-up at this speed, so it dawdles first.
        actor.start_speed_mps = tidy(clamp(0.7 * (reached_m - to_line_m) / max(at_line_s, 1.0), 0.0, speed))
        actor.depart_s = tidy(max(0.0, 0.65 * at_line_s - 0.5))
    for attempt in range(4):  # bends and a slow start make it late, so it sets off sooner, and then from nearer
        if not settle_speed(atlas, stage, role, actor, point):
            return -UNLUCKY
        mark.at_line_s = drive_time_s(atlas, stage, actor, point, reached_m - to_line_m, slowest_mps) + stopping_s
        behind_s = mark.at_line_s - min(at_line_s + 0.5, mark.latest_s)
        if behind_s <= 0 or has_gap or attempt == 3:
            break
        if actor.depart_s > 0:
            actor.depart_s = tidy(max(0.0, actor.depart_s - 2.0 * behind_s - 0.3))
        else:
            nearer_m = (reached_m - to_line_m) * (behind_s + 0.3) / mark.at_line_s
            point, nearer_m = walk(atlas, point, clamp(nearer_m, 0.0, max(0.0, reached_m - to_line_m - least_m)))
            reached_m -= nearer_m
    if actor.required and mark.at_line_s > mark.latest_s:
        return -UNLUCKY
    for _ in range(abs(lanes_left)):
        point = beside(atlas.points, point, -1 if lanes_left > 0 else 1) if point != NOWHERE else NOWHERE
    return -UNLUCKY if point == NOWHERE else point
