"""The labelled requirement files of benchmarks/requirements/: written out, read back and scored by field."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from typing import Any

import openpyxl
import yaml
from pydantic import ValidationError

from leade_ray.errors import InputError
from leade_ray.formats.requirements import read_requirements
from leade_ray.roads.model import RoadKind
from leade_ray.scenario.requirement import AbstractParticipant, ActorType, Behaviour, EgoTask, Position, Requirement

FOLDER = Path(__file__).parent / "requirements"
RANGES = ("speed", "gap", "decel", "start")
CRITERIA = ("clearance", "ttc")
Fields = dict[str, Any]


@dataclass
class Score:
    right: Counter[str] = field(default_factory=Counter)
    total: Counter[str] = field(default_factory=Counter)
    files: int = 0
    files_right: int = 0
    silent_files: int = 0  # read wrongly, with neither a refusal nor a word reported
    silent_fields: int = 0
    misses: list[str] = field(default_factory=list)


def load_cases(name: str) -> list[Fields]:
    return yaml.safe_load((FOLDER / name).read_text("utf-8"))


def write_case(case: Fields, folder: Path) -> Path:
    path = folder / case["file"]
    if "sheet" in case:
        book = openpyxl.Workbook()
        for row in case["sheet"]:
            book.active.append(row)
        book.save(path)
    else:
        path.write_text(case["text"], case.get("encoding", "utf-8"))
    return path


def _labels(reading: str) -> list[Fields]:
    """The requirement's own fields, then each participant's."""
    parts = []
    for number, part in enumerate(reading.split("|")):
        names = ("type", "position", "behaviours") if number else ("road", "ego")
        words = part.split()
        parts.append(dict(zip(names, words, strict=False)) | dict(word.split("=") for word in words[len(names) :]))
    return parts


def _own_fields(read: Requirement) -> Fields:
    return {
        "road": read.road, "ego": read.ego, "control": read.control, "speed": read.ego_speed_mps,
        "weather": read.environment.weather, "time": read.environment.time,
        "clearance": read.criteria and read.criteria.min_clearance_m, "ttc": read.criteria and read.criteria.min_ttc_s,
    }  # fmt: skip


def _participant_fields(read: AbstractParticipant) -> Fields:
    return {
        "type": read.type, "position": read.position, "behaviours": "+".join(read.behaviours),
        "speed": read.speed_mps, "gap": read.gap_m, "decel": read.decel_mps2, "start": read.start_s,
    }  # fmt: skip


def _agrees(name: str, label: str | None, value: Any) -> bool:
    if label is None or value is None:
        return False
    if name in CRITERIA:
        return math.isclose(float(label), value)
    if name in RANGES:
        ends = label.split("-")
        return abs(float(ends[0]) - value[0]) < 0.02 and abs(float(ends[-1]) - value[1]) < 0.02
    return value in label.split("/")


def _compare(labels: Fields, read: Fields) -> Iterator[tuple[str, bool, str]]:
    """A field counts if it is labelled or was read: an invented value is an error, and an absent one earns nothing."""
    for name in labels | read:
        label, value = labels.get(name), read.get(name)
        if label != "?" and (label is not None or value is not None):
            group = "ranges" if name in RANGES else "criteria" if name in CRITERIA else name
            yield group, _agrees(name, label, value), f"{name}: {value}, not {label}"


def _marks(reading: str, read: Requirement | None) -> list[tuple[str, bool, str]]:
    own, *labelled = _labels(reading)
    found = [_participant_fields(participant) for participant in read.participants] if read else []
    count = max(len(labelled), len(found))
    labelled, found = labelled + [{}] * (count - len(labelled)), found + [{}] * (count - len(found))
    pairings = (
        [mark for pair in zip(labelled, order, strict=True) for mark in _compare(*pair)]
        for order in permutations(found)
    )
    best = max(pairings, key=lambda marks: sum(right for _, right, _ in marks))
    return [*_compare(own, _own_fields(read) if read else {}), *best]


def read_case(path: Path) -> tuple[list[Requirement], str]:
    """What was read, and what the reader said against it."""
    try:
        readings = read_requirements(path)
    except InputError as error:
        return [], str(error)
    return [each.requirement for each in readings], "; ".join(word for each in readings for word in each.unread)


def score(cases: list[Fields], folder: Path) -> Score:
    result = Score()
    for case in cases:
        read, complaint = read_case(write_case(case, folder))
        labels = [case["reads"]] if isinstance(case["reads"], str) else case["reads"]
        marks = [mark for i, label in enumerate(labels) for mark in _marks(label, read[i] if i < len(read) else None)]
        marks += [("road", False, "a requirement too many")] * (len(read) - len(labels))
        wrong = [why for _, right, why in marks if not right]
        result.total.update(name for name, _, _ in marks)
        result.right.update(name for name, right, _ in marks if right)
        result.files += 1
        result.files_right += not wrong
        if wrong and not complaint:
            result.silent_files += 1
            result.silent_fields += len(wrong)
        if wrong or complaint:
            result.misses.append(f"{case['file']}: {'; '.join(wrong) if read else 'refused'} [{complaint or 'silent'}]")
    return result


def drawn_requirements(count: int, seed: int) -> list[Requirement]:
    """Valid requirements put together at random, which reach combinations that nobody thought to write."""
    draw = random.Random(seed)
    found: list[Requirement] = []
    while len(found) < count:
        participant = {
            "type": draw.choice(list(ActorType)),
            "position": draw.choice(list(Position)),
            "behaviours": draw.sample(list(Behaviour), draw.choice((1, 1, 2))),
        }
        ranges = {"speed_mps": (2, 8), "gap_m": (15, 40), "decel_mps2": (3, 4), "start_s": (1, 3)}
        participant |= {name: span for name, span in ranges.items() if draw.random() < 0.15}
        fields = {"road": draw.choice(list(RoadKind)), "ego": draw.choice(list(EgoTask)), "participants": [participant]}
        with suppress(ValidationError):
            found.append(Requirement.model_validate({"name": f"drawn {len(found)}", **fields}))
    return found
