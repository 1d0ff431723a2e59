"""The files that a scenario draws on."""

import hashlib
import os
from pathlib import Path
from typing import Any, Literal, TypeAlias

from leade_ray.errors import InputError
from leade_ray.formats.text import read_bytes
from leade_ray.xml_text import parse_xml

Xml: TypeAlias = Any
MOST_CATALOG_FILES = 1000


def load_xml(path: str | Path) -> Xml:
    return parse_xml(read_bytes(path), Path(path), "OpenSCENARIO")


def kind_of(root: Xml) -> Literal["scenario", "variation", "catalog"]:
    if root.find("ParameterValueDistribution") is not None:
        return "variation"
    return "scenario" if root.find("Catalog") is None else "catalog"


def beside(path: Path, written: str) -> Path:
    """A path as a file names it, perhaps on Windows."""
    return Path(os.path.normpath(path.parent / written.strip().replace("\\", "/").replace("\0", "")))


class Files:
    """Reads each file once, and pickles as their bytes, so that a scenario can be read again on another machine."""

    def __init__(self) -> None:
        self._data: dict[Path, bytes] = {}
        self._maps: dict[Path, bytes] = {}
        self._folders: dict[Path, list[Path]] = {}
        self.found: dict[Path, Path] = {}  # the map files that names lead to
        self.parsed: dict[Any, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"parsed": {}}

    @property
    def digest(self) -> str:
        """Of all but maps, wherever the files lie."""
        parts = sorted(hashlib.sha256(data).digest() for data in self._data.values())
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def xml(self, path: Path) -> Xml:
        if path not in self.parsed:
            if path not in self._data:
                self._data[path] = read_bytes(path)
            self.parsed[path] = parse_xml(self._data[path], path, "OpenSCENARIO")
        return self.parsed[path]

    def map_xml(self, path: Path) -> Xml:
        """For a map that has been loaded, and so is within its limits."""
        if path not in self._maps:
            try:
                self._maps[path] = path.read_bytes()
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None
        return parse_xml(self._maps[path], path, "OpenDRIVE")

    def catalogs_in(self, folder: Path) -> list[Path]:
        if folder not in self._folders:
            try:
                found = sorted(one for one in folder.iterdir() if one.suffix.lower() == ".xosc" and one.is_file())
            except OSError:  # files often name folders that they do not use
                found = []
            if len(found) > MOST_CATALOG_FILES:
                raise InputError(f"{folder}: a catalog folder may hold at most {MOST_CATALOG_FILES} files")
            self._folders[folder] = found
        return self._folders[folder]
