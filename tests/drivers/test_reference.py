"""Small driving stories for the reference driver."""

import numpy as np
import pytest

from benchmarks.driver import random_routes
from leade_ray.data import TOWN
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.trace import ARRIVED
from leade_ray.verdict.judge import judge
from tests.worlds import LIMIT_MPS, VEHICLE, at, crossroads, lights, motion_of, simulate, straight


def drive(terrain, *args, **options):
    """The motion of a run that must end at the destination with no violation."""
    traces = simulate(terrain, *args, **options)
    assert (traces.runs.ending[0], judge(terrain, traces, VEHICLE).rows.violation[0]) == (ARRIVED, 0)
    return motion_of(traces)


def car(position, speed_mps=0.0, **more):
    return {"type": "car", "start": at(position, speed_mps), **more}


@pytest.mark.parametrize("driver", ["reference", "idm"])
def test_it_cruises_at_the_limit(driver):
    _, y, _, speed = drive(straight(), at("right->10"), "right->450", driver=driver)
    assert speed.max() == pytest.approx(LIMIT_MPS, abs=0.1) and np.abs(y).max() < 0.01


@pytest.mark.parametrize("driver", ["reference", "idm"])
def test_it_waits_for_green(driver):
    x, _, _, speed = drive(
        crossroads("signal"), at("west_in->80", 12), "east_out->40", signals=lights("west", 14), driver=driver
    )
    assert speed[0, 130] == 0 and -14 < x[0, 130] + 2.47 < -10


def test_it_slows_in_fog():
    assert drive(straight(), at("right->10"), "right->200", environment={"fog": 1})[3].max() < 12


def test_it_stops_for_a_leader_that_brakes_hard():
    actions = [{"kind": "brake", "at_s": 6, "decel_mps2": 8, "duration_s": 0.5}]
    x, *_ = drive(straight(1), at("right->10", 14), "right->300", car("right->40", 14, actions=actions))
    assert (x[1] - x[0]).min() > 4.75 + 1


def test_it_lets_a_car_by_before_changing_lane():
    x, y, *_ = drive(straight(), at("right->50", 8), "left->300", car("left->38", 15))
    assert (x[1] > x[0])[y[0] > 1].all()


@pytest.mark.parametrize(("speed_mps", "parked_at_m"), [(12, 120), (0, 21)])
def test_it_passes_a_parked_car_by_the_next_lane(speed_mps, parked_at_m):
    _, y, *_ = drive(straight(), at("right->10", speed_mps), "right->300", car(f"right->{parked_at_m}"))
    assert y[0].max() > 3


def test_it_borrows_the_oncoming_lane_once_that_is_clear():
    x, y, *_ = drive(straight(1), at("right->30", 8), "right->200", car("right->70"), car("oncoming->350", 12))
    assert y[0].max() > 2 and (x[2] < x[0])[y[0] > 1].all()


def test_it_yields_to_a_pedestrian():
    walk = {"kind": "walk", "at_s": 2.5, "to": "right->100", "offset_m": 10}
    walker = {"type": "pedestrian", "start": at("right->100", offset_m=-3.5), "actions": [walk]}
    x, y, *_ = drive(straight(), at("right->20", 14), "right->200", walker)
    assert y[1][x[0] + 2.47 > 99.5].min() > 1.5


def test_it_gives_way_when_turning_left():
    signals = lights("west", 0)
    x, y, _, speed = drive(
        crossroads("signal"), at("west_in->120", 8), "north_out->40", car("east_in->85", 12), signals=signals
    )
    assert x[1][y[0] > 0].max() < -5 and speed[1][x[1] > -30].min() == 12


def test_it_waits_at_a_stop_sign_for_the_main_road():
    x, y, _, speed = drive(crossroads("minor_stop"), at("south_in->130", 6), "north_out->40", car("west_in->50", 14))
    assert x[1][y[0] > -5].min() > 5 and speed[1][x[1] < 30].min() == 14


def test_the_first_to_stop_goes_first_at_an_all_way_stop():
    x, y, *_ = drive(crossroads("all_stop"), at("west_in->125", 7), "east_out->40", car("north_in->131", 7))
    assert np.argmax(y[1] < 0) < np.argmax(x[0] > 0)


def completion(path):
    terrain = Terrain(load_map(path))
    traces = CompiledRig(terrain, VEHICLE, "reference").run(random_routes(terrain, 100))
    assert len(traces) == 100
    return np.mean(judge(terrain, traces, VEHICLE).rows.violation == 0)


def test_it_completes_random_routes_in_our_town():
    assert completion(TOWN) >= 0.99


@pytest.mark.parametrize("name", ["Town01", "Town03", "Town10HD", "e6mini-lht"])
def test_it_completes_random_routes_on_real_maps(shared_data, name):
    assert completion(shared_data / "maps" / "opendrive" / f"{name}.xodr") >= 0.99
