"""The road, the weather, the light and the speed limit of a narrative."""

import re
from typing import Any

from leade_ray.formats.language.quantities import NUMBER_WORDS
from leade_ray.formats.language.tokens import Token
from leade_ray.formats.reports.narrative import Sentence, tokens_of

Facts = dict[str, dict[str, Any]]

# Where a narrative gives several values, the first of these holds.
_RANKS = {
    "road": ("roundabout", "t_junction", "intersection", "junction", "merge", "curve", "straight"),
    "control": ("signal", "stop_sign", "none"),
    "weather": ("snow", "rain", "fog", "cloudy", "clear"),
    "surface": ("snow", "wet", "dry"),
    "light": ("dusk", "daylight", "dark"),
    "lamps": ("off", "on"),
    "hour": ("night", "evening", "day"),
}
_DENIAL = re.compile(r"\b(?:no|not|non|without|nor)\b[ -](?:(?:an?|any|at|in|near|\w+ or) )*$", re.I)
_ELSEWHERE = re.compile(
    r"\d+ ?(?:met\w+|m|feet|ft|yards|miles?) (?:\w+ )?(?:of|from|before|past|beyond)\b|driveways|"
    r"(?:prior to|before) the (?:crash|collision) (?:site|scene|location)|\b"
    r"(?:past|beyond|after passing) (?:the|an?) inters",
    re.I,
)
_CLOCK = re.compile(
    r"\b(\d\d?)(?::(\d\d))?(?::\d\d)? ?([ap])\.?m\b|\b(\d\d):?(\d\d) ?(?:hours|hrs)\b|\bat (\d\d):(\d\d)\b", re.I
)
_STREET = r"(?:\[\w+\]|(?:[A-Z\d][\w.]* ){1,3}(?i:st|street|ave|avenue|rd|road|blvd|boulevard|dr|drive|way)\b\.?)"
_STREET_CORNER = re.compile(
    rf"\b(?i:at|corner of) {_STREET} (?i:and|&) (?:{_STREET}|[A-Z])|{_STREET} (?i:at) {_STREET}"
)
_COUNT = r"\b(\d|one|two|three|four|five|six|seven|eight)"
_LANES = re.compile(
    rf"{_COUNT}[ -](?:(?:travel|through|traffic) )?lanes?\b"
    rf"(?P<each>(?: \w+){{0,2}} (?:in )?(?:each|either) (?:direction|way))?",
    re.I,
)


def read_surroundings(sentences: list[Sentence], impact: int) -> Facts:
    """What is said after sentence number `impact` only fills gaps, since statements wander to other places."""
    said: dict[str, dict[str, str]] = {kind: {} for kind in _RANKS}
    facts: Facts = {}
    for number, sentence in enumerate(sentences):
        text, tokens = sentence.text, tokens_of(sentence.text)
        settled = {kind for kind in said if said[kind] and number > impact and "junction" not in said[kind]}
        for token in tokens:
            if token.value in _RANKS.get(token.kind, ()) and token.kind not in settled and _holds(token, text):
                said[token.kind].setdefault(token.value, text)
        if re.search(
            r"\b(?:road\w*|street|highway)s? (?:\w+ ){0,2}(?:was|is|were|are)[\w ,]{0,20} straight|"
            r"straight,? (?:and )?level|level,? (?:and )?straight",
            text,
            re.I,
        ):
            said["road"].setdefault("straight", text)
        if _STREET_CORNER.search(text) and number <= impact:
            said["road"].setdefault("junction", text)
        if re.search(r"\b(?:limits?|posted|zone)\b", text, re.I):
            limits = [
                t.quantity.first
                for t in tokens
                if t.quantity and t.quantity.dimension == "speed" and _is_limit(t, text)
            ]
            if limits and 0 < limits[0] <= 70:
                facts.setdefault("speed_limit_mps", {"value": round(limits[0], 2), "quote": text})
        if bare := re.search(r"\bspeed limit (?:\w+ ){0,5}?([1-8][05])\b(?! ?[a-z]?[km])", text, re.I):
            facts.setdefault(
                "speed_limit_mps", {"value": round(int(bare[1]) * 0.44704, 2), "quote": text, "default": True}
            )
        for lanes in _LANES.finditer(text) if number <= impact else ():
            count = (NUMBER_WORDS.get(lanes[1].lower()) or int(lanes[1])) * (2 if lanes["each"] else 1)
            is_name = re.search(r"(?:#|number|no\.|vehicle|unit) ?$", text[: lanes.start()][-9:], re.I)
            if count > facts.get("lane_count", {"value": 0})["value"] and not is_name:
                facts["lane_count"] = {"value": count, "quote": text}
    for kind, ranks in _RANKS.items():
        if value := next((value for value in ranks if value in said[kind]), None):
            facts[kind] = {"value": value, "quote": said[kind][value]}
    return _reconciled(facts, sentences)


def _holds(token: Token, text: str) -> bool:
    if _DENIAL.search(text[max(token.start - 30, 0) : token.start]):
        return False
    if token.kind == "road" and token.value == "straight":
        return not re.search(r"(?:go\w+|went|travel\w+|proceed\w+|continu\w+) $", text[: token.start][-14:], re.I)
    return token.kind not in ("road", "control") or not _ELSEWHERE.search(text)


def _is_limit(token: Token, text: str) -> bool:
    before, after = text[max(token.start - 70, 0) : token.start], text[token.end : token.end + 30]
    return bool(re.search(r"\b(?:limit|posted)", before, re.I) or re.match(r"[^,.]{0,16}(?:zone|limit)", after, re.I))


def _reconciled(facts: Facts, sentences: list[Sentence]) -> Facts:
    lamps, hour = facts.pop("lamps", None), facts.pop("hour", None)
    road, control, weather = (facts.get(name, {}).get("value") for name in ("road", "control", "weather"))
    if road == "junction":
        facts["road"]["value"] = "intersection"
    elif road in (None, "straight", "curve") and control in ("signal", "stop_sign"):
        facts["road"] = facts["control"] | {"value": "intersection"}
    if "surface" not in facts and weather in ("rain", "snow"):
        facts["surface"] = {"value": "wet" if weather == "rain" else "snow", "default": True}
    if not weather and facts.get("surface", {}).get("value") == "snow":
        facts["weather"] = {"value": "snow", "default": True}
    if "light" not in facts and (light := _light_by_clock(sentences) or hour):
        # The hour only suggests the light: that depends on the season and the place.
        value = {"day": "daylight", "evening": "dusk", "night": "dark"}[light["value"]]
        if re.search("early morning", light["quote"], re.I) and lamps:
            value = "dark"
        facts["light"] = light | {"value": value, "default": True}
    if lamps and lamps["value"] == "on" and facts.get("light", {}).get("value") == "dark":
        facts["light"]["value"] = "dark_lit"
    return facts


def _light_by_clock(sentences: list[Sentence]) -> dict[str, Any] | None:
    for sentence in sentences:
        if clock := _CLOCK.search(sentence.text):
            hour = int(clock[1]) % 12 + 12 * (clock[3].lower() == "p") if clock[1] else int(clock[4] or clock[6])
            value = "day" if 7 <= hour < 18 else "evening" if hour in (6, 18, 19) else "night"
            return {"value": value, "quote": sentence.text}
    return None
