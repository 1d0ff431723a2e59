"""Gathers chains into junctions, and works out each one's arms and kind."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import shapely

from leade_ray.roads.chains import Chain
from leade_ray.roads.conflicts import Overlap
from leade_ray.roads.grouping import components
from leade_ray.roads.model import Lane, RoadKind
from leade_ray.roads.polyline import apart_rad, end_heading_rad, linestrings, start_heading_rad, wrapped
from leade_ray.roads.rings import circle_of, circles_an_island, find_rings

SAME_ARM_RAD = math.radians(30)
STEEPEST_MERGE_RAD = math.radians(50)
FLARE_M = 6.0
TIGHTEST_RAMP_RADIUS_M = 28.0
WIDEST_ROUNDABOUT_ARM_RAD = math.radians(75)


@dataclass(eq=False)
class Gate:
    """Where one lane enters or leaves a junction."""

    lane: str
    inbound: bool
    point: complex
    bearing_rad: float  # out of the junction
    arm: int = 0


@dataclass(eq=False)
class Way:
    entry: Gate
    exit: Gate
    chain: int  # the first on the way


@dataclass(eq=False)
class Junction:
    chains: list[int]
    overlaps: list[Overlap] = field(default_factory=list)
    ring: set[str] = field(default_factory=set)
    ways: list[Way] = field(default_factory=list)
    entries: dict[int, Gate] = field(default_factory=dict)  # for each chain that comes in from outside
    arm_bearings_rad: list[float] = field(default_factory=list)
    centre: complex = 0j
    kind: RoadKind | None = None
    flowing: bool = False  # a merge, fork or bend: roads run on, and nobody turns a corner


def find_junctions(
    lanes: dict[str, Lane], chains: list[Chain], overlaps: list[Overlap], left_hand: bool
) -> list[Junction]:
    owners = {lane.id: index for index, chain in enumerate(chains) for lane in chain.lanes}
    rings = [(ring, [owners[name] for name in ring if name in owners]) for ring in find_rings(lanes, left_hand)]
    ties: list[tuple[object, object]] = [(overlap.one, overlap.other) for overlap in overlaps]
    ties += [(members[0], member) for _, members in rings for member in members]
    ties += _ties(lanes, chains, owners)
    groups = components(range(len(chains)), ties)
    junctions = [Junction(group) for group in groups]  # type: ignore[arg-type]
    junction_of = {index: junction for junction in junctions for index in junction.chains}
    for overlap in overlaps:
        junction_of[overlap.one].overlaps.append(overlap)
    for ring, members in rings:
        if members:
            _add_ring(junction_of[members[0]], ring, lanes, chains)
    for junction in junctions:
        _find_ways(junction, lanes, chains)
        if junction.ways:
            _classify(junction, lanes, chains, left_hand)
    return junctions


def _add_ring(junction: Junction, ring: list[str], lanes: dict[str, Lane], chains: list[Chain]) -> None:
    """Any other lane that stays within the ring's circle belongs to it too."""
    centre, radii = circle_of(ring, lanes)
    junction.centre = complex(*centre)
    junction.ring.update(ring)
    onward = [name for index in junction.chains for name in chains[index].exits]
    for name in onward:
        if name not in junction.ring and np.hypot(*(lanes[name].centerline - centre).T).max() < radii.max() + 0.5:
            junction.ring.add(name)
            onward += lanes[name].successors


def _ties(lanes: dict[str, Lane], chains: list[Chain], owners: dict[str, int]) -> Iterator[tuple[object, object]]:
    """Chains belong together if the map says so, or if they start or end on one carriageway."""
    for index, chain in enumerate(chains):
        if chain.junction is not None:
            yield index, ("junction", chain.junction)
        for end, names in (("from", chain.approaches), ("to", chain.exits)):
            for name in names:
                yield index, (end, name)
                if chain.junction is None:
                    yield from (((end, name), (end, beside)) for beside in lanes[name].left + lanes[name].right)
        if chain.junction is None:
            last = chain.lanes[-1]
            yield from ((index, owners[beside]) for beside in last.left + last.right if beside in owners)


def _find_ways(junction: Junction, lanes: dict[str, Lane], chains: list[Chain]) -> None:
    inside = junction.ring | {lane.id for index in junction.chains for lane in chains[index].lanes}
    gates: dict[tuple[str, bool], Gate] = {}

    def gate(name: str, inbound: bool) -> Gate:
        if (name, inbound) not in gates:
            line = lanes[name].centerline
            bearing = wrapped(end_heading_rad(line) + math.pi) if inbound else start_heading_rad(line)
            gates[name, inbound] = Gate(name, inbound, complex(*line[-1 if inbound else 0]), bearing)
        return gates[name, inbound]

    for index in junction.chains:
        chain = chains[index]
        # A merging lane that starts at the edge of the map has to serve as its own approach.
        own_approach = [chain.lanes[-1].id] if not chain.approaches and chain.junction is None else []
        entries = [gate(name, True) for name in own_approach + [n for n in chain.approaches if n not in inside]]
        if not entries:
            continue
        junction.entries[index] = entries[0]
        reached = list(chain.exits)
        for name in reached:
            if name in inside:
                reached += [successor for successor in lanes[name].successors if successor not in reached]
            else:
                junction.ways += [Way(entry, gate(name, False), index) for entry in entries]
    junction.ways = list({(way.entry, way.exit): way for way in reversed(junction.ways)}.values())[::-1]


def _classify(junction: Junction, lanes: dict[str, Lane], chains: list[Chain], left_hand: bool) -> None:
    gates = list(dict.fromkeys([*junction.entries.values(), *(g for w in junction.ways for g in (w.entry, w.exit))]))
    if not junction.ring:
        junction.centre = sum(gate.point for gate in gates) / len(gates)
    if junction.ring or circles_an_island([chains[index] for index in junction.chains], left_hand):
        _set_arms(junction, _roundabout_arms(gates, lanes, junction.centre))
        junction.kind = RoadKind.ROUNDABOUT if len(junction.arm_bearings_rad) > 1 else None
        return

    aligned = [(a, b) for a, b in combinations(gates, 2) if _same_arm(a, b, lanes)]
    _set_arms(junction, components(gates, aligned))
    if len(junction.arm_bearings_rad) < 3 or _only_ramps(junction, chains):
        junction.flowing = True
        _classify_merge(junction, gates, lanes)
    elif _arms_meet(junction):
        junction.kind = RoadKind.T_JUNCTION if len(junction.arm_bearings_rad) == 3 else RoadKind.INTERSECTION


def _same_arm(a: Gate, b: Gate, lanes: dict[str, Lane]) -> bool:
    """They point the same way, or are the two directions of a road that flares out as it reaches the junction."""
    angle = apart_rad(a.bearing_rad, b.bearing_rad)
    if angle < SAME_ARM_RAD or a.inbound == b.inbound or abs(a.point - b.point) > 15:
        return angle < SAME_ARM_RAD
    ahead = [gate.point + cmath.rect(0.1, gate.bearing_rad) for gate in (a, b)]
    if abs(ahead[0] - ahead[1]) >= abs(a.point - b.point):
        return False
    lines = linestrings([lanes[gate.lane].centerline for gate in (a, b)])
    outward_m = []
    for gate in (a, b):
        length_m = lanes[gate.lane].length_m
        flare_m = min(FLARE_M, length_m / 2)
        outward_m.append(length_m - flare_m if gate.inbound else flare_m)
    return bool(shapely.distance(*shapely.line_interpolate_point(lines, outward_m)) < 0.6 * abs(a.point - b.point))


def _from_different_arms(junction: Junction, overlap: Overlap) -> bool:
    one, other = junction.entries.get(overlap.one), junction.entries.get(overlap.other)
    return one is None or other is None or one.arm != other.arm


def _only_ramps(junction: Junction, chains: list[Chain]) -> bool:
    """Every way is nearly straight or a wide curve, and oncoming traffic is never crossed."""
    for overlap in junction.overlaps:
        one, other = chains[overlap.one], chains[overlap.other]
        if apart_rad(one.heading_out_rad, other.heading_out_rad) > STEEPEST_MERGE_RAD and not overlap.merges:
            return False
    return all(
        abs(chains[index].turning_rad) < max(STEEPEST_MERGE_RAD, chains[index].length_m / TIGHTEST_RAMP_RADIUS_M)
        for index in junction.chains
    )


def _arms_meet(junction: Junction) -> bool:
    """False for a pure split, where traffic from one arm never has to mind traffic from another."""
    pairs = {(way.entry.arm, way.exit.arm) for way in junction.ways}
    joined = len({exit_arm for _, exit_arm in pairs}) < len(pairs)
    return joined or any(_from_different_arms(junction, overlap) for overlap in junction.overlaps)


def _carriageways(gates: list[Gate], lanes: dict[str, Lane]) -> list[list[Gate]]:
    def abreast(a: Gate, b: Gate) -> bool:
        return a.inbound == b.inbound and b.lane in lanes[a.lane].left + lanes[a.lane].right

    return components(gates, [(a, b) for a, b in combinations(gates, 2) if abreast(a, b) or abreast(b, a)])


def _classify_merge(junction: Junction, gates: list[Gate], lanes: dict[str, Lane]) -> None:
    """A merge has two carriageways that lead into one. Traffic the other way, if any, is no part of it."""
    roads = _carriageways(gates, lanes)
    road_of = {gate: index for index, road in enumerate(roads) for gate in road}
    feeders: dict[int, set[int]] = {}
    for way in junction.ways:
        feeders.setdefault(road_of[way.exit], set()).add(road_of[way.entry])
    joined = [way for way in junction.ways if len(feeders[road_of[way.exit]]) > 1]
    if joined:
        junction.kind, junction.ways = RoadKind.MERGE, joined
        used = sorted({road_of[gate] for way in joined for gate in (way.entry, way.exit)})
        _set_arms(junction, [roads[index] for index in used])
        junction.centre = sum(way.exit.point for way in joined) / len(joined)
        for index, road in enumerate(roads):
            for gate in road if index not in used else ():
                gate.arm = min(
                    range(len(used)), key=lambda arm: apart_rad(junction.arm_bearings_rad[arm], gate.bearing_rad)
                )


def _roundabout_arms(gates: list[Gate], lanes: dict[str, Lane], centre: complex) -> list[list[Gate]]:
    """Entries and exits flare apart, so each entry is paired with the exit that lies nearest round the ring."""
    for gate in gates:
        gate.bearing_rad = float(np.angle(gate.point - centre))
    roads = _carriageways(gates, lanes)
    spans = sorted(
        (apart_rad(_mean_bearing_rad(roads[a]), _mean_bearing_rad(roads[b])), a, b)
        for a, b in combinations(range(len(roads)), 2)
        if roads[a][0].inbound != roads[b][0].inbound
    )
    for span, a, b in spans:
        if span < WIDEST_ROUNDABOUT_ARM_RAD and all(len({gate.inbound for gate in roads[i]}) == 1 for i in (a, b)):
            roads[a], roads[b] = roads[a] + roads[b], []
    return [road for road in roads if road]


def _mean_bearing_rad(gates: list[Gate]) -> float:
    return math.atan2(sum(math.sin(g.bearing_rad) for g in gates), sum(math.cos(g.bearing_rad) for g in gates))


def _set_arms(junction: Junction, arms: list[list[Gate]]) -> None:
    arms = sorted(arms, key=_mean_bearing_rad)
    junction.arm_bearings_rad = [_mean_bearing_rad(arm) for arm in arms]
    for index, arm in enumerate(arms):
        for gate in arm:
            gate.arm = index
