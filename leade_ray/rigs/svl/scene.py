"""SVL's scene in the map's frame. Spots and directions are complex numbers, x + iy."""

import cmath
import math
from typing import Any, NamedTuple

from leade_ray.rigs.svl.sockets import Svl

EGO, VEHICLE, PEDESTRIAN = 1, 2, 3
PROBE_M = 1000.0
GROUND_CELL_M = 4.0


class Agent(NamedTuple):
    uid: str
    length_m: float
    width_m: float
    ahead_m: float  # its box's centre, from the origin of its model


class Scene:
    """Unity is left-handed, with y up. Which way its x and z point differs between SVL's releases, so we ask."""

    def __init__(self, svl: Svl) -> None:
        self._svl = svl
        self._origin = self._on_map(0, 0)
        self._x = (self._on_map(PROBE_M, 0) - self._origin) / PROBE_M
        self._z = (self._on_map(0, PROBE_M) - self._origin) / PROBE_M
        if abs(self._z - 1j * self._x) > 0.01 or abs(abs(self._x) - 1) > 0.01:
            raise svl.trouble("map/to_gps does not give a plane in metres")
        self._heights_m: dict[tuple[int, int], float] = {}

    def add(self, model: str, kind: int, centre: complex, heading_rad: float) -> Agent:
        state = self._state(centre, heading_rad, 0.0)
        uid = self._svl.call("simulator/add_agent", name=model, type=kind, state=state, color=_vector(-1, -1, -1))
        box = self._svl.call("agent/bounding_box/get", uid=uid)
        low, high = box["min"], box["max"]
        return Agent(uid, high["z"] - low["z"], high["x"] - low["x"], (high["z"] + low["z"]) / 2)

    def put(self, agent: Agent, centre: complex, heading_rad: float, speed_mps: float) -> None:
        state = self._state(centre - cmath.rect(agent.ahead_m, heading_rad), heading_rad, speed_mps)
        self._svl.call("agent/state/set", uid=agent.uid, state=state)

    def find(self, agent: Agent) -> tuple[complex, float, float]:
        """Its centre, heading and forward speed."""
        state = self._svl.call("agent/state/get", uid=agent.uid)
        spot, forward = self.pose(state["transform"])
        speed_mps = (self._direction(state["velocity"]) / forward).real
        if not (cmath.isfinite(spot * forward) and math.isfinite(speed_mps)):
            raise self._svl.trouble("the ego's state holds NaN")
        return spot + agent.ahead_m * forward, cmath.phase(forward), max(0.0, speed_mps)

    def pose(self, transform: dict[str, Any]) -> tuple[complex, complex]:
        yaw_rad = math.radians(transform["rotation"]["y"])
        forward = math.sin(yaw_rad) * self._x + math.cos(yaw_rad) * self._z
        return self._origin + self._direction(transform["position"]), forward

    def nearest_lane(self, spot: complex) -> tuple[complex, float]:
        """The nearest spot on one of SVL's lanes, and its height."""
        transform = self._svl.call("map/point_on_lane", point=self._in_unity(spot - self._origin))
        return self.pose(transform)[0], transform["position"]["y"]

    def _state(self, spot: complex, heading_rad: float, speed_mps: float) -> dict[str, Any]:
        cell = round(spot.real / GROUND_CELL_M), round(spot.imag / GROUND_CELL_M)
        if cell not in self._heights_m:
            self._heights_m[cell] = self.nearest_lane(spot)[1]
        forward = self._in_unity(cmath.rect(1, heading_rad))
        rotation = _vector(0, math.degrees(math.atan2(forward["x"], forward["z"])), 0)
        return {
            "transform": {"position": self._in_unity(spot - self._origin, self._heights_m[cell]), "rotation": rotation},
            "velocity": self._in_unity(cmath.rect(speed_mps, heading_rad)),
            "angular_velocity": _vector(0, 0, 0),
        }

    def _in_unity(self, vector: complex, height_m: float = 0.0) -> dict[str, float]:
        return _vector((vector / self._x).real, height_m, (vector / self._z).real)

    def _direction(self, vector: dict[str, float]) -> complex:
        return vector["x"] * self._x + vector["z"] * self._z

    def _on_map(self, x: float, z: float) -> complex:
        gps = self._svl.call("map/to_gps", transform={"position": _vector(x, 0, z), "rotation": _vector(0, 0, 0)})
        return complex(gps["easting"], gps["northing"])


def _vector(x: float, y: float, z: float) -> dict[str, float]:
    return {"x": x, "y": y, "z": z}
