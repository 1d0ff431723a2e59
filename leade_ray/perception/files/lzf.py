"""Decodes LZF, in which a control byte starts either a run of literals or a copy of earlier output."""

from typing import Any

import numpy as np

from leade_ray.compiled import kernel


def unpacked(packed: bytes, size: int) -> Any:
    """None unless the data decodes to exactly `size` bytes."""
    plain = np.empty(size, np.uint8)
    return plain if _decode(np.frombuffer(packed, np.uint8), plain) else None


@kernel
def _decode(packed: Any, plain: Any) -> bool:
    read: Any = 0
    written: Any = 0
    while read < len(packed):
        control = np.int64(packed[read])
        kind = control >> 5
        step = control + 2 if kind == 0 else 3 if kind == 7 else 2
        if read + step > len(packed):
            return False
        length = control + 1 if kind == 0 else kind + 2 + (np.int64(packed[read + 1]) if kind == 7 else 0)
        back = 0 if kind == 0 else ((control & 31) << 8) + np.int64(packed[read + step - 1]) + 1
        if written + length > len(plain) or back > written:
            return False
        for i in range(length):
            plain[written + i] = plain[written + i - back] if kind else packed[read + 1 + i]
        read, written = read + step, written + length
    return written == len(plain)
