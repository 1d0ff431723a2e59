"""The messages of leade.proto, to and from the driver API.

leade.binpb is that file compiled, which ties us to no version of protobuf as generated code would. After an edit:

    python -m grpc_tools.protoc -I. --descriptor_set_out=leade.binpb leade.proto
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessages

from leade_ray.arrays import Floats
from leade_ray.drivers import api
from leade_ray.drivers.host import Reported, not_a_command
from leade_ray.drivers.notes import plain
from leade_ray.roads.model import Crosswalk, Lane, RoadNetwork, StopLine, Survey
from leade_ray.roads.network import build_network
from leade_ray.scenario.trace import Status
from leade_ray.scenario.vehicle import Chassis, Vehicle

PACKAGE = "leade.v1"
LANE_LINKS = ("successors", "predecessors", "left", "right")

_compiled = FileDescriptorSet.FromString(Path(__file__).with_name("leade.binpb").read_bytes())
pb: Any = SimpleNamespace(
    **{name.rpartition(".")[2]: made for name, made in GetMessages(_compiled.file, DescriptorPool()).items()}
)


@dataclass(frozen=True)
class ReceivedObservation:
    t_s: float
    ego: api.Ego
    progress: api.Progress
    obstacles: list[api.Obstacle]
    lead: api.Lead | None
    next_stop: api.NextStop | None
    signals: dict[str, str]
    lanes: list[Lane]


def write_task(task: api.Task, options_json: str) -> Any:
    route = task.route
    return pb.Task(
        vehicle=task.vehicle.chassis._asdict(), start=task.start._asdict(), destination=task.destination._asdict(),
        route=pb.Route(
            lane_ids=route.lane_ids, s_m=route.s_m.tolist(), speed_limits_mps=route.speed_limits_mps.tolist(),
            length_m=route.length_m, **_write_line(route.points),
        ),
        map_name=task.map.name, map_digest=task.map.digest, environment=task.environment._asdict(),
        time_limit_s=task.time_limit_s, seed=task.seed, step_s=task.step_s, options_json=options_json,
    )  # fmt: skip


def read_task(task: Any, network: RoadNetwork) -> api.Task:
    route = task.route
    return api.Task(
        read_vehicle(task.vehicle), _read(api.Ego, task.start), _read(api.Destination, task.destination),
        api.Route(
            list(route.lane_ids), _read_line(route), np.array(route.s_m), np.array(route.speed_limits_mps),
            route.length_m,
        ),
        network, _read(api.Environment, task.environment), task.time_limit_s, task.seed, task.step_s,
    )  # fmt: skip


def read_vehicle(vehicle: Any) -> Vehicle:
    return Vehicle.checked({name: getattr(vehicle, name) for name in Chassis._fields}, "vehicle")


def write_observation(seen: api.Observation) -> Any:
    lead, stop = seen.lead, seen.next_stop
    return pb.Observation(
        t_s=seen.t_s, ego=seen.ego._asdict(), progress=seen.progress._asdict(),
        obstacles=[obstacle._asdict() for obstacle in seen.obstacles],
        lead=lead and lead._asdict(), next_stop=stop and stop._asdict(),
        signals=seen.signals, lane_ids=[lane.id for lane in seen.lanes],
    )  # fmt: skip


def read_observation(seen: Any, network: RoadNetwork) -> api.Observation:
    return ReceivedObservation(
        seen.t_s, _read(api.Ego, seen.ego), _read(api.Progress, seen.progress),
        [_read(api.Obstacle, obstacle) for obstacle in seen.obstacles],
        _read(api.Lead, seen.lead) if seen.HasField("lead") else None,
        _read(api.NextStop, seen.next_stop) if seen.HasField("next_stop") else None,
        dict(sorted(seen.signals.items())), [network.lanes[name] for name in seen.lane_ids],
    )  # fmt: skip


def write_command(command: Any) -> Any:
    if isinstance(command, api.Control):
        response = pb.DriveResponse(control=pb.Control(accel_mps2=command.accel_mps2, steer_rad=command.steer_rad))
    elif isinstance(command, api.Trajectory):
        columns = {name: getattr(command, name) for name in ("t_s", "x_m", "y_m", "speed_mps")}
        given = {name: np.asarray(column, float).tolist() for name, column in columns.items() if column is not None}
        response = pb.DriveResponse(trajectory=pb.Trajectory(exact=bool(command.exact), **given))
    else:
        raise not_a_command(command)
    if command.debug is not None:
        response.debug_json = json.dumps(plain(command.debug))
    return response


def read_command(response: Any) -> api.Control | api.Trajectory:
    debug = json.loads(response.debug_json) if response.debug_json else None
    if response.HasField("control"):
        return api.Control(response.control.accel_mps2, response.control.steer_rad, debug)
    if not response.HasField("trajectory"):
        raise not_a_command(response.WhichOneof("kind"))
    plan = response.trajectory
    return api.Trajectory(plan.t_s[:], plan.x_m[:], plan.y_m[:], plan.speed_mps[:] or None, plan.exact, debug)


def read_failure(failure: Any) -> Reported:
    is_known = failure.status in (Status.SIMULATOR_ERROR, Status.TIMEOUT)
    return Reported(Status(failure.status) if is_known else Status.DRIVER_ERROR, failure.detail or "no cause was given")


def write_map(network: RoadNetwork) -> Any:
    return pb.Map(
        name=network.name, digest=network.digest, left_hand_traffic=network.left_hand_traffic,
        lanes=[
            pb.Lane(
                id=lane.id, widths_m=lane.widths_m.tolist(), speed_limit_mps=lane.speed_limit_mps,
                heights_m=None if lane.heights_m is None else lane.heights_m.tolist(), junction=lane.junction,
                **_write_line(lane.centerline), **{name: getattr(lane, name) for name in LANE_LINKS},
            )
            for lane in network.lanes.values()
        ],
        stop_lines=[asdict(line) for line in network.stop_lines],
        crosswalks=[{"id": crosswalk.id, **_write_line(crosswalk.outline)} for crosswalk in network.crosswalks],
    )  # fmt: skip


def read_map(sent: Any) -> RoadNetwork:
    """Junctions are worked out again, as they are for a file."""
    lanes = {
        lane.id: Lane(
            lane.id, _read_line(lane), np.array(lane.widths_m), lane.speed_limit_mps,
            junction=lane.junction if lane.HasField("junction") else None,
            heights_m=np.array(lane.heights_m) if lane.heights_m else None,
            **{name: list(getattr(lane, name)) for name in LANE_LINKS},
        )
        for lane in sent.lanes
    }  # fmt: skip
    stop_lines = [StopLine(line.id, line.kind, line.lane, line.dist_m) for line in sent.stop_lines]
    crosswalks = [Crosswalk(crosswalk.id, _read_line(crosswalk)) for crosswalk in sent.crosswalks]
    return build_network(Survey(lanes, stop_lines, crosswalks, [], sent.left_hand_traffic), sent.name, sent.digest)


def _read(kind: Any, message: Any) -> Any:
    return kind._make([getattr(message, name) for name in kind._fields])


def _write_line(points: Floats) -> dict[str, list[float]]:
    return {"x_m": points[:, 0].tolist(), "y_m": points[:, 1].tolist()}


def _read_line(message: Any) -> Floats:
    return np.column_stack([message.x_m[:], message.y_m[:]])
