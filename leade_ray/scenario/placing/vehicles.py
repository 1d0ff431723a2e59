"""Where a moving vehicle starts, and how fast."""

import math

from leade_ray.arrays import Floats, Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, Atlas, beside, spacing_m, walk
from leade_ray.roads.path import path_of
from leade_ray.scenario.genes import BOLDNESS, GAP, START, TIMING
from leade_ray.scenario.placing.actions import script_actions, seconds_needed
from leade_ray.scenario.placing.arms import place_on_arm
from leade_ray.scenario.placing.speeds import set_speed, settle_speed
from leade_ray.scenario.placing.stage import (
    IMPOSSIBLE,
    UNLUCKY,
    Stage,
    ego_distance_m,
    point_along,
    put,
    tidy,
    walk_beside,
)
from leade_ray.scenario.roles import (
    BEHIND,
    CUT_IN,
    LEFT_ARM,
    WRONG_WAY,
    behaviour_of,
    mix,
    side_of,
    within,
)
from leade_ray.scenario.validity import safe_gap_m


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
        point = place_on_arm(atlas, stage, role, genes, actor)
    else:
        point, begins_s = _oncoming(atlas, stage, role, genes, actor, begins_s)
    if point < 0:
        return -point
    put(atlas, actor, point)
    if not settle_speed(atlas, stage, role, actor, point):
        return UNLUCKY
    return script_actions(atlas, stage, role, genes, actor, actions, point, begins_s)


@inner
def _on_egos_road(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row, begins_s: float) -> int:
    """The start point, or the negative of why there is none."""
    facts, side, first = stage.facts[0], side_of(role.position), behaviour_of(role.behaviours, 0)
    point = walk_beside(atlas, stage, 0.0, side)
    if point == NOWHERE:
        return -IMPOSSIBLE
    way = -1.0 if role.position >= BEHIND else 1.0
    overtakes = way < 0 and first == CUT_IN
    low, high = (0.4, 0.9) if way > 0 else (1.0, 1.15) if overtakes else (0.8, 1.0)
    speed = set_speed(atlas, stage, role, genes, actor, point, low, high)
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
        least_m, more_m = 1.0, 8.0 if overtakes else 25.0
    wanted_m = within(genes[GAP], role.gap_low, role.gap_high, least_m, least_m + more_m)
    wanted_m += facts.half_length_m + actor.length_m / 2
    stage.marks[facts.actor].lead_m = way * wanted_m
    point = walk_beside(atlas, stage, way * wanted_m, side)
    return -UNLUCKY if point == NOWHERE else point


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
    speed = set_speed(atlas, stage, role, genes, actor, point, 0.5, 1.0)
    wanted_m = speed * meets_s
    if not math.isnan(role.gap_low):
        wanted_m = mix(genes[GAP], role.gap_low, role.gap_high) + facts.half_length_m + actor.length_m / 2
        wanted_m -= ego_distance_m(stage, meets_s)
    point, reached_m = walk(atlas, point, -wanted_m)
    if (
        reached_m < abs(wanted_m) * (0.5 if math.isnan(role.gap_low) else 1.0) - 0.6
        or oncoming_of(points, point) == NOWHERE
    ):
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
