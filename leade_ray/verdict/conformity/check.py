"""Checks each clause of a requirement against a run. docs/generation.md gives the definitions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Row, offsets
from leade_ray.roads.model import Passage, Place, RoadKind, RoadNetwork, TrafficControl, Turn
from leade_ray.scenario.requirement import (
    JUNCTION_BEHAVIOURS,
    PLAIN_ROADS,
    AbstractEnvironment,
    AbstractParticipant,
    ActorType,
    Behaviour,
    EgoTask,
    Position,
    Requirement,
    TimeOfDay,
    Weather,
)
from leade_ray.scenario.trace import CONTACT, STEP_S, Traces
from leade_ray.verdict.conformity.behaviours import LEAST_MOVE_M, Contradicted, Finder
from leade_ray.verdict.conformity.lanes import Lanes, Line
from leade_ray.verdict.conformity.setting import AHEAD_M, BEHIND_M, Setting
from leade_ray.verdict.conformity.tracks import Track

STRAIGHT_DEG, CURVE_DEG = 15.0, 20.0
SPEED_SLACK_MPS, GAP_SLACK_M = 0.1, 1.0
EARLY_S, LATE_S = 0.3, 1.0  # a lane change shows only once the vehicle has moved over a little
_UNTIMED = {Behaviour.FOLLOW_LANE, Behaviour.STAND, *JUNCTION_BEHAVIOURS}


class Outcome(StrEnum):
    MET = "met"
    CUT_SHORT = "cut_short"  # still to come when the ego's contact ended the run
    UNMET = "unmet"


class Clause(NamedTuple):
    actor: int
    field: str
    wanted: str
    outcome: Outcome
    seen: str = ""

    def __str__(self) -> str:
        who = f"participant {self.actor}: " if self.actor else ""
        return f"{who}{self.field} {self.wanted}: {self.outcome}" + (f" ({self.seen})" if self.seen else "")


@dataclass(frozen=True)
class Conformity:
    clauses: list[Clause]

    @property
    def outcome(self) -> Outcome:
        return max((clause.outcome for clause in self.clauses), key=list(Outcome).index)

    @property
    def unmet(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.outcome == Outcome.UNMET]


class ConformityCheck:
    def __init__(self, network: RoadNetwork) -> None:
        self._lanes = Lanes(network)

    def __call__(self, traces: Traces, requirements: Sequence[Requirement]) -> list[Conformity]:
        """Each scene's `requirement` indexes `requirements`, whose participants are its actors from 1 on."""
        batch, motion = traces.batch, traces.motion
        first_actors, first_rows = offsets(batch.scenes["actor_count"]), offsets(traces.row_counts)
        results = []
        for index, (scene, run) in enumerate(zip(batch.scenes, traces.runs, strict=True)):
            requirement, actors = requirements[scene.requirement], batch.actors[first_actors[index] :]
            if run.steps == 0 or scene.actor_count <= len(requirement.participants):
                results.append(Conformity([Clause(0, "trace", "of every participant", Outcome.UNMET)]))
                continue
            tracks = []
            for actor in range(len(requirement.participants) + 1):
                rows = slice(first_rows[index] + actor * run.steps, first_rows[index] + (actor + 1) * run.steps)
                points, directions = motion.x_m[rows] + 1j * motion.y_m[rows], np.exp(1j * motion.heading_rad[rows])
                speeds_mps = motion.speed_mps[rows].astype(float)
                tracks.append(Track(self._lanes, points, directions, speeds_mps, actors[actor].length_m))
            unseen = Outcome.CUT_SHORT if run.ending == CONTACT else Outcome.UNMET
            clauses = [*_environment(requirement.environment, scene), *self._run(requirement, actors, tracks, unseen)]
            results.append(Conformity(clauses))
        return results

    def _run(self, requirement: Requirement, actors: Row, tracks: list[Track], unseen: Outcome) -> Iterator[Clause]:
        lanes, ego = self._lanes, tracks[0]
        if not ego.visits:
            yield Clause(0, "road", requirement.road, Outcome.UNMET, "the ego is on no lane")
            return
        start, goal = ego.visits[0].lane, lanes.lines[lanes.ids[actors[0].destination_lane]]
        destination = goal.points[np.abs(goal.along_m - actors[0].destination_dist_m).argmin()]
        driven = [*ego.lane_ids, *goal.lanes]
        road = lanes.line([start, *lanes.follow(start, AHEAD_M, driven)])
        ends_m = road.offsets(np.array([ego.points[0], destination])).along_m
        passed = self._places_on(road, ends_m[1])
        place, approach = next((each for each in passed if each[0].kind == requirement.road), (None, None))
        setting = Setting(lanes, ego, road, place, approach)
        if requirement.road in PLAIN_ROADS:
            trip = road.directions[(road.along_m >= ends_m[0] - 1) & (road.along_m <= max(ends_m) + 1)]
            bend_deg = np.abs(np.angle(trip / trip[0], deg=True)).max()
            fits = bend_deg < STRAIGHT_DEG if requirement.road == RoadKind.STRAIGHT else bend_deg > CURVE_DEG
            seen = passed[0][0].kind if passed else f"a bend of {bend_deg:.0f} degrees"
            yield _clause(0, "road", requirement.road, fits and not passed, seen)
        else:
            yield _clause(0, "road", requirement.road, place is not None)
        if requirement.control:
            control = lanes.network.movements[approach.movement].control if approach else TrafficControl.NONE
            yield _clause(0, "control", requirement.control, control == requirement.control, control)
        yield _ego_task(requirement, setting, unseen)
        yield from _within(0, "ego_speed_mps", requirement.ego_speed_mps, ego.speeds_mps[0], SPEED_SLACK_MPS)
        for actor, wanted in enumerate(requirement.participants, 1):
            kind = list(ActorType)[actors[actor].type]
            yield _clause(actor, "type", wanted.type, kind == wanted.type, kind)
            # Past a junction, the ego's lane may mean the one that it takes or the one straight on.
            behind = lanes.follow(start, BEHIND_M, tracks[actor].lane_ids[:1], forwards=False)[::-1]
            lines = dict.fromkeys((*behind, start, *lanes.follow(start, AHEAD_M, liked)) for liked in (driven, ()))
            readings = (
                list(_participant(actor, wanted, tracks[actor], replace(setting, line=lanes.line(line)), unseen))
                for line in lines
            )
            yield from min(readings, key=lambda clauses: sum(list(Outcome).index(each.outcome) for each in clauses))

    def _places_on(self, road: Line, until_m: float) -> list[tuple[Place, Passage]]:
        passed, along_m = [], 0.0
        for lane in road.lanes:
            passed += self._lanes.passages.get(lane, [])[:1] if along_m < until_m else []
            along_m += self._lanes.network.lanes[lane].length_m
        return passed


def _clause(actor: int, field: str, wanted: str, holds: object, seen: str = "") -> Clause:
    return Clause(actor, field, wanted, Outcome.MET) if holds else Clause(actor, field, wanted, Outcome.UNMET, seen)


def _within(
    actor: int, field: str, span: tuple[float, float] | None, value: float, below: float, above: float | None = None
) -> Iterator[Clause]:
    if span:
        holds = span[0] - below <= value <= span[1] + (above or below)
        yield _clause(actor, field, f"{span[0]:g} to {span[1]:g}", holds, f"{value:.1f}")


def _environment(wanted: AbstractEnvironment, scene: Row) -> Iterator[Clause]:
    if wanted.weather:
        levels = {Weather.RAIN: scene.rain, Weather.FOG: scene.fog, Weather.SNOW: scene.snow}
        worst = max(levels.values())
        holds = worst <= 0.1 if wanted.weather == Weather.CLEAR else levels[wanted.weather] >= max(worst, 0.3)
        yield _clause(0, "weather", wanted.weather, holds)
    if wanted.time:
        from_noon_h = abs(scene.hour - 12)
        time = TimeOfDay.DAY if from_noon_h <= 5 else TimeOfDay.NIGHT if from_noon_h >= 8 else TimeOfDay.DUSK
        yield _clause(0, "time", wanted.time, time == wanted.time, time)


def _ego_task(requirement: Requirement, setting: Setting, unseen: Outcome) -> Clause:
    ego, task = setting.ego, requirement.ego
    if task in (EgoTask.CHANGE_LEFT, EgoTask.CHANGE_RIGHT):
        lanes_left = np.cumsum([change.side for change in ego.lane_changes])
        done = (1 if task == EgoTask.CHANGE_LEFT else -1) in lanes_left
    elif setting.place:
        transit = ego.transit(setting.place)
        turn = transit and transit.turn
        wanted = Turn(task) if task in JUNCTION_BEHAVIOURS else Turn.STRAIGHT
        if turn and turn != wanted and setting.place.kind != RoadKind.MERGE:
            return Clause(0, "ego", task, Outcome.UNMET, turn)
        done = turn is not None
    else:  # whether to pass what is in its way is the driver's choice
        done = task == EgoTask.FOLLOW_LANE and ego.travelled_m[-1] >= LEAST_MOVE_M
    return Clause(0, "ego", task, Outcome.MET if done else unseen)


def _participant(
    actor: int, wanted: AbstractParticipant, track: Track, setting: Setting, unseen: Outcome
) -> Iterator[Clause]:
    yield _clause(actor, "position", wanted.position, setting.holds(wanted, track))
    gap_m = abs(setting.ahead_m(track, 0)) - (track.length_m + setting.ego.length_m) / 2
    yield from _within(actor, "gap_m", wanted.gap_m, gap_m, GAP_SLACK_M)
    if wanted.type != ActorType.PEDESTRIAN:
        yield from _within(actor, "speed_mps", wanted.speed_mps, track.speeds_mps[0], SPEED_SLACK_MPS)
    elif track.speeds_mps.any():  # it may wait at first
        yield from _within(actor, "speed_mps", wanted.speed_mps, track.speeds_mps.max(), SPEED_SLACK_MPS)
    finder, after, start_s = Finder(setting, wanted, track), -1, wanted.start_s
    for behaviour in wanted.behaviours:
        try:
            found = finder.first(behaviour, after)
        except Contradicted as error:
            yield Clause(actor, "behaviour", behaviour, Outcome.UNMET, str(error))
            return
        yield Clause(actor, "behaviour", behaviour, Outcome.MET if found else unseen)
        if not found:
            return
        after = found.begins
        if wanted.decel_mps2 and found.decel_mps2 is not None:
            yield _clause(
                actor, "decel_mps2", str(wanted.decel_mps2), finder.decel_fits(found), f"{found.decel_mps2:.1f}"
            )
        if behaviour not in _UNTIMED and (behaviour != Behaviour.WRONG_WAY or wanted.position == Position.OPPOSITE):
            yield from _within(actor, "start_s", start_s, found.begins * STEP_S, EARLY_S, LATE_S)
            start_s = None
