"""What a driver said during a run. Most runs are no finding, so it is put into form only when it is read."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.scenario.trace import STEPS_PER_S, Note

TRAJECTORY = "trajectory"
COLUMNS = ("t_s", "x_m", "y_m", "speed_mps")
KEPT_POINTS = 30
STEPS_PER_KEPT_TRAJECTORY, LAST_STEPS_KEPT = 5, 20
_UNCHANGING = frozenset({float, int, str, bool, type(None)})


class NoteLog(Sequence[Note]):
    def __init__(self) -> None:
        self._debug: list[tuple[int, dict[str, Any]]] = []
        self._trajectories: list[tuple[int, Floats]] = []

    def add_debug(self, step: int, debug: Mapping[str, Any]) -> None:
        if not isinstance(debug, dict | Mapping):
            raise TypeError(f"debug must be a dict of named values, not {type(debug).__name__}")
        is_flat = _UNCHANGING.issuperset(map(type, debug.values()))
        self._debug.append((step, dict(debug) if is_flat else plain(debug)))

    def add_trajectory(self, step: int, points: Floats) -> None:
        self._trajectories.append((step, points))
        if len(self._trajectories) > LAST_STEPS_KEPT:
            old_step, _ = self._trajectories[-LAST_STEPS_KEPT - 1]
            if old_step % STEPS_PER_KEPT_TRAJECTORY:
                del self._trajectories[-LAST_STEPS_KEPT - 1]

    def __bool__(self) -> bool:
        return bool(self._debug or self._trajectories)

    def __len__(self) -> int:
        return len(self._notes)

    def __getitem__(self, index: Any) -> Any:
        return self._notes[index]

    @cached_property
    def _notes(self) -> list[Note]:
        notes = [Note(step / STEPS_PER_S, TRAJECTORY, _thinned(points)) for step, points in self._trajectories]
        notes += [Note(step / STEPS_PER_S, *item) for step, debug in self._debug for item in plain(debug).items()]
        return sorted(notes, key=lambda note: note.t_s)


def plain(value: Any) -> Any:
    """A copy that strict JSON can hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if type(value) in _UNCHANGING else str(value)


def _thinned(points: Floats) -> dict[str, list[float]]:
    count = points.shape[1]
    kept = np.linspace(0, count - 1, min(count, KEPT_POINTS)).round().astype(int)
    return dict(zip(COLUMNS, points[:, kept].round(2).tolist(), strict=True))
