import subprocess
import sys

import duckdb
import pytest

from leade_ray import InputError, findings, triage
from leade_ray.analysis.known import accept, known_types

TYPE = "collision/turn_left/vehicle/cross/oncoming/side"
NEVER_SEEN = "collision/u_turn/obstacle/u_turn/left/rear"


def test_findings_agree_with_plain_sql(idm_store):
    expected = duckdb.sql(
        f"SELECT violation_type, count(*), min(scenario_id), list_sort(list(DISTINCT requirement)) "
        f"FROM '{idm_store.folder}/scenarios/*.parquet' WHERE fault = 'ego' GROUP BY 1"
    ).fetchall()
    found = findings(idm_store)
    assert len(found) > 5
    assert sorted((f.violation_type, f.count, f.first_id, sorted(f.requirements)) for f in found) == sorted(expected)
    for finding in found:
        (best,) = idm_store.rows("scenarios", [finding.best_id]).to_pylist()
        assert (best["violation_type"], best["fault"], best["reason"]) == (
            finding.violation_type,
            "ego",
            finding.reason,
        )


def test_listing_findings_does_not_import_numba(idm_store):
    code = f"import leade_ray, sys; assert leade_ray.findings({str(idm_store.folder)!r}) and 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_gate_fails_on_new_types_only(idm_store, leade, tmp_path):
    store, known, found = idm_store.folder, tmp_path / "known.txt", findings(idm_store)
    assert leade("findings", store, "--known", store).code == 0
    assert found[0].sentence in leade("findings", store, "--accept", known).out
    lines = [line for line in known.read_text().splitlines() if not line.startswith(found[0].violation_type)]
    known.write_text("\n".join([*lines, f"{NEVER_SEEN}  # ticket 12"]))
    ran = leade("findings", tmp_path.joinpath(store.root).as_uri(), "--known", known, "--json")
    sorted_types = {key: [one["violation_type"] for one in items] for key, items in ran.json.items()}
    assert ran.code == 1
    assert sorted_types == {
        "new": [found[0].violation_type], "known": [one.violation_type for one in found[1:]], "gone": [NEVER_SEEN],
    }  # fmt: skip
    assert accept(found, known) == 1
    assert "# ticket 12" in known.read_text()
    assert leade("findings", store, "--known", known).code == 0


def test_the_json_listing_serves_as_known_types(idm_store, leade, tmp_path):
    (tmp_path / "old.json").write_text(leade("findings", idm_store.folder, "--json").out)
    assert triage(idm_store, tmp_path / "old.json").known == findings(idm_store)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"# 已知\r\n\r\n{TYPE}\r\n", "utf-16"),
        (f'- "{TYPE.upper()}"  # déjà vu', "cp1252"),
        (f"{TYPE.replace('/', ' / ')},ticket 7,\n,,\n", "utf-8-sig"),
        (f"known: {TYPE} (12)", "utf-8"),
    ],
)
def test_a_known_file_is_read_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "known.txt").write_bytes(text.encode(encoding))
    assert known_types(tmp_path / "known.txt") == [TYPE]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("collision/turn_left", "expected a violation type"), (TYPE.replace("vehicle", "vehical"), "mean 'vehicle'")],
)
def test_a_mistyped_line_is_named_and_the_file_left_alone(idm_store, tmp_path, line, cause):
    (tmp_path / "known.txt").write_text(f"{TYPE}\n{line}")
    with pytest.raises(InputError, match=f"known.txt: line 2: .*{cause}"):
        accept(findings(idm_store), tmp_path / "known.txt")
    assert (tmp_path / "known.txt").read_text() == f"{TYPE}\n{line}"


def test_a_store_of_failed_runs_passes_no_gate(make_store, drivers, obstacle_ahead, idm_store, leade):
    broken = make_store(2, driver=f"{drivers}:Broken", **obstacle_ahead)
    assert leade("findings", broken.folder, "--known", idm_store.folder).code == 2
    assert "2 runs failed" in leade("findings", broken.folder).err
    again = leade("replay", broken.folder, 0, "--driver", f"{drivers}:Broken")
    assert again.code == 0 and "fails again" in again.out and "drivers.py" in again.out
