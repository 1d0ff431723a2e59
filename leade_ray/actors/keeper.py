"""The actor beside the coordinator that seals the journal, and publishes for rigs that cannot reach the store."""

import time
from concurrent.futures import Future
from functools import cached_property
from typing import Any

import ray

from leade_ray.actors.events import Events
from leade_ray.actors.worker import last_line, this_node
from leade_ray.storage import journal, shards
from leade_ray.storage.folder import Folder, StoreError
from leade_ray.storage.shards import Shard


@ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)
class _KeeperActor:
    """Every method is safe to repeat, so Ray may retry it."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def admit(self, writer: str) -> None:
        shards.admit(self._folder, writer)

    def publish(self, writer: str, files: dict[str, bytes]) -> None:
        if not self._folder.exists(list(files)[-1]):
            shards.publish(self._folder, writer, files)

    def seal(self, writer: str, entries: list[Shard]) -> None:
        journal.seal(self._folder, writer, entries)


class Keeper:
    """The coordinator's side. A campaign of whole shards on one machine never starts the actor."""

    def __init__(self, events: Events, folder: Folder, writer: str) -> None:
        self._events, self._folder, self._writer = events, folder, writer
        self._entries: list[Shard] = []
        self._scenarios = 0
        self._oldest = 0.0
        events.every(1.0, self._seal_if_due)

    @cached_property
    def actor(self) -> Any:
        return _KeeperActor.options(scheduling_strategy=this_node(), max_concurrency=8).remote(self._folder)  # type: ignore[attr-defined]

    def journaled(self, entry: Shard) -> None:
        if not self._entries:
            self._oldest = time.monotonic()
        self._entries.append(entry)
        self._scenarios += journal.size(entry)
        self._seal_if_due()

    def close(self) -> None:
        if "actor" in vars(self):
            ray.kill(self.actor)

    def _seal_if_due(self) -> None:
        is_old = self._entries and time.monotonic() - self._oldest >= journal.SEAL_AFTER_S
        if is_old or self._scenarios >= journal.SEAL_SCENARIOS:
            self._events.when(self.actor.seal.remote(self._writer, self._entries), _raise_failure)
            self._entries, self._scenarios = [], 0


def awaited(ref: Any) -> None:
    """Waits for a call to the keeper."""
    _raise_failure(ref.future())


def _raise_failure(reply: Future[Any]) -> None:
    if error := reply.exception():
        raise StoreError(last_line(getattr(error, "cause", error)))
