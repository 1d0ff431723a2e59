"""`leade run`."""

import math
import os
import shlex
import shutil
import sys
import time
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from leade_ray.campaign.progress import Progress, clock, counted, one_line
from leade_ray.cli.dry_run import print_dry_run
from leade_ray.cli.output import AsJson, print_json

PLAIN_LINE_S = 10.0
MAX_UNHOSTED_SHOWN = 10


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def run(
    campaign: Annotated[Path | None, typer.Argument(help="A campaign file. Options override it.")] = None,
    map: Annotated[Path | None, option("OpenDRIVE or Apollo map. Default: our own town.")] = None,
    requirements: Annotated[list[Path] | None, option("File or folder; may be repeated. Default: our library.")] = None,
    accept_unread: Annotated[
        bool, option("Run requirements despite words not understood.", None, "--accept-unread")
    ] = False,
    scenarios: Annotated[
        list[Path] | None, option("OpenSCENARIO, AVUnit or YAML files or folders to run instead; may be repeated.")
    ] = None,
    reports: Annotated[list[Path] | None, option("Crash reports to reconstruct and vary; may be repeated.")] = None,
    ego: Annotated[str | None, option("The OpenSCENARIO entity that the driver takes over.", "NAME")] = None,
    variations: Annotated[
        str | None, option("What to do with parameter variation files. Default: full.", "full|search|skip")
    ] = None,
    dry_run: Annotated[
        bool, option("List what would run and what is unsupported, and run nothing.", None, "--dry-run")
    ] = False,
    junit: Annotated[Path | None, option("Write a JUnit case for each file or requirement.", "FILE.xml")] = None,
    driver: Annotated[str | None, option("The system under test: reference, idm, FILE.py:Class...", "DRIVER")] = None,
    algorithm: Annotated[str | None, option("The search: leade, random...", "NAME")] = None,
    budget: Annotated[int | None, option("Scenarios in all. Default: 20,000, or 500 on a slow rig.", "N")] = None,
    time: Annotated[str | None, option("Stop after this long, such as 90s or 2h.", "DURATION")] = None,
    seed: Annotated[int | None, option("The same seed gives the same campaign. Default: 0.", "N")] = None,
    window: Annotated[int | None, option("Scenarios in flight. More rigs need more.", "N")] = None,
    workers: Annotated[int | None, option("Rigs. Default: as many as fit.", "N")] = None,
    address: Annotated[str | None, option("A Ray cluster's HOST:PORT, auto or local.", "RAY")] = None,
    out: Annotated[str | None, option("The store; a rerun continues it. Default: new, in runs/.", "DIR_OR_URI")] = None,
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


class Display:
    """One line that rewrites itself on a terminal; elsewhere a plain line now and then."""

    def __init__(self) -> None:
        self.summary: Progress | None = None
        self._is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._printed_at = -math.inf

    def show(self, progress: Progress) -> None:
        if progress.state != "running":
            self.summary = progress
        elif self._is_terminal:
            self.clear()
            print(one_line(progress)[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._printed_at >= PLAIN_LINE_S * (1 if progress.elapsed_s < 600 else 6):
            self._printed_at = time.monotonic()
            self.say(f"{clock(progress.elapsed_s)}: {one_line(progress)}")

    def say(self, text: str) -> None:
        self.clear()
        print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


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
