"""Mutations of the numbers that say what the other road users do, each within a range that suits its meaning."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from leade_ray.errors import InputError
from leade_ray.formats.mutation.operators import Knob, Operator, Seed, between, put
from leade_ray.formats.openscenario.files import Xml
from leade_ray.formats.openscenario.nodes import Node


class Times(NamedTuple):
    most: float  # or its inverse


class Plus(NamedTuple):
    most: float  # either way
    least: float = -math.inf  # of the result


ALONG, ALONG_ROAD, ASIDE = Plus(25), Plus(25, 0), Plus(1.5)
CHANGES: dict[str, dict[str, Times | Plus]] = {
    "AbsoluteTargetSpeed": {"value": Times(1.7)}, "AbsoluteSpeed": {"value": Times(1.7)},
    "RelativeTargetSpeed": {"value": Plus(5)},
    "SpeedActionDynamics": {"value": Times(2)}, "LaneChangeActionDynamics": {"value": Times(2)},
    "LaneOffsetActionDynamics": {"maxLateralAcc": Times(2)}, "LaneChangeAction": {"targetLaneOffset": Plus(1)},
    "AbsoluteTargetLaneOffset": {"value": ASIDE}, "RelativeTargetLaneOffset": {"value": ASIDE},
    "LongitudinalDistanceAction": {"distance": Times(2), "timeGap": Times(2)}, "Timing": {"scale": Times(1.5)},
    "LanePosition": {"s": ALONG_ROAD, "offset": ASIDE}, "RoadPosition": {"s": ALONG_ROAD, "t": ASIDE},
    "RelativeLanePosition": {"ds": ALONG, "dsLane": ALONG, "offset": ASIDE},
    "RelativeRoadPosition": {"ds": ALONG, "dt": ASIDE}, "RelativeObjectPosition": {"dx": ALONG, "dy": ASIDE},
    "WorldPosition": {"x": ALONG}, "TrajectoryPosition": {"s": Plus(3, 0)},
    "PositionInLaneCoordinates": {"pathS": Plus(10, 0)},
    "RelativeDistanceCondition": {"value": Times(3)}, "DistanceCondition": {"value": Times(3)},
    "TimeHeadwayCondition": {"value": Times(3)}, "TimeToCollisionCondition": {"value": Times(3)},
    "TraveledDistanceCondition": {"value": Times(2)}, "SimulationTimeCondition": {"value": Times(2)},
    "ReachPositionCondition": {"tolerance": Times(3)},
}  # fmt: skip
ZERO_BY_DEFAULT = ("offset", "targetLaneOffset")
# These say where the roads lead and when the test is over.
KEPT = ("StopTrigger", "Route", "Trajectory", "AcquirePositionAction")
MOST_SITES = 40


def value_operators(seed: Seed) -> Iterator[Operator]:
    names = Counter[str]()
    for index, xml in enumerate(seed.root.iter()):
        if xml.tag not in CHANGES or next(xml.iterancestors(*KEPT), None) is not None:
            continue
        try:
            node, who = seed.node(xml), _whose(seed, xml)
            changes = list(_changes(node)) if seed.scenario.ego.name not in who else []
        except InputError:  # in a part that the reader passes over
            continue
        for attribute, change, value in changes[: MOST_SITES - names.total()]:
            name = " ".join([*who[:1], f"{xml.tag}.{attribute}", "times" if isinstance(change, Times) else "plus"])
            names[name] += 1
            name += f" ({names[name]})" * (names[name] > 1)
            if isinstance(change, Times):
                knob = Knob(name, lambda share, most=change.most: round(most ** (2 * share - 1), 3))  # type: ignore[misc]
            else:
                knob = between(name, -change.most, change.most)
            edit = partial(_move, node) if xml.tag == "WorldPosition" else partial(_change, attribute, change, value)
            yield Operator([knob], partial(edit, index))


def _whose(seed: Seed, xml: Xml) -> list[str]:
    for outer in xml.iterancestors("Private", "ManeuverGroup"):
        references = [outer] if outer.tag == "Private" else outer.findall("Actors/EntityRef")
        return [seed.node(one).text("entityRef") for one in references]
    return []


def _changes(node: Node) -> Iterator[tuple[str, Times | Plus, float]]:
    for attribute, change in CHANGES[node.tag].items():
        if node.text("speedTargetValueType", "") == "factor":
            change = CHANGES["AbsoluteTargetSpeed"]["value"]
        if (node.has(attribute) or attribute in ZERO_BY_DEFAULT) and node.text("dynamicsShape", "") != "step":
            value = node.number(attribute, 0.0)
            if value or isinstance(change, Plus):
                yield attribute, change, value


def _change(attribute: str, change: Times | Plus, value: float, index: int, elements: list[Xml], by: float) -> None:
    put(elements[index], **{attribute: value * by if isinstance(change, Times) else max(value + by, change.least)})


def _move(position: Node, index: int, elements: list[Xml], ahead_m: float) -> None:
    """Along its own heading, which is likely the road's."""
    heading = position.number("h", 0.0)
    x, y = position.number("x") + ahead_m * math.cos(heading), position.number("y") + ahead_m * math.sin(heading)
    put(elements[index], x=x, y=y)
