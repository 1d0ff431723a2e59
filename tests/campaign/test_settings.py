from pathlib import Path

import pytest

from leade_ray import data
from leade_ray.campaign import sizing
from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.settings import RigSettings, load_settings
from leade_ray.errors import InputError
from leade_ray.storage.folder import Folder


def test_paths_are_relative_to_the_file_and_options_override_it(tmp_path):
    file = tmp_path / "campaign.yaml"
    file.write_text(
        "map: maps/a.xodr\nrequirements: cases.yaml\ndriver: mine.py:Planner\nout: s3://bucket/a\n"
        "budget: 5\nseed: 7\nalgorithm: random\nsearch: {window: 256}\nvehicle:\n"
    )
    settings = load_settings(file, budget=9, seed=None, search={"window": 512})
    assert (settings.map, settings.requirements) == (tmp_path / "maps/a.xodr", (tmp_path / "cases.yaml",))
    assert (settings.driver, settings.out) == (f"{tmp_path}/mine.py:Planner", "s3://bucket/a")
    assert (settings.budget, settings.seed, settings.search.algorithm, settings.search.window) == (9, 7, "random", 512)
    assert load_settings(file, map="b.xodr").map == Path("b.xodr")
    assert load_settings().map == data.TOWN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("buget: 5", "unknown key 'buget'; did you mean 'budget'?"),
        ("rig: {cpus: 1.5}", "rig.cpus: above 1 it must be a whole number"),
        ("rig: {resources: {GPU: 1}}", "set rig.gpus"),
        ("driver: 5", "driver: expected a name"),
        ("algorithm: random\nsearch: 5", "unknown key 'algorithm'|search"),
        ("- name: a requirement", "expected settings"),
    ],
)
def test_an_error_names_the_file(text, cause, tmp_path):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"c\.yaml: .*({cause})"):
        load_settings(tmp_path / "c.yaml")


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("2h", 7200), ("1h30m", 5400), ("1.5 Min", 90), (5, 5)])
def test_durations(text, seconds):
    assert load_settings(time=text).time == seconds


def test_capacity_is_counted_node_by_node():
    rig = RigSettings(cpus=2, gpus=0.5, resources={"apollo": 1})
    nodes = [{"CPU": 16, "GPU": 1, "apollo": 4}, {"CPU": 3, "GPU": 8, "apollo": 4}, {"CPU": 64}]
    assert sizing.capacity(rig, nodes) == 2 + 1 + 0


def test_the_user_is_told_of_a_small_window_and_a_small_disk(tmp_path):
    campaign, notices = prepare(load_settings(search={"window": 128})), []
    assert sizing.starvation(campaign, room=4) is None
    assert "keeps only 4 of 48 rigs busy. Set search.window to 65536" in sizing.starvation(campaign, room=48)
    sizing.warn_of_disk(campaign, Folder(tmp_path), 10, notices.append)
    assert not notices
    sizing.warn_of_disk(campaign, Folder(tmp_path), 10**12, notices.append)
    assert "--keep-traces findings" in notices[0]
