"""Reads an OpenDRIVE file into a survey."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from leade_ray.errors import InputError
from leade_ray.roads.model import Problem, Survey
from leade_ray.roads.opendrive.elements import BrokenElement
from leade_ray.roads.opendrive.lanes import make_lanes
from leade_ray.roads.opendrive.links import link_lanes
from leade_ray.roads.opendrive.road import Road
from leade_ray.roads.opendrive.signs import read_furniture
from leade_ray.roads.opendrive.speeds import set_speed_limits
from leade_ray.xml_text import parse_xml

MOST_POINTS = 10_000_000  # about one for each metre of lane


def read_opendrive(path: Path) -> Survey:
    root = parse_xml(path.read_bytes(), path, "OpenDRIVE")
    roads: dict[str, Road] = {}
    problems: list[Problem] = []

    def leave_out(road_id: str, error: BrokenElement) -> None:
        problems.append(Problem(f"road {road_id}", f"left out: {error}"))

    for element in root.iterchildren("road"):
        road_id = element.get("id", "")
        try:
            if not road_id or road_id in roads:
                raise BrokenElement(f"line {element.sourceline}: its id is missing or already taken")
            roads[road_id] = Road(element)
        except BrokenElement as error:
            leave_out(road_id, error)
    if sum(road.point_count for road in roads.values()) > MOST_POINTS:
        raise InputError(f"{path}: the map is past the limit of about {MOST_POINTS // 1000:,} km of lanes")
    for road in list(roads.values()):
        try:
            with np.errstate(all="ignore"):  # overflow ends as a broken road
                road.sample()
        except BrokenElement as error:
            leave_out(roads.pop(road.id).id, error)

    usable = list(roads.values())
    lanes = make_lanes(usable)
    if not lanes:
        cause = f" ({problems[0].element} is {problems[0].cause})" if problems else ""
        raise InputError(f"{path}: the map has no usable driving lane{cause}")
    problems += link_lanes(roads, root.findall("junction"), lanes)
    furniture = read_furniture(usable)
    problems += furniture.problems + set_speed_limits(usable, furniture.speed_signs, lanes)
    # Exporters often leave the rule off connecting roads, so ordinary roads decide.
    rules = [road.left_hand for road in usable if road.junction is None]
    left_hand = 2 * sum(rules) > len(rules)
    # Mending a link may have shortened a lane.
    stop_lines = [replace(line, dist_m=min(line.dist_m, lanes[line.lane].length_m)) for line in furniture.stop_lines]
    return Survey(lanes, stop_lines, furniture.crosswalks, list(dict.fromkeys(problems)), left_hand)
