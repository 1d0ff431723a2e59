"""Finds and reads reports (narratives, tables of them, and records), and writes records."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import yaml

from leade_ray.errors import InputError
from leade_ray.formats.language_model import LanguageModel
from leade_ray.formats.reports.by_model import extract_with
from leade_ray.formats.reports.defaults import completed
from leade_ray.formats.reports.extract import extract
from leade_ray.formats.reports.record import Record
from leade_ray.formats.text import read_bytes, read_text, read_yaml

MAX_NARRATIVE_CHARACTERS = 50_000
RECORDS, REPLAYS = "records", "replays"  # folders that `leade reconstruct` writes
_RECORD_SUFFIXES, _FOLDER_SUFFIXES = (".yaml", ".yml", ".json"), (".txt", ".csv", ".yaml", ".yml")
_NARRATIVE_COLUMN = re.compile(r"(?:(?:crash|accident|case|incident)[ _]?)?(?:narrative|summary|description)", re.I)


@dataclass(frozen=True)
class Report:
    file: Path
    name: str  # unique in a batch, and safe in a file's name
    row: int | None = None  # in a table
    record: Record | None = None
    error: str | None = None


def read_reports(paths: Iterable[str | Path], model: LanguageModel | None = None) -> list[Report]:
    """One that cannot be read has an `error`, so that the rest go on."""
    files = {file.resolve(): file for path in paths for file in _files(Path(path))}
    reports, taken = [], set()
    for report in (report for file in files.values() for report in _read_file(file, model)):
        name, copy = report.name, 1
        while name.lower() in taken:
            copy += 1
            name = f"{report.name}-{copy}"
        taken.add(name.lower())
        reports.append(replace(report, name=name))
    return reports


def write_record(record: Record, path: Path) -> None:
    def pruned(data: object) -> object:
        if isinstance(data, dict):
            return {key: pruned(value) for key, value in data.items() if value is not False}
        return [pruned(item) for item in data] if isinstance(data, list) else data

    content = pruned(record.model_dump(mode="json", exclude_none=True))
    body = yaml.dump(
        content, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=2000
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"# Edit this and give it to `leade reconstruct`. Remove `default` from what you know.\n{body}", "utf-8"
        )
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from None


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        if not path.exists():
            read_bytes(path)
        return [path]
    is_output = (path / RECORDS).is_dir() and (path / REPLAYS).is_dir()
    files = [
        file
        for file in sorted((path / RECORDS if is_output else path).rglob("*"))
        if file.suffix.lower() in _FOLDER_SUFFIXES and file.is_file() and file.stem.lower() not in ("readme", "license")
        if not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{path}: holds no crash report ({', '.join(_FOLDER_SUFFIXES)})")
    return files


def _read_file(file: Path, model: LanguageModel | None) -> list[Report]:
    name = re.sub(r"[^\w.-]+", "-", file.stem)[:60].strip("-.") or "report"

    def attempt(report: Report, read: Callable[[], Record]) -> Report:
        try:
            return replace(report, record=read())
        except InputError as error:
            return replace(report, error=str(error))

    if file.suffix.lower() in _RECORD_SUFFIXES:
        return [attempt(Report(file, name), lambda: completed(Record.checked(read_yaml(file), str(file))))]
    if file.suffix.lower() in (".pdf", ".docx", ".doc", ".xlsx", ".xls", ".rtf"):
        return [Report(file, name, error=f"{file}: save it as plain text, or as CSV with a Narrative column")]
    try:
        text = read_text(file)
        narratives = _rows(text, file) if file.suffix.lower() == ".csv" else [(0, text)]
    except InputError as error:
        return [Report(file, name, error=str(error))]
    return [
        attempt(
            Report(file, f"{name}-row-{row}" if row else name, row or None),
            partial(_narrated, narrative, f"{file}: row {row}" if row else str(file), model),
        )
        for row, narrative in narratives
    ]


def _narrated(text: str, source: str, model: LanguageModel | None) -> Record:
    if len(text) > MAX_NARRATIVE_CHARACTERS:
        raise InputError(f"{source}: past the limit of {MAX_NARRATIVE_CHARACTERS:,} characters; give one report a file")
    return extract_with(model, text, source) if model else extract(text)


def _rows(text: str, file: Path) -> list[tuple[int, str]]:
    """The cells under the first heading that names narratives, with their rows as a spreadsheet numbers them."""
    for separator in ",;\t":
        for first, line in enumerate(text.split("\n", 30)[:30]):
            headings = [cell.strip(' "').lower() for cell in line.split(separator)]
            columns = [index for index, heading in enumerate(headings) if _NARRATIVE_COLUMN.fullmatch(heading)]
            if columns:
                name = headings[min(columns, key=lambda index: "narrative" not in headings[index])]
                return _column(text.split("\n", first)[-1], separator, name, first, file)
    raise InputError(f"{file}: no column is headed Narrative, Summary or Description")


def _column(table: str, separator: str, name: str, skipped: int, file: Path) -> list[tuple[int, str]]:
    reader = csv.reader(io.StringIO(table), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        headings, *rows = reader
        column = [heading.strip().lower() for heading in headings].index(name)
    except (csv.Error, ValueError) as error:
        raise InputError(f"{file}: line {skipped + reader.line_num}: not valid CSV: {error}") from None
    # A lone column needs no quotes round its separators.
    cells = [separator.join(row if len(headings) == 1 else row[column : column + 1]) for row in rows]
    if not any(map(str.strip, cells)):
        raise InputError(f"{file}: the column {name!r} is empty")
    return [(number, cell) for number, cell in enumerate(cells, skipped + 2) if cell.strip()]
