"""The cluster files against Ray's own checks, and `ray up`, `ray submit` and `ray down` between two nodes."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import botocore.session
import botocore.validate
import pytest
import ray
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

import leade_ray
from leade_ray import data
from leade_ray.campaign.settings import load_settings
from tests.campaign.helpers import ROOT

BUDGET = 640
DRIVER = '''
import socket
import time
from pathlib import Path

from leade_ray import Control
from tuning import ACCEL_MPS2


class Dawdler:
    """Takes its time until a second node has joined in."""

    def __init__(self, visitors):
        self.visitors = Path(visitors)

    def reset(self, task):
        (self.visitors / socket.gethostname()).touch()
        time.sleep(0.4 if len(list(self.visitors.iterdir())) < 2 else 0)

    def step(self, observation):
        return Control(ACCEL_MPS2, 0.0)
'''


def prepared(name):
    """With Ray's defaults filled in, as `ray up` would use it."""
    cluster = prepare_config(yaml.safe_load((ROOT / name).read_text()))
    validate_config(cluster)
    return cluster


@pytest.mark.parametrize("name", ["cluster.yaml", "examples/cluster/on_premises.yaml"])
def test_a_cluster_file_is_valid_pinned_and_closed(name):
    cluster = prepared(name)
    assert cluster["auth_mode"] == "token"
    assert "--include-dashboard=false" in cluster["head_start_ray_commands"][-1]
    assert {".venv", "runs/"} <= set(cluster["rsync_exclude"])
    for role in ("head", "worker"):
        (install,) = [command for command in cluster[f"{role}_setup_commands"] if "pip install" in command]
        assert "-c constraints.txt" in install


def test_the_aws_machines_are_ones_that_ec2_would_accept():
    """Ray's schema does not look inside node_config. botocore ships EC2's, and needs no connection to read it."""
    request = botocore.session.Session().get_service_model("ec2").operation_model("RunInstances").input_shape
    nodes = {name: kind["node_config"] for name, kind in prepared("cluster.yaml")["available_node_types"].items()}
    for node in nodes.values():
        botocore.validate.validate_parameters(node | {"MinCount": 1, "MaxCount": 1}, request)
        assert node["InstanceType"] in request.members["InstanceType"].enum
    assert "InstanceMarketOptions" not in nodes["head"]
    assert nodes["worker"]["InstanceMarketOptions"]["MarketType"] == "spot"


def test_the_examples_match_this_version():
    assert f"rayproject/ray:{ray.__version__}-" in (ROOT / "examples/cluster/Dockerfile").read_text()
    assert Path(load_settings(ROOT / "examples/cluster/campaign.yaml").out).resolve().parent == ROOT / "runs"


def test_submit_says_so_when_it_is_not_on_a_head(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(str(ROOT / "submit.py"), run_name="__main__")
    assert "ray submit" in capsys.readouterr().err


@pytest.mark.root
def test_a_submitted_campaign_runs_on_both_nodes(tmp_path):
    checkout, visitors = tmp_path / "checkout", tmp_path / "visitors"
    for folder in (visitors, checkout / "mine", checkout / ".venv" / "bulk", checkout / "runs" / "old"):
        folder.mkdir(parents=True)
    shutil.copy(data.TOWN, checkout / "mine" / "site.xodr")
    campaign = {"map": "site.xodr", "requirements": "../examples/requirements.yaml", "driver": "driver.py:Dawdler"}
    campaign |= {"driver_options": {"visitors": str(visitors)}, "budget": BUDGET, "workers": 2}
    files = {"campaign.yaml": yaml.safe_dump(campaign), "driver.py": DRIVER, "tuning.py": "ACCEL_MPS2 = 2.0"}
    for name, text in files.items():
        (checkout / "mine" / name).write_text(text)

    command = [ROOT / "scripts/rehearse_cluster.sh", tmp_path, "mine/campaign.yaml", "--out", "runs/new"]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True, timeout=900)

    store = leade_ray.open_store(tmp_path / "fetched" / "new")
    rows = store.table("scenarios", ["scenario_id", "status", "shard"]).to_pydict()
    assert sorted(rows["scenario_id"]) == list(range(BUDGET))
    assert set(rows["status"]) == {"ok"}
    assert len(store.table("traces", ["scenario_id"])[0].unique()) == BUDGET
    assert {shard.partition("_at_")[2] for shard in rows["shard"]} >= {"192_0_2_11", "192_0_2_12"}
    assert sorted(visitor.name for visitor in visitors.iterdir()) == ["head", "worker"]
    for node in ("head", "worker"):
        assert (tmp_path / node / ".ray" / "auth_token").exists()
        assert not (tmp_path / node / "leade-ray" / ".venv").exists()
        assert not (tmp_path / node / "leade-ray" / "runs" / "old").exists()
    assert not (tmp_path / "worker" / "leade-ray" / "runs").exists()
    assert not (tmp_path / "sudo.log").exists()
