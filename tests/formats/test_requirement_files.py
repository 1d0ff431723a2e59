import json
import random
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from leade_ray.errors import InputError
from leade_ray.formats.requirement_values import VOCABULARY
from leade_ray.formats.requirements import LIBRARY, canonical_form, json_schema, load_requirements, read_requirements

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("requirements.*"))
TURN = {"name": "a", "road": "intersection", "ego": "turn_left"}
TRUCK = {"type": "truck", "position": "opposite", "behaviours": ["cross"]}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return tmp_path / name

    return write


def forms(path):
    return [canonical_form(requirement) for requirement in load_requirements([path])]


def test_the_library_uses_every_word():
    library = load_requirements([LIBRARY])
    used = set(re.findall(r"\w+", json.dumps([canonical_form(one) | {"name": "", "tags": ""} for one in library])))
    assert {str(word) for words in VOCABULARY.values() for word in words} <= used
    assert {one.ego for one in library} == set(VOCABULARY["ego"])
    assert {step for one in library for other in one.participants for step in other.behaviours} == set(
        VOCABULARY["behaviours"]
    )


def test_the_published_schema_is_current_and_admits_what_ships():
    schema = json.loads((ROOT / "docs/requirement.schema.json").read_text())
    assert schema == json_schema(), "write json_schema() to docs/requirement.schema.json"
    for path in (LIBRARY, ROOT / "examples/requirements.yaml", ROOT / "examples/requirements.json"):
        jsonschema.Draft202012Validator(schema).validate(yaml.safe_load(path.read_text()))
    assert not jsonschema.Draft202012Validator(schema).is_valid(TURN | {"road": "moon"})


def test_the_canonical_form_reads_back(write):
    first = [form for path in (LIBRARY, *EXAMPLES) for form in forms(path)]
    assert forms(write("again.json", first)) == first


@pytest.mark.parametrize("layout", ["{0}\n---\n{1}", "[{0}, {1}]", "version: 1\nRequirements: [{0}, {1}]"])
def test_layouts(write, layout):
    path = write("a.yaml", layout.format(json.dumps(TURN), json.dumps(TURN)))
    assert [one.label for one in load_requirements([path])] == ["a", "a (2)"]


@pytest.mark.parametrize(
    "source",
    [
        "Name: a\nROAD: Crossroads\nEgo Task: Turn Left\nNPCs: [{Kind: Lorry, Position: oncoming, Behavior: straight}]",
        "名称: a\n道路类型: 十字路口\n主车行为: 左转\n参与者:\n- {类型: 卡车, 位置: 对向, 行为: [直行]}",
        "name: a\nroad: {type: junction}\nego: {task: turns left}\nparticipants: [an oncoming truck goes straight]",
        "name: a\ntext: The ego turns left as an oncoming truck goes straight\nowner: planning",
        "name: a\nroad: intersection\nego: left turn\nnpc1_type: HGV\nnpc1_position: opposite\nnpc1_action: straight",
    ],
)
def test_synonyms(write, source):
    assert forms(write("a.yaml", source)) == [TURN | {"participants": [TRUCK]}]


def test_ids_and_units_are_kept(write):
    source = "id: 1.10\nroad: curve\ncontrol: no\nego: keep lane\nego_speed_kmh: [36, 72]\ncriteria: TTC above 2 s"
    (form,) = forms(write("a.yaml", source))
    assert (form["id"], form["control"], form["ego_speed_mps"]) == ("1.10", "none", [10, 20])
    assert form["criteria"] == {"min_ttc_s": 2}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"raod": "curve"}, "unknown key 'raod'; did you mean 'road'"),
        ({"road": "intersektion"}, "did you mean 'intersection'"),
        ({"road": "straight"}, "turn_left needs a junction"),
        ({"ego": None}, "ego is missing"),
        ({"ego_speed": 50}, "has no unit"),
        ({"ego_speed": "50 m"}, "known unit"),
        ({"ego_speed_mps": [9, 3]}, "low <= high"),
        ({"ego_speed_mps": -3}, "ego_speed_mps"),
        ({"weather": "hail"}, "weather: 'hail'"),
        ({"participants": [TRUCK | {"type": "tank"}]}, "participant 1: type"),
        ({"participants": [TRUCK | {"behaviours": ["levitate"]}]}, "participant 1: behaviours"),
        ({"participants": [TRUCK | {"behaviours": ["cross", "turn_left"]}]}, "one junction"),
        ({"participants": [TRUCK | {"behaviours": ["stop", "cross"]}]}, "write brake"),
        ({"participants": [TRUCK | {"position": "front", "behaviours": ["cut_in"]}]}, "write left_front"),
        ({"participants": [TRUCK | {"position": "left_rear", "behaviours": ["cut_out"]}]}, "write front or behind"),
        ({"participants": [TRUCK | {"position": "left_arm", "gap_m": 5}]}, "leave it out"),
        ({"road": "curve", "ego": "follow_lane", "participants": [TRUCK]}, "cross needs a junction"),
    ],
)
def test_mistakes_say_what_to_write(write, change, cause):
    with pytest.raises(InputError, match=f"a.yaml: line 2: .*{cause}"):
        load_requirements([write("a.yaml", "\n" + json.dumps(TURN | change))])


def test_a_clash_of_ids_names_both_places(write, tmp_path):
    write("a.json", TURN | {"id": "R-1"})
    write("b.txt", "\nR-1: A car ahead brakes.")
    write("README.md", "Not a requirement.")
    with pytest.raises(InputError, match=r"b.txt: line 2: .*'R-1'.*a.json: requirement 1"):
        load_requirements([tmp_path])


def test_unread_words_are_refused_until_accepted(write):
    path = write("a.txt", "A car ahead brakes on ice.")
    with pytest.raises(InputError, match="line 1: not understood: 'ice'"):
        load_requirements([path])
    assert load_requirements([path], accept_unread=True)[0].participants[0].behaviours == ("brake",)
    assert load_requirements([write("b.txt", "A car ahead brakes on ice. [accept unread]")])
    assert load_requirements([write("c.yaml", "text: A car ahead brakes on ice\naccept_unread: yes")])


MARKDOWN = """# Urban tests

These requirements were agreed in March.

- **R-1**: The ego turns left while an oncoming
  truck goes straight.
- A car ahead brakes.

## R-3 Occlusion

A bus is parked on the right.

A child crosses from behind it.

## Others

| ID | Description |
|----|-------------|
| R-4 | 前车急刹 |
"""


def test_markdown(write):
    readings = read_requirements([write("a.md", MARKDOWN)])
    found = [(one.requirement.id, len(one.requirement.participants), one.place[-2:], one.unread) for one in readings]
    assert found == [("R-1", 1, " 5", ()), (None, 1, " 7", ()), ("R-3", 2, " 9", ()), ("R-4", 1, "19", ())]
    assert "line 3" in readings[0].notes[0]


@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ("ego turns left\na car ahead brakes\n", [0, 1]),
        ("1. The ego turns left.\n2) A car ahead brakes.\n", [0, 1]),
        ("The ego turns left.\nA car ahead brakes.\n\nThe ego turns right while a\nbus ahead stops.\n", [1, 1]),
        ("The ego turns left.\nThe ego turns right.\n\nA car ahead brakes.\n", [0, 0, 1]),
    ],
)
def test_lines_and_paragraphs(write, source, counts):
    assert [len(form["participants"]) for form in forms(write("a.txt", source))] == counts


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.suffix)
def test_a_damaged_file_is_read_or_refused_in_one_line(example, tmp_path, damages=120):
    rng = random.Random(2)
    original = example.read_bytes()
    for _ in range(damages):
        data = bytearray(original)
        for _ in range(rng.randint(1, 3)):
            at, source = rng.randrange(len(data)), rng.randrange(len(data))
            data[at : at + rng.randint(0, 9)] = rng.choice(
                [b"", *(bytes([c]) for c in b'"[{:,\n-'), data[source : source + 20]]
            )
        (tmp_path / example.name).write_bytes(data)
        try:
            assert read_requirements([tmp_path / example.name])
        except InputError as error:
            assert example.name in str(error) and "\n" not in str(error)


def test_the_command_prints_the_canonical_form_without_heavy_imports(write):
    path = write("a.txt", "The ego turns left in a tunnel as an oncoming truck goes straight")
    command = [sys.executable, "-X", "importtime", "-m", "leade_ray", "requirements", str(path), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert json.loads(done.stdout) == [TURN | {"name": path.read_text(), "participants": [TRUCK], "unread": ["tunnel"]}]
    assert not re.search(r"\| +(numba|ray)$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_every_format_in_another_encoding(tmp_path, encoding):
    for example in EXAMPLES:
        source = example.read_text(encoding="utf-8").replace("obstacle on a", "弯道").replace("across a truck", "左转")
        for name, saved_as in (("plain", "utf-8"), ("other", encoding)):
            (tmp_path / name).with_suffix(example.suffix).write_text(source, encoding=saved_as, newline="\r\n")
        assert forms(tmp_path / f"other{example.suffix}") == forms(tmp_path / f"plain{example.suffix}")
