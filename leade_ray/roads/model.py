"""One road-network model for every map format. Metres and radians in the map's own frame, heading from +x."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from leade_ray.arrays import Floats


class RoadKind(StrEnum):
    STRAIGHT = "straight"
    CURVE = "curve"
    INTERSECTION = "intersection"
    T_JUNCTION = "t_junction"
    ROUNDABOUT = "roundabout"
    MERGE = "merge"


class Turn(StrEnum):
    STRAIGHT = "cross"
    LEFT = "turn_left"
    RIGHT = "turn_right"
    U_TURN = "u_turn"


class TrafficControl(StrEnum):
    NONE = "none"
    STOP_SIGN = "stop_sign"
    SIGNAL = "signal"


class Priority(StrEnum):
    """Who goes first at a conflict, when no light holds either party back."""

    HAS_WAY = "has_way"
    GIVES_WAY = "gives_way"
    FIRST_COME = "first_come"


@dataclass(eq=False)
class Lane:
    """A driving lane. Distances along it are measured on `centerline`, from its first point."""

    id: str
    centerline: Floats  # N x 2, in the direction of travel, with no repeated point
    widths_m: Floats  # N
    speed_limit_mps: float
    successors: list[str] = field(default_factory=list)
    predecessors: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # adjacent lanes that run the same way, on the driver's left
    right: list[str] = field(default_factory=list)
    junction: str | None = None
    heights_m: Floats | None = None  # N, where the map gives them; they only tell a flyover from a crossing

    @cached_property
    def distances_m(self) -> Floats:
        return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(self.centerline, axis=0).T))])

    @property
    def length_m(self) -> float:
        return float(self.distances_m[-1])


@dataclass(frozen=True)
class StopLine:
    """Where a signal, stop sign or give-way sign holds one lane."""

    id: str  # the signal's or sign's id in the map file
    kind: str  # "signal", "stop_sign" or "give_way"
    lane: str
    dist_m: float


@dataclass(frozen=True, eq=False)
class Crosswalk:
    id: str
    outline: Floats  # N x 2


@dataclass(frozen=True)
class Problem:
    element: str  # such as "road 12"
    cause: str


@dataclass
class Survey:
    """What a reader finds in a map file, before junctions are worked out."""

    lanes: dict[str, Lane]
    stop_lines: list[StopLine] = field(default_factory=list)
    crosswalks: list[Crosswalk] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    left_hand_traffic: bool = False


@dataclass(frozen=True)
class Conflict:
    """Where a car on one movement would touch a car on another. Distances are from each movement's start."""

    other: int  # index into RoadNetwork.movements
    from_m: float
    to_m: float
    other_from_m: float
    other_to_m: float
    priority: Priority  # of the movement that lists this conflict
    merges: bool  # both end in the same lane


@dataclass
class Movement:
    """One way through one junction or merge. Right of way is decided between movements.

    Each lane belongs to one movement at most. Where lanes merge with no junction lane between them, the last lane of
    each approach is the movement, with those before it if the approaches already touch there.
    """

    lanes: list[str]
    turn: Turn
    control: TrafficControl
    hold_m: float  # where a front bumper waits, from the start of `lanes`; negative on the approach lane
    signal_ids: list[str] = field(default_factory=list)
    phase: int = 0  # which of the junction's phases is green for it
    phase_count: int = 0  # 2 or 3 under signals
    conflicts: list[Conflict] = field(default_factory=list)


@dataclass(frozen=True)
class Passage:
    """A way from one arm of a place to another: one movement, or several round a roundabout."""

    entry: str  # the approach lane, outside the place; the merging lane itself if nothing leads to that
    exit: str  # the first lane beyond it
    from_arm: int
    to_arm: int
    turn: Turn
    movement: int  # the first one on the way


@dataclass
class Place:
    """A crossroads, T-junction, roundabout or merge."""

    id: str
    kind: RoadKind
    center: tuple[float, float]
    arm_bearings_rad: list[float]  # each points out of the place, along its arm
    passages: list[Passage]


@dataclass(eq=False)
class RoadNetwork:
    name: str
    digest: str  # SHA-256 of the map file
    lanes: dict[str, Lane]
    stop_lines: list[StopLine]
    crosswalks: list[Crosswalk]
    movements: list[Movement]
    places: list[Place]
    problems: list[Problem]
    left_hand_traffic: bool

    def __repr__(self) -> str:
        return f"<RoadNetwork {self.name!r}: {len(self.lanes)} lanes, {len(self.places)} places>"
