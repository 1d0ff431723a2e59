"""The map as a storyboard's entities use it: which lane a pose is on, and the track that leads on from there."""

import heapq
import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Ints, Rows
from leade_ray.roads.atlas import NOWHERE
from leade_ray.roads.locate import REACH_M, nearby
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.storyboard.curves import Pose
from leade_ray.scenario.storyboard.model import Spot
from leade_ray.scenario.storyboard.tracks import pose_on, project_near, track_of

CROSSING_POINTS = 40  # over which a route that needs the next lane moves into it
CHANGE_COST_M = 30.0


class Foothold(NamedTuple):
    """Where a pose is, from a point of a lane."""

    point: int
    lane: int
    along_m: float
    aside_m: float
    turn_rad: float

    @property
    def way(self) -> int:
        """1 if it faces as the lane runs, else -1."""
        return 1 if math.cos(self.turn_rad) >= 0 else -1


@lru_cache(maxsize=16)
def lanes_of(terrain: Terrain) -> "Lanes":
    return Lanes(terrain)


class Lanes:
    def __init__(self, terrain: Terrain) -> None:
        atlas = terrain.atlas
        self.terrain, self.points, self._cells = terrain, np.asarray(atlas.points), atlas.cells
        self._spots = self.points["x_m"] + 1j * self.points["y_m"]
        self._unturn = self.points["cos"] - 1j * self.points["sin"]
        self._spans = [(first, first + count) for first, count in atlas.lanes[["first_point", "point_count"]].tolist()]
        self._successors = [
            atlas.successors[first : first + count].tolist()
            for first, count in atlas.lanes[["first_successor", "successor_count"]].tolist()
        ]
        self.find = lru_cache(maxsize=1024)(self._find)
        self.way = lru_cache(maxsize=256)(self._way)
        self._laid = lru_cache(maxsize=64)(self._lay)

    def _find(self, pose: Pose, facing: float = 0.0) -> Foothold:
        """The nearest lane that runs along the pose. One that runs against it counts as `facing` metres farther."""
        x, y, heading = pose
        turn = complex(math.cos(heading), math.sin(heading))
        for near in (self._cells[slice(*nearby(self._cells, x, y))], slice(None)):
            local, agreement = (
                (complex(x, y) - self._spots[near]) * self._unturn[near],
                (turn * self._unturn[near]).real,
            )
            away_m = np.abs(local) + facing * (agreement < 0)
            if len(away_m) and (away_m.min() <= REACH_M or isinstance(near, slice)):
                best = int((away_m + 2.0 * (1.0 - np.abs(agreement)) + 0.05 * (agreement < 0)).argmin())
                point = best if isinstance(near, slice) else int(near[best])
                lane, turn_rad = self.points[point]["lane"], heading - self.points[point]["heading_rad"]
                return Foothold(point, int(lane), float(local[best].real), float(local[best].imag), float(turn_rad))
        raise AssertionError("a map has a lane")

    def number(self, lane: int) -> int:
        """A lane's number in OpenDRIVE; on other maps, that of a first lane."""
        try:
            return int(self.terrain.lane_ids[lane].rpartition("_")[2])
        except ValueError:
            return 1 if self.terrain.left_hand_traffic else -1

    def road_way(self, at: Foothold) -> int:
        """1 if it faces along the road's own axis, else -1."""
        return at.way if (self.number(at.lane) < 0) != self.terrain.left_hand_traffic else -at.way

    def across_m(self, at: Foothold, count: int) -> float:
        """How far to its left the centre of another lane is from that of its own. Missing lanes are as the last."""
        side, across_m, here = math.copysign(1.0, count), 0.0, at.point
        left = 1j * at.way * self._unturn[at.point].conjugate()
        for _ in range(abs(count)):
            point = self.points[here]
            beside = [int(point[name]) for name in ("left", "right", "oncoming") if point[name] != NOWHERE]
            offsets = [(side * ((self._spots[one] - self._spots[at.point]) / left).real, one) for one in beside]
            outer = [pair for pair in offsets if pair[0] > across_m + 1.0]
            across_m, here = min(outer, default=(across_m + 2 * float(point["half_width_m"]), here))
        return float(side * across_m)

    def track(self, at: Foothold, reach_m: float, route: tuple[int, ...] = ()) -> tuple[Rows, float, float]:
        """The track that leads on through the points of a route, with how far along it and to its left the pose is."""
        first, last = self._spans[at.lane]
        start = at.point if route else first if at.way > 0 else last - 1
        count = 512 * (int(reach_m + abs(at.point - start)) // 512 + 1)
        track = self._laid(start, at.way, route if at.way > 0 else (), count)
        spot = self._spots[at.point] + complex(at.along_m, at.aside_m) * self._unturn[at.point].conjugate()
        s_m, aside_m, _ = project_near(track, track["s_m"][abs(at.point - start)], spot.real, spot.imag)
        return track, s_m, aside_m

    def _lay(self, start: int, way: int, route: tuple[int, ...], count: int) -> Rows:
        runs, crossings = [np.array([start])], []
        for goal in route:
            lanes = self.way(int(runs[-1][-1]), goal)
            for lane, then in zip(lanes, [*lanes[1:], None], strict=False):
                entry = int(runs[-1][-1]) + 1 if self.points[runs[-1][-1]]["lane"] == lane else self._spans[lane][0]
                run = np.arange(entry, goal + 1 if then is None else self._spans[lane][1])
                if then is not None and then not in self._successors[lane]:
                    run, beside = self._crossing(run, then)
                    crossings.append((sum(map(len, runs)), run))
                    run = beside
                runs += [run] if len(run) else []
        laid = sum(map(len, runs))
        while laid < count and (entry := int(self.points[runs[-1][-1]]["onward" if way > 0 else "backward"])) >= 0:
            first, last = self._spans[self.points[entry]["lane"]]
            runs.append(np.arange(entry, last if way > 0 else first - 1, way)[: count - laid])
            laid += len(runs[-1])
        chain = np.concatenate(runs)
        spots, headings = self._spots[chain], self.points["heading_rad"][chain] + (0.0 if way > 0 else math.pi)
        for first, left_behind in crossings:
            part = slice(first, first + len(left_behind))
            share = 0.5 + 0.5 * np.cos(np.linspace(0.0, math.pi, len(left_behind)))
            spots[part] += share * (self._spots[left_behind] - spots[part])
            if len(left_behind) > 1:
                headings[part] = np.angle(np.gradient(spots[part]))
        return track_of(spots.real, spots.imag, headings)

    def _crossing(self, run: Ints, lane: int) -> tuple[Ints, Ints]:
        """The first points of a run that have a lane beside them, and their neighbours on it."""
        left, right = self.points["left"][run], self.points["right"][run]
        beside = np.where((left != NOWHERE) & (self.points["lane"][left] == lane), left, right)
        kept = np.flatnonzero((beside != NOWHERE) & (self.points["lane"][beside] == lane))[:CROSSING_POINTS]
        return run[kept], beside[kept]

    def _way(self, start: int, goal: int) -> tuple[int, ...]:
        """The lanes of the shortest way from one point to another; none if there is no way."""
        end, done = self.points[goal]["lane"], set()
        queue: list[tuple[float, int, tuple[int, ...]]] = [(0.0, start, ())]
        while queue:
            cost_m, entry, before = heapq.heappop(queue)
            lane = int(self.points[entry]["lane"])
            if lane == end and entry <= goal + 1:
                return (*before, lane)
            first, last = self._spans[lane]
            if (lane, entry == first) in done:
                continue
            done.add((lane, entry == first))
            for then in self._successors[lane]:
                heapq.heappush(queue, (cost_m + last - entry, self._spans[then][0], (*before, lane)))
            for side in ("left", "right"):
                beside = self.points[side][entry:last]
                for then in beside[beside != NOWHERE][:1].tolist():
                    heapq.heappush(queue, (cost_m + CHANGE_COST_M, then, (*before, lane)))
        return ()

    def rest_of(self, route: tuple[int, ...], at: Foothold) -> tuple[int, ...]:
        """The points of a route that lie ahead of someone who is already on it."""
        for index, (start, goal) in enumerate(pairwise(route), 1):
            lanes = self.way(start, goal)
            if at.lane in lanes and not (at.lane == lanes[-1] and at.point > goal):
                return route[index:]
        return route

    def pose(self, spot: Spot, origin: Pose = (0.0, 0.0, 0.0)) -> Pose:
        """`origin` is the pose of the entity that the spot counts from."""
        x, y, heading = origin
        along_m, aside_m, turn_rad = spot.x_m, spot.y_m, 0.0
        if spot.frame in ("road", "lane"):
            at = self.find(origin)
            road_way = self.road_way(at)
            along_m, aside_m = along_m * (1 if spot.onward else road_way), aside_m * road_way
            way = 1 if along_m >= 0 else -1
            track, s_m, own_m = self.track(at if way > 0 else at._replace(turn_rad=at.turn_rad + math.pi), abs(along_m))
            aside_m += own_m * way if spot.frame == "road" else self.across_m(at, spot.lanes * road_way)
            x, y, heading, _ = pose_on(track, s_m + abs(along_m))
            along_m, heading = 0.0, heading + (0.0 if way > 0 else math.pi)
            x, y, aside_m = x - aside_m * math.sin(heading), y + aside_m * math.cos(heading), 0.0
            if spot.frame == "lane":
                road_way = self.find((x, y, heading)).way
            if road_way < 0 and (spot.frame == "lane" or not spot.onward):
                heading += math.pi
        if spot.frame != "map":
            turn_rad = heading
        cos, sin = math.cos(turn_rad), math.sin(turn_rad)
        heading = (spot.heading_rad or 0.0) + (0.0 if spot.absolute else heading)
        return float(x + along_m * cos - aside_m * sin), float(y + along_m * sin + aside_m * cos), float(heading)
