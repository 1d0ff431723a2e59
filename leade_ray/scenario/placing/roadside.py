"""Pedestrians, and whatever stands still."""

import math

from leade_ray.arrays import Floats, Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, SIGNAL, Atlas, beside, kerb_m, offsets_from, walk
from leade_ray.roads.path import path_of
from leade_ray.scenario.batch import OBSTACLE, PEDESTRIAN, WALK
from leade_ray.scenario.genes import BOLDNESS, CHOICE, DURATION, GAP, SPEED, START, TIMING
from leade_ray.scenario.placing.actions import blocks_goal
from leade_ray.scenario.placing.stage import (
    ANY_TURN,
    ARRIVAL_EARLY_S,
    IMPOSSIBLE,
    PLACED,
    UNLUCKY,
    Stage,
    back_from_entry_m,
    choose_passage,
    ego_time_s,
    put,
    tidy,
    tidy_down,
)
from leade_ray.scenario.placing.vehicles import oncoming_of
from leade_ray.scenario.roles import (
    BEHIND,
    FRONT,
    HALT,
    LEFT_ARM,
    OPPOSITE,
    WALK_ACROSS,
    WALK_ALONG,
    behaviour_of,
    mix,
    side_of,
    within,
)
from leade_ray.scenario.validity import safe_gap_m


@inner
def _find_spot(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row) -> tuple[int, float]:
    """A lane point for the role's position, and when the ego gets there. Or the negative of why there is none."""
    facts = stage.facts[0]
    if role.position >= LEFT_ARM and facts.passage != NOWHERE:
        index = choose_passage(stage, role.position, NOWHERE, ANY_TURN, genes[CHOICE])
        if index == NOWHERE:
            return -IMPOSSIBLE, 0.0
        back_m = 1.0 + 2.0 * genes[GAP] if actor.type == PEDESTRIAN else actor.length_m / 2 + mix(genes[GAP], 6.0, 20.0)
        if not math.isnan(role.gap_low):
            apart_m = mix(genes[GAP], role.gap_low, role.gap_high) + facts.half_length_m + actor.length_m / 2
            back_m = back_from_entry_m(atlas, stage, stage.passages[index].entry, apart_m)
        point, reached_m = walk(atlas, stage.passages[index].entry, -back_m)
        if back_m < 0 or (reached_m < back_m - 0.6 and not math.isnan(role.gap_low)):
            return -UNLUCKY, 0.0
        return point, ego_time_s(stage, facts.approach_m + stage.passages[facts.passage].length_m)

    way = -1.0 if BEHIND <= role.position < LEFT_ARM else 1.0
    least_m = safe_gap_m(facts.speed_mps, 0.0, facts.braking_mps2) + 1.0 if way > 0 else 3.0
    most_m = min(facts.approach_m - 3.0, path_of(stage.itinerary.paths, 0).plan.goal_m - 25.0) if way > 0 else 15.0
    if actor.type == PEDESTRIAN and way > 0:
        least_m = max(min(least_m, most_m), most_m - 8.0 if facts.passage != NOWHERE else 0.4 * most_m)
    if most_m < least_m and math.isnan(role.gap_low):
        return -UNLUCKY, 0.0
    wanted_m = (
        within(genes[GAP], role.gap_low, role.gap_high, least_m, most_m) + facts.half_length_m + actor.length_m / 2
    )
    point, reached_m = walk(atlas, facts.start, way * wanted_m)
    if reached_m < wanted_m - (0.6 if actor.type != PEDESTRIAN or not math.isnan(role.gap_low) else 0.3 * wanted_m):
        return -UNLUCKY, 0.0
    if role.position == OPPOSITE:
        point = oncoming_of(atlas.points, point)
    return (-IMPOSSIBLE if point == NOWHERE else point), ego_time_s(stage, reached_m - facts.half_length_m)


@inner
def place_standing(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row) -> int:
    """In the lane that its position names; where there is none, and for obstacles, at that kerb."""
    point, _ = _find_spot(atlas, stage, role, genes, actor)
    if point < 0:
        return -point
    side = side_of(role.position) if role.position < LEFT_ARM else 0
    if side == 0:
        actor.start_offset_m = tidy(mix(genes[BOLDNESS], -0.5, 0.5))
        if blocks_goal(atlas, stage, point) and math.isnan(role.gap_low):
            return UNLUCKY
    elif actor.type != OBSTACLE and beside(atlas.points, point, side) != NOWHERE:
        point = beside(atlas.points, point, side)
    else:
        into_road_m = mix(genes[BOLDNESS], 0.2, 1.0)
        actor.start_offset_m = tidy(kerb_m(atlas.points, point, side) + side * (actor.width_m / 2 - into_road_m))
    put(atlas, actor, point)
    stage.marks[stage.facts[0].actor].rests_at = point
    return PLACED


@inner
def place_pedestrian(atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row, actions: Rows) -> int:
    facts, points = stage.facts[0], atlas.points
    point, ego_there_s = _find_spot(atlas, stage, role, genes, actor)
    if point < 0:
        return -point
    side = side_of(role.position) if role.position < LEFT_ARM else 0
    if role.position == OPPOSITE and facts.passage == NOWHERE:
        side = 1 if kerb_m(points, point, 1) < -kerb_m(points, point, -1) else -1
    side = side if side != 0 else 1 if genes[BOLDNESS] < 0.5 else -1
    setback_m = mix(genes[DURATION], 0.5, 1.5)
    near_m, far_m = kerb_m(points, point, side) + side * setback_m, kerb_m(points, point, -side) - side * 0.8
    first, in_lane = behaviour_of(role.behaviours, 0), role.position == FRONT or role.position == BEHIND
    if in_lane:
        near_m = side * (0.9 if first == WALK_ACROSS else 0.5) * points[point].half_width_m
    if first == WALK_ACROSS and math.isnan(role.gap_low):
        point = _nearest_crosswalk(atlas, point)
    put(atlas, actor, point)
    goes_along = first == WALK_ALONG or first == HALT
    actor.start_offset_m, actor.start_heading_rad = tidy(near_m), 0.0 if goes_along else -side * 1.571
    _heed_lights(atlas, actor, point)

    pace_mps = tidy(max(0.1, within(genes[SPEED], role.speed_low, role.speed_high, 1.0, 2.8)))
    # The walk brings the pedestrian to the ego's lane, or to the middle of a side road, as the ego gets there.
    target_m = 0.0 if role.position < LEFT_ARM else (near_m + far_m) / 2
    at_s = ego_there_s + mix(genes[TIMING], -3.0, 0.8) - abs(near_m - target_m) / pace_mps
    latest_s = facts.arrives_s - ARRIVAL_EARLY_S - 0.5 - (setback_m + 3.0) / pace_mps
    at_s = min(at_s, latest_s) if first == WALK_ACROSS else 0.0
    at_s = within(genes[START], role.start_low, role.start_high, at_s, at_s)
    count, begins_s, ends_s = 0, 0.0, max(at_s, 0.0)
    for step in range(role.steps):
        behaviour = behaviour_of(role.behaviours, step)
        if behaviour == WALK_ACROSS:
            near_m, far_m, walked_m = far_m, near_m, abs(far_m - near_m)
        elif behaviour == WALK_ALONG or (behaviour == HALT and step == 0):  # to stop, it must first walk
            # A path of straight legs, so it is kept short enough to stay beside a bend.
            length_m = (
                30.0 if step == role.steps - 1 and behaviour != HALT else max(3.0, pace_mps * (ego_there_s - 4.0))
            )
            length_m = min(length_m, math.sqrt(2.0 / max(abs(points[point].curvature), 1e-4)))
            ahead, walked_m = walk(atlas, point, length_m)
            point, walked_m = (ahead, walked_m) if walked_m > 0.5 * length_m else walk(atlas, point, -length_m)
        else:
            continue
        begins_s, ends_s = ends_s, ends_s + walked_m / pace_mps + 0.5
        action, count = actions[count], count + 1
        action.kind, action.at_s, action.speed_mps = WALK, tidy(max(at_s, 0.0)), pace_mps
        action.lane, action.dist_m, action.offset_m = points[point].lane, tidy_down(points[point].dist_m), tidy(near_m)
    too_late = count > 0 and begins_s > latest_s + 1e-6
    if behaviour_of(role.behaviours, role.steps - 1) == HALT:
        too_late = ends_s + 1.0 > facts.arrives_s - ARRIVAL_EARLY_S
    return UNLUCKY if too_late else PLACED


@inner
def _nearest_crosswalk(atlas: Atlas, point: int) -> int:
    """The middle of a crosswalk within a few metres of a point and square to it, or else the point itself."""
    points = atlas.points
    first = last = NOWHERE
    here = walk(atlas, point, -8.0)[0]
    for _ in range(18):
        if here == NOWHERE or abs(offsets_from(points, point, points[here].x_m, points[here].y_m)[1]) > 0.5:
            break
        if points[here].on_crosswalk:
            first, last = here if first == NOWHERE else first, here
        elif first != NOWHERE:
            break
        here = points[here].onward
    if first == NOWHERE:
        return point
    return (first + last) // 2 if points[first].lane == points[last].lane else last


@inner
def _heed_lights(atlas: Atlas, actor: Row, point: int) -> None:
    points = atlas.points
    for _ in range(16):
        if point == NOWHERE:
            return
        movement = atlas.lanes[points[point].lane].movement
        if movement != NOWHERE:
            if atlas.movements[movement].control == SIGNAL:
                actor.crossing_lane = points[point].lane
            return
        point = points[point].onward
