"""Drivers that tests load by file name."""

import math
import os
import random
import sys
import time

import numpy as np

from leade_ray import Control, InfrastructureError, Trajectory
from leade_ray.data.starter.driver import MyDriver


class Planner(MyDriver):
    """Plans three seconds along the route, at the starter's acceleration."""

    def __init__(self, exact=False):
        super().__init__()
        self.exact = exact

    def step(self, observation):
        after_s = np.arange(16) * 0.2
        speeds = np.maximum(0, observation.ego.speed_mps + min(2, super().step(observation).accel_mps2) * after_s)
        along_m = observation.progress.s_m + np.append(0, np.cumsum(speeds[1:] + speeds[:-1]) * 0.1)
        x_m, y_m = (np.interp(along_m, self.route.s_m, column) for column in self.route.points.T)
        return Trajectory(observation.t_s + after_s, x_m, y_m, speeds, self.exact, debug={"end_m": along_m[-1]})


class Curious(MyDriver):
    """Lets all that it is told, the global generators, and state that it never resets sway its driving."""

    steps = 0

    def reset(self, task):
        super().reset(task)
        lanes = [task.map.lanes[name] for name in task.route.lane_ids]
        told = [task.seed, task.time_limit_s, *task.environment, *task.start, *task.destination[:3]]
        self.bias = sum(told) + sum(lane.length_m for lane in lanes) + sum(m.hold_m for m in task.map.movements)

    def step(self, observation):
        self.steps += 1
        seen = sum(sum(obstacle[2:]) + obstacle.id + len(obstacle.type) for obstacle in observation.obstacles)
        seen += sum(rank * lane.length_m for rank, lane in enumerate(observation.lanes)) + sum(observation.progress)
        seen += sum(rank * len(light) for rank, light in enumerate(observation.signals.values()))
        control = super().step(observation)
        control.accel_mps2 += 0.2 * math.sin(1e6 * (self.bias + seen + self.steps + random.random() + np.random.rand()))
        control.debug = {"seen": seen, "where": np.array(observation.ego[:2])}
        return control


class Faulty(MyDriver):
    """Half a second into the scenarios whose seeds are in `faults`, does as they say."""

    def __init__(self, faults):
        super().__init__()
        self.faults = faults

    def reset(self, task):
        super().reset(task)
        self.fault = self.faults.get(str(task.seed))
        if self.fault == "reset":
            raise LookupError("no such route")

    def step(self, observation):
        if self.fault and observation.t_s >= 0.5:
            return FAULTS[self.fault]()
        return super().step(observation)


def _lose_the_bridge():
    raise InfrastructureError("the bridge is down")


FAULTS = {
    "exception": lambda: 1 / 0,
    "nan": lambda: Control(math.nan, 0.0),
    "text": lambda: Control("fast", 0.0),
    "tuple": lambda: (1.0, 0.0),
    "none": lambda: None,
    "ragged": lambda: Trajectory([0.5, 1.0], [0.0], [0.0, 1.0]),
    "relative": lambda: Trajectory([0.0, 0.2], [0.0, 1.0], [0.0, 1.0]),
    "nan point": lambda: Trajectory([0.5, 1.0], [0.0, math.inf], [0.0, 1.0]),
    "sys.exit": lambda: sys.exit(3),
    "infrastructure": _lose_the_bridge,
    "sleep": lambda: time.sleep(2),
    "os._exit": lambda: os._exit(1),
}
