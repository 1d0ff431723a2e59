"""From a map file to a road network."""

import hashlib
from pathlib import Path

from leade_ray.errors import InputError
from leade_ray.roads.apollo import read_apollo
from leade_ray.roads.apollo_file import APOLLO_SUFFIXES, map_file_in, map_name
from leade_ray.roads.model import RoadNetwork
from leade_ray.roads.network import build_network
from leade_ray.roads.opendrive import read_opendrive

LARGEST_FILE_BYTES = 512 * 2**20


def map_file(path: str | Path) -> Path:
    """The one file that holds the map."""
    path = Path(path).expanduser()
    if path.is_dir():
        return map_file_in(path)
    if not path.is_file():
        raise InputError(f"{path}: no such map file")
    return path


def load_map(path: str | Path) -> RoadNetwork:
    """Reads a map. Parts that cannot be used are left out and listed in `problems`."""
    try:
        file = map_file(path)
        if file.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(f"{file}: the map is past the limit of {LARGEST_FILE_BYTES // 2**20} MB")
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        is_apollo = file.suffix.lower() in APOLLO_SUFFIXES
        survey = read_apollo(file.read_bytes(), file) if is_apollo else read_opendrive(file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return build_network(survey, map_name(file), digest)
