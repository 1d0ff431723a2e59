"""Apollo on the built-in simulator, against the double."""

import cmath
import json
import time

import numpy as np
import pytest

from leade_ray.drivers.apollo import link
from leade_ray.drivers.apollo.schema import CHASSIS, CLOCK, OBSTACLES, POSE, ROUTE_REQUEST
from leade_ray.errors import InfrastructureError
from tests.apollo.helpers import (
    ALONGSIDE,
    PARKED,
    apollo_double,
    apollo_options,
    assert_is_trouble,
    judged,
    on_the_straight,
    opened,
    run,
)
from tests.worlds import VEHICLE, at, batch_of, crossroads, lane, lights, motion_of, straight, terrain_of

UTM = 587_000 + 4_141_000j


@pytest.mark.parametrize("version", [7, 9])
def test_the_ego_follows_the_plans_through_a_turn(version):
    terrain = crossroads()
    with apollo_double(terrain, version=version) as double:
        batch = batch_of(terrain, at("west_in->135", 6.0), "north_out->10")
        traces = run("apollo", apollo_options(double), batch, terrain)
    row, _ = judged(traces, terrain)
    assert (row["status"], row["violation"]) == ("ok", None) and row["destination_distance_m"] <= 2
    assert not double.complaints and not double.dropped
    x_m, y_m, _, _ = motion_of(traces)
    for plan, reached in zip(double.plans[1 - x_m.size :], (x_m + 1j * y_m)[0, 1:], strict=True):
        axle = next(point.path_point for point in plan.trajectory_point if point.relative_time > 0.05)
        assert abs(complex(axle.x, axle.y) + cmath.rect(1.4235, axle.theta) - reached) < 0.1


def test_a_run_starts_from_the_true_state_with_no_history():
    terrain = straight(origin=UTM)
    batch = on_the_straight(ALONGSIDE, terrain=terrain, time_limit_s=0.3)
    with apollo_double(terrain, version=8) as double:
        for _ in range(2):  # the second rig knows nothing of the first one's clock
            with opened("apollo", apollo_options(double), terrain) as rig:
                traces = [rig.run(batch), rig.run(batch)]
    assert not double.complaints
    frames = zip(double.messages(OBSTACLES), double.messages(CHASSIS), strict=True)
    runs = [(*frame.perception_obstacle, chassis) for frame, chassis in frames if frame.perception_obstacle][-6:]
    assert [chassis.driving_mode for _, chassis in runs] == [0, 1, 1] * 2  # Apollo replans until it is engaged
    assert runs[0][0].id != runs[3][0].id and runs[3][0].timestamp - runs[2][0].timestamp > 10
    assert [seen.position.x for seen, _ in runs[3:]] == pytest.approx(motion_of(traces[1])[0][1, :3], abs=0.002)


def test_in_real_time_a_second_takes_a_second_and_late_plans_are_borne():
    with apollo_double(mock=False) as double:
        double.on_step = lambda run, step: step in (4, 5)
        began_s = time.time()
        traces = run("apollo", apollo_options(double, max_lag_s=30), on_the_straight(time_limit_s=1.0))
    stamps = [pose.header.timestamp_sec for pose in double.messages(POSE)[-10:]]
    assert np.diff(stamps) == pytest.approx(0.1, abs=1e-5) and began_s < stamps[0] < stamps[-1] < time.time()
    assert judged(traces)[0]["status"] == "ok" and CLOCK.name not in double.received
    assert motion_of(traces)[3][0].min() > 9.0  # braking for want of a plan would cost 1.2 m/s in two steps


def test_in_real_time_a_run_that_loses_its_plans_is_tried_again():
    with apollo_double(mock=False) as double:
        double.on_step = lambda run, step: run == 0 and 2 < step < 14
        run("apollo", apollo_options(double), on_the_straight(time_limit_s=1.5))
    assert len(double.received[ROUTE_REQUEST.name]) > 1


def test_a_finding_keeps_what_prediction_and_planning_said():
    with apollo_double(straight(1), faults=["blind"]) as double:
        traces = run("apollo", apollo_options(double), on_the_straight(PARKED, terrain=straight(1)), straight(1))
    row, tables = judged(traces, straight(1))
    assert (row["violation"], row["fault"]) == ("collision", "ego")
    notes = {note["name"]: json.loads(note["value"]) for note in tables["notes"].to_pylist() if note["t_s"] == 2}
    assert (notes["prediction 1"]["x_m"], notes["prediction 1"]["after_s"]) == ([60] * 3, [0, 4, 8])  # it was right
    assert (notes["planning"]["decision"], notes["planning"]["objects"]) == ("cruise", {})  # and went unheeded
    assert notes["trajectory"]["x_m"][-1] > 60
    assert {notes[name]["bytes"] > 100 for name in ("/apollo/planning", "/apollo/prediction")} == {True}


def test_whole_messages_may_be_left_out():
    with apollo_double() as double:
        traces = run("apollo", apollo_options(double, messages_every_s=0), on_the_straight(ALONGSIDE, time_limit_s=0.2))
    notes = {note.name: note.value for note in traces.notes[int(traces.batch.ids[0])]}
    assert notes.keys() == {"trajectory", "planning", "prediction 1"}
    assert notes["planning"]["objects"] == {"1": ["yield"]}


@pytest.mark.parametrize(("faults", "green_at_s", "passes"), [([], 0, True), ([], 9, False), (["no lights"], 0, False)])
def test_apollo_passes_only_a_light_that_it_is_told_is_green(faults, green_at_s, passes):
    terrain = crossroads("signal")
    scene = {"signals": lights("west", green_at_s), "time_limit_s": 4}
    with apollo_double(terrain, faults=faults) as double:
        batch = batch_of(terrain, at("west_in->135", 5.0), "east_out->10", **scene)
        traces = run("apollo", apollo_options(double), batch, terrain)
    if faults:
        assert_is_trouble(traces, "which we report green", terrain)
    else:
        assert (motion_of(traces)[0][0, -1] + VEHICLE.length_m / 2 > -10) == passes


def test_an_emergency_stop_is_driving_and_a_nan_is_the_drivers_error():
    with apollo_double(faults=["estop"]) as double, opened("apollo", apollo_options(double)) as rig:
        assert motion_of(rig.run(on_the_straight(time_limit_s=1.0)))[3][0, -1] == pytest.approx(10 - 6, abs=0.01)
        double.faults = set()
        double.on_step = lambda run, step: double.faults.update(["NaN"] * (step > 1))
        row, _ = judged(rig.run(on_the_straight()))
    assert row["status"] == "driver_error" and "NaN" in row["error"]


@pytest.mark.parametrize(
    ("settings", "options", "words"),
    [
        ({"faults": ["no prediction"]}, {"timeout_s": 0.2}, "nor did prediction answer"),
        ({"faults": ["no planning"]}, {"timeout_s": 1}, "planning is not started or has crashed"),
        ({"mock": False}, {"clock": "mock"}, "needs clock_mode: MODE_MOCK"),
        ({}, {"clock": "real"}, "set clock: mock"),
    ],
)
def test_an_unfit_apollo_is_given_no_scenario(settings, options, words):
    with apollo_double(**settings) as double, pytest.raises(InfrastructureError, match=words):
        opened("apollo", apollo_options(double, **options))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("no router", "are external_command and old_routing_adapter running"),
        ("no _vrf", "one with no _vrf fields"),
        ("extra signal", "'signal_99', which our map lacks"),
        ("Sim Control", "'SimControl' also tells Apollo where the ego is"),
    ],
)
def test_why_the_ego_never_moves_is_a_status(monkeypatch, fault, words):
    monkeypatch.setattr(link, "RESEND_S", 0.1)
    with apollo_double(faults=[fault]) as double:
        traces = run("apollo", apollo_options(double, timeout_s=1), on_the_straight())
    assert_is_trouble(traces, words)
    assert fault != "no router" or len(double.received[ROUTE_REQUEST.name]) > 2  # asked again


def two_lanes(first_m, middle="middle"):
    spots = {"right": [0, first_m], middle: [first_m, 50], "last": [50, 500]}
    return terrain_of([
        lane(name, ends, successors=[following] * bool(following))
        for (name, ends), following in zip(spots.items(), [middle, "last", None], strict=True)
    ])  # fmt: skip


@pytest.mark.parametrize(
    ("version", "theirs", "words"),
    [
        (8, crossroads, "Apollo found no route"),
        (9, lambda: two_lanes(30, "other"), "takes lane 'other', which ours lacks"),
        (9, lambda: two_lanes(35), "its lane right runs to 35.0 m, and ours to 30.0 m"),
    ],
)
def test_another_map_is_noticed(version, theirs, words):
    ours = two_lanes(30)
    with apollo_double(theirs(), version=version) as double:
        traces = run("apollo", apollo_options(double), batch_of(ours, at("right->20", 5.0), "last->20"), ours)
    assert_is_trouble(traces, words, ours)


def test_halting_short_of_a_dead_end_is_no_violation():
    with apollo_double() as double:
        traces = run("apollo", apollo_options(double), batch_of(straight(), at("right->496.4"), "right->499.9"))
    assert_is_trouble(traces, "ends its route before the ego arrives")


def test_a_bridge_that_dies_once_costs_nothing_but_time():
    with apollo_double() as double, opened("apollo", apollo_options(double)) as rig:
        undisturbed = rig.run(on_the_straight(ALONGSIDE, time_limit_s=1.0))
        double.on_step = lambda run, step: (run, step) == (1, 5) and double.drop_clients()
        assert rig.run(undisturbed.batch).hashes() == undisturbed.hashes()
        double.on_step = lambda run, step: step == 5 and double.drop_clients()
        assert_is_trouble(rig.run(undisturbed.batch), "the connection was lost")
        double.on_step = lambda run, step: double.close()
        with pytest.raises(InfrastructureError, match="Apollo's bridge at"):  # the rig is down: no result
            rig.run(undisturbed.batch)
    assert not double.dropped and not double.complaints


def test_sensed_perception_hides_what_is_out_of_range():
    far = {"type": "car", "start": at("right->400")}
    for perception, expected in (("ground_truth", 2), ("sensed", 1)):
        with apollo_double() as double:
            run(
                "apollo",
                apollo_options(double, perception=perception),
                on_the_straight(ALONGSIDE, far, time_limit_s=0.6),
            )
        assert len(double.messages(OBSTACLES)[-1].perception_obstacle) == expected
