"""A store's folder, on a local disk or any pyarrow filesystem. Names are relative to it."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import fs

from leade_ray.errors import InfrastructureError, InputError


class StoreError(InfrastructureError):
    """The disk or object store failed, through no fault of a scenario."""


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^@\s/:]*:[^@\s]*@", "", text)


class Folder:
    def __init__(self, uri: str | os.PathLike[str]) -> None:
        uri = os.fspath(uri)
        if "://" in uri:
            self.filesystem, root = _connect(uri)
        else:
            self.filesystem, root = fs.LocalFileSystem(), str(Path(uri).expanduser().absolute())
        self.root = root.rstrip("/")
        self.is_local = isinstance(self.filesystem, fs.LocalFileSystem)
        self.uri = root if self.is_local else uri
        self._shown = without_credentials(uri)

    def __reduce__(self) -> tuple[Any, ...]:
        return Folder, (self.uri,)  # each node finds its own credentials

    def __str__(self) -> str:
        return self._shown

    def path(self, name: str) -> str:
        return f"{self.root}/{name}" if name else self.root

    def names(self, folder: str = "") -> list[str]:
        """What `folder` holds, sorted; nothing if it does not exist."""
        with self._reporting("list"):
            if self.is_local:  # Arrow would stat every file
                with suppress(FileNotFoundError, NotADirectoryError):
                    return sorted(os.listdir(self.path(folder)))  # noqa: PTH208
                return []
            found = self.filesystem.get_file_info(fs.FileSelector(self.path(folder), allow_not_found=True))
            return sorted(info.base_name for info in found)

    def sizes(self, folder: str) -> dict[str, int]:
        """Of each file in `folder`, in bytes."""
        with self._reporting("list"):
            found = self.filesystem.get_file_info(fs.FileSelector(self.path(folder), allow_not_found=True))
        return {info.base_name: info.size for info in found}

    def exists(self, name: str) -> bool:
        with self._reporting("read"):
            return self.filesystem.get_file_info(self.path(name)).type != fs.FileType.NotFound

    def read(self, name: str) -> bytes | None:
        with (
            self._reporting("read"),
            suppress(FileNotFoundError, NotADirectoryError),
            self.filesystem.open_input_stream(self.path(name), compression=None) as stream,
        ):
            return stream.read()
        return None

    def write(self, name: str, data: bytes) -> None:
        """The file appears whole or not at all."""
        if not self.is_local:
            return self.stage(name, data)
        # Arrow skips a name for its dot and DuckDB for its suffix.
        staged = str(Path(name).with_name(f".{Path(name).name}.tmp"))
        self.stage(staged, data)
        self.move(staged, name)

    def stage(self, name: str, data: bytes) -> None:
        """Writes durably, to a name that no reader looks at."""
        with self._reporting("write"):
            if not self.is_local:
                with self.filesystem.open_output_stream(self.path(name), compression=None) as stream:
                    stream.write(data)
                return
            path = Path(self.path(name))
            try:
                with path.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError:
                path.unlink(missing_ok=True)
                raise

    def move(self, source: str, target: str) -> None:
        with self._reporting("write"):
            self.filesystem.move(self.path(source), self.path(target))
            if self.is_local:
                parent = os.open(Path(self.path(target)).parent, os.O_RDONLY)
                try:
                    os.fsync(parent)
                finally:
                    os.close(parent)

    def make(self, folder: str) -> None:
        if self.is_local:
            with self._reporting("write"):
                Path(self.path(folder)).mkdir(parents=True, exist_ok=True)

    def delete(self, name: str) -> None:
        with self._reporting("write"), suppress(FileNotFoundError):
            self.filesystem.delete_file(self.path(name))

    def delete_folder(self, folder: str) -> None:
        for name in self.names(folder):
            self.delete(f"{folder}/{name}")
        with suppress(OSError):  # a writer that is being shut out may just have added a file
            self.filesystem.delete_dir(self.path(folder))

    def free_bytes(self) -> int | None:
        return shutil.disk_usage(self.root).free if self.is_local else None

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else str(error).splitlines()[0]
            raise StoreError(f"{self}: cannot {action}: {cause}") from None


def _connect(uri: str) -> tuple[Any, str]:
    if uri.startswith("s3://"):
        if "endpoint_override=" in uri or "AWS_ENDPOINT_URL" in os.environ:
            os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")  # a private server needs no instance role
        if "allow_delayed_open" not in uri:  # one request for a small file, not three
            uri += ("&" if "?" in uri else "?") + "allow_delayed_open=true"
    try:
        return fs.FileSystem.from_uri(uri)
    except (pa.ArrowException, OSError) as error:
        kind = StoreError if isinstance(error, OSError) else InputError
        raise kind(without_credentials(f"{uri.partition('?')[0]}: {str(error).splitlines()[0]}")) from None
