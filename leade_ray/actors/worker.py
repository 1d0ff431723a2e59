"""The actor that a pool runs its job in, and what a job must offer."""

import traceback
from typing import Any, NamedTuple, Protocol

import psutil
import pyarrow as pa
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from leade_ray.actors.parcels import unpack
from leade_ray.errors import InfrastructureError, InputError

MAX_DETAIL_CHARS = 4000


class Failure(NamedTuple):
    kind: str  # crash, hang or exception
    detail: str


class Job(Protocol):
    """Work on numbered items. Each worker gets its own copy, by pickle."""

    def open(self, slot: int, name: str) -> None:
        """`slot` is a small number that no other live worker has. `name`, RANDOM_at_NODE, is this worker's for ever."""

    def run(self, payload: Any, items: range) -> Any:
        """An InfrastructureError or InputError ends the pool's work. Any other exception counts against the items,
        and the job is closed and opened again.
        """

    def give_up(self, payload: Any, items: range, failure: Failure) -> Any:
        """Takes the place of `run` for one item that keeps failing on its own."""

    def close(self) -> None: ...


@ray.remote(enable_task_events=False)  # type: ignore[call-overload]
class Worker:
    """Replies are [result, error, resident bytes]: Ray packs a list faster than a tuple.

    An error is a Failure, or an exception to raise.
    """

    def __init__(self) -> None:
        pa.set_cpu_count(1)
        pa.set_io_thread_count(1)
        self._process = psutil.Process()

    def node(self) -> list[str]:
        return [ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address()]

    def open(self, packed_job: bytes, slot: int, name: str) -> list[Any]:
        self._job: Job = unpack(packed_job)
        return self._reply(self._job.open, slot, name)

    def run(self, payload: Any, start: int, stop: int) -> list[Any]:
        return self._reply(self._job.run, payload, range(start, stop))

    def give_up(self, payload: Any, start: int, stop: int, failure: Failure) -> list[Any]:
        return self._reply(self._job.give_up, payload, range(start, stop), failure)

    def close(self) -> None:
        self._job.close()

    def _reply(self, method: Any, *arguments: Any) -> list[Any]:
        try:
            return [method(*arguments), None, self._process.memory_info().rss]
        except (InfrastructureError, InputError) as error:
            return [None, error, 0]
        except Exception:
            return [None, Failure("exception", traceback.format_exc()[-MAX_DETAIL_CHARS:]), 0]


@ray.remote(num_cpus=0, max_retries=0)
def answer() -> None:
    """Shows that a node is alive."""


def this_node() -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)


def last_line(text: object) -> str:
    """The cause, from a traceback."""
    return (str(text).strip().splitlines() or [""])[-1][:300]
