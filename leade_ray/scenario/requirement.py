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
JUNCTION_ROADS = frozenset({RoadKind.INTERSECTION, RoadKind.T_JUNCTION, RoadKind.ROUNDABOUT})
ARMS = frozenset({Position.LEFT_ARM, Position.RIGHT_ARM})
OWN_LANE = frozenset({Position.FRONT, Position.BEHIND})
LEFT_LANE = frozenset({Position.LEFT_FRONT, Position.LEFT_REAR})
RIGHT_LANE = frozenset({Position.RIGHT_FRONT, Position.RIGHT_REAR})
AHEAD = frozenset({Position.FRONT, Position.LEFT_FRONT, Position.RIGHT_FRONT})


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

    @model_validator(mode="after")
    def _can_happen(self) -> Self:
        steps = self.behaviours
        if sum(step in JUNCTION_BEHAVIOURS for step in steps) > 1:
            raise ValueError("a participant passes one junction: keep one of cross, turn_left, turn_right and u_turn")
        if Behaviour.STOP in steps[:-1]:
            raise ValueError("stop is for good, so it comes last; write brake for slowing down and driving on")
        if Behaviour.STAND in steps and len(steps) > 1:
            raise ValueError("stand never moves, so it goes alone; write start_s for a wait, or stop for a halt")
        if self.gap_m and self.position in ARMS:
            raise ValueError(f"gap_m runs along the ego's road, so {self.position} has none; leave it out")
        if Behaviour.STAND in steps and self.speed_mps and self.speed_mps[0] > 0:
            raise ValueError("stand never moves; leave speed_mps out, or write stop")
        if self.decel_mps2 and not {Behaviour.BRAKE, Behaviour.STOP} & set(steps):
            raise ValueError("decel_mps2 needs brake or stop among the behaviours")
        if self.decel_mps2 and self.decel_mps2[1] == 0:
            raise ValueError("decel_mps2 must be above 0")
        if Behaviour.WRONG_WAY in steps and self.position not in {*AHEAD, Position.OPPOSITE}:
            raise ValueError("wrong_way comes towards the ego: start from opposite, front, left_front or right_front")
        self._check_cuts()
        return self

    def _check_cuts(self) -> None:
        if self.position in ARMS or self.position == Position.OPPOSITE:
            for step in self.behaviours:
                if step in JUNCTION_BEHAVIOURS or step == Behaviour.WRONG_WAY:
                    return
                if step in (Behaviour.CUT_IN, Behaviour.CUT_OUT) and self.position == Position.OPPOSITE:
                    raise ValueError(f"{step} is for traffic running the ego's way; from opposite, write wrong_way")
            return
        lanes_left = (self.position in LEFT_LANE) - (self.position in RIGHT_LANE)
        lanes = {lanes_left}
        for step in self.behaviours:
            if step == Behaviour.CUT_IN:
                if not lanes & {-1, 1}:
                    raise ValueError(
                        "cut_in starts in the lane beside the ego's: write left_front, right_front, left_rear or "
                        "right_rear, or a lane change before it"
                    )
                lanes = {0}
            elif step == Behaviour.CUT_OUT:
                if 0 not in lanes:
                    raise ValueError("cut_out starts in the ego's lane: write front or behind, or cut_in before it")
                lanes = {-1, 1}
            elif step in (Behaviour.CHANGE_LEFT, Behaviour.CHANGE_RIGHT):
                lanes = {lane + (1 if step == Behaviour.CHANGE_LEFT else -1) for lane in lanes}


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

    @model_validator(mode="after")
    def _fits_road(self) -> Self:
        needs_junction = f"needs a junction, not a {self.road} road: write road: intersection, t_junction or roundabout"
        if self.ego in JUNCTION_BEHAVIOURS and self.road not in JUNCTION_ROADS:
            raise ValueError(f"the ego's {self.ego} {needs_junction}, or ego: follow_lane")
        if self.control not in (None, TrafficControl.NONE) and self.road in PLAIN_ROADS:
            raise ValueError(f"control: {self.control} {needs_junction}")
        for number, participant in enumerate(self.participants, 1):
            if participant.position in ARMS and self.road in PLAIN_ROADS:
                raise ValueError(f"participant {number}: {participant.position} {needs_junction}, or merge")
            for step in participant.behaviours:
                if step in JUNCTION_BEHAVIOURS and self.road not in JUNCTION_ROADS:
                    raise ValueError(f"participant {number}: {step} {needs_junction}")
        return self

    @property
    def label(self) -> str:
        """What the store's `requirement` column holds; unique within a campaign."""
        return self.id or self.name
