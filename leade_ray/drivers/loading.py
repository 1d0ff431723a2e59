"""From `FILE.py:Class`, `module:Class` or a class to something that builds the driver in any process."""

import importlib
import importlib.util
import inspect
import pickle
import sys
import traceback
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

from leade_ray.drivers.sources import Sources, collect
from leade_ray.errors import InputError
from leade_ray.settings import suggest

FILE_PREFIX = "_driver_"
METHODS = (("reset", "task"), ("step", "observation"))


@dataclass(frozen=True)
class DriverCode:
    sources: Sources
    module: str
    name: str
    pickled: bytes = b""  # the class itself, when it cannot be imported
    fingerprint: str = ""

    def load(self) -> Any:
        self.sources.install()
        if self.pickled:
            return pickle.loads(self.pickled)
        return reduce(getattr, self.name.split("."), importlib.import_module(self.module))

    def identity(self) -> dict[str, Any]:
        """It holds no folder, so that a campaign continues after its files have moved."""
        version = getattr(self.load(), "version", None)
        return {
            "name": f"{self.module.removeprefix(FILE_PREFIX)}:{self.name}",
            "version": str(version) if isinstance(version, str | int | float) else None,
            "sources": self.sources.digests() | ({self.name: self.fingerprint} if self.fingerprint else {}),
        }


def names_a_class(driver: str | type) -> bool:
    return isinstance(driver, type) or ("://" not in driver and (":" in driver or driver.strip().endswith(".py")))


def driver_code(driver: str | type, methods: tuple[tuple[str, str], ...] = METHODS) -> DriverCode:
    """Imports the driver once, so that a mistake in it is reported before anything starts."""
    code = _of_class(driver) if isinstance(driver, type) else _of_text(driver)
    label = code.name if isinstance(driver, type) else driver
    try:
        with redirect_stdout(sys.stderr):  # stdout may be for --json
            found = code.load()
            code = replace(code, sources=code.sources.widened())  # the driver may have added to sys.path
    except (Exception, SystemExit) as error:
        raise InputError(f"driver: {label}: {_cause(error, code)}") from None
    if not isinstance(found, type):
        raise InputError(f"driver: {label}: expected a class, not {found!r:.60}")
    for method, argument in methods:
        if not callable(getattr(found, method, None)):
            raise InputError(f"driver: {label}: a driver needs a method {method}(self, {argument})")
    return code


def check_options(driver: type, options: Mapping[str, Any], reserved: list[str]) -> None:
    try:
        signature = inspect.signature(driver)
    except ValueError:  # a compiled class
        return
    parameters = signature.parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in sorted(options.keys() - parameters.keys()):
            known = suggest(key, [*parameters, *reserved])
            raise InputError(f"driver_options: {driver.__name__} takes no option {key!r}; {known}")
    try:
        signature.bind(**options)
    except TypeError as error:
        raise InputError(f"driver_options: {driver.__name__} is {error}") from None


def _of_text(driver: str) -> DriverCode:
    place, _, name = (part.strip() for part in driver.rpartition(":"))
    if not place or not name or name.endswith(".py"):
        raise InputError(f"driver: name the class too, as in {driver.rstrip(':')}:MyDriver")
    if place.lower().endswith(".py"):
        return _of_file(Path(place).expanduser().absolute(), name)
    if not all(part.isidentifier() for part in place.split(".")):
        raise InputError(f"driver: {place!r} is neither a .py file nor a module's name")
    top = place.partition(".")[0]
    homes = [Path.cwd(), *(Path(entry).absolute() for entry in sys.path)]
    found = [home for home in homes if (home / f"{top}.py").is_file() or (home / top).is_dir()]
    return DriverCode(collect([place], found[:1] or _editable_home(top)), place, name)


def _editable_home(top: str) -> list[Path]:
    spec = importlib.util.find_spec(top)
    return [_root(Path(spec.origin), top)] if spec and spec.origin and spec.has_location else []


def _of_file(file: Path, name: str) -> DriverCode:
    if not file.is_file():
        raise InputError(f"driver: {file}: no such file")
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    module = ".".join(parts)
    if len(parts) == 1 or parts[0] == "leade_ray":  # a name of our own, since `planner` or `random` may be taken
        module = FILE_PREFIX + file.stem.replace(".", "_")
    try:
        return DriverCode(collect([], list(dict.fromkeys([file.parent, root])), {module: file}), module, name)
    except OSError as error:
        raise InputError(f"driver: {error.filename}: {error.strerror}") from None


def _of_class(driver: type) -> DriverCode:
    from ray import cloudpickle

    from leade_ray.drivers.fingerprint import Fingerprint, is_importable

    module, name = driver.__module__, driver.__qualname__
    file = getattr(sys.modules.get(module), "__file__", None)
    root = _root(Path(file).absolute(), module) if file else Path.cwd()
    if file and is_importable(driver):
        return DriverCode(collect([], [root], {module: Path(file).absolute()}), module, name)
    try:
        pickled, fingerprint = cloudpickle.dumps(driver), Fingerprint(driver)
    except Exception as error:
        raise InputError(f"driver: {name} cannot be sent to workers ({error}); put it in a file of its own") from None
    return DriverCode(collect(fingerprint.modules, [root]), module, name, pickled, fingerprint.digest)


def _root(file: Path, module: str) -> Path:
    """The folder from which `module` is imported."""
    return file.parents[module.count(".") + (file.name == "__init__.py")]


def _cause(error: BaseException, code: DriverCode) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    files = {source.path for source in code.sources.modules.values()}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    if not frames and isinstance(error, AttributeError) and (module := sys.modules.get(code.module)):
        classes = [name for name, value in vars(module).items() if isinstance(value, type) and hasattr(value, "step")]
        return f"there is no class {code.name!r}" + (f"; {suggest(code.name, classes)}" if classes else "")
    place = f"{frames[-1].filename}, line {frames[-1].lineno}: " if frames else ""
    return f"{place}{type(error).__name__}: {' '.join(str(error).split()):.300}"
