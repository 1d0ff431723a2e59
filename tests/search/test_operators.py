from types import SimpleNamespace

import numpy as np
import pytest

from leade_ray.scenario import genes
from leade_ray.search.archive import Archive
from leade_ray.search.baselines import clusters
from leade_ray.search.baselines.av_fuzzer import SliceMutation
from leade_ray.search.baselines.behavexplor import scores_of
from leade_ray.search.baselines.behaviour import run_distance, windows_of
from leade_ray.search.baselines.mosat import MotifMutation
from leade_ray.search.distance import mean_distances
from leade_ray.search.gated import crossover_scores, mutation_scores
from leade_ray.search.operators import (
    ECHO_RATE,
    TWO_WHEELERS_ABOVE,
    EncounterCrossover,
    EncounterMutation,
    ProportionalSelection,
)
from leade_ray.search.promise import FINDING, TRIES_HALF, near_miss_worths, rarity, worth_left
from leade_ray.search.searcher import gaps_m
from leade_ray.search.seeds import HarshSeeds, role_weight
from leade_ray.search.space import Space, genomes_of, newcomers, population
from leade_ray.verdict.outcome import OUTCOME
from leade_ray.verdict.types import OTHER_FAULT, UNAVOIDABLE


@pytest.fixture
def space(plan_of):
    return Space(plan_of(1), 0)  # one required participant and three extras


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_gates_follow_the_papers_formulas(rng):
    fitness = np.array([0.0, 0.2, 0.4, 1.0])  # the mean is 0.4
    assert crossover_scores(fitness) == pytest.approx([0, 0.3, 0.6, 1])
    assert mutation_scores(fitness) == pytest.approx([1, 0.8, 0.6, 0])
    assert crossover_scores(np.full(3, 0.1)).tolist() == mutation_scores(np.full(3, 0.1)).tolist() == [1, 1, 1]
    for fitness in rng.random((50, 6)):
        low, mean, high = fitness.min(), fitness.mean(), fitness.max()
        assert ((mutation_scores(fitness) >= 0.3) == (fitness <= (high + mean) / 2)).all()
        assert ((crossover_scores(fitness) >= 0.7) == (fitness >= low + 7 / 6 * (mean - low))).all()


def test_scenario_distance_agrees_with_a_slow_reference(rng):
    places = rng.normal(0, 30, (5, 3, 2, 2))
    places[1, 1:] = places[3, 2:] = np.nan

    def ed(s, t):
        return np.nanmean([np.linalg.norm(a - b, axis=1).sum() for a in s for b in t])

    assert mean_distances(places, places[2:]) == pytest.approx(
        [np.mean([ed(s, t) for t in places[2:]]) for s in places]
    )


def test_places_are_seen_from_the_ego(space, rng):
    batch = space.realise(space.sample(30, rng), rng)
    places = space.places(batch)
    assert (~np.isnan(places[:, :, 0, 0])).sum(axis=1).tolist() == (batch.scenes.actor_count - 1).tolist()
    ahead_m, left_m = places[:, 0, 0].T  # the requirement's lead car
    assert (ahead_m > 5).all() and np.median(np.abs(left_m)) < 1


def test_crossover_brings_in_the_mates_critical_participant_and_keeps_its_own(space, rng):
    parents = rng.random((2, 200, space.n_var))
    focus = rng.integers(1, 5, (200, 2))
    children = EncounterCrossover()._do(space, parents, focus=focus, random_state=rng)[0]
    assert np.array_equal(children[:, : genes.SCENE_GENES], parents[0, :, : genes.SCENE_GENES])
    for child, first, second, (own, theirs) in zip(*map(space.actors, (children, *parents)), focus - 1, strict=True):
        (changed,) = np.flatnonzero((child != first).any(axis=1))
        assert np.array_equal(child[changed], second[theirs])
        assert changed == 0 if theirs == 0 else changed not in (0, own)


@pytest.mark.parametrize("mutation", [SliceMutation(), MotifMutation()])
def test_a_baselines_mutation_changes_something_and_can_reach_the_site_and_the_extras(space, rng, mutation):
    genomes = space.sample(1000, rng)
    space.realise(genomes, rng)
    mutants = genomes_of(mutation.do(space, newcomers(genomes), nearest=np.ones(1000, int), random_state=rng))
    changed = mutants != genomes
    assert changed.any(axis=1).all() and ((mutants >= 0) & (mutants <= 1)).all()
    assert changed[:, genes.SITE].any() and space.actors(changed)[:, 1:, genes.CLASS].any()
    assert (space.in_use(mutants) > space.in_use(genomes)).any()


def test_first_parents_are_drawn_in_proportion_to_fitness(rng):
    elite = population([SimpleNamespace(fitness=value) for value in (0.6, 0.3, 0.1)])
    pairs = ProportionalSelection().do(None, elite, 5000, 2, to_pop=False, random_state=rng)
    assert np.bincount(pairs[:, 0]) / 5000 == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


def test_promise_lies_in_what_is_close_rare_and_untried():
    outcomes = np.zeros(5, OUTCOME)
    outcomes["min_distance_m"], outcomes["min_ttc_s"] = [0, 0.1, 0, 1, np.nan], [0, 0.2, 0, np.nan, np.nan]
    outcomes["fault"] = [UNAVOIDABLE, 0, OTHER_FAULT, 0, 0]
    worths = near_miss_worths(outcomes)
    assert (np.diff(worths) < 0).all() and worths[1] < FINDING and worths[-1] == 1

    archive, outcomes = Archive(None), np.zeros(40, OUTCOME)
    outcomes["finding"] = outcomes["nearest_type"] = [1] * 39 + [2]
    archive.fold(outcomes)
    for is_finding in (True, False):
        common, rare, new = (rarity(SimpleNamespace(code=code, is_finding=is_finding), archive) for code in (1, 2, 3))
        assert common < rare < new == 1
    assert worth_left(SimpleNamespace(worth=8, tries=TRIES_HALF)) == 4


def test_harsh_seeds_put_more_in_the_egos_way_and_rule_nothing_out(space, rng):
    def extras_of(genomes):
        space.realise(genomes, rng)
        extras = space.actors(genomes)[:, space.required :]
        return (extras[extras[..., genes.PRESENCE] > genes.PRESENT_ABOVE][:, genes.ROLE] * len(weights)).astype(int)

    weights = np.array([role_weight(role) for role in space.catalogue])
    harsh = HarshSeeds(space).bend(space.sample(3000, rng))
    assert ((harsh >= 0) & (harsh <= 1)).all()
    assert np.ptp(np.histogram(harsh[:, genes.SITE], 10, (0, 1))[0]) <= 1
    assert len(np.unique((space.actors(harsh)[..., genes.ROLE] * len(weights)).astype(int))) == len(weights)
    assert (weights[extras_of(harsh)] >= 1).sum() > 3 * (weights[extras_of(space.sample(3000, rng))] >= 1).sum()


def test_crowded_seeds_have_more_extras_that_find_room(space, rng):
    def mean_extras(genomes):
        return space.realise(genomes, rng).scenes.actor_count.mean() - 1 - space.required

    seeds = HarshSeeds(space)
    crowded = seeds.crowded(300, rng)
    assert crowded.shape == (300, space.n_var)
    assert mean_extras(crowded) > mean_extras(seeds.bend(space.sample(300, rng))) + 0.2


def children_of(space, genomes, rng, is_finding, without=()):
    count = len(genomes)
    return EncounterMutation(without)._do(
        space, genomes, focus=np.full(count, 2), is_finding=np.full(count, is_finding),
        is_gated_in=np.zeros(count, bool), fresh=space.sample(count, rng), random_state=rng,
    )  # fmt: skip


@pytest.mark.parametrize(("without", "eases"), [((), False), (("worsening",), True)])
def test_a_childs_weather_is_no_milder_than_its_parents(space, rng, without, eases):
    genomes = space.sample(200, rng)
    change = (children_of(space, genomes, rng, False, without) - genomes)[:, genes.SEVERITY]
    assert (change > 0).any() and (change < 0).any() == eases


def test_some_children_of_a_finding_are_nearly_the_same_encounter_at_another_site(space, rng):
    genomes = HarshSeeds(space).bend(space.sample(1000, rng))
    change = np.abs(children_of(space, genomes, rng, True) - genomes)
    echoes = change[change[:, genes.SITE] > 0]
    assert len(echoes) / 1000 == pytest.approx(ECHO_RATE, abs=0.05)
    assert echoes[:, ~space.is_categorical].max() < 0.25 and not space.actors(echoes)[..., genes.ROLE].any()
    assert (children_of(space, genomes, rng, True, ["echoes"]) == genomes)[:, genes.SITE].all()


def test_only_a_gated_parent_changes_site_or_company_and_the_critical_participant_stays(space, rng):
    genomes, is_gated_in = HarshSeeds(space).bend(space.sample(400, rng)), np.arange(400) < 200
    children = EncounterMutation()._do(
        space, genomes, focus=np.full(400, 2), is_finding=np.zeros(400, bool), is_gated_in=is_gated_in,
        fresh=space.sample(400, rng), random_state=rng,
    )  # fmt: skip
    moved, recast = (children != genomes)[:, genes.SITE], space.actors(children != genomes)[..., genes.ROLE]
    assert moved[:200].any() and recast[:200, 2:].any()
    assert not (moved[200:].any() or recast[200:].any() or recast[:, :2].any())
    was, now = (space.actors(rows)[:, 1, genes.CLASS] for rows in (genomes, children))
    assert ((was < TWO_WHEELERS_ABOVE) != (now < TWO_WHEELERS_ABOVE)).tolist() == (was != now).tolist()
    assert (was != now).any() and ((children >= 0) & (children <= 1)).all()


def test_another_partys_fault_is_not_a_small_gap_and_behavexplors_score_is_the_papers():
    outcomes = np.zeros(3, OUTCOME)
    outcomes["finding"], outcomes["min_distance_m"] = [5, -1, -1], [0, 0, 0.4]
    assert gaps_m(outcomes).tolist() == [0, 100, 0.4]
    outcomes["destination_distance_m"], outcomes["feedback"]["kerb_m"], outcomes["feedback"]["centre_line_m"] = (
        5,
        3,
        0.5,
    )
    assert scores_of(outcomes)[2] == pytest.approx((0.5 + 0.4 + 0.5 + 1) / 4)


def test_behaviour_windows_and_distance_match_a_hand_calculation():
    feedback = np.zeros(2, OUTCOME)["feedback"]
    feedback["log_count"], feedback["speed_log"][0, :6] = [6, 1], [5, 10, 15, 20, 25, 30]  # 1 to 6 m/s
    first, second = windows_of(feedback)
    assert first.shape == (3, 64) and second.shape == (1, 64)
    assert first[0, ::8] == pytest.approx([2.5, 1.25, 1, 4, 1, 1, (6 + 24) / 2, (3 / 1.25) ** 0.5], rel=1e-4)
    assert run_distance(np.array([1, 2, 3]), np.array([1, 0, 3, 3, 3])) == pytest.approx((1 + 2) / 5)


def test_k_means_finds_two_clumps(rng):
    points = np.concatenate([rng.normal(0, 0.1, (50, 2)), rng.normal(5, 0.1, (50, 2))])
    assert clusters.fitted(points, points[[0, 99]] + 1, 3) == pytest.approx(np.array([[0, 0], [5, 5]]), abs=0.05)
