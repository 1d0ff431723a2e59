"""Works out movements, conflicts and places from lane geometry and links alone, so it serves every map format."""

import math

from leade_ray.roads.chains import Chain, find_chains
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
U_TURN_RAD = math.radians(150)


def build_network(survey: Survey, name: str, digest: str) -> RoadNetwork:
    lanes, left_hand = survey.lanes, survey.left_hand_traffic
    chains = find_chains(lanes)
    junctions = find_junctions(lanes, chains, find_overlaps(chains), left_hand)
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
