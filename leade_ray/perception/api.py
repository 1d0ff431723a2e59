"""`lidar`, `v2x` and `render`, for Python and for the commands of the same names."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leade_ray.errors import InputError
from leade_ray.perception import exports
from leade_ray.perception.detectors.loading import DetectorSpec, detector_spec
from leade_ray.perception.files.folders import Sweeps
from leade_ray.perception.frames import Source
from leade_ray.perception.settings import FUSIONS, SourceSettings, SuiteSettings
from leade_ray.perception.sources import open_source
from leade_ray.perception.tables import SCHEMAS
from leade_ray.storage.folder import Folder
from leade_ray.storage.manifest import new_manifest
from leade_ray.storage.store import Store
from leade_ray.storage.writer import StoreWriter

if TYPE_CHECKING:
    from leade_ray.perception.suite import Suite

Place = str | os.PathLike[str]
Progress = Callable[[int, int], None]  # frames done, and frames in all
Notice = Callable[[str], None]
MANY_FRAMES = 300
LAYOUTS = {"kitti": exports.rendered_kitti, "opv2v": exports.rendered_opv2v}


def ignore(*_: Any) -> None:
    pass


def lidar(
    source: Place,
    out: Place,
    *,
    detector: str | type = "geometric",
    export: Place | None = None,
    progress: Progress = ignore,
    notice: Notice = ignore,
    **options: Any,
) -> Store:
    """LiRTest. `options` are the fields of `SuiteSettings`."""
    if export:
        exports.refuse_if_used(Path(export))
        if Path(out).resolve().is_relative_to(Path(export).resolve()):
            raise InputError(f"{export}: it would hold the store too; choose another folder for --export")
    suite, content = _prepared("lidar", source, detector, notice, options)
    if export:
        exports.refuse_if_too_large(Path(export), suite)
    store = _run(suite, content, out, progress, notice)
    if export:
        exports.write_folder(Path(export), exports.transformed_set(suite))
        notice(f"Wrote the transformed frames to {export}")
    return store


def v2x(
    source: Place,
    out: Place,
    *,
    detector: str | type = "bev",
    progress: Progress = ignore,
    notice: Notice = ignore,
    **options: Any,
) -> Store:
    """CooTest. `options` are as for `lidar`."""
    return _run(*_prepared("v2x", source, detector, notice, options), out, progress, notice)


def render(store: Place, out: Place, *, layout: str = "kitti", **options: Any) -> int:
    """Writes labelled clouds from a campaign's traces, and returns how many frames there are."""
    from leade_ray.perception.rendering.source import Rendered

    settings = SourceSettings.checked(given(options) | {"source": os.fspath(store)}, "")
    if layout.lower() not in LAYOUTS:
        raise InputError(f"layout: expected {' or '.join(LAYOUTS)}, not {layout!r:.40}")
    source = Rendered(settings.source, settings.frames, settings.scenarios, settings.scenery)
    exports.write_folder(Path(out), LAYOUTS[layout.lower()](source))
    return len(source.names)


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def suite_of(settings: SuiteSettings, source: Source, spec: DetectorSpec) -> "Suite":
    from leade_ray.perception.cootest import CooTest
    from leade_ray.perception.lirtest import LiRTest

    return {"lidar": LiRTest, "v2x": CooTest}[settings.kind](settings, source, spec)


def writer_for(suite: "Suite", out: Place, content: str, frames: int) -> StoreWriter:
    settings, names = suite.settings, suite.source.names
    identity = settings.model_dump(include={"kind", "range_m", "min_score", "sample", "fusions", "seed"}) | {
        "frames": {"count": len(names), "content": content},
        "detector": suite.spec.identity,
        "operators": settings.levels(),
    }
    manifest = new_manifest(identity, settings.model_dump(), []) | {"planned_trials": frames * suite.per_frame}
    return StoreWriter(Folder(out), manifest, SCHEMAS)


def _prepared(kind: str, source: Place, detector: Any, notice: Notice, options: dict[str, Any]) -> tuple[Any, str]:
    """The suite, and the digest of its frames."""
    place, name = os.fspath(source), getattr(detector, "__name__", None) or os.fspath(detector)
    settings = SuiteSettings.checked(given(options) | {"kind": kind, "source": place, "detector": name}, "")
    frames = open_source(settings)
    if kind == "v2x" and isinstance(frames, Sweeps):
        raise InputError(
            f"{place}: these are one vehicle's frames; expected a campaign's store, or SCENE/VEHICLE/TIME.pcd and .yaml"
        )
    spec = detector_spec(detector if isinstance(detector, type) else name, settings.detector_options)
    settings = settings.model_copy(update={
        "source": place if "://" in place else str(Path(place).expanduser().absolute()),
        "fusions": _fusions(settings, spec),
    })  # fmt: skip
    if len(frames.names) >= MANY_FRAMES:
        notice(f"Checking {len(frames.names):,} frames.")
    content = frames.digest()  # reads every file, so a bad one is refused before anything is written
    return suite_of(settings, frames, spec), content


def _run(suite: "Suite", content: str, out: Place, progress: Progress, notice: Notice) -> Store:
    from leade_ray.perception.report.pictures import store_examples
    from leade_ray.perception.running import run_frames

    frames = range(len(suite.source.names))
    with writer_for(suite, out, content, len(frames)) as writer:
        run_frames(suite, writer, frames, progress, notice)
        store = Store(writer.folder, writer.manifest)
        store_examples(suite, store)
    return store


def _fusions(settings: SuiteSettings, spec: DetectorSpec) -> list[str]:
    if settings.kind == "lidar":
        return []
    possible = [fusion for fusion in FUSIONS if fusion != "feature" or spec.shares_features]
    if set(settings.fusions) - set(possible):
        raise InputError(f"fusions: feature fusion needs encode and decode methods, which {settings.detector} lacks")
    return settings.fusions or possible
