"""The built-in world with a Python driver: one compiled call a step."""

from collections.abc import Callable
from math import isfinite
from typing import Any

from leade_ray.drivers.api import Control, Driver, Trajectory
from leade_ray.drivers.host import FAILURES, CannotStart, Host, keeping_generators, not_a_command
from leade_ray.drivers.notes import NoteLog
from leade_ray.drivers.observation import FrameObservation, Surroundings
from leade_ray.drivers.tracking import points_of
from leade_ray.memory import keep_freed_memory
from leade_ray.rigs.base import idle_scenario
from leade_ray.rigs.fitting import parts_of
from leade_ray.rigs.stage import AT_ONCE, DELAYED, Stage
from leade_ray.rigs.watchdog import watching
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.trace import STEPS_PER_S, Status, Traces
from leade_ray.scenario.vehicle import Vehicle


class SteppedRig:
    """`build` makes a driver. With `sensed`, it learns of obstacles through the sensing model."""

    def __init__(
        self, terrain: Terrain, vehicle: Vehicle, build: Callable[[], Driver], sensed: bool = False,
        step_timeout_s: float | None = None,
    ) -> None:  # fmt: skip
        self._terrain, self._vehicle, self._sensed, self._timeout_s = terrain, vehicle, sensed, step_timeout_s
        self._host, self._surroundings = Host(build), Surroundings(terrain)
        self._entries: dict[Any, Any] = {}
        self._runs, self._step = 0, -1
        keep_freed_memory()

    def run(self, batch: ScenarioBatch) -> Traces:
        with keeping_generators():
            parts = [self._run_part(part) for part in parts_of(batch)]
        return parts[0] if len(parts) == 1 else Traces.concat(parts)

    def _run_part(self, batch: ScenarioBatch) -> Traces:
        stage = Stage(self._terrain, self._vehicle, batch, self._sensed, self._entries)
        details: dict[int, str] = {}
        notes: dict[int, Any] = {}
        with watching(lambda: (self._runs, self._step), self._timeout_s):
            for index, scenario_id in enumerate(batch.ids.tolist()):
                status, detail, log = self._attempt(stage, index)
                if status is Status.SIMULATOR_ERROR:
                    status, detail, log = self._attempt(stage, index)
                if status is Status.OK:
                    stage.keep(index, self._step + 1)
                else:
                    stage.discard(index, status)
                    details[scenario_id] = detail
                if log:
                    notes[scenario_id] = log
        return Traces(batch, *stage.kept(), details, notes)

    def close(self) -> None:
        self._host.close()

    def _attempt(self, stage: Stage, index: int) -> tuple[Status, str, NoteLog]:
        self._runs, self._step, log = self._runs + 1, -1, NoteLog()
        stage.begin(index)
        task = stage.tasks.task(index, FrameObservation(stage.frame(), self._surroundings).ego)
        try:
            self._drive(self._host.begin(task), stage, log)
        except CannotStart:
            raise
        except FAILURES as error:
            return *self._host.fail(error, max(0, self._step) / STEPS_PER_S), log
        return Status.OK, "", log

    def _drive(self, driver: Driver, stage: Stage, log: NoteLog) -> None:
        decide, turn, frame, surroundings = driver.step, stage.turn, stage.frame, self._surroundings
        self._step, step, running = 0, 0, True
        while running:
            command = decide(FrameObservation(frame(), surroundings))
            if isinstance(command, Control):
                mode, accel, steer = DELAYED, command.accel_mps2, command.steer_rad
            elif isinstance(command, Trajectory):
                points = points_of(command, step / STEPS_PER_S)
                log.add_trajectory(step, points)
                mode = AT_ONCE if command.exact else DELAYED
                accel, steer = stage.track(mode == AT_ONCE, points)
            else:
                raise not_a_command(command)
            if command.debug is not None:
                log.add_debug(step, command.debug)
            if not (isfinite(accel) and isfinite(steer)):
                raise ValueError(f"step() must return finite numbers, not accel_mps2={accel}, steer_rad={steer}")
            running = turn(mode, accel, steer)
            self._step = step = step + 1


def warm_up(terrain: Terrain, vehicle: Vehicle) -> None:
    """Compiles or loads the kernels of any SteppedRig."""
    SteppedRig(terrain, vehicle, _Parked).run(idle_scenario(terrain, vehicle))


class _Parked:
    def reset(self, task: Any) -> None:
        pass

    def step(self, observation: Any) -> Control:
        return Control(0.0, 0.0)
