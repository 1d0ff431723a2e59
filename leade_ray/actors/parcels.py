"""Blocks in transit. Compressed, most fit in Ray's own messages and so bypass its object store."""

import pickle
from typing import Any

import pyarrow as pa

SIZE_BYTES = 8


def pack(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(SIZE_BYTES) + pa.compress(data, "lz4", asbytes=True)


def unpack(parcel: bytes) -> Any:
    return pickle.loads(pa.decompress(memoryview(parcel)[SIZE_BYTES:], int.from_bytes(parcel[:SIZE_BYTES]), "lz4"))
