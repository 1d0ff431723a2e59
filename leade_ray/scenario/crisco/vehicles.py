"""A vehicle's behaviours as phases of constant acceleration, whose speeds and positions Z3 finds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leade_ray.arrays import Floats, Row
from leade_ray.roads.atlas import NOWHERE, beside, spacing_m
from leade_ray.roads.model import Turn
from leade_ray.scenario.crisco.solving import Problem
from leade_ray.scenario.crisco.ways import Setting, Unfit, Way
from leade_ray.scenario.placing.stage import arm_of
from leade_ray.scenario.placing.vehicles import oncoming_of
from leade_ray.scenario.requirement import (
    AHEAD,
    ARMS,
    JUNCTION_BEHAVIOURS,
    LEFT_LANE,
    OWN_LANE,
    RIGHT_LANE,
    AbstractParticipant,
    ActorType,
    Behaviour,
    Position,
)

TOP_MPS, BICYCLE_MPS, ACCEL_MPS2 = 25.0, 8.0, (-10.0, 5.5)
BRAKING_MPS2, LEAST_MPS, JUNCTION_MARGIN_M = (2.5, 10.0), 1.0, 20.0
_SIDES = {Behaviour.CHANGE_LEFT: 1, Behaviour.CHANGE_RIGHT: -1}


@dataclass
class _Phase:
    behaviour: Behaviour
    duration_s: float
    lanes_left: int = 0  # how far it moves over, in its own frame


def lane_side(position: Position) -> int:
    return (position in LEFT_LANE) - (position in RIGHT_LANE)


def arm_passages(setting: Setting, position: Position) -> list[Row]:
    own = setting.passage
    others = [] if own is None else setting.ways.passages[own.first : own.first + own.count]
    return [other for other in others if arm_of(own, other) == list(Position).index(position)]


def script_vehicle(setting: Setting, wanted: AbstractParticipant, length_m: float, count: int) -> list[Any]:
    """`count` tracks: complex positions and speeds at the times of the setting."""
    phases = _phases(setting, wanted)
    way, lane_width_m = _way(setting, wanted, phases)
    problem = Problem()
    s, v = problem.unknowns("s", len(phases) + 1), problem.unknowns("v", len(phases) + 1)
    backwards = wanted.position in AHEAD and Behaviour.WRONG_WAY in wanted.behaviours
    sense = -1 if backwards else 1
    top_mps = max(BICYCLE_MPS if wanted.type == ActorType.BICYCLE else TOP_MPS, *(wanted.speed_mps or (0.0,)))
    least_mps = min(LEAST_MPS, *(wanted.speed_mps or (LEAST_MPS,)))
    problem.between(v[0], *(wanted.speed_mps or (least_mps, top_mps)))
    problem.between(s[0], way.s_m[0], way.s_m[-1])
    lengths_m, t_s = (length_m + setting.length_m) / 2, 0.0
    for i, phase in enumerate(phases):
        t_s += phase.duration_s
        problem.require(sense * (s[i + 1] - s[i]) == (v[i] + v[i + 1]) * (phase.duration_s / 2))
        problem.between(v[i + 1], *((0, 0) if phase.behaviour == Behaviour.STOP else (least_mps, top_mps)))
        low, high = ACCEL_MPS2
        if phase.behaviour in (Behaviour.BRAKE, Behaviour.STOP):
            high, low = (-decel for decel in wanted.decel_mps2 or BRAKING_MPS2)
        elif phases[i + 1 :] and phases[i + 1].behaviour in (Behaviour.BRAKE, Behaviour.STOP):
            low = 0.0  # so that the braking begins when it is meant to
        problem.between(v[i + 1] - v[i], low * phase.duration_s, high * phase.duration_s)
        if phase.behaviour in JUNCTION_BEHAVIOURS and way.junction_m:
            problem.require(s[i] <= way.junction_m[0], s[i + 1] >= way.junction_m[1])
        elif phase.lanes_left:
            problem.require(s[i + 1] - s[i] >= 8.0)
            if way.junction_m and not any(each.behaviour in JUNCTION_BEHAVIOURS for each in phases[:i]):
                problem.require(s[i + 1] <= way.junction_m[0])
        lead_m = s[i + 1] - setting.speed_mps * t_s
        if phase.behaviour == Behaviour.CUT_IN or (wanted.position == Position.FRONT and not backwards):
            problem.require(lead_m >= lengths_m + 1.0)
        elif wanted.position == Position.BEHIND and not any(each.lanes_left for each in phases[: i + 1]):
            problem.require(lead_m <= -lengths_m - 1.0)
    _start_and_finish(problem, setting, wanted, way, s, lengths_m, backwards)
    solutions = problem.sample([*s, *v], (0, len(s), -1), count, setting.random)
    if not len(solutions):
        raise Unfit
    return [_track(setting, way, phases, row[0], row[len(s) :], sense, lane_width_m) for row in solutions]


def _phases(setting: Setting, wanted: AbstractParticipant) -> list[_Phase]:
    random, lane = setting.random, lane_side(wanted.position)
    phases = []
    for behaviour in wanted.behaviours:
        side = _SIDES.get(behaviour, 0)
        if behaviour == Behaviour.CUT_IN:
            side = -lane
        elif behaviour == Behaviour.CUT_OUT:
            start = setting.way.index_at(0.0)
            side = setting.choose(
                [each for each in (1, -1) if beside(setting.ways.atlas.points, start, each) != NOWHERE]
            )
        elif behaviour == Behaviour.WRONG_WAY and wanted.position == Position.OPPOSITE:
            side = -1 if setting.ways.left_hand_traffic else 1
        longest_s = 8.0 if behaviour in JUNCTION_BEHAVIOURS else 4.0
        phases.append(_Phase(behaviour, round(random.uniform(2.0 if side else 1.0, longest_s), 1), side))
        lane += side
    spare_s = setting.meeting_s() - sum(phase.duration_s for phase in phases)
    lead_in_s = random.uniform(*wanted.start_s) if wanted.start_s else random.uniform(0, max(spare_s, 0))
    if wanted.behaviours[-1] == Behaviour.STOP and not wanted.start_s:
        lead_in_s = spare_s
    if spare_s < lead_in_s or lead_in_s < 0:
        raise Unfit
    phases.insert(0, _Phase(Behaviour.FOLLOW_LANE, round(lead_in_s, 1)))
    if wanted.behaviours[-1] != Behaviour.STOP:
        phases.append(_Phase(Behaviour.FOLLOW_LANE, round(spare_s - lead_in_s, 1)))
    return [phase for phase in phases if phase.duration_s > 0]


def _way(setting: Setting, wanted: AbstractParticipant, phases: list[_Phase]) -> tuple[Way, float]:
    """The way through the lane that it starts in, and the width of a lane change."""
    ways, points = setting.ways, setting.ways.atlas.points
    turn = next((Turn(step) for step in wanted.behaviours if step in JUNCTION_BEHAVIOURS), Turn.STRAIGHT)
    origin, side = setting.way.index_at(0.0), lane_side(wanted.position)
    if wanted.position in ARMS or (wanted.position == Position.OPPOSITE and setting.passage is not None):
        passage = setting.choose(
            [p for p in arm_passages(setting, wanted.position) if p.turn == list(Turn).index(turn)]
        )
        way = ways.through(passage.entry, passage)
    elif wanted.position == Position.OPPOSITE:
        way = ways.through(_existing(oncoming_of(points, setting.way.index_at(setting.section_m[1]))))
    else:
        origin = _existing(beside(points, origin, side)) if side else origin
        options = ways.passages_ahead(origin) if setting.passage is not None else None
        way = ways.through(
            origin, options if options is None else setting.choose(options[options["turn"] == list(Turn).index(turn)])
        )
    point, width_m = way.index_at(0.0), 0.0
    for phase in (phase for phase in phases if phase.lanes_left):
        swerves = phase.behaviour == Behaviour.WRONG_WAY
        landing = _existing(points[point].oncoming if swerves else beside(points, point, phase.lanes_left))
        point, width_m = landing, spacing_m(points, point, landing)
    return way, width_m


def _existing(point: int) -> int:
    if point == NOWHERE:
        raise Unfit
    return int(point)


def _start_and_finish(
    problem: Problem, setting: Setting, wanted: AbstractParticipant, way: Way, s: list[Any], lengths_m: float,
    backwards: bool,
) -> None:  # fmt: skip
    """It starts outside the section, at its position, and finishes inside."""
    low_m, high_m = sorted(way.nearest_m(setting.way.at(end_m)) for end_m in setting.section_m)
    if way.junction_m:
        low_m, high_m = way.junction_m[0] - JUNCTION_MARGIN_M, way.junction_m[1] + JUNCTION_MARGIN_M
    problem.between(s[-1], way.junction_m[1] if way.junction_m and wanted.position in ARMS else low_m, high_m)
    if not wanted.gap_m:
        problem.require(s[0] >= high_m if backwards else s[0] <= (way.junction_m[0] - 5 if way.junction_m else low_m))
    if wanted.position == Position.OPPOSITE:
        if wanted.gap_m:
            ends_m = [way.nearest_m(setting.way.at(gap_m + lengths_m)) for gap_m in wanted.gap_m]
            problem.between(s[0], *sorted(ends_m))
    elif wanted.position not in ARMS:
        gap_m = (s[0] if wanted.position in AHEAD else -s[0]) - lengths_m
        problem.between(gap_m, *(wanted.gap_m or (5.0 if wanted.position in OWN_LANE else 1.0, 200.0)))


def _track(
    setting: Setting, way: Way, phases: list[_Phase], start_m: float, speeds_mps: Floats, sense: int, width_m: float
) -> Any:
    """After its last phase it drives on at its last speed."""
    times_s, edges_s = setting.times_s, np.cumsum([0.0, *(phase.duration_s for phase in phases)])
    speeds = np.interp(times_s, edges_s, speeds_mps)
    covered_m = np.concatenate([[0.0], np.cumsum((speeds[1:] + speeds[:-1]) / 2 * np.diff(times_s))])
    left_m = np.zeros(len(times_s))
    for phase, begins_s in zip(phases, edges_s, strict=False):
        if phase.lanes_left:
            from_m, to_m = np.interp([begins_s, begins_s + phase.duration_s], times_s, covered_m)
            share = np.clip((covered_m - from_m) / max(to_m - from_m, 1.0), 0, 1)
            left_m += phase.lanes_left * width_m * share**2 * (3 - 2 * share)
    return way.at(start_m + sense * covered_m, left_m), speeds
