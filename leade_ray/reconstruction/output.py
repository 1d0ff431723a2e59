"""Reconstructs a batch of reports into a folder of records, replays and tests."""

from pathlib import Path
from typing import Any

import numpy as np

from leade_ray.data import TOWN
from leade_ray.formats.reports.defaults import pair_of
from leade_ray.formats.reports.extract import NO_CRASH
from leade_ray.formats.reports.files import RECORDS, REPLAYS, Report, write_record
from leade_ray.formats.reports.record import Record
from leade_ray.formats.scenario_file import write_scenario
from leade_ray.reconstruction.reconstruct import Reconstruction, Reconstructor
from leade_ray.reconstruction.scenes import replay_of
from leade_ray.reconstruction.staging import Staging
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain

_IMPACT_KEYS = ("road", "striker", "victim", "striker_side", "victim_side")


def write_reconstructions(
    reports: list[Report], map_path: Path | None, out: Path, most_sites: int | None, seed: int = 0
) -> list[dict[str, Any]]:
    """Returns what `leade reconstruct --json` prints."""
    reconstructor, results = Reconstructor(Terrain(load_map(map_path or TOWN)), seed=seed), []
    for report in reports:
        result: dict[str, Any] = {
            "file": str(report.file), "row": report.row, "name": report.name, **dict.fromkeys(_IMPACT_KEYS),
            "reconstructed": False, "status": "unreadable", "reason": report.error, "repairs": [], "fitting_sites": 0,
            "sites": [], "record_file": None, "record": None,
        }  # fmt: skip
        if record := report.record:
            path = out / RECORDS / f"{report.name}.yaml"
            write_record(record, path)
            found = reconstructor.reconstruct(record, most_sites)
            result |= _summary(record, found) | {"record_file": str(path)}
            result["sites"] = [
                _write_site(reconstructor, found, staging, map_path, out, f"{report.name}-{number:03}")
                for number, staging in enumerate(found.stagings, 1)
            ]
        results.append(result)
    return results


def _summary(record: Record, found: Reconstruction) -> dict[str, Any]:
    scope = record.out_of_scope.value if record.out_of_scope else None
    status = "reconstructed" if found.stagings else "failed"
    summary = {
        "reconstructed": bool(found.stagings), "reason": found.failure, "repairs": list(found.repairs),
        "status": "no_crash" if scope == NO_CRASH else "out_of_scope" if scope else status,
        "fitting_sites": found.fitting_sites, "record": record.model_dump(mode="json", exclude_none=True),
    }  # fmt: skip
    for impact in found.record.impacts[:1]:
        assert impact.striker_side and impact.victim_side
        values = (record.road.value, impact.striker, impact.victim, impact.striker_side.value, impact.victim_side.value)
        summary |= dict(zip(_IMPACT_KEYS, map(str, values), strict=True))
    return summary


def _differences(record: Record, staging: Staging) -> list[str]:
    """Stated facts that this site could not give."""
    differences = []
    if not record.control.default and staging.site.control != record.control.value:
        differences.append(f"the control is {staging.site.control}, not {record.control.value}")
    for party, way, track in zip(staging.parties, staging.ways, staging.tracks, strict=True):
        if not party.lane.default and way.lane != party.lane.value:
            differences.append(f"{party.id} is in lane {way.lane}, not {party.lane.value}")
        top_mps = track.speed_mps(np.linspace(-staging.crash_s + 0.1, 0, 20)).max()
        if party.speed_mps and top_mps < 0.8 * party.speed_mps.value:
            differences.append(f"{party.id} reaches {top_mps:.1f} m/s, not {party.speed_mps.value:.1f}")
    return differences


def _write_site(
    reconstructor: Reconstructor, found: Reconstruction, staging: Staging, map_path: Path | None, out: Path, name: str
) -> dict[str, Any]:
    striker, victim = pair_of(found.record)
    remarks = [
        f"{striker.id} strikes {victim.id} at {staging.crash_s:g} s.",
        *(f"Repair: {one}." for one in found.repairs),
    ]
    replay, names = out / REPLAYS / f"{name}.yaml", [party.id for party in staging.parties]
    comment = "\n".join([f"The participants are {', '.join(names)}. The ego only looks on.", *remarks])
    write_scenario(replay_of(reconstructor.ground, found.record, staging), replay, map_path, comment)
    tests = {}
    for role, scenario in reconstructor.trials(found, staging).items():
        tests[role] = out / "tests" / f"{name}-as-{role}.yaml"
        others = ", ".join(sorted(set(names) - {role}))
        comment = "\n".join([f"The ego takes the place of {role}, among {others}. In the report:", *remarks])
        write_scenario(scenario, tests[role], map_path, comment)
    return {
        "site": staging.site.name, "crash_s": staging.crash_s, "parties": names, "replay": str(replay),
        "differences": _differences(found.record, staging),
        "speeds_mps": [round(float(track.speed_mps(-0.1)), 1) for track in staging.tracks],
        "tests": {role: str(path) for role, path in tests.items()},
    }  # fmt: skip
