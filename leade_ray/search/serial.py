"""The search in one process, block by block in the order that a campaign keeps: for experiments and debuggers."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Rows
from leade_ray.rigs.base import Rig
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.search.archive import Archive
from leade_ray.search.island import Island
from leade_ray.search.plan import SearchPlan
from leade_ray.verdict.feedback import feedback_of
from leade_ray.verdict.judge import judge
from leade_ray.verdict.outcome import OUTCOME


class Block(NamedTuple):
    batch: ScenarioBatch
    outcomes: Rows
    search_s: float  # the CPU time that making it took


def search(plan: SearchPlan, evaluate: Callable[[ScenarioBatch], Rows], budget: int) -> Iterator[Block]:
    islands, archive = [Island(plan, index) for index in range(plan.islands)], Archive(plan)
    in_flight: deque[Rows] = deque()
    for block, first_id in enumerate(range(0, budget, plan.block_size)):
        started = time.thread_time()
        told = in_flight.popleft() if block >= plan.islands else None
        if told is not None:
            archive.fold(told)
        batch = islands[block % plan.islands].advance(block, told, archive)
        search_s = time.thread_time() - started
        if first_id + len(batch) > budget:
            batch = batch.take(range(budget - first_id))
        in_flight.append(evaluate(batch))
        yield Block(batch, in_flight[-1], search_s)


def simulated(plan: SearchPlan, rig: Rig, batch: ScenarioBatch) -> Rows:
    """An `evaluate` that runs and judges a batch, and stores nothing."""
    traces = rig.run(batch)
    verdicts, outcomes = judge(plan.terrain, traces, plan.vehicle).rows, np.zeros(len(batch), OUTCOME)
    for name in set(OUTCOME.names or ()) & set(verdicts.dtype.names):
        outcomes[name] = verdicts[name]
    if plan.settings.needs_feedback:
        outcomes["feedback"] = feedback_of(plan.terrain.atlas, traces)
    return outcomes
