import shutil

import pytest

from leade_ray.perception import api


@pytest.fixture
def leade(leade, monkeypatch, tmp_path):
    """In an empty folder, where starting Ray fails the test."""
    monkeypatch.setattr("ray.init", lambda **_: pytest.fail("Ray was started"))
    monkeypatch.chdir(tmp_path)
    return leade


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
