"""What search was told, read back from a store in order of id and in constant memory."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from leade_ray.arrays import Rows
from leade_ray.scenario.trace import Status
from leade_ray.storage import journal
from leade_ray.storage.folder import Folder, StoreError
from leade_ray.storage.manifest import digest
from leade_ray.storage.schemas import SCHEMAS
from leade_ray.storage.shards import COMMIT_TABLE, Shard, read_file, shards_in
from leade_ray.storage.tables import OUTCOME_COLUMNS, outcomes_of

TALLY = "tally.json"
FILES_AT_ONCE = 16  # hides an object store's latency
OUTCOME = outcomes_of(SCHEMAS[COMMIT_TABLE].empty_table()).dtype
FEEDBACK_AT = OUTCOME.fields["feedback"][1]
OK = list(Status).index(Status.OK)


def packed(outcomes: Rows) -> bytes:
    """Feedback, which is two thirds of a row, is left out if there is none. The last byte says whether it was."""
    rows = np.ascontiguousarray(outcomes).view(np.uint8, np.ndarray).reshape(-1, OUTCOME.itemsize)
    has_feedback = bool(rows[:, FEEDBACK_AT:].any())
    return (rows if has_feedback else rows[:, :FEEDBACK_AT]).tobytes() + bytes([has_feedback])


def unpacked(data: bytes) -> Rows:
    sent = np.frombuffer(data, np.uint8)[:-1].reshape(-1, OUTCOME.itemsize if data[-1] else FEEDBACK_AT)
    rows = np.zeros((len(sent), OUTCOME.itemsize), np.uint8)
    rows[:, : sent.shape[1]] = sent
    return rows.reshape(-1).view(OUTCOME, np.recarray)


def in_order(parts: Sequence[Rows]) -> Rows:
    """One array sorted by id. An entry that was read both before and after it was sealed counts once."""
    outcomes = np.frombuffer(b"".join(part.tobytes() for part in parts), OUTCOME).view(np.recarray)
    return outcomes[np.unique(outcomes["scenario_id"], return_index=True)[1]]


class History:
    """The store as it is at construction, the journal included."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        # The journal first: an entry that is sealed meanwhile is then found in its shard.
        entries = filter(None, (journal.read(folder, entry) for entry in journal.entries(folder)))
        self._held = in_order([outcomes_of(tables[COMMIT_TABLE]) for tables in entries])
        self._unread = deque(shards_in(folder, COMMIT_TABLE))

    def next_before(self, stop_id: int) -> Rows:
        """The outcomes below `stop_id` that have not been returned yet."""
        while self._unread and self._unread[0].first_id < stop_id:
            group = [self._unread.popleft() for _ in range(min(FILES_AT_ONCE, len(self._unread)))]
            with ThreadPoolExecutor(1 if self._folder.is_local else FILES_AT_ONCE) as readers:
                rows = pa.concat_tables(readers.map(self._read, group))
            self._held = in_order([self._held, outcomes_of(rows)])
        if not len(self._held):  # as for every block of a fresh campaign
            return self._held
        count = np.searchsorted(self._held["scenario_id"], stop_id)
        taken, self._held = self._held[:count], self._held[count:]
        return taken

    def __iter__(self) -> Iterator[Rows]:
        while self._unread:
            yield self.next_before(self._unread[0].first_id + 1)
        yield self.next_before(np.iinfo(np.int64).max)

    def _read(self, shard: Shard) -> pa.Table:
        return read_file(self._folder, shard.file(COMMIT_TABLE), list(OUTCOME_COLUMNS))


@dataclass
class Tally:
    scenarios: int = 0
    failed: int = 0
    findings: int = 0
    finding_types: set[int] = field(default_factory=set)

    def add(self, outcomes: Rows) -> int:
        """Returns how many of these failed."""
        plain = outcomes.view(np.ndarray)
        failed = int(np.count_nonzero(plain["status"] != OK))
        found = [code for code in plain["finding"].tolist() if code >= 0]
        self.scenarios += len(plain)
        self.failed += failed
        self.findings += len(found)
        self.finding_types.update(found)
        return failed


def tally_of(folder: Folder, stop_id: float = np.inf) -> tuple[Tally, int]:
    """The whole store's tally, and how many of its ids are below `stop_id`."""
    found = shards_in(folder, COMMIT_TABLE)
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        saved = json.loads(folder.read(TALLY) or b"")
        if saved["shards"] == _digest(folder) and all(shard.last_id < stop_id for shard in found):
            scenarios, failed, findings = map(int, saved["counts"])
            if not journal.entries(folder):
                return Tally(scenarios, failed, findings, set(saved["finding_types"])), scenarios
    tally, below = Tally(), 0
    for outcomes in History(folder):
        tally.add(outcomes)
        below += int(np.count_nonzero(outcomes["scenario_id"] < stop_id))
    return tally, below


def save_tally(folder: Folder, tally: Tally) -> None:
    """Spares `tally_of` from opening every shard, for as long as they stay the same."""
    with suppress(StoreError):
        saved = {
            "shards": _digest(folder),
            "counts": [tally.scenarios, tally.failed, tally.findings],
            "finding_types": sorted(tally.finding_types),
        }
        folder.write(TALLY, json.dumps(saved).encode())


def _digest(folder: Folder) -> str:
    """With sizes, so that a file cut short by a failed copy is opened, and reported."""
    return digest(repr(sorted(folder.sizes(COMMIT_TABLE).items())).encode())
