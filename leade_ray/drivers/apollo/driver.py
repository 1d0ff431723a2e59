"""Apollo's prediction, routing and planning as a driver. The ego follows its plans, as under Sim Control."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from pydantic import Field

from leade_ray.drivers.api import Ego, Observation, Obstacle, Task, Trajectory
from leade_ray.drivers.apollo import inputs, routing, symptoms
from leade_ray.drivers.apollo.clocks import MockClock, WallClock
from leade_ray.drivers.apollo.link import Link, LinkOptions
from leade_ray.drivers.apollo.plans import decision_of, plan_points
from leade_ray.drivers.apollo.schema import CHASSIS, CLOCK, LIGHTS, OBSTACLES, PLAN, POSE
from leade_ray.errors import InfrastructureError
from leade_ray.roads.model import RoadNetwork
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S
from leade_ray.scenario.vehicle import Vehicle

IDS_PER_RUN, RUNS_PER_ID_CYCLE = 1000, 1000
WARM_UP_WAIT_S = 0.5  # for one frame's plan, before another frame is sent
MOST_SKEW_S = 1.0


class ApolloOptions(LinkOptions):
    clock: Literal["real", "mock"] = "real"
    perception: Literal["ground_truth", "sensed"] = "ground_truth"
    settle_s: float = Field(0.01, ge=0, le=1, description="Between the pose and the obstacles that trigger a plan.")
    max_lag_s: float = Field(1.0, ge=0.2, le=60, description="In real time: how late a step or a plan may be.")


class ApolloDriver:
    reusable = True

    def __init__(self, address: str, options: ApolloOptions, network: RoadNetwork, vehicle: Vehicle) -> None:
        """Raises InfrastructureError unless Apollo answers a frame, so that a dead one is given no scenario."""
        self._options, self._vehicle, self._is_mock = options, vehicle, options.clock == "mock"
        self._clock = MockClock() if self._is_mock else WallClock()
        # Apollo stops at a signal that is not reported, and one that governs no movement of ours holds nobody.
        self._unplanned = {line.id: "green" for line in network.stop_lines if line.kind == "signal"}
        self._first_id, self._zero_s = IDS_PER_RUN * (int(time.time()) % RUNS_PER_ID_CYCLE), 0.0
        self._link = Link(address, options, [POSE, CHASSIS, LIGHTS, OBSTACLES, *[CLOCK] * self._is_mock], [POSE])
        lane = max(network.lanes.values(), key=lambda lane: lane.length_m)
        spot = routing.waypoint(lane, lane.length_m / 2)
        parked = Ego(spot["pose"]["x"], spot["pose"]["y"], spot["heading"], 0.0, 0.0, 0.0)
        try:
            self._check_clock(self._link.await_plan(partial(self._hold, parked, {})))
        except BaseException:
            self.close()
            raise

    def reset(self, task: Task) -> None:
        self._task, self._vehicle, self._watch = task, task.vehicle, symptoms.PlanWatch()
        self._first_id = (self._first_id + IDS_PER_RUN) % (IDS_PER_RUN * RUNS_PER_ID_CYCLE)  # no history carries over
        self._clock.jump()

    def step(self, observation: Observation) -> Trajectory:
        step, signals = round(observation.t_s * STEPS_PER_S), self._unplanned | observation.signals
        if step == 0:
            self._link.start_route(self._task, partial(self._hold, observation.ego, signals))
            self._clock.catch_up()
        self._exchange(step, observation, signals)
        self._watch.check(self._plan, observation, signals)
        points = plan_points(self._plan, self._zero_s, inputs.axle_behind_m(self._vehicle))
        t_s, x_m, y_m, speed_mps = points if (points[0] >= observation.t_s).any() else points[:, :0]
        notes = self._link.notes(step, self._plan, self._first_id)
        return Trajectory(t_s, x_m, y_m, speed_mps, exact=True, debug=notes)

    def close(self) -> None:
        self._link.bridge.close()

    def _exchange(self, step: int, observation: Observation, signals: dict[str, str]) -> None:
        """In real time, only the first frame's plan is waited for. A later one may come some steps late."""
        options, is_lockstep = self._options, self._is_mock or step == 0
        if (late_s := self._clock.tick()) > options.max_lag_s:
            raise InfrastructureError(f"the rig fell {late_s:.1f} s behind real time; run fewer rigs, or clock: mock")
        self._zero_s = self._zero_s if step else self._clock.now_s
        self._publish(observation.ego, observation.obstacles, signals, observation.t_s)
        patience_s = options.timeout_s if self._is_mock else options.max_lag_s
        wait_s = patience_s if is_lockstep else self._clock.now_s + STEP_S - time.time()
        if (plan := self._answer(wait_s, or_older=not is_lockstep)) is not None:
            self._plan, self._planned_step = plan, step
        elif is_lockstep or (step - self._planned_step) * STEP_S > patience_s:
            raise self._link.silence(patience_s)

    def _hold(self, ego: Ego, signals: dict[str, str]) -> Any:
        """One frame before the run. The road is empty, since prediction takes whatever stays in place for parked."""
        self._clock.catch_up()
        self._clock.tick()
        self._publish(ego, [], signals, 0.0)
        return self._answer(min(WARM_UP_WAIT_S, self._options.timeout_s), or_older=True)

    def _publish(self, ego: Ego, obstacles: Sequence[Obstacle], signals: dict[str, str], t_s: float) -> None:
        bridge, now_s = self._link.bridge, self._clock.now_s
        symptoms.check_pose(bridge.take(POSE))
        if self._is_mock:
            bridge.publish(CLOCK, now_s, clock=inputs.nanoseconds(now_s))
        bridge.publish(POSE, now_s, **inputs.pose(ego, self._vehicle, now_s))
        bridge.publish(CHASSIS, now_s, **inputs.chassis(ego, self._vehicle, is_engaged=t_s > 0))
        bridge.publish(LIGHTS, now_s, **inputs.lights(signals))
        time.sleep(self._options.settle_s)  # channels keep no order among themselves
        bridge.publish(OBSTACLES, now_s, **inputs.obstacles(obstacles, self._first_id, now_s, t_s))

    def _answer(self, wait_s: float, or_older: bool) -> Any:
        """The plan for the frame just sent, or None."""
        frame, deadline, older = inputs.nanoseconds(self._clock.now_s), time.monotonic() + wait_s, None
        while (plan := self._link.bridge.take(PLAN, deadline - time.monotonic())) is not None:
            stamp = plan.header.lidar_timestamp
            if stamp == frame or (not stamp and decision_of(plan)[0] == "not_ready"):  # that has no stamp
                return plan
            older = plan
            if time.monotonic() > deadline:
                break
        return older if or_older else None

    def _check_clock(self, plan: Any) -> None:
        if abs(skew_s := plan.header.timestamp_sec - self._clock.now_s) > MOST_SKEW_S + self._options.max_lag_s:
            remedy = (
                "clock: mock needs clock_mode: MODE_MOCK in its cyber.pb.conf"
                if self._is_mock
                else "synchronise the hosts' clocks or, if it runs with MODE_MOCK, set clock: mock"
            )
            raise InfrastructureError(f"Apollo's clock is {abs(skew_s):,.1f} s from ours: {remedy}")
