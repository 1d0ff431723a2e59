"""The actors that islands live on. An island holds nothing that the store cannot give again."""

import pickle
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayTaskError

from leade_ray.actors.events import Events
from leade_ray.actors.parcels import pack, unpack
from leade_ray.actors.worker import last_line, this_node
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.search.archive import Archive
from leade_ray.search.plans import Plan, new_archive, new_island
from leade_ray.storage.folder import Folder
from leade_ray.storage.history import History, packed, unpacked

MAX_LOSSES_IN_A_ROW = 10
REPLAYS_PER_WAIT = 16


class Ask(NamedTuple):
    """All that decides a block. Bytes pass through Ray cheaply, and unpack to arrays that can be written to."""

    block: int
    outcomes: bytes | None
    archive: bytes
    is_wanted: bool  # else the block is made only to bring its island up to date


@ray.remote(num_cpus=0, enable_task_events=False)  # type: ignore[call-overload]
class _SearchActor:
    def __init__(self, packed_plan: bytes) -> None:
        self._plan = unpack(packed_plan)
        self._islands: dict[int, Any] = {}

    @ray.method(num_returns=2)
    def advance(self, asks: list[Any]) -> tuple[Any, None]:
        """Consecutive blocks as one packed batch, which only a rig fetches, and a receipt for the coordinator."""
        batches = [self._advance(*ask[:-1]) for ask in asks]
        if not any(ask[-1] for ask in asks):
            return None, None
        return pack(batches[0] if len(batches) == 1 else batches[0].concat(batches)), None

    def _advance(self, block: int, outcomes: bytes | None, archive: bytes) -> Any:
        index = block % self._plan.islands
        if outcomes is None:
            self._islands[index] = new_island(self._plan, index)
        told = None if outcomes is None else unpacked(outcomes)
        return self._islands[index].advance(block, told, pickle.loads(archive))


@dataclass(eq=False)
class _Host:
    actor: Any
    is_rebuilding: bool = False


class Searchers:
    """Calls `on_batch(blocks, ref)` when blocks have been made, and again if they have had to be made anew."""

    def __init__(
        self, events: Events, plan: Plan, folder: Folder, count: int, on_batch: Callable[[list[int], Any], None]
    ) -> None:
        self._events, self._plan, self._folder, self._on_batch = events, plan, folder, on_batch
        self._packed_plan = ray.put(pack(plan))
        self._hosts = [self._new_host(number) for number in range(min(count, plan.islands))]
        self._homes = [self._hosts[island * len(self._hosts) // plan.islands] for island in range(plan.islands)]
        self._latest: dict[int, Ask] = {}  # by island, which has one block out at a time
        self._awaited: set[int] = set()  # blocks that are being made
        self._losses = 0

    def ask(self, asks: Sequence[Ask]) -> None:
        """For consecutive blocks."""
        self._latest.update((ask.block % self._plan.islands, ask) for ask in asks)
        for host, its_asks in groupby(asks, self._home):
            if not host.is_rebuilding:
                self._send(host, list(its_asks))

    def remake(self, block: int) -> None:
        host = self._homes[block % self._plan.islands]
        if not host.is_rebuilding and block not in self._awaited:
            self._replace(host, "a batch was lost")

    def grow_to(self, count: int) -> None:
        """New actors take islands from the fullest."""
        added = [self._new_host(number) for number in range(len(self._hosts), min(count, self._plan.islands))]
        self._hosts += added
        for host in added:
            for _ in range(len(self._homes) // len(self._hosts)):
                self._homes[self._homes.index(max(self._hosts, key=self._homes.count))] = host
        for host in added:
            self._continue(self._rebuilding(host))

    def close(self) -> None:
        for host in self._hosts:
            ray.kill(host.actor)

    def _new_host(self, number: int) -> _Host:
        """The first, which is all that slow rigs need, stays where no vanishing node can force a replay."""
        place = "SPREAD" if number else this_node()
        return _Host(_SearchActor.options(scheduling_strategy=place).remote(self._packed_plan))  # type: ignore[attr-defined]

    def _home(self, ask: Ask) -> _Host:
        return self._homes[ask.block % self._plan.islands]

    def _send(self, host: _Host, asks: list[Ask]) -> None:
        self._awaited.update(ask.block for ask in asks)
        batch, receipt = host.actor.advance.remote(list(map(list, asks)))
        self._events.when(receipt, partial(self._made, host, asks, batch))

    def _made(self, host: _Host, asks: list[Ask], batch: Any, reply: Future[Any]) -> None:
        blocks = [ask.block for ask in asks if self._home(ask) is host]
        if blocks and self._went_well(host, reply):
            self._losses = 0
            self._awaited.difference_update(blocks)
            self._on_batch(blocks, batch)

    def _went_well(self, host: _Host, reply: Future[Any]) -> bool:
        error = reply.exception()
        if isinstance(error, RayTaskError):  # search is deterministic, so another try would end the same
            if isinstance(error.cause, InputError):
                raise InputError(str(error.cause))
            raise InfrastructureError(f"the search failed: {last_line(error)}") from error
        if error:
            self._replace(host, last_line("".join(traceback.format_exception_only(error))))
        return error is None

    def _replace(self, lost: _Host, cause: str) -> None:
        self._losses += 1
        if self._losses >= MAX_LOSSES_IN_A_ROW:
            raise InfrastructureError(f"the search actors keep dying: {cause}")
        ray.kill(lost.actor)
        number = self._hosts.index(lost)
        host = self._hosts[number] = self._new_host(number)
        self._homes = [host if home is lost else home for home in self._homes]
        self._continue(self._rebuilding(host))

    def _continue(self, steps: Iterator[tuple[_Host, Any]]) -> None:
        for host, receipt in steps:
            self._events.when(receipt, partial(self._replayed, host, steps))
            return

    def _replayed(self, host: _Host, steps: Iterator[tuple[_Host, Any]], reply: Future[Any]) -> None:
        if self._went_well(host, reply):
            self._continue(steps)

    def _rebuilding(self, host: _Host) -> Iterator[tuple[_Host, Any]]:
        """Replays the host's islands, pausing at each receipt that it yields while the campaign carries on."""
        host.is_rebuilding = True
        islands = self._plan.islands
        goals = {island: ask for island, ask in self._latest.items() if self._homes[island] is host}
        history, archive, outcomes = History(self._folder), new_archive(self._plan), None
        replays = 0
        for block in range(max((ask.block for ask in goals.values()), default=0)):
            if block >= islands:
                outcomes = history.next_before((block - islands + 1) * self._plan.block_size)
                archive.fold(outcomes)
            if (goal := goals.get(block % islands)) and block < goal.block:
                _, receipt = host.actor.advance.remote([list(new_ask(block, outcomes, archive, False))])
                replays += 1
                if replays % REPLAYS_PER_WAIT == 0:
                    yield host, receipt
        host.is_rebuilding = False
        for island, goal in goals.items():
            if self._homes[island] is host:
                if self._latest[island] is not goal:  # its batch was already out, and has come back meanwhile
                    host.actor.advance.remote([list(goal._replace(is_wanted=False))])
                self._send(host, [self._latest[island]])


def new_ask(block: int, outcomes: Any, archive: Archive, is_wanted: bool) -> Ask:
    told = None if outcomes is None else packed(outcomes)
    return Ask(block, told, pickle.dumps(archive, pickle.HIGHEST_PROTOCOL), is_wanted)
