"""The oracles, on traces made from kinematics alone."""

import pytest

from tests.verdict.cases import CASES, LAWFUL, ahead, ego
from tests.verdict.staging import Mover, stage, through
from tests.worlds import crossroads, straight


@pytest.mark.parametrize("name", CASES)
def test_verdict(name):
    run, fault, kind, words = CASES[name]
    row = run()["scenarios"].to_pylist()[0]
    assert (row["fault"], (row["violation_type"] or "")[: len(kind)]) == (fault, kind), row["reason"]
    assert words in row["reason"]


@pytest.mark.parametrize("name", LAWFUL)
def test_lawful_driving_is_no_violation(name):
    row = LAWFUL[name]()["scenarios"].to_pylist()[0]
    assert (row["violation"], row["passed"]) == (None, True), row["reason"]


def test_a_scenario_is_filed_under_its_collision_though_speeding_came_first():
    tables = stage(straight(), ego(20), ahead("car", 100, 0))
    kinds = [event["kind"] for event in tables["events"].to_pylist() if event["fault"] == "ego"]
    assert sorted(kinds) == ["collision", "speeding"]
    assert tables["scenarios"]["violation"].to_pylist() == ["collision"]


def test_an_ego_fault_violation_outranks_a_collision_that_is_not_its_fault():
    row = stage(straight(), ego(18), ahead("car", -45, 26))["scenarios"].to_pylist()[0]
    assert (row["violation"], row["fault"], row["min_distance_m"]) == ("speeding", "ego", 0)


def test_straying_across_a_side_road_is_not_running_its_stop_sign():
    astray = through("ego", "west", "cross", 40, 8)
    astray.shifts = ((0.5, 3, -5), (6, 2, 5))
    events = stage(crossroads("minor_stop"), astray, duration_s=10)["events"].to_pylist()
    assert [event["kind"] for event in events if event["fault"]] == ["off_road"]


def test_measures_agree_with_a_hand_calculation():
    # The gap closes at 5 m/s from 45.3 m; from 6 s the ego sheds that at 5 m/s2, which takes a further 2.5 m.
    tables = stage(straight(), ego(12, (6, -5, 7)), ahead("car", 50, 7))
    row, gap_m = tables["scenarios"].to_pylist()[0], 50 - (4.933 + 4.5) / 2
    assert row["min_distance_m"] == pytest.approx(gap_m - 30 - 2.5, abs=0.02)
    assert row["min_ttc_s"] == pytest.approx((gap_m - 30) / 5, abs=0.05)
    assert row["destination_distance_m"] == pytest.approx(0, abs=0.01)
    (braking,) = [event for event in tables["events"].to_pylist() if event["kind"] == "harsh_braking"]
    assert (braking["t_s"], braking["value"]) == pytest.approx((6.3, 5.0), abs=0.11)


@pytest.mark.parametrize(("offset_m", "gaps"), [(-2.3, [0.345]), (-2.6, [])])
def test_a_gap_under_half_a_metre_is_a_near_miss(offset_m, gaps):
    events = stage(straight(), ego(10), ahead("car", 50, 0, offset_m=offset_m))["events"].to_pylist()
    assert [event["value"] for event in events if event["kind"] == "near_miss"] == pytest.approx(gaps, abs=0.01)


def test_contact_between_two_steps_is_a_collision():
    # At 90 m/s the motorcycle is clear on one side at 1.0 s, and clear on the other at 1.1 s.
    bullet = Mover("motorcycle", [50 - 200j, 50 + 2000j], 200 - 94.5, 90)
    row = stage(straight(), ego(0), bullet, duration_s=2)["scenarios"].to_pylist()[0]
    assert row["violation"] == "collision"
    assert row["violation_t_s"] == pytest.approx((94.5 - 1.1 - 1.055) / 90, abs=0.002)


def test_the_timeline_lists_lanes_and_lights_in_order():
    events = LAWFUL["waits for green"]()["events"].to_pylist()
    assert [e["detail"] for e in events if e["kind"] == "lane_entry"] == ["west_in", "west_cross", "east_out"]
    assert [(e["t_s"], e["detail"]) for e in events if e["kind"] == "signal_change"] == [
        (0, "red west"),
        (6, "green west"),
    ]
