"""What an operator is, and what all of them know of the seed."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

from lxml import etree

from leade_ray.formats.openscenario.context import Context
from leade_ray.formats.openscenario.files import Xml
from leade_ray.formats.openscenario.nodes import Node, as_text
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario

INTRODUCED = {(1, 1): ("model3d", "mass"), (1, 2): ("role", "maxAccelerationRate", "maxDecelerationRate")}


class Knob(NamedTuple):
    """One gene. `value` takes a share from 0 to 1."""

    name: str
    value: Callable[[float], Any]


def between(name: str, low: float, high: float) -> Knob:
    return Knob(name, lambda share: round(low + share * (high - low), 2))


def one_of(name: str, choices: Sequence[Any]) -> Knob:
    return Knob(name, lambda share: choices[min(int(share * len(choices)), len(choices) - 1)])


@dataclass(frozen=True)
class Operator:
    """`edit` takes the elements of a copy of the seed, in document order, and then each knob's value."""

    knobs: Sequence[Knob]
    edit: Callable[..., None]

    def values(self, genes: Sequence[float]) -> dict[str, Any]:
        """Nothing while its first gene is in the middle half, which leaves the seed as it is."""
        first, *rest = genes
        if 0.25 <= first <= 0.75:
            return {}
        shares = [2 * first if first < 0.5 else 2 * first - 1, *rest]
        return {knob.name: knob.value(share) for knob, share in zip(self.knobs, shares, strict=True)}


@dataclass(frozen=True)
class Seed:
    context: Context
    scenario: Scenario
    terrain: Terrain

    @property
    def root(self) -> Xml:
        return self.context.root.xml

    def node(self, xml: Xml) -> Node:
        """With the parameters that are in force there."""
        values = self.context.root.values
        for outer in reversed(list(xml.iterancestors())[:-1]):
            values = Node(outer, self.context.root.path, values).scoped().values
        return Node(xml, self.context.root.path, values)

    def inline(self, holder: Xml, tag: str) -> Xml:
        """The `tag` that `holder` has, after putting a catalog's entry in the place of a reference to it."""
        if (reference := holder.find("CatalogReference")) is not None:
            entry = self.context.look_up(Node(reference, self.context.root.path, self.context.root.values), tag)
            copied = deepcopy(entry.xml)
            etree.strip_elements(copied, "ParameterDeclarations")
            for version, attributes in INTRODUCED.items():
                if version > self.context.version:  # a catalog may be newer than the scenario
                    etree.strip_attributes(copied, *attributes)
            for xml in copied.iter("*"):
                xml.attrib.update({name: Node(xml, entry.path, entry.values).text(name) for name in xml.attrib})
            holder.replace(reference, copied)
        return holder.find(tag)


def add(parent: Xml, path: str, **attributes: Any) -> Xml:
    """Nested new elements, of which the innermost gets the attributes and is returned."""
    for tag in path.split("/"):
        parent = etree.SubElement(parent, tag)
    return put(parent, **attributes)


def ensure(parent: Xml, tag: str, **defaults: Any) -> Xml:
    found = parent.find(tag)
    return add(parent, tag, **defaults) if found is None else found


def put(xml: Xml, **attributes: Any) -> Xml:
    xml.attrib.update({name: as_text(round(v, 4) if isinstance(v, float) else v) for name, v in attributes.items()})
    return xml
