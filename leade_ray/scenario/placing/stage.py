"""The scene once the ego is in it: what participants are placed against."""

import math
from typing import NamedTuple

from leade_ray.arrays import Row, Rows, record, rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, Atlas, beside, offsets_from, spacing_m, walk, wrap_angle
from leade_ray.roads.path import Path, knot_before, path_of
from leade_ray.scenario.batch import IDLE, MAX_ACTIONS, NONE
from leade_ray.scenario.itinerary import Itinerary, new_itinerary
from leade_ray.scenario.roles import LEFT_ARM, OPPOSITE, RIGHT_ARM, pick

# How a placement ends.
PLACED, UNLUCKY, IMPOSSIBLE = range(3)  # other genes might do; no genes will at this site
ANY_TURN = -1

FACTS = record(
    start="i8", passage="i8", random="i8", changes_lane="?",
    actor="i8",  # the one being placed
    approach_m="f8", speed_mps="f8", half_length_m="f8", grip_mps2="f8", braking_mps2="f8",
    arrives_s="f8",  # all times are the unhindered ego's
    enters_s="f8", green_s="f8",  # when it passes the junction's line, and when its light turns green
)  # fmt: skip
# What is known of a participant once it is placed, for placing the next ones. What does not apply is NOWHERE or NaN.
MARK = record(
    entry="i8", to_entry_m="f8",  # where its lane meets the junction
    at_line_s="f8", latest_s="f8",  # when it should get there, and when it must to catch its light
    lead_m="f8", changes_s="f8",  # how far ahead of the ego it starts, on the ego's road, and when it changes lane
    rests_at="i8", rest_m="f8", hindrance="i8",  # where it stands for good, and how that lies to the ego's route
)  # fmt: skip
ARRIVAL_EARLY_S = 1.5  # a run ends a little short of the destination, before the ego has come to rest


class Stage(NamedTuple):
    facts: Rows  # of one row
    marks: Rows  # by actor
    passages: Rows
    itinerary: Itinerary


def new_stage(atlas: Atlas, passages: Rows, longest_m: float, most_actors: int) -> Stage:
    return Stage(rows(1, FACTS), rows(most_actors, MARK), passages, new_itinerary(atlas, longest_m))


@inner
def draw(facts: Row) -> float:
    """Lehmer's generator, enough for redrawing genes that did not fit."""
    facts.random = facts.random * 48271 % 2147483647
    return facts.random / 2147483647


@inner
def ego_time_s(stage: Stage, s_m: float) -> float:
    facts = stage.facts[0]
    t_s = stage.itinerary.times_s[knot_before(path_of(stage.itinerary.paths, 0), 0, s_m)]
    if facts.passage != NOWHERE and s_m > facts.approach_m - 8.0:
        t_s += max(
            0.0,
            facts.enters_s
            - stage.itinerary.times_s[knot_before(path_of(stage.itinerary.paths, 0), 0, facts.approach_m - 3.0)],
        )
    return t_s


@inner
def ego_distance_m(stage: Stage, t_s: float) -> float:
    path, index = path_of(stage.itinerary.paths, 0), 0
    while (
        index < path.plan.count - 1
        and stage.itinerary.times_s[index] < t_s
        and path.knots[index].s_m < path.plan.goal_m
    ):
        index += 1
    return path.knots[index].s_m


@inner
def point_along(path: Path, s_m: float) -> int:
    return path.knots[knot_before(path, 0, s_m)].point


@inner
def on_route(stage: Stage, x_m: float, y_m: float, heading_rad: float) -> tuple[float, float, float]:
    """How far along the ego's route a spot lies, how far to its left, and the cosine between their headings."""
    path = path_of(stage.itinerary.paths, 0)
    nearest, least_sq = 0, math.inf
    for index in range(0, min(path.plan.count, int(path.plan.goal_m) + 30), 2):
        apart_sq = (path.knots[index].x_m - x_m) ** 2 + (path.knots[index].y_m - y_m) ** 2
        if apart_sq < least_sq:
            nearest, least_sq = index, apart_sq
    along_m, aside_m = offsets_from(path.knots, nearest, x_m, y_m)
    return path.knots[nearest].s_m + along_m, aside_m, math.cos(heading_rad - path.knots[nearest].heading_rad)


@inner
def walk_beside(atlas: Atlas, stage: Stage, distance_m: float, side: int) -> int:
    """The point so far from the ego, measured in the ego's own lane, and a lane to one side. Or NOWHERE."""
    point, reached_m = walk(atlas, stage.facts[0].start, distance_m)
    if reached_m < abs(distance_m) - 0.6:
        return NOWHERE
    return beside(atlas.points, point, side) if side != 0 else point


@inner
def back_from_entry_m(atlas: Atlas, stage: Stage, entry: int, apart_m: float) -> float:
    """How far up the opposite arm something is, when it is `apart_m` from the ego."""
    facts = stage.facts[0]
    return apart_m - facts.approach_m - spacing_m(atlas.points, stage.passages[facts.passage].entry, entry)


@inner
def arm_of(own: Row, other: Row) -> int:
    """Where another passage comes from, as seen from the ego's."""
    if other.from_arm == own.from_arm:
        return NONE
    angle = wrap_angle(other.bearing_rad - own.bearing_rad)
    return OPPOSITE if abs(angle) > 0.78 * math.pi else LEFT_ARM if angle < 0 else RIGHT_ARM


@inner
def choose_passage(stage: Stage, arm: int, entry: int, turn: int, gene: float) -> int:
    """One of the place's passages with a given turn, that leaves `entry` if that is given, or else comes from `arm`."""
    own = stage.passages[stage.facts[0].passage]
    chosen = NOWHERE
    for _ in range(2):  # first to count them, then to take one
        count = 0
        for index in range(own.first, own.first + own.count):
            other = stage.passages[index]
            starts_right = arm_of(own, other) == arm if entry == NOWHERE else other.entry == entry
            if starts_right and (turn == ANY_TURN or other.turn == turn):
                if count == chosen:
                    return index
                count += 1
        chosen = pick(gene, count)
    return NOWHERE


@inner
def clear_actor(actor: Row, actions: Rows) -> None:
    actor.start_offset_m = actor.start_heading_rad = actor.start_speed_mps = actor.cruise_speed_mps = 0.0
    actor.destination_dist_m = actor.depart_s = actor.accepted_gap_s = 0.0
    actor.destination_lane = actor.crossing_lane = actor.position = NONE
    actor.waypoint_count = 0
    for index in range(MAX_ACTIONS):
        action = actions[index]
        action.at_s = action.after_m = action.duration_s = action.speed_mps = action.decel_mps2 = 0.0
        action.kind, action.lane, action.dist_m, action.offset_m = IDLE, NONE, 0.0, 0.0


@inner
def clear_mark(mark: Row) -> None:
    mark.entry = mark.rests_at = NOWHERE
    mark.lead_m = mark.changes_s = mark.rest_m = math.nan
    mark.to_entry_m, mark.at_line_s, mark.latest_s, mark.hindrance = 0.0, 0.0, math.inf, 0


@inner
def tidy(value: float) -> float:
    """To two decimals, so that scenario files read well."""
    return math.floor(value * 100 + 0.5) / 100


@inner
def tidy_down(value: float) -> float:
    return math.floor(value * 100 + 1e-6) / 100


@inner
def put(atlas: Atlas, actor: Row, point: int) -> None:
    actor.start_lane, actor.start_dist_m = atlas.points[point].lane, tidy_down(atlas.points[point].dist_m)


@inner
def aim(atlas: Atlas, actor: Row, point: int) -> None:
    actor.destination_lane, actor.destination_dist_m = atlas.points[point].lane, tidy_down(atlas.points[point].dist_m)
