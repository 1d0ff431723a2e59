"""Compares the searches on held-out maps, and takes `leade` apart on the maps that it was tuned on. Prints Markdown.

    python benchmarks/search.py MAPS_FOLDER [--parts targets long fiss ablation baselines] [--seeds 10]

MAPS_FOLDER holds opendrive/ and apollo/. Runs are serial, in this process, and give the rows that a campaign would.
"""

import argparse
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from leade_ray import data
from leade_ray.analysis.compare_measures import Run, settings_of, summarise
from leade_ray.analysis.compare_statistics import contrast, quantile
from leade_ray.formats.requirements import load_requirements
from leade_ray.rigs.spec import rig_spec
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.search.island import SEARCHERS
from leade_ray.search.leade import Leade
from leade_ray.search.operators import harsh
from leade_ray.search.plan import SearchPlan
from leade_ray.search.searcher import RandomSearch
from leade_ray.search.serial import search, simulated
from leade_ray.search.settings import ALGORITHMS, MECHANISMS, SearchSettings

BUDGET, LONG_BUDGET, FISS_BUDGET, FISS_SEEDS = 3750, 50_000, 1000, 3
HELD_OUT = {"Town10HD": "opendrive/Town10HD.xodr", "san_francisco": "apollo/san_francisco", "town": data.TOWN}
TUNING = {"Town01": "opendrive/Town01.xodr", "Town03": "opendrive/Town03.xodr", "borregas_ave": "apollo/borregas_ave"}
BASELINES = ALGORITHMS[1:]
ABLATIONS: dict[str, dict[str, Any]] = {
    "`leade`": {},
    **{f"without `{name}`": {"without": [name]} for name in MECHANISMS},
    "fixed k = 6": {"elite": 6},
    "no reseeding": {"stagnation": 0},
    "whole first round shared": {"first_generation": 256},
    "harsh seeds alone, no search": {"searcher": "harsh"},
    "`leade-published`": {"algorithm": "leade-published"},
    "`random`": {"algorithm": "random"},
}
ORIGINAL_SIZE = {"window": 16, "offspring": 4}  # populations of four, with some thirty generations or more each


class HarshSampling(RandomSearch):
    def seeds(self, uniform: Any) -> Any:
        return harsh(self.problem, uniform)


@cache
def terrain_of(path: Path) -> Terrain:
    return Terrain(load_map(path))


def run(path: Path, seed: int, budget: int = BUDGET, driver: str = "reference", searcher: str = "", **own: Any) -> Run:
    terrain, vehicle, settings = terrain_of(path), Vehicle(), SearchSettings(**own)
    plan = SearchPlan(terrain, load_requirements([data.LIBRARY]), settings, seed, vehicle)
    found, places, seconds, failed = [], [], [], 0
    with (
        closing(rig_spec(driver, {}, vehicle).open(terrain, 0)) as rig,
        patch.dict(SEARCHERS, leade=HarshSampling if searcher else Leade),
    ):
        for batch, outcomes, search_s in search(plan, partial(simulated, plan, rig), budget):
            rows = np.flatnonzero(outcomes["finding"] >= 0)
            found.append(outcomes[rows])
            places.append(settings_of(terrain.atlas, batch.take(rows), found[-1]))
            seconds.append(search_s / plan.block_size)
            failed += int(np.count_nonzero(outcomes["status"]))
    findings = np.concatenate(found)
    result = Run(
        settings.algorithm, seed, budget, failed, findings["scenario_id"] + 1, findings["finding"],
        np.concatenate(places), np.zeros((1, 2)), float(np.median(seconds)),
    )  # fmt: skip
    print(path.stem, driver, budget, own, searcher, seed, len(result.types), file=sys.stderr, flush=True)
    return result


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        cells = (
            f"{cell:,.1f}".removesuffix(".0").replace("inf", "never") if isinstance(cell, float) else str(cell)
            for cell in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)


def median(values: Iterable[float]) -> float:
    return float(quantile(list(values), 0.5))


def counts(runs: Sequence[Run]) -> list[int]:
    return [len(one.types) for one in runs]


def long_runs(maps: dict[str, Path]) -> dict[str, list[Run]]:
    runs = {name: [run(path, 0, LONG_BUDGET, algorithm=one) for one in ALGORITHMS] for name, path in maps.items()}
    rows = [[name, *counts(group), f"{counts(group)[0] / max(counts(group)[1:]):.2f}x"] for name, group in runs.items()]
    table(f"Types at {LONG_BUDGET:,} scenarios, one seed", ["Map", *ALGORITHMS, "`leade` over the best"], rows)
    return runs


def targets(maps: dict[str, Path], seeds: int, long: dict[str, list[Run]]) -> None:
    details, verdicts = [], []
    for name, path in maps.items():
        runs = {one: [run(path, seed, algorithm=one) for seed in range(seeds)] for one in ALGORITHMS}
        flat = [one for group in runs.values() for one in group]
        known = len(set().union(*(one.types for one in flat + long.get(name, []))))
        figures = {one: item["measures"] for one, item in summarise(flat)["algorithms"].items()}
        for algorithm, measures in figures.items():
            types, middle = measures["types"], {key: value["median"] or np.inf for key, value in measures.items()}
            details.append(
                [name, f"`{algorithm}`", f"{types['median']:g} ({types['min']:g}-{types['max']:g})",
                 middle["coarse_types"], f"{types['median'] / known:.0%}", middle["scenarios_per_violation"],
                 middle["scenarios_to_first"], round(middle["generate_us"])]
            )  # fmt: skip
        best = max(BASELINES, key=lambda one: median(counts(runs[one])))
        ours, theirs = median(counts(runs["leade"])), median(counts(runs[best]))
        test = contrast(counts(runs["leade"]), counts(runs[best]))
        per_violation = [figures[one]["scenarios_per_violation"]["median"] or np.inf for one in ("leade", "mosat")]
        verdicts.append(
            [name, known, f"`{best}`", f"{ours / theirs:.2f}x", f"{test['p']:.1g}", f"{test['a12']:.2f}",
             median(one.scenarios_to(int(np.ceil(theirs))) for one in runs["leade"]),
             f"1/{per_violation[1] / per_violation[0]:.1f}"]
        )  # fmt: skip
    table(
        f"Targets, at {BUDGET:,} scenarios, median of {seeds} seeds",
        ["Map", "Types that any run found", "Best baseline", "Types over its (target 2x)", "p", "A12",
         f"Scenarios to reach its count (target {BUDGET // 4})", "Scenarios per violation over MOSAT's (target 1/5)"],
        verdicts,
    )  # fmt: skip
    table(
        "Each algorithm",
        ["Map", "Algorithm", "Types (range)", "Without class and side", "Share of all types",
         "Scenarios per violation", "Scenarios to the first", "CPU µs to generate one"],
        details,
    )  # fmt: skip


def fiss(path: Path) -> None:
    medians = [
        median(counts([run(path, seed, FISS_BUDGET, "fiss", algorithm=one) for seed in range(FISS_SEEDS)]))
        for one in ALGORITHMS
    ]
    title = f"Types against `fiss` on {path.stem}, at {FISS_BUDGET:,} scenarios, median of {FISS_SEEDS} seeds"
    table(
        title,
        [*ALGORITHMS, "`leade` over the best (target 1.5x)"],
        [[*medians, f"{medians[0] / max(medians[1:]):.2f}x"]],
    )


def variants(title: str, maps: dict[str, Path], seeds: int, settings: dict[str, dict[str, Any]]) -> None:
    def row(label: str) -> list[Any]:
        runs = [[run(path, seed, **settings[label]) for seed in range(seeds)] for path in maps.values()]
        types = np.array([counts(group) for group in runs], float)
        error = np.sqrt(types.var(axis=1, ddof=1).sum() / seeds)
        violations = np.mean([one.violations for group in runs for one in group])
        return [label, *types.mean(axis=1), f"{types.mean(axis=1).sum():.1f} ± {error:.1f}", BUDGET / violations]

    header = ["Variant", *maps, "Sum ± standard error", "Scenarios per violation"]
    table(f"{title}: mean types at {BUDGET:,} scenarios, {seeds} seeds", header, map(row, settings))


def main() -> None:
    parts = ["targets", "long", "fiss", "ablation", "baselines"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("maps", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    held_out, tuning = ({name: options.maps / path for name, path in maps.items()} for maps in (HELD_OUT, TUNING))
    long = long_runs(held_out) if "long" in options.parts else {}
    if "targets" in options.parts:
        targets(held_out, options.seeds, long)
    if "fiss" in options.parts:
        fiss(held_out["Town10HD"])
    if "ablation" in options.parts:
        variants("Ablation", tuning, options.seeds, ABLATIONS)
    if "baselines" in options.parts:
        sizes = {"": {}, ", populations of 4, window 16": ORIGINAL_SIZE}
        sized = {f"`{one}`{label}": {"algorithm": one} | size for one in BASELINES[1:] for label, size in sizes.items()}
        variants("The baselines' settings", tuning, options.seeds, sized)
    print(f"\n{time.process_time() / 60:.0f} CPU minutes.")


if __name__ == "__main__":
    main()
