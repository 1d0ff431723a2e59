"""`leade map`."""

from pathlib import Path
from typing import Annotated

import typer

from leade_ray.cli.output import AsJson, print_json, print_table
from leade_ray.data import LIBRARY, TOWN

MAX_PROBLEMS_SHOWN = 20


def map(
    map: Annotated[Path, typer.Argument(help="OpenDRIVE or Apollo map.", show_default="our own town")] = TOWN,
    requirements: Annotated[list[Path] | None, typer.Option(help="To match. Default: our library.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the map.", metavar="FILE.png")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a map's lanes, junctions, sites and problems, and the requirements that it cannot host."""
    from leade_ray.formats.requirements import load_requirements
    from leade_ray.roads.load import load_map

    network, wanted = load_map(map), load_requirements(requirements or [LIBRARY])
    if plot:
        from leade_ray.roads.plot import plot_map

        plot_map(network, plot)
    from leade_ray.analysis.survey import describe_map

    found = describe_map(network, wanted)
    if as_json:
        print_json(found)
        return
    side = "left" if network.left_hand_traffic else "right"
    print(f"{network.name}: {found['lane_count']:,} lanes, {found['lane_km']} km, {side}-hand traffic")
    marks = found["stop_lines"] | {"crosswalk": found["crosswalks"]}
    print(", ".join(f"{kind.replace('_', ' ')}: {count}" for kind, count in marks.items()), end="\n\n")
    print_table(
        ["road", "junctions", "sites"], [(kind, found["junctions"].get(kind), n) for kind, n in found["sites"].items()]
    )
    print(f"\nIt can host {len(found['hosted'])} of {len(wanted)} requirements.")
    if found["unhosted"]:
        print_table(["cannot host", "why"], found["unhosted"].items())
    print(f"\nProblems: {len(network.problems) or 'none'}")
    if network.problems:
        print_table(["where", "what"], [(one.element, one.cause) for one in network.problems[:MAX_PROBLEMS_SHOWN]])
    if len(network.problems) > MAX_PROBLEMS_SHOWN:
        print("--json lists the rest.")
