"""Reads and checks everything that a campaign is given, before Ray starts or a store is touched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from leade_ray.actors.families import Bench, FamilyJob
from leade_ray.actors.kernels import Step, compiling_aside, on_compiling
from leade_ray.actors.rigs import RigJob, warm_ups
from leade_ray.campaign.settings import CampaignSettings
from leade_ray.campaign.sources import gather
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.spec import RigSpec, rig_spec
from leade_ray.roads.load import load_map, map_file
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.family import Family
from leade_ray.scenario.requirement import Requirement
from leade_ray.search.families.plan import FamilyIsland, FamilyPlan
from leade_ray.search.plan import SearchPlan
from leade_ray.storage.folder import Folder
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
    plan: Any  # a SearchPlan, or a FamilyPlan if there are families
    manifest: dict[str, Any]
    oracles: Oracles | None = None
    families: Sequence[Family] = ()
    failed_frames: Any = None  # when fuzzing

    @property
    def other_maps(self) -> dict[str, Path]:
        """Those after the first, by their names in the store."""
        kept = zip(self.manifest.get("families", ()), self.families, strict=True)
        return {self.manifest["other_maps"][one["map"] - 1]["map"]: its.map_path for one, its in kept if one["map"]}

    def job(self, folder: Folder) -> RigJob:
        shared = self.spec, self.terrain, self.recorder(), folder, self.settings.keep_traces == "all"
        return FamilyJob(*shared, bench=self.bench()) if self.families else RigJob(*shared)

    def bench(self) -> Bench:
        return Bench(self.families, self.spec, self.manifest["campaign_id"], self.oracles, self.failed_frames)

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
    announce = cache(lambda: notice("Compiling, which takes up to a minute. Later runs start at once."))
    if settings.scenarios or settings.reports:
        oracles = Oracles(settings.oracles)
        spec = rig_spec(settings.driver, settings.driver_options, settings.vehicle)
        with on_compiling(announce):
            sources = gather(settings)
        families = sources.in_order()
        with _compiling_rig(settings, spec, families[0].terrain, announce):
            return prepare_families(settings, spec, oracles, families, sources.unread)
    map_path = map_file(settings.map)
    requirements = load_requirements(settings.requirements, settings.accept_unread)
    oracles = Oracles(settings.oracles)
    spec = rig_spec(settings.driver, settings.driver_options, settings.vehicle)
    network = load_map(map_path)
    with on_compiling(announce):
        terrain = Terrain(network)
    with _compiling_rig(settings, spec, terrain, announce), on_compiling(announce):
        plan = SearchPlan(terrain, requirements, settings.search, settings.seed, settings.vehicle)
    texts = {item.label: item.model_dump_json(exclude_defaults=True) for item in requirements}
    tested = {
        "map": terrain.network.digest,
        "requirements": {label: digest(text.encode()) for label, text in texts.items()},
        "order_of_requirements": digest("".join(texts.values()).encode()),
    }
    stored_requirements = [item.model_dump(mode="json", exclude_defaults=True) for item in requirements]
    manifest = new_manifest(tested | _identity(settings, spec, oracles), settings.stored(), stored_requirements)
    manifest |= {"map_name": terrain.network.name, "unhosted": dict(plan.unhosted)}
    return Campaign(settings, map_path, terrain, requirements, spec, plan, manifest, oracles)


def prepare_families(
    settings: CampaignSettings, spec: RigSpec, oracles: Oracles, families: Sequence[Family], unread: dict[str, str],
    island: type[FamilyIsland] | None = None,
) -> Campaign:  # fmt: skip
    plan, first = FamilyPlan(families, settings.search, settings.seed, island), families[0]
    paths = {family.terrain: family.map_path for family in families}
    numbers = {terrain: number for number, terrain in enumerate(paths)}
    tested = {
        "map": first.terrain.network.digest,
        "scenarios": {one.label: f"{one.digest} on {one.terrain.network.digest[:16]}" for one in families},
    }
    stored = settings.stored() | {"map": str(first.map_path), "requirements": []}
    manifest = new_manifest(tested | _identity(settings, spec, oracles), stored, []) | {
        "map_name": first.terrain.network.name,
        "other_maps": [
            {"map": f"map/{numbers[terrain]}-{path.name}", "map_name": terrain.network.name}
            for terrain, path in list(paths.items())[1:]
        ],
        "families": [
            {"label": one.label, "file": one.file or one.label, "map": numbers[one.terrain]}
            | {"dimensions": [dimension.name for dimension in one.dimensions]}
            for one in families
        ],
        "size": plan.size,
        "unhosted": unread,
    }
    return Campaign(settings, paths[first.terrain], first.terrain, [], spec, plan, manifest, oracles, families)


def _compiling_rig(settings: CampaignSettings, spec: RigSpec, terrain: Terrain, announce: Step) -> Any:
    recorder = Recorder(terrain, [], "", settings.vehicle, settings.search.needs_feedback)
    return compiling_aside(warm_ups(spec, terrain, recorder), announce)


def _identity(settings: CampaignSettings, spec: RigSpec, oracles: Oracles) -> dict[str, Any]:
    return {
        "vehicle": settings.vehicle.model_dump(mode="json"),
        "driver": spec.identity(),
        "search": settings.search.model_dump(mode="json"),
        "seed": settings.seed,
        **({"oracles": oracles.identity()} if oracles else {}),
    }
