"""Reads one field's value: a canonical word, a synonym in either language, or a number with its unit."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import Any

from leade_ray.formats.language.clauses import narrate
from leade_ray.formats.language.manoeuvres import RESPONSES, ego_task
from leade_ray.formats.language.meaning import participant
from leade_ray.formats.language.positions import TURNS, side_of
from leade_ray.formats.language.quantities import whole_quantity
from leade_ray.formats.language.story import Span, Story
from leade_ray.formats.language.tokens import normalise, tokenise
from leade_ray.roads.model import RoadKind, TrafficControl
from leade_ray.scenario.requirement import ActorType, Behaviour, EgoTask, Position, TimeOfDay, Weather
from leade_ray.settings import suggest

MAX_TEXT_CHARACTERS = 5_000
VOCABULARY: dict[str, type[StrEnum]] = {
    "road": RoadKind, "control": TrafficControl, "weather": Weather, "time": TimeOfDay, "ego": EgoTask,
    "type": ActorType, "position": Position, "behaviours": Behaviour,
}  # fmt: skip
YES = frozenset({"yes", "y", "true", "1", "x", "on", "是", "有", "√", "✓"})
NO = frozenset({"no", "n", "false", "0", "off", "none", "否", "无", "没有"})
_BLANKS = frozenset({"", "-", "--", "–", "—", "——", "/", "*", "n/a", "na", "nan", "null", "any", "all", "free"})
_BLANKS |= {"unspecified", "not specified", "任意", "不限", "任何"}
_WORDS = {name: {word.replace("_", ""): str(word) for word in words} for name, words in VOCABULARY.items()}
# Words that are clear only under their heading.
_WORDS["road"] |= dict.fromkeys(["t", "tee", "t型", "t形", "t字"], "t_junction")
_WORDS["road"] |= dict.fromkeys(["x", "cross", "crossing"], "intersection")
_WORDS["weather"] |= dict.fromkeys(["fine", "fair", "good", "normal", "良好", "正常"], "clear")
_WORDS["time"] |= {"light": "day"}
_WORDS["position"] |= {"fl": "left_front", "fr": "right_front", "rl": "left_rear", "rr": "right_rear", "后": "behind"}
_MEASURES = {"mps": ("speed", ""), "m": ("length", "m"), "mps2": ("accel", "m/s2"), "s": ("time", "s")}
_ON_FOOT = {"cross": "walk_across", "follow_lane": "walk_along"}


class BadValue(Exception):
    """The cause alone; the caller adds the place."""


@dataclass
class Remarks:
    unread: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, story: Story) -> None:
        self.unread += story.unread()
        self.notes += story.notes


def is_blank(value: Any, name: str = "") -> bool:
    if not isinstance(value, str):
        return value is None or value in ([], {})
    word = value.strip().lower()
    return word in _BLANKS or (word in ("none", "无") and name not in ("control", "id", "name"))


def text_of(value: Any, name: str) -> str:
    if not isinstance(value, str):
        found = "nothing" if value is None else "a list" if isinstance(value, list) else "a mapping"
        raise BadValue(f"{name}: expected one value, but found {found}")
    if len(value) > MAX_TEXT_CHARACTERS:
        raise BadValue(f"{name}: longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    return " ".join(value.split())


def canonical(name: str, text: str) -> str:
    return _WORDS[name].get(re.sub(r"[\s_-]", "", text.lower()), "")


def not_understood(name: str, text: str) -> BadValue:
    return BadValue(f"{name}: {text!r:.60} is not understood; {suggest(text, list(map(str, VOCABULARY[name])))}")


@lru_cache(maxsize=4096)
def _story(text: str, about_ego: bool = False) -> Story:
    """Shared between callers, since a table repeats its cells."""
    story = Story(normalise(re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", text)))
    narrate(story, subject=story.ego if about_ego else None, is_cell=True)
    return story


def setting(name: str, text: str, remarks: Remarks) -> dict[str, str]:
    """Reads the road, control, weather, time or environment. `Signalised crossroads` gives two fields."""
    if name != "environment" and (word := canonical(name, text)):
        return {name: word}
    if name == "control" and text.lower() in NO | {"stop", "停车让行"}:
        return {name: "none" if text.lower() in NO else "stop_sign"}
    if name == "time" and (clock := re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9](:00)?", text)):
        word = "day" if 7 <= int(clock[1]) < 18 else "dusk" if int(clock[1]) in (5, 6, 18, 19) else "night"
        remarks.notes.append(f"'{text}' is taken as {word}")
        return {name: word}
    story = _story(text)
    found = dict(story.setting)
    if name == "road":
        is_plain = story.ego.does("straight") or (not story.unread() and bool(story.notes))
        kind = found.get(name) or ("merge" if re.search("(?i)merg|合流|汇入", text) else "any" if is_plain else "")
        found[name] = {"junction": "intersection", "any": "straight"}.get(kind, kind)
    elif found.get("road") in ("any", "junction"):
        del found["road"]
    if name != "environment" and not found.get(name):
        raise not_understood(name, text)
    remarks.add(story)
    remarks.unread += [story.words(party.token) for party in story.parties if party.token.kind == "type"]
    return found


def task(text: str, road: str, remarks: Remarks) -> dict[str, Any]:
    if word := canonical("ego", text):
        return {"ego": word}
    story = _story.__wrapped__("straight" if text.lower() in ("forward", "through") else text, about_ego=True)
    if not story.ego.acts:
        hint = side_of(story.ego.origin)
        raise not_understood("ego", text) if not hint else BadValue(f"ego: write turn_{hint} or change_{hint}")
    found: dict[str, Any] = {"ego": ego_task(story, "intersection" if story.ego.does(*TURNS) else road)}
    if all(act.name in RESPONSES for act in story.ego.acts):
        raise not_understood("ego", text)
    if "speed_mps" in story.ego.amounts:
        found["ego_speed_mps"] = story.ego.amounts.pop("speed_mps")[0]
    story.skip(*(party.token for party in story.parties), *(token for _, token in story.ego.amounts.values()))
    remarks.add(story)
    return found | {name: value for name, value in story.setting.items() if name != "road"}


def participants(kind: str, place: str, acts: list[str], road: str, ego: str, remarks: Remarks) -> list[dict[str, Any]]:
    """One participant, or several for a type such as `two cars`."""
    steps = [
        canonical("behaviours", step) for act in acts for step in re.split(r"->|[,;>→+|，；、]", act) if step.strip()
    ]
    known_type, known_place = canonical("type", kind), canonical("position", place)
    place = known_place or place
    acts = [re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", "straight" if act.lower() == "forward" else act) for act in acts]
    if known_type == "pedestrian":
        steps = [_ON_FOOT.get(step, step) for step in steps]
    if known_type and known_place and steps and all(steps):
        if steps[0] == "stand" and len(steps) > 1:
            remarks.notes.append("'stand' is not for good, so it is taken as a later start")
            steps = steps[1:]
        return [{"type": known_type, "position": known_place, "behaviours": steps}]
    drafts, story = _described(kind, place, tuple(acts), road, ego)
    remarks.add(story)
    return drafts


@lru_cache(maxsize=4096)
def _described(kind: str, place: str, acts: tuple[str, ...], road: str, ego: str) -> tuple[list[dict[str, Any]], Story]:
    for name, text, needed in [
        ("type", kind, "type"),
        ("position", place, "at"),
        *(("behaviours", a, "act") for a in acts),
    ]:
        kinds = {token.kind for token in tokenise(normalise(text))}
        if (
            text
            and needed not in kinds
            and not (name == "behaviours" and kinds and kinds <= {"skip", "pace", "quantity"})
        ):
            raise not_understood(name, text)
    story = Story(normalise("; ".join([kind, place, *acts])))
    narrate(story, is_cell=True)
    named = [party for party in story.parties if party.token.start < len(normalise(kind))]
    story.skip(*(party.token for party in story.parties if party not in named))
    if not named:
        raise not_understood("type", kind)
    if not place and not named[0].origin:
        raise BadValue(f"position is missing; write one of {', '.join(Position)}")
    if not acts and not named[0].acts and named[0].type != "obstacle":
        raise BadValue(f"behaviours is missing; write one or more of {', '.join(Behaviour)}")
    drafts = [participant(party, story, road, ego, canonical("position", place)) for party in named]
    if not all(drafts):
        raise BadValue(
            f"{kind!r:.40} at {place!r:.40} cannot do {', '.join(acts)!r:.60}; change the position or the behaviours"
        )
    return [draft for draft in drafts if draft], story


def span(name: str, value: Any, unit: str) -> Span:
    """`name` ends in its SI unit; `unit` is the one in the key or heading."""
    dimension, default_unit = _MEASURES[name.rpartition("_")[2]]
    if isinstance(value, dict):
        ends = {str(key).lower(): end for key, end in value.items()}
        pair = next(
            (pair for pair in (("min", "max"), ("low", "high"), ("from", "to")) if set(pair) == set(ends)), None
        )
        value = [ends[key] for key in pair] if pair else []
    if isinstance(value, list):
        if len(value) not in (1, 2):
            raise BadValue(f"{name}: a range is [low, high]")
        value = " to ".join(text_of(end, name) for end in value)
    text = normalise(text_of(value, name))
    text = re.sub(r"^[\[(] ?([^,;]+?) ?[,;] ?([^,;]+?) ?[\])]", r"\1 to \2", text)
    text = re.sub(r"^(?:~|≈|约|about |approx\.? )", "", text)
    if name.startswith("min_"):
        text = re.sub(r"^(?:>=?|≥|at least|不小于|大于) ?", "", text)
    found = whole_quantity(text, unit or default_unit)
    if found and not (unit or default_unit) and not found.dimension and text[-1].isdigit():
        raise BadValue(f"{name}: {text!r:.40} has no unit; write km/h, mph or m/s in the value or its heading")
    if not found or found.dimension != dimension:
        example = {"speed": "30-50 km/h", "length": "20-40 m", "accel": "4-6 m/s2", "time": "2-3 s"}[dimension]
        raise BadValue(f"{name}: {text!r:.40} is not a plain number or range in a known unit, such as {example}")
    return found.first, found.second
