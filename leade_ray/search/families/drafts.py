"""What passes between a search of families and its rigs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Floats, Ints, Rows, record
from leade_ray.scenario.batch import NONE
from leade_ray.verdict.outcome import FEEDBACK

FRAMES = 125  # into which a fuzzed run is cut, as in FuzzScene
GENE_LEVELS = 255  # of a mutant's genes, which a byte then holds
# What the `feedback` of a family's outcome holds. `robustness` is NaN without assertions; the last two are for fuzzing.
HINT = record(robustness="f8", family="i4", failed_frames=("u1", (FRAMES + 7) // 8), genes=("u1", 96))


class Draft(NamedTuple):
    """A scenario to be. All but `genome` and `scenario_id` are stored as they are; `requirement` is the family."""

    requirement: int
    genome: Floats
    scenario_id: int = NONE
    parent_a: int = NONE
    parent_b: int = NONE
    population: int = NONE
    generation: int = 0
    elite_k: int = 0


@dataclass(frozen=True)
class Drafts:
    """Travels as a `ScenarioBatch` does."""

    items: list[Draft]

    def __len__(self) -> int:
        return len(self.items)

    @property
    def ids(self) -> Ints:
        return np.array([draft.scenario_id for draft in self.items], np.int64)

    def take(self, indices: Sequence[int]) -> "Drafts":
        return Drafts([self.items[index] for index in indices])

    @staticmethod
    def concat(parts: Sequence["Drafts"]) -> "Drafts":
        return Drafts([draft for part in parts for draft in part.items])


def as_feedback(hints: Rows) -> list[bytes]:
    return [hint.tobytes().ljust(FEEDBACK.itemsize, b"\0") for hint in np.asarray(hints)]


def hints_of(outcomes: Rows) -> Rows:
    packed = np.frombuffer(np.asarray(outcomes)["feedback"].tobytes(), np.uint8).reshape(-1, FEEDBACK.itemsize)
    return np.frombuffer(packed[:, : HINT.itemsize].tobytes(), HINT)
