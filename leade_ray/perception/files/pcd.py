"""The Point Cloud Library's format, in all three of its encodings. Faults are raised as ValueError."""

import io
import re
import warnings
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from leade_ray.perception.frames import Cloud

MAX_HEADER_BYTES = 65_536
INTENSITY_NAMES = ("intensity", "i", "reflectivity", "reflectance", "remission")
COLOUR_NAMES = ("rgb", "rgba")  # Open3D keeps no intensity, so OPV2V and V2V4Real put it in the red channel
TYPES = {"f4", "f8", *(kind + size for kind in "iu" for size in "1248")}


class Field(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    count_: int

    @property
    def size(self) -> int:
        return self.dtype.itemsize * self.count_


def parse_pcd(data: bytes, max_bytes: int) -> Any:
    """Rows of x, y, z and intensity, which is 1 if the file has none."""
    end = re.search(rb"^DATA[ \t]+(\w+)[ \t]*\r?\n", data[:MAX_HEADER_BYTES], re.MULTILINE | re.IGNORECASE)
    if not end:
        raise ValueError("not a PCD file: its header has no DATA line")
    fields, total = _header(data[: end.start()].decode("utf-8-sig", "replace"))
    if total * sum(field.size for field in fields) > max_bytes:
        raise ValueError(f"its {total:,} points pass the limit of {max_bytes // 1_000_000} MB")
    names = [field.name if field.count_ else "" for field in fields]
    if not {"x", "y", "z"} <= set(names):
        raise ValueError(f"expected the fields x, y and z, not {' '.join(names):.100}")
    shade = next((name for name in INTENSITY_NAMES + COLOUR_NAMES if name in names), None)
    wanted = [names.index(name) for name in ("x", "y", "z", shade) if name]
    encoding = end[1].decode().lower()
    readers = {"ascii": _from_text, "binary": _from_records, "binary_compressed": _from_compressed}
    if encoding not in readers:
        raise ValueError(f"DATA: expected one of {', '.join(readers)}, not {encoding!r:.40}")
    columns = readers[encoding](data[end.end() :], fields, total, wanted)
    if shade in COLOUR_NAMES:
        if columns[3].itemsize != 4:
            raise ValueError(f"SIZE: expected 4 bytes for {shade}")
        columns[3] = (columns[3].view("<u4") >> 16 & 255) / 255
    return np.column_stack([*columns, np.ones(total)][:4])


def pcd_bytes(points: Cloud) -> bytes:
    """With the intensity also in the red channel, where OpenCOOD looks for it."""
    red = np.rint(points[:, 3] * 255).astype("<u4") << 16
    header = (
        "VERSION 0.7\nFIELDS x y z intensity rgb\nSIZE 4 4 4 4 4\nTYPE F F F F F\nCOUNT 1 1 1 1 1\n"
        f"WIDTH {len(points)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\nDATA binary\n"
    )
    return header.encode() + np.column_stack([points, red.view("<f4")]).tobytes()


def _header(text: str) -> tuple[list[Field], int]:
    lines = {words[0].upper(): words[1:] for words in map(str.split, text.splitlines()) if words}
    names = lines.get("FIELDS", [])
    lines.setdefault("COUNT", ["1"] * len(names))
    for key in ("SIZE", "TYPE", "COUNT"):
        if not names or len(lines.get(key, [])) != len(names):
            raise ValueError(f"{key}: expected one entry for each of the {len(names)} FIELDS")
    fields = []
    for name, size, kind, count in zip(names, lines["SIZE"], lines["TYPE"], lines["COUNT"], strict=True):
        if kind.lower() + size not in TYPES:
            raise ValueError(f"field {name:.40}: there is no TYPE {kind:.10} of SIZE {size:.10}")
        fields.append(Field(name.lower(), np.dtype(f"<{kind.lower()}{size}"), _whole("COUNT", [count])))
    total = _whole("WIDTH", lines.get("WIDTH", [])) * _whole("HEIGHT", lines.get("HEIGHT", ["1"]))
    if "POINTS" in lines and _whole("POINTS", lines["POINTS"]) != total:
        raise ValueError(f"POINTS is {lines['POINTS'][0]}, but WIDTH times HEIGHT is {total}")
    if not total:
        raise ValueError("it holds no points")
    return fields, total


def _whole(key: str, words: list[str]) -> int:
    if len(words) != 1 or not re.fullmatch(r"[0-9]{1,12}", words[0]):
        raise ValueError(f"{key}: expected a whole number, not {' '.join(words)!r:.40}")
    return int(words[0])


def _from_text(body: bytes, fields: list[Field], total: int, wanted: list[int]) -> list[Any]:
    starts = [0, *accumulate(field.count_ for field in fields)]
    try:
        with warnings.catch_warnings(action="ignore"):  # of a file with no rows
            rows = np.loadtxt(io.BytesIO(body), ndmin=2, encoding="latin-1")
    except ValueError as error:
        raise ValueError(f"truncated or damaged: {str(error).partition(';')[0]:.200}") from None
    if rows.shape != (total, starts[-1]):
        raise ValueError(
            f"truncated: expected {total:,} rows of {starts[-1]} values, not {len(rows):,} of {rows.shape[1]}"
        )
    columns = [rows[:, starts[i]] for i in wanted]
    if (
        last := fields[wanted[-1]]
    ).name in COLOUR_NAMES:  # a float whose bits are the colour, or those bits as a number
        columns[-1] = columns[-1].astype("<u4" if (columns[-1] % 1 == 0).all() else last.dtype)
    return columns


def _from_records(body: bytes, fields: list[Field], total: int, wanted: list[int]) -> list[Any]:
    starts = [0, *accumulate(field.size for field in fields)]
    if len(body) < total * starts[-1]:  # more is fine: PCL pads its files
        raise ValueError(f"truncated: it holds {len(body) // starts[-1]:,} of its {total:,} points")
    return [np.ndarray(total, fields[i].dtype, body, starts[i], starts[-1:]).copy() for i in wanted]


def _from_compressed(body: bytes, fields: list[Field], total: int, wanted: list[int]) -> list[Any]:
    """Field after field, packed with LZF."""
    from leade_ray.perception.files.lzf import unpacked

    starts = [0, *accumulate(total * field.size for field in fields)]
    packed_size, size = (int.from_bytes(body[start : start + 4], "little") for start in (0, 4))
    if len(body) < 8 + packed_size:
        raise ValueError(f"truncated: it holds {len(body):,} of its {8 + packed_size:,} bytes of points")
    if size != starts[-1] or (plain := unpacked(body[8 : 8 + packed_size], size)) is None:
        raise ValueError("its compressed points are damaged")
    return [np.ndarray(total, fields[i].dtype, plain, starts[i], [fields[i].size]).copy() for i in wanted]
