"""What every driver and rig must do. To add one, subclass RigContract and give it a `spec` fixture."""

import json
import pickle
import sys
from contextlib import closing

import numpy as np
import pytest

from leade_ray.arrays import offsets
from leade_ray.rigs.spec import rig_spec
from leade_ray.roads.atlas import pose_at
from leade_ray.scenario.environment import lights_at
from leade_ray.scenario.trace import ARRIVAL_M, ARRIVED, CONTACT, POSITION_GRID, STEP_S, TIME_LIMIT
from tests.apollo.helpers import apollo_double, apollo_options, assert_is_trouble, svl_doubles
from tests.apollo.helpers import run as run_on_the_straight
from tests.rigs.helpers import SAMPLES, STARTER, VEHICLE, alone, node_example, sampled, served, statuses, town
from tests.worlds import at, batch_of, straight


class RigContract:
    repeats = True  # False for a system that runs in real time
    scenarios = (0, 21, 42)

    @pytest.fixture(scope="class")
    @classmethod
    def rig(cls, spec):
        sent = pickle.loads(pickle.dumps(spec))
        sent.warm_up(town())
        with closing(sent.open(town(), 0)) as rig:
            yield rig

    @pytest.fixture(scope="class")
    @classmethod
    def traces(cls, rig):
        return rig.run(sampled(60).take(cls.scenarios))

    def runs(self, traces):
        """Each run's record, its actors, and its x, y, heading and speed by actor and step."""
        for index in range(len(traces)):
            one = traces.take([index])
            yield one.runs[0], one.batch, *(column.reshape(-1, one.runs[0].steps) for column in one.motion)

    def test_the_spec_describes_itself(self, spec):
        identity = spec.identity()
        assert identity["name"] and json.loads(json.dumps(identity)) == pickle.loads(pickle.dumps(spec)).identity()
        assert spec.batch_size >= 1 and spec.deadline_s > 0 and (spec.max_rigs is None or spec.max_rigs >= 1)
        assert isinstance(spec.slow, bool) and isinstance(spec.built_in, bool)

    def test_each_scenario_has_a_whole_trace_as_it_is_stored(self, traces):
        assert traces.batch.ids.tolist() == sampled(60).take(self.scenarios).ids.tolist()
        assert set(statuses(traces)) == {"ok"}, traces.details
        assert {len(column) for column in traces.motion} == {traces.row_counts.sum()}
        assert {len(column) for column in traces.controls} == {traces.runs["steps"].sum()}
        assert all(np.isfinite(column).all() for column in (*traces.motion, *traces.controls))
        assert [column.dtype.name for column in traces.motion] == ["float64", "float64", "float32", "float32"]
        assert not (traces.motion.x_m * POSITION_GRID % 1).any()
        assert abs(traces.motion.heading_rad).max() < 3.143
        json.dumps({key: list(notes) for key, notes in traces.notes.items()}, allow_nan=False)

    def test_actors_start_where_the_scenario_says(self, traces):
        for _, batch, x, y, _, _ in self.runs(traces):
            for index, actor in enumerate(batch.actors):
                x_m, y_m, _ = pose_at(town().atlas, actor.start_lane, actor.start_dist_m, actor.start_offset_m)
                assert np.hypot(x[index, 0] - x_m, y[index, 0] - y_m) < 0.1

    def test_the_ego_moves_as_its_speed_and_limits_say(self, traces):
        for _, _, x, y, _, speed in self.runs(traces):
            covered_m = np.hypot(np.diff(x[0]), np.diff(y[0]))
            assert covered_m == pytest.approx((speed[0, 1:] + speed[0, :-1]) / 2 * STEP_S, abs=0.1)
            accel = np.diff(speed[0]) / STEP_S
            assert accel.min() > -VEHICLE.max_decel_mps2 - 0.2 and accel.max() < VEHICLE.max_accel_mps2 + 0.2

    def test_a_run_ends_for_the_reason_given(self, traces):
        for run, batch, x, y, _, _ in self.runs(traces):
            ego, end_s = batch.actors[0], (run.steps - 1) * STEP_S
            x_m, y_m, _ = pose_at(town().atlas, ego.destination_lane, ego.destination_dist_m, 0.0)
            assert {
                ARRIVED: np.hypot(x[0, -1] - x_m, y[0, -1] - y_m) <= ARRIVAL_M + 0.01,
                CONTACT: 0 < run.contact_actor < len(x) and end_s - STEP_S - 1e-6 <= run.contact_t_s <= end_s + 1e-6,
                TIME_LIMIT: end_s == pytest.approx(batch.scenes[0].time_limit_s, abs=STEP_S + 1e-6),
            }[run.ending]

    def test_the_lights_follow_the_scenario(self, traces):
        for scene, first, steps in zip(
            traces.batch.scenes, offsets(traces.runs.steps), traces.runs.steps, strict=False
        ):
            expected = [lights_at(scene, step / 10) for step in range(0, steps, 7)]
            assert traces.controls.lights[first : first + steps : 7].tolist() == expected

    def test_alone_on_the_road_the_ego_arrives(self, rig):
        assert rig.run(alone(sampled(60).take(self.scenarios[:1]))).runs.ending.tolist() == [ARRIVED]

    def test_a_result_owes_nothing_to_earlier_runs_or_to_its_id(self, rig, traces):
        if not self.repeats:
            pytest.skip("this rig does not repeat exactly")
        backwards = sampled(60).take(self.scenarios[:0:-1])
        backwards.scenes["scenario_id"] += 1000
        assert rig.run(backwards).hashes() == traces.hashes()[:0:-1]

    def test_closing_twice_is_harmless(self, rig):
        rig.close()
        assert rig.close() is None


class TestInProcess(RigContract):
    @pytest.fixture(
        scope="class",
        params=[
            pytest.param(("reference", {}), id="reference"),
            pytest.param(("idm", {}), id="idm"),
            pytest.param((STARTER, {}), id="starter"),
            pytest.param((STARTER, {"perception": "sensed"}), id="sensed"),
            pytest.param((f"{SAMPLES}:Planner", {}), id="tracked"),
            pytest.param((f"{SAMPLES}:Planner", {"exact": True}), id="exact"),
            pytest.param((f"{SAMPLES}:Curious", {}), id="forgetful"),
        ],
    )
    @classmethod
    def spec(cls, request):
        return rig_spec(*request.param, VEHICLE)


class TestFiss(RigContract):
    scenarios = (21, 42)

    @pytest.fixture(scope="class")
    @classmethod
    def spec(cls):
        pytest.importorskip("fiss_planner")
        return rig_spec("fiss", {}, VEHICLE)

    def test_passing_the_destination_in_another_lane_is_no_violation(self):
        batch = batch_of(straight(), at("right->20", 10.0), "right->90", {"type": "car", "start": at("right->88")})
        assert_is_trouble(run_on_the_straight("fiss", {}, batch), "passed ours in another lane")


class TestOverGrpc(RigContract):
    @pytest.fixture(
        scope="class", params=[(STARTER, ""), (STARTER, "/simulator"), ("idm", "/simulator")],
        ids=["driver", "simulator", "compiled simulator"],
    )  # fmt: skip
    @classmethod
    def spec(cls, request):
        with served(request.param[0]) as url:
            yield rig_spec(url + request.param[1], {}, VEHICLE)


class TestStartedOverGrpc(RigContract):
    @pytest.fixture(scope="class")
    @classmethod
    def spec(cls):
        start = [sys.executable, "-m", "leade_ray", "serve", "--driver", STARTER, "--port", "{port}"]
        return rig_spec("grpc://127.0.0.1:{port}", {"instances": {"count": 3, "start": start}}, VEHICLE)


class TestNodeExample(RigContract):
    @pytest.fixture(scope="class")
    @classmethod
    def spec(cls):
        with node_example() as url:
            yield rig_spec(url, {"headway_s": 1.2}, VEHICLE)


class TestApollo(RigContract):
    scenarios = (0, 21)

    @pytest.fixture(scope="class", params=[8, 9])
    @classmethod
    def spec(cls, request):
        with apollo_double(town(), version=request.param) as double:
            yield rig_spec("apollo", apollo_options(double), VEHICLE)
        assert not double.complaints and not double.dropped


class TestApolloOnSvl(RigContract):
    repeats = False
    scenarios = (0, 21)

    @pytest.fixture(scope="class")
    @classmethod
    def spec(cls):
        with svl_doubles(town()) as (apollo, _, _, options):
            yield rig_spec("apollo-svl", options, VEHICLE)
        assert not apollo.complaints and not apollo.dropped
