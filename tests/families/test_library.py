"""A folder of scenario files on two maps, and all that is done with its store."""

import shutil

import pytest
from lxml import etree

import leade_ray
from leade_ray.analysis.report.build import write_report
from leade_ray.campaign.dry_run import dry_run
from leade_ray.campaign.junit import write_junit
from leade_ray.campaign.settings import load_settings
from leade_ray.errors import InputError
from tests.families.helpers import POOR_BRAKES, ROAD, Cruise, blocked, run_here, write

FILES = {
    "road.xodr": ROAD,
    "a town/clear.yaml": blocked("1_0_-3", 140),
    "a town/crash.yaml": blocked("1_0_-3", 45),
    "b road/crash.yml": blocked("7_0_-1", 45, "../road.xodr"),
    "c town/clear <again>.yaml": blocked("1_0_-3", 150),
    "lost.yaml": blocked("nowhere", 45),
    "campaign.yaml": "budget: 5",
    "notes.txt": "These are the release tests.",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return write(tmp_path_factory.mktemp("library"), FILES)


@pytest.fixture(scope="module")
def store(library, tmp_path_factory):
    """Its library is gone, so all that works does so from the store's own maps."""
    folder = tmp_path_factory.mktemp("run")
    copy = shutil.copytree(library, folder / "copy")
    made = run_here(scenarios=copy, driver="idm", vehicle=POOR_BRAKES, out=folder / "store")
    shutil.rmtree(copy)
    return made


def rows_of(store):
    return {row["requirement"]: row for row in store.table("scenarios").to_pylist()}


def test_each_file_runs_once_as_it_does_alone(library, store):
    rows = rows_of(store)
    assert len(store.table("scenarios")) == len(rows) == 4
    for label, row in rows.items():
        assert (
            row["trace_hash"]
            == leade_ray.simulate(library / label, driver="idm", vehicle=POOR_BRAKES).row["trace_hash"]
        )
        assert (row["violation"] == "collision") == ("crash" in label)


def test_every_analysis_finds_the_right_map(store, tmp_path):
    found = leade_ray.findings(store)
    assert sorted(label for one in found for label in one.requirements) == ["a town/crash.yaml", "b road/crash.yml"]
    for label, row in rows_of(store).items():
        saved = tmp_path / f"{row['scenario_id']}.yaml"
        assert leade_ray.replay(store, row["scenario_id"], out=saved).matches, label
        assert leade_ray.simulate(saved, driver="idm", vehicle=POOR_BRAKES).row["trace_hash"] == row["trace_hash"]
    assert leade_ray.regress(store, variants=0).counts["failing"] == 2
    assert write_report(store, tmp_path / "report.html", blame=False).animated == 2

    def on_the_road(trace):
        return leade_ray.Violation(0) if trace.ego.lane[0] == "7_0_-1" else None

    assert leade_ray.judge(store, on_the_road).scenarios == {"on_the_road": 1}


def test_junit_has_a_case_for_each_file(store, tmp_path):
    write_junit(store, tmp_path / "junit.xml")
    cases = {case.get("name"): case[0] for case in etree.parse(tmp_path / "junit.xml").iter("testcase")}
    assert {name: first.tag for name, first in cases.items()} == {
        "a town/clear.yaml": "system-out", "a town/crash.yaml": "failure", "b road/crash.yml": "failure",
        "c town/clear <again>.yaml": "system-out", "lost.yaml": "error",
    }  # fmt: skip
    assert "no lane 'nowhere'" in cases["lost.yaml"].get("message")
    assert cases["b road/crash.yml"].get("type") == "collision"


def test_a_dry_run_accounts_for_every_file(library):
    states = {entry.name: entry.state for entry in dry_run(scenarios=library)}
    assert [name for name, state in states.items() if state != "ready"] == ["campaign.yaml", "lost.yaml", "notes.txt"]
    assert (states["lost.yaml"], states["campaign.yaml"]) == ("unsupported", "passed over")


def test_a_moved_library_is_the_same_campaign_and_an_edited_one_is_not(library, store, tmp_path):
    copy = shutil.copytree(library, tmp_path / "moved")
    again = {"scenarios": copy, "driver": "idm", "vehicle": POOR_BRAKES}
    assert run_here(**again, out=tmp_path / "store").campaign_id == store.campaign_id
    write(copy, {"a town/crash.yaml": blocked("1_0_-3", 46)})
    with pytest.raises(InputError, match=r"different campaign \(scenarios.a town/crash.yaml was"):
        run_here(**again, out=tmp_path / "store")


@pytest.mark.parametrize(
    ("name", "cause"), [("lost.yaml", "no lane"), ("absent", "no such file"), ("campaign.yaml", "no scenario")]
)
def test_nothing_to_run_is_an_error(library, run, name, cause):
    with pytest.raises(InputError, match=cause):
        run(scenarios=library / name)


def test_scenarios_on_the_command_line_replace_a_files_requirements(library, tmp_path):
    write(tmp_path, {"campaign.yaml": "requirements: mine.yaml\nseed: 4"})
    assert load_settings(tmp_path / "campaign.yaml", scenarios=library).seed == 4
    with pytest.raises(InputError, match="cannot share a campaign"):
        load_settings(scenarios=library, requirements="mine.yaml")


def test_a_python_driver_is_taken_from_map_to_map(library, run):
    store = run(scenarios=library, driver=Cruise, search={"window": 4})
    assert {label: row["ending"] for label, row in rows_of(store).items()} == {
        label: "contact" if "crash" in label else "arrived" for label in FILES if "/" in label
    }
