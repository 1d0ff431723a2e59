"""Requirements as arrays, and the catalogue of extra participants that the search may add."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from leade_ray.arrays import Rows, record
from leade_ray.compiled import inner
from leade_ray.roads.model import RoadKind, TrafficControl
from leade_ray.scenario.batch import NONE
from leade_ray.scenario.requirement import (
    JUNCTION_ROADS,
    MAX_BEHAVIOURS,
    AbstractParticipant,
    ActorType,
    Behaviour,
    Position,
    Requirement,
    TimeOfDay,
    Weather,
)

# In the order of the enums in `requirement`; the ego's tasks are the first seven behaviours.
FRONT, LEFT_FRONT, RIGHT_FRONT, BEHIND, LEFT_REAR, RIGHT_REAR, LEFT_ARM, RIGHT_ARM, OPPOSITE = range(9)
FOLLOW_LANE, MOVE_LEFT, MOVE_RIGHT, CROSS, TURN_LEFT, TURN_RIGHT, TURN_ROUND = range(7)
CUT_IN, CUT_OUT, SLOW_DOWN, HALT, WRONG_WAY, WALK_ALONG, WALK_ACROSS, STAND = range(7, 15)
CLEAR, RAIN, FOG, SNOW = range(4)
DAY, DUSK, NIGHT = range(3)
ANY_VEHICLE = NONE

# A range that the requirement leaves open is NaN.
ROLE = record(
    speed_low="f8", speed_high="f8", gap_low="f8", gap_high="f8",
    decel_low="f8", decel_high="f8", start_low="f8", start_high="f8",
    type="i4", position="i4", steps="i4",
    behaviours="i4",  # four bits each; see `behaviour_of`
)  # fmt: skip
BRIEF = record(speed_low="f8", speed_high="f8", task="i4", control="i4", weather="i4", time="i4", index="i4")

_ANYWHERE = """
    front: follow_lane, brake, stop, stand, cut_out
    left_front: follow_lane, cut_in, cut_in brake, brake, stand
    right_front: follow_lane, cut_in, cut_in brake, brake, stand
    left_rear: follow_lane, cut_in
    right_rear: follow_lane, cut_in
    behind: follow_lane
    opposite: follow_lane
    left_front pedestrian: walk_across, walk_along
    right_front pedestrian: walk_across, walk_along, stand
    front obstacle: stand
    right_front obstacle: stand
"""
_AT_JUNCTIONS = """
    front: turn_left, turn_right
    opposite: cross, turn_left, turn_right, u_turn
    left_arm: cross, turn_left, turn_right, cross stop
    right_arm: cross, turn_left, turn_right, turn_right stop
    left_arm pedestrian: walk_across
    right_arm pedestrian: walk_across
    opposite pedestrian: walk_across
"""
_AT_MERGES = """
    left_arm: follow_lane
    right_arm: follow_lane
"""


def brief_of(requirement: Requirement, index: int) -> Rows:
    environment = requirement.environment
    row = (
        *_span(requirement.ego_speed_mps), list(Behaviour).index(Behaviour(requirement.ego)),
        _code(TrafficControl, requirement.control), _code(Weather, environment.weather),
        _code(TimeOfDay, environment.time), index,
    )  # fmt: skip
    return np.array([row], BRIEF).view(np.recarray)


def roles_of(participants: Sequence[AbstractParticipant]) -> Rows:
    table = [
        (
            *_span(one.speed_mps), *_span(one.gap_m), *_span(one.decel_mps2), *_span(one.start_s),
            *_part(_code(ActorType, one.type), one.position, one.behaviours),
        )
        for one in participants
    ]  # fmt: skip
    return np.array(table, ROLE).view(np.recarray)


@cache
def catalogue(road: RoadKind) -> Rows:
    """Nothing in it breaks a rule: only a requirement can ask for that."""
    text = _ANYWHERE + (_AT_JUNCTIONS if road in JUNCTION_ROADS else _AT_MERGES if road == RoadKind.MERGE else "")
    table = []
    for line in filter(str.strip, text.splitlines()):
        who, choices = line.split(":")
        position, *kind = who.split()
        actor_type = _code(ActorType, kind[0]) if kind else ANY_VEHICLE
        table += [(*[math.nan] * 8, *_part(actor_type, position, choice.split())) for choice in choices.split(",")]
    return np.array(table, ROLE).view(np.recarray)


def _part(actor_type: int, position: str, behaviours: Sequence[str]) -> tuple[int, int, int, int]:
    packed = sum(_code(Behaviour, step) << (4 * i) for i, step in enumerate(behaviours[:MAX_BEHAVIOURS]))
    return actor_type, _code(Position, position), len(behaviours), packed


def _span(span: tuple[float, float] | None) -> tuple[float, float]:
    return span or (math.nan, math.nan)


def _code(words: type[object], word: str | None) -> int:
    return NONE if word is None else list(words).index(word)  # type: ignore[call-overload]


@inner
def behaviour_of(behaviours: int, step: int) -> int:
    return (behaviours >> (4 * step)) & 15


@inner
def side_of(position: int) -> int:
    """1 on the ego's left, -1 on its right, and otherwise 0."""
    if position == LEFT_FRONT or position == LEFT_REAR or position == LEFT_ARM:
        return 1
    return -1 if position == RIGHT_FRONT or position == RIGHT_REAR or position == RIGHT_ARM else 0


@inner
def mix(gene: float, low: float, high: float) -> float:
    return low + gene * (high - low)


@inner
def within(gene: float, asked_low: float, asked_high: float, low: float, high: float) -> float:
    """A value in the range that the requirement asks for, or else in the usual one."""
    return mix(gene, low, high) if math.isnan(asked_low) else mix(gene, asked_low, asked_high)


@inner
def pick(gene: float, count: int) -> int:
    return min(int(gene * count), count - 1)
