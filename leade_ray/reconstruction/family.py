"""A crash report as families of scenarios for a campaign: one for each party whose place the driver can take."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.formats.reports.files import read_reports
from leade_ray.reconstruction.reconstruct import Reconstruction, Reconstructor
from leade_ray.reconstruction.scenes import Twist, trial_of
from leade_ray.reconstruction.staging import Staging
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.family import Dimension, Family, digest_of
from leade_ray.scenario.vehicle import Vehicle

MOST_SITES, SITES_IN_ALL = 8, 800  # every rig holds them all
# The reconstruction's value, and how far the search may depart from it either way.
_SWINGS = {"ego_pace": (1.0, 0.6), "severity": (0.5, 0.5), "signal_shift_s": (0.0, 6.0)}
_PARTY_SWINGS = {"pace": (1.0, 0.3), "surge": (0.0, 0.15)}


class ReportFamily(Family):
    """Its seeds are the reconstructions themselves, one at each site."""

    def __init__(
        self,
        label: str,
        reconstructor: Reconstructor,
        found: Reconstruction,
        stagings: list[Staging],
        role: str,
        map_path: Path,
    ) -> None:
        self.label, self.map_path, self.terrain = label, map_path, reconstructor.ground.terrain
        self._ground, self._record, self._stagings, self._role = reconstructor.ground, found.record, stagings, role
        self._others = sorted(party.id for party in found.record.parties if party.id != role)
        self._swings = _SWINGS | {
            f"{one}_{name}": swing for one in self._others for name, swing in _PARTY_SWINGS.items()
        }
        self.dimensions = [Dimension("site", categorical=True, levels=len(stagings)), *map(Dimension, self._swings)]
        self.seeds = np.full((len(stagings), len(self.dimensions)), 0.5)
        self.seeds[:, 0] = (np.arange(len(stagings)) + 0.5) / len(stagings)
        self.notes = found.repairs
        self.digest = digest_of(*(self.scenario(seed).model_dump_json() for seed in self.seeds))

    def scenario(self, genome: Floats) -> Scenario:
        staging = self._stagings[self.dimensions[0].level(genome[0])]
        values = {
            name: round(middle + (2 * float(gene) - 1) * reach, 3)
            for gene, (name, (middle, reach)) in zip(genome[1:], self._swings.items(), strict=True)
        }
        paces = {one: (values[f"{one}_pace"], values[f"{one}_surge"]) for one in self._others}
        twist = Twist(values["ego_pace"], values["severity"], values["signal_shift_s"], paces)
        scenario = trial_of(self._ground, self._record, staging, self._role, twist)
        return scenario.model_copy(update={"parameters": {"site": staging.site.name, **values}})


def report_families(
    paths: Iterable[Path], map_path: Path, terrain: Terrain, vehicle: Vehicle
) -> tuple[list[Family], dict[str, str]]:
    """The families, and why each other report has none."""
    reports, reconstructor = read_reports(paths), Reconstructor(terrain, vehicle)
    families: list[Family] = []
    left_out = {}
    for report in reports:
        if report.record is None:
            left_out[report.name] = str(report.error)
            continue
        found = reconstructor.reconstruct(report.record, min(max(SITES_IN_ALL // len(reports), 1), MOST_SITES))
        by_role: dict[str, list[Staging]] = {}
        for staging in found.stagings:
            for role in reconstructor.trials(found, staging):
                by_role.setdefault(role, []).append(staging)
        for role, stagings in sorted(by_role.items()):
            families.append(ReportFamily(f"{report.name} as {role}", reconstructor, found, stagings, role, map_path))
        if not by_role:
            left_out[report.name] = f"{report.file}: {found.failure or 'the driver can take the place of no party'}"
    return families, left_out
