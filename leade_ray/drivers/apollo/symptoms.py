"""Why the ego never moves. These are faults of the set-up, and must never be judged as driving."""

from collections.abc import Mapping
from typing import Any

from leade_ray.drivers.api import Observation, Task
from leade_ray.drivers.apollo.bridge import SENDER
from leade_ray.drivers.apollo.plans import decision_of
from leade_ray.errors import InfrastructureError

SIGNAL_STOP = "stop by TL_"
STILL_MPS, IN_LANE_M = 0.05, 1.0
MOST_STEPS_HELD_AT_GREEN = 30
_NO_ROUTE = "planning was not given the route; restart it after routing is up"
CAUSES = {  # by the words in a plan's reason
    "routing not ready": _NO_ROUTE,
    "planning_command not ready": _NO_ROUTE,
    "map not ready": "it could not load its map; check --map_dir in global_flagfile.txt",
    "localization not ready": "the pose does not reach it",
    "chassis not ready": "the chassis message does not reach it",
    "VehicleStateProvider": "it rejects the pose, as it does one with no _vrf fields; is something else publishing "
    "one, such as Sim Control or localization?",
}


def no_plans(has_predictions: bool, waited_s: float) -> InfrastructureError:
    cause = (
        "prediction runs, so planning is not started or has crashed (often for GPU memory or architecture)"
        if has_predictions
        else "nor did prediction answer, so it is not started or has crashed, or the bridge drops our messages"
    )
    return InfrastructureError(f"Apollo sent no plan in {waited_s:g} s: {cause}")


def no_route(task: Task, major_version: int, waited_s: float) -> InfrastructureError:
    needed = "are external_command and old_routing_adapter" if major_version >= 9 else "is routing"
    return InfrastructureError(
        f"Apollo {major_version} did not answer the routing request in {waited_s:g} s: {needed} running, "
        f"on the map {task.map.name}?"
    )


def unusable(plan: Any) -> InfrastructureError:
    """For the last plan of a start that never gave a trajectory."""
    _, reason = decision_of(plan)
    cause = _known_cause(reason) or ("is its map in the same frame as ours?" if reason else _NO_ROUTE)
    return InfrastructureError(f"Apollo has a route but plans nothing along it ({reason or 'no reason'}): {cause}")


class PlanWatch:
    """Raises for plans, in the middle of one run, that show a broken set-up."""

    def __init__(self) -> None:
        self._steps_held_at_green = 0

    def check(self, plan: Any, observation: Observation, signals: Mapping[str, str]) -> None:
        kind, reason = decision_of(plan)
        if cause := _known_cause(reason):
            raise InfrastructureError(f"Apollo stopped planning ({reason}): {cause}")
        if kind == "mission_complete" and _stands_on_its_way(observation):
            raise InfrastructureError(
                "Apollo ends its route before the ego arrives: it halts short of the end of the destination's lane"
            )
        name = reason.removeprefix(SIGNAL_STOP) if reason.startswith(SIGNAL_STOP) else None
        if name and name not in signals:
            raise InfrastructureError(
                f"Apollo would wait for ever at signal {name!r}, which our map lacks, so it runs another map"
            )
        self._steps_held_at_green = self._steps_held_at_green + 1 if name and signals[name] == "green" else 0
        if self._steps_held_at_green > MOST_STEPS_HELD_AT_GREEN:
            raise InfrastructureError(
                f"Apollo keeps stopping for signal {name!r}, which we report green: the lights do not reach planning, "
                "or perception publishes its own"
            )


def check_pose(pose: Any) -> None:
    """For the newest on the channel, which is our own unless somebody else writes there."""
    if pose is not None and (sender := pose.header.module_name) != SENDER:
        raise InfrastructureError(
            f"{sender!r:.60} also tells Apollo where the ego is: stop Sim Control, localization and other campaigns"
        )


def _stands_on_its_way(observation: Observation) -> bool:
    """To end up past the destination, or in another lane, is the driver's own doing."""
    progress = observation.progress
    return observation.ego.speed_mps < STILL_MPS and progress.remaining_m > 0 and abs(progress.offset_m) < IN_LANE_M


def _known_cause(reason: str) -> str | None:
    return next((cause for words, cause in CAUSES.items() if words in reason), None)
