"""Cuts a narrative into sentences, and finds who is meant wherever a party is named."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from leade_ray.formats.language.quantities import NUMBER_WORDS
from leade_ray.formats.language.tokens import Token, normalise, tokenise

LEXICON = Path(__file__).with_name("crash.txt")
MARK = r"§(\d+)"  # a party in a marked sentence, by its place in the cast
LONGEST_SENTENCE, LARGEST_CAST = 1500, 60

_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?i:st|rd|dr|no|mr|ms|mt|vs|ln))(?<!\b(?i:veh|ave|hwy|mrs|inc|ofc|sgt|rte))(?<!\b(?i:blvd))"
    r"(?<!\b(?i:approx))(?<![ap]\.m)[.!?][\"”)]?(?: (?![a-z])|(?=[A-Z][a-z\d ]))|(?<=[a-z\d]{3})\. (?=[a-z]{2})"
)
_NUMBERED = re.compile(
    r"\b(?:(?P<word>vehicles?|veh\.?|units?|car|truck|driver|operator|party|pedestrian|ped|(?:bi)?cyclist|"
    r"(?:(?<=units \d )|(?<=units #\d )|(?<=vehicles \d )|(?<=vehicles #\d ))and)"
    r" ?(?:#|no\.?|number|-)? ?(?P<number>0?[1-9]\d?|one|two|three|four|five|six|(?-i:(?<= )[A-D](?! [A-Z]{2})))"
    r"|(?P<letter>mv|tu|[vudp]) ?[#-]? ?(?P<digit>0?[1-9]))"
    r"(?=s?\b)(?![.,:/]\d|[- ](?:lanes?|doors?|way|feet|ft|mph|car lengths?|seconds?|years?|times)\b)",
    re.I,
)
_MAKES = (
    "acura|audi|bmw|buick|cadillac|chevrolet|chevy|chrysler|citroen|dodge|fiat|ford|freightliner|geo|gmc|harley|honda|"
    "hummer|hyundai|infiniti|isuzu|jaguar|jeep|kawasaki|kenworth|kia|lexus|lincoln|mack|mazda|mercedes|mercury|"
    "mitsubishi|nissan|oldsmobile|opel|peterbilt|peugeot|plymouth|pontiac|porsche|ram|renault|rivian|rover|saab|saturn|"
    "scion|skoda|subaru|suzuki|tesla|toyota|vauxhall|volkswagen|volvo|vw|yamaha|ducati|prius|camry|corolla|civic"
)
_TYPE_OF_MAKE = dict.fromkeys(("freightliner", "kenworth", "mack", "peterbilt"), "truck") | dict.fromkeys(
    ("harley", "kawasaki", "yamaha", "ducati"), "motorcycle"
)
_PEOPLE = "man|woman|person|boy|girl|male|female|individual"
_NOUNS = (
    r"vehicle|car|sedan|suv|(?:mini-?)?van|pick-?up|truck|lorry|bus|coach|shuttle|taxi|coupe|hatchback|wagon|semi|"
    r"(?:tractor|semi)-?trailer|tractor|trailer|ambulance|automobile|motor(?:cycl(?:e|ist)|bike|ist)|moped|"
    r"(?:e-)?scooter(?:ist)?|(?:bi|pedal)?cycl(?:e|ist)|(?:e-)?bike|pedestrian|jogger|skateboarder|child|av|ads|"
    r"robotaxi|"
    rf"(?:{_PEOPLE})(?= (?:who )?(?:was )?(?:walk|cross|jog|runn|ran |stepp|standing|on foot))"
)
_OBJECTS = (
    r"tree|pole|guard ?rail|barrier|wall|fence|hydrant|mailbox|(?:lamp|sign) ?post|sign|building|embankment|bollard|"
    r"cone|debris|object"
)
_OPERATORS = "waymo|cruise|zoox|argo|nuro|pony|aurora|motional|weride|autox|apollo|may mobility"
_SUBJECT = re.compile(rf"\b(?:{_OPERATORS}|av|ads|autonomous|automated|driverless|robotaxi|subject|ego|our|my|test)\b")
_NOT_A_MODIFIER = (
    r"(?:the|an?|of|in|on|at|to|by|for|from|with|into|onto|and|or|but|as|was|were|is|had|has|when|while|that|which|"
    r"behind|before|after|then|struck|hit|its|his|her|\w+ed(?<!parked)(?<!stopped)(?<!occupied)(?<!red)(?<!ored)"
    r"(?<!automated)(?<!identified)(?<!disabled)(?<!stalled)(?<!equipped)(?<!sized)(?<!marked)(?<!operated))\b"
)
_PHRASE = re.compile(
    rf"\b(?:(?P<det>the|an?|another|his|her|their|this|that|(?=our |my |(?:19|20)\d\d (?:{_MAKES}))) ?(?<!\w(?=\w))"
    rf"(?P<words>(?:(?!{_NOT_A_MODIFIER})[\w./-]+,? (?:(?<=ed )and (?=un|\w+ed ))?){{0,6}}"
    rf"(?:(?:{_MAKES})(?:[ -](?!{_NOT_A_MODIFIER})(?-i:[A-Z\d][a-z\d][\w-]*|\d|[A-Z]{{1,3}}[\d-]+\w*)){{0,2}}"
    rf"|{_NOUNS}|{_OPERATORS}|(?P<object>{_OBJECTS})))"
    rf"|(?P<bare>(?:{_OPERATORS}) ?(?:av|vehicle)|(?-i:AV|I(?![- ]\d))|^(?:vehicle|pedestrian|(?:bi)?cyclist)))"
    r"(?:(?-i:s)(?<=AVs)|s(?<=vehicles)(?= (?:driver|passenger|front|rear|left|right)))?\b"
    r"(?!(?<!s)[ -](?:lanes?|crash|collision|accident|signal|crossing|path|stop\b(?! )|lengths?|park\b|seat|"
    r"traffic)\b)",
    re.I,
)
_INTRODUCES = re.compile(r"[ ,(]*(?:(?:which )?(?:was|is|being) )?(?:(?:described|identified) as )?|[ :-]+", re.I)
_RIDES = re.compile(r" (?:was |who was )?(?:operating|riding|driving|on) ", re.I)
_GENERIC = frozenset({"vehicle", "car", "passenger", "motor", "automobile", "same", "door", "type"})


@dataclass
class Member:
    """Someone or something that the narrative names."""

    name: str = ""  # V1, where the narrative numbers it
    words: set[str] = field(default_factory=set)
    type: str = ""
    type_quote: str = ""
    is_subject: bool = False  # the automated vehicle, or the teller's own


@dataclass
class Sentence:
    text: str
    marked: str = ""  # in lower case, with §N for each party and `parked` or `stopped` kept after it


def split_sentences(text: str) -> list[str]:
    sentences = []
    for paragraph in re.split(r"\n\s*\n|\n(?=\s*(?:[-*•]|[A-Z][\w #]{1,20}:) )", text.replace("§", " ")):
        paragraph, start = normalise(paragraph), 0
        for end in [*(match.end() for match in _SENTENCE_END.finditer(paragraph)), len(paragraph)]:
            sentences += [paragraph[at : min(at + LONGEST_SENTENCE, end)] for at in range(start, end, LONGEST_SENTENCE)]
            start = end
    return [sentence.strip() for sentence in sentences if sentence.strip()]


def tokens_of(text: str) -> list[Token]:
    return tokenise(text, LEXICON)


class Narrative:
    def __init__(self, text: str) -> None:
        self.sentences = [Sentence(sentence) for sentence in split_sentences(text)]
        self.cast: list[Member] = []
        self._numbered = [
            [(*match.span(), self._by_number(match, one.text)) for match in _NUMBERED.finditer(one.text)]
            for one in self.sentences
        ]
        self._has_numbers, self._latest = bool(self.cast), -1
        for sentence, mentions in zip(self.sentences, self._numbered, strict=True):
            sentence.marked = self._mark(sentence.text, mentions)

    def _by_number(self, match: re.Match[str], quote: str) -> int:
        number, word = (match["number"] or match["digit"]).lower(), (match["word"] or match["letter"]).lower()
        index = int(number) if number.isdigit() else NUMBER_WORDS.get(number) or " abcd".index(number)
        kind = "pedestrian" if word in ("p", "ped", "pedestrian") else "bicycle" if "cyclist" in word else ""
        name = f"{kind[:1].upper() or 'V'}{index}"
        if name not in (member.name for member in self.cast):
            self.cast.append(Member(name, {"pedestrian"} if word == "p" else {word} if kind else set(), kind, quote))
        return [member.name for member in self.cast].index(name)

    def _mark(self, text: str, numbered: list[tuple[int, int, int]]) -> str:
        hidden = _NUMBERED.sub(lambda match: "§" * len(match[0]), text)
        spans = [(start, end, who, "") for start, end, who in numbered]
        for phrase in _PHRASE.finditer(hidden):
            start, end = phrase.span()
            before = max((span for span in spans if span[1] <= start), default=None)
            after = min((span for span in spans if span[0] >= end), default=None)
            words = (phrase["words"] or phrase["bare"]).lower()
            between = text[before[1] : start] if before else "."
            is_indefinite = (phrase["det"] or "").lower() in ("a", "an") or (not phrase["det"] and words[0].isdigit())
            is_apposed = between == ", " and text[end : end + 1] == ","
            is_description = before and is_indefinite and (is_apposed or self._describes(before[2], between))
            if after and re.fullmatch(r"[\w -]{0,25} ?\(|,? ", text[end : after[0]]) and _is_tag(text, end, after):
                who: int | None = after[2]
            elif (
                before and not phrase["object"] and (is_description or phrase[0].lower() in ("the vehicle", "the car"))
            ):
                who = before[2]
            else:
                who = self._resolve((phrase["det"] or "the").lower(), words, bool(phrase["object"]))
            if who is not None:
                self._learn(who, words, text)
                state = re.search(r"\b(parked|stopped|stationary|stalled|disabled|oncoming|trailing|\w+bound)\b", words)
                spans.append((start, end, who, f" <{state[1]}>" if state else ""))
        for model in re.finditer(r"\b[Tt]he ([A-Z][\w-]+)", hidden):  # `the Ranger`, after `a Ford Ranger`
            known = [who for who, member in enumerate(self.cast) if _words(model[1].lower()) <= member.words - _GENERIC]
            if len(known) == 1 and not any(start < model.end() and model.start() < end for start, end, *_ in spans):
                spans.append((*model.span(), known[0], ""))
        pieces, at = [], 0
        for start, end, who, note in sorted(spans):
            joint = "and " * text[start:end].lower().startswith("and")
            pieces += [text[at:start].lower(), f"{joint}§{who}{note}"]
            at = end
        return _tidy("".join([*pieces, text[at:].lower()]))

    def _describes(self, who: int, between: str) -> bool:
        """`V1, a 2004 Ford`, or `V1 was driving a Ford`."""
        between = between.lstrip(")")
        return bool(_RIDES.fullmatch(between) or (self.cast[who].name and _INTRODUCES.fullmatch(between)))

    def _resolve(self, determiner: str, phrase: str, is_object: bool) -> int | None:
        words, kind = _words(phrase), "obstacle" if is_object else _type_of(phrase)
        if is_object and re.search(r"\b(?:stop|yield|limit) sign", phrase):
            return None
        if (
            not self._has_numbers
            and not is_object
            and (_SUBJECT.search(phrase) or phrase in ("i", "waymoav", "argoav"))
        ):
            known = [index for index, member in enumerate(self.cast) if member.is_subject]
            return known[0] if known else self.add(Member(is_subject=True))
        alike = [index for index, member in enumerate(self.cast) if _may_be(member.type, kind)]
        shared = {index: len((words - _GENERIC) & self.cast[index].words) for index in alike}
        best = [index for index in alike if shared[index] == max(shared.values()) > 0]
        others = [index for index in alike if not self.cast[index].is_subject]
        is_new = determiner in ("a", "an", "another")
        if determiner == "another" or (words & {"second", "third", "fourth"} and is_new):
            return None if self._has_numbers else self.add(Member())
        if len(best) == 1 and not (is_new and _makes(words) - self.cast[best[0]].words):
            return best[0]
        if self._has_numbers and kind in ("", "car", "truck") and not (is_new and "parked" in words):
            return None
        if "other" in words and others:
            return others[-1]
        if is_new:
            # Reports first sum up ("a collision involving a passenger vehicle"), then introduce the same one again.
            same = [index for index in others if words & self.cast[index].words and not words & _MARKS_ANOTHER]
            is_again = same and len(others) == 1 and not _makes(words) and len(alike) > 1
            return same[0] if is_again else self.add(Member())
        if kind not in ("", "car") or _makes(words):
            typed = [index for index in alike if self.cast[index].type == kind and not _makes(words)]
            return typed[-1] if typed else self.add(Member())
        if words <= {"vehicle", "car"} and alike:
            return self._latest if self._latest in alike else alike[0]
        return others[-1] if others else self.add(Member())

    def add(self, member: Member) -> int | None:
        if len(self.cast) >= LARGEST_CAST:
            return None
        self.cast.append(member)
        return len(self.cast) - 1

    def _learn(self, who: int, phrase: str, quote: str) -> None:
        member, self._latest = self.cast[who], who
        member.words |= _words(phrase) - {"other"}
        if not member.type and (kind := _type_of(phrase)):
            member.type, member.type_quote = kind, quote


_MARKS_ANOTHER = frozenset({"second", "third", "different", "separate"})


def _is_tag(text: str, end: int, mention: tuple[int, int, int, str]) -> bool:
    """`The Honda Accord (Vehicle 1)` or `a Honda, V1,`."""
    following = text[mention[1] : mention[1] + 1]
    return following == ")" if text[mention[0] - 1] == "(" else following == "," == text[end]


def _tidy(marked: str) -> str:
    """Leaves one mark where a party is named twice in a row, and lets a driver stand for the vehicle."""
    marked = re.sub(
        r"\bthe (?:([\w-]+) )?(§\d+)",
        lambda m: m[2] + f" <{m[1]}>" if _is_adjective(m[1]) else m[0] if m[1] else m[2],
        marked,
    )
    marked = re.sub(r"(§\d+)s\b", r"\1's", marked)
    marked = re.sub(r"(§\d+) (<\w+>)('s)", r"\1\3 \2", marked)
    twice = (
        r"(§\d+)\b( <\w+>)?(?:[\w -]{0,25} ?\(|[ ,(\"“]+|,? (?:was|is) (?:driving |operating )?)\1\b( <\w+>)?[\"”]?\)?"
    )
    for _ in range(2):
        marked = re.sub(twice, r"\1\2\3", marked)
    marked = re.sub(r"\b(?:the )?(?:driver|operator|rider) of (?:the )?(?=§)", "", marked)
    return re.sub(r"(§\d+)'s (?:driver|operator|rider)\b(?!'?s? side)", r"\1", marked)


def _is_adjective(word: str | None) -> bool:
    return bool(word and re.fullmatch(r"\w+(?:bound|ing|ed)|stationary", word))


def _words(phrase: str) -> set[str]:
    words = {word.replace("-", "") for word in re.findall(r"[a-z\d][\w-]*", phrase)}
    return {re.sub(r"^(?:bi|pedal)?cycl(?:e|ist)$|^bike$", "bicycle", word) for word in words}


def _makes(words: set[str]) -> set[str]:
    return words & set(_MAKES.split("|"))


def _may_be(known: str, named: str) -> bool:
    """A car and a truck may be one vehicle in loose speech, but neither is a pedestrian."""
    groups = [kind if kind in ("pedestrian", "bicycle", "obstacle") else "" for kind in (known, named)]
    return groups[0] == groups[1]


def _type_of(phrase: str) -> str:
    if re.search(rf"\b(?:{_OBJECTS})$", phrase):
        return "obstacle"
    kinds = [token.value for token in tokens_of(phrase) if token.kind == "type"]
    kinds = [kind for kind in kinds if kind not in ("vehicle", "rider", "obstacle", "pedestrian")]
    if re.search(rf"\b(?:pedestrian|jogger|skateboarder|child|{_PEOPLE})$", phrase):
        return "pedestrian"
    makes = sorted(_makes(_words(phrase)))
    return kinds[-1] if kinds else _TYPE_OF_MAKE.get(makes[0], "car") if makes else ""
