"""What is known while one scenario is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from leade_ray.errors import InputError
from leade_ray.formats.openscenario.files import Files, beside
from leade_ray.formats.openscenario.nodes import Node
from leade_ray.scenario.storyboard.model import Value
from leade_ray.settings import suggest

MOST_WORK, MOST_PROBLEMS = 1_000_000, 200
OWN = "leade_"


class TooMuch(Exception):
    """Reading stops, which an InputError in one element does not make it do."""


class Context:
    def __init__(self, root: Node, files: Files) -> None:
        self.root, self.files = root, files
        header = root.child("FileHeader")
        self.version = header.whole("revMajor"), header.whole("revMinor")
        if not (1, 0) <= self.version <= (1, 3):
            raise header.unsupported("version {}.{}".format(*self.version))
        # So marked, a file is in CARLA's left-handed frame, and means what scenario_runner makes of it.
        self.is_carla = header.xml.get("description", "").startswith("CARLA:")
        self.problems: dict[str, None] = {}
        self.notes: dict[str, str] = {}
        self.names: list[str] = []  # of the entities, the ego first
        self.types: dict[str, str] = {}
        self.variables: dict[str, Value] = {}
        self._work = 0

    @contextmanager
    def going_on(self) -> Iterator[None]:
        """Keeps a fault for the end, so that all of a file's can be listed."""
        try:
            yield
        except InputError as error:
            self.problems[str(error)] = None
            if len(self.problems) >= MOST_PROBLEMS:
                raise TooMuch(f"{self.root.path}: there are more faults") from None

    def spend(self, node: Node, work: int = 1) -> None:
        """Catalogs and nested trajectories can multiply a small file."""
        self._work += work
        if self._work > MOST_WORK:
            raise TooMuch(node.said(f"with its catalogs, the scenario is past the limit of {MOST_WORK:,} elements"))

    def note(self, node: Node, remark: str) -> None:
        self.notes.setdefault(f"{node.tag}: {remark}", node.said(remark))

    def own(self, prefix: str, *names: str) -> dict[str, Value]:
        """What our exports keep in parameters, since the standard has no place for it."""
        keys = {name: f"{OWN}{prefix}{name}" for name in names}
        return {name: self.root.values[key] for name, key in keys.items() if key in self.root.values}

    def entity(self, node: Node, attribute: str = "entityRef") -> str:
        name = node.text(attribute)
        if name not in self.types:
            raise node.error(f"there is no entity {name!r:.60}; {suggest(name, self.names):.300}")
        return name

    def entry(self, node: Node, *tags: str) -> Node:
        """The element of one of these kinds that `node` holds, or refers to in a catalog."""
        for child in node.children():
            if child.tag in tags:
                return child.scoped()
            if child.tag == "CatalogReference":
                return self.look_up(child, *tags)
        raise node.error(f"it has no {' or '.join(tags)}")

    def look_up(self, reference: Node, *tags: str) -> Node:
        catalog, name = reference.text("catalogName"), reference.text("entryName")
        places = self.root.find("CatalogLocations")
        folders = tuple(place.child("Directory").text("path") for place in places.children()) if places else ()
        key = (self.root.path, folders)
        if key not in self.files.parsed:
            self.files.parsed[key] = self._index(folders)
        catalogs, faults = self.files.parsed[key]
        if catalog not in catalogs:
            raise reference.error(f"no folder in CatalogLocations holds the catalog {catalog!r:.60}{faults}")
        if name not in catalogs[catalog]:
            raise reference.error(f"{catalog} has no {name!r:.60}; {suggest(name, list(catalogs[catalog])):.300}")
        xml, path, size = catalogs[catalog][name]
        if xml.tag not in tags:
            raise reference.error(f"{name} is a {xml.tag}, not a {' or '.join(tags)}")
        self.spend(reference, size)
        assignments = reference.find("ParameterAssignments")
        given = {
            one.xml.get("parameterRef", "").removeprefix("$"): one.value("value")
            for one in (assignments.children() if assignments else ())
        }
        return Node(xml, path, self.root.values).scoped(given)

    def _index(self, folders: tuple[str, ...]) -> tuple[dict[str, dict[str, Any]], str]:
        catalogs: dict[str, dict[str, Any]] = {}
        fault = ""
        for path in [one for folder in folders for one in self.files.catalogs_in(beside(self.root.path, folder))]:
            try:
                for catalog in self.files.xml(path).iterchildren("Catalog"):
                    entries = {xml.get("name", ""): (xml, path, sum(1 for _ in xml.iter())) for xml in catalog}
                    for name in (catalog.get("name", ""), path.stem):  # esmini goes by the file's name
                        catalogs[name] = entries | catalogs.get(name, {})
            except InputError as error:
                fault = f" ({error})"
        return catalogs, fault
