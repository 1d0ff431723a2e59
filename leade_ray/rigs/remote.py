"""Rigs for `grpc://HOST:PORT`, a Driver server, and `grpc://HOST:PORT/simulator`, a Simulator server."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from leade_ray.drivers.remote.client import RemoteDriver
from leade_ray.drivers.remote.connection import DRIVER, SIMULATOR, Connection, Endpoint, read_tls
from leade_ray.errors import InputError
from leade_ray.rigs import stepped
from leade_ray.rigs.base import Rig, RigSpec
from leade_ray.rigs.python import LoopOptions
from leade_ray.rigs.simulator import SimulatorRig
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.vehicle import Vehicle

MOST_SLOTS_AT_AN_ADDRESS = 4096
_ADDRESS = r"(?:[\w.-]+|\[[0-9a-f:.]+\]):\d{1,5}"
_URL = re.compile(rf"grpc(s?)://({_ADDRESS}(?: *, *{_ADDRESS})*)(?:/(driver|simulator)?)?", re.IGNORECASE)


class RemoteOptions(LoopOptions):
    connect_timeout_s: float = Field(10.0, gt=0, le=86_400)
    scenario_timeout_s: float = Field(600.0, gt=0, le=86_400)
    tls_ca: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None


@dataclass(frozen=True)
class RemoteSpec(RigSpec):
    slots: tuple[Endpoint, ...]  # an endpoint appears once for each scenario that it can run at a time
    name: str
    version: str
    settings: RemoteOptions
    options: dict[str, Any]  # for the server

    batch_size = 16
    deadline_s = 120.0
    slow = False

    @property
    def max_rigs(self) -> int:
        return len(self.slots)

    def identity(self) -> dict[str, Any]:
        """With no address, so that a campaign continues after its server has moved."""
        return {
            "name": self.name, "version": self.version, "service": self.slots[0].service, "options": self.options,
            "perception": self.settings.perception,
        }  # fmt: skip

    def warm_up(self, terrain: Terrain) -> None:
        if self.slots[0].service == DRIVER:
            stepped.warm_up(terrain, self.vehicle)

    def open(self, terrain: Terrain, slot: int) -> Rig:
        endpoint, settings = self.slots[slot], self.settings
        calls = (endpoint, self.version, json.dumps(self.options), settings.scenario_timeout_s)
        if endpoint.service == SIMULATOR:
            return SimulatorRig(terrain, self.vehicle, *calls)
        Connection(endpoint, self.version).close()
        build, sensed = partial(RemoteDriver, *calls), settings.perception == "sensed"
        return stepped.SteppedRig(terrain, self.vehicle, build, sensed, settings.step_timeout_s)


@dataclass(frozen=True)
class SlowRemoteSpec(RemoteSpec):
    batch_size = RigSpec.batch_size
    deadline_s = 1300.0  # above two tries of `scenario_timeout_s`
    slow = True


def remote_spec(url: str, options: Mapping[str, Any], vehicle: Vehicle) -> RemoteSpec:
    """Asks each server what it is, so it raises InfrastructureError for one that does not answer."""
    match = _URL.fullmatch(url)
    addresses = list(dict.fromkeys(match[2].replace(" ", "").split(","))) if match else []
    if not match or not all(0 < int(address.rpartition(":")[2]) < 2**16 for address in addresses):
        raise InputError("driver: expected grpc://HOST:PORT, grpcs://HOST:PORT or grpc://HOST:PORT/simulator")
    settings, rest = RemoteOptions.split(options)
    if not match[1] and (settings.tls_ca or settings.tls_cert or settings.tls_key):
        raise InputError("driver: TLS files are given, so write grpcs:// in place of grpc://")
    tls = read_tls(settings.tls_ca, settings.tls_key, settings.tls_cert) if match[1] else None
    service = (match[3] or DRIVER).capitalize()
    if service == SIMULATOR and "perception" in options:
        rest["perception"] = settings.perception
    turns: list[tuple[int, Endpoint]] = []
    builds = {}
    for address in addresses:
        endpoint = Endpoint(address, service, tls, settings.connect_timeout_s)
        connection = Connection(endpoint)
        connection.close()
        described = connection.description
        builds[described.name, described.version] = f"{address} is {described.name} {described.version}"
        turns += [(turn, endpoint) for turn in range(min(described.concurrency or 1, MOST_SLOTS_AT_AN_ADDRESS))]
    if len(builds) > 1:
        raise InputError(f"driver: the servers are not one build: {'; '.join(builds.values())}")
    slots = tuple(endpoint for _, endpoint in sorted(turns, key=lambda turn: turn[0]))
    kind = SlowRemoteSpec if described.slow else RemoteSpec
    return kind(vehicle, slots, described.name, described.version, settings, rest)
