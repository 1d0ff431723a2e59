"""Requirements in CSV files, workbooks and Markdown tables, laid out as test teams keep them."""

import csv
import io
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from leade_ray.errors import InputError
from leade_ray.formats.language.quantities import unit_meaning
from leade_ray.formats.language.tokens import normalise, tokenise
from leade_ray.formats.requirement_columns import Rows, explain_columns
from leade_ray.formats.requirement_entry import Reading, read_entry
from leade_ray.formats.requirement_keys import PARTICIPANT_FIELDS, Key, recognise
from leade_ray.formats.requirement_values import MAX_TEXT_CHARACTERS, NO, YES, Remarks, is_blank
from leade_ray.formats.text import read_text

MAX_TITLE_ROWS = 50
_PROSE = frozenset({"text", "description", "title"})
_LABELS = frozenset({"id", "name", "title"})
_NO_HEADER = (
    "no header row found; head the columns `Road`, `Ego`, `Type`, `Position` and `Behaviours`, "
    "or a column of sentences `Text`"
)


@dataclass
class _Entry:
    row: int
    fields: dict[Any, Any]
    participants: list[dict[Key, str]] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)


def read_csv(path: Path) -> list[Reading]:
    text = read_text(path)
    delimiter = max(",;\t|", key=lambda candidate: _best_header(_first_rows(text, candidate))[0])
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows: Rows = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}: line {line}: {error}") from None
    if rows and "\n" in "".join(rows[-1][1][-1:]).strip() and text.count('"') % 2:
        raise InputError(f"{path}: line {rows[-1][0]}: a quote is opened and never closed")
    readings = read_table(rows, f"{path}: line")
    if readings is None:
        raise InputError(f"{path}: {_NO_HEADER}")
    return readings


def _first_rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True)
    return list(enumerate(islice(filter(any, reader), MAX_TITLE_ROWS)))


def read_workbook(path: Path, notes: list[str]) -> list[Reading]:
    from leade_ray.formats.spreadsheets import read_sheets

    readings: list[Reading] = []
    for name, rows in read_sheets(path).items():
        found = read_table(list(enumerate(rows or [], 1)), f"{path}: sheet {name!r} row")
        if found is None and rows != []:
            notes.append(f"sheet {name!r} is left out: it {'is hidden' if rows is None else 'has no header row'}")
        readings += found or []
    if not readings and notes:
        raise InputError(f"{path}: {_NO_HEADER}")
    return readings


def read_table(rows: Rows, place: str) -> list[Reading] | None:
    """None if the rows are not a table of requirements."""
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in rows if "".join(cells).strip()]
    score, index, headings = _best_header(rows)
    if not score:
        return None
    header_line, header = rows[index]
    if index + 1 < len(rows) and _holds_units(units := rows[index + 1][1]):
        headings = [f"{name} {unit}".strip(" -") for name, unit in zip_longest(headings, units, fillvalue="")]
        index += 1
    body = [row for row in rows[index + 1 :] if row[1] != header]
    headings, body, skipped = explain_columns(headings, body)
    keys = _keys(headings, f"{place} {header_line}")
    _require_task(headings, keys, f"{place} {header_line}")
    entries: list[_Entry] = []
    by_id: dict[str, _Entry] = {}
    for number, cells in body:
        if any(cells[len(headings) :]):
            raise InputError(
                f"{place} {number}: more cells than headings; put quotes round a cell that holds a separator"
            )
        filled = {key: cell for key, cell in zip(keys, cells, strict=False) if key and not is_blank(cell, key.field)}
        if _is_caption(filled, cells, keys):
            skipped.append(f"row {number} ({next(filter(None, cells))!r:.40}) is taken as a caption")
            continue
        entry = _file_row(_Entry(number, {}), filled, entries, by_id, place)
        entry.remarks.notes += skipped
        skipped = []
        for key, heading, cell in zip(keys, headings, cells, strict=False):
            if not key and not is_blank(cell):
                _remark_on_column(heading, cell, entry.remarks)
    if entries:
        entries[-1].remarks.notes += skipped
    for entry in entries:
        entry.fields[Key("participants")] = entry.participants
    return [read_entry(entry.fields, f"{place} {entry.row}", entry.remarks) for entry in entries]


def _best_header(rows: Rows) -> tuple[int, int, list[str]]:
    """How many columns the likeliest header names, its index and its headings."""
    best: tuple[int, int, list[str]] = (0, 0, [])
    for index, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if not any(map(recognise, cells)):
            continue
        for headings in [cells, *([_under(rows[index - 1][1], cells)] if index else [])]:
            keys = {key for key in map(recognise, headings) if key}
            names = {key.field for key in keys}
            is_alone = len(set(filter(None, headings))) == 1
            describes = names & {"ego", "road"} if len(names) > 1 else set()
            narrates = names & _PROSE and (is_alone or names & _LABELS or len(names) > 1)
            if (describes or narrates) and len(keys) > best[0]:
                best = (len(keys), index, headings)
    return best if best[0] else _header_by_cells(rows)


def _header_by_cells(rows: Rows) -> tuple[int, int, list[str]]:
    """The first of the fullest rows, if the cells below it give the road and the ego's task, or hold sentences."""
    index, headings = _fullest(rows)
    explained = explain_columns(headings, rows[index + 1 : index + MAX_TITLE_ROWS])[0]
    names = {key.field for key in map(recognise, explained) if key}
    return (len(names), index, headings) if names >= {"road", "ego"} or "text" in names else (0, 0, [])


def _fullest(rows: Rows) -> tuple[int, list[str]]:
    top = [cells for _, cells in rows[:MAX_TITLE_ROWS]]
    return max(enumerate(top), key=lambda row: sum(map(bool, row[1])), default=(0, []))


def _holds_units(cells: list[str]) -> bool:
    units = [normalise(cell).strip("()[] -") for cell in cells]
    return any(units) and all(unit_meaning(unit)[0] for unit in units if unit)


def _under(groups: list[str], cells: list[str]) -> list[str]:
    """Joins a header of two rows, in which `Participant 2` spans `Type`, `Position` and `Behaviour`."""
    headings, spanning = [], ""
    for group, cell in zip_longest(groups, cells, fillvalue=""):
        spanning = group or spanning
        joined = f"{spanning} {cell}"
        headings.append(joined if cell and recognise(cell) != recognise(joined) is not None else cell or group)
    return headings


def _keys(headings: list[str], place: str) -> list[Key | None]:
    keys = [recognise(heading) for heading in headings]
    strong = {(key.field, key.number) for key in keys if key and not key.is_weak}
    if any(key and key.field == "participants" for key in keys) and ("position", 0) not in strong:
        strong.add(("type", 0))
    if not any(key and key.field in ("position", "behaviours") and not key.number for key in keys):
        strong.add(("type", 0))  # a `Type` column alone is the kind of test
    seen: dict[Key, str] = {}
    for index, key in enumerate(keys):
        if not key or key.field == "bookkeeping":
            continue
        if key.is_weak and (key.field, key.number) in strong and not (key.field == "type" and key in seen):
            keys[index] = Key("bookkeeping")
            continue
        while key in seen and key.field in (*PARTICIPANT_FIELDS, "participants") and seen[key] == headings[index]:
            key = key._replace(number=key.number + 1)  # the same columns again, for the next participant
        if key in seen and not key.is_weak:
            raise InputError(f"{place}: the columns {seen[key]!r} and {headings[index]!r} both give {key.field}")
        keys[index] = Key("bookkeeping") if key in seen else key
        seen[key] = headings[index]
    return keys


def _require_task(headings: list[str], keys: list[Key | None], place: str) -> None:
    if not any(key and key.field in {"ego", *_PROSE} for key in keys):
        unknown = [f"{name!r:.40}" for name, key in zip(headings, keys, strict=True) if name and not key]
        others = f" (not recognised: {', '.join(unknown[:8])})" if unknown else ""
        raise InputError(f"{place}: no column gives the ego's task; head one `Ego`{others}")


def _is_caption(filled: dict[Key, str], cells: list[str], keys: list[Key | None]) -> bool:
    """A section heading, a total or a footnote: a row that says nothing of a scenario."""
    names = {key.field for key in filled} - {"bookkeeping"}
    is_merged = len(set(filter(None, cells))) == 1 and len(names) > 2
    has_columns = any(key and key.field == "ego" for key in keys)
    is_lone = len(list(filter(None, cells))) == 1 and (bool(cells[0]) or not names & _PROSE)
    is_total = cells[0].lower().rstrip(":：") in ("total", "totals", "sum", "合计", "总计") and "ego" not in names
    is_label = is_lone and names <= ({"id", "name", "title"} if has_columns else {"id", "name"})
    return is_merged or is_total or is_label or not names


def _file_row(
    new: _Entry, filled: dict[Key, str], entries: list[_Entry], by_id: dict[str, _Entry], place: str
) -> _Entry:
    """Starts a requirement with this row, or adds its participants to the one that it continues."""
    groups: dict[int, dict[Key, str]] = {}
    for key, cell in filled.items():
        if key.field in (*PARTICIPANT_FIELDS, "participants"):
            groups.setdefault(key.number, {})[key._replace(number=0)] = cell
        elif key.field != "bookkeeping":
            new.fields[key] = cell
    labels = {key.field: cell for key, cell in new.fields.items() if key.field in _LABELS}
    last = entries[-1] if entries else None
    entry = by_id.get(labels.get("id", ""))
    if not entry and last and groups and "id" not in labels:
        is_labelled = any(key.field in _LABELS for key in last.fields)
        restates = any(key.field == "ego" for key in new.fields)
        if (
            not _differences(last, new)
            and (is_labelled or not restates)
            and set(new.fields) <= set(last.fields) | _extras(new)
        ):
            entry = last
    if entry and (differences := _differences(entry, new) or ([] if groups else ["id"])):
        detail = "" if differences == ["id"] else f", with another {differences[0]}"
        raise InputError(f"{place} {new.row}: the id {labels['id']!r} is also used at {place} {entry.row}{detail}")
    if not entry:
        entry = new
        entries.append(new)
        if "id" in labels:
            by_id[labels["id"]] = new
    entry.fields = new.fields | entry.fields
    entry.participants += [groups[number] for number in sorted(groups)]
    return entry


def _extras(entry: _Entry) -> set[Key]:
    return {key for key in entry.fields if key.field not in _LABELS}


def _differences(first: _Entry, second: _Entry) -> list[str]:
    return [key.field for key, cell in second.fields.items() if first.fields.get(key, cell).lower() != cell.lower()]


def _remark_on_column(heading: str, cell: str, remarks: Remarks) -> None:
    """An unknown column is bookkeeping, unless it speaks of things that a scenario holds."""
    telling = {"type", "act", "road", "control", "weather", "time", "quantity", "odd", "key"}
    about = {token.kind for token in tokenise(normalise(heading[:200]))} & (telling | {"at", "ego"})
    said = {token.kind for token in tokenise(normalise(cell[:MAX_TEXT_CHARACTERS]))}
    if about or (said & telling and "unknown" not in said and cell.lower() not in YES | NO):
        remarks.unread.append(f"{heading}: {cell}".removeprefix(": "))
    elif heading:
        remarks.notes.append(f"the column {heading!r} is not read")
