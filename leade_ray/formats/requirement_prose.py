"""Finds the requirements in a text or Markdown file: one to a line, a list item or a paragraph."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from leade_ray.errors import InputError
from leade_ray.formats.language.clauses import narrate
from leade_ray.formats.language.manoeuvres import RESPONSES
from leade_ray.formats.language.story import Story
from leade_ray.formats.language.tokens import is_chinese, normalise
from leade_ray.formats.requirement_entry import Reading, read_entry
from leade_ray.formats.requirement_tables import read_table
from leade_ray.formats.requirement_values import MAX_TEXT_CHARACTERS, Remarks
from leade_ray.formats.text import read_text

EntryReader = Callable[[dict[str, str], str, Remarks], Reading]

_MARKER = re.compile(r"(?:[-*+•·>]\s+(?:\[[ xX]\]\s+)?|[(（]?\d{1,4}(?:[.)]\s+|[.)](?=[^\d\s])|[、）．]\s*|\t))")
_CODE = r"(?!npc|NPC)[A-Za-z]{1,12}(?:[-_.][A-Za-z]{1,12}){0,3}[-_.]?\d{1,6}(?:[-_.]\d{1,6}){0,3}[a-z]?"
_NAMED = r"(?:(?i:scenario|requirement|req|test case|test|case)|场景|需求|用例) ?[\d一二三四五六七八九十]{1,6}"
_ID = re.compile(
    rf"[\[【(]({_CODE}|{_NAMED})[\]】)][:：]?\s*|({_CODE}|{_NAMED}|\d{{1,6}}(?=[:：]\D))(?:\s*[:：|、]|[.)]\s|\s+[-–—]\s|\t|$)\s*"
    rf"|((?=[A-Z]{{2}}|\w+[-_]){_CODE})\s+"
)
_ACCEPT = re.compile(r"\[(?:accept[ _]unread|接受未读)\]", re.IGNORECASE)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|\A---\n(?:[\w-]+:[^\n]*\n)+---$", re.DOTALL | re.MULTILINE)
_DANGLING = re.compile(r"(?:[,，、]|\b(?:the|a|an|and|of|in|at|on|to|from|with|while|then|is|its))$")
_FULL_STOPS = tuple(".。!！?？;；")


@dataclass
class _Passage:
    line: int
    text: str
    id: str = ""
    name: str = ""
    is_marked: bool = False  # by a bullet, a number or an id
    note: str = ""


def read_prose(path: Path, notes: list[str], read: EntryReader = read_entry) -> list[Reading]:
    text = _HIDDEN.sub(lambda hidden: "\n" * hidden[0].count("\n"), read_text(path))
    lines = list(enumerate(text.split("\n"), 1))
    blocks = [(kind, list(block)) for kind, block in groupby(lines, lambda line: _kind(line[1])) if kind]
    is_prose = [kind == "text" and not _is_remark(_passage(*block[0]), is_preamble=True) for kind, block in blocks]
    has_paragraphs = any(first and second for first, second in pairwise(is_prose))
    found: list[_Passage | Reading] = []
    section: _Passage | None = None  # a heading with an id, whose body is one requirement
    for kind, block in blocks:
        if kind == "heading":
            section = _passage(block[-1][0], block[-1][1].strip("#/ \t"))
            section = _Passage(section.line, "", section.id, section.text) if section.id else None
            found += [section] if section else []
        elif kind == "table":
            rows = [(number, line.strip().strip("|").split("|")) for number, line in block if line.strip("|:- \t")]
            readings = read_table(rows, f"{path}: line")
            notes += (
                [f"the table at line {block[0][0]} is left out: it has no known header"] if readings is None else []
            )
            found += readings or []
        else:
            for passage in _passages(block, has_paragraphs):
                if section and not passage.id:
                    section.text = _joined(section.text, passage.text, ". ")
                else:
                    found.append(passage)
    readings = []
    for item in found:
        if isinstance(item, Reading):
            readings.append(item)
        elif item.text and _is_remark(item, is_preamble=not readings):
            notes.append(f"line {item.line} ({item.text!r:.40}) is left out: it describes no scenario")
        elif item.text:
            accepted = "true" if _ACCEPT.search(item.text) else ""
            entry = {"id": item.id, "name": item.name, "text": _ACCEPT.sub("", item.text), "accept_unread": accepted}
            readings.append(read(entry, f"{path}: line {item.line}", Remarks(notes=[item.note] if item.note else [])))
    if notes and not readings:
        raise InputError(f"{path}: {notes[0].replace(' is left out', '')}; write, say, 'A car ahead brakes hard'")
    return readings


def _kind(line: str) -> str:
    line = line.strip()
    if not line.strip("-=*_~` "):
        return ""
    return "heading" if line.startswith(("#", "//")) else "table" if line.startswith("|") else "text"


def _passage(number: int, line: str) -> _Passage:
    text = line.strip().replace("**", "").replace("`", "")
    marker = _MARKER.match(text)
    text = text[marker.end() :] if marker else text
    code = _ID.match(text)
    if not code:
        return _Passage(number, text, is_marked=bool(marker))
    return _Passage(number, text[code.end() :], code[code.lastindex or 0], is_marked=True)


def _passages(block: list[tuple[int, str]], has_paragraphs: bool) -> list[_Passage]:
    passages: list[_Passage] = []
    is_punctuated = block[-1][1].rstrip().endswith(_FULL_STOPS)
    indent = 0
    for number, line in block:
        passage = _passage(number, line)
        last = passages[-1] if passages else None
        is_nested = len(line) - len(line.lstrip()) > indent + 1 and last is not None and last.is_marked
        if last and not passage.id and len(last.text) <= MAX_TEXT_CHARACTERS:
            if not passage.is_marked and _is_wrapped(last.text, passage.text, is_punctuated):
                last.text = _joined(last.text, passage.text, " ")
                continue
            is_body = last.id and has_paragraphs and not passage.is_marked
            if is_nested or (is_body and not (_gives_ego_task(passage.text) and _gives_ego_task(last.text))):
                last.text = _joined(last.text, passage.text, ". ")
                last.note = f"line {number} is read as part of this requirement"
                continue
        passages.append(passage)
        indent = len(line) - len(line.lstrip())
    is_paragraph = has_paragraphs and 1 < len(passages) < 12 and not any(passage.is_marked for passage in passages)
    if is_paragraph and sum(_gives_ego_task(passage.text) for passage in passages) == 1:
        for passage in passages[1:]:
            passages[0].text = _joined(passages[0].text, passage.text, ". ")
        passages[0].note = f"lines {block[0][0]} to {block[-1][0]} are read as one requirement"
        return passages[:1]
    return passages


def _is_wrapped(before: str, text: str, is_punctuated: bool) -> bool:
    if not before or _DANGLING.search(before[-12:]):
        return True
    if not is_punctuated or before.endswith((*_FULL_STOPS, ":", "：", "]")):
        return False
    runs_on = len(before) > 30 and is_chinese(text) if is_chinese(before) else re.match("[a-z0-9]|[A-Z]{2}", text)
    return bool(runs_on) and not (_gives_ego_task(before) and _gives_ego_task(text))


def _joined(before: str, text: str, separator: str) -> str:
    if before.endswith((*_FULL_STOPS, ":", "：")):
        separator = " "
    return (
        before + ("" if separator == " " and is_chinese(before[-1:] + text[:1]) else separator) + text
        if before
        else text
    )


def _story(text: str) -> Story:
    story = Story(normalise(text[:MAX_TEXT_CHARACTERS]))
    narrate(story)
    return story


def _gives_ego_task(text: str) -> bool:
    story = _story(text)
    return story.mentions_ego and any(act.name not in {*RESPONSES, "hit"} for act in story.ego.acts)


def _is_remark(passage: _Passage, *, is_preamble: bool) -> bool:
    """A title or an introduction. Later on, a line that is not understood is a requirement with unread words."""
    if passage.is_marked or not (is_preamble or passage.text.endswith((":", "："))):
        return False
    story = _story(passage.text)
    is_title = re.search(
        r"(?i)\b(requirements|scenarios|tests|cases|suite|plan|catalog(ue)?)\b|需求|用例|场景(库|集|列表)", passage.text
    )
    if is_title:
        is_sentence = bool(story.parties) or passage.text.endswith(_FULL_STOPS)
        return not (story.mentions_ego and story.ego.acts and is_sentence) and not any(p.origin for p in story.parties)
    return not (story.ego.acts or story.parties or story.setting or story.mentions_ego)
