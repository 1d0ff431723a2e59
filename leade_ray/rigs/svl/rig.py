"""One SVL and one Apollo, stepped 0.1 s at a time beside the built-in world, which plays the participants."""

import time
from contextlib import ExitStack, closing
from typing import Any

from leade_ray.drivers.api import Task
from leade_ray.drivers.apollo import symptoms
from leade_ray.drivers.apollo.bridge import split_address
from leade_ray.drivers.apollo.inputs import axle_behind_m
from leade_ray.drivers.apollo.link import Link
from leade_ray.drivers.apollo.plans import plan_points
from leade_ray.drivers.apollo.schema import CONTROL_PAD, LIGHTS, PLAN
from leade_ray.drivers.notes import NoteLog
from leade_ray.drivers.observation import Surroundings
from leade_ray.errors import InfrastructureError
from leade_ray.rigs.instances import ADDRESS
from leade_ray.rigs.svl.lights import Lights
from leade_ray.rigs.svl.scene import EGO, PEDESTRIAN, VEHICLE, Agent, Scene
from leade_ray.rigs.svl.sockets import Dreamview, Svl
from leade_ray.rigs.svl.spec import SvlOptions
from leade_ray.rigs.svl.twin import Twin
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.trace import CONTACT, STEP_S, Status, Traces
from leade_ray.scenario.vehicle import Vehicle

SAME_LANE_M = 2.0
ROUND_UP_S = 0.001  # SVL runs a whole number of physics frames, rounded down
PLAN_WAIT_S = 0.1
GETTING_GOING_MPS2 = 1.0
MOST_SILENT_STEPS, MOST_STUCK_STEPS = 20, 50
STILL_MPS, MOVING_MPS, SOON_S = 0.05, 0.5, 2.0


class SvlRig:
    def __init__(self, terrain: Terrain, vehicle: Vehicle, options: SvlOptions, addresses: dict[str, str]) -> None:
        self._terrain, self._vehicle, self._options, self._addresses = terrain, vehicle, options, addresses
        self._surroundings, self._connections = Surroundings(terrain), ExitStack()
        self._dreamview = Dreamview(addresses["dreamview"], options.timeout_s)
        self._entries: dict[Any, Any] = {}
        self._connect()

    def run(self, batch: ScenarioBatch) -> Traces:
        return Traces.concat([self._run_one(batch.take([index])) for index in range(len(batch))])

    def close(self) -> None:
        self._connections.close()

    def _connect(self) -> None:
        options = self._options
        self.close()
        with ExitStack() as stack:
            if menus := options.dreamview:
                self._dreamview.choose("mode", menus.mode)
                self._dreamview.choose("map", menus.map or self._terrain.network.name)
                self._dreamview.choose("vehicle", menus.vehicle)
                self._dreamview.start(menus.modules)
            svl = self._svl = stack.enter_context(closing(Svl(self._addresses["svl"], options.timeout_s)))
            if options.scene not in (svl.call("simulator/current_scene"), svl.call("simulator/current_scene_id")):
                svl.call("simulator/load_scene", options.load_timeout_s, scene=options.scene, seed=0)
            self._scene = Scene(svl)
            self._link = Link(self._addresses[ADDRESS], options, [CONTROL_PAD], [LIGHTS])
            stack.callback(self._link.bridge.close)
            self._connections = stack.pop_all()

    def _run_one(self, one: ScenarioBatch) -> Traces:
        try:
            return self._play(one)
        except InfrastructureError:
            self._connect()  # which starts any module that has crashed; if it fails, the whole rig is down
        try:
            return self._play(one)
        except InfrastructureError as error:
            return Traces.failed(one, Status.SIMULATOR_ERROR, f"{error}{self._crashed_module()}")

    def _play(self, one: ScenarioBatch) -> Traces:
        as_played = self._from_rest(one)
        twin = self._twin(as_played)
        self._svl.call("simulator/reset", self._options.load_timeout_s)
        self._set_weather(twin.task)
        ego = self._add_ego(twin.task)
        lights = Lights(self._svl, self._scene, twin.task, twin.observation.signals)
        lights.show(twin.observation.signals)
        plan = self._start_route(twin.task, ego)
        agents = {0: ego} | {
            seen.id: self._scene.add(
                self._options.models[seen.type],  # type: ignore[index]
                PEDESTRIAN if seen.type == "pedestrian" else VEHICLE,
                complex(seen.x_m, seen.y_m),
                seen.heading_rad,
            )
            for seen in twin.observation.obstacles
        }
        # Apollo sees SVL's models, so those are the boxes that it is judged by.
        as_played.actors["length_m"][list(agents)] = [agent.length_m for agent in agents.values()]
        as_played.actors["width_m"][list(agents)] = [agent.width_m for agent in agents.values()]
        try:
            return self._drive(self._twin(as_played), agents, lights, plan)
        except ValueError as error:
            return Traces.failed(one, Status.DRIVER_ERROR, str(error))

    def _drive(self, twin: Twin, agents: dict[int, Agent], lights: Lights, plan: Any) -> Traces:
        actor_of = {agent.uid: actor for actor, agent in agents.items()}
        log, began_s, running = NoteLog(), self._svl.call("simulator/current_time"), True
        zero_s, silent_steps, stuck_steps, has_hit_scenery = plan.header.timestamp_sec, 0, 0, False
        watch = symptoms.PlanWatch()
        while running:
            observation, signals = twin.observation, twin.observation.signals
            for seen in observation.obstacles:
                self._scene.put(agents[seen.id], complex(seen.x_m, seen.y_m), seen.heading_rad, seen.speed_mps)
            lights.show(signals)
            points = plan_points(plan, zero_s, axle_behind_m(self._vehicle))
            log.add_trajectory(twin.step, points)
            log.add_debug(twin.step, self._link.notes(twin.step, plan, 0) or {})

            left_s = began_s + observation.t_s + STEP_S - self._svl.call("simulator/current_time")
            events = self._svl.run(max(left_s, STEP_S / 2) + ROUND_UP_S)
            touched = [actor_of.get(event["other"]) for event in events if event["type"] == "collision"]
            has_hit_scenery |= None in touched
            centre, heading_rad, speed_mps = self._scene.find(agents[0])
            running = twin.follow(centre, heading_rad, speed_mps, next(filter(None, touched), None))

            fresh = self._link.bridge.take(PLAN, PLAN_WAIT_S)
            plan, silent_steps = (plan, silent_steps + 1) if fresh is None else (fresh, 0)
            wants_to_go = (points[3][points[0] < observation.t_s + SOON_S] > MOVING_MPS).any()
            stuck_steps = stuck_steps + 1 if wants_to_go and speed_mps < STILL_MPS and not has_hit_scenery else 0
            if running:
                watch.check(plan, twin.observation, signals)
                lights.check(self._link.bridge.take(LIGHTS), signals)
                self._check_progress(silent_steps, stuck_steps)
        traces = twin.traces()
        if traces.runs["ending"][0] == CONTACT and twin.step == 1:
            cause = "with the sizes of SVL's models, the ego starts in contact; see driver_options: models"
            return Traces.failed(traces.batch, Status.SIMULATOR_ERROR, cause)
        traces.notes[int(traces.batch.ids[0])] = list(log)
        return traces

    def _check_progress(self, silent_steps: int, stuck_steps: int) -> None:
        if silent_steps > MOST_SILENT_STEPS:
            raise self._link.silence(MOST_SILENT_STEPS * STEP_S)
        if stuck_steps > MOST_STUCK_STEPS:
            raise InfrastructureError(
                "Apollo plans to drive but the ego stands still: control is not running, or an empty plan has latched "
                "its emergency stop, whose RESET needs the right driver_options: version"
            )

    def _from_rest(self, one: ScenarioBatch) -> ScenarioBatch:
        """Control brakes until it has a plan, and would carry that braking into a rolling start."""
        changed = one.take([0])
        changed.scenes["time_limit_s"] += changed.actors["start_speed_mps"][0] / GETTING_GOING_MPS2
        changed.actors["start_speed_mps"][0] = 0.0
        return changed

    def _twin(self, one: ScenarioBatch) -> Twin:
        return Twin(self._terrain, self._vehicle, one, self._surroundings, self._entries)

    def _set_weather(self, task: Task) -> None:
        rain, fog, snow, hour, _ = task.environment
        falling = max(rain, snow)  # SVL has no snow
        self._svl.call("environment/weather/set", rain=falling, fog=fog, wetness=falling, cloudiness=falling, damage=0)
        self._svl.call("environment/time/set", time=hour, fixed=True)

    def _add_ego(self, task: Task) -> Agent:
        for x_m, y_m in (task.start[:2], task.destination[:2]):
            spot = complex(x_m, y_m)
            if (off_m := abs(self._scene.nearest_lane(spot)[0] - spot)) > SAME_LANE_M:
                raise self._svl.trouble(
                    f"its scene is not {task.map.name}: its nearest lane is {off_m:,.1f} m from ours"
                )
        ego = self._scene.add(self._options.ego, EGO, complex(*task.start[:2]), task.start.heading_rad)
        host, port = split_address(self._addresses["bridge_from_svl"])
        self._svl.call("agent/on_collision", uid=ego.uid)
        self._svl.call("vehicle/bridge/connect", uid=ego.uid, address=host, port=port)
        deadline = time.monotonic() + self._options.timeout_s
        while not self._svl.call("vehicle/bridge/connected", uid=ego.uid):
            if time.monotonic() > deadline:
                raise self._svl.trouble(f"it cannot reach Apollo's bridge at {host}:{port}; set bridge_from_svl")
            time.sleep(0.1)
        return ego

    def _start_route(self, task: Task, ego: Agent) -> Any:
        """The ego is put back after each step, since SVL's sensors publish only while it runs."""

        def hold() -> Any:
            self._scene.put(ego, complex(*task.start[:2]), task.start.heading_rad, 0.0)
            self._svl.run(STEP_S + ROUND_UP_S)
            return self._link.bridge.take(PLAN, PLAN_WAIT_S)

        plan = self._link.start_route(task, hold)
        # In Apollo 7 and 8, the empty plans before the route have latched control's emergency stop.
        self._link.bridge.publish(CONTROL_PAD, plan.header.timestamp_sec, action="RESET")
        plan = self._link.await_plan(hold)
        self._scene.put(ego, complex(*task.start[:2]), task.start.heading_rad, 0.0)
        return plan

    def _crashed_module(self) -> str:
        try:
            if self._options.dreamview:
                self._dreamview.check(self._options.dreamview.modules)
        except InfrastructureError as error:
            return f" ({error})"
        return ""
