"""KITTI's labels and calibration, read and written. Its labels are in the rectified camera's frame."""

import math
from pathlib import Path

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.errors import InputError
from leade_ray.perception.files.labels import labels_of, numbers, text_of
from leade_ray.perception.frames import CameraView, Frame, Objects

IMAGE_PX = (1242, 375)
ALL_ROUND = "labelled_all_round"  # our own line in a calibration: no object lacks a label
# The camera of our own exports: at the sensor, looking ahead, with a lens like KITTI's.
TO_CAMERA = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
LENS = np.array([[720.0, 0, 621, 0], [0, 720, 187.5, 0], [0, 0, 1, 0]])
CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


def read_kitti_labels(path: Path, calibration: Path) -> tuple[Objects, CameraView | None]:
    to_camera, lens = _calibration(calibration)
    from_camera = np.linalg.inv(to_camera)
    boxes, names, unlabelled = [], [], []
    for number, line in enumerate(text_of(path).splitlines(), 1):
        if not (words := line.split()):
            continue
        values = numbers(
            words[1:15] if len(words) == 16 else words[1:], (14,), f"{path}: line {number}, after the type"
        )
        if words[0].lower() == "dontcare":
            unlabelled.append(values[3:7])
            continue
        height, width, length, x, y, z, rotation_y = values[7:]
        centre = from_camera @ (x, y - height / 2, z, 1)
        boxes.append([*centre[:3], length, width, height, -rotation_y - math.pi / 2])
        names.append(words[0])
    view = None if lens is None else CameraView(lens @ to_camera, IMAGE_PX[0], np.reshape(unlabelled, (-1, 4)))
    return labels_of(boxes, names, path), view


def kitti_files(name: str, frame: Frame) -> dict[str, bytes]:
    """One frame's files. A cloud with labels in a camera's view only is cut to it, so that nothing lacks a label."""
    points = frame.points[frame.view.covers(frame.points)] if frame.view else frame.points
    matrices = {f"P{camera}": LENS for camera in range(4)}
    matrices |= {"R0_rect": np.eye(3), "Tr_velo_to_cam": TO_CAMERA[:3], "Tr_imu_to_velo": np.eye(4)[:3]}
    lines = [f"{key}: {' '.join(f'{value:g}' for value in matrix.flat)}\n" for key, matrix in matrices.items()]
    files = {
        f"training/velodyne/{name}.bin": points.astype("<f4").tobytes(),
        f"training/calib/{name}.txt": "".join([*lines, f"{ALL_ROUND}: 1\n"]).encode(),
    }
    if frame.labels is not None:
        files[f"training/label_2/{name}.txt"] = "".join(map(_line, frame.labels.names, frame.labels.boxes)).encode()
    return files


def _calibration(path: Path) -> tuple[Floats, Floats | None]:
    """From the sensor to the rectified camera, and from there to pixels unless labels go all round."""
    lines = {
        words[0].lower(): words[1:] for line in text_of(path).splitlines() if (words := line.replace(":", " ").split())
    }

    def matrix(columns: int, *keys: str) -> Floats:
        words = next((lines[key.lower()] for key in keys if key.lower() in lines), None)
        square = np.eye(4)
        square[:3, :columns] = numbers(words, (3 * columns,), f"{path}: {keys[0]}").reshape(3, columns)
        return square

    to_camera = matrix(3, "R0_rect", "R_rect") @ matrix(4, "Tr_velo_to_cam", "Tr_velo_cam")
    if not np.allclose(to_camera[:3, :3] @ to_camera[:3, :3].T, np.eye(3), atol=0.05):
        raise InputError(f"{path}: R0_rect times Tr_velo_to_cam is not a rotation and a shift")
    return to_camera, None if ALL_ROUND in lines else matrix(4, "P2")[:3]


def _line(name: str, box: Floats) -> str:
    x, y, z, length, width, height, yaw = box
    turn = np.array([[math.cos(yaw), math.sin(yaw), 0], [-math.sin(yaw), math.cos(yaw), 0], [0, 0, 1]])
    corners = (CORNERS * box[3:6]) @ turn + box[:3]
    u, v, depth = LENS @ TO_CAMERA[:, :3] @ corners.T
    pixels = np.clip(np.column_stack([u, v]) / np.maximum(depth, 0.1)[:, None], 0, IMAGE_PX) * (x > 0)
    rotation_y = math.remainder(-yaw - math.pi / 2, math.tau)
    alpha = math.remainder(rotation_y - math.atan2(-y, x), math.tau)
    values = [alpha, *pixels.min(axis=0), *pixels.max(axis=0), height, width, length, -y, height / 2 - z, x, rotation_y]
    return f"{'_'.join(name.split()).capitalize() or 'Misc'} 0.00 0 {' '.join(f'{value:.3f}' for value in values)}\n"
