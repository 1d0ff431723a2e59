"""Rigs for a driver that is a Python class."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field

from leade_ray.drivers.api import Driver
from leade_ray.drivers.loading import DriverCode, check_options
from leade_ray.errors import InputError
from leade_ray.rigs import stepped
from leade_ray.rigs.base import Rig, RigSpec
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.settings import Settings


class LoopOptions(Settings):
    """The `driver_options` that the rig takes for itself."""

    perception: Literal["ground_truth", "sensed"] = "ground_truth"
    step_timeout_s: float = Field(10.0, ge=0.01, le=86_400)

    @classmethod
    def split(cls, options: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """These, and the rest."""
        for key, value in options.items():
            try:
                json.dumps(value, allow_nan=False)
            except (TypeError, ValueError):
                cause = f"expected text, numbers, lists or maps, not {value!r:.60}"
                raise InputError(f"driver_options: {key}: {cause}") from None
        own = {key: value for key, value in options.items() if key in cls.model_fields}
        return cls.checked(own, "driver_options"), {key: options[key] for key in options if key not in own}


@dataclass(frozen=True)
class SteppedSpec(RigSpec):
    """Any driver on the built-in world's Python loop."""

    loop: LoopOptions

    def build(self) -> Driver:
        raise NotImplementedError

    def warm_up(self, terrain: Terrain) -> None:
        stepped.warm_up(terrain, self.vehicle)

    def open(self, terrain: Terrain, slot: int) -> Rig:
        sensed = self.loop.perception == "sensed"
        return stepped.SteppedRig(terrain, self.vehicle, self.build, sensed, self.loop.step_timeout_s)


@dataclass(frozen=True)
class PythonSpec(SteppedSpec):
    code: DriverCode
    options: dict[str, Any]

    batch_size = 256
    deadline_s = 30.0
    slow = False

    def identity(self) -> dict[str, Any]:
        return self.code.identity() | {"options": self.options, "perception": self.loop.perception}

    def build(self) -> Driver:
        return self._class(**copy.deepcopy(self.options))

    @cached_property
    def _class(self) -> Any:
        return self.code.load()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_class"}


@dataclass(frozen=True)
class SlowPythonSpec(PythonSpec):
    """For a class that says `slow = True`."""

    batch_size = RigSpec.batch_size
    deadline_s = RigSpec.deadline_s
    slow = True


def python_spec(code: DriverCode, options: Mapping[str, Any], vehicle: Vehicle) -> PythonSpec:
    loop, rest = LoopOptions.split(options)
    check_options(code.load(), rest, list(LoopOptions.model_fields))
    return spec_of(code, vehicle, loop, rest)


def spec_of(code: DriverCode, vehicle: Vehicle, loop: LoopOptions, options: dict[str, Any]) -> PythonSpec:
    return (SlowPythonSpec if getattr(code.load(), "slow", False) is True else PythonSpec)(vehicle, loop, code, options)
