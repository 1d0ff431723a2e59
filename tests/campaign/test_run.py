"""Whole campaigns on one shared Ray, each compared with an undisturbed run."""

import time
from functools import partial

import pytest
import ray

import leade_ray
from leade_ray.actors import conductor
from leade_ray.actors.launcher import connected
from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.progress import one_line
from leade_ray.campaign.settings import load_settings
from leade_ray.errors import InfrastructureError
from leade_ray.search import serial
from leade_ray.storage import journal
from tests.campaign.helpers import SMALL, WINDOW, contents, run_faulty, simulated

BUDGET = 600


@pytest.fixture(scope="module", autouse=True)
def _ray():
    with connected("local", cpus=2, show_prints=False):
        yield


def test_a_smaller_budget_gives_a_prefix_and_a_larger_one_completes_it(calm, tmp_path):
    reports = []
    run_faulty(tmp_path, budget=203, workers=1, progress=reports.append)  # cuts a block short
    assert contents(tmp_path / "store") == contents(calm, below=203)
    assert (reports[-1].state, reports[-1].scenarios, reports[-1].failed) == ("complete", 203, 0)
    assert any(report.state == "running" and 0 < report.scenarios < 203 for report in reports)
    reports.clear()
    run_faulty(tmp_path, budget=BUDGET, workers=2, progress=reports.append)
    assert contents(tmp_path / "store") == contents(calm, below=BUDGET)
    assert simulated(tmp_path) == list(range(BUDGET))
    assert "catching up" in one_line(reports[0])
    reports.clear()
    run_faulty(tmp_path, budget=BUDGET - 1, progress=reports.append)
    assert [(report.state, report.simulated) for report in reports] == [("already complete", 0)]


def test_blocks_that_travel_together_give_what_single_ones_do(tmp_path, monkeypatch):
    monkeypatch.setattr("leade_ray.search.plan.MAX_BLOCK_SIZE", 16)  # nine islands, so four blocks to a call
    wanted = []
    campaign = prepare(load_settings(**SMALL))
    rig = campaign.spec.open(campaign.terrain, 0)
    for block in serial.search(campaign.plan, partial(serial.simulated, campaign.plan, rig), BUDGET):
        wanted += rig.run(block.batch).hashes()
    run_faulty(tmp_path, {200: "kill the search"}, budget=300, workers=1)
    store = run_faulty(tmp_path, {400: "die before committing"}, budget=BUDGET, workers=1)
    rows = store.table("scenarios", ["scenario_id", "trace_hash", "shard"]).sort_by("scenario_id").to_pydict()
    assert rows["trace_hash"] == wanted
    assert rows["shard"][0].startswith("000000000-000000063")


def test_dying_rigs_and_a_dying_search_change_nothing(calm, tmp_path):
    faults = {70: "die after publishing", 140: "die before committing", 330: "kill the search"}
    run_faulty(tmp_path, faults, budget=BUDGET, workers=2)
    assert len(list(tmp_path.glob("struck-*"))) == len(faults)
    assert contents(tmp_path / "store") == contents(calm, below=BUDGET)
    assert (simulated(tmp_path).count(70), simulated(tmp_path).count(140)) == (1, 2)


def test_a_lost_batch_and_a_new_search_actor_change_nothing(calm, tmp_path, monkeypatch):
    made, losses, wanted = conductor.Conductor._made, [], [1]

    def lose_one(self, indices, batch):
        if 7 in indices and not losses:
            losses.append(batch := ray.remote(num_cpus=0)(lambda: 1 / 0).remote())
        if 12 in indices:
            wanted.append(2)
        actors.append(len(self._searchers._hosts))
        made(self, indices, batch)

    actors = []
    monkeypatch.setattr(conductor.Conductor, "_made", lose_one)
    monkeypatch.setattr(conductor, "searchers_for", lambda *_: wanted[-1])
    monkeypatch.setattr(conductor, "GROW_S", 0.01)
    run_faulty(tmp_path, budget=BUDGET, workers=1)
    assert losses
    assert actors[-1] == 2
    assert contents(tmp_path / "store") == contents(calm, below=BUDGET)


def test_a_poisonous_scenario_is_isolated_and_resuming_does_not_meet_it_again(calm, tmp_path):
    run_faulty(tmp_path, {41: "segfault"}, budget=64, workers=2)
    reports = []
    store = run_faulty(tmp_path, {41: "segfault"}, budget=WINDOW, workers=1, progress=reports.append)
    assert (reports[-1].rigs_lost, reports[-1].failed) == (0, 1)
    sql = f"SELECT * EXCLUDE shard FROM scenarios WHERE scenario_id < {WINDOW} ORDER BY scenario_id"
    rows, calm_rows = store.query(sql).to_pylist(), leade_ray.open_store(calm).query(sql).to_pylist()
    assert (rows[41]["status"], rows[41]["error"]) == ("driver_error", "its process died")
    assert str(rows[:41] + rows[42:]) == str(calm_rows[:41] + calm_rows[42:])  # as text, in which NaN equals NaN


def test_a_slow_rig_journals_and_survives_a_full_disk(calm, tmp_path):
    with pytest.raises(InfrastructureError, match="store: cannot write: File too large"):
        run_faulty(tmp_path, {30: "fill the disk"}, slow=True, budget=400, workers=1)
    store = run_faulty(tmp_path, {50: "die after publishing"}, slow=True, budget=400, workers=2)
    assert contents(tmp_path / "store") == contents(calm, below=400)
    assert simulated(tmp_path) == sorted([*range(400), 30])
    assert len(store.files("scenarios")) == 3  # before the failure, sealed by size, and sealed at the end
    assert not journal.entries(store.folder)


def test_a_time_limit_ends_a_campaign_that_keeps_only_findings_traces(calm, tmp_path):
    reports = []
    store = run_faulty(tmp_path, time="1s", workers=1, keep_traces="findings", progress=reports.append)
    assert (reports[-1].state, reports[-1].budget) == ("time is up", None)
    assert reports[-1].scenarios == len(store.table("scenarios"))
    stop = min(reports[-1].scenarios, BUDGET)
    assert contents(tmp_path / "store", stop)["scenarios"] == contents(calm, stop)["scenarios"]
    assert 0 < len(store.table("traces")["scenario_id"].unique()) == reports[-1].findings < reports[-1].scenarios


def test_a_driver_that_takes_its_time_is_sent_less_at_once_and_the_user_hears_early_of_what_is_left_out(
    tmp_path, monkeypatch
):
    class Dawdler:
        def reset(self, task):
            time.sleep(0.01)

        def step(self, observation):
            return leade_ray.Control(2.0, 0.0)

    calls, notices, finished = [], [], conductor.Conductor.finished
    monkeypatch.setattr(conductor, "CALL_S", 0.1)
    monkeypatch.setattr(
        conductor.Conductor, "finished", lambda *told: (calls.append((len(told[1].items), notices[:])), finished(*told))
    )
    (tmp_path / "cases.yaml").write_text(
        "- {name: plain, road: straight, ego: follow_lane}\n"
        "- {name: flat out, road: curve, ego: follow_lane, ego_speed_mps: 69}"
    )
    leade_ray.run(
        driver=Dawdler, requirements=tmp_path / "cases.yaml", budget=100, workers=1, out=tmp_path / "store",
        notice=notices.append,
    )  # fmt: skip
    assert calls[0][0] <= 32 and max(size for size, _ in calls[2:]) <= 10
    assert "Not tested: flat out: " in calls[0][1][0]


def test_a_campaign_whose_every_run_fails_stops_early_with_the_cause(tmp_path):
    with pytest.raises(InfrastructureError, match="every run fails: driver_error: ValueError: no such model"):
        run_faulty(tmp_path, {"all": "fail"}, budget=100_000, workers=1)
    assert contents(tmp_path / "store")["scenarios"][0] < 500
