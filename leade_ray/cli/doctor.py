"""`leade doctor`."""

import sys
import textwrap
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.cli.output import AsJson, print_json

INDENT = " " * 23


def doctor(
    campaign: Annotated[Path | None, typer.Argument(help="A campaign file. Options override it.")] = None,
    map: Annotated[Path | None, typer.Option(help="OpenDRIVE or Apollo map.")] = None,
    requirements: Annotated[list[Path] | None, typer.Option(help="File or folder; may be repeated.")] = None,
    driver: Annotated[str | None, typer.Option(help="The system under test.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a campaign step by step, up to one run on an empty road. Nothing is stored."""
    from leade_ray.campaign.doctor import FAILED, examine

    checks, terminal = [], sys.stdout
    with redirect_stdout(sys.stderr):  # whatever a driver prints
        for check in examine(campaign, map=map, requirements=requirements or None, driver=driver):
            checks.append(check)
            if not as_json:
                detail = textwrap.indent(check.detail, INDENT).lstrip()
                print(f"{check.status:<9}{check.step:<14}{detail}".rstrip(), file=terminal, flush=True)
    failed = next((check for check in checks if check.status == FAILED), None)
    if as_json:
        steps = [{"step": check.step, "status": check.status, "detail": check.detail} for check in checks]
        print_json({"ok": failed is None, "checks": steps})
    if failed:
        raise typer.Exit(2 if failed.is_bad_input else 3)
