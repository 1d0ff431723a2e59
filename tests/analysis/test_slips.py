"""The slips that people make on the command line."""

import os
import shlex
import sys

import pytest

from leade_ray.campaign.settings import load_settings


def suggested(ran):
    return [shlex.split(line)[1:] for line in ran.out.partition("Next:\n")[2].splitlines()]


def test_suggested_commands_work_as_pasted(leade, blind_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    replay, minimise = suggested(leade("findings", blind_store.folder))
    assert "replays exactly" in leade(*replay).out
    shrunk = leade(*minimise, "--max-runs", 2)
    (simulate,) = suggested(shrunk)
    assert simulate[-2:] == ["--driver-option", "accel_mps2=0.25"]
    assert leade(*simulate, "--json").json["reason"] in shrunk.out


@pytest.mark.parametrize("command", ["findings", "status", "report", "regress"])
def test_a_path_near_a_store_points_to_it(leade, tmp_path, command):
    store = tmp_path / "runs" / "first"
    (store / "scenarios").mkdir(parents=True)
    (store / "campaign.json").touch()
    for near in (store.parent, store / "scenarios", store / "campaign.json"):
        ran = leade(command, near)
        assert (ran.code, ran.err.endswith(f" {store}\n")) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["query", "runs/a"], "then the SQL"),
        (["query", "SELECT 1", "runs/a"], "then the SQL"),
        (["export", "runs/a", "--out", "one.xosc"], "--out names a folder"),
        (["run", "town.xodr"], "after --map"),
        (["run", "planner.py"], "after --driver"),
    ],
)
def test_a_misplaced_argument_is_told_its_place(leade, arguments, advice):
    ran = leade(*arguments)
    assert (ran.code, advice in ran.err) == (2, True)


def test_the_starter_folder_stands_for_its_files(leade, tmp_path):
    leade("init", tmp_path)
    assert load_settings(tmp_path) == load_settings(tmp_path / "campaign.yaml")
    assert len(leade("requirements", tmp_path, "--json").json) == 2
    assert "is a campaign file" in leade("requirements", tmp_path / "campaign.yaml").err


def test_other_spellings(leade):
    assert "Shrink a finding" in leade("minimize", "-h").out


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf8(leade, blind_store, tmp_path):
    link = tmp_path / os.fsdecode(b"stra\xdfe")
    link.symlink_to(blind_store.folder.root)
    ran = leade("findings", link)
    assert (ran.code, "not UTF-8; rename it" in ran.err) == (2, True)
