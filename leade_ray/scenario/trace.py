"""What happened in a batch of runs: all that oracles may see, exactly as it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from leade_ray.arrays import Floats, Ints, Rows, offsets, ragged_indices, record, rows
from leade_ray.compiled import inlined
from leade_ray.scenario.batch import NONE, ScenarioBatch

STEP_S = 0.1
STEPS_PER_S = 10
# Values are rounded to power-of-two grids, which floats hold exactly and zstd packs well.
POSITION_GRID, ANGLE_GRID, RATE_GRID = 512.0, 2048.0, 128.0


class Status(StrEnum):
    OK = "ok"
    DRIVER_ERROR = "driver_error"
    SIMULATOR_ERROR = "simulator_error"
    TIMEOUT = "timeout"


ENDING_NAMES = ("failed", "arrived", "contact", "time_limit", "stop_trigger")
FAILED, ARRIVED, CONTACT, TIME_LIMIT, STOP_TRIGGER = range(5)
RUNNING = -1
ARRIVAL_M = 2.0

RUN = record(contact_t_s="f8", contact_actor="i4", steps="i4", status="i4", ending="i4")


class Motion(NamedTuple):
    """One row per actor and step: scenario by scenario, within that actor by actor."""

    x_m: Floats
    y_m: Floats
    heading_rad: NDArray[np.float32]
    speed_mps: NDArray[np.float32]

    @staticmethod
    def empty(count: int) -> "Motion":
        return Motion(np.empty(count), np.empty(count), np.empty(count, np.float32), np.empty(count, np.float32))


class Controls(NamedTuple):
    """One row per step: the ego's commands, and the lights as `environment.lights_at` packs them."""

    accel_mps2: NDArray[np.float32]
    steer_rad: NDArray[np.float32]
    lights: NDArray[np.int32]

    @staticmethod
    def empty(count: int) -> "Controls":
        return Controls(np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.int32))


@inlined
def on_grid(value: Any, grid: float) -> Any:
    return np.rint(value * grid) / grid + 0.0  # adding zero turns -0.0, which would hash differently, into 0.0


class Note(NamedTuple):
    """Something that a driver said about one step, such as its planned trajectory. Kept for findings."""

    t_s: float
    name: str
    value: Any  # anything that JSON can hold


@dataclass(frozen=True, eq=False)
class Traces:
    batch: ScenarioBatch
    runs: Rows
    motion: Motion
    controls: Controls
    details: dict[int, str] = field(default_factory=dict)  # why a run failed, by scenario id
    notes: dict[int, list[Note]] = field(default_factory=dict)  # by scenario id

    def __len__(self) -> int:
        return len(self.runs)

    @cached_property
    def row_counts(self) -> Ints:
        return self.runs["steps"].astype(np.int64) * self.batch.scenes["actor_count"]

    def hashes(self) -> list[str]:
        row, step = offsets(self.row_counts).tolist(), offsets(self.runs["steps"]).tolist()
        motion, controls = [column.data for column in self.motion], [column.data for column in self.controls]
        hashes = []
        for i in range(len(self)):
            digest = xxhash.xxh3_64()
            for column in motion:
                digest.update(column[row[i] : row[i + 1]])
            for column in controls:
                digest.update(column[step[i] : step[i + 1]])
            hashes.append(digest.hexdigest())
        return hashes

    def take(self, indices: Sequence[int] | Ints) -> Self:
        chosen = np.asarray(indices, np.int64)
        kept_rows, kept_steps = ragged_indices(self.row_counts, chosen), ragged_indices(self.runs["steps"], chosen)
        batch = self.batch.take(chosen)
        ids = batch.ids.tolist()
        return type(self)(
            batch,
            self.runs[chosen],
            Motion._make(column[kept_rows] for column in self.motion),
            Controls._make(column[kept_steps] for column in self.controls),
            {key: self.details[key] for key in ids if key in self.details},
            {key: self.notes[key] for key in ids if key in self.notes},
        )

    @classmethod
    def concat(cls, parts: Sequence["Traces"]) -> Self:
        return cls(
            ScenarioBatch.concat([part.batch for part in parts]),
            np.concatenate([part.runs for part in parts], dtype=RUN).view(np.recarray),
            Motion._make(map(np.concatenate, zip(*(part.motion for part in parts), strict=True))),
            Controls._make(map(np.concatenate, zip(*(part.controls for part in parts), strict=True))),
            {key: detail for part in parts for key, detail in part.details.items()},
            {key: notes for part in parts for key, notes in part.notes.items()},
        )

    @classmethod
    def failed(cls, batch: ScenarioBatch, status: Status | str, detail: str) -> Self:
        """Runs that gave no trace."""
        runs = rows(len(batch), RUN)
        runs.status, runs.ending, runs.contact_actor = list(Status).index(Status(status)), FAILED, NONE
        return cls(batch, runs, Motion.empty(0), Controls.empty(0), dict.fromkeys(batch.ids.tolist(), detail))
