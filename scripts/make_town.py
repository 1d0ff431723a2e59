"""Writes the default town as OpenDRIVE 1.7: `python scripts/make_town.py [FILE]`.

The town is the two tables below. Streets run between junction centres and are cut back to make room for the junctions,
whose connecting roads are then worked out. Points and directions are complex numbers, x + iy, in metres.
"""

import cmath
import math
import sys
from dataclasses import dataclass, field
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

TOWN_FILE = Path(__file__).parents[1] / "leade_ray" / "data" / "town.xodr"
LANE_M = 3.5
RING_RADIUS_M = 20.0
RING_ENTRY_RADIUS_M = 12.0
CROSSWALK_M = 3.0
TURN_KMH = 30
LIGHT, STOP, GIVE_WAY = "1000001", "206", "205"


class Profile(NamedTuple):
    lanes: int  # each way
    median_m: float = 0.0
    one_way: bool = False
    centred: bool = False  # the reference line runs down the middle of the lane

    @property
    def half_width_m(self) -> float:
        return self.median_m / 2 + self.lanes * LANE_M


STREET = Profile(1)
BOULEVARD = Profile(2)
AVENUE = Profile(2, median_m=10.5)  # a U-turn between the inner lanes has a radius of 7 m
SLIP_ROAD = Profile(1, one_way=True)
CONNECTOR = Profile(1, one_way=True, centred=True)


class Junction(NamedTuple):
    center: complex
    sign: str | None = None
    signed_arms: str = "NESW"
    crosswalks: bool = True


class Street(NamedTuple):
    start: str
    end: str
    profile: Profile
    limit_kmh: int
    corners: tuple[complex, ...] = ()
    radius_m: float = 0.0
    mid_block_crosswalk: bool = False


JUNCTIONS = {
    "centre": Junction(0j, LIGHT),
    "north": Junction(200j, LIGHT),
    "west": Junction(-310 + 0j, LIGHT),
    "east": Junction(420 + 0j, LIGHT),
    "school": Junction(-310 + 200j, STOP),
    "market": Junction(210 + 200j),
    "mill": Junction(-510 + 200j),
    "south": Junction(-200j, STOP, "W"),
    "station": Junction(210 + 0j, STOP, "N", crosswalks=False),
    "park": Junction(210 + 380j, STOP, "S", crosswalks=False),
    "harbour": Junction(420 + 200j, STOP, "W", crosswalks=False),
    "farm": Junction(-510 - 200j, STOP, "E"),
    "quarry": Junction(-310 - 420j, STOP, "N", crosswalks=False),
    "roundabout": Junction(-310 - 200j, GIVE_WAY, crosswalks=False),
    "merge": Junction(265 - 380j, crosswalks=False),
}
STREETS = [
    Street("west", "centre", AVENUE, 50),
    Street("centre", "station", AVENUE, 50),
    Street("station", "east", AVENUE, 50),
    Street("centre", "north", BOULEVARD, 50),
    Street("north", "park", BOULEVARD, 50, (380j,), 80),
    Street("park", "harbour", BOULEVARD, 50, (420 + 380j,), 80),
    Street("harbour", "east", BOULEVARD, 50),
    Street("centre", "south", BOULEVARD, 50),
    Street("south", "merge", BOULEVARD, 70, (-380j,), 110),
    Street("merge", "east", BOULEVARD, 70, (420 - 380j,), 100),
    Street("quarry", "merge", SLIP_ROAD, 60, (77 - 420j,), 120),
    Street("west", "school", STREET, 30, mid_block_crosswalk=True),
    Street("school", "north", STREET, 50),
    Street("north", "market", STREET, 40),
    Street("market", "harbour", STREET, 40),
    Street("station", "market", STREET, 40),
    Street("market", "park", STREET, 40),
    Street("mill", "school", STREET, 40),
    Street("mill", "school", STREET, 40, (-510 + 380j, -310 + 380j), 70),
    Street("mill", "farm", STREET, 60),
    Street("farm", "quarry", STREET, 50, (-510 - 420j,), 100),
    Street("farm", "roundabout", STREET, 40),
    Street("west", "roundabout", STREET, 40),
    Street("south", "roundabout", STREET, 50),
    Street("quarry", "roundabout", STREET, 40),
]


class Pose(NamedTuple):
    point: complex
    direction: complex  # of length 1


class Piece(NamedTuple):
    """A line or an arc of a reference line."""

    start: Pose
    length_m: float
    curvature: float = 0.0


def unit(vector: complex) -> complex:
    return vector / abs(vector)


def rounded_path(points: list[complex], radius_m: float) -> list[Piece]:
    """The polyline with an arc in each corner."""
    pieces, here = [], points[0]
    for corner, after in pairwise(points[1:]):
        inward, outward = unit(corner - here), unit(after - corner)
        turn_rad = cmath.phase(outward / inward)
        tangent_m = radius_m * math.tan(abs(turn_rad) / 2)
        arc_start = Pose(corner - tangent_m * inward, inward)
        pieces.append(Piece(Pose(here, inward), abs(corner - here) - tangent_m))
        pieces.append(Piece(arc_start, radius_m * abs(turn_rad), math.copysign(1 / radius_m, turn_rad)))
        here = corner + tangent_m * outward
    pieces.append(Piece(Pose(here, outward if pieces else unit(points[-1] - here)), abs(points[-1] - here)))
    return [piece for piece in pieces if piece.length_m > 1e-6]


def joining_path(start: Pose, end: Pose) -> list[Piece]:
    """The widest arc, and a line if one is needed, from one pose to the other."""
    turn = end.direction / start.direction
    offset = (end.point - start.point) / start.direction
    if abs(turn - 1) < 1e-9:
        return [Piece(start, abs(offset))]
    if abs(turn + 1) < 1e-9:
        return [Piece(start, math.pi * offset.imag / 2, 2 / offset.imag)]
    corner = end.point - offset.imag / turn.imag * end.direction
    tangent_m = min(abs(corner - start.point), abs(corner - end.point))
    return rounded_path([start.point, corner, end.point], tangent_m / math.tan(abs(cmath.phase(turn)) / 2))


def add(parent: Any, tag: str, **attributes: object) -> Any:
    # Rounding, and adding 0.0 to clear a negative zero, make the file the same on every platform.
    texts = {k: f"{round(v, 8) + 0.0:.12g}" if isinstance(v, float) else str(v) for k, v in attributes.items()}
    return etree.SubElement(parent, tag, texts)


@dataclass
class Road:
    xml: Any
    profile: Profile
    limit_kmh: int
    length_m: float
    lanes: dict[int, Any] = field(default_factory=dict)  # the elements of the driving lanes


class Arm(NamedTuple):
    """A road's end at a junction."""

    road: Road
    contact: str  # "start" or "end"
    pose: Pose  # on the reference line, facing the junction

    @property
    def compass(self) -> str:
        return "WSEN"[round(cmath.phase(self.pose.direction) / (math.pi / 2)) % 4]

    def lanes(self, arriving: bool) -> list[tuple[int, Pose]]:
        """Lane ids and poses in the direction of travel, from the middle of the road outwards."""
        profile = self.road.profile
        direction = self.pose.direction if arriving else -self.pose.direction
        on_the_right = arriving == (self.contact == "end")
        ids = sorted((lane for lane in self.road.lanes if (lane < 0) == on_the_right), key=abs)
        inner_m = 0.0 if profile.centred else (profile.median_m + LANE_M) / 2
        points = [self.pose.point - 1j * direction * (inner_m + i * LANE_M) for i in range(len(ids))]
        return [(lane, Pose(point, direction)) for lane, point in zip(ids, points, strict=True)]

    def s_m(self, back_m: float) -> float:
        return self.road.length_m - back_m if self.contact == "end" else back_m


class Town:
    def __init__(self) -> None:
        self.xml = etree.Element("OpenDRIVE")
        add(self.xml, "header", revMajor=1, revMinor=7, name="town", vendor="leade-ray")
        self.last_id = 0

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def road(self, name: str, pieces: list[Piece], profile: Profile, limit_kmh: int, junction: str = "-1") -> Road:
        length_m = sum(piece.length_m for piece in pieces)
        xml = add(self.xml, "road", name=name, length=length_m, id=self.new_id(), junction=junction, rule="RHT")
        add(xml, "link")
        add(add(xml, "type", s=0, type="town"), "speed", max=limit_kmh, unit="km/h")
        plan, s_m = add(xml, "planView"), 0.0
        for (point, direction), piece_m, curvature in pieces:
            heading_rad = round(cmath.phase(direction), 12) % math.tau
            geometry = add(plan, "geometry", s=s_m, x=point.real, y=point.imag, hdg=heading_rad, length=piece_m)
            if curvature:
                add(geometry, "arc", curvature=curvature)
            else:
                add(geometry, "line")
            s_m += piece_m
        road = Road(xml, profile, limit_kmh, length_m)
        add_lanes(road, painted=junction == "-1")
        return road

    def junction(self, name: str, arms: list[Arm]) -> Any:
        xml = add(self.xml, "junction", name=name, id=self.new_id())
        for arm in arms:
            link, tag = arm.road.xml.find("link"), "predecessor" if arm.contact == "start" else "successor"
            link.insert(arm.contact == "end", add(link, tag, elementType="junction", elementId=xml.get("id")))
        return xml

    def connect(self, junction: Any, source: Arm, target: Arm) -> None:
        """Straight on keeps its lane, a right turn joins the outer lanes, and other turns the inner ones."""
        arriving, leaving = source.lanes(arriving=True), target.lanes(arriving=False)
        turn = -target.pose.direction / source.pose.direction
        pairs = list(product(arriving, leaving))
        limit_kmh = min(source.road.limit_kmh, target.road.limit_kmh)
        if abs(turn - 1) < 1e-9:
            pairs = list(zip(arriving, leaving, strict=False))
        else:
            pairs = pairs[-1:] if turn.imag < -1e-9 else pairs[:1]
            limit_kmh = limit_kmh if turn.real > 0.9 else TURN_KMH
        for (from_lane, start), (to_lane, end) in pairs:
            name = f"{junction.get('name')} {source.compass} to {target.compass}"
            road = self.road(name, joining_path(start, end), CONNECTOR, limit_kmh, junction.get("id"))
            for tag, arm, lane in (("predecessor", source, from_lane), ("successor", target, to_lane)):
                other = arm.road.xml.get("id")
                add(road.xml.find("link"), tag, elementType="road", elementId=other, contactPoint=arm.contact)
                add(road.lanes[-1].find("link"), tag, id=lane)
            roads = {"incomingRoad": source.road.xml.get("id"), "connectingRoad": road.xml.get("id")}
            connection = add(junction, "connection", id=len(junction), **roads, contactPoint="start")
            add(connection, "laneLink", **{"from": from_lane, "to": -1})

    def crossing(self, name: str, arms: list[Arm]) -> None:
        junction = self.junction(name, arms)
        for source, target in product(arms, arms):
            may_turn_back = source.road.profile == AVENUE and JUNCTIONS[name].sign == LIGHT
            if source is not target or may_turn_back:
                self.connect(junction, source, target)

    def merge(self, name: str, arms: list[Arm]) -> None:
        junction = self.junction(name, arms)
        before, after, slip = arms
        for source, target in ((before, after), (after, before), (slip, after)):
            self.connect(junction, source, target)
        self.sign(slip, GIVE_WAY, back_m=0.5)

    def roundabout(self, name: str, arms: list[Arm]) -> None:
        """A junction at each arm, and a piece of ring from each to the next."""
        center, swing = JUNCTIONS[name].center, unit(ring_entry_center())
        arms = sorted(arms, key=lambda arm: "ENWS".index(arm.compass))
        starts, ends = [], []
        for arm in arms:
            radii = -arm.pose.direction * swing, -arm.pose.direction * 1j / swing
            start, end = (Pose(center + RING_RADIUS_M * radius, 1j * radius) for radius in radii)
            ring = self.road(f"{name} ring", joining_path(start, end), CONNECTOR, TURN_KMH)
            starts.append(Arm(ring, "start", Pose(start.point, -start.direction)))
            ends.append(Arm(ring, "end", end))
        group = add(self.xml, "junctionGroup", name=name, id=self.new_id(), type="roundabout")
        for i, arm in enumerate(arms):
            junction = self.junction(f"{name} {arm.compass}", [arm, ends[i - 1], starts[i]])
            add(group, "junctionReference", junction=junction.get("id"))
            for source, target in ((arm, starts[i]), (ends[i - 1], starts[i]), (ends[i - 1], arm)):
                self.connect(junction, source, target)

    def sign(self, arm: Arm, kind: str, back_m: float) -> None:
        lanes = [lane for lane, _ in arm.lanes(arriving=True)]
        forward = arm.contact == "end"
        signal = add(
            child(arm.road.xml, "signals"),
            "signal",
            s=arm.s_m(back_m),
            t=(arm.road.profile.half_width_m + 1) * (-1 if forward else 1),
            id=self.new_id(),
            dynamic="yes" if kind == LIGHT else "no",
            orientation="+" if forward else "-",
            zOffset=2.2,
            country="OpenDRIVE" if kind == LIGHT else "DE",
            type=kind,
            subtype=-1,
        )
        add(signal, "validity", fromLane=min(lanes), toLane=max(lanes))

    def crosswalk(self, road: Road, s_m: float) -> None:
        along_m, across_m = CROSSWALK_M / 2, road.profile.half_width_m
        place = {"s": s_m, "t": 0, "zOffset": 0, "hdg": 0, "length": 2 * along_m, "width": 2 * across_m}
        xml = add(child(road.xml, "objects"), "object", id=self.new_id(), type="crosswalk", orientation="none", **place)
        outline = add(xml, "outline", closed="true")
        for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
            add(outline, "cornerLocal", u=u * along_m, v=v * across_m, z=0, height=0)

    def text(self) -> bytes:
        """The document, in the order that the schema requires."""
        order = ["header", "road", "junction", "junctionGroup"]
        self.xml[:] = sorted(self.xml, key=lambda element: order.index(element.tag))
        for signals in self.xml.findall("road/signals"):
            signals.getparent().append(signals)
        etree.indent(self.xml, " ")
        return etree.tostring(self.xml, xml_declaration=True, encoding="UTF-8") + b"\n"


def child(parent: Any, tag: str) -> Any:
    found = parent.find(tag)
    return add(parent, tag) if found is None else found


def add_lanes(road: Road, painted: bool) -> None:
    profile, lanes = road.profile, add(road.xml, "lanes")
    if profile.centred:
        add(lanes, "laneOffset", s=0, a=LANE_M / 2, b=0, c=0, d=0)
    section = add(lanes, "laneSection", s=0)
    strips = [("median", profile.median_m / 2)] * bool(profile.median_m) + [("driving", LANE_M)] * profile.lanes
    for number in range(0 if profile.one_way else len(strips), -len(strips) - 1, -1):
        side = "left" if number > 0 else "right" if number else "center"
        kind, width_m = strips[abs(number) - 1] if number else ("none", 0)
        lane = add(child(section, side), "lane", id=number, type=kind)
        if number:
            add(lane, "link")
            add(lane, "width", sOffset=0, a=width_m, b=0, c=0, d=0)
        if kind == "driving":
            road.lanes[number] = lane
        if painted and (number or not profile.median_m):
            may_cross = abs(number) < len(strips) if kind == "driving" else profile == STREET
            add(lane, "roadMark", sOffset=0, type="broken" if may_cross else "solid", color="standard")


def ring_entry_center() -> complex:
    """The centre of the arc that touches both the east arm's arriving lane and the ring, from the ring's centre."""
    y_m = LANE_M / 2 + RING_ENTRY_RADIUS_M
    return complex(math.sqrt((RING_RADIUS_M + RING_ENTRY_RADIUS_M) ** 2 - y_m**2), y_m)


def points_from(name: str, street: Street) -> list[complex]:
    points = [JUNCTIONS[street.start].center, *street.corners, JUNCTIONS[street.end].center]
    return points if name == street.start else points[::-1]


def mouth(name: str, street: Street) -> Pose:
    """Where a street stops short of a junction's centre, facing it."""
    center, beyond = points_from(name, street)[:2]
    inward = unit(center - beyond)
    if name == "roundabout":
        back_m = ring_entry_center().real
    elif name == "merge":
        back_m = 65.0 if name == street.end else 0.0
    else:
        meeting = [other for other in STREETS if name in (other.start, other.end)]
        across = [other for other in meeting if abs((unit(points_from(name, other)[1] - center) / inward).imag) > 0.5]
        # A wider corner beside a median keeps opposing left turns clear of each other.
        corner_m = 10.0 if any(other.profile.median_m for other in meeting) else 7.0
        back_m = max(other.profile.half_width_m for other in across) + corner_m
    return Pose(center - back_m * inward, inward)


def town_xodr() -> bytes:
    town = Town()
    arms: dict[str, list[Arm]] = {name: [] for name in JUNCTIONS}
    for street in STREETS:
        start, end = mouth(street.start, street), mouth(street.end, street)
        pieces = rounded_path([start.point, *street.corners, end.point], street.radius_m)
        road = town.road(f"{street.start} to {street.end}", pieces, street.profile, street.limit_kmh)
        arms[street.start].append(Arm(road, "start", start))
        arms[street.end].append(Arm(road, "end", end))
        if street.mid_block_crosswalk:
            town.crosswalk(road, road.length_m / 2)
    for name, junction in JUNCTIONS.items():
        {"roundabout": town.roundabout, "merge": town.merge}.get(name, town.crossing)(name, arms[name])
        for arm in arms[name]:
            if junction.crosswalks:
                town.crosswalk(arm.road, arm.s_m(CROSSWALK_M / 2))
            if junction.sign and arm.compass in junction.signed_arms:
                town.sign(arm, junction.sign, back_m=CROSSWALK_M + 1 if junction.crosswalks else 0.5)
    return town.text()


if __name__ == "__main__":
    Path(sys.argv[1] if len(sys.argv) > 1 else TOWN_FILE).write_bytes(town_xodr())
