"""k-means that can start from its last answer, as refitting in every generation needs."""

import numpy as np

from leade_ray.arrays import Floats, Ints


def nearest(points: Floats, centres: Floats) -> Ints:
    return np.argmin((centres**2).sum(axis=1) - 2 * points @ centres.T, axis=1)


def fitted(points: Floats, centres: Floats, rounds: int) -> Floats:
    """Lloyd's rounds. A centre that loses all its points stays where it is."""
    for _ in range(rounds):
        membership = (nearest(points, centres) == np.arange(len(centres))[:, None]).astype(points.dtype)
        sizes = membership.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, membership @ points / np.maximum(sizes, 1), centres)
    return centres


def some_of(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    return points[rng.choice(len(points), count, replace=len(points) < count)]
