import json
import subprocess
import sys

import pytest

import leade_ray
from leade_ray.data import LIBRARY, TOWN
from leade_ray.formats.requirements import load_requirements
from leade_ray.formats.scenario_file import read_scenario, write_scenario
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.conversion import from_batch, to_batch
from leade_ray.scenario.generator import Generator
from leade_ray.storage.recall import recall_traces
from tests.worlds import VEHICLE, at, batch_of, straight


@pytest.fixture(scope="module")
def town():
    terrain = Terrain(leade_ray.load_map(TOWN))
    batch = Generator(terrain, load_requirements([LIBRARY]), VEHICLE, 3).sample(96, 3)
    return terrain, from_batch(terrain, batch), CompiledRig(terrain, VEHICLE, "reference").run(batch).hashes()


def test_a_scenario_written_and_read_back_simulates_exactly(town, tmp_path):
    terrain, scenarios, hashes = town
    for index, scenario in enumerate(scenarios):
        write_scenario(scenario, tmp_path / f"{index}.yaml", TOWN)
    read = [read_scenario(tmp_path / f"{index}.yaml") for index in range(len(scenarios))]
    assert CompiledRig(terrain, VEHICLE, "reference").run(to_batch(terrain, read, VEHICLE)).hashes() == hashes


def test_simulate_prints_its_row_and_stores_a_trace_that_hashes_the_same(town, tmp_path):
    terrain, scenarios, hashes = town
    write_scenario(scenarios[24], tmp_path / "one.yaml", TOWN)
    command = [sys.executable, "-m", "leade_ray", "simulate", "--json", tmp_path / "one.yaml"]
    command += ["--out", tmp_path / "store", "--plot", tmp_path / "run.png"]
    row = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert (row["trace_hash"], row["requirement"]) == (hashes[24], "one")
    assert recall_traces(leade_ray.open_store(tmp_path / "store"), terrain, [0]).hashes() == [hashes[24]]
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("start", "destination", "participants", "message"),
    [
        ("rihgt->10", "right->90", [], "ego: .* has no lane 'rihgt'; did you mean 'right'"),
        ("right->10", "right->900", [], "ego: right->900 is past the end of its lane, which is 500.0 m long"),
        ("right->90", "right->10", [], "no route"),
        (
            "right->10",
            "right->90",
            [{"type": "car", "start": at("right->13")}],
            r"participants\[1\]: it starts overlapping",
        ),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(start, destination, participants, message):
    with pytest.raises(leade_ray.InputError, match=message):
        batch_of(straight(), at(start), destination, *participants)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ego: {start: {position: 12}, destination: a->1}", r"s.yaml: ego.start.position: .*lane_id->dist"),
        ("ego: {start: {position: a->1, sped_mps: 3}, destination: a->9}", "did you mean 'speed_mps'"),
        ("ego: {start: {position: a->1}, destination: a->9}\nparticipants: [{type: car}]", r"\[1\]: give either start"),
        ("name: x\nroad: straight\nego: follow_lane", "looks like a requirement"),
    ],
)
def test_a_malformed_file_names_the_place(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(leade_ray.InputError, match=message):
        read_scenario(tmp_path / "s.yaml")
