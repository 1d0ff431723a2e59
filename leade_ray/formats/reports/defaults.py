"""Fills what a record leaves out with the plainest account that fits the rest, and marks it as a default."""

import re

from leade_ray.formats.reports.record import (
    MAX_MOVES,
    OFF_ROAD,
    STEERING,
    TURNS,
    Fact,
    Heading,
    Move,
    Party,
    Record,
    Side,
    assumed,
)
from leade_ray.scenario.requirement import JUNCTION_ROADS, PLAIN_ROADS, ActorType

_AT_REST = {ActorType.PEDESTRIAN: Move.WALK_ACROSS, ActorType.OBSTACLE: Move.PARKED}


def completed(record: Record, is_swipe: bool = False) -> Record:
    for party in record.parties:
        if not party.actions:
            record = record.with_party(party.id, actions=[assumed(_AT_REST.get(party.type.value, Move.FOLLOW_LANE))])
    if not record.impacts:
        return record
    record = _with_moving_striker(record)
    if record.road.default and _suggests_junction(*pair_of(record)):
        record = record.changed(road=assumed("intersection"))
    for party in record.parties if record.road.value in PLAIN_ROADS else ():
        onward = {"value": Move.FOLLOW_LANE}  # with no junction, going straight on is no more than that
        actions = [dict(action) | onward if action.value == Move.CROSS else action for action in party.actions]
        record = record.with_party(party.id, actions=actions)
    record = _with_steering(_with_victim_under_way(_with_headings(record, is_swipe)), is_swipe)
    return _with_sides(record, is_swipe)


def pair_of(record: Record) -> tuple[Party, Party]:
    return record.party(record.impacts[0].striker), record.party(record.impacts[0].victim)


def quarters_between(party: Party, other: Party) -> int:
    assert party.heading and other.heading
    return party.heading.value.quarters_from(other.heading.value)


def _with_moving_striker(record: Record) -> Record:
    impact, (striker, victim) = record.impacts[0], pair_of(record)
    faces = [side.value if side else None for side in (impact.striker_side, impact.victim_side)]
    is_reversed = (faces[1] == Side.FRONT and faces[0] != Side.FRONT) or faces[0] == Side.REAR
    is_passive = striker.is_still or striker.type.value == ActorType.PEDESTRIAN
    if impact.default and not victim.is_still and (is_passive or is_reversed):
        swapped = {
            f"{role}{part}": getattr(impact, f"{other}{part}")
            for role, other in (("striker", "victim"), ("victim", "striker"))
            for part in ("", "_side", "_corner")
        }
        return record.with_impact(**swapped)
    if striker.is_still and striker.type.value not in _AT_REST:
        return _set_going(record, striker)
    return record


def _with_victim_under_way(record: Record) -> Record:
    """One that stopped at a junction, and was hit by traffic passing across it, had set off again."""
    striker, victim = pair_of(record)
    is_passed = quarters_between(striker, victim) % 2 and not STEERING & set(striker.moves)
    is_at_line = victim.moves[-1] == Move.STOP and not {Move.CROSS, *STEERING} & set(victim.moves)
    return _set_going(record, victim) if is_passed and is_at_line and victim.type.value not in _AT_REST else record


def _set_going(record: Record, party: Party) -> Record:
    kept = [action for action in party.actions if action.value != Move.PARKED]
    return record.with_party(
        party.id, actions=[*kept, assumed(Move.FOLLOW_LANE if kept else Move.ENTER_ROAD)][-MAX_MOVES:]
    )


def _suggests_junction(striker: Party, victim: Party) -> bool:
    moves = {*striker.moves, *victim.moves}
    turns_off = any(
        re.search(OFF_ROAD, one.quote or "", re.I) for one in striker.actions + victim.actions if one.value in TURNS
    )
    if Move.ENTER_ROAD in moves or Move.WRONG_WAY in moves or turns_off:
        return False
    is_across = striker.heading and victim.heading and quarters_between(striker, victim) % 2
    on_wheels = ActorType.PEDESTRIAN not in (striker.type.value, victim.type.value)
    return bool(moves & {Move.TURN_LEFT, Move.TURN_RIGHT} or (on_wheels and is_across))


def _with_headings(record: Record, is_swipe: bool) -> Record:
    striker, victim = pair_of(record)
    quarters = 0 if is_swipe and Move.WRONG_WAY not in striker.moves + victim.moves else _likely_quarters(record)
    if not victim.heading:
        heading = striker.heading.value.turned(-quarters) if striker.heading else Heading.NORTH
        record = record.with_party(victim.id, heading=assumed(heading))
    known = pair_of(record)[1].heading
    assert known
    for party in record.parties:
        if not party.heading:
            record = record.with_party(
                party.id, heading=assumed(known.value.turned(quarters * (party.id == striker.id)))
            )
    return record


def _likely_quarters(record: Record) -> int:
    """The striker's heading, in quarter turns from the victim's."""
    impact, (striker, victim) = record.impacts[0], pair_of(record)
    own, hit = (side.value if side else None for side in (impact.striker_side, impact.victim_side))
    flank = hit if hit and hit.is_flank else impact.victim_corner
    moves, from_flank = {*striker.moves, *victim.moves}, 1 if flank == Side.RIGHT else 3
    if Move.WRONG_WAY in moves:
        return 2
    if Move.WALK_ACROSS in moves:
        return from_flank
    if hit == Side.REAR or (own and own.is_flank and not moves & TURNS):
        return 0
    if Move.ENTER_ROAD in moves and (moves & TURNS or Move.CROSS in moves):
        return from_flank if Move.ENTER_ROAD in victim.moves else 1
    if Move.TURN_LEFT in victim.moves:
        return 3 if flank == Side.LEFT else 2
    if Move.TURN_LEFT in striker.moves or (hit == Side.FRONT and not flank):
        return 2
    is_crossing = record.road.value in JUNCTION_ROADS and not victim.is_still and (flank or Move.CROSS in moves)
    return from_flank if is_crossing and not moves & {Move.CHANGE_LEFT, Move.CHANGE_RIGHT} else 0


def _with_steering(record: Record, is_swipe: bool) -> Record:
    """Two parties that both keep their lanes cannot meet head on or side to side, so the striker is made to stray."""
    impact, (striker, victim) = record.impacts[0], pair_of(record)
    quarters, moves = quarters_between(striker, victim), {*striker.moves, *victim.moves}
    own, hit = (side.value if side else None for side in (impact.striker_side, impact.victim_side))
    mover = victim if striker.is_still else striker
    if victim.is_still:
        moves -= TURNS  # passing one that stands takes more than a turn
        moves |= TURNS.intersection(striker.moves) if quarters or Move.PARKED in moves else set()
    if mover.type.value in _AT_REST or victim.type.value == ActorType.PEDESTRIAN:
        return record
    if Move.PARKED in moves and not {Move.LEAVE_ROAD, *TURNS} & moves:
        changes = [action for action in mover.actions if action.value in STEERING]
        kept = [action for action in mover.actions if action not in changes]
        leaving = Fact(value=Move.LEAVE_ROAD, quote=changes[0].quote) if changes else assumed(Move.LEAVE_ROAD)
        return record.with_party(mover.id, actions=[*kept, leaving][-MAX_MOVES:])
    if quarters == 2 and hit == Side.RIGHT and Move.WRONG_WAY in victim.moves and not moves & {Move.SKID, *TURNS}:
        return record.with_party(victim.id, actions=[*victim.actions, assumed(Move.SKID)][-MAX_MOVES:])
    if quarters == 2 and not moves & {Move.WRONG_WAY, Move.LEAVE_ROAD, *TURNS}:
        for party in (striker, victim):
            if strays := [action for action in party.actions if action.value in (Move.CHANGE_LEFT, Move.SKID)]:
                kept = [action for action in party.actions if action.value != Move.CHANGE_LEFT]
                crossing = Fact[Move](value=Move.WRONG_WAY, quote=strays[0].quote, default=strays[0].value == Move.SKID)
                return record.with_party(party.id, actions=[*kept, crossing][-MAX_MOVES:])
        stray = Move.WRONG_WAY
    elif quarters == 0 and not moves & STEERING and (is_swipe or any(side and side.is_flank for side in (own, hit))):
        is_leftward = (
            own == Side.LEFT or hit == Side.RIGHT or (not own and not hit and victim.lane.value > striker.lane.value)
        )
        stray = Move.CHANGE_LEFT if is_leftward == (mover is striker) else Move.CHANGE_RIGHT
    else:
        return record
    actions = sorted([*mover.actions, assumed(stray)], key=lambda action: action.value in TURNS)
    return record.with_party(mover.id, actions=actions[-MAX_MOVES:])


def _with_sides(record: Record, is_swipe: bool) -> Record:
    impact, (striker, victim) = record.impacts[0], pair_of(record)
    quarters = quarters_between(striker, victim)
    own, hit = Side.FRONT, list(Side)[(quarters + 2) % 4]
    known_own, known_hit = (side.value if side else None for side in (impact.striker_side, impact.victim_side))
    if quarters == 0:
        if {Move.CHANGE_LEFT, Move.TURN_LEFT} & set(striker.moves) or (is_swipe and Move.CHANGE_RIGHT in victim.moves):
            hit = Side.RIGHT
        elif {Move.CHANGE_RIGHT, Move.TURN_RIGHT} & set(striker.moves) or (
            is_swipe and Move.CHANGE_LEFT in victim.moves
        ):
            hit = Side.LEFT
        if TURNS & set(striker.moves) & set(victim.moves) or known_own == Side.FRONT:
            hit = Side.REAR
        if TURNS & set(victim.moves) - set(striker.moves) and not victim.is_still:
            hit = Side.RIGHT if Move.TURN_RIGHT in victim.moves else Side.LEFT
        elif (known_hit or hit).is_flank:
            own = (known_hit or hit).opposite
        if known_own and known_own.is_flank:
            hit = known_own.opposite
    elif quarters == 2 and is_swipe:
        own = hit = Side.LEFT
    elif quarters == 2 and {Move.TURN_LEFT, Move.U_TURN, Move.SKID} & set(victim.moves):
        hit = Side.RIGHT
    elif quarters == 2 and Move.TURN_LEFT in striker.moves:
        hit = Side.LEFT
    elif quarters % 2 and known_own and known_own.is_flank:
        hit = Side.FRONT
    if known_hit == Side.FRONT and quarters == 0:
        own = Side.REAR if not impact.victim_corner else impact.victim_corner.opposite
    return record.with_impact(
        striker_side=impact.striker_side or assumed(own), victim_side=impact.victim_side or assumed(hit)
    )
