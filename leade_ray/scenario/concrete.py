"""The concrete scenario as users read and write it. docs/scenarios.md explains each field."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from leade_ray.scenario.batch import MAX_ACTIONS
from leade_ray.scenario.environment import GREEN_S
from leade_ray.scenario.limits import LONGEST_RUN_S
from leade_ray.scenario.requirement import ActorType, Position
from leade_ray.scenario.storyboard.model import Storyboard
from leade_ray.settings import Settings

MAX_ACTORS, MAX_WAYPOINTS = 200, 40_000


def split_position(text: str) -> tuple[str, float]:
    lane, arrow, dist = text.rpartition("->")
    try:
        if arrow and 0 <= float(dist) < float("inf"):
            return lane.strip().strip("\"'"), float(dist)
    except ValueError:
        pass
    raise ValueError(f"a position is written lane_id->dist, such as 3_0_-1->12.5, not {text!r:.60}")


def _checked_position(text: str) -> str:
    split_position(text)
    return text


LanePosition = Annotated[str, AfterValidator(_checked_position)]
Speed = Annotated[float, Field(ge=0, le=100)]
Offset = Annotated[float, Field(ge=-100, le=100, description="To the left of the lane's centre.")]
Coordinate = Annotated[float, Field(ge=-1e8, le=1e8)]


class State(Settings):
    position: LanePosition
    offset_m: Offset = 0.0
    heading_rad: float = Field(0.0, ge=-7, le=7, description="From the lane's direction, anticlockwise.")
    speed_mps: Speed = 0.0


class Action(Settings):
    kind: Literal["brake", "stop", "change_left", "change_right", "wrong_way", "walk"]
    at_s: float = Field(0.0, ge=0)
    after_m: float = Field(0.0, ge=0)
    duration_s: float | None = Field(None, ge=0, le=LONGEST_RUN_S)
    speed_mps: Speed | None = None
    decel_mps2: float | None = Field(None, gt=0)
    to: LanePosition | None = None
    offset_m: Offset = 0.0

    @model_validator(mode="after")
    def _walks_somewhere(self) -> Self:
        if (self.kind == "walk") != (self.to is not None):
            raise ValueError("`to` is where a walk leads: a walk needs it, and no other action has it")
        return self


class Waypoint(Settings):
    t_s: float = Field(ge=0)
    position: LanePosition | tuple[Coordinate, Coordinate]
    offset_m: Offset = 0.0
    heading_rad: float | None = Field(None, description="In the map's frame. Left out: along the motion.")
    speed_mps: Speed | None = None


class Ego(Settings):
    name: str | None = None
    start: State
    destination: LanePosition | None = Field(None, description="Left out: it follows the road ahead.")
    must_arrive: bool = Field(True, description="If not, the destination only shows it the way.")
    set_speed_mps: Speed | None = Field(None, description="Its driver takes this for the speed limit.")
    length_m: float | None = Field(None, ge=1, le=20, description="Left out: the campaign's vehicle.")
    width_m: float | None = Field(None, ge=0.5, le=3)


class Participant(Settings):
    """Reactive if it has a `start`, scripted if it has `waypoints`."""

    name: str | None = None
    type: ActorType
    position: Position | None = Field(None, description="What it is to the requirement; a label only.")
    extra: bool = Field(False, description="Added by the search; a label only.")
    length_m: float | None = Field(None, gt=0, le=40)
    width_m: float | None = Field(None, gt=0, le=20)
    drabness: float = Field(0.0, ge=0, le=1, description="Of its paint: 0 for any bright colour, 1 for black.")
    start: State | None = None
    destination: LanePosition | None = None
    cruise_speed_mps: Speed | None = None
    depart_s: float = Field(0.0, ge=0)
    accepted_gap_s: float = Field(1.5, ge=0)
    crossing_lane: str | None = None
    actions: tuple[Action, ...] = Field((), max_length=MAX_ACTIONS)
    waypoints: tuple[Waypoint, ...] = Field((), max_length=MAX_WAYPOINTS)

    @model_validator(mode="after")
    def _is_reactive_or_scripted(self) -> Self:
        if (self.start is None) != bool(self.waypoints) or (self.waypoints and (self.actions or self.destination)):
            raise ValueError("give either start (with any destination and actions) or waypoints")
        if any(a.t_s >= b.t_s for a, b in zip(self.waypoints, self.waypoints[1:], strict=False)):
            raise ValueError("each waypoint's t_s must be later than the one before")
        if self.type == ActorType.OBSTACLE and (self.actions or (self.start and self.start.speed_mps)):
            raise ValueError("an obstacle does not move; give it waypoints if it should")
        for action in self.actions:
            if (action.kind == "walk") != (self.type == ActorType.PEDESTRIAN):
                raise ValueError(f"a {self.type} cannot {action.kind}")
        return self


class Environment(Settings):
    rain: float = Field(0.0, ge=0, le=1)
    fog: float = Field(0.0, ge=0, le=1)
    snow: float = Field(0.0, ge=0, le=1)
    hour: float = Field(12.0, ge=0, le=24)
    gloom: float = Field(0.0, ge=0, le=1, description="How much of the sun's light is missing.")


class Signals(Settings):
    offset_s: float = Field(0.0, ge=0, le=1e6, description="How far into their cycle the lights are at the start.")
    green_s: float = Field(GREEN_S, ge=1, le=600)


class Scenario(Settings):
    map: str | None = Field(None, description="Relative to the scenario's file. Left out: the default town.")
    requirement: str | None = None
    environment: Environment = Environment()
    signals: Signals = Signals()
    time_limit_s: float | None = Field(None, gt=0, le=LONGEST_RUN_S, description="Left out: from the route.")
    ego: Ego
    participants: tuple[Participant, ...] = Field((), max_length=MAX_ACTORS)
    storyboard: Storyboard | None = Field(None, description="Moves the participants, as read from OpenSCENARIO.")
    assertions: tuple[str, ...] = Field((), description="In AVUnit's language.")
    parameters: dict[str, bool | int | float | str] = Field({}, description="What was chosen for it; labels only.")

    @model_validator(mode="after")
    def _casts_everyone(self) -> Self:
        if self.storyboard and len(self.storyboard.entities) != 1 + len(self.participants):
            raise ValueError("a storyboard has one entity for the ego and one for each participant")
        return self
