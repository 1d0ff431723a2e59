"""Gets a Ray to run on: the caller's, a cluster's, or a private one that speaks only to loopback."""

import logging
import math
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import ray
from ray._private import ray_constants, services, worker
from ray._private.accelerators import get_all_accelerator_managers
from ray._private.node import Node
from ray._private.utils import get_num_cpus, read_ray_address
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

from leade_ray.errors import InfrastructureError, InputError

CONNECT_TIMEOUT_S = 5.0
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
PRIVATE_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # else Ray swaps loopback for the outward address
    "RAY_USAGE_STATS_ENABLED": "0",
    "SPT_NOENV": "1",  # renaming a process must not wipe the sweeper's mark
}
# Nothing reads a private Ray's metrics or task events, and with one node there is little to gossip about.
PRIVATE_CONFIG = {
    "enable_metrics_collection": False,
    "task_events_report_interval_ms": 0,
    "raylet_report_resources_period_milliseconds": 1000,
    "worker_niceness": 2,  # at Ray's 15, any other work on the machine would starve rigs past their deadlines
    "max_direct_call_object_size": 2**18,  # the largest call's outcomes cost less in a message than in the object store
}
# Nor does anything use its two agents, for which it would wait a second, and on a busy machine give up. It insists on
# a process for each, and `cat` lives just as long as the pipe that it is given.
NO_AGENTS = [
    "--dashboard_agent_command=sh -c cat", "--metrics-agent-port=-1", "--metrics_export_port=-1",
    "--dashboard_agent_listen_port=-1", "--runtime_env_agent_command=sh -c cat", "--runtime_env_agent_port=-1",
]  # fmt: skip

_is_private = False


def is_private() -> bool:
    """Whether the current Ray is one that `connected` started, which no other node can join."""
    return _is_private


def local_cpus() -> int:
    """Heeds a container's quota and the process's affinity."""
    cpus = max(1, int(get_num_cpus(override_docker_cpu_warning=True)))
    return min(cpus, len(os.sched_getaffinity(0))) if sys.platform == "linux" else cpus


def local_gpus() -> int:
    return max(
        manager.get_current_node_num_accelerators()
        for manager in get_all_accelerator_managers()
        if manager.get_resource_name() == "GPU"
    )


def cluster_address(address: str | None) -> str | None:
    """The cluster to join, or None for a private Ray. `local` always means a private one."""
    address = address or os.environ.get("RAY_ADDRESS")
    if address == "local":
        return None
    if address in (None, "", "auto"):
        started_here = read_ray_address()  # `ray start` leaves this, and a crash does not remove it
        if started_here and _answers(started_here):
            return started_here
        if address:
            raise InfrastructureError("address: no Ray cluster is running on this machine")
        return None
    if "://" in address or not address.rpartition(":")[2].isdigit():
        raise InputError(f"address: expected HOST:PORT of a Ray head, auto or local, not {address!r}")
    if not _answers(address):
        raise InfrastructureError(f"address: no Ray cluster answers at {address}")
    return address


@contextmanager
def connected(
    address: str | None = None, cpus: float | None = None, preload: Sequence[str] = (), show_prints: bool = True
) -> Iterator[None]:
    """Ray, for the length of the block. One that the caller has already started is used and left running.

    A private Ray offers `cpus`, and starts as many workers, which import `preload` while the rest of it comes up.
    """
    if ray.is_initialized():
        yield
        return
    address = cluster_address(address)
    with ExitStack() as stack:
        # Under `uv run`, Ray would upload the current folder and build an environment for every run.
        stack.enter_context(_replaced(ray_constants, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False))
        # And it would print a paragraph for each dead rig or node, which the pool deals with.
        stack.enter_context(_replaced(worker, listen_error_messages=_skip))
        try:
            if address:
                stack.callback(ray.shutdown)
                ray.init(address=address, logging_level=logging.ERROR)
            else:
                _start_private(stack, math.ceil(cpus or local_cpus()), preload, show_prints)
        except Exception as error:
            raise InfrastructureError(f"Ray did not start: {' '.join(str(error).split()):.400}") from error
        yield


def _start_private(stack: ExitStack, cpus: int, preload: Sequence[str], show_prints: bool) -> None:
    mark = {"LEADE_RAY_SESSION": secrets.token_hex(16)}
    sweeper = subprocess.Popen(
        [sys.executable, "-I", "-S", Path(__file__).with_name("sweeper.py"), *map("=".join, mark.items())],
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    stack.callback(sweeper.communicate, b"\n")
    # A token of our own keeps other users of this machine out, and keeps Ray from writing one to the home folder.
    stack.callback(AuthenticationTokenLoader.instance().reset_cache)
    stack.enter_context(_environment(PRIVATE_ENVIRONMENT | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}))
    AuthenticationTokenLoader.instance().reset_cache()
    stack.enter_context(_replaced(ray_constants, ENABLE_RAY_CLUSTER=False))
    stack.enter_context(_replaced(sys.modules[__name__], _is_private=True))
    # It has nothing to save, and would take a second to say goodbye.
    stack.enter_context(_replaced(Node, kill_all_processes=_kill_at_once))
    stack.callback(ray.shutdown)
    # The API server asks cloud metadata addresses for the provider, and no setting stops it. The monitor autoscales.
    unwanted = ["start_api_server", "start_monitor"] + ([] if show_prints else ["start_log_monitor"])
    inherited = ONE_THREAD | mark | {"RAY_preload_python_modules": ",".join(preload)}
    with (
        _replaced(Node, **dict.fromkeys(unwanted, _skip)),
        _replaced(services, ConsolePopen=_start_process),
        _environment(inherited),
    ):
        ray.init(
            address="local",
            num_cpus=cpus,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=show_prints,
            _system_config=dict(PRIVATE_CONFIG),
        )


def _start_process(command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    flags = NO_AGENTS if command[0] == services.RAYLET_EXECUTABLE else []
    if sys.platform == "linux":
        # A signal to our whole process group, as `timeout` sends, must not end Ray before the rigs have finished.
        # The sweeper does the job of Ray's hook, which needs a real fork, and that can hang once gRPC has threads.
        options |= {"start_new_session": True, "preexec_fn": None}
    return subprocess.Popen([*command, *flags], **options)


def _kill_at_once(node: Node, *_: Any, kill: Any = Node.kill_all_processes, **__: Any) -> None:
    kill(node, check_alive=False, allow_graceful=False, wait=True)


def _skip(*_: Any, **__: Any) -> None:
    pass


def _answers(address: str) -> bool:
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_TIMEOUT_S).close()
    except (OSError, OverflowError, ValueError):
        return False
    return True


@contextmanager
def _replaced(owner: Any, **values: Any) -> Iterator[None]:
    before = {name: getattr(owner, name) for name in values}
    try:
        for name, value in values.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(owner, name, value)


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
