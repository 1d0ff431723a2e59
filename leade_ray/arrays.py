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
