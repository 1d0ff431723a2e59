"""Applies users' oracles to a finished store, one shard at a time, without simulating or changing anything."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pyarrow as pa

from leade_ray.analysis.findings import StoreLike, campaign_store, sentence_of
from leade_ray.errors import InputError
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.trace import Traces
from leade_ray.storage.query import save
from leade_ray.storage.recall import recall_traces
from leade_ray.storage.schemas import SCHEMAS
from leade_ray.storage.shards import COMMIT_TABLE, Shard, shards_in
from leade_ray.storage.store import Store
from leade_ray.verdict.custom import OracleLike, Oracles

MAX_EXAMPLES = 10
SCHEMA = SCHEMAS["events"].remove(SCHEMAS["events"].get_field_index("value"))


@dataclass
class Tally:
    violation_type: str
    fault: str
    sentence: str
    reason: str  # of the first example
    count: int = 0  # scenarios
    example_ids: list[int] = field(default_factory=list)


@dataclass
class Judgement:
    scenarios: dict[str, int]  # by oracle, those that break it
    judged: int = 0
    failed_runs: int = 0
    without_trace: int = 0  # the campaign kept only its findings' traces
    types: list[Tally] = field(default_factory=list)


def judge(
    store: StoreLike, oracles: OracleLike | Iterable[OracleLike], out: str | os.PathLike[str] | None = None
) -> Judgement:
    """`out`, a CSV or Parquet file, gets a row for every violation."""
    opened, rules = campaign_store(store), Oracles(oracles)
    if not rules:
        raise InputError("name an oracle, as in --oracle FILE.py")
    if out and opened.folder.is_local and _is_in_a_table(Path(out), opened):
        raise InputError(f"{out}: that would become part of the store's own tables; save it elsewhere")
    judgement = Judgement(dict.fromkeys(rules.kinds, 0))
    batches = _violations(opened, rules, judgement)
    if out:
        save(pa.RecordBatchReader.from_batches(SCHEMA, batches), Path(out))
    else:
        for _ in batches:
            pass
    judgement.types.sort(key=lambda tally: (tally.fault != "ego", -tally.count, tally.violation_type))
    return judgement


def _is_in_a_table(path: Path, store: Store) -> bool:
    return any(path.resolve().is_relative_to(Path(store.folder.path(table)).resolve()) for table in store.tables)


class _OneShard(Store):
    """Listing the store's folders again for every shard would take quadratic time."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.folder, store.manifest)
        self.committed = shards_in(store.folder, COMMIT_TABLE)
        self._present = {table: set(shards_in(store.folder, table)) for table in (COMMIT_TABLE, "traces", "controls")}
        self.shard: Shard | None = None

    def _shards(self, table: str) -> list[Shard]:
        return [self.shard] if self.shard in self._present[table] else []


def _stored_traces(store: Store) -> Iterator[tuple[Terrain, Traces]]:
    view, terrain_of = _OneShard(store), cache(lambda number: Terrain(store.on_map(number).network))
    for view.shard in view.committed:  # noqa: B020
        for number, ids in view.by_map(view.table(COMMIT_TABLE, ["scenario_id"])["scenario_id"].to_pylist()).items():
            yield terrain_of(number), recall_traces(view, terrain_of(number), ids)


def _violations(store: Store, oracles: Oracles, judgement: Judgement) -> Iterator[pa.RecordBatch]:
    labels, tallies = [requirement.label for requirement in store.requirements], dict[tuple[str, str], Tally]()
    for terrain, traces in _stored_traces(store):
        ids, ran, kept = traces.batch.ids.tolist(), traces.runs["status"] == 0, traces.runs["steps"] > 0
        judgement.judged += int((ran & kept).sum())
        judgement.failed_runs += int((~ran).sum())
        judgement.without_trace += int((ran & ~kept).sum())
        breaches = oracles.apply(terrain, traces, labels)
        for kind, _ in {(one.kind, one.scenario) for one in breaches}:
            judgement.scenarios[kind] += 1
        firsts = {(one.scenario, one.violation_type, one.fault): one for one in reversed(breaches)}
        for (place, name, fault), one in sorted(firsts.items()):
            if (name, fault) not in tallies:
                tallies[name, fault] = Tally(name, fault, sentence_of(name), one.detail)
                judgement.types.append(tallies[name, fault])
            tallies[name, fault].count += 1
            if tallies[name, fault].count <= MAX_EXAMPLES:
                tallies[name, fault].example_ids.append(ids[place])
        if breaches:
            keyed = [
                one._asdict() | {"campaign_id": store.campaign_id, "scenario_id": ids[one.scenario]} for one in breaches
            ]
            yield pa.RecordBatch.from_pylist(keyed, SCHEMA)
