"""One speed limit for each lane: its own record, a sign, its road's record, the lanes around it, or a default."""

import math
from collections import deque
from collections.abc import Callable

from leade_ray.roads.model import Lane, Problem
from leade_ray.roads.opendrive.elements import BrokenElement, Element, number, speed_mps
from leade_ray.roads.opendrive.road import Road

DEFAULT_KMH = {"motorway": 120, "rural": 80, "townexpressway": 80, "lowspeed": 30, "townplaystreet": 10}
TOWN_KMH = 50


def set_speed_limits(
    roads: list[Road], signs: dict[str, list[tuple[float, float]]], lanes: dict[str, Lane]
) -> list[Problem]:
    problems: list[Problem] = []

    def limits(records: list[tuple[Element, Element | None]], start_name: str) -> list[tuple[float, float | None]]:
        try:
            return sorted(
                (
                    (number(record, start_name, 0.0), None if speed is None else speed_mps(speed, "max", "m/s"))
                    for record, speed in records
                ),
                key=lambda limit: limit[0],
            )
        except BrokenElement as error:
            problems.append(Problem(f"road {road.id}", f"a speed record is ignored: {error}"))
            return []

    defaults = {}
    for road in roads:
        _carry_signs_along(road, signs, lanes)
        types = list(road.element.iterchildren("type"))
        road_limits = limits([(record, record.find("speed")) for record in types], "s")
        default_mps = DEFAULT_KMH.get(types[0].get("type", "").lower() if types else "", TOWN_KMH) / 3.6
        for section in road.sections:
            for strip in section.strips.values():
                if lane := lanes.get(strip.id):
                    own = limits([(record, record) for record in strip.element.iterchildren("speed")], "sOffset")
                    lane.speed_limit_mps = (
                        _in_force(own, (section.end_m - section.start_m) / 2)
                        or (strip.id in signs and _in_force(sorted(signs[strip.id]), lane.length_m / 2))
                        or _in_force(road_limits, (section.start_m + section.end_m) / 2)
                        or math.nan
                    )
                    defaults[lane.id] = default_mps

    # A sign holds from where it stands, so the last one on a lane is what its successors inherit.
    passed_on = {lane_id: max(found)[1] for lane_id, found in signs.items()}
    _spread(lanes, lambda lane: lane.successors + lane.left + lane.right, passed_on)
    _spread(lanes, lambda lane: [name for name in lane.predecessors if lanes[name].junction], {})
    for lane in lanes.values():
        if math.isnan(lane.speed_limit_mps) and lane.junction is None:
            lane.speed_limit_mps = defaults[lane.id]
    _spread(lanes, lambda lane: lane.successors + lane.predecessors, {})
    for lane in lanes.values():
        if math.isnan(lane.speed_limit_mps):
            lane.speed_limit_mps = defaults[lane.id]
    return problems


def _carry_signs_along(road: Road, signs: dict[str, list[tuple[float, float]]], lanes: dict[str, Lane]) -> None:
    """A sign overrides its road's own record in the later sections too."""
    own = dict.fromkeys(strip.id for section in road.sections for strip in section.strips.values())
    for name in (name for order in (own, reversed(own)) for name in order if name in signs):
        for successor in lanes[name].successors:
            if successor in own:
                found = signs.setdefault(successor, [])
                found[:] = [(-1.0, max(signs[name])[1]), *(sign for sign in found if sign[0] >= 0)]


def _in_force(limits: list[tuple[float, float | None]] | list[tuple[float, float]], at_m: float) -> float | None:
    return next((limit for start_m, limit in reversed(limits) if start_m <= at_m), None)


def _spread(lanes: dict[str, Lane], onward: Callable[[Lane], list[str]], passed_on: dict[str, float]) -> None:
    """Breadth first, so that each unmarked lane takes the nearest limit."""
    queue = deque(lane for lane in lanes.values() if lane.id in passed_on or not math.isnan(lane.speed_limit_mps))
    while queue:
        lane = queue.popleft()
        for name in onward(lane):
            if math.isnan(lanes[name].speed_limit_mps):
                limit = (
                    passed_on.get(lane.id, lane.speed_limit_mps) if name in lane.successors else lane.speed_limit_mps
                )
                if not math.isnan(limit):
                    lanes[name].speed_limit_mps = limit
                    queue.append(lanes[name])
