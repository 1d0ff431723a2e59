"""A small campaign, the real rig with faults added, and ways to watch processes."""

import ctypes
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import duckdb
import psutil
from ray import cloudpickle

from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.run import run_prepared
from leade_ray.campaign.settings import load_settings
from leade_ray.scenario.trace import Traces
from leade_ray.storage import shards

cloudpickle.register_pickle_by_value(sys.modules[__name__])

ROOT = Path(__file__).parents[2]
WINDOW = 128
MOST = 2000  # of any test's budget
SMALL = {"seed": 3, "search": {"window": WINDOW}, "address": "local"}
LEADE = [sys.executable, "-m", "leade_ray"]
RUN_SMALL = [*LEADE, "run", "--seed", "3", "--window", str(WINDOW), "--address", "local"]
QUIETENING = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@dataclass
class Faulty:
    """A rig spec, and its rig. `faults` are by scenario id. Every finished simulation is logged in `scratch`."""

    spec: object
    scratch: Path
    faults: dict = field(default_factory=dict)
    slow: bool = False
    pause_s: float = 0.0

    def __getattr__(self, name):
        return getattr(object.__getattribute__(self, "spec"), name)

    def open(self, terrain, slot):
        self.rig = self.spec.open(terrain, slot)
        return self

    def close(self):
        self.rig.close()

    def run(self, batch):
        ids = batch.ids.tolist()
        for scenario_id in ids:
            fault = self.faults.get(scenario_id) or self.faults.get("all")
            if fault == "segfault":
                ctypes.string_at(0)
            if fault == "fail":
                return Traces.failed(batch, "driver_error", "Traceback\nValueError: no such model")
            if fault and self._is_first_time(scenario_id):
                self._strike(fault)
        time.sleep(self.pause_s)
        traces = self.rig.run(batch)
        with (self.scratch / "simulated").open("a") as log:
            log.write("".join(f"{scenario_id}\n" for scenario_id in ids))
        return traces

    def _is_first_time(self, scenario_id):
        flag = self.scratch / f"struck-{scenario_id}"
        return not flag.exists() and not flag.touch()

    def _strike(self, fault):
        publish = shards.publish
        if fault == "die after publishing":
            shards.publish = lambda *arguments: (publish(*arguments), os._exit(1))
        if fault == "die before committing":
            shards.publish = lambda folder, writer, files: (
                publish(folder, writer, dict(list(files.items())[:-1])),
                os._exit(1),
            )
        if fault == "fill the disk":
            limit = (100, resource.RLIM_INFINITY)
            shards.publish = lambda *arguments: (resource.setrlimit(resource.RLIMIT_FSIZE, limit), publish(*arguments))
        if fault == "kill the search":
            searchers = [peer for peer in psutil.Process().parent().children() if "Search" in peer.name()]
            assert searchers
            for searcher in searchers:
                searcher.send_signal(signal.SIGKILL)


def run_faulty(scratch, faults=None, *, slow=False, pause_s=0.0, progress=lambda _: None, notice=print, **options):
    campaign = prepare(load_settings(**{**SMALL, "out": scratch / "store"} | options))
    spec = Faulty(campaign.spec, scratch, faults or {}, slow, pause_s)
    return run_prepared(replace(campaign, spec=spec), progress, notice)


def simulated(scratch):
    return sorted(map(int, (scratch / "simulated").read_text().split()))


def contents(folder, below=2**62):
    """Each table's size and checksum, as a plain glob reads it: without our code, duplicates and strays included."""
    found = {}
    for table in sorted({file.parent for file in Path(folder).glob("*/*.parquet")}):
        rows = f"SELECT COLUMNS(lambda name: name <> 'shard') FROM '{table}/**/*.parquet' WHERE scenario_id < {below}"
        found[table.name] = duckdb.sql(f"SELECT count(*), sum(hash(row)) FROM ({rows}) row").fetchall()[0]
    assert found["scenarios"][0]
    return found


def wait_for(condition, timeout_s=180):
    give_up = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < give_up, "timed out"
        time.sleep(0.05)


def survivors(processes):
    alive = []
    for process in processes:
        try:
            alive += [process.name()] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
        except psutil.NoSuchProcess:
            continue
    return alive


def in_namespaces(command, home, timeout_s=900):
    """Runs `command` as root, with only loopback, mounts of its own, and nothing left running afterwards."""
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")  # or `ray start` probes for a cloud
    ray_folder = tempfile.mkdtemp()  # short, as it will hold sockets
    environment = os.environ | {
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "HOME": str(home),
        "RAY_TMPDIR": ray_folder,  # where `ray start` leaves its address for every later run to find
        **QUIETENING,
    }
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    shell = ["bash", "-c", 'ip link set lo up && "$@"; exit $?', "--"]  # the shell stays, to reap orphans
    try:
        subprocess.run([*unshare, *shell, *map(str, command)], env=environment, cwd=ROOT, check=True, timeout=timeout_s)
    finally:
        shutil.rmtree(ray_folder)
