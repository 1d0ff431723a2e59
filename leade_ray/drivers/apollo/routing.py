"""The routing request for a task, and what Apollo's answer says about its map."""

import cmath
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from leade_ray.drivers.api import Task
from leade_ray.drivers.apollo.inputs import point, rear_axle
from leade_ray.errors import InfrastructureError
from leade_ray.roads.model import Lane

RUN_OUT_M = 15.0  # Apollo halts its front bumper short of the route's end, and a run ends where the centre arrives
INSIDE_M = 0.2  # a spot on the border of two lanes may be given to either
SAME_LENGTH_M = 1.0


def waypoints(task: Task) -> list[dict[str, Any]]:
    """Each has a lane and distance, which Apollo 7 and 8 read, and a pose and heading, which later versions read."""
    lanes = [task.map.lanes[name] for name in task.route.lane_ids]
    axle = rear_axle(task.start, task.vehicle)
    start_m = shapely.LineString(lanes[0].centerline).project(shapely.Point(axle.real, axle.imag))
    exits = [lane for before, lane in pairwise(lanes[:-1]) if before.junction and not lane.junction]
    held = [waypoint(lane, min(3.0, lane.length_m / 2)) for lane in exits]  # or it might pick another way
    if not lanes[-1].junction and lanes[-1].length_m - task.destination.dist_m > 2 * INSIDE_M:
        held.append(waypoint(lanes[-1], task.destination.dist_m))  # or it might change lane only in the run-out
    return [waypoint(lanes[0], start_m), *held, waypoint(*_end(task))]


def waypoint(lane: Lane, dist_m: float) -> dict[str, Any]:
    margin_m = min(INSIDE_M, lane.length_m / 2)
    dist_m = min(max(dist_m, margin_m), lane.length_m - margin_m)
    before, spot, after = np.interp(dist_m + np.array([-0.1, 0, 0.1]), lane.distances_m, lane.centerline @ [1, 1j])
    return {"id": lane.id, "s": dist_m, "pose": point(spot), "heading": cmath.phase(after - before)}


def check_route(response: Any, task: Task) -> None:
    """Apollo reports no name or digest of its map, so its route must fit ours lane by lane."""
    if response.status.error_code:
        cause = response.status.msg.decode(errors="replace")[:300]
        raise InfrastructureError(f"Apollo found no route ({cause}); does it run the map {task.map.name}?")
    passages = [passage.segment for road in response.road for passage in road.passage]
    if misfit := next(filter(None, (_misfit(segments, task) for segments in passages)), None):
        raise InfrastructureError(f"Apollo runs another map than {task.map.name}: {misfit}")
    if task.destination.lane_id not in {segment.id for segments in passages for segment in segments}:
        raise InfrastructureError(
            f"Apollo's route misses the destination's lane, {task.destination.lane_id}; "
            f"does it run the map {task.map.name}?"
        )


def _misfit(segments: Any, task: Task) -> str | None:
    for segment, following in zip(segments, [*segments[1:], None], strict=False):
        if (lane := task.map.lanes.get(segment.id)) is None:
            return f"its route takes lane {segment.id!r:.60}, which ours lacks"
        runs_to_the_end = following is not None and following.id != segment.id
        excess_m = segment.end_s - lane.length_m
        if (abs(excess_m) if runs_to_the_end else excess_m) > SAME_LENGTH_M:
            return f"its lane {lane.id} runs to {segment.end_s:.1f} m, and ours to {lane.length_m:.1f} m"
    return None


def _end(task: Task) -> tuple[Lane, float]:
    """Outside junctions if it can be, since a pose there lies on several lanes."""
    lanes, passed = task.map.lanes, set(task.route.lane_ids)
    lane, dist_m = lanes[task.destination.lane_id], task.destination.dist_m + RUN_OUT_M
    while dist_m > lane.length_m or lane.junction:
        onward = [lanes[name] for name in lane.successors if name not in passed]
        if not onward:
            break
        lane, dist_m = min(onward, key=_bend_rad), max(3.0, dist_m - lane.length_m)
        passed.add(lane.id)
    return lane, dist_m


def _bend_rad(lane: Lane) -> float:
    steps = np.diff(lane.centerline @ [1, 1j])
    return abs(cmath.phase(steps[-1] / steps[0]))
