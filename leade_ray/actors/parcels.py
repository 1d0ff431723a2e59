"""Values in transit, as compressed bytes.

Most blocks then fit in Ray's own messages. And arrays arrive writable: those that Ray shares are read-only, for which
numba would compile every kernel again.
"""

import pickle
from typing import Any

import numpy.rec  # noqa: F401  (or cloudpickle cannot find recarray's module, and sends a broken copy of the class)
import pyarrow as pa
from ray import cloudpickle

SIZE_BYTES = 8


def pack(value: Any) -> bytes:
    data = cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(SIZE_BYTES) + pa.compress(data, "lz4", asbytes=True)


def unpack(parcel: bytes) -> Any:
    return pickle.loads(pa.decompress(memoryview(parcel)[SIZE_BYTES:], int.from_bytes(parcel[:SIZE_BYTES]), "lz4"))
