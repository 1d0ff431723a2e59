"""A checked channel to a Driver or Simulator server."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from leade_ray.drivers.host import Reported
from leade_ray.drivers.remote.messages import PACKAGE, pb
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.scenario.trace import Status

DRIVER, SIMULATOR = "Driver", "Simulator"
MOST_MESSAGE_BYTES = 256 * 2**20  # a city's map is one message
MESSAGE_LIMITS = [(f"grpc.max_{way}_message_length", MOST_MESSAGE_BYTES) for way in ("send", "receive")]
CHANNEL_OPTIONS = [
    *MESSAGE_LIMITS,
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.use_local_subchannel_pool", 1),  # a new channel must not inherit a dead one's back-off
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
]
SERVERS_OWN_FAULTS = (grpc.StatusCode.UNKNOWN, grpc.StatusCode.INTERNAL)  # what an uncaught exception becomes


@dataclass(frozen=True)
class Tls:
    """PEM files' contents. They travel to rigs, and never to the store."""

    authority: bytes | None
    key: bytes | None = field(repr=False)
    certificate: bytes | None


class Endpoint(NamedTuple):
    address: str  # HOST:PORT
    service: str
    tls: Tls | None
    wait_s: float


def read_tls(authority: str | Path | None, key: str | Path | None, certificate: str | Path | None) -> Tls:
    if bool(key) != bool(certificate):
        raise InputError("TLS: a certificate and its key go together, and only one was given")
    return Tls(_pem(authority, "authority"), _pem(key, "key"), _pem(certificate, "certificate"))


def _pem(path: str | Path | None, what: str) -> bytes | None:
    if not path:
        return None
    if "-----" in str(path):
        raise InputError(f"TLS: give the path of the {what}'s file, not its contents, which would be stored")
    try:
        contents = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"TLS {what}: {path}: {error.strerror}") from None
    if b"-----BEGIN" not in contents:
        raise InputError(f"TLS {what}: {path}: not a PEM file")
    return contents


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Connection:
    """Raises InfrastructureError unless the server answers, is healthy and, if one is given, is of that `version`."""

    def __init__(self, endpoint: Endpoint, version: str | None = None) -> None:
        self._endpoint, self._version, tls = endpoint, version, endpoint.tls
        options = [*CHANNEL_OPTIONS, ("grpc.enable_http_proxy", not is_loopback(endpoint.address.rpartition(":")[0]))]
        target = f"dns:///{endpoint.address}"
        if tls:
            credentials = grpc.ssl_channel_credentials(tls.authority, tls.key, tls.certificate)
            self._channel = grpc.secure_channel(target, credentials, options)
        else:
            self._channel = grpc.insecure_channel(target, options)
        try:
            self.description = self._describe()
            self.check_version(self.description.version)
            self._check_health()
        except BaseException:
            self.close()
            raise

    def method(self, name: str, response: Any, streams: bool = False) -> Any:
        make = self._channel.stream_stream if streams else self._channel.unary_unary
        path = f"/{PACKAGE}.{self._endpoint.service}/{name}"
        return make(path, lambda request: request.SerializeToString(), response.FromString)

    def check_version(self, version: str) -> None:
        if not version:
            raise self.trouble("it reports no version, without which two builds' results could be mixed")
        if self._version not in (None, version):
            raise self.trouble(f"it is now version {version!r}, but the campaign began with {self._version!r}")

    def explained(self, error: Any) -> Exception:
        """What a failed call means for its scenario."""
        cause = f"{error.code().name}: {error.details()}"
        if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            return Reported(Status.TIMEOUT, f"no result within the deadline ({cause})")
        return Reported(Status.DRIVER_ERROR, cause) if error.code() in SERVERS_OWN_FAULTS else self.trouble(cause)

    def trouble(self, cause: str) -> InfrastructureError:
        return InfrastructureError(f"the {self._endpoint.service} server at {self._endpoint.address}: {cause}")

    def close(self) -> None:
        self._channel.close()

    def _describe(self) -> Any:
        describe, wait_s = self.method("Describe", pb.Description), self._endpoint.wait_s
        try:
            try:
                return describe(pb.DescribeRequest(), timeout=wait_s, wait_for_ready=True)
            except grpc.RpcError:
                return describe(pb.DescribeRequest(), timeout=1.0)  # only a call that does not wait gives the cause
        except grpc.RpcError as error:
            if error.code() is not grpc.StatusCode.UNIMPLEMENTED:
                raise self.trouble(f"no answer in {wait_s:g} s: {error.details()}") from None
            other = "add /simulator to" if self._endpoint.service == DRIVER else "drop /simulator from"
            raise self.trouble(f"it has no such service in {PACKAGE}; you may need to {other} the address") from None

    def _check_health(self) -> None:
        try:
            status = HealthStub(self._channel).Check(HealthCheckRequest(), timeout=self._endpoint.wait_s).status
        except grpc.RpcError as error:
            if error.code() in (grpc.StatusCode.UNIMPLEMENTED, grpc.StatusCode.NOT_FOUND):
                return
            raise self.trouble(f"its health check failed: {error.details()}") from None
        if status != HealthCheckResponse.SERVING:
            raise self.trouble(f"its health check says {HealthCheckResponse.ServingStatus.Name(status)}")
