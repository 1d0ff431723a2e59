"""Table columns that their headings alone do not explain: ends of a range, steps of a sequence, unusual names."""

import re
from itertools import zip_longest

from leade_ray.formats.language.tokens import normalise, tokenise
from leade_ray.formats.requirement_keys import EGO_WORDS, recognise
from leade_ray.formats.requirement_values import canonical, is_blank

Rows = list[tuple[int, list[str]]]  # with their line or row numbers

_LOW = re.compile(r"(?i)(?<![a-z])(?:min|minimum|low|lower)(?![a-z])\.?|最[小低]|下限")
_HIGH = re.compile(r"(?i)(?<![a-z])(?:max|maximum|high|upper)(?![a-z])\.?|最[大高]|上限")
_RANGES = ("ego_speed_mps", "speed_mps", "gap_m", "decel_mps2", "start_s")
_TOKEN_KINDS = {"ego": "act", "road": "road", "type": "type", "position": "at", "behaviours": "act"}
# A column of weather may as well list what is out of scope, so its heading has to speak of the surroundings.
_SURROUNDINGS = re.compile(
    r"(?i)^(?!.*(?:no[nt]|ex[cp]|without|out of|不|除)).*(?:condition|light|surface|visib|光|环境)"
)
_LEAD = re.compile(r"(?i)lead(?:ing)?[\s_]|前车")
_MOST_COLUMNS, _SAMPLED_ROWS = 500, 200


def explain_columns(headings: list[str], rows: Rows) -> tuple[list[str], Rows, list[str]]:
    """The same table with plainer columns, and a note for each one that was recognised by its cells."""
    if len(headings) > _MOST_COLUMNS:
        return headings, rows, []
    headings, rows = list(headings), [(number, cells + [""] * (len(headings) - len(cells))) for number, cells in rows]
    _join_ranges(headings, rows)
    _join_sequence(headings, rows)
    _join_story(headings, rows)
    leads = {key.number for name in headings if _LEAD.match(name) and (key := recognise(name))}
    notes = _name_by_cells(headings, rows) + _name_others(headings, rows)
    if leads == {0}:
        _put_in_front(headings, rows)
    return headings, rows, notes


def _put_in_front(headings: list[str], rows: Rows) -> None:
    """A table about a `Lead vehicle` has no column for where that is."""
    fields = [key.field if key and not key.number else "" for key in map(recognise, headings)]
    if "position" not in fields and "behaviours" in fields:
        for _, cells in rows:
            cells.insert(len(headings), "" if is_blank(cells[fields.index("behaviours")]) else "front")
        headings.append("position")


def _join(headings: list[str], rows: Rows, columns: list[int], heading: str, joint: str) -> None:
    for _, cells in rows:
        joined = joint.join(cells[column] for column in columns if not is_blank(cells[column]))
        for column in columns:
            cells[column] = ""
        cells[columns[0]] = joined
    for column in columns:
        headings[column] = ""
    headings[columns[0]] = heading


def _join_ranges(headings: list[str], rows: Rows) -> None:
    highs = {recognise(_HIGH.sub(" ", name)): column for column, name in enumerate(headings) if _HIGH.search(name)}
    for column, name in enumerate(headings):
        plain = _LOW.sub(" ", name).strip(" _")
        key = recognise(plain) if _LOW.search(name) else None
        if key and key.field in _RANGES and key in highs:
            ends = [column, highs.pop(key)]
            for _, cells in rows:
                blanks = [end for end in ends if is_blank(cells[end])]
                if len(blanks) == 1:
                    cells[blanks[0]] = "?"  # so that half a range is refused, not taken for one value
            _join(headings, rows, ends, plain, " to ")


def _join_sequence(headings: list[str], rows: Rows) -> None:
    """`Behaviour 1` and `Behaviour 2` are one participant's, if no other column is numbered."""
    keys = {column: key for column, key in enumerate(map(recognise, headings)) if key}
    numbered = sorted((key.number, column) for column, key in keys.items() if key.number)
    if numbered and all(keys[column].field == "behaviours" for _, column in numbered):
        first = [column for column, key in keys.items() if key.field == "behaviours" and not key.number]
        _join(headings, rows, first + [column for _, column in numbered], "behaviours", ", ")


def _join_story(headings: list[str], rows: Rows) -> None:
    words = [heading.lower() for heading in headings]
    if {"given", "when", "then"} <= set(words):
        headings[words.index("then")] = "expected"
        _join(headings, rows, [words.index("given"), words.index("when")], "text", ". ")


def _name_others(headings: list[str], rows: Rows) -> list[str]:
    """The id, the weather, the light and whole sentences, under headings that are not listed."""
    named = {key.field for key in map(recognise, headings) if key}
    free = {
        column: tuple(cells[column] for _, cells in rows[:_SAMPLED_ROWS])
        for column, heading in enumerate(headings)
        if heading and not recognise(heading)
    }
    fitting = {
        name: [one for one in free if _SURROUNDINGS.match(headings[one][:200]) and _holds(name, free[one])]
        for name in ("weather", "time")
    }
    fitting["id"] = [0] if 0 in free and re.search(r"(?i)[\s_-]id$", headings[0]) else []
    if not named & {"ego", "description", "title"}:
        fitting["text"] = [one for one in free if _holds_sentences(free[one])]
    notes = []
    for name, columns in fitting.items():
        if name not in named and len(columns) == 1:
            notes.append(f"the column {headings[columns[0]]!r} gives {name}")
            headings[columns[0]] = name
    return notes


def _holds_sentences(cells: tuple[str, ...]) -> bool:
    kinds = [{token.kind for token in tokenise(normalise(cell[:200]))} for cell in cells if not is_blank(cell)]
    return 2 * sum(found >= {"ego", "act"} for found in kinds) > len(kinds)


def _name_by_cells(headings: list[str], rows: Rows) -> list[str]:
    """A needed column that no heading names is the one, if there is just one, that holds only words of its kind."""
    keys = [recognise(heading) for heading in headings]
    named = {key.field for key in keys if key and not (key.is_weak and key.field == "road")}
    if "text" in named and "ego" not in named:
        return []
    if any(key and key.number for key in keys):
        named |= {"type", "position", "behaviours"}
    columns = list(zip_longest(*(cells for _, cells in rows[:_SAMPLED_ROWS]), fillvalue=""))
    free = [
        column
        for column, (key, heading) in enumerate(zip(keys[: len(columns)], headings, strict=False))
        if not key or (key.is_weak and key.field == "road")
    ]
    of_ego = {column for column in free if _names_ego(headings[column])}
    notes = []
    for name in _TOKEN_KINDS:
        if name in named or (name == "type" and "participants" in named):
            continue
        # Cells cannot tell the ego's manoeuvre from another's, so its heading has to.
        fitting = [one for one in free if (one in of_ego) == (name == "ego") and _holds(name, columns[one])]
        if name == "ego" and len(fitting) != 1:
            return []
        if len(fitting) == 1:
            notes += (
                [] if keys[fitting[0]] and name == "road" else [f"the column {headings[fitting[0]]!r} gives {name}"]
            )
            headings[fitting[0]] = name
            free.remove(fitting[0])
    return notes


def _names_ego(heading: str) -> bool:
    text = normalise(heading[:200]).replace("_", " ")
    return bool(EGO_WORDS.search(text.lower())) or any(token.kind == "ego" for token in tokenise(text))


def _holds(name: str, cells: tuple[str, ...]) -> bool:
    words = {cell for cell in cells if not is_blank(cell)}
    kind = _TOKEN_KINDS.get(name, name)
    allowed = {kind, "prep", "det", "skip", "join", *(["ego"] if name == "position" else [])}
    for word in words:
        kinds = {token.kind for token in tokenise(normalise(word[:200]))}
        if not canonical(name, word) and not (kind in kinds and kinds <= allowed):
            return False
    return bool(words)
