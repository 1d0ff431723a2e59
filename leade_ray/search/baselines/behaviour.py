"""BehAVExplor's measure of novelty: a run as a string of clustered driving states."""

import numpy as np

from leade_ray.arrays import Floats, Ints, Rows
from leade_ray.search.baselines import clusters
from leade_ray.verdict.feedback import LOG_STEP_S, ego_signals

WINDOW = 4  # samples
STATES = 10
MAX_RUNS = 32


def windows_of(feedback: Rows) -> list[Floats]:
    """For each run, 8 statistics of 8 signals in each sliding window."""
    speed, heading = ego_signals(feedback)
    vx, vy = speed * np.cos(heading), speed * np.sin(heading)
    rates = np.gradient(np.stack([speed, vx, vy, heading]), LOG_STEP_S, axis=2)
    signals = np.stack([speed, vx, vy, heading, *rates], axis=2).astype(np.float32)
    counts = np.maximum(feedback["log_count"].astype(int) - WINDOW + 1, 1)
    runs, starts = np.nonzero(np.arange(signals.shape[1]) < counts[:, None])
    samples = np.stack([signals[runs, starts + lag] for lag in range(WINDOW)])
    changes, variance = np.diff(samples, axis=0), samples.var(axis=0)
    statistics = [
        samples.mean(axis=0),
        variance,
        samples.min(axis=0),
        samples.max(axis=0),
        changes.mean(axis=0),
        np.abs(changes).mean(axis=0),
        (samples[2:] * samples[1:-1] * samples[:-2]).mean(axis=0),  # c3 at lag 1
        np.sqrt((changes**2).sum(axis=0) / (variance + 1e-6)),  # normalised CID
    ]
    return np.split(np.concatenate(statistics, axis=1), np.cumsum(counts)[:-1])


def run_distance(a: Ints, b: Ints) -> float:
    """Mismatched labels plus the difference in length, over the longer length."""
    shared = min(len(a), len(b))
    return 1 - int(np.count_nonzero(a[:shared] == b[:shared])) / max(len(a), len(b))


class BehaviourModel:
    def __init__(self, runs: list[Floats], rng: np.random.Generator) -> None:
        self._runs = runs[-MAX_RUNS:]
        points = np.concatenate(self._runs)
        self._scale = points.std(axis=0) + 1e-3  # or c3, a cube, would decide every label
        self._centres = clusters.some_of(points, STATES, rng) / self._scale
        self._labels: list[Ints] = []
        self.refit(rounds=8)

    def novelty(self, run: Floats) -> float:
        """The distance to the nearest stored run."""
        labels = self._labels_of(run)
        return min(run_distance(labels, stored) for stored in self._labels)

    def add(self, run: Floats) -> None:
        self._runs = [*self._runs, run][-MAX_RUNS:]
        self._labels = [*self._labels, self._labels_of(run)][-MAX_RUNS:]

    def refit(self, rounds: int = 2) -> None:
        self._centres = clusters.fitted(np.concatenate(self._runs) / self._scale, self._centres, rounds)
        self._labels = [self._labels_of(run) for run in self._runs]

    def _labels_of(self, run: Floats) -> Ints:
        return clusters.nearest(run / self._scale, self._centres)
