"""Junctions drawn by hand, with no help from a map format."""

import cmath
import math
from collections import Counter

import numpy as np
import pytest

from leade_ray.roads.model import Crosswalk, Lane, StopLine, Survey
from leade_ray.roads.network import build_network

EAST, NORTH, WEST, SOUTH = 0, 90, 180, 270


def survey_of(paths, junction=None, left_hand=False):
    """Lanes through complex points, linked where they meet. Names with a `>` are inside the junction."""
    lanes = {}
    for name, path in paths.items():
        path = np.array(path, complex)
        points, widths = np.column_stack([path.real, path.imag]), np.full(len(path), 3.5)
        lanes[name] = Lane(name, points, widths, 14.0, junction=junction if ">" in name else None)
    for lane in lanes.values():
        for other in lanes.values():
            if np.allclose(lane.centerline[-1], other.centerline[0]):
                lane.successors.append(other.id)
                other.predecessors.append(lane.id)
    return Survey(lanes, left_hand_traffic=left_hand)


def star(arms, junction="j", left_hand=False, island=False):
    side, edge = (-2j if left_hand else 2j), (22 if island else 12)
    out = {arm: cmath.rect(1, math.radians(arm)) for arm in arms}
    paths, t = {}, np.linspace(0, 1, 30)
    for arm, unit in out.items():
        paths[f"in{arm}"] = [(120 + side) * unit, (edge + side) * unit]
        paths[f"out{arm}"] = [(edge - side) * unit, (120 - side) * unit]
        for other in set(arms) - {arm}:
            a, d = (edge + side) * unit, (edge - side) * out[other]
            b, c = a - 6 * unit, d - 6 * out[other]
            curve = (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d
            ring = 14 * unit * np.exp(1j * np.radians(20 + t * ((other - arm) % 360 - 40)))
            paths[f"{arm}>{other}"] = [a, *ring, d] if island else curve
    return survey_of(paths, junction, left_hand)


def build(survey, **signs):
    survey.stop_lines += [StopLine(lane, kind, lane, 105.0) for lane, kind in signs.items()]
    return build_network(survey, "drawn", "")


def movement(network, name):
    return next(movement for movement in network.movements if name in movement.lanes)


def priority(network, name, other):
    found = [c for c in movement(network, name).conflicts if other in network.movements[c.other].lanes]
    return found[0].priority if found else None


@pytest.mark.parametrize("junction", ["j", None])
def test_a_crossroads_is_found_whether_declared_or_not(junction):
    network = build(star([EAST, NORTH, WEST, SOUTH], junction))
    (place,) = network.places
    assert (place.kind, len(place.arm_bearings_rad)) == ("intersection", 4)
    assert Counter(passage.turn for passage in place.passages) == {"cross": 4, "turn_left": 4, "turn_right": 4}
    assert movement(network, "270>180").turn == "turn_left"
    assert priority(network, "270>90", "0>180") == "gives_way"  # the other comes from the right
    assert priority(network, "270>180", "90>270") == "gives_way"  # across oncoming traffic
    assert priority(network, "270>180", "90>180") == "gives_way"
    assert priority(network, "270>90", "90>270") is None
    assert priority(network, "270>90", "270>0") is None


def test_left_hand_traffic_mirrors_the_rules():
    network = build(star([EAST, NORTH, WEST, SOUTH], left_hand=True))
    assert priority(network, "270>90", "0>180") == "has_way"
    assert priority(network, "270>0", "90>270") == "gives_way"


def test_a_conflict_covers_the_crossing_and_little_more():
    network = build(star([EAST, NORTH, WEST, SOUTH]))
    (conflict,) = (c for c in movement(network, "270>90").conflicts if network.movements[c.other].lanes == ["0>180"])
    assert 14 - 2.6 - 0.8 < conflict.from_m <= 14 - 2.55  # the lines cross 14 m in
    assert 14 + 2.55 <= conflict.to_m < 14 + 2.6 + 0.8


def test_the_stem_of_a_tee_gives_way_unless_signs_say_otherwise():
    network = build(star([EAST, WEST, SOUTH]))
    assert network.places[0].kind == "t_junction"
    assert priority(network, "270>0", "180>0") == "gives_way"
    assert priority(build(star([EAST, WEST, SOUTH]), in180="give_way"), "270>0", "180>0") == "has_way"


def test_stop_signs():
    network = build(star([EAST, NORTH, WEST, SOUTH]), in0="stop_sign", in90="stop_sign")
    assert priority(network, "0>180", "270>90") == "gives_way"
    assert priority(network, "0>180", "90>270") == "first_come"
    assert (movement(network, "0>180").control, movement(network, "0>180").hold_m) == ("stop_sign", pytest.approx(-3))


@pytest.mark.parametrize(("arms", "phases"), [([0, 90, 180, 270], 2), ([0, 180, 270], 2), ([0, 120, 240], 3)])
def test_one_light_puts_every_arm_under_signals(arms, phases):
    network = build(star(arms), in0="signal")
    assert {(m.control, m.phase_count) for m in network.movements} == {("signal", phases)}
    phase = {int(m.lanes[0].split(">")[0]): m.phase for m in network.movements}
    assert all((phase[a] == phase[b]) == (abs(a - b) in (0, 180)) for a in arms for b in arms)


def test_cars_wait_before_a_crosswalk():
    survey = star([EAST, WEST, SOUTH])
    survey.crosswalks.append(Crosswalk("x", np.array([[13.0, -5], [17, -5], [17, 5], [13, 5]])))
    assert movement(build(survey), "0>180").hold_m == pytest.approx(-5.5)


def test_a_bend_is_no_place_and_no_turn():
    network = build(star([EAST, NORTH]))
    assert not network.places
    assert [(m.turn, m.conflicts) for m in network.movements] == [("cross", [])] * 2


def test_one_big_junction_round_an_island_is_a_roundabout():
    network = build(star([EAST, NORTH, WEST, SOUTH], island=True))
    assert [(place.kind, len(place.arm_bearings_rad)) for place in network.places] == [("roundabout", 4)]
    assert priority(network, "0>180", "270>90") == "gives_way"  # at a crossroads it would have the way


@pytest.mark.parametrize("ramp_y", [-20, 20])
def test_a_ramp_gives_way_where_lanes_merge_with_no_junction(ramp_y):
    t = np.linspace(0, 1, 40)
    ramp = -100 + 100 * t + 1j * ramp_y * (1 - t) ** 2
    network = build(
        survey_of({"a": [-200, -100], "main": [-100, 0], "b": [ramp[0] - 50, ramp[0]], "ramp": ramp, "on": [0, 99]})
    )
    assert [(p.kind, [way.turn for way in p.passages]) for p in network.places] == [("merge", ["cross"] * 2)]
    assert priority(network, "ramp", "main") == "gives_way"
    assert movement(network, "ramp").conflicts[0].merges
    assert 55 < movement(network, "main").hold_m < 66  # the gap falls to 2.6 m at 64 m


def test_a_fork_is_no_place():
    assert not build(survey_of({"in": [-50, 0], "a": [0, 50], "b": [0, 50 - 9j]})).movements


@pytest.mark.parametrize(("half_m", "height_m", "conflicts"), [(20, 0, 2), (20, 6, 0), (200, None, 0)])
def test_a_flyover_is_no_crossing(half_m, height_m, conflicts):
    survey = survey_of({"under": [-half_m, half_m], "over": [-1j * half_m, 1j * half_m]})
    if height_m is not None:
        survey.lanes["under"].heights_m, survey.lanes["over"].heights_m = np.zeros(2), np.full(2, height_m)
    assert sum(len(m.conflicts) for m in build(survey).movements) == conflicts


def test_narrow_lanes_side_by_side_are_no_conflict():
    network = build(survey_of({"a>": [0, 30], "b>": [2.4j, 30 + 2.4j]}, "j"))
    assert [m.conflicts for m in network.movements] == [[], []]


def test_a_junction_that_covers_its_approaches_is_the_same_junction():
    survey = star([EAST, NORTH, WEST, SOUTH])
    for lane in survey.lanes.values():
        lane.junction = "j"
    covered, plain = build(survey), build(star([EAST, NORTH, WEST, SOUTH]))
    assert (covered.movements, covered.places) == (plain.movements, plain.places)
