"""From a detector's name to something that builds it in any process, and checks what it returns."""

import hashlib
import os
import re
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from leade_ray.drivers.loading import DriverCode, check_options, driver_code, names_a_class
from leade_ray.errors import InputError
from leade_ray.perception.files.labels import numbers
from leade_ray.perception.frames import Cloud, Objects
from leade_ray.settings import suggest

BUILT_IN = ("geometric", "bev")
MAX_DETECTIONS, MAX_ERROR_CHARS = 2000, 2000
EXPECTED = (
    "expected (boxes, scores, names): N x 7 boxes of x, y, z, length, width, height and yaw, N scores and N names"
)


class DetectorError(Exception):
    """The detector failed on one cloud. The message is the cause, and then where it was raised."""


@dataclass(frozen=True)
class DetectorSpec:
    kind: str  # geometric, bev, onnx or python
    identity: dict[str, Any]
    options: dict[str, Any]
    code: DriverCode | None = None

    @property
    def shares_features(self) -> bool:
        return self.kind == "bev" or bool(
            self.code and all(hasattr(self.code.load(), one) for one in ("encode", "decode"))
        )

    def build(self) -> "Detector":
        try:
            with _guarded():
                return Detector((self.code.load() if self.code else _class_of(self.kind))(**self.options))
        except DetectorError as error:
            raise InputError(f"detector: it did not start: {error}") from None


class Detector:
    """A detector gets copies, since trials share their clouds."""

    def __init__(self, own: Any) -> None:
        self._own = own
        limits = getattr(own, "range_m", None)
        self.range_m = (
            None if limits is None else numbers(limits, (4,), "detector: range_m (least x, y; greatest x, y)")
        )

    def detect(self, points: Cloud) -> Objects:
        with _guarded():
            return _checked(self._own.detect(points.copy()))

    def encode(self, points: Cloud) -> Any:
        with _guarded():
            shared = self._own.encode(points.copy())
        features = shared[0] if isinstance(shared, tuple) and shared else shared
        if not isinstance(features, np.ndarray) or not features.ndim:
            raise InputError(
                "detector: encode: expected a NumPy array with channels first, or a tuple that starts with one"
            )
        return shared

    def decode(self, shared: Sequence[Any]) -> Objects:
        with _guarded():
            return _checked(self._own.decode(list(shared)))


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # stdout may be for --json
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        calls = [one for one in traceback.extract_tb(error.__traceback__) if one.filename != __file__]
        lines = [
            f"{type(error).__name__}: {error!s:.500}",
            *(f"  {one.filename}, line {one.lineno}" for one in calls[::-1]),
        ]
        raise DetectorError("\n".join(lines)[:MAX_ERROR_CHARS]) from None


def detector_spec(detector: str | type, options: Mapping[str, Any]) -> DetectorSpec:
    try:
        return _spec(detector, dict(options))
    except InputError as error:  # a detector loads as a driver does
        raise InputError(
            re.sub(r"^driver|(?<=a )driver(?= needs)", "detector", str(error)).replace("MyDriver", "MyDetector")
        ) from None


def _spec(detector: str | type, options: dict[str, Any]) -> DetectorSpec:
    name = detector.strip().lower() if isinstance(detector, str) else ""
    if name.endswith(".onnx"):
        path = Path(str(detector)).expanduser().absolute()
        identity = {"name": "onnx", "model": _file_digest(path), "options": options}
        check_options(_class_of("onnx"), options | {"path": ""}, [])
        return DetectorSpec("onnx", identity, options | {"path": str(path)})
    if name in BUILT_IN or name.endswith(".npz"):
        if options:
            raise InputError(f"detector_options: {detector} takes none")
        if name == "geometric":
            return DetectorSpec(name, {"name": name}, {})
        from leade_ray.perception.detectors.bev import SHIPPED, read_weights

        path = SHIPPED if name == "bev" else Path(str(detector)).expanduser()
        return DetectorSpec("bev", {"name": "bev", "model": _file_digest(path)}, {"weights": read_weights(path)})
    if not names_a_class(detector):
        raise InputError(
            f"detector: {detector!r:.60}: {suggest(name, [*BUILT_IN, 'MODEL.npz', 'MODEL.onnx', 'FILE.py:Class'])}"
        )
    code = driver_code(detector, (("detect", "points"),))
    check_options(code.load(), options, [])
    # An option that names a file is most often the weights, and new ones must not continue an old store.
    files = {key: _file_digest(Path(one)) for key, one in options.items() if _names_a_file(one)}
    return DetectorSpec("python", code.identity() | {"options": options, "files": files}, options, code)


def _class_of(kind: str) -> type:
    from importlib import import_module

    return getattr(import_module(f"{__package__}.{kind}"), kind.capitalize())


def _names_a_file(option: Any) -> bool:
    return isinstance(option, str | Path) and os.path.isfile(option)  # noqa: PTH113  (Path's raises on long text)


def _file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _checked(result: Any) -> Objects:
    """The wrong form is a mistake in the adapter and ends the run. Impossible values are a failure of this trial."""
    if isinstance(result, Objects):
        return result
    try:
        boxes, scores, names = result
        found = Objects.of(boxes, names, scores)
        is_whole = found.scores.shape == found.names.shape == (len(found),) and not isinstance(names, str)
        is_whole &= not len(found) or np.shape(boxes) == (len(found), 7)
    except (ValueError, TypeError, AttributeError):
        is_whole = False
    if not is_whole:
        raise InputError(f"detector: {EXPECTED}, not {' '.join(repr(result).split()):.120}")
    if len(found) > MAX_DETECTIONS:
        raise ValueError(f"{len(found):,} detections, of at most {MAX_DETECTIONS:,}; suppress duplicates first")
    if not (np.abs(found.boxes) < 1e6).all() or not (found.boxes[:, 3:6] > 0).all():
        raise ValueError("a box is not finite, or has a size that is not above 0")
    if not ((found.scores >= 0) & (found.scores <= 1)).all():
        raise ValueError("a score is not from 0 to 1")
    return found
