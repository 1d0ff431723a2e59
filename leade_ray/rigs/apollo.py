"""Rigs for `--driver apollo`: Apollo on the built-in simulator."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from leade_ray import __version__
from leade_ray.drivers.apollo.driver import ApolloDriver, ApolloOptions
from leade_ray.rigs.base import Rig
from leade_ray.rigs.instances import ADDRESS
from leade_ray.rigs.managed import ManagedSpec, read_instances
from leade_ray.rigs.stepped import SteppedRig
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.vehicle import Vehicle

LOCAL_BRIDGE = "127.0.0.1:9090"


@dataclass(frozen=True)
class ApolloSpec(ManagedSpec):
    options: ApolloOptions

    deadline_s = 1800.0  # four tries in real time, and a restart

    def identity(self) -> dict[str, Any]:
        decisive = self.options.model_dump(include={"version", "clock", "perception"})
        return {"name": "apollo", "adapter": __version__} | decisive

    def connect(self, terrain: Terrain, addresses: dict[str, str]) -> Rig:
        build = partial(ApolloDriver, addresses[ADDRESS], self.options, terrain.network, self.vehicle)
        build().close()
        return SteppedRig(terrain, self.vehicle, build, self.options.perception == "sensed")


def apollo_spec(options: Mapping[str, Any], vehicle: Vehicle) -> ApolloSpec:
    instances, rest = read_instances(options, [LOCAL_BRIDGE])
    return ApolloSpec(vehicle, instances, ApolloOptions.checked(rest, "driver_options"))
