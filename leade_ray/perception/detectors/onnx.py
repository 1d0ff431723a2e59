"""A detector in an ONNX file, from points to final boxes."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from leade_ray.errors import InputError
from leade_ray.extras import require_extra
from leade_ray.perception.frames import Cloud

KITTI_CLASSES = ("car", "pedestrian", "cyclist")


class Onnx:
    def __init__(self, path: str, classes: Sequence[str] | str = KITTI_CLASSES, first_class: int = 0) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it reports to Microsoft unless this is set before its import
        require_extra("onnx", "an ONNX detector")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # workers already fill the cores
        local = [one for one in onnxruntime.get_available_providers() if one.startswith(("CUDA", "CPU"))]
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=local)
        except Exception as error:  # its own errors share no narrower base
            raise InputError(f"{path}: cannot be loaded: {' '.join(str(error).split()):.300}") from None
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if len(inputs) != 1 or inputs[0].type != "tensor(float)" or not _takes_points(inputs[0].shape):
            given = ", ".join(f"{one.name} {one.shape}" for one in inputs)
            raise InputError(f"{path}: expected one float input of N x 4 points for any N, not {given:.200}")
        if len(outputs) not in (1, 3):
            raise InputError(f"{path}: expected boxes, scores and classes as three outputs, or as one of K x 9")
        self._path, self._input = path, inputs[0]
        names = classes.split(",") if isinstance(classes, str) else classes
        self._names = dict(enumerate(map(str, names), first_class))

    def detect(self, points: Cloud) -> tuple[Any, Any, list[str]]:
        outputs = self._session.run(None, {self._input.name: points[None] if len(self._input.shape) == 3 else points})
        if (columns := outputs[0].shape[-1:]) != ((9,) if len(outputs) == 1 else (7,)):
            raise InputError(
                f"{self._path}: expected K x 9 in one output, or K x 7 in the first of three, not {outputs[0].shape}"
            )
        rows = outputs[0].reshape(-1, *columns)
        scores, numbers = rows.T[7:] if len(outputs) == 1 else map(np.ravel, outputs[1:])
        if not len(rows) == len(scores) == len(numbers):
            raise InputError(
                f"{self._path}: it gave {len(rows)} boxes, {len(scores)} scores and {len(numbers)} classes"
            )
        is_real = scores != 0  # outputs of a fixed size are padded
        if unknown := set(numbers[is_real].tolist()) - self._names.keys():
            raise InputError(
                f"{self._path}: it gave class {min(unknown):g}, but the classes are {self._names}; "
                "set --detector-option classes=NAME,NAME,... or first_class=1"
            )
        return rows[is_real, :7], scores[is_real], [self._names[number] for number in numbers[is_real].tolist()]


def _takes_points(shape: list[Any]) -> bool:
    return len(shape) in (2, 3) and shape[-1] == 4 and not isinstance(shape[-2], int)
