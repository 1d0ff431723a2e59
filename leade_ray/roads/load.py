"""From a map file to a road network."""

import hashlib
from pathlib import Path

from leade_ray.errors import InputError
from leade_ray.roads.model import RoadNetwork
from leade_ray.roads.network import build_network
from leade_ray.roads.opendrive import read_opendrive

LARGEST_FILE_BYTES = 512 * 2**20


def map_file(path: str | Path) -> Path:
    """The one file that holds the map."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: {'a folder, not a map file' if path.is_dir() else 'no such map file'}")
    return path


def load_map(path: str | Path) -> RoadNetwork:
    """Reads a map. Parts that cannot be used are left out and listed in `problems`."""
    try:
        file = map_file(path)
        if file.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(f"{file}: the map is past the limit of {LARGEST_FILE_BYTES // 2**20} MB")
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        survey = read_opendrive(file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return build_network(survey, file.stem, digest)
