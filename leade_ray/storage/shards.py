"""Shards: the files, one a table, that hold the same scenarios and share a stem.

A writer needs a permit to commit. It stages the commit, checks its permit, then moves the commit into place.
`shut_out` removes the permit, then the staged files. So once it returns, that writer's commit is either in place or
never will be, even if its process lives on where nobody can kill it.
"""

import re
import secrets
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from leade_ray.errors import InputError
from leade_ray.storage.folder import Folder, StoreError

COMMIT_TABLE = "scenarios"
TRIALS = "trials"  # takes its place in the stores of perception tests
STAGING = ".staging"
EMPTY = "empty.parquet"  # carries the schema, so that a glob over a table without rows still reads
_NAME = re.compile(r"(\d+)-(\d+)-(\w+)\.(parquet|entry)")


class Shard(NamedTuple):
    """The name bounds the ids inside, so that finding a scenario opens no other file."""

    first_id: int
    last_id: int
    writer: str

    @property
    def stem(self) -> str:
        return f"{self.first_id:09d}-{self.last_id:09d}-{self.writer}"

    def file(self, table: str) -> str:
        return f"{table}/{self.stem}.parquet"


def commit_table(tables: Collection[str]) -> str:
    return TRIALS if TRIALS in tables else COMMIT_TABLE


def shards_in(folder: Folder, table: str) -> list[Shard]:
    matches = filter(None, map(_NAME.fullmatch, folder.names(table)))
    return sorted(Shard(int(match[1]), int(match[2]), match[3]) for match in matches)


def read_file(folder: Folder, name: str, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(folder.path(name), filesystem=folder.filesystem) as file:
            return file.read(columns, use_threads=False)
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{folder}: cannot read {name}: {str(error).splitlines()[0]}") from None


def encode(shard: Shard, tables: dict[str, pa.Table]) -> dict[str, bytes]:
    """The shard's files by name, the commit last."""
    commit = commit_table(tables)
    files = {shard.file(name): parquet(name, rows) for name, rows in tables.items() if name != commit and len(rows)}
    files[shard.file(commit)] = parquet(commit, with_shard(tables[commit], shard.stem))
    return files


def with_shard(rows: pa.Table, stem: str) -> pa.Table:
    if "shard" in rows.column_names:
        rows = rows.drop_columns("shard")
    return rows.append_column("shard", pa.repeat(stem, len(rows)))


def parquet(table: str, rows: pa.Table) -> Any:
    from leade_ray.storage.schemas import write_options

    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, **write_options(table))
    return sink.getvalue()


def new_writer_name() -> str:
    return secrets.token_hex(5)


def admit(folder: Folder, writer: str) -> None:
    folder.make(f"{STAGING}/{writer}")
    folder.stage(_permit(writer), b"")


def is_admitted(folder: Folder, writer: str) -> bool:
    return folder.exists(_permit(writer))


def shut_out(folder: Folder, writer: str) -> None:
    folder.delete(_permit(writer))
    folder.delete_folder(f"{STAGING}/{writer}")


def publish(folder: Folder, writer: str, files: dict[str, bytes]) -> None:
    """Writes `files` in order. The last is the commit."""
    *others, commit = files
    for name, data in files.items():
        if name in others and not folder.is_local:
            folder.write(name, data)
        else:
            folder.stage(_staged(writer, name), data)
    if folder.is_local:
        for name in others:
            folder.move(_staged(writer, name), name)
    if not is_admitted(folder, writer):
        for name in others:
            folder.delete(name)
        raise StoreError(f"{folder}: another run has taken over this store")
    folder.move(_staged(writer, commit), commit)


def _permit(writer: str) -> str:
    return f"{STAGING}/{writer}/permit"


def _staged(writer: str, name: str) -> str:
    return f"{STAGING}/{writer}/.{name.replace('/', '-')}.tmp"
