"""Finds the runs of lanes on which right of way matters, whether or not the map declares a junction there."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import shapely

from leade_ray.arrays import Floats
from leade_ray.roads.model import Lane
from leade_ray.roads.polyline import apart_rad, end_heading_rad, linestrings, start_heading_rad, turning_rad

CORRIDOR_M = 2.6  # the width that a car sweeps
HEADROOM_M = 3.0
LONGEST_CONNECTOR_M = 80.0  # outside a declared junction, longer lanes that cross are taken to be a flyover
SHALLOWEST_CROSSING_RAD = math.radians(15)


@dataclass(eq=False)
class Chain:
    """The unbranched run of lanes that becomes one movement."""

    lanes: list[Lane]

    @property
    def approaches(self) -> list[str]:
        return self.lanes[0].predecessors

    @property
    def exits(self) -> list[str]:
        return self.lanes[-1].successors

    @property
    def junction(self) -> str | None:
        return self.lanes[0].junction

    @cached_property
    def points(self) -> Floats:
        return np.concatenate([self.lanes[0].centerline, *(lane.centerline[1:] for lane in self.lanes[1:])])

    @cached_property
    def length_m(self) -> float:
        return sum(lane.length_m for lane in self.lanes)

    @cached_property
    def turning_rad(self) -> float:
        return turning_rad(self.points)

    @cached_property
    def heading_in_rad(self) -> float:
        return start_heading_rad(self.points)

    @cached_property
    def heading_out_rad(self) -> float:
        return end_heading_rad(self.points)


def find_chains(lanes: dict[str, Lane]) -> list[Chain]:
    inner = {lane.id for lane in lanes.values() if lane.junction is not None}
    undeclared = _crossing(lanes) | _merging(lanes, inner)
    inner |= undeclared | _branches(lanes, undeclared)

    def follower(lane: Lane) -> Lane | None:
        if len(lane.successors) == 1 and lane.successors[0] in inner:
            successor = lanes[lane.successors[0]]
            if len(successor.predecessors) == 1 and successor.junction == lane.junction:
                return successor
        return None

    followers = {name: follower(lanes[name]) for name in inner}
    continued = {lane.id for lane in followers.values() if lane}
    chains = []
    for lane in lanes.values():
        if lane.id in inner and lane.id not in continued:
            run = [lane]
            while successor := followers[run[-1].id]:
                run.append(successor)
            chains.append(Chain(run))
    return chains


def is_stub(chain: Chain, lanes: dict[str, Lane]) -> bool:
    """An approach that only fans out, or an exit that only gathers, which a junction's outline happens to cover."""
    before, after = (
        sum(lanes[name].junction == chain.junction for name in names) for names in (chain.approaches, chain.exits)
    )
    return chain.junction is not None and min(before, after) == 0 and max(before, after) > 1


def _crossing(lanes: dict[str, Lane]) -> set[str]:
    """Lanes outside declared junctions that cross another at its own level."""
    short = [lane for lane in lanes.values() if lane.length_m < LONGEST_CONNECTOR_M]
    free = [index for index, lane in enumerate(short) if lane.junction is None]
    if not free:
        return set()
    lines = linestrings([lane.centerline for lane in short])
    found = set()
    for first, second in shapely.STRtree(lines).query(lines[free], "crosses").T.tolist():
        one, other = short[free[first]], short[second]
        if one.id in found or other.id in one.successors + one.predecessors or _share_an_end(one, other):
            continue
        pair = lines[[free[first], second]]
        point = shapely.points(shapely.get_coordinates(shapely.intersection(*pair))[0])
        (heading, height), (other_heading, other_height) = (
            _heading_and_height(lane, dist_m)
            for lane, dist_m in zip((one, other), shapely.line_locate_point(pair, point), strict=True)
        )
        angle = apart_rad(heading, other_heading)
        if min(angle, math.pi - angle) > SHALLOWEST_CROSSING_RAD and not abs(height - other_height) > HEADROOM_M:
            found.add(one.id)
    return found


def _share_an_end(one: Lane, other: Lane) -> bool:
    return bool({*one.predecessors} & {*other.predecessors} or {*one.successors} & {*other.successors})


def _heading_and_height(lane: Lane, dist_m: float) -> tuple[float, float]:
    index = int(lane.distances_m[1:-1].searchsorted(dist_m))
    height = math.nan if lane.heights_m is None else float(np.interp(dist_m, lane.distances_m, lane.heights_m))
    return start_heading_rad(lane.centerline[index:]), height


def _merging(lanes: dict[str, Lane], declared: set[str]) -> set[str]:
    """The last lanes of approaches that run into one lane, or that come from apart to run side by side."""
    found = set()
    for lane in lanes.values():
        for names in combinations(lane.predecessors, 2):
            if not declared.issuperset(names):
                found |= _while_touching(lanes, *names)
        for beside in lane.right:
            if len(lane.predecessors) == len(lanes[beside].predecessors) == 1:
                one, other = lanes[lane.predecessors[0]], lanes[lanes[beside].predecessors[0]]
                if declared.isdisjoint((one.id, other.id)) and _come_from_apart(one, other):
                    found |= {one.id, other.id}
    return found - declared


def _start_gap_m(one: Lane, other: Lane) -> float:
    return float(shapely.distance(shapely.points(one.centerline[0]), shapely.linestrings(other.centerline)))


def _come_from_apart(one: Lane, other: Lane) -> bool:
    if one is other or other.id in one.right or one.id in other.left:
        return False
    shorter, longer = sorted((one, other), key=lambda lane: lane.length_m)
    return _start_gap_m(shorter, longer) > (shorter.widths_m.max() + longer.widths_m.max()) / 2 + 1


def _while_touching(lanes: dict[str, Lane], *names: str) -> set[str]:
    """Both lanes, and those before them for as long as a car on one would still be in the other's way."""
    runs = [[lanes[name]] for name in names]
    for _ in range(20):
        shorter, longer = sorted(runs, key=lambda run: sum(lane.length_m for lane in run))
        first = shorter[-1]
        if len(first.predecessors) != 1 or min(_start_gap_m(first, lane) for lane in longer) > CORRIDOR_M:
            break
        before = lanes[first.predecessors[0]]
        if before.junction is not None or len(before.successors) != 1:
            break
        shorter.append(before)
    return {lane.id for run in runs for lane in run}


def _branches(lanes: dict[str, Lane], undeclared: set[str]) -> set[str]:
    """The other ways out of the same approach lanes, such as a right turn that crosses nothing."""
    return {
        sibling
        for name in undeclared
        for approach in lanes[name].predecessors
        for sibling in lanes[approach].successors
        if lanes[sibling].length_m < LONGEST_CONNECTOR_M
    }
