import pickle
import shutil
import sys
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
import shapely
from shapely import affinity

from leade_ray import InputError, Violation, findings, judge, minimise, regress, replay
from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.settings import load_settings
from leade_ray.storage.tables import outcomes_of
from leade_ray.verdict.custom import Oracles

EXAMPLE = Path(__file__).parents[2] / "examples" / "oracle.py"
FAST = """\
from leade_ray import Violation

def too_fast(trace):
    from limits import TOP_MPS
    print("an oracle may print")
    fast = trace.ego.speed_mps > TOP_MPS
    if fast.any():
        return Violation(trace.t_s[fast.argmax()], "=too fast")
"""


@pytest.fixture(scope="module")
def fast(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oracles")
    (folder / "limits.py").write_text("TOP_MPS = 9.0\n")
    (folder / "fast.py").write_text(FAST)
    return folder / "fast.py"


@pytest.fixture(scope="module")
def fast_store(make_store, fast):
    return make_store(120, shard_size=50, driver="idm", oracles=fast)


def first_too_fast(store):
    traces = f"'{store.folder}/traces/*.parquet'"
    return duckdb.sql(
        f"SELECT scenario_id, min(t_s) FROM {traces} WHERE actor = 0 AND speed_mps > 9 GROUP BY 1 ORDER BY 1"
    ).fetchall()


def test_judge_agrees_with_sql_and_leaves_the_store_alone(idm_store, fast, leade, tmp_path):
    def files():
        return {path: path.stat().st_mtime_ns for path in Path(idm_store.folder.root).rglob("*")}

    before, expected = files(), first_too_fast(idm_store)
    told = leade("judge", idm_store.folder, "--oracle", fast, "--out", tmp_path / "v.parquet", "--json").json
    assert 0 < len(expected) == told["scenarios"]["too_fast"] == sum(one["count"] for one in told["types"]) < 300
    assert told["judged"] == 300
    assert duckdb.sql(f"SELECT scenario_id, t_s FROM '{tmp_path}/v.parquet'").fetchall() == expected
    assert leade("judge", idm_store.folder, "--oracle", fast, "--out", f"{idm_store.folder}/events/v.parquet").code == 2
    assert files() == before


def test_the_trace_is_what_the_store_holds(idm_store):
    seen = []

    def keep(trace):
        seen.append(trace)

    def outline(actor, step):
        box = shapely.box(-actor.length_m / 2, -actor.width_m / 2, actor.length_m / 2, actor.width_m / 2)
        turned = affinity.rotate(box, float(actor.heading_rad[step]), use_radians=True)
        return affinity.translate(turned, actor.x_m[step], actor.y_m[step])

    judge(idm_store, keep)
    for trace in seen[::37]:
        (row,) = idm_store.rows("scenarios", [trace.scenario_id]).to_pylist()
        assert [actor.type for actor in trace.actors] == [actor["type"] for actor in row["actors"]]
        assert (trace.requirement, trace.ending, trace.environment.fog) == (
            row["requirement"],
            row["ending"],
            row["fog"],
        )
        stored = idm_store.trace(trace.scenario_id)["y_m"].to_numpy()
        assert np.array_equal(np.concatenate([actor.y_m for actor in trace.actors]), stored)
        assert trace.ego.lane[0] == row["actors"][0]["start_lane"]
        assert trace.ego.speed_limit_mps[0] == trace.map.lanes[trace.ego.lane[0]].speed_limit_mps
        for other in trace.others:
            assert other.gap_m[3] == pytest.approx(outline(other, 3).distance(outline(trace.ego, 3)), abs=1e-6)
    changes = idm_store.query("SELECT scenario_id, t_s, detail FROM events WHERE kind = 'signal_change'").to_pylist()
    assert changes
    for change in changes[:20]:
        trace, (light, *signals) = seen[change["scenario_id"]], change["detail"].split()
        ways = [way for way in trace.map.movements if way.signal_ids == signals]
        assert light in {trace.light(way.lanes[0])[round(change["t_s"] * 10)] for way in ways}


def test_a_user_s_violation_is_typed_as_a_built_in_one_is(idm_store, tmp_path):
    sql = "FROM events WHERE fault IS NOT NULL AND kind NOT IN ('collision', 'not_arrived')"
    events = sorted(idm_store.query(sql).to_pylist(), key=lambda event: (event["scenario_id"], event["t_s"]))

    def echo(trace):
        return [Violation(one["t_s"], actor=one["actor"]) for one in events if one["scenario_id"] == trace.scenario_id]

    judge(idm_store, echo, tmp_path / "v.parquet")
    typed = pq.read_table(tmp_path / "v.parquet")["violation_type"].to_pylist()
    assert events and typed == ["echo/" + one["violation_type"].partition("/")[2] for one in events]


def test_the_example_runs(idm_store):
    assert judge(idm_store, EXAMPLE).scenarios.keys() == {"close_pass", "hard_cornering"}
    assert judge(idm_store, f"{EXAMPLE}:close_pass").scenarios["close_pass"] > 0


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def a(trace):\n    if trace.scenario_id == 7:\n        1 / 0", r"line 4: a failed on scenario 7: ZeroDiv"),
        ("def a(trace):\n    trace.ego.x_m[0] = 0", r"line 3: .*read-only"),
        ("def a(trace):\n    raise SystemExit(0)", r"line 3: .*SystemExit"),
        ("def a(trace)", r"line 2: expected ':'"),
        ("import nowhere", r"line 2: ModuleNotFoundError"),
        ("x = 1", r"defines no oracle"),
        ("def a(trace):\n    return True", r"line 2: a, on scenario 0: return nothing or"),
        ("def a(trace):\n    return Violation(float('nan'))", r"t_s is nan"),
        ("def a(trace):\n    return Violation(0, actor=99)", r"actor is 99"),
        ("def a(trace):\n    return Violation(0, fault='others')", r"did you mean 'other'"),
        ("def collision(trace): pass", r"built-in"),
        ("def helper(a, b): pass", r"underscore"),
    ],
)
def test_a_broken_oracle_is_named(blind_store, idm_store, tmp_path, code, message):
    (tmp_path / "mine.py").write_text(f"from leade_ray import Violation\n{code}\n")
    with pytest.raises(InputError, match=rf"mine\.py.*{message}"):
        judge(idm_store if "== 7" in code else blind_store, tmp_path / "mine.py", tmp_path / "v.csv")
    assert not (tmp_path / "v.csv").exists()


def test_a_campaign_files_the_user_s_violations_by_the_same_rule(fast_store):
    noted = fast_store.query("SELECT scenario_id, t_s FROM events WHERE kind = 'too_fast' ORDER BY 1").to_pydict()
    assert list(zip(*noted.values(), strict=True)) == first_too_fast(fast_store)
    ranked = """SELECT scenario_id, violation_type, fault, detail AS reason FROM events WHERE fault IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY scenario_id ORDER BY fault <> 'ego',
            NOT (fault = 'ego' AND kind = 'collision'), t_s, kind = 'too_fast') = 1 ORDER BY 1"""
    filed = "SELECT scenario_id, violation_type, fault, reason FROM scenarios WHERE fault IS NOT NULL ORDER BY 1"
    assert fast_store.query(filed).to_pylist() == fast_store.query(ranked).to_pylist()
    scenarios = fast_store.table("scenarios")
    own = np.array([kind == "too_fast" for kind in scenarios["violation"].to_pylist()])
    assert own.any() and (outcomes_of(scenarios)["finding"][own] >= 0).all()
    assert not any(np.array(scenarios["passed"].to_pylist())[own])


def test_rerunning_a_user_s_finding_needs_its_oracle(fast_store, fast):
    finding = next(one for one in findings(fast_store) if one.violation_type.startswith("too_fast/"))
    assert replay(fast_store, finding.best_id).missing_oracle == "too_fast"
    assert replay(fast_store, finding.best_id, oracles=fast).replayed.finding == finding.violation_type
    assert minimise(fast_store, finding.best_id, oracles=fast).after["participants"] == 0
    with pytest.raises(InputError, match="--oracle"):
        regress(fast_store)


def test_oracles_travel_with_their_imports_and_are_part_of_the_identity(fast, obstacle_ahead, blind_store, tmp_path):
    def prepared():
        return prepare(load_settings(tmp_path / "campaign.yaml", **obstacle_ahead))

    (tmp_path / "campaign.yaml").write_text("oracles: rules/fast.py:too_fast")
    shutil.copytree(fast.parent, tmp_path / "rules")
    first = prepared()
    (tmp_path / "rules" / "limits.py").write_text("TOP_MPS = 0.5\n")
    second = prepared()
    assert first.manifest["campaign_id"] != second.manifest["campaign_id"]
    sent, finders = pickle.dumps(second.oracles), list(sys.meta_path)
    shutil.rmtree(tmp_path / "rules")
    arrived: Oracles = pickle.loads(sent)
    traces = second.spec.open(second.terrain, 0).run(second.plan.generator.sample(3, 0))
    assert [breach.scenario for breach in arrived.apply(second.terrain, traces)] == [0, 1, 2]
    assert sys.meta_path == finders
