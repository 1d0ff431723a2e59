"""Works out movements, conflicts and places from lane geometry and links alone, so it serves every map format."""

import math
from collections import Counter

from leade_ray.errors import InputError
from leade_ray.roads.chains import Chain, find_chains, is_stub
from leade_ray.roads.conflicts import find_overlaps
from leade_ray.roads.controls import Markings, set_controls
from leade_ray.roads.junctions import Junction, find_junctions
from leade_ray.roads.model import (
    Conflict,
    Movement,
    Passage,
    Place,
    RoadKind,
    RoadNetwork,
    Survey,
    TrafficControl,
    Turn,
)
from leade_ray.roads.polyline import wrapped
from leade_ray.roads.priority import RightOfWay

STRAIGHT_RAD = math.radians(40)
MOST_LANES_AT_A_SPOT = 500
U_TURN_RAD = math.radians(150)


def build_network(survey: Survey, name: str, digest: str) -> RoadNetwork:
    lanes, left_hand = survey.lanes, survey.left_hand_traffic
    _refuse_piles(survey, name)
    chains = find_chains(lanes)
    overlaps = find_overlaps(chains)
    contested = {index for overlap in overlaps for index in (overlap.one, overlap.other)}
    kept = [chain for index, chain in enumerate(chains) if index in contested or not is_stub(chain, lanes)]
    if len(kept) < len(chains):
        chains, overlaps = kept, find_overlaps(kept)
    junctions = find_junctions(lanes, chains, overlaps, left_hand)
    markings = Markings(survey, chains)
    movements = [
        Movement([lane.id for lane in chain.lanes], _turn(chain.turning_rad), TrafficControl.NONE, hold_m=0.0)
        for chain in chains
    ]
    places = []
    for junction in junctions:
        if junction.flowing:
            for index in junction.chains:
                if movements[index].turn is not Turn.U_TURN:
                    movements[index].turn = Turn.STRAIGHT
        giving_way = set_controls(junction, chains, movements, markings)
        rules = RightOfWay(junction, lanes, chains, movements, giving_way, left_hand)
        for overlap in junction.overlaps:
            own, others = (overlap.from_m, overlap.to_m), (overlap.other_from_m, overlap.other_to_m)
            first, second = rules.decide(overlap)
            movements[overlap.one].conflicts.append(Conflict(overlap.other, *own, *others, first, overlap.merges))
            movements[overlap.other].conflicts.append(Conflict(overlap.one, *others, *own, second, overlap.merges))
        if junction.kind:
            places.append(_place(junction, junction.kind, chains))
    return RoadNetwork(
        name, digest, lanes, survey.stop_lines, survey.crosswalks, movements, places, survey.problems, left_hand
    )


def _refuse_piles(survey: Survey, name: str) -> None:
    """Lanes that start at one spot are compared in pairs, so a pile of them would take for ever."""
    spots = Counter((x // 10, y // 10) for x, y in (lane.centerline[0].tolist() for lane in survey.lanes.values()))
    for (x, y), count in spots.most_common(1):
        if count > MOST_LANES_AT_A_SPOT:
            raise InputError(
                f"map {name}: more than {MOST_LANES_AT_A_SPOT} lanes start near ({10 * x:.0f}, {10 * y:.0f})"
            )


def _turn(change_rad: float) -> Turn:
    if abs(change_rad) < STRAIGHT_RAD:
        return Turn.STRAIGHT
    return Turn.U_TURN if abs(change_rad) > U_TURN_RAD else Turn.LEFT if change_rad > 0 else Turn.RIGHT


def _place(junction: Junction, kind: RoadKind, chains: list[Chain]) -> Place:
    bearings = junction.arm_bearings_rad
    passages = []
    for way in junction.ways:
        change_rad = wrapped(bearings[way.exit.arm] - bearings[way.entry.arm] - math.pi)
        turn = Turn.STRAIGHT if kind is RoadKind.MERGE else _turn(change_rad)
        if kind is not RoadKind.ROUNDABOUT and kind is not RoadKind.MERGE and way.exit.lane in chains[way.chain].exits:
            turn = _turn(chains[way.chain].turning_rad)
        passages.append(Passage(way.entry.lane, way.exit.lane, way.entry.arm, way.exit.arm, turn, way.chain))
    declared = [chains[index].junction for index in junction.chains if chains[index].junction is not None]
    place_id = declared[0] if declared else f"at {chains[junction.chains[0]].lanes[0].id}"
    return Place(str(place_id), kind, (junction.centre.real, junction.centre.imag), bearings, passages)
