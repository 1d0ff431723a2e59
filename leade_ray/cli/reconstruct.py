"""`leade reconstruct`: scenarios that reproduce crash reports, and tests made from them."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from leade_ray.cli.generate import require_empty
from leade_ray.cli.model_options import Endpoint, ModelName, model_of
from leade_ray.cli.output import AsJson, print_json, print_table
from leade_ray.errors import InputError


def reconstruct(
    reports: Annotated[list[Path], typer.Argument(help="Narratives (.txt, .csv), records (.yaml) or folders of them.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    map_path: Annotated[Path | None, typer.Option("--map", help="Default: the shipped town.")] = None,
    sites: Annotated[str, typer.Option(metavar="N|all", help="How many of the fitting sites to use for each.")] = "5",
    seed: Annotated[int, typer.Option(min=0)] = 0,
    llm: Endpoint = None,
    llm_model: ModelName = None,
    as_json: AsJson = False,
) -> None:
    """Turn crash reports into scenarios that reproduce them on a map, and into tests of a driver."""
    from leade_ray.formats.reports.files import read_reports

    if sites.lower() != "all" and not (sites.isdecimal() and len(sites) < 9 and int(sites) > 0):
        raise InputError(f"--sites is a number above 0, or all, not {sites!r:.30}")
    require_empty(out)
    read = read_reports(reports, model_of(llm, llm_model))
    errors = [report.error for report in read if report.error]
    if len(read) == len(errors) == 1:
        raise InputError(errors[0])

    from leade_ray.reconstruction.output import write_reconstructions

    results = write_reconstructions(read, map_path, out, int(sites) if sites.isdecimal() else None, seed)
    if as_json:
        print_json(results)
    else:
        print_table(("report", "road", "impact", "sites", "remarks"), map(_row, results))
        done = sum(result["reconstructed"] for result in results)
        print(f"\n{done} of {len(results)} reconstructed. Records, replays and tests are in {out}.")
    for error in errors:
        print(f"leade: {error}", file=sys.stderr)
    if errors:
        raise typer.Exit(2)


def _row(result: dict[str, Any]) -> tuple[str, ...]:
    impact = "{striker} {striker_side} into {victim} {victim_side}".format(**result) if result["striker"] else ""
    sites = f"{len(result['sites'])} of {result['fitting_sites']}" if result["reconstructed"] else "none"
    remarks = "could not be read" if result["status"] == "unreadable" else result["reason"]
    return result["name"], result["road"], impact, sites, remarks or "; ".join(result["repairs"])
