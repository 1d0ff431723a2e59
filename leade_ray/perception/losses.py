"""Lossy radio. Global loss strikes single values and channel loss whole groups, of whatever a fusion sends."""

import math
from typing import Any, NamedTuple

import numpy as np

from leade_ray.perception.frames import Mask

SECTORS = 16  # the channels of points and boxes: equal slices of the view about their sender


class Loss(NamedTuple):
    by_channel: bool
    share: float

    def arrives(self, spots: Any, rng: np.random.Generator) -> Mask:
        """Which of a partner's points or boxes get through."""
        if not self.by_channel:
            return rng.random(len(spots), np.float32) >= self.share
        sectors = (np.arctan2(spots[:, 1], spots[:, 0]) * (SECTORS / math.tau) + SECTORS).astype(int) % SECTORS
        return (rng.permutation(SECTORS) >= round(self.share * SECTORS))[sectors]

    def garbled(self, features: Any, rng: np.random.Generator) -> Any:
        """Overwrites with values between the least and greatest present: one in all, or one for each channel."""
        if not features.size:
            return features
        least, most, features = float(features.min()), float(features.max()), features.copy()
        if self.by_channel:
            for channel in rng.permutation(len(features))[: round(self.share * len(features))]:
                features[channel] = rng.uniform(least, most)
        else:
            features[rng.random(features.shape, np.float32) < self.share] = rng.uniform(least, most)
        return features
