"""The abstract scenario: a test requirement in its canonical form."""

from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from leade_ray.roads.model import RoadKind, TrafficControl
from leade_ray.settings import Settings

MAX_BEHAVIOURS = 4
MAX_PARTICIPANTS = 31


class ActorType(StrEnum):
    CAR = "car"
    TRUCK = "truck"
    BUS = "bus"
    MOTORCYCLE = "motorcycle"
    BICYCLE = "bicycle"
    PEDESTRIAN = "pedestrian"
    OBSTACLE = "obstacle"


class Position(StrEnum):
    FRONT = "front"
    LEFT_FRONT = "left_front"
    RIGHT_FRONT = "right_front"
    BEHIND = "behind"
    LEFT_REAR = "left_rear"
    RIGHT_REAR = "right_rear"
    LEFT_ARM = "left_arm"
    RIGHT_ARM = "right_arm"
    OPPOSITE = "opposite"


class EgoTask(StrEnum):
    FOLLOW_LANE = "follow_lane"
    CHANGE_LEFT = "change_left"
    CHANGE_RIGHT = "change_right"
    CROSS = "cross"
    TURN_LEFT = "turn_left"
    TURN_RIGHT = "turn_right"
    U_TURN = "u_turn"


class Behaviour(StrEnum):
    FOLLOW_LANE = "follow_lane"
    CHANGE_LEFT = "change_left"
    CHANGE_RIGHT = "change_right"
    CROSS = "cross"
    TURN_LEFT = "turn_left"
    TURN_RIGHT = "turn_right"
    U_TURN = "u_turn"
    CUT_IN = "cut_in"
    CUT_OUT = "cut_out"
    BRAKE = "brake"
    STOP = "stop"
    WRONG_WAY = "wrong_way"
    WALK_ALONG = "walk_along"
    WALK_ACROSS = "walk_across"
    STAND = "stand"


class Weather(StrEnum):
    CLEAR = "clear"
    RAIN = "rain"
    FOG = "fog"
    SNOW = "snow"


class TimeOfDay(StrEnum):
    DAY = "day"
    DUSK = "dusk"
    NIGHT = "night"


JUNCTION_BEHAVIOURS = frozenset({"cross", "turn_left", "turn_right", "u_turn"})
WALKS = frozenset({Behaviour.WALK_ALONG, Behaviour.WALK_ACROSS})
PLAIN_ROADS = frozenset({RoadKind.STRAIGHT, RoadKind.CURVE})


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= span[0] <= span[1]:
        raise ValueError(f"a range is [low, high] with 0 <= low <= high, not {list(span)}")
    return span


def _widen_number(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


Span = Annotated[tuple[float, float], BeforeValidator(_widen_number), AfterValidator(_ordered)]


class AbstractParticipant(Settings):
    type: ActorType
    position: Position
    behaviours: tuple[Behaviour, ...] = Field(min_length=1, max_length=MAX_BEHAVIOURS)
    speed_mps: Span | None = None
    gap_m: Span | None = Field(None, description="Bumper to bumper from the ego, along its road, at the start.")
    decel_mps2: Span | None = Field(None, description="Of `brake` and `stop`.")
    start_s: Span | None = Field(None, description="When its first lane change, braking or walk begins.")

    @model_validator(mode="after")
    def _behaviours_suit_type(self) -> Self:
        if self.type == ActorType.OBSTACLE:
            allowed = {Behaviour.STAND, Behaviour.STOP}
        elif self.type == ActorType.PEDESTRIAN:
            allowed = {*WALKS, Behaviour.STAND, Behaviour.STOP}
        else:
            allowed = set(Behaviour) - WALKS
        for behaviour in self.behaviours:
            if behaviour not in allowed:
                raise ValueError(f"a {self.type} cannot {behaviour}; it can: {', '.join(sorted(allowed))}")
        return self


class AbstractEnvironment(Settings):
    """What is left out is free for the search to vary."""

    weather: Weather | None = None
    time: TimeOfDay | None = None


class Criteria(Settings):
    """Asked of the ego, on top of committing no violation."""

    min_clearance_m: float | None = Field(None, ge=0)
    min_ttc_s: float | None = Field(None, ge=0)


class Requirement(Settings):
    id: str | None = None
    name: str = Field(min_length=1)
    tags: tuple[str, ...] = ()
    road: RoadKind
    control: TrafficControl | None = Field(None, description="On the ego's approach. Left out: any.")
    ego: EgoTask
    ego_speed_mps: Span | None = Field(None, description="At the start.")
    participants: tuple[AbstractParticipant, ...] = Field((), max_length=MAX_PARTICIPANTS)
    environment: AbstractEnvironment = AbstractEnvironment()
    criteria: Criteria | None = None

    @property
    def label(self) -> str:
        """What the store's `requirement` column holds; unique within a campaign."""
        return self.id or self.name
