"""Mutations that add to the tree: a change of speed or lane for a vehicle, and one more vehicle."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from leade_ray.errors import InputError
from leade_ray.formats.mutation.operators import Operator, Seed, add, between, one_of
from leade_ray.formats.openscenario.files import Xml
from leade_ray.roads.atlas import NOWHERE, point_at
from leade_ray.scenario.concrete import split_position

EXTRA = "MutantVehicle"
SIZES_M = {"car": (4.6, 1.85, 1.5), "truck": (8.0, 2.5, 3.4), "motorbike": (2.2, 0.8, 1.5)}
MOST_VEHICLES, LATEST_S = 3, 20.0
RATE_MPS2, SLOWEST_MPS = 5.0, 5.0


def added_operators(seed: Seed, duration_s: float) -> Iterator[Operator]:
    lane, dist_m = split_position(seed.scenario.ego.start.position)
    start = point_at(seed.terrain.atlas.lanes, seed.terrain.lane_index[lane], dist_m)
    here, latest_s = seed.terrain.atlas.points[start], min(0.8 * duration_s, LATEST_S)
    sides = [side for side in ("right", "left", "oncoming") if here[side] != NOWHERE]
    knobs = [
        between(f"{EXTRA} ahead m", -40, 100), one_of(f"{EXTRA} lane", ["own", *sides]),
        between(f"{EXTRA} speed share", 0, 1.4), one_of(f"{EXTRA} kind", list(SIZES_M)),
    ]  # fmt: skip
    yield Operator(knobs, partial(_vehicle, seed, start))
    vehicles = [one.name for one in seed.scenario.participants if one.type not in ("pedestrian", "obstacle")]
    lanes = [0, *({"right": -1, "left": 1}[side] for side in sides if side != "oncoming")]
    for name in (*(name for name in vehicles[:MOST_VEHICLES] if name and "+" not in name), EXTRA):
        knobs = [between(f"{name} changes speed at s", 0.5, latest_s), between(f"{name} new speed share", 0, 1.4)]
        yield Operator(knobs, partial(_speed_change, name))
        knobs = [
            between(f"{name} changes lane at s", 0.5, latest_s), between(f"{name} lane change s", 1.5, 5),
            one_of(f"{name} lanes left of the ego", lanes),
        ]  # fmt: skip
        if len(lanes) > 1:
            yield Operator(knobs, partial(_lane_change, seed, name))


def _vehicle(seed: Seed, point: int, elements: list[Xml], ahead_m: float, side: str, share: float, kind: str) -> None:
    points, root = seed.terrain.atlas.points, elements[0]
    for link in [*["onward" if ahead_m > 0 else "backward"] * round(abs(ahead_m)), *[side] * (side != "own")]:
        if (point := points[point][link]) == NOWHERE:
            raise InputError("no lane is there")
    holder, (length, width, height) = add(root.find("Entities"), "ScenarioObject", name=EXTRA), SIZES_M[kind]
    root.find("Entities/ScenarioObject").addnext(holder)
    vehicle = add(holder, "Vehicle", name=kind, vehicleCategory=kind)
    add(box := add(vehicle, "BoundingBox"), "Center", x=0, y=0, z=height / 2)
    add(box, "Dimensions", length=length, width=width, height=height)
    add(vehicle, "Performance", maxSpeed=70, maxAcceleration=10, maxDeceleration=10)
    axles = add(vehicle, "Axles")
    for tag, ahead in (("FrontAxle", 0.3 * length), ("RearAxle", -0.3 * length)):
        add(axles, tag, maxSteering=0.5, wheelDiameter=0.6, trackWidth=width, positionX=ahead, positionZ=0.3)
    add(vehicle, "Properties")
    private, at = add(root.find("Storyboard/Init/Actions"), "Private", entityRef=EXTRA), points[point]
    hand = -1 if seed.context.is_carla else 1
    pose = {"x": float(at.x_m), "y": hand * float(at.y_m), "h": hand * float(at.heading_rad) % math.tau}
    add(private, "PrivateAction/TeleportAction/Position/WorldPosition", **pose)
    action = _speed(private, dynamicsShape="step", dynamicsDimension="time", value=0)
    add(action, "AbsoluteTargetSpeed", value=share * max(seed.scenario.ego.start.speed_mps, SLOWEST_MPS))


def _speed(parent: Xml, **dynamics: Any) -> Xml:
    action = add(parent, "PrivateAction/LongitudinalAction/SpeedAction")
    add(action, "SpeedActionDynamics", **dynamics)
    return add(action, "SpeedActionTarget")


def _speed_change(name: str, elements: list[Xml], at_s: float, share: float) -> None:
    action = _story(elements[0], name, "Speed", at_s)
    target = _speed(action, dynamicsShape="linear", dynamicsDimension="rate", value=RATE_MPS2)
    add(target, "RelativeTargetSpeed", entityRef=name, value=share, speedTargetValueType="factor", continuous=False)


def _lane_change(seed: Seed, name: str, elements: list[Xml], at_s: float, duration_s: float, lanes: int) -> None:
    action = add(_story(elements[0], name, "Lane", at_s), "PrivateAction/LateralAction/LaneChangeAction")
    add(action, "LaneChangeActionDynamics", dynamicsShape="sinusoidal", dynamicsDimension="time", value=duration_s)
    add(action, "LaneChangeTarget/RelativeTargetLane", entityRef=seed.scenario.ego.name, value=lanes)


def _story(root: Xml, who: str, what: str, at_s: float) -> Xml:
    """Returns its one action, still empty."""
    if who == EXTRA and root.find(f"Entities/ScenarioObject[@name='{EXTRA}']") is None:
        raise InputError("the vehicle was not added")
    name, storyboard = f"Mutant{what}Of{who}", root.find("Storyboard")
    story = add(storyboard, "Story", name=f"{name}Story")
    storyboard.find("Init").addnext(story)
    act = add(story, "Act", name=f"{name}Act")
    group = add(act, "ManeuverGroup", name=f"{name}Group", maximumExecutionCount=1)
    add(add(group, "Actors", selectTriggeringEntities=False), "EntityRef", entityRef=who)
    event = add(add(group, "Maneuver", name=f"{name}Maneuver"), "Event", name=f"{name}Event", priority="parallel")
    action = add(event, "Action", name=f"{name}Action")
    for parent, t_s in ((event, at_s), (act, 0.0)):
        condition = add(parent, "StartTrigger/ConditionGroup/Condition", name=name, delay=0, conditionEdge="none")
        add(condition, "ByValueCondition/SimulationTimeCondition", value=t_s, rule="greaterThan")
    return action
