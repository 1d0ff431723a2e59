"""The default town, judged by the OpenDRIVE schema, by pyxodr and by our own reader."""

import runpy
from collections import Counter
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest
from lxml import etree
from pyxodr.road_objects.network import RoadNetwork
from scipy.sparse.csgraph import connected_components

from leade_ray.roads.load import load_map

ROOT = Path(__file__).parents[2]
TOWN = ROOT / "leade_ray" / "data" / "town.xodr"


@pytest.fixture(scope="module")
def lanes():
    roads = RoadNetwork(str(TOWN), resolution=0.25).get_roads()
    return [lane for road in roads for part in road.lane_sections for lane in part.lanes if lane.type == "driving"]


def test_the_shipped_file_is_what_the_script_writes():
    assert runpy.run_path(str(ROOT / "scripts" / "make_town.py"))["town_xodr"]() == TOWN.read_bytes()


def test_it_is_valid_opendrive_1_7():
    schema = distribution("scenariogeneration").locate_file("schemas/opendrive_17_core.xsd")
    etree.XMLSchema(file=str(schema)).assertValid(etree.parse(TOWN))


def test_every_lane_reaches_every_other_without_a_lane_change(lanes):
    links = np.array([[other in lane.traffic_flow_successors for other in lanes] for lane in lanes])
    assert connected_components(links, connection="strong")[0] == 1


def test_lanes_join_without_a_gap_or_a_kink(lanes):
    for lane in lanes:
        for successor in lane.traffic_flow_successors:
            before, end = lane.traffic_flow_line[-2:, :2] @ [1, 1j]
            start, after = successor.traffic_flow_line[:2, :2] @ [1, 1j]
            assert abs(start - end) < 0.05
            assert abs(np.angle((after - start) / (end - before))) < 0.05


def test_no_turn_is_tighter_than_seven_metres():
    assert max(abs(float(value)) for value in etree.parse(TOWN).xpath("//arc/@curvature")) == pytest.approx(1 / 7)


def test_it_has_every_kind_of_place_and_control(lanes):
    town = load_map(TOWN)
    assert not town.problems
    assert len(town.lanes) == len(lanes)
    found = Counter(
        (place.kind, *sorted({town.movements[passage.movement].control for passage in place.passages}))
        for place in town.places
    )
    assert found == {
        ("intersection", "signal"): 2,
        ("intersection", "stop_sign"): 1,
        ("intersection", "none"): 1,
        ("t_junction", "signal"): 2,
        ("t_junction", "none", "stop_sign"): 6,
        ("t_junction", "none"): 1,
        ("roundabout", "none"): 1,
        ("merge", "none"): 1,
    }
    assert sum(line.kind == "give_way" for line in town.stop_lines) == 5
    assert all(town.lanes[line.lane].length_m - line.dist_m < 4.1 for line in town.stop_lines)
