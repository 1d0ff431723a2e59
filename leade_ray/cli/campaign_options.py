"""The options of the commands that run campaigns."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


CampaignArgument = Annotated[Path | None, typer.Argument(help="A campaign file. Options override it.")]
MapOption = Annotated[Path | None, option("OpenDRIVE or Apollo map. Default: our own town.")]
RequirementsOption = Annotated[list[Path] | None, option("File or folder; may be repeated. Default: our library.")]
EgoOption = Annotated[str | None, option("The OpenSCENARIO entity that the driver takes over.", "NAME")]
DriverOption = Annotated[
    str | None, option("The system under test: reference (default), idm, FILE.py:Class...", "DRIVER")
]
TimeOption = Annotated[str | None, option("Stop after this long, such as 90s or 2h.", "DURATION")]
SeedOption = Annotated[int | None, option("The same seed gives the same campaign. Default: 0.", "N")]
WindowOption = Annotated[int | None, option("Scenarios in flight. More rigs need more.", "N")]
WorkersOption = Annotated[int | None, option("Rigs. Default: as many as fit.", "N")]
AddressOption = Annotated[str | None, option("A Ray cluster's HOST:PORT, auto or local.", "RAY")]
OutOption = Annotated[str | None, option("The store; a rerun continues it. Default: new, in runs/.", "DIR_OR_URI")]
