"""Loads phrase lists such as english.txt into a tree of words, for longest-match look-up.

A line is `tags = phrases`, where a tag is `kind` or `kind:value`. In a phrase, `(a|b)` is a choice, `[a|b]` an optional
choice and `$name` an abbreviation defined above it. A word also matches its inflections, unless it ends in `!`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ENGLISH = Path(__file__).with_name("english.txt")
CHINESE = Path(__file__).with_name("chinese.txt")
HAN = "\u3400-\u9fff"

Tags = tuple[tuple[str, str], ...]

_WORD = re.compile(rf"[{HAN}]|[^\s{HAN}]+")
_INNERMOST_CHOICE = re.compile(r"\(([^][()]*)\)|\[([^][()]*)\]")
_ENDINGS = (("ies", "y"), ("s", ""), ("es", ""), ("ied", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""))
_IRREGULAR = {
    "men": "man", "women": "woman", "children": "child", "schoolchildren": "schoolchild", "people": "person",
    "goes": "go", "going": "go", "went": "go", "gone": "go", "does": "do", "did": "do", "done": "do", "came": "come",
    "drove": "drive", "driven": "drive", "rode": "ride", "ran": "run", "made": "make", "took": "take", "taken": "take",
    "overtook": "overtake", "overtaken": "overtake", "kept": "keep", "stood": "stand", "met": "meet", "saw": "see",
    "seen": "see", "began": "begin", "gave": "give", "held": "hold", "struck": "strike", "broke": "break",
    "has": "have", "had": "have", "having": "have", "lay": "lie", "sped": "speed", "swung": "swing", "got": "get",
}  # fmt: skip


@dataclass(slots=True)
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    tags: Tags | None = None


class Lexicon:
    """Where two lines give the same phrase, the later one holds, so a further file can refine the shipped ones."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._root = _Node()
        self._words: set[str] = set()
        for file in files:
            for tags, phrase in entries(file):
                node = self._root
                for word in _WORD.findall(phrase):
                    self._words.add(word)
                    node = node.following.get(word) or node.following.setdefault(word, _Node())
                node.tags = tags

    def base_form(self, word: str) -> str:
        if word in _IRREGULAR:
            return _IRREGULAR[word]
        for ending, replacement in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) + len(replacement) > 2:
                stem = word.removesuffix(ending)
                if stem + replacement in self._words:
                    return stem + replacement
                if not replacement and stem[-1] == stem[-2] and stem[:-1] in self._words:
                    return stem[:-1]
        return word

    def longest(self, spellings: Sequence[Sequence[str]], start: int) -> tuple[int, Tags | None]:
        """Where the longest phrase at `start` ends, and its tags. Each word has its spellings, the preferred first."""
        end, tags, nodes = start + 1, None, [self._root]
        for index in range(start, len(spellings)):
            nodes = [node.following[word] for node in nodes for word in spellings[index] if word in node.following]
            if not nodes:
                break
            for node in nodes:
                if node.tags:
                    end, tags = index + 1, node.tags
                    break
        return end, tags


@cache
def load_lexicon(*files: Path) -> Lexicon:
    return Lexicon(files)


def entries(file: Path) -> Iterator[tuple[Tags, str]]:
    abbreviations: dict[str, str] = {}
    for line in re.sub(r"\n +", " ", file.read_text(encoding="utf-8")).splitlines():
        if not line or line.startswith("#"):
            continue
        head, body = line.split(" = ", 1)
        body = re.sub(r"\$[a-z]+", lambda name: abbreviations[name[0]], body)
        if head.startswith("$"):
            abbreviations[head] = body
            continue
        tags = tuple((kind, value) for kind, _, value in (tag.partition(":") for tag in head.split()))
        for pattern in body.split(","):
            for phrase in _expand(pattern):
                yield tags, phrase


def _expand(pattern: str) -> set[str]:
    choice = _INNERMOST_CHOICE.search(pattern)
    if not choice:
        return {pattern}
    options = choice[1].split("|") if choice[1] else ["", *choice[2].split("|")]
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    return {phrase for option in options for phrase in _expand(before + option + after)}
