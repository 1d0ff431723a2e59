"""A map together with its arrays. Built once per campaign and sent to every actor."""

import pickle
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from leade_ray.arrays import Ints, Rows, offsets, owned, rows
from leade_ray.compiled import kernel
from leade_ray.roads.atlas import (
    CONFLICT,
    LANE,
    LEFT,
    MOVEMENT,
    NARROWEST_HALF_WIDTH_M,
    NOWHERE,
    POINT,
    RIGHT,
    STRAIGHT_ON,
    Atlas,
    offsets_from,
)
from leade_ray.roads.locate import index_points, locate
from leade_ray.roads.model import Lane, Movement, Priority, RoadKind, RoadNetwork, TrafficControl, Turn

WIDEST_MEDIAN_M = 10.0


class Terrain:
    def __init__(self, network: RoadNetwork) -> None:
        self.network = network
        self.lane_ids = list(network.lanes)
        self.lane_index = {lane: index for index, lane in enumerate(self.lane_ids)}
        self.left_hand_traffic = network.left_hand_traffic
        self.signal_ids = [movement.signal_ids for movement in network.movements]
        roads = list(network.lanes.values())
        lanes = _lanes(roads)
        points = _points(roads, lanes)
        successors = np.array([self.lane_index[to] for lane in roads for to in lane.successors], np.int32)
        _link_points(points, lanes, successors)
        _round_kinks(points)
        _mark_crosswalks(points, network)
        movements, conflicts = self._movements(lanes, points)
        _straighten_roundabouts(network, movements, points[lanes["first_point"][movements["first_lane"]]])
        self.atlas = Atlas(points, lanes, successors, movements, conflicts, index_points(points))
        self._link_sideways(roads)

    def __getstate__(self) -> dict[str, Any]:
        """Most actors need only the arrays, so the network stays packed until it is asked for."""
        state = dict(self.__dict__)
        if "network" in state:
            state["_packed_network"] = pickle.dumps(state.pop("network"))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, atlas=Atlas(*map(owned, state["atlas"])))

    @cached_property
    def network(self) -> RoadNetwork:
        return pickle.loads(self.__dict__["_packed_network"])

    def _movements(self, lanes: Rows, points: Rows) -> tuple[Rows, Rows]:
        network = self.network
        in_places = {passage.movement for place in network.places for passage in place.passages}
        lines = {line.lane: line.dist_m for line in network.stop_lines}
        movements: list[tuple[float, ...]] = []
        conflicts: list[tuple[float, ...]] = []
        for index, movement in enumerate(network.movements):
            chain = [self.lane_index[lane] for lane in movement.lanes]
            lengths = lanes["length_m"][chain]
            # Exporters also use junctions merely to join two roads; those count as plain road.
            if movement.conflicts or movement.control != TrafficControl.NONE or index in in_places:
                lanes["movement"][chain] = index
                lanes["movement_m"][chain] = np.cumsum(lengths) - lengths
                lanes["in_junction"][chain] = [network.lanes[lane].junction is not None for lane in movement.lanes]
            first, count = lanes["first_point"][chain], lanes["point_count"][chain]
            bend = max(np.abs(points["curvature"][at : at + n]).mean() for at, n in zip(first, count, strict=True))
            movements.append((
                lengths.sum(), movement.hold_m, max(movement.hold_m, self._line_m(movement, lines)),
                points["heading_rad"][first[0]],
                min(lanes["speed_limit_mps"][chain].min(), np.sqrt(2.0 / max(bend, 1e-4))),
                sum({1 << c.other % 64 for c in movement.conflicts}),
                chain[0], list(Turn).index(movement.turn), list(TrafficControl).index(movement.control),
                movement.phase + (2 if movement.phase_count == 3 else 0), len(conflicts), len(movement.conflicts),
            ))  # fmt: skip
            conflicts += [
                (c.from_m, c.to_m, c.other_from_m, c.other_to_m, c.other, list(Priority).index(c.priority), c.merges)
                for c in movement.conflicts
            ]
        return np.array(movements, MOVEMENT).view(np.recarray), np.array(conflicts, CONFLICT).view(np.recarray)

    def _line_m(self, movement: Movement, lines: dict[str, float]) -> float:
        lanes, start_m = self.network.lanes, 0.0
        for lane in movement.lanes:
            if lane in lines:
                return start_m + lines[lane]
            start_m += lanes[lane].length_m
        approaches = lanes[movement.lanes[0]].predecessors
        return max((lines[lane] - lanes[lane].length_m for lane in approaches if lane in lines), default=0.0)

    def _link_sideways(self, roads: list[Lane]) -> None:
        """Geometry finds the point alongside; the map says whether its lane is a neighbour."""
        points, count = self.atlas.points, len(roads)
        _probe_neighbours(self.atlas)
        for side in ("left", "right"):
            pairs = [i * count + self.lane_index[to] for i, lane in enumerate(roads) for to in getattr(lane, side)]
            found = points.lane.astype(np.int64) * count + points.lane[points[side]]
            points[side][~np.isin(found, pairs)] = NOWHERE
            self.atlas.lanes.has_neighbour[points.lane[points[side] != NOWHERE]] = True
        _probe_oncoming(self.atlas, RIGHT if self.left_hand_traffic else LEFT)


def _lanes(roads: list[Lane]) -> Rows:
    lanes = rows(len(roads), LANE)
    lanes.length_m = [lane.length_m for lane in roads]
    lanes.speed_limit_mps = [lane.speed_limit_mps for lane in roads]
    lanes.point_count = np.maximum(1, np.round(lanes.length_m))
    lanes.first_point = offsets(lanes.point_count)[:-1]
    lanes.successor_count = [len(lane.successors) for lane in roads]
    lanes.first_successor = offsets(lanes.successor_count)[:-1]
    lanes.movement = NOWHERE
    return lanes


def _points(roads: list[Lane], lanes: Rows) -> Rows:
    """Resamples all lanes in one go, by laying them end to end on one axis with a metre between them."""
    starts = np.cumsum(lanes.length_m + 1) - lanes.length_m - 1
    axis = np.concatenate([start + lane.distances_m for start, lane in zip(starts, roads, strict=True)])
    line = np.concatenate([lane.centerline for lane in roads]) @ np.array([1, 1j])
    owner = np.repeat(np.arange(len(roads)), lanes.point_count)
    start, length = starts[owner], lanes.length_m[owner]
    dist = (np.arange(len(owner)) - lanes.first_point[owner]) * length / lanes.point_count[owner]

    def tangent(at_m: Any) -> Any:
        ahead, behind = (np.interp(start + np.clip(at_m + step, 0, length), axis, line) for step in (0.5, -0.5))
        return ahead - behind

    points = rows(len(owner), POINT)
    spots = np.interp(start + dist, axis, line)
    points.x_m, points.y_m, points.dist_m, points.lane = spots.real, spots.imag, dist, owner
    points.heading_rad = np.angle(tangent(dist))
    points.cos, points.sin = np.cos(points.heading_rad), np.sin(points.heading_rad)
    before, after = np.maximum(dist - 2, 0), np.minimum(dist + 2, length)
    points.curvature = np.angle(tangent(after) * tangent(before).conj()) / np.maximum(after - before, 1)
    points.half_width_m = np.interp(start + dist, axis, np.concatenate([lane.widths_m for lane in roads])) / 2
    return points


def _link_points(points: Rows, lanes: Rows, successors: Ints) -> None:
    first, last = lanes.first_point, lanes.first_point + lanes.point_count - 1
    points.onward, points.backward = np.arange(len(points)) + 1, np.arange(len(points)) - 1
    points.onward[last] = points.backward[first] = NOWHERE
    sources = np.repeat(np.arange(len(lanes)), lanes.successor_count)
    bend = np.add.reduceat(np.abs(points.curvature), first)
    # The last assignment to a point wins, so the straightest link goes last.
    order = np.argsort(-bend[successors], kind="stable")
    points.onward[last[sources[order]]] = first[successors[order]]
    order = np.argsort(-bend[sources], kind="stable")
    points.backward[first[successors[order]]] = last[sources[order]]


def _round_kinks(points: Rows) -> None:
    """Spreads the turn at a corner of a coarse centre line over a few metres, as a vehicle would take it."""
    own = np.arange(len(points))
    ahead, behind = (np.where(link == NOWHERE, own, link) for link in (points.onward, points.backward))
    way = points.cos + 1j * points.sin
    near = np.abs(np.angle(way * way[behind].conj())) > np.maximum(0.05, 1.8 * np.abs(points.curvature))
    for _ in range(4):
        near = near | near[ahead] | near[behind]
        way = np.where(near, way[behind] + 2 * way + way[ahead], way)
        way = np.exp(1j * np.angle(way))
    points.heading_rad[near], points.cos[near], points.sin[near] = np.angle(way[near]), way.real[near], way.imag[near]
    points.curvature[near] = np.angle(way[ahead] * way[behind].conj())[near] / 2


def _straighten_roundabouts(network: RoadNetwork, movements: Rows, starts: Rows) -> None:
    """Following a ring is no turn, however it bends."""
    for place in network.places:
        if place.kind == RoadKind.ROUNDABOUT:
            away_m = np.hypot(starts.x_m - place.center[0], starts.y_m - place.center[1])
            movements.turn[away_m <= max(away_m[passage.movement] for passage in place.passages)] = STRAIGHT_ON


def _mark_crosswalks(points: Rows, network: RoadNetwork) -> None:
    order = np.argsort(points.x_m)
    x, y = points.x_m[order], points.y_m[order]
    for crosswalk in network.crosswalks:
        low, high = np.searchsorted(x, [crosswalk.outline[:, 0].min(), crosswalk.outline[:, 0].max()])
        inside = shapely.contains_xy(shapely.Polygon(crosswalk.outline), x[low:high], y[low:high])
        points.on_crosswalk[order[low:high][inside]] = True


@kernel
def _probe_neighbours(atlas: Atlas) -> None:
    points = atlas.points
    for index in range(len(points)):
        point = points[index]
        for side in (LEFT, RIGHT):
            reach = side * (point.half_width_m + 1.6)
            x, y = point.x_m - reach * point.sin, point.y_m + reach * point.cos
            found = locate(atlas, x, y, point.cos, point.sin, 0.9)
            if found != NOWHERE and points[found].half_width_m < NARROWEST_HALF_WIDTH_M:
                found = NOWHERE
            if side == LEFT:
                point.left = found
            else:
                point.right = found


@kernel
def _probe_oncoming(atlas: Atlas, side: int) -> None:
    points = atlas.points
    for index in range(len(points)):
        point = points[index]
        point.oncoming = NOWHERE
        if (point.left if side == LEFT else point.right) != NOWHERE or atlas.lanes[point.lane].in_junction:
            continue
        median = 0.0
        while median <= WIDEST_MEDIAN_M and point.oncoming == NOWHERE:
            reach = side * (point.half_width_m + median + 1.6)
            x, y = point.x_m - reach * point.sin, point.y_m + reach * point.cos
            found = locate(atlas, x, y, -point.cos, -point.sin, 0.9)
            if found != NOWHERE and not atlas.lanes[points[found].lane].in_junction:
                along, aside = offsets_from(points, index, points[found].x_m, points[found].y_m)
                if abs(along) < 1.5 and aside * side > 1.5:
                    point.oncoming = found
            median += 2.5
