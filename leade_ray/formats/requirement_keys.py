"""Recognises the keys of a requirement file and the headings of a table."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from leade_ray.formats.language.lexicon import entries
from leade_ray.formats.language.quantities import split_unit
from leade_ray.formats.language.tokens import normalise

PARTICIPANT_FIELDS = ("type", "position", "behaviours", "speed_mps", "gap_m", "decel_mps2", "start_s", "count")
# Words that mean something else, or nothing, when they are not said of a participant.
OF_A_PARTICIPANT = {"location": "position", "side": "position", "category": "type", "state": "behaviours"}
_OWNER = re.compile(
    r"(?:other|traffic|其他|交通)*"
    r"(?:participants?|actor|npc|targetvehicle|target|object|obstacle|agent|roaduser|vehicle|other|tv|pov|p(?=\d)|v(?=\d)"
    r"|参与者|目标物|障碍物|目标车辆?|目标|他车|车辆|对象)"
)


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
    return None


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
