"""Runs one scenario file in this process."""

import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from leade_ray.campaign.settings import load_settings
from leade_ray.formats.scenario_file import load_scenario
from leade_ray.rigs.spec import rig_spec
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.trace import Traces
from leade_ray.storage.folder import Folder
from leade_ray.storage.manifest import digest, new_manifest
from leade_ray.storage.schemas import SCHEMAS
from leade_ray.storage.shards import COMMIT_TABLE, shards_in
from leade_ray.storage.tables import Recorder
from leade_ray.storage.writer import StoreWriter


@dataclass(frozen=True)
class Simulation:
    tables: dict[str, pa.Table]  # as a store would hold them
    terrain: Terrain
    traces: Traces
    notes: list[str]  # of what was skipped or changed in reading the file

    @property
    def row(self) -> dict[str, Any]:
        return self.tables[COMMIT_TABLE].to_pylist()[0]


def simulate(
    scenario: str | os.PathLike[str], campaign: str | os.PathLike[str] | None = None, *, ego: str | None = None,
    parameters: Mapping[str, Any] | None = None, **options: Any,
) -> Simulation:  # fmt: skip
    """`campaign` and `options` are as for `run`, except that a campaign file's `out` is not used.

    `ego` and `parameters` are for OpenSCENARIO.
    """
    path, settings = Path(scenario), load_settings(campaign, **options)
    concrete, map_path, notes, terrain = load_scenario(
        path, ego=ego, parameters=parameters, map=settings.map if options.get("map") else None,
        default_map=settings.map if "map" in settings.model_fields_set else None,
    )  # fmt: skip
    spec = rig_spec(settings.driver, settings.driver_options, settings.vehicle)
    batch = to_batch(terrain, [concrete], settings.vehicle, [str(path)])
    identity = {
        "map": terrain.network.digest,
        "scenario": digest(concrete.model_dump_json(exclude={"map"}).encode()),
        "vehicle": settings.vehicle.model_dump(mode="json"),
        "driver": spec.identity(),
    }
    stored = settings.stored() | {"map": str(map_path), "requirements": [], "budget": 1}
    manifest = new_manifest(identity, stored, [])
    manifest |= {"map_name": terrain.network.name, "unhosted": {}}

    with closing(spec.open(terrain, 0)) as rig:
        traces = rig.run(batch)
    tables = Recorder(terrain, [], manifest["campaign_id"], settings.vehicle).record(traces.batch, traces)
    row = tables[COMMIT_TABLE]
    label = pa.array([concrete.requirement or path.stem])
    tables[COMMIT_TABLE] = row.set_column(row.column_names.index("requirement"), "requirement", label)
    if options.get("out") and settings.out:
        with StoreWriter(Folder(settings.out), manifest, SCHEMAS, map_path) as writer:
            if not shards_in(writer.folder, COMMIT_TABLE):
                writer.write(tables)
    return Simulation(tables, terrain, traces, notes)
