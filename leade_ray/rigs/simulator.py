"""A rig whose simulator is a Simulator server, and traces as that protocol carries them."""

import json
from types import SimpleNamespace
from typing import Any

import grpc
import numpy as np

from leade_ray.arrays import Floats, Row, rows
from leade_ray.drivers.host import MAX_DETAIL_CHARS, Reported
from leade_ray.drivers.notes import plain
from leade_ray.drivers.observation import Surroundings
from leade_ray.drivers.remote import messages
from leade_ray.drivers.remote.connection import Connection, Endpoint
from leade_ray.drivers.remote.messages import pb
from leade_ray.errors import InfrastructureError
from leade_ray.roads.atlas import pose_at
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import NONE, ScenarioBatch
from leade_ray.scenario.conversion import from_batch
from leade_ray.scenario.environment import lights_at
from leade_ray.scenario.trace import (
    ANGLE_GRID,
    ARRIVAL_M,
    ARRIVED,
    CONTACT,
    ENDING_NAMES,
    FAILED,
    POSITION_GRID,
    RATE_GRID,
    RUN,
    STEP_S,
    STEPS_PER_S,
    TIME_LIMIT,
    Controls,
    Motion,
    Note,
    Status,
    Traces,
    on_grid,
)
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.sim.world import most_steps

WIDEST_ANGLE_RAD = np.pi + 1 / ANGLE_GRID  # pi itself rounds up


class SimulatorRig:
    def __init__(
        self, terrain: Terrain, vehicle: Vehicle, endpoint: Endpoint, version: str, options_json: str, deadline_s: float
    ) -> None:
        self._terrain, self._vehicle, self._surroundings = terrain, vehicle, Surroundings(terrain)
        self._endpoint, self._version = endpoint, version
        self._options_json, self._deadline_s = options_json, deadline_s
        self._connection = Connection(endpoint, version)

    def run(self, batch: ScenarioBatch) -> Traces:
        return Traces.concat([self._run_one(batch.take([index])) for index in range(len(batch))])

    def close(self) -> None:
        self._connection.close()

    def _run_one(self, one: ScenarioBatch) -> Traces:
        lights = _lights(one.scenes[0], int(most_steps(one)[0]))
        request = self._request(one, lights)
        try:
            try:
                response = self._simulate(request)
            except InfrastructureError:  # perhaps a restart; if the server is still down, so is the rig
                self.close()
                self._connection = Connection(self._endpoint, self._version)
                response = self._last_try(request)
            return self._traces(one, response, lights)
        except Reported as failure:
            return Traces.failed(one, failure.status, failure.detail[-MAX_DETAIL_CHARS:])

    def _request(self, one: ScenarioBatch, lights: Any) -> Any:
        changes = np.flatnonzero(np.diff(lights, prepend=-1)).tolist()
        return pb.SimulateRequest(
            scenario_json=from_batch(self._terrain, one)[0].model_dump_json(),
            vehicle=self._vehicle.chassis._asdict(),
            map_name=self._terrain.network.name, map_digest=self._terrain.network.digest,
            time_limit_s=one.scenes[0].time_limit_s, options_json=self._options_json,
            signal_plan=[
                pb.SignalChange(t_s=step / STEPS_PER_S, signals=self._surroundings.signals(int(lights[step])))
                for step in changes
            ],
        )  # fmt: skip

    def _last_try(self, request: Any) -> Any:
        try:
            return self._simulate(request)
        except InfrastructureError as error:
            raise Reported(Status.SIMULATOR_ERROR, str(error)) from None

    def _simulate(self, request: Any) -> Any:
        simulate = self._connection.method("Simulate", pb.SimulateResponse)
        try:
            response = simulate(request, timeout=self._deadline_s)
            if response.needs_map:
                request.map.CopyFrom(messages.write_map(self._terrain.network))
                response = simulate(request, timeout=self._deadline_s)
        except grpc.RpcError as error:
            raise self._connection.explained(error) from None
        self._connection.check_version(response.version)
        return response

    def _traces(self, one: ScenarioBatch, response: Any, lights: Any) -> Traces:
        try:
            if response.HasField("failure"):
                failure = messages.read_failure(response.failure)
                traces = Traces.failed(one, failure.status, failure.detail[-MAX_DETAIL_CHARS:])
            else:
                traces = read_trace(one, response.trace, lights)
                _check_against_scenario(self._terrain, traces, len(lights))
            if notes := [Note(note.t_s, note.name, plain(json.loads(note.value_json))) for note in response.notes]:
                traces.notes[int(one.ids[0])] = notes
        except ValueError as error:
            raise Reported(Status.SIMULATOR_ERROR, f"the simulator's trace is not valid: {error}") from None
        return traces


def write_response(traces: Traces) -> Any:
    """Of one scenario."""
    run, scenario_id = traces.runs[0], int(traces.batch.ids[0])
    notes = [pb.Note(t_s=t, name=name, value_json=json.dumps(v)) for t, name, v in traces.notes.get(scenario_id, [])]
    if run.ending == FAILED:
        failure = pb.Failure(status=list(Status)[run.status], detail=traces.details[scenario_id])
        return pb.SimulateResponse(failure=failure, notes=notes)
    by_actor = zip(*(column.reshape(-1, run.steps).tolist() for column in traces.motion), strict=True)
    trace = pb.Trace(
        tracks=[dict(zip(Motion._fields, columns, strict=True)) for columns in by_actor],
        accel_mps2=traces.controls.accel_mps2.tolist(), steer_rad=traces.controls.steer_rad.tolist(),
        ending=ENDING_NAMES[run.ending], contact_actor=max(0, run.contact_actor), contact_t_s=run.contact_t_s,
        played_storyboard=bool(traces.batch.annex(0).storyboard),
    )  # fmt: skip
    return pb.SimulateResponse(trace=trace, notes=notes)


def read_trace(one: ScenarioBatch, trace: Any, lights: Any) -> Traces:
    """Raises ValueError for one that the oracles could not judge."""
    count = int(one.scenes[0].actor_count)
    if len(trace.tracks) != count:
        raise ValueError(f"it has {len(trace.tracks)} tracks for {count} actors")
    if one.annex(0).storyboard and not trace.played_storyboard:  # nobody would have moved, and the run would pass
        raise ValueError("the scenario has a storyboard, and played_storyboard is not set")
    steps = len(trace.tracks[0].x_m)
    if not 0 < steps <= len(lights):
        raise ValueError(f"it has {steps} steps, and the time limit allows 1 to {len(lights)}")
    if trace.ending not in ENDING_NAMES[1:]:
        raise ValueError(f"its ending is {trace.ending!r:.40}, not one of {', '.join(ENDING_NAMES[1:])}")
    x, y, heading, speed = (_joined(name, trace.tracks, steps) for name in Motion._fields)
    heading = np.where(abs(heading) > WIDEST_ANGLE_RAD, (heading + np.pi) % (2 * np.pi) - np.pi, heading)
    accel, steer = (
        _joined(name, [trace], steps) if getattr(trace, name) else np.zeros(steps) for name in Controls._fields[:2]
    )
    runs = rows(1, RUN)
    runs.steps, runs.ending, runs.contact_actor = steps, ENDING_NAMES.index(trace.ending), NONE
    if runs.ending[0] == CONTACT:
        if not (0 < trace.contact_actor < count and abs(trace.contact_t_s - (steps - 1.5) * STEP_S) <= STEP_S):
            raise ValueError("a contact needs a participant's contact_actor, and a contact_t_s within the last step")
        runs.contact_actor, runs.contact_t_s = trace.contact_actor, trace.contact_t_s
    motion = Motion(
        on_grid(x, POSITION_GRID), on_grid(y, POSITION_GRID), _single(heading, ANGLE_GRID), _single(speed, RATE_GRID)
    )
    return Traces(one, runs, motion, Controls(_single(accel, RATE_GRID), _single(steer, ANGLE_GRID), lights[:steps]))


def _check_against_scenario(terrain: Terrain, traces: Traces, allowed_steps: int) -> None:
    """A wrong frame, or a run cut short, would otherwise be blamed on the driver."""
    run, ego = traces.runs[0], traces.batch.actors[0]
    places = [(0, "starts", pose_at(terrain.atlas, ego.start_lane, ego.start_dist_m, ego.start_offset_m))]
    if run.ending == ARRIVED:
        places.append(
            (run.steps - 1, "arrives", pose_at(terrain.atlas, ego.destination_lane, ego.destination_dist_m, 0))
        )
    for step, verb, (x_m, y_m, _) in places:
        if (off_m := np.hypot(traces.motion.x_m[step] - x_m, traces.motion.y_m[step] - y_m)) > ARRIVAL_M + 0.5:
            raise ValueError(f"the ego {verb} {off_m:.1f} m from where the scenario says; is it in the map's frame?")
    if run.ending == TIME_LIMIT and run.steps < allowed_steps - 1:
        raise ValueError(f"it ends with time_limit after {run.steps} of {allowed_steps} steps")


def _joined(name: str, holders: Any, steps: int) -> Floats:
    columns = [getattr(holder, name)[:] for holder in holders]
    if any(len(column) != steps for column in columns):
        raise ValueError(f"{name} does not have {steps} values everywhere")
    values = np.array(columns).ravel()
    if not (abs(values) < 1e9).all():
        raise ValueError(f"{name} holds NaN or a number out of range")
    return values


def _single(values: Floats, grid: float) -> Any:
    return on_grid(values, grid).astype(np.float32)


def _lights(scene: Row, steps: int) -> Any:
    timing: Any = SimpleNamespace(green_s=float(scene.green_s), signal_offset_s=float(scene.signal_offset_s))
    return np.array([lights_at(timing, step / STEPS_PER_S) for step in range(steps)], np.int32)
