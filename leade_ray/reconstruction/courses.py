"""Each action as a shape on the ground: a party's course, and the stretch of it on which the crash may happen."""

from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.formats.reports.record import SHIFTS, TURNS, Move, Party
from leade_ray.reconstruction.ground import Ground, Strand, Way
from leade_ray.roads.atlas import LEFT, NOWHERE, RIGHT
from leade_ray.roads.model import Turn
from leade_ray.scenario.batch import SIZES_M
from leade_ray.scenario.requirement import ActorType

SPACING_M = 0.5
NEAR_M = 25.0  # of a site's own point
OFF_ROAD_M = 14.0
TIGHTEST_RADIUS_M = 3.5
TURN_OF = {Move.TURN_LEFT: Turn.LEFT, Move.TURN_RIGHT: Turn.RIGHT, Move.U_TURN: Turn.U_TURN}


class NoRoomError(Exception):
    """The lane has no room for an action, such as no lane beside it to change into."""


class Course(NamedTuple):
    spots: Any  # complex, SPACING_M apart
    headings_rad: Floats  # of the body, which in a skid is not the way that it moves
    window: tuple[float, float]  # metres along the course
    wait_m: float  # where it stands if it starts from rest
    strand: Strand  # the lane that it starts in
    goal: int  # the point that it was making for; NOWHERE if it starts off the road
    movement: int

    @property
    def s_m(self) -> Floats:
        return np.arange(len(self.spots), dtype=np.float64) * SPACING_M


def size_of(party: Party) -> tuple[float, float]:
    shortest, longest, narrowest, widest = SIZES_M[list(ActorType).index(party.type.value)]
    return round((shortest + longest) / 2, 2), round((narrowest + widest) / 2, 2)


def ease(share: Floats) -> Floats:
    share = np.clip(share, 0.0, 1.0)
    return share * share * (3 - 2 * share)


class Plotter:
    """Draws one course. Free lengths, radii and offsets come from `rng`; distances are along the way's strand."""

    def __init__(self, ground: Ground, party: Party, way: Way, rng: np.random.Generator, queue_m: float = 0.0) -> None:
        self.ground, self.party, self.way, self.rng = ground, party, way, rng
        self.strand, self.moves, (self.length_m, self.width_m) = ground.strand(way), party.moves, size_of(party)
        self.s_m, self.normals = self.strand.s_m, 1j * ground.tangents[self.strand.points]
        hold_m = ground.terrain.atlas.movements["hold_m"][way.movement] if way.through else NEAR_M / 5
        self.wait_m = min(hold_m, NEAR_M / 5) - self.length_m / 2 - 0.5 - queue_m

    def along(self) -> Course:
        """For a party that starts in the way's lane, or on its shoulder."""
        way, rng, strand = self.way, self.rng, self.strand
        turn = next((move for move in self.moves if move in TURNS), None)
        follows_turn = turn is not None and bool(way.through) and TURN_OF[turn] == way.turn
        spare_m = max(float(self.ground.points["half_width_m"][way.point]) - self.width_m / 2 - 0.15, 0.0)
        offsets = np.full(len(self.s_m), rng.uniform(-1, 1) * min(spare_m, 0.7))
        window = (self.wait_m - 1.5 * NEAR_M, strand.beyond_m + 6) if way.through else (-NEAR_M, NEAR_M)
        if self.party.type.value in (ActorType.BICYCLE, ActorType.PEDESTRIAN):
            offsets[:] = self.ground.kerb * spare_m * rng.uniform(0.3, 1)
        if Move.PARKED in self.moves:
            offsets[:] = self._shoulder_m(-NEAR_M / 2 if way.through else 0.0, self.ground.kerb)
        if follows_turn:
            # Turns are cut or taken wide, now and then by most of a lane.
            stray_m, over_m = (3.2, strand.beyond_m + 16) if rng.random() < 0.25 else (1.2, strand.beyond_m)
            offsets += rng.uniform(-1, 1) * stray_m * np.sin(np.pi * np.clip(self.s_m / over_m, 0, 1)) ** 2
            window = (0.0, strand.beyond_m + 8)
        at_m = rng.uniform(-NEAR_M, 0.0) if way.through else rng.uniform(-4, 4) - (NEAR_M / 2 if turn else 0.0)
        shifts, shifted, home = self._shifts(at_m, follows_turn)
        offsets += shifts
        window = (shifted[0], window[1] if follows_turn else shifted[1]) if shifted else window
        if self.party.is_still and not follows_turn and not shifted:
            wait_m = -NEAR_M / 2 if way.through and Move.PARKED in self.moves else self.wait_m
            wait_m = strand.beyond_m / 2 if way.through and Move.CROSS in self.moves else wait_m
            window = (wait_m - (1.0 if way.through and Move.PARKED not in self.moves else 8.0), wait_m)
        spots, s_m = strand.spots + offsets * self.normals, self.s_m
        goal = self._goal(strand.point_at(max(window[1], strand.beyond_m) + 15), home)
        if Move.LEAVE_ROAD in self.moves and Move.ENTER_ROAD not in self.moves and not turn:
            spots, s_m = spots[s_m < window[1] + OFF_ROAD_M], s_m[s_m < window[1] + OFF_ROAD_M]
        if turn and not follows_turn:
            spots, s_m, window, goal = self._turn_off(spots, turn, rng.uniform(-4, 0), goal)
        return self._course(spots, s_m, window, NOWHERE if self.party.starts_off_road else goal)

    def sideways(self, side: int, at_m: float) -> Course:
        """For a party that comes from beyond the road's edge on one `side`, and crosses the way or turns into it."""
        point, turns = self.strand.point_at(at_m), bool(TURNS.intersection(self.moves))
        spot, tangent = self.ground.spots[point], self.ground.tangents[point]
        inward, edge_m = -side * 1j * tangent, abs(self.ground.edge_m(point, side))
        radius_m = self.rng.uniform(4.5, 9) if turns else 0.0
        self.wait_m = -max(edge_m + self.length_m / 2 + 0.5, radius_m)
        end_m = -radius_m if turns else abs(self.ground.edge_m(point, -side)) + self.length_m + 3
        s_m = np.linspace(self.wait_m - OFF_ROAD_M, end_m, 40)
        spots = spot + inward * s_m
        if not turns:
            return self._course(spots, s_m, (self.wait_m + 1, end_m), NOWHERE)
        bend = _arc(spots[-1], inward, -side, radius_m, np.pi / 2)
        spots = np.concatenate([spots, bend, _rejoined(bend[-1], self.strand.spots[self.s_m > at_m + radius_m + 1])])
        s_m = s_m[0] + _lengths(spots)
        return self._course(spots, s_m, (self.wait_m + 1, radius_m + 12), NOWHERE)

    def _shifts(self, at_m: float, ends_in_way: bool) -> tuple[Floats, tuple[float, float] | None, float]:
        """Offsets from the lane for moves across the road, the window of the last, and the offset of its own lane."""
        moves = [move for move in self.moves if move in SHIFTS or move == Move.ENTER_ROAD]
        offsets, window, home_m, now_m = np.zeros(len(self.s_m)), None, 0.0, 0.0
        length_m = self.rng.uniform(12, 12 + 22 / max(len(moves), 1))
        start_m = at_m - length_m * (len(moves) - 0.5)
        point = self.strand.point_at(min(at_m, -1.0))
        for move in moves:
            if move == Move.ENTER_ROAD:
                if self.party.starts_off_road:
                    offsets[:] = now_m = self._shoulder_m(at_m, self._any_side())
                to_m = 0.0
            elif move == Move.LEAVE_ROAD:
                to_m = self._shoulder_m(at_m, self._any_side()) * self.rng.uniform(0.6, 1.3)
            elif move == Move.WRONG_WAY:
                to_m = self.ground.aside_m(point, _last(self.ground.oncoming(point))) * self.rng.uniform(0.5, 1.0)
            else:
                side = LEFT if move == Move.CHANGE_LEFT else RIGHT
                lane = _last(self.ground.beside(point, -side if ends_in_way else side)[:1])
                to_m = home_m = now_m + side * abs(self.ground.aside_m(point, lane))
            offsets += (to_m - now_m) * ease((self.s_m - start_m) / length_m)
            window, start_m, now_m = (start_m + 0.15 * length_m, start_m + length_m + 10), start_m + length_m, to_m
        if ends_in_way and Move.WRONG_WAY not in moves:
            return offsets - now_m, window, 0.0
        if window and Move.WRONG_WAY in moves:
            offsets += (home_m - now_m) * ease((self.s_m - window[1]) / length_m)
        return offsets, window, home_m

    def _any_side(self) -> int:
        return self.ground.kerb if self.rng.random() < 0.7 else -self.ground.kerb

    def _shoulder_m(self, at_m: float, side: int) -> float:
        """The offset of a party that stands just off the road: in a median that is wide enough, or at the far edge."""
        ground, point = self.ground, self.strand.point_at(at_m)
        if ground.beside(point, side):
            raise NoRoomError
        edge_m, facing = side * float(ground.points["half_width_m"][point]), ground.oncoming(point)
        if side != ground.kerb and facing and abs(ground.aside_m(point, facing[-1]) - 2 * edge_m) < self.width_m:
            edge_m = ground.edge_m(point, side)
        return edge_m + side * (self.width_m / 2 + 0.1)

    def _goal(self, point: int, offset_m: float) -> int:
        onward = self.ground.walk(point, "onward", 80, stops=False)
        point = next(
            (at for at, far in zip(onward, onward[8:], strict=False) if self.ground.is_plain[[at, far]].all()), point
        )
        point = self.ground.walk(point, "onward", 12)[-1]
        return min(self.ground.across(point), key=lambda lane: abs(self.ground.aside_m(point, lane) - offset_m))

    def _turn_off(self, spots: Any, turn: Move, at_m: float, goal: int) -> tuple[Any, Floats, tuple[float, float], int]:
        """A turn for which the map has no lane: into a driveway, or round into the oncoming lanes."""
        spots, point = spots[self.s_m <= at_m], self.strand.point_at(at_m - 1)
        if len(spots) < 3:
            raise NoRoomError
        tangent = self.ground.tangents[point]
        if turn == Move.U_TURN:
            lane = _last(self.ground.oncoming(point)[:1])
            width_m = ((self.ground.spots[lane] - spots[-1]) / tangent).imag
            radius_m = max(abs(width_m) / 2, TIGHTEST_RADIUS_M)
            bend = _arc(spots[-1], tangent, int(np.sign(width_m)), radius_m, np.pi)
            back = self.ground.walk(lane, "onward", 120, stops=False)
            rest, goal = _rejoined(bend[-1], self.ground.spots[back[2:]]), self.ground.walk(lane, "onward", 30)[-1]
        else:
            side, radius_m = LEFT if turn == Move.TURN_LEFT else RIGHT, self.rng.uniform(4.5, 9)
            bend = _arc(spots[-1], tangent, side, radius_m, np.pi / 2)
            rest = bend[-1] + side * 1j * tangent * np.arange(1, abs(self.ground.edge_m(point, side)) + OFF_ROAD_M)
        start_m, self.wait_m = self.s_m[len(spots) - 1], min(self.wait_m, at_m - 1)
        s_m = np.concatenate([self.s_m[: len(spots)], start_m + _lengths(np.concatenate([spots[-1:], bend, rest]))[1:]])
        return np.concatenate([spots, bend, rest]), s_m, (start_m + 1, s_m[len(spots) + len(bend) - 1] + 10), goal

    def _course(self, spots: Any, s_m: Floats, window: tuple[float, float], goal: int) -> Course:
        if len(spots) < 6:
            raise NoRoomError
        along_m = _lengths(spots)
        even_m = np.arange(0.0, along_m[-1], SPACING_M)
        even = np.interp(even_m, along_m, spots)
        even[2:-2] = np.convolve(even, np.ones(5) / 5, "valid")
        headings = np.unwrap(np.angle(np.gradient(even)))
        first_m, last_m, wait_m = np.interp([*window, self.wait_m], s_m, along_m)
        if Move.SKID in self.moves:
            headings += self.rng.choice([-1, 1]) * self.rng.uniform(0.6, 1.7) * ease((even_m - first_m + 6) / 14)
            even, headings = even[even_m < last_m + 6], headings[even_m < last_m + 6]
        last_m = min(last_m, (len(even) - 2) * SPACING_M)
        return Course(even, headings, (first_m, last_m), wait_m, self.strand, goal, self.way.movement)


def _last(lanes: list[int]) -> int:
    if not lanes:
        raise NoRoomError
    return lanes[-1]


def _lengths(spots: Any) -> Floats:
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(spots)))])


def _arc(start: complex, tangent: complex, side: int, radius_m: float, angle_rad: float) -> Any:
    centre = start + side * 1j * tangent * radius_m
    return centre + (start - centre) * np.exp(1j * side * np.linspace(0, angle_rad, 25)[1:])


def _rejoined(end: complex, lane: Any) -> Any:
    """A lane's centre line, bent at its start to carry on from `end`."""
    if len(lane) < 3:
        raise NoRoomError
    tangent = (lane[1] - lane[0]) / abs(lane[1] - lane[0])
    lane = lane[np.argmax(((lane - end) / tangent).real > 0.5) :]
    return lane + 1j * tangent * ((end - lane[0]) / tangent).imag * (1 - ease(_lengths(lane) / 15))
