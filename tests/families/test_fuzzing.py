"""Mutants, the metamorphic relation, the criterion, and what `leade fuzz` leaves behind."""

import json
import shutil
from collections import Counter
from importlib.metadata import files
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
from lxml import etree
from scipy.stats import entropy

import leade_ray
from leade_ray.analysis.fuzz import save_failures
from leade_ray.campaign.fuzzing import prepare_fuzzing
from leade_ray.campaign.settings import load_settings
from leade_ray.errors import InputError
from leade_ray.formats.mutation.mutants import KINDS
from leade_ray.scenario.conversion import to_batch
from leade_ray.search.families.fuzzscene import entropy_gains
from leade_ray.verdict.consistency import Baseline
from tests.campaign.helpers import contents
from tests.families.helpers import store_of
from tests.families.seeds import write_library

SMALL = {"budget": 120, "vehicle": {"max_decel_mps2": 4.0}, "search": {"window": 16}}
KEEP = 12


def schema(minor):
    (file,) = (file for file in files("scenariogeneration") if file.name.startswith(f"OpenSCENARIO_1_{minor}"))
    return etree.XMLSchema(etree.parse(file.locate()))


def campaign_of(seed, **options):
    return prepare_fuzzing(load_settings(scenarios=seed, **options), KINDS, True)


def check_mutants(seed, count):
    campaign, used = campaign_of(seed), set()
    for family in campaign.families:
        valid = schema(family.seed.context.version[1])
        for genome in np.random.default_rng(0).random((count, len(family.dimensions))):
            mutant = family.scenario(genome)
            valid.assertValid(family.tree(mutant.parameters))
            to_batch(family.terrain, [mutant], campaign.settings.vehicle)
            assert mutant.ego == family.seed.scenario.ego
            assert family.kind == "behaviour" or mutant.storyboard == family.seed.scenario.storyboard
            used |= mutant.parameters.keys()
    return {dimension.name for family in campaign.families for dimension in family.dimensions} - used


@pytest.mark.parametrize("minor", range(4))
def test_every_operator_gives_valid_files_in_every_version(tmp_path, minor):
    assert not check_mutants(write_library(tmp_path, minor) / "seed.xosc", 25)


@pytest.mark.parametrize("pattern", ["alks/*/*4_4_1*", "ncap/*/*/*/CPNCO.xosc", "esmini/xosc/cut-in_simple.xosc"])
def test_mutants_of_public_seeds_are_valid(shared_data, pattern):
    check_mutants(next((shared_data / "openscenario").glob(pattern)), 8)


def test_each_change_of_appearance_reaches_the_sensors(tmp_path):
    family = campaign_of(write_library(tmp_path, 3) / "seed.xosc").families[0]
    mutant = family.scenario(np.array([0.0, 0.0, 1.0, 0.2, 0.1, 0.0, 0.0]))
    assert mutant.environment.model_dump() == pytest.approx({"hour": 0, "fog": 1, "rain": 1, "snow": 0, "gloom": 0.59})
    assert (mutant.participants[0].drabness, mutant.participants[0].length_m) == (pytest.approx(0.8), 5)


def run_of(accel_mps2, steer_of=lambda along_m: 0 * along_m):
    speed_mps = 20 + np.concatenate([[0], np.cumsum(accel_mps2[:-1]) / 10])
    along_m = np.cumsum(speed_mps) / 10 - 2
    ego = SimpleNamespace(x_m=along_m, y_m=0 * along_m, speed_mps=speed_mps)
    return SimpleNamespace(t_s=np.arange(60) / 10, ego=ego, accel_mps2=accel_mps2, steer_rad=steer_of(along_m))


def test_the_relation_tells_lateness_from_caution():
    steps = np.arange(60)

    def bend(along_m):
        return 0.2 * (along_m > 50)

    seed = Baseline.of(run_of(-2.0 * (steps >= 20), bend))

    def failed(*run):
        return [np.flatnonzero(one).tolist() for one in seed.failures(run_of(*run))]

    assert failed(np.full(60, -2.0), bend) == [[], []]  # slower throughout, so it steers later but at the same place
    assert failed(-2.0 * (steps >= 21), bend) == [[], []]
    assert failed(-2.0 * (steps >= 30), bend) == [[], list(range(22, 30))]
    assert failed(-2.0 * (steps >= 20) - 3 * (steps >= 56), bend) == [[], list(range(56, 60))]
    assert len(failed(-2.0 * (steps >= 20))[0]) > 30


def test_entropy_gain_agrees_with_scipy():
    counts, additions = np.array([9.0, 1, 1, 3]), np.array([[1, 0, 0, 0], [0, 1, 1, 0]])
    expected = [entropy(counts + row, base=2) - entropy(counts, base=2) for row in additions]
    assert entropy_gains(counts, additions) == pytest.approx(expected) and expected[0] < 0 < expected[1]


@pytest.fixture(scope="module")
def fuzzed(tmp_path_factory):
    """Saved beside a library that is then deleted, and moved."""
    folder = tmp_path_factory.mktemp("fuzz")
    campaign = campaign_of(write_library(folder / "library") / "seed.xosc", **SMALL, out=folder / "first")
    result = save_failures(campaign, store_of(campaign), keep=KEEP)
    shutil.rmtree(folder / "library")
    return result, (folder / "first").rename(folder / "moved")


def test_saved_mutants_run_again_exactly(fuzzed):
    result, folder = fuzzed
    rows = {row["scenario_id"]: row for row in leade_ray.open_store(folder).table("scenarios").to_pylist()}
    assert rows[0]["parameters"] is None and rows[0]["passed"] and {row["status"] for row in rows.values()} == {"ok"}
    assert result.types == Counter(row["violation_type"] for row in rows.values() if row["fault"] == "ego")
    assert len(result.saved) == sum(min(count, KEEP) for count in result.types.values())
    assert {"inconsistent", "collision"} <= {name.partition("/")[0] for name in result.types}
    for name in result.saved:
        row = rows[int(name.removeprefix("mutants/").partition("-")[0])]
        again = leade_ray.simulate(folder / name, vehicle=SMALL["vehicle"]).row
        assert again["trace_hash"] == row["trace_hash"], row["parameters"]
    for finding in leade_ray.findings(folder):
        assert leade_ray.replay(folder, finding.best_id).replayed.violation_type == finding.violation_type
    assert not leade_ray.regress(folder, examples=1, variants=0, repeat=1).counts["fixed"]


def test_the_table_holds_what_was_seen_and_the_seeds_controls(fuzzed):
    store, table = leade_ray.open_store(fuzzed[1]), pq.read_table(fuzzed[1] / "retraining.parquet").to_pylist()
    assert {row["file"] for row in table} == set(fuzzed[0].saved)
    key = max(table, key=lambda row: row["fog"])["scenario_id"]
    steps, seeds = [row for row in table if row["scenario_id"] == key], store.rows("controls", [0]).to_pylist()
    assert [row["seed_accel_mps2"] for row in steps] == [row["accel_mps2"] for row in seeds[: len(steps)]]
    first = next(row for row in steps if row["objects"])
    range_m = json.loads(store.rows("scenarios", [key])["parameters"][0].as_py())["fog visual range m"]
    assert first["t_s"] > 0 and first["objects"][0]["ahead_m"] < max(range_m, 30) + 2.5
    assert first["objects"][0]["ahead_m"] == pytest.approx(5130 + first["t_s"] - first["x_m"], abs=0.05)
    assert any(row["differs"] for row in steps)


def test_on_ray_it_gives_the_same_store(fuzzed, tmp_path):
    seed = write_library(tmp_path / "library") / "seed.xosc"
    result = leade_ray.fuzz(seed, **SMALL, keep=KEEP, address="local", workers=2, out=tmp_path / "store")
    assert (result.saved, contents(tmp_path / "store")) == (fuzzed[0].saved, contents(fuzzed[1]))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("varied/coarse.xosc", {}, "a variation file"),
        ("varied", {}, "one .xosc file"),
        ("seed.xosc", {"mutants": "env"}, "mutants"),
    ],
)
def test_bad_input_is_named(tmp_path, name, options, cause):
    with pytest.raises(InputError, match=cause):
        leade_ray.fuzz(write_library(tmp_path) / name, **options)
