"""What LiRTest and CooTest share: which trials a frame gets, their randomness, and how two outputs are compared."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leade_ray.errors import InputError
from leade_ray.perception.detectors.loading import Detector, DetectorError, DetectorSpec
from leade_ray.perception.detectors.training import Example
from leade_ray.perception.frames import Cloud, Frame, Mask, Motion, Objects, Source
from leade_ray.perception.overlap import UNMATCHED, points_inside
from leade_ray.perception.scoring import LOOSE, STRICT, labels_found, relate
from leade_ray.perception.settings import OPERATORS, SuiteSettings
from leade_ray.perception.tables import FAULTS, HIT, MISS, UNSCORED, Cast, Outcome, Trial

LEAST_POINTS = 5  # a label with fewer is neither a hit nor a miss
STILL = np.eye(4)


class Sight(NamedTuple):
    """One bird's-eye view of a trial."""

    title: str
    role: str
    clouds: list[Cloud]  # the ego's first
    motion: Motion = STILL  # from the frame in which objects are stored


class Suite(ABC):
    def __init__(self, settings: SuiteSettings, source: Source, spec: DetectorSpec) -> None:
        self.settings, self.source, self.spec = settings, source, spec
        self._levels = settings.levels()
        self.per_frame = len(self.trials(0))

    @cached_property
    def detector(self) -> Detector:
        return self.spec.build()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "detector"}

    @abstractmethod
    def _outcomes(self, index: int) -> Iterator[Outcome]: ...

    @abstractmethod
    def sights(self, trial: Trial) -> list[Sight]: ...

    @abstractmethod
    def example(self, trial: Trial, is_clean: bool, motion: Motion) -> Example:
        """What the small detector can learn from a trial, or from the frame that it began with, after `motion`."""

    def trials(self, index: int) -> list[Trial]:
        frame, chosen = self.source.names[index], []
        fusions: list[Any] = self.settings.fusions or [None]
        for name, levels in self._levels.items():
            rng = self._rng(frame, name)
            if not levels:
                levels = [float(f"{rng.uniform(*OPERATORS[self.settings.kind][name].span):.3g}")]
            elif self.settings.sample:
                levels = [levels[rng.integers(len(levels))]]
            chosen += [(name, level, fusion) for level in levels for fusion in fusions]
        return [Trial(number, frame, *one) for number, one in enumerate(chosen, index * len(chosen))]

    def trial(self, trial_id: int) -> Trial:
        return self.trials(trial_id // self.per_frame)[trial_id % self.per_frame]

    def index_of(self, trial: Trial) -> int:
        return trial.trial_id // self.per_frame

    def rng(self, trial: Trial, purpose: str = "") -> np.random.Generator:
        """A frame's weather does not depend on the other frames, operators or fusions that are chosen."""
        return self._rng(trial.frame, trial.operator, repr(trial.level), purpose)

    def run(self, index: int) -> list[Outcome]:
        try:
            return list(self._outcomes(index))
        except DetectorError as error:  # on the untouched frame
            return [failed(trial, str(error)) for trial in self.trials(index)]

    def _rng(self, *words: str) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *(zlib.crc32(word.encode()) for word in words)])

    def _confident(self, found: Objects) -> Objects:
        return found[found.scores >= self.settings.min_score]

    def _is_judged(self, objects: Objects, back: Motion = STILL) -> Mask:
        """Whether each box lies wholly in the detector's range, both as it is and when moved `back`."""
        limits = self.settings.range_m or self.detector.range_m
        if limits is None:
            return np.ones(len(objects), bool)
        reach_m = objects.boxes[:, 3:4] / 2
        is_inside = (objects.boxes[:, :2] - reach_m >= limits[:2]) & (objects.boxes[:, :2] + reach_m <= limits[2:])
        is_judged = is_inside[:, 0] & is_inside[:, 1]
        return is_judged if back is STILL else is_judged & self._is_judged(objects.moved(back))

    def _compared(
        self, trial: Trial, frame: Frame, is_seen: Mask, found: dict[str, Objects], back: Motion = STILL
    ) -> Outcome:
        """`frame` and `found`, which is by role, are transformed. `back` undoes that."""
        is_judged = {role: self._is_judged(objects, back) for role, objects in found.items()}
        fates = {role: np.full(len(objects), None, object) for role, objects in found.items()}
        before, after = (found[role].scores >= self.settings.min_score for role in ("before", "after"))
        fates["before"][before], fates["after"][after] = relate(
            found["before"][before], found["after"][after], is_judged["before"][before], is_judged["after"][after]
        )
        counts = {fault: int((fates["after" if fault == "new" else "before"] == fault).sum()) for fault in FAULTS}
        is_counted = None if frame.labels is None else is_seen & self._is_judged(frame.labels, back)
        roles = {
            role: Cast(one, fates[role], _hits(one, is_judged[role], frame, is_counted)) for role, one in found.items()
        }
        if frame.labels is None:
            return Outcome(trial, counts, roles)
        labels = frame.labels[is_counted]
        roles["label"] = Cast(labels, np.full(len(labels), None, object), np.full((2, len(labels)), UNSCORED))
        return Outcome(trial, counts | {"labels": len(labels)}, roles)


def failed(trial: Trial, error: str, status: str = "detector_error") -> Outcome:
    return Outcome(trial, {"status": status, "error": error})


def seen_labels(frame: Frame, others: tuple[Cloud, ...] = ()) -> Mask:
    labels = Objects.of() if frame.labels is None else frame.labels
    return sum(points_inside(labels.boxes, points) for points in (frame.points, *others)) >= LEAST_POINTS  # type: ignore[return-value]


def labelled(frame: Frame, name: str) -> Frame:
    if frame.labels is None:
        raise InputError(f"frame {name} has no labels, which training needs")
    return frame


def _hits(found: Objects, is_judged: Mask, frame: Frame, is_counted: Any) -> Any:
    hits = np.full((2, len(found)), UNSCORED)
    if frame.labels is not None:
        is_scored = is_judged & frame.view.covers(found.boxes) if frame.view else is_judged
        by_label = np.append(np.where(is_counted, HIT, UNSCORED), MISS)  # UNMATCHED picks the last
        for row, thresholds in enumerate((LOOSE, STRICT)):
            labels = labels_found(found, frame.labels, thresholds)
            hits[row] = np.where(is_scored | (labels != UNMATCHED), by_label[labels], UNSCORED)
    return hits
