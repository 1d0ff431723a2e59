"""Where a moving vehicle starts, and how fast."""

import math

from leade_ray.arrays import Floats, Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, SIGNAL, STOP_SIGN, STRAIGHT_ON, Atlas, beside, clamp, spacing_m, walk
from leade_ray.roads.path import path_of
from leade_ray.scenario.batch import BICYCLE, BUS, TRUCK
from leade_ray.scenario.environment import ALL_RED_S, YELLOW_S, phase_of
from leade_ray.scenario.genes import BOLDNESS, CHOICE, GAP, SPEED, START, TIMING
from leade_ray.scenario.placing.actions import script_actions, seconds_needed
from leade_ray.scenario.placing.stage import (
    ANY_TURN,
    IMPOSSIBLE,
    UNLUCKY,
    Stage,
    choose_passage,
    ego_distance_m,
    point_along,
    put,
    tidy,
    tidy_down,
)
from leade_ray.scenario.roles import (
    BEHIND,
    CROSS,
    CUT_IN,
    FOLLOW_LANE,
    LEFT_ARM,
    MOVE_LEFT,
    MOVE_RIGHT,
    TURN_ROUND,
    WRONG_WAY,
    behaviour_of,
    mix,
    side_of,
    within,
)
from leade_ray.scenario.validity import calm_speed_mps, safe_gap_m


@inner
def place_vehicle(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row, actions: Rows) -> int:
    facts = stage.facts[0]
    actor.accepted_gap_s = tidy(mix(genes[BOLDNESS], 2.5, 0.4))
    spare_s = facts.arrives_s - seconds_needed(role) - 1.0
    if facts.passage != NOWHERE:
        spare_s = min(spare_s, 0.4 * facts.enters_s)
    begins_s = within(genes[START], role.start_low, role.start_high, 0.6, 0.6 + 0.5 * max(spare_s, 0.0))
    if spare_s < 0 or begins_s + seconds_needed(role) > facts.arrives_s:
        return UNLUCKY
    if role.position < LEFT_ARM:
        point = _on_egos_road(atlas, stage, role, genes, actor, begins_s)
    elif facts.passage != NOWHERE:
        point = _on_arm(atlas, stage, role, genes, actor)
    else:
        point, begins_s = _oncoming(atlas, stage, role, genes, actor, begins_s)
    if point < 0:
        return -point
    put(atlas, actor, point)
    if actor.start_heading_rad == 0:
        calm_mps = calm_speed_mps(atlas, point, actor.length_m / 2, facts.grip_mps2, actor.start_speed_mps)
        if calm_mps < (0.0 if math.isnan(role.speed_low) else role.speed_low - 0.01):
            return UNLUCKY
        actor.start_speed_mps = tidy_down(calm_mps)
    if math.isnan(role.speed_low):
        limit_mps = tidy_down(atlas.lanes[actor.start_lane].speed_limit_mps)
        actor.cruise_speed_mps = min(actor.cruise_speed_mps, limit_mps)
        actor.start_speed_mps = min(actor.start_speed_mps, limit_mps)
    return script_actions(atlas, stage, role, genes, actor, actions, point, begins_s)


@inner
def _set_speed(
    atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row, point: int, low: float, high: float
) -> float:
    """Between two shares of the speed limit, lowered for heavy vehicles and slippery roads."""
    top_mps = atlas.lanes[atlas.points[point].lane].speed_limit_mps * (0.55 + 0.05 * stage.facts[0].grip_mps2)
    top_mps *= 0.9 if actor.type == TRUCK or actor.type == BUS else 1.0
    low, high = (3.5, 6.5) if actor.type == BICYCLE else (low * top_mps, high * top_mps)
    actor.cruise_speed_mps = actor.start_speed_mps = tidy(
        within(genes[SPEED], role.speed_low, role.speed_high, low, high)
    )
    return actor.cruise_speed_mps


@inner
def _on_egos_road(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row, begins_s: float) -> int:
    """The start point, or the negative of why there is none."""
    facts, side, first = stage.facts[0], side_of(role.position), behaviour_of(role.behaviours, 0)
    point = beside(atlas.points, facts.start, side) if side != 0 else facts.start
    if point == NOWHERE:
        return -IMPOSSIBLE
    way = -1.0 if role.position >= BEHIND else 1.0
    low, high = (0.4, 0.9) if way > 0 else (0.8, 1.0)
    speed = _set_speed(atlas, stage, role, genes, actor, point, low, high)
    if first == WRONG_WAY:
        actor.start_heading_rad = 3.142
        least_m, more_m = safe_gap_m(facts.speed_mps, -speed, facts.braking_mps2) + 1.5, 40.0
    elif side == 0 and way > 0:
        least_m, more_m = safe_gap_m(facts.speed_mps, speed, facts.braking_mps2) + 1.0, 20.0
    elif side == 0:
        if math.isnan(role.speed_low):
            actor.start_speed_mps = min(speed, facts.speed_mps)
        least_m, more_m = safe_gap_m(actor.start_speed_mps, facts.speed_mps, facts.braking_mps2) + 1.0, 10.0
    elif way > 0 and first == CUT_IN:
        closed_m = ego_distance_m(stage, begins_s) - speed * begins_s
        closing_mps = max(0.0, ego_distance_m(stage, begins_s + 1.0) - closed_m - speed * (begins_s + 1.0))
        least_m, more_m = max(1.0, closed_m + 3.5 + 0.1 * speed + closing_mps**2 / 10), 18.0
    else:
        least_m, more_m = 1.0, 25.0
    wanted_m = within(genes[GAP], role.gap_low, role.gap_high, least_m, least_m + more_m)
    wanted_m += facts.half_length_m + actor.length_m / 2
    point, reached_m = walk(atlas, point, way * wanted_m)
    return point if reached_m >= wanted_m - 0.6 else -UNLUCKY


@inner
def _oncoming(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row, begins_s: float) -> tuple[int, float]:
    """On a plain road, timed to pass the ego once its actions are well under way."""
    facts, points = stage.facts[0], atlas.points
    earliest_s = min(1.5 + seconds_needed(role), 0.7 * facts.arrives_s)
    meets_s = mix(genes[TIMING], earliest_s, 0.75 * facts.arrives_s)
    own = point_along(path_of(stage.itinerary.paths, 0), ego_distance_m(stage, meets_s))
    point = oncoming_of(points, own)
    swerves = behaviour_of(role.behaviours, 0) == WRONG_WAY
    if point == NOWHERE or (swerves and (points[own].oncoming == NOWHERE or spacing_m(points, own, point) > 5.0)):
        return -IMPOSSIBLE, 0.0
    speed = _set_speed(atlas, stage, role, genes, actor, point, 0.5, 1.0)
    wanted_m = speed * meets_s
    if not math.isnan(role.gap_low):
        wanted_m = mix(genes[GAP], role.gap_low, role.gap_high) + facts.half_length_m + actor.length_m / 2
        wanted_m -= ego_distance_m(stage, meets_s)
    point, reached_m = walk(atlas, point, -wanted_m)
    if reached_m < abs(wanted_m) * (0.5 if math.isnan(role.gap_low) else 1.0) - 0.6:
        return -UNLUCKY, 0.0
    if swerves and math.isnan(role.start_low):
        begins_s = max(0.2, (meets_s + reached_m / max(speed, 0.1)) / 2 - mix(genes[START], 7.0, 3.5))
    return point, begins_s


@inner
def oncoming_of(points: Rows, point: int) -> int:
    """The opposing lane, across any lanes that run the same way."""
    for side in (1, -1):
        inner_point = point
        for _ in range(12):
            if inner_point == NOWHERE:
                break
            if points[inner_point].oncoming != NOWHERE:
                return points[inner_point].oncoming
            inner_point = beside(points, inner_point, side)
    return NOWHERE


@inner
def _on_arm(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row) -> int:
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
    speed = max(0.1, _set_speed(atlas, stage, role, genes, actor, passage.entry, 0.55, 1.0))

    at_line_s = facts.enters_s + mix(genes[TIMING], -4.0, 2.0) - 0.2 * passage.length_m * (actor.type == BICYCLE)
    if own.control == SIGNAL and movement.control == SIGNAL and movement.signal_group != own.signal_group:
        phase, phases = phase_of(own.signal_group)
        if actor.required and phase_of(movement.signal_group)[0] != (phase - 1) % phases:
            return -IMPOSSIBLE
        last_s = facts.green_s - ALL_RED_S - YELLOW_S + min(speed, movement.speed_mps) / 6.4 - 1.2
        at_line_s = last_s - mix(genes[TIMING], 3.0, 0.0) if last_s > 1.5 else at_line_s
    elif own.control == SIGNAL:
        at_line_s = min(at_line_s, facts.green_s + 9.0)
    slowest_mps = 0.0 if movement.control == STOP_SIGN else min(speed, movement.speed_mps)
    cruising_s = at_line_s - (speed - slowest_mps) ** 2 / (4.0 * speed) - 1.2 * (movement.control == STOP_SIGN)
    to_line_m = actor.length_m / 2 - movement.hold_m
    wanted_m = max(speed * cruising_s, 6.0 + 35.0 * abs(lanes_left)) + to_line_m
    point, reached_m = walk(atlas, passage.entry, -wanted_m - actor.length_m / 2)
    point, given_back_m = walk(atlas, point, actor.length_m / 2)
    reached_m -= given_back_m
    if reached_m < wanted_m - 3.0 and math.isnan(role.speed_low):
        # The arm is too short for a run-up at this speed, so it dawdles first.
        actor.start_speed_mps = tidy(clamp(0.7 * (reached_m - to_line_m) / max(at_line_s, 1.0), 0.0, speed))
        actor.depart_s = tidy(max(0.0, 0.65 * at_line_s - 0.5))
    for _ in range(abs(lanes_left)):
        point = beside(atlas.points, point, -1 if lanes_left > 0 else 1) if point != NOWHERE else NOWHERE
    return -UNLUCKY if point == NOWHERE else point
