"""Leasing, starting, resetting, restarting and ending instances, with real processes."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from leade_ray.errors import InfrastructureError, InputError
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.rigs.instances import Instance, redacted
from leade_ray.rigs.managed import ManagedRig, read_instances
from leade_ray.rigs.spec import rig_spec
from leade_ray.scenario.trace import Traces
from tests.apollo.bridge_double import wait_for
from tests.apollo.helpers import apollo_double, apollo_options, on_the_straight
from tests.rigs.helpers import statuses
from tests.worlds import VEHICLE, straight

FAKE = [sys.executable, "-S", str(Path(__file__).with_name("fake_instance.py")), ".", "{port}"]


def noting(word, folder=""):
    """The folder makes a stop command one test's own."""
    return ["sh", "-c", f'echo "{word} $0" >> calls', "{slot}", str(folder)]


def settings_in(folder, **given):
    usual = {
        "folder": folder,
        "endpoints": "127.0.0.1:{port}",
        "count": 2,
        "start": FAKE,
        "stop": noting("stop", folder),
    }
    return read_instances({"instances": usual | given}, [])[0]


def calls(folder):
    return (folder / "calls").read_text().splitlines()


def living(folder):
    found = []
    for file in (folder / "pids").iterdir():
        with suppress(psutil.NoSuchProcess):
            found += [int(file.name)] * (psutil.Process(int(file.name)).status() != psutil.STATUS_ZOMBIE)
    return found


class Greeted:
    """A rig that needs its instance to answer, before and for each run."""

    def __init__(self, addresses):
        self.address = addresses["address"].split(":")
        self.pid = self.greeting()

    def greeting(self):
        try:
            with socket.create_connection(self.address) as peer:
                return int(peer.recv(20))
        except (OSError, ValueError):
            raise InfrastructureError("no greeting") from None

    def run(self, batch):
        self.greeting()
        return CompiledRig(straight(), VEHICLE, "idm").run(batch)

    def close(self):
        pass


def test_each_slot_leases_its_own_endpoint():
    with apollo_double() as first, apollo_double() as second:
        endpoints = {"instances": {"endpoints": [first.address, second.address]}}
        spec = rig_spec("apollo", apollo_options(first) | endpoints, VEHICLE)
        with closing(spec.open(straight(), 1)) as rig:
            rig.run(on_the_straight(time_limit_s=0.1))
        wait_for(lambda: not second.clients)
    assert spec.max_rigs == 2 and second.received and not first.received
    assert first.address not in str(spec.identity())


@pytest.mark.parametrize("mode", [[], ["daemon"]])
def test_an_instance_is_started_checked_reset_and_stopped(tmp_path, mode):
    settings = settings_in(tmp_path, start=FAKE + mode, health=["test", "-d", "pids"], reset=noting("reset"))
    with closing(ManagedRig(settings, 1, Greeted)) as rig:
        runs = [rig.run(on_the_straight()) for _ in range(2)]
        assert len(living(tmp_path)) == 2
    assert calls(tmp_path) == ["reset 1", "reset 1", "stop 1"] and not living(tmp_path)
    for traces in runs:  # each has just its own part of the log
        ((note,),) = traces.notes.values()
        assert note.name == "instance_log" and note.value.count("served by") == 1 and "hunter22" not in note.value


def test_an_instance_that_dies_is_restarted_and_the_scenario_spared(tmp_path):
    lives = []
    with closing(ManagedRig(settings_in(tmp_path), 0, lambda at: lives.append(Greeted(at)) or lives[-1])) as rig:
        os.kill(lives[0].pid, signal.SIGKILL)
        assert statuses(rig.run(on_the_straight())) == ["ok"]
        assert len(lives) == 2 and len(living(tmp_path)) == 2  # the first one's child has gone too
    assert calls(tmp_path) == ["stop 0"] * 2 and not living(tmp_path)


def test_a_failure_that_outlives_a_restart_is_the_status_with_the_hooks_log(tmp_path):
    class Failing(Greeted):
        def run(self, batch):
            return Traces.failed(batch, "simulator_error", "no plan")

    settings = settings_in(tmp_path, logs=["echo", "log of {host} since {since}; $HOME `id`"])
    with closing(ManagedRig(settings, 0, Failing)) as rig:
        ((log, cause),) = map(str.splitlines, rig.run(on_the_straight()).details.values())
    assert log.startswith("log of 127.0.0.1 since 1") and log.endswith("; $HOME `id`") and cause == "no plan"
    assert calls(tmp_path) == ["stop 0"] * 2


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"start": ["no-such-program"]}, "start command ended with 127: no-such-program: No such file"),
        ({"start": ["sh", "-c", "echo no image; exit 125"]}, "start command ended with 125: no image"),
        ({"start": ["sleep", "600"], "start_timeout_s": 0.1}, "was not ready in 0.1 s: no greeting"),
        ({"health": ["sleep", "600"], "start_timeout_s": 0.1, "command_timeout_s": 0.1}, "no end within 0.1 s"),
    ],
)
def test_an_instance_that_does_not_come_up_is_explained(tmp_path, given, words):
    with pytest.raises(InfrastructureError, match=words):
        ManagedRig(settings_in(tmp_path, **given), 0, Greeted)
    assert not [one for one in psutil.process_iter(["cwd"]) if one.info["cwd"] == str(tmp_path)]


OWNER = """
import sys, time
from leade_ray.rigs.instances import Instance, Instances
instance = Instance(Instances.model_validate_json(sys.argv[1]), 0)
instance.start()
time.sleep(600)
"""


def test_nothing_outlives_a_killed_owner_and_its_successor_waits_for_that(tmp_path):
    settings = settings_in(tmp_path, start=[*FAKE, "daemon", "stubborn"])
    with subprocess.Popen([sys.executable, "-c", OWNER, settings.model_dump_json()]) as owner:
        try:
            wait_for(lambda: (tmp_path / "pids").is_dir() and len(living(tmp_path)) == 2)
        finally:
            owner.kill()
    successor = Instance(settings.model_copy(update={"start": ("true",)}), 0)
    with closing(successor):
        successor.start()
        assert calls(tmp_path) == ["stop 0"] and not living(tmp_path)


@pytest.mark.parametrize(
    ("instances", "words"),
    [
        ({"start": "docker start apollo"}, "start: expected a list of arguments"),
        ({"stop": ["true"]}, "stop needs start"),
        ({"count": 2}, "two rigs would share 127.0.0.1:9090"),
        ({"endpoints": ["a:1", "A:1"]}, "two rigs would share"),
        ({"endpoints": "apollo"}, "expected HOST:PORT"),
        ({"endpoints": "a:{port}"}, "unknown placeholder {port}"),
        ({"start": ["run", "{solt}"]}, "did you mean 'slot'"),
        ({"endpoints": []}, "endpoints"),
        (7, "expected keys such as"),
    ],
)
def test_bad_instances_are_refused_at_once(instances, words):
    with pytest.raises(InputError, match=words):
        rig_spec("apollo", {"instances": instances}, VEHICLE)


@pytest.mark.parametrize(
    "instances", [["a:1", "b:1"], {"endpoints": "a:1, b:1"}, {"endpoints": "a:900{slot}", "count": 2}]
)
def test_endpoints_may_be_written_as_people_do(instances):
    assert rig_spec("apollo", {"instances": instances, "version": 8.0}, VEHICLE).max_rigs == 2


def test_secrets_stay_out_of_logs(monkeypatch):
    monkeypatch.setenv("REGISTRY_TOKEN", "from-the-environment")
    log = "from-the-environment on-the-line https://me:in-a-url@host Authorization: Bearer in-a-header; planning is up"
    assert redacted(log, ["login", "--password", "on-the-line"]) == (
        "(hidden) (hidden) https://me:(hidden)@host Authorization: Bearer (hidden) planning is up"
    )
