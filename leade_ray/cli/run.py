"""`leade run`."""

import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from leade_ray.campaign.progress import Progress, clock, counted, one_line
from leade_ray.cli.campaign_options import (
    AddressOption,
    CampaignArgument,
    DriverOption,
    EgoOption,
    MapOption,
    OutOption,
    RequirementsOption,
    SeedOption,
    TimeOption,
    WindowOption,
    WorkersOption,
    option,
)
from leade_ray.cli.display import Display
from leade_ray.cli.dry_run import print_dry_run
from leade_ray.cli.output import AsJson, print_json

MAX_UNHOSTED_SHOWN = 10


def run(
    campaign: CampaignArgument = None,
    map: MapOption = None,
    requirements: RequirementsOption = None,
    accept_unread: Annotated[
        bool, option("Run requirements despite words not understood.", None, "--accept-unread")
    ] = False,
    scenarios: Annotated[
        list[Path] | None, option("OpenSCENARIO, AVUnit or YAML files or folders to run instead; may be repeated.")
    ] = None,
    reports: Annotated[list[Path] | None, option("Crash reports to reconstruct and vary; may be repeated.")] = None,
    ego: EgoOption = None,
    variations: Annotated[
        str | None, option("What to do with parameter variation files. Default: full.", "full|search|skip")
    ] = None,
    dry_run: Annotated[
        bool, option("List what would run and what is unsupported, and run nothing.", None, "--dry-run")
    ] = False,
    junit: Annotated[Path | None, option("Write a JUnit case for each file or requirement.", "FILE.xml")] = None,
    driver: DriverOption = None,
    algorithm: Annotated[str | None, option("The search: leade, random...", "NAME")] = None,
    budget: Annotated[int | None, option("Scenarios in all. Default: 20,000, or 500 on a slow rig.", "N")] = None,
    time: TimeOption = None,
    seed: SeedOption = None,
    window: WindowOption = None,
    workers: WorkersOption = None,
    address: AddressOption = None,
    out: OutOption = None,
    keep_traces: Annotated[str | None, option("Whose traces to store. Default: all.", "all|findings")] = None,
    as_json: AsJson = False,
) -> None:
    """Search for the ways in which a driver fails, and store every scenario."""
    options: dict[str, Any] = dict(  # noqa: C408
        map=map, requirements=requirements or None, accept_unread=accept_unread or None, scenarios=scenarios or None,
        reports=reports or None, ego=ego, variations=variations, junit=junit, driver=driver, algorithm=algorithm,
        budget=budget, time=time, seed=seed, search=None if window is None else {"window": window},
        workers=workers, address=address, out=out, keep_traces=keep_traces,
    )  # fmt: skip
    if dry_run:
        return print_dry_run(campaign, options, as_json)
    from leade_ray.campaign.run import run as run_campaign

    display = Display()
    try:
        with redirect_stdout(sys.stderr):  # Ray forwards whatever a driver prints
            run_campaign(campaign, progress=display.show, notice=display.say, **options)
    finally:
        display.clear()
        if display.summary:
            if as_json:
                print_json(asdict(display.summary))
            else:
                _print_summary(display.summary)


def _print_summary(summary: Progress) -> None:
    store = shlex.quote(summary.store)
    took = f" after {clock(summary.elapsed_s)}" if summary.simulated else ""
    print(f"{summary.state.capitalize()}{took}: {one_line(summary)}")
    count = len(summary.unhosted)
    if summary.unhosted:
        if summary.is_of_files:
            print(f"\n{counted(count, 'file')} could not be run:")
        else:
            print(f"\nThe map has no place for {count} of the requirements, which were not tested:")
        for label, reason in list(summary.unhosted.items())[:MAX_UNHOSTED_SHOWN]:
            first = reason.partition("\n")[0]
            print(f"  {first}" if summary.is_of_files and label in first else f"  {label}: {first}")
        if len(summary.unhosted) > MAX_UNHOSTED_SHOWN:
            print(f"  and more: leade status {store} --json lists them all")
    is_unfinished = summary.state in ("interrupted", "time is up")
    going_on = f"To go on, run the same command with --out {store}{'' if is_unfinished else ' and a larger --budget'}. "
    print(f"\n{'' if summary.scenarios == summary.size else going_on}Next:")
    print(f"  leade findings {store}\n  leade report {store}")
    if summary.failed:
        print(f"  leade query {store} \"SELECT scenario_id, status, error FROM scenarios WHERE status <> 'ok'\"")
    print(f'  leade query {store} "SELECT violation, fault, count(*) FROM scenarios GROUP BY ALL"')
