"""On a real Ray."""

import pytest

from leade_ray.actors.launcher import connected
from leade_ray.perception import api
from tests.perception.beacons import DETECTORS, write_sweep
from tests.perception.test_lidar import rows


@pytest.fixture(scope="module", autouse=True)
def _ray():
    with connected("local", cpus=2, show_prints=False):
        yield


def test_workers_give_the_same_rows_as_one_process(campaign, tmp_path):
    for workers in (0, 2):
        api.v2x(campaign, tmp_path / str(workers), frames=5, operators=["rain", "global_loss"], workers=workers)
    assert len(rows(tmp_path / "0")) == 30
    assert rows(tmp_path / "0") == rows(tmp_path / "2")


def test_a_crash_costs_only_its_frame(tmp_path):
    for name, cars in (("a", 1), ("b", 2), ("c", 3)):
        write_sweep(tmp_path / f"frames/{name}.bin", [(10 * car, 5) for car in range(1, cars + 1)])
    options = {"detector": f"{DETECTORS}:Fragile", "detector_options": {"points": 12, "how": "crash"}}
    api.lidar(tmp_path / "frames", tmp_path / "s", operators=["mirror"], **options)
    assert [(row["status"], row["errors"]) for row in rows(tmp_path / "s")] == [
        ("ok", 0),
        ("detector_error", None),
        ("ok", 0),
    ]
