import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

# An index out of range, or a computed one below zero, would otherwise read or write memory unnoticed.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def leade(monkeypatch, capsys):
    """Runs a command in this process."""
    from leade_ray.cli.app import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["leade", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared_data():
    """Public maps and scenarios, kept beside the checkout and read in place."""
    folder = Path(__file__).absolute().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def make_store(tmp_path_factory):
    """Builds a real store of random scenarios in this process, without Ray. It takes a campaign's settings."""
    from leade_ray.campaign.prepare import prepare
    from leade_ray.campaign.settings import load_settings
    from leade_ray.storage.folder import Folder
    from leade_ray.storage.schemas import SCHEMAS
    from leade_ray.storage.store import open_store
    from leade_ray.storage.writer import StoreWriter

    def make(count, shard_size=100, name="store", edit=lambda tables: tables, **settings):
        campaign = prepare(load_settings(None, **settings))
        batch, recorder = campaign.plan.generator.sample(count, campaign.settings.seed), campaign.recorder()
        folder, rig = Folder(tmp_path_factory.mktemp("runs") / name), campaign.spec.open(campaign.terrain, 0)
        with StoreWriter(folder, campaign.manifest, SCHEMAS, campaign.map_path) as writer:
            for first in range(0, count, shard_size):
                part = batch.take(range(first, min(first + shard_size, count)))
                writer.write(edit(recorder.record(part, rig.run(part))))
        rig.close()
        return open_store(folder.uri)

    return make


@pytest.fixture(scope="session")
def idm_store(make_store):
    """300 scenarios of the default town and library, whose poor brakes give findings of many types. Read only."""
    return make_store(300, driver="idm", vehicle={"actuator_delay_s": 0.6, "max_decel_mps2": 2.0})
