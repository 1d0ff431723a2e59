"""The small trainable detector, and the file that holds its weights."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from leade_ray.errors import InputError
from leade_ray.formats.text import read_bytes
from leade_ray.perception.detectors.network import ENCODER, HEAD, LAYERS, OFFSET, SIZE, YAW, Weights, forward, fused
from leade_ray.perception.detectors.pillars import REACH_M, centres_of, pillars_of
from leade_ray.perception.frames import CLASSES, Cloud, Objects
from leade_ray.perception.overlap import bev_iou
from leade_ray.perception.scoring import without_duplicates

SHIPPED = Path(__file__).with_name("bev.npz")
LEAST_SCORE, MOST_VOTES = 0.1, 600
AGREEING_IOU = 0.25


class Shared(NamedTuple):
    features: Any  # channels x cells
    cells: Any
    ground_m: Any


class Bev:
    range_m = (-REACH_M, -REACH_M, REACH_M, REACH_M)

    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    def detect(self, points: Cloud) -> Objects:
        return self.decode([self.encode(points)])

    def encode(self, points: Cloud) -> Shared:
        cells, features, ground_m = pillars_of(points)
        return Shared(forward(self._weights, ENCODER, features, cells, cells)[-1].outputs.T, cells, ground_m)

    def decode(self, shared: Sequence[Any]) -> Objects:
        features, cells, places = fused([one[0].T for one in shared], [one[1] for one in shared])
        ground_m = np.empty(len(cells))
        for one, place in reversed(list(zip(shared, places, strict=True))):  # the ego's own estimate last
            ground_m[place] = one[2]
        return _elected(forward(self._weights, HEAD, features, cells, cells)[-1].outputs, cells, ground_m)


def weights_bytes(weights: Weights) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **{name: values.astype(np.float16) for name, values in weights.items()})
    return file.getvalue()


def read_weights(path: Path) -> Weights:
    try:
        with np.load(io.BytesIO(read_bytes(path)), allow_pickle=False) as file:
            if all(entry.file_size < 2**22 for entry in file.zip.infolist()):
                weights = {layer.name: file[layer.name].astype(np.float32) for layer in LAYERS}
                if all(weights[one.name].shape == one.shape and np.isfinite(weights[one.name]).all() for one in LAYERS):
                    return weights
    except (ValueError, KeyError, TypeError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        pass
    raise InputError(f"{path}: not a model that this version's leade train or leade retrain wrote")


def _elected(votes: Any, cells: Any, ground_m: Any) -> Objects:
    """Each of the strongest votes, averaged with those that agree with it."""
    chances = expit(votes[:, : len(CLASSES)].astype(np.float64))
    scores = chances.max(axis=1)
    best = np.argsort(-scores, kind="stable")[: min(MOST_VOTES, np.count_nonzero(scores > LEAST_SCORE))]
    votes, chances, scores = votes[best].astype(np.float64), chances[best], scores[best]
    votes[:, OFFSET] += centres_of(cells[best])
    boxes = _boxes(votes, ground_m[best])
    leaders = without_duplicates(Objects(boxes, scores, np.zeros(len(boxes), object)))
    say = (bev_iou(leaders.boxes, boxes) > AGREEING_IOU) * scores**2
    support, say = say.sum(axis=1), say / say.sum(axis=1, keepdims=True)
    names = np.array(CLASSES, object)[(say @ chances).argmax(axis=1)]
    footprint_cells = np.maximum(leaders.boxes[:, 3:5].sum(axis=1) / 3, 1)  # a lone vote for a large box is doubtful
    confidence = leaders.scores * -np.expm1(-2 * (support / footprint_cells) ** 0.5)
    return without_duplicates(Objects(_boxes(say @ votes, say @ ground_m[best]), confidence, names))


def _boxes(votes: Any, ground_m: Any) -> Any:
    sizes = np.exp(votes[:, SIZE].clip(-2, 3))
    return np.column_stack(
        [votes[:, OFFSET], ground_m + sizes[:, 2] / 2, sizes, np.arctan2(*votes[:, YAW].T[::-1]) / 2]
    )
