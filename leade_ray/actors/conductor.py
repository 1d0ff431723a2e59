"""Moves blocks from islands to rigs, and outcomes back, in the one order that makes a campaign repeatable.

Block b is asked for once blocks 0 to b - islands have been folded into the archive. What the store already holds
of a block is not run again, so resuming takes the same path as running.

A Ray call costs the coordinator the same whatever it carries. So where the window has room, consecutive blocks of a
compiled driver travel together, which changes no result.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from leade_ray.actors.events import Events
from leade_ray.actors.keeper import Keeper
from leade_ray.actors.pool import Limits, Pool, Task
from leade_ray.actors.rigs import MIN_SHARD_SCENARIOS, RigJob, shard_of
from leade_ray.actors.searchers import Ask, Searchers, new_ask
from leade_ray.arrays import Ints, Rows
from leade_ray.rigs.base import RigSpec
from leade_ray.search.plans import Plan, new_archive
from leade_ray.storage import journal, shards
from leade_ray.storage.history import History, Tally, in_order, packed, unpacked
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.tables import outcomes_of
from leade_ray.storage.writer import StoreWriter

# By whether the driver is compiled. One feeds about four such rigs, and must never be what they wait for.
RIGS_PER_SEARCHER = {True: 3, False: 10}
MAX_CALL_SCENARIOS = 2048
BUNDLES_PER_RIG = 2  # one running and one queued
CALL_S = 4.0
GROW_S = 5.0
LONG_REPLAY_SCENARIOS = 50_000
CALLS_PER_RIG = 1.5  # in the window, so that a rig has work while a block is folded and made
# Failures in a row that end a campaign, by whether its rig is slow. Five times as many once a run has succeeded.
FAILURES_IN_A_ROW = {True: 10, False: 100}


@dataclass
class _Block:
    size: int  # within the budget
    parts: list[Rows]
    received: int
    unsent: list[range]
    batch: Any = None
    is_made: bool = False


class Conductor:
    """The pool's owner. `tally` starts as the store's, and counts each new result."""

    def __init__(
        self,
        events: Events,
        plan: Plan,
        job: RigJob,
        writer: StoreWriter,
        budget: int,
        tally: Tally,
        notice: Callable[[str], None],
    ) -> None:
        self.notice = notice
        self.simulated = 0
        self.is_failing = False
        self.keeper = Keeper(events, writer.folder, writer.name)
        self._events, self._plan, self._job, self._budget, self._tally = events, plan, job, budget, tally
        self._folder, self._tables = writer.folder, writer.manifest["tables"]
        self._history = History(writer.folder)
        self._archive = new_archive(plan)
        self._blocks: dict[int, _Block] = {}
        self._held_asks: list[Ask] = []
        self._next_fold = 0
        self._failures_in_a_row = 0
        self._closers = [self.keeper.close]

    def start(self, rigs: int, rigs_at_once: int, limits: Limits, resources: dict[str, Any]) -> None:
        """`rigs_at_once` of the `rigs` are known to fit; search grows as the others arrive."""
        self._rigs_at_once = rigs_at_once
        count = searchers_for(rigs_at_once, self._job.spec)
        if self._tally.scenarios >= LONG_REPLAY_SCENARIOS:  # the rigs' cores have nothing else to do meanwhile
            count = max(count, rigs_at_once)
        self._searchers = Searchers(self._events, self._plan, self._folder, count, self._made)
        self._closers.append(self._searchers.close)
        self.pool = Pool(self._events, self._job, self, rigs, limits, resources)
        self._closers.append(self.pool.close)
        self._events.every(GROW_S, lambda: self._searchers.grow_to(searchers_for(self.pool.workers, self._job.spec)))
        for block in range(self._plan.islands):
            self._ask(block, None)

    def close(self) -> None:
        while self._closers:
            self._closers.pop()()

    @property
    def is_complete(self) -> bool:
        return not self._blocks

    @property
    def folded(self) -> int:
        """How many scenarios the search has been told of."""
        return self._next_fold * self._plan.block_size

    def call_size(self, workers: int) -> int:
        if self._job.spec.slow:
            return 1
        size = self._plan.block_size
        if (blocks := self._blocks_per_call()) > 1:
            return blocks * size
        parts = min(math.ceil(CALLS_PER_RIG * workers / self._plan.islands), size // MIN_SHARD_SCENARIOS)
        return min(self._job.spec.batch_size, math.ceil(size / max(1, parts)), self._prompt_call_size())

    def finished(self, task: Task, result: list[Any]) -> None:
        outcomes, writer = unpacked(result[0]), result[1]
        if self._job.is_journaled(task.items):
            self.keeper.journaled(shard_of(task.items, writer))
        self._count(outcomes)
        for index, ids in self._by_block(task.items):
            block = self._blocks[index]
            block.parts.append(outcomes[ids.start - task.start : ids.stop - task.start])
            block.received += len(ids)
        self._fold_what_is_whole()

    def salvage(self, worker_name: str, tasks: Sequence[Task]) -> dict[Task, Any]:
        shards.shut_out(self._folder, worker_name)
        results = {}
        for task in tasks:
            shard = shard_of(task.items, worker_name)
            rows = journal.read(self._folder, shard).get(COMMIT_TABLE)
            if self._folder.exists(shard.file(COMMIT_TABLE)):
                rows = shards.read_file(self._folder, shard.file(COMMIT_TABLE))
            if rows is not None:
                results[task] = [packed(outcomes_of(rows)), worker_name]
                continue
            for table in self._tables:  # now, so that a plain glob never sees a trace twice
                self._folder.delete(shard.file(table))
        return results

    def payload_lost(self, task: Task) -> None:
        for index, ids in self._by_block(task.items):
            block = self._blocks[index]
            if block.batch is not None and block.batch is not task.payload:
                self.pool.submit(block.batch, ids)
                continue
            block.unsent.append(ids)
            if block.batch is not None:
                block.batch = None
                self._searchers.remake(index)

    def _by_block(self, ids: range) -> Iterator[tuple[int, range]]:
        size = self._plan.block_size
        for index in range(ids[0] // size, ids[-1] // size + 1):
            yield index, range(max(ids.start, index * size), min(ids.stop, (index + 1) * size))

    def _prompt_call_size(self) -> int:
        """A user's driver may take any time over a scenario, and its results should still be stored within seconds."""
        if self._job.spec.built_in:
            return MAX_CALL_SCENARIOS
        return math.ceil(CALL_S / self.pool.item_s) if self.pool.item_s else MIN_SHARD_SCENARIOS

    def _blocks_per_call(self) -> int:
        spec = self._job.spec
        if spec.slow or not spec.built_in:  # others' calls are long already, and longer ones would be durable later
            return 1
        bundles = BUNDLES_PER_RIG * max(self._rigs_at_once, self.pool.workers, 1)
        return max(1, min(self._plan.islands // bundles, MAX_CALL_SCENARIOS // self._plan.block_size))

    def _ask(self, index: int, told: Rows | None) -> None:
        ids = range(index * self._plan.block_size, min((index + 1) * self._plan.block_size, self._budget))
        if ids:
            stored = self._history.next_before(ids.stop)
            parts, unsent = ([stored], _gaps(ids, stored["scenario_id"])) if len(stored) else ([], [ids])
            self._blocks[index] = _Block(len(ids), parts, len(stored), unsent)
            self._held_asks.append(new_ask(index, told, self._archive, bool(unsent)))
            if len(self._held_asks) >= self._blocks_per_call() or ids.stop == self._budget:
                self._searchers.ask(self._held_asks)
                self._held_asks = []

    def _made(self, indices: Sequence[int], batch: Any) -> None:
        runs: list[range] = []
        for block in filter(None, map(self._blocks.get, indices)):
            block.batch, block.is_made = batch, True
            for ids in block.unsent:
                runs.append(range(runs.pop().start, ids.stop) if runs and runs[-1].stop == ids.start else ids)
            block.unsent.clear()
        for ids in runs:
            self.pool.submit(batch, ids)
        self._fold_what_is_whole()

    def _fold_what_is_whole(self) -> None:
        while (block := self._blocks.get(self._next_fold)) and block.is_made and block.received == block.size:
            outcomes = block.parts[0] if len(block.parts) == 1 else in_order(block.parts)
            del self._blocks[self._next_fold]
            self._archive.fold(outcomes)
            self._ask(self._next_fold + self._plan.islands, outcomes)
            self._next_fold += 1

    def _count(self, outcomes: Rows) -> None:
        self.simulated += len(outcomes)
        has_only_failed = self._tally.add(outcomes) == len(outcomes)
        self._failures_in_a_row = self._failures_in_a_row + len(outcomes) if has_only_failed else 0
        patience = FAILURES_IN_A_ROW[self._job.spec.slow] * (5 if self._tally.failed < self._tally.scenarios else 1)
        self.is_failing |= self._failures_in_a_row >= patience


def searchers_for(rigs: int, spec: RigSpec) -> int:
    return 1 if spec.slow else max(1, math.ceil(rigs / RIGS_PER_SEARCHER[spec.built_in]))


def _gaps(ids: range, stored_ids: Ints) -> list[range]:
    """The runs of consecutive ids that are not stored."""
    edges = np.concatenate([[ids.start - 1], stored_ids, [ids.stop]]).tolist()
    return [range(before + 1, after) for before, after in pairwise(edges) if after > before + 1]
