"""Finds a library's files, and names them."""

import os
from collections.abc import Sequence
from pathlib import Path

from leade_ray.errors import InputError

OPENSCENARIO, YAML, AVUNIT = (".xosc",), (".yaml", ".yml"), (".avunit", ".txt")
SUFFIXES = (*OPENSCENARIO, *YAML, *AVUNIT)


class NotAScenario(InputError):
    """A file that belongs in a library without being a scenario, such as a catalog."""


def labelled_files(paths: Sequence[Path]) -> dict[str, Path]:
    """A label is the path from the folder that holds all that was named, so a library can be moved."""
    if not paths:
        return {}
    absolute = [os.path.abspath(path) for path in paths]  # noqa: PTH100  (links stay as the user named them)
    root = os.path.commonpath([name if Path(name).is_dir() else Path(name).parent for name in absolute])
    files = {Path(os.path.relpath(file, root)).as_posix(): file for path in paths for file in _files(path)}
    return dict(sorted(files.items()))


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{path}: holds no scenario file ({', '.join(SUFFIXES)})")
    return files
