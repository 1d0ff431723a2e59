"""Whom a phrase of a marked sentence is about."""

import re

from leade_ray.formats.reports.narrative import MARK, Sentence

# What comes before a party that is not the subject of its clause.
_MAKES_OBJECT = re.compile(
    r"\b(?:of|behind|by|with|to|into|towards?|at|for|from|past|around|beside|alongside|than|involving|between|avoid\w*|"
    r"str[iu][ck]k?\w*|hit\w*|impact\w*|contact\w*|ended|\w*swip\w+|clipp\w+|boned|broadsided|see|saw|observ\w+|"
    r"notic\w+|detect\w+|follow\w*|pass(?:ed|ing)?|overt\w+|approach\w*|push\w+|caus\w+) $"
)
_LOOSE_PART = re.compile(r"(?:^|[,;]|\b(?:and|when|then|as|while|where\w*|but|that)) ?the [\w' /-]{1,40} of $")
_STAYS_WITH_OBJECT = re.compile(r"(?: <\w+>)?,? (?:which|that|who|as (?:it|he|she|they)|an?|\d{4})\b")
_JOINED = re.compile(
    r"(?:^|(?<=[,;] )|(?<=both ))§\d+(?:[^§.]{0,40}?(?:,| and) §\d+){1,5}[^§.]{0,40}? (?:were|both)\b|^§\d+ and §\d+"
)
_FINITE = re.compile(r"\b(?:was|were|had|saw|struck|hit|made|came|ran|went|drove|began|\w{2,}ed)\b")
_NEW_CLAUSE = re.compile(r"^ at |\b(?:and|when|then|but|before|while|after|it|he|she|so|until)\b|[,;]")
_RETURNS_TO_SUBJECT = re.compile(r"\b(?:when|then|but|before|until)\b|;|, (?:and|was|were)\b")


class Owners:
    def __init__(self, sentences: list[Sentence]) -> None:
        self._sentences = sentences
        self._carried: list[int | None] = [None]  # the subject that each sentence inherits
        for sentence in sentences:
            subjects = [int(m[1]) for m in re.finditer(MARK, sentence.marked) if not _is_object(sentence.marked, m)]
            self._carried.append(subjects[0] if subjects else self._carried[-1])

    def at(self, number: int, position: int, but: int | None = None) -> int | None:
        """The party that does what is said at `position` of sentence `number`. It is never `but`."""
        text = self._sentences[number].marked
        mentions = [mention for mention in re.finditer(MARK, text) if int(mention[1]) != but]
        before = [mention for mention in mentions if mention.end() <= position]
        for mention in reversed(before):
            between = text[mention.end() : position]
            if not _is_object(text, mention):
                return int(mention[1])
            awaits_verb = len(before) > 1 and not _FINITE.search(text[before[-2].end() : mention.start()])
            is_main_verb = awaits_verb and _FINITE.match(text[mention.end() :].lstrip())
            if mention is before[-1] and _keeps(between) and not is_main_verb:
                return int(mention[1])
        if re.match(r"(?:while|after|as|when|upon|before|\w+ing)\b", text) and not re.search(r"\b(?:it|s?he)\b", text):
            for mention in mentions[len(before) :]:
                if not _is_object(text, mention):
                    return int(mention[1])
        return None if self._carried[number] == but else self._carried[number]

    def all_at(self, number: int, position: int) -> list[int]:
        """As `at`, with those that share the verb: `V1 and V2 were heading south`."""
        who, text = self.at(number, position), self._sentences[number].marked
        groups = [
            [int(one) for one in re.findall(MARK, group[0])]
            for group in _JOINED.finditer(text)
            if group.start() < position < group.end() + 60
        ]
        return next((group for group in reversed(groups) if who in group), [] if who is None else [who])


def _is_object(text: str, mention: re.Match[str]) -> bool:
    before = text[max(mention.start() - 70, 0) : mention.start()]
    is_subjects_part = _LOOSE_PART.search(before) and not re.search(r"\b(?:in|to|into|with|str\w+|hit) ", before[-30:])
    return bool(_MAKES_OBJECT.search(before)) and not is_subjects_part


def _keeps(between: str) -> bool:
    """Whether what follows an object still speaks of it: `struck V2, which was stopped and waiting`."""
    if _STAYS_WITH_OBJECT.match(between):
        return not _RETURNS_TO_SUBJECT.search(between)
    return not _NEW_CLAUSE.search(between)
