"""Requirement files of every format in, canonical requirements out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from leade_ray.errors import InputError
from leade_ray.formats.requirement_entry import Reading, read_entry
from leade_ray.formats.requirement_keys import recognise
from leade_ray.formats.requirement_prose import EntryReader, read_prose
from leade_ray.formats.requirement_tables import read_csv, read_workbook
from leade_ray.formats.text import parse_json, parse_yaml, read_bytes, read_text
from leade_ray.scenario.requirement import Requirement

LIBRARY = Path(__file__).parents[1] / "data" / "library.yaml"
HOW_TO_ACCEPT = "reword, or add `accept_unread: true` (a table: as a column; after a sentence: [accept unread])"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".csv", ".tsv", *_WORKBOOKS, ".txt", ".md")
_NOT_REQUIREMENTS = ("readme", "campaign")
_LIST_KEYS = ("requirements", "scenarios", "test_cases", "tests", "cases", "需求", "场景", "用例")

Paths = str | Path | Iterable[str | Path]


def load_requirements(paths: Paths, accept_unread: bool = False) -> list[Requirement]:
    """Reads files and folders. A requirement with unread words is refused unless they are accepted."""
    readings = read_requirements(paths)
    refused = [reading for reading in readings if reading.unread and not (accept_unread or reading.accepted)]
    if refused:
        words = ", ".join(f"{words!r:.60}" for words in refused[0].unread[:8])
        others = f" ({len(refused) - 1} more like it: see `leade requirements`)" if len(refused) > 1 else ""
        raise InputError(f"{refused[0].place}: not understood: {words}; {HOW_TO_ACCEPT}{others}")
    return [reading.requirement for reading in readings]


def read_requirements(paths: Paths, read_sentence: EntryReader = read_entry) -> list[Reading]:
    """Each requirement with its place, unread words and notes. Labels are unique."""
    named = [paths] if isinstance(paths, str | Path) else paths
    files = {file.resolve(): file for path in named for file in _files(Path(path))}
    return _with_unique_labels([reading for file in files.values() for reading in _read_file(file, read_sentence)])


def canonical_form(requirement: Requirement) -> dict[str, Any]:
    """As it would be written in YAML or JSON, with unset fields left out."""
    data = requirement.model_dump(mode="json", exclude_none=True)
    return {name: value for name, value in data.items() if value or name == "participants"}


def json_schema() -> dict[str, Any]:
    """Of a file in the canonical form: one requirement, a list, or a list under `requirements`."""
    one = Requirement.model_json_schema()
    definitions = one.pop("$defs")
    one["properties"]["accept_unread"] = {"type": "boolean", "description": "Run it despite unread words."}
    for model in (one, definitions["AbstractParticipant"]):
        for field in model["properties"].values():
            if any("prefixItems" in option for option in field.get("anyOf", ())):
                field["anyOf"].insert(0, {"type": "number", "minimum": 0})
    many = {"type": "array", "items": {"$ref": "#/$defs/Requirement"}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "leade-ray requirements",
        "anyOf": [
            many["items"],
            many,
            {"type": "object", "properties": {"requirements": many}, "required": ["requirements"]},
        ],
        "$defs": definitions | {"Requirement": one},
    }


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in SUFFIXES and file.is_file() and file.stem.lower() not in _NOT_REQUIREMENTS
        if not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{path}: holds no requirement file ({', '.join(SUFFIXES)})")
    return files


def _read_file(path: Path, read_sentence: EntryReader) -> list[Reading]:
    suffix = path.suffix.lower()
    notes: list[str] = []
    if suffix in _WORKBOOKS:
        readings = read_workbook(path, notes)
    elif suffix in (".csv", ".tsv"):
        readings = read_csv(path)
    elif suffix in (".txt", ".md"):
        readings = read_prose(path, notes, read_sentence)
    elif suffix in SUFFIXES:
        text, source = read_text(path), str(path)
        documents = parse_json(text, source) if "json" in suffix else parse_yaml(text, source, verbatim=True)
        entries = [entry for document in documents for entry in _entries(document, source)]
        readings = [
            read_entry(
                entry, f"{path}: line {entry.line}" if hasattr(entry, "line") else f"{path}: requirement {number}"
            )
            for number, entry in enumerate(entries, 1)
        ]
    else:
        read_bytes(path)  # a missing file is the likelier mistake, so it is named first
        raise InputError(f"{path}: not a kind of requirement file; use one of {', '.join(SUFFIXES)}")
    if not readings:
        raise InputError(f"{path}: holds no requirement")
    return [replace(readings[0], notes=(*notes, *readings[0].notes)), *readings[1:]]


def _entries(document: Any, source: str) -> Iterator[Any]:
    if isinstance(document, dict):
        if document.keys() & {"driver", "budget"} and _names_files(document.get("requirements")):
            raise InputError(f"{source}: this is a campaign file; name the requirement files that it lists")
        lists = [
            name for name, value in document.items() if str(name).lower() in _LIST_KEYS and not isinstance(value, str)
        ]
        for name in document if lists else ():
            key = recognise(str(name))
            if name not in lists and key and key.field not in ("id", "name", "title", "description", "bookkeeping"):
                raise InputError(f"{source}: {name!r} stands beside {lists[0]!r}; move it into each requirement")
            if name not in lists and str(name).lower() in ("defaults", "default", "common"):
                raise InputError(f"{source}: {name!r} is not applied; use a YAML anchor under another key, with <<")
        for name in lists:
            yield from _entries(document[name], source)
        if not lists and document and all(isinstance(v, dict) and not recognise(str(k)) for k, v in document.items()):
            yield from ({"key": name} | entry for name, entry in document.items())
        elif not lists:
            yield document
    elif isinstance(document, list):
        yield from (entry for entry in document if entry is not None)
    elif document is not None:
        yield document


def _names_files(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str) and item.lower().endswith(SUFFIXES) for item in items)


def _with_unique_labels(readings: list[Reading]) -> list[Reading]:
    taken: dict[str, str] = {}
    for reading in readings:
        if (label := reading.requirement.id) is not None:
            if label in taken:
                raise InputError(f"{reading.place}: the id {label!r} is also used at {taken[label]}")
            taken[label] = reading.place
    repeats: Counter[str] = Counter()
    unique = []
    for reading in readings:
        if reading.requirement.id is None:
            name = label = reading.requirement.name
            while label in taken:
                repeats[name] += 1
                label = f"{name} ({repeats[name] + 1})"
            taken[label] = reading.place
            if label != name:
                reading = replace(reading, requirement=reading.requirement.model_copy(update={"name": label}))
        unique.append(reading)
    return unique
