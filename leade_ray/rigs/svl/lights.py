"""Sets SVL's signal heads from our signal plan. SVL gives them no map id, so they are matched by where they hang."""

import cmath
from typing import Any

from leade_ray.drivers.api import Task
from leade_ray.drivers.apollo.routing import waypoint
from leade_ray.errors import InfrastructureError
from leade_ray.rigs.svl.scene import Scene
from leade_ray.rigs.svl.sockets import Svl

BEFORE_M, BEYOND_M, ASIDE_M = 5.0, 60.0, 15.0  # where a head may hang, from its stop line
LEAST_ALIGNMENT = 0.8
MOST_WRONG_STEPS = 15


class Lights:
    """For one scenario. Heads that could be the ego's are given its light, since only the ego reads them."""

    def __init__(self, svl: Svl, scene: Scene, task: Task, signal_ids: Any) -> None:
        self._svl, route = svl, set(task.route.lane_ids)
        lines = [line for line in task.map.stop_lines if line.kind == "signal" and line.id in signal_ids]
        self._own = {name for one in task.map.movements if route.issuperset(one.lanes[:1]) for name in one.signal_ids}
        places = [(line.id, waypoint(task.map.lanes[line.lane], line.dist_m)) for line in lines]
        self._signal_of: dict[str, str] = {}
        for head in svl.call("controllable/get/all", type="signal", control_type="signal") or []:
            spot, facing = scene.pose(head)
            ranked = [
                (name not in self._own, abs(offset), name)
                for name, place in places
                if (offset := _offset(place, spot, facing)) is not None
            ]
            if ranked and head["type"] == "signal":
                self._signal_of[head["uid"]] = min(ranked)[2]
        self._shown: dict[str, str] = {}
        self._wrong_steps = 0

    def show(self, signals: dict[str, str]) -> None:
        for uid, name in self._signal_of.items():
            if self._shown.get(uid) != signals[name]:
                self._shown[uid] = signals[name]
                self._svl.call("controllable/control_policy/set", uid=uid, control_policy=f"{signals[name]}=3600;loop")

    def check(self, detection: Any, signals: dict[str, str]) -> None:
        """Apollo must be told of the lights by which it is judged."""
        if detection is None:
            return
        told = {light.id: light.Color.Name(light.color).lower() for light in detection.traffic_light}
        wrong = [name for name in self._own & told.keys() if told[name] not in (signals[name], "unknown", "black")]
        self._wrong_steps = self._wrong_steps + 1 if wrong else 0
        if self._wrong_steps > MOST_WRONG_STEPS:
            name = min(wrong)
            raise InfrastructureError(
                f"Apollo is told that {name} is {told[name]} while our plan has it {signals[name]}: "
                "SVL's signal heads do not hang where the map's stop lines suggest"
            )


def _offset(place: dict[str, Any], spot: complex, facing: complex) -> complex | None:
    """Of a head from a stop line, ahead and to the left, if it could be that line's."""
    forward = cmath.rect(1, place["heading"])
    offset = (spot - complex(place["pose"]["x"], place["pose"]["y"])) / forward
    is_near = -BEFORE_M < offset.real < BEYOND_M and abs(offset.imag) < ASIDE_M
    return offset if is_near and abs((facing / forward).real) > LEAST_ALIGNMENT else None
