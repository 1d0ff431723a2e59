"""Detectors that tests load by file name, whose errors are known by construction."""

import os

import numpy as np


class Beacons:
    """Each point of intensity over 0.9 is a car, so it is perfect under any rigid motion."""

    def __init__(self, blind_to_the_right=False, weights=None):
        self.is_blind = blind_to_the_right

    def detect(self, points):
        print("detecting")
        spots = points[(points[:, 3] > 0.9) & ((points[:, 1] > 0) | (not self.is_blind)), :3]
        points[:] = 0  # which must harm no later trial
        return [[*spot, 2, 2, 1.5, 0] for spot in spots], [0.9] * len(spots), ["Car"] * len(spots)


class Fragile(Beacons):
    """Fails on a cloud of a given size."""

    def __init__(self, points, how="raise"):
        super().__init__()
        self.points, self.how = points, how

    def detect(self, points):
        if len(points) == self.points or not self.points:
            if self.how == "crash":
                os._exit(1)
            if self.how == "nan":
                return [[np.nan] * 7], [1], ["car"]
            if self.how == "dict":
                return {"boxes": []}
            raise MemoryError("too many <b>points</b>")
        return super().detect(points)


class Averaging(Beacons):
    """Fuses by the mean of a dense map, so a partner that sees nothing can outvote the ego."""

    def encode(self, points):
        grid = np.zeros((1, 100, 100), np.float32)
        grid[0, *(np.rint(points[points[:, 3] > 0.9, :2]).astype(int) + 50).T] = 1
        return grid

    def decode(self, features):
        cells = np.argwhere(np.mean(features, axis=0)[0] > 0.75) - 50
        return [[*cell, 0, 2, 2, 1.5, 0] for cell in cells], [0.9] * len(cells), ["car"] * len(cells)
