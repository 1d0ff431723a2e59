"""Accepted violation types, against which a nightly gate sorts a store's findings into new, known and gone."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from leade_ray.analysis.findings import Finding, StoreLike, campaign_store, findings, sentence_of
from leade_ray.errors import InputError
from leade_ray.formats.text import parse_json, read_text, write_whole
from leade_ray.settings import suggest
from leade_ray.storage.manifest import MANIFEST
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.store import Store
from leade_ray.verdict.types import CLASSES, MANOEUVRES, ORIGINS, SIDES, VIOLATIONS

HEADING = "# Accepted violation types, one a line. Delete a line to make that type fail the gate again.\n"
_PARTS = (list(MANOEUVRES), list(CLASSES), list(MANOEUVRES), list(ORIGINS), list(SIDES))


@dataclass(frozen=True)
class Triage:
    new: list[Finding]
    known: list[Finding]
    gone: list[str]  # accepted types that this store does not show

    def as_json(self) -> dict[str, Any]:
        return {
            "new": [finding.as_json() for finding in self.new],
            "known": [finding.as_json() for finding in self.known],
            "gone": [{"violation_type": name, "sentence": sentence_of(name)} for name in self.gone],
        }


def triage(store: StoreLike, known: StoreLike | Sequence[StoreLike]) -> Triage:
    """`known` is an earlier store or a file of accepted types, or several."""
    sources = [known] if isinstance(known, Store | str | os.PathLike) else known
    accepted = {name.lower(): name for source in sources for name in known_types(source)}
    opened = campaign_store(store)
    found = findings(opened)
    if not found and not len(opened.table(COMMIT_TABLE, ["status"], pc.field("status") == "ok")):
        raise InputError(f"{opened.folder}: no scenario ran to its end, so the store cannot pass a gate")
    present = {finding.violation_type.lower() for finding in found}
    return Triage(
        [finding for finding in found if finding.violation_type.lower() not in accepted],
        [finding for finding in found if finding.violation_type.lower() in accepted],
        [name for key, name in accepted.items() if key not in present],
    )


def known_types(source: StoreLike) -> list[str]:
    if isinstance(source, Store) or "://" in str(source) or Path(source).expanduser().is_dir():
        return [finding.violation_type for finding in findings(source)]
    path = Path(source).expanduser()
    if path.name == MANIFEST:
        return known_types(path.parent)
    text = read_text(path)
    return _listed(text, path) if _is_json(path) else _lines(text, path)


def accept(found: Sequence[Finding], path: str | os.PathLike[str]) -> int:
    """Adds to a file the types that it lacks, keeps all that it holds, and returns how many were added."""
    path = Path(path).expanduser()
    if _is_json(path):
        raise InputError(f"{path}: accepted types are written as plain text; name a file such as known.txt")
    text = read_text(path) if path.exists() else HEADING
    accepted = {name.lower() for name in _lines(text, path)}
    added = sorted((one for one in found if one.violation_type.lower() not in accepted), key=lambda f: f.violation_type)
    if added or not path.exists():
        lines = [text.rstrip("\n"), *(f"{one.violation_type}  # {one.sentence}" for one in added), ""]
        write_whole(path, "\n".join(lines).encode())
    return len(added)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _lines(text: str, path: Path) -> list[str]:
    """Also takes a YAML list, and lines pasted with a remark after the type."""
    names = []
    for number, line in enumerate(text.split("\n"), 1):
        entry = re.sub(" ?/ ?", "/", " ".join(line.partition("#")[0].split()))
        if words := re.findall(r"\w[\w/-]*", entry):
            typed = [word for word in words if word.count("/") > 2]
            names += [_checked(word, f"{path}: line {number}") for word in typed or [entry]]
    return names


def _listed(text: str, path: Path) -> list[str]:
    """What `leade findings --json` prints, or a list of types."""
    items = [item for value in parse_json(text, str(path)) for item in (value if isinstance(value, list) else [value])]
    names = [item.get("violation_type") if isinstance(item, dict) else item for item in items]
    return [_checked(str(name), f"{path}: item {number}") for number, name in enumerate(names, 1)]


def _checked(name: str, place: str) -> str:
    kind, *parts = name.split("/")
    if len(parts) != len(_PARTS) or not kind.isidentifier():
        example = "collision/turn_left/vehicle/cross/oncoming/side"
        raise InputError(f"{place}: expected a violation type such as {example}, not {name!r:.80}")
    for part, words in zip(parts, _PARTS, strict=True):
        if part.lower() not in words:
            raise InputError(f"{place}: {part!r:.40} is no part of a violation type; {suggest(part, words)}")
    return "/".join([kind.lower() if kind.lower() in VIOLATIONS else kind, *map(str.lower, parts)])
