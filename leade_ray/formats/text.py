"""Reads the text and YAML files that people write by hand."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer
import yaml

from leade_ray.errors import InputError

MAX_FILE_BYTES = 20_000_000
MAX_DEPTH = 50
MAX_ALIASED_VALUES = 1_000_000
# Other text seldom decodes as one of these, which is better evidence than letter statistics in a mostly ASCII file.
STRICT_ENCODINGS = ["utf_8", "utf_16", "gb2312"]
ENCODINGS = [*STRICT_ENCODINGS, "cp1252", "gb18030"]

# YAML 1.2's plain values, less numbers with leading zeros: `no`, `on`, `007`, `1:30` and dates are text.
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_YAML_TRAPS = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "replace the non-breaking space with a plain one",
    "：": "write a plain colon and a space after a key",
    "```": "remove the ``` lines",
}
_NOT_SPACE = re.compile(r"\S")
_NUMBER = re.compile(r"[-+]?(?=\.?\d)(0|[1-9](?:_?\d){0,99})?(?P<fraction>(\.\d*)?([eE][-+]?\d+)?)", re.ASCII)


def read_bytes(path: str | Path) -> bytes:
    if Path(path).is_dir():
        raise InputError(f"{path}: this is a folder; name a file")
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB")
    return data


def read_text(path: str | Path) -> str:
    """The file's text, with line ends as `\\n`."""
    matches = charset_normalizer.from_bytes(
        read_bytes(path), cp_isolation=ENCODINGS, threshold=10.0, preemptive_behaviour=False
    )
    match = min(matches, key=lambda m: [e not in m.could_be_from_charset for e in STRICT_ENCODINGS], default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path}: not text in UTF-8, UTF-16, GBK or Windows-1252; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", str(match))


def write_whole(path: Path, data: bytes) -> None:
    """A failed write leaves what was there."""
    target = path.resolve()
    staged = target.parent / f".{target.name}.{os.getpid()}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot write: it is not a file")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            staged.write_bytes(data)
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from None


def read_yaml(path: str | Path) -> Any:
    """The file's one document; None if it is empty."""
    documents = [document for document in parse_yaml(read_text(path), str(path)) if document is not None]
    if len(documents) > 1:
        raise InputError(f"{path}: holds {len(documents)} YAML documents (parted by ---), but one is expected")
    return documents[0] if documents else None


def parse_json(text: str, source: str) -> list[Any]:
    """Every value, as in JSON Lines, with numbers and booleans as typed."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in pairs:
            if key in own:
                raise InputError(f"{source}: the key {key!r:.60} is given twice in one object")
            own[key] = json.dumps(value) if isinstance(value, bool) else value
        return own

    decoder = json.JSONDecoder(object_pairs_hook=mapping, parse_float=str, parse_int=str, parse_constant=str)
    documents, position = [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}: line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{source}: nested too deeply") from None
    return documents


class PlacedDict(dict[Any, Any]):
    line: int


def parse_yaml(text: str, source: str, *, verbatim: bool = False) -> list[Any]:
    """Every document. With `verbatim`, numbers stay as typed (an id of 1.10) and mappings know their line."""
    events = yaml.parse(text, Loader=yaml.CSafeLoader)
    builder = _Builder(events, source, verbatim)
    try:
        return [builder.value(next(events), 0) for event in events if isinstance(event, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        nearby = "".join(text.split("\n")[max(line - 2, 0) : line])
        hint = next((f"; {advice}" for mark, advice in _YAML_TRAPS.items() if mark in nearby), "")
        start = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(f"{source}: line {line}: not valid YAML: {error.problem}{start}{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{source}: line {line}: not valid YAML: {error.reason}") from None


class _Builder:
    """Builds values straight from the parser's events, since its own composer has no limit on depth or aliases."""

    def __init__(self, events: Iterator[Any], source: str, verbatim: bool) -> None:
        self.events, self.source, self.verbatim = events, source, verbatim
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.count = self.aliased = 0

    def refuse(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self.source}: line {event.start_mark.line + 1}: {cause}")

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if depth > MAX_DEPTH:
            raise self.refuse(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self.refuse(event, f"the YAML tag {event.tag!r} is not supported; remove it")
        first = self.count
        self.count += 1
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else self._plain(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - first
        return value

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self.refuse(event, f"*{event.anchor} has no finished &{event.anchor} before it")
        value, size = self.anchors[event.anchor]
        self.count += size
        self.aliased += size
        if self.aliased > MAX_ALIASED_VALUES:
            raise self.refuse(event, f"aliases repeat more than the limit of {MAX_ALIASED_VALUES:,} values")
        return value

    def _plain(self, text: str) -> Any:
        if text in _NULLS:
            return None
        if self.verbatim:
            return text
        if number := _NUMBER.fullmatch(text):
            return float(text) if number["fraction"] else int(text)
        return _BOOLEANS.get(text, text)

    def _mapping(self, start: Any, depth: int) -> dict[Any, Any]:
        own: dict[Any, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            key = self.value(event, depth)
            if isinstance(key, list | dict):
                raise self.refuse(event, "a key must be a word, not a list or mapping")
            if key in own:
                raise self.refuse(event, f"the key {key!r} is given twice")
            own[key] = self.value(next(self.events), depth)
        merged = own.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise self.refuse(start, "<< merges a mapping or a list of mappings")
            own = base | own
        if self.verbatim:
            own = PlacedDict(own)
            own.line = start.start_mark.line + 1
        return own
