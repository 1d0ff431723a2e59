"""A store's scenarios, as files for other tools."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from leade_ray.analysis.findings import StoreLike, campaign_store, findings
from leade_ray.analysis.rerun import captioned, copy_map
from leade_ray.errors import InputError
from leade_ray.formats.avunit.writer import avunit_text
from leade_ray.formats.openscenario.writer import VERSIONS, openscenario_bytes
from leade_ray.formats.recording import Recording
from leade_ray.formats.scenario_file import write_scenario
from leade_ray.formats.text import write_whole
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.settings import suggest
from leade_ray.storage.manifest import MANIFEST
from leade_ray.storage.recall import recall_traces
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.store import Store

DEFAULT_VERSION = "1.2"
AT_A_TIME = 256
COLUMNS = ["scenario_id", "requirement", "status", "violation", "violation_type", "fault", "reason"]


class Format(NamedTuple):
    suffix: str
    write: Callable[[Recording, Path, str], None]  # the last is OpenSCENARIO's version
    needs_trace: bool = True


def _write_openscenario(run: Recording, path: Path, version: str) -> None:
    write_whole(path, openscenario_bytes(run, version))


def _write_yaml(run: Recording, path: Path, _: str) -> None:
    write_scenario(run.scenario, path, run.map_path, run.title)


def _write_avunit(run: Recording, path: Path, _: str) -> None:
    write_whole(path, avunit_text(run.scripted, run.terrain, run.map_path.name, run.title).encode())


FORMATS = {
    "xosc": Format(".xosc", _write_openscenario),
    "yaml": Format(".yaml", _write_yaml, needs_trace=False),
    "avunit": Format(".avunit", _write_avunit),
}
SPELLINGS = {"openscenario": "xosc", "yml": "yaml"}


class Exported(NamedTuple):
    scenario_id: int
    violation_type: str | None
    path: Path | None  # None if the format needs its trace, and the store has none


def export(
    store: StoreLike, format: str, out: str | os.PathLike[str], ids: Iterable[int] | None = None, *,
    select: str = "best", version: str | None = None,
) -> list[Exported]:  # fmt: skip
    """Without `ids`, `select` takes the `best` example of each type of finding, all `findings`, or `all` scenarios."""
    name = format.strip().lower().removeprefix(".")
    if (name := SPELLINGS.get(name, name)) not in FORMATS:
        raise InputError(f"unknown format {format!r:.60}; {suggest(name, list(FORMATS))}")
    if version is not None and (name != "xosc" or version not in VERSIONS):
        raise InputError(f"the version is OpenSCENARIO's, and one of {', '.join(VERSIONS)}")
    opened, folder, kind = campaign_store(store), Path(out).expanduser(), FORMATS[name]
    vehicle = Vehicle.checked(opened.settings.get("vehicle", {}), f"{opened.folder}/{MANIFEST}: vehicle")
    chosen, exported = sorted(set(_select(opened, select) if ids is None else ids)), []
    if missing := set(chosen) - set(opened.rows(COMMIT_TABLE, chosen, ["scenario_id"])["scenario_id"].to_pylist()):
        raise InputError(f"{opened.folder}: there is no scenario {min(missing)}")
    for number, on_map in opened.by_map(chosen).items():
        view = opened.on_map(number)
        terrain, map_path = Terrain(view.network), copy_map(view, folder)
        for part in (on_map[first : first + AT_A_TIME] for first in range(0, len(on_map), AT_A_TIME)):
            traces = recall_traces(view, terrain, part)
            for index, row in enumerate(view.rows(COMMIT_TABLE, part, COLUMNS).to_pylist()):
                path = None
                if traces.runs["steps"][index] or (not kind.needs_trace and traces.batch.scenes["route_m"][index]):
                    path, title = folder / (_stem(opened, row) + kind.suffix), captioned(_title(opened, row), vehicle)
                    run = Recording(terrain, traces.take([index]), vehicle, row["requirement"], title, map_path)
                    kind.write(run, path, version or DEFAULT_VERSION)
                exported.append(Exported(row["scenario_id"], row["violation_type"], path))
    return sorted(exported)


def _select(store: Store, select: str) -> list[int]:
    if select == "best":
        return [finding.best_id for finding in findings(store)]
    if select not in ("findings", "all"):
        raise InputError(f"select: {suggest(select, ['best', 'findings', 'all'])}")
    wanted = pc.field("fault") == "ego" if select == "findings" else None
    return store.table(COMMIT_TABLE, ["scenario_id"], wanted)["scenario_id"].to_pylist()


def _stem(store: Store, row: dict[str, Any]) -> str:
    """The campaign is in it, so that the exports of two can share a folder."""
    kind = row["violation"] if row["fault"] == "ego" else "scenario"
    return re.sub(r"[^\w-]", "_", f"{kind:.40}-{store.campaign_id[:8]}-{row['scenario_id']}")


def _title(store: Store, row: dict[str, Any]) -> str:
    verdict = (
        f"{row['violation_type']}, fault: {row['fault']}. {row['reason']}" if row["violation"] else "No violation."
    )
    verdict = verdict if row["status"] == "ok" else f"Its status was {row['status']}."
    return f"Scenario {row['scenario_id']} of campaign {store.campaign_id}, from {row['requirement']}.\n{verdict}"
