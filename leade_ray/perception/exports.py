"""Writes frames as data sets: transformed ones for retraining, and those rendered from a store."""

import csv
import io
import secrets
import shutil
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leade_ray.errors import InfrastructureError, InputError
from leade_ray.perception.files.kitti import kitti_files
from leade_ray.perception.files.opv2v import record_bytes
from leade_ray.perception.files.pcd import pcd_bytes
from leade_ray.perception.frames import Frame
from leade_ray.storage.query import FORMULA_STARTS

if TYPE_CHECKING:
    from leade_ray.perception.lirtest import LiRTest
    from leade_ray.perception.rendering.source import Rendered

Files = Iterator[tuple[str, bytes]]


def refuse_if_used(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: it already exists and is not an empty folder; choose another")


def write_folder(out: Path, files: Files) -> None:
    """The folder appears whole or not at all."""
    refuse_if_used(out)
    target = out.resolve()
    staged = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        staged.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{out}: cannot write: {error.strerror}") from None
    try:
        for name, data in files:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(data)
        staged.replace(target)
    except OSError as error:
        raise InfrastructureError(f"{out}: cannot write: {error.strerror}") from None
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def refuse_if_too_large(out: Path, suite: "LiRTest") -> None:
    trials = len(suite.source.names) * suite.per_frame
    size = trials * len(kitti_files("0", suite.source.frame(0))["training/velodyne/0.bin"])
    free = shutil.disk_usage(next(folder for folder in out.resolve().parents if folder.exists())).free
    if size > free:
        raise InputError(
            f"{out}: {trials:,} frames need about {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free; "
            "export fewer with --sample, --operator or --frames"
        )


def transformed_set(suite: "LiRTest") -> Files:
    """Each trial's frame, named by its `trial_id`."""

    def frames() -> Iterator[tuple[Frame, dict[str, Any]]]:
        for index, scene in enumerate(suite.source.scenes):
            frame = _without_hidden(suite.source.frame(index))
            for trial in suite.trials(index):
                change = suite.change(trial, frame)
                origin = {"scene": scene, "frame": trial.frame, "operator": trial.operator, "level": trial.level}
                yield change.frame, origin | {"detail": change.detail}

    return _kitti_set(frames())


def rendered_kitti(source: "Rendered") -> Files:
    return _kitti_set(
        (_without_hidden(source.frame(index)), {"scene": scene, "frame": name})
        for index, (scene, name) in enumerate(zip(source.scenes, source.names, strict=True))
    )


def rendered_opv2v(source: "Rendered") -> Files:
    """This layout is at 10 Hz, so a scenario's frames are the steps that lead up to its last."""
    for scenario_id, group in groupby(range(len(source.scenes)), source.scenes.__getitem__):
        indices = list(group)
        scene, last = source.scene(indices[0]), source.moments[indices[-1]].step
        for thing in (0, *scene.partners(last)):
            for step in range(last + 1 - len(indices), last + 1):
                frame = _without_hidden(Frame(scene.cloud(step, thing), scene.labels(step, thing)))
                assert frame.labels is not None
                pose, stem = scene.pose(step, thing), f"scenario_{scenario_id}/{thing}/{step:06d}"
                yield f"{stem}.pcd", pcd_bytes(frame.points)
                yield f"{stem}.yaml", record_bytes(pose, frame.labels.moved(pose))


def _without_hidden(frame: Frame) -> Frame:
    """A label with no point in it would teach a detector to invent."""
    from leade_ray.perception.overlap import points_inside

    if frame.labels is None:
        return frame
    return Frame(frame.points, frame.labels[points_inside(frame.labels.boxes, frame.points) > 0], frame.view)


def _kitti_set(frames: Iterable[tuple[Frame, dict[str, Any]]]) -> Files:
    index, names = io.StringIO(), []
    writer = csv.writer(index)
    for number, (frame, origin) in enumerate(frames):
        names.append(f"{number:06d}")
        yield from kitti_files(names[-1], frame).items()
        if not number:
            writer.writerow(["name", *origin])
        cells = [
            f"'{one}" if isinstance(one, str) and one.startswith(FORMULA_STARTS) else one for one in origin.values()
        ]
        writer.writerow([names[-1], *cells])
    yield "ImageSets/train.txt", "".join(f"{name}\n" for name in names).encode()
    yield "index.csv", index.getvalue().encode()
