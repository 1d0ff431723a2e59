"""`leade fuzz`."""

import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.campaign.progress import counted, one_line
from leade_ray.cli.campaign_options import (
    AddressOption,
    DriverOption,
    EgoOption,
    OutOption,
    SeedOption,
    TimeOption,
    WorkersOption,
    option,
)
from leade_ray.cli.display import Display
from leade_ray.cli.output import AsJson, print_json, print_table


def fuzz(
    seeds: Annotated[list[Path], typer.Argument(help="OpenSCENARIO files.", metavar="SEED.xosc...")],
    mutants: Annotated[str, option("Which to make. Default: all.", "all|environment|behaviour")] = "all",
    algorithm: Annotated[str, option("Default: fuzzscene.", "fuzzscene|random")] = "fuzzscene",
    driver: DriverOption = None,
    campaign: Annotated[Path | None, option("A campaign file, for its driver, vehicle, oracles and rigs.")] = None,
    ego: EgoOption = None,
    map: Annotated[Path | None, option("Default: the map that each seed names.")] = None,
    budget: Annotated[int | None, option("Runs in all. Default: 1,000 a seed, or 100 on a slow rig.", "N")] = None,
    time: TimeOption = None,
    seed: SeedOption = None,
    window: Annotated[int | None, option("Mutants in flight. More rigs need more. Default: 64.", "N")] = None,
    workers: WorkersOption = None,
    address: AddressOption = None,
    out: OutOption = None,
    keep: Annotated[int, option("Failing mutants to save, of each seed and type. Default: 100.", "N")] = 100,
    as_json: AsJson = False,
) -> None:
    """Mutate OpenSCENARIO files, and save the mutants that the driver fails."""
    from leade_ray.analysis.fuzz import MUTANTS, RETRAINING
    from leade_ray.analysis.fuzz import fuzz as run_fuzzer

    display = Display()
    try:
        with redirect_stdout(sys.stderr):  # a driver may print
            result = run_fuzzer(
                seeds, campaign, mutants=mutants, algorithm=algorithm, keep=keep, progress=display.show,
                notice=display.say, driver=driver, ego=ego, map=map, budget=budget, time=time, seed=seed,
                search=None if window is None else {"window": window}, workers=workers, address=address, out=out,
            )  # fmt: skip
    finally:
        display.clear()
    summary, store = display.summary, str(result.store.folder)
    assert summary
    if as_json:
        return print_json(asdict(summary) | {name: value for name, value in vars(result).items() if name != "store"})
    print(f"{summary.state.capitalize()}: {one_line(summary)}")
    for label, name in result.seed_findings.items():
        print(f"{label} fails as it is, with {name}. Its mutants of that type are not listed or saved.")
    if result.failing:
        print()
        print_table(("mutants", "type"), [(f"{count:,}", name) for name, count in result.types.items()])
        print(f"\nSaved {counted(len(result.saved), 'mutant')} in {store}/{MUTANTS}, and their steps in {RETRAINING}.")
    print(f"\nNext:\n  leade findings {shlex.quote(store)}\n  leade report {shlex.quote(store)}")
