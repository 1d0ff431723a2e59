from pathlib import Path

import pytest

LEAD_CAR = """\
name: "<b>lead</b> & ]]> car"
road: straight
ego: follow_lane
participants:
  - {type: obstacle, position: front, behaviours: [stand]}
"""


@pytest.fixture(scope="session")
def drivers():
    return Path(__file__).with_name("drivers.py")


@pytest.fixture(scope="session")
def obstacle_ahead(tmp_path_factory):
    path = tmp_path_factory.mktemp("requirements") / "obstacle.yaml"
    path.write_text(LEAD_CAR)
    return {"requirements": path, "search": {"extra_participants": 0}}


@pytest.fixture(scope="session")
def blind_store(make_store, drivers, obstacle_ahead):
    """A Python driver that runs into the obstacle ahead."""
    return make_store(
        6, name="a & <b>", driver=f"{drivers}:Blind", driver_options={"accel_mps2": 0.25}, **obstacle_ahead
    )
