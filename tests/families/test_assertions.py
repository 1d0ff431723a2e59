"""Temporal logic against its definition, and assertions as oracles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leade_ray
from leade_ray.errors import InputError
from leade_ray.formats.avunit.formulas import strict_track, text_of
from leade_ray.formats.avunit.interpreter import formula_of
from leade_ray.verdict.temporal import BOUNDLESS, Monitor
from tests.families.helpers import ROAD, Cruise, write

WINDOWS = st.just("") | st.tuples(st.integers(0, 9), st.integers(0, 9)).map(lambda w: f"[{w[0] / 10}, {sum(w) / 10}]")
FORMULAS = st.recursive(
    st.tuples(st.sampled_from("ab"), st.sampled_from(["<", "<=", ">", ">=", "==", "!="])).map(
        lambda parts: f"spd({parts[0]}, 0) {parts[1]} 0"
    ),
    lambda inner: (
        st.tuples(st.sampled_from("~X"), inner).map(lambda p: "{} ({})".format(*p))
        | st.tuples(st.sampled_from("GF"), WINDOWS, inner).map(lambda p: "{}{} ({})".format(*p))
        | st.tuples(inner, st.sampled_from(["&", "|", "->"]) | WINDOWS.map("U".__add__), inner).map(
            lambda p: "({}) {} ({})".format(*p)
        )
    ),
    max_leaves=4,
)


def by_definition(formula, signals, t, as_truth):
    def at(index, step=t):
        return by_definition(formula.args[index], signals, step, as_truth)

    count, op = len(signals["a"]), formula.op
    start, end = (round(bound * 10) for bound in formula.window_s or (0, count))
    window = range(t + start, min(t + end + 1, count))
    if formula.args[0].op == "spd":
        x = signals[formula.args[0].args[0].name][t]
        if as_truth:
            return 1 if {"<": x < 0, "<=": x <= 0, ">": x > 0, ">=": x >= 0, "==": x == 0, "!=": x != 0}[op] else -1
        return {"<": -x, "<=": -x, ">": x, ">=": x, "==": -abs(x), "!=": abs(x)}[op]
    return {
        "~": lambda: -at(0), "&": lambda: min(at(0), at(1)), "|": lambda: max(at(0), at(1)),
        "->": lambda: max(-at(0), at(1)), "X": lambda: at(0, t + 1) if t + 1 < count else BOUNDLESS,
        "G": lambda: min((at(0, s) for s in window), default=BOUNDLESS),
        "F": lambda: max((at(0, s) for s in window), default=-BOUNDLESS),
        "U": lambda: max((min(at(1, s), *(at(0, r) for r in range(t, s + 1))) for s in window), default=-BOUNDLESS),
    }[op]()  # fmt: skip


@given(FORMULAS, st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1, max_size=12))
def test_the_monitor_agrees_with_the_definition(text, samples):
    signals, formula = dict(zip("ab", np.array(samples, float).T, strict=True)), formula_of(text)
    monitor, steps = Monitor(lambda comparison: signals[comparison.args[0].args[0].name]), range(len(samples))
    assert monitor.robustness(formula).tolist() == [by_definition(formula, signals, t, False) for t in steps]
    assert monitor.holds(formula).tolist() == [by_definition(formula, signals, t, True) > 0 for t in steps]
    assert monitor.holds(formula)[0] or monitor.witness(formula)[0] in steps
    assert text_of(formula_of(text_of(formula, strict_track))) == text_of(formula)


def test_precedence_is_the_languages():
    a, b = "spd(a, 0.0) > 1.0", "spd(b, 0.0) > 1.0"
    assert (
        text_of(formula_of(f"G {a} & ~{b} U {a} | {b} -> {a}"))
        == f"(((G ({a})) & ((~ ({b})) U ({a}))) | ({b})) -> ({a})"
    )
    assert text_of(formula_of("G[0:10] spd(a,0).+1.*2>=2^3")) == "G[0.0,10.0] ((spd(a, 0.0) .+ 2.0) >= 8.0)"


def simulated(folder, assertion, other=((0, 5040, -305.25), (10, 5080, -305.25))):
    """The ego holds 10 m/s from x = 5010 for 5 s. By default a car in the next lane does 4 m/s from 30 m ahead."""
    waypoints = [{"t_s": t, "position": [x, y]} for t, x, y in other]
    write(folder, {"road.xodr": ROAD, "one.yaml": f"""
map: road.xodr
time_limit_s: 5
ego: {{start: {{position: 7_0_-1->10, speed_mps: 10}}, length_m: 4, width_m: 2}}
participants: [{{name: slow, type: car, length_m: 4, width_m: 2, waypoints: {waypoints}}}]
assertions: ['{assertion}']"""})  # fmt: skip
    return leade_ray.simulate(folder / "one.yaml", driver=Cruise).row


@pytest.mark.parametrize(
    ("assertion", "robustness", "broken_s"),
    [
        ("G dis(ego, slow) >= 1", 0.5, None),  # lanes 3.5 m apart
        ("G dis(ego, slow) >= 2", -0.5, 4.2),  # 26 m of gap close at 6 m/s, to under 1.32 m
        ("G[0, 1] spd(slow, ego) > -8", 2, None),
        ("F vel(ego, (0, 10)) < 10", 10 - 200**0.5, 5.0),
        ("G acc(ego, slow) <= 0", 0, None),
        ("G acc(ego, slow) < 0", 0, 0.0),
        ('F[0, 2] dis(ego, "7_0_-1"->40) < 3', -5, 2.0),  # its front is at 32 m
        ("dis(IMU (1, 8), ego) == 6", 0, None),
    ],
)
def test_measures_agree_with_a_hand_calculation(tmp_path, assertion, robustness, broken_s):
    row = simulated(tmp_path, assertion)
    assert row["robustness"] == pytest.approx(robustness, abs=0.01)
    assert (row["violation_t_s"], row["passed"]) == (broken_s, broken_s is None)
    assert row["violation"] == (None if broken_s is None else "assertion")


def test_being_run_into_is_still_no_finding(tmp_path):
    row = simulated(tmp_path, "G dis(ego, slow) >= 0.5", ((0, 4980, -301.75), (5, 5080, -301.75)))
    assert (row["robustness"], row["fault"], row["passed"]) == (pytest.approx(-0.5), "other", True)


def test_an_unknown_actor_is_named(tmp_path):
    with pytest.raises(
        InputError, match=r"one.yaml: assertion 1: 'slov' is not one of the actors; did you mean 'slow'"
    ):
        simulated(tmp_path, "G dis(ego, slov) > 1")


def test_minimising_keeps_whom_an_assertion_names(run, tmp_path):
    cars = ", ".join(f"{{type: car, start: {{position: 1_0_-2->{at_m}}}}}" for at_m in (30, 60, 90))
    ego = "ego: {start: {position: 1_0_-3->10, speed_mps: 12}, destination: 1_0_-3->120}"
    write(tmp_path, {"one.yaml": f"{ego}\nparticipants: [{cars}]\nassertions: ['G dis(ego, npc2) > 3']"})
    least = leade_ray.minimise(run(scenarios=tmp_path / "one.yaml"), 0).scenario
    assert [(one.name, one.start.position) for one in least.participants] == [("npc2", "1_0_-2->60.0")]
