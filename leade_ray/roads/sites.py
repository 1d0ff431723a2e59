"""Sites: the spots on a map where the ego can be given a task."""

from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Ints, Rows, record, rows
from leade_ray.compiled import kernel
from leade_ray.roads.atlas import NARROWEST_HALF_WIDTH_M, NOWHERE, Atlas, spacing_m, walk, wrap_angle
from leade_ray.roads.model import RoadKind, Turn
from leade_ray.roads.terrain import Terrain

SPACING_M = 30
SHORTEST_RUN_M = 50.0
STRAIGHT_RAD, CURVE_RAD = np.radians(12), np.radians(22)

# `entry` is the last point before the place and `exit` the first beyond it. A place's passages are consecutive.
PASSAGE = record(
    bearing_rad="f8", length_m="f8",
    entry="i4", exit="i4", from_arm="i4", to_arm="i4", turn="i4", movement="i4", first="i4", count="i4",
)  # fmt: skip
# A plain road's site is a point with `run_m` of that kind of road ahead; any other site is a passage.
SITE = record(run_m="f8", point="i4", passage="i4", kind="i4")
STRAIGHT, CURVE = list(RoadKind).index(RoadKind.STRAIGHT), list(RoadKind).index(RoadKind.CURVE)


class Sites(NamedTuple):
    sites: Rows
    passages: Rows

    def of_kind(self, kind: RoadKind) -> Ints:
        return np.flatnonzero(self.sites["kind"] == list(RoadKind).index(kind))


def find_sites(terrain: Terrain) -> Sites:
    atlas, index = terrain.atlas, terrain.lane_index
    first_point, point_count, movement = (atlas.lanes[name] for name in ("first_point", "point_count", "movement"))
    spots = atlas.points["x_m"] + 1j * atlas.points["y_m"]
    passages: list[tuple[float, ...]] = []
    junction_sites = []
    for place in terrain.network.places:
        usable = [passage for passage in place.passages if movement[index[passage.entry]] == NOWHERE]
        first = len(passages)
        for passage in usable:
            entry = first_point[index[passage.entry]] + point_count[index[passage.entry]] - 1
            beyond = first_point[index[passage.exit]]
            length_m = max(atlas.movements["length_m"][passage.movement], abs(spots[beyond] - spots[entry]))
            junction_sites.append((0.0, entry, len(passages), list(RoadKind).index(place.kind)))
            passages.append((
                place.arm_bearings_rad[passage.from_arm], length_m, entry, beyond, passage.from_arm, passage.to_arm,
                list(Turn).index(passage.turn), passage.movement, first, len(usable),
            ))  # fmt: skip
    plain = rows(len(atlas.points) // SPACING_M + len(atlas.lanes), SITE)
    found = np.concatenate([plain[: _plain_sites(atlas, plain)], np.array(junction_sites, SITE)], dtype=SITE)
    return Sites(found.view(np.recarray), np.array(passages, PASSAGE).view(np.recarray))


@kernel
def _plain_sites(atlas: Atlas, sites: Rows) -> int:
    points, count = atlas.points, 0
    for index in range(len(atlas.lanes)):
        lane = atlas.lanes[index]
        # A short lane that merely continues another would repeat that one's sites.
        if lane.movement != NOWHERE or (lane.length_m < 15 and walk(atlas, lane.first_point, -5.0)[1] > 4):
            continue
        for start in range(lane.first_point, lane.first_point + lane.point_count, SPACING_M):
            run_m = walk(atlas, start, 300.0)[1]
            if run_m < SHORTEST_RUN_M or points[start].half_width_m < NARROWEST_HALF_WIDTH_M:
                continue
            point, covered_m, straight_m, turned_rad = start, 0.0, 0.0, 0.0
            while covered_m < run_m - 1 and (covered_m < 90.0 or turned_rad < STRAIGHT_RAD):
                covered_m += spacing_m(points, point, points[point].onward)
                point = points[point].onward
                turned_rad = max(turned_rad, abs(wrap_angle(points[point].heading_rad - points[start].heading_rad)))
                straight_m = covered_m if turned_rad < STRAIGHT_RAD else straight_m
            site = sites[count]
            site.point, site.passage = start, NOWHERE
            if turned_rad >= CURVE_RAD:
                site.kind, site.run_m, count = CURVE, run_m, count + 1
            elif straight_m >= SHORTEST_RUN_M:
                site.kind, site.run_m, count = STRAIGHT, straight_m, count + 1
    return count
