import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from leade_ray.errors import InputError
from leade_ray.formats import text
from leade_ray.formats.text import parse_json, parse_yaml, read_text, read_yaml

CHINESE = [
    "主车直行",
    "name: 左转\nroad: intersection\nego: turn_left\n",
    "id,name\n1,前车急刹\n",
    "a: b\n" * 900 + "# 行人",
]
WESTERN = [
    "name: café",
    "The ego’s lane – 30 km/h",
    "brakes at 6 m/s²",
    "name: Fußgänger überquert\nroad: straight",
    "",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "legacy"])
def test_short_files_decode(tmp_path, encoding):
    for samples, legacy in ((CHINESE, "gbk"), (WESTERN, "cp1252")):
        for sample in samples:
            data = sample.replace("\n", "\r\n").encode(legacy if encoding == "legacy" else encoding)
            (tmp_path / "file").write_bytes(data)
            assert read_text(tmp_path / "file") == sample


def test_unusable_files_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 100)
    (tmp_path / "large").write_text("x" * 101)
    (tmp_path / "binary").write_bytes(bytes(range(90)))
    for name, cause in [("absent", "no such file"), ("", "folder"), ("large", "limit"), ("binary", "not text")]:
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_text(tmp_path / name)


def test_words_that_old_yaml_would_convert_stay_text(tmp_path):
    (tmp_path / "a.yaml").write_text("[no, on, 007, 1:30, 2026-01-02, '5', 5, -0.5, 1e3, 20_000, true, ~]")
    expected = ["no", "on", "007", "1:30", "2026-01-02", "5", 5, -0.5, 1000.0, 20000, True, None]
    assert read_yaml(tmp_path / "a.yaml") == expected


def test_merged_keys_give_way_to_own_ones():
    assert parse_yaml("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}", "f")[0]["b"] == {"x": 1, "y": 3}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' is given twice"),
        ("a:\n\tb: 1", "line 2: .*not tabs"),
        ("a: [1\nb: 2", "line 2: not valid YAML"),
        ("a: 1\nb: \x07", "line 2: not valid YAML"),
        ("a: &a [*a]", "no finished"),
        ("a: !!python/name:os.getcwd", "tag"),
        ("a: 1\n---\nb: 2", "2 YAML documents"),
        pytest.param("[" * 100, "nested deeper", id="deep"),
        pytest.param(BOMB, "aliases repeat", id="bomb"),
    ],
)
def test_bad_yaml_is_refused(tmp_path, source, cause):
    (tmp_path / "a.yaml").write_text(source)
    with pytest.raises(InputError, match=cause):
        read_yaml(tmp_path / "a.yaml")


@pytest.mark.parametrize("source", ['{"a": 1, "a": 2}', '{"a": 1,}', pytest.param("[" * 100_000, id="deep")])
def test_bad_json_is_refused(source):
    with pytest.raises(InputError):
        parse_json(source, "f")


LEAVES = st.none() | st.booleans() | st.integers(-99, 99) | st.floats(-9, 9) | st.text("ab :#-中", max_size=5)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text("abc"), inner), max_leaves=12))
def test_reads_what_other_libraries_write(value):
    assert parse_yaml(yaml.safe_dump(value), "f") == [value]
    assert parse_yaml(json.dumps(value), "f") == [value]
