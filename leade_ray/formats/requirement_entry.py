"""Makes one requirement from its fields, whichever format they came in."""

import re
from dataclasses import dataclass
from typing import Any

from leade_ray.errors import InputError
from leade_ray.formats import requirement_values as values
from leade_ray.formats.language.meaning import understand
from leade_ray.formats.language.tokens import normalise, tokenise
from leade_ray.formats.requirement_keys import OF_A_PARTICIPANT, PARTICIPANT_FIELDS, Key, recognise
from leade_ray.formats.requirement_values import BadValue, Remarks, is_blank, text_of
from leade_ray.scenario.requirement import MAX_PARTICIPANTS, AbstractParticipant, Requirement
from leade_ray.settings import suggest

Fields = dict[str, tuple[Any, str]]  # a field's value, and the unit in its key

_SETTINGS = ("road", "control", "environment", "weather", "time")
_CRITERIA = ("min_clearance_m", "min_ttc_s")
_SPANS = ("speed_mps", "gap_m", "decel_mps2", "start_s")
# What the keys inside `ego: {...}` and `road: {...}` stand for.
_INSIDE = {
    "ego": {"behaviours": "ego", "speed_mps": "ego_speed_mps"},
    "road": {"type": "road"},
    "environment": {},
    "criteria": {},
}


@dataclass(frozen=True)
class Reading:
    """A requirement with where it was written and how it was read."""

    requirement: Requirement
    place: str  # the file and line, or sheet and row
    unread: tuple[str, ...] = ()  # words that could change the scenario and were not understood
    notes: tuple[str, ...] = ()  # what was assumed, or left free
    accepted: bool = False  # the file says to run it despite unread words


def read_entry(entry: Any, place: str, remarks: Remarks | None = None) -> Reading:
    """`entry` is a sentence, or a mapping whose values are text, lists and mappings."""
    remarks = remarks or Remarks()
    try:
        fields, flat = _sort_keys({"text": entry} if isinstance(entry, str) else entry)
        data = _requirement(fields, flat, remarks)
        remarks.unread += [text_of(words, "unread") for words in _listed(fields, "unread")]
        accepted = _is_accepted(fields)
    except BadValue as error:
        raise InputError(f"{place}: {error}") from None
    unread, notes = (tuple(dict.fromkeys(items)) for items in (remarks.unread, remarks.notes))
    return Reading(Requirement.checked(data, place), place, unread, notes, accepted)


def _sort_keys(entry: Any) -> tuple[Fields, dict[int, Fields]]:
    """The requirement's own fields, and those of each participant written flat, as `npc1_type` is."""
    if not isinstance(entry, dict):
        raise BadValue("a requirement is a sentence, or a mapping with road, ego and participants")
    fields: Fields = {}
    flat: dict[int, Fields] = {}
    pairs = [(_key(name, list(Requirement.model_fields)), value) for name, value in _ungrouped(entry).items()]
    for key, value in sorted(pairs, key=lambda pair: pair[0].is_weak):
        if key.field in _INSIDE and isinstance(value, dict):
            for name, inner in value.items():
                inner_key = _key(name, ["task", "speed_mps", "control", "weather", "time", *_CRITERIA])
                inner_key = inner_key._replace(field=_INSIDE[key.field].get(inner_key.field, inner_key.field))
                if inner_key.field in PARTICIPANT_FIELDS:
                    raise BadValue(f"{key.field}: unknown key {name!r}")
                _put(fields, inner_key, inner)
        elif key.field in PARTICIPANT_FIELDS or key.number:
            _put(flat.setdefault(key.number, {}), key, value)
        else:
            _put(fields, key, value)
    if flat.get(0) and isinstance(fields.get("participants", (None,))[0], str):
        flat[0]["participants"] = fields.pop("participants")
    return fields, flat


def _ungrouped(entry: dict[Any, Any]) -> dict[Any, Any]:
    """Moves lists such as `vehicles` and `pedestrians` into `participants`, each with its list's type as default."""
    rest, members = {}, []
    for name, value in entry.items():
        is_group = isinstance(name, str) and isinstance(value, list) and not recognise(name) and len(name) < 40
        if not is_group or [token.kind for token in tokenise(normalise(name))] != ["type"]:
            rest[name] = value
            continue
        for member in value:
            keys = [recognise(str(key)) for key in member] if isinstance(member, dict) else [Key("type")]
            is_typed = any(key and key.field == "type" for key in keys)
            members.append(member if is_typed else {"type": tokenise(normalise(name))[0].value} | member)
    if members:
        name = next((name for name in rest if recognise(str(name)) == Key("participants")), "participants")
        listed = rest.get(name) or []
        rest[name] = [*(listed if isinstance(listed, list) else [listed]), *members]
    return rest


def _key(name: Any, expected: list[str]) -> Key:
    key = name if isinstance(name, Key) else recognise(str(name))
    if not key:
        raise BadValue(f"unknown key {name!r:.60}; {suggest(str(name), expected)}")
    return key


def _put(fields: Fields, key: Key, value: Any) -> None:
    if key.field == "bookkeeping" or is_blank(value, key.field) or (key.is_weak and key.field in fields):
        return
    if fields.setdefault(key.field, (value, key.unit))[0] != value:
        raise BadValue(f"{key.field} is given twice, under two names; keep one")


def _text(fields: Fields, name: str) -> str:
    return text_of(fields[name][0], name) if name in fields else ""


def _listed(fields: Fields, name: str) -> list[Any]:
    value = fields[name][0] if name in fields else []
    return value if isinstance(value, list) else [value]


def _is_accepted(fields: Fields) -> bool:
    answer = _text(fields, "accept_unread").lower()
    if answer and answer not in values.YES | values.NO:
        raise BadValue(f"accept_unread: write true or false, not {answer!r:.40}")
    return answer in values.YES


def _requirement(fields: Fields, flat: dict[int, Fields], remarks: Remarks) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for name in _SETTINGS:
        for text in _listed(fields, name) if name == "environment" else filter(None, [_text(fields, name)]):
            if name == "control" and text.lower() in values.YES:
                text = fields[name][1] or text
            _agree(data, values.setting(name, text_of(text, name), remarks))
    listed = [*_participant_fields(fields), *(flat[number] for number in sorted(flat) if flat[number])]
    is_complete = "road" in data and "ego" in fields and bool(listed or "description" not in fields)
    prose = _text(fields, "text") or _text(fields, "description") or ("" if "ego" in fields else _text(fields, "title"))
    if "ego" in fields:
        road = data.get("road") or understand(f"{prose}. The ego; {_text(fields, 'ego')}").fields["road"]
        _agree(data, values.task(_text(fields, "ego"), road, remarks))
        if "road" not in data and prose:
            data["road"] = road
    if prose:
        _add_prose(data, prose, remarks, is_comment=is_complete and "text" not in fields, has_participants=bool(listed))
    for name in ("road", "ego"):
        if name not in data:
            raise BadValue(f"{name} is missing; write one of {', '.join(values.VOCABULARY[name])}")
    if len(listed) > MAX_PARTICIPANTS:
        raise BadValue(f"more than the limit of {MAX_PARTICIPANTS} participants")
    if listed:
        data["participants"] = [
            draft for number, one in enumerate(listed, 1) for draft in _participants(one, number, data, remarks)
        ]
    if "ego_speed_mps" in fields:
        data["ego_speed_mps"] = values.span("ego_speed_mps", *fields["ego_speed_mps"])
    if criteria := data.get("criteria", {}) | _criteria(fields, remarks):
        data["criteria"] = criteria
    tags = [tag.strip() for text in _listed(fields, "tags") for tag in re.split("[,;，；、|]", text_of(text, "tags"))]
    identifier = _text(fields, "id")
    name = _text(fields, "name") or _text(fields, "title") or prose or identifier or f"{data['ego']} on {data['road']}"
    environment = {name: data.pop(name) for name in ("weather", "time") if name in data}
    return data | {"id": identifier or None, "name": name, "tags": list(filter(None, tags)), "environment": environment}


def _agree(data: dict[str, Any], found: dict[str, Any]) -> None:
    for name, value in found.items():
        if data.setdefault(name, value) != value:
            raise BadValue(f"{name} is given as both {data[name]} and {value}")


def _add_prose(data: dict[str, Any], prose: str, remarks: Remarks, *, is_comment: bool, has_participants: bool) -> None:
    """Fields hold over the text, and the text fills in what they leave out."""
    meaning = understand(prose, road=data.get("road"), ego=data.get("ego"))
    said = dict(meaning.fields)
    said |= said.pop("environment")
    if not is_comment:
        remarks.unread += meaning.unread
        remarks.notes += meaning.notes
        if not meaning.has_action and not meaning.unread and not said["participants"] and "ego" not in data:
            remarks.notes.append("the text names no manoeuvre and no participant")
    elif meaning.unread:
        remarks.notes.append(f"the description is a comment here; not used from it: {', '.join(meaning.unread)}")
    if has_participants and len(said.pop("participants")) and not is_comment:
        remarks.notes.append("the participants are taken from their own fields, not from the text")
    for name, value in said.items():
        if name in data and data[name] != value:
            remarks.notes.append(f"the text says {name} {value}, but the field's {data[name]} holds")
        elif name not in data and is_comment:
            remarks.notes.append(f"{name} is taken from the description")
        data.setdefault(name, value)


def _participant_fields(fields: Fields) -> list[Fields]:
    entries = _listed(fields, "participants")
    if len(entries) == 1 and isinstance(entries[0], dict) and all(isinstance(one, dict) for one in entries[0].values()):
        entries = list(entries[0].values())  # keyed by the participants' names
    listed = []
    for number, entry in enumerate(entries[: MAX_PARTICIPANTS + 1], 1):
        own: Fields = {}
        try:
            for name, value in entry.items() if isinstance(entry, dict) else [("participants", entry)]:
                key = _key(OF_A_PARTICIPANT.get(str(name).lower(), name), list(AbstractParticipant.model_fields))
                if key.field in (*PARTICIPANT_FIELDS, "participants"):
                    _put(own, key, value)
                elif key.field not in ("id", "name", "description", "bookkeeping"):
                    raise BadValue(f"{name!r} belongs to the requirement, not to a participant; check its indentation")
        except BadValue as error:
            raise BadValue(f"participant {number}: {error}") from None
        listed.append(own)
    return list(filter(None, listed))


def _participants(own: Fields, number: int, data: dict[str, Any], remarks: Remarks) -> list[dict[str, Any]]:
    try:
        kind, place = _text(own, "type") or _text(own, "participants"), _text(own, "position")
        acts = [text_of(act, "behaviours") for act in _listed(own, "behaviours")]
        if not kind:
            raise BadValue(f"type is missing; write one of {', '.join(values.VOCABULARY['type'])}")
        if "type" in own or place or acts:
            drafts = values.participants(kind, place, acts, data["road"], data["ego"], remarks)
        else:
            meaning = understand(kind, road=data["road"], ego=data["ego"])
            drafts = meaning.fields["participants"]
            if not drafts:
                raise values.not_understood("type", kind)
            _agree(data, meaning.fields["environment"])
            remarks.unread += meaning.unread
            remarks.notes += meaning.notes
        spans = {name: values.span(name, *own[name]) for name in _SPANS if name in own}
        count = _text(own, "count") or "1"
        if not re.fullmatch("[1-9][0-9]?", count):
            raise BadValue(f"count: write a whole number from 1 to {MAX_PARTICIPANTS}, not {count!r:.40}")
    except BadValue as error:
        raise BadValue(f"participant {number}: {error}") from None
    return [draft | spans for draft in drafts] * int(count)


def _criteria(fields: Fields, remarks: Remarks) -> dict[str, float]:
    criteria: dict[str, float] = {}
    for name in ("expected", "criteria"):
        for text in _listed(fields, name):
            meaning = understand(f"The ego must: {text_of(text, name)}", road="intersection")
            criteria |= meaning.fields.get("criteria", {})
            # An expected result is mostly prose about the driver; only a figure in it could be a criterion.
            remarks.unread += [words for words in meaning.unread if name == "criteria" or re.search(r"\d", words)]
            if "ego_speed_mps" in meaning.fields:
                remarks.unread.append(text)
    for name in _CRITERIA:
        if name in fields:
            low, high = values.span(name, *fields[name])
            if low != high:
                raise BadValue(f"{name}: write one number, not a range")
            criteria[name] = low
    return criteria
