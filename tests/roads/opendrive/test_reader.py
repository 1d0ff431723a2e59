import copy
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import leade_ray
from leade_ray.errors import InputError
from leade_ray.roads.load import load_map

ONWARD = '<link><successor id="-1"/></link>'


def leads_to(road, contact="start"):
    return f'<link><successor elementType="road" elementId="{road}" contactPoint="{contact}"/></link>'


def one_way(xodr, name, link=-1, **options):
    lane = xodr.lane(-1, inside=f'<link><successor id="{link}"/></link>')
    return xodr.road(name, sections=xodr.section(left="", right=lane), **options)


def test_left_hand_traffic_reverses_lanes_and_their_sides(xodr):
    sections = xodr.section(left=xodr.lane(1) + xodr.lane(2))
    network = xodr.load(xodr.road(sections=sections, attributes='rule="LHT"'))
    inner = network.lanes["1_0_1"]
    assert network.left_hand_traffic
    assert inner.centerline[0, 0] < inner.centerline[-1, 0]
    assert (inner.left, inner.right) == (["1_0_2"], [])


def test_links_pass_through_sections_too_short_to_be_lanes(xodr):
    sections = "".join(xodr.section(s, "", xodr.lane(-1, inside=ONWARD)) for s in (0, 50, 50, 50.001))
    network = xodr.load(xodr.road(sections=sections))
    assert {name: lane.successors for name, lane in network.lanes.items()} == {"1_0_-1": ["1_3_-1"], "1_3_-1": []}
    assert not network.problems


def test_a_tapering_lane_ends_beside_its_neighbour(xodr):
    closing = xodr.lane(-1, inside=ONWARD) + xodr.lane(-2, 'a="4" b="-0.08"', inside=ONWARD)
    network = xodr.load(xodr.road(sections=xodr.section(0, "", closing) + xodr.section(50, "")))
    assert (network.lanes["1_0_-2"].successors, network.lanes["1_0_-2"].left) == ([], ["1_0_-1"])
    assert not network.problems


@pytest.mark.parametrize(
    ("x", "y", "linked", "cause"),
    [(100.2, 0, True, None), (102, 0, True, "closed"), (98, 0, True, "closed"), (100, 3, False, "3.00 m apart")],
)
def test_gaps_are_closed_or_their_links_dropped(xodr, x, y, linked, cause):
    network = xodr.load(one_way(xodr, "1", inside=leads_to("2")), one_way(xodr, "2", x=x, y=y))
    first, second = network.lanes.values()
    assert bool(first.successors) == linked
    assert (np.hypot(*(first.centerline[-1] - second.centerline[0])) <= 0.5) == linked
    assert [cause in problem.cause for problem in network.problems] == ([True] if cause else [])


def test_a_link_to_an_oncoming_lane_is_replaced_by_the_one_that_continues(xodr):
    network = xodr.load(one_way(xodr, "1", link=1, inside=leads_to("2")), xodr.road("2", x=100))
    assert network.lanes["1_0_-1"].successors == ["2_0_-1"]
    assert ["directions disagree" in problem.cause for problem in network.problems] == [True, False]


@pytest.mark.parametrize(
    ("record", "mps"),
    [
        ('<type s="0" type="town"><speed max="25" unit="mph"/></type>', 11.176),
        ('<type s="0" type="town"><speed max="36" unit="km/h"/></type>', 10),
        ('<type s="0" type="town"><speed max="12"/></type>', 12),
        ('<type s="0" type="motorway"><speed max="no limit"/></type>', 130 / 3.6),
        ('<type s="0" type="motorway"><speed max="undefined"/></type>', 120 / 3.6),
        ('<signals><signal id="s" s="5" type="274" value="72" orientation="+"/></signals>', 20),
        ("", 50 / 3.6),
    ],
)
def test_speed_limits(xodr, record, mps):
    assert xodr.load(xodr.road(inside=record)).lanes["1_0_-1"].speed_limit_mps == pytest.approx(mps)


def test_a_sign_holds_in_later_sections_and_on_unmarked_roads(xodr):
    sections = "".join(xodr.section(s, "", xodr.lane(-1, inside=ONWARD)) for s in (0, 30, 60))
    marks = '<type s="0"><speed max="30"/></type><signals><signal id="s" s="25" type="274" value="36"/></signals>'
    network = xodr.load(xodr.road(sections=sections, inside=marks + leads_to("2")), one_way(xodr, "2", x=100))
    assert [lane.speed_limit_mps for lane in network.lanes.values()] == pytest.approx([30, 10, 10, 10])


def test_signals_follow_orientation_validity_and_references(xodr):
    signals = """<signals>
        <signal id="stop" s="10" type="206" orientation="-"/>
        <signal id="walk" s="90" type="1000002" dynamic="yes" orientation="+"/>
        <signal id="light" s="99" type="1000001" dynamic="yes"><validity fromLane="0" toLane="0"/></signal>
        <signalReference id="light" s="80" orientation="-"><validity fromLane="-1" toLane="-1"/></signalReference>
    </signals>"""
    lines = xodr.load(xodr.road(inside=signals)).stop_lines
    assert [(line.id, line.kind, line.lane, round(line.dist_m)) for line in lines] == [
        ("stop", "stop_sign", "1_0_1", 90),
        ("light", "signal", "1_0_-1", 80),
    ]


def test_a_crosswalk_is_turned_with_its_road(xodr):
    crosswalk = '<objects><object id="x" type="crosswalk" s="50" t="0" length="4" width="10"/></objects>'
    outline = xodr.load(xodr.road(hdg=np.pi / 2, inside=crosswalk)).crosswalks[0].outline
    assert [*outline.min(axis=0), *outline.max(axis=0)] == pytest.approx([-5, 48, 5, 52])


@pytest.mark.parametrize(
    "fault",
    [{"length": "NaN"}, {"length": 1e12}, {"x": "east"}, {"shape": ""}, {"shape": '<arc curvature="1e9"/>'}],
)
def test_a_broken_road_is_named_and_left_out(xodr, fault):
    network = xodr.load(xodr.road("good"), xodr.road("bad", y=50, **fault))
    assert list(network.lanes) == ["good_0_1", "good_0_-1"]
    assert [problem.element for problem in network.problems] == ["road bad"]
    with pytest.raises(InputError, match=r"small\.xodr.*no usable driving lane.*road bad"):
        xodr.load(xodr.road("bad", **fault))


@pytest.mark.parametrize("entity", ['"expanded"', 'SYSTEM "other.txt"'])
def test_entities_are_never_expanded(xodr, entity):
    with pytest.raises(InputError, match=r"(?i)entit"):
        xodr.load(xodr.road("&name;"), prolog=f"<!DOCTYPE OpenDRIVE [<!ENTITY name {entity}>]>")


def test_maps_past_the_limits_are_refused(xodr):
    with pytest.raises(InputError, match="past the limit"):
        xodr.load(*(xodr.road(str(n), y=10 * n, length=99_000) for n in range(60)))
    with pytest.raises(InputError, match="lanes start near"):
        xodr.load(*(xodr.road(str(n), length=5) for n in range(501)))


@pytest.mark.parametrize(("text", "cause"), [("", "XML"), ("<OpenDRIVE><road>", "line 1"), ("<osm/>", "<osm>")])
def test_other_files_are_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "map.xodr").write_text(text)
    with pytest.raises(InputError, match=rf"map\.xodr.*{cause}"):
        load_map(tmp_path / "map.xodr")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_encodings_and_namespaces_change_nothing(xodr, tmp_path, encoding):
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
    text = f'{declaration}<OpenDRIVE xmlns="urn:opendrive">{xodr.road("路")}</OpenDRIVE>'
    (tmp_path / "map.xodr").write_text(text, encoding)
    network = pickle.loads(pickle.dumps(load_map(str(tmp_path / "map.xodr"))))
    assert list(network.lanes) == ["路_0_1", "路_0_-1"]


def test_loading_does_not_import_numba():
    check = "import sys, leade_ray.roads.load; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=Path(leade_ray.__file__).parents[1]).returncode == 0


def mutate(root, rng):
    element = rng.choice([element for element in root.iter(etree.Element) if element is not root])
    action = rng.random()
    if action < 0.15:
        element.getparent().remove(element)
    elif action < 0.25:
        element.addnext(copy.deepcopy(element))
    elif element.attrib and action < 0.4:
        del element.attrib[rng.choice(element.keys())]
    elif element.attrib:
        values = [
            "",
            "nan",
            "inf",
            "-1",
            "0",
            "1",
            "2",
            "1e-300",
            "1e-8",
            "1e4",
            "1e14",
            "-1e9",
            "1e308",
            "text",
            "end",
        ]
        element.set(rng.choice(element.keys()), rng.choice(values))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["fabriksgatan", "soderleden", "road_straight_curve_junction"])
def test_mutated_maps_load_or_are_refused(shared_data, tmp_path, name):
    original = etree.parse(shared_data / "maps" / "opendrive" / f"{name}.xodr").getroot()
    rng, loaded = random.Random(name), 0
    for _ in range(25):
        root = copy.deepcopy(original)
        for _ in range(20):
            mutate(root, rng)
        (tmp_path / "map.xodr").write_bytes(etree.tostring(root))
        try:
            network = load_map(tmp_path / "map.xodr")
        except InputError:
            continue
        loaded += 1
        for lane in network.lanes.values():
            assert np.isfinite(lane.centerline).all() and (np.diff(lane.distances_m) > 0).all()
            assert 0 < lane.speed_limit_mps < np.inf
    assert loaded > 20
