"""Reconstructs a record on a map: solves it site by site, and keeps what the simulator confirms."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from leade_ray.errors import InputError
from leade_ray.formats.reports.record import Record
from leade_ray.reconstruction.ground import Ground, Site
from leade_ray.reconstruction.layouts import Layouts
from leade_ray.reconstruction.repairs import accounts
from leade_ray.reconstruction.scenes import replay_of, roles_in, trial_of
from leade_ray.reconstruction.solver import solve
from leade_ray.reconstruction.staging import Staging
from leade_ray.reconstruction.tracks import as_poses
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.vehicle import Vehicle

PATIENCE, PATIENCE_WITH_REPAIRS = 30, 6  # sites that may fail before an account with no success is given up
AMPLE_RUN_UP_M = 60


@dataclass
class Reconstruction:
    record: Record  # as staged, after any repairs
    repairs: tuple[str, ...] = ()
    stagings: list[Staging] = field(default_factory=list)
    fitting_sites: int = 0
    failure: str | None = None


class Reconstructor:
    def __init__(self, terrain: Terrain, vehicle: Vehicle | None = None, seed: int = 0) -> None:
        self.ground, self._vehicle, self._seed = Ground(terrain), vehicle or Vehicle(), seed
        self._rig = CompiledRig(terrain, Vehicle(max_accel_mps2=0.5), "idm")

    def reconstruct(self, record: Record, most_sites: int | None = None) -> Reconstruction:
        if record.out_of_scope:
            return Reconstruction(record, failure=record.out_of_scope.value)
        fitted = False
        for account, repairs in accounts(record):
            layouts = Layouts(self.ground, account)
            sites = self._fitting(layouts)
            found, fitted = Reconstruction(account, repairs, fitting_sites=len(sites)), fitted or bool(sites)
            for tried, site in enumerate(sites):
                is_hopeless = not found.stagings and tried >= (PATIENCE_WITH_REPAIRS if repairs else PATIENCE)
                if is_hopeless or len(found.stagings) == most_sites:
                    break
                staging = solve(layouts, site, np.random.default_rng([self._seed, zlib.crc32(site.name.encode())]))
                if staging and self._replays(account, staging):
                    found.stagings.append(staging)
            if found.stagings:
                return found
        cause = "the actions give the reported contact at no site tried" if fitted else "no site has the lanes it needs"
        return Reconstruction(record, failure=f"{cause} on {self.ground.terrain.network.name}")

    def trials(self, found: Reconstruction, staging: Staging) -> dict[str, Scenario]:
        """By party. One is left out if our vehicle has no route to its goal, or does not fit in its place."""
        trials = {}
        for role in roles_in(staging):
            scenario = trial_of(self.ground, found.record, staging, role)
            try:
                to_batch(self.ground.terrain, [scenario], self._vehicle)
            except InputError:
                continue
            trials[role] = scenario
        return trials

    def _fitting(self, layouts: Layouts) -> list[Site]:
        """Those with room to gather speed and the reported control come first, scattered over the map."""
        record, ranked = layouts.record, []
        for site in self.ground.sites(record.road.value):
            for ways in layouts.at(site)[:1]:
                run_up_m = min(len(self.ground.walk(way.point, "backward", AMPLE_RUN_UP_M)) for way in ways)
                is_unlike = not record.control.default and site.control != record.control.value
                scatter = zlib.crc32(f"{self._seed} {site.name}".encode())
                ranked.append(((is_unlike - run_up_m // (AMPLE_RUN_UP_M // 2), scatter), site))
        return [site for _, site in sorted(ranked, key=lambda one: one[0])]

    def _replays(self, record: Record, staging: Staging) -> bool:
        try:
            batch = to_batch(self.ground.terrain, [replay_of(self.ground, record, staging)], Vehicle())
        except InputError:  # the map is so small that the onlooker is in the way
            return False
        motion = self._rig.run(batch).motion
        x_m, y_m, heading_rad = (column.reshape(len(staging.parties) + 1, -1)[1:] for column in motion[:3])
        return staging.gives(record.impacts[0], as_poses(x_m + 1j * y_m, heading_rad))
