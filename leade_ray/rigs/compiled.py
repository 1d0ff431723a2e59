"""The built-in world with a compiled driver: a whole batch in one call, or a storyboard in one call a step."""

from typing import Any

import numpy as np

from leade_ray.arrays import Rows, rows
from leade_ray.binding import bound
from leade_ray.compiled import kernel
from leade_ray.drivers.idm import drive_idm
from leade_ray.drivers.reference.stack import Stack, drive, new_stack, start
from leade_ray.memory import keep_freed_memory
from leade_ray.rigs.fitting import direct, fit, parts_of
from leade_ray.roads.atlas import Atlas
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.trace import RUN, RUNNING, STOP_TRIGGER, Controls, Motion, Traces
from leade_ray.scenario.vehicle import Chassis, Vehicle
from leade_ray.sim.step import advance, finish_run, record_step
from leade_ray.sim.world import TRAFFIC_PATH_M, Cast, World, most_steps, new_world, reset

MODULES = ("perception", "prediction", "control")
WHOLE, FIRST_STEP, NEXT_STEP, END = range(4)


class CompiledRig:
    """`perfect` names modules of the reference driver to replace with the truth."""

    def __init__(
        self, terrain: Terrain, vehicle: Vehicle, driver: str, substeps: int = 1, perfect: tuple[str, ...] = ()
    ) -> None:
        self._terrain, self._vehicle, self._is_reference = terrain, vehicle, driver == "reference"
        self._substeps, self._perfect = substeps, perfect
        self._entries: dict[Any, Any] = {}
        keep_freed_memory()

    def run(self, batch: ScenarioBatch) -> Traces:
        parts = [self._run_part(part) for part in parts_of(batch)]
        return parts[0] if len(parts) == 1 else Traces.concat(parts)

    def _run_part(self, batch: ScenarioBatch) -> Traces:
        fitted = fit(self._terrain, self._vehicle, batch)
        chassis, world = fitted.vehicle.chassis, new_world(fitted.atlas, batch, self._substeps)
        if "control" in self._perfect:
            chassis = chassis._replace(actuator_delay_s=0.0, max_steer_rate_radps=100.0)
        longest_m = max(batch.scenes["route_m"].max(), TRAFFIC_PATH_M)
        stack = new_stack(len(world.bodies), longest_m, "perception" in self._perfect, "prediction" in self._perfect)
        steps, runs = most_steps(batch), rows(len(batch), RUN)
        motion, controls = Motion.empty(int(steps @ batch.scenes["actor_count"])), Controls.empty(int(steps.sum()))
        fixed = (fitted.atlas, world, stack, self._is_reference, chassis, *fitted.batch.arrays, runs, motion, controls)
        run = bound(self._entries, _run_batch, fixed, (WHOLE,))
        if batch.annex(0).storyboard:
            go_on, step_count = direct(self._terrain, fitted, world, stack.sensor), run(FIRST_STEP)
            while not step_count:
                step_count = run(NEXT_STEP if go_on() else END)
        else:
            step_count = run(WHOLE)
        row_count = int(runs["steps"].astype(np.int64) @ batch.scenes["actor_count"])
        return Traces(
            batch,
            runs,
            Motion._make(column[:row_count] for column in motion),
            Controls._make(column[:step_count] for column in controls),
        )

    def close(self) -> None:
        pass


@kernel
def _run_batch(
    atlas: Atlas, world: World, stack: Stack, is_reference: bool, chassis: Chassis,
    scenes: Rows, actors: Rows, actions: Rows, waypoints: Rows, runs: Rows, motion: Motion, controls: Controls,
    mode: int,
) -> int:  # fmt: skip
    """Returns how many steps it has recorded; 0 if it was to take one step, and the scenario goes on."""
    actor = waypoint = row = step = 0
    for index in range(len(scenes)):
        scene = scenes[index]
        count = scene.actor_count + 0
        cast = Cast(scene, actors[actor : actor + count], actions[actor : actor + count], waypoints[waypoint:])
        if mode == END:
            world.states[0].ending = STOP_TRIGGER
        elif mode != NEXT_STEP:
            reset(atlas, world, cast)
            if is_reference:
                start(atlas, world, cast, chassis, stack)
        accel = steer = 0.0
        while True:
            running = world.states[0].ending == RUNNING
            if running and is_reference:
                accel, steer = drive(atlas, world, cast, chassis, stack)
            elif running:
                accel, steer = drive_idm(atlas, world, count, chassis)
            record_step(world, count, controls, step, accel, steer)
            if not running:
                break
            advance(atlas, world, cast, chassis, accel, steer)
            if mode != WHOLE and world.states[0].ending == RUNNING:
                return 0
        finish_run(world, count, runs[index], motion, row)
        actor, waypoint = actor + count, waypoint + scene.waypoint_count
        row, step = row + count * runs[index].steps, step + runs[index].steps
    return step
