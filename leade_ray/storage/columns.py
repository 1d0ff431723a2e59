"""Scenarios between their two array forms: NumPy records with codes, and Arrow columns with names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leade_ray.arrays import Ints, Rows, offsets, rows
from leade_ray.scenario.batch import (
    ACTION,
    ACTION_NAMES,
    ACTOR,
    IDLE,
    MAX_ACTIONS,
    NONE,
    SCENE,
    WAYPOINT,
    Annex,
    ScenarioBatch,
)
from leade_ray.scenario.requirement import ActorType, Position
from leade_ray.storage import schemas


def named(words: pa.Array, codes: Any, absent: int = NONE) -> pa.Array:
    """The word for each code, or null."""
    codes = np.ascontiguousarray(codes)
    return words.take(pa.array(codes, mask=codes == absent))


def coded(words: pa.Array, column: Any, absent: int = NONE) -> Ints:
    return pc.index_in(column, words).fill_null(absent).to_numpy()


def listed(counts: Any, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(offsets(counts).astype(np.int32), values)


def annex_columns(batch: ScenarioBatch) -> dict[str, pa.Array]:
    if not batch.annexes:
        return {name: pa.nulls(len(batch), kind) for name, kind in schemas.ANNEX.items()}
    return {
        name: pa.array([getattr(annex, name) or None for annex in batch.annexes], kind)
        for name, kind in schemas.ANNEX.items()
    }


def _annexes(scenarios: pa.Table) -> tuple[Annex, ...]:
    if all(scenarios[name].null_count == len(scenarios) for name in schemas.ANNEX):
        return ()
    return tuple(
        Annex(row["storyboard"], tuple(row["assertions"] or ()), row["parameters"], tuple(row["names"] or ()))
        for row in scenarios.select(list(schemas.ANNEX)).to_pylist()
    )


class ActorColumns:
    def __init__(self, lane_ids: Sequence[str]) -> None:
        self.lanes = pa.array(lane_ids, pa.string())
        self._words = {
            "type": pa.array(map(str, ActorType)),
            "position": pa.array(map(str, Position)),
            "kind": pa.array(ACTION_NAMES),
            **dict.fromkeys(("lane", "start_lane", "destination_lane", "crossing_lane"), self.lanes),
        }

    def encode(self, batch: ScenarioBatch) -> pa.StructArray:
        """One struct for each actor."""
        actions = np.asarray(batch.actions)
        used = actions["kind"] != IDLE
        return self._struct(
            np.asarray(batch.actors),
            schemas.ACTOR,
            actions=listed(used.sum(axis=1), self._struct(actions[used], schemas.ACTION)),
            waypoints=listed(batch.actors["waypoint_count"], self._struct(batch.waypoints, schemas.WAYPOINT)),
        )

    def decode(self, scenarios: pa.Table, labels: Sequence[str]) -> ScenarioBatch:
        """The inverse of what the recorder writes into `scenarios`."""
        nested = scenarios["actors"].combine_chunks()
        flat = nested.flatten()
        actors, actions = self._records(flat, ACTOR), rows((len(flat), MAX_ACTIONS), ACTION)
        actions["lane"] = NONE
        counts = flat.field("actions").value_lengths().to_numpy()
        actions[np.arange(MAX_ACTIONS) < counts[:, None]] = self._records(flat.field("actions").flatten(), ACTION)
        actors["waypoint_count"] = flat.field("waypoints").value_lengths().to_numpy()

        scenes = rows(len(scenarios), SCENE)
        for name in schemas.SCENE_COLUMNS:
            scenes[name] = scenarios[name].to_numpy()
        scenes["requirement"] = coded(pa.array(labels, pa.string()), scenarios["requirement"])
        for scene, parents in zip(scenes, scenarios["parents"].to_pylist(), strict=True):
            scene["parent_a"], scene["parent_b"] = [*parents, NONE, NONE][:2]
        scenes["actor_count"] = nested.value_lengths().to_numpy()
        scenes["waypoint_count"] = np.diff(offsets(actors["waypoint_count"])[offsets(scenes["actor_count"])])
        waypoints = self._records(flat.field("waypoints").flatten(), WAYPOINT)
        return ScenarioBatch(scenes, actors, actions, waypoints, _annexes(scenarios))

    def _struct(self, records: Rows, kind: pa.StructType, **nested: pa.Array) -> pa.StructArray:
        def column(name: str) -> pa.Array:
            if name in nested:
                return nested[name]
            return named(self._words[name], records[name]) if name in self._words else pa.array(records[name].copy())

        return pa.StructArray.from_arrays([column(name) for name in kind.names], type=kind)

    def _records(self, struct: pa.StructArray, dtype: np.dtype[Any]) -> Rows:
        records = rows(len(struct), dtype)
        for name in set(dtype.names or ()) & set(struct.type.names):
            column = struct.field(name)
            records[name] = coded(self._words[name], column) if name in self._words else column.to_numpy(False)
        return records
