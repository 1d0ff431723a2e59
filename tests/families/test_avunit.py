"""Reading and writing AVUnit."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Lark

import leade_ray
from leade_ray.data import TOWN
from leade_ray.errors import InputError
from leade_ray.formats.avunit.reader import Program
from leade_ray.formats.library.maps import Maps
from tests.families.helpers import ROAD, write

DOCS = (Path(__file__).parents[2] / "docs" / "avunit.md").read_text(encoding="utf-8")
EXAMPLE, YAML_EXAMPLE = (re.search(f"```{kind}\n(.*?)```", DOCS, re.S)[1] for kind in ("c", "yaml"))


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    """Lane -1 runs east from (5000, -301.75), with lane -2 to its right."""
    return Maps().load(write(tmp_path_factory.mktemp("map"), {"road.xodr": ROAD}) / "road.xodr")[1]


def read(terrain, other, after="", ego='("7_0_-1"->10)'):
    text = f'e = AV({ego}, ("7_0_-1"->200));\nn = {other};\ns = CreateScenario{{load("road"); e; {{n}};}};\n{after}'
    return Program(text, "x.avunit").scenario(terrain, {})


def motion(scenario):
    """Columns t, x, y, heading and speed, from the road's start."""
    steps = scenario.participants[0].waypoints
    return np.array(
        [(w.t_s, w.position[0] - 5000, w.position[1] + 300, w.heading_rad, w.speed_mps or 0) for w in steps]
    ).T


def test_acceleration_between_states_is_constant(road):
    t, x, y, _, speed = motion(read(road, 'Vehicle(("7_0_-2"->20, , 2), W(("7_0_-2"->80, , 10)))'))
    assert t[-1] == pytest.approx(10)
    assert (x, y, speed) == (pytest.approx(20 + 2 * t + 0.4 * t**2), pytest.approx(-5.25), pytest.approx(2 + 0.8 * t))


def test_a_vehicle_changes_lane_smoothly_and_brakes_for_its_target(road):
    t, x, y, heading, speed = motion(read(road, 'Vehicle(("7_0_-2"->20, , 9), , ("7_0_-1"->120))'))
    assert (x[-1], y[-1], speed[-1]) == pytest.approx((120, -1.75, 0), abs=1e-3)
    assert (np.diff(y) >= -1e-9).all() and 0.05 < heading.max() < 0.2
    assert (np.diff(speed) / np.diff(t)).min() == pytest.approx(-3, abs=0.01)


@pytest.mark.parametrize(
    ("other", "at_2_s"),
    [
        ('Vehicle(("7_0_-2"->20))', (20, -5.25, 0)),
        ('Vehicle(("7_0_-2"->900))', (600, -5.25, 0)),
        ('Vehicle(("7_0_-2"->20, 90 deg related to EGO, 0.0))', (20, -5.25, math.pi / 2)),
        ('Vehicle(("7_0_-2"->20, , 1), Uniform(("7_0_-2"->20, , 4)))', (28, -5.25, 0)),
        ('Vehicle(("7_0_-2"->90, pi rad, 5))', (80, -5.25, math.pi)),
        ("Vehicle((IMU (3.5, 30), , 5))", (50, -5.25, 0)),
        ('Pedestrian(((5050, -310, +2.5), 0.5 pi rad related to "7_0_-1"->0, 1.5))', (50, -7, math.pi / 2)),
        ("Pedestrian((ENU (5000, -300) + (50, 5)), , ((5050, -320)))", (50, 2.2, -math.pi / 2)),
        ('Obstacle("7_0" + "_-2"->(2 + 3) * 2^3, (sphere, 0.5))', (40, -5.25, 0)),
        ("Obstacle((5000, -300) range(40, 60) & (-6, -4))", (50, -5, 0)),
    ],
)
def test_where_each_construct_puts_a_road_user(road, other, at_2_s):
    steps = motion(read(road, other))
    x, y, heading = steps[1:4, min(20, steps.shape[1] - 1)]
    assert (x, y, np.exp(1j * heading)) == pytest.approx((*at_2_s[:2], np.exp(1j * at_2_s[2])), abs=1e-3)


def test_an_ego_at_coordinates_is_put_on_its_lane(road):
    start = read(road, 'Vehicle("7_0_-2"->90)', ego="((5012.3, -305), 10 deg, 4)").ego.start
    assert (start.position[:11], start.offset_m, start.heading_rad) == (
        "7_0_-2->12.",
        0.25,
        pytest.approx(math.radians(10)),
    )


def test_a_loosely_written_file_reads_as_a_strict_one(road):
    loose = """ /* two lines
        of remarks */ e = av(“7_0_-1”->10，'7_0_-1'->200, Lincoln)
        unused = diff(a, b)
        n = Vehicle(("7_0_-2"->20,,2,), waypoint(("7_0_-2"->50, , 3), ("7_0_-2"->80, , 10),), , SchoolBus)
        s = CreateScenario{load(undefined); e; {n,}; {}; {}; {}; {}}"""
    strict = 'Vehicle(("7_0_-2"->20, , 2), Waypoint((("7_0_-2"->50, , 3), ("7_0_-2"->80, , 10))), , (bus))'
    assert Program(loose, "x").scenario(road, {}) == read(road, strict)


@pytest.mark.parametrize(
    ("other", "after", "message"),
    [
        ('Vehicle("7_0_-3"->9)', "", "line 2: n: the map road has no lane '7_0_-3'"),
        ('Vehicle("7_0_-2"->-9)', "", "line 2: n: 7_0_-2->-9 is before the start"),
        ("Vehicle(WGS84 (37.7, -122.4))", "", "line 2: WGS84 is not supported"),
        ('Pedestrian("7_0_-2"->9, Random(x))', "", r"line 2: Random\(...\) is not supported"),
        ("Vehicle(start)", "", "line 2: .* 'start' is not defined"),
        ('Vehicle(("7_0_-2"->9, 5))', "", "line 2: expected a heading"),
        ('Vehicle("7_0_-2"->1/0)', "", "line 2: 1 / 0 has no value"),
        ('Vehicle("7_0_-2"->9', "", "line 2, column 24: did not expect ';'"),
        ('Vehicle("7_0_-2"->9)', "t |= G diff(a, b) < 1;", r"line 4: diff\(...\) is not supported"),
        ('Vehicle("7_0_-2"->9)', "t |= dis(t[ego], t[perception][n]) < 1;", r"line 4: \[perception\] is not supported"),
        ('Vehicle("7_0_-2"->9)', "t |= G trafficLightAhead.color == red;", "line 4: 'trafficLightAhead.color' is not"),
        ('Vehicle("7_0_-2"->9)', 't |= F dis(t[ego], "no"->1) < 1;', "an assertion: the map road has no lane 'no'"),
        ('Vehicle("7_0_-2"->9)', "s2 = CreateScenario{load(m); e};", "it runs 2 scenarios"),
        (
            'Vehicle("7_0_-2"->9)',
            "a = spd(n, 0) > 1;" + "a = a & a;" * 60 + "t |= a;",
            "past the limit of 10,000 terms",
        ),
        ("(" * 5000 + "1" + ")" * 5000, "", "line 2: it is nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_run_is_refused_by_name_and_line(road, other, after, message):
    with pytest.raises(InputError, match=f"^x.avunit.*{message}"):
        read(road, other, after)


TOKENS = re.findall(r'"[^"]*"|\d+:\d+|[\w.]+|[|<>]=|->|\S', EXAMPLE.partition("\n")[2])
STRAYS = [
    *TOKENS,
    "deg",
    "pi",
    "IMU",
    "related to",
    "EGO",
    "Obstacle",
    "Pedestrian",
    "Uniform",
    "U",
    "-",
    "^",
    "0",
    "1e999",
]


@pytest.fixture(scope="module")
def town():
    return Maps().load(TOWN)[1]


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, len(TOKENS) - 1), st.sampled_from(["", *STRAYS])), max_size=2))
def test_a_damaged_file_reads_or_is_refused(town, edits):
    text = " ".join(dict(edits).get(index, token) for index, token in enumerate(TOKENS))
    try:
        assert Program(text, "x").scenario(town, {}).ego
    except InputError as error:
        assert edits and str(error).startswith("x")


def test_the_examples_run_and_ranges_are_searched(run, tmp_path):
    write(tmp_path, {"cut-in.avunit": EXAMPLE, "slow.yaml": YAML_EXAMPLE})
    assert leade_ray.simulate(tmp_path / "slow.yaml").row["robustness"] is not None
    store = run(scenarios=tmp_path / "cut-in.avunit", budget=40, search={"window": 8})
    rows = store.table("scenarios").to_pylist()
    chosen = np.array([[json.loads(row["parameters"])[name] for name in ("lead_m", "truck1")] for row in rows])
    assert (chosen >= (25, 1)).all() and (chosen <= (60, 9)).all() and len(np.unique(chosen, axis=0)) == 40
    assert all(row["robustness"] <= row["min_distance_m"] - 3 + 0.05 for row in rows)
    assert leade_ray.replay(store, min(rows, key=lambda row: row["robustness"])["scenario_id"]).reproduced


# The part of the published grammar that exports use, with none of the reader's leniency.
STRICT = Lark(r"""
    start: (NAME "=" (ego | vehicle | walker | obstacle | environment | scenario) ";")+ assertions?
    ego: "AV" "(" state "," state ")"
    vehicle: "Vehicle" "(" state "," motion? "," "," "(" STRING ")" ")"
    walker: "Pedestrian" "(" state ("," motion)? ")"
    obstacle: "Obstacle" "(" position "," "(" "box" ("," REAL) ~ 3 ")" ")"
    motion: "Waypoint" "(" "(" state ("," state)* ")" ")"
    state: "(" position ("," (REAL "rad" "related to" ("EGO" | on_lane))? "," REAL)? ")"
    position: on_lane | "(" REAL "," REAL ")"
    on_lane: STRING "->" REAL
    environment: "Environment" "(" /([01]?\d|2[0-3]):[0-5]\d/ "," "{" weather ("," weather)* "}" ")"
    weather: ("rain" | "fog" | "snow") ":" REAL
    scenario: "CreateScenario" "{" "load" "(" STRING ")" ";" NAME ";" (names ";") ~ 3 NAME ";" "}"
    names: "{" (NAME ("," NAME)*)? "}"
    assertions: "Trace" NAME "=" "EXE" "(" NAME ")" ";" (NAME "|=" formula ";")+
    formula: ("G" | "F") "(" "dis" "(" place "," place ")" (">=" | "<=") REAL ")"
    place: NAME "[" "ego" "]" | NAME "[" "truth" "]" "[" NAME "]" | position
    NAME: /[a-zA-Z_]\w*/
    REAL: /-?\d+\.\d+/
    STRING: /"[ -~]+?"/
    %ignore /\s+|\/\/[^\n]*/
""", parser="lalr")  # fmt: skip


def test_exported_findings_are_strict_and_keep_their_type(idm_store, tmp_path):
    exported, vehicle = leade_ray.export(idm_store, "avunit", tmp_path), idm_store.settings["vehicle"]
    assert len(exported) > 5
    kept = 0
    for one in exported:
        STRICT.parse(one.path.read_text())
        kept += leade_ray.simulate(one.path, driver="idm", vehicle=vehicle).row["violation_type"] == one.violation_type
    assert kept >= 0.9 * len(exported)


def test_an_export_keeps_its_assertions(tmp_path):
    path = write(tmp_path, {"cut-in.avunit": EXAMPLE}) / "cut-in.avunit"
    first = leade_ray.simulate(path, parameters={"lead_m": "26"}, out=tmp_path / "store").row
    (exported,) = leade_ray.export(tmp_path / "store", "avunit", tmp_path / "out", [0])
    STRICT.parse(exported.path.read_text())
    assert json.loads(first["parameters"]) == {"lead_m": 26, "truck1": 5}
    assert leade_ray.simulate(exported.path).row["robustness"] == pytest.approx(first["robustness"], abs=0.05)
