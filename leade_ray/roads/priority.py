"""Who goes first where two movements conflict."""

import math
from dataclasses import dataclass
from itertools import combinations

from leade_ray.roads.chains import Chain
from leade_ray.roads.conflicts import Overlap
from leade_ray.roads.controls import OPPOSITE_RAD
from leade_ray.roads.junctions import STEEPEST_MERGE_RAD, Junction
from leade_ray.roads.model import Lane, Movement, Priority, RoadKind, TrafficControl, Turn
from leade_ray.roads.polyline import apart_rad


@dataclass
class RightOfWay:
    """The rules at one junction. Each compares the two parties, so their answers always mirror each other."""

    junction: Junction
    lanes: dict[str, Lane]
    chains: list[Chain]
    movements: list[Movement]
    giving_way: set[int]
    left_hand: bool

    def decide(self, overlap: Overlap) -> tuple[Priority, Priority]:
        lead = self._lead(overlap)
        if lead == 0:
            return Priority.FIRST_COME, Priority.FIRST_COME
        return (Priority.HAS_WAY, Priority.GIVES_WAY) if lead > 0 else (Priority.GIVES_WAY, Priority.HAS_WAY)

    def _lead(self, overlap: Overlap) -> float:
        """Positive if the first chain has the way, negative if the second has."""
        one, other = overlap.one, overlap.other
        lead: float
        if all(self.movements[index].control is TrafficControl.STOP_SIGN for index in (one, other)):
            return 0
        if lead := self._sign_rank(one) - self._sign_rank(other):
            return lead
        if self.junction.kind is RoadKind.ROUNDABOUT:
            if lead := (other in self.junction.entries) - (one in self.junction.entries):
                return lead
            if not self.junction.ring and abs(lead_m := overlap.from_m - overlap.other_from_m) > 3:
                return lead_m  # whoever has come further is already circling
        a, b = self.chains[one], self.chains[other]
        angle = apart_rad(a.heading_in_rad, b.heading_in_rad)
        if self.junction.flowing and (lead := self._main_road_lead(a, b)):
            return lead
        if self.junction.kind is RoadKind.T_JUNCTION and (lead := self._on_stem(other) - self._on_stem(one)):
            return lead
        if angle > OPPOSITE_RAD:
            return self._turn_rank(one) - self._turn_rank(other)
        mirror = -1 if self.left_hand else 1
        if angle < STEEPEST_MERGE_RAD and self._arm(one) == self._arm(other):
            offset = b.points[0] - a.points[0]
            other_on_left = offset[1] * math.cos(a.heading_in_rad) - offset[0] * math.sin(a.heading_in_rad)
            straighter = (self.movements[one].turn is Turn.STRAIGHT) - (self.movements[other].turn is Turn.STRAIGHT)
            return straighter or mirror * float(other_on_left)
        return mirror * math.sin(a.heading_in_rad - b.heading_in_rad)

    def _sign_rank(self, index: int) -> int:
        return -2 if self.movements[index].control is TrafficControl.STOP_SIGN else -(index in self.giving_way)

    def _turn_rank(self, index: int) -> int:
        across = Turn.RIGHT if self.left_hand else Turn.LEFT
        return {Turn.STRAIGHT: 0, across: -2, Turn.U_TURN: -3}.get(self.movements[index].turn, -1)

    def _arm(self, index: int) -> int | None:
        return self.junction.entries[index].arm if index in self.junction.entries else None

    def _on_stem(self, index: int) -> bool:
        bearings = self.junction.arm_bearings_rad
        through = max(combinations(range(3), 2), key=lambda arms: apart_rad(bearings[arms[0]], bearings[arms[1]]))
        is_tee = apart_rad(bearings[through[0]], bearings[through[1]]) > OPPOSITE_RAD  # a Y has no through road
        return is_tee and self._arm(index) not in (*through, None)

    def _main_road_lead(self, a: Chain, b: Chain) -> float:
        """The main road has more lanes, else bends less, else is faster."""
        (abreast, bend, speed), (other_abreast, other_bend, other_speed) = self._stature(a), self._stature(b)
        straighter = other_bend - bend if abs(other_bend - bend) > math.radians(1) else 0
        return abreast - other_abreast or straighter or speed - other_speed

    def _stature(self, chain: Chain) -> tuple[int, float, float]:
        lane = self.lanes[chain.approaches[0]] if chain.approaches and chain.junction else chain.lanes[-1]
        abreast = [lane.id]
        for name in abreast:
            beside = self.lanes[name].left[:1] + self.lanes[name].right[:1]
            abreast += [other for other in beside if other not in abreast]
        return len(abreast), abs(chain.turning_rad), lane.speed_limit_mps
