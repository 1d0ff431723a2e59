"""The small detector's network. Each occupied cell votes for the class and box of the object that it is part of.

An encoder makes the features that vehicles share. They are fused by their maximum, as in F-Cooper, and a head reads
each cell's neighbourhood.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leade_ray.perception.detectors.pillars import FEATURES, neighbours_of, patches_gradient, patches_of
from leade_ray.perception.frames import CLASSES

Weights = dict[str, Any]

CHANNELS = 12
# After a logit for each class: the offset to the centre, the sizes' logarithms, and twice the yaw as a direction.
OFFSET, SIZE, YAW = (slice(len(CLASSES) + start, len(CLASSES) + stop) for start, stop in ((0, 2), (2, 5), (5, 7)))


class Layer(NamedTuple):
    name: str
    radius: int  # in cells
    inputs: int
    outputs: int

    @property
    def shape(self) -> tuple[int, int]:
        """Its last row is the bias."""
        return (2 * self.radius + 1) ** 2 * self.inputs + 1, self.outputs


ENCODER = (Layer("cell", 0, FEATURES, 24), Layer("shared", 1, 24, CHANNELS))
HEAD = (
    Layer("around", 4, CHANNELS, 96),
    Layer("hidden", 0, 96, 96),
    Layer("deep", 0, 96, 64),
    Layer("votes", 0, 64, YAW.stop),
)
LAYERS = ENCODER + HEAD


class Step(NamedTuple):
    """What the backward pass needs of one layer's forward pass."""

    layer: Layer
    cells: int
    neighbours: Any
    inputs: Any
    outputs: Any


def fresh_weights(rng: np.random.Generator) -> Weights:
    """He's initialisation, allowing for most neighbours being empty."""
    weights = {}
    for layer in LAYERS:
        weights[layer.name] = rng.normal(0, (2 / layer.inputs / (2 * layer.radius + 1)) ** 0.5, layer.shape)
        weights[layer.name][-1] = 0
    weights["votes"] *= 0.1
    weights["votes"][-1, : len(CLASSES)] = -3
    return {name: values.astype(np.float32) for name, values in weights.items()}


def forward(weights: Weights, layers: Sequence[Layer], values: Any, cells: Any, wanted: Any) -> list[Step]:
    """`wanted` are the cells to compute from the one layer with a radius onwards."""
    steps = []
    for layer in layers:
        neighbours = neighbours_of(wanted, cells, layer.radius) if layer.radius else None
        inputs = patches_of(values, neighbours) if layer.radius else values
        values = inputs @ weights[layer.name][:-1]
        values += weights[layer.name][-1]
        if layer is not HEAD[-1]:
            np.maximum(values, 0, out=values)
        steps.append(Step(layer, len(cells), neighbours, inputs, values))
    return steps


def backward(weights: Weights, steps: list[Step], gradient: Any, totals: Weights) -> Any:
    """Adds the weights' gradients to `totals`, and returns that of the first layer's input."""
    for layer, cells, neighbours, inputs, outputs in reversed(steps):
        if layer is not HEAD[-1]:
            gradient = gradient * (outputs > 0)
        totals[layer.name][:-1] += inputs.T @ gradient
        totals[layer.name][-1] += gradient.sum(axis=0)
        gradient = gradient @ weights[layer.name][:-1].T
        if layer.radius:
            gradient = patches_gradient(gradient, neighbours, cells)
    return gradient


def fused(features: Sequence[Any], cells: Sequence[Any]) -> tuple[Any, Any, list[Any]]:
    """The maximum over vehicles, the cells that it is of, and where each vehicle's cells lie among those."""
    every = np.unique(np.concatenate(cells))
    places = [np.searchsorted(every, own) for own in cells]
    most = np.zeros((len(every), CHANNELS), np.float32)
    for own, place in zip(features, places, strict=True):
        most[place] = np.maximum(most[place], own)
    return most, every, places
