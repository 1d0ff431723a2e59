import json
import math
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import leade_ray
from leade_ray.analysis.rerun import Rerunner
from leade_ray.formats.scenario_file import load_scenario
from leade_ray.scenario.concrete import Signals
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.environment import LIGHT_NAMES, light_of, lights_at
from tests.openscenario.playing import Straight, after, event, speed, state, write

SCHEMAS = {"1.0": "1_0", "1.1": "1_1", "1.2": "1_2", "1.3": "1_3_1"}


def schema(version):
    return etree.XMLSchema(file=Path(sysconfig.get_path("purelib"), "schemas", f"OpenSCENARIO_{SCHEMAS[version]}.xsd"))


@pytest.mark.parametrize("version", SCHEMAS)
def test_exports_are_valid_and_another_program_reads_them(idm_store, tmp_path, version):
    from scenariogeneration import xosc

    exported, valid = leade_ray.export(idm_store, "xosc", tmp_path, range(0, 300, 25), version=version), schema(version)
    for one in exported:
        valid.assertValid(etree.parse(one.path))
    parsed = xosc.ParseOpenScenario(str(exported[0].path))
    assert len(parsed.entities.scenario_objects) == len(idm_store.rows("participants", [0]))
    assert leade_ray.load_map(tmp_path / parsed.roadnetwork.road_file).digest == idm_store.network.digest


def test_rear_axles_in_the_file_are_where_the_stored_boxes_put_them(idm_store, tmp_path):
    for key, _, path in leade_ray.export(idm_store, "xosc", tmp_path)[:5]:
        root, trace = etree.parse(path).getroot(), idm_store.trace(key).to_pylist()
        stored = {(row["actor"], round(row["t_s"], 1)): (row["x_m"], row["y_m"]) for row in trace}
        for actor, entity in enumerate(root.find("Entities")):
            ahead_m, name = float(entity.find(".//Center").get("x")), entity.get("name")
            start = root.find(f".//Private[@entityRef='{name}']//WorldPosition")
            vertices = root.findall(f".//Trajectory[@name='{name}']//Vertex")[:-1]
            for t_s, spot in [(0.0, start), *((float(one.get("time")), one[0][0]) for one in vertices)]:
                x, y, h = (float(spot.get(axis)) for axis in "xyh")
                centre = x + ahead_m * math.cos(h), y + ahead_m * math.sin(h)
                assert centre == pytest.approx(stored[actor, t_s], abs=0.003)


def test_exported_phases_show_the_lights_of_the_run(idm_store, tmp_path):
    for key, _, path in leade_ray.export(idm_store, "xosc", tmp_path, [3, 4]):
        row = idm_store.rows("scenarios", [key]).to_pylist()[0]
        scene = type("Scene", (), row)
        controllers = list(etree.parse(path).iter("TrafficSignalController"))
        assert controllers and load_scenario(path).scenario.signals == Signals(
            offset_s=row["signal_offset_s"], green_s=row["green_s"]
        )
        for controller in controllers:
            ends_s = np.cumsum([float(phase.get("duration")) for phase in controller])
            for t_s in np.arange(0.123, 150, 0.7):
                light = LIGHT_NAMES[light_of(lights_at(scene, t_s), int(controller.get("name")[5:]))]
                assert controller[int(ends_s.searchsorted(t_s % ends_s[-1]))].get("name").startswith(light)


@pytest.mark.parametrize(("name", "version"), [("xosc", "1.0"), ("xosc", None), ("yaml", None)])
def test_findings_keep_their_type(idm_store, tmp_path, name, version):
    exported = leade_ray.export(idm_store, name, tmp_path, version=version)
    with Rerunner(idm_store) as rerunner:
        scenarios = [load_scenario(one.path).scenario for one in exported]
        results = rerunner.results(to_batch(rerunner.terrain, scenarios, rerunner.vehicle))
    kept = [result.finding == one.violation_type for one, result in zip(exported, results, strict=True)]
    assert len(kept) == len(leade_ray.findings(idm_store)) > 10 and np.mean(kept) >= 0.95


def test_an_imported_storyboard_goes_out_as_its_motion(tmp_path):
    brakes = event(speed(0, "linear", "rate", 5), after(1))
    path = write(tmp_path, brakes, stop=state("e", "completeState", delay_s=1))
    first = leade_ray.simulate(path, driver=Straight, out=tmp_path / "store").row
    (one,) = leade_ray.export(tmp_path / "store", "xosc", tmp_path / "out", select="all")
    schema("1.2").assertValid(etree.parse(one.path))
    again = leade_ray.simulate(one.path, driver=Straight).row
    assert [again[name] for name in ("trace_hash", "names", "violation")] == [first["trace_hash"], ["Ego", "Car"], None]


def test_on_an_apollo_map_the_file_has_its_name_and_world_positions(make_store, shared_data, tmp_path):
    store = make_store(2, map=next(shared_data.rglob("borregas_ave")), driver="idm")
    (one,) = leade_ray.export(store, "xosc", tmp_path, [1])
    root = etree.parse(one.path)
    schema("1.2").assertValid(root)
    assert root.find(".//LogicFile").get("filepath") == "borregas_ave"
    stored, again = store.rows("scenarios", [1]).to_pylist()[0], leade_ray.simulate(one.path, driver="idm").row
    assert again["min_distance_m"] == pytest.approx(stored["min_distance_m"], abs=0.05)


def test_the_commands(leade, idm_store, tmp_path):
    store, out = idm_store.folder, tmp_path / "out"
    assert [one["scenario_id"] for one in leade("export", store, 7, 5, "--out", out, "--json").json] == [5, 7]
    assert "Wrote 1 scenario" in leade("export", store, 5, "--format", "AVUnit", "--out", out).out
    assert sorted(path.suffix for path in out.iterdir()) == [".avunit", ".xodr", ".xosc", ".xosc"]
    for arguments, cause in (
        (["--format", "xocs"], "did you mean 'xosc'"),
        (["--version", "2.0"], "one of 1.0"),
        ([300], "there is no scenario 300"),
        ([1, "--all"], "only one of"),
    ):
        ran = leade("export", store, "--out", out, *arguments)
        assert ran.code == 2 and cause in ran.err
    ran = leade("simulate", write(tmp_path, event(speed(3))), "--ego", "Car", "--driver", "idm", "--json")
    assert json.loads(ran.out)["names"] == ["Car", "Ego"] and "note: " in ran.err and "SpeedAction" in ran.err
    assert leade("simulate", tmp_path / "test.xosc", "--set", "x").code == 2


def test_the_guide(leade, tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    monkeypatch.chdir(tmp_path)
    schema("1.2").assertValid(etree.parse(root / "examples" / "cut_in.xosc"))
    commands = (root / "docs" / "openscenario.md").read_text().split("```sh\n")[1].partition("```")[0]
    simulated, exported = (
        leade(*(root / word if word.startswith("examples/") else word for word in line.split()[1:]))
        for line in commands.splitlines()
    )
    assert simulated.out.startswith("collision/") and "Wrote 1 scenario" in exported.out
