"""The offline extractor: a narrative in, a record out."""

import re
from itertools import count
from typing import Any

from leade_ray.formats.language.tokens import is_chinese
from leade_ray.formats.reports.conduct import Conduct, read_conduct
from leade_ray.formats.reports.defaults import completed, pair_of, quarters_between
from leade_ray.formats.reports.grammar import Owners
from leade_ray.formats.reports.impacts import Blow, find_blows, tells_of_crash
from leade_ray.formats.reports.narrative import Member, Narrative
from leade_ray.formats.reports.record import MAX_MOVES, MAX_PARTIES, STEERING, TURNS, WALKS, Heading, Record, Side
from leade_ray.formats.reports.surroundings import read_surroundings

NO_CRASH = "no crash is described"
_IN_CAR_PARK = re.compile(
    r"\b(?:in|through|within|inside) (?:an?|the) (?:[\w'-]+ ){0,3}(?:parking (?:lot|garage|structure)|car park)"
)
_LONE_CRASH = re.compile(
    r"\b(?:roll(?:ed)? ?over|overturn\w+|(?:struck|hit|collided with) (?:an?|the) "
    r"(?:deer|dog|animal|curb|kerb|pothole|ditch|median|train))"
)


def outside_actions(deed: str) -> str:
    return f"{deed} is outside the set of actions"


def extract(text: str) -> Record:
    narrative = Narrative(text)
    owners = Owners(narrative.sentences)
    blows = find_blows(narrative, owners)
    first = blows[0] if blows else None
    conduct = read_conduct(narrative, owners, first)
    names = _names(narrative.cast, blows)
    blows = [blow for blow in blows if blow.striker in names and blow.victim in names][:MAX_PARTIES]
    if blows:
        _relate_headings(blows[0], conduct)
        if (spot := blows[0].spots.get(blows[0].victim)) and spot.side == Side.REAR:
            conduct[blows[0].victim].intended.clear()
    data: dict[str, Any] = {
        **read_surroundings(narrative.sentences, first.sentence if first else len(narrative.sentences)),
        "parties": [_party(name, narrative.cast[who], conduct[who], _aim(who, blows)) for who, name in names.items()],
        "impacts": [_impact(blow, names, narrative) for blow in blows],
        "out_of_scope": _out_of_scope(narrative, blows, conduct),
    }
    record = completed(Record.model_validate(data), is_swipe=bool(blows) and blows[0].is_swipe)
    return _with_corner(record, blows[0]) if blows and not blows[0].is_vague else record


def _with_corner(record: Record, blow: Blow) -> Record:
    """`A rear corner`, hit from across the road, is the one on that side."""
    spot, quarters = blow.spots.get(blow.victim), quarters_between(*pair_of(record))
    if spot and spot.is_corner and not spot.corner and quarters % 2:
        return record.with_impact(victim_corner=Side.RIGHT if quarters == 1 else Side.LEFT)
    return record


def _names(cast: list[Member], blows: list[Blow]) -> dict[int, str]:
    """Parties keep the report's numbers. Others are numbered as they appear, the automated vehicle first."""
    involved = {who for blow in blows for who in (blow.striker, blow.victim)}
    kept = [who for who, member in enumerate(cast) if member.name or member.is_subject or who in involved]
    kept = sorted(kept, key=lambda who: who not in involved)[:MAX_PARTIES]
    taken = {member.name for member in cast}
    free = (name for number in count(1) if (name := f"V{number}") not in taken)
    names = {who: cast[who].name or next(free) for who in sorted(kept, key=lambda who: (not cast[who].is_subject, who))}
    return dict(sorted(names.items(), key=lambda item: (item[1][0] != "V", len(item[1]), item[1])))


def _relate_headings(blow: Blow, conduct: dict[int, Conduct]) -> None:
    """Turns `behind it` or `from the right` into a heading. With no compass in the report, the other heads north."""
    for one, other in ((blow.striker, blow.victim), (blow.victim, blow.striker)):
        own, theirs = conduct[one], conduct[other]
        if not own.relation or (own.value("heading") and theirs.value("heading")):
            continue
        quarters, quote = own.relation
        if quarters % 2 and len(blow.spots) > 1 and all(spot.side.is_flank for spot in blow.spots.values()):
            continue  # side to side, so it came from the next lane and not from a cross street
        if own.value("heading"):
            theirs.note("heading", own.value("heading").turned(-quarters), quote)
        else:
            theirs.facts.setdefault("heading", {"value": Heading.NORTH, "quote": quote, "default": True})
            own.note("heading", theirs.value("heading").turned(quarters), quote)


def _aim(who: int, blows: list[Blow]) -> str:
    """The way of a lane change whose side is not given: towards the party that it hits."""
    for blow in blows[:1]:
        for party, spot in blow.spots.items():
            flank = spot.side if spot.side.is_flank else spot.corner
            if flank and who in (blow.striker, blow.victim) and party in (blow.striker, blow.victim):
                return "change_left" if (flank == Side.LEFT) == (party == who) else "change_right"
    return "change_left"


def _party(name: str, member: Member, conduct: Conduct, aim: str) -> dict[str, Any]:
    kind = {"type": {"value": member.type, "quote": member.type_quote}} if member.type else {}
    return {"id": name, **kind, **conduct.facts, "actions": _actions(member.type, conduct, aim)}


def _actions(kind: str, conduct: Conduct, aim: str) -> list[dict[str, Any]]:
    deeds: list[dict[str, Any]] = [
        {"value": deed, "quote": quote} for deed, quote in conduct.deeds if deed not in ("reverse", "parking")
    ]
    if kind == "obstacle":
        return []
    if kind == "pedestrian":
        walks = [one | {"value": "walk_across"} if one["value"] in ("cross", "dart") else one for one in deeds]
        walks = [one for one in walks if one["value"] in (*WALKS, "stop")]
        return [one for one in walks if one["value"] == "walk_across"][:1] or walks[-1:]
    done = [one["value"] for one in deeds]
    if done[-1:] == ["parked"] or ("parked" in done and not {"start", "change", *STEERING}.intersection(done)):
        return [deeds[done.index("parked")]]
    if done[-1:] != ["stop"] and not {"change", *STEERING}.intersection(done):
        # A party that meant to turn and was under way is taken to have begun.
        deeds += [{"value": deed, "quote": quote, "default": True} for deed, quote in conduct.intended[:1]]
    sided = [deed for deed, _ in conduct.deeds + conduct.intended if deed.startswith("change_")]
    renamed = {"change": sided[0] if sided else aim, "start": "follow_lane", "parked": "enter_road"}
    actions: list[dict[str, Any]] = []
    for one in deeds:
        value = renamed.get(one["value"], "cross" if one["value"] == "walk_across" else one["value"])
        earlier = [action["value"] for action in actions]
        is_mere_motion = one["value"] == "follow_lane" and earlier
        if value in (*WALKS, "dart", "reverse", "parking") or is_mere_motion or value in earlier[-1:]:
            continue
        if value in ("follow_lane", "cross") and earlier[-1:] != ["stop"] and {"cross", *TURNS}.intersection(earlier):
            continue
        if value in TURNS:
            actions = [action for action in actions if action["value"] not in ("cross", *TURNS)]
        guessed = {"default": True} if one["value"] == "change" and not sided else {}
        actions = [action for action in actions if action["value"] != value] + [one | {"value": value} | guessed]
    return actions[-MAX_MOVES:]


def _impact(blow: Blow, names: dict[int, str], narrative: Narrative) -> dict[str, Any]:
    impact: dict[str, Any] = {"quote": narrative.sentences[blow.sentence].text, "default": blow.is_vague}
    for role, who in (("striker", blow.striker), ("victim", blow.victim)):
        impact[role] = names[who]
        if spot := blow.spots.get(who):
            impact |= {f"{role}_side": {"value": spot.side, "quote": spot.quote}, f"{role}_corner": spot.corner}
    return impact


def _out_of_scope(narrative: Narrative, blows: list[Blow], conduct: dict[int, Conduct]) -> dict[str, Any] | None:
    if not blows:
        lone = next((one.text for one in narrative.sentences if _LONE_CRASH.search(one.marked)), None)
        if lone:
            return {"value": "a crash with no second party or fixed object", "quote": lone}
        if any(is_chinese(sentence.text) for sentence in narrative.sentences[:1]):
            return {"value": "only English is read offline; use --llm, or write a record", "default": True}
        told = next((one.text for one in narrative.sentences if tells_of_crash(one.marked)), None)
        return {
            "value": "a crash is mentioned, but not who struck whom" if told else NO_CRASH,
            "quote": told,
            "default": not told,
        }
    for who in (blows[0].striker, blows[0].victim):
        for deed, quote in conduct[who].deeds:
            if deed in ("reverse", "parking"):
                return {"value": outside_actions(deed.replace("reverse", "reversing")), "quote": quote}
    for sentence in narrative.sentences[: blows[0].sentence + 1]:
        if _IN_CAR_PARK.search(sentence.marked):
            return {"value": outside_actions("driving in a car park"), "quote": sentence.text}
    return None
