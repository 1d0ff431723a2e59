"""What each party was doing up to the impact: its heading, lane, speed, light and actions."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from leade_ray.formats.language.quantities import NUMBER_WORDS
from leade_ray.formats.reports import phrases
from leade_ray.formats.reports.grammar import Owners
from leade_ray.formats.reports.impacts import Blow
from leade_ray.formats.reports.narrative import MARK, Narrative, tokens_of
from leade_ray.formats.reports.record import STEERING, TURNS, Heading


@dataclass
class Conduct:
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)
    deeds: list[tuple[str, str]] = field(default_factory=list)  # each with its quote
    intended: list[tuple[str, str]] = field(default_factory=list)
    relation: tuple[int, str] | None = None

    def note(self, name: str, value: Any, quote: str) -> None:
        self.facts.setdefault(name, {"value": value, "quote": quote})

    @property
    def steers(self) -> bool:
        return any(deed in STEERING or deed == "change" for deed, _ in self.deeds)

    def value(self, name: str) -> Any:
        return self.facts.get(name, {}).get("value")


def read_conduct(narrative: Narrative, owners: Owners, blow: Blow | None) -> dict[int, Conduct]:
    conduct: dict[int, Conduct] = defaultdict(Conduct)
    for number, sentence in enumerate(narrative.sentences):
        text, is_later = sentence.marked, blow is not None and number > blow.sentence and not blow.is_vague
        if aftermath := phrases.AFTERMATH.search(text):
            text = "" if is_later or not blow or number != blow.sentence else text[: aftermath.start()]
        if blow and number == blow.sentence:
            ending = re.search(r"\b(?:and (?!unocc)|then|causing|before|pushing|sending)", text[blow.end :])
            text = text[: blow.end + ending.start()] if ending else text
        is_of_pair = blow and re.match(r"(?:both|the two) (?:vehicles|units|cars|drivers)", text)

        def about(position: int, number: int = number, is_of_pair: Any = is_of_pair) -> list[Conduct]:
            named = [blow.striker, blow.victim] if blow and is_of_pair else owners.all_at(number, position)
            return [conduct[who] for who in named]

        _read_facts(text, sentence.text, about, conduct)
        for match in phrases.DEED.finditer(text):
            for party in about(match.start()):
                # Once one party's swerve explains the crash, another's that is told later is an effect of it.
                is_explained = any(other.steers or other.intended for other in conduct.values() if other is not party)
                if not (is_later and is_explained and match.lastgroup in ("change", "wrong_way", "into_lane")):
                    _read_deed(match, sentence.text, party, is_later)
    return conduct


def _read_facts(text: str, quote: str, about: Any, conduct: dict[int, Conduct]) -> None:
    is_of_road = re.match(r"(?:the|this|there|both)\b[^§]*$", text) and not re.search(
        r"\b(?:driver|(?:vehicles|units|cars) were)", text
    )
    if is_of_road:
        return
    for match in phrases.HEADING.finditer(text):
        ahead = re.match(rf" {MARK}", text[match.end() :])
        if (
            ahead
            or match["way"]
            or not phrases.NOT_ITS_HEADING.search(text[max(match.start() - 25, 0) : match.start()])
        ):
            for party in [conduct[int(ahead[1])]] if ahead else about(match.start()):
                party.note("heading", _heading(match), quote)
    for match in phrases.LANE.finditer(text):
        for party in about(match.start()) if match["lead"] in ("in", "from", "on", "occupying") else ():
            party.note("lane", _lane(match), quote)
    for match in phrases.SIGNAL.finditer(text):
        named = re.search(MARK, match[0]) or re.match(rf" for {MARK}", text[match.end() :])
        is_awaited = re.search(r"wait\w* (?:for )?(?:an?|the) $", text[: match.start()][-20:])
        for party in [conduct[int(named[1])]] if named else about(match.start()):
            if match[2] and party.facts.get("signal", {}).get("quote") == quote:
                del party.facts["signal"]  # it changed while the party waited
            party.note("signal", "red" if is_awaited else match[1] or match[2], quote)
    for quarters, pattern in phrases.RELATIONS:
        found = re.search(pattern, text)
        for party in about(found.start() + 1) if found else ():
            party.relation = party.relation or (quarters, quote)
    for token in tokens_of(text) if re.search(r"mph|k[mp]|miles", text) else ():
        is_limit = re.search(r"\b(?:limit|posted|zone)", text[max(token.start - 45, 0) : token.end + 14])
        if token.quantity and token.quantity.dimension == "speed" and not is_limit:
            speed_mps = round((token.quantity.first + token.quantity.second) / 2, 2)
            for party in about(token.start) if 0 < speed_mps <= 70 else ():
                party.note("speed_mps", speed_mps, quote)


def _heading(match: re.Match[str]) -> Heading:
    word = re.sub("[ -]", "", match[match.lastgroup or 0])
    heading = next(one for one in Heading if one == word or (one[0] == word and len(one) < 6))
    return heading.turned(2) if match["origin"] else heading


def _lane(match: re.Match[str]) -> int:
    word = match["hash"] or match["count"] or match["nth"]
    return max(int(word[0]), 1) if word[0].isdigit() else NUMBER_WORDS.get(word) or phrases.LANE_WORDS.get(word, 2)


def _read_deed(match: re.Match[str], quote: str, party: Conduct, is_later: bool) -> None:
    text = match.string
    before = text[max(match.start() - 70, 0) : match.start()]
    if phrases.DENIED.search(before) or (
        match.lastgroup in ("stop", "brake", "parked", "reverse") and phrases.OF_OTHERS.search(before)
    ):
        return
    deed = _name_deed(match, party)
    if not deed or (deed in ("brake", "change") and phrases.EVASIVE.search(text)):
        return
    if phrases.INTENDED.search(before) and deed not in ("stop", "brake", "parked"):
        party.intended += [(deed, quote)] * (deed in STEERING or deed == "change")
        return
    done = [name for name, _ in party.deeds]
    if re.search(r"\bafter (?:having )?$", before) and match[0].startswith(("stopp", "coming")) and done:
        party.deeds[:0] = [("stop", quote), ("start", quote)]
    elif not is_later:
        party.deeds.append((deed, quote))
    elif deed in STEERING or deed == "change":
        # What follows the impact is mostly its aftermath, but statements tell the approach again.
        is_recalled = (
            party.intended
            or phrases.RECALLS.search(text)
            or (deed in TURNS and re.search(r"\b(?:was|had been) \w+ing|in front of", text))
        )
        if is_recalled and not party.steers and deed not in ("skid", "leave_road"):
            party.deeds.append((deed, quote))
    elif not done and not re.search(r"\b(?:then|continued)\b", text) and deed != "reverse":
        party.deeds.append((deed, quote))
    elif deed == "stop" and "stop" not in done and re.search(r"\bat the (?:stop sign|red|light)|before", text):
        party.deeds[:0] = [(deed, quote), ("start", quote)]


def _name_deed(match: re.Match[str], party: Conduct) -> str | None:
    deed, heading = match.lastgroup, party.value("heading")
    if deed in ("turn_to", "into_lane"):
        word = re.sub("[ -]", "", re.findall(phrases.COMPASS, match[0])[-1])
        quarters = Heading(word).quarters_from(heading) if heading else 0
        return (
            (None, "turn_left", None, "turn_right")[quarters]
            if deed == "turn_to"
            else "wrong_way"
            if quarters == 2
            else None
        )
    if deed != "change":
        return deed
    clause = re.split(r"\b(?:when|and|but|while)\b", match.string[match.start() :])[0][:120]
    if inner := re.search(f"{phrases.DEEDS['wrong_way']}|(?P<lane>{phrases.DEEDS['into_lane']})", clause):
        word = re.sub("[ -]", "", re.findall(phrases.COMPASS, inner[0])[-1]) if inner["lane"] else ""
        if not word or (heading and Heading(word).quarters_from(heading) == 2):
            return "wrong_way"
    target = next((lane for lane in phrases.LANE.finditer(clause) if lane["lead"] in ("to", "into")), None)
    if target and party.value("lane") and _lane(target) != party.value("lane"):
        return "change_left" if _lane(target) > party.value("lane") else "change_right"
    side = re.search(r"\b(from (?:the |its )?)?(left|right)\b(?! (?:front|rear|side of §|of way))", clause)
    side = side or re.search(r"\b()(left|right) $", match.string[: match.start()][-8:])
    return "change" if not side else "change_left" if (side[2] == "left") != bool(side[1]) else "change_right"
