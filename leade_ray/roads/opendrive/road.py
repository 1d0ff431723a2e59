"""One <road>: its lane sections, and closely spaced points along each driving lane."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.roads.opendrive.elements import BrokenElement, Cubics, Element, number
from leade_ray.roads.opendrive.geometry import Points, ReferenceLine

DRIVABLE = {
    *("driving", "entry", "exit", "onramp", "offramp", "connectingramp", "sliplane", "bidirectional"),
    *("mwyentry", "mwyexit"),
}
SHORTEST_LANE_M = 0.05
NARROWEST_LANE_M = 0.5  # at its widest; exporters keep lanes of no width as placeholders
CROSSOVER_M = 0.1, 0.3  # from and to, past the start of the later geometry
WIDEST_ROAD_M = 500.0
FARTHEST_M = 1e8


@dataclass
class Strip:
    """A driving lane in one section. The arrays run with s, and are empty if it is too short or narrow to drive."""

    id: str
    number: int
    element: Element
    forward: bool  # traffic runs with s
    s: Floats = field(default_factory=lambda: np.empty(0))
    points: Points = field(default_factory=lambda: np.empty(0, complex))
    widths_m: Floats = field(default_factory=lambda: np.empty(0))
    heights_m: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def drivable(self) -> bool:
        return len(self.s) > 1

    def distance_m(self, s: float) -> float:
        """How far traffic has come along the lane at road coordinate `s`."""
        along = np.concatenate([[0.0], np.abs(np.diff(self.points)).cumsum()])
        reached = float(np.interp(s, self.s, along))
        return reached if self.forward else float(along[-1]) - reached


@dataclass
class Section:
    start_m: float
    end_m: float
    strips: dict[int, Strip] = field(default_factory=dict)
    side_by_side: list[tuple[Strip, Strip]] = field(default_factory=list)  # the first is on the left, facing along s


@dataclass
class Band:
    """A lane of any type, as far as it takes up room."""

    strip: Strip | None
    widths: Cubics
    borders: Cubics


class Road:
    def __init__(self, element: Element) -> None:
        self.element = element
        self.id: str = element.get("id", "")
        self.junction: str | None = None if element.get("junction", "") in ("-1", "") else element.get("junction")
        self.left_hand = element.get("rule", "").upper() == "LHT"
        self.line = ReferenceLine(element.findall("planView/geometry"))
        self.offsets = Cubics(element.iterfind("lanes/laneOffset"), "s")
        self.elevations = Cubics(element.iterfind("elevationProfile/elevation"), "s")
        records = sorted(element.iterfind("lanes/laneSection"), key=lambda record: number(record, "s", 0.0))
        if not records:
            raise BrokenElement("it has no laneSection")
        edges = [min(max(number(record, "s", 0.0), 0.0), self.line.length_m) for record in records]
        self.sections = [Section(*span) for span in pairwise([*edges, self.line.length_m])]
        self.bands = [
            {side: self._read_side(index, record, side) for side in (1, -1)} for index, record in enumerate(records)
        ]

    def _read_side(self, index: int, record: Element, side: int) -> list[Band]:
        """From the centre outwards, as far as the last driving lane."""
        lanes = {
            int(number(lane, "id")): lane
            for group in record.iterchildren("left" if side > 0 else "right")
            for lane in group.iterchildren("lane")
        }
        section = self.sections[index]
        outermost = 0
        for lane_number, lane in lanes.items():
            if lane_number * side < 0:
                raise BrokenElement(f"line {lane.sourceline}: lane {lane_number} is on the wrong side of the road")
            if lane_number and lane.get("type", "").lower() in DRIVABLE:
                forward = (side < 0) ^ self.left_hand ^ (lane.get("direction") == "reversed")
                section.strips[lane_number] = Strip(f"{self.id}_{index}_{lane_number}", lane_number, lane, forward)
                outermost = max(outermost, abs(lane_number))
        return [
            Band(
                section.strips.get(lane_number),
                Cubics(lanes[lane_number].iterchildren("width"), "sOffset", section.start_m),
                Cubics(lanes[lane_number].iterchildren("border"), "sOffset", section.start_m),
            )
            for lane_number in sorted(lanes, key=abs)
            if 0 < abs(lane_number) <= outermost
        ]

    @property
    def point_count(self) -> int:
        """A bound on the work that `sample` will do."""
        widest = max(len(sides[1]) + len(sides[-1]) for sides in self.bands)
        return widest * (self.line.station_count + len(self._knots_m()))

    def _knots_m(self) -> list[float]:
        bands = [band for sides in self.bands for side in sides.values() for band in side]
        return self.offsets.knots_m + [knot for band in bands for knot in band.widths.knots_m + band.borders.knots_m]

    def sample(self) -> None:
        """Fills in the strips."""
        kept = [
            (section, sides)
            for section, sides in zip(self.sections, self.bands, strict=True)
            if section.strips and section.end_m - section.start_m >= SHORTEST_LANE_M
        ]
        if not kept:
            return
        stations = np.unique(np.concatenate([self.line.stations_m(), self._knots_m()]))
        # Ends are taken just inside the section: an offset often jumps exactly where the next one starts.
        runs = []
        for section, _ in kept:
            first, last = stations.searchsorted([section.start_m + 0.02, section.end_m - 0.02])
            runs.append(np.concatenate([[section.start_m + 1e-5], stations[first:last], [section.end_m - 1e-5]]))
        s = np.concatenate(runs)
        points, tangents = self.line.poses(s)
        offsets, heights = self.offsets(s), self.elevations(s)
        if not (np.abs(points).max() < FARTHEST_M and np.abs(offsets).max() < WIDEST_ROAD_M):
            raise BrokenElement("its reference line or lane offset runs off to an impossible distance")
        if np.abs(np.diff(points)).max() > 2 * np.diff(s).max() + 5:
            raise BrokenElement("its geometries do not join up")
        first = 0
        for (section, sides), run in zip(kept, runs, strict=True):
            part = slice(first, first := first + len(run))
            _sample_section(section, sides, run, points[part], tangents[part], offsets[part], heights[part])


def _sample_section(
    section: Section,
    sides: dict[int, list[Band]],
    s: Floats,
    points: Points,
    tangents: Points,
    offsets: Floats,
    heights: Floats,
) -> None:
    normals, backwards = 1j * tangents, tangents[1:].conj()
    across: dict[int, list[Strip | None]] = {1: [], -1: []}
    for side, bands in sides.items():
        inner = offsets
        for band in bands:
            if band.widths or not band.borders:
                widths = np.maximum(band.widths(s), 0.0)
            else:
                # The standard makes a border a signed t, but some writers give a distance on the right too.
                outer = band.borders(s)
                outer = -outer if side < 0 and (outer - inner).mean() > 0 else outer
                widths = np.maximum(side * (outer - inner), 0.0)
            widest = widths.max()
            if not widest < WIDEST_ROAD_M:
                raise BrokenElement(f"a lane at s={section.start_m:.1f} is over {WIDEST_ROAD_M:.0f} m wide")
            if widest >= NARROWEST_LANE_M:
                if strip := band.strip:
                    centre = points + normals * (inner + (0.5 * side) * widths)
                    keep = _advancing(centre, backwards)
                    strip.s, strip.points = s[keep], centre[keep]
                    strip.widths_m, strip.heights_m = widths[keep], heights[keep]
                across[side].append(band.strip)
            inner = inner + side * widths
    for left, right in pairwise(across[1][::-1] + across[-1]):
        if left and right and left.drivable and right.drivable and left.forward == right.forward:
            section.side_by_side.append((left, right))


def _advancing(centre: Points, backwards: Points) -> slice | np.ndarray:
    """Leaves out the loop that a lane makes inside a kink, or inside a bend tighter than its offset.

    Two geometries then claim one stretch of lane. The later one gets it, and the line crosses over to it.
    """
    steps = ((centre[1:] - centre[:-1]) * backwards).real
    if steps.min() > 0.01:
        return slice(None)
    progress = np.concatenate([[0.0], steps.cumsum()])
    if progress[-1] < SHORTEST_LANE_M:
        return slice(0)
    resumed = np.maximum.accumulate(np.where(steps < -0.05, progress[1:], -np.inf))
    crossing = progress[1:] < resumed + CROSSOVER_M[1]
    lowest_later = np.minimum.accumulate((progress[1:] + CROSSOVER_M[0] * crossing)[::-1])[::-1][1:]
    keep = (progress[1:-1] < lowest_later - 0.01) & (progress[1:-1] > 0.01) & ~crossing[:-1]
    return np.concatenate([[True], keep, [True]])
