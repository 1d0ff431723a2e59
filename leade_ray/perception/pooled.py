"""Spreads frames over the supervised pool, which outlives a detector that crashes or hangs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from leade_ray.actors import launcher
from leade_ray.actors.events import Events
from leade_ray.actors.pool import Limits, Pool, Task
from leade_ray.actors.worker import Failure
from leade_ray.errors import InputError
from leade_ray.perception.suite import Suite, failed
from leade_ray.perception.tables import tables_of

Tables = dict[str, pa.Table]
FRAMES_PER_CALL = 4  # those of one rendered scene, which is then built once


@dataclass
class FrameJob:
    suite: Suite
    campaign_id: str
    frames: Sequence[int]

    def open(self, slot: int, name: str) -> None:
        _ = self.suite.detector

    def run(self, payload: None, items: range) -> Tables:
        return tables_of(self.campaign_id, [one for item in items for one in self.suite.run(self.frames[item])])

    def give_up(self, payload: None, items: range, failure: Failure) -> Tables:
        status = "timeout" if failure.kind == "hang" else "detector_error"
        trials = self.suite.trials(self.frames[items.start])
        return tables_of(self.campaign_id, [failed(trial, failure.detail, status) for trial in trials])

    def close(self) -> None:
        pass


@dataclass
class _Collector:
    left: int
    most_per_call: int
    take: Callable[[Tables], None]
    notice: Callable[[str], None]

    def call_size(self, workers: int) -> int:
        return min(self.most_per_call, math.ceil(self.left / max(workers, 1)))

    def finished(self, task: Task, result: Tables) -> None:
        self.left -= len(task.items)
        self.take(result)

    def salvage(self, worker_name: str, tasks: Sequence[Task]) -> dict[Task, Any]:
        return {}  # workers write nothing

    def payload_lost(self, task: Task) -> None:
        raise AssertionError("frames are sent with no payload")


def run_on_pool(job: FrameJob, take: Callable[[Tables], None], notice: Callable[[str], None]) -> None:
    import ray

    settings, is_users = job.suite.settings, job.suite.spec.code is not None
    is_local = not ray.is_initialized() and not launcher.cluster_address(settings.address)
    if is_local and settings.gpus > launcher.local_gpus():
        raise InputError(f"gpus: each worker needs {settings.gpus:g}, but this machine has {launcher.local_gpus()}")
    cpus = min(settings.workers or launcher.local_cpus(), len(job.frames))
    with launcher.connected(settings.address, cpus, [type(job.suite).__module__], is_users):
        offered = ray.cluster_resources()
        room = min(offered.get("CPU", 1), offered.get("GPU", 0) / settings.gpus if settings.gpus else math.inf)
        if room < 1:
            notice("Waiting for a node that has room for a worker.")
        size = min(settings.workers or max(1, int(room)), len(job.frames))
        events, owner = Events(), _Collector(len(job.frames), 1 if is_users else FRAMES_PER_CALL, take, notice)
        pool = Pool(
            events, job, owner, size, Limits(settings.frame_timeout_s), {"num_cpus": 1, "num_gpus": settings.gpus}
        )
        try:
            pool.submit(None, range(len(job.frames)))
            events.run_until(lambda: not owner.left)
        finally:
            pool.close()
