"""What rays meet: road users built from boxes, and seeded scenery beside the lanes."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from leade_ray.arrays import Floats
from leade_ray.roads.model import RoadNetwork

# Each part in shares of the whole: from and to along it, width, bottom, top; then the share of rays that pass through.
_CAR = (
    (-0.5, 0.5, 1, 0.17, 0.6, 0.03),
    (-0.38, 0.2, 0.85, 0.6, 1, 0.3),
    (-0.38, -0.24, 1, 0, 0.17, 0),
    (0.24, 0.38, 1, 0, 0.17, 0),
)
_RIDER = ((-0.5, 0.5, 0.4, 0, 0.55, 0.3), (-0.2, 0.15, 1, 0.45, 1, 0.1))
_BLOCK = ((-0.5, 0.5, 1, 0, 1, 0),)
PARTS = {
    "car": _CAR,
    "truck": ((-0.5, 0.22, 1, 0.25, 1, 0), (0.26, 0.5, 0.95, 0.1, 0.8, 0.1), (-0.45, 0.4, 0.9, 0, 0.25, 0.2)),
    "bus": ((-0.5, 0.5, 1, 0.1, 1, 0.1), (-0.35, 0.35, 0.9, 0, 0.1, 0.4)),
    "motorcycle": _RIDER,
    "bicycle": _RIDER,
    "pedestrian": ((-0.5, 0.5, 0.8, 0, 0.48, 0.35), (-0.3, 0.3, 1, 0.48, 0.86, 0), (-0.2, 0.2, 0.4, 0.86, 1, 0)),
    "obstacle": _BLOCK,
    "building": _BLOCK,
    "wall": _BLOCK,
    "pole": _BLOCK,
    "fence": ((-0.5, 0.5, 1, 0, 1, 0.6),),
    "bank": ((-0.5, 0.5, 1, 0, 0.5, 0), (-0.45, 0.45, 0.6, 0.5, 1, 0.4)),
    "thicket": (
        (-0.5, -0.1, 0.6, 0, 0.5, 0.6), (-0.25, 0.2, 1, 0.1, 0.8, 0.7), (0.1, 0.5, 0.75, 0, 0.35, 0.5),
        (-0.1, 0.4, 0.4, 0.3, 1, 0.6),
    ),
    "bush": ((-0.5, 0.5, 0.7, 0, 0.7, 0.5), (-0.35, 0.35, 1, 0, 1, 0.5)),
    "tree": ((-0.05, 0.05, 0.1, 0, 0.45, 0), (-0.5, 0.5, 1, 0.4, 1, 0.6)),
}  # fmt: skip
SAMPLE_M = 1.0
SCENERY_REACH_M = 80.0
LANE_M_PER_TRY = 4.0
CLEARANCE_M = 0.4


class Prop(NamedTuple):
    """The least and most of each."""

    weight: float
    setback_m: tuple[float, float]
    length_m: tuple[float, float]
    width_m: tuple[float, float]
    height_m: tuple[float, float]


PROPS = {
    "car": Prop(2.5, (0.5, 3), (3.4, 5.1), (1.55, 2), (1.35, 1.9)),
    "pedestrian": Prop(0.7, (1, 4), (0.45, 0.9), (0.45, 0.7), (1.5, 1.9)),
    "bicycle": Prop(0.3, (0.5, 2), (1.6, 2), (0.5, 0.8), (1.5, 1.85)),
    "pole": Prop(1, (0.6, 2), (0.1, 0.3), (0.1, 0.3), (2.5, 8)),
    "tree": Prop(1, (1, 8), (2, 5), (2, 5), (4, 9)),
    "bush": Prop(1.5, (1, 9), (0.8, 6), (0.8, 2.5), (0.6, 2.6)),
    "thicket": Prop(2, (0.5, 12), (1, 10), (1, 5), (1, 5)),
    "fence": Prop(0.6, (0.5, 6), (2, 20), (0.1, 0.8), (0.6, 2.2)),
    "bank": Prop(0.6, (0.5, 8), (2, 15), (1, 5), (0.3, 1)),
    "wall": Prop(1, (2, 8), (2, 15), (0.1, 0.4), (0.7, 2.5)),
    "building": Prop(3, (7, 14), (6, 25), (6, 14), (3, 12)),
}


def solids_of(kinds: list[str], boxes: Floats, reflectivities: Floats) -> tuple[Floats, Any]:
    """The parts of things, as `rays.scan` takes them, and the thing that each belongs to."""
    owners = np.repeat(np.arange(len(kinds)), [len(PARTS[kind]) for kind in kinds])
    back, front, wide, bottom, top, porosity = np.reshape([part for kind in kinds for part in PARTS[kind]], (-1, 6)).T
    x, y, _, length, width, height, yaw = boxes[owners].T
    ahead_m = length * (back + front) / 2
    centres = [x + ahead_m * np.cos(yaw), y + ahead_m * np.sin(yaw), height * (bottom + top) / 2]
    sizes = [length * (front - back), width * wide, height * (top - bottom)]
    return np.column_stack([*centres, *sizes, yaw, reflectivities[owners], porosity]), owners


class Roadside:
    def __init__(self, network: RoadNetwork) -> None:
        samples = []
        for lane in network.lanes.values():
            along = np.linspace(0, lane.length_m, math.ceil(lane.length_m / SAMPLE_M) + 2)
            x, y, width = (np.interp(along, lane.distances_m, one) for one in (*lane.centerline.T, lane.widths_m))
            samples.append(np.column_stack([x, y, width / 2, np.arctan2(np.gradient(y), np.gradient(x))]))
        self._lanes = np.concatenate(samples)  # x, y, half the width, heading
        self._index = cKDTree(self._lanes[:, :2])

    def scenery(self, centre: Floats, trodden: Floats, rng: np.random.Generator) -> tuple[list[str], Floats]:
        """Things about `centre`, clear of the lanes, of each other, and of `trodden`: rows of x, y and a radius."""
        near = self._lanes[self._index.query_ball_point(centre, SCENERY_REACH_M, return_sorted=True)]
        wider = self._lanes[self._index.query_ball_point(centre, SCENERY_REACH_M + 40), :3]
        taken = np.concatenate([wider, trodden])
        weights = np.array([prop.weight for prop in PROPS.values()])
        tries = round(len(near) * SAMPLE_M / LANE_M_PER_TRY)
        kinds, boxes = [], []
        for kind in rng.choice(list(PROPS), tries, p=weights / weights.sum()).tolist():
            x, y, half_lane_m, heading = near[rng.integers(len(near))]
            setback_m, length, width, height = rng.uniform(*np.transpose(PROPS[kind][1:]))
            aside_m = rng.choice([-1, 1]) * (half_lane_m + setback_m + width / 2)
            x, y = x - aside_m * math.sin(heading), y + aside_m * math.cos(heading)
            yaw = (
                rng.uniform(0, math.tau) if kind in ("pedestrian", "tree", "thicket") else heading + rng.normal(0, 0.05)
            )
            cos, sin, dx, dy = math.cos(yaw), math.sin(yaw), taken[:, 0] - x, taken[:, 1] - y
            gaps_m = np.maximum(np.abs(dx * cos + dy * sin) - length / 2, np.abs(dy * cos - dx * sin) - width / 2)
            if (gaps_m > taken[:, 2] + CLEARANCE_M).all():
                kinds.append(kind)
                boxes.append([x, y, height / 2, length, width, height, yaw])
                spine = np.linspace(-0.5, 0.5, math.ceil(length) + 1) * max(length - width / 2, 0)
                discs = np.column_stack([x + spine * cos, y + spine * sin, np.full(len(spine), width / 2)])
                taken = np.concatenate([taken, discs])
        return kinds, np.reshape(boxes, (-1, 7))
