"""A storyboard with its parameters, catalogs and map positions resolved. Entities go by name."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MOST_VERTICES, LONGEST_CURVE_M = 40_000, 100_000.0

Value = bool | float | str
Real = Annotated[float, Field(ge=-1e9, le=1e9)]
Span = Annotated[float, Field(ge=0, le=1e9)]
Speed = Annotated[float, Field(ge=-200, le=200)]
Share = Annotated[float, Field(ge=0, le=1)]
Rule = Literal["<", "<=", "==", "!=", ">=", ">"]
Shape = Literal["step", "linear", "cubic", "sinusoidal"]
Level = Literal["story", "act", "maneuverGroup", "maneuver", "event", "action"]
Quantity = Literal[
    "time", "speed", "acceleration", "travelled", "standstill", "off_road", "heading_error", "contact", "distance",
    "headway", "time_to_collision", "relative_speed",
]  # fmt: skip
Axis = Literal["straight", "longitudinal", "lateral"]


def compare(value: Value, rule: Rule, limit: Value) -> bool:
    """Text and truth values are only ever equal or not."""
    if isinstance(value, str | bool) or isinstance(limit, str | bool):
        return rule in (("==", "<=", ">=") if value == limit else ("!=",))
    side = "=" if abs(value - limit) <= 1e-9 else "<" if value < limit else ">"
    return side != "=" if rule == "!=" else side in rule


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Spot(Part):
    """A pose on the map, or one that is found from where the entity `of` is when it is needed.

    Then x and y count along the map's axes, the entity's own, or the road's (from the entity, or from the centre of the
    lane that is `lanes` to its left). With `onward` the road's axis points the entity's way.
    """

    x_m: Real = 0.0
    y_m: Real = 0.0
    heading_rad: Real | None = None
    of: str | None = None
    frame: Literal["map", "entity", "road", "lane"] = "map"
    lanes: int = Field(0, ge=-50, le=50)
    onward: bool = False
    absolute: bool = False  # the heading is the map's, whatever the frame


class Arc(Part):
    length_m: float = Field(gt=0, le=LONGEST_CURVE_M)
    curvature: float = Field(0.0, ge=-10, le=10)
    end_curvature: float = Field(0.0, ge=-10, le=10)
    turn_rad: Real = 0.0
    start: Spot | None = None  # left out: where the last one ends, or the entity is


class Curve(Part):
    """A chain of clothoids if it has `arcs`, a NURBS if it has `knots`, else a polyline."""

    spots: tuple[Spot, ...] = Field((), max_length=MOST_VERTICES)
    arcs: tuple[Arc, ...] = Field((), max_length=1000)
    knots: tuple[Real, ...] = ()
    weights: tuple[Annotated[float, Field(gt=0, le=1e6)], ...] = ()
    times_s: tuple[Real, ...] = ()  # of each spot, or of each arc's start and the last one's end
    speeds_mps: tuple[Speed, ...] = ()  # at each spot, if they were recorded

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        count = len(self.arcs) + 1 if self.arcs else len(self.spots)
        if count < 2 or {len(self.times_s), len(self.speeds_mps)} - {0, count}:
            raise ValueError("a trajectory needs two points or more, with a time for all or for none")
        if sum(arc.length_m for arc in self.arcs) > LONGEST_CURVE_M:
            raise ValueError(f"a trajectory may be at most {LONGEST_CURVE_M / 1000:.0f} km long")
        if list(self.times_s) != sorted(self.times_s) or list(self.knots) != sorted(self.knots):
            raise ValueError("a trajectory's times and knots must not decrease")
        order = len(self.knots) - count
        if self.knots and not (
            2 <= order <= min(count, 10) and len(self.weights) == count and self.knots[count - 1] < self.knots[count]
        ):
            raise ValueError("a NURBS needs an order of 2 to 10, and as many knots as that plus its control points")
        return self


class Dynamics(Part):
    """`value` is how long a change takes, over how far, or its greatest rate or acceleration."""

    shape: Shape = "step"
    by: Literal["time", "distance", "rate", "acceleration"] = "time"
    value: Span = 0.0


class Place(Part):
    do: Literal["place"]
    who: str
    spot: Spot | None = None  # left out: off the scene


class SetSpeed(Part):
    """To `speed_mps` plus `factor` times the speed of `other`."""

    do: Literal["speed"]
    who: str
    dynamics: Dynamics = Dynamics()
    speed_mps: Speed = 0.0
    other: str | None = None
    factor: Real = 0.0
    continuous: bool = False


class ChangeLane(Part):
    """To the lane numbered `lane`, or to the one that is so many to the left of `other`."""

    do: Literal["change_lane"]
    who: str
    dynamics: Dynamics = Dynamics()
    lane: int = Field(0, ge=-50, le=50)
    other: str | None = None
    offset_m: Real = 0.0


class Shift(Part):
    """To an offset from the centre of its own lane, or from `other`."""

    do: Literal["shift"]
    who: str
    dynamics: Dynamics = Dynamics()
    offset_m: Real = 0.0
    other: str | None = None
    continuous: bool = False


class Follow(Part):
    do: Literal["follow"]
    who: str
    curve: Curve
    skip_m: Span = 0.0
    from_start: bool = False  # its times count from the start of the run, not of the action


class Route(Part):
    do: Literal["route"]
    who: str
    spots: tuple[Spot, ...] = Field(min_length=1, max_length=1000)


class Synchronize(Part):
    """Reaches `spot` as `other` reaches `other_spot`, if given at `speed_mps` plus `factor` times the other's."""

    do: Literal["synchronize"]
    who: str
    other: str
    spot: Spot
    other_spot: Spot
    speed_mps: Speed | None = None
    factor: Real = 0.0
    steady_m: Span = 0.0
    steady_s: Span = 0.0


class KeepGap(Part):
    do: Literal["keep_gap"]
    who: str
    other: str
    gap_m: Span = 0.0
    gap_s: Span = 0.0
    side: Literal[-1, 0, 1] = 0  # behind the other, as it is now, or ahead
    freespace: bool = False
    continuous: bool = False
    limits: tuple[Span, Span, Span] | None = None  # acceleration, deceleration and speed; left out: it jumps


class Assign(Part):
    do: Literal["set", "add", "multiply"]
    variable: str
    value: Value


class Weather(Part):
    do: Literal["weather"]
    rain: Share | None = None
    fog: Share | None = None
    snow: Share | None = None
    gloom: Share | None = None
    hour: float | None = Field(None, ge=0, le=24)


Command = Annotated[
    Place | SetSpeed | ChangeLane | Shift | Follow | Route | Synchronize | KeepGap | Assign | Weather,
    Field(discriminator="do"),
]


class Measure(Part):
    """Holds if a quantity meets the rule for any of `who`, or all of them, against any of `others` or a spot."""

    test: Literal["measure"]
    quantity: Quantity
    rule: Rule
    value: Real
    who: tuple[str, ...] = ()
    everyone: bool = False
    others: tuple[str, ...] = ()
    spot: Spot | None = None
    axis: Axis = "straight"
    along_road: bool = False
    freespace: bool = False


class Holds(Part):
    test: Literal["variable"]
    variable: str
    rule: Rule
    value: Value


class Reached(Part):
    test: Literal["state"]
    level: Level
    name: str
    state: Literal["standby", "running", "complete", "start", "end", "stop", "skip"]


class Condition(Part):
    check: Measure | Holds | Reached = Field(discriminator="test")
    edge: Literal["none", "rising", "falling", "risingOrFalling", "latched"] = "none"
    delay_s: Span = 0.0


Trigger = tuple[tuple[Condition, ...], ...]  # fires when all the conditions of any one group hold


class Element(Part):
    level: Level
    name: str = ""
    start: Trigger = ()  # none: at once
    stop: Trigger = ()
    runs: int = Field(1, ge=0)
    priority: Literal["parallel", "override", "skip"] = "parallel"
    children: tuple["Element", ...] = ()
    commands: tuple[Command, ...] = ()


class Entity(Part):
    """Positions are those of its reference point, from which the centre of its box is `ahead_m` and `aside_m`."""

    name: str
    start: Spot | None = None  # left out: off the scene
    ahead_m: Real = 0.0
    aside_m: Real = 0.0
    towed_by: str | None = None
    hitch_m: Real = 0.0  # ahead of the reference point of what tows it
    coupler_m: Real = 0.0  # ahead of its own


class Storyboard(Part):
    entities: tuple[Entity, ...]  # the ego, then each participant
    variables: dict[str, Value] = {}
    init: tuple[Command, ...] = ()
    stories: tuple[Element, ...] = ()
    stop: Trigger = ()

    def jumpers_at_start(self) -> set[int]:
        """The numbers of the entities that `init` moves off their start before the first step."""
        names = {command.who for command in self.init if isinstance(command, KeepGap) and not command.limits}
        return {number for number, entity in enumerate(self.entities) if entity.name in names}
