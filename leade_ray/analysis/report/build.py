"""Puts the report together, within its size."""

import base64
import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from leade_ray.analysis.blame import PLANNING, blame_modules
from leade_ray.analysis.commands import rerun_command, stored_driver
from leade_ray.analysis.coverage import RESULTS, coverage, save_coverage
from leade_ray.analysis.findings import Finding, StoreLike, campaign_store, findings
from leade_ray.analysis.report.clips import packed_clips
from leade_ray.analysis.report.look import PAGE, page_path, templates_in
from leade_ray.analysis.report.packing import clipped, fitted, pack
from leade_ray.analysis.report.roads import packed_roads, side_by_side
from leade_ray.analysis.report.summary import Snapshot, spots_of, summary_of
from leade_ray.arrays import Floats
from leade_ray.formats.text import write_whole
from leade_ray.kernel_cache import is_cached
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.roads.terrain import Terrain
from leade_ray.storage.store import Store

MAX_BYTES = 9_900_000
MAX_TEXT_BYTES, MAX_OVERVIEW_BYTES = 2_000_000, 1_500_000
ALL_NOTES_BYTES, NOTE_BYTES = 3_000_000, (4_000, 300_000)  # shared among the types; the least and most for each
SCRIPTS = ("data.js", "view.js", "chart.js", "scene.js", "player.js", "overview.js", "main.js")


@dataclass(frozen=True)
class Report:
    out: Path
    bytes: int
    scenarios: int
    types: int
    animated: int
    requirements: dict[str, int]  # how many have each result


def write_report(
    store: StoreLike, out: Path | str | None = None, *, csv: Path | str | None = None, blame: bool | None = None
) -> Report:
    """`csv` is a file for the requirement matrix. Left out, `blame` is on unless it would have to compile first."""
    opened = campaign_store(store)
    store = Snapshot(opened.folder, opened.manifest)
    out = page_path(store.folder, out)
    matrix, found, summary = coverage(store), findings(store), summary_of(store)
    if csv:
        save_coverage(matrix, Path(csv))
    results = Counter(row.result for row in matrix)
    shown = summary | {"found": found, "results": results, "requirement_count": len(matrix)}
    worst_first = sorted(matrix, key=lambda row: RESULTS.index(row.result))
    text = fitted(lambda count: _text(store, matrix=worst_first[:count], **shown), len(matrix), MAX_TEXT_BYTES)
    blocks, clips = [], []
    if found:
        spots = spots_of(store)
        numbers = sorted({*store.by_map(one.best_id for one in found), *(spot["map"] for spot in spots)})
        origins = side_by_side({number: store.on_map(number).network for number in numbers})
        for spot in spots:
            spot["x"], spot["y"] = ((spot["x"], spot["y"]) - origins[spot["map"]]).tolist()
        maps = [(Terrain(store.on_map(number).network), origin) for number, origin in origins.items()]
        roads = packed_roads(maps, np.array([[spot["x"], spot["y"]] for spot in spots]))
        modules = _modules_to_blame(store, found, blame)
        overview = _packed_overview(store, found, modules, spots, origins[numbers[0]], summary["scenarios"])
        blocks = [_block("roads", roads), _block("overview", overview)]
        clips = _clip_blocks(store, found, origins, MAX_BYTES - len(text.encode()) - sum(map(len, blocks)))
    head, end, foot = text.rpartition("</body>")
    page = "".join([head, *blocks, *clips, end, foot]).encode()
    write_whole(out, page)
    return Report(out, len(page), summary["scenarios"], len(found), len(clips), {one: results[one] for one in RESULTS})


def _modules_to_blame(store: Store, found: list[Finding], blame: bool | None) -> dict[int, str]:
    """Compiling the simulator takes minutes, which nobody expects of a report."""
    if not (is_cached(CompiledRig.__module__) if blame is None else blame):
        return {}
    return {
        key: "planning, since no other module's repair removes it."
        if module == PLANNING
        else f"{module}, since perfect {module} removes it."
        for key, module in blame_modules(store, [one.best_id for one in found]).items()
    }


def _text(store: Store, **shown: Any) -> str:
    """The page without its data. The policy lets it run its own script and load nothing."""
    script = "\n".join((PAGE / name).read_text(encoding="utf-8") for name in SCRIPTS)
    return (
        templates_in(PAGE)
        .get_template("report.html")
        .render(
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            manifest=store.manifest,
            driver=stored_driver(store),
            map_name=_maps_in_words(store),
            command=lambda verb, scenario_id: rerun_command(store, verb, scenario_id),
            **shown,
        )
    )


def _packed_overview(
    store: Store, found: list[Finding], modules: dict[int, str], spots: list[dict[str, Any]], origin: Floats, total: int
) -> str:
    names = {one.label: one.name for one in store.requirements if one.id}
    types = [
        {
            "name": one.violation_type, "sentence": one.sentence, "count": one.count, "first_id": one.first_id,
            "best_id": one.best_id, "reason": clipped(one.reason or "", 1000), "module": modules.get(one.best_id),
            "requirements": [clipped(label, 200) for label in one.requirements],
            "commands": [rerun_command(store, verb, one.best_id) for verb in ("replay", "minimise")],
        }
        for one in found
    ]  # fmt: skip
    numbers = {one.violation_type: number for number, one in enumerate(found)}
    places = [[numbers[spot["type"]], round(spot["x"], 1), round(spot["y"], 1), spot["count"]] for spot in spots]

    def packed(count: int) -> str:
        labels = {label for one in found[:count] for label in one.requirements}
        return pack({
            "types": types[:count],
            "type_count": len(types),
            "spots": [place for place in places if place[0] < count],
            "names": {clipped(label, 200): clipped(names[label], 200) for label in sorted(labels & names.keys())},
            "origin": origin.tolist(),
            "scenarios": total,
        })  # fmt: skip

    return fitted(packed, len(types), MAX_OVERVIEW_BYTES)


def _clip_blocks(store: Store, found: list[Finding], origins: dict[int, Floats], room_bytes: int) -> list[str]:
    """The types' best examples, in order, until the page is full. One that is huge is passed over."""
    note_bytes = int(np.clip(ALL_NOTES_BYTES / max(len(found), 1), *NOTE_BYTES))
    blocks = []
    for key, motion, notes in packed_clips(store, [one.best_id for one in found], origins, note_bytes):
        block = _block(f"clip-{key}", motion) + _block(f"notes-{key}", notes)
        if len(block) <= room_bytes:
            blocks.append(block)
            room_bytes -= len(block)
        elif room_bytes < MAX_BYTES // 100:
            break
    return blocks


def _block(name: str, packed: str) -> str:
    return f'<script type="text/plain" id="data-{name}">{packed}</script>\n'


def _maps_in_words(store: Store) -> str:
    others = store.manifest.get("other_maps")
    return f"{len(others) + 1} maps" if others else store.manifest.get("map_name") or store.network.name
