"""`leade regress`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.cli import rerun_options as shared
from leade_ray.cli.output import AsJson, print_json
from leade_ray.cli.store_argument import StoresArgument


def regress(
    stores: StoresArgument,
    driver: shared.DriverOption = None,
    driver_option: shared.DriverOptions = None,
    oracle: shared.OracleOption = None,
    campaign: shared.CampaignOption = None,
    examples: Annotated[int, typer.Option(metavar="N", help="Scenarios of each type from each store.")] = 3,
    repeat: Annotated[int, typer.Option(metavar="N", help="Runs of each of them.")] = 2,
    variants: Annotated[int, typer.Option(metavar="N", help="Nearby scenarios for each of them.")] = 8,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML, one test for each type.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save a failing scenario of each type.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rerun findings against another driver or build; exits with 1 unless all are fixed."""
    from leade_ray.analysis import regress as analysis

    setup = shared.setup(driver, driver_option, oracle, campaign)
    try:
        done = analysis.regress(
            stores, examples=examples, repeat=repeat, variants=variants, junit=junit, out=out, progress=_show, **setup
        )
    finally:
        _show("")
    if as_json:
        print_json(done.as_json())
    else:
        for case in done.cases:
            print(f"{case.state:<8}{case.violation_type}: {case.summary}")
            for failure in case.failures[:1]:
                print(f"        {failure}")
        counts = ", ".join(f"{count} {state}" for state, count in done.counts.items())
        print(f"{counts}." if done.cases else "There are no findings to rerun.")
    if not done.passed:
        raise typer.Exit(1)


def _show(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text[-70:]}", end="", file=sys.stderr, flush=True)
