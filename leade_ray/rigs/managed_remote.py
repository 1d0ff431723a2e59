"""`grpc://` drivers whose servers come from `driver_options.instances`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from leade_ray.errors import InputError
from leade_ray.rigs.base import Rig
from leade_ray.rigs.instances import ADDRESS
from leade_ray.rigs.managed import ManagedSpec, bring_up, read_instances
from leade_ray.rigs.remote import RemoteSpec, remote_spec
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.vehicle import Vehicle

RETRY_CONNECT_S = 1.0  # while a server starts; between tries we see whether its start command has failed


@dataclass(frozen=True)
class ManagedRemoteSpec(ManagedSpec):
    """Slow, so one scenario is sent at a time, and each can have its own reset and logs."""

    remote: RemoteSpec

    deadline_s = 3000.0  # above four tries of `scenario_timeout_s`, and a restart

    def identity(self) -> dict[str, Any]:
        return self.remote.identity()

    def warm_up(self, terrain: Terrain) -> None:
        self.remote.warm_up(terrain)

    def connect(self, terrain: Terrain, addresses: dict[str, str]) -> Rig:
        endpoint = self.remote.slots[0]._replace(address=addresses[ADDRESS])
        return replace(self.remote, slots=(endpoint,)).open(terrain, 0)


def managed_remote_spec(url: str, options: Mapping[str, Any], vehicle: Vehicle) -> ManagedRemoteSpec:
    """Brings up the first instance for a moment, since a campaign's identity holds the version that it reports."""
    if not (parts := re.fullmatch(r"(grpcs?://)([^/]*)(/.*)?", url, re.IGNORECASE)):
        raise InputError("driver: expected grpc://HOST:PORT, where HOST and PORT may hold placeholders")
    scheme, listed, service = parts.groups("")
    instances, rest = read_instances(options, listed.split(","))
    rest = ({"connect_timeout_s": RETRY_CONNECT_S} if instances.start else {}) | rest
    instance, remote = bring_up(instances, 0, lambda at: remote_spec(scheme + at[ADDRESS] + service, rest, vehicle))
    instance.close()
    return ManagedRemoteSpec(vehicle, instances, remote)
