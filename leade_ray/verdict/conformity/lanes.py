"""The road network as the check sees it. Points and directions are complex numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from leade_ray.arrays import Floats, Ints
from leade_ray.roads.model import Lane, Passage, Place, RoadNetwork

Points: TypeAlias = NDArray[np.complex128]
SPACING_M = 1.0


def as_pairs(points: Points) -> Floats:
    return np.column_stack([points.real, points.imag])


@dataclass(frozen=True)
class Offsets:
    """Where points lie against a line."""

    along_m: Floats
    left_m: Floats
    direction: Points
    half_width_m: Floats

    @property
    def inside(self) -> NDArray[np.bool_]:
        return np.abs(self.left_m) < self.half_width_m


@dataclass(frozen=True)
class Line:
    """Lane centres, end to end."""

    lanes: list[str]
    points: Points
    directions: Points
    half_widths_m: Floats
    along_m: Floats

    def offsets(self, points: Points) -> Offsets:
        nearest = cKDTree(as_pairs(self.points)).query(as_pairs(points))[1]
        local = (points - self.points[nearest]) / self.directions[nearest]
        # Past either end there is no lane to be beside.
        left_m = np.where(np.abs(local.real) > 5 + np.abs(local.imag), np.inf, local.imag)
        return Offsets(
            self.along_m[nearest] + local.real, left_m, self.directions[nearest], self.half_widths_m[nearest]
        )


def _sampled(lane: Lane) -> Line:
    edges_m = np.linspace(0, lane.length_m, int(lane.length_m / SPACING_M) + 2)
    edges = np.interp(edges_m, lane.distances_m, lane.centerline @ [1, 1j])
    middles_m, steps = (edges_m[1:] + edges_m[:-1]) / 2, np.diff(edges)
    half_widths_m = np.interp(middles_m, lane.distances_m, lane.widths_m) / 2
    points = (edges[:-1] + steps / 2).astype(complex)
    return Line([lane.id], points, np.exp(1j * np.angle(steps)), half_widths_m, middles_m)


class Lanes:
    def __init__(self, network: RoadNetwork) -> None:
        self.network, self.ids = network, list(network.lanes)
        self.lines = {lane.id: _sampled(lane) for lane in network.lanes.values()}
        self.all = self.line(self.ids)
        self.owner = np.repeat(np.arange(len(self.ids)), [len(line.points) for line in self.lines.values()])
        self.tree = cKDTree(as_pairs(self.all.points))
        self.in_junction = {lane for movement in network.movements for lane in movement.lanes}
        self._open_road = np.flatnonzero(np.array([not lane.junction for lane in network.lanes.values()])[self.owner])
        self._open_tree = cKDTree(as_pairs(self.all.points[self._open_road]))
        self.passages: dict[str, list[tuple[Place, Passage]]] = {}  # by the lanes of their first movement
        for place in network.places:
            for passage in place.passages:
                for lane_id in network.movements[passage.movement].lanes:
                    self.passages.setdefault(lane_id, []).append((place, passage))

    def line(self, ids: Sequence[str]) -> Line:
        parts = [self.lines[lane] for lane in ids]
        starts_m = np.cumsum([0.0, *(self.network.lanes[lane].length_m for lane in ids[:-1])])
        return Line(
            list(ids),
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.directions for part in parts]),
            np.concatenate([part.half_widths_m for part in parts]),
            np.concatenate([part.along_m + start_m for part, start_m in zip(parts, starts_m, strict=True)]),
        )

    def follow(self, start: str, length_m: float, liked: Collection[str] = (), forwards: bool = True) -> list[str]:
        """The lanes after or before `start`. At a fork: a liked lane or one that leads to it, else the straightest."""
        lanes, chain = self.network.lanes, [start]

        def onward(lane: str) -> list[str]:
            return lanes[lane].successors if forwards else lanes[lane].predecessors

        def rank(lane: str) -> tuple[int, float]:
            reached, hops = {lane}, 0
            while hops < 8 and reached.isdisjoint(liked):
                reached, hops = {after for each in reached for after in onward(each)}, hops + 1
            end = -1 if forwards else 0
            return hops, abs(np.angle(self.lines[lane].directions[end] / self.lines[chain[-1]].directions[end]))

        while length_m > 0 and (options := onward(chain[-1])):
            chosen = min(options, key=rank) if len(options) > 1 else options[0]
            if chosen in chain:
                break
            chain.append(chosen)
            length_m -= lanes[chosen].length_m
        return chain[1:]

    def off_road_m(self, points: Points) -> Floats:
        """How far outside every driving lane; negative on one."""
        near = self.tree.query(as_pairs(points), k=min(8, self.tree.n))[1]
        local = (points[:, None] - self.all.points[near]) / self.all.directions[near]
        aside_m, beyond_m = np.abs(local.imag) - self.all.half_widths_m[near], np.abs(local.real) - SPACING_M
        return np.maximum(aside_m, beyond_m).min(axis=1)

    def nearest_open_road(self, points: Points) -> Ints:
        """Indices into `all`, leaving out lanes inside junctions, which run every way."""
        return self._open_road[self._open_tree.query(as_pairs(points))[1]]
