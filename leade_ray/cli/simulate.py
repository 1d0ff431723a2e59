"""`leade simulate`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from leade_ray.cli.output import AsJson, print_json, print_table
from leade_ray.cli.rerun_options import DriverOptions, parsed_options
from leade_ray.errors import InfrastructureError, InputError


def simulate(
    scenario: Annotated[Path, typer.Argument(help="A scenario file, such as YAML or OpenSCENARIO.")],
    map: Annotated[Path | None, typer.Option(help="Default: the map that the file names.")] = None,
    driver: Annotated[str | None, typer.Option(help="The system under test. Default: reference.")] = None,
    driver_option: DriverOptions = None,
    campaign: Annotated[Path | None, typer.Option(help="A campaign file, for its driver and vehicle.")] = None,
    out: Annotated[str | None, typer.Option(help="Keep the run as a store.", metavar="STORE")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the run.", metavar="FILE.png")] = None,
    ego: Annotated[str | None, typer.Option(help="Which OpenSCENARIO entity the driver drives.")] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", help="Set an OpenSCENARIO parameter.", metavar="NAME=VALUE")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run one scenario in this process, and judge it."""
    for text in values or ():
        if "=" not in text:
            raise InputError(f"--set takes NAME=VALUE, not {text!r:.60}")
    parameters = {name.strip(): value for name, _, value in (text.partition("=") for text in values or ())}
    options = parsed_options(driver_option, "--driver-option") or None

    from leade_ray.campaign.single import simulate as run_scenario

    with redirect_stdout(sys.stderr):  # a driver may print
        result = run_scenario(
            scenario, campaign, map=map, driver=driver, driver_options=options, out=out, ego=ego, parameters=parameters
        )
    row = result.row
    for note in result.notes:
        print(f"note: {note}", file=sys.stderr)
    if plot and row["status"] == "ok":
        from leade_ray.analysis.picture import plot_run

        plot_run(result.terrain, result.traces, f"{row['requirement']}\n{_verdict(row)}", plot)
    if as_json:
        print_json(row)
    elif row["status"] == "ok":
        events = [event for event in result.tables["events"].to_pylist() if event["kind"] != "lane_entry"]
        print(_verdict(row))
        measures = ("ending", "duration_s", "min_distance_m", "min_ttc_s", "destination_distance_m", "trace_hash")
        print_table(measures, [[_rounded(row[name]) for name in measures]])
        if events:
            columns = ("t_s", "kind", "actor", "value", "detail")
            events.sort(key=lambda event: event["t_s"])
            print()
            print_table(columns, [[_rounded(event[name]) for name in columns] for event in events])
    if row["status"] != "ok":
        raise InfrastructureError(f"{scenario}: {row['status']}: {row['error']}")


def _verdict(row: dict[str, Any]) -> str:
    return f"{row['violation_type']}, fault: {row['fault']}. {row['reason']}" if row["violation"] else "No violation."


def _rounded(value: Any) -> Any:
    return round(value, 2) if isinstance(value, float) else value
