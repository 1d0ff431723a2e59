"""Runs a suite's frames into a store, here or on Ray, and goes on from whatever the store already holds."""

import time
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from leade_ray.errors import InfrastructureError
from leade_ray.perception.api import Notice, Progress
from leade_ray.perception.suite import Suite
from leade_ray.perception.tables import tables_of
from leade_ray.storage import shards
from leade_ray.storage.shards import TRIALS
from leade_ray.storage.store import Store
from leade_ray.storage.writer import StoreWriter

MOST_TRIALS_HERE = 600  # with a built-in detector, fewer are over before Ray would have paid for itself
SHARD_OBJECTS, SHARD_S = 50_000, 20.0
MOST_FRAMES_BEFORE_ANY_RESULT = 4


class _Sink:
    """Gathers frames into shards. It stores no failure until something has worked, so a broken set-up can be rerun."""

    def __init__(self, writer: StoreWriter, per_frame: int, done: int, total: int, progress: Progress) -> None:
        self._writer, self._progress = writer, progress
        self._per_frame, self._done, self._total = per_frame, done, total
        self._held: list[dict[str, pa.Table]] = []
        self._has_worked, self._flushed_at = done > 0, time.monotonic()

    def take(self, tables: dict[str, pa.Table]) -> None:
        self._held.append(tables)
        self._done += len(tables[TRIALS]) // self._per_frame
        self._has_worked |= pc.any(pc.equal(tables[TRIALS]["status"], "ok")).as_py()
        if not self._has_worked and self._done >= min(self._total, MOST_FRAMES_BEFORE_ANY_RESULT):
            error = tables[TRIALS]["error"][0].as_py()
            raise InfrastructureError(f"every trial fails: {error.strip()}")
        is_due = time.monotonic() - self._flushed_at > SHARD_S
        if is_due or sum(len(part["objects"]) for part in self._held) >= SHARD_OBJECTS:
            self.flush()
        self._progress(self._done, self._total)

    def flush(self) -> None:
        if self._held and self._has_worked:
            held, self._held, self._flushed_at = self._held, [], time.monotonic()
            tables = {name: pa.concat_tables(part[name] for part in held) for name in held[0]}
            ids = pc.min_max(tables[TRIALS]["trial_id"]).as_py()
            shard = shards.Shard(ids["min"], ids["max"], shards.new_writer_name())
            shards.publish(self._writer.folder, self._writer.name, shards.encode(shard, tables))


def run_frames(suite: Suite, writer: StoreWriter, frames: Sequence[int], progress: Progress, notice: Notice) -> None:
    campaign_id, settings = writer.manifest["campaign_id"], suite.settings
    stored = Store(writer.folder, writer.manifest).dataset(TRIALS).to_batches(["trial_id"])
    done = {index for batch in stored for index in (batch["trial_id"].to_numpy() // suite.per_frame).tolist()}
    left = [index for index in frames if index not in done]
    if not left:
        return notice("The store already holds every trial.")
    sink = _Sink(writer, suite.per_frame, len(done), len(frames), progress)
    is_small = not suite.spec.code and len(left) * suite.per_frame <= MOST_TRIALS_HERE
    is_here = settings.workers == 0 or (is_small and not (settings.workers or settings.address or settings.gpus))
    try:
        if is_here:
            with threadpool_limits(1, "blas"):  # as in a worker, since the number of threads changes how sums round
                for index in left:
                    sink.take(tables_of(campaign_id, suite.run(index)))
        else:
            from leade_ray.perception.pooled import FrameJob, run_on_pool

            run_on_pool(FrameJob(suite, campaign_id, left), sink.take, notice)
    finally:
        sink.flush()
