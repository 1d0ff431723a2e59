"""`leade compare`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from leade_ray.cli.campaign_options import (
    AddressOption,
    CampaignArgument,
    DriverOption,
    MapOption,
    RequirementsOption,
    WindowOption,
    WorkersOption,
    option,
)
from leade_ray.cli.output import AsJson, print_json, print_table

TESTED = ("types", "scenarios_per_violation")


def compare(
    campaign: CampaignArgument = None,
    algorithms: Annotated[
        list[str] | None,
        option("May be repeated; the others are tested against the first. Default: all.", "NAME", "--algorithm"),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs of each algorithm.", metavar="N")] = 10,
    seed: Annotated[int | None, option("The first seed. Default: 0.", "N")] = None,
    budget: Annotated[int | None, option("Scenarios in each run. Default: 3,750.", "N")] = None,
    time: Annotated[str | None, option("Give each run this long instead, such as 90s or 2h.", "DURATION")] = None,
    map: MapOption = None,
    requirements: RequirementsOption = None,
    driver: DriverOption = None,
    window: WindowOption = None,
    workers: WorkersOption = None,
    address: AddressOption = None,
    out: Annotated[
        str | None, option("A folder for the stores and results; a rerun continues it. Default: runs/compare.", "DIR")
    ] = None,
    keep_traces: Annotated[str | None, option("Whose traces to store. Default: findings.", "all|findings")] = None,
    as_json: AsJson = False,
) -> None:
    """Run search algorithms over several seeds, and compare what they find."""
    from leade_ray.analysis.compare import compare as run_comparison

    with redirect_stdout(sys.stderr):  # Ray forwards whatever a driver prints
        result = run_comparison(
            campaign, algorithms=algorithms or (), seeds=seeds, notice=print,
            seed=seed, budget=budget, time=time, map=map, requirements=requirements or None, driver=driver,
            search=None if window is None else {"window": window},
            workers=workers, address=address, out=out, keep_traces=keep_traces,
        )  # fmt: skip
    print_json(result) if as_json else _print_tables(result)


def _print_tables(result: dict[str, Any]) -> None:
    from leade_ray.analysis.compare_measures import MEASURES

    algorithms, reference = result["algorithms"], result["reference"]
    print(f"Median (quartiles) over the seeds. All runs together found {result['all_types']} ego-fault types.\n")
    print_table(
        ["", *algorithms],
        [[label, *(_spread(item["measures"][key]) for item in algorithms.values())] for key, label in MEASURES.items()],
    )
    if others := {name: item["tests"] for name, item in algorithms.items() if name != reference}:
        print(f"\nMann-Whitney p, and A12: the chance that a run of {reference} has the larger value.\n")
        cell = "p {p:.2g}, A12 {a12:.2f}".format
        print_table(
            ["", *others], [[MEASURES[key], *(cell(**tests[key]) for tests in others.values())] for key in TESTED]
        )
    print(f"\nPlot: {result['plot']}\nEvery figure: {result['file']}")


def _spread(values: dict[str, float | None]) -> str:
    low, median, high = (_number(values[name]) for name in ("q1", "median", "q3"))
    return median if low == high else f"{median} ({low}-{high})"


def _number(value: float | None) -> str:
    return "never" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
