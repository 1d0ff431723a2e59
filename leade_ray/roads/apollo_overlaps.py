"""Ties an Apollo map's junctions, signals and signs to lanes: as the map states it, else by where they are drawn."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import shapely

from leade_ray.roads.apollo_file import curve_points, name_of, points_of
from leade_ray.roads.model import Lane, Problem, StopLine, Survey

# Our kind, the map's list, and the field that marks one in an overlap.
CONTROLS = (
    ("signal", "signal", "signal_overlap_info"),
    ("stop_sign", "stop_sign", "stop_sign_overlap_info"),
    ("give_way", "yield", "yield_sign_overlap_info"),
)
LINE_REACH_M = 0.5  # a stop line may be drawn just past the end of its lane
MAX_OVERSHOOT_M = 5.0  # an overlap further beyond its lane than this is wrong


class Overlaps:
    def __init__(self, hd_map: Any, survey: Survey) -> None:
        self.map = hd_map
        self.survey = survey
        self.lanes = list(survey.lanes.values())
        # By an object's id and its marking field, since ids of different kinds may be equal. Old maps mark nothing.
        self.spans: dict[tuple[str, str], list[tuple[str, Any]]] = defaultdict(list)
        for overlap in hd_map.overlap:
            lanes, objects = [], []
            for entry in overlap.object:
                if entry.HasField("lane_overlap_info"):
                    lanes.append((name_of(entry.id), entry.lane_overlap_info))
                else:
                    marks = [field.name for field, _ in entry.ListFields() if field.name != "id"]
                    objects.append((name_of(entry.id), marks[0] if marks else ""))
            for key in objects:
                self.spans[key] += lanes

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree([shapely.linestrings(lane.centerline) for lane in self.lanes])

    def stated(self, name: str, mark: str) -> list[tuple[str, Any]]:
        return self.spans.get((name, mark)) or self.spans.get((name, ""), [])

    def mark_junction_lanes(self) -> None:
        """An overlap alone is not enough: the lanes that lead to a junction touch it too."""
        lanes = self.survey.lanes
        members = [(name_of(lane.id), name_of(lane.junction_id)) for lane in self.map.lane]
        for road in self.map.road:
            members += [(name_of(lane), name_of(road.junction_id)) for part in road.section for lane in part.lane_id]
        for junction in self.map.junction:
            name = name_of(junction.id)
            for lane, span in self.stated(name, "junction_overlap_info"):
                if lane in lanes and span.end_s - span.start_s > lanes[lane].length_m / 2:
                    members.append((lane, name))
        for lane, name in members:
            if lane in lanes and name not in ("", "-1"):  # -1 is OpenDRIVE's "none", which converters copy
                lanes[lane].junction = lanes[lane].junction or name

        filled = {lane.junction for lane in self.lanes}
        for junction in self.map.junction:
            if (name := name_of(junction.id)) not in filled:
                for inside in self._mostly_inside(junction.polygon):
                    inside.junction = inside.junction or name or None

    def _mostly_inside(self, polygon: Any) -> Iterator[Lane]:
        outline = points_of(polygon)
        if len(outline) >= 3:
            area = shapely.make_valid(shapely.Polygon(outline))
            for index in self.tree.query(area, "intersects"):
                if self.tree.geometries[index].intersection(area).length > self.lanes[index].length_m / 2:
                    yield self.lanes[index]

    def add_stop_lines(self) -> None:
        lanes = self.survey.lanes
        for kind, listed_as, mark in CONTROLS:
            for control in getattr(self.map, listed_as):
                name = name_of(control.id)
                stated = self.stated(name, mark)
                if stated and not any(lane in lanes for lane, _ in stated):
                    continue  # it holds a cycle lane, or one that is left out
                held = {
                    lane: min(max(span.start_s, 0.0), lanes[lane].length_m)
                    for lane, span in stated
                    if lane in lanes
                    and span.HasField("start_s")
                    and -MAX_OVERSHOOT_M < span.start_s < lanes[lane].length_m + MAX_OVERSHOOT_M
                } or dict(self._crossed(control.stop_line))
                self.survey.stop_lines += [StopLine(name, kind, lane, dist_m) for lane, dist_m in held.items()]
                if not held:
                    cause = "left out: neither an overlap nor its stop line ties it to a driving lane"
                    self.survey.problems.append(Problem(f"{kind.replace('_', ' ')} {name}", cause))

    def _crossed(self, curves: Any) -> Iterator[tuple[str, float]]:
        for points in map(curve_points, curves):
            if len(points) < 2:
                continue
            line = shapely.linestrings(points)
            for index in sorted(self.tree.query(line, "dwithin", LINE_REACH_M)):
                lane, centerline = self.lanes[index], self.tree.geometries[index]
                dist_m = centerline.project(shapely.get_point(shapely.shortest_line(centerline, line), 0))
                if not self._is_leaving_junction(lane, dist_m):
                    yield lane.id, min(dist_m, lane.length_m)

    def _is_leaving_junction(self, lane: Lane, dist_m: float) -> bool:
        """A line drawn across the whole road does not hold the traffic that is driving away."""
        if lane.junction:
            return dist_m > lane.length_m / 2
        return dist_m < lane.length_m / 2 and any(self.survey.lanes[other].junction for other in lane.predecessors)
