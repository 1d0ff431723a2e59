"""A cluster of `ray start` nodes on loopback. For use inside `in_namespaces` only."""

import os
import socket
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.campaign.helpers import wait_for

ADDRESS = "127.0.0.1:6379"
RAY_START = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"]
RAY_START += ["--node-ip-address=127.0.0.1", "--object-store-memory=200000000"]
# The node finds a copy where the store is, as when `ray up` has mounted it.
COPY = 'cd "$0" && mount -t tmpfs other "$0" && { cp -r . "$0"; cd "$OLDPWD"; } && exec "$@"'


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start_head(cpus):
    os.environ["RAY_AUTH_TOKEN"] = os.urandom(16).hex()
    command = [*RAY_START, "--head", "--port=6379", f"--num-cpus={cpus}", "--include-dashboard=false"]
    head = psutil.Popen(command, stdout=subprocess.DEVNULL)
    wait_for(lambda: listening(6379))
    return head


def add_node(hidden_store=None):
    hide = ["unshare", "--mount", "sh", "-c", COPY, hidden_store] if hidden_store else []
    environment = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
    command = [*hide, *RAY_START, f"--address={ADDRESS}", "--num-cpus=1"]
    return psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)


def kill_node(node):
    for process in [node, *node.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
