"""Opens what the user names as frames: a folder, one cloud, or a campaign's store."""

from pathlib import Path

from leade_ray.errors import InputError
from leade_ray.perception.files.folders import open_folder
from leade_ray.perception.frames import Source
from leade_ray.perception.settings import SourceSettings
from leade_ray.storage.manifest import MANIFEST


def open_source(settings: SourceSettings) -> Source:
    path = Path(settings.source).expanduser()
    if "://" in settings.source or (path / MANIFEST).exists():
        from leade_ray.perception.rendering.source import Rendered

        return Rendered(settings.source, settings.frames, settings.scenarios, settings.scenery)
    if settings.scenarios or not settings.scenery:
        raise InputError(f"{path}: --scenario and --no-scenery are for a campaign's store, which this is not")
    return open_folder(path, settings.frames)
