"""Reads and checks everything that a campaign is given, before Ray starts or a store is touched."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leade_ray.actors.kernels import compiling_alone, is_compiled
from leade_ray.campaign.settings import CampaignSettings
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.spec import RigSpec, rig_spec
from leade_ray.roads.load import load_map, map_file
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.requirement import Requirement
from leade_ray.search.plan import SearchPlan
from leade_ray.storage.manifest import digest, new_manifest
from leade_ray.storage.tables import Recorder
from leade_ray.verdict.custom import Oracles


@dataclass(frozen=True)
class Campaign:
    settings: CampaignSettings
    map_path: Path
    terrain: Terrain
    requirements: list[Requirement]
    spec: RigSpec
    plan: SearchPlan
    manifest: dict[str, Any]
    oracles: Oracles | None = None

    def recorder(self) -> Recorder:
        return Recorder(
            self.terrain,
            self.requirements,
            self.manifest["campaign_id"],
            self.settings.vehicle,
            self.settings.search.needs_feedback,
            self.oracles,
        )


def prepare(settings: CampaignSettings, notice: Callable[[str], None] = lambda _: None) -> Campaign:
    map_path = map_file(settings.map)
    requirements = load_requirements(settings.requirements, settings.accept_unread)
    oracles = Oracles(settings.oracles)
    spec = rig_spec(settings.driver, settings.driver_options, settings.vehicle)
    network = load_map(map_path)
    if not is_compiled(Generator.__module__):
        notice("Compiling the scenario generator, which takes half a minute or so.")
    with compiling_alone(Generator.__module__):
        terrain = Terrain(network)
        plan = SearchPlan(terrain, requirements, settings.search, settings.seed, settings.vehicle)
    texts = {item.label: item.model_dump_json(exclude_defaults=True) for item in requirements}
    identity = {
        "map": terrain.network.digest,
        "requirements": {label: digest(text.encode()) for label, text in texts.items()},
        "order_of_requirements": digest("".join(texts.values()).encode()),
        "vehicle": settings.vehicle.model_dump(mode="json"),
        "driver": spec.identity(),
        "search": settings.search.model_dump(mode="json"),
        "seed": settings.seed,
        **({"oracles": oracles.identity()} if oracles else {}),
    }
    stored_requirements = [item.model_dump(mode="json", exclude_defaults=True) for item in requirements]
    manifest = new_manifest(identity, settings.stored(), stored_requirements)
    manifest |= {"map_name": terrain.network.name, "unhosted": dict(plan.unhosted)}
    return Campaign(settings, map_path, terrain, requirements, spec, plan, manifest, oracles)
