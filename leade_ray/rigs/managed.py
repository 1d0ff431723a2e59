"""A rig that owns its instance for life: starts it, checks it, resets it, restarts it and keeps its logs."""

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from leade_ray.errors import InfrastructureError, InputError
from leade_ray.rigs import stepped
from leade_ray.rigs.base import Rig, RigSpec
from leade_ray.rigs.instances import Instance, Instances
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.trace import STEPS_PER_S, Note, Status, Traces

INSTANCES = "instances"  # the key in `driver_options`
LOG_NOTE = "instance_log"
MOST_DETAIL_LOG_CHARS = 2000
NEEDS_RESTART = (Status.SIMULATOR_ERROR, Status.TIMEOUT)

Connected = TypeVar("Connected")


def read_instances(options: Mapping[str, Any], endpoints: list[str]) -> tuple[Instances, dict[str, Any]]:
    """The instances, at `endpoints` unless they say otherwise, and the rest of the options."""
    given = options.get(INSTANCES) or {}
    given = {"endpoints": given} if isinstance(given, str | list | tuple) else given
    if not isinstance(given, dict):
        raise InputError(f"driver_options: {INSTANCES}: expected keys such as `endpoints` or `start`")
    instances = Instances.checked({"endpoints": endpoints} | given, f"driver_options: {INSTANCES}")
    rest = {key: value for key, value in options.items() if key != INSTANCES}
    return instances.model_copy(update={"folder": instances.folder.absolute()}), rest


def bring_up(
    settings: Instances, slot: int, connect: Callable[[dict[str, str]], Connected]
) -> tuple[Instance, Connected]:
    """An instance that we start is tried until it is healthy and `connect` raises no InfrastructureError."""
    instance, deadline = Instance(settings, slot), time.monotonic() + settings.start_timeout_s
    try:
        instance.start()
        while True:
            instance.check_start()
            try:
                instance.run("health")
                connected = connect(instance.addresses)
            except InfrastructureError as error:
                if not settings.start:
                    raise
                if time.monotonic() > deadline:
                    waited = f"instance {slot} was not ready in {settings.start_timeout_s:g} s"
                    raise InfrastructureError(f"{waited}: {error}") from None
                time.sleep(0.2)
            else:
                instance.mark_up()
                return instance, connected
    except BaseException:
        instance.close()
        raise


@dataclass(frozen=True)
class ManagedSpec(RigSpec):
    instances: Instances

    @property
    def max_rigs(self) -> int:
        return self.instances.size

    def warm_up(self, terrain: Terrain) -> None:
        stepped.warm_up(terrain, self.vehicle)

    def open(self, terrain: Terrain, slot: int) -> Rig:
        return ManagedRig(self.instances, slot, partial(self.connect, terrain))

    @abstractmethod
    def connect(self, terrain: Terrain, addresses: dict[str, str]) -> Rig:
        """Raises InfrastructureError unless the instance is fit for work."""


class ManagedRig:
    """`run` raises InfrastructureError when the instance cannot be brought back, so that another rig gets the work."""

    def __init__(self, settings: Instances, slot: int, connect: Callable[[dict[str, str]], Rig]) -> None:
        self._settings, self._bring_up = settings, partial(bring_up, settings, slot, connect)
        self._life: tuple[Instance, Rig] | None = self._bring_up()

    def run(self, batch: ScenarioBatch) -> Traces:
        return Traces.concat([self._run_one(batch.take([index])) for index in range(len(batch))])

    def close(self) -> None:
        life, self._life = self._life, None
        if life:
            try:
                life[1].close()
            finally:
                life[0].close()

    def _run_one(self, one: ScenarioBatch) -> Traces:
        if self._settings.start:  # then the instance can be restarted, which earns the scenario another try
            try:
                traces = self._attempt(one)
                if _status(traces) is not Status.SIMULATOR_ERROR:
                    return traces
            except InfrastructureError:
                pass
        return self._attempt(one)

    def _attempt(self, one: ScenarioBatch) -> Traces:
        instance, rig = self._life = self._life or self._bring_up()
        try:
            instance.run("health")
            instance.begin_scenario()
            traces = rig.run(one)
        except InfrastructureError:
            self.close()
            raise
        _attach(instance.logs(), traces)
        if self._settings.start and _status(traces) in NEEDS_RESTART:
            self.close()
        return traces


def _status(traces: Traces) -> Status:
    return list(Status)[traces.runs["status"][0]]


def _attach(log: str, traces: Traces) -> None:
    if not log:
        return
    scenario_id = int(traces.batch.ids[0])
    if _status(traces) is Status.OK:
        note = Note((int(traces.runs["steps"][0]) - 1) / STEPS_PER_S, LOG_NOTE, log)
        traces.notes[scenario_id] = [*traces.notes.get(scenario_id, ()), note]
    else:  # before the cause, which readers take from the last line
        traces.details[scenario_id] = f"{log[-MOST_DETAIL_LOG_CHARS:]}\n{traces.details[scenario_id]}"
