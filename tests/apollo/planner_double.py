"""Routing and planning for the Apollo double. fiss-planner drives, from nothing but Apollo's messages and the map."""

import cmath
import math
from collections import deque
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import shapely

from leade_ray.drivers.api import Destination, Ego, Environment, NextStop, Obstacle, Progress, Route
from leade_ray.drivers.fiss import FissDriver
from leade_ray.scenario.vehicle import Vehicle

CENTRE_AHEAD_M, FRONT_AHEAD_M, WHEELBASE_M = 1.4235, 3.89, 2.8448  # of the MKZ's rear axle
TYPES = {2: "obstacle", 3: "pedestrian", 4: "bicycle", 5: "car"}
COLOURS = {2: "yellow", 3: "green"}  # an unreported light holds the ego as a red one does


def snapped(network, x, y, heading):
    """The lane and distance that Apollo 9 gives a pose: within 3 m and 1 rad."""
    fits = []
    for lane in network.lanes.values():
        if np.hypot(*(lane.centerline[0] - (x, y))) < lane.length_m + 3:
            line, spot = shapely.LineString(lane.centerline), shapely.Point(x, y)
            at = min(np.searchsorted(lane.distances_m, line.project(spot), "right"), len(lane.centerline) - 1)
            way = complex(*(lane.centerline[at] - lane.centerline[at - 1]))
            if line.distance(spot) < 3 and abs(cmath.phase(way / cmath.rect(1, heading))) < 1:
                fits.append((line.distance(spot), lane.id, line.project(spot)))
    return min(fits)[1:] if fits else (None, 0.0)


def lanes_through(network, names):
    """The fewest lanes that pass these in turn, or None."""
    if not all(name in network.lanes for name in names):
        return None
    route = names[:1]
    for goal in names[1:]:
        ways, seen = deque([route]), {route[-1]}
        while ways and ways[0][-1] != goal:
            way = ways.popleft()
            lane = network.lanes[way[-1]]
            onward = [
                to for to in lane.successors + ([] if lane.junction else lane.left + lane.right) if to not in seen
            ]
            seen.update(onward)
            ways += [[*way, to] for to in onward]
        if not ways:
            return None
        route = ways[0]
    return route


class Planner:
    def __init__(self, network):
        self._network, self._fiss = network, FissDriver()

    def follow(self, names, end_m):
        lanes = self._network.lanes
        chain = [lanes[a] for a, b in pairwise([*names, None]) if b not in lanes[a].left + lanes[a].right]
        points = np.concatenate([chain[0].centerline[:1], *(lane.centerline[1:] for lane in chain)])
        s_m = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
        starts = dict(zip((lane.id for lane in chain), np.cumsum([0, *(one.length_m for one in chain)]), strict=False))
        self._line = shapely.LineString(points)
        self._end_m = starts[names[-1]] + end_m
        held = [one for one in self._network.movements if one.lanes[0] in starts and one.control != "none"]
        self._stops = sorted((starts[one.lanes[0]] + one.hold_m, one.control.value, one.signal_ids) for one in held)
        route = Route(names, points, s_m, np.array([lane.speed_limit_mps for lane in chain]), self._end_m)
        self._task = SimpleNamespace(
            map=self._network, route=route, vehicle=Vehicle(), step_s=0.1, environment=Environment(0, 0, 0, 12, 8.8),
            destination=Destination(0, 0, 0, names[-1], end_m),
        )  # fmt: skip
        self.forget()

    def forget(self):
        """The next plan starts from the pose, and is not stitched to the last."""
        self._fiss.reset(self._task)
        self._began_s = None

    def plan(self, now_s, pose, speed_mps, obstacles, colours):
        """Trajectory points for the rear axle, and the main decision."""
        self._began_s = self._began_s or now_s
        t_s, axle = round(now_s - self._began_s, 2), complex(pose.position.x, pose.position.y)
        centre = axle + cmath.rect(CENTRE_AHEAD_M, pose.heading)
        front_m = self._line.project(shapely.Point(axle.real, axle.imag)) + FRONT_AHEAD_M
        if (off_m := self._line.distance(shapely.Point(centre.real, centre.imag))) > 10:  # the route is an old one
            return [], {"not_ready": {"reason": b"PLANNING_ERROR: Failed to create reference line"}}
        if front_m > self._end_m - 0.6:
            return [], {"mission_complete": {}}
        stop, decision = None, {"cruise": {}}
        for s_m, kind, ids in reversed(self._stops):
            if s_m > front_m - 0.5:
                holding = [name for name in ids if colours.get(name) != 3]
                light = COLOURS.get(colours.get(holding[0]), "red") if holding else "green"
                stop = NextStop(kind, light, s_m - front_m, s_m)
                decision = {"stop": {"reason": f"stop by TL_{holding[0]}".encode()}} if holding else {"cruise": {}}
        steer_rad = math.atan(WHEELBASE_M * pose.angular_velocity_vrf.z / speed_mps) if speed_mps > 0.01 else 0.0
        ego = Ego(centre.real, centre.imag, pose.heading, speed_mps, pose.linear_acceleration_vrf.y, steer_rad)
        seen = [_seen(one) for one in obstacles]
        progress = Progress(front_m, off_m, self._end_m - front_m, math.nan, math.nan)
        plan = self._fiss.step(SimpleNamespace(t_s=t_s, ego=ego, progress=progress, obstacles=seen, next_stop=stop))
        return _at_the_axle(plan, t_s, pose.heading), decision


def _seen(one):
    motion = one.position.x, one.position.y, one.theta, math.hypot(one.velocity.x, one.velocity.y), 0.0
    return Obstacle(one.id, TYPES[one.type], *motion, one.length, one.width, 0.0, 0.0)


def _at_the_axle(plan, t_s, heading_rad):
    centres, points = np.asarray(plan.x_m) + 1j * np.asarray(plan.y_m), []
    for index in range(min(len(centres) - 1, 40)):
        if abs(step := centres[index + 1] - centres[index]) > 1e-3:
            heading_rad = cmath.phase(step)
        axle = centres[index] - cmath.rect(CENTRE_AHEAD_M, heading_rad)
        place = {"x": axle.real, "y": axle.imag, "theta": heading_rad}
        points.append({"path_point": place, "v": plan.speed_mps[index], "relative_time": plan.t_s[index] - t_s})
    return points
