"""The STORE argument, which points to the store when the path is just above or inside one."""

import os
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.errors import InputError

MANIFEST = "campaign.json"  # storage has the name too, but is slow to import


def checked_store(uri: str) -> str:
    if "://" in uri or not os.path.exists(uri) or os.path.exists(Path(uri, MANIFEST)):  # noqa: PTH110
        return uri
    path = Path(uri)
    if os.path.exists(path.parent / MANIFEST):  # noqa: PTH110
        raise InputError(f"{uri}: not a store, but a part of one; name {path.parent}")
    if inside := sorted(path.glob(f"*/{MANIFEST}"), key=lambda file: file.lstat().st_mtime, reverse=True):
        newest = ", ".join(str(file.parent) for file in inside[:3])
        raise InputError(f"{uri}: not a store, but it holds some; the newest first: {newest}")
    if path.is_file():
        raise InputError(f"{uri}: not a store, but a file; name the folder that `leade run` wrote")
    return uri


def checked_stores(uris: list[str]) -> list[str]:
    return [checked_store(uri) for uri in uris]


StoreArgument = Annotated[str, typer.Argument(metavar="STORE", help="A folder or URI.", callback=checked_store)]
StoresArgument = Annotated[
    list[str], typer.Argument(metavar="STORE...", help="Folders or URIs.", callback=checked_stores)
]
