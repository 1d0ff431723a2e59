"""An actor's poses, matched to the lanes that it drove on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.roads.model import Passage, Place, Turn
from leade_ray.verdict.conformity.lanes import Lanes, Points, as_pairs

SAMPLE_M, REACH_M = 1.5, 3.5
# In metres off a lane's centre, summed over samples.
LEAP_COST, ASKEW_COST, BACKWARDS_COST = 3.0, 3.0, 0.3


class Visit(NamedTuple):
    lane: str
    step: int
    linked: bool  # it follows the lane before, rather than lying beside it


class LaneChange(NamedTuple):
    begins: int
    crosses: int
    side: int  # 1 is the actor's own left
    old: str
    new: str


class Transit(NamedTuple):
    """A way into a place. `turn` is None until it is plain which way the actor goes."""

    passage: Passage
    enters: int
    turn: Turn | None


@dataclass(eq=False)
class Track:
    lanes: Lanes
    points: Points
    directions: Points
    speeds_mps: Floats
    length_m: float

    @cached_property
    def travelled_m(self) -> Floats:
        return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(self.points)))])

    @cached_property
    def visits(self) -> list[Visit]:
        """The likeliest lanes, by Viterbi's algorithm: lanes overlap in junctions, so the nearest will not do."""
        steps = np.unique(self.travelled_m // SAMPLE_M, return_index=True)[1].tolist()
        steps += [len(self.points) - 1] * (steps[-1] != len(self.points) - 1)
        best: dict[str, tuple[float, tuple[Visit, ...]]] = {}
        for step, costs in zip(steps, self._lane_costs(steps), strict=True):
            if not costs:
                continue
            leap_cost, leapt_from = min(best.values(), default=(0.0, ()))
            extended = {}
            for lane, cost in costs.items():
                total, way, added = leap_cost + LEAP_COST, leapt_from, (Visit(lane, step, False),)
                options = [(best[before], chain) for before, chain in self._ways_into(lane) if before in best]
                for (so_far, visits), chain in options:
                    if so_far < total:
                        total, way, added = so_far, visits, tuple(Visit(each, step, True) for each in chain)  # type: ignore[assignment]
                extended[lane] = (total + cost, way + added)
            best = extended
        return list(min(best.values())[1]) if best else []

    def _lane_costs(self, steps: list[int]) -> list[dict[str, float]]:
        road = self.lanes.all
        apart_m, near = self.lanes.tree.query(as_pairs(self.points[steps]), k=32, distance_upper_bound=REACH_M)
        near = np.minimum(near, len(road.points) - 1)
        local = (self.points[steps, None] - road.points[near]) / road.directions[near]
        facing = self.directions[steps, None] / road.directions[near]
        cost = np.hypot(local.imag, np.maximum(np.abs(local.real) - 0.5, 0))
        cost += ASKEW_COST * np.abs(facing.imag) + BACKWARDS_COST * (facing.real < 0)
        found = []
        for owners, costs, count in zip(self.lanes.owner[near], cost, np.isfinite(apart_m).sum(axis=1), strict=True):
            cheapest_last = sorted(zip(costs[:count].tolist(), owners.tolist(), strict=False), reverse=True)
            found.append({self.lanes.ids[owner]: each for each, owner in cheapest_last})
        return found

    def _ways_into(self, lane: str) -> list[tuple[str, tuple[str, ...]]]:
        """Each lane that can come one sample earlier, with the lanes entered since."""
        lanes = self.lanes.network.lanes
        ways: list[tuple[str, tuple[str, ...]]] = [(lane, ())]
        for before, chain in ways:
            if not chain or (lanes[before].length_m < 3 * SAMPLE_M and len(chain) < 6):
                ways += [(earlier, (before, *chain)) for earlier in lanes[before].predecessors]
        return ways

    @property
    def lane_ids(self) -> list[str]:
        return [visit.lane for visit in self.visits]

    @cached_property
    def lane_changes(self) -> list[LaneChange]:
        changes, earliest = [], 0
        for old, new in pairwise(self.visits):
            if new.linked:
                continue
            here = self.points[new.step : new.step + 1]
            left, entered = (self.lanes.lines[visit.lane].offsets(here) for visit in (old, new))
            centres = [-1j * each.left_m[0] * each.direction[0] for each in (left, entered)]
            shift_m = ((centres[1] - centres[0]) / self.directions[new.step]).imag
            if 1.5 < abs(shift_m) < np.inf and abs((left.direction[0] / entered.direction[0]).imag) < 0.5:
                begins = self._leaves_centre(old.lane, earliest, new.step)
                changes.append(LaneChange(begins, new.step, int(np.sign(shift_m)), old.lane, new.lane))
                earliest = new.step
        return changes

    def _leaves_centre(self, lane: str, earliest: int, step: int) -> int:
        behind = self.lanes.follow(lane, 80.0, self.lane_ids, forwards=False)
        aside_m = np.abs(self.lanes.line([*behind[::-1], lane]).offsets(self.points[earliest : step + 1]).left_m)
        return earliest + int(np.flatnonzero(aside_m <= aside_m.min() + 0.15)[-1])

    def transit(self, place: Place) -> Transit | None:
        for number, visit in enumerate(self.visits):
            ways = [passage for owner, passage in self.lanes.passages.get(visit.lane, ()) if owner is place]
            if not ways:
                continue
            exits = {passage.exit: passage for passage in place.passages if passage.from_arm == ways[0].from_arm}
            for later in self.visits[number:]:
                if later.lane in exits:
                    return Transit(ways[0], visit.step, exits[later.lane].turn)
            movement = self.lanes.line(self.lanes.network.movements[ways[0].movement].lanes)
            half_way = movement.offsets(self.points[-1:]).along_m[0] > movement.along_m[-1] / 2
            is_plain = half_way and len({passage.turn for passage in ways}) == 1
            return Transit(ways[0], visit.step, ways[0].turn if is_plain else None)
        return None
