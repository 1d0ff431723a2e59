"""leade-ray finds the ways in which a self-driving system fails."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `leade --help` waits for neither Ray nor numba.
_HOMES = {
    "Control": "leade_ray.drivers.api",
    "InfrastructureError": "leade_ray.errors",
    "InputError": "leade_ray.errors",
    "Trajectory": "leade_ray.drivers.api",
    "load_map": "leade_ray.roads.load",
    "open_store": "leade_ray.storage.store",
    "run": "leade_ray.campaign.run",
    "simulate": "leade_ray.campaign.single",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'leade_ray' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
