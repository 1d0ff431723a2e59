"""Compares the searches on held-out maps, and takes `leade` apart on the maps that it was tuned on. Prints Markdown.

    python benchmarks/search.py MAPS_FOLDER [--parts targets long ablation ...] [--seeds 10] [--cache FOLDER]

MAPS_FOLDER holds opendrive/ and apollo/. Runs are serial, in this process, and give the rows that a campaign would.
Each is kept in the cache, which is good for one version of the code. The default parts take about 45 CPU-minutes;
`--parts fiss` takes hours unless it is cut down.
"""

import argparse
import hashlib
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, fields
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
from leade_ray.scenario.generator import Generator
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.search.island import SEARCHERS
from leade_ray.search.leade import Leade
from leade_ray.search.plan import SearchPlan
from leade_ray.search.serial import search, simulated
from leade_ray.search.settings import ALGORITHMS, MECHANISMS, SearchSettings

BUDGET, DEFAULT_BUDGET, LONG_BUDGET = 3750, 20_000, 50_000
HELD_OUT = {"Town10HD": "opendrive/Town10HD.xodr", "san_francisco": "apollo/san_francisco", "town": str(data.TOWN)}
TUNING = {"Town01": "opendrive/Town01.xodr", "Town03": "opendrive/Town03.xodr", "borregas_ave": "apollo/borregas_ave"}
BASELINES = ALGORITHMS[1:]
ABLATIONS: dict[str, dict[str, Any]] = {
    "`leade`": {},
    **{f"without `{name}`": {"without": [name]} for name in MECHANISMS},
    "fixed k = 6": {"elite": 6},
    "no reseeding": {"stagnation": 0},
    "whole first round shared": {"first_generation": 256},
    "window 256": {"window": 256},
    "harsh seeds alone": {"algorithm": "harsh"},
    "`leade-published`": {"algorithm": "leade-published"},
    "`random`": {"algorithm": "random"},
}
# These need more generations than BUDGET gives to tell.
SLOW_TO_TELL = ("niches", "bystanders", "site-moves", "class-change", "worsening")
ORIGINAL_SIZE = {"window": 16, "offspring": 4}  # populations of four, with some thirty generations or more each


class HarshSampling(Leade):
    def learn(self, members: Any) -> None:
        pass


@cache
def generator_of(path: Path) -> Generator:
    """Matching the requirements to a large map costs more than a run."""
    requirements = load_requirements([data.LIBRARY])
    return Generator(Terrain(load_map(path)), requirements, Vehicle(), SearchSettings().extra_participants)


def searched(path: Path, seed: int, budget: int, driver: str, algorithm: str, own: dict[str, Any]) -> Run:
    generator, is_harsh = generator_of(path), algorithm == "harsh"
    terrain, vehicle = generator.terrain, Vehicle()
    settings = SearchSettings(algorithm="leade" if is_harsh else algorithm, **own)
    with patch("leade_ray.search.plan.Generator", return_value=generator):
        plan = SearchPlan(terrain, generator.requirements, settings, seed, vehicle)
    found, places, seconds, failed = [], [], [], 0
    with (
        closing(rig_spec(driver, {}, vehicle).open(terrain, 0)) as rig,
        patch.dict(SEARCHERS, leade=HarshSampling if is_harsh else Leade),
    ):
        for batch, outcomes, search_s in search(plan, partial(simulated, plan, rig), budget):
            rows = np.flatnonzero(outcomes["finding"] >= 0)
            found.append(outcomes[rows])
            places.append(settings_of(terrain.atlas, batch.take(rows), found[-1]))
            seconds.append(search_s / plan.block_size)
            failed += int(np.count_nonzero(outcomes["status"]))
    findings = np.concatenate(found)
    return Run(
        algorithm, seed, budget, failed, findings["scenario_id"] + 1, findings["finding"],
        np.concatenate(places), np.zeros((1, 2)), float(np.median(seconds)),
    )  # fmt: skip


@dataclass
class Bench:
    maps: Path
    cache: Path

    def runs(
        self,
        name: str,
        seeds: int,
        algorithm: str = "leade",
        budget: int = BUDGET,
        driver: str = "reference",
        **own: Any,
    ) -> list[Run]:
        runs = []
        for seed in range(seeds):
            job = (seed, budget, driver, algorithm, own)
            file = self.cache / f"{name}-{hashlib.sha256(repr(job).encode()).hexdigest()[:16]}.npz"
            if not file.exists():
                run = searched(self.maps / (HELD_OUT | TUNING)[name], *job)
                np.savez(file.with_suffix(".part.npz"), **{item.name: getattr(run, item.name) for item in fields(run)})
                file.with_suffix(".part.npz").rename(file)
                print(name, *job, len(run.types), file=sys.stderr, flush=True)
            with np.load(file) as kept:
                runs.append(Run(**{key: value if value.ndim else value.item() for key, value in kept.items()}))
        return runs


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


def targets(bench: Bench, seeds: int, with_long: bool) -> None:
    details, verdicts = [], []
    for name in HELD_OUT:
        runs = {one: bench.runs(name, seeds, one) for one in ALGORITHMS}
        flat = [one for group in runs.values() for one in group]
        long = [bench.runs(name, 1, one, LONG_BUDGET)[0] for one in ALGORITHMS if with_long]
        known = len(set().union(*(one.types for one in flat + long)))
        figures = {one: item["measures"] for one, item in summarise(flat)["algorithms"].items()}
        for algorithm, measures in figures.items():
            types, middle = measures["types"], {key: value["median"] for key, value in measures.items()}
            reached = [middle[f"scenarios_{key}"] or np.inf for key in ("per_violation", "to_first", "to_all")]
            details.append(
                [name, f"`{algorithm}`", f"{types['median']:g} ({types['min']:g}-{types['max']:g})",
                 middle["coarse_types"], f"{types['median'] / known:.0%}", *np.round(reached),
                 round(middle["generate_us"])]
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
         "Scenarios per violation", "To the first", "To all its types", "CPU µs to generate one"],
        details,
    )  # fmt: skip


def types_found(
    bench: Bench, maps: Iterable[str], seeds: int, algorithms: Sequence[str] = ALGORITHMS, **job: Any
) -> None:
    def row(name: str) -> list[Any]:
        medians = [median(counts(bench.runs(name, seeds, one, **job))) for one in algorithms]
        best = max(medians[1:])
        return [name, *medians, f"{medians[0] / best:.2f}x" if best else "they found none"]

    header = ["Map", *(f"`{one}`" for one in algorithms), "Over the best"]
    table(f"Types with {job}, median of {seeds} seeds", header, map(row, maps))


def ablation(bench: Bench, seeds: int, budget: int, labels: Iterable[str]) -> None:
    def row(label: str) -> list[Any]:
        runs = [bench.runs(name, seeds, budget=budget, **ABLATIONS[label]) for name in TUNING]
        cells = []
        for values in (list(map(counts, runs)), [[one.violations for one in group] for group in runs]):
            error = np.sqrt(np.var(values, axis=1, ddof=1).sum() / seeds)
            cells.append(f"{np.mean(values, axis=1).sum():.1f} ± {error:.1f}")
        return [label, *cells]

    title = f"Ablation at {budget:,} scenarios: the sum over three maps of the mean of {seeds} seeds, ± standard error"
    table(title, ["Variant", "Types", "Distinct violations"], map(row, labels))


def main() -> None:
    parts = ["targets", "long", "ablation", "long-ablation", "small-window", "idm", "fiss"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("maps", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts[:-1])
    parser.add_argument("--seeds", type=int, default=10, help="For all but the long runs and fiss.")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--fiss-seeds", type=int, default=3)
    parser.add_argument("--fiss-budget", type=int, default=1000)
    parser.add_argument("--fiss-window", type=int, default=SearchSettings().window)
    parser.add_argument("--fiss-algorithms", nargs="+", choices=ALGORITHMS, default=ALGORITHMS)
    options = parser.parse_args()
    bench = Bench(options.maps, options.cache or Path(tempfile.mkdtemp(prefix="leade-search-")))
    bench.cache.mkdir(parents=True, exist_ok=True)
    one_map = partial(types_found, bench, ["Town10HD"])
    actions = {
        "targets": partial(targets, bench, options.seeds, "long" in options.parts),
        "long": partial(types_found, bench, HELD_OUT, 1, budget=LONG_BUDGET),
        "ablation": partial(ablation, bench, options.seeds, BUDGET, ABLATIONS),
        "long-ablation": partial(
            ablation, bench, options.seeds, DEFAULT_BUDGET, ["`leade`", *(f"without `{one}`" for one in SLOW_TO_TELL)]
        ),
        "small-window": partial(one_map, options.seeds, **ORIGINAL_SIZE),
        "idm": partial(one_map, options.seeds, driver="idm", budget=BUDGET),
        "fiss": partial(
            one_map,
            options.fiss_seeds,
            options.fiss_algorithms,
            driver="fiss",
            budget=options.fiss_budget,
            window=options.fiss_window,
        ),
    }
    for part in options.parts:
        actions[part]()
    print(f"\nThe runs are in {bench.cache}")


if __name__ == "__main__":
    main()
