"""fiss-planner's Frenet planners (Sun et al., RA-L 2022 and IROS 2023) as a driver.

The planner plans all motion. This adapter gives it the map, the route and its own predictions of obstacles, and
switches its stop lines on and off, since it reads neither lights nor signs.
"""

import math
from typing import Any

import fiss_planner as fp
import numpy as np

from leade_ray.drivers.api import Control, Ego, NextStop, Observation, Obstacle, Progress, Task, Trajectory
from leade_ray.errors import InfrastructureError
from leade_ray.roads.model import Lane, RoadNetwork, TrafficControl

RUN_OUT_M = 80.0  # the planner stops where its route ends, and knows no destination
SPACING_M = 1.0
IN_LANE_M, RETURN_S = 1.0, 5.0
OVERSHOOT_M, OFF_ROUTE_M, PULLING_UP_MPS2 = 2.0, 12.0, 3.0
SAME_LINE_M, SAME_ARM_M = 4.0, 15.0
AT_THE_LINE_M = 4.5  # a halt further back, as in a queue, does not count at a stop sign
STOPPING_MPS2 = {"yellow": 3.0, "red": 6.0}
ON_FOOT_OR_FIXED = ("pedestrian", "obstacle")


class FissDriver:
    reusable = True

    def __init__(self, planner: str = "fiss_plus") -> None:
        self._type = fp.planner_type_from_string(planner)
        self._network: RoadNetwork | None = None

    def reset(self, task: Task) -> None:
        if task.map is not self._network:
            self._network, self._ids = task.map, {name: number for number, name in enumerate(task.map.lanes, 1)}
            self._map, self._lines = _road_map(task.map, self._ids)
        config = fp.LocalPlannerConfig()
        config.planner.type = self._type
        config.desired_speed = self._top_mps = float(task.route.speed_limits_mps.max())
        config.planner.collision.ignore_rear_in_lane = True  # as its own closed-loop example does: followers react
        self._horizon_s = config.planner.sampling.max_t + 0.5
        self._planner = fp.LocalPlanner(config, _vehicle(task))
        self._planner.set_map(self._map, [self._ids[name] for name in _route(task)])
        for line in range(len(self._lines)):
            self._planner.set_stop_line_active(line, False)
        self._task, self._is_lost = task, False
        self._held_at_m = self._halted_at_m = math.nan
        self._active: list[int] = []

    def step(self, observation: Observation) -> Control | Trajectory:
        ego, progress, now_s = observation.ego, observation.progress, observation.t_s
        self._is_lost |= abs(progress.offset_m) > OFF_ROUTE_M
        if self._is_lost:  # driving on, it would meet lights that nobody tells it of
            return Control(-PULLING_UP_MPS2, ego.steer_rad, debug={"mode": "off_route"})
        if progress.remaining_m < -OVERSHOOT_M:  # no fault of its driving, so it must not be judged as not arriving
            raise InfrastructureError("fiss cannot be told of a destination, and passed ours in another lane")
        self._switch_stop_lines(observation.next_stop, ego)
        curvature = math.tan(ego.steer_rad) / self._task.vehicle.wheelbase_m
        state = fp.EgoState(ego.x_m, ego.y_m, ego.heading_rad, ego.speed_mps, ego.accel_mps2, curvature)
        obstacles = [self._predicted(obstacle) for obstacle in observation.obstacles]
        output = self._planner.step(now_s, state, obstacles, self._desired_mps(progress))
        plan = output.trajectory
        mode = next((name for name in ("emergency", "fallback", "degraded") if getattr(output, name)), None)
        debug = {"mode": mode, "blocked_by": output.stats.blocking_id} if mode else None
        return Trajectory(now_s + np.asarray(plan.t), plan.x, plan.y, plan.v, exact=True, debug=debug)

    def _desired_mps(self, progress: Progress) -> float:
        """Out of the destination's lane, it is asked to slow as it nears, which leaves it time to get back."""
        if abs(progress.offset_m) < IN_LANE_M:
            return self._top_mps
        return min(self._top_mps, max(2.0, progress.remaining_m / RETURN_S))

    def _predicted(self, seen: Obstacle) -> Any:
        state = (seen.id, seen.x_m, seen.y_m, seen.heading_rad, seen.speed_mps, seen.length_m, seen.width_m)
        if seen.type in ON_FOOT_OR_FIXED:
            return fp.predict_constant_velocity(*state, self._horizon_s, self._task.step_s)
        return fp.predict_lane_following(self._map, *state, self._horizon_s, self._task.step_s)

    def _switch_stop_lines(self, stop: NextStop | None, ego: Ego) -> None:
        hold_at_m = stop.s_m if stop and self._must_stop(stop, ego.speed_mps) else math.nan
        if hold_at_m == self._held_at_m:
            return
        wanted = [] if math.isnan(hold_at_m) else self._lines_across(hold_at_m)
        for line in self._active + wanted:
            self._planner.set_stop_line_active(line, line in wanted)
        self._held_at_m, self._active = hold_at_m, wanted

    def _must_stop(self, stop: NextStop, speed_mps: float) -> bool:
        if stop.kind == "stop_sign":
            if speed_mps < 0.05 and stop.distance_m < AT_THE_LINE_M:
                self._halted_at_m = stop.s_m
            return self._halted_at_m != stop.s_m
        if stop.light == "green":
            return False
        decel_mps2 = min(STOPPING_MPS2[stop.light], self._task.environment.grip_mps2)
        return self._held_at_m == stop.s_m or speed_mps**2 <= 2 * decel_mps2 * (stop.distance_m + 0.5)

    def _lines_across(self, s_m: float) -> list[int]:
        """Those of every lane of the approach, since the planner picks its own."""
        spot, way = complex(*self._task.route.point_at(s_m)), np.exp(-1j * self._task.route.heading_at(s_m))
        apart, agreement = (self._lines[:, 0] - spot) * way, (self._lines[:, 1] * way).real
        return np.flatnonzero((abs(apart.real) < SAME_LINE_M) & (abs(apart) < SAME_ARM_M) & (agreement > 0.8)).tolist()


def _vehicle(task: Task) -> Any:
    given, vehicle = task.vehicle, fp.VehicleParams()
    vehicle.length, vehicle.width, vehicle.wheelbase = given.length_m, given.width_m, given.wheelbase_m
    vehicle.rear_axle_to_center = given.length_m / 2 - given.rear_overhang_m
    vehicle.max_steer, vehicle.max_steer_rate = given.max_steer_rad, given.max_steer_rate_radps
    grip_mps2 = task.environment.grip_mps2
    vehicle.max_accel, vehicle.max_decel = min(given.max_accel_mps2, grip_mps2), min(given.max_decel_mps2, grip_mps2)
    vehicle.max_lat_accel = min(vehicle.max_lat_accel, 0.8 * grip_mps2)
    vehicle.max_speed = max(vehicle.max_speed, float(task.route.speed_limits_mps.max()))
    return vehicle


def _route(task: Task) -> list[str]:
    """The planner is as content in any lane of its route, so it gets only those that lead to the destination."""
    lanes, route = task.map.lanes, task.route.lane_ids[-1:]
    following = route[0]
    for name in reversed(task.route.lane_ids[:-1]):
        abreast = _abreast(lanes, name)
        if route[0] not in abreast:
            leading = [other for other in abreast if route[0] in lanes[other].successors and not lanes[other].junction]
            changed_from = [] if following == route[0] else [following]
            route[:0] = leading[:1] or [name, *changed_from]
        following = name
    beyond_m = lanes[route[-1]].length_m - task.destination.dist_m
    while beyond_m < RUN_OUT_M and (onward := [name for name in lanes[route[-1]].successors if name not in route]):
        route.append(min(onward, key=lambda name: _turning_rad(lanes[name])))
        beyond_m += lanes[route[-1]].length_m
    return route


def _abreast(lanes: dict[str, Lane], name: str) -> list[str]:
    """A lane, then all that run beside it."""
    found = [name]
    for beside in found:
        found += [other for other in lanes[beside].left[:1] + lanes[beside].right[:1] if other not in found]
    return found


def _road_map(network: RoadNetwork, ids: dict[str, int]) -> tuple[Any, Any]:
    """The planner's map, and each stop line's place and direction as complex numbers."""
    road_map, lines = fp.RoadMap(), list[Any]()
    for lane in network.lanes.values():
        road_map.add_lane(_lane(lane, ids))
    for movement in network.movements:
        if movement.control is not TrafficControl.NONE:
            lane, dist_m = _along(network.lanes, movement.lanes, movement.hold_m)
            road_map.add_stop_line(fp.StopLine(len(lines), ids[lane.id], dist_m, False))
            lines.append(_sampled(lane, dist_m))
    road_map.finalize()
    return road_map, np.array(lines, complex).reshape(-1, 2)


def _lane(lane: Lane, ids: dict[str, int]) -> Any:
    """Evenly spaced, since the planner fits splines to the points."""
    along_m = np.linspace(0, lane.length_m, math.ceil(lane.length_m / SPACING_M) + 1)
    made, (centre, direction) = fp.MapLane(), _sampled(lane, along_m)
    aside = 0.5j * np.interp(along_m, lane.distances_m, lane.widths_m) * direction
    made.id, made.speed_limit, made.successors = ids[lane.id], lane.speed_limit_mps, [ids[to] for to in lane.successors]
    made.centerline, made.left, made.right = (
        np.column_stack([line.real, line.imag]) for line in (centre, centre + aside, centre - aside)
    )
    if lane.left:
        made.left_neighbor, made.can_change_left = ids[lane.left[0]], lane.junction is None
    if lane.right:
        made.right_neighbor, made.can_change_right = ids[lane.right[0]], lane.junction is None
    return made


def _sampled(lane: Lane, along_m: Any) -> tuple[Any, Any]:
    """Places on a lane and its directions there, as complex numbers."""
    line = lane.centerline @ [1, 1j]
    here, behind, ahead = (np.interp(along_m + step_m, lane.distances_m, line) for step_m in (0.0, -0.5, 0.5))
    return here, (ahead - behind) / abs(ahead - behind)


def _turning_rad(lane: Lane) -> float:
    first, last = _sampled(lane, np.array([0.0, lane.length_m]))[1]
    return abs(np.angle(last / first))


def _along(lanes: dict[str, Lane], chain: list[str], dist_m: float) -> tuple[Lane, float]:
    """The lane position at a distance from the start of a chain of lanes, which may be before it."""
    lane = lanes[chain[0]]
    while dist_m < 0 and lane.predecessors:
        lane = lanes[lane.predecessors[0]]
        dist_m += lane.length_m
    for name in chain[1:]:
        if dist_m > lane.length_m:
            lane, dist_m = lanes[name], dist_m - lane.length_m
    return lane, max(0.0, dist_m)
