"""LiRTest (Guo et al., ISSTA 2022): moving a cloud, or weather in it, should not change what is detected."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.perception.detectors.loading import DetectorError
from leade_ray.perception.detectors.training import Example, example_of
from leade_ray.perception.frames import Frame, Motion, pose_of
from leade_ray.perception.suite import STILL, Sight, Suite, failed, labelled, seen_labels
from leade_ray.perception.tables import FAULTS, Outcome, Trial
from leade_ray.perception.weather import physical, simple

WEATHER = {
    "rain": simple.rain, "snow": simple.snow, "fog": simple.fog,
    "physical_rain": physical.rain, "physical_snow": physical.snow, "physical_fog": physical.fog,
}  # fmt: skip


class Change(NamedTuple):
    frame: Frame
    motion: Floats = STILL
    detail: str | None = None  # what was drawn besides the level


def changed(frame: Frame, operator: str, level: float, rng: np.random.Generator) -> Change:
    if operator in WEATHER:
        return Change(replace(frame, points=WEATHER[operator](frame.points, level, rng)))
    signed, detail = level * rng.choice([-1, 1]), None
    if operator == "translate":
        aside_m = rng.choice([-4, -3, -2, -1, 1, 2, 3, 4]) if level else 0
        motion, detail = pose_of(signed, aside_m), f"x {signed:+g} m, y {aside_m:+g} m"
    elif operator == "rotate":
        motion, detail = pose_of(yaw_rad=math.radians(signed)), f"{signed:+g} degrees"
    else:
        motion = np.diag([level, level, level, 1.0] if operator == "scale" else [1.0, -1, 1, 1])
    return Change(frame.moved(motion), motion, detail)


class LiRTest(Suite):
    def change(self, trial: Trial, frame: Frame | None = None) -> Change:
        return changed(frame or self.source.frame(self.index_of(trial)), trial.operator, trial.level, self.rng(trial))

    def _outcomes(self, index: int) -> Iterator[Outcome]:
        frame = self.source.frame(index)
        before, is_seen = self.detector.detect(frame.points), seen_labels(frame)
        for trial in self.trials(index):
            after, motion, detail = self.change(trial, frame)
            try:
                found = {"before": before.moved(motion), "after": self.detector.detect(after.points)}
            except DetectorError as error:
                yield failed(trial, str(error))
                continue
            outcome = self._compared(trial, after, is_seen, found, STILL if motion is STILL else np.linalg.inv(motion))
            outcome.columns |= {"errors": sum(outcome.columns[fault] for fault in FAULTS), "detail": detail}
            yield outcome

    def sights(self, trial: Trial) -> list[Sight]:
        frame = self.source.frame(self.index_of(trial))
        after, motion, _ = self.change(trial, frame)
        return [
            Sight("Before", "before", [frame.points], np.linalg.inv(motion)),
            Sight("After", "after", [after.points]),
        ]

    def example(self, trial: Trial, is_clean: bool, motion: Motion) -> Example:
        frame = labelled(self.source.frame(self.index_of(trial)), trial.frame)
        return example_of((frame if is_clean else self.change(trial, frame).frame).moved(motion))
