import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from leade_ray import open_store
from leade_ray.perception import api, running
from leade_ray.perception.files.folders import open_folder
from leade_ray.perception.overlap import points_inside
from tests.perception.beacons import DETECTORS, write_sweep

FEW = ["--operator", "mirror,rotate", "--operator", "snow=3", "--operator", "physical-rain=5"]


def own(name, **options):
    words = [word for key, value in options.items() for word in ("--detector-option", f"{key}={value}")]
    return ["--detector", f"{DETECTORS}:{name}", "--workers", 0, *words]


def rows(store, table="trials"):
    return open_store(store).query(f"SELECT COLUMNS(lambda c: c <> 'shard') FROM {table} ORDER BY ALL").to_pylist()


@pytest.fixture
def beacons(tmp_path):
    write_sweep(tmp_path / "frames/a.bin", [(10, 5), (20, 8), (15, -6)], unseen=[(30, 20)], unlabelled=[(5, 25)])
    write_sweep(tmp_path / "frames/b.bin", [(12, 4)])
    return tmp_path / "frames"


def test_a_detector_that_moves_with_the_cloud_has_no_error(leade, beacons):
    result = leade(
        "lidar", beacons, "--out", "s", *own("Beacons"), "--operator", "translate,rotate,mirror", "--json"
    ).json
    assert (result["trials"], result["errors"], result["state"]) == (2 * 8, 0, "complete")
    # Of five labels it finds four, among five detections of equal score.
    assert [row["ap_after"] for row in result["levels"]] == [pytest.approx(4 / 5 * 4 / 5)] * 8


def test_errors_and_average_precision_by_hand(leade, beacons):
    blind = own("Beacons", blind_to_the_right="true")
    (mirror,) = leade("lidar", beacons, "--out", "s", *blind, "--operator", "mirror", "--json").json["operators"]
    assert [mirror[name] for name in ("errors", "lost", "new", "displaced", "relabelled")] == [5, 4, 1, 0, 0]
    assert (mirror["ap_before"], mirror["ap_after"]) == (pytest.approx(3 / 4 * 3 / 5), pytest.approx(1 / 5))
    sql = "SELECT frame, operator, level, errors FROM trials ORDER BY frame"
    assert [list(row.values()) for row in leade("query", "s", sql, "--json").json] == [
        ["a", "mirror", 1, 4],
        ["b", "mirror", 1, 1],
    ]


def test_what_leaves_the_detectors_range_is_no_error(leade, beacons):
    blind = [*own("Beacons", blind_to_the_right="true"), "--range", "0,0,70,40"]
    assert (
        leade("lidar", beacons, "--out", "s", *blind, "--operator", "mirror,translate,rotate", "--json").json["errors"]
        == 0
    )


def test_the_relation_needs_no_labels(leade, beacons):
    for labels in beacons.glob("*.json"):
        labels.unlink()
    result = leade("lidar", beacons, "--out", "s", *own("Beacons"), "--operator", "rain=0,10", "--json").json
    assert [(row["lost"], row["ap_after"]) for row in result["levels"]] == [(0, None), (5, None)]


def test_real_frames_of_every_format(leade, real):
    result = leade("lidar", real, "--out", "s", "--operator", "mirror", "--operator", "snow=0,10", "--json").json
    mirror, clear, snow = result["levels"]
    assert (result["frames"], result["failed"], clear["errors"]) == (6, 0, 0)
    assert mirror["errors"] < snow["errors"] and snow["ap_after"] < snow["ap_before"] == clear["ap_after"]


def test_a_stopped_run_goes_on_to_the_same_rows_and_another_is_refused(leade, kitti, monkeypatch):
    assert leade("lidar", kitti, "--out", "whole", *FEW).code == 0

    def stop(done, _total):
        if done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(running, "SHARD_OBJECTS", 1)
    with pytest.raises(KeyboardInterrupt):
        api.lidar(kitti, "cut", operators=FEW[1::2], progress=stop)
    assert leade("status", "cut").out.startswith("Stopped: 12 of 36 trials on 2 frames")
    assert leade("report", "cut", "--json").json["examples"] == 0
    min(Path("cut/trials").glob("0*")).unlink()  # as if killed before its commit
    assert leade("lidar", kitti, "--out", "cut", *FEW).code == 0
    assert rows("cut") == rows("whole") and rows("cut", "objects") == rows("whole", "objects")
    refused = leade("lidar", kitti, "--out", "cut", *FEW, "--seed", 1)
    assert refused.code == 2 and "seed was 0, now 1" in refused.err


def test_new_weights_do_not_continue_an_old_store(leade, beacons):
    words = ["lidar", beacons, "--out", "s", *own("Beacons", weights="w.pt"), "--operator", "mirror"]
    Path("w.pt").write_text("old")
    assert leade(*words).code == 0 and "already holds" in leade(*words).err
    Path("w.pt").write_text("new")
    assert "detector.files.weights was" in leade(*words).err


def test_the_manuals_detector_runs(leade, kitti):
    manual = (DETECTORS.parents[2] / "docs/perception.md").read_text()
    Path("mine.py").write_text(manual.partition("```python\n")[2].partition("```")[0])
    words = ["--detector", "mine.py:Posts", "--detector-option", "cell_m=2", "--operator", "rain=0,10", "--workers", 0]
    dry, wet = leade("lidar", kitti, "--frames", 2, "--out", "s", *words, "--json").json["levels"]
    assert dry["errors"] == 0 < wet["lost"]


def test_exported_sets_are_the_trials_frames_with_their_labels_moved(leade, kitti, tmp_path):
    options = ["--frames", 1, "--sample", "--operator", "translate,rotate,scale,mirror,rain", "--export", "set"]
    assert leade("lidar", kitti, "--out", "s", *options).code == 0
    original, exported = open_folder(kitti, 1).frame(0), open_folder(tmp_path / "set", None)
    index = list(csv.DictReader((tmp_path / "set/index.csv").open()))
    assert [(row["operator"], float(row["level"])) for row in index] == [
        (row["operator"], row["level"]) for row in rows("s")
    ]
    for frame in map(exported.frame, range(4)):
        assert np.abs(frame.points - original.points).max() > 1
        counts = [points_inside(one.labels.boxes, one.points) for one in (frame, original)]
        np.testing.assert_allclose(*counts, rtol=0.06, atol=3)
    assert "not an empty folder" in leade("lidar", kitti, "--out", "s", *options).err


def test_kittis_unlabelled_surroundings_are_left_out_of_an_export(leade, real, tmp_path):
    assert (
        leade("lidar", real / "kitti/velodyne/000000.bin", "--out", "s", "--operator", "mirror", "--export", "set").code
        == 0
    )
    frame = open_folder(tmp_path / "set", None).frame(0)
    assert frame.points[:, 0].min() > 0 and points_inside(frame.labels.boxes, frame.points)[0] > 350


@pytest.mark.parametrize("how, cause", [("raise", "MemoryError: too many"), ("nan", "not finite")])
def test_a_failed_trial_is_a_status_and_never_a_score(leade, beacons, how, cause):
    fragile = own("Fragile", points=3, how=how)
    result = leade("lidar", beacons, "--out", "s", *fragile, "--operator", "rain=0,10", "--json").json
    (failure,) = [row for row in rows("s") if row["status"] != "ok"]
    assert (result["failed"], failure["frame"], failure["level"], failure["errors"]) == (1, "b", 10, None)
    assert cause in failure["error"]


def test_a_detector_that_always_fails_ends_the_run_and_stores_nothing(leade, beacons):
    ran = leade("lidar", beacons, "--out", "s", *own("Fragile", points=0))
    assert ran.code == 3 and "every trial fails: MemoryError" in ran.err and "detectors.py, line" in ran.err
    assert rows("s") == []


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--operator", "snwo"], "did you mean 'snow'"),
        (["--operator", "rain=11"], "rain: expected a level from 0 to 10, not 11"),
        (["--operator", "rain=heavy"], "not 'heavy'"),
        (["--detector", "geometrik"], "did you mean 'geometric'"),
        (["--detector", "absent.onnx"], "absent.onnx: No such file"),
        (["--detector", "pathlib:Path"], "a detector needs a method detect(self, points)"),
        (own("Beacons", colour="red"), "detector_options: Beacons takes no option 'colour'"),
        (own("Fragile", points=0, how="dict"), "expected (boxes, scores, names)"),
        (["--range", "5,5,0,0"], "range_m"),
        (["--frames", "0"], "frames"),
        (["--scenario", "3"], "for a campaign's store"),
    ],
)
def test_bad_options_are_named(leade, beacons, words, cause):
    ran = leade("lidar", beacons, "--out", "s", *words)
    assert ran.code == 2 and cause in ran.err


def test_a_bad_file_is_refused_before_anything_is_written_or_compiled(beacons, tmp_path):
    (beacons / "b.bin").write_bytes(bytes(17))
    script = "import sys, leade_ray.cli.app as a\ntry: a.main()\nfinally: print({'numba', 'ray'} & set(sys.modules))"
    command = [sys.executable, "-c", script, "lidar", beacons, "--out", tmp_path / "s"]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=DETECTORS.parents[2])
    assert (ran.returncode, ran.stdout) == (2, "set()\n") and "b.bin" in ran.stderr
    assert not (tmp_path / "s").exists()


def test_commands_for_campaigns_refuse_the_store(leade, beacons):
    leade("lidar", beacons, "--out", "s", "--operator", "mirror")
    assert json.loads(leade("status", "s", "--json").out)["state"] == "complete"
    for words in (
        ["findings", "s"],
        ["replay", "s", 0],
        ["minimise", "s", 0],
        ["regress", "s"],
        ["v2x", "s", "--out", "t"],
    ):
        ran = leade(*words)
        assert ran.code == 2 and "holds no scenarios" in ran.err, words
