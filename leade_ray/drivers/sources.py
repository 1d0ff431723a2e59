"""A driver's own source files: found by following its imports, hashed, and importable on any machine."""

import ast
import hashlib
import importlib.abc
import importlib.machinery
import importlib.util
import linecache
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from leade_ray.errors import InputError

MOST_BYTES = 50 * 2**20


class Source(NamedTuple):
    path: str  # of the file; of the folder for a package with no __init__.py
    code: bytes
    is_package: bool


@dataclass(frozen=True)
class Sources(importlib.abc.MetaPathFinder):
    """Once installed, imports are served from this copy, so that an edit during a campaign changes nothing."""

    modules: dict[str, Source]
    folders: tuple[str, ...]

    def digests(self) -> dict[str, str]:
        """By module. Line endings are left out, since a checkout may change them."""
        return {
            name: hashlib.sha256(source.code.replace(b"\r\n", b"\n")).hexdigest()[:16]
            for name, source in sorted(self.modules.items())
        }

    def widened(self) -> "Sources":
        """With what these modules import from elsewhere on `sys.path`, installed packages aside."""
        others = [folder for entry in sys.path if not _is_installed(folder := Path(entry).absolute())]
        files = {name: Path(source.path) for name, source in self.modules.items()}
        wider = collect([], [*map(Path, self.folders), *others], files).modules
        return Sources(wider | self.modules, self.folders) if wider.keys() - self.modules.keys() else self

    def install(self) -> None:
        """Takes the place of another driver's sources, whose modules may have the same names."""
        if self in sys.meta_path:
            return
        for earlier in [finder for finder in sys.meta_path if isinstance(finder, Sources)]:
            sys.meta_path.remove(earlier)
        for name, module in list(sys.modules.items()):
            loader = getattr(getattr(module, "__spec__", None), "loader", None)
            if isinstance(loader, _Loader) and name in self.modules:
                del sys.modules[name]
        sys.meta_path.insert(0, self)
        sys.path += [folder for folder in self.folders if folder not in sys.path]  # for compiled and computed imports

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        if (source := self.modules.get(name)) is None or _is_installed(Path(source.path)):
            return None
        file = Path(source.path)
        inside = [str(file.parent if file.suffix == ".py" else file)] if source.is_package else None
        loader = _Loader(self, name, source.path)
        return importlib.util.spec_from_file_location(name, file, loader=loader, submodule_search_locations=inside)


class _Loader(importlib.machinery.SourceFileLoader):
    def __init__(self, owner: Sources, name: str, path: str) -> None:
        super().__init__(name, path)
        self.owner = owner

    def get_code(self, name: str) -> CodeType:
        code = self.owner.modules[name].code
        lines = importlib.util.decode_source(code).splitlines(keepends=True)
        linecache.cache[self.path] = (len(code), None, lines, self.path)  # so that tracebacks quote this copy
        return compile(code, self.path, "exec", dont_inherit=True)


def collect(names: Iterable[str], folders: list[Path], first: dict[str, Path] | None = None) -> Sources:
    """The named modules that lie in `folders`, and all that they import from there. `first` names files outright."""
    first = first or {}
    modules: dict[str, Source] = {}
    pending, size = [*names, *first], 0
    own = {name.partition(".")[0] for name in pending}
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in modules or not name or top == "leade_ray" or top in sys.stdlib_module_names:
            continue
        pending.append(name.rpartition(".")[0])
        file = first.get(name) or _find(name, folders)
        if file is None or (_is_installed(file) and top not in own):
            continue
        is_package = file.is_dir() or file.name == "__init__.py"
        if (size := size + file.stat().st_size) > MOST_BYTES:
            raise InputError(f"{file}: the driver's sources pass {MOST_BYTES >> 20} MB; install them as a package")
        modules[name] = Source(str(file), b"" if file.is_dir() else file.read_bytes(), is_package)
        pending += _imports(modules[name], name if is_package else name.rpartition(".")[0])
    filled = {name.rpartition(".")[0] for name in modules}
    kept = {name: source for name, source in modules.items() if source.path.endswith(".py") or name in filled}
    return Sources(kept, tuple(map(str, folders)))


def _find(name: str, folders: list[Path]) -> Path | None:
    for folder in folders:
        stem = folder.joinpath(*name.split("."))
        for file in (stem / "__init__.py", stem.with_name(stem.name + ".py")):
            if file.is_file():
                return file
    return next((stem for folder in folders if (stem := folder.joinpath(*name.split("."))).is_dir()), None)


def _imports(source: Source, package: str) -> Iterator[str]:
    """Those inside functions too. A file that does not parse fails when it is imported, if it ever is."""
    try:
        tree = ast.parse(source.code)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            parent = ".".join(filter(None, [*above, node.module]))
            yield from (f"{parent}.{alias.name}" for alias in node.names if parent)


def _is_installed(file: Path) -> bool:
    """Installed packages are hashed but not sent: they may need compiled parts and data."""
    homes = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(file.is_relative_to(home) for home in homes)
