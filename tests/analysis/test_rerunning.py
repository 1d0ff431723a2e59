import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from leade_ray import InputError, blame_module, data, findings, minimise, regress, replay, simulate
from leade_ray.analysis.blame import blame_modules
from leade_ray.analysis.regress import Case, _try
from leade_ray.analysis.rerun import Rerunner
from leade_ray.analysis.variants import SHIFT_M, unfairness, variants
from leade_ray.formats.scenario_file import read_scenario
from leade_ray.rigs.compiled import MODULES, CompiledRig
from leade_ray.scenario.environment import grip_mps2
from leade_ray.scenario.limits import derive_limits

AS_STORED = ("--driver-option", "accel_mps2=0.25")


def simulated(path, store):
    return simulate(path, driver="idm", vehicle=store.settings["vehicle"]).row


def test_every_scenario_replays_exactly_alone_and_from_its_file(idm_store, leade, tmp_path):
    stored = idm_store.table("scenarios", ["trace_hash"])["trace_hash"].to_pylist()
    with Rerunner(idm_store) as rerunner:
        backwards = rerunner.recall(range(300)).take(range(299, -1, -1))
        assert [result.trace_hash for result in rerunner.results(backwards)] == stored[::-1]
    ran = leade("replay", idm_store.folder, 123, "--out", tmp_path / "s.yaml", "--json")
    assert (ran.code, ran.json["matches"], ran.json["differences"]) == (0, True, [])
    assert simulated(tmp_path / "s.yaml", idm_store)["trace_hash"] == stored[123]
    assert "no scenario 300" in leade("replay", idm_store.folder, 300).err


def test_a_store_runs_no_code_and_gives_a_driver_no_options(blind_store, drivers, leade, tmp_path):
    refused = leade("replay", blind_store.folder, 0)
    assert refused.code == 2 and "--driver" in refused.err
    assert leade("regress", blind_store.folder).code == 2
    unset = leade("replay", blind_store.folder, 0, "--driver", f"{drivers}:Blind", "--json")
    assert (unset.code, unset.json["differences"]) == (1, ["the driver's options"])
    assert leade("replay", blind_store.folder, 0, "--driver", f"{drivers}:Blind", *AS_STORED).code == 0
    (tmp_path / "c.yaml").write_text(f"driver: {drivers}:Blind\ndriver_options: {{accel_mps2: 0.25}}")
    assert leade("replay", blind_store.folder, 0, "--campaign", tmp_path / "c.yaml").code == 0


def test_replay_names_the_first_differing_step(blind_store, drivers, leade):
    options = ("--driver", f"{drivers}:Blind", *AS_STORED, "--driver-option", "brakes_at_step=7")
    ran = leade("replay", blind_store.folder, 0, *options)
    assert ran.code == 1 and "step 7 (0.7 s), the ego's accel_mps2 was 0.25, now -1.0" in ran.out


def test_repeats_give_a_reproduction_rate(blind_store, drivers):
    done = replay(blind_store, findings(blind_store)[0].best_id, repeat=4, driver=f"{drivers}:Moody")
    assert (done.matches, done.identical, done.reproduction_rate, done.first_difference.step) == (False, 2, 0.5, 0)


def test_the_blamed_module_is_the_first_whose_repair_removes_the_finding(make_store, idm_store):
    store = make_store(200, vehicle={"sensor_latency_s": 1.0, "sensor_range_m": 40, "actuator_delay_s": 0.5})
    ids = [key for finding in findings(store) for key in finding.example_ids]
    blamed, rerunner = blame_modules(store, range(200)), Rerunner(store)
    assert sorted(blamed) == sorted(ids) and len(set(blamed.values())) > 1
    batch, kinds = rerunner.recall(ids), store.rows("scenarios", ids, ["violation"])["violation"].to_pylist()
    for order, module in enumerate(MODULES):
        traces = CompiledRig(rerunner.terrain, rerunner.vehicle, "reference", perfect=(module,)).run(batch)
        for key, kind, result in zip(batch.ids, kinds, rerunner.judged(traces), strict=True):
            remains = result.finding is not None and result.violation == kind
            if blamed[key] == module:
                assert not remains
            elif blamed[key] not in MODULES[:order] and kind == "collision":
                assert remains
    assert replay(store, ids[0]).module == blame_module(store, ids[0]) == blamed[ids[0]]
    assert blame_module(idm_store, findings(idm_store)[0].best_id) is None


def test_a_minimised_file_is_smaller_and_shows_the_same_finding(idm_store, leade, tmp_path):
    sql = (
        "FROM scenarios WHERE violation = 'collision' AND fault = 'ego' ORDER BY len(actors) DESC, scenario_id LIMIT 1"
    )
    (row,) = idm_store.query(sql).to_pylist()
    told = leade("minimise", idm_store.folder, row["scenario_id"], "--out", tmp_path / "m.yaml", "--json").json
    assert 1 <= told["after"]["participants"] < told["before"]["participants"] and told["complete"]
    assert told["after"]["numbers"] < told["before"]["numbers"] / 2
    again = simulated(tmp_path / "m.yaml", idm_store)
    assert (again["violation_type"], again["fault"]) == (row["violation_type"], "ego")
    clean = idm_store.query("SELECT min(scenario_id) AS id FROM scenarios WHERE violation IS NULL")["id"][0].as_py()
    with pytest.raises(InputError, match="not a finding"):
        minimise(idm_store, clean)


def test_a_saved_scenario_outlives_its_store_and_map(make_store, obstacle_ahead, tmp_path):
    (tmp_path / "mine.xodr").write_bytes(data.TOWN.read_bytes() + b"\n")
    store = make_store(1, driver="idm", map=tmp_path / "mine.xodr", **obstacle_ahead)
    done = replay(store, 0, out=tmp_path / "saved" / "s.yaml")
    shutil.rmtree(store.folder.root)
    (tmp_path / "mine.xodr").unlink()
    assert (
        simulated((tmp_path / "saved").rename(tmp_path / "moved") / "s.yaml", store)["trace_hash"]
        == done.stored.trace_hash
    )


def test_variants_are_near_different_and_fair(idm_store):
    rerunner = Rerunner(idm_store)
    batch, terrain, made = rerunner.recall(range(60)), rerunner.terrain, 0
    assert np.isfinite(unfairness(terrain, batch)).all()
    for index in range(len(batch)):
        original = batch.take([index])
        near = variants(terrain, original, 4, index)
        made += len(near)
        shifts_m = (
            near.actors["start_dist_m"].reshape(len(near), len(original.actors)) - original.actors["start_dist_m"]
        )
        assert (np.abs(shifts_m) <= SHIFT_M + 0.01).all() and len(set(map(tuple, shifts_m))) == len(near)
    assert made >= 0.95 * 240


def test_no_variant_starts_too_close_to_stop(blind_store, drivers):
    rerunner = Rerunner(blind_store, "idm")
    tight = rerunner.recall([0])
    ego, obstacle = tight.actors
    braking_mps2 = min(4.5, 0.85 * grip_mps2(tight.scenes[0]))
    reach_m = (ego.length_m + obstacle.length_m) / 2 + 2.0
    ego.start_dist_m, ego.start_speed_mps, obstacle.start_lane, obstacle.start_offset_m = 5.0, 4.0, ego.start_lane, 0.0
    obstacle.start_heading_rad, obstacle.start_dist_m = 0.0, 5.0 + reach_m + 4.0 + 4.0**2 / (2 * braking_mps2) + 0.01
    derive_limits(rerunner.terrain, tight)
    near = variants(rerunner.terrain, tight, 30, 0).actors
    speeds, apart_m = near["start_speed_mps"][::2], np.diff(near["start_dist_m"])[::2]
    assert len(speeds) == 30 and (apart_m >= reach_m + speeds + speeds**2 / (2 * braking_mps2) - 0.01).all()


def test_the_same_driver_fails_over_several_stores(idm_store, leade, tmp_path):
    copy = shutil.copytree(idm_store.folder.root, tmp_path / "copy")
    ran = leade("regress", idm_store.folder, copy.as_uri(), "--examples", 1, "--variants", 2, "--json")
    assert (ran.code, ran.json["fixed"], ran.json["failing"]) == (1, 0, len(findings(idm_store)))
    assert {case["stored"]["same_type"] for case in ran.json["types"]} == {4}


def test_a_real_repair_is_fixed(blind_store, leade, tmp_path):
    ran = leade("regress", blind_store.folder, "--driver", "reference", "--examples", 1, "--junit", tmp_path / "j.xml")
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert (ran.code, suite.get("failures"), suite.find("testcase/failure")) == (0, "0", None), ran.out
    assert len(suite.findall("testcase")) == len(findings(blind_store)) > 0


@pytest.mark.parametrize(("driver", "outcome"), [("Parked", "other_type"), ("Broken", "failed_run")])
def test_another_violation_or_a_failed_run_is_no_repair(blind_store, drivers, tmp_path, driver, outcome):
    done = regress(
        blind_store, driver=f"{drivers}:{driver}", examples=1, variants=1, junit=tmp_path / "j.xml", out=tmp_path
    )
    assert {case.state for case in done.cases} == {"failing"}
    assert done.cases[0].stored == {outcome: 2}
    assert read_scenario(tmp_path / done.cases[0].out).requirement == "<b>lead</b> & ]]> car"
    text = ElementTree.parse(tmp_path / "j.xml").find("testsuite/testcase/failure").text
    assert "a & <b>" in text and (driver == "Parked" or "<bad> \ufffd & ]]>" in text)


@pytest.mark.parametrize(
    ("dodges", "state"), [(lambda is_stored, run: is_stored, "failing"), (lambda is_stored, run: run > 0, "flaky")]
)
def test_dodging_the_exact_scenario_or_passing_at_times_is_no_repair(blind_store, drivers, dodges, state):
    finding = findings(blind_store)[0]
    good, rerunner = Rerunner(blind_store, "reference"), Rerunner(blind_store, f"{drivers}:Blind")
    original, blind, runs = rerunner.recall([finding.best_id]), rerunner.results, iter(range(9))

    def results(batch):
        run, singles = next(runs), [batch.take([index]) for index in range(len(batch))]
        is_stored = [one.actors.tolist() == original.actors.tolist() for one in singles]
        return [
            (good.results if dodges(same, run) else blind)(one)[0] for one, same in zip(singles, is_stored, strict=True)
        ]

    rerunner.results, case = results, Case(finding.violation_type)
    _try(rerunner, case, original, 2, 3, None)
    assert case.state == state
