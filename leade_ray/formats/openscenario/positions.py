"""Positions, routes and trajectories."""

import math
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from leade_ray.formats.openscenario.context import OWN, Context
from leade_ray.formats.openscenario.nodes import Node
from leade_ray.formats.openscenario.road_frames import OnRoad, RoadFrame
from leade_ray.roads.opendrive.elements import BrokenElement
from leade_ray.scenario.storyboard.curves import Pose, lay_curve
from leade_ray.scenario.storyboard.lanes import Lanes
from leade_ray.scenario.storyboard.model import Arc, Curve, Spot
from leade_ray.scenario.storyboard.tracks import pose_on

DEEPEST = 8  # of positions that are defined by others
FRAMES = {
    "RelativeWorldPosition": "map", "RelativeObjectPosition": "entity", "RelativeRoadPosition": "road",
    "RelativeLanePosition": "lane",
}  # fmt: skip
PAST_THE_END_M = 1.0


class Found(NamedTuple):
    spot: Spot
    on_road: OnRoad | None = None


def pose_of(spot: Spot) -> Pose:
    return spot.x_m, spot.y_m, spot.heading_rad or 0.0


class Positions:
    """While Init is read, `placed` has where everyone is, and relative positions become fixed ones."""

    def __init__(self, context: Context, lanes: Lanes, map_path: Path) -> None:
        self._context, self.lanes, self._map_path = context, lanes, map_path
        self._left = -1.0 if context.is_carla else 1.0
        self.placed: dict[str, Found] | None = {}
        self._depth = 0

    def spot(self, holder: Node) -> Spot:
        return self.find(holder).spot

    def fixed(self, holder: Node) -> Spot:
        if (spot := self.spot(holder)).of:
            raise holder.child().unsupported("here, a position that counts from an entity")
        return spot

    def find(self, holder: Node) -> Found:
        node = holder.child()
        self._context.spend(node)
        if node.tag == "WorldPosition":
            x, y, heading = node.number("x"), self._left * node.number("y"), node.number("h", None)
            return Found(node.build(Spot, x_m=x, y_m=y, heading_rad=heading and self._left * heading))
        if node.tag in ("RoadPosition", "LanePosition"):
            return self._on_road(node, node, self._road(node, node.text("roadId")), node.number("s"))
        if node.tag in FRAMES:
            return self._relative(node)
        if node.tag not in ("RoutePosition", "TrajectoryPosition"):
            raise node.unsupported()
        if self._depth >= DEEPEST:
            raise node.error(f"positions may be defined by others at most {DEEPEST} deep")
        self._depth += 1
        try:
            return self._on_route(node) if node.tag == "RoutePosition" else self._on_trajectory(node)
        finally:
            self._depth -= 1

    def route(self, holder: Node) -> list[Found]:
        route = self._context.entry(holder, "Route")
        if route.flag("closed", False):
            raise route.unsupported("a closed route")
        found = [self.find(waypoint.child("Position")) for waypoint in route.children("Waypoint")]
        if not 0 < len(found) <= 1000 or any(one.spot.of for one in found):
            raise route.error("it needs 1 to 1,000 waypoints, none of which counts from a moving entity")
        return found

    def curve(self, holder: Node, timing: tuple[float, float] | None = None) -> Curve:
        """`timing` is a scale and an offset."""
        trajectory = self._context.entry(holder.find("TrajectoryRef") or holder, "Trajectory")
        shape = trajectory.child("Shape/*")
        if trajectory.flag("closed", False):
            raise trajectory.unsupported("a closed trajectory")
        fields: dict[str, object] = {}
        if shape.tag in ("Polyline", "Nurbs"):
            parts = list(shape.children("Vertex" if shape.tag == "Polyline" else "ControlPoint"))
            fields["spots"], times = [self._vertex(one) for one in parts], [(one, "time") for one in parts]
            if shape.tag == "Nurbs":
                fields["weights"] = [one.number("weight", 1.0) for one in parts]
                fields["knots"] = [knot.number("value") for knot in shape.children("Knot")] or [0.0]
        elif shape.tag == "Clothoid":
            length_m, curvature = shape.number("length"), shape.number("curvature")
            rate = shape.number("curvaturePrime", shape.number("curvatureDot", 0.0))
            fields["arcs"] = [self._arc(shape, "Position", curvature, curvature + rate * length_m)]
            times = [(shape, "startTime"), (shape, "stopTime")]
        elif shape.tag == "ClothoidSpline":
            parts = list(shape.children("ClothoidSplineSegment"))
            fields["arcs"] = [
                self._arc(one, "PositionStart", one.number("curvatureStart"), one.number("curvatureEnd"))
                for one in parts
            ]
            times = [*((one, "timeStart") for one in parts), (shape, "timeEnd")]
        else:
            raise shape.unsupported()
        if timing:
            fields["times_s"] = [node.number(name) * timing[0] + timing[1] for node, name in times]
            speeds = str(trajectory.values.get(f"{OWN}speeds_mps", "")).split()
            if timing[0] == 1 and len(speeds) == len(times):  # else the file has been edited since we wrote it
                fields["speeds_mps"] = speeds
        return shape.build(Curve, **fields)

    def _vertex(self, vertex: Node) -> Spot:
        """It has a heading only if one is written."""
        holder = vertex.child("Position")
        spot = self.spot(holder)
        is_written = spot.heading_rad is None or holder.child().has("h") or holder.find("*/Orientation")
        return spot if is_written else spot.model_copy(update={"heading_rad": None})

    def _arc(self, node: Node, start_tag: str, first: float, last: float) -> Arc:
        start, length_m = node.find(start_tag), node.number("length")
        self._context.spend(node, int(abs(length_m)) if first or last else 1)
        return node.build(
            Arc, length_m=length_m, curvature=self._left * first, end_curvature=self._left * last,
            turn_rad=self._left * node.number("hOffset", 0.0), start=start and self.spot(start),
        )  # fmt: skip

    def _orientation(self, node: Node) -> tuple[float | None, bool]:
        """The heading, and whether it is the map's."""
        if not (orientation := node.find("Orientation")):
            return None, False
        default = "relative" if self._context.version >= (1, 3) else "absolute"
        is_absolute = orientation.choice("type", {"absolute": True, "relative": False}, default)
        return self._left * orientation.number("h", 0.0), is_absolute

    def _facing(self, node: Node, pose: Pose, on_road: OnRoad | None = None) -> Found:
        heading, is_absolute = self._orientation(node)
        heading = (heading or 0.0) + (0.0 if is_absolute else pose[2])
        return Found(node.build(Spot, x_m=pose[0], y_m=pose[1], heading_rad=heading), on_road)

    def _road(self, node: Node, road_id: str) -> RoadFrame:
        files, path = self._context.files, self._map_path
        if path.suffix.lower() != ".xodr":
            raise node.error(f"it needs an OpenDRIVE map, which {path.name} is not")
        if ("roads", path) not in files.parsed:
            files.parsed["roads", path] = {xml.get("id"): xml for xml in files.map_xml(path).iterchildren("road")}
        roads = files.parsed["roads", path]
        if road_id not in roads:
            raise node.error(f"the map {path.name} has no road {road_id!r:.40}")
        if not isinstance(roads[road_id], RoadFrame):
            try:
                roads[road_id] = RoadFrame(roads[road_id])
            except BrokenElement as error:
                raise node.error(f"road {road_id} of {path.name} cannot be used: {error}") from None
        return roads[road_id]

    def _on_road(self, node: Node, across: Node, road: RoadFrame, s_m: float) -> Found:
        """`across` gives t, or a lane and an offset."""
        if not -PAST_THE_END_M <= s_m <= road.length_m + PAST_THE_END_M:
            raise node.error(f"s is {s_m:.1f}, but road {road.id} is {road.length_m:.1f} m long")
        if not across.has("laneId"):
            t_m = self._left * across.number("t")
            return self._facing(node, road.pose(s_m, t_m), OnRoad(road, s_m, t_m))
        offset_m = across.number("offset", across.number("laneOffset", 0.0))
        return self._on_lane(node, road, s_m, across.whole("laneId"), self._left * offset_m)

    def _on_lane(self, node: Node, road: RoadFrame, s_m: float, lane: int, offset_m: float) -> Found:
        if lane not in road.centres(s_m):
            raise node.error(f"road {road.id} has no lane {lane} at s = {s_m:.1f}")
        t_m = road.centres(s_m)[lane][0] + offset_m
        x, y, heading = road.pose(s_m, t_m)
        return self._facing(node, (x, y, heading + road.turn_rad(lane)), OnRoad(road, s_m, t_m))

    def _relative(self, node: Node) -> Found:
        frame, (heading, is_absolute) = FRAMES[node.tag], self._orientation(node)
        if frame in ("map", "entity"):
            along_m, aside_m = node.number("dx"), node.number("dy")
        else:
            along_m = node.number("dsLane") if node.has("dsLane") else node.number("ds")
            aside_m = node.number("dt") if frame == "road" else node.number("offset", 0.0)
        spot = node.build(
            Spot, x_m=along_m, y_m=self._left * aside_m, heading_rad=heading, absolute=is_absolute, frame=frame,
            of=self._context.entity(node), lanes=node.whole("dLane", 0),
            onward=node.has("dsLane") or self._context.is_carla,
        )  # fmt: skip
        if frame in ("road", "lane") and abs(along_m) > 100_000:
            raise node.error("it may be at most 100 km along the road")
        if self.placed is None:
            return Found(spot)
        if spot.of not in self.placed:
            raise NotPlaced(node.said(f"{spot.of} has no place to count from"))
        origin, on_road = self.placed[spot.of]
        if on_road and frame in ("road", "lane") and not spot.onward:
            road, s_m = on_road.road, on_road.s_m + along_m
            if 0 <= s_m <= road.length_m and frame == "road":
                t_m = on_road.t_m + spot.y_m
                return self._facing(node, road.pose(s_m, t_m), OnRoad(road, s_m, t_m))
            if 0 <= s_m <= road.length_m:
                own = road.lane_at(on_road.s_m, on_road.t_m)
                lane = own + spot.lanes - (own > 0)  # there is no lane 0
                return self._on_lane(node, road, s_m, lane + (lane >= 0), spot.y_m)
        x, y, heading = self.lanes.pose(spot, pose_of(origin))
        return Found(node.build(Spot, x_m=x, y_m=y, heading_rad=heading))

    def _on_trajectory(self, node: Node) -> Found:
        curve = self.curve(node)
        if any(spot and spot.of for spot in (*curve.spots, *(arc.start for arc in curve.arcs))):
            raise node.unsupported("a position on a trajectory that counts from an entity")
        if curve.arcs and not curve.arcs[0].start:
            raise node.error("its trajectory does not say where it starts")
        x, y, heading, _ = pose_on(lay_curve(curve, pose_of, (0.0, 0.0, 0.0)), node.number("s"))
        t_m = self._left * node.number("t", 0.0)
        return self._facing(node, (x - t_m * math.sin(heading), y + t_m * math.cos(heading), heading))

    def _on_route(self, node: Node) -> Found:
        waypoints, place = self.route(node.child("RouteRef")), node.child("InRoutePosition/*")
        if place.tag == "FromCurrentEntity" or not (start := waypoints[0].on_road):
            raise place.unsupported("this, or a route that does not start at a road or lane position,")
        points = [self.lanes.find(pose_of(one.spot)).point for one in waypoints]
        ways = [self.lanes.way(*pair) for pair in pairwise(points)]
        if not ways or not all(ways):
            raise node.error("no lanes lead through its route's waypoints")
        left_m, ids = place.number("pathS"), [self.lanes.terrain.lane_ids[lane] for way in ways for lane in way]
        # A change of lane covers no new stretch of road.
        stretches = [next(same) for _, same in groupby((one.rsplit("_", 2) for one in ids), lambda parts: parts[:2])]
        for index, (road_id, section, lane) in enumerate(stretches):
            road = self._road(node, road_id)
            way = -1 if road.turn_rad(int(lane)) else 1
            from_m, to_m = (road.sections[int(section)].start_m, road.sections[int(section)].end_m)[::way]
            from_m = from_m if index else start.s_m
            if left_m <= abs(to_m - from_m) or index == len(stretches) - 1:
                break
            left_m -= abs(to_m - from_m)
        return self._on_road(node, place, road, from_m + way * left_m)


class NotPlaced(Exception):
    """An action of Init counts from an entity that a later one may place."""
