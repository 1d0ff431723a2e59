"""`leade run` as a process: its output, its refusals, and every way of ending it."""

import json
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from leade_ray.storage import history
from leade_ray.storage.folder import Folder
from tests.campaign.helpers import MOST, ROOT, RUN_SMALL, WINDOW, contents, survivors, wait_for


@pytest.fixture(autouse=True)
def no_ray_in_this_process(monkeypatch):
    monkeypatch.setattr("ray.init", lambda **_: pytest.fail("Ray was started"))


def start(store, *extra):
    command = [*RUN_SMALL, "--budget", str(MOST), "--out", store, *extra]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=ROOT, text=True, start_new_session=True, **pipes)


def test_a_campaign_ended_in_every_way_equals_an_undisturbed_one(calm, tmp_path, leade):
    store = tmp_path / "a store"

    def published():
        return {file: file.stat().st_mtime_ns for file in store.glob("scenarios/0*.parquet")}

    endings = [(os.kill, signal.SIGKILL, -9), (os.killpg, signal.SIGINT, 130), (os.killpg, signal.SIGTERM, 143)]
    for send, number, exit_code in endings:
        before, process = published(), start(store, "--workers", "1")
        wait_for(lambda: len(published()) > len(before) or process.poll() is not None)  # noqa: B023
        process.send_signal(signal.SIGSTOP)  # or it might finish while this process is not scheduled
        family = psutil.Process(process.pid).children(recursive=True)
        assert "another run is writing" in leade(*RUN_SMALL[3:], "--out", store)[2]
        send(process.pid, number)
        process.send_signal(signal.SIGCONT)
        out, err = process.communicate(timeout=60)
        assert process.returncode == exit_code, err
        assert "Traceback" not in err and "\x1b" not in err
        assert number == signal.SIGKILL or f"run the same command with --out '{store}'" in out
        wait_for(lambda: not survivors(family), timeout_s=30)  # noqa: B023
        assert before.items() <= published().items()

    stopped = leade("status", store, "--json").json
    assert stopped["state"] == "stopped"
    summary = json.loads(start(store, "--json").communicate()[0])
    assert (summary["state"], summary["scenarios"]) == ("complete", MOST)
    assert summary["simulated"] == MOST - stopped["scenarios"] > 0
    assert contents(store) == contents(calm)

    code, out, _ = leade(*RUN_SMALL[3:], "--budget", MOST, "--out", store)
    assert (code, out.partition(":")[0]) == (0, "Already complete")
    code, _, err = leade(*RUN_SMALL[3:], "--seed", 4, "--out", store)
    assert (code, err) == (2, f"leade: {store} holds a different campaign (seed was 3, now 4); choose another --out\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--map", "nowhere.xodr"], "nowhere.xodr: no such map file"),
        (["--requirements", "nowhere.yaml"], "nowhere.yaml"),
        (["--driver", "referee"], "referee"),
        (["--algorithm", "luck"], "search.algorithm"),
        (["--budget", "0"], "budget: Input should be greater than or equal to 1"),
        (["--time", "soon"], "time: expected a duration"),
        (["--address", "ray://head:10001"], "address: expected HOST:PORT"),
        (["nowhere.yaml"], "nowhere.yaml: no such file"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(arguments, cause, leade, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, err = leade("run", *arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not list(tmp_path.iterdir())


def test_a_store_is_not_put_where_ray_would_delete_it(leade, tmp_path, monkeypatch):
    (job := tmp_path / "runtime_resources/working_dir_files/_ray_pkg_1").mkdir(parents=True)
    monkeypatch.chdir(job)
    code, _, err = leade("run", "--address", "local")
    assert code == 2 and "working folder is deleted" in err
    assert not list(job.iterdir())


def test_status_trusts_a_saved_tally_only_while_the_shards_are_the_same(calm, leade, tmp_path, monkeypatch):
    store = shutil.copytree(calm, tmp_path / "store")
    counted = leade("status", store, "--json").json
    history.save_tally(Folder(store), history.tally_of(Folder(store))[0])
    min(store.glob("scenarios/0*")).unlink()
    assert leade("status", store, "--json").json["scenarios"] == counted["scenarios"] - WINDOW // 4
    shutil.copytree(calm, store, dirs_exist_ok=True)
    monkeypatch.setattr(history, "read_file", lambda *_: pytest.fail("a shard was opened"))
    assert leade("status", store, "--json").json == counted


def test_status_names_a_shard_that_was_cut_short(calm, leade, tmp_path):
    store = shutil.copytree(calm, tmp_path / "store")
    history.save_tally(Folder(store), history.tally_of(Folder(store))[0])
    os.truncate(shard := min(store.glob("scenarios/0*")), 1000)
    code, _, err = leade("status", store)
    assert code == 2 and shard.name in err


@pytest.mark.parametrize("arguments", [["SELECT * FROM traces", "--json"], ["SELECT 1"]])
def test_a_closed_pipe_is_quiet_and_is_no_failed_gate(calm, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "leade_ray", "query", calm, *arguments]
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    ended = subprocess.run(command, cwd=ROOT, env=buffered, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")
