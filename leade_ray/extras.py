"""Optional packages, and how to ask for one that is missing."""

from importlib.util import find_spec

from leade_ray.errors import InputError

_MODULES = {"crisco": "z3", "fiss": "fiss_planner", "llm": "urllib3", "onnx": "onnxruntime", "svl": "websockets"}


def require_extra(extra: str, wanted_by: str) -> None:
    """The command names a folder, since the project is on no package index and its name there could be anyone's."""
    if find_spec(_MODULES[extra]) is None:
        raise InputError(f'{wanted_by} needs the {extra} extra. In the leade-ray folder, run: pip install ".[{extra}]"')
