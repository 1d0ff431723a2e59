"""Rigs for `--driver apollo-svl`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from leade_ray import __version__
from leade_ray.drivers.apollo.link import VERSION_PATTERN, LinkOptions
from leade_ray.errors import InputError
from leade_ray.extras import require_extra
from leade_ray.rigs.apollo import LOCAL_BRIDGE
from leade_ray.rigs.base import Rig
from leade_ray.rigs.instances import ADDRESS
from leade_ray.rigs.managed import ManagedSpec, read_instances
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.requirement import ActorType
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.settings import Settings, suggest

ADDRESSES = [ADDRESS, "svl", "dreamview", "bridge_from_svl"]
# SVL's asset ids, by the name of Apollo's map.
SCENES = {
    "borregas_ave": "aae03d2a-b7ca-4a88-9e41-9035287a12cc",
    "san_francisco": "5d272540-f689-4355-83c7-03bf11b6865f",
    "cube_town": "06773677-1ce3-492f-9fe2-b3147e126e27",
}
MODELS = {
    "car": "Sedan", "truck": "BoxTruck", "bus": "SchoolBus", "motorcycle": "Bicyclist", "bicycle": "Bicyclist",
    "pedestrian": "Bob", "obstacle": "Hatchback",
}  # fmt: skip


class DreamviewOptions(Settings):
    mode: str = "Mkz Standard Debug"
    map: str | None = Field(None, description="Left out: the name of the campaign's map.")
    vehicle: str = "Lincoln2017MKZ LGSVL"
    modules: tuple[str, ...] = ("Localization", "Transform", "Routing", "Prediction", "Planning", "Control")


class SvlOptions(LinkOptions):
    version: str = Field("7", pattern=VERSION_PATTERN)
    scene: str | None = Field(None, description="SVL's asset id. Left out: that of a map which SVL ships.")
    ego: str = Field("2e9095fa-c9b9-4f3f-8d7d-65fa2bb03921", description="The MKZ with ground-truth sensors.")
    models: dict[ActorType, str] = Field(default_factory=dict)
    dreamview: DreamviewOptions | Literal[False] = DreamviewOptions.model_validate({})
    load_timeout_s: float = Field(600.0, gt=0, le=1500)


@dataclass(frozen=True)
class SvlSpec(ManagedSpec):
    options: SvlOptions

    deadline_s = 3600.0

    def identity(self) -> dict[str, Any]:
        decisive = self.options.model_dump(mode="json", exclude={"timeout_s", "load_timeout_s", "messages_every_s"})
        return {"name": "apollo-svl", "adapter": __version__} | decisive

    def connect(self, terrain: Terrain, addresses: dict[str, str]) -> Rig:
        from leade_ray.rigs.svl.rig import SvlRig

        if not (scene := self.options.scene or SCENES.get(terrain.network.name)):
            raise InputError(f"driver_options: scene: give the id of SVL's scene for the map {terrain.network.name}")
        host = addresses[ADDRESS].rpartition(":")[0]
        usual = {"svl": f"{host}:8181", "dreamview": f"{host}:8888", "bridge_from_svl": addresses[ADDRESS]}
        options = self.options.model_copy(update={"scene": scene, "models": MODELS | self.options.models})
        return SvlRig(terrain, self.vehicle, options, usual | addresses)


def svl_spec(options: Mapping[str, Any], vehicle: Vehicle) -> SvlSpec:
    require_extra("svl", "driver: apollo-svl")
    instances, rest = read_instances(options, [LOCAL_BRIDGE])
    for name in (name for endpoint in instances.endpoints for name in endpoint if name not in ADDRESSES):
        raise InputError(f"driver_options: instances: endpoints: unknown key {name!r}; {suggest(name, ADDRESSES)}")
    return SvlSpec(vehicle, instances, SvlOptions.checked(rest, "driver_options"))
