"""`train` and `retrain`: the small detector from nothing, and again on what a perception test generated."""

import math
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from leade_ray.analysis.known import write_whole
from leade_ray.errors import InputError
from leade_ray.perception.api import Notice, Place, given, ignore, suite_of, writer_for
from leade_ray.perception.cootest import Exchange, example_for
from leade_ray.perception.detectors.bev import weights_bytes
from leade_ray.perception.detectors.loading import DetectorSpec, detector_spec
from leade_ray.perception.detectors.network import Weights, fresh_weights
from leade_ray.perception.detectors.training import trained
from leade_ray.perception.frames import Motion, Source, pose_of
from leade_ray.perception.running import run_frames
from leade_ray.perception.settings import FUSIONS, Count, SourceSettings, SuiteSettings
from leade_ray.perception.sources import open_source
from leade_ray.perception.suite import Suite, labelled
from leade_ray.perception.summary import GUIDED_ORDER, budget_of, is_perception, kept_trials, summary_of
from leade_ray.perception.tables import Trial
from leade_ray.settings import Settings
from leade_ray.storage.manifest import MANIFEST
from leade_ray.storage.store import Store, open_store

FRESH_RATE, TUNING_RATE = 2e-3, 1.5e-4
MOST_EXAMPLES, MOST_GENERATED = 6000, 2000  # they are held in memory
HELD_OUT_SHARE, MOST_HELD_OUT = 0.25, 200


class Training(SourceSettings):
    steps: Count = 15_000


class Tuning(Settings):
    steps: Count = 500
    seed: int = Field(0, ge=0, lt=2**63)


def train(source: Place, out: Place, notice: Notice = ignore, **options: Any) -> dict[str, Any]:
    """On clean frames, seen alone and through each fusion."""
    settings = Training.checked({"frames": MOST_EXAMPLES} | given(options) | {"source": os.fspath(source)}, "")
    path, frames, rng = _model_path(out), open_source(settings), np.random.default_rng(settings.seed)
    count, examples = min(MOST_EXAMPLES, settings.steps), []
    notice(f"Making {count:,} examples from {len(frames.names):,} frames.")
    for number in range(count):
        index, fusion = number * len(frames.names) // count, str(rng.choice(FUSIONS, p=(0.2, 0.5, 0.3)))
        frame, motion = labelled(frames.frame(index), frames.names[index]), _jitter(rng)
        exchange = Exchange(frame, [] if fusion == "late" else frames.partners(index))
        examples.append(example_for(exchange.moved(motion), fusion, rng))
    notice(f"Training for {settings.steps:,} steps.")
    write_whole(path, weights_bytes(trained(fresh_weights(rng), examples, settings.steps, FRESH_RATE, settings.seed)))
    return {"out": str(path), "frames": min(len(frames.names), count), "examples": count, "steps": settings.steps}


def retrain(
    store: Place, out: Place, model: Place | None = None, notice: Notice = ignore, **options: Any
) -> dict[str, Any]:
    """Tunes on some scenes' trials and tests on the others'. A control is tuned as long on the same frames, clean."""
    tuning, path, opened = Tuning.checked(given(options), ""), _model_path(out), open_store(store)
    settings, source = _reopened(opened)
    spec = _starting_model(opened, model)
    suite, rng = suite_of(settings, source, spec), np.random.default_rng(tuning.seed)
    held_out, trials = _split(opened, suite, rng)
    notice(f"Making examples from {len(trials):,} trials.")
    pairs = [[suite.example(trial, is_clean, _jitter(rng)) for is_clean in (False, True)] for trial in trials]
    generated, clean = zip(*pairs, strict=True)
    notice(f"Training two models for {tuning.steps:,} steps each.")
    models = {"before": spec.options["weights"]} | {
        name: trained(spec.options["weights"], examples, tuning.steps, TUNING_RATE, tuning.seed)
        for name, examples in (("control", clean), ("after", generated + clean[::2]))
    }
    notice(f"Testing three models on {len(held_out):,} other frames.")
    results = {name: _tested(settings, source, weights, held_out) for name, weights in models.items()}
    write_whole(path, weights_bytes(models["after"]))
    scenes = {
        "training_scenes": sorted({source.scenes[suite.index_of(trial)] for trial in trials}),
        "held_out_scenes": sorted({source.scenes[index] for index in held_out}),
    }
    return (
        {"out": str(path), "kind": settings.kind, "trials": len(trials), "held_out_frames": len(held_out)}
        | scenes
        | results
    )


def _jitter(rng: np.random.Generator) -> Motion:
    """The usual small turn, mirror and scale, without which a few scenes are learnt by heart."""
    motion = pose_of(yaw_rad=rng.uniform(-math.pi / 4, math.pi / 4)) @ np.diag([1, rng.choice([-1, 1]), 1, 1])
    motion[:3] *= rng.uniform(0.95, 1.05)
    return motion


def _model_path(out: Place) -> Path:
    if Path(out).suffix.lower() != ".npz" or Path(out).is_dir():
        raise InputError(f"{out}: expected a file name ending in .npz")
    return Path(out)


def _reopened(store: Store) -> tuple[SuiteSettings, Source]:
    if not is_perception(store):
        raise InputError(f"{store.folder}: expected a store that leade lidar or leade v2x wrote")
    here = {"workers": 0, "detector": "bev", "range_m": None}
    settings = SuiteSettings.checked(store.settings | here, f"{store.folder}/{MANIFEST}")
    if "://" in settings.source:  # a store is data, and must not choose a host for us to contact
        raise InputError(f"{store.folder}: its frames came from a URI; test a local copy of them, and retrain on that")
    source = open_source(settings)
    if source.digest() != store.manifest["identity"]["frames"]["content"]:
        raise InputError(f"{settings.source}: these frames have changed since {store.folder} was written")
    return settings, source


def _starting_model(store: Store, model: Place | None) -> DetectorSpec:
    tested = store.manifest["identity"]["detector"]
    spec = detector_spec(str(_model_path(model)) if model else "bev", {})
    if not model and tested["name"] == "bev" and tested != spec.identity:
        raise InputError(
            f"{store.folder}: it tested {store.settings['detector']}; name the model to start from with --model"
        )
    return spec


def _split(store: Store, suite: Suite, rng: np.random.Generator) -> tuple[list[int], list[Trial]]:
    """The frames to test on, and trials to learn from: for CooTest, those that its guidance kept."""
    scenes = rng.permutation(sorted(set(suite.source.scenes))).tolist()
    if len(scenes) < 2:
        raise InputError(f"{store.folder}: it holds one scene, and another is needed to test on")
    unseen = set(scenes[: math.ceil(HELD_OUT_SHARE * len(scenes))])
    held_out = [index for index, scene in enumerate(suite.source.scenes) if scene in unseen]
    ids: Any = range(len(suite.source.names) * suite.per_frame)
    if suite.settings.kind == "v2x":
        ids = [key for one in suite.settings.fusions for key in kept_trials(store, one, GUIDED_ORDER, budget_of(store))]
    ids = [key for key in ids if suite.source.scenes[key // suite.per_frame] not in unseen]
    if not ids:
        raise InputError(
            f"{store.folder}: guidance kept no trial outside the held-out scenes; give leade v2x a larger --budget"
        )
    chosen = sorted(rng.permutation(ids)[:MOST_GENERATED].tolist())
    return held_out[:: math.ceil(len(held_out) / MOST_HELD_OUT)], [suite.trial(key) for key in chosen]


def _tested(settings: SuiteSettings, source: Source, weights: Weights, frames: list[int]) -> dict[str, Any]:
    as_saved = {name: values.astype(np.float16).astype(np.float32) for name, values in weights.items()}
    suite = suite_of(settings, source, DetectorSpec("bev", {}, {"weights": as_saved}))
    with tempfile.TemporaryDirectory() as scratch, writer_for(suite, scratch, "", len(frames)) as writer:
        run_frames(suite, writer, frames, ignore, ignore)
        summary = summary_of(Store(writer.folder, writer.manifest))
    return {name: summary[name] for name in ("errors", "totals", "operators")}
