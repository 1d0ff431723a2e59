"""Clouds and boxes in a sensor's frame: x forward, y left, z up, in metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leade_ray.arrays import Floats

Cloud: TypeAlias = NDArray[np.float32]  # N x 4: x, y, z and intensity from 0 to 1
Motion: TypeAlias = NDArray[np.floating[Any]]  # 4 x 4
Mask: TypeAlias = NDArray[np.bool_]

RADIO_RANGE_M = 70.0  # OpenCOOD's
CLASSES = ("car", "truck", "pedestrian", "cyclist")
_OTHER_NAMES = {
    "car": "van vehicle suv",
    "truck": "bus tram trailer construction_vehicle concretetruck",
    "pedestrian": "person person_sitting",
    "cyclist": "bicycle bicyclerider motor motorcycle motorcyclist rider",
}
CLASS_OF = {name: known for known, names in _OTHER_NAMES.items() for name in names.split()}


@dataclass(frozen=True, eq=False)
class Objects:
    """Labels or detections."""

    boxes: Floats  # N x 7: the centre's x, y and z, length, width, height and yaw
    scores: Floats
    names: NDArray[Any]  # in lower case

    @classmethod
    def of(cls, boxes: Any = (), names: Any = (), scores: Any = None) -> Self:
        boxes = np.array(boxes, np.float64, order="C").reshape(-1, 7)
        scores = np.ones(len(boxes)) if scores is None else np.array(scores, np.float64)
        return cls(boxes, scores, np.array([name.strip().lower() for name in names], object))

    @classmethod
    def joined(cls, parts: Sequence["Objects"]) -> Self:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("boxes", "scores", "names")))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(self.boxes[chosen], self.scores[chosen], self.names[chosen])

    @cached_property
    def classes(self) -> NDArray[Any]:
        """Data sets name the same things differently, so labels and detections meet in these."""
        return np.array([CLASS_OF.get(name, name) for name in self.names], object)

    def without_ego(self) -> Self:
        """Partners see the ego too: it is the box that holds the sensor."""
        x, y, _, length, width, _, yaw = self.boxes.T
        along, aside = x * np.cos(yaw) + y * np.sin(yaw), y * np.cos(yaw) - x * np.sin(yaw)
        return self[(np.abs(along) > length / 2) | (np.abs(aside) > width / 2)]

    def moved(self, motion: Motion) -> Self:
        """`motion` may turn, shift, mirror and scale evenly."""
        linear, yaw = motion[:3, :3], self.boxes[:, 6]
        ahead = linear[:2, :2] @ np.array([np.cos(yaw), np.sin(yaw)])
        sizes = self.boxes[:, 3:6] * np.linalg.norm(linear[:, 0])
        centres = self.boxes[:, :3] @ linear.T + motion[:3, 3]
        return replace(self, boxes=np.column_stack([centres, sizes, np.arctan2(ahead[1], ahead[0])]))


class CameraView(NamedTuple):
    """KITTI labels only what its camera sees, less the parts of the image marked DontCare."""

    projection: Floats  # 3 x 4, from the sensor's frame to pixels
    width_px: float
    unlabelled_px: Floats  # N x 4: left, top, right, bottom

    def covers(self, spots: NDArray[Any]) -> Mask:
        u, v, depth = self.projection[:, :3] @ spots[:, :3].T + self.projection[:, 3:]
        u, v = u / np.maximum(depth, 1e-6), v / np.maximum(depth, 1e-6)
        covered = (depth > 0) & (u >= 0) & (u <= self.width_px)
        for left, top, right, bottom in self.unlabelled_px:
            covered &= (u < left) | (u > right) | (v < top) | (v > bottom)
        return covered


@dataclass(frozen=True, eq=False)
class Frame:
    points: Cloud
    labels: Objects | None = None
    view: CameraView | None = None  # None where labels go all round

    def moved(self, motion: Motion) -> "Frame":
        return Frame(
            moved_cloud(self.points, motion),
            None if self.labels is None else self.labels.moved(motion),
            self.view and self.view._replace(projection=self.view.projection @ np.linalg.inv(motion)),
        )


class Partner(NamedTuple):
    points: Cloud  # in its own frame
    pose: Motion  # from its frame to the ego's


class Source(Protocol):
    """Numbered frames, read one at a time in whichever process needs them."""

    names: list[str]
    scenes: list[str]  # frames of one scene look alike, so training and testing never share one

    def digest(self) -> str:
        """Names the content. Raises an InputError for any frame that cannot be read."""

    def frame(self, index: int) -> Frame: ...

    def partners(self, index: int, lag: int = 0) -> list[Partner]:
        """What the cooperating vehicles saw `lag` tenths of a second earlier."""


def pose_of(x_m: float = 0.0, y_m: float = 0.0, z_m: float = 0.0, yaw_rad: float = 0.0) -> Floats:
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([[cos, -sin, 0, x_m], [sin, cos, 0, y_m], [0, 0, 1, z_m], [0, 0, 0, 1]], np.float64)


def moved_cloud(points: Cloud, motion: Motion) -> Cloud:
    linear = np.eye(4, dtype=np.float32)
    linear[:3, :3] = motion[:3, :3].T
    moved = points @ linear
    for axis in range(3):  # twice as quick as broadcasting rows of four
        moved[:, axis] += np.float32(motion[axis, 3])
    return moved
