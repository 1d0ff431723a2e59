"""Poses from OpenDRIVE's road and lane coordinates, on lanes of any type."""

import cmath
import math
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leade_ray.formats.openscenario.files import Xml
from leade_ray.roads.opendrive.elements import Cubics, number
from leade_ray.roads.opendrive.road import Road

EDGES = ("width", "border")


class RoadFrame:
    """Raises BrokenElement for a road that cannot be used."""

    def __init__(self, xml: Xml) -> None:
        self._road = Road(xml)
        self.id, self.length_m, self.sections = self._road.id, self._road.line.length_m, self._road.sections
        records = sorted(xml.iterfind("lanes/laneSection"), key=lambda record: number(record, "s", 0.0))
        self._lanes = [
            {
                int(number(lane, "id")): [Cubics(lane.iterchildren(tag), "sOffset", start) for tag in EDGES]
                for lane in record.iterfind("*/lane") if number(lane, "id")
            }
            for record, start in zip(records, (section.start_m for section in self.sections), strict=True)
        ]  # fmt: skip
        self.axis, self.centres = lru_cache(256)(self._axis), lru_cache(256)(self._centres)

    def _axis(self, s_m: float) -> tuple[complex, float]:
        within_m = min(max(s_m, 0.0), self.length_m)
        points, tangents = self._road.line.poses(np.array([within_m]))
        return complex(points[0] + (s_m - within_m) * tangents[0]), cmath.phase(tangents[0])

    def pose(self, s_m: float, t_m: float) -> tuple[float, float, float]:
        point, heading = self.axis(s_m)
        point += 1j * t_m * cmath.exp(1j * heading)
        return point.real, point.imag, heading

    def _centres(self, s_m: float) -> dict[int, tuple[float, float]]:
        """Each lane's centre, as t, and its width."""
        section = max(0, bisect_right([section.start_m for section in self.sections], s_m) - 1)
        lanes, at, found = self._lanes[section], np.array([s_m]), {}
        for side in (1, -1):
            inner = float(self._road.offsets(at)[0])
            for lane in sorted((lane for lane in lanes if lane * side > 0), key=abs):
                widths, borders = lanes[lane]
                width = widths(at)[0] if widths or not borders else abs(borders(at)[0]) - side * inner
                width = max(float(width), 0.0)
                found[lane], inner = (inner + side * width / 2, width), inner + side * width
        return found

    def lane_at(self, s_m: float, t_m: float) -> int:
        lanes = self.centres(s_m)
        return min(lanes, key=lambda lane: abs(t_m - lanes[lane][0]) - lanes[lane][1] / 2, default=-1)

    def turn_rad(self, lane: int) -> float:
        """From the road's axis to the way that a lane's traffic goes."""
        return 0.0 if (lane < 0) != self._road.left_hand else math.pi


class OnRoad(NamedTuple):
    road: RoadFrame
    s_m: float
    t_m: float
