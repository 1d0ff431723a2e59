"""Opens a store for writing: creates it, or recovers it from however its last run ended."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from leade_ray.errors import InputError
from leade_ray.storage import journal, shards
from leade_ray.storage.folder import Folder, StoreError
from leade_ray.storage.lease import HEARTBEAT, LOCK, Lease
from leade_ray.storage.manifest import MANIFEST, read_manifest, refuse_if_different, write_manifest
from leade_ray.storage.shards import COMMIT_TABLE, EMPTY, STAGING, Shard

# What a run killed in its first moment, or the operating system, leaves in a folder that is otherwise empty.
HARMLESS = {LOCK, HEARTBEAT, f".{HEARTBEAT}.tmp", f".{MANIFEST}.tmp", "lost+found", ".DS_Store", ".gitkeep"}


class StoreWriter:
    """A context that holds the store's lease. Entering and leaving both leave only whole, committed shards."""

    def __init__(
        self, folder: Folder, manifest: dict[str, Any], schemas: dict[str, pa.Schema], map_path: Path | None = None,
        other_maps: dict[str, Path] | None = None,
    ) -> None:  # fmt: skip
        self.folder = folder
        self.name = shards.new_writer_name()
        self.manifest: dict[str, Any] = manifest | {"tables": list(schemas), "map": map_path and f"map/{map_path.name}"}
        self._schemas = schemas
        self._maps = ({self.manifest["map"]: map_path} if map_path else {}) | (other_maps or {})
        self._commit = shards.commit_table(schemas)

    def __enter__(self) -> Self:
        self._stored_manifest()  # before anything is written to a folder that may not be ours
        try:
            self.folder.make("")
        except StoreError as error:
            raise InputError(str(error)) from None
        self.lease = Lease(self.folder)
        with ExitStack() as undo:
            undo.callback(self.lease.release)
            self._lay_out()
            self._tidy()
            shards.admit(self.folder, self.name)
            self.lease.beat()
            undo.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            with suppress(*([StoreError] if failure else [])):  # the first cause is the one to report
                if self.lease.is_held():
                    self._tidy()
        finally:
            self.lease.release()

    def write(self, tables: dict[str, pa.Table]) -> None:
        """Publishes one shard from this process."""
        ids = pc.min_max(tables[COMMIT_TABLE]["scenario_id"]).as_py()
        shard = Shard(ids["min"], ids["max"], shards.new_writer_name())
        shards.publish(self.folder, self.name, shards.encode(shard, tables))

    def _stored_manifest(self) -> dict[str, Any] | None:
        stored = read_manifest(self.folder)
        if stored:
            refuse_if_different(self.folder, stored, self.manifest)
        elif set(self.folder.names()) - HARMLESS:
            raise InputError(f"{self.folder}: the folder is not empty and is not a store; choose another --out")
        return stored

    def _lay_out(self) -> None:
        if stored := self._stored_manifest():
            self.manifest = stored | {
                key: self.manifest[key] for key in ("settings", "unhosted") if key in self.manifest
            }
        if self.manifest != stored:
            write_manifest(self.folder, self.manifest)
        self.folder.make(journal.JOURNAL)
        for table, schema in self._schemas.items():
            if not self.folder.exists(f"{table}/{EMPTY}"):
                rows = schema.empty_table()
                rows = shards.with_shard(rows, "") if table == self._commit else rows
                self.folder.make(table)
                self.folder.write(f"{table}/{EMPTY}", shards.parquet(table, rows))
        for name, path in self._maps.items():
            if not self.folder.exists(name):
                self.folder.make("map")
                self.folder.write(name, path.read_bytes())

    def _tidy(self) -> None:
        for writer in self.folder.names(STAGING):
            shards.shut_out(self.folder, writer)
        committed = set(shards.shards_in(self.folder, self._commit))
        for table in self._schemas.keys() - {self._commit}:
            for shard in set(shards.shards_in(self.folder, table)) - committed:
                self.folder.delete(shard.file(table))
        if journal.entries(self.folder):
            sealer = shards.new_writer_name()
            shards.admit(self.folder, sealer)
            journal.seal_all(self.folder, sealer)
            shards.shut_out(self.folder, sealer)
