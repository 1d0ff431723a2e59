"""Frames for `detectors.Beacons`: each car is one bright point among five dull ones."""

import json
from pathlib import Path

import numpy as np

from leade_ray.perception.files.opv2v import record_bytes
from leade_ray.perception.files.pcd import pcd_bytes
from leade_ray.perception.frames import Objects, moved_cloud

DETECTORS = Path(__file__).with_name("detectors.py")


def cloud(spots, dull=()):
    bright = [[*spot, 0, 1] for spot in spots]
    return np.float32(bright + [[x + 0.1 * i, y, 0, 0.2] for x, y in [*spots, *dull] for i in range(5)])


def write_sweep(path, spots, unseen=(), unlabelled=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cloud([*spots, *unlabelled], unseen).tobytes())
    boxes = [{"name": "car", "center": [*spot, 0], "size_lwh": [2, 2, 1.5], "yaw": 0} for spot in [*spots, *unseen]]
    path.with_suffix(".json").write_text(json.dumps({"boxes": boxes}))


def write_vehicle(stem, pose, spots):
    """`spots` are in the world."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".pcd").write_bytes(pcd_bytes(moved_cloud(cloud(spots), np.linalg.inv(pose))))
    labels = Objects.of([[*spot, 0, 2, 2, 1.5, 0] for spot in spots], ["car"] * len(spots))
    stem.with_suffix(".yaml").write_bytes(record_bytes(pose, labels))
