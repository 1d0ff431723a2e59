"""Stored scenarios and traces, back in the arrays that rigs and oracles use."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from leade_ray.arrays import rows
from leade_ray.errors import InputError
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import NONE, ScenarioBatch
from leade_ray.scenario.trace import ENDING_NAMES, RUN, STEPS_PER_S, Controls, Motion, Status, Traces
from leade_ray.storage.columns import ActorColumns, coded
from leade_ray.storage.store import Store


def recall_scenarios(store: Store, terrain: Terrain, scenario_ids: Iterable[int]) -> ScenarioBatch:
    """In order of id."""
    return _decode(store, terrain, _scenario_rows(store, scenario_ids))


def recall_traces(store: Store, terrain: Terrain, scenario_ids: Iterable[int]) -> Traces:
    """In order of id. A run whose trace was not kept has no steps."""
    table = _scenario_rows(store, scenario_ids)
    batch = _decode(store, terrain, table)
    motion, controls = (store.rows(name, batch.ids.tolist()) for name in ("traces", "controls"))
    runs = rows(len(batch), RUN)
    runs["status"] = coded(pa.array(map(str, Status)), table["status"])
    runs["ending"] = coded(pa.array(ENDING_NAMES), table["ending"])
    runs["contact_actor"] = table["contact_actor"].fill_null(NONE).to_numpy()
    runs["contact_t_s"] = table["contact_t_s"].fill_null(0.0).to_numpy()
    steps = np.rint(table["duration_s"].fill_null(0.0).to_numpy() * STEPS_PER_S) + 1
    runs["steps"] = steps * np.isin(batch.ids, controls["scenario_id"].to_numpy())
    errors = zip(batch.ids.tolist(), table["error"].to_pylist(), strict=True)
    return Traces(
        batch,
        runs,
        Motion._make(motion[name].to_numpy().copy() for name in Motion._fields),
        Controls._make(controls[name].to_numpy().copy() for name in Controls._fields),
        {key: error for key, error in errors if error is not None},
    )


def _scenario_rows(store: Store, scenario_ids: Iterable[int]) -> pa.Table:
    wanted = set(map(int, scenario_ids))
    table = store.rows("scenarios", wanted)
    if missing := wanted - set(table["scenario_id"].to_pylist()):
        raise InputError(f"{store.folder}: there is no scenario {min(missing)}")
    return table


def _decode(store: Store, terrain: Terrain, table: pa.Table) -> ScenarioBatch:
    return ActorColumns(terrain.lane_ids).decode(table, [requirement.label for requirement in store.requirements])
