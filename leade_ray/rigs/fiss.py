"""Rigs for `--driver fiss`."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

from leade_ray import __version__
from leade_ray.drivers.api import Driver
from leade_ray.extras import require_extra
from leade_ray.rigs.python import LoopOptions, SteppedSpec
from leade_ray.scenario.vehicle import Vehicle


class FissOptions(LoopOptions):
    planner: Literal["fiss_plus", "fiss", "fop_plus", "fop"] = "fiss_plus"


@dataclass(frozen=True)
class FissSpec(SteppedSpec):
    loop: FissOptions

    batch_size = 8
    deadline_s = 60.0
    slow = False
    built_in = True

    def identity(self) -> dict[str, Any]:
        versions = f"{version('fiss-planner')}, adapter {__version__}"
        return {"name": "fiss", "version": versions, "planner": self.loop.planner, "perception": self.loop.perception}

    def build(self) -> Driver:
        from leade_ray.drivers.fiss import FissDriver

        return FissDriver(self.loop.planner)


def fiss_spec(options: Mapping[str, Any], vehicle: Vehicle) -> FissSpec:
    require_extra("fiss", "driver: fiss")
    return FissSpec(vehicle, FissOptions.checked(dict(options), "driver_options"))
