"""Positions and headings on a map, and the way along the road from one position to another."""

import cmath
import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leade_ray.compiled import kernel
from leade_ray.formats.avunit.values import Agent, LanePoint, Misuse, Point, State
from leade_ray.roads.atlas import NOWHERE, Atlas, point_at, pose_at
from leade_ray.roads.routing import Router, find_route, new_router
from leade_ray.roads.terrain import Terrain
from leade_ray.settings import suggest

Line = NDArray[np.complex128]
FARTHEST_FROM_LANE_M = 5.0
LANE_CHANGE_M, HOP_M, LONGEST_WAY_M = 40.0, 30.0, 5000.0


@kernel
def _route(atlas: Atlas, router: Router, start: int, goal: int, longest_m: float) -> int:
    return find_route(atlas, router, start, goal, longest_m)[0]


class Places:
    def __init__(self, terrain: Terrain, ego: State) -> None:
        self._terrain, self._atlas, self._ego = terrain, terrain.atlas, ego
        self.overrun: dict[str, float] = {}  # the lengths of lanes that a position is past the end of
        self._points = np.asarray(terrain.atlas.points)

    def lane(self, place: LanePoint) -> tuple[int, float]:
        lane = self._terrain.lane_index.get(place.lane)
        if lane is None:
            hint = suggest(place.lane, self._terrain.lane_ids)
            hint = hint if hint.startswith("did") else "`leade map --json` lists the lanes"
            raise Misuse(f"the map {self._terrain.network.name} has no lane {place.lane!r:.60}; {hint}")
        length_m = float(self._atlas.lanes["length_m"][lane])
        if place.dist_m < 0:
            raise Misuse(f"{place.lane}->{place.dist_m:g} is before the start of its lane")
        if place.dist_m > length_m + 0.5:  # as in LEADE's own files
            self.overrun[place.lane] = length_m
        return lane, min(place.dist_m, length_m)

    def spot(self, place: LanePoint | Point) -> complex:
        if isinstance(place, LanePoint):
            return complex(*pose_at(self._atlas, *self.lane(place), 0.0)[:2])
        if not place.is_from_ego:
            return place.spot
        if place is self._ego.position:
            raise Misuse("IMU is measured from the ego, so the ego cannot start at such a position")
        return self.spot(self._ego.position) + place.spot * cmath.rect(1, self._ego_heading_rad - math.pi / 2)

    def heading_rad(self, state: State) -> float:
        """In the map's frame."""
        reference = state.heading and state.heading.reference
        if reference == "ego" and state is not self._ego:
            base = self._ego_heading_rad
        elif isinstance(reference, Agent):
            base = self.heading_rad(reference.start)
        else:
            place = reference if isinstance(reference, LanePoint) else state.position
            base = pose_at(self._atlas, *self._nearest(place)[:2], 0.0)[2]
        return base + (state.heading.angle_rad if state.heading else 0.0)

    def on_lane(self, state: State) -> tuple[str, float, float]:
        """The lane position that fits best, the offset from it, and the heading from the lane's."""
        heading_rad = self.heading_rad(state)
        lane, dist_m, offset_m = self._nearest(state.position, heading_rad if state.heading else None)
        x_m, y_m, along_rad = pose_at(self._atlas, lane, dist_m, 0.0)
        if (away_m := abs(complex(x_m, y_m) - self.spot(state.position))) > FARTHEST_FROM_LANE_M:
            raise Misuse(f"a position is {away_m:,.0f} m from the nearest lane of {self._terrain.network.name}")
        return (
            f"{self._terrain.lane_ids[lane]}->{dist_m!r}",
            offset_m,
            math.remainder(heading_rad - along_rad, math.tau),
        )

    def way(self, start: LanePoint, end: LanePoint) -> Line | None:
        """Along the lanes, with lane changes made smooth. None where only a straight line makes sense."""
        (lane, _), (end_lane, _) = ends = self.lane(start), self.lane(end)
        first, last = (point_at(self._atlas.lanes, *one) for one in ends)
        origin, goal = self.spot(start), self.spot(end)
        if lane == end_lane:
            step = 1 if last >= first else -1
            return np.array([origin, *self._line(np.arange(first + step, last, step)), goal])
        router = new_router(self._atlas)
        legs = router.legs[: _route(self._atlas, router, first, last, LONGEST_WAY_M)].tolist()
        if not legs:
            return None
        line = self._line(np.concatenate([np.arange(entry, leave + 1) for entry, leave, _ in legs]))
        kept, after = np.ones(len(line), bool), np.cumsum([leave + 1 - entry for entry, leave, _ in legs])
        for index in (index for index, (_, _, side) in zip(after, legs, strict=True) if side and index < len(line)):
            share = np.linspace(1, 0, min(len(line) - index, int(LANE_CHANGE_M)))  # points lie a metre apart
            line[index : index + len(share)] += (line[index - 1] - line[index]) * share**2 * (3 - 2 * share)
            kept[index] = False
        line = np.array([origin, *line[kept][1:-1], goal])
        is_detour = abs(goal - origin) < HOP_M and np.abs(np.diff(line)).sum() > 4 * HOP_M
        return None if is_detour else line

    def ahead(self, state: State, reach_m: float) -> Line:
        """Straight on at every junction, or back along the lanes for one that faces the wrong way."""
        lane, dist_m, offset_m = self._nearest(state.position, self.heading_rad(state) if state.heading else None)
        point = point_at(self._atlas.lanes, lane, dist_m)
        is_backwards = math.cos(self.heading_rad(state) - self._points["heading_rad"][point]) < 0
        links, way = self._points["backward" if is_backwards else "onward"], list[int]()
        while len(way) < min(reach_m, LONGEST_WAY_M) and (point := links[point]) != NOWHERE:
            way.append(point)
        aside = 1j * offset_m * np.exp(1j * self._points["heading_rad"][way])
        return np.array([self.spot(state.position), *(self._line(way) + aside)])

    @cached_property
    def _ego_heading_rad(self) -> float:
        return self.heading_rad(self._ego)

    def _line(self, points: object) -> Line:
        return self._points["x_m"][points] + 1j * self._points["y_m"][points]  # type: ignore[call-overload]

    def _nearest(self, place: LanePoint | Point, heading_rad: float | None = None) -> tuple[int, float, float]:
        if isinstance(place, LanePoint):
            return *self.lane(place), 0.0
        away = self.spot(place) - self._line(slice(None))
        misfit_m = np.abs(away)
        if heading_rad is not None:
            misfit_m += 1 - np.cos(self._points["heading_rad"] - heading_rad)
        point = self._points[best := misfit_m.argmin()]
        local, length_m = (
            away[best] * cmath.rect(1, -point["heading_rad"]),
            self._atlas.lanes["length_m"][point["lane"]],
        )
        return int(point["lane"]), float(np.clip(point["dist_m"] + local.real, 0, length_m)), float(local.imag)
