"""Reads a store. Every method sees committed rows only, also while a campaign is running."""

import copy
import os
import re
import tempfile
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from leade_ray.errors import InputError
from leade_ray.settings import suggest
from leade_ray.storage.folder import Folder
from leade_ray.storage.manifest import MANIFEST, read_manifest
from leade_ray.storage.shards import COMMIT_TABLE, EMPTY, TRIALS, Shard, commit_table, shards_in

if TYPE_CHECKING:
    from leade_ray.roads.model import RoadNetwork
    from leade_ray.scenario.requirement import Requirement

FILES_AT_ONCE = 256  # a dataset keeps the parsed footer of every file that it has read


class Store:
    def __init__(self, folder: Folder, manifest: dict[str, Any]) -> None:
        self.folder = folder
        self.manifest = manifest
        self.settings: dict[str, Any] = manifest["settings"]
        self.campaign_id: str = manifest["campaign_id"]
        self.tables: list[str] = manifest["tables"]
        self._views = {0: self}

    def __repr__(self) -> str:
        return f"Store({str(self.folder)!r})"

    @cached_property
    def requirements(self) -> "list[Requirement]":
        """A scenario file or a report has a stand-in, which has only a name."""
        from leade_ray.scenario.requirement import Requirement

        if families := self.manifest.get("families"):
            labels = [*(family["label"] for family in families), *self.manifest["unhosted"]]
            return [Requirement.model_construct(name=str(label)) for label in labels]  # type: ignore[call-arg]
        return [Requirement.checked(item, f"{self.folder}/{MANIFEST}") for item in self.manifest["requirements"]]

    @cached_property
    def network(self) -> "RoadNetwork":
        """The map that the campaign ran on, from the store's own copy."""
        from leade_ray.roads.load import load_map

        name = str(self.manifest.get("map"))
        data = self.folder.read(name) if re.fullmatch("map/[^/]+", name) else None
        if data is None:
            raise InputError(f"{self.folder}: the store holds no map")
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, Path(name).name)
            file.write_bytes(data)
            network = load_map(file)
        return replace(network, name=self.manifest.get("map_name", network.name))  # Apollo's comes from its folder

    def on_map(self, number: int) -> "Store":
        """The same store, with another of a library's maps as its `network`. Maps are numbered from 0."""
        if number not in self._views:
            view = self._views[number] = copy.copy(self._views[0])
            view.manifest = view.manifest | view.manifest["other_maps"][number - 1]
            vars(view).pop("network", None)
        return self._views[number]

    def map_number(self, label: str | None) -> int:
        """Of the map that the scenarios with this `requirement` ran on."""
        return self._map_numbers.get(label, 0)

    @cached_property
    def _map_numbers(self) -> dict[str | None, int]:
        return {family["label"]: family["map"] for family in self.manifest.get("families", ())}

    def by_map(self, scenario_ids: Iterable[int]) -> dict[int, list[int]]:
        """The ids, by the number of their map."""
        ids, grouped = list(scenario_ids), dict[int, list[int]]()
        if not self.manifest.get("other_maps"):
            return {0: ids} if ids else {}
        found = self.rows(COMMIT_TABLE, ids, ["scenario_id", "requirement"])
        labels = dict(zip(*found.to_pydict().values(), strict=True))
        for key in ids:
            grouped.setdefault(self.map_number(labels.get(key)), []).append(key)
        return grouped

    def files(self, table: str) -> list[str]:
        """The table's committed files, as paths on `folder.filesystem`."""
        return self._paths(table, self._shards(table))

    def dataset(self, name: str) -> ds.Dataset:
        return self._dataset(self.files(name))

    def table(self, name: str, columns: Sequence[str] | None = None, filter: Any = None) -> pa.Table:
        """`filter` is an Arrow expression, such as `pyarrow.compute.field("fault") == "ego"`."""
        return self._read(self.files(name), columns, filter)

    def rows(self, table: str, scenario_ids: Iterable[int], columns: Sequence[str] | None = None) -> pa.Table:
        """These scenarios' or trials' rows, in order of id. Opens only the files that can hold them."""
        ids = sorted({int(scenario_id) for scenario_id in scenario_ids if 0 <= scenario_id < 2**63})
        holders = [s for s in self._shards(table) if bisect_left(ids, s.first_id) < bisect_left(ids, s.last_id + 1)]
        key = "trial_id" if TRIALS in self.tables else "scenario_id"
        wanted = pc.field(key).isin(pa.array(ids, pa.int64()))
        read = None if columns is None else list({key, *columns})
        rows = self._read(self._paths(table, holders), read, wanted).sort_by(key)
        return rows if columns is None else rows.select(list(columns))

    def trace(self, scenario_id: int) -> pa.Table:
        """One scenario's rows of `traces`."""
        rows = self.rows("traces", [scenario_id])
        if len(rows):
            return rows
        status = self.rows(COMMIT_TABLE, [scenario_id], ["status"])["status"].to_pylist()
        if not status:
            raise InputError(f"{self.folder}: there is no scenario {scenario_id}")
        cause = "only findings' traces were kept" if status == ["ok"] else f"its status is {status[0]}"
        raise InputError(f"{self.folder}: scenario {scenario_id} has no trace: {cause}")

    def query(self, sql: str) -> pa.Table:
        from leade_ray.storage.query import query

        return query([self], sql)

    def _shards(self, table: str) -> list[Shard]:
        if table not in self.tables:
            raise InputError(f"{self.folder}: there is no table {table!r}; {suggest(table, self.tables)}")
        commit = commit_table(self.tables)
        if table == commit or commit not in self.tables:
            return shards_in(self.folder, table)
        committed = set(shards_in(self.folder, commit))  # first, as it is written last
        return [shard for shard in shards_in(self.folder, table) if shard in committed]

    def _paths(self, table: str, shards: list[Shard]) -> list[str]:
        return [self.folder.path(name) for name in [shard.file(table) for shard in shards] or [f"{table}/{EMPTY}"]]

    def _dataset(self, paths: list[str]) -> ds.Dataset:
        try:
            return ds.dataset(paths, filesystem=self.folder.filesystem, format="parquet")
        except (pa.ArrowInvalid, OSError) as error:
            raise self._unreadable(error) from None

    def _read(self, paths: list[str], columns: Sequence[str] | None, filter: Any) -> pa.Table:
        names = None if columns is None else list(columns)
        groups = (paths[first : first + FILES_AT_ONCE] for first in range(0, len(paths), FILES_AT_ONCE))
        try:
            return pa.concat_tables(self._dataset(group).to_table(names, filter).combine_chunks() for group in groups)
        except (pa.ArrowInvalid, OSError) as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(f"{self.folder}: cannot read: {str(error).splitlines()[0]:.300}")


def open_store(uri: str | os.PathLike[str]) -> Store:
    """Opens a local folder or any pyarrow filesystem URI. No code from the store is run."""
    folder = Folder(uri)
    manifest = read_manifest(folder)
    if manifest is None:
        cause = f"not a store: it has no {MANIFEST}" if folder.exists("") else "no such store"
        raise InputError(f"{folder}: {cause}")
    return Store(folder, manifest)
