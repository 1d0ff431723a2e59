"""The public maps and the default town, against their truth files and against what their pictures show."""

import csv
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import shapely

import leade_ray
from leade_ray.roads.load import load_map

# Places by kind, model-labelled from plots: intersections, T-junctions, roundabouts, merges.
OPENDRIVE = {
    "5g_living_lab_A39_Wolfsburg-West": (0, 0, 0, 2),
    "Town01": (0, 12, 0, 0),
    "Town03": (7, 14, 1, 0),
    "Town04": (9, 9, 0, 6),
    "Town10HD": (1, 8, 0, 0),
    "borregasave": (2, 0, 0, 0),
    "e6mini": (0, 0, 0, 0),
    "e6mini-lht": (0, 0, 0, 0),
    "fabriksgatan": (1, 0, 0, 0),
    "multi_intersections": (2, 3, 0, 0),
    "poly3_and_border_record": (0, 0, 0, 0),
    "road_straight_curve_junction": (1, 0, 0, 0),
    "roundabout": (0, 0, 1, 0),
    "soderleden": (0, 0, 0, 1),
}
APOLLO = {
    "autonomou_stuff": (1, 4, 0, 0),
    "borregas_ave": (2, 0, 0, 0),
    "cube_town": (0, 2, 0, 0),
    "san_francisco": (51, 29, 0, 0),
    "shalun": (6, 8, 1, 0),
}
load_once = cache(load_map)


@pytest.fixture(params=[*OPENDRIVE, *APOLLO, "town"])
def network(request):
    if request.param == "town":
        return load_once(Path(leade_ray.__file__).parent / "data" / "town.xodr")
    file = f"opendrive/{request.param}.xodr" if request.param in OPENDRIVE else f"apollo/{request.param}"
    return load_once(request.getfixturevalue("shared_data") / "maps" / file)


@pytest.mark.parametrize("name", OPENDRIVE)
def test_lanes_match_the_truth_file(shared_data, name):
    folder = shared_data / "maps" / "opendrive"
    lines = {}
    for lane in load_once(folder / f"{name}.xodr").lanes.values():
        road, _, number = lane.id.rsplit("_", 2)
        lines.setdefault((road, number), []).append(shapely.LineString(lane.centerline))
    rows = list(csv.DictReader((folder / f"{name}.truth.csv").read_text().splitlines()))
    assert len(rows) == 200
    heading_errors = []
    for row in rows:
        point = shapely.Point(float(row["x"]), float(row["y"]))
        line = min(lines[row["road_id"], row["lane_id"]], key=point.distance)
        assert line.distance(point) < 0.10, row
        at = line.project(point)
        (x0, y0), (x1, y1) = (line.interpolate(max(at + step, 0)).coords[0] for step in (-0.5, 0.5))
        heading_errors.append(abs(np.angle(complex(x1 - x0, y1 - y0) * np.exp(-1j * float(row["heading"])))))
    assert np.median(heading_errors) < 0.04
    assert max(heading_errors) < np.pi / 4


@pytest.mark.parametrize("name", OPENDRIVE)
def test_links_are_mutual_and_their_ends_meet(shared_data, name):
    lanes = load_once(shared_data / "maps" / "opendrive" / f"{name}.xodr").lanes
    for lane in lanes.values():
        assert (np.diff(lane.distances_m) > 0).all()
        assert all(lane.id in lanes[other].right for other in lane.left)
        for successor in (lanes[other] for other in lane.successors):
            assert successor.predecessors.count(lane.id) == 1
            assert np.hypot(*(lane.centerline[-1] - successor.centerline[0])) <= 0.5


def test_places_are_the_ones_on_the_picture(network):
    kinds = Counter(place.kind for place in network.places)
    found = tuple(kinds[kind] for kind in ("intersection", "t_junction", "roundabout", "merge"))
    assert found == {**OPENDRIVE, **APOLLO, "town": (4, 9, 1, 1)}[network.name]
    for place in network.places:
        assert all(max(passage.from_arm, passage.to_arm) < len(place.arm_bearings_rad) for passage in place.passages)


def lines_of(network):
    return [
        shapely.LineString(np.concatenate([network.lanes[name].centerline for name in movement.lanes]))
        for movement in network.movements
    ]


def test_conflicts_mirror_each_other_and_lie_beyond_the_hold(network):
    mirror = {"has_way": "gives_way", "gives_way": "has_way", "first_come": "first_come"}
    assert max(Counter(name for m in network.movements for name in m.lanes).values(), default=1) == 1
    for index, movement in enumerate(network.movements):
        for conflict in movement.conflicts:
            other = network.movements[conflict.other]
            (back,) = (listed for listed in other.conflicts if listed.other == index)
            assert (back.priority, back.from_m) == (mirror[conflict.priority], conflict.other_from_m)
            assert movement.hold_m < conflict.from_m < conflict.to_m
            if movement.control == other.control == "signal" and movement.turn == other.turn == "cross":
                assert movement.phase != other.phase or conflict.merges


def test_movements_that_cross_are_in_conflict(network):
    lines = lines_of(network)
    if not lines:
        return
    for one, other in shapely.STRtree(lines).query(lines, "crosses").T:
        ends = shapely.union(lines[one].boundary, lines[other].boundary)
        first, second = (network.lanes[network.movements[index].lanes[0]] for index in (one, other))
        if lines[one].intersection(lines[other]).distance(ends) > 3 and first.predecessors != second.predecessors:
            assert other in [conflict.other for conflict in network.movements[one].conflicts], (first.id, second.id)


def test_a_waiting_car_is_clear_of_crossing_traffic_and_crosswalks(network):
    lines = lines_of(network)
    crosswalks = shapely.union_all([shapely.MultiPoint(c.outline).convex_hull for c in network.crosswalks])
    for passage in (passage for place in network.places for passage in place.passages):
        movement, approach = network.movements[passage.movement], network.lanes[passage.entry]
        if movement.hold_m >= 0:
            bumper = lines[passage.movement].interpolate(movement.hold_m)
        elif -movement.hold_m < approach.length_m:
            bumper = shapely.LineString(approach.centerline).interpolate(movement.hold_m)
        else:
            continue
        assert not crosswalks.contains(bumper), movement
        assert all(lines[conflict.other].distance(bumper) > 2.3 for conflict in movement.conflicts), movement


def test_one_lane_has_one_control(network):
    for place in network.places:
        for one, other in combinations(place.passages, 2):
            first, second = network.movements[one.movement], network.movements[other.movement]
            if one.entry == other.entry:
                assert (first.control, first.phase, first.hold_m) == (second.control, second.phase, second.hold_m)
