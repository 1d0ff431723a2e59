import pytest

from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.settings import load_settings
from leade_ray.search.serial import search
from leade_ray.storage.folder import Folder
from leade_ray.storage.schemas import SCHEMAS
from leade_ray.storage.tables import outcomes_of
from leade_ray.storage.writer import StoreWriter
from tests.campaign.helpers import MOST, SMALL


@pytest.fixture(scope="session")
def calm(tmp_path_factory):
    """The small campaign's store, made in this process: by none of the code that spreads, supervises or resumes one."""
    campaign, folder = prepare(load_settings(**SMALL)), tmp_path_factory.mktemp("calm")
    rig, recorder = campaign.spec.open(campaign.terrain, 0), campaign.recorder()

    def evaluate(batch):
        writer.write(tables := recorder.record(batch, rig.run(batch)))
        return outcomes_of(tables["scenarios"])

    with StoreWriter(Folder(folder), campaign.manifest, SCHEMAS, campaign.map_path) as writer:
        assert sum(len(block.batch) for block in search(campaign.plan, evaluate, MOST)) == MOST
    return folder
