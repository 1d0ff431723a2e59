import json
import math
from functools import partial

import numpy as np
import pytest
from typer.testing import CliRunner

from leade_ray import InputError, open_store
from leade_ray.actors.launcher import connected
from leade_ray.analysis.compare import Clock, compare
from leade_ray.analysis.compare_measures import Run, distinct, summarise
from leade_ray.analysis.compare_statistics import contrast, spread
from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.settings import load_settings
from leade_ray.cli.app import app
from leade_ray.search.serial import search, simulated
from leade_ray.storage.history import History, in_order
from leade_ray.verdict.types import code_of

CAR = code_of("collision/follow_lane/vehicle/brake/same_way/front")
BIKE = code_of("collision/follow_lane/two_wheeler/brake/same_way/side")
RED = code_of("red_light/cross/none/none/none/none")
SMALL = {"search": {"window": 128}, "workers": 1, "seeds": 1}


def made_up(algorithm, ordinals, codes, places):
    arrays = np.array(ordinals, int), np.array(codes, int), np.array(places, float).reshape(-1, 1)
    return Run(algorithm, 0, 100, 0, *arrays, np.array([[0.0, 0], [50, 100]]), 1e-5)


def test_the_measures_of_a_run_worked_by_hand():
    runs = [
        made_up("leade", [10, 20, 40, 90], [CAR, CAR, BIKE, CAR], [0, 0.5, 0, 5]),
        made_up("mosat", [50], [RED], [0]),
        made_up("random", [], [], []),
    ]
    result = json.loads(json.dumps(summarise(runs), allow_nan=False))
    assert result["algorithms"]["leade"]["runs"][0] == pytest.approx(
        {
            "seed": 0, "scenarios": 100, "failed": 0, "types": 2, "coarse_types": 1, "share_of_types": 2 / 3,
            "violations": 3, "scenarios_per_violation": 100 / 3, "scenarios_to_first": 10, "seconds_to_first": 5,
            "scenarios_to_all": 40, "seconds_to_all": 20, "generate_us": 10,
        }
    )  # fmt: skip
    assert result["algorithms"]["random"]["measures"]["scenarios_to_first"]["median"] is None


def test_a_chain_of_near_duplicates_does_not_collapse_into_one():
    assert distinct(np.array([[0, 0], [0.8, 0], [1.6, 0], [1.6, 0.9], [0, 1.1]])) == 3


def test_statistics_match_a_hand_calculation():
    assert contrast([4, 5, 6], [1, 2, 3]) == pytest.approx({"p": 2 / math.comb(6, 3), "a12": 1})
    assert contrast([2, 2], [2, 2]) == {"p": 1, "a12": 0.5}
    assert spread([3, 1, math.inf, 2]) == {"min": 1, "q1": 1.75, "median": 2.5, "q3": None, "max": None}


def test_a_clock_survives_a_line_cut_short(tmp_path):
    (tmp_path / "seed-0").mkdir()
    (tmp_path / "seed-0.clock.csv").write_text("0.000,10\n2.500,90\n3.0")
    clock = Clock(tmp_path / "seed-0")
    assert clock.used_s == 2.5
    clock.tick(type("Progress", (), {"simulated": 5, "state": "running", "scenarios": 95, "elapsed_s": 7.0}))
    assert clock.read()[-1].tolist() == [2.5, 95]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"algorithms": ["leade,luck"]}, "luck"), ({"seeds": 0}, "seeds"), ({"map": "nowhere.xodr"}, "nowhere.xodr")],
)
def test_bad_input_is_refused_before_anything_is_made(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        compare(out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_comparison_continues_and_holds_what_the_serial_search_gives(tmp_path):
    run = partial(compare, algorithms=["leade", "behavexplor"], out=tmp_path, **SMALL)
    with connected("local", cpus=1, show_prints=False):
        short = run(budget=200)
        longer = run(budget=400)
        timed = compare(algorithms=["random"], out=tmp_path / "timed", time=0.3, **SMALL)
    assert timed["algorithms"]["random"]["runs"][0]["scenarios"] > 0
    assert (tmp_path / "compare.png").read_bytes().startswith(b"\x89PNG")
    for algorithm, result in longer["algorithms"].items():
        campaign = prepare(load_settings(algorithm=algorithm, search=SMALL["search"]))
        evaluate = partial(simulated, campaign.plan, campaign.spec.open(campaign.terrain, 0))
        expected = np.concatenate([block.outcomes for block in search(campaign.plan, evaluate, 400)])
        store = open_store(tmp_path / algorithm / "seed-0")
        stored = in_order(list(History(store.folder)))
        for name in expected.dtype.names:
            np.testing.assert_array_equal(stored[name], expected[name])
        counted = store.query("SELECT count(DISTINCT violation_type) AS n FROM scenarios WHERE fault = 'ego'")
        assert result["runs"][0]["types"] == counted["n"][0].as_py() > 0

    arguments = ["compare", "--algorithm", "leade", "--seeds", "1", "--window", "128", "--out", str(tmp_path)]
    again = json.loads(CliRunner().invoke(app, [*arguments, "--budget", "200", "--json"]).stdout)
    for name in ("scenarios", "types", "violations"):
        assert again["algorithms"]["leade"]["runs"][0][name] == short["algorithms"]["leade"]["runs"][0][name]
    assert "Scenarios per violation" in CliRunner().invoke(app, [*arguments, "--budget", "400"]).stdout
    with pytest.raises(InputError, match="driver"):
        run(budget=400, driver="idm")
