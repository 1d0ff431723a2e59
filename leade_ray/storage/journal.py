"""Results too small for a shard of their own: durable at once, and sealed into the tables later.

An entry is one file: a zip of Arrow streams, one a table, for a run of consecutive ids.
"""

import io
import zipfile
from collections import defaultdict

import pyarrow as pa

from leade_ray.storage import shards
from leade_ray.storage.folder import Folder
from leade_ray.storage.shards import COMMIT_TABLE, Shard

JOURNAL = "journal"
SEAL_SCENARIOS = 256
SEAL_AFTER_S = 60.0


def entry_file(entry: Shard) -> str:
    return f"{JOURNAL}/{entry.stem}.entry"


def entries(folder: Folder) -> list[Shard]:
    return shards.shards_in(folder, JOURNAL)


def size(entry: Shard) -> int:
    return entry.last_id - entry.first_id + 1


def encode(entry: Shard, tables: dict[str, pa.Table]) -> dict[str, bytes]:
    data = io.BytesIO()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with zipfile.ZipFile(data, "w") as archive:
        for name, rows in tables.items():
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, rows.schema, options=options) as stream:
                stream.write_table(rows)
            archive.writestr(name, sink.getvalue().to_pybytes())
    return {entry_file(entry): data.getvalue()}


def read(folder: Folder, entry: Shard) -> dict[str, pa.Table]:
    """Nothing, if the entry has been sealed since it was listed."""
    data = folder.read(entry_file(entry))
    if data is None:
        return {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: pa.ipc.open_stream(archive.read(name)).read_all() for name in archive.namelist()}


def seal(folder: Folder, writer: str, group: list[Shard]) -> None:
    """Turns entries into one shard, and removes them. Safe to repeat after an interruption."""
    group = sorted(group)
    shard = Shard(group[0].first_id, group[-1].last_id, writer)
    if not folder.exists(shard.file(COMMIT_TABLE)):
        parts = defaultdict(list)
        for entry in group:
            for name, rows in read(folder, entry).items():
                parts[name].append(rows)
        tables = {name: pa.concat_tables(rows) for name, rows in parts.items()}
        shards.publish(folder, writer, shards.encode(shard, tables))
    for entry in group:
        folder.delete(entry_file(entry))


def seal_all(folder: Folder, writer: str) -> None:
    """Empties the journal. No other writer may be at work."""
    left = entries(folder)
    sealed_ids: set[int] = set()
    for shard in shards.shards_in(folder, COMMIT_TABLE) if left else ():
        if any(shard.first_id <= entry.first_id <= shard.last_id for entry in left):
            sealed_ids.update(shards.read_file(folder, shard.file(COMMIT_TABLE), ["scenario_id"])[0].to_pylist())
    group: list[Shard] = []
    for entry in left:
        if entry.first_id in sealed_ids:
            folder.delete(entry_file(entry))
            continue
        group.append(entry)
        if sum(map(size, group)) >= SEAL_SCENARIOS:
            seal(folder, writer, group)
            group = []
    if group:
        seal(folder, writer, group)
