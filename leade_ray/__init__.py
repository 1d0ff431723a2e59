"""leade-ray finds the ways in which a self-driving system fails."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that `leade --help` waits for neither Ray nor numba.
_HOMES = {
    "Control": "leade_ray.drivers.api",
    "InfrastructureError": "leade_ray.errors",
    "InputError": "leade_ray.errors",
    "Trace": "leade_ray.verdict.view",
    "Trajectory": "leade_ray.drivers.api",
    "Violation": "leade_ray.verdict.view",
    "blame_module": "leade_ray.analysis.blame",
    "export": "leade_ray.analysis.export",
    "findings": "leade_ray.analysis.findings",
    "fuzz": "leade_ray.analysis.fuzz",
    "judge": "leade_ray.analysis.rejudge",
    "lidar": "leade_ray.perception.api",
    "load_map": "leade_ray.roads.load",
    "minimise": "leade_ray.analysis.minimise",
    "open_store": "leade_ray.storage.store",
    "regress": "leade_ray.analysis.regress",
    "replay": "leade_ray.analysis.replay",
    "retrain": "leade_ray.perception.learning",
    "run": "leade_ray.campaign.run",
    "simulate": "leade_ray.campaign.single",
    "triage": "leade_ray.analysis.known",
    "v2x": "leade_ray.perception.api",
    "write_report": "leade_ray.analysis.report.build",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'leade_ray' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
