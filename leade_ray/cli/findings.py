"""`leade findings`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leade_ray.campaign.progress import counted
from leade_ray.cli.output import AsJson, print_json
from leade_ray.cli.store_argument import StoreArgument

if TYPE_CHECKING:
    from leade_ray.analysis.findings import Finding


def findings(
    store: StoreArgument,
    known: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE_OR_STORE", help="Accepted types; exits with 1 if others are found. May be repeated."
        ),
    ] = None,
    accept: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the types found to a file that --known reads.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the types of violation that are the ego's fault."""
    from leade_ray.analysis import findings as listing
    from leade_ray.analysis import known as gate
    from leade_ray.analysis.commands import rerun_command

    opened = listing.campaign_store(store)
    triage = gate.triage(opened, known) if known else None
    found = triage.new + triage.known if triage else listing.findings(opened)
    added = gate.accept(found, accept) if accept else 0
    [runs] = opened.query("SELECT count(*) AS total, count_if(status <> 'ok') AS failed FROM scenarios").to_pylist()
    if as_json:
        print_json(triage.as_json() if triage else [finding.as_json() for finding in found])
    else:
        for finding in triage.new if triage else found:
            _describe(finding, "new: " if triage else "")
        if triage:
            for finding in triage.known:
                print(f"known: {finding.violation_type} ({finding.count:,})")
            for name in triage.gone:
                print(f"gone: {name}")
        total = f"{counted(sum(one.count for one in found), 'finding')} of {counted(len(found), 'type')}"
        split = f": {len(triage.new)} new, {len(triage.known)} known, {len(triage.gone)} gone" if triage else ""
        print(f"{total} in {counted(runs['total'], 'scenario')}{split}.")
        if shown := triage.new if triage else found:
            steps = [rerun_command(opened, verb, shown[0].best_id) for verb in ("replay", "minimise")]
            print("Next:", *steps, sep="\n  ")
    if failed := int(runs["failed"] or 0):
        print(f"{counted(failed, 'run')} failed and gave no verdict; see the `error` column.", file=sys.stderr)
    if accept:
        print(f"Added {counted(added, 'type')} to {accept}", file=sys.stderr)
    if triage and triage.new:
        raise typer.Exit(1)


def _describe(finding: "Finding", label: str) -> None:
    print(f"{label}{finding.sentence}\n  {finding.violation_type}")
    print(f"  {counted(finding.count, 'scenario')}, best example {finding.best_id}: {finding.reason}\n")
