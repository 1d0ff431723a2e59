"""Users' drivers in whole campaigns, on Ray."""

import json
import subprocess
import sys

import leade_ray
from tests.rigs.sample_drivers import Faulty

LEADE = [sys.executable, "-m", "leade_ray"]


def test_init_writes_a_campaign_that_runs_and_never_overwrites(tmp_path):
    folder = tmp_path / "my tests"
    done = subprocess.run([*LEADE, "init", folder, "--json"], capture_output=True, check=True)
    assert len(json.loads(done.stdout)["files"]) == 3
    store = leade_ray.run(folder / "campaign.yaml", budget=64, workers=1, address="local", out=tmp_path / "store")
    rows = store.table("scenarios", ["status", "destination_distance_m"]).to_pylist()
    assert {row["status"] for row in rows} == {"ok"}
    assert sum(row["destination_distance_m"] <= 2 for row in rows) > 32

    (folder / "campaign.yaml").unlink()
    (folder / "driver.py").write_text("mine")
    again = subprocess.run([*LEADE, "init", folder], capture_output=True, text=True)
    assert again.returncode == 2 and "already exists" in again.stderr
    assert (folder / "driver.py").read_text() == "mine" and not (folder / "campaign.yaml").exists()


def test_crashes_and_hangs_are_statuses_and_spare_the_other_scenarios(tmp_path):
    log = tmp_path / "seeds"

    class Unlucky(Faulty):
        """Scenarios first arrive in order, so a seed's place in the log is its scenario's id."""

        def reset(self, task):
            with log.open("a") as seeds:
                print(task.seed, file=seeds)
            faults = [None, "exception", "sleep", "os._exit", None]
            self.faults = dict(zip(dict.fromkeys(log.read_text().split()), faults, strict=False))
            super().reset(task)

    store = leade_ray.run(
        driver=Unlucky, driver_options={"faults": {}, "step_timeout_s": 0.5}, budget=5, workers=1, address="local",
        algorithm="random", out=tmp_path / "store",
    )  # fmt: skip
    rows = store.table("scenarios", ["scenario_id", "status", "error"]).sort_by("scenario_id").to_pydict()
    assert rows["status"] == ["ok", "driver_error", "timeout", "driver_error", "ok"]
    assert "sample_drivers.py" in rows["error"][1] and "ZeroDivisionError" in rows["error"][1]
    assert "time.sleep(2)" in rows["error"][2]
