"""Whole campaigns on one shared Ray, each compared with an undisturbed run."""

import psutil
import pytest
import ray

import leade_ray
from leade_ray.actors import conductor
from leade_ray.actors.launcher import connected
from leade_ray.errors import InfrastructureError
from leade_ray.storage import journal
from tests.campaign.helpers import SMALL, WINDOW, contents, run_faulty, simulated

BUDGET = 600


@pytest.fixture(scope="module", autouse=True)
def _ray():
    with connected("local", cpus=2, show_prints=False):
        yield


@pytest.fixture(scope="module")
def calm(_ray, tmp_path_factory):
    """The folder of an undisturbed campaign with two workers."""
    folder, reports = tmp_path_factory.mktemp("calm"), []
    store = leade_ray.run(**SMALL, budget=BUDGET, workers=2, out=folder, progress=reports.append)
    assert sorted(store.table("scenarios")["scenario_id"].to_pylist()) == list(range(BUDGET))
    assert (reports[-1].state, reports[-1].scenarios, reports[-1].failed) == ("complete", BUDGET, 0)
    assert any(report.state == "running" and 0 < report.scenarios < BUDGET for report in reports)
    return folder


def test_one_worker_gives_a_prefix_and_a_larger_budget_completes_it(calm, tmp_path):
    run_faulty(tmp_path, budget=203, workers=1)  # cuts a block short
    assert contents(tmp_path / "store") == contents(calm, below=203)
    run_faulty(tmp_path, budget=BUDGET, workers=1)
    assert contents(tmp_path / "store") == contents(calm)
    assert simulated(tmp_path) == list(range(BUDGET))
    reports = []
    run_faulty(tmp_path, budget=BUDGET - 1, progress=reports.append)
    assert [(report.state, report.simulated) for report in reports] == [("already complete", 0)]


def test_dying_rigs_and_a_dying_search_change_nothing(calm, tmp_path):
    faults = {70: "die after publishing", 140: "die before committing", 330: "kill the search"}
    run_faulty(tmp_path, faults, budget=BUDGET, workers=2)
    assert len(list(tmp_path.glob("struck-*"))) == len(faults)
    assert contents(tmp_path / "store") == contents(calm)
    assert (simulated(tmp_path).count(70), simulated(tmp_path).count(140)) == (1, 2)


def test_a_lost_batch_and_a_new_search_actor_change_nothing(calm, tmp_path, monkeypatch):
    made, losses, wanted = conductor.Conductor._made, [], [1]

    def lose_one(self, indices, batch):
        if 7 in indices and not losses:
            losses.append(batch := ray.remote(num_cpus=0)(lambda: 1 / 0).remote())
        if 12 in indices:
            wanted.append(2)
        made(self, indices, batch)

    def count_actors(_):
        actors.append(sum("Search" in process.name() for process in psutil.Process().children(recursive=True)))

    actors = []
    monkeypatch.setattr(conductor.Conductor, "_made", lose_one)
    monkeypatch.setattr(conductor, "searchers_for", lambda *_: wanted[-1])
    monkeypatch.setattr(conductor, "GROW_S", 0.01)
    run_faulty(tmp_path, budget=BUDGET, workers=1, progress=count_actors)
    assert losses
    assert actors[-1] == 2
    assert contents(tmp_path / "store") == contents(calm)


def test_a_poisonous_scenario_is_isolated(calm, tmp_path):
    store = run_faulty(tmp_path, {41: "segfault"}, budget=WINDOW, workers=2)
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


def test_only_findings_traces_are_kept_when_asked(calm, tmp_path):
    reports = []
    store = run_faulty(tmp_path, budget=BUDGET, workers=1, keep_traces="findings", progress=reports.append)
    assert contents(tmp_path / "store")["scenarios"] == contents(calm)["scenarios"]
    assert 0 < len(store.table("traces")["scenario_id"].unique()) == reports[-1].findings < BUDGET


def test_a_time_limit_ends_a_campaign_without_a_budget(tmp_path):
    reports = []
    store = run_faulty(tmp_path, time="1s", workers=1, progress=reports.append)
    assert (reports[-1].state, reports[-1].budget) == ("time is up", None)
    assert reports[-1].scenarios == len(store.table("scenarios"))


def test_a_campaign_whose_every_run_fails_stops_early_with_the_cause(tmp_path):
    with pytest.raises(InfrastructureError, match="every run fails: driver_error: ValueError: no such model"):
        run_faulty(tmp_path, {"all": "fail"}, budget=100_000, workers=1)
    assert contents(tmp_path / "store")["scenarios"][0] < 500
