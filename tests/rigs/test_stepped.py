"""The Python loop: what a driver is told, how its answers move the ego, and what its failures become."""

import itertools
import math
import random

import numpy as np
import pytest
import shapely

from leade_ray import Control, InfrastructureError, Trajectory
from leade_ray.data.starter.driver import MyDriver
from leade_ray.scenario.trace import ARRIVED
from leade_ray.verdict.judge import judge
from tests.rigs.helpers import ROOT, SAMPLES, STARTER, VEHICLE, alone, run, run_here, sampled, statuses


def watched(batch, **settings):
    """The traces, and each run's task and observations, which are first read after the batch is over."""
    runs = []

    class Watcher(MyDriver):
        def reset(self, task):
            super().reset(task)
            runs.append((task, []))

        def step(self, observation):
            runs[-1][1].append(observation)
            return super().step(observation)

    return run_here(Watcher, batch, **settings), runs


def scripted(answer, batch, seconds=3.0):
    """One run alone, in fine weather, at 8 m/s. `answer` is given the task and the observation."""

    class Scripted:
        def reset(self, task):
            self.task = task

        def step(self, observation):
            return answer(self.task, observation)

    one = alone(batch.take([0]))
    one.scenes["time_limit_s"], one.scenes["rain"], one.scenes["snow"] = seconds, 0, 0
    one.actors["start_speed_mps"] = 8.0
    return run_here(Scripted, one)


def test_kept_observations_agree_with_the_trace(batch):
    traces, runs = watched(batch)
    for index, (task, observations) in enumerate(runs):
        one = traces.take([index])
        truth = np.stack(one.motion, -1).reshape(-1, one.runs[0].steps, 4)
        assert task.start == observations[0].ego
        assert [seen.t_s for seen in observations] == [step / 10 for step in range(truth.shape[1] - 1)]
        told = [[seen.ego[:4], *(obstacle[2:6] for obstacle in seen.obstacles)] for seen in observations]
        assert np.array(told).swapaxes(0, 1) == pytest.approx(truth[:, :-1], abs=0.005)
        sizes = [(obstacle.id, obstacle.length_m) for obstacle in observations[0].obstacles]
        assert sizes == list(enumerate(one.batch.actors.length_m))[1:]


def test_routes_are_connected_and_progress_agrees_with_shapely(terrain):
    _, runs = watched(alone(sampled(60)))
    lanes = terrain.network.lanes
    for task, observations in runs:
        for before, after in itertools.pairwise(task.route.lane_ids):
            assert after in lanes[before].successors + lanes[before].left + lanes[before].right
        assert task.route.lane_ids[-1] == task.destination.lane_id
        assert math.dist(task.route.point_at(task.route.length_m), task.destination[:2]) < 1.0
        seen = observations[len(observations) // 2]
        line, spot = shapely.LineString(task.route.points), shapely.Point(seen.ego[:2])
        assert abs(seen.progress.offset_m) == pytest.approx(line.distance(spot), abs=0.05)
        assert seen.progress.s_m == pytest.approx(line.project(spot), abs=0.5)
    distances = {lane.id: shapely.LineString(lane.centerline).distance(spot) for lane in lanes.values()}
    assert [distances[lane.id] for lane in seen.lanes] == sorted(d for d in distances.values() if d <= 50)


def test_the_next_stop_is_the_maps_own(terrain):
    _, runs = watched(alone(sampled(60)))
    met = set()
    for task, observations in runs:
        ahead = [m for name in task.route.lane_ids for m in terrain.network.movements if m.lanes[0] == name]
        if not (first := next((m for m in ahead if m.control != "none"), None)):
            continue
        line_m = observations[0].next_stop.s_m
        for seen in observations[::10]:
            if (stop := seen.next_stop) and stop.s_m == line_m:
                assert stop.kind == first.control
                assert stop.light == (seen.signals[first.signal_ids[0]] if first.signal_ids else "off")
                met.add(stop.light)
        entry = terrain.network.lanes[first.lanes[0]].centerline[0]
        assert math.dist(task.route.point_at(line_m), entry) == pytest.approx(abs(first.hold_m), abs=0.6)
    assert met >= {"off", "red", "green"}


def test_sensing_hides_what_fog_hides():
    batch = sampled(60).take(range(10))
    batch.scenes["fog"] = 1.0

    def furthest_at_start(sensed):
        firsts = [observations[0] for _, observations in watched(batch, sensed=sensed)[1]]
        return max(math.dist(seen.ego[:2], obstacle[2:4]) for seen in firsts for obstacle in seen.obstacles)

    assert furthest_at_start(True) < 0.25 * VEHICLE.sensor_range_m + 7 < furthest_at_start(False)


def test_the_starter_keeps_the_rules_when_alone(terrain):
    batch = alone(sampled(60))
    traces = run(STARTER, batch)
    assert set(traces.runs.ending) == {ARRIVED}
    assert set(judge(terrain, traces, VEHICLE).rows.violation) == {0}


def test_the_driver_in_the_docs_drives(batch, tmp_path):
    example = (ROOT / "docs" / "drivers.md").read_text().split("```python")[1].split("```")[0]
    (tmp_path / "cruiser.py").write_text(example)
    assert set(run(f"{tmp_path}/cruiser.py:Cruiser", alone(batch)).runs.ending) == {ARRIVED}


def test_a_control_acts_after_the_delay_and_within_limits(batch):
    traces = scripted(lambda *_: Control(-1e300, 0), batch)
    lost_mps = np.clip(np.arange(31) / 10 - VEHICLE.actuator_delay_s, 0, None) * VEHICLE.max_decel_mps2
    assert traces.motion.speed_mps == pytest.approx(np.maximum(0, 8 - lost_mps), abs=0.01)
    assert set(traces.controls.accel_mps2) == {-VEHICLE.max_decel_mps2}


def test_an_empty_trajectory_brakes(batch):
    traces = scripted(lambda *_: Trajectory([], [], [], exact=True), batch)
    assert traces.motion.speed_mps == pytest.approx(np.maximum(0, 8 - 0.6 * np.arange(31)), abs=0.01)


@pytest.mark.parametrize(
    ("exact", "with_speeds", "within_m"), [(True, True, 0.08), (True, False, 0.08), (False, True, 0.5)]
)
def test_the_ego_follows_a_swerve_to_rest(batch, exact, with_speeds, within_m):
    t_s = np.arange(81) / 10
    moving_s = np.minimum(t_s, 6.4)
    along = 8 * moving_s - 0.625 * moving_s**2
    line = along + 1j * 1.5 * (1 - np.cos(np.pi * along / along[-1]))
    speeds = (8 - 1.25 * moving_s) * np.hypot(1, 1.5 * np.pi / along[-1] * np.sin(np.pi * along / along[-1]))
    planned = []

    def answer(task, _):
        planned[:] = complex(*task.start[:2]) + line * np.exp(1j * task.start.heading_rad)
        return Trajectory(t_s, np.real(planned), np.imag(planned), speeds if with_speeds else None, exact)

    traces = scripted(answer, batch, 8.0)
    assert abs(traces.motion.x_m + 1j * traces.motion.y_m - planned).max() < within_m
    assert traces.motion.speed_mps[-1] == 0


def test_notes_are_copies_that_json_can_hold(batch):
    history = []

    def answer(task, seen):
        history.append(np.float32(seen.t_s * 10))
        x_m, y_m = task.route.points[:100].T
        return Trajectory(np.arange(len(x_m)) + seen.t_s, x_m, y_m, debug={"history": history, "gap_m": math.inf})

    [notes] = scripted(answer, batch, 4.0).notes.values()
    assert [note.value for note in notes if note.name == "history"][:2] == [[0], [0, 1]]
    assert {note.value for note in notes if note.name == "gap_m"} == {"inf"}
    plans = [note for note in notes if note.name == "trajectory"]
    assert [round(note.t_s * 10) for note in plans] == [0, 5, 10, 15, *range(20, 40)]
    assert plans[1].value["t_s"][0] == 0.5 and len(plans[1].value["x_m"]) == 30


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [
        ("exception", "driver_error", "lambda: 1 / 0"),
        ("reset", "driver_error", "LookupError: no such route"),
        ("nan", "driver_error", "accel_mps2=nan"),
        ("text", "driver_error", "not str"),
        ("tuple", "driver_error", "must return a Control or a Trajectory, not (1.0, 0.0)"),
        ("none", "driver_error", "not None"),
        ("ragged", "driver_error", "one length"),
        ("relative", "driver_error", "ends in the past"),
        ("nan point", "driver_error", "NaN or infinity"),
        ("sys.exit", "driver_error", "SystemExit: 3"),
        ("infrastructure", "simulator_error", "the bridge is down"),
        ("sleep", "timeout", "time.sleep(2)"),
    ],
)
def test_a_failure_is_one_scenarios_status(batch, fault, status, said):
    sound, runs = watched(batch)
    traces = run(f"{SAMPLES}:Faulty", batch, faults={str(runs[1][0].seed): fault}, step_timeout_s=0.3)
    assert statuses(traces) == ["ok", status, "ok", "ok"]
    assert said in traces.details[batch.ids[1]]
    assert traces.take([0, 2, 3]).hashes() == sound.take([0, 2, 3]).hashes()


@pytest.mark.parametrize(("reusable", "life"), [(False, "+r-+r-+r-+r-+r-"), (True, "+rr-+rrr-")])
def test_a_drivers_life_and_the_retry_after_infrastructure_trouble(batch, reusable, life):
    events = []

    class Living(MyDriver):
        def __init__(self):
            super().__init__()
            self.reusable = reusable
            events.append("+")

        def reset(self, task):
            events.append("r")
            if events.count("r") == 2:
                raise InfrastructureError("once")
            super().reset(task)

        def close(self):
            events.append("-")

    before = random.getstate()
    assert statuses(run_here(Living, batch)) == ["ok"] * 4
    assert "".join(events) == life
    assert random.getstate() == before
