"""How data travels inside the page. page/data.js undoes each step."""

import base64
import gzip
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from leade_ray.arrays import Floats

LINE_GRID = 100.0  # roads and paths are drawn to the centimetre


def pack(value: Any) -> str:
    """Compressed JSON as base64, which can hold no markup."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def steps(values: Any, grid: float) -> list[Any]:
    """Each value's difference from the one before, in whole grid units, along the last axis."""
    return np.diff(np.rint(np.asarray(values, float) * grid).astype(np.int64), prepend=0).tolist()


def line(points: Floats, origin: Floats) -> list[Any]:
    """From the page's origin, since a canvas holds UTM coordinates only to half a metre."""
    return steps((points - origin).T, LINE_GRID)


def fitted(make: Callable[[int], str], count: int, most_bytes: int) -> str:
    """What `make` gives for `count` items, halved until that fits or none is left."""
    while len((text := make(count)).encode()) > most_bytes and count:
        count //= 2
    return text


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def tail(text: str, most: int) -> str:
    """For logs and tracebacks, whose end says the most."""
    return text if len(text) <= most else f"…{text[1 - most :]}"
