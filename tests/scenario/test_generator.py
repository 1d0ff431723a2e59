"""Generated scenarios, checked with shapely, hand formulas and the independent conformity check."""

import json
from itertools import combinations

import numpy as np
import pytest
import shapely
from typer.testing import CliRunner

import leade_ray
from leade_ray.arrays import offsets
from leade_ray.cli.app import app
from leade_ray.data import LIBRARY, TOWN
from leade_ray.errors import InputError
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.crisco.generator import Crisco
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.requirement import Requirement
from leade_ray.verdict.conformity.check import ConformityCheck
from leade_ray.verdict.judge import judge
from leade_ray.verdict.types import EGO_FAULT
from tests.verdict.staging import outline
from tests.worlds import VEHICLE, straight


@pytest.fixture(scope="module")
def generator():
    return Generator(Terrain(leade_ray.load_map(TOWN)), load_requirements([LIBRARY]), VEHICLE, 3)


@pytest.fixture(scope="module")
def traces(generator):
    return CompiledRig(generator.terrain, VEHICLE, "reference").run(generator.sample(640, 5))


def runs_of(traces):
    """For each run: its actors, and their spots, headings and speeds by actor and step."""
    rows, actors = offsets(traces.row_counts), offsets(traces.batch.scenes["actor_count"])
    for index, steps in enumerate(traces.runs["steps"]):
        x, y, heading, speed = (column[rows[index] : rows[index + 1]].reshape(-1, steps) for column in traces.motion)
        yield traces.batch.actors[actors[index] : actors[index + 1]], x + 1j * y, heading, speed


def unmet_share(generator, traces):
    results = ConformityCheck(generator.terrain.network)(traces, generator.requirements)
    return np.mean([bool(result.unmet) for result in results])


def test_our_town_hosts_the_whole_library(generator):
    assert generator.unhosted == {} and len(generator.hosted) >= 20


def test_nobody_starts_overlapping_or_too_close_to_stop(traces):
    for actors, spots, headings, speeds in runs_of(traces):
        boxes = [outline(spots[i, 0], headings[i, 0], (one.length_m, one.width_m)) for i, one in enumerate(actors)]
        assert not any(a.intersects(b) for a, b in combinations(boxes, 2))
        for index in range(1, len(actors)):
            along = (spots[index, 0] - spots[0, 0]) / np.exp(1j * headings[0, 0])
            if abs(along.imag) < 1 and along.real > 0 and np.cos(headings[index, 0] - headings[0, 0]) > 0.99:
                assert boxes[0].distance(boxes[index]) > (speeds[0, 0] ** 2 - speeds[index, 0] ** 2) / (2 * 8.8)


def check_physics(traces):
    for actors, _, headings, speeds in runs_of(traces):
        vehicles = actors["type"] < PEDESTRIAN
        turns = np.angle(np.exp(1j * np.diff(headings[vehicles])))
        assert np.abs(np.diff(speeds) / 0.1).max(initial=0) < 8.9
        assert np.abs(turns / 0.1 * speeds[vehicles, 1:]).max(initial=0) < 8.9


def test_everyone_moves_within_the_grip_of_a_dry_road(traces):
    check_physics(traces)


def test_scenarios_meet_their_requirements_with_extras_added(generator, traces):
    assert (traces.batch.actors["required"] == 0).sum() > len(traces) / 2
    assert unmet_share(generator, traces) < 0.05


def test_the_reference_driver_is_seldom_at_fault(generator, traces):
    assert np.mean(judge(generator.terrain, traces, VEHICLE).rows.fault == EGO_FAULT) < 0.03


def test_half_the_step_changes_hardly_any_verdict(generator, traces):
    finer = CompiledRig(generator.terrain, VEHICLE, "reference", substeps=2).run(traces.batch)
    coarse, fine = (judge(generator.terrain, each, VEHICLE).rows for each in (traces, finer))
    assert np.mean(coarse.violation == fine.violation) > 0.99
    assert np.median(np.abs(coarse.min_distance_m - fine.min_distance_m)) < 0.01


def test_scenarios_spread_over_the_sites(generator):
    genomes = np.random.default_rng(0).random((200, generator.gene_count(0)))
    batch = generator.realise(0, genomes, 0)
    assert len(set(batch.actors["start_lane"][offsets(batch.scenes["actor_count"])[:-1]])) >= 10


@pytest.mark.parametrize("fill", [None, 0.0, 1.0])
def test_any_genome_is_repaired_into_one_that_gives_the_same_scenario_again(generator, fill):
    for index in generator.hosted:
        genomes = np.random.default_rng(index).random((20, generator.gene_count(index)))
        if fill is not None:
            genomes[np.random.default_rng(1).random(genomes.shape) < 0.5] = fill
        first = generator.realise(index, genomes, 1)
        assert (first.scenes["actor_count"] > len(generator.requirements[index].participants)).all()
        assert genomes.min() >= 0 and genomes.max() <= 1
        again = generator.realise(index, genomes.copy(), 2)
        assert first.actors.tolist() == again.actors.tolist() and first.actions.tolist() == again.actions.tolist()


def test_what_a_map_cannot_host_is_explained():
    asked = [
        {"name": "junction", "road": "intersection", "ego": "cross"},
        {"name": "lane", "road": "straight", "ego": "change_left"},
        {"name": "cut", "road": "straight", "ego": "follow_lane",
         "participants": [{"type": "car", "position": "right_front", "behaviours": ["cut_in"]}]},
    ]  # fmt: skip
    generator = Generator(straight(1), [Requirement.model_validate(one) for one in asked], VEHICLE)
    assert "no intersection" in generator.unhosted["junction"]
    assert "ego to change_left" in generator.unhosted["lane"]
    assert "participant 1 (car, right_front, cut_in)" in generator.unhosted["cut"]
    with pytest.raises(InputError, match="can host none"):
        generator.sample(1, 0)


def test_crisco_scripts_a_cut_in_that_takes_place(generator):
    cut_in = next(one for one in generator.requirements if one.participants[0].behaviours == ("cut_in",))
    crisco = Crisco(generator.terrain, [cut_in], VEHICLE)
    traces = CompiledRig(crisco.terrain, VEHICLE, "reference").run(crisco.sample(10, 0))
    assert (traces.batch.actors["waypoint_count"] > 0).sum() >= 10
    results = ConformityCheck(crisco.terrain.network)(traces, [cut_in])
    assert any(not result.unmet for result in results)
    for _, spots, _, _ in runs_of(traces):
        assert shapely.LineString(np.column_stack([spots[1].real, spots[1].imag])).length > 5


def test_generated_files_run_and_are_never_overwritten(tmp_path):
    command = ["generate", "--count", "3", "--out", str(tmp_path), "--json"]
    written = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)["scenarios"]
    rows = [leade_ray.simulate(one["file"]).row for one in written]
    assert [(row["status"], row["requirement"]) for row in rows] == [("ok", one["requirement"]) for one in written]
    with pytest.raises(InputError, match="not empty"):
        CliRunner().invoke(app, command, catch_exceptions=False)


@pytest.mark.parametrize("name", ["opendrive/Town10HD.xodr", "opendrive/e6mini-lht.xodr", "apollo/borregas_ave"])
def test_public_maps(shared_data, generator, name):
    there = Generator(Terrain(leade_ray.load_map(shared_data / "maps" / name)), generator.requirements, VEHICLE)
    traces = CompiledRig(there.terrain, VEHICLE, "reference").run(there.sample(150, 0))
    check_physics(traces)
    assert unmet_share(there, traces) < 0.05
