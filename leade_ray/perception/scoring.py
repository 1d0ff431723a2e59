"""The oracles: the metamorphic relation, matching against labels, misleading cooperation, and CooTest's guidance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leade_ray.arrays import Floats, Ints
from leade_ray.perception.frames import Mask, Objects
from leade_ray.perception.overlap import UNMATCHED, bev_iou, matched

# KITTI's two sets of thresholds, for vehicles and for all else. CooTest's are the same for vehicles.
LOOSE, STRICT = (0.5, 0.25), (0.7, 0.5)
SAME_OBJECT_M = 1.0  # a pedestrian's box can move clear of itself


def needed_iou(objects: Objects, thresholds: tuple[float, float] = LOOSE) -> Floats:
    return np.where((objects.classes == "car") | (objects.classes == "truck"), *thresholds)


def best_first(objects: Objects) -> Ints:
    return np.argsort(-objects.scores, kind="stable")


def relate(before: Objects, after: Objects, is_judged_before: Mask, is_judged_after: Mask) -> tuple[Any, Any]:
    """What became of each detection: kept, displaced, relabelled, lost or new. Both sets are in one frame.

    A detection that is not judged, being out of range on one side, can be paired but is never an error.
    """
    ious = bev_iou(before.boxes, after.boxes)
    apart_m = np.linalg.norm(before.boxes[:, None, :2] - after.boxes[None, :, :2], axis=2)
    is_alike = before.names[:, None] == after.names[None, :]
    is_kept = is_alike & (ious >= needed_iou(before)[:, None])
    merit = 2 * is_kept + ious + 0.01 * np.maximum(0, SAME_OBJECT_M - apart_m)
    pairs = matched(merit, np.argsort(-merit.max(axis=1, initial=0), kind="stable"))
    fates_before = np.where(is_judged_before, "lost", "out_of_range").astype(object)
    fates_after = np.where(is_judged_after, "new", "out_of_range").astype(object)
    for i, j in enumerate(pairs.tolist()):
        if j != UNMATCHED:
            fate = "kept" if is_kept[i, j] else "displaced" if is_alike[i, j] else "relabelled"
            fates_before[i] = fates_after[j] = fate if is_judged_before[i] and is_judged_after[j] else "out_of_range"
    return fates_before, fates_after


def labels_found(found: Objects, labels: Objects, thresholds: tuple[float, float], by_class: bool = True) -> Ints:
    """The label that each detection finds, the highest score choosing first."""
    ious = bev_iou(found.boxes, labels.boxes)
    is_enough = ious >= needed_iou(labels, thresholds)
    if by_class:
        is_enough &= found.classes[:, None] == labels.classes[None, :]
    return matched(ious * is_enough, best_first(found))


def misled(truth: Objects, alone: Objects, fused: Objects) -> Mask:
    """The true objects that the ego detects alone and the fused output misses."""
    by_ego, by_all = (np.isin(np.arange(len(truth)), labels_found(one, truth, LOOSE, False)) for one in (alone, fused))
    return by_ego & ~by_all


def guidance(alone: Objects, fused: Objects) -> float | None:
    """CooTest's measure of how well fusion keeps the ego's own detections. None if the ego has none to lose."""
    if not len(alone) or not len(fused):
        return 0.0 if len(alone) else None
    (low, high), (fused_low, fused_high) = _hulls(alone.boxes), _hulls(fused.boxes)
    shared = np.maximum(0, np.minimum(high[:, None], fused_high) - np.maximum(low[:, None], fused_low)).prod(axis=2)
    return float(alone.scores @ (shared.sum(axis=1) / (high - low).prod(axis=1)) / shared.size)


def without_duplicates(found: Objects, most_iou: float = 0.1) -> Objects:
    """Non-maximum suppression."""
    found = found[best_first(found)]
    clashes = bev_iou(found.boxes, found.boxes) > most_iou
    is_kept = np.ones(len(found), bool)
    for i in range(len(found)):
        if is_kept[i]:
            is_kept[i + 1 :] &= ~clashes[i, i + 1 :]
    return found[is_kept]


def _hulls(boxes: Floats) -> tuple[NDArray[Any], NDArray[Any]]:
    cos, sin = np.abs(np.cos(boxes[:, 6])), np.abs(np.sin(boxes[:, 6]))
    length, width, height = boxes[:, 3:6].T
    reach = np.column_stack([length * cos + width * sin, length * sin + width * cos, height]) / 2
    return boxes[:, :3] - reach, boxes[:, :3] + reach
