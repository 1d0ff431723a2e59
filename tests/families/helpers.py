"""A campaign without Ray, and small files to run."""

import leade_ray
from leade_ray.campaign.prepare import prepare
from leade_ray.campaign.run import budget_of
from leade_ray.campaign.serial import blocks_of
from leade_ray.campaign.settings import load_settings
from leade_ray.storage.folder import Folder
from leade_ray.storage.schemas import SCHEMAS
from leade_ray.storage.store import open_store
from leade_ray.storage.writer import StoreWriter

ROAD = """<OpenDRIVE><header revMajor="1" revMinor="6"/>
<road id="7" length="600" junction="-1"><type s="0" type="rural"><speed max="25" unit="m/s"/></type>
<planView><geometry s="0" x="5000" y="-300" hdg="0" length="600"><line/></geometry></planView>
<lanes><laneSection s="0"><center><lane id="0" type="none"/></center><right>
<lane id="-1" type="driving"><width sOffset="0" a="3.5" b="0" c="0" d="0"/></lane>
<lane id="-2" type="driving"><width sOffset="0" a="3.5" b="0" c="0" d="0"/></lane>
</right></laneSection></lanes></road></OpenDRIVE>"""
POOR_BRAKES = {"max_decel_mps2": 2.0}


class Cruise:
    def reset(self, task):
        pass

    def step(self, observation):
        return leade_ray.Control(0.0, 0.0)


def store_of(campaign):
    folder = Folder(campaign.settings.out)
    with StoreWriter(folder, campaign.manifest, SCHEMAS, campaign.map_path, campaign.other_maps) as writer:
        for tables in blocks_of(campaign, budget_of(campaign)):
            writer.write(tables)
    return open_store(folder.uri)


def run_here(**options):
    return store_of(prepare(load_settings(**options)))


def blocked(lane, obstacle_m, map_name=None):
    """The ego at 15 m/s, with something standing in its lane."""
    return (f"map: {map_name}\n" if map_name else "") + (
        f"ego: {{start: {{position: {lane}->10, speed_mps: 15}}, destination: {lane}->100}}\n"
        f"participants: [{{type: {'obstacle' if map_name else 'car'}, start: {{position: {lane}->{obstacle_m}}}}}]\n"
    )


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
