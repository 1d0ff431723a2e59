"""Names for the array types in signatures."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Rows: TypeAlias = Any  # a recarray; mypy cannot see a dtype's fields
Row: TypeAlias = Any  # one record of a recarray


def rows(shape: int | tuple[int, ...], dtype: np.dtype[Any]) -> Rows:
    """Zeroed records whose fields read as attributes, compiled or not."""
    return np.zeros(shape, dtype).view(np.recarray)


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def owned(array: Any) -> Any:
    """Ray hands out read-only arrays, for which numba would compile every kernel a second time."""
    return array if array.flags.writeable and array.flags.aligned else array.copy()


def offsets(counts: Ints) -> NDArray[np.int64]:
    """Where each run of a ragged array starts, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def ragged_indices(counts: Ints, chosen: Ints) -> NDArray[np.int64]:
    """The elements of the chosen runs, in order."""
    kept = offsets(counts[chosen])
    return np.arange(kept[-1]) + np.repeat(offsets(counts)[chosen] - kept[:-1], counts[chosen])
