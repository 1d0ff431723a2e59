"""`campaign.json`: what a store is, and whether a campaign may continue in it."""

import hashlib
import json
import platform
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import leade_ray
from leade_ray.errors import InputError
from leade_ray.storage.folder import Folder, without_credentials

MANIFEST = "campaign.json"
FORMAT_VERSION = 1
HIDDEN = "(not stored)"
SECRET_KEY = re.compile(
    r"(password|passwd|secret|token|credentials?|authorization|(api|access|secret|private).?key)$", re.I
)
MAX_DIFFERENCES = 4


def new_manifest(identity: dict[str, Any], settings: dict[str, Any], requirements: list[Any]) -> dict[str, Any]:
    """`identity` is all that decides the results; its hash is the campaign's id."""
    identity = _storable(identity)
    libraries = {name: version(name) for name in ("numba", "numpy", "pyarrow", "pymoo", "ray")}
    return {
        "format_version": FORMAT_VERSION,
        "campaign_id": digest(json.dumps(identity, sort_keys=True).encode()),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"leade_ray": leade_ray.__version__, "python": platform.python_version(), **libraries},
        "identity": identity,
        "settings": _storable(settings),
        "requirements": requirements,
    }


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def read_manifest(folder: Folder) -> dict[str, Any] | None:
    data = folder.read(MANIFEST)
    if data is None:
        return None
    try:
        manifest = json.loads(data)
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder}: the store has format version {manifest['format_version']} and this leade-ray reads up to "
                f"{FORMAT_VERSION}; upgrade leade-ray"
            )
        is_whole = {"campaign_id", "identity", "settings", "requirements"} <= manifest.keys() and manifest["tables"]
        if is_whole and all(re.fullmatch(r"\w+", table) for table in manifest["tables"]):
            return manifest
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise InputError(f"{folder}: {MANIFEST} is damaged, or is not from leade-ray")


def write_manifest(folder: Folder, manifest: dict[str, Any]) -> None:
    folder.write(MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False).encode())


def refuse_if_different(folder: Folder, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    # Another release would replay the stored results into a search that never asked for them.
    before, now = (one.get("versions", {}).get("leade_ray") for one in (stored, wanted))
    found = list(_differences(before, now, "leade-ray"))
    if stored["campaign_id"] == wanted["campaign_id"] and not found:
        return
    found += _differences(stored["identity"], wanted["identity"], "")
    if len(found) > MAX_DIFFERENCES:
        found[MAX_DIFFERENCES:] = [f"and {len(found) - MAX_DIFFERENCES} more"]
    raise InputError(f"{folder} holds a different campaign ({'; '.join(found)}); choose another --out")


def _differences(stored: Any, wanted: Any, place: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in {**stored, **wanted}:
            yield from _differences(stored.get(key), wanted.get(key), f"{place}.{key}" if place else key)
    elif json.dumps(stored) != json.dumps(wanted):
        before, now = ("absent" if value is None else f"{value!r:.40}" for value in (stored, wanted))
        yield f"{place} was {before}, now {now}"


def _storable(value: Any, key: str = "") -> Any:
    """Plain JSON without secrets. They stay out of the identity too, so a renewed token continues a campaign."""
    if isinstance(value, dict):
        return {str(name): _storable(item, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item, key) for item in value]
    if value is None or isinstance(value, bool | int | float):
        return value
    return HIDDEN if SECRET_KEY.search(key) else without_credentials(str(value))
