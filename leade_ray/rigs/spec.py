"""From a campaign's `driver` and `driver_options` to a recipe for its rigs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leade_ray import __version__
from leade_ray.drivers.loading import driver_code, names_a_class
from leade_ray.errors import InputError
from leade_ray.rigs.base import Rig, RigSpec, idle_scenario
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.rigs.python import python_spec
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.settings import suggest

__all__ = ["Rig", "RigSpec", "rig_spec"]

COMPILED_DRIVERS = ("reference", "idm")


def rig_spec(driver: str | type, options: Mapping[str, Any], vehicle: Vehicle) -> RigSpec:
    """Raises InputError for whatever can be known to be wrong before a rig starts."""
    if names_a_class(driver):
        return python_spec(driver_code(driver), options, vehicle)
    name = str(driver).strip().lower()
    if name in COMPILED_DRIVERS:
        if options:
            raise InputError(f"driver_options: the {name} driver takes none, but got {next(iter(options))!r}")
        return CompiledSpec(vehicle, name)
    if name == "fiss":
        from leade_ray.rigs.fiss import fiss_spec

        return fiss_spec(options, vehicle)
    if name == "apollo":
        from leade_ray.rigs.apollo import apollo_spec

        return apollo_spec(options, vehicle)
    if name == "apollo-svl":
        from leade_ray.rigs.svl.spec import svl_spec

        return svl_spec(options, vehicle)
    if "://" in name and "instances" in options:
        from leade_ray.rigs.managed_remote import managed_remote_spec

        return managed_remote_spec(str(driver).strip(), options, vehicle)
    if "://" in name:
        from leade_ray.rigs.remote import remote_spec

        return remote_spec(str(driver).strip(), options, vehicle)
    known = [*COMPILED_DRIVERS, "fiss", "apollo", "apollo-svl", "grpc://HOST:PORT", "FILE.py:Class", "module:Class"]
    raise InputError(f"driver: unknown driver {driver!r}; {suggest(name, known)}")


@dataclass(frozen=True)
class CompiledSpec(RigSpec):
    name: str

    batch_size = 256
    deadline_s = 10.0
    slow = False
    built_in = True

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "version": __version__}

    def warm_up(self, terrain: Terrain) -> None:
        self.open(terrain, 0).run(idle_scenario(terrain, self.vehicle))

    def open(self, terrain: Terrain, slot: int) -> Rig:
        return CompiledRig(terrain, self.vehicle, self.name)
