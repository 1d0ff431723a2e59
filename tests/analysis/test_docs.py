"""The queries and the oracle in the docs run, and the page lists exactly the store's columns."""

import re
from pathlib import Path

import pytest

from leade_ray import findings, judge
from leade_ray.storage.schemas import SCHEMAS

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "store.md").read_text()
QUERIES = re.findall(r"```(sql|python)\n(.*?)```", PAGE, re.DOTALL)


def answer(store, number):
    language, code = QUERIES[number - 1]
    if language == "sql":
        return store.query(code)
    names = {"STORE": store.folder.root}
    exec(code, names)
    return names["result"]


@pytest.mark.parametrize("table", SCHEMAS)
def test_every_column_is_listed(table):
    section = PAGE.partition(f"\n## {table}\n")[2].partition("\n## ")[0]
    listed = [name for cell in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE) for name in re.findall(r"\w+", cell)]
    assert sorted(listed) == sorted(SCHEMAS[table].names[2:])


@pytest.mark.parametrize("number", range(1, 11))
def test_every_query_finds_rows(idm_store, number):
    assert len(answer(idm_store, number)) > 0


def test_the_queries_agree_with_the_commands(idm_store):
    found = findings(idm_store)
    listed = {tuple(row.values()) for row in answer(idm_store, 1).to_pylist()}
    assert listed == {(one.violation_type, one.count, one.first_id) for one in found}
    assert len(answer(idm_store, 4)) == sum(one.count for one in found if one.violation_type.startswith("collision"))
    assert answer(idm_store, 6)["types"].to_pylist() == list(range(1, len(found) + 1))
    assert answer(idm_store, 7).to_pylist() == idm_store.trace(42).to_pylist()
    by_weather = answer(idm_store, 9)
    assert (by_weather["scenarios"] * by_weather["share"]).sum() == pytest.approx(sum(one.count for one in found))


def test_the_oracle_in_the_docs_runs(idm_store, tmp_path):
    code = re.search(
        r"```python\n(from leade_ray import Violation.*?)```", (DOCS / "findings.md").read_text(), re.DOTALL
    )
    (tmp_path / "rules.py").write_text(code[1])
    assert judge(idm_store, tmp_path / "rules.py").scenarios["close_pass"] > 0
