"""Public libraries run unchanged, and move as their files declare."""

import json
import math
import pickle

import numpy as np
import pytest

from leade_ray.formats.openscenario import (
    Files,
    kind_of,
    load_xml,
    meets_constraints,
    read_openscenario,
    read_variation,
    survey,
)
from tests.openscenario.playing import Steady, Straight, play

REFUSED = {"CatalogExample.xosc": "autopilot", "traffic_lights.xosc": "TrafficSignalStateAction"}
KMH = 1 / 3.6


@pytest.fixture(scope="module")
def library(shared_data):
    return shared_data / "openscenario"


@pytest.fixture(scope="module")
def find(library):
    return lambda pattern: min(library.rglob(pattern), key=lambda path: len(path.parts))


def files_of(folder, kind):
    return [path for path in sorted(folder.rglob("*.xosc")) if kind_of(load_xml(path)) == kind]


@pytest.mark.parametrize(("suite", "count"), [("alks", 11), ("ncap", 17), ("esmini", 14), ("carla", 9)])
def test_every_scenario_runs_or_is_refused_by_name(library, suite, count):
    paths = files_of(library / suite, "scenario")
    assert len(paths) == count
    for path in paths:
        unsupported = survey(path).unsupported
        if path.name in REFUSED:
            assert REFUSED[path.name] in unsupported[0] and ": line " in unsupported[0]
        else:
            assert not unsupported
            assert play(path, "reference").row["duration_s"] > 3, path


def test_every_variation_file_reads_and_so_do_its_ends(library):
    paths, files = files_of(library, "variation"), Files()
    assert len(paths) == 100
    for variation in map(read_variation, paths):
        for values in (variation[0], variation[len(variation) - 1]):
            if meets_constraints(variation.scenario_path, values, files=files):
                assert not survey(variation.scenario_path, values, files=files).unsupported


def test_a_scenario_reads_again_where_its_files_are_not(find, monkeypatch):
    path, files = find("CPNCO.xosc"), Files()
    first = read_openscenario(path, files=files)
    shipped = pickle.loads(pickle.dumps(files))
    for method in ("open", "iterdir", "exists"):
        monkeypatch.delattr(type(path).__mro__[1], method)
    again = read_openscenario(path, files=shipped, terrain=first.terrain)
    monkeypatch.undo()
    assert again.scenario == first.scenario


def impact(run, ahead_m):
    """Where across the ego's front, from its right, a point of the target is at contact; and the target's speed."""
    ego, target = run.paths[:2]
    t_s = run.row["contact_t_s"]
    local = (target.at(t_s, ahead_m) - ego.at(t_s)) * np.exp(-1j * ego.heading[-1])
    return 100 * (local.imag / ego.width + 0.5), target.speed[-1]


@pytest.mark.parametrize("kph", [10, 35, 60])
@pytest.mark.parametrize("overlap", [25, 50, 75])
@pytest.mark.parametrize("name", ["NCAP_AEB_VRU_CPNA_2023.xosc", "NCAP_AEB_VRU_CPNCO_2023.xosc"])
def test_ncap_pedestrians_meet_the_ego_at_the_stated_overlap(find, name, overlap, kph):
    run = play(find(name), Overlap=overlap, Ego_speed_kph=kph)
    hip_m = 0.6 / 2 - 0.36 if "CPNA" in name else 0.711 / 2 - 0.396
    where, speed = impact(run, hip_m)
    assert run.row["contact_actor"] == 1 and run.row["contact_t_s"] > 4
    assert where == pytest.approx(overlap, abs=1) and speed == pytest.approx(5 * KMH, abs=0.01)


@pytest.mark.parametrize("name", ["CBNA.xosc", "CBFA.xosc"])
def test_ncap_cyclists_shift_across_the_ego_as_the_impact_location_does(find, name):
    runs = [play(find(name), ImpactLocation=location) for location in (25, 50, 75)]
    places = [impact(run, 0.0)[0] for run in runs]
    assert np.abs(np.diff(places)) == pytest.approx([25, 25], abs=1)
    assert abs(places[1] - 50) / 100 * runs[1].paths[0].width < runs[1].paths[1].length / 4


@pytest.mark.parametrize("overlap", [-50, 75, 100])
def test_ncap_rear_targets_overlap_as_stated(find, overlap):
    ego, target = play(find("NCAP_AEB_C2C_CCR_2023.xosc"), Overlap=overlap).paths
    shared_m = (ego.width + target.width) / 2 - abs(target.y[-1] - ego.y[-1])
    assert min(shared_m, target.width) == pytest.approx(min(abs(overlap) / 100 * ego.width, target.width), abs=0.01)


def test_ncap_braking_target_keeps_its_headway_then_brakes(find):
    speeds = {"Ego_speed_kph": 50, "GVT_init_speed_kph": 50}
    ego, target = play(find("NCAP_AEB_C2C_CCR_2023.xosc"), isCCRbraking="true", GVT_headway=40, **speeds).paths
    assert target.x[:31] - ego.x[:31] - (ego.length + target.length) / 2 == pytest.approx(40, abs=0.01)
    assert target.speed[[30, 40, 50]] == pytest.approx(50 * KMH - np.array([0, 2, 4]), abs=0.01)


def test_ncap_oncoming_car_meets_a_turning_ego(find):
    run = play(find("CCFtap.xosc"), Steady)
    assert run.row["ending"] == "contact" and run.paths[1].speed[-1] == pytest.approx(30 * KMH, abs=0.01)


def test_ncap_reversing_ego_is_turned_round_and_meets_the_pedestrian(find):
    run = play(find("NCAP_AEB_VRU_CPRA_Cs_2023.xosc"))
    assert impact(run, 0.0)[0] == pytest.approx(50, abs=1) and "cannot reverse" in run.notes[0]
    assert run.row["contact_t_s"] == pytest.approx((10 - 4.358 / 2 + 1.349 - 0.25) / (4 * KMH), abs=0.05)


@pytest.mark.parametrize(("gap_m", "sideways_mps", "side"), [(30, 2.0, -1), (50, 1.0, 1), (10, 3.0, -1)])
def test_alks_cut_in_starts_at_the_stated_gap(find, gap_m, sideways_mps, side):
    ego, car = play(
        find("*4_4_1*template.xosc"),
        CutInVehicle_HeadwayDistanceTrigger_dx0_m=gap_m,
        CutInVehicle_LaneChange_MaxLateralVelocity_Vy_mps=sideways_mps,
        CutInVehicle_InitPosition_RelativeLaneId=side,
    ).paths
    begins = np.flatnonzero(car.heading != 0)[0] - 1
    found_m = car.x[begins] - ego.x[begins] - (ego.length + car.length) / 2
    assert gap_m - 20 * KMH * 0.1 - 0.01 <= found_m <= gap_m  # within one step
    rear_axle = car.at(np.arange(len(car.x)) / 10, -1.4).imag
    assert rear_axle[0] - ego.y[0] == pytest.approx(3.5 * side, abs=0.01)
    assert np.abs(np.diff(rear_axle)).max() * 10 == pytest.approx(sideways_mps, abs=0.04)


def test_alks_lead_keeps_its_headway_on_a_bend_then_brakes_at_the_stated_rate(find):
    ego, lead = play(find("*4_3_2*template.xosc"), Steady, Road="./road_networks/alks_road_left_radius_250m.xodr").paths
    assert abs(lead.at(0) - ego.at(0)) - 5 == pytest.approx(2 * 60 * KMH, abs=0.1)
    assert lead.speed[[100, 110]] == pytest.approx([60 * KMH, 60 * KMH - 9.81], abs=0.01)


def test_alks_pedestrian_is_mid_lane_as_the_ego_arrives(find):
    run = play(find("*4_2_3*template.xosc"))
    where, speed = impact(run, -0.15)
    assert where == pytest.approx(50, abs=8) and speed == pytest.approx(5 * KMH, abs=0.01)  # 8 % is one step


def test_alks_lead_swerves_as_far_and_as_gently_as_stated(find):
    ego, lead = play(find("*4_1_2*template.xosc")).paths
    aside_m = lead.at(np.arange(100) / 2, -1.4).imag - ego.y[0]
    assert (aside_m.max(), aside_m.min(), aside_m[-1]) == pytest.approx((1.5, -1.5, 0), abs=0.01)
    assert np.abs(np.diff(aside_m, 2)).max() * 4 == pytest.approx(0.3, abs=0.03)


def test_esmini_cars_reach_their_marks_with_the_ego(find):
    marks = {"MS1NPC1S": 310, "MS1NPC2S": 275, "MS1NPC3S": 298, "MS1NPC4S": 340}
    run = play(find("synchronize.xosc"), Steady, MS1EgoS=300, **marks)
    (ego, *cars, mark, _), entities = run.paths, json.loads(run.row["storyboard"])["entities"]
    axles_m = [-entity.get("ahead_m", 0) for entity in entities]
    step = np.hypot(ego.x - mark.x, ego.y - mark.y).argmin()
    for number, car in enumerate(cars, 1):
        lead_m = (
            (car.at(step / 10, axles_m[number]) - ego.at(step / 10, axles_m[0])) * np.exp(-1j * ego.heading[step])
        ).real
        assert lead_m == pytest.approx(marks[f"MS1NPC{number}S"] - 300, abs=0.3)
        assert car.speed[step + 3] == pytest.approx(ego.speed[step], abs=0.05)


def test_esmini_car_takes_its_route_and_trailers_stay_hitched(find):
    car = play(find("ltap-od.xosc"), "reference").paths[1]
    assert math.remainder(car.heading[-1] - car.heading[0], math.tau) == pytest.approx(math.pi / 2, abs=0.2)
    _, tractor, trailer, _ = play(find("lane_change.xosc"), Steady).paths
    times = np.arange(len(tractor.x)) / 10
    assert np.abs(tractor.at(times, 1.0 - 2.2) - trailer.at(times, 7.0 - 2.56)).max() < 0.01
    assert np.abs(np.sin(tractor.heading - trailer.heading)).max() > 0.03


def test_carla_files_are_mirrored_and_their_speeds_last(find):
    ego, lead = play(find("FollowLeadingVehicle.xosc"), "reference").paths
    assert abs(lead.at(0) - ego.at(0)) == pytest.approx(50, abs=0.5)
    assert abs(lead.at(99) - lead.at(0)) == pytest.approx(20, abs=0.05) and lead.speed.max() == 2
    ego, walker = play(find("PedestrianCrossingFront.xosc"), Straight).paths
    assert (walker.x[0], walker.y[0], walker.heading[0]) == pytest.approx((110, -52, -math.pi / 2), abs=1.6)
