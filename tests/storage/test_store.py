"""The store's plumbing on two tiny tables, checked through DuckDB's plain glob."""

import csv
import json
import sys
import time
from contextlib import suppress

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leade_ray import data, load_map, open_store
from leade_ray.cli.app import main
from leade_ray.errors import InputError
from leade_ray.storage import history, journal, lease, shards
from leade_ray.storage.folder import Folder, StoreError
from leade_ray.storage.manifest import new_manifest
from leade_ray.storage.shards import Shard
from leade_ray.storage.writer import StoreWriter
from leade_ray.verdict.outcome import OUTCOME


def tables(ids):
    return {
        "scenarios": pa.table({"scenario_id": ids, "status": ["ok"] * len(ids), "note": [f"={i}+1" for i in ids]}),
        "traces": pa.table({"scenario_id": sorted(ids * 3), "x_m": [0.5, 1.5, -2.5] * len(ids)}),
    }


@pytest.fixture(autouse=True)
def _plain_parquet(monkeypatch):
    monkeypatch.setattr("leade_ray.storage.schemas.write_options", lambda table: {})


def writer(folder, map_path=None, **identity):
    schemas = {name: rows.schema for name, rows in tables([0]).items()}
    return StoreWriter(Folder(folder), new_manifest(identity, identity, []), schemas, map_path)


def globbed(folder, table):
    return [
        row[0] for row in duckdb.sql(f"SELECT scenario_id FROM '{folder}/{table}/**/*.parquet' ORDER BY 1").fetchall()
    ]


def put(live, ids, encode=shards.encode, keep=slice(None)):
    shard = Shard(ids[0], ids[-1], live.name)
    shards.publish(live.folder, live.name, dict(list(encode(shard, tables(ids)).items())[keep]))
    return shard


def test_an_empty_store_reads_and_a_moved_one_keeps_its_map(tmp_path):
    with writer(tmp_path / "a", data.TOWN):
        assert globbed(tmp_path / "a", "traces") == []
    store = open_store((tmp_path / "a").rename(tmp_path / "b").as_uri())
    assert store.table("scenarios").column_names == ["scenario_id", "status", "note", "shard"]
    assert store.network.lanes.keys() == load_map(data.TOWN).lanes.keys()


def test_a_table_of_more_files_than_are_read_at_once_comes_whole_and_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr("leade_ray.storage.store.FILES_AT_ONCE", 2)
    with writer(tmp_path) as live:
        for first in range(0, 10, 2):
            put(live, [first, first + 1])
    store = open_store(tmp_path)
    assert store.table("scenarios", ["scenario_id"])["scenario_id"].to_pylist() == list(range(10))
    assert store.table("scenarios", ["note"], pc.field("scenario_id") > 7)["note"].to_pylist() == ["=8+1", "=9+1"]


def test_readers_see_only_commits_and_open_only_the_files_they_need(tmp_path):
    with writer(tmp_path) as live:
        first, second = put(live, [0, 1]), put(live, [2, 3])
        put(live, [4, 5], keep=slice(-1))
        store = open_store(tmp_path)
        assert store.table("traces", filter=pc.field("scenario_id") > 2)["scenario_id"].to_pylist() == [3, 3, 3]
        assert store.query("SELECT max(scenario_id) AS last FROM traces").to_pylist() == [{"last": 3}]
        assert store.rows("scenarios", [3, 0, 9], ["shard"])["shard"].to_pylist() == [first.stem, second.stem]
        (tmp_path / first.file("traces")).write_text("torn")
        assert store.trace(2)["x_m"].to_pylist() == [0.5, 1.5, -2.5]
        with pytest.raises(InputError, match="no scenario 4"):
            store.trace(4)
        with pytest.raises(InputError, match=first.stem):
            store.trace(0)
    assert not list((tmp_path / "traces").glob("000000004*"))


class Killed(BaseException):
    pass


@pytest.mark.parametrize("steps", range(16))
def test_a_kill_at_any_step_loses_and_repeats_nothing(steps, tmp_path, monkeypatch):
    left, acknowledged = iter(range(steps)), []

    def mortal(method):
        def step(*arguments):
            if next(left, None) is None:
                raise Killed
            method(*arguments)

        return step

    live = writer(tmp_path).__enter__()
    with monkeypatch.context() as patch, suppress(Killed):
        for name in ("stage", "move", "delete"):
            patch.setattr(Folder, name, mortal(getattr(Folder, name)))
        entries = []
        for ids, encode in [([0, 1], shards.encode), ([4], journal.encode), ([2], journal.encode)]:
            entries.append(put(live, ids, encode))
            acknowledged += ids
        journal.seal(live.folder, live.name, entries[1:])
    live.lease.release()
    assert set(globbed(tmp_path, "scenarios")) <= set(globbed(tmp_path, "traces"))
    with writer(tmp_path):
        assert globbed(tmp_path, "scenarios") == sorted(acknowledged)
        assert globbed(tmp_path, "traces") == sorted(acknowledged * 3)
        assert not journal.entries(live.folder)


@pytest.mark.parametrize("moment", range(4))
def test_a_writer_that_was_shut_out_never_commits(moment, tmp_path, monkeypatch):
    with writer(tmp_path) as live:
        calls = iter(range(99))
        for name in ("stage", "move"):

            def late(*arguments, method=getattr(Folder, name)):  # noqa: B008
                if next(calls) == moment:
                    shards.shut_out(live.folder, live.name)
                method(*arguments)

            monkeypatch.setattr(Folder, name, late)
        with pytest.raises(StoreError):
            put(live, [0])
    assert globbed(tmp_path, "scenarios") == globbed(tmp_path, "traces") == []


def test_refusals(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(InputError, match="not empty and is not a store"), writer(tmp_path):
        pass
    with pytest.raises(InputError, match="cannot write"), writer(tmp_path / "thesis.tex"):
        pass
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]
    with pytest.raises(InputError, match="not a store"):
        open_store(tmp_path)
    store = tmp_path / "a"
    with writer(store, driver={"gain": 1}):
        with pytest.raises(InputError, match=r"another run is writing.*process \d+"), writer(store, driver={"gain": 1}):
            pass
        with pytest.raises(InputError, match=r"driver\.gain was 1, now 2"), writer(store, driver={"gain": 2}):
            pass
    (store / "campaign.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match=r"format version 2.*upgrade"):
        open_store(store)


def test_another_release_does_not_continue_a_store(tmp_path, monkeypatch):
    with writer(tmp_path):
        monkeypatch.setattr("leade_ray.__version__", "99")
    with pytest.raises(InputError, match=r"leade-ray was '.*', now '99'"), writer(tmp_path):
        pass


@given(st.lists(st.binary(min_size=OUTCOME.itemsize, max_size=OUTCOME.itemsize), max_size=4), st.booleans())
def test_outcomes_travel_unchanged(rows, has_feedback):
    outcomes = np.frombuffer(bytearray(b"".join(rows)), OUTCOME).view(np.recarray)
    if not has_feedback:
        outcomes["feedback"] = 0
    assert history.unpacked(history.packed(outcomes)).tobytes() == outcomes.tobytes()
    assert has_feedback or len(history.packed(outcomes)) <= outcomes.nbytes / 2 + 1


def test_secrets_are_not_stored_and_may_change(tmp_path):
    for secret in ("hush", "shush"):
        with writer(tmp_path, options={"api_key": secret, "url": f"https://me:{secret}@host/a", "max_tokens": 5}):
            text = (tmp_path / "campaign.json").read_text()
        assert "hush" not in text
        assert json.loads(text)["settings"]["options"]["max_tokens"] == 5


def test_a_heartbeat_refuses_a_second_writer_until_it_stops(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "BEAT_S", 0.1)
    monkeypatch.setattr(lease, "SETTLE_S", 0.0)
    folder = Folder(tmp_path)
    folder.is_local = False
    first = lease.Lease(folder)
    with pytest.raises(InputError, match="another run"):
        lease.Lease(folder)
    first.release()
    (tmp_path / lease.HEARTBEAT).write_text(json.dumps({"token": first.token, "time": time.time() + 3600}))
    second = lease.Lease(folder)
    assert second.is_held()
    assert not first.is_held()
    second.release()


@pytest.fixture
def query(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, ids in {"a": [0, 1], "it's [b]*": [5]}.items():
        with writer(name) as live:
            live.write(tables(ids))

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["leade", "query", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return call


def test_a_query_spans_stores(query):
    sql = "SELECT store, sum(scenario_id) AS total, 'inf'::DOUBLE AS far FROM Traces GROUP BY 1 ORDER BY 1"
    assert json.loads(query("a", "it's [b]*", sql, "--json")[1]) == [
        {"store": "a", "total": 3, "far": None},
        {"store": "it's [b]*", "total": 15, "far": None},
    ]
    assert query("a", "SELECT note FROM scenarios")[1].split() == ["note", "=0+1", "=1+1"]


def test_saved_results_keep_text_as_text(query, tmp_path):
    sql = 'SELECT note, min(x_m) AS "@x" FROM scenarios JOIN traces USING (scenario_id) GROUP BY 1 ORDER BY 1'
    assert query("a", sql, "--out", "new/r.CSV")[0] == query("a", sql, "--out", "r.parquet")[0] == 0
    with (tmp_path / "new/r.CSV").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["note", "'@x"], ["'=0+1", "-2.5"], ["'=1+1", "-2.5"]]
    assert query("a", "SELECT note::INT FROM scenarios", "--out", "r.parquet")[0] == 2
    assert pq.read_table(tmp_path / "r.parquet")["note"].to_pylist() == ["=0+1", "=1+1"]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT x FROM traces", "x_m"),
        ("SELECT * FROM scenario", "the tables are scenarios, traces"),
        ("DROP VIEW traces", "one SELECT"),
        ("SELECT st_point(1, 2)", "extension"),
    ],
)
def test_an_sql_error_is_one_line(query, sql, cause):
    code, out, err = query("a", sql)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
