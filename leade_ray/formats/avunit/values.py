"""What AVUnit's expressions come to. Numbers and strings are Python's own."""

from dataclasses import dataclass
from typing import Any, Literal


class Misuse(Exception):
    """Whoever knows the file and the line turns it into an InputError."""


@dataclass(frozen=True)
class Word:
    """A name that nothing defines: `heavy`, `truck`, or a slip."""

    text: str


@dataclass(frozen=True)
class Pair:
    key: str
    value: Any


@dataclass(frozen=True)
class Clock:
    hour: float


@dataclass(frozen=True)
class LanePoint:
    lane: str
    dist_m: float


@dataclass(frozen=True)
class Point:
    spot: complex
    is_from_ego: bool = False  # right and forward of where the ego starts


@dataclass(frozen=True)
class Heading:
    angle_rad: float
    reference: "LanePoint | Agent | Literal['ego'] | None"


@dataclass(frozen=True)
class State:
    position: LanePoint | Point
    heading: Heading | None = None
    speed_mps: float | None = None


@dataclass(frozen=True)
class Motion:
    states: tuple[State, ...]
    is_uniform: bool = False


@dataclass(eq=False)
class Agent:
    kind: str  # ego, or an actor type
    start: State
    motion: Motion | None = None
    target: State | None = None
    size_m: tuple[float, float] | None = None
    name: str = ""
    line: int = 0


@dataclass(frozen=True)
class Weather:
    fields: dict[str, float]  # of `Environment`
    ignored: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Stage:
    """What CreateScenario makes."""

    map_name: str | None
    ego: Agent
    others: tuple[Agent, ...]
    weather: Weather


_DESCRIPTIONS = {
    float: "a number", str: "a string", tuple: "a list in round brackets", list: "a list in braces", Pair: "a pair",
    Clock: "a time of day", LanePoint: "a position", Point: "a position", Heading: "a heading", Motion: "a motion",
    Agent: "a road user", Weather: "an environment", Stage: "a scenario", type(None): "nothing",
}  # fmt: skip


def misfit(value: Any, wanted: str) -> Misuse:
    if isinstance(value, Word):
        return Misuse(f"expected {wanted}, but {value.text!r:.60} is not defined")
    return Misuse(f"expected {wanted}, not {_DESCRIPTIONS.get(type(value), 'part of an assertion')}")


def number(value: Any, wanted: str = "a number") -> float:
    if not isinstance(value, float):
        raise misfit(value, wanted)
    return value


def is_coordinate(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) in (2, 3) and all(isinstance(part, float) for part in value)


def is_position(value: Any) -> bool:
    return isinstance(value, LanePoint | Point) or is_coordinate(value)


def position(value: Any) -> LanePoint | Point:
    if not is_position(value):
        raise misfit(value, 'a position, such as "lane"->10 or (x, y)')
    return Point(complex(*value[:2])) if isinstance(value, tuple) else value
