"""Why the ego never moves. These are faults of the set-up, and must never be judged as driving."""

from typing import Any

from leade_ray.drivers.api import Task
from leade_ray.drivers.apollo.plans import decision_of
from leade_ray.errors import InfrastructureError

SIGNAL_STOP = "stop by TL_"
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


def check_plan(plan: Any, signal_ids: Any) -> None:
    """Raises for a plan, in the middle of a run, that shows a broken set-up."""
    kind, reason = decision_of(plan)
    if cause := _known_cause(reason):
        raise InfrastructureError(f"Apollo stopped planning ({reason}): {cause}")
    if reason.startswith(SIGNAL_STOP) and (name := reason.removeprefix(SIGNAL_STOP)) not in signal_ids:
        raise InfrastructureError(
            f"Apollo would wait for ever at signal {name!r}, which our map lacks, so it runs another map"
        )
    if kind == "mission_complete":
        raise InfrastructureError(
            "Apollo ends its route before the ego arrives: it halts short of a lane's end, and the destination is there"
        )


def _known_cause(reason: str) -> str | None:
    return next((cause for words, cause in CAUSES.items() if words in reason), None)
