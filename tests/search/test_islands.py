import gc
import pickle
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml

from leade_ray.errors import InputError
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.requirement import Requirement
from leade_ray.search.island import SEARCHERS
from leade_ray.search.serial import search, simulated
from leade_ray.search.settings import MECHANISMS, SearchSettings
from leade_ray.search.space import Member
from leade_ray.verdict.outcome import OUTCOME

EVERY = pytest.mark.parametrize("algorithm", SEARCHERS)


def driven(plan):
    return partial(simulated, plan, CompiledRig(plan.terrain, plan.vehicle, "reference"))


def uneventful(batch):
    """Every run the same, whatever the scenario."""
    outcomes = np.zeros(len(batch), OUTCOME)
    outcomes["scenario_id"], outcomes["min_distance_m"], outcomes["min_ttc_s"] = batch.ids, 5.0, np.nan
    outcomes["finding"], outcomes["nearest_type"] = -1, 7
    outcomes["nearest_actor"] = np.where(batch.scenes["actor_count"] > 1, 1, -1)
    return outcomes


def scenarios(plan, evaluate, budget):
    return ScenarioBatch.concat([block.batch for block in search(plan, evaluate, budget)])


def same(a, b):
    return all(np.array_equal(x, y) for x, y in zip(a.arrays, b.arrays, strict=True))


@pytest.mark.parametrize("window", [1, 5, 16, 100, 512, 5000])
def test_a_plan_fills_its_window_and_leaves_no_island_or_requirement_out(plan_of, window):
    plan = plan_of(7, window=window)
    assert (plan.islands - 1) * plan.block_size >= window and plan.block_size <= 256
    assert all(plan.populations_of(island) for island in range(plan.islands))
    assert {plan.requirement_of(number) for number in range(plan.populations)} == set(plan.hosted)


@EVERY
def test_a_smaller_budget_gives_a_prefix_and_parents_are_a_window_older(plan_of, algorithm):
    plan = plan_of(3, algorithm=algorithm, window=32)
    batch = scenarios(plan, driven(plan), 400)
    assert same(scenarios(pickle.loads(pickle.dumps(plan)), driven(plan), 150), batch.take(range(150)))
    scenes = batch.scenes
    assert scenes.scenario_id.tolist() == list(range(400))
    for parents in (scenes.parent_a, scenes.parent_b):
        children = scenes[parents >= 0]
        assert (children.scenario_id - parents[parents >= 0] > 32).all()
        assert (scenes.population[parents[parents >= 0]] == children.population).all()
    assert (scenes.parent_a >= 0).any() == (algorithm != "random")


def test_every_algorithm_starts_from_the_same_first_generation(plan_of):
    batches = [scenarios(plan_of(6, algorithm=algorithm), uneventful, 700) for algorithm in SEARCHERS]
    firsts = [batch.take(np.flatnonzero(batch.scenes.generation == 0)) for batch in batches]
    assert len(firsts[0]) == 4 * plan_of(6, algorithm="leade").populations
    assert all(same(firsts[0], first) for first in firsts)
    assert not same(batches[0].take(range(4)), scenarios(plan_of(6, seed=1), uneventful, 4))


@EVERY
def test_a_failed_run_is_never_a_parent_and_its_values_are_not_read(plan_of, algorithm):
    def failing(batch, looks_good):
        outcomes, fails = uneventful(batch), (batch.ids % 3 == 0) | (batch.ids < 50)
        outcomes["status"][fails] = 1
        if looks_good:
            outcomes["finding"][fails], outcomes["min_distance_m"][fails] = 7, 0.0
        return outcomes

    plan = plan_of(3, algorithm=algorithm, window=32)
    batch = scenarios(plan, partial(failing, looks_good=True), 300)
    parents = np.concatenate([batch.scenes.parent_a, batch.scenes.parent_b])
    assert not any(parent % 3 == 0 or parent < 50 for parent in parents[parents >= 0])
    assert same(batch, scenarios(plan, partial(failing, looks_good=False), 300))


@EVERY
def test_a_requirement_with_nobody_in_it_can_be_searched_one_scenario_at_a_time(plan_of, algorithm):
    alone = Requirement(name="alone", road="straight", ego="follow_lane")
    plan = plan_of((alone,), algorithm=algorithm, window=1, extra_participants=0)
    assert (scenarios(plan, driven(plan), 40).scenes.actor_count == 1).all()


@EVERY
def test_memory_is_flat(plan_of, algorithm):
    def members_alive():
        return sum(type(item) is Member for item in gc.get_objects())

    before, plan = members_alive(), plan_of(1, algorithm=algorithm, window=64)
    blocks = search(plan, uneventful, 10**9)
    for _ in range(100):
        next(blocks)
    assert members_alive() - before < 600


def test_k_is_drawn_from_its_range_in_every_generation(plan_of):
    scenes = scenarios(plan_of(1, window=32), uneventful, 600).scenes
    assert set(scenes.elite_k[(scenes.population == 0) | (scenes.population == 1)]) == {0, 4, 5, 6, 7, 8}
    assert set(scenarios(plan_of(1, window=32, elite=6), uneventful, 200).scenes.elite_k) == {0, 6}


@pytest.mark.parametrize("algorithm", ["leade", "leade-published", "av-fuzzer", "mosat"])
def test_a_stagnant_population_is_reseeded(plan_of, algorithm):
    def worse_and_worse(batch):
        outcomes = uneventful(batch)
        outcomes["min_distance_m"] = outcomes["feedback"]["ettc_s"] = 1 + batch.ids / 1000
        outcomes["feedback"]["centre_gap_m"] = outcomes["min_distance_m"]
        return outcomes

    def has_reseeded(**settings):
        blocks = list(search(plan_of(1, algorithm=algorithm, window=16, **settings), worse_and_worse, 600))
        return any((block.batch.scenes.parent_a < 0).all() for block in blocks[5:])

    assert has_reseeded()
    if algorithm.startswith("leade"):
        assert not has_reseeded(stagnation=0)


def test_the_budget_moves_to_the_population_that_finds_new_types_but_starves_none(plan_of):
    def fertile(batch):
        outcomes, yields = uneventful(batch), batch.scenes.population == 0
        outcomes["finding"][yields], outcomes["min_distance_m"][yields] = batch.ids[yields], 0.0
        return outcomes

    plan = plan_of(6)
    populations = scenarios(plan, fertile, 12_800).scenes.population
    assert (populations[:128] == 0).sum() < 24 and (populations[640:768] == 0).sum() > 80
    rivals = np.bincount(populations)[plan.populations_of(0)[1:]]
    assert rivals.min() > 12_800 / plan.populations / 5


def test_leade_finds_more_types_than_sampling(plan_of):
    def types(algorithm):
        plan = plan_of(algorithm=algorithm)
        return len({code for block in search(plan, driven(plan), 2500) for code in block.outcomes["finding"]} - {-1})

    assert types("leade") > 1.3 * types("random")


def test_a_map_that_hosts_nothing_is_refused(plan_of):
    hopeless = Requirement(name="too fast", road="straight", ego="follow_lane", ego_speed_mps=90)
    with pytest.raises(InputError, match="too fast"):
        plan_of((hopeless,))


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"algorithm": "luck"}, "algorithm"), ({"elite": [8, 4]}, "low <= high"), ({"without": ["hope"]}, "without")],
)
def test_bad_settings_are_named(given, cause):
    with pytest.raises(InputError, match=cause):
        SearchSettings.checked(given, "campaign.yaml")


def test_settings_forgive_spelling_and_import_nothing_heavy():
    assert SearchSettings(algorithm=" AV_Fuzzer").algorithm == "av-fuzzer"
    code = "import sys, leade_ray.search.settings; assert not {'numba', 'pymoo'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manual_has_a_valid_example_and_names_every_setting_and_mechanism():
    page = (Path(__file__).parents[2] / "docs/search.md").read_text(encoding="utf-8")
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    assert SearchSettings.checked(example["search"], "search.md").window == 64
    assert all(f"`{name}`" in page for name in (*SearchSettings.model_fields, *MECHANISMS, *SEARCHERS))
