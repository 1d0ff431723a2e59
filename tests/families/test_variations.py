"""OpenSCENARIO libraries and parameter variation files."""

import json
import shutil
from itertools import product

import pytest
from lxml import etree

import leade_ray
from leade_ray.actors.parcels import pack, unpack
from leade_ray.campaign.dry_run import dry_run
from leade_ray.campaign.junit import write_junit
from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.settings import load_settings
from tests.families.helpers import POOR_BRAKES, store_of, write
from tests.families.seeds import seed, variation, write_library


@pytest.fixture
def library(tmp_path):
    return write_library(tmp_path / "library")


def chosen(store):
    rows = store.table("scenarios").to_pylist()
    return {row["scenario_id"]: json.loads(row["parameters"]) for row in rows if row["parameters"]}


def test_every_allowed_combination_runs_once_on_its_own_map_without_its_files(library, tmp_path):
    campaign = prepare(load_settings(scenarios=library, driver="idm", out=tmp_path / "store"))
    families, roads = unpack(pack(campaign.families)), {path: path.read_text() for path in library.glob("*.xodr")}
    shutil.rmtree(library)
    assert [one.scenario(one.seeds[0]).parameters["At"] for one in families if one.dimensions] == ["70", "70"]
    write(library, {path.name: text for path, text in roads.items()})
    store = store_of(campaign)
    combinations = [(one["Road"], one["Speed"], one["At"]) for one in chosen(store).values()]
    assert sorted(combinations) == list(product(["moved.xodr", "road.xodr"], "13", ["100", "130", "70"]))
    for key, values in chosen(store).items():
        slow = [row for row in store.trace(key).to_pylist() if row["actor"] == 1][5]
        x_m = (9000 if values["Road"] == "moved.xodr" else 5000) + float(values["At"]) + float(values["Speed"]) / 2
        assert slow["x_m"] == pytest.approx(x_m, abs=0.01)
    assert leade_ray.replay(store, max(chosen(store))).matches
    write_junit(store, tmp_path / "junit.xml")
    cases = {
        case.get("name"): case.findtext("system-out") for case in etree.parse(tmp_path / "junit.xml").iter("testcase")
    }
    assert list(cases) == ["seed.xosc", "varied/coarse.xosc"] and cases["varied/coarse.xosc"].startswith("12 scenarios")


def test_a_search_keeps_to_the_files_values_and_constraints(library, run):
    write(library, {"varied/fine.xosc": variation(0.25)})
    store = run(scenarios=library / "varied/fine.xosc", variations="search", budget=60, search={"window": 16})
    rows = {row["scenario_id"]: row for row in store.table("scenarios").to_pylist()}
    assert len(chosen(store)) == 60 and {row["status"] for row in rows.values()} == {"ok"}
    for key, values in chosen(store).items():
        assert values["Speed"] in "13" and 70 <= float(values["At"]) <= 130 and float(values["At"]) % 0.25 == 0
        assert rows[key]["requirement"] == f"fine.xosc on {values['Road'].removesuffix('.xodr')}"


def test_a_dry_run_lists_all_that_is_unsupported(library):
    odd = seed().replace("<LanePosition", "<GeoPosition")
    write(library, {"odd.xosc": odd, "varied/vast.xosc": variation(0.0001)})
    entries = {entry.name: entry for entry in dry_run(scenarios=library)}
    assert ["GeoPosition" in line and "odd.xosc: line" in line for line in entries["odd.xosc"].remarks] == [True] * 2
    assert "--variations search" in entries["varied/vast.xosc"].remarks[0]
    assert entries["catalog/cars.xosc"].state == "passed over"
    assert "forbid 6 of 18" in entries["varied/coarse.xosc on moved"].remarks[0]
    assert [entry.name for entry in dry_run(scenarios=library, variations="skip") if entry.state == "ready"] == [
        "seed.xosc"
    ]


def test_the_ego_can_be_named(library, run):
    store = run(scenarios=library / "seed.xosc", ego="slow")
    assert store.table("scenarios")["names"].to_pylist() == [["Slow", "Ego"]]


def test_the_public_library_runs_in_one_store(shared_data, run):
    store = run(scenarios=[shared_data / "openscenario" / name for name in ("alks", "ncap")], variations="skip")
    assert store.table("scenarios")["status"].to_pylist() == ["ok"] * 28
    assert len(store.by_map(range(28))) > 4


def test_a_finding_with_a_storyboard_can_be_minimised(library, run, tmp_path):
    store = run(scenarios=library / "seed.xosc", vehicle=POOR_BRAKES)
    leade_ray.minimise(store, 0, out=tmp_path / "least.yaml")
    assert (
        leade_ray.simulate(tmp_path / "least.yaml", driver="idm", vehicle=POOR_BRAKES).row["violation"] == "collision"
    )
