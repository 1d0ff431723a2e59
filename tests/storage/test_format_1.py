"""A store as release 0.1.0 wrote it. It is never written again: every later release has to open it whole."""

from pathlib import Path

import leade_ray
from leade_ray.analysis.report.build import write_report
from leade_ray.roads.terrain import Terrain
from leade_ray.storage.recall import recall_traces

STORE = Path(__file__).with_name("format_1")


def test_its_tables_and_findings_read():
    store = leade_ray.open_store(STORE)
    assert store.manifest["format_version"] == 1 and [one.id for one in store.requirements] == ["R1", "R2"]
    for table in ("scenarios", "participants", "traces", "controls", "events"):
        assert set(store.table(table)["scenario_id"].to_pylist()) == set(range(8))
    found = [(one.violation_type, one.best_id) for one in leade_ray.findings(store)]
    assert found == [("collision/follow_lane/vehicle/brake/same_way/front", 5)]


def test_its_traces_come_back_as_they_were_hashed():
    store = leade_ray.open_store(STORE)
    hashes = recall_traces(store, Terrain(store.network), range(8)).hashes()
    assert hashes == store.rows("scenarios", range(8))["trace_hash"].to_pylist() and hashes[5] == "1c32a48fd5608325"


def test_it_can_be_reported_and_its_finding_run_again(tmp_path):
    assert write_report(STORE, tmp_path / "report.html").types == 1
    assert leade_ray.replay(STORE, 5).reproduction_rate == 1
