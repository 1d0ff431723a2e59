"""Finds who struck whom, and where."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from leade_ray.formats.reports.grammar import Owners
from leade_ray.formats.reports.narrative import MARK, Member, Narrative
from leade_ray.formats.reports.phrases import DEEDS
from leade_ray.formats.reports.record import Side

_PLACE = (
    r"(?:front(?:al)?|rear|back|left|right|driver'?s?'?|passenger'?s?'?|near|off|side|end|corner|hand|center|centre|"
    r"bumper|fender|doors?|quarter|panels?|wheel|tire|tyre|mirror|hood|bonnet|grille?|nose|head ?(?:light|lamp)|trunk|"
    r"boot|tail ?gate|tail|light|hatch|trailer|area|portion|plane|section|sensor|wing|fascia|lower|upper|well|view|"
    r"assembly|[abc][- ]pillar|of the(?= (?:front|rear|trailer)))"
)
_PART = rf"{_PLACE}(?:[ /,-]+(?:and )?{_PLACE}){{0,7}}\b"
_OWN = r"(?:its'?|it's|his|her|their|my|the)"
_WHO = r"§\d+(?: <\w+>)?"
_VERB = re.compile(
    r"(?<!\w)(?:(?P<rear>rear[- ]?end(?:ed|ing|s)\b|rear[- ]end(?= §))|(?P<swipe>side[- ]?swip(?:ed|ing|es?))"
    r"|(?P<bone>t-?bon(?:ed|ing|es)|broadsid(?:ed|ing))|struck|strik(?:es?|ing)|hit(?:s|ting)?|impact(?:ed|ing|s)"
    r"|contact(?:ed|ing|s)|(?:impact|contact)(?= (?:the|§))|(?:ma[dk]\w+|c[ao]m\w+ in(?:to)?) (?:\w+ )?"
    r"(?:contact|impact)"
    r"|into contact|collid\w+|clipp(?:ed|ing)|bump(?:ed|ing)|tapp(?:ed|ing)|ramm(?:ed|ing)|graz(?:ed|ing)|"
    r"scrap(?:ed|ing)|swiped"
    r"|crash(?:ed|ing|es)|knock(?:ed|ing)(?: down| over)?|r[au]n(?:ning)? over"
    r"|(?:r[au]n(?:ning|s)?|slamm\w+|smash\w+|plo(?:w|ugh)\w+|slid\w*|skidd\w+|dr[oi]ve|roll\w+|revers\w+|back\w+|rode|"
    rf"turn\w+|merg\w+|(?:push|forc|propell|shov)\w+(?: {_WHO}| it)?(?: forward)?|(?<=and )§\d+)"
    rf"(?= into (?:the {_PART} of )?(?:§|it\b|its |him\b|her |them\b)))\b"
)
_NEVER_HAPPENED = re.compile(
    r"\b(?:(?<!unable to )(?<!not )(?<!n't )(?<!failed to )avoid\w*|prevent\w*|nearly|almost|without|not|never|no|n't|"
    r"would|could|might|from|about to|going to)(?: be| being| have| getting| make| making)? $"
)
_PASSIVE = re.compile(r"\b(?:was|were|been|being|is|got)(?: \w+ly| then| also)? $")
_OBJECT = re.compile(
    rf"(?: \w+ly)?(?: (?P<head>head[- ]on))?(?: with {_OWN} (?P<own>(?>{_PART}))(?! (?:of|on) §),?)?"
    rf"(?: (?:on|in|at|from) (?:{_OWN} )?(?P<early>{_PART}|behind))?(?: (?:with|into|to|against|by|on))?"
    rf"(?: (?:the )?(?P<part>{_PART})(?: of| on)?)?(?: the)? §(?P<who>\d+)(?: <\w+>)?"
    rf"(?:(?:'s)?(?: <\w+>)? (?P<owned>{_PART}))?"
)
_AFTERWARDS = re.compile(
    rf"\b(?:(?P<with>with|using)|in|on|at|from) (?:{_OWN} |§\d+'s )?(?P<part>{_PART}|behind)"
    rf"(?! (?:of (?!§)|lane|turn|shoulder|§))"
)
_SUBJECTS_PART = re.compile(
    rf"(?:(?P<part>{_PART}) of (?:§(?P<who>\d+)|{_OWN} \w+)(?: <\w+>)?|"
    rf"(?:§(?P<owner>\d+)(?:'s)?(?: <\w+>)?|{_OWN}) (?P<owned>{_PART}))"
    r",?(?: (?:was|were|then|\w+ly|to))* $"
)
_NAMED_PART = re.compile(
    rf"(?<!to )\bthe (?P<part>{_PART}) of §(?P<who>\d+)|§(?P<owner>\d+)'s (?P<owned>{_PART})(?! (?:lane|turn))"
)
_PRONOUN = re.compile(r"(?<!with )\b(?:(?:his|her|their|my) (?:vehicle|car)|its?|him|her|them|me)\b")
_TOGETHER = re.compile(
    r"\b(?:collid\w+|crashed|collision|crash|accident|(?:made|came into) contact|contact occurred|"
    r"(?:sustained|incurred) (?:\w+ )?damage)\b"
)
_NO_CRASH = re.compile(r"\b(?:no|not|avoid\w*|without|near|nearly|prevent\w*|never)\b[\w ]{0,16}$")
_DAMAGE = re.compile(
    rf"\bdamage\w* (?:to|on|at) (?:{_OWN} |§(?P<owner>\d+)'s )?(?P<part>{_PART})(?: of §(?P<who>\d+))?|"
    rf"(?P<lead>{_PART}) damage"
)
_FACE_TO_FACE = re.compile(r"\bfront[- ]to[- ](front|rear|back)\b|\b(head[- ]on)\b|\b(rear[- ]end) (?:coll|crash|acc)")


class Spot(NamedTuple):
    side: Side
    corner: Side | None
    quote: str
    is_corner: bool = False  # called a corner, whether or not it is said which


@dataclass
class Blow:
    striker: int
    victim: int
    sentence: int
    start: int  # of the verb
    end: int
    spots: dict[int, Spot] = field(default_factory=dict)
    is_swipe: bool = False
    is_vague: bool = False  # the two collided, and neither is said to have struck


def spot_of(part: str | None, quote: str) -> Spot | None:
    """A corner belongs to the end of the vehicle, as in NHTSA's coding, unless a part of its flank is named."""
    part = part or ""
    is_front = re.search(r"front|hood|bonnet|grill|nose|head", part)
    end = (
        Side.FRONT
        if is_front
        else Side.REAR
        if re.search(r"rear(?![ -]view)|back|behind|trunk|boot|tail|hatch", part)
        else None
    )
    flank = next((side for side, words in _FLANKS if re.search(words, part)), None)
    on_flank = re.search(r"door|fender|quarter|wheel|tire|tyre|mirror|wing|pillar|(?:front|rear|back) side", part)
    if flank and (not end or on_flank or re.search(r"(?:left|right|driver\S*|passenger\S*)(?:[ -]hand)? side$", part)):
        return Spot(flank, end, quote)
    return Spot(end, flank, quote, "corner" in part) if end else None


_FLANKS = ((Side.LEFT, "left"), (Side.RIGHT, "right"), (Side.LEFT, "driver"), (Side.RIGHT, "passenger"))


def tells_of_crash(marked: str) -> bool:
    return any(not _NO_CRASH.search(marked[: told.start()][-30:]) for told in _TOGETHER.finditer(marked))


def find_blows(narrative: Narrative, owners: Owners) -> list[Blow]:
    """Each pair once, in the order told. Fixed objects count only if nobody else is hit."""
    blows: dict[frozenset[int], Blow] = {}
    for number, sentence in enumerate(narrative.sentences):
        for verb in _VERB.finditer(sentence.marked):
            if blow := _read_blow(narrative, owners, number, verb):
                first = blows.setdefault(frozenset((blow.striker, blow.victim)), blow)
                first.spots = blow.spots | first.spots
    found = [blow for blow in blows.values() if narrative.cast[blow.victim].type != "obstacle"]
    found = found or _vague_blow(narrative) or list(blows.values())[:1]
    if found:
        _add_hints(narrative, owners, found[0])
    return found


def _read_blow(narrative: Narrative, owners: Owners, number: int, verb: re.Match[str]) -> Blow | None:
    text, quote = narrative.sentences[number].marked, narrative.sentences[number].text
    before, target = text[max(verb.start() - 120, 0) : verb.start()], _OBJECT.match(text, verb.end())
    if _NEVER_HAPPENED.search(before):
        return None
    if target:
        other: int | None = int(target["who"])
    else:
        target = _OBJECT.match(_PRONOUN.sub("§0", text[verb.end() :], count=1))
        doer = owners.at(number, verb.start())
        earlier = " ".join(one.marked for one in narrative.sentences[max(number - 1, 0) : number]) + before
        other = next((int(who) for who in reversed(re.findall(MARK, earlier)) if int(who) != doer), None)
    if not target and verb["rear"] and _PASSIVE.search(before):
        return _unnamed_blow(narrative, owners.at(number, verb.start()), number, verb)
    if not target or other is None:
        return None
    pushed = re.search(MARK, verb[0])
    if re.match(r"\w+ it\b", verb[0]):
        pushed = next(reversed(list(re.finditer(MARK, before))), None)
    own = None if pushed else _SUBJECTS_PART.search(before)
    named = pushed[1] if pushed else own and (own["who"] or own["owner"])
    subject = int(named) if named else owners.at(number, verb.start(), but=other)
    if subject is None or subject == other or narrative.cast[subject].type == "obstacle":
        return None
    is_passive = bool(_PASSIVE.search(before)) and " by " in target[0]
    striker, victim = (other, subject) if is_passive else (subject, other)
    parts = [(subject, own and (own["part"] or own["owned"])), (subject, target["own"]), (victim, target["early"])]
    parts += [(other, target["part"] or target["owned"])]
    rest = re.split(r"\b(?:and|then|causing|before|after|which|while|as|when)\b", target.string[target.end() :])[0]
    parts += [(striker if more["with"] else victim, more["part"]) for more in _AFTERWARDS.finditer(rest[:120])]
    if verb["rear"] or pushed or re.match("push|shov|propel", verb[0]):
        parts += [(striker, "front"), (victim, "rear")]
    parts += [(striker, "front")] * bool(verb["bone"])
    blow = Blow(striker, victim, number, verb.start(), verb.end(), is_swipe=bool(verb["swipe"]))
    for who, part in parts:
        if spot := spot_of(part, quote):
            blow.spots.setdefault(who, spot)
    if target["head"] or "head-on" in rest.replace("head on", "head-on"):
        blow.spots = dict.fromkeys((striker, victim), Spot(Side.FRONT, None, quote)) | blow.spots
    return blow


def _unnamed_blow(narrative: Narrative, victim: int | None, number: int, verb: re.Match[str]) -> Blow | None:
    """`It was rear-ended`: by the only other vehicle, or by one that is never named."""
    others = [who for who, member in enumerate(narrative.cast) if who != victim and member.type in ("", "car", "truck")]
    striker = others[0] if len(others) == 1 else narrative.add(Member())
    if victim is None or striker is None:
        return None
    quote = narrative.sentences[number].text
    return Blow(
        striker,
        victim,
        number,
        *verb.span(),
        {striker: Spot(Side.FRONT, None, quote), victim: Spot(Side.REAR, None, quote)},
    )


def _vague_blow(narrative: Narrative) -> list[Blow]:
    movers = [index for index, member in enumerate(narrative.cast) if member.type != "obstacle"]
    told = [
        (number, match)
        for number, sentence in enumerate(narrative.sentences)
        for match in _TOGETHER.finditer(sentence.marked)
    ]
    if len(movers) < 2 or not told or not all(tells_of_crash(match.string) for _, match in told):
        return []
    number, match = next((one for one in told if re.match("collid|crashed|made|came|contact", one[1][0])), told[-1])
    named = [who for who in dict.fromkeys(map(int, re.findall(MARK, match.string))) if who in movers]
    first, second = (named if len(named) > 1 else movers)[:2]
    is_told_early = not re.match("collid|crashed|made|came|contact", match[0])
    end = len(match.string) if is_told_early else match.end()
    return [Blow(first, second, number, end, end, is_vague=True)]


def _add_hints(narrative: Narrative, owners: Owners, blow: Blow) -> None:
    """Sides that the sentence of the impact leaves out, from the kind of crash and from the damage."""
    told = narrative.sentences[blow.sentence]
    for named in _NAMED_PART.finditer(told.marked[: blow.end + 80]):
        if spot := spot_of(named["part"] or named["owned"], told.text):
            blow.spots.setdefault(int(named["who"] or named["owner"]), spot)
    for number, sentence in enumerate(narrative.sentences):
        for damage in _DAMAGE.finditer(sentence.marked):
            owner = damage["who"] or damage["owner"]
            who = int(owner) if owner else owners.at(number, damage.start())
            spot = spot_of(damage["part"] or damage["lead"], sentence.text)
            if spot and who is not None:
                blow.spots.setdefault(who, spot)
    for sentence in narrative.sentences:
        if kind := _FACE_TO_FACE.search(sentence.marked):
            far = Side.FRONT if kind[1] == "front" or kind[2] else Side.REAR
            if blow.is_vague and far == Side.REAR and _is_held_up(narrative, owners, blow.striker):
                blow.striker, blow.victim = blow.victim, blow.striker
            blow.spots.setdefault(blow.striker, Spot(Side.FRONT, None, sentence.text))
            blow.spots.setdefault(blow.victim, Spot(far, None, sentence.text))
            break


def _is_held_up(narrative: Narrative, owners: Owners, who: int) -> bool:
    """Whether it is the first that is said to stop or slow, and so the one in front."""
    for number, sentence in enumerate(narrative.sentences):
        if halt := re.search(rf"\b(?:{DEEDS['stop']}|{DEEDS['brake']})", sentence.marked):
            return owners.at(number, halt.start()) == who
    return False
