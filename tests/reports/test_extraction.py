import pickle
import re
import time
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from leade_ray.formats.language.tokens import normalise
from leade_ray.formats.reports.extract import extract
from leade_ray.formats.reports.files import MAX_NARRATIVE_CHARACTERS, read_reports, write_record
from leade_ray.formats.reports.narrative import split_sentences

CASES = yaml.safe_load(Path(__file__).with_name("narratives.yaml").read_text())
REAR_END = CASES[0]["text"]


def hit_of(record):
    impact = record.impacts[0]
    sides = [f"({side.value})" if side.default else side.value for side in (impact.striker_side, impact.victim_side)]
    return f"{impact.striker} {sides[0]} {impact.victim} {sides[1]}"


def facts_in(data):
    if isinstance(data, dict) and "value" in data:
        yield data
    for part in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from facts_in(part)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:30])
def test_narratives_are_read_as_labelled(case):
    record = extract(case["text"])
    if "out" in case:
        assert case["out"] in record.out_of_scope.value
        return
    assert record.out_of_scope is None
    assert hit_of(record) == case["hit"]
    assert {name: getattr(record, name).value for name in case.get("setting", {})} == case.get("setting", {})
    for name, wanted in case.get("parties", {}).items():
        heading, *moves = wanted.split()
        party = record.party(name)
        assert heading in ("-", party.heading.value)
        assert [move for move in party.moves if move != "follow_lane"] == moves
    for fact in facts_in(record.model_dump(mode="json")):
        assert fact["default"] or fact["quote"] in normalise(case["text"])


def test_sentences_end_without_a_space_but_not_at_abbreviations():
    text = "It was dry.Veh. 1 was on Elm St. at 5 p.m. going 12.5 mph.\n\nUnit 2 stood"
    assert split_sentences(text) == ["It was dry.", "Veh. 1 was on Elm St. at 5 p.m. going 12.5 mph.", "Unit 2 stood"]


def test_records_survive_writing_and_pickling(tmp_path):
    records = [extract(case["text"]) for case in CASES]
    for number, record in enumerate(records):
        write_record(record, tmp_path / f"{number:02}.yaml")
    assert [report.record for report in read_reports([tmp_path])] == records == pickle.loads(pickle.dumps(records))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"impacts": [{"striker": "V1", "victim": "V9"}]}, "names 'V9', but the parties are V1, V2"),
        ({"impacts": []}, "at least one of `impacts`"),
        ({"raod": "curve"}, "did you mean 'road'"),
        ({"parties": [{"id": "V1", "actions": ["fly"]}]}, r"parties\[1\].actions\[1\]"),
        ({"parties": [{"id": "V1", "type": "pedestrian", "actions": ["u_turn"]}]}, "pedestrian cannot u_turn"),
        ({"impacts": [{"striker": "V1", "victim": "V2", "victim_side": "rear", "victim_corner": "front"}]}, "corner"),
    ],
)
def test_a_bad_record_is_named_with_its_place(tmp_path, edit, message):
    record = {"parties": [{"id": "V1"}, {"id": "V2"}], "impacts": [{"striker": "V1", "victim": "V2"}]}
    (tmp_path / "a.yaml").write_text(yaml.dump(record | edit))
    [report] = read_reports([tmp_path])
    assert re.search(f"a.yaml: .*{message}", report.error)


def test_files_as_people_save_them(tmp_path):
    (tmp_path / "a.txt").write_text(REAR_END.replace(" was ", "\r\nwas "), "utf-16")
    (tmp_path / "b.txt").write_text(REAR_END.upper())
    (tmp_path / "b.csv").write_text(f'Export\n\nId;NARRATIVE\n1;"{REAR_END}"\n2;\n3;{REAR_END}\n', "utf-8-sig")
    reports = read_reports([tmp_path])
    assert [report.name for report in reports] == ["a", "b-row-4", "b-row-6", "b"]
    assert {hit_of(report.record) for report in reports} == {CASES[0]["hit"]}


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it(tmp_path):
    (tmp_path / "a.csv").write_text(f'Narrative\n"{REAR_END}\n{REAR_END}\n')
    assert "a.csv: line 3: not valid CSV" in read_reports([tmp_path])[0].error


@pytest.mark.parametrize("unit", ["V1 and V2, ", "the front left ", "a car ", "V1 hit V2 stopped "])
def test_the_longest_narrative_is_read_quickly_and_a_longer_one_refused(tmp_path, unit):
    started = time.process_time()
    extract(unit * (MAX_NARRATIVE_CHARACTERS // len(unit)))
    assert time.process_time() - started < 10
    (tmp_path / "long.txt").write_text(unit * MAX_NARRATIVE_CHARACTERS)
    assert "past the limit" in read_reports([tmp_path])[0].error


FRAGMENTS = sorted({" ".join(case["text"].split()[at : at + 4]) for case in CASES for at in range(0, 40, 3)})


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=30))
def test_any_text_gives_a_record_that_is_complete_or_out_of_scope(fragments):
    record = extract(" ".join(fragments))
    assert record.out_of_scope or (hit_of(record) and all(party.heading and party.actions for party in record.parties))
