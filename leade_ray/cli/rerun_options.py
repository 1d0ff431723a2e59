"""The options of the commands that run stored scenarios again."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leade_ray.errors import InputError

if TYPE_CHECKING:
    from leade_ray.analysis.rerun import Setup

IdArgument = Annotated[int, typer.Argument(metavar="ID", help="A scenario_id, as `leade findings` lists them.")]
DriverOption = Annotated[
    str | None, typer.Option("--driver", metavar="DRIVER", help="Default: the store's own, if that is built in.")
]
DriverOptions = Annotated[
    list[str] | None, typer.Option("--driver-option", metavar="KEY=VALUE", help="May be repeated.")
]
OracleOption = Annotated[
    list[str] | None, typer.Option("--oracle", metavar="FILE.py[:NAME]", help="Your own oracles; may be repeated.")
]
CampaignOption = Annotated[
    Path | None,
    typer.Option("--campaign", metavar="FILE.yaml", help="Take the driver, its options, oracles and vehicle from it."),
]


def setup(driver: str | None, options: list[str] | None, oracles: list[str] | None, campaign: Path | None) -> "Setup":
    parsed = parsed_options(options, "--driver-option")
    return {"driver": driver, "driver_options": parsed, "oracles": oracles, "campaign": campaign}


def parsed_options(options: list[str] | None, flag: str) -> dict[str, Any]:
    from leade_ray.formats.text import parse_yaml

    parsed = {}
    for option in options or ():
        key, equals, value = option.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{flag}: expected KEY=VALUE, not {option!r:.60}")
        parsed[key.strip()] = next(iter(parse_yaml(value, f"{flag} {key}")), "")
    return parsed
