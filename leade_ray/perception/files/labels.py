"""Labels as JSON beside a cloud, and the checks that every label passes."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.errors import InputError
from leade_ray.formats.text import read_bytes, read_text
from leade_ray.perception.frames import Objects

MAX_OBJECTS = 5000
MAX_METRES = 1e8  # room for a map's coordinates


def text_of(path: Path) -> str:
    """Programs write these files, nearly always in ASCII, and guessing an encoding costs more than the rest."""
    data = read_bytes(path)
    return data.decode() if data.isascii() and b"\0" not in data else read_text(path)


def numbers(values: Any, shape: tuple[int, ...], place: str) -> Floats:
    try:
        array = np.array(values, np.float64) if _fits(values, shape) else None
    except (ValueError, TypeError, OverflowError):
        array = None
    if array is None or not (np.abs(array) < MAX_METRES).all():
        raise InputError(f"{place}: expected {' x '.join(map(str, shape))} finite numbers")
    return array


def labels_of(boxes: list[Any], names: list[str], path: Path) -> Objects:
    if len(boxes) > MAX_OBJECTS:
        raise InputError(f"{path}: more than {MAX_OBJECTS:,} objects")
    labels = Objects.of(boxes, names)
    if (is_flat := (labels.boxes[:, 3:6] <= 0).any(axis=1)).any():
        raise InputError(f"{path}: object {is_flat.argmax() + 1}: its length, width and height must be above 0")
    return labels


def read_json_labels(path: Path) -> Objects:
    """SUSTechPOINTS' list, or `boxes` with `name`, `center`, `size_lwh` and `yaw`."""
    try:
        document = json.loads(text_of(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    entries = document.get("boxes") if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise InputError(f"{path}: expected a list of objects, or one under `boxes`")
    boxes, names = [], []
    for number, entry in enumerate(entries, 1):
        place = f"{path}: object {number}"
        try:
            if "psr" in entry:
                box = [entry["psr"][part][axis] for part in ("position", "scale") for axis in "xyz"]
                box, name = [*box, entry["psr"]["rotation"]["z"]], entry["obj_type"]
            else:
                box, name = [*entry["center"], *entry["size_lwh"], entry["yaw"]], entry["name"]
        except (KeyError, TypeError):
            raise InputError(f"{place}: expected name, center, size_lwh and yaw, or obj_type and psr") from None
        boxes.append(numbers(box, (7,), place))
        names.append(str(name))
    return labels_of(boxes, names, path)


def _fits(values: Any, shape: tuple[int, ...]) -> bool:
    """Checked before NumPy sees it, since YAML's aliases can make a small file a huge list."""
    is_list = isinstance(values, list | tuple | np.ndarray)
    if not shape:
        return not is_list
    return is_list and len(values) == shape[0] and all(_fits(value, shape[1:]) for value in values)
