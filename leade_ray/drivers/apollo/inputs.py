"""Our world as the fields of Apollo's messages. Its pose is the rear axle's; `_vrf` means right, forward, up."""

import cmath
import math
from collections.abc import Iterable, Mapping
from typing import Any

from leade_ray.drivers.api import Ego, Obstacle
from leade_ray.scenario.vehicle import Vehicle

KINDS = {  # Apollo's type, and a height in metres
    "car": ("VEHICLE", 1.5), "truck": ("VEHICLE", 3.0), "bus": ("VEHICLE", 3.2), "motorcycle": ("BICYCLE", 1.6),
    "bicycle": ("BICYCLE", 1.7), "pedestrian": ("PEDESTRIAN", 1.75), "obstacle": ("UNKNOWN_UNMOVABLE", 1.0),
}  # fmt: skip


def axle_behind_m(vehicle: Vehicle) -> float:
    return vehicle.length_m / 2 - vehicle.rear_overhang_m


def rear_axle(ego: Ego, vehicle: Vehicle) -> complex:
    return complex(ego.x_m, ego.y_m) - cmath.rect(axle_behind_m(vehicle), ego.heading_rad)


def point(spot: complex, z: float = 0.0) -> dict[str, float]:
    return {"x": spot.real, "y": spot.imag, "z": z}


def pose(ego: Ego, vehicle: Vehicle, now_s: float) -> dict[str, Any]:
    forward, half_turn_rad = cmath.rect(1, ego.heading_rad), (ego.heading_rad - math.pi / 2) / 2
    yaw_radps = ego.speed_mps * math.tan(ego.steer_rad) / vehicle.wheelbase_m
    accel = complex(ego.accel_mps2, yaw_radps * ego.speed_mps)  # forward and left
    fields = {
        "position": point(rear_axle(ego, vehicle)), "heading": ego.heading_rad,
        "orientation": {"qx": 0.0, "qy": 0.0, "qz": math.sin(half_turn_rad), "qw": math.cos(half_turn_rad)},
        "linear_velocity": point(ego.speed_mps * forward),
        "linear_acceleration": point(accel * forward), "linear_acceleration_vrf": point(accel * 1j),
        "angular_velocity": point(0, yaw_radps), "angular_velocity_vrf": point(0, yaw_radps),
    }  # fmt: skip
    return {"pose": fields, "measurement_time": now_s}


def chassis(ego: Ego, vehicle: Vehicle, is_engaged: bool = True) -> dict[str, Any]:
    """Until it is engaged, Apollo plans from where the ego is, and not from where its last plan would have it."""
    return {
        "engine_started": True, "driving_mode": "COMPLETE_AUTO_DRIVE" if is_engaged else "COMPLETE_MANUAL",
        "gear_location": "GEAR_DRIVE",
        "speed_mps": ego.speed_mps, "steering_percentage": 100 * ego.steer_rad / vehicle.max_steer_rad,
    }  # fmt: skip


def obstacles(seen: Iterable[Obstacle], first_id: int, now_s: float, tracked_s: float) -> dict[str, Any]:
    """`lidar_timestamp` comes back in the plan that answers this frame."""
    described = [_obstacle(one, first_id) | {"timestamp": now_s, "tracking_time": tracked_s} for one in seen]
    return {"perception_obstacle": described, "header": {"lidar_timestamp": nanoseconds(now_s)}}


def lights(colours: Mapping[str, str]) -> dict[str, Any]:
    described = [{"id": name, "color": colour.upper(), "confidence": 1.0} for name, colour in colours.items()]
    return {"traffic_light": described, "contain_lights": bool(described)}


def nanoseconds(time_s: float) -> int:
    return round(time_s * 1e9)


def _obstacle(one: Obstacle, first_id: int) -> dict[str, Any]:
    centre, forward, (kind, height_m) = complex(one.x_m, one.y_m), cmath.rect(1, one.heading_rad), KINDS[one.type]
    corners = [complex(a * one.length_m, b * one.width_m) / 2 for a, b in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    return {
        "id": first_id + one.id, "type": kind, "position": point(centre), "theta": one.heading_rad,
        "velocity": point(one.speed_mps * forward), "acceleration": point(one.accel_mps2 * forward),
        "length": one.length_m, "width": one.width_m, "height": height_m,
        "polygon_point": [point(centre + corner * forward) for corner in corners],
    }  # fmt: skip
