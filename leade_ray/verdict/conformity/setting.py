"""The ego's road, as the frame in which positions are read."""

from dataclasses import dataclass

import numpy as np

from leade_ray.roads.model import Passage, Place, RoadKind
from leade_ray.scenario.requirement import (
    AHEAD,
    ARMS,
    LEFT_LANE,
    OWN_LANE,
    AbstractParticipant,
    ActorType,
    Behaviour,
    Position,
)
from leade_ray.verdict.conformity.lanes import Lanes, Line
from leade_ray.verdict.conformity.tracks import Track

AHEAD_M, BEHIND_M, ARM_M = 250.0, 150.0, 80.0
KERB_M, WIDEST_ROAD_M = 4.0, 30.0


@dataclass(frozen=True)
class Setting:
    lanes: Lanes
    ego: Track
    line: Line  # the lane in which the ego starts, continued both ways
    place: Place | None
    approach: Passage | None

    def ahead_m(self, other: Track, step: int) -> float:
        """Centre to centre, along the line."""
        along_m = self.line.offsets(np.array([self.ego.points[step], other.points[step]])).along_m
        return float(along_m[1] - along_m[0])

    def in_lane(self, lane: str, other: Track, step: int) -> bool:
        """Whether `lane`, abreast of the other at that step, is the ego's."""
        here = other.points[step : step + 1]
        beside = self.lanes.lines[lane].offsets(here)
        return bool(self.line.offsets(here - 1j * beside.left_m * beside.direction).inside[0])

    def holds(self, wanted: AbstractParticipant, other: Track) -> bool:
        """Whether the other starts at the wanted position."""
        position = wanted.position
        is_still = Behaviour.STAND in wanted.behaviours
        off_lanes = wanted.type in (ActorType.PEDESTRIAN, ActorType.OBSTACLE)
        if position in ARMS or (position == Position.OPPOSITE and self.place and self.place.kind != RoadKind.MERGE):
            return self._arm_is(position, other, drives=not (is_still or off_lanes))
        start = self.line.offsets(other.points[:1])
        left_m, is_ahead = start.left_m[0], self.ahead_m(other, 0) > 0
        if abs(left_m) > WIDEST_ROAD_M or is_ahead != (position in AHEAD or position == Position.OPPOSITE):
            return False
        if position in OWN_LANE:
            return bool(start.inside[0])
        side = 1 if position in LEFT_LANE else -1
        if position == Position.OPPOSITE:
            side = -1 if self.lanes.network.left_hand_traffic else 1
        if left_m * side < start.half_width_m[0] - 0.5:
            return False
        if (off_lanes or is_still) and self._at_kerb(other, side * 1j * start.direction[0]):
            return True
        if not other.visits or other.visits[0].step > 0 or wanted.type == ActorType.PEDESTRIAN:
            return False
        own = self.lanes.lines[other.visits[0].lane].offsets(other.points[:1])
        runs_with = (own.direction[0] / start.direction[0]).real
        if position == Position.OPPOSITE:
            return bool(runs_with < -0.7)
        between_m = abs(left_m - own.left_m[0]) - own.half_width_m[0] - start.half_width_m[0]
        return bool(not off_lanes and runs_with > 0.7 and abs(between_m) < 1.0)

    def _at_kerb(self, other: Track, outwards: complex) -> bool:
        here_m, farther_m = self.lanes.off_road_m(other.points[0] + np.array([0, 1.5 * outwards]))
        return bool(here_m < KERB_M and max(here_m, farther_m) > 0)

    def _arm_is(self, position: Position, other: Track, drives: bool) -> bool:
        if not self.place or not self.approach:
            return False
        found = self._arm_driven(other, self.place) if drives else self._arm_beside(other, self.place)
        if found is None or found[0] == self.approach.from_arm:
            return False
        if self.place.kind == RoadKind.MERGE:  # its approaches run side by side, so bearings say little
            left_m = self.line.offsets(self.lanes.lines[found[1]].points[-10:]).left_m[0]
            return bool(left_m > 0) == (position == Position.LEFT_ARM)
        bearings_rad = self.place.arm_bearings_rad
        left_deg = np.angle(-np.exp(1j * (bearings_rad[found[0]] - bearings_rad[self.approach.from_arm])), deg=True)
        if position == Position.OPPOSITE:
            return bool(abs(left_deg) < 50)
        return bool(left_deg > 30 if position == Position.LEFT_ARM else left_deg < -30)

    def _arm_driven(self, other: Track, place: Place) -> tuple[int, str] | None:
        entries = {passage.entry: passage.from_arm for passage in place.passages}
        driven = other.lane_ids
        for lane in driven + (self.lanes.follow(driven[-1], BEHIND_M, entries) if driven else []):
            if lane in entries:
                return entries[lane], lane
            if any(owner is place for owner, _ in self.lanes.passages.get(lane, ())):
                break  # it starts inside the place
        return None

    def _arm_beside(self, other: Track, place: Place) -> tuple[int, str] | None:
        mouths = {(passage.from_arm, passage.entry, False) for passage in place.passages}
        mouths |= {(passage.to_arm, passage.exit, True) for passage in place.passages}
        apart_m, arm, lane = min(
            (np.abs(self.lanes.lines[each].points - other.points[0]).min(), arm, mouth)
            for arm, mouth, out in mouths
            for each in [mouth, *self.lanes.follow(mouth, ARM_M - self.lanes.network.lanes[mouth].length_m, (), out)]
        )
        return (arm, lane) if apart_m < 2 * KERB_M else None
