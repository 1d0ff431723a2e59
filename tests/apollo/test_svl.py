"""Apollo on SVL, against the doubles."""

import numpy as np
import pytest

from leade_ray.drivers.apollo.schema import CONTROL_PAD, LIGHTS, OBSTACLES
from leade_ray.errors import InfrastructureError, InputError
from tests.apollo.helpers import (
    ALONGSIDE,
    assert_is_trouble,
    from_rest,
    judged,
    on_the_straight,
    opened,
    run,
    svl_doubles,
)
from tests.worlds import at, batch_of, crossroads, lights, motion_of


def test_dreamview_and_the_scene_are_set_up_once():
    with svl_doubles() as (apollo, svl, dreamview, options), opened("apollo-svl", options) as rig:
        for _ in range(2):
            traces = rig.run(from_rest(time_limit_s=0.2, environment={"rain": 0.5, "hour": 21}))
    status = dreamview.status
    assert (status["currentMode"], status["currentMap"]) == ("Mkz Standard Debug", "By Hand")
    assert [name for name, is_on in status["modules"].items() if not is_on] == ["Perception"]
    assert not dreamview.sim_control and not apollo.complaints and not apollo.dropped
    assert (svl.scene, svl.loads, svl.environment) == ("the-town", 1, {"rain": 0.5, "fog": 0, "hour": 21})
    assert judged(traces)[0]["status"] == "ok"


def test_the_trace_is_what_apollo_was_shown_with_svls_sizes():
    walker = {"type": "pedestrian", "start": at("right->90", offset_m=-5)}
    with svl_doubles() as (apollo, _, _, options):
        traces = run("apollo-svl", options, from_rest(ALONGSIDE, walker, time_limit_s=1.0))
    x_m, y_m, _, _ = motion_of(traces)
    shown = np.array([
        [complex(one.position.x, one.position.y) for one in frame.perception_obstacle]
        for frame in apollo.messages(OBSTACLES)[-10:]
    ])  # fmt: skip
    assert abs(shown.T - (x_m + 1j * y_m)[1:, 1:]).max() < 0.02
    assert traces.batch.actors["length_m"].tolist() == pytest.approx([4.7, 4.5, 0.5])
    assert {"trajectory", "planning", "prediction 2"} <= {note.name for note in traces.notes[int(traces.batch.ids[0])]}


@pytest.mark.parametrize(
    ("version", "faults", "moves"), [(7, [], True), (7, ["deaf to RESET"], False), (9, ["deaf to RESET"], True)]
)
def test_the_latched_emergency_stop_is_reset_or_reported(version, faults, moves):
    with svl_doubles(version=version, faults=faults) as (apollo, _, _, options):
        traces = run("apollo-svl", options, from_rest(time_limit_s=1.0 if moves else 20))
    if moves:
        assert motion_of(traces)[3][0, -1] > 0.1 and CONTROL_PAD.name in apollo.received
    else:
        assert_is_trouble(traces, "latched its emergency stop")


@pytest.mark.parametrize("stuck", [False, True])
def test_svls_lights_show_our_plan(stuck):
    terrain = crossroads("signal")
    batch = batch_of(terrain, at("west_in->110"), "east_out->10", signals=lights("west", 0.5), time_limit_s=3)
    with svl_doubles(terrain, stuck_lights=stuck) as (apollo, _, _, options):
        traces = run("apollo-svl", options, batch, terrain)
    if stuck:
        assert_is_trouble(traces, "Apollo is told that west is red while our plan has it green", terrain)
    else:
        told = [light.color for frame in apollo.messages(LIGHTS) for light in frame.traffic_light if light.id == "west"]
        assert told[-30:] == [1] * 5 + [3] * 25


def test_the_ego_starts_from_rest_and_the_store_says_so():
    batch = on_the_straight(speed_mps=0.5, time_limit_s=0.2)
    with svl_doubles() as (*_, options):
        traces = run("apollo-svl", options, batch)
    assert motion_of(traces)[3][0, 0] == traces.batch.actors["start_speed_mps"][0] == 0
    assert traces.runs.steps[0] == 8 and batch.actors["start_speed_mps"][0] == 0.5


def test_another_scene_is_noticed():
    with svl_doubles(shift=40j) as (*_, options):
        assert_is_trouble(run("apollo-svl", options, from_rest()), "its nearest lane is 40.0 m from ours")


def test_a_bridge_that_dies_is_reconnected_and_a_crashed_module_restarted():
    with svl_doubles() as (apollo, svl, dreamview, options):

        def crash(run, step):
            if (run, step) == (0, 5):
                dreamview.status["modules"]["Planning"] = False
                apollo.drop_clients()

        apollo.on_step = crash
        row, _ = judged(run("apollo-svl", options, from_rest(time_limit_s=1.0)))
    assert row["status"] == "ok" and dreamview.status["modules"]["Planning"] and svl.loads == 1


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"dreamview": {"map": "Shalun"}}, InfrastructureError, "it has no map 'Shalun', only Sunnyvale, "),
        ({"dreamview": {"modules": ["Routing", "Plannig"]}}, InfrastructureError, "has no module 'Plannig'"),
        ({"scene": None}, InputError, "give the id of SVL's scene"),
        ({"instances": {"endpoints": {"address": "a:1", "svll": "a:2"}}}, InputError, "did you mean 'svl'"),
    ],
)
def test_a_wrong_set_up_is_named(change, error, words):
    with svl_doubles() as (*_, options), pytest.raises(error, match=words):
        opened("apollo-svl", options | change)
