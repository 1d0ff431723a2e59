"""Mutations that add to the tree: a change of speed or lane for a vehicle, one more vehicle, and a pedestrian."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from leade_ray.arrays import Row
from leade_ray.errors import InputError
from leade_ray.formats.mutation.operators import Operator, Seed, add, between, one_of
from leade_ray.formats.openscenario.files import Xml
from leade_ray.roads.atlas import NOWHERE, point_at
from leade_ray.scenario.concrete import split_position

EXTRA, WALKER = "MutantVehicle", "MutantPedestrian"
TIME = "ByValueCondition/SimulationTimeCondition"
SIZES_M = {"car": (4.6, 1.85, 1.5), "truck": (8.0, 2.5, 3.4), "motorbike": (2.2, 0.8, 1.5)}
MOST_VEHICLES, LATEST_S = 3, 20.0
RATE_MPS2, SLOWEST_MPS, KERB_M = 5.0, 5.0, 3.5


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
    reach_m = max(seed.scenario.ego.start.speed_mps, SLOWEST_MPS) * latest_s
    knobs = [
        between(f"{WALKER} ahead m", 20, 20 + reach_m), one_of(f"{WALKER} from", ["right", "left"]),
        between(f"{WALKER} starts at gap m", 8, 60), between(f"{WALKER} speed mps", 0.8, 3),
    ]  # fmt: skip
    yield Operator(knobs, partial(_pedestrian, seed, start))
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


def _point(seed: Seed, point: int, ahead_m: float, side: str = "own") -> Row:
    points = np.asarray(seed.terrain.atlas.points)
    for link in [*["onward" if ahead_m > 0 else "backward"] * round(abs(ahead_m)), *[side] * (side != "own")]:
        if (point := points[link][point]) == NOWHERE:
            raise InputError("no lane is there")
    return points[point]


def _position(seed: Seed, parent: Xml, at: Row, left_m: float = 0.0, turn_rad: float = 0.0) -> None:
    hand, heading = -1 if seed.context.is_carla else 1, float(at["heading_rad"])
    x, y = float(at["x_m"]) - left_m * math.sin(heading), float(at["y_m"]) + left_m * math.cos(heading)
    add(parent, "Position/WorldPosition", x=x, y=hand * y, h=hand * (heading + turn_rad) % math.tau)


def _entity(root: Xml, name: str, tag: str, size_m: tuple[float, ...], **attributes: Any) -> tuple[Xml, Xml]:
    """Its description, and its part of Init."""
    holder, (length, width, height) = add(root.find("Entities"), "ScenarioObject", name=name), size_m
    root.find("Entities/ScenarioObject").addnext(holder)
    entity = add(holder, tag, name=name, **attributes)
    add(box := add(entity, "BoundingBox"), "Center", x=0, y=0, z=height / 2)
    add(box, "Dimensions", length=length, width=width, height=height)
    add(entity, "Properties")
    return entity, add(root.find("Storyboard/Init/Actions"), "Private", entityRef=name)


def _vehicle(seed: Seed, start: int, elements: list[Xml], ahead_m: float, side: str, share: float, kind: str) -> None:
    at, (length, width, _) = _point(seed, start, ahead_m, side), SIZES_M[kind]
    vehicle, private = _entity(elements[0], EXTRA, "Vehicle", SIZES_M[kind], vehicleCategory=kind)
    add(vehicle, "Performance", maxSpeed=70, maxAcceleration=10, maxDeceleration=10)
    axles = add(vehicle, "Axles")
    for tag, ahead in (("FrontAxle", 0.3 * length), ("RearAxle", -0.3 * length)):
        add(axles, tag, maxSteering=0.5, wheelDiameter=0.6, trackWidth=width, positionX=ahead, positionZ=0.3)
    _position(seed, add(private, "PrivateAction/TeleportAction"), at)
    action = _speed(private, dynamicsShape="step", dynamicsDimension="time", value=0)
    add(action, "AbsoluteTargetSpeed", value=share * max(seed.scenario.ego.start.speed_mps, SLOWEST_MPS))


def _pedestrian(
    seed: Seed, start: int, elements: list[Xml], ahead_m: float, side: str, trigger_m: float, speed_mps: float
) -> None:
    """It crosses the ego's lane once the ego is near."""
    at, way = _point(seed, start, ahead_m), 1 if side == "right" else -1
    _, private = _entity(
        elements[0], WALKER, "Pedestrian", (0.5, 0.5, 1.8), model="", mass=75, pedestrianCategory="pedestrian"
    )
    _position(seed, add(private, "PrivateAction/TeleportAction"), at, -way * KERB_M, way * math.pi / 2)
    action, condition = _story(elements[0], WALKER, "Walk")
    near = add(condition, "ByEntityCondition")
    add(add(near, "TriggeringEntities", triggeringEntitiesRule="any"), "EntityRef", entityRef=seed.scenario.ego.name)
    add(
        near, "EntityCondition/RelativeDistanceCondition", entityRef=WALKER, value=trigger_m, rule="lessThan",
        relativeDistanceType="cartesianDistance", freespace=False,
    )  # fmt: skip
    follow = add(action, "PrivateAction/RoutingAction/FollowTrajectoryAction")
    line = add(add(follow, "Trajectory", name=WALKER, closed=False), "Shape/Polyline")
    for t_s, left_m in ((0.0, -way * KERB_M), (2 * KERB_M / speed_mps, way * KERB_M)):
        _position(seed, add(line, "Vertex", time=t_s), at, left_m, way * math.pi / 2)
    add(follow, "TimeReference/Timing", domainAbsoluteRelative="relative", scale=1, offset=0)
    add(follow, "TrajectoryFollowingMode", followingMode="position")


def _speed(parent: Xml, **dynamics: Any) -> Xml:
    action = add(parent, "PrivateAction/LongitudinalAction/SpeedAction")
    add(action, "SpeedActionDynamics", **dynamics)
    return add(action, "SpeedActionTarget")


def _speed_change(name: str, elements: list[Xml], at_s: float, share: float) -> None:
    action = _timed_story(elements[0], name, "Speed", at_s)
    target = _speed(action, dynamicsShape="linear", dynamicsDimension="rate", value=RATE_MPS2)
    add(target, "RelativeTargetSpeed", entityRef=name, value=share, speedTargetValueType="factor", continuous=False)


def _lane_change(seed: Seed, name: str, elements: list[Xml], at_s: float, duration_s: float, lanes: int) -> None:
    action = add(_timed_story(elements[0], name, "Lane", at_s), "PrivateAction/LateralAction/LaneChangeAction")
    add(action, "LaneChangeActionDynamics", dynamicsShape="sinusoidal", dynamicsDimension="time", value=duration_s)
    add(action, "LaneChangeTarget/RelativeTargetLane", entityRef=seed.scenario.ego.name, value=lanes)


def _timed_story(root: Xml, who: str, what: str, at_s: float) -> Xml:
    if who == EXTRA and root.find(f"Entities/ScenarioObject[@name='{EXTRA}']") is None:
        raise InputError("the vehicle was not added")
    action, condition = _story(root, who, what)
    add(condition, TIME, value=at_s, rule="greaterThan")
    return action


def _story(root: Xml, who: str, what: str) -> tuple[Xml, Xml]:
    """Returns its one action, and the condition that starts it, both still empty."""
    name, storyboard = f"Mutant{what}Of{who}", root.find("Storyboard")
    story = add(storyboard, "Story", name=f"{name}Story")
    storyboard.find("Init").addnext(story)
    act = add(story, "Act", name=f"{name}Act")
    group = add(act, "ManeuverGroup", name=f"{name}Group", maximumExecutionCount=1)
    add(add(group, "Actors", selectTriggeringEntities=False), "EntityRef", entityRef=who)
    event = add(add(group, "Maneuver", name=f"{name}Maneuver"), "Event", name=f"{name}Event", priority="parallel")
    action = add(event, "Action", name=f"{name}Action")
    own, at_once = (
        add(parent, "StartTrigger/ConditionGroup/Condition", name=name, delay=0, conditionEdge="none")
        for parent in (event, act)
    )
    add(at_once, TIME, value=0, rule="greaterThan")
    return action, own
