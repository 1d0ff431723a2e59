import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import shapely
import yaml
from typer.testing import CliRunner

import leade_ray
from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.settings import load_settings
from leade_ray.cli.app import app
from leade_ray.data import TOWN
from leade_ray.formats.reports.extract import extract
from leade_ray.formats.reports.files import read_reports
from leade_ray.formats.reports.record import Move, Side, assumed
from leade_ray.reconstruction.reconstruct import Reconstructor
from leade_ray.reconstruction.scenes import replay_of
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.vehicle import Vehicle

HERE = Path(__file__).parent
TEXTS = [case["text"] for case in yaml.safe_load((HERE / "narratives.yaml").read_text()) if "hit" in case]
LEFT_TURN, PILE_UP = TEXTS[1], TEXTS[8]
FACES = {"front": (0, 3), "left": (0, 1), "rear": (1, 2), "right": (2, 3)}


@pytest.fixture(scope="module")
def town():
    return Reconstructor(Terrain(leade_ray.load_map(TOWN)))


def first_contact(reconstructor, record, staging):
    """By shapely, on the simulated replay cut into hundredths of a second: who touch first, and by which faces."""
    terrain, scenario = reconstructor.ground.terrain, replay_of(reconstructor.ground, record, staging)
    motion = CompiledRig(terrain, Vehicle(), "idm").run(to_batch(terrain, [scenario], Vehicle())).motion
    x, y, heading = (column.reshape(len(staging.parties) + 1, -1)[1:] for column in motion[:3])
    steps, fine = np.arange(x.shape[1]), np.arange(0, x.shape[1] - 1, 0.02)
    corners = []
    for one, spots, angles in zip(scenario.participants, x + 1j * y, np.unwrap(heading), strict=True):
        outline = np.array([1, -1, -1, 1]) * one.length_m / 2 + 1j * np.array([1, 1, -1, -1]) * one.width_m / 2
        placed = np.interp(fine, steps, spots)[:, None] + np.exp(1j * np.interp(fine, steps, angles))[:, None] * outline
        corners.append(np.stack([placed.real, placed.imag], axis=-1))
    boxes = shapely.polygons(np.array(corners))
    touching = shapely.intersects(boxes[:, None], boxes[None]) & ~np.eye(len(boxes), dtype=bool)[..., None]
    at = touching.any(axis=(0, 1)).argmax()
    pair = np.flatnonzero(touching[..., at].any(axis=0))
    return {
        staging.parties[own].id: {
            face for face, ends in FACES.items()
            if shapely.LineString(corners[own][at][list(ends)]).distance(boxes[other, at]) < 0.36
        }
        for own, other in zip(pair, pair[::-1], strict=True)
    }  # fmt: skip


def assert_reproduced(reconstructor, found):
    impact = found.record.impacts[0]
    for staging in found.stagings:
        faces = first_contact(reconstructor, found.record, staging)
        assert set(faces) == {impact.striker, impact.victim}
        assert impact.striker_side.value in faces[impact.striker]
        assert impact.victim_side.value in faces[impact.victim]


@pytest.mark.parametrize("text", TEXTS, ids=lambda text: text[:30])
def test_each_narrative_is_reproduced_with_all_its_parties(town, text):
    record = extract(text)
    found = town.reconstruct(record, 2)
    assert (len(found.stagings), found.repairs) == (2, ())
    assert_reproduced(town, found)
    for staging in found.stagings:
        assert len(staging.parties) == len(record.parties)
        assert town.trials(found, staging)
        for party, track in zip(staging.parties, staging.tracks, strict=True):
            speeds_mps = track.speed_mps(np.arange(-staging.crash_s + 0.1, 0, 0.25))
            assert np.abs(np.diff(speeds_mps)).max() / 0.25 < 5
            assert (speeds_mps[-1] == 0) == party.is_still


def test_the_narratives_use_every_action():
    assert {move for text in TEXTS for party in extract(text).parties for move in party.moves} == set(Move)


def test_a_left_turn_bends_left_from_the_opposite_arm(town):
    for staging in town.reconstruct(extract(LEFT_TURN), 4).stagings:
        straight, turning = (track.poses(np.array([-staging.crash_s, 4.0]))[1] for track in staging.tracks)
        assert np.cos(straight[0] - turning[0]) < -0.8
        assert np.diff(turning)[0] == pytest.approx(np.pi / 2, abs=0.5)


def test_the_check_refuses_another_side_and_an_earlier_contact(town):
    record = extract(PILE_UP)
    [staging] = town.reconstruct(record, 1).stagings
    assert staging.gives(record.impacts[0])
    assert not staging.gives(record.with_impact(victim_side=assumed(Side.LEFT)).impacts[0])
    in_the_way = staging.tracks[2]._replace(s_m=staging.tracks[2].s_m - 18)
    assert not staging._replace(tracks=[*staging.tracks[:2], in_the_way]).gives(record.impacts[0])


def test_sides_that_cannot_meet_are_never_repaired(town):
    text = "V1 and V2 were heading north on a straight road. The rear of V1 struck the rear of V2."
    found = town.reconstruct(extract(text), 1)
    assert not found.stagings
    assert "reported contact" in found.failure


def test_the_command_goes_on_past_bad_reports_and_its_files_run(tmp_path):
    folder, out = tmp_path / "reports", tmp_path / "out"
    folder.mkdir()
    texts = {"a.txt": LEFT_TURN, "b.txt": "Nothing happened.", "c.txt": "V1 backed into V2.", "d.yaml": "road: moon"}
    for name, text in texts.items():
        (folder / name).write_text(text)
    result = CliRunner().invoke(app, ["reconstruct", str(folder), "--out", str(out), "--sites", "all", "--json"])
    first, *rest = json.loads(result.stdout)
    assert (result.exit_code, "d.yaml: road" in result.stderr) == (2, True)
    assert [(one["status"], one["reconstructed"]) for one in rest] == [
        (status, False) for status in ("no_crash", "out_of_scope", "unreadable")
    ]
    keys = ("road", "striker", "striker_side", "victim", "victim_side", "reconstructed")
    assert [first[key] for key in keys] == ["intersection", "V1", "front", "V2", "right", True]
    assert len(first["sites"]) == first["fitting_sites"] == 16  # four crossroads, from each arm
    assert list(first["sites"][0]["tests"]) == ["V1", "V2"]
    assert leade_ray.simulate(first["sites"][0]["tests"]["V2"]).row["status"] == "ok"
    assert read_reports([out])[0].record == extract(LEFT_TURN)


def test_a_campaign_starts_from_the_reconstructions_and_any_genome_runs(tmp_path):
    for name, text in {"queue": PILE_UP, "turn": LEFT_TURN, "none": "Nothing happened."}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    campaign = prepare(load_settings(None, reports=[tmp_path]))
    families = pickle.loads(pickle.dumps(campaign.families))
    assert [one.label for one in families] == ["queue as V1", "queue as V2", "queue as V3", "turn as V1", "turn as V2"]
    assert "no crash" in campaign.manifest["unhosted"]["none"]
    for family in families:
        size, terrain = len(family.dimensions), family.terrain
        genomes = [*family.seeds, np.zeros(size), np.ones(size), *np.random.default_rng(0).random((5, size))]
        assert len(to_batch(terrain, [family.scenario(genome) for genome in genomes], Vehicle())) == len(genomes)
    turn = families[3]
    for genome in (np.zeros(len(turn.dimensions)), np.ones(len(turn.dimensions))):
        [other] = turn.scenario(genome).participants
        steps = np.diff([(one.t_s, *one.position) for one in other.waypoints], axis=0)
        assert (np.hypot(*steps[:, 1:].T) / steps[:, 0]).max() < 1.5 * turn.terrain.atlas.lanes["speed_limit_mps"].max()
    # With the brakes of a barge, the striker's place in the queue leads to the reported crash again.
    barge, queue = Vehicle(max_decel_mps2=1.0), families[0]
    runs = (
        CompiledRig(queue.terrain, barge, "idm")
        .run(to_batch(queue.terrain, list(map(queue.scenario, queue.seeds)), barge))
        .runs
    )
    assert (runs["contact_actor"] == 1).any()


def test_the_examples_in_the_manual(tmp_path, town):
    manual = (HERE.parents[1] / "docs" / "crash-reports.md").read_text()
    for suffix, kind in (("txt", "text"), ("yaml", "yaml")):
        (tmp_path / f"example.{suffix}").write_text(re.search(f"```{kind}\n(.*?)```", manual, re.DOTALL)[1])
    for report in read_reports([tmp_path]):
        assert town.reconstruct(report.record, 1).stagings


@pytest.mark.parametrize("name", ["opendrive/Town10HD.xodr", "apollo/borregas_ave"])
def test_real_reports_on_public_maps(shared_data, name):
    reconstructor = Reconstructor(Terrain(leade_ray.load_map(shared_data / "maps" / name)))
    files = sorted((shared_data / "reports").glob("*.txt"))
    records = [report.record for report in read_reports(files[::3]) if not report.record.out_of_scope]
    found = [reconstructor.reconstruct(record, 1) for record in records]
    assert np.mean([bool(one.stagings) for one in found]) >= 0.85
    for one in found:
        assert_reproduced(reconstructor, one)
