"""The sites of a map at which a crash could be staged, and the lanes that lead through each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Floats, Ints
from leade_ray.roads.atlas import LEFT, NARROWEST_HALF_WIDTH_M, NOWHERE, RIGHT, wrap_angle
from leade_ray.roads.model import RoadKind, TrafficControl, Turn
from leade_ray.roads.sites import find_sites
from leade_ray.roads.terrain import Terrain

RUN_UP_M, ONWARD_M, MIDDLE_M = 130, 160, 90
LONGEST_PASSAGE_LANES = 12


class Way(NamedTuple):
    """A lane at a site, and where it leads."""

    point: int  # the site's own point in this lane: the last before the junction, or the middle of a plain stretch
    lane: int  # 1 is next to the kerb
    through: tuple[int, ...] = ()  # the points inside the junction and the first beyond it
    turn: Turn = Turn.STRAIGHT
    movement: int = NOWHERE


@dataclass(frozen=True)
class Site:
    """Seen from one approach. `arms` holds the ways in, by quarter turns of their heading from that approach's."""

    name: str
    kind: RoadKind
    control: TrafficControl
    arms: dict[int, list[Way]]
    is_junction: bool


class Strand(NamedTuple):
    """The centre line of a way, with distances from its own point."""

    points: Ints
    spots: Any  # complex
    s_m: Floats
    beyond_m: float  # where the junction ends

    def point_at(self, s_m: float) -> int:
        return int(self.points[min(int(np.searchsorted(self.s_m, s_m)), len(self.points) - 1)])


class Ground:
    def __init__(self, terrain: Terrain) -> None:
        self.terrain, self.points = terrain, terrain.atlas.points.view(np.ndarray)
        self.kerb = LEFT if terrain.left_hand_traffic else RIGHT
        self.spots = self.points["x_m"] + 1j * self.points["y_m"]
        self.tangents = self.points["cos"] + 1j * self.points["sin"]
        self.is_plain = terrain.atlas.lanes["movement"][self.points["lane"]] == NOWHERE
        is_open = self.is_plain & (self.points["half_width_m"] >= NARROWEST_HALF_WIDTH_M)
        self._links = {name: self.points[name].tolist() for name in ("onward", "backward", "left", "right", "oncoming")}
        self._is_open, self._strands = is_open.tolist(), dict[Way, Strand]()

    def __reduce__(self) -> tuple[Any, ...]:
        return Ground, (self.terrain,)  # the rest is quicker to work out again than to send

    def sites(self, kind: RoadKind) -> list[Site]:
        return [site for site in self._sites if site.kind == kind]

    def strand(self, way: Way) -> Strand:
        if way not in self._strands:
            before = self.walk(way.point, "backward", RUN_UP_M)[::-1]
            last = way.through[-1] if way.through else way.point
            points = np.array([*before, *way.through, *self.walk(last, "onward", ONWARD_M, stops=False)[1:]])
            s_m = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(self.spots[points])))])
            s_m -= s_m[len(before) - 1]
            self._strands[way] = Strand(points, self.spots[points], s_m, s_m[len(before) - 1 + len(way.through)])
        return self._strands[way]

    def walk(self, point: int, link: str, count: int, stops: bool = True) -> list[int]:
        """Up to `count` points on from one. With `stops`, it ends short of a junction."""
        links, points = self._links[link], [point]
        while len(points) <= count and (point := links[point]) != NOWHERE and (not stops or self._is_open[point]):
            points.append(point)
        return points

    def beside(self, point: int, side: int) -> list[int]:
        """The lanes that run the same way on one side of a point, the nearest first."""
        return self.walk(point, "left" if side == LEFT else "right", 12, stops=False)[1:]

    def across(self, point: int) -> list[int]:
        """The lanes of one direction, from the kerb inwards."""
        return [*self.beside(point, self.kerb)[::-1], point, *self.beside(point, -self.kerb)]

    def oncoming(self, point: int) -> list[int]:
        facing = self._links["oncoming"][self.across(point)[-1]]
        return [] if facing == NOWHERE else self.across(facing)

    def aside_m(self, point: int, other: int) -> float:
        return float(((self.spots[other] - self.spots[point]) / self.tangents[point]).imag)

    def edge_m(self, point: int, side: int) -> float:
        """The offset of the road's edge on one side, oncoming lanes included."""
        lanes = [*self.across(point), *self.oncoming(point)]
        return side * max(side * self.aside_m(point, lane) + float(self.points["half_width_m"][lane]) for lane in lanes)

    def limit_mps(self, point: int) -> float:
        return float(self.terrain.atlas.lanes["speed_limit_mps"][self.points["lane"][point]])

    def position(self, point: int) -> str:
        return f"{self.terrain.lane_ids[self.points['lane'][point]]}->{self.points['dist_m'][point]:.2f}"

    @cached_property
    def _sites(self) -> list[Site]:
        return [*self._plain_sites(), *self._junction_sites()]

    def _plain_sites(self) -> list[Site]:
        found, seen = [], set()
        all_sites = find_sites(self.terrain)
        for kind in (RoadKind.STRAIGHT, RoadKind.CURVE):
            for row in all_sites.sites[all_sites.of_kind(kind)]:
                run = self.walk(int(row.point), "onward", int(min(row.run_m * 0.55, MIDDLE_M)))
                bends = np.abs(self.points["curvature"][run])
                middle = run[-1] if kind == RoadKind.STRAIGHT or bends[-1] > 0.002 else run[int(bends.argmax())]
                lanes = self.across(middle)
                key = (kind, np.round(self.spots[lanes[0]] / 25), round(self.points["heading_rad"][middle] / 1.5))
                if key not in seen:
                    seen.add(key)
                    arms = {
                        quarters: [Way(point, number) for number, point in enumerate(points, 1)]
                        for quarters, points in ((0, lanes), (2, self.oncoming(middle)))
                    }
                    found.append(Site(self.position(middle), kind, TrafficControl.NONE, arms, is_junction=False))
        return found

    def _junction_sites(self) -> list[Site]:
        found, network, index, lanes = [], self.terrain.network, self.terrain.lane_index, self.terrain.atlas.lanes
        for place in network.places:
            arms: dict[int, list[Way]] = {}
            for passage in place.passages:
                entry = lanes[index[passage.entry]]
                point = int(entry.first_point + entry.point_count - 1)
                inside = self._lanes_between(network.movements[passage.movement].lanes, passage.exit)
                if entry.movement == NOWHERE and inside:
                    rows = [lanes[index[lane]] for lane in inside]
                    through = [at for row in rows for at in range(row.first_point, row.first_point + row.point_count)]
                    number = len(self.beside(self.walk(point, "backward", 3)[-1], self.kerb)) + 1
                    beyond = int(lanes[index[passage.exit]].first_point)
                    arms.setdefault(passage.from_arm, []).append(
                        Way(point, number, (*through, beyond), passage.turn, passage.movement)
                    )
            for own, ways in arms.items():
                turned: dict[int, list[Way]] = {}
                for arm, others in arms.items():
                    angle = wrap_angle(place.arm_bearings_rad[arm] - place.arm_bearings_rad[own])
                    quarters = 0 if arm == own else 2 if abs(angle) > 0.75 * np.pi else 1 if angle > 0 else 3
                    turned.setdefault(quarters, others)
                control = network.movements[ways[0].movement].control
                found.append(Site(self.position(ways[0].point), place.kind, control, turned, is_junction=True))
        return found

    def _lanes_between(self, start: list[str], exit_lane: str) -> list[str]:
        """A passage's lanes: its first movement's, then the fewest that reach the exit, as round a roundabout."""
        lanes, routes, seen = self.terrain.network.lanes, [start], set(start)
        for route in routes:
            if exit_lane in lanes[route[-1]].successors:
                return route
            onward = [lane for lane in lanes[route[-1]].successors if lane not in seen]
            seen.update(onward)
            routes += [[*route, lane] for lane in onward if len(route) < len(start) + LONGEST_PASSAGE_LANES]
        return []
