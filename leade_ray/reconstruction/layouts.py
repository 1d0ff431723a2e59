"""What each party could do at a site: the ways that suit its heading and actions, and a course and speeds on one."""

from itertools import product

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.formats.reports.defaults import pair_of, quarters_between
from leade_ray.formats.reports.record import TURNS, Move, Party, Record, Side
from leade_ray.reconstruction.courses import TURN_OF, Course, Plotter, size_of
from leade_ray.reconstruction.ground import Ground, Site, Way
from leade_ray.reconstruction.tracks import OWN_PACE_MPS, free_speeds
from leade_ray.roads.atlas import LEFT, RIGHT
from leade_ray.roads.model import Turn

MOST_LAYOUTS = 16
QUEUE_GAP_M = 1.5
DRIVEWAY_MPS, DRIVEWAY_BEFORE_JUNCTION_M = 6.0, 20.0


class Layouts:
    def __init__(self, ground: Ground, record: Record) -> None:
        self.ground, self.record, self.pair = ground, record, pair_of(record)
        self.others = [party for party in record.parties if party not in self.pair]
        # A site is seen from the approach of the striker, unless that one comes from beside the road.
        self.lead = int(self._comes_from_side(self.pair[0]) and not self._comes_from_side(self.pair[1]))

    def at(self, site: Site) -> list[tuple[Way, ...]]:
        """Ways for the striker and the victim, the nearest to the report first. A site fits if there are any."""
        return sorted(product(*(self.ways(site, party) for party in self.pair)), key=self._mismatch)[:MOST_LAYOUTS]

    def ways(self, site: Site, party: Party) -> list[Way]:
        quarters, turn = self._quarters(party), next((move for move in party.moves if move in TURNS), None)
        if self._is_off_lanes(site, party):
            joins = (quarters + (1 if turn == Move.TURN_LEFT else 3)) % 4 if turn else 0
            return site.arms.get(joins, [])[: None if turn else 1]
        ways = site.arms.get(quarters, [])
        if site.is_junction and turn:
            exact = [way for way in ways if way.turn == TURN_OF[turn]]
            ways = exact or (sorted(ways, key=lambda way: -way.lane)[:1] if turn == Move.U_TURN else [])
        elif site.is_junction:
            straight = [way for way in ways if way.turn == Turn.STRAIGHT]
            ways = straight or ([] if Move.CROSS in party.moves else [way for way in ways if way.turn != Turn.U_TURN])
        return [way for way in ways if self._has_room(party, way)]

    def course(self, site: Site, party: Party, way: Way, lead: Way, rng: np.random.Generator) -> Course:
        if not self._is_off_lanes(site, party):
            queue_m = sum(size_of(one)[0] + QUEUE_GAP_M for one in self.queue(party))
            return Plotter(self.ground, party, way, rng, queue_m).along()
        if TURNS.intersection(party.moves):
            side = RIGHT if Move.TURN_RIGHT in party.moves else LEFT
            return Plotter(self.ground, party, way, rng).sideways(side, -DRIVEWAY_BEFORE_JUNCTION_M * site.is_junction)
        side = {1: RIGHT, 3: LEFT}.get(self._quarters(party), self.ground.kerb)
        is_beyond = lead.turn != Turn.STRAIGHT or rng.random() < 0.5
        at_m = 0.0 if not site.is_junction else self.ground.strand(lead).beyond_m + 1 if is_beyond else -1.5
        return Plotter(self.ground, party, lead, rng).sideways(side, at_m)

    def speeds(self, course: Course, party: Party, way: Way, rng: np.random.Generator) -> Floats:
        """Near the reported speed, or else within the limits of both the report and the map."""
        limits_mps = [self.ground.limit_mps(way.point), OWN_PACE_MPS.get(party.type.value, np.inf)]
        limits_mps += [self.record.speed_limit_mps.value] if self.record.speed_limit_mps else []
        limits_mps += [DRIVEWAY_MPS] * self._comes_from_side(party)
        is_overtaken = party is not self.pair[0] and not party.is_still and quarters_between(party, self.pair[0]) == 0
        cruise_mps = min(limits_mps) * rng.uniform(0.3 if is_overtaken else 0.6, 1.0)
        if party.speed_mps:
            cruise_mps = party.speed_mps.value * rng.uniform(0.85, 1.15)
        return free_speeds(course, party, cruise_mps)

    def queue(self, party: Party) -> list[Party]:
        """Those that the report has it pushed into, one after another."""
        queue = [party]
        for impact in self.record.impacts[1:]:
            ahead = self.record.party(impact.victim)
            is_rear = impact.victim_side is None or impact.victim_side.value == Side.REAR
            is_in_line = is_rear and quarters_between(ahead, party) == 0
            if impact.striker == queue[-1].id and is_in_line and ahead in self.others and ahead not in queue:
                queue.append(ahead)
        return queue[1:]

    def _quarters(self, party: Party) -> int:
        return quarters_between(party, self.pair[self.lead])

    def _comes_from_side(self, party: Party) -> bool:
        is_across = quarters_between(party, self.pair[party is self.pair[0]]) % 2 == 1
        return Move.WALK_ACROSS in party.moves or (
            is_across and party.starts_off_road and Move.PARKED not in party.moves
        )

    def _is_off_lanes(self, site: Site, party: Party) -> bool:
        return self._comes_from_side(party) or (not site.is_junction and self._quarters(party) % 2 == 1)

    def _has_room(self, party: Party, way: Way) -> bool:
        ground, moves = self.ground, party.moves
        point = ground.walk(way.point, "backward", 12)[-1] if way.through else way.point
        ends_here = way.through and TURNS.intersection(moves)  # so it starts in the lane on the other side
        for move, side in ((Move.CHANGE_LEFT, LEFT), (Move.CHANGE_RIGHT, RIGHT)):
            if move in moves and not ground.beside(point, -side if ends_here else side):
                return False
        needs_oncoming = Move.WRONG_WAY in moves or (Move.U_TURN in moves and way.turn != Turn.U_TURN)
        return (not needs_oncoming or bool(ground.oncoming(point))) and (Move.PARKED not in moves or way.lane == 1)

    def _mismatch(self, ways: tuple[Way, ...]) -> float:
        cost, final_lanes, hit = 0.0, [], self.record.impacts[0].victim_side
        for party, way in zip(self.pair, ways, strict=True):
            cost += abs(way.lane - party.lane.value) * (0.1 if party.lane.default else 1.0)
            cost += 0.3 * (way.turn != Turn.STRAIGHT)
            leftward = (Move.CHANGE_LEFT in party.moves) - (Move.CHANGE_RIGHT in party.moves)
            final_lanes.append(way.lane - self.ground.kerb * leftward * (way.turn == Turn.STRAIGHT))
        turns_across = hit and hit.value.is_flank and TURNS.intersection(self.pair[0].moves + self.pair[1].moves)
        if quarters_between(*self.pair) == 0 and not turns_across:
            cost += 3 * abs(final_lanes[0] - final_lanes[1])
        return cost
