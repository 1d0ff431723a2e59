"""What holds each movement, where it waits, and which phase of the lights it has."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import shapely

from leade_ray.roads.chains import CORRIDOR_M, Chain
from leade_ray.roads.junctions import Junction
from leade_ray.roads.model import Lane, Movement, RoadKind, StopLine, Survey, TrafficControl
from leade_ray.roads.polyline import apart_rad, linestrings

REACH_M = 30.0  # how far before a junction its stop lines may stand
MARGIN_M = 0.5
CAR_LENGTH_M = 5.0
OPPOSITE_RAD = math.radians(135)
MOST_PHASES = 3


class Markings:
    """Stop lines and crosswalks, looked up along a chain and the lanes that lead to it."""

    def __init__(self, survey: Survey, chains: list[Chain]) -> None:
        self.lanes = survey.lanes
        self.owned = {lane.id for chain in chains for lane in chain.lanes}
        self.stop_lines: dict[str, list[StopLine]] = defaultdict(list)
        for line in survey.stop_lines:
            self.stop_lines[line.lane].append(line)
        self.crossings = _crosswalk_spans(survey)

    def _along(self, chain: Chain) -> Iterator[tuple[Lane, float]]:
        """Lanes with the distance at which each starts."""
        start_m = 0.0
        for lane in chain.lanes:
            yield lane, start_m
            start_m += lane.length_m
        behind, seen = [(name, 0.0) for name in chain.approaches], set()
        for name, end_m in behind:
            if end_m > -REACH_M and name not in self.owned and name not in seen:
                seen.add(name)
                lane = self.lanes[name]
                yield lane, end_m - lane.length_m
                behind += [(before, end_m - lane.length_m) for before in lane.predecessors]

    def lines(self, chain: Chain, edge_m: float) -> list[tuple[float, StopLine]]:
        found = [(start + line.dist_m, line) for lane, start in self._along(chain) for line in self.stop_lines[lane.id]]
        return [(dist_m, line) for dist_m, line in found if dist_m > edge_m - REACH_M]

    def off_crosswalks(self, chain: Chain, hold_m: float) -> float:
        spans = [(at + a, at + b) for lane, at in self._along(chain) for a, b in self.crossings.get(lane.id, ())]
        for from_m, to_m in sorted(spans, reverse=True):
            if from_m - MARGIN_M < hold_m < to_m + CAR_LENGTH_M:
                hold_m = from_m - MARGIN_M
        return hold_m


def _crosswalk_spans(survey: Survey) -> dict[str, list[tuple[float, float]]]:
    spans: dict[str, list[tuple[float, float]]] = defaultdict(list)
    if survey.crosswalks:
        names = list(survey.lanes)
        lines = linestrings([lane.centerline for lane in survey.lanes.values()])
        areas = shapely.convex_hull(linestrings([crosswalk.outline for crosswalk in survey.crosswalks]))
        area_of, line_of = shapely.STRtree(lines).query(areas, "intersects")
        points, hits = shapely.get_coordinates(shapely.intersection(lines[line_of], areas[area_of]), return_index=True)
        distances: dict[int, list[float]] = defaultdict(list)
        located = shapely.line_locate_point(lines[line_of[hits]], shapely.points(points))
        for hit, dist_m in zip(hits.tolist(), located.tolist(), strict=True):
            distances[hit].append(dist_m)
        for hit, found in distances.items():
            spans[names[line_of[hit]]].append((min(found), max(found)))
    return spans


def set_controls(junction: Junction, chains: list[Chain], movements: list[Movement], markings: Markings) -> set[int]:
    """Sets control, hold and phase. Returns the movements that face a give-way sign."""
    clear_m = dict.fromkeys(junction.chains, math.inf)
    for overlap in junction.overlaps:
        for own, other, from_m in (
            (overlap.one, overlap.other, overlap.from_m),
            (overlap.other, overlap.one, overlap.other_from_m),
        ):
            if from_m == 0 and own in junction.entries and chains[own].approaches:
                from_m = -_reach_back_m(markings.lanes[junction.entries[own].lane], chains[other])
            clear_m[own] = min(clear_m[own], from_m - MARGIN_M)

    # An undeclared junction has no edge of its own: a long merging lane is free road up to its conflict.
    edges = {
        i: min(clear_m[i], 0.0 if chains[i].junction is not None or not junction.flowing else chains[i].length_m)
        for i in junction.chains
    }
    lines = {index: markings.lines(chains[index], edges[index]) for index in junction.chains}
    fans: dict[object, list[int]] = defaultdict(list)
    for index in junction.chains:
        fans[tuple(chains[index].approaches) or index].append(index)

    giving_way = set()
    for fan in fans.values():
        shared = [line for index in fan for line in lines[index]]
        # Cars from one lane wait at one line, whichever way they go on.
        hold_m = min(dist_m for dist_m, _ in shared) if shared else min(edges[index] for index in fan)
        if hold_m > 0 and shared and hold_m > min(chains[index].length_m for index in fan) / 2:
            hold_m = min(edges[index] for index in fan)  # a light on the far side marks no stop line
        hold_m = min(hold_m, *(clear_m[index] for index in fan))
        hold_m = min(markings.off_crosswalks(chains[index], hold_m) for index in fan)
        for index in fan:
            movement, holding = movements[index], [line for _, line in lines[index] or shared]
            kinds = {line.kind for line in holding}
            movement.hold_m = hold_m
            if "signal" in kinds:
                movement.control = TrafficControl.SIGNAL
                movement.signal_ids = list(dict.fromkeys(line.id for line in holding if line.kind == "signal"))
            elif "stop_sign" in kinds:
                movement.control = TrafficControl.STOP_SIGN
            elif "give_way" in kinds:
                giving_way.add(index)
    _complete_arms(junction, movements, giving_way)
    _set_phases(junction, movements)
    return giving_way


def _reach_back_m(approach: Lane, other: Chain) -> float:
    """How far back from its end an approach lane still lies in the other chain's way."""
    back_m = np.arange(0.0, min(approach.length_m, 3 * CAR_LENGTH_M), MARGIN_M)
    points = shapely.line_interpolate_point(shapely.linestrings(approach.centerline[::-1]), back_m)
    in_the_way = shapely.dwithin(points, shapely.linestrings(other.points), CORRIDOR_M)
    return float(back_m[-1 if in_the_way.all() else in_the_way.argmin()])


def _complete_arms(junction: Junction, movements: list[Movement], giving_way: set[int]) -> None:
    """Maps often tie a sign to one lane of its arm, or leave an arm of a signalled junction without a light."""
    signalled = any(movements[index].control is TrafficControl.SIGNAL for index in junction.chains)
    marked = [i for i in junction.entries if movements[i].control is not TrafficControl.NONE or i in giving_way]
    for index, gate in junction.entries.items():
        if index in marked:
            continue
        movement = movements[index]
        beside = [
            other
            for other in marked
            if junction.entries[other].arm == gate.arm
            and apart_rad(junction.entries[other].bearing_rad, gate.bearing_rad) < math.pi / 2
        ]
        if signalled and junction.kind is not RoadKind.ROUNDABOUT:
            movement.control = TrafficControl.SIGNAL
            movement.signal_ids = list(dict.fromkeys(name for other in beside for name in movements[other].signal_ids))
        elif any(movements[other].control is TrafficControl.STOP_SIGN for other in beside):
            movement.control = TrafficControl.STOP_SIGN
        elif any(other in giving_way for other in beside):
            giving_way.add(index)


def _set_phases(junction: Junction, movements: list[Movement]) -> None:
    lit = [index for index in junction.chains if movements[index].control is TrafficControl.SIGNAL]
    arm_of = {index: junction.entries[index].arm for index in lit if index in junction.entries}
    bearings = {junction.entries[index].arm: junction.entries[index].bearing_rad for index in arm_of}
    phases: list[tuple[int, ...]] = []
    unpaired = sorted(bearings)
    for pair in sorted(combinations(unpaired, 2), key=lambda pair: -apart_rad(bearings[pair[0]], bearings[pair[1]])):
        if apart_rad(bearings[pair[0]], bearings[pair[1]]) > OPPOSITE_RAD and all(arm in unpaired for arm in pair):
            phases.append(pair)
            unpaired = [arm for arm in unpaired if arm not in pair]
    phases += [(arm,) for arm in unpaired]
    phase_of = {arm: phase % MOST_PHASES for phase, arms in enumerate(phases) for arm in arms}
    for index in lit:
        movement = movements[index]
        if index in arm_of:
            movement.phase, movement.phase_count = phase_of[arm_of[index]], min(max(len(phases), 2), MOST_PHASES)
        else:  # already inside, or never entered: a second light here would stop cars in the middle
            movement.control, movement.signal_ids = TrafficControl.NONE, []
