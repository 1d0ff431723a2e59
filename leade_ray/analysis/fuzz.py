"""Fuzzes OpenSCENARIO seeds, and saves the mutants that fail."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc
from lxml import etree

from leade_ray.analysis.retraining import retraining_table
from leade_ray.campaign.fuzzing import prepare_fuzzing
from leade_ray.campaign.prepare import Campaign
from leade_ray.campaign.progress import Progress
from leade_ray.campaign.run import LOG, run_prepared
from leade_ray.campaign.settings import load_settings
from leade_ray.errors import InputError
from leade_ray.formats.mutation.mutants import KINDS, Mutants
from leade_ray.formats.openscenario.files import beside
from leade_ray.formats.text import read_bytes
from leade_ray.settings import suggest
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.store import Store

MUTANTS, RETRAINING = "mutants", "retraining.parquet"


@dataclass(frozen=True)
class Fuzzing:
    store: Store
    failing: int  # mutants whose finding is not their seed's own
    types: dict[str, int]  # how many of them have each type
    seed_findings: dict[str, str]  # of the seeds that fail as they are
    saved: list[str]  # paths in the store


def fuzz(
    seeds: str | os.PathLike[str] | Sequence[str | os.PathLike[str]], campaign: str | os.PathLike[str] | None = None, *,
    mutants: str = "all", algorithm: str = "fuzzscene", keep: int = 100,
    progress: Callable[[Progress], object] = lambda _: None, notice: Callable[[str], None] = LOG.warning,
    **options: Any,
) -> Fuzzing:  # fmt: skip
    """`keep` mutants of each seed and type are saved. The other arguments are those of `run`."""
    mutants, algorithm = mutants.strip().lower().replace("behavior", "behaviour"), algorithm.strip().lower()
    for name, value, known in (
        ("mutants", mutants, ["all", *KINDS]),
        ("algorithm", algorithm, ["fuzzscene", "random"]),
    ):
        if value not in known:
            raise InputError(f"{name}: unknown value {value!r:.40}; {suggest(value, known)}")
    if keep < 0 or not seeds:
        raise InputError("keep cannot be negative" if seeds else "name at least one seed")
    settings = load_settings(campaign, scenarios=seeds, **options)
    prepared = prepare_fuzzing(settings, KINDS if mutants == "all" else [mutants], algorithm == "fuzzscene")
    return save_failures(prepared, run_prepared(prepared, progress, notice), keep)


def save_failures(campaign: Campaign, store: Store, keep: int) -> Fuzzing:
    families: dict[str, Any] = {family.label: family for family in campaign.families}
    columns = ["scenario_id", "requirement", "violation_type", "parameters"]
    rows = store.table(COMMIT_TABLE, columns, pc.field("fault") == "ego").sort_by("scenario_id").to_pylist()
    own = {families[row["requirement"]].file: row["violation_type"] for row in rows if not row["parameters"]}
    counts, saved = Counter[tuple[str, str]](), {}
    store.folder.make(MUTANTS)
    for row in rows:
        family, name = families[row["requirement"]], row["violation_type"]
        if name != own.get(family.file):
            counts[family.file, name] += 1
            if counts[family.file, name] <= keep:
                saved[row["scenario_id"]] = _save(store, family, row["scenario_id"], json.loads(row["parameters"]))
    store.folder.write(RETRAINING, retraining_table(campaign, store, saved))
    types = sum((Counter({name: count}) for (_, name), count in counts.items()), Counter[str]())
    return Fuzzing(store, types.total(), dict(types.most_common()), own, list(saved.values()))


def _save(store: Store, family: Mutants, scenario_id: int, changes: dict[str, Any]) -> str:
    """It names the store's own copies of the map and the catalogs, so that the store can be moved."""
    name = f"{MUTANTS}/{scenario_id}-{re.sub(r'[^A-Za-z0-9_.-]', '_', family.path.stem):.150}.xosc"
    if store.folder.exists(name):
        return name
    root = family.tree(changes)
    for logic in root.iterfind("RoadNetwork/LogicFile"):
        logic.set("filepath", f"../{store.on_map(store.map_number(family.label)).manifest['map']}")
    for number, directory in enumerate(root.iterfind("CatalogLocations/*/Directory")):
        folder = beside(family.path, family.seed.node(directory).text("path"))
        directory.set("path", copies := f"catalogs/{family.digest}-{number}")
        store.folder.make(f"{MUTANTS}/{copies}")
        for catalog in family.files.catalogs_in(folder):
            if not store.folder.exists(copy := f"{MUTANTS}/{copies}/{catalog.name}"):
                store.folder.write(copy, read_bytes(catalog))
    remark = f" Mutant {scenario_id} of {family.path.name}: {json.dumps(changes)} "
    root.insert(0, etree.Comment(re.sub("-(?=-)|[^ -~]", "_", remark)))
    etree.indent(root)
    store.folder.write(name, etree.tostring(root, xml_declaration=True, encoding="UTF-8"))
    return name
