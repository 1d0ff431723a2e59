"""Keeps participants from spoiling one another's parts, and extras from walling the ego in."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import LEFT, NOWHERE, RIGHT, Atlas, change_room_m, norm, pose_at
from leade_ray.roads.path import path_of
from leade_ray.scenario.batch import NONE, PEDESTRIAN, WALK
from leade_ray.scenario.boxes import Box, separation_m
from leade_ray.scenario.placing.stage import Stage, on_route, point_along
from leade_ray.scenario.validity import start_box

QUEUE_S = 2.2  # between two vehicles over one line
PASSING_M, CHANGING_ROOM_M = 35.0, 20.0
FREE, NEXT_TO_ROUTE, ON_ROUTE = range(3)


@inner
def fits_in(atlas: Atlas, stage: Stage, actors: Rows, actions: Rows, index: int) -> bool:
    actor, mark = actors[index], stage.marks[index]
    if mark.rests_at != NOWHERE:
        _find_hindrance(atlas, stage, actor, mark)
        if mark.hindrance != FREE and not actor.required and not _can_be_passed(atlas, stage, mark):
            return False
    for earlier in range(1, index):
        other, theirs = actors[earlier], stage.marks[earlier]
        if _bars_walk(atlas, actor, actions[index], other) or _bars_walk(atlas, other, actions[earlier], actor):
            return False
        if _holds_up(actor, mark, other, theirs) or _holds_up(other, theirs, actor, mark):
            return False
        if actor.required:
            continue
        closes_road = mark.hindrance + theirs.hindrance > ON_ROUTE and abs(mark.rest_m - theirs.rest_m) < 2 * PASSING_M
        apart_m = mark.lead_m - theirs.lead_m + (actor.cruise_speed_mps - other.cruise_speed_mps) * theirs.changes_s
        if closes_road or (other.required and abs(apart_m) < CHANGING_ROOM_M):
            return False
    return True


@inner
def _find_hindrance(atlas: Atlas, stage: Stage, actor: Row, mark: Row) -> None:
    point = atlas.points[mark.rests_at]
    x_m, y_m = point.x_m - actor.start_offset_m * point.sin, point.y_m + actor.start_offset_m * point.cos
    mark.rest_m, aside_m, agreement = on_route(stage, x_m, y_m, point.heading_rad)
    free_m = abs(aside_m) - actor.width_m / 2
    if 0 < mark.rest_m < path_of(stage.itinerary.paths, 0).plan.goal_m + 15.0:
        mark.hindrance = ON_ROUTE if free_m < 1.6 else NEXT_TO_ROUTE if free_m < 4.5 and agreement > 0 else FREE


@inner
def _can_be_passed(atlas: Atlas, stage: Stage, mark: Row) -> bool:
    """By the lane beside it, with room to come back before the junction or the destination."""
    facts, path = stage.facts[0], path_of(stage.itinerary.paths, 0)
    if mark.hindrance == NEXT_TO_ROUTE or facts.changes_lane:
        return not facts.changes_lane
    end_m = facts.approach_m if mark.rest_m < facts.approach_m < math.inf else path.plan.goal_m
    before, needed_m = point_along(path, max(0.0, mark.rest_m - 25.0)), 25.0 + PASSING_M
    room_m = max(change_room_m(atlas, before, LEFT, needed_m), change_room_m(atlas, before, RIGHT, needed_m))
    return room_m >= needed_m and mark.rest_m + PASSING_M < end_m


@inner
def _bars_walk(atlas: Atlas, walker: Row, walks: Rows, other: Row) -> bool:
    if walks[0].kind != WALK or other.type == PEDESTRIAN or other.cruise_speed_mps > 0:
        return False
    start = start_box(atlas, walker)
    x_m, y_m, _ = pose_at(atlas, walks[0].lane, walks[0].dist_m, walks[0].offset_m)
    dx, dy = x_m - start.x_m, y_m - start.y_m
    length_m = max(norm(dx, dy), 0.1)
    way = Box(x_m - dx / 2, y_m - dy / 2, dx / length_m, dy / length_m, length_m / 2, walker.width_m / 2)
    return separation_m(way, start_box(atlas, other)) < 0.3


@inner
def _holds_up(leader: Row, first: Row, follower: Row, second: Row) -> bool:
    """Whether a required vehicle would be kept from the junction by one ahead of it in its lane."""
    if second.entry == NOWHERE or first.entry != second.entry or first.to_entry_m > second.to_entry_m:
        return False
    if not follower.required or follower.destination_lane == NONE:
        return False
    return not leader.required or first.at_line_s + QUEUE_S > second.latest_s
