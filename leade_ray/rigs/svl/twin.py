"""The built-in world with an ego that SVL moves. Its traffic reacts to that ego, and it ends and records the run."""

import math
from typing import Any

import numpy as np

from leade_ray.drivers.observation import FrameObservation, Surroundings
from leade_ray.rigs.stage import AT_ONCE, Stage
from leade_ray.roads.atlas import wrap_angle
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.trace import CONTACT, STEP_S, Traces
from leade_ray.scenario.vehicle import Vehicle

UNLIMITED = {"max_accel_mps2": 50.0, "max_decel_mps2": 50.0, "max_steer_rad": 1.2, "max_steer_rate_radps": 50.0}


class Twin:
    """Of one scenario."""

    def __init__(
        self,
        terrain: Terrain,
        vehicle: Vehicle,
        one: ScenarioBatch,
        surroundings: Surroundings,
        entries: dict[Any, Any],
    ) -> None:
        self._one, self._surroundings, self._wheelbase_m = one, surroundings, vehicle.wheelbase_m
        self._stage = Stage(terrain, vehicle.model_copy(update=UNLIMITED), one, False, entries)
        world = self._stage.world
        self._ego, self._state = np.asarray(world.bodies)[0], np.asarray(world.states)[0]
        self._stage.begin(0)
        self.task = self._stage.tasks.task(0, self.observation.ego)
        self.step = 0

    @property
    def observation(self) -> FrameObservation:
        return FrameObservation(self._stage.frame(), self._surroundings)

    def follow(self, centre: complex, heading_rad: float, speed_mps: float, touched: int | None) -> bool:
        """Takes a step that ends with the ego there, having perhaps touched an actor. Returns whether the run goes on.

        The step is driven with the controls that best explain it, so that contacts between two steps are found.
        """
        ego, state = self._ego, self._state
        if touched is not None:
            state["ending"], state["contact_actor"], state["contact_t_s"] = CONTACT, touched, state["t_s"] + STEP_S
        covered_m = (ego["speed_mps"] + speed_mps) / 2 * STEP_S
        curvature = wrap_angle(heading_rad - ego["heading_rad"]) / covered_m if covered_m > 0.01 else 0.0
        accel_mps2 = (speed_mps - ego["speed_mps"]) / STEP_S
        running = self._stage.turn(AT_ONCE, float(accel_mps2), math.atan(curvature * self._wheelbase_m))
        ego["x_m"], ego["y_m"], ego["heading_rad"], ego["speed_mps"] = centre.real, centre.imag, heading_rad, speed_mps
        ego["cos"], ego["sin"] = math.cos(heading_rad), math.sin(heading_rad)
        self.step += 1
        return bool(running)

    def traces(self) -> Traces:
        self._stage.keep(0, self.step + 1)
        return Traces(self._one, *self._stage.kept())
