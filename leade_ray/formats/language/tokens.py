"""Cuts English or Chinese text into tagged tokens. Nothing is lost: a word outside the lexicon is `unknown`."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from leade_ray.formats.language.lexicon import CHINESE, ENGLISH, HAN, load_lexicon
from leade_ray.formats.language.quantities import HAN_NUMBER, NUMBER_WORDS, QUANTITY, Quantity, number, quantity

_ATOM = re.compile(
    rf"(?P<quantity>(?<![a-z0-9])(?=\S){QUANTITY})"
    rf"|(?P<count>(?<![第另中前后])(?:{HAN_NUMBER}|[0-9]{{1,3}}\s?)[辆名个台位部])"
    rf"|[a-z]+(?=n't)|n't|'s\b|[0-9](?:st|nd|rd)\b|[0-9]+(?:\.[0-9]+)?|[{HAN}]|[^\W\d_{HAN}]+|[-=]>|[<>]=|(?<=\s)-(?=\s)"
    r"|[^\s\-_'\"“”‘‐‑*`「」]",
    re.IGNORECASE,
)
_HAS_HAN = re.compile(f"[{HAN}]")
_PUNCTUATION = (
    dict.fromkeys(".;!?。", "stop") | dict.fromkeys(",、-–—|", "comma") | dict.fromkeys("()[]【】:=@~", "aside")
)
_PLURALS = frozenset({"men", "women", "children", "schoolchildren", "people"})


@dataclass(slots=True)
class Token:
    kind: str
    value: str
    start: int  # in the normalised text
    end: int
    form: str = ""  # an English ending: "ing", "ed" or "s"
    quantity: Quantity | None = None


def normalise(text: str) -> str:
    """Full-width letters and superscripts become plain ones, and white space single spaces."""
    plain = unicodedata.normalize("NFKC", text.replace("´", "'")).replace("’", "'")
    return " ".join(re.sub("[\u200b-\u200d\ufeff\xad]", "", plain).split())


def is_chinese(text: str) -> bool:
    return bool(_HAS_HAN.search(text))


def tokenise(text: str, *further_lexicons: Path) -> list[Token]:
    """`text` is normalised already. A phrase with several tags gives one token for each."""
    lexicon = load_lexicon(ENGLISH, *([CHINESE] if is_chinese(text) else []), *further_lexicons)
    atoms = list(_ATOM.finditer(text))
    words = [atom[0].lower() for atom in atoms]
    spellings = [(f"{word}!", word, lexicon.base_form(word)) if word.isascii() else (word,) for word in words]
    tokens: list[Token] = []
    index = 0
    while index < len(atoms):
        end, tags = lexicon.longest(spellings, index)
        start, stop = atoms[index].start(), atoms[end - 1].end()
        if _is_label(atoms[index][0], tokens, text[stop : stop + 1]) and end == index + 1:
            tokens.append(Token("label", words[index], start, stop))
        elif tags:
            form = _form(spellings[end - 1 if tags[-1][0] == "type" else index : end])
            tokens += [Token(kind, value, start, stop, form) for kind, value in tags]
        else:
            tokens.append(_outside_lexicon(atoms[index], words[index]))
        index = end
    return tokens


def _is_label(word: str, before: list[Token], next_character: str) -> bool:
    """The A of `car A`, or the 2 of `NPC2`."""
    is_mark = len(word) == 1 and word.isascii() and (word.isdigit() or word in "ABCDEF")
    return is_mark and bool(before) and before[-1].kind == "type" and next_character != "-"


def _form(spellings: list[tuple[str, ...]]) -> str:
    for spelling in spellings:
        if len(spelling) > 1:
            _, word, base = spelling
            if word.endswith("ing"):
                return "ing"
            if word.endswith(("ed", "taken", "hidden")) and word not in ("speed", "proceed", "moped", "ped"):
                return "ed"
            if word in _PLURALS or (word.endswith("s") and base != word):
                return "s"
    return ""


def _outside_lexicon(atom: re.Match[str], word: str) -> Token:
    if atom["quantity"]:
        return Token("quantity", "", *atom.span(), quantity=quantity(atom))
    if atom["count"]:
        return Token("count", str(int(number(word[:-1].strip()))), *atom.span())
    if word in NUMBER_WORDS or (word.isascii() and word.isdigit() and len(word) < 4):
        return Token("count", str(int(number(word))), *atom.span())
    if word in _PUNCTUATION:
        return Token("join", _PUNCTUATION[word], *atom.span())
    return Token("or" if word == "/" else "unknown", word, *atom.span())
