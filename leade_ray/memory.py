"""Keeps each batch's arrays from being fetched afresh from the operating system."""

import numpy as np

LARGEST_ADAPTIVE_BYTES = 32 * 2**20 - 2**16


def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it keeps up to twice as much for reuse. Page faults cost a tenth."""
    np.empty(LARGEST_ADAPTIVE_BYTES, np.uint8)
