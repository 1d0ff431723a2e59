"""Finds a participant's behaviours in its track, in order."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leade_ray.roads.model import RoadKind, Turn
from leade_ray.scenario.requirement import (
    ARMS,
    JUNCTION_BEHAVIOURS,
    AbstractParticipant,
    ActorType,
    Behaviour,
    Position,
)
from leade_ray.scenario.trace import STEP_S
from leade_ray.verdict.conformity.setting import Setting
from leade_ray.verdict.conformity.tracks import Track

RESTING_MPS, RESTING_STEPS, LEAST_MOVE_M, LEAST_CROSSING_M = 0.05, 5, 2.0, 2.5
HARD_MPS2, DECEL_SLACK_MPS2 = 2.0, 0.3


class Occurrence(NamedTuple):
    begins: int
    decel_mps2: float | None = None


class Contradicted(Exception):
    """The participant did something else, so a longer run would not have helped."""


def _spells(mask: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return zip(edges[::2], edges[1::2], strict=True)


class Finder:
    def __init__(self, setting: Setting, wanted: AbstractParticipant, track: Track) -> None:
        self.setting, self.wanted, self.track = setting, wanted, track

    def first(self, behaviour: Behaviour, after: int) -> Occurrence | None:
        """The first occurrence that begins after that step. One with the wanted deceleration is preferred."""
        found = [each for each in self._occurrences(behaviour, after) if each.begins > after]
        return min(found, key=lambda each: (not self.decel_fits(each), each.begins), default=None)

    def decel_fits(self, occurrence: Occurrence) -> bool:
        span, decel_mps2 = self.wanted.decel_mps2, occurrence.decel_mps2
        return not span or decel_mps2 is None or span[0] - DECEL_SLACK_MPS2 <= decel_mps2 <= span[1] + DECEL_SLACK_MPS2

    def _occurrences(self, behaviour: Behaviour, after: int) -> Iterator[Occurrence]:
        if behaviour in JUNCTION_BEHAVIOURS:
            yield from self._turns(Turn(behaviour))
        elif behaviour == Behaviour.STAND or self.wanted.type == ActorType.OBSTACLE:
            if self.track.travelled_m[-1] > 0.05:
                raise Contradicted("it moved")
            yield Occurrence(after + 1)
        elif behaviour == Behaviour.FOLLOW_LANE:
            yield from self._lane_keeping(after + 1)
        elif behaviour in (Behaviour.BRAKE, Behaviour.STOP):
            yield from self._slowings(for_good=behaviour == Behaviour.STOP)
        elif behaviour == Behaviour.WRONG_WAY:
            yield from self._wrong_ways()
        elif behaviour in (Behaviour.WALK_ALONG, Behaviour.WALK_ACROSS):
            yield from self._walks(across=behaviour == Behaviour.WALK_ACROSS)
        else:
            yield from self._lane_changes(behaviour)

    def _turns(self, turn: Turn) -> Iterator[Occurrence]:
        transit = self.setting.place and self.track.transit(self.setting.place)
        if transit and transit.turn:
            if transit.turn != turn:
                raise Contradicted(f"it made a {transit.turn}")
            yield Occurrence(transit.enters)

    def _lane_keeping(self, begins: int) -> Iterator[Occurrence]:
        track, place, steps = self.track, self.setting.place, self.wanted.behaviours
        if begins >= len(track.points):
            return
        is_last = steps[-1] == Behaviour.FOLLOW_LANE and steps.count(Behaviour.FOLLOW_LANE) == 1
        ends = min((change.begins for change in track.lane_changes if change.begins >= begins), default=None)
        if is_last and ends is not None:
            raise Contradicted("it changed lane")
        if place and JUNCTION_BEHAVIOURS.isdisjoint(steps):
            transit = track.transit(place)
            turn = transit and transit.turn
            if turn and turn != Turn.STRAIGHT and place.kind != RoadKind.MERGE:
                raise Contradicted(f"it made a {turn}")
            if is_last and not turn and self.wanted.position in ARMS:
                return
        lanes = [visit.lane for visit in track.visits if visit.step <= begins]
        if lanes and track.travelled_m[-1 if ends is None else ends] - track.travelled_m[begins] >= LEAST_MOVE_M:
            here = self.setting.lanes.lines[lanes[-1]].offsets(track.points[begins : begins + 1])
            if (track.directions[begins] / here.direction[0]).real > 0:
                yield Occurrence(begins)

    def _lane_changes(self, behaviour: Behaviour) -> Iterator[Occurrence]:
        for change in self.track.lane_changes:
            was_in, is_in = (
                self.setting.in_lane(lane, self.track, change.crosses) for lane in (change.old, change.new)
            )
            fits = {
                Behaviour.CHANGE_LEFT: change.side > 0,
                Behaviour.CHANGE_RIGHT: change.side < 0,
                Behaviour.CUT_OUT: was_in and not is_in,
                Behaviour.CUT_IN: is_in and not was_in and self.setting.ahead_m(self.track, change.crosses) > 0,
            }
            if fits[behaviour]:
                yield Occurrence(change.begins)

    def _slowings(self, for_good: bool) -> Iterator[Occurrence]:
        speeds_mps = self.track.speeds_mps
        decels_mps2 = -np.diff(speeds_mps) / STEP_S
        moving = np.flatnonzero(speeds_mps > RESTING_MPS)
        if not len(moving):
            return
        least_mps2 = min(HARD_MPS2, self.wanted.decel_mps2[0]) if self.wanted.decel_mps2 else HARD_MPS2
        least_mps2 = max(least_mps2 - DECEL_SLACK_MPS2, 0.1)
        if for_good:
            if len(speeds_mps) - moving[-1] > RESTING_STEPS:
                begins, ends = [spell for spell in _spells(decels_mps2 > 0) if spell[0] <= moving[-1]][-1]
                # It may follow a braking at once, so it is dated by its last moment.
                is_alone = Behaviour.BRAKE not in self.wanted.behaviours
                yield Occurrence(begins if is_alone else ends, float(decels_mps2[begins:ends].max()))
            return
        for begins, ends in _spells(decels_mps2 >= least_mps2):
            drives_on = moving[-1] > ends or self.wanted.behaviours[-1] == Behaviour.STOP
            if drives_on and speeds_mps[begins] - speeds_mps[ends] >= min(2.0, 0.3 * speeds_mps[begins]):
                yield Occurrence(begins, float(np.median(decels_mps2[begins:ends])))

    def _wrong_ways(self) -> Iterator[Occurrence]:
        track, line = self.track, self.setting.line
        offsets = line.offsets(track.points)
        towards = ((track.directions / offsets.direction).real < -0.7) & np.isfinite(offsets.left_m)
        towards &= offsets.along_m > line.offsets(self.setting.ego.points).along_m
        swerves = self.wanted.position == Position.OPPOSITE
        for begins, ends in _spells(towards & offsets.inside if swerves else towards):
            if track.travelled_m[ends - 1] - track.travelled_m[begins] >= LEAST_MOVE_M:
                near = [change.begins for change in track.lane_changes if swerves and change.begins <= begins]
                yield Occurrence(near[-1] if near else begins)

    def _walks(self, across: bool) -> Iterator[Occurrence]:
        track, lanes = self.track, self.setting.lanes
        strides = np.diff(track.points) / lanes.all.directions[lanes.nearest_open_road(track.points[:-1])]
        sideways = np.abs(strides.imag) > np.abs(strides.real)
        counted_m = np.abs(strides.imag) * (lanes.off_road_m(track.points[:-1]) < 0) if across else np.abs(strides.real)
        walking = np.flatnonzero(np.abs(strides) > 0)
        # A pause does not end a walk; a turn does.
        turns = np.flatnonzero(np.diff(sideways[walking])) + 1
        for begins, ends in pairwise([0, *turns.tolist(), len(walking)] if len(walking) else []):
            leg = walking[begins:ends]
            if sideways[leg[0]] == across and counted_m[leg].sum() >= (LEAST_CROSSING_M if across else LEAST_MOVE_M):
                yield Occurrence(int(leg[0]))
