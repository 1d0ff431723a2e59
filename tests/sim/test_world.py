import numpy as np
import pytest

from leade_ray.arrays import rows
from leade_ray.data import LIBRARY, TOWN
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ACTOR, PEDESTRIAN
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.trace import ARRIVED, CONTACT, TIME_LIMIT
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.sim.bodies import BODY
from leade_ray.sim.dynamics import drive_bicycle
from leade_ray.sim.sensing import new_sensor, reset_sensor, sense
from leade_ray.sim.world import STATE
from tests.worlds import VEHICLE, at, batch_of, crossroads, lights, motion_of, simulate, straight


def bicycle(speed_mps, accel, steer, seconds, grip=9.0):
    body, state = rows(1, BODY)[0], rows(1, STATE)[0]
    body.cos, body.speed_mps, state.grip_mps2, state.steer_rad = 1.0, speed_mps, grip, steer
    spots = []
    for _ in range(round(seconds * 10)):
        drive_bicycle(body, state, VEHICLE.chassis, accel, steer, 0.1)
        spots.append(complex(body.x_m, body.y_m))
    return np.array(spots), body


def test_the_rear_axle_circles_at_wheelbase_over_tan_steer():
    radius, arm = 2.8448 / np.tan(0.3), 4.933 / 2 - 1.043
    spots, _ = bicycle(3.0, 0.0, 0.3, 20)
    assert np.abs(spots - complex(-arm, radius)) == pytest.approx(np.hypot(radius, arm), abs=0.005)


@pytest.mark.parametrize(("grip", "decel"), [(9.0, 6.0), (3.0, 3.0)])
def test_braking_is_limited_by_the_vehicle_or_by_grip(grip, decel):
    spots, body = bicycle(20.0, -50.0, 0.0, 10, grip)
    assert (spots[-1].real, body.speed_mps) == pytest.approx((20**2 / (2 * decel), 0))


def test_it_runs_wide_when_grip_is_short():
    _, body = bicycle(15.0, 0.0, 0.3, 1, grip=3.0)
    assert body.heading_rad == pytest.approx(3.0 / 15.0)


def test_contact_between_two_steps_ends_the_run():
    track = [{"t_s": 0, "position": (50, -94.5)}, {"t_s": 2, "position": (50, 85.5)}]
    bullet = {"type": "motorcycle", "length_m": 2.2, "width_m": 0.8, "waypoints": track}
    run = simulate(straight(), at("right->49"), "right->200", bullet, driver="idm").runs[0]
    assert (run.ending, run.contact_actor, run.steps) == (CONTACT, 1, 12)
    assert run.contact_t_s == pytest.approx((94.5 - 1.1 - 1.055) / 90, abs=0.002)


def test_a_scripted_participant_plays_its_motion_as_written():
    track = [{"t_s": 1, "position": "left->10"}, {"t_s": 5, "position": "left->50"}]
    x, y, heading, speed = motion_of(
        simulate(straight(), at("right->100"), "right->300", {"type": "car", "waypoints": track})
    )
    assert x[1, [0, 10, 30, 50, 70]] == pytest.approx([10, 10, 30, 50, 50])
    assert speed[1, [5, 30, 70]] == pytest.approx([0, 10, 0])
    assert (y[1] == 3.5).all() and (heading[1] == 0).all()


def test_a_driver_does_not_see_scripted_braking_before_it_begins():
    def commands(last_mps):
        track = [
            {"t_s": t_s, "position": f"right->{dist_m}", "speed_mps": speed_mps}
            for t_s, dist_m, speed_mps in [(0, 125, 15), (2, 155, 15), (4, 170 + last_mps, last_mps)]
        ]
        traces = simulate(
            straight(1), at("right->100", 15), "right->400", {"type": "car", "waypoints": track},
            vehicle=Vehicle(sensor_latency_s=0),
        )  # fmt: skip
        return traces.controls.accel_mps2

    steady, braking = commands(15), commands(0)
    assert (steady[:21] == braking[:21]).all() and braking[21] < steady[21] - 1


def test_poses_on_a_utm_map_match_those_near_the_origin():
    origin = 587_000.25 + 4_141_000.5j
    near, far = (motion_of(simulate(straight(2, o), at("right->20", 10), "left->200")) for o in (0j, origin))
    assert far[0] - origin.real == pytest.approx(near[0], abs=0.004)
    assert far[1] - origin.imag == pytest.approx(near[1], abs=0.004)


def test_the_time_limit_ends_a_run():
    run = simulate(straight(), at("right->20"), "right->400", time_limit_s=5).runs[0]
    assert (run.ending, run.steps) == (TIME_LIMIT, 51)


def watch(control, car, seconds=25, **scene):
    """A car's motion at the crossroads, while the ego is far down an exit."""
    parked = {"type": "obstacle", "start": at("north_out->128"), "width_m": 12}
    x, y, _, speed = motion_of(
        simulate(
            crossroads(control), at("north_out->115"), "north_out->145", car, parked, time_limit_s=seconds, **scene
        )
    )
    return x[1], y[1], speed[1]


def test_traffic_waits_at_the_line_for_green():
    x, _, speed = watch(
        "signal", {"type": "car", "length_m": 4, "start": at("west_in->90", 12)}, signals=lights("west", 15)
    )
    assert speed[140] == 0 and -14 < x[140] + 2 < -10
    assert x[-1] > 10


def test_traffic_halts_at_a_stop_sign_and_takes_its_turn():
    car = {"type": "car", "start": at("west_in->100", 10), "destination": "south_out->50"}
    x, y, speed = watch("all_stop", car)
    assert -16 < x[speed < 0.1].min() < -12
    assert (x[-1], y[-1] < -40) == (pytest.approx(-1.75, abs=0.05), True)


def test_traffic_brakes_for_the_ego():
    wall = {"type": "obstacle", "start": at("right->160"), "width_m": 15}
    traces = simulate(straight(), at("right->150"), "right->300", wall, {"type": "truck", "start": at("right->60", 15)})
    x, _, _, speed = motion_of(traces)
    assert traces.runs.ending[0] == TIME_LIMIT
    assert speed[2, -1] < 0.05 and 1 < x[0, -1] - x[2, -1] - (4.933 + 7.75) / 2 < 4


def test_actions_play_in_order():
    actions = [{"kind": "change_right", "at_s": 1}, {"kind": "stop", "at_s": 6, "decel_mps2": 5}]
    car = {"type": "car", "start": at("left->200", 10), "actions": actions}
    x, y, _, speed = motion_of(simulate(straight(), at("right->10"), "right->150", car))
    assert y[1, [10, 25, 45]] == pytest.approx([3.5, 1.75, 0], abs=0.15)
    assert speed[1, 60] == pytest.approx(10, abs=0.05) and speed[1, 85] == 0
    assert x[1, -1] - x[1, 60] == pytest.approx(10**2 / (2 * 5), abs=1.2)


def test_a_pedestrian_waits_while_the_road_has_green():
    walk = {"kind": "walk", "to": "west_in->148", "offset_m": 7}
    start = at("west_in->148", offset_m=-3)
    walker = {"type": "pedestrian", "start": start, "crossing_lane": "west_cross", "actions": [walk]}
    _, y, speed = watch("signal", walker, signals=lights("west", 0))
    assert speed[:120].max() == 0 and y[-1] == pytest.approx(5.25, abs=0.4)


def perceived(*others, steps=5, **environment):
    """Others are (type, x, y, speed); they face the ego, which stands at the origin."""
    bodies = rows(1 + len(others), BODY)
    bodies.cos, bodies.half_length_m, bodies.half_width_m, bodies.present = 1.0, 2.2, 0.9, True
    for body, (kind, x, y, speed) in zip(bodies[1:], others, strict=True):
        body.type, body.x_m, body.y_m, body.speed_mps, body.cos = kind, x, y, speed, -1.0
        body.half_length_m, body.half_width_m = {0: (2.2, 0.9), 1: (4.5, 1.25), 5: (0.25, 0.25)}[kind]
    scene = batch_of(straight(), at("right->10"), "right->50", environment=environment).scenes[0]
    sensor = new_sensor(len(bodies))
    actors = rows(len(bodies), ACTOR)
    actors.type = bodies.type
    reset_sensor(sensor, actors, scene, VEHICLE.chassis)
    for step in range(steps):
        sense(sensor, bodies, step, VEHICLE.chassis)
        bodies.x_m -= bodies.speed_mps / 10
    return sensor.tracks[1:]


def test_fog_and_darkness_shorten_the_range():
    things = [(0, 100, 20, 0), (5, 70, -20, 0), (0, 125, -3, 0)]
    assert perceived(*things).present.tolist() == [True, True, False]
    assert perceived(*things, hour=23).present.tolist() == [True, False, False]
    assert perceived(*things, fog=0.8).present.tolist() == [False, False, False]


def test_a_truck_hides_a_pedestrian_but_a_car_does_not_hide_a_truck():
    assert perceived((1, 20, 0, 0), (5, 30, 0, 0), (5, 30, 5, 0)).present.tolist() == [True, False, True]
    assert perceived((0, 20, 0, 0), (1, 60, 0, 0)).present.tolist() == [True, True]


def test_something_new_is_reported_late():
    # It comes into range at step 3; latency and confirmation add 0.2 s each.
    car = (0, 124.7, 0, 10)
    assert [perceived(car, steps=steps).present[0] for steps in (7, 8)] == [False, True]
    assert perceived(car, steps=9).x_m[0] == pytest.approx(124.7 - 8)


@pytest.fixture(scope="module")
def town_runs():
    terrain = Terrain(load_map(TOWN))
    batch = Generator(terrain, load_requirements([LIBRARY]), VEHICLE, 3).sample(400, 7)
    return terrain, CompiledRig(terrain, VEHICLE, "reference").run(batch)


def test_a_run_does_not_depend_on_what_ran_before(town_runs):
    terrain, traces = town_runs
    order = np.random.default_rng(0).permutation(len(traces))
    rig, hashes = CompiledRig(terrain, VEHICLE, "reference"), np.array(traces.hashes())
    assert rig.run(traces.batch.take(order)).hashes() == hashes[order].tolist()
    assert rig.run(traces.batch.take([17])).hashes() == [hashes[17]]
    assert len(set(hashes)) == len(hashes)


def test_generated_traffic_moves_as_vehicles_can(town_runs):
    _, traces = town_runs
    for index in range(len(traces)):
        one = traces.take([index])
        x, y, heading, speed = (values[one.batch.actors.type < PEDESTRIAN] for values in motion_of(one))
        moved = np.diff(x + 1j * y)
        assert np.abs(np.abs(moved) - (speed[:, 1:] + speed[:, :-1]) / 20).max() < 0.25, index
        assert np.diff(speed).min() * 10 > -8.2 and np.diff(speed).max() * 10 < 3.2, index
        turned = np.angle(np.exp(1j * np.diff(heading)))
        assert (np.abs(turned) <= 0.35 * np.abs(moved) + 0.02).all(), index
        assert speed.max() < 70 / 3.6 + 0.3, index
    assert np.mean(traces.runs.ending == ARRIVED) > 0.8
