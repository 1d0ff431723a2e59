"""The built-in world, set up for one batch, for Python to step."""

from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Rows, offsets, record, rows
from leade_ray.binding import bound
from leade_ray.compiled import inlined, kernel
from leade_ray.drivers.observation import FRAME, SEEN, observe
from leade_ray.drivers.tasks import Tasks
from leade_ray.drivers.tracking import track
from leade_ray.rigs.fitting import direct, fit
from leade_ray.roads.atlas import Atlas, clamp
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import NONE, ScenarioBatch
from leade_ray.scenario.trace import FAILED, RUN, RUNNING, STOP_TRIGGER, Controls, Motion, Status
from leade_ray.scenario.vehicle import Chassis, Vehicle
from leade_ray.sim.bodies import BODY
from leade_ray.sim.sensing import Sensor, new_sensor, reset_sensor, sense
from leade_ray.sim.step import advance, finish_run, record_step
from leade_ray.sim.world import Cast, World, most_steps, new_world, reset

BEGIN, DELAYED, AT_ONCE, END = range(4)

# Where the present scenario lies in the batch, and where its trace goes.
PLACE = record(scene="i8", actor="i8", waypoint="i8", row="i8", step="i8")


class View(NamedTuple):
    """What `observe` works with."""

    sensed: bool
    sensor: Sensor
    visible: Rows
    frames: Rows  # of one row
    seen: Rows


class Stage:
    """For one of a batch's `parts_of`. `entries` keeps machine code from one batch to the next."""

    def __init__(
        self, terrain: Terrain, vehicle: Vehicle, batch: ScenarioBatch, sensed: bool, entries: dict[Any, Any]
    ) -> None:
        self._terrain, self._fitted = terrain, fit(terrain, vehicle, batch)
        atlas, vehicle, batch = self._fitted
        world, chassis, places = new_world(atlas, batch, 1), vehicle.chassis, rows(1, PLACE)
        count, steps = len(world.bodies), most_steps(batch)
        buffer = np.zeros(FRAME.itemsize + count * SEEN.itemsize, np.uint8)
        frames, seen = buffer[: FRAME.itemsize].view(FRAME), buffer[FRAME.itemsize :].view(SEEN)
        view = View(sensed, new_sensor(count), rows(count, BODY), frames.view(np.recarray), seen.view(np.recarray))
        self._runs = rows(len(batch), RUN)
        self._motion = Motion.empty(int(steps @ batch.scenes["actor_count"]))
        self._controls = Controls.empty(int(steps.sum()))
        self._place, self._row_count, self._step_count = np.asarray(places), 0, 0
        self._first_actor = offsets(batch.scenes["actor_count"]).tolist()
        self._first_waypoint = offsets(batch.scenes["waypoint_count"]).tolist()

        fixed = (atlas, world, view, chassis, *batch.arrays, places, self._runs, self._motion, self._controls)
        self.world, self._sensor = world, view.sensor
        self.turn = self._turn = bound(entries, _turn, fixed, (BEGIN, 0.0, 0.0))
        self.track = bound(entries, track, (world.bodies, world.states, chassis), (False, np.zeros((4, 2))))
        self.frame = buffer.data.tobytes
        self.tasks = Tasks(terrain, vehicle, batch, world)

    def begin(self, index: int) -> None:
        self._place[0] = index, self._first_actor[index], self._first_waypoint[index], self._row_count, self._step_count
        if self._fitted.batch.annex(index).storyboard:
            self._go_on, self.turn = direct(self._terrain, self._fitted, self.world, self._sensor), self._directed_turn
        self._turn(BEGIN, 0.0, 0.0)

    def _directed_turn(self, mode: int, accel_mps2: float, steer_rad: float) -> bool:
        return self._turn(mode, accel_mps2, steer_rad) and (self._go_on() or self._turn(END, 0.0, 0.0))

    def keep(self, index: int, steps: int) -> None:
        self._row_count += steps * (self._first_actor[index + 1] - self._first_actor[index])
        self._step_count += steps

    def discard(self, index: int, status: Status) -> None:
        run = self._runs[index]
        run.status, run.ending, run.contact_actor, run.steps = list(Status).index(status), FAILED, NONE, 0

    def kept(self) -> tuple[Rows, Motion, Controls]:
        motion = Motion._make(column[: self._row_count] for column in self._motion)
        return self._runs, motion, Controls._make(column[: self._step_count] for column in self._controls)


@kernel
def _turn(
    atlas: Atlas, world: World, view: View, chassis: Chassis, scenes: Rows, actors: Rows, actions: Rows,
    waypoints: Rows, places: Rows, runs: Rows, motion: Motion, controls: Controls,
    mode: int, accel_mps2: float, steer_rad: float,
) -> bool:  # fmt: skip
    """Begins a scenario or takes a step. Returns whether it goes on, in which case the next frame is ready."""
    place, state = places[0], world.states[0]
    scene, first = scenes[place.scene], place.actor
    count = scene.actor_count + 0
    cast = Cast(scene, actors[first : first + count], actions[first : first + count], waypoints[place.waypoint :])
    bodies = world.bodies[:count]
    if mode == BEGIN:
        reset(atlas, world, cast)
        reset_sensor(view.sensor, cast.actors, scene, chassis)
    elif mode == END:
        state.ending = STOP_TRIGGER
    else:
        accel_mps2 = clamp(accel_mps2, -chassis.max_decel_mps2, chassis.max_accel_mps2)
        steer_rad = clamp(steer_rad, -chassis.max_steer_rad, chassis.max_steer_rad)
        record_step(world, count, controls, place.step, accel_mps2, steer_rad)
        advance(atlas, world, cast, _undelayed(chassis) if mode == AT_ONCE else chassis, accel_mps2, steer_rad)
    if state.ending != RUNNING:
        record_step(world, count, controls, place.step, accel_mps2, steer_rad)
        finish_run(world, count, runs[place.scene], motion, place.row)
        return False
    if view.sensed:
        sense(view.sensor, bodies, state.step, chassis)
    observe(
        atlas, world, view.sensor.tracks[:count] if view.sensed else bodies, view.visible, view.frames[0], view.seen
    )
    return True


@inlined
def _undelayed(chassis: Chassis) -> Chassis:
    return Chassis(
        chassis.length_m, chassis.width_m, chassis.wheelbase_m, chassis.rear_overhang_m, chassis.max_accel_mps2,
        chassis.max_decel_mps2, chassis.max_steer_rad, chassis.max_steer_rate_radps, 0.0, chassis.sensor_range_m,
        chassis.sensor_latency_s,
    )  # fmt: skip
