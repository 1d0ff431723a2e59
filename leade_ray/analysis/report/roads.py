"""The map as the page draws it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely.ops import substring

from leade_ray.analysis.report.packing import fitted, line, pack
from leade_ray.arrays import Floats
from leade_ray.roads.model import Lane, RoadNetwork, TrafficControl
from leade_ray.roads.plot import _arrows, _bar, _edges
from leade_ray.roads.terrain import Terrain

MAX_BYTES = 2_500_000
TOLERANCE_M = 0.03
ARROW_SPACING_M = 30.0
MAP_GAP_M = 200.0


def origin_of(network: RoadNetwork) -> Floats:
    """In whole metres, so that positions stay on their grid."""
    return np.rint(np.mean([lane.centerline[0] for lane in network.lanes.values()], axis=0))


def side_by_side(networks: dict[int, RoadNetwork]) -> dict[int, Floats]:
    """An origin for each of a library's maps, such that each lies clear above the last."""
    origins, top_m = {}, None
    for number, network in networks.items():
        origin = origins[number] = origin_of(network)
        y_m = np.concatenate([lane.centerline[:, 1] for lane in network.lanes.values()])
        if top_m is not None:
            origin[1] = np.floor(y_m.min() - top_m - MAP_GAP_M)
        top_m = y_m.max() - origin[1]
    return origins


def packed_roads(maps: Sequence[tuple[Terrain, Floats]], spots: Floats) -> str:
    """Each map comes with its origin. If they are too large, the parts furthest from `spots` are left out."""
    shapes = [(place - origin, shape) for terrain, origin in maps for place, shape in _shapes(terrain, origin)]
    away_m, _ = KDTree(spots if len(spots) else [(0, 0)]).query([place for place, _ in shapes])
    ordered = [shapes[index][1] for index in np.argsort(away_m)]
    return fitted(
        lambda count: pack({"shapes": ordered[:count], "whole": count == len(ordered)}), len(ordered), MAX_BYTES
    )


def _shapes(terrain: Terrain, origin: Floats) -> list[tuple[Floats, dict[str, Any]]]:
    network = terrain.network
    shapes = [(lane.centerline[len(lane.centerline) // 2], _lane(lane, origin)) for lane in network.lanes.values()]
    shapes += [
        (one.outline[0], {"kind": "crosswalk", "lines": [line(one.outline, origin)]}) for one in network.crosswalks
    ]
    return shapes + [(bar[0], shape | {"lines": [line(bar, origin)]}) for bar, shape in _stop_lines(terrain)]


def route_lines(network: RoadNetwork, lane_ids: list[str], start_m: float, end_m: float) -> list[Floats]:
    """The route's lanes between its ends. Lanes that it changes between are cut alike."""
    lanes = [network.lanes[name] for name in lane_ids]
    sections = np.cumsum([0] + [after.id in lane.successors for lane, after in pairwise(lanes)])
    lines = []
    for lane, section in zip(lanes, sections, strict=False):
        from_m = start_m / lanes[0].length_m * lane.length_m if section == 0 else 0.0
        to_m = end_m / lanes[-1].length_m * lane.length_m if section == sections[-1] else lane.length_m
        lines.append(_thinned(shapely.get_coordinates(substring(shapely.LineString(lane.centerline), from_m, to_m))))
    return lines


def point_on(lane: Lane, dist_m: float) -> Floats:
    return np.array([np.interp(dist_m, lane.distances_m, axis) for axis in lane.centerline.T])


def _lane(lane: Lane, origin: Floats) -> dict[str, Any]:
    """Its left edge, its right edge, and any arrows."""
    lines = [*map(_thinned, _edges(lane)), *([] if lane.junction else _arrows(lane, ARROW_SPACING_M))]
    return {"kind": "junction" if lane.junction else "road", "lines": [line(points, origin) for points in lines]}


def _thinned(points: Floats) -> Floats:
    if len(points) < 3:
        return points
    return shapely.get_coordinates(shapely.simplify(shapely.linestrings(points), TOLERANCE_M, preserve_topology=False))


def _stop_lines(terrain: Terrain) -> list[tuple[Floats, dict[str, Any]]]:
    """Where the oracles judge each movement to pass its line, with the signal groups that meet there."""
    lanes = terrain.network.lanes
    found: dict[tuple[float, ...], tuple[Floats, dict[str, Any]]] = {}
    for movement, row in zip(terrain.network.movements, terrain.atlas.movements, strict=True):
        if movement.control == TrafficControl.NONE:
            continue
        chain, dist_m = [lanes[name] for name in movement.lanes], float(row.line_m)
        lane = chain.pop(0)
        while dist_m > lane.length_m and chain:
            dist_m, lane = dist_m - lane.length_m, chain.pop(0)
        if dist_m < 0 and lane.predecessors:
            lane = lanes[lane.predecessors[0]]
            dist_m += lane.length_m
        bar = _bar(lane, dist_m)
        _, shape = found.setdefault(tuple(bar.mean(axis=0).round()), (bar, {"kind": movement.control, "groups": []}))
        shape["groups"] = sorted({*shape["groups"], int(row.signal_group)})
    return list(found.values())
