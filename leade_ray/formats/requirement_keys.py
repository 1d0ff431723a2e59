"""Recognises the keys of a requirement file and the headings of a table."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from leade_ray.formats.language.lexicon import entries
from leade_ray.formats.language.quantities import split_unit, unit_meaning
from leade_ray.formats.language.tokens import normalise

PARTICIPANT_FIELDS = ("type", "position", "behaviours", "speed_mps", "gap_m", "decel_mps2", "start_s", "count")
# Words that mean something else, or nothing, when they are not said of a participant.
OF_A_PARTICIPANT = {"location": "position", "side": "position", "category": "type", "state": "behaviours"}
_OWNER = re.compile(
    r"(?:other|traffic|其他|交通)*"
    r"(?:participants?|actor|npc|targetvehicle|target|object|obstacle|agent|roaduser|vehicle|other|tv|pov|p(?=\d)|v(?=\d)"
    r"|参与者|目标物|障碍物|目标车(?!速(?!度))辆?|目标|他车|车辆|对象|(?:干扰|背景|对手|对方|前)车辆?)"
)
# For headings in another order, or with words to spare: `Initial speed of the vehicle under test`.
EGO_WORDS = re.compile(
    r"\b(?:ego|host|av|ads|vut|sut|sv|subject|own|our|under test|test (?:vehicle|car))\b|[主自本]车|被测"
)
_OTHER_WORDS = re.compile(
    r"\b(?:participant|actor|npc|target|object|agent|road user|other|party|pov|tv|gvt|vru|challenger|opponent"
    r"|adversary|obstacle|lead|leading)\b"
)
_SPARE_WORDS = re.compile(
    r"\b(?:of|to|the|vehicle|veh|car|initial|init|starting|at start|nominal|set|planned|intended)\b"
)
_OF_THE_EGO = {"behaviours": "ego", "ego": "ego", "speed_mps": "ego_speed_mps"}
_SAID_OF_SOMEONE = {
    "v": "speed", "intent": "action", "intention": "action", "drivingdirection": "action", "drivingtask": "action",
    "approach": "position", "approachdirection": "position", "origin": "position", "comesfrom": "position",
}  # fmt: skip


class Key(NamedTuple):
    field: str
    unit: str = ""  # for control, what a yes means
    number: int = 0  # of the participant, in `NPC 2 speed`
    is_weak: bool = False


@cache
def _known() -> dict[str, Key]:
    return {
        phrase.replace(" ", ""): Key(field, is_weak=True) if rank == "weak" else Key(field, rank)
        for ((field, rank),), phrase in entries(Path(__file__).with_suffix(".txt"))
    }


@lru_cache(maxsize=4096)
def recognise(heading: str) -> Key | None:
    if len(heading) > 100:
        return None
    text = re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", normalise(heading)).lower().replace("_", " ").replace("'s ", " ")
    text = text.replace("#", " no ") if not re.search("#[0-9]", text) else text
    bare, unit = split_unit(text)
    # A heading may carry its translation or a hint: `道路类型 (Road type)`, `Weather (optional)`.
    for name in (bare, re.split(r"[(\[/]", bare)[0], re.sub(r"[ -~]", "", bare)):
        if key := _look_up(re.sub(r"[\W_]", "", name)):
            has_hint = name is not bare and key.field.endswith(("_m", "_s", "_mps", "_mps2"))
            return key._replace(
                unit=key.unit or unit or ("?" if has_hint and re.search(r"\([ -~]{1,6}\)", bare) else "")
            )
    key = _by_words(re.sub(r"[\W_]+", " ", re.sub("(?<=[a-z])(?=[0-9])", " ", bare)), unit)
    return key and key._replace(unit=key.unit or unit)


def _by_words(heading: str, unit: str) -> Key | None:
    """Every word has to be accounted for, so `Ego impact speed` and `Relative speed` stay unknown."""
    rest, egos = EGO_WORDS.subn(" ", heading)
    rest, others = _OTHER_WORDS.subn(" ", rest)
    rest = _SPARE_WORDS.sub("", rest).replace(" ", "")
    name = rest.strip("0123456789")
    if egos and others:
        return None
    if name in ("headway", "range") and not egos:  # without a unit, these may as well be times
        return _look_up("target" + rest.replace(name, "gap")) if unit_meaning(unit)[0] == "length" else None
    if egos or others:
        rest = rest.replace(name, _SAID_OF_SOMEONE.get(name, name))
    if egos:
        key = _known().get(rest)
        return Key(_OF_THE_EGO[key.field]) if key and key.field in _OF_THE_EGO else None
    if others:
        # A bare `Lead` is as likely a person; the cells decide. `Target start` is a place or a time.
        return None if heading.strip() == "lead" or (name == "start" and not unit) else _look_up("target" + rest)
    kind, _, subject = heading.strip().partition(" of ")
    key = _look_up(re.sub(r"\bthe\b| ", "", f"{subject} {kind}")) if subject else None
    return None if key and key.field in PARTICIPANT_FIELDS else key


def _look_up(name: str) -> Key | None:
    known = _known()
    if name in known:
        return known[name]._replace(is_weak=True) if known[name].field == "type" else known[name]
    name = name.translate(str.maketrans("一二三四五", "12345"))
    owner = _OWNER.match(name)
    rest = name[owner.end() :] if owner else name
    numbers = re.findall(r"[0-9]+", rest)
    rest = re.sub(r"[0-9]+", "", rest)
    if len(numbers) > 1 or not (owner or numbers):
        return None
    number = int(numbers[0]) if numbers else 0
    key = (
        Key(OF_A_PARTICIPANT[rest])
        if owner and rest in OF_A_PARTICIPANT
        else known.get(rest)
        if rest
        else Key("participants")
        if owner
        else None
    )
    if key and key.field in (*PARTICIPANT_FIELDS, "participants"):
        return key._replace(number=number)
    return Key("bookkeeping") if owner and key and key.field in ("id", "name") else None
