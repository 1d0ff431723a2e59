"""The matrix, the data inside the page, and the page's size."""

import base64
import csv
import gzip
import json
import shlex
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from lxml import html
from typer.testing import CliRunner

from leade_ray import load_map, open_store
from leade_ray.analysis.coverage import coverage
from leade_ray.analysis.findings import findings
from leade_ray.analysis.report import build, roads
from leade_ray.analysis.report.build import write_report
from leade_ray.analysis.report.summary import Snapshot, summary_of
from leade_ray.cli.app import app
from leade_ray.errors import InputError
from leade_ray.roads.terrain import Terrain


def unzipped(packed):
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def unpacked(path, name):
    return unzipped(html.parse(path).getroot().get_element_by_id(f"data-{name}").text)


def series(clip, name):
    return np.cumsum(clip["series"][name]["steps"], axis=1) / clip["series"][name]["grid"]


def test_the_matrix_agrees_with_a_count_by_hand(store):
    rows = store.table("scenarios", ["requirement", "passed"]).to_pylist()
    counts = Counter((row["requirement"], row["passed"]) for row in rows)
    matrix = {row.id or row.name: row for row in coverage(store)}
    for label, row in matrix.items():
        assert (row.passed, row.failed, row.no_verdict) == tuple(counts[label, one] for one in (True, False, None))
    assert [row.result for row in matrix.values()] == ["failed", "failed", "failed", "passed", "never exercised"]
    assert "below the criteria" in matrix["wide berth"].why
    assert matrix["wide berth"].criteria == "no ego fault; clearance ≥ 500 m"
    assert matrix["nowhere"].why == f"cannot be placed: {store.manifest['unhosted']['nowhere']}"


def test_the_command_takes_a_uri_and_writes_csv_that_stays_text(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["report", (tmp_path / store.folder.root).as_uri(), "--csv", "m.csv", "--json"])
    said = json.loads(result.stdout)
    assert said["out"] == "it_s_a__store-report.html" and (tmp_path / said["out"]).stat().st_size == said["bytes"]
    assert said["requirements"] == {"failed": 3, "never exercised": 1, "passed": 1}
    second = list(csv.DictReader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines()))[1]
    assert (second["id"], second["name"], second["tags"]) == ("R2", "'=1+1 路口", "'@a; b")


def test_another_kind_of_file_is_never_overwritten(store, tmp_path):
    with pytest.raises(InputError, match=r"ending in \.html"):
        write_report(store, tmp_path / "campaign.json")
    (tmp_path / "taken.html").mkdir()
    with pytest.raises(InputError, match="cannot write"):
        write_report(store, tmp_path / "taken.html")
    assert [path.name for path in tmp_path.iterdir()] == ["taken.html"]


def test_clips_hold_the_stored_poses_exactly_and_the_oracles_gap(store, written):
    origin = unpacked(written.out, "overview")["origin"]
    assert written.animated == written.types > 1
    for finding in findings(store):
        clip, trace = unpacked(written.out, f"clip-{finding.best_id}"), store.trace(finding.best_id)
        for name, column, shift in [("x", "x_m", origin[0]), ("y", "y_m", origin[1]), ("heading", "heading_rad", 0)]:
            assert (series(clip, name).ravel() + shift).tolist() == trace[column].to_pylist()
        row = store.rows("scenarios", [finding.best_id]).to_pylist()[0]
        if row["min_distance_m"] is not None:
            assert series(clip, "gap")[1:].min() == pytest.approx(row["min_distance_m"], abs=0.05)
        route_start = np.array(clip["route"][0])[:, 0] / 100
        assert route_start == pytest.approx([series(clip, "x")[0, 0], series(clip, "y")[0, 0]], abs=0.5)


def test_commands_are_quoted_and_name_a_driver_that_is_not_built_in(store, written, tmp_path):
    first = unpacked(written.out, "overview")["types"][0]
    assert shlex.split(first["commands"][0]) == ["leade", "replay", store.folder.root, str(first["best_id"])]
    other = open_store(store.folder.root)
    other.settings |= {"driver": "my driver.py:A; B", "driver_options": {"gap": 2}, "oracles": ["$o.py"]}
    command = unpacked(write_report(other, tmp_path / "r.html").out, "overview")["types"][0]["commands"][1]
    assert shlex.split(command)[4:] == [
        "--driver",
        "my driver.py:A; B",
        "--driver-option",
        "gap=2",
        "--oracle",
        "$o.py",
    ]


def test_a_full_page_leaves_animations_out(store, written, tmp_path, monkeypatch):
    monkeypatch.setattr(build, "MAX_BYTES", written.bytes - 1)
    full = write_report(store, tmp_path / "r.html")
    assert full.bytes < written.bytes and 0 < full.animated < full.types


def test_a_flood_of_notes_keeps_the_log_and_the_moments_near_the_violation(writer_at, shards, store, tmp_path):
    best = store.rows("scenarios", [findings(store)[0].best_id]).to_pylist()[0]
    random, keys = np.random.default_rng(0), {name: best[name] for name in ("campaign_id", "scenario_id")}
    notes = [keys | {"t_s": step / 100, "name": "n", "value": f'"{random.bytes(140).hex()}"'} for step in range(6000)]
    notes.append(keys | {"t_s": 999.0, "name": "log", "value": json.dumps("line\n" * 100_000 + "the end")})
    with writer_at(tmp_path / "s") as writer:
        writer.write(shards[0] | {"notes": pa.Table.from_pylist(notes, shards[0]["notes"].schema)})
    report = write_report(tmp_path / "s", tmp_path / "r.html")
    shown = unpacked(report.out, f"notes-{best['scenario_id']}")
    assert report.bytes < 600_000 and shown["left_out"] == 6001 - len(shown["kept"]) > 0
    assert shown["kept"][-1]["log"].endswith("the end")
    assert min(abs(note["t_s"] - best["violation_t_s"]) for note in shown["kept"]) < 0.01


def test_a_running_campaign_is_seen_as_of_one_moment(writer_at, shards, tmp_path):
    with writer_at(tmp_path) as writer:
        writer.write(shards[0])
        snapshot = Snapshot(writer.folder, writer.manifest)
        before = summary_of(snapshot)
        writer.write(shards[1])
        assert summary_of(snapshot) == before and (before["state"], before["scenarios"]) == ("still running", 120)
        assert write_report(tmp_path, tmp_path / "r.html").scenarios == 124


def test_a_utm_map_keeps_its_centimetres_and_a_large_one_keeps_what_is_near(shared_data, monkeypatch):
    network = load_map(shared_data / "maps" / "apollo" / "borregas_ave")
    terrain, origin = Terrain(network), roads.origin_of(network)
    lane = next(iter(network.lanes.values()))
    spots = lane.centerline[[len(lane.centerline) // 2]]
    whole = roads.packed_roads([(terrain, origin)], spots - origin)
    monkeypatch.setattr(roads, "MAX_BYTES", len(whole) // 2)
    part = unzipped(roads.packed_roads([(terrain, origin)], spots - origin))["shapes"]
    assert origin.max() > 1e6 and 0 < len(part) < len(unzipped(whole)["shapes"])
    left, right = (np.array(edge)[:, 0] / 100 for edge in part[0]["lines"][:2])
    assert (left + right) / 2 + origin == pytest.approx(lane.centerline[0], abs=0.01)
