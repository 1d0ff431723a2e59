"""The YAML files of OPV2V and V2V4Real, which give one vehicle's pose and the objects that it sees."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from leade_ray.arrays import Floats
from leade_ray.errors import InputError
from leade_ray.perception.files.labels import labels_of, numbers, text_of
from leade_ray.perception.frames import Objects, pose_of

MAX_DEPTH = 20


class Record(NamedTuple):
    pose: Floats  # 4 x 4, from the sensor's frame to the world's
    labels: Objects | None  # in the sensor's frame


def read_record(path: Path) -> Record:
    return _record(path, text_of(path))


@lru_cache(maxsize=64)  # each frame's trials ask for the same few
def _record(path: Path, text: str) -> Record:
    """OPV2V gives the pose as six numbers and objects in the world; V2V4Real a matrix, and objects about the sensor."""
    document = _document(path, text)
    if not isinstance(document, dict) or "lidar_pose" not in document:
        raise InputError(f"{path}: there is no lidar_pose")
    given, place = document["lidar_pose"], f"{path}: lidar_pose"
    is_matrix = isinstance(given, list | np.ndarray) and len(given) == 4
    pose = numbers(given, (4, 4), place) if is_matrix else _carla_pose(*numbers(given, (6,), place))
    if not np.allclose(pose[:, :3].T @ pose[:, :3], np.eye(3), atol=0.01) or not np.allclose(pose[3], (0, 0, 0, 1)):
        raise InputError(f"{place}: not a rotation and a shift")
    if "vehicles" not in document:
        return Record(pose, None)
    vehicles = document["vehicles"] or {}
    if not isinstance(vehicles, dict) or not all(isinstance(vehicle, dict) for vehicle in vehicles.values()):
        raise InputError(f"{path}: vehicles: expected a mapping from ids to objects")
    boxes = []
    for key, vehicle in vehicles.items():
        location, centre, extent, angle = (
            numbers(vehicle.get(part), (3,), f"{path}: vehicle {key!s:.40}: {part}")
            for part in ("location", "center", "extent", "angle")
        )
        boxes.append([*(location + centre), *(2 * extent), math.radians(angle[1])])
    names = [kind if isinstance(kind := one.get("obj_type"), str) else "car" for one in vehicles.values()]
    labels = labels_of(boxes, names, path)
    return Record(pose, labels if is_matrix else labels.moved(np.linalg.inv(pose)))


def record_bytes(pose: Floats, labels: Objects) -> bytes:
    """In OPV2V's form, for a level sensor. `labels` are in the world's frame."""
    vehicles = {
        number: {
            "obj_type": name.capitalize(), "location": box[:3], "center": [0.0] * 3,
            "extent": [size / 2 for size in box[3:6]], "angle": [0.0, math.degrees(box[6]), 0.0],
        }
        for number, (name, box) in enumerate(zip(labels.names, labels.boxes.round(4).tolist(), strict=True), 100)
    }  # fmt: skip
    angles = [0.0, math.degrees(math.atan2(pose[1, 0], pose[0, 0])), 0.0]
    document = {"lidar_pose": pose[:3, 3].tolist() + angles, "vehicles": vehicles}
    return yaml.dump(document, Dumper=yaml.CSafeDumper, default_flow_style=None).encode()


def _carla_pose(x: float, y: float, z: float, roll_deg: float, yaw_deg: float, pitch_deg: float) -> Floats:
    """CARLA's roll and pitch turn the other way from its yaw."""
    roll, pitch = np.eye(4), np.eye(4)
    roll[1:3, 1:3] = pose_of(yaw_rad=-math.radians(roll_deg))[:2, :2]
    pitch[:3:2, :3:2] = pose_of(yaw_rad=math.radians(pitch_deg))[:2, :2]
    return pose_of(x, y, z, math.radians(yaw_deg)) @ pitch @ roll


def _document(path: Path, text: str) -> Any:
    try:
        depth = 0
        for event in yaml.parse(text, _Loader):  # the C composer would overflow its stack
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InputError(f"{path}: nested more than {MAX_DEPTH} deep")
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(f"{path}: cannot be read as YAML: {' '.join(str(error).split()):.200}") from None


class _Loader(yaml.CSafeLoader):
    """V2V4Real dumped NumPy's objects with Python's tags. These are decoded as data; no tag names code to run."""

    def flatten_mapping(self, node: Any) -> None:
        """Merge keys, which neither data set uses, can make a small file a huge one."""


def _python_object(loader: _Loader, name: str, node: Any) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return None
    is_list = isinstance(node, yaml.SequenceNode)
    parts: Any = loader.construct_sequence(node, deep=True) if is_list else loader.construct_mapping(node, deep=True)
    if name == "tuple":
        return parts
    if name.endswith("numpy.dtype") and parts["args"][0] in ("f4", "f8", "i4", "i8"):
        return np.dtype(parts["args"][0]).newbyteorder(parts["state"][1])
    if name.endswith("multiarray.scalar") and isinstance(parts[0], np.dtype):
        return np.frombuffer(parts[1], parts[0]).item()
    if name.endswith("multiarray._reconstruct") and isinstance(parts["state"][2], np.dtype):
        _, shape, dtype, is_fortran, data = parts["state"]
        return np.frombuffer(data, dtype).reshape(shape, order="F" if is_fortran else "C").tolist()
    return None


_Loader.add_multi_constructor("tag:yaml.org,2002:python/", _python_object)
