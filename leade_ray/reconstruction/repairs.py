"""Other accounts of a crash to try when a map has no site for the record as it stands, the nearest first.

The reported pair and sides never change. Defaults are freed first, and the road or a way across it only after that.
"""

from collections.abc import Iterator
from itertools import product

from leade_ray.formats.reports.defaults import pair_of
from leade_ray.formats.reports.record import Heading, Move, Record, Side, assumed
from leade_ray.roads.model import RoadKind
from leade_ray.scenario.requirement import PLAIN_ROADS

Account = tuple[Record, tuple[str, ...]]  # with what was changed, in words

_OTHER_ROADS = {
    RoadKind.STRAIGHT: (RoadKind.CURVE,),
    RoadKind.CURVE: (RoadKind.STRAIGHT,),
    RoadKind.INTERSECTION: (RoadKind.T_JUNCTION,),
    RoadKind.T_JUNCTION: (RoadKind.INTERSECTION,),
    RoadKind.ROUNDABOUT: (RoadKind.INTERSECTION, RoadKind.T_JUNCTION),
    RoadKind.MERGE: (RoadKind.STRAIGHT, RoadKind.CURVE),
}


def accounts(record: Record) -> Iterator[Account]:
    guesses = list(_other_defaults(record))
    yield guesses[0]
    roads = _OTHER_ROADS[record.road.value]
    if record.road.value in PLAIN_ROADS:
        yield _moved(guesses[0], roads[0])
        roads = (RoadKind.INTERSECTION,) * record.road.default
    elif record.road.default:
        roads += (RoadKind.STRAIGHT,)
    yield from guesses[1:4]
    if record.road.value == RoadKind.T_JUNCTION:
        for party in pair_of(record):
            if Move.CROSS in party.moves:
                actions = [assumed(Move.FOLLOW_LANE) if one.value == Move.CROSS else one for one in party.actions]
                yield record.with_party(party.id, actions=actions), (f"{party.id} turns where its road ends",)
    yield from (_moved(guesses[0], road) for road in roads)
    yield from guesses[4:]
    yield from (_moved(guess, road) for guess, road in product(guesses[1:4], roads))
    if len(record.parties) > 2:
        pair = record.changed(parties=pair_of(record), impacts=record.impacts[:1])
        for guess, changes in accounts(pair):
            yield guess, (*changes, "the parties outside the first impact are left out")


def _moved(account: Account, road: RoadKind) -> Account:
    record, changes = account
    return record.changed(road=assumed(road)), (*changes, f"the road is {road}, not {record.road.value}")


def _other_defaults(record: Record) -> Iterator[Account]:
    """The record, then those that differ from it in fewest defaults."""
    impact, pair = record.impacts[0], pair_of(record)
    guessed = next(
        (party for party in pair if party.heading and party.heading.default and not party.heading.quote), None
    )
    sides = [
        [fact.value, *(side for side in Side if side != fact.value and fact.default)]
        for fact in (impact.striker_side, impact.victim_side)
        if fact
    ]
    choices = product(range(4 if guessed else 1), *(range(len(options)) for options in sides))
    for quarters, own, hit in sorted(choices, key=lambda choice: (sum(map(bool, choice)), bool(choice[0]))):
        guess, changes = record, []
        if sides[0][own] == Side.REAR and own:
            continue
        if guessed and guessed.heading and quarters:
            heading: Heading = guessed.heading.value.turned(quarters)
            guess = guess.with_party(guessed.id, heading=assumed(heading))
            changes.append(f"{guessed.id} is taken to head {heading}")
        for role, party, options, choice in zip(("striker", "victim"), pair, sides, (own, hit), strict=True):
            if choice:
                guess = guess.with_impact(**{f"{role}_side": assumed(options[choice]), f"{role}_corner": None})
                changes.append(f"{party.id} is taken to be touched at its {options[choice]}")
        yield guess, tuple(changes)
