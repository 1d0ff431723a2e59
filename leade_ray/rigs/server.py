"""Serves a driver, and the built-in simulator with that driver in it, over gRPC."""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import grpc
from grpc_health.v1.health import HealthServicer
from grpc_health.v1.health_pb2 import HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server

from leade_ray import __version__
from leade_ray.drivers.host import FAILURES, Host
from leade_ray.drivers.loading import driver_code, names_a_class
from leade_ray.drivers.remote import messages
from leade_ray.drivers.remote.connection import DRIVER, MESSAGE_LIMITS, SIMULATOR, Tls
from leade_ray.drivers.remote.messages import PACKAGE, pb
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.rigs.base import RigSpec
from leade_ray.rigs.python import LoopOptions, SteppedSpec, python_spec, spec_of
from leade_ray.rigs.simulator import write_response
from leade_ray.rigs.spec import rig_spec
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.trace import Status
from leade_ray.scenario.vehicle import Vehicle

THREADS = 64  # well above one, since a hung driver keeps its thread
KEPT = 8  # maps, and idle drivers or rigs
GRACE_S = 2.0


class Services:
    """Each client brings its own map, vehicle and driver options. The driver's code is read once, at the start."""

    def __init__(self, driver: str | type) -> None:
        self._respec: Callable[[dict[str, Any], Vehicle], RigSpec] = partial(rig_spec, driver)
        if isinstance(driver, str) and "://" in driver:
            raise InputError("--driver: that is a server already")
        if names_a_class(driver):
            code = driver_code(driver)
            self._respec = partial(python_spec, code)
            self.spec: RigSpec = spec_of(code, Vehicle.model_validate({}), LoopOptions.model_validate({}), {})
        else:
            self.spec = self._respec({}, Vehicle.model_validate({}))
        spec, identity = self.spec, self.spec.identity()
        digest = hashlib.sha256(json.dumps([identity, __version__], sort_keys=True).encode()).hexdigest()[:12]
        version = f"{identity['version']}+{digest}" if identity.get("version") else digest
        self.description = pb.Description(name=identity["name"], version=version, slow=spec.slow)
        self.names = [DRIVER, SIMULATOR] if isinstance(spec, SteppedSpec) else [SIMULATOR]
        self._lock = threading.Lock()
        self._terrains: OrderedDict[str, Terrain] = OrderedDict()
        self._networks: OrderedDict[str, Any] = OrderedDict()
        self._idle: OrderedDict[Any, Any] = OrderedDict()

    def drive(self, requests: Iterator[Any], context: Any) -> Iterator[Any]:
        task = next(requests).task
        network = self._networks.get(task.map_digest)
        if network is None:
            yield pb.DriveResponse(ready=pb.Ready(version=self.description.version, needs_map=True))
            network = self._keep(self._networks, task.map_digest, messages.read_map(next(requests).map))
        key, t_s = (task.options_json, task.vehicle.SerializeToString()), 0.0
        with self._borrowed(key, lambda: Host(lambda: self._spec(task).build())) as host:
            try:
                driver = host.begin(messages.read_task(task, network))
                yield pb.DriveResponse(ready=pb.Ready(version=self.description.version))
                for request in _until_cancelled(requests):
                    t_s = request.observation.t_s
                    yield messages.write_command(driver.step(messages.read_observation(request.observation, network)))
            except FAILURES as error:
                status, detail = host.fail(error, t_s)
                yield pb.DriveResponse(failure=pb.Failure(status=status, detail=detail))

    def simulate(self, request: Any, context: Any) -> Any:
        try:
            response = self._simulate(request)
        except (InputError, InfrastructureError, ValueError) as error:
            response = pb.SimulateResponse(failure=pb.Failure(status=Status.SIMULATOR_ERROR, detail=str(error)))
        response.version = self.description.version
        return response

    def close(self) -> None:
        while self._idle:
            _close(self._idle.popitem()[1])

    def _simulate(self, request: Any) -> Any:
        terrain = self._terrains.get(request.map_digest)
        if terrain is None and not request.HasField("map"):
            return pb.SimulateResponse(needs_map=True)
        terrain = terrain or self._keep(self._terrains, request.map_digest, Terrain(messages.read_map(request.map)))
        scenario = Scenario.checked(json.loads(request.scenario_json), "scenario_json")
        batch = to_batch(terrain, [scenario], messages.read_vehicle(request.vehicle))
        batch.scenes["time_limit_s"] = request.time_limit_s or batch.scenes["time_limit_s"]
        key = (request.options_json, request.vehicle.SerializeToString(), request.map_digest)
        with self._borrowed(key, lambda: self._spec(request).open(terrain, 0)) as rig:
            return write_response(rig.run(batch))

    def _spec(self, request: Any) -> Any:
        with self._lock:
            return self._respec(json.loads(request.options_json or "{}"), messages.read_vehicle(request.vehicle))

    @contextmanager
    def _borrowed(self, key: Any, make: Callable[[], Any]) -> Iterator[Any]:
        """A host or rig that nobody else is using."""
        with self._lock:
            borrowed = self._idle.pop(key, None)
        borrowed = borrowed or make()
        try:
            yield borrowed
        except BaseException:
            _close(borrowed)
            raise
        self._keep(self._idle, key, borrowed)

    def _keep(self, kept: OrderedDict[Any, Any], key: Any, value: Any) -> Any:
        with self._lock:
            dropped = kept.pop(key, None) or (kept.popitem(last=False)[1] if len(kept) >= KEPT else None)
            kept[key] = value
        _close(dropped)
        return value


@contextmanager
def serving(services: Services, host: str, port: int, tls: Tls | None = None) -> Iterator[int]:
    """Yields the port, which the system picks when it is 0. With `tls.authority`, clients need a certificate."""
    # With its default of sharing ports, gRPC would let two builds answer at one address.
    server = grpc.server(ThreadPoolExecutor(THREADS), options=[*MESSAGE_LIMITS, ("grpc.so_reuseport", 0)])
    describe = _handler(grpc.unary_unary_rpc_method_handler, lambda *_: services.description, pb.DescribeRequest)
    methods = {
        DRIVER: {"Drive": _handler(grpc.stream_stream_rpc_method_handler, services.drive, pb.DriveRequest)},
        SIMULATOR: {"Simulate": _handler(grpc.unary_unary_rpc_method_handler, services.simulate, pb.SimulateRequest)},
    }
    health = HealthServicer()
    add_HealthServicer_to_server(health, server)
    for name in services.names:
        handlers = grpc.method_handlers_generic_handler(f"{PACKAGE}.{name}", {"Describe": describe, **methods[name]})
        server.add_generic_rpc_handlers([handlers])
        health.set(f"{PACKAGE}.{name}", HealthCheckResponse.SERVING)
    port = _bind(server, address_of(host, port), tls)
    server.start()
    try:
        yield port
    finally:
        health.enter_graceful_shutdown()
        server.stop(GRACE_S).wait()
        services.close()


def address_of(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


def _bind(server: Any, address: str, tls: Tls | None) -> int:
    try:
        if not tls:
            return server.add_insecure_port(address)
        credentials = grpc.ssl_server_credentials([(tls.key, tls.certificate)], tls.authority, bool(tls.authority))
        return server.add_secure_port(address, credentials)
    except RuntimeError:
        cause = "the port is taken, or the host is not this machine" + ", or the key does not fit" * bool(tls)
        raise InfrastructureError(f"cannot listen on {address}: {cause}") from None


def _handler(make: Any, behaviour: Any, request: Any) -> Any:
    return make(behaviour, request.FromString, lambda response: response.SerializeToString())


def _until_cancelled(requests: Iterator[Any]) -> Iterator[Any]:
    with suppress(grpc.RpcError):
        yield from requests


def _close(thing: Any) -> None:
    with suppress(*FAILURES):
        if hasattr(thing, "close"):
            thing.close()
