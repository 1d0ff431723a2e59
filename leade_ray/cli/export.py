"""`leade export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.campaign.progress import counted
from leade_ray.cli.output import AsJson, print_json, print_table
from leade_ray.cli.store_argument import StoreArgument
from leade_ray.errors import InputError


def export(
    store: StoreArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the files and their map.")],
    ids: Annotated[
        list[int] | None, typer.Argument(metavar="[ID]...", help="Default: the best example of each type of finding.")
    ] = None,
    format: Annotated[str, typer.Option(help="xosc (OpenSCENARIO), yaml or avunit.")] = "xosc",
    findings: Annotated[bool, typer.Option("--findings", help="Every finding.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Every scenario.")] = False,
    version: Annotated[
        str | None, typer.Option(help="OpenSCENARIO's: 1.0 (for CARLA's scenario_runner) to 1.3. Default: 1.2.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write findings or other scenarios as files for other tools."""
    if bool(ids) + findings + everything > 1:
        raise InputError("give only one of ids, --findings and --all")
    if out.is_file() or (out.suffix.lower() in (".xosc", ".yaml", ".yml") and not out.is_dir()):
        raise InputError(f"{out}: --out names a folder, since the map is written beside the scenarios")
    from leade_ray.analysis.export import export as write

    select = "all" if everything else "findings" if findings else "best"
    exported = write(store, format, out, ids or None, select=select, version=version)
    written, untraced = [one for one in exported if one.path], [one.scenario_id for one in exported if not one.path]
    if as_json:
        print_json([one._asdict() | {"path": one.path and str(one.path)} for one in exported])
    else:
        if 0 < len(written) <= 100:
            print_table(("file", "type"), [[str(one.path), one.violation_type or ""] for one in written])
        print(f"Wrote {counted(len(written), 'scenario')} to {out}." if exported else "There is no finding to export.")
    if untraced:
        cause = f"the store has no trace of {counted(len(untraced), 'scenario')}, such as {untraced[0]}"
        if ids or not written:
            raise InputError(f"{store}: {cause}; --format yaml needs none")
        print(f"Left out: {cause}.", file=sys.stderr)
