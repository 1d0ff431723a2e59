"""Reading Apollo's plans and predictions."""

from base64 import b64encode
from typing import Any

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.drivers.apollo.schema import CHASSIS, Channel

MOST_KEPT_BYTES = 2**20
KEPT_POINTS = 9  # of a predicted trajectory, which spans 8 s
_REVERSE = CHASSIS.new(gear_location="GEAR_REVERSE").gear_location


def plan_points(plan: Any, zero_s: float, axle_behind_m: float) -> Floats:
    """Rows of times since `zero_s`, the box centre's x and y, and speeds. There are none if the ego must stop."""
    values = [(p.relative_time, p.path_point.x, p.path_point.y, p.v, p.path_point.theta) for p in plan.trajectory_point]
    table = np.array(values).reshape(-1, 5)
    if not (np.isfinite(table).all() and np.isfinite(plan.header.timestamp_sec)):
        raise ValueError("Apollo's plan holds NaN or infinity")
    if plan.estop.is_estop or plan.gear == _REVERSE or not values:
        return np.empty((4, 0))
    t_s, x_m, y_m, speed_mps, heading_rad = table.T
    t_s = t_s + round(plan.header.timestamp_sec - zero_s, 5)  # the same, however large the clock has grown
    x_m, y_m = x_m + axle_behind_m * np.cos(heading_rad), y_m + axle_behind_m * np.sin(heading_rad)
    rises = np.append(True, t_s[1:] > np.maximum.accumulate(t_s)[:-1])  # stitching may repeat a point
    return np.array([t_s, x_m, y_m, speed_mps])[:, rises]


def decision_of(plan: Any) -> tuple[str, str]:
    """Such as ("stop", "stop by TL_signal_3")."""
    main = plan.decision.main_decision
    kind = next((field.name for field, _ in main.ListFields()), "none")
    reason = main.not_ready.reason or main.stop.reason or plan.estop.reason or plan.header.status.msg
    return "estop" if plan.estop.is_estop else kind, reason.decode(errors="replace")[:300]


def planning_note(plan: Any, first_id: int) -> dict[str, Any]:
    """`objects` holds what it does about each thing that it does not ignore: an actor's number, or Apollo's own id."""
    kind, reason = decision_of(plan)
    objects = {}
    for one in plan.decision.object_decision.decision:
        choices = [field.name for choice in one.object_decision for field, _ in choice.ListFields()]
        if heeded := [choice for choice in choices if choice != "ignore"]:
            objects[str(one.perception_id - first_id) if one.perception_id > first_id else one.id] = heeded
    return {"decision": kind, "reason": reason, "is_replan": plan.is_replan, "objects": objects}


def prediction_notes(prediction: Any, first_id: int) -> dict[str, Any]:
    """One for each obstacle: its likeliest trajectory, which the report draws, and the others."""
    notes = {}
    for one in prediction.prediction_obstacle:
        ways = [_predicted(way) for way in sorted(one.trajectory, key=lambda way: -way.probability)]
        note = {"is_static": one.is_static, **(ways[0] if ways else {}), "others": ways[1:]}
        notes[f"prediction {one.perception_obstacle.id - first_id}"] = note
    return notes


def message_note(channel: Channel, message: Any) -> dict[str, Any]:
    """All of it, since protobuf keeps the fields that our schema lacks."""
    data = message.SerializeToString()
    kept = {"base64": b64encode(data).decode()} if len(data) <= MOST_KEPT_BYTES else {}
    return {channel.name: {"type": channel.type, "bytes": len(data), **kept}}


def _predicted(trajectory: Any) -> dict[str, Any]:
    points = trajectory.trajectory_point
    kept = points[:: max(1, -(-len(points) // KEPT_POINTS))]
    return {
        "probability": round(trajectory.probability, 3),
        "after_s": [round(one.relative_time, 2) for one in kept],
        "x_m": [round(one.path_point.x, 2) for one in kept],
        "y_m": [round(one.path_point.y, 2) for one in kept],
    }
