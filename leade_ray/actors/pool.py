"""A supervised pool of actors, generic over its job.

Retries happen here and not in Ray, which would reorder them, replay a hang, and fail the innocent calls queued
behind a crash. All `size` actors are asked for at once. Those that do not fit wait in Ray's queue, where the
autoscaler sees them as demand, start as nodes join, and vanish with the coordinator.
"""

import heapq
import itertools
import math
import re
import secrets
import time
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

import ray
from ray.exceptions import ObjectLostError, RaySystemError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from leade_ray.actors.events import Events
from leade_ray.actors.parcels import pack
from leade_ray.actors.worker import Failure, Job, Worker, answer, last_line
from leade_ray.errors import InfrastructureError, InputError

SPLIT_WAYS = 16  # every crash costs a new process, so the culprit among 256 is found in two rounds, not eight
MAX_STRIKES = 6
STRIKES = {"crash": 2, "exception": 3, "hang": 3}  # outside kills look like crashes, so those get a third try
MAX_FAILURES_BEFORE_ANY_RESULT = 8
PATIENCE = 10  # times the slowest pace so far
LATEST_WEIGHT = 0.25
NODE_ANSWER_S = 10.0
CLOSE_S = 30.0


@dataclass(frozen=True)
class Limits:
    item_s: float
    grace_s: float = 5.0  # on top of each call's items
    open_s: float = 1800.0
    calls_per_worker: int = 1  # with 2, a quick worker never waits for the coordinator
    max_growth_bytes: float = math.inf  # of a worker's memory since its first result
    max_items: float = math.inf  # in a worker's life


@dataclass(frozen=True, order=True)
class Task:
    """Older work goes first; within it, suspects go last."""

    age: int
    strikes: int
    start: int
    stop: int
    payload: Any = field(compare=False)
    given_up: Failure | None = field(default=None, compare=False)

    @property
    def items(self) -> range:
        return range(self.start, self.stop)


class Owner(Protocol):
    def call_size(self, workers: int) -> int:
        """The most items to put in one call."""

    def finished(self, task: Task, result: Any) -> None: ...

    def salvage(self, worker_name: str, tasks: Sequence[Task]) -> dict[Task, Any]:
        """A worker is gone. Returns the results of those of its tasks that took effect all the same."""

    def payload_lost(self, task: Task) -> None:
        """The task's payload went with a node. The pool has dropped the task."""

    def notice(self, text: str) -> None: ...


@dataclass(eq=False)
class _Seat:
    """One actor's life."""

    slot: int
    actor: Any
    name: str = field(default_factory=lambda: secrets.token_hex(5))
    node: str | None = None
    tasks: deque[Task] = field(default_factory=deque)
    began: float = 0.0
    deadline: float = math.inf
    items_done: int = 0
    first_bytes: int = 0
    is_open: bool = False
    is_retiring: bool = False
    must_reopen: bool = False
    is_gone: bool = False


class Pool:
    """`resources` are Ray's actor options: num_cpus, num_gpus and resources."""

    def __init__(
        self, events: Events, job: Job, owner: Owner, size: int, limits: Limits, resources: dict[str, Any]
    ) -> None:
        self.workers = 0  # open for work
        self.running = 0  # tasks on workers
        self.lost_workers = 0
        self.item_s = 0.0  # what an item has taken lately
        self.is_paused = False
        self._events, self._owner, self._limits = events, owner, limits
        self._job = ray.put(pack(job))
        self._actor_class = Worker.options(**resources)  # type: ignore[attr-defined]
        self._own_node = ray.get_runtime_context().get_node_id()
        self._seats: dict[int, _Seat] = {}
        self._free: list[dict[_Seat, None]] = [{} for _ in range(limits.calls_per_worker)]  # by tasks held
        self._waiting: list[Task] = []
        self._ages = itertools.count()
        self._open_strikes: Counter[int] = Counter()
        self._slowest_item_s = 0.0  # as a mean over one call
        self._lone_failures = 0
        self._has_worked = False
        self._is_closed = False
        for slot in range(size):
            self._start(slot)
        events.every(1.0, self._end_overdue)

    @property
    def busy_workers(self) -> int:
        return self.workers - len(self._free[0])

    def submit(self, payload: Any, items: range) -> None:
        """`payload` may be an object ref, which reaches the job as its value."""
        heapq.heappush(self._waiting, Task(next(self._ages), 0, items.start, items.stop, payload))
        self._dispatch()

    def close(self) -> None:
        self._is_closed = self.is_paused = True
        try:
            closing = [seat.actor.close.remote() for seat in self._seats.values() if seat.is_open and not seat.tasks]
            if closing:
                ray.wait(closing, num_returns=len(closing), timeout=CLOSE_S)
        finally:
            for seat in self._seats.values():
                seat.is_gone = True
                ray.kill(seat.actor)

    def _start(self, slot: int) -> None:
        if not self._is_closed:
            seat = self._seats[slot] = _Seat(slot, self._actor_class.remote())
            self._call(seat, seat.actor.node.remote(), self._placed)

    def _call(self, seat: _Seat, ref: Any, then: Any) -> None:
        def replied(reply: Future[Any]) -> None:
            if seat.is_gone:
                return
            if (error := reply.exception()) is None:
                then(seat, reply.result())
            elif seat.tasks and isinstance(error, RayTaskError | ObjectLostError | RaySystemError):
                self._end(seat, None, is_payload_lost=True)  # the job's own exceptions come back as values
            else:
                self._end(seat, Failure("crash", _cause_of_death(error)))

        self._events.when(ref, replied)

    def _placed(self, seat: _Seat, reply: list[str]) -> None:
        seat.node, address = reply
        seat.name += "_at_" + re.sub(r"\W", "_", address)
        self._open(seat)

    def _open(self, seat: _Seat) -> None:
        seat.deadline = time.monotonic() + self._limits.open_s
        self._call(seat, seat.actor.open.remote(self._job, seat.slot, seat.name), self._opened)

    def _opened(self, seat: _Seat, reply: list[Any]) -> None:
        error = reply[1]
        if isinstance(error, InputError):
            raise error
        if error:
            return self._end(seat, Failure("exception", error.detail if isinstance(error, Failure) else str(error)))
        seat.is_open = True
        self.workers += 1
        del self._open_strikes[seat.slot]
        self._carry_on(seat)
        self._dispatch()

    def _dispatch(self) -> None:
        while self._waiting and not self.is_paused and (free := next(filter(None, self._free), None)):
            seat = next(iter(free))
            task = heapq.heappop(self._waiting)
            calls = math.ceil(len(task.items) / self._owner.call_size(self.workers))
            if calls > 1:
                cut = task.start + math.ceil(len(task.items) / calls)
                heapq.heappush(self._waiting, replace(task, start=cut))
                task = replace(task, stop=cut)
            if task.given_up:
                ref = seat.actor.give_up.remote(task.payload, task.start, task.stop, task.given_up)
            else:
                ref = seat.actor.run.remote(task.payload, task.start, task.stop)
            seat.tasks.append(task)
            self.running += 1
            self._call(seat, ref, self._ran)
            if len(seat.tasks) == 1:
                self._carry_on(seat)
            else:
                self._offer(seat)

    def _ran(self, seat: _Seat, reply: list[Any]) -> None:
        result, error, resident_bytes = reply
        task = seat.tasks.popleft()
        self.running -= 1
        if isinstance(error, Exception):
            raise error
        item_s = (time.monotonic() - seat.began) / len(task.items)
        self._slowest_item_s = max(self._slowest_item_s, item_s)
        self.item_s += (item_s - self.item_s) * (LATEST_WEIGHT if self.item_s else 1)
        seat.items_done += len(task.items)
        seat.first_bytes = seat.first_bytes or resident_bytes
        has_leaked = resident_bytes - seat.first_bytes > self._limits.max_growth_bytes
        seat.is_retiring |= has_leaked or seat.items_done >= self._limits.max_items
        was_sound = not seat.must_reopen
        seat.must_reopen |= error is not None  # or a worker with a dead endpoint would fail every item in turn
        self._carry_on(seat)
        if error:
            if was_sound:
                self._blame(task, error)
            else:
                heapq.heappush(self._waiting, task)
        self._dispatch()
        if not error:
            self._has_worked |= not task.given_up
            self._owner.finished(task, result)

    def _carry_on(self, seat: _Seat) -> None:
        """The worker has just begun whatever is first in its queue."""
        self._offer(seat)
        if seat.tasks:
            seat.began = time.monotonic()
            seat.deadline = seat.began + self._allowed_s(len(seat.tasks[0].items))
        elif seat.is_retiring or seat.must_reopen:
            seat.deadline = time.monotonic() + CLOSE_S
            self._call(seat, seat.actor.close.remote(), self._closed)
        else:
            seat.deadline = math.inf

    def _allowed_s(self, items: int) -> float:
        """A large call is cut short well before all of its items' deadlines, since that only splits it."""
        item_s = self._limits.item_s
        return self._limits.grace_s + min(items * item_s, 2 * item_s + PATIENCE * items * self._slowest_item_s)

    def _closed(self, seat: _Seat, _: None) -> None:
        if seat.is_retiring:
            return self._end(seat, None)
        seat.is_open = seat.must_reopen = False
        self.workers -= 1
        self._open(seat)

    def _offer(self, seat: _Seat) -> None:
        for free in self._free:
            free.pop(seat, None)
        holds_suspect = any(task.strikes for task in seat.tasks)  # nothing may share its fate, or cause it
        is_leaving = seat.is_gone or seat.is_retiring or seat.must_reopen
        if len(seat.tasks) < len(self._free) and not is_leaving and not holds_suspect:
            self._free[len(seat.tasks)][seat] = None

    def _end_overdue(self) -> None:
        now = time.monotonic()
        for seat in [seat for seat in self._seats.values() if seat.deadline < now and not seat.is_gone]:
            allowed_s = self._limits.item_s if seat.is_open else self._limits.open_s
            self._end(seat, Failure("hang", f"no answer within {allowed_s:g} s"))

    def _end(self, seat: _Seat, failure: Failure | None, is_payload_lost: bool = False) -> None:
        seat.is_gone = True
        self._offer(seat)
        ray.kill(seat.actor)
        del self._seats[seat.slot]
        if not seat.is_open:
            assert failure
            return self._start_again(seat.slot, failure)
        self.workers -= 1
        self.running -= len(seat.tasks)
        self.lost_workers += failure is not None
        self._start(seat.slot)
        salvaged = self._owner.salvage(seat.name, seat.tasks)
        for position, task in enumerate(seat.tasks):
            if task in salvaged:
                self._owner.finished(task, salvaged[task])
            elif position == 0 and is_payload_lost:
                self._owner.payload_lost(task)
            elif position == 0 and failure and not self.is_paused:
                self._blame_unless_node_lost(task, failure, seat.node)
            else:
                heapq.heappush(self._waiting, task)
        self._dispatch()

    def _start_again(self, slot: int, failure: Failure) -> None:
        self._open_strikes[slot] += 1 if failure.kind == "crash" else 2
        strikes = self._open_strikes[slot]
        has_hope = any(seat.node and not self._open_strikes[seat.slot] for seat in self._seats.values())
        if strikes >= MAX_STRIKES and not has_hope:
            raise _fatal("no worker can start", failure)
        if strikes == 2:
            self._owner.notice(f"Worker {slot} did not start, and will be tried again: {last_line(failure.detail)}")
        self._events.after(min(60.0, 0.1 * 2 ** min(strikes, 10)), partial(self._start, slot))

    def _blame_unless_node_lost(self, task: Task, failure: Failure, node: Any) -> None:
        if node == self._own_node or len(task.items) > 1:  # being split is no blame
            return self._blame(task, failure)
        undecided = [task]

        def decide(is_node_alive: bool) -> None:
            if undecided:
                if is_node_alive:
                    self._blame(task, failure)
                else:
                    heapq.heappush(self._waiting, task)
                undecided.clear()
                self._dispatch()

        # Ray itself takes up to half a minute to call a node dead.
        probe = answer.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)).remote()
        self._events.when(probe, lambda reply: decide(reply.exception() is None))
        self._events.after(NODE_ANSWER_S, partial(decide, False))

    def _blame(self, task: Task, failure: Failure) -> None:
        if len(task.items) > 1:
            step = math.ceil(len(task.items) / SPLIT_WAYS)
            for start in task.items[::step]:
                heapq.heappush(self._waiting, replace(task, start=start, stop=min(start + step, task.stop)))
            return
        self._lone_failures += task.strikes == 0
        if not self._has_worked and self._lone_failures >= MAX_FAILURES_BEFORE_ANY_RESULT:
            raise _fatal("every run fails", failure)
        strikes = task.strikes + STRIKES[failure.kind]
        if strikes >= 2 * MAX_STRIKES:
            raise _fatal(f"the failure of item {task.start} cannot be stored", failure)
        given_up = task.given_up or (failure if strikes >= MAX_STRIKES else None)
        heapq.heappush(self._waiting, replace(task, strikes=strikes, given_up=given_up))


def _fatal(what: str, failure: Failure) -> InfrastructureError:
    """One line for the terminal; Python shows the worker's traceback too."""
    error = InfrastructureError(f"{what}: {last_line(failure.detail)}")
    error.add_note(failure.detail)
    return error


def _cause_of_death(error: BaseException) -> str:
    """Ray's own text for a death names processes and addresses, which differ from run to run."""
    if isinstance(error, ray.exceptions.OutOfMemoryError) or "low on memory" in str(error):
        return "its process ran out of memory"
    return str(error) if "Traceback" in str(error) else "its process died"
