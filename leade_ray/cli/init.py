"""`leade init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.cli.output import AsJson, print_json
from leade_ray.errors import InputError

STARTER = Path(__file__).parents[1] / "data" / "starter"
FILES = ("campaign.yaml", "requirements.yaml", "driver.py")


def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path(), as_json: AsJson = False) -> None:
    """Write a commented campaign, requirements and a Python driver to start from."""
    targets = [folder / name for name in FILES]
    try:
        for target in targets:
            if target.exists() or target.is_symlink():
                raise InputError(f"{target}: already exists, so nothing was written; name another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for target in targets:
            with target.open("xb") as file:
                file.write((STARTER / target.name).read_bytes())
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    if as_json:
        return print_json({"files": targets})
    print(f"Wrote {', '.join(map(str, targets))}.\nNext: leade run {shlex.quote(str(targets[0]))}")
