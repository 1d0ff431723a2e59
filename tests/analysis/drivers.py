"""Drivers whose results are known beforehand."""

from leade_ray import Control


class Blind:
    def __init__(self, accel_mps2=0.0, brakes_at_step=None):
        self.accel_mps2, self.brakes_at_step = accel_mps2, brakes_at_step

    def reset(self, task):
        print("a driver may print")
        self.steps = 0

    def step(self, observation):
        self.steps += 1
        return Control(-1.0 if self.steps - 1 == self.brakes_at_step else self.accel_mps2, 0.0)


class Parked(Blind):
    def step(self, observation):
        return Control(-6.0, 0.0)


class Broken(Blind):
    def step(self, observation):
        raise ValueError("<bad> \x01 & ]]>")


class Moody(Blind):
    """Stops in every second run."""

    reusable = True
    runs = 0

    def reset(self, task):
        self.runs += 1

    def step(self, observation):
        return Control(0.25 if self.runs % 2 else -6.0, 0.0)
