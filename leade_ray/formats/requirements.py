"""Requirement files of every format in, canonical requirements out."""

from collections.abc import Iterable
from pathlib import Path

from leade_ray.formats.text import parse_yaml, read_text
from leade_ray.scenario.requirement import Requirement

LIBRARY = Path(__file__).parents[1] / "data" / "library.yaml"


def load_requirements(paths: Iterable[str | Path], accept_unread: bool = False) -> list[Requirement]:
    return [
        Requirement.checked(entry, str(path))
        for path in paths
        for document in parse_yaml(read_text(path), str(path))
        for entry in (document if isinstance(document, list) else [document])
    ]
