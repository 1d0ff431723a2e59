"""A cluster of `ray start` nodes on loopback. For use inside `in_namespaces` only."""

import os
import socket
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.campaign.helpers import wait_for

HEAD_IP, NODE_IP = "127.0.0.2", "127.0.0.3"  # Ray would replace 127.0.0.1
ADDRESS = f"{HEAD_IP}:6379"
RAY_START = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"]
RAY_START += ["--object-store-memory=200000000"]
# The node finds a copy where the store is, as when `ray up` has mounted it.
COPY = 'cd "$0" && mount -t tmpfs other "$0" && { cp -r . "$0"; cd "$OLDPWD"; } && exec "$@"'


def listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def start_head(cpus):
    os.environ["RAY_AUTH_TOKEN"] = os.urandom(16).hex()
    command = [*RAY_START, "--head", "--port=6379", f"--num-cpus={cpus}", "--include-dashboard=false"]
    head = psutil.Popen([*command, f"--node-ip-address={HEAD_IP}"], env=_environment(), stdout=subprocess.DEVNULL)
    wait_for(lambda: listening(6379, HEAD_IP))
    return head


def add_node(hidden_store=None):
    hide = ["unshare", "--mount", "sh", "-c", COPY, hidden_store] if hidden_store else []
    command = [*hide, *RAY_START, f"--address={ADDRESS}", "--num-cpus=1", f"--node-ip-address={NODE_IP}"]
    return psutil.Popen(command, env=_environment(), stdout=subprocess.DEVNULL)


def _environment():
    return os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1", "RAY_worker_niceness": "0"}


def kill_node(node):
    for process in [node, *node.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
