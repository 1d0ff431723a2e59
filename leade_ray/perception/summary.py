"""A perception store's figures: errors and average precision by operator and level, and what guidance found."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.campaign.progress import counted
from leade_ray.perception.settings import KEPT_SHARE, OPERATORS
from leade_ray.perception.tables import FAULTS
from leade_ray.storage.lease import last_beat, seems_alive
from leade_ray.storage.query import plain_rows, streamed
from leade_ray.storage.shards import TRIALS
from leade_ray.storage.store import Store

SCORE_STEPS = 1000  # scores are counted in steps, so that memory does not grow with the frames
COUNTS = ("trials", "failed", "trials_with_errors", "errors", *FAULTS)
GUIDED_ORDER = "guidance NULLS LAST, lottery"
Key = tuple[Any, ...]  # fusion, operator and level, or the first so many of those


def is_perception(store: Store) -> bool:
    return TRIALS in store.tables and store.settings.get("kind") in OPERATORS


def average_precision(hits: Floats, misses: Floats, labels: int) -> float:
    """All-point AP, as in VOC 2010, from the counts of detections at each score, the lowest first."""
    true, every = np.cumsum(hits[::-1])[::-1], np.cumsum((hits + misses)[::-1])[::-1]
    return float(hits @ np.maximum.accumulate(true / np.maximum(every, 1)) / labels)


def rows_of(store: Store, sql: str) -> Iterable[tuple[Any, ...]]:
    with streamed([store], sql) as batches:
        for batch in batches:
            yield from plain_rows(batch)


def progress_of(store: Store) -> dict[str, Any]:
    ((frames, *counts),) = rows_of(store, f"SELECT count(DISTINCT frame), {_COUNTS_SQL} FROM trials")
    beat, planned = last_beat(store.folder), store.manifest["planned_trials"]
    return {
        "store": str(store.folder), "campaign_id": store.campaign_id, "kind": store.settings["kind"],
        "state": "running" if beat and seems_alive(beat) else "complete" if counts[0] == planned else "stopped",
        "detector": store.settings["detector"], "frames": frames, "planned_trials": planned,
    } | dict(zip(COUNTS, counts, strict=True))  # fmt: skip


def one_line(progress: dict[str, Any]) -> str:
    noun = "error" if progress["kind"] == "lidar" else "misleading cooperation error"
    failed = f", {counted(progress['failed'], 'failed trial')}" if progress["failed"] else ""
    return (
        f"{progress['state'].capitalize()}: {progress['trials']:,} of {counted(progress['planned_trials'], 'trial')} "
        f"on {counted(progress['frames'], 'frame')}, {counted(progress['errors'], noun)} in "
        f"{counted(progress['trials_with_errors'], 'trial')}{failed}"
    )


def summary_of(store: Store) -> dict[str, Any]:
    """`totals` has a row for each fusion, `operators` for each operator too, and `levels` for each level too."""
    kind = store.settings["kind"]
    level = "level" if kind == "lidar" else "NULL"  # CooTest's levels are all different
    counts = {
        row[:3]: row[3:]
        for row in rows_of(store, f"SELECT fusion, operator, {level}, {_COUNTS_SQL} FROM trials GROUP BY ALL")
    }
    curves, names = _Curves(store, level), list(OPERATORS[kind])
    keys = sorted(counts, key=lambda key: (key[0], names.index(key[1]), key[2]))

    def rows(depth: int) -> list[dict[str, Any]]:
        groups = defaultdict(list)
        for key in keys:
            groups[key[:depth]].append(key)
        return [
            dict(zip(("fusion", "operator", "level"), start, strict=False))
            | dict(zip(COUNTS, np.sum([counts[key] for key in group], axis=0).tolist(), strict=True))
            | curves.precisions(group)
            for start, group in groups.items()
        ]

    summary = progress_of(store) | {"totals": rows(1), "operators": rows(2)}
    if kind == "lidar":
        return summary | {"levels": rows(3)}
    ((lonely,),) = rows_of(store, "SELECT count(DISTINCT frame) FROM trials WHERE partners = 0")
    return summary | {"selection": selection_of(store), "frames_without_partners": lonely}


def budget_of(store: Store) -> int:
    candidates = store.manifest["planned_trials"] // len(store.settings["fusions"])
    return min(store.settings["budget"] or math.ceil(KEPT_SHARE * candidates), candidates)


def selection_of(store: Store) -> list[dict[str, Any]]:
    """The errors in the trials that guidance keeps, and in as many picked at random."""
    budget, rows = budget_of(store), []
    totals = "SELECT fusion, count(*), sum(errors) FROM trials WHERE status = 'ok' GROUP BY ALL ORDER BY 1"
    for fusion, candidates, errors in list(rows_of(store, totals)):
        guided, random = (kept_trials(store, fusion, order, budget) for order in (GUIDED_ORDER, "lottery"))
        rows.append({
            "fusion": fusion, "candidates": candidates, "budget": len(guided), "guided_errors": sum(guided.values()),
            "random_errors": sum(random.values()), "guided_trials": list(guided),
            "expected_random_errors": round(errors * len(guided) / candidates, 1),
        })  # fmt: skip
    return rows


def kept_trials(store: Store, fusion: str, order: str, budget: int) -> dict[int, int]:
    """Errors by trial id."""
    fusion = fusion.replace("'", "''")
    sql = f"SELECT trial_id, errors FROM trials WHERE status = 'ok' AND fusion = '{fusion}'"
    return dict(rows_of(store, f"{sql} ORDER BY {order} LIMIT {budget:d}"))


_COUNTS_SQL = ", ".join([
    "count(*), count(*) FILTER (status <> 'ok'), count(*) FILTER (errors > 0)",
    *(f"coalesce(sum({name}), 0)" for name in ("errors", *FAULTS)),
])  # fmt: skip


class _Curves:
    """For each key, role and class: the labels, or the hits and misses at each score."""

    def __init__(self, store: Store, level: str) -> None:
        self._labels: dict[Key, int] = defaultdict(int)
        self._counts: dict[Key, Floats] = defaultdict(lambda: np.zeros((4, SCORE_STEPS + 1), np.int32))
        self._roles = ["before", "after"] + ["ego"] * (level == "NULL")
        sql = f"""
            SELECT fusion, operator, {level}, role, class, round(score * {SCORE_STEPS})::INTEGER, count(*),
                count(*) FILTER (hit), count(*) FILTER (NOT hit),
                count(*) FILTER (strict_hit), count(*) FILTER (NOT strict_hit)
            FROM objects GROUP BY ALL
        """
        for row in rows_of(store, sql):
            if row[3] == "label":
                self._labels[*row[:3], row[4]] += row[6]
            else:
                self._counts[row[:5]][:, row[5]] = row[7:]
        # A detector is not marked down for a class that it never reports.
        self._classes = sorted({key[3] for key in self._labels} & {key[4] for key in self._counts})

    def precisions(self, keys: list[Key]) -> dict[str, Any]:
        classes: dict[str, dict[str, float]] = {}
        for name in self._classes:
            if labels := sum(self._labels[*key, name] for key in keys):
                classes[name] = {"labels": labels}
                for role in self._roles:
                    counts: Any = sum(self._counts[*key, role, name] for key in keys)
                    classes[name][f"ap_{role}"] = round(average_precision(counts[0], counts[1], labels), 4)
                    classes[name][f"strict_ap_{role}"] = round(average_precision(counts[2], counts[3], labels), 4)
        means = {
            measure: round(float(np.mean([one[measure] for one in classes.values()])), 4) if classes else None
            for measure in (f"{strictness}ap_{role}" for strictness in ("", "strict_") for role in self._roles)
        }
        return means | {"classes": classes}
