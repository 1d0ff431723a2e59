"""What a report says of a crash, as users read and edit it. docs/crash-reports.md explains each field."""

from enum import StrEnum
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import ConfigDict, Field, model_validator

from leade_ray.roads.model import RoadKind, TrafficControl
from leade_ray.scenario.requirement import ActorType
from leade_ray.settings import Settings

MAX_PARTIES, MAX_MOVES = 12, 4
Value = TypeVar("Value")
Weather = Literal["clear", "cloudy", "rain", "fog", "snow"]
Surface = Literal["dry", "wet", "snow"]
Light = Literal["daylight", "dusk", "dark", "dark_lit"]
Speed = Annotated[float, Field(gt=0, le=70)]

OFF_ROAD = r"(?:drive ?way|parking (?:lot|space|spot|garage)|private (?:drive|lot|property)|alley|gas station|car park)"


class Side(StrEnum):
    """Anticlockwise, a quarter turn apart."""

    FRONT = "front"
    LEFT = "left"
    REAR = "rear"
    RIGHT = "right"

    @property
    def opposite(self) -> "Side":
        return list(Side)[list(Side).index(self) - 2]

    @property
    def is_flank(self) -> bool:
        return self in (Side.LEFT, Side.RIGHT)


class Heading(StrEnum):
    EAST = "east"
    NORTHEAST = "northeast"
    NORTH = "north"
    NORTHWEST = "northwest"
    WEST = "west"
    SOUTHWEST = "southwest"
    SOUTH = "south"
    SOUTHEAST = "southeast"

    def turned(self, quarters: int) -> "Heading":
        return list(Heading)[(list(Heading).index(self) + 2 * quarters) % 8]

    def quarters_from(self, other: "Heading") -> int:
        """0 is the same way, 1 a quarter turn to the left, 2 opposite and 3 to the right. A slant counts as across."""
        return (0, 1, 1, 1, 2, 3, 3, 3)[list(Heading).index(self) - list(Heading).index(other)]


class Move(StrEnum):
    FOLLOW_LANE = "follow_lane"
    CROSS = "cross"
    TURN_LEFT = "turn_left"
    TURN_RIGHT = "turn_right"
    U_TURN = "u_turn"
    CHANGE_LEFT = "change_left"
    CHANGE_RIGHT = "change_right"
    WRONG_WAY = "wrong_way"
    ENTER_ROAD = "enter_road"
    LEAVE_ROAD = "leave_road"
    SKID = "skid"
    BRAKE = "brake"
    STOP = "stop"
    PARKED = "parked"
    WALK_ALONG = "walk_along"
    WALK_ACROSS = "walk_across"


TURNS = frozenset({Move.TURN_LEFT, Move.TURN_RIGHT, Move.U_TURN})
SHIFTS = frozenset({Move.CHANGE_LEFT, Move.CHANGE_RIGHT, Move.WRONG_WAY, Move.LEAVE_ROAD})
WALKS = frozenset({Move.WALK_ALONG, Move.WALK_ACROSS})
STEERING = TURNS | SHIFTS | {Move.ENTER_ROAD, Move.SKID}


class Fact(Settings, Generic[Value]):
    """A value with the sentence that gives it, or marked as a default. A bare value is the user's own word."""

    value: Value
    quote: str | None = None
    default: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_bare_value(cls, data: Any) -> Any:
        data = dict(data) if isinstance(data, Fact | dict) else {"value": data}
        is_word = isinstance(data.get("value"), str) and data["value"].isidentifier()
        return data | {"value": data["value"].lower()} if is_word else data


def assumed(value: Any) -> Any:
    return Fact(value=value, default=True)


class _OfFacts(Settings):
    model_config = ConfigDict(validate_default=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.model_validate, (self.model_dump(),)  # pickle cannot find a generic model by its name


class Party(_OfFacts):
    id: str = Field(pattern=r"^[\w-]{1,20}$")
    type: Fact[ActorType] = assumed(ActorType.CAR)
    heading: Fact[Heading] | None = None
    lane: Fact[Annotated[int, Field(ge=1, le=12)]] = assumed(1)
    speed_mps: Fact[Speed] | None = None
    signal: Fact[Literal["red", "green"]] | None = None
    actions: tuple[Fact[Move], ...] = Field((), max_length=MAX_MOVES)

    @property
    def moves(self) -> list[Move]:
        return [action.value for action in self.actions]

    @property
    def is_still(self) -> bool:
        """At the impact."""
        return bool(self.actions) and self.moves[-1] in (Move.STOP, Move.PARKED)

    @property
    def starts_off_road(self) -> bool:
        first = next((move for move in self.moves if move in (Move.PARKED, Move.ENTER_ROAD, Move.LEAVE_ROAD)), None)
        return first in (Move.PARKED, Move.ENTER_ROAD)

    @model_validator(mode="after")
    def _moves_suit_type(self) -> Self:
        still = {Move.STOP, Move.PARKED}
        special = {ActorType.PEDESTRIAN: WALKS | {Move.STOP}, ActorType.OBSTACLE: still}
        allowed = special.get(self.type.value, set(Move) - WALKS)
        for move in self.moves:
            if move not in allowed:
                raise ValueError(f"a {self.type.value} cannot {move}; it can: {', '.join(sorted(allowed))}")
        if Move.PARKED in self.moves and len(self.moves) > 1:
            raise ValueError("parked never moves, so it goes alone; write enter_road for pulling out")
        if len(TURNS.intersection(self.moves)) > 1:
            raise ValueError("keep one of turn_left, turn_right and u_turn")
        return self


class Impact(Settings):
    """A corner is the second face named: `left front corner` is the side `front` with the corner `left`."""

    striker: str
    victim: str
    quote: str | None = None
    default: bool = Field(False, description="The report does not say which of the two struck the other.")
    striker_side: Fact[Side] | None = None
    striker_corner: Side | None = None
    victim_side: Fact[Side] | None = None
    victim_corner: Side | None = None

    @model_validator(mode="after")
    def _can_happen(self) -> Self:
        if self.striker == self.victim:
            raise ValueError(f"{self.striker} cannot strike itself")
        for side, corner in ((self.striker_side, self.striker_corner), (self.victim_side, self.victim_corner)):
            if corner and (not side or side.value.is_flank == corner.is_flank):
                raise ValueError(f"the corner {corner} needs a side next to it; change it or leave it out")
        return self


class Record(_OfFacts):
    out_of_scope: Fact[str] | None = Field(None, description="Why there is nothing to reconstruct.")
    road: Fact[RoadKind] = assumed(RoadKind.STRAIGHT)
    control: Fact[TrafficControl] = assumed(TrafficControl.NONE)
    weather: Fact[Weather] = assumed("clear")
    surface: Fact[Surface] = assumed("dry")
    light: Fact[Light] = assumed("daylight")
    speed_limit_mps: Fact[Speed] | None = None
    lane_count: Fact[Annotated[int, Field(ge=1, le=24)]] | None = None
    parties: tuple[Party, ...] = Field((), max_length=MAX_PARTIES)
    impacts: tuple[Impact, ...] = Field((), max_length=MAX_PARTIES)

    def party(self, name: str) -> Party:
        return next(party for party in self.parties if party.id == name)

    def changed(self, **fields: Any) -> "Record":
        return Record.model_validate(dict(self) | fields)

    def with_party(self, name: str, **fields: Any) -> "Record":
        return self.changed(parties=[dict(one) | fields if one.id == name else one for one in self.parties])

    def with_impact(self, **fields: Any) -> "Record":
        """Changes the first impact."""
        return self.changed(impacts=[dict(self.impacts[0]) | fields, *self.impacts[1:]])

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [party.id for party in self.parties]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two parties are called {repeated[0]}")
        for name in (name for impact in self.impacts for name in (impact.striker, impact.victim)):
            if name not in names:
                raise ValueError(f"an impact names {name!r:.30}, but the parties are {', '.join(names) or 'missing'}")
        if not self.impacts and not self.out_of_scope:
            raise ValueError("give at least one of `impacts`, or say why not in `out_of_scope`")
        return self
