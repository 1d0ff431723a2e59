"""The shortest way between two points, with lane changes: A* over lanes."""

import math
from typing import NamedTuple

from leade_ray.arrays import Rows, record, rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import LEFT, NOWHERE, RIGHT, U_TURN, Atlas, beside, change_room_m, spacing_m

CHANGE_M = 14.0  # the least road that one lane change takes, at a crawl
CHANGE_PENALTY_M = 25.0
U_TURN_PENALTY_M = 30.0

LABEL = record(
    cost_m="f8", estimate_m="f8",
    settling_m="f8",  # what is left, on entering the lane, of a lane change under way
    search="i8", entry="i4", parent="i4", parent_exit="i4", parent_side="i4", closed="?",
    queued="i4",  # a column of its own: the open list
)  # fmt: skip
LEG = record(entry="i4", exit="i4", side="i4")  # points of one lane, and the lane change that follows them


class Router(NamedTuple):
    """Scratch space. A lane has two labels, for entering at its start or by a lane change; then come start and goal."""

    labels: Rows
    legs: Rows


def new_router(atlas: Atlas) -> Router:
    size = 2 * len(atlas.lanes) + 2
    return Router(rows(size, LABEL), rows(size, LEG))


@inner
def find_route(atlas: Atlas, router: Router, start: int, goal: int, longest_m: float) -> tuple[int, float]:
    """Fills `router.legs`. Returns their count and the route's cost, or (0, inf) if none is within `longest_m`."""
    points, lanes, labels = atlas.points, atlas.lanes, router.labels
    source, target = len(labels) - 2, len(labels) - 1
    search = labels[source].search + 1
    queued = _offer(labels, 0, search, source, start, 0.0, 0.0, 0.0, NOWHERE, NOWHERE, 0)
    while queued > 0:
        node = _pop_best(labels, queued)
        queued -= 1
        label = labels[node]
        if label.estimate_m > longest_m:
            break
        if node == target:
            return _read_legs(router, target), label.cost_m
        entry = points[label.entry]
        lane = lanes[entry.lane]
        last = lane.first_point + lane.point_count - 1
        to_goal = points[goal].dist_m - entry.dist_m
        if points[goal].lane == entry.lane and to_goal >= label.settling_m:
            queued = _offer(labels, queued, search, target, goal, label.cost_m + to_goal, 0.0, 0.0, node, goal, 0)

        rest = lane.length_m - entry.dist_m
        for to in atlas.successors[lane.first_successor : lane.first_successor + lane.successor_count]:
            cost, settling, first = label.cost_m + rest, max(0.0, label.settling_m - rest), lanes[to].first_point
            movement = lanes[to].movement
            if movement != NOWHERE and movement != lane.movement and atlas.movements[movement].turn == U_TURN:
                cost += U_TURN_PENALTY_M
            slot = 2 * to + (settling > 0)
            queued = _offer(
                labels, queued, search, slot, first, cost, spacing_m(points, first, goal), settling, node, last, 0
            )

        if not lane.has_neighbour or lane.in_junction:
            continue
        for side in (LEFT, RIGHT):
            for at in range(label.entry + math.ceil(label.settling_m), last + 1):
                landing = beside(points, at, side)
                if landing != NOWHERE and change_room_m(atlas, at, side, CHANGE_M) >= CHANGE_M:
                    cost = label.cost_m + points[at].dist_m - entry.dist_m + CHANGE_PENALTY_M
                    slot, remaining = 2 * points[landing].lane + 1, spacing_m(points, landing, goal)
                    queued = _offer(labels, queued, search, slot, landing, cost, remaining, CHANGE_M, node, at, side)
                    break
    return 0, math.inf


@inner
def _offer(
    labels: Rows, queued: int, search: int, node: int, entry: int, cost_m: float, remaining_m: float,
    settling_m: float, parent: int, parent_exit: int, parent_side: int,
) -> int:  # fmt: skip
    label = labels[node]
    if label.search != search:
        label.search, label.closed = search, False
        labels[queued].queued = node
        queued += 1
    elif label.closed or cost_m >= label.cost_m:
        return queued
    label.cost_m, label.estimate_m, label.settling_m = cost_m, cost_m + remaining_m, settling_m
    label.entry, label.parent, label.parent_exit, label.parent_side = entry, parent, parent_exit, parent_side
    return queued


@inner
def _pop_best(labels: Rows, queued: int) -> int:
    """A linear scan: the frontier on a road network is too short for a heap to pay."""
    best = 0
    for i in range(1, queued):
        if labels[labels[i].queued].estimate_m < labels[labels[best].queued].estimate_m:
            best = i
    node = labels[best].queued
    labels[best].queued = labels[queued - 1].queued
    labels[node].closed = True
    return node


@inner
def _read_legs(router: Router, target: int) -> int:
    labels, count, node = router.labels, 0, target
    while labels[node].parent != NOWHERE:
        count += 1
        node = labels[node].parent
    node = target
    for i in range(count - 1, -1, -1):
        leg, label = router.legs[i], labels[node]
        leg.entry, leg.exit, leg.side = labels[label.parent].entry, label.parent_exit, label.parent_side
        node = label.parent
    return count
