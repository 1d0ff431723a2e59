"""Reads a point cloud: KITTI's .bin, nuScenes' .pcd.bin or PCD.

A .bin file has no header, so its values are the only evidence that it is what its name says.
"""

from pathlib import Path
from typing import Any

import numpy as np

from leade_ray.errors import InputError
from leade_ray.perception.files.pcd import parse_pcd
from leade_ray.perception.frames import Cloud

SUFFIXES = (".pcd.bin", ".bin", ".pcd")
LAYOUTS = {4: "KITTI's x, y, z and intensity", 5: "nuScenes' x, y, z, intensity and ring"}
MAX_BYTES = 500_000_000
MAX_RANGE_M = 5000.0


def suffix_of(path: Path) -> str | None:
    return next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)


def stem_of(path: Path) -> str:
    return path.name[: -len(suffix_of(path) or "") or None]


def read_cloud(path: Path) -> Cloud:
    """Intensities are scaled to lie from 0 to 1."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 1_000_000} MB")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not data:
        raise InputError(f"{path}: the file is empty")
    try:
        with np.errstate(all="ignore"):
            return _checked(data, suffix_of(path))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _checked(data: bytes, suffix: str | None) -> Cloud:
    rows = parse_pcd(data, MAX_BYTES) if suffix == ".pcd" else _rows(data, 5 if suffix == ".pcd.bin" else 4)
    points = np.array(_returns(rows)[:, :4], np.float32, order="C")
    if fault := _fault(points):
        raise ValueError(fault)
    brightest = points[:, 3].max()
    points[:, 3] /= 65535 if brightest > 255 else 255 if brightest > 1 or suffix == ".pcd.bin" else 1
    return points


def _returns(rows: Any) -> Any:
    """Sensors write NaN for a beam with no echo."""
    return rows[~np.isnan(rows[:, :3]).all(axis=1)] if np.isnan(rows[:, 0]).any() else rows


def _rows(data: bytes, columns: int) -> Any:
    if b"FIELDS " in data[:200]:
        raise ValueError("this is a PCD file; give it a name that ends in .pcd")
    fault = _layout_fault(data, columns)
    if not fault:
        return np.frombuffer(data, "<f4").reshape(-1, columns)
    if not _layout_fault(data, 9 - columns):
        ending = ".pcd.bin" if columns == 4 else ".bin"
        raise ValueError(f"it holds {LAYOUTS[9 - columns]}; give it a name that ends in {ending}")
    raise ValueError(f"expected float32 rows of {LAYOUTS[columns]}, but {fault}")


def _layout_fault(data: bytes, columns: int) -> str | None:
    if spare := len(data) % (4 * columns):
        return f"its last row has {spare} of {4 * columns} bytes; the file is truncated, or has other columns"
    rows = _returns(np.frombuffer(data, "<f4").reshape(-1, columns))
    if columns == 5 and not np.array_equal(rows[:, 4], np.rint(rows[:, 4]).clip(0, 255)):
        return "its fifth column is not a ring number"
    return _fault(rows)


def _fault(rows: Any) -> str | None:
    if not len(rows):
        return "it holds no points"
    if not np.isfinite(rows).all():
        return f"point {np.argmin(np.isfinite(rows).all(axis=1)) + 1} is not finite"
    farthest_m = max(float(np.abs(rows[:, axis]).max()) for axis in range(3))
    if not 0 < farthest_m <= MAX_RANGE_M:
        return f"its farthest point is {farthest_m:.3g} m out, so it is not in metres about its sensor"
    if not 0 <= rows[:, 3].min() <= rows[:, 3].max() <= 65535:
        return f"its intensities run from {rows[:, 3].min():.3g} to {rows[:, 3].max():.3g}"
    return None
