import json
import shutil
import sys
from typing import NamedTuple

import pytest

from leade_ray.cli.app import main
from leade_ray.perception import api


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def leade(monkeypatch, capsys, tmp_path):
    """Runs a command in this process and in an empty folder, where starting Ray fails the test."""
    monkeypatch.setattr("ray.init", lambda **_: pytest.fail("Ray was started"))
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["leade", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def real(shared_data):
    return shared_data / "lidar"


@pytest.fixture(scope="session")
def campaign(idm_store):
    return idm_store.folder.uri


@pytest.fixture(scope="session")
def kitti(tmp_path_factory, campaign):
    """Six rendered frames in KITTI's layout. Read only."""
    folder = tmp_path_factory.mktemp("frames") / "kitti"
    api.render(campaign, folder, frames=6)
    return folder


@pytest.fixture
def own_kitti(kitti, tmp_path):
    return shutil.copytree(kitti, tmp_path / "own") / "training"
