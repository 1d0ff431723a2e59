"""`leade report`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.cli.output import AsJson, print_json
from leade_ray.cli.store_argument import StoreArgument


def report(
    store: StoreArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Default: the store's name and -report.html, here.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Also write the requirement matrix.")] = None,
    blame: Annotated[
        bool | None,
        typer.Option(help="Name the reference driver's module at fault. Default: if the simulator is compiled."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write one offline HTML file with the summary, the requirement matrix and an animation of each finding type."""
    from leade_ray.analysis.report.build import write_report
    from leade_ray.campaign.progress import counted
    from leade_ray.perception.report.build import write_perception_report
    from leade_ray.perception.summary import is_perception
    from leade_ray.storage.store import open_store

    opened = open_store(store)
    if is_perception(opened):
        page = write_perception_report(opened, out, csv)
        return print_json(page) if as_json else print(f"Wrote {page['out']} ({page['bytes'] / 1e6:.1f} MB)")
    written = write_report(opened, out, csv=csv, blame=blame)
    if as_json:
        return print_json(asdict(written))
    animated = "" if written.animated == written.types else f", {written.animated:,} of them animated"
    print(f"Wrote {written.out} ({written.bytes / 1e6:.1f} MB): {counted(written.types, 'type')}{animated}")
    if csv:
        print(f"Wrote {csv}")
