"""The lines along which the ego is assumed to drive, and participants are scripted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leade_ray.arrays import Floats, Ints, Row, Rows
from leade_ray.roads.atlas import NOWHERE, Atlas
from leade_ray.roads.sites import find_sites
from leade_ray.roads.terrain import Terrain

BEHIND_POINTS, AHEAD_POINTS = 120, 500  # about a metre apart


class Unfit(Exception):
    """This draw of site, section and durations cannot hold the participant."""


@dataclass(frozen=True, eq=False)
class Way:
    indices: Ints  # of atlas points
    points: Rows
    s_m: Floats
    junction_m: tuple[float, float] | None = None

    @cached_property
    def spots(self) -> Any:
        return self.points["x_m"] + 1j * self.points["y_m"]

    def at(self, s_m: Any, left_m: Any = 0.0) -> Any:
        direction = np.interp(s_m, self.s_m, self.points["cos"] + 1j * self.points["sin"])
        return np.interp(s_m, self.s_m, self.spots) + 1j * left_m * direction

    def index_at(self, s_m: float) -> int:
        return int(self.indices[np.abs(self.s_m - s_m).argmin()])

    def nearest_m(self, spot: complex) -> float:
        return float(self.s_m[np.abs(self.spots - spot).argmin()])


class Ways:
    def __init__(self, terrain: Terrain) -> None:
        self.atlas: Atlas = terrain.atlas
        self.left_hand_traffic = terrain.left_hand_traffic
        self.passages = find_sites(terrain).passages
        self._onward, self._backward = (self.atlas.points[name].tolist() for name in ("onward", "backward"))

    def through(self, origin: int, passage: Row | None = None) -> Way:
        """Straight on from a point, where its distances start, except that it takes `passage`."""
        behind, ahead = _chain(self._backward, origin, BEHIND_POINTS), _chain(self._onward, origin, AHEAD_POINTS)
        inside: list[int] = []
        if passage is not None:
            ahead, inside = ahead[: ahead.index(passage.entry) + 1], self._inside(passage)
        beyond = _chain(self._onward, passage.exit, AHEAD_POINTS // 2) if passage is not None else []
        indices = np.array(behind[:0:-1] + ahead + inside + beyond)
        points = self.atlas.points[indices]
        s_m = np.concatenate([[0.0], np.cumsum(np.hypot(np.diff(points["x_m"]), np.diff(points["y_m"])))])
        s_m -= s_m[len(behind) - 1]
        entry = len(behind) + len(ahead) - 2
        return Way(indices, points, s_m, None if passage is None else (s_m[entry], s_m[entry + len(inside) + 1]))

    def passages_ahead(self, origin: int) -> Rows:
        """Those of the next place that leave this lane."""
        entries = set(self.passages["entry"].tolist())
        entry = next((point for point in _chain(self._onward, origin, AHEAD_POINTS) if point in entries), NOWHERE)
        return self.passages[self.passages["entry"] == entry]

    def _inside(self, passage: Row) -> list[int]:
        lanes, goal = self.atlas.lanes, self.atlas.points[passage.exit].lane
        routes = [[self.atlas.movements[passage.movement].first_lane]]
        seen: set[int] = set()
        for route in routes:
            lane = lanes[route[-1]]
            after = set(self.atlas.successors[lane.first_successor :][: lane.successor_count].tolist())
            if goal in after:
                return [lanes[each].first_point + i for each in route for i in range(lanes[each].point_count)]
            routes += [[*route, each] for each in sorted(after - seen)]
            seen |= after
        raise Unfit


def _chain(links: list[int], first: int, most: int) -> list[int]:
    chain = {first: None}
    while len(chain) < most and (first := links[first]) != NOWHERE and first not in chain:
        chain[first] = None
    return list(chain)


@dataclass(frozen=True)
class Setting:
    """The ego as CRISCO assumes it, and the accident-prone section in which it is to be met."""

    ways: Ways
    way: Way
    passage: Row | None
    speed_mps: float
    length_m: float
    section_m: tuple[float, float]
    times_s: Floats  # of the waypoints
    random: np.random.Generator

    def meeting_s(self) -> float:
        return round(self.random.uniform(*self.section_m) / self.speed_mps, 1)

    def choose(self, options: Any) -> Any:
        if not len(options):
            raise Unfit
        return options[self.random.integers(len(options))]
