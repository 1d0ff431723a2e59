"""A small driver to start from. It keeps to its route, follows what is ahead, and obeys lights and stop signs.

It gives way to nobody and changes lane without looking, so a campaign will find plenty.
"""

import math

from leade_ray.drivers.api import Control, Ego, NextStop, Observation, Task


class MyDriver:
    version = "1"

    def __init__(self, headway_s: float = 1.5, standoff_m: float = 3.0) -> None:
        """The arguments are the campaign's `driver_options`."""
        self.headway_s = headway_s
        self.standoff_m = standoff_m

    def reset(self, task: Task) -> None:
        """Called as each scenario begins, with the vehicle, route, destination, map and weather."""
        self.route = task.route
        self.wheelbase_m = task.vehicle.wheelbase_m
        self.axle_m = task.vehicle.length_m / 2 - task.vehicle.rear_overhang_m  # from the centre to the rear axle
        self.delay_s = task.vehicle.actuator_delay_s
        self.braking_mps2 = min(2.5, 0.5 * task.environment.grip_mps2)
        self.halted_at_m: float | None = None
        self.stopping_at_m: float | None = None

    def step(self, observation: Observation) -> Control:
        """Called ten times a simulated second. Returns a Control or a Trajectory."""
        ego, progress, lead, stop = observation.ego, observation.progress, observation.lead, observation.next_stop
        speed = ego.speed_mps
        accel = (progress.advised_speed_mps - speed) / 0.6
        if lead:
            # The Intelligent Driver Model's braking term.
            wanted_m = self.standoff_m + max(0.0, speed * (self.headway_s + (speed - lead.speed_mps) / 4.5))
            accel = min(accel, 2.0 - 2.0 * (wanted_m / max(lead.gap_m, 0.1)) ** 2)
        if stop and self.must_stop(stop, speed):
            accel = min(accel, self.stop_within(stop.distance_m - 1.0, speed))
        # Pass debug={"gap_m": ...} as well to keep values with each finding.
        return Control(accel, self.steer(ego, progress.s_m))

    def must_stop(self, stop: NextStop, speed: float) -> bool:
        if stop.kind == "stop_sign":
            if speed < 0.05 and stop.distance_m < 3.0:
                self.halted_at_m = stop.s_m
            return self.halted_at_m != stop.s_m
        if stop.light == "green":
            self.stopping_at_m = None
        elif speed**2 <= 2 * self.braking_mps2 * (1.3 if stop.light == "yellow" else 2.0) * (stop.distance_m + 0.5):
            self.stopping_at_m = stop.s_m
        return self.stopping_at_m == stop.s_m

    def stop_within(self, room_m: float, speed: float) -> float:
        room_m -= speed * self.delay_s
        if room_m < 0.3:
            return -max(1.5, 4 * speed)
        needed = speed**2 / (2 * room_m)
        urgency = min(1.0, needed / self.braking_mps2)
        return 4.0 * (1 - urgency) - needed * urgency

    def steer(self, ego: Ego, s_m: float) -> float:
        """Pure pursuit: the arc that takes the rear axle through a point further along the route."""
        ahead_m = 0.9 * self.wheelbase_m + ego.speed_mps * (0.25 + 2.2 * self.delay_s)
        x, y = self.route.point_at(s_m - self.axle_m + ahead_m)
        cos, sin = math.cos(ego.heading_rad), math.sin(ego.heading_rad)
        dx, dy = x - ego.x_m + self.axle_m * cos, y - ego.y_m + self.axle_m * sin
        return math.atan2(2 * self.wheelbase_m * (dy * cos - dx * sin), dx * dx + dy * dy)
