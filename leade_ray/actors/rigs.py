"""The job of a rig actor: simulate, judge, publish, and return only what search needs."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from leade_ray.actors.keeper import awaited
from leade_ray.actors.kernels import Step
from leade_ray.actors.parcels import unpack
from leade_ray.actors.worker import Failure
from leade_ray.errors import InfrastructureError
from leade_ray.rigs.base import idle_scenario
from leade_ray.rigs.spec import RigSpec
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.trace import Status, Traces
from leade_ray.storage import journal, shards
from leade_ray.storage.folder import Folder, StoreError
from leade_ray.storage.history import packed
from leade_ray.storage.shards import COMMIT_TABLE, Shard
from leade_ray.storage.tables import Recorder, outcomes_of

MIN_SHARD_SCENARIOS = 32
BULKY_TABLES = ("traces", "controls")
STATUSES = {"crash": Status.DRIVER_ERROR, "hang": Status.TIMEOUT, "exception": Status.SIMULATOR_ERROR}


@dataclass
class RigJob:
    """Its payload is a packed block and its items are scenario ids. Its result is [outcomes as bytes, writer]."""

    spec: RigSpec
    terrain: Terrain
    recorder: Recorder
    folder: Folder
    keeps_all_traces: bool = True
    keeper: Any = None  # the actor to publish through, should this node not see the store

    def open(self, slot: int, name: str) -> None:
        self._name = name
        if self.keeper is None:
            shards.admit(self.folder, name)
        else:
            awaited(self.keeper.admit.remote(name))
        self._sees_store = self.keeper is None or self._can_write()
        # So that no scenario's deadline pays for compiling. On a new node, neighbours begin with different kernels.
        for warm_up in warm_ups(self.spec, self.terrain, self.recorder)[:: -1 if slot % 2 else 1]:
            warm_up()
        self._rig = self.spec.open(self.terrain, slot)

    def run(self, payload: bytes, items: range) -> list[Any]:
        batch = scenarios_in(payload, items)
        try:
            traces = self._rig.run(batch)
        except InfrastructureError as error:  # of this rig alone, which must not end the campaign
            raise RuntimeError(str(error)) from error
        return self._store(traces, items)

    def give_up(self, payload: bytes, items: range, failure: Failure) -> list[Any]:
        batch = scenarios_in(payload, items)
        return self._store(Traces.failed(batch, STATUSES[failure.kind], failure.detail), items)

    def close(self) -> None:
        self._rig.close()

    def is_journaled(self, items: range) -> bool:
        return self.spec.slow or len(items) < MIN_SHARD_SCENARIOS

    def _can_write(self) -> bool:
        """A copy of the store on another disk, as `ray up` may make, is too old to hold this rig's permit."""
        with suppress(StoreError):
            if shards.is_admitted(self.folder, self._name):
                shards.admit(self.folder, self._name)
                return True
        return False

    def _store(self, traces: Traces, items: range) -> list[Any]:
        return self.publish(self.recorder.record(traces.batch, traces), items)  # as played: sizes may be a simulator's

    def publish(self, tables: dict[str, pa.Table], items: range) -> list[Any]:
        outcomes = outcomes_of(tables[COMMIT_TABLE])
        if not self.keeps_all_traces:
            found = pa.array(outcomes["scenario_id"][outcomes["finding"] >= 0])
            for name in BULKY_TABLES:
                tables[name] = tables[name].filter(pc.is_in(tables[name]["scenario_id"], found))
        encode = journal.encode if self.is_journaled(items) else shards.encode
        files = encode(shard_of(items, self._name), tables)
        if self._sees_store:
            shards.publish(self.folder, self._name, files)
        else:
            awaited(self.keeper.publish.remote(self._name, files))
        return [packed(outcomes), self._name]


def warm_ups(spec: RigSpec, terrain: Terrain, recorder: Recorder) -> list[Step]:
    """What loads or compiles a rig's kernels: the simulator's, and the judge's."""
    idle = idle_scenario(terrain, spec.vehicle)
    return [lambda: spec.warm_up(terrain), lambda: recorder.record(idle, Traces.failed(idle, Status.TIMEOUT, ""))]


def shard_of(items: range, writer: str) -> Shard:
    return Shard(items[0], items[-1], writer)


def scenarios_in(payload: bytes, ids: range) -> Any:
    block = unpack(payload)
    first = int(block.ids[0])
    return block if len(block) == len(ids) else block.take(range(ids.start - first, ids.stop - first))
