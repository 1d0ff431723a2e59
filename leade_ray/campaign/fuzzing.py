"""A campaign of the mutants of OpenSCENARIO seeds."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leade_ray.actors.worker import last_line
from leade_ray.campaign.prepare import Campaign, prepare_families
from leade_ray.campaign.settings import CampaignSettings
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.formats.library.files import labelled_files
from leade_ray.formats.library.maps import Maps
from leade_ray.formats.library.variations import read_whole
from leade_ray.formats.mutation.mutants import ENVIRONMENT, Mutants
from leade_ray.formats.openscenario import Files
from leade_ray.rigs.spec import rig_spec
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S
from leade_ray.search.families.drafts import FRAMES
from leade_ray.search.families.fuzzscene import FuzzIsland
from leade_ray.verdict.consistency import Baseline, consistency_oracle
from leade_ray.verdict.custom import Oracles
from leade_ray.verdict.view import Trace, each_trace

WINDOW = 64
BUDGETS = {False: 1000, True: 100}  # for each seed, by whether the rig is slow


@dataclass(frozen=True)
class FailedFrames:
    """Where in the seed's duration a mutant failed: wherever its controls differ, and at its violation."""

    seeds: dict[str | None, Baseline]  # by family
    baselines: dict[str | None, Baseline]  # of the families that are held to their seeds' controls

    def __call__(self, trace: Trace, violation_t_s: float) -> NDArray[np.bool_]:
        failed, frames = [round(violation_t_s * STEPS_PER_S)], np.zeros(FRAMES, bool)
        if baseline := self.baselines.get(trace.requirement):
            failed += np.flatnonzero(np.logical_or(*baseline.failures(trace))).tolist()
        frames[np.minimum(np.array(failed) * FRAMES // len(self.seeds[trace.requirement].along_m), FRAMES - 1)] = True
        return frames


def prepare_fuzzing(settings: CampaignSettings, kinds: Sequence[str], is_guided: bool) -> Campaign:
    """The seeds are `settings.scenarios`. Each is run here first, for the controls that its mutants are held to."""
    spec, maps = rig_spec(settings.driver, settings.driver_options, settings.vehicle), Maps()
    given_map = settings.map if "map" in settings.model_fields_set else None
    oracles = Oracles(settings.oracles)
    families, frames, seed_ids = [], FailedFrames({}, {}), {}
    for number, (label, path, files, reading) in enumerate(_read_seeds(settings, given_map)):
        map_path, terrain = maps.adopt(reading.map_path, reading.terrain)
        batch = to_batch(terrain, [reading.scenario], settings.vehicle, [str(path)])
        with closing(spec.open(terrain, 0)) as rig:
            traces = rig.run(batch)
        if traces.runs["status"][0]:
            raise InfrastructureError(f"{path}: the seed's own run failed: {last_line(traces.details.get(0))}")
        ((_, trace),) = each_trace(terrain, traces, ())
        duration_s = round(len(trace.t_s) * STEP_S)
        own = [Mutants(label, kind, path, files, reading.scenario, map_path, terrain, duration_s) for kind in kinds]
        own[0].seeds = [[0.5] * len(own[0].dimensions)]
        for family in own:
            frames.seeds[family.label] = Baseline.of(trace)
            if family.kind == ENVIRONMENT:
                frames.baselines[family.label], seed_ids[family.label] = frames.seeds[family.label], number
        families += own
    if "window" not in settings.search.model_fields_set:
        settings = settings.model_copy(update={"search": settings.search.model_copy(update={"window": WINDOW})})
    name = "fuzzscene" if is_guided else "random"
    budget = settings.budget or (None if settings.time else BUDGETS[spec.slow] * len(families) // len(kinds))
    search = settings.search.model_copy(update={"algorithm": name})
    settings = settings.model_copy(update={"budget": budget, "search": search})
    oracles = oracles.with_one_more(consistency_oracle(frames.baselines.get))
    campaign = prepare_families(settings, spec, oracles, families, {}, FuzzIsland if is_guided else None)
    campaign.manifest["baselines"] = seed_ids
    return replace(campaign, failed_frames=frames)


def _read_seeds(settings: CampaignSettings, given_map: Path | None) -> list[tuple]:
    seeds = []
    for path in settings.scenarios:
        if path.is_dir():
            raise InputError(f"{path}: a seed is one .xosc file; name each of them")
    for label, path in labelled_files(settings.scenarios).items():
        files = Files()
        seeds.append((label, path, files, read_whole(path, {}, settings.ego, given_map, files)))
    return seeds
