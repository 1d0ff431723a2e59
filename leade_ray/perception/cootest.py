"""CooTest (Guo et al., ISSTA 2024): what partners send should never hide an object that the ego sees alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from leade_ray.perception.detectors.loading import DetectorError
from leade_ray.perception.detectors.training import Example, example_of
from leade_ray.perception.frames import Cloud, Frame, Motion, Objects, Partner, moved_cloud, pose_of
from leade_ray.perception.losses import Loss
from leade_ray.perception.scoring import guidance, misled, without_duplicates
from leade_ray.perception.suite import Sight, Suite, failed, labelled, seen_labels
from leade_ray.perception.tables import Outcome, Trial
from leade_ray.perception.weather import physical

WEATHER = {"rain": physical.rain, "snow": physical.snow, "fog": physical.fog}
FRAME_MS = 100
YAW_RAD_PER_M = 0.033 / 0.2  # of misalignment


class Exchange(NamedTuple):
    """What the ego and its partners see, and what befalls the partners' messages."""

    frame: Frame
    partners: list[Partner]
    loss: Loss | None = None

    def received(self, rng: np.random.Generator | None = None) -> list[Cloud]:
        """The partners' points in the ego's frame. With `rng`, they are what is sent, and so suffer the loss."""
        clouds = [
            points.compress(self.loss.arrives(points, rng), axis=0) if self.loss and rng else points
            for points, _ in self.partners
        ]
        return [moved_cloud(points, partner.pose) for points, partner in zip(clouds, self.partners, strict=True)]

    def moved(self, motion: Motion) -> "Exchange":
        partners = [Partner(points, motion @ pose) for points, pose in self.partners]
        return Exchange(self.frame.moved(motion), partners, self.loss)

    def merged(self, rng: np.random.Generator) -> Frame:
        return replace(self.frame, points=np.concatenate([self.frame.points, *self.received(rng)]))


class CooTest(Suite):
    def _outcomes(self, index: int) -> Iterator[Outcome]:
        clean = self._clean(index)
        is_seen, clean_alone = seen_labels(clean.frame, tuple(clean.received())), self._alone(clean)
        trials = self.trials(index)
        before = {one.fusion: self._fused(one, clean, clean_alone) for one in trials[: len(self.settings.fusions)]}
        for _, group in groupby(trials, lambda trial: (trial.operator, trial.level)):
            alike = list(group)
            exchange = self._changed(alike[0], clean)
            alone = clean_alone if exchange.frame is clean.frame else None
            for trial in alike:
                try:
                    alone = self._alone(exchange) if alone is None else alone
                    found = {"before": before[trial.fusion], "after": self._fused(trial, exchange, alone), "ego": alone}
                except DetectorError as error:
                    yield failed(trial, str(error))
                    continue
                yield self._judged(trial, exchange, is_seen, found)

    def sights(self, trial: Trial) -> list[Sight]:
        clean = self._clean(self.index_of(trial))
        exchange = self._changed(trial, clean)
        received = exchange.received(self.rng(trial, "loss") if trial.fusion == "early" else None)
        return [
            Sight("Before, fused", "before", [clean.frame.points, *clean.received()]),
            Sight("After, the ego alone", "ego", [exchange.frame.points]),
            Sight("After, fused", "after", [exchange.frame.points, *received]),
        ]

    def example(self, trial: Trial, is_clean: bool, motion: Motion) -> Example:
        clean = self._clean(self.index_of(trial))
        labelled(clean.frame, trial.frame)
        exchange = clean if is_clean else self._changed(trial, clean)
        return example_for(exchange.moved(motion), trial.fusion, self.rng(trial, "loss"))

    def _clean(self, index: int) -> Exchange:
        return Exchange(self.source.frame(index), self.source.partners(index))

    def _changed(self, trial: Trial, clean: Exchange) -> Exchange:
        rng, level = self.rng(trial), trial.level
        if weather := WEATHER.get(trial.operator):
            frame = replace(clean.frame, points=weather(clean.frame.points, level, rng))
            return Exchange(frame, [Partner(weather(points, level, rng), pose) for points, pose in clean.partners])
        if trial.operator == "latency":
            return Exchange(clean.frame, self.source.partners(self.index_of(trial), int(level // FRAME_MS)))
        if trial.operator == "misalignment":
            errors = rng.uniform(-level, level, (len(clean.partners), 4))
            return Exchange(clean.frame, [
                Partner(points, pose @ pose_of(yaw_rad=turn * YAW_RAD_PER_M) @ pose_of(x, y, z))
                for (points, pose), (x, y, z, turn) in zip(clean.partners, errors, strict=True)
            ])  # fmt: skip
        return clean._replace(loss=Loss(trial.operator == "channel_loss", level))

    def _alone(self, exchange: Exchange) -> Objects:
        return self.detector.detect(exchange.frame.points).without_ego()

    def _fused(self, trial: Trial, exchange: Exchange, alone: Objects) -> Objects:
        rng, loss = self.rng(trial, "loss"), exchange.loss
        if trial.fusion == "early":
            return self.detector.detect(exchange.merged(rng).points).without_ego()
        if trial.fusion == "feature":
            sent = [self.detector.encode(points) for points in exchange.received()]
            received = [_garbled(one, loss, rng) for one in sent] if loss else sent
            return self.detector.decode([self.detector.encode(exchange.frame.points), *received]).without_ego()
        every = [alone]
        for points, pose in exchange.partners:
            found = self.detector.detect(points)
            every.append((found[loss.arrives(found.boxes, rng)] if loss else found).moved(pose).without_ego())
        return without_duplicates(Objects.joined(every)) if exchange.partners else alone

    def _judged(self, trial: Trial, exchange: Exchange, is_seen: Any, found: dict[str, Objects]) -> Outcome:
        """Without labels, the ego's own detections stand in for them."""
        outcome = self._compared(trial, exchange.frame, is_seen, found)
        alone, fused = self._confident(found["ego"]), self._confident(found["after"])
        truth = outcome.roles.get("label", outcome.roles["ego"])
        is_misled = misled(truth.objects, alone, fused) & self._is_judged(truth.objects)
        is_misled &= truth.objects.scores >= self.settings.min_score
        truth.fates[is_misled] = "misled"
        outcome.columns |= {
            "errors": int(is_misled.sum()),
            "partners": len(exchange.partners),
            "guidance": guidance(alone, fused),
            "lottery": self.rng(trial, f"lottery {trial.fusion}").random(),
        }
        return outcome


def example_for(exchange: Exchange, fusion: str | None, rng: np.random.Generator) -> Example:
    """Late fusion learns nothing of its own, so its example is the ego's cloud."""
    if fusion == "feature":
        return example_of(exchange.frame, exchange.received(), exchange.loss.garbled if exchange.loss else None)
    return example_of(exchange.merged(rng) if fusion == "early" else exchange.frame)


def _garbled(shared: Any, loss: Loss, rng: np.random.Generator) -> Any:
    if not isinstance(shared, tuple):
        return loss.garbled(shared, rng)
    return getattr(shared, "_make", tuple)([loss.garbled(shared[0], rng), *shared[1:]])
