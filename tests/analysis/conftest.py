import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from leade_ray.cli.app import main

LEAD_CAR = """\
name: "<b>lead</b> & ]]> car"
road: straight
ego: follow_lane
participants:
  - {type: obstacle, position: front, behaviours: [stand]}
"""


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def leade(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["leade", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    return run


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
