import math

import numpy as np
import pytest

from leade_ray import open_store
from leade_ray.perception.frames import pose_of
from leade_ray.perception.losses import Loss
from tests.perception.beacons import DETECTORS, write_vehicle

AVERAGING = ["--detector", f"{DETECTORS}:Averaging", "--workers", 0]


@pytest.fixture
def convoy(tmp_path):
    """The ego sees a parked car and one that moves 3 m a frame. Its partner sees both, a third, and the ego."""
    for time in range(3):
        cars = [(110, 205), (100 + 3 * time, 190)]
        write_vehicle(tmp_path / f"coop/scene/641/{2 * time:06d}", pose_of(100, 200), cars)
        write_vehicle(
            tmp_path / f"coop/scene/650/{2 * time:06d}",
            pose_of(120, 210, 0, math.pi / 2),
            [*cars, (130, 220), (100, 200)],
        )
        write_vehicle(tmp_path / f"coop/scene/-1/{2 * time:06d}", pose_of(300, 200), [(305, 200)])
    return tmp_path / "coop"


def totals(column, operator, level):
    sql = f"SELECT fusion, sum({column})::INT FROM trials WHERE (operator, level) = ('{operator}', {level}) GROUP BY 1"
    return dict(zip(*open_store("s").query(sql).to_pydict().values(), strict=True))


def test_each_fault_of_communication_by_hand(leade, convoy):
    operators = ["latency=99,100", "global_loss=0,1", "channel_loss=1", "misalignment=0"]
    words = [word for one in operators for word in ("--operator", one)]
    result = leade("v2x", convoy, "--out", "s", *AVERAGING, *words, "--json").json
    none = {"early": 0, "late": 0, "feature": 0}
    assert totals("labels", "latency", 99) == dict.fromkeys(none, 9)
    assert totals("partners", "latency", 99) == dict.fromkeys(none, 3)  # the roadside unit is out of range
    for harmless in (("latency", 99), ("global_loss", 0), ("misalignment", 0)):
        assert totals("errors + lost + new + displaced", *harmless) == none
    # A frame late, the moving car leaves a ghost, or in a mean falls below the threshold. The first frame has no past.
    assert totals("errors", "latency", 100) == none | {"feature": 2}
    assert totals("new", "latency", 100)["late"] == 2
    for loss in ("global_loss", "channel_loss"):  # only the third car depends on the partner
        assert totals("lost", loss, 1)["late"] == 3 and totals("errors", loss, 1)["late"] == 0
    late = next(row for row in result["operators"] if (row["fusion"], row["operator"]) == ("late", "misalignment"))
    assert (late["ap_after"], late["ap_ego"]) == (1, pytest.approx(2 / 3, abs=1e-4))


def test_guidance_needs_no_labels(leade, convoy):
    for record in convoy.rglob("*.yaml"):
        record.write_text(record.read_text().partition("vehicles")[0])
    words = ["--fusion", "feature", "--operator", "latency=0,100", "--budget", 2, "--json"]
    (kept,) = leade("v2x", convoy, "--out", "s", *AVERAGING, *words).json["selection"]
    assert (kept["candidates"], kept["expected_random_errors"]) == (6, 0.7)
    assert open_store("s").query("SELECT sum(errors) AS n, max(labels) AS m FROM trials").to_pylist() == [
        {"n": 2, "m": None}
    ]


def test_a_campaigns_findings_become_cooperative_tests(leade, campaign):
    result = leade("v2x", campaign, "--frames", 4, "--budget", 5, "--out", "s", "--json").json
    trials = open_store("s").table("trials").to_pylist()
    assert len(trials) == 4 * 7 * 3 and result["errors"] == sum(row["errors"] for row in trials) > 0
    for kept in result["selection"]:
        own = [row for row in trials if row["fusion"] == kept["fusion"]]
        lowest = sorted(own, key=lambda row: (row["guidance"] is None, row["guidance"], row["lottery"]))[:5]
        assert kept["guided_trials"] == [row["trial_id"] for row in lowest]
        assert kept["guided_errors"] == sum(row["errors"] for row in lowest)
    assert all(row["classes"]["car"]["ap_before"] > 0.6 for row in result["totals"])
    again = leade("v2x", campaign, "--frames", 4, "--budget", 1000, "--out", "s", "--json").json
    assert all(kept["guided_errors"] == kept["random_errors"] for kept in again["selection"])


def test_losses_strike_the_stated_share():
    rng = np.random.default_rng(0)
    features = rng.random((20, 50, 50), np.float32)
    is_struck = Loss(False, 0.3).garbled(features, rng) != features
    assert is_struck.mean() == pytest.approx(0.3, abs=0.01) and is_struck.any(axis=(1, 2)).all()
    garbled = Loss(True, 0.3).garbled(features, rng)
    assert sorted((garbled != features).mean(axis=(1, 2)).round(2)) == [0] * 14 + [1] * 6
    assert features.min() <= garbled.min() and garbled.max() <= features.max()
    spots = rng.normal(size=(20_000, 2))
    for by_channel in (False, True):
        assert Loss(by_channel, 0.25).arrives(spots, rng).mean() == pytest.approx(0.75, abs=0.02)


def test_what_cannot_cooperate_is_refused(leade, convoy, kitti):
    assert "one vehicle's frames" in leade("v2x", kitti, "--out", "s").err
    assert (
        "needs encode and decode"
        in leade("v2x", convoy, "--out", "s", "--detector", "geometric", "--fusion", "feature").err
    )
    (convoy / "scene/650/000002.yaml").unlink()
    ran = leade("v2x", convoy, "--out", "s")
    assert ran.code == 2 and "650/000002.yaml: no such file" in ran.err
