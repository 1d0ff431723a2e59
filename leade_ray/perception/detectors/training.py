"""Trains the small detector with Adam."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from leade_ray.perception.detectors.network import ENCODER, HEAD, OFFSET, SIZE, YAW, Weights, backward, forward, fused
from leade_ray.perception.detectors.pillars import CELL_M, centres_of, pillars_of
from leade_ray.perception.frames import CLASSES, Cloud, Frame

BATCH = 4
BACKGROUND, UNLABELLED = -1, -2
# All of an example's objects' cells are used, and this much of the rest. A share, so that clutter gets its due.
BACKGROUND_CELLS, BACKGROUND_SHARE, BACKGROUND_WEIGHT = 120, 0.3, 1.5
BOX_WEIGHT, HUBER = 1.5, 0.1
DECAY = 0.03

Damage = Callable[[Any, np.random.Generator], Any]


class Example(NamedTuple):
    views: list[tuple[Any, Any]]  # each vehicle's cells and their features, the ego's first
    classes: Any  # of each cell in the views' union
    boxes: Any  # what the cells of objects should vote for
    damage: Damage | None  # to the features that partners send


def example_of(frame: Frame, shared: Sequence[Cloud] = (), damage: Damage | None = None) -> Example:
    """`shared` are partners' clouds in the ego's frame, to be fused as features."""
    assert frame.labels is not None
    views = [(one.cells, one.features.astype(np.float16)) for one in map(pillars_of, [frame.points, *shared])]
    centres = centres_of(np.unique(np.concatenate([cells for cells, _ in views])))
    classes, boxes = np.full(len(centres), BACKGROUND, np.int8), np.zeros((len(centres), 7), np.float32)
    if frame.view:
        classes[~frame.view.covers(np.column_stack([centres, np.full(len(centres), -1.0)]))] = UNLABELLED
    outside_m = np.full(len(centres), 0.6 * CELL_M)
    for (x, y, _, length, width, height, yaw), name in zip(
        frame.labels.boxes.tolist(), frame.labels.classes, strict=True
    ):
        dx, dy, cos, sin = x - centres[:, 0], y - centres[:, 1], math.cos(yaw), math.sin(yaw)
        gaps_m = np.maximum(np.abs(dx * cos + dy * sin) - length / 2, np.abs(dy * cos - dx * sin) - width / 2)
        own = np.flatnonzero(gaps_m < outside_m)
        if len(own) and name in CLASSES:
            outside_m[own], classes[own] = gaps_m[own], CLASSES.index(name)
            boxes[own, 0], boxes[own, 1] = dx[own], dy[own]
            boxes[own, 2:] = *np.log([length, width, height]), math.cos(2 * yaw), math.sin(2 * yaw)
    return Example(views, classes, boxes[classes >= 0], damage)


def trained(weights: Weights, examples: Sequence[Example], steps: int, rate: float, seed: int) -> Weights:
    rng = np.random.default_rng(seed)
    weights = {name: values.copy() for name, values in weights.items()}
    means, squares = ({name: np.zeros_like(values) for name, values in weights.items()} for _ in range(2))
    for step in range(1, steps + 1):
        totals = {name: np.zeros_like(values) for name, values in weights.items()}
        for index in rng.integers(len(examples), size=BATCH):
            add_gradient(weights, examples[index], rng, totals)
        size = rate * min(20 * step / steps, 1.01 - step / steps)
        for name, gradient in totals.items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient * gradient - squares[name]) + 1e-20  # denormal numbers are slow
            means[name] += 1e-20
            pace = size * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            weights[name] *= 1 - size * DECAY
            weights[name] -= pace * means[name] / (np.sqrt(squares[name]) + 1e-6)
    return weights


def add_gradient(weights: Weights, example: Example, rng: np.random.Generator, totals: Weights) -> float:
    """Returns the loss: cross-entropy for the classes, and Huber's for the boxes."""
    encodings = [forward(weights, ENCODER, raw.astype(np.float32), cells, cells) for cells, raw in example.views]
    sent = [steps[-1].outputs for steps in encodings]
    received = sent[:1] + [example.damage(own.T, rng).T if example.damage else own for own in sent[1:]]
    features, cells, places = fused(received, [cells for cells, _ in example.views])
    objects = np.flatnonzero(example.classes >= 0)
    background = rng.permutation(np.flatnonzero(example.classes == BACKGROUND))
    chosen = np.concatenate([objects, background[: max(BACKGROUND_CELLS, int(BACKGROUND_SHARE * len(background)))]])
    head = forward(weights, HEAD, features, cells, cells[chosen])
    votes, gradient = head[-1].outputs, np.zeros_like(head[-1].outputs)

    logits, truth = votes[:, : len(CLASSES)], example.classes[chosen, None] == np.arange(len(CLASSES))
    emphasis = np.where(example.classes[chosen, None] < 0, BACKGROUND_WEIGHT, 1.0)
    gradient[:, : len(CLASSES)] = emphasis * (expit(logits) - truth)
    misses = votes[: len(objects), OFFSET.start :] - example.boxes
    stakes = np.full_like(votes[: len(objects)], BOX_WEIGHT)
    stakes[:, SIZE] *= 2
    stakes[example.classes[objects] == CLASSES.index("pedestrian"), YAW] = 0.1  # it hardly shows
    stakes, slopes = stakes[:, OFFSET.start :], np.clip(misses / HUBER, -1, 1)
    gradient[: len(objects), OFFSET.start :] = stakes * slopes

    shared = backward(weights, head, gradient, totals)
    for steps, own, place in zip(encodings, sent, places, strict=True):
        backward(weights, steps, shared[place] * (own == features[place]), totals)
    entropy = emphasis * (np.logaddexp(0, logits) - logits * truth)
    return float(entropy.sum() + (stakes * slopes * (misses - HUBER * slopes / 2)).sum())
