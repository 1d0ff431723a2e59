"""Whole campaigns on Ray: the example of several containers, with a script standing in for Docker."""

import os
import shutil
import signal
import sys

import psutil
import pytest

import leade_ray
from leade_ray.errors import InfrastructureError
from tests.apollo.bridge_double import wait_for
from tests.apollo.helpers import apollo_double, apollo_options
from tests.apollo.test_instances import living
from tests.campaign.helpers import ROOT
from tests.rigs.helpers import town

BRAKING = "- {road: straight, ego: follow_lane, participants: [{type: car, position: front, behaviours: [brake]}]}"
DOCKER = f"""#!/bin/sh
echo "$@" >> calls
[ "$1" = run ] || exit 0
mkdir -p pids && touch pids/$$
port=$(echo "$@" | sed 's/.*--publish 127.0.0.1:\\([0-9]*\\):9090 .*/\\1/')
PYTHONPATH='{ROOT}' exec '{sys.executable}' -m tests.apollo.apollo_double $port apollo/modules/map/data/borregas_ave
"""


def test_the_example_runs_and_leaves_nothing_even_when_a_rig_is_killed(tmp_path, monkeypatch, shared_data):
    pytest.importorskip("fiss_planner")
    folder = shutil.copytree(ROOT / "examples" / "apollo", tmp_path / "my tests")
    (folder / "apollo/modules/map").mkdir(parents=True)
    (folder / "apollo/modules/map/data").symlink_to(shared_data / "maps" / "apollo")
    (tmp_path / "docker").write_text(DOCKER)
    (tmp_path / "docker").chmod(0o755)
    (tmp_path / "braking.yaml").write_text(BRAKING)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("APOLLO_IMAGE", "an-image")
    killed = []

    def kill_a_rig(now):
        if not killed and (rigs := [one for one in psutil.Process().children(True) if "Worker.run" in one.name()]):
            killed.append(rigs[0].send_signal(signal.SIGKILL))

    store = leade_ray.run(
        folder / "campaign.yaml", requirements=tmp_path / "braking.yaml", driver_options={"settle_s": 0}, budget=6,
        rig={"cpus": 0.5}, workers=2, address="local", out=tmp_path / "store", progress=kill_a_rig,
    )  # fmt: skip
    assert killed and store.table("scenarios", ["status"])["status"].to_pylist() == ["ok"] * 6
    assert "container.sh" not in str(store.manifest)
    wait_for(lambda: not living(folder))
    calls = [line.split() for line in (folder / "calls").read_text().splitlines()]
    started = sorted(words[words.index("--name") + 1] for words in calls if words[0] == "run")
    assert len(started) >= 2 and started == sorted(words[-1] for words in calls if words[0] == "rm")


def test_a_campaign_whose_every_run_fails_stops_early_with_the_cause(tmp_path):
    with apollo_double(town(), faults=["extra signal"]) as double, pytest.raises(InfrastructureError) as caught:
        options = apollo_options(double)
        leade_ray.run(driver="apollo", driver_options=options, budget=500, address="local", out=tmp_path / "store")
    assert "every run fails: simulator_error: Apollo would wait for ever at signal 'signal_99'" in str(caught.value)
    violations = leade_ray.open_store(tmp_path / "store").table("scenarios", ["violation"])["violation"].to_pylist()
    assert 10 <= len(violations) < 15 and not any(violations)
