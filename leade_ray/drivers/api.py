"""What a driver is told and what it answers.

SI units. Poses are box centres in the map's frame, headings run anticlockwise from +x, left is positive, and times are
on the scenario's clock, which starts at zero.
"""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

from leade_ray.arrays import Floats
from leade_ray.roads.model import Lane, RoadNetwork
from leade_ray.scenario.vehicle import Vehicle

Debug: TypeAlias = Mapping[str, Any] | None  # named values that JSON or NumPy can hold; kept for findings
Numbers: TypeAlias = Sequence[float] | Floats


@dataclass(slots=True)
class Control:
    """Held for one step. The vehicle's limits, actuator delay and grip apply."""

    accel_mps2: float
    steer_rad: float  # of the front wheels
    debug: Debug = None


@dataclass(slots=True, eq=False)
class Trajectory:
    """Where the ego's centre should be, and when. With no points, it brakes as hard as it can.

    A tracking controller turns it into controls. With `exact` the ego follows it with no actuator delay, as closely as
    its limits and grip allow.
    """

    t_s: Numbers  # rising, on the clock of Observation.t_s, and ending no earlier than now
    x_m: Numbers
    y_m: Numbers
    speed_mps: Numbers | None = None  # left out: worked out from the points
    exact: bool = False
    debug: Debug = None


class Ego(NamedTuple):
    x_m: float
    y_m: float
    heading_rad: float
    speed_mps: float
    accel_mps2: float
    steer_rad: float


class Obstacle(NamedTuple):
    id: int  # its `actor` in the store
    type: str  # car, truck, bus, motorcycle, bicycle, pedestrian or obstacle
    x_m: float
    y_m: float
    heading_rad: float
    speed_mps: float
    accel_mps2: float
    length_m: float
    width_m: float
    route_s_m: float  # its centre, along the ego's route
    route_offset_m: float  # and to the left of it


class Progress(NamedTuple):
    """The ego on its route."""

    s_m: float
    offset_m: float
    remaining_m: float
    speed_limit_mps: float
    advised_speed_mps: float  # leaves room to slow comfortably for the bends and lower limits ahead


class Lead(NamedTuple):
    """The nearest obstacle that is in the ego's way along the route, or about to be."""

    gap_m: float  # bumper to bumper
    speed_mps: float  # along the route


class NextStop(NamedTuple):
    """The next light or stop sign whose line the front bumper has not passed."""

    kind: str  # signal or stop_sign
    light: str  # red, yellow or green; off for a stop sign
    distance_m: float  # from the front bumper
    s_m: float  # the line along the route, which also tells one stop from the next


class Destination(NamedTuple):
    """A run ends when the ego's centre is within 2 m of this."""

    x_m: float
    y_m: float
    heading_rad: float
    lane_id: str
    dist_m: float


class Environment(NamedTuple):
    rain: float  # these three from 0 to 1
    fog: float
    snow: float
    hour: float
    grip_mps2: float


@dataclass(frozen=True, eq=False)
class Route:
    """A line of points about a metre apart. Lane changes are drawn in, and it runs on past the destination."""

    lane_ids: list[str]  # in order, up to the destination; each is a successor or a neighbour of the one before
    points: Floats  # N x 2
    s_m: Floats
    speed_limits_mps: Floats
    length_m: float  # `s_m` at the destination

    def point_at(self, s_m: float) -> tuple[float, float]:
        """x and y at a distance along the route, which runs straight on past its ends."""
        along, x, y = self._lists
        after = bisect_right(along, s_m, 1, len(along) - 1)
        before = after - 1
        share = (s_m - along[before]) / (along[after] - along[before])
        return x[before] + share * (x[after] - x[before]), y[before] + share * (y[after] - y[before])

    def heading_at(self, s_m: float) -> float:
        (x0, y0), (x1, y1) = self.point_at(s_m - 0.5), self.point_at(s_m + 0.5)
        return math.atan2(y1 - y0, x1 - x0)

    @cached_property
    def _lists(self) -> tuple[list[float], list[float], list[float]]:
        return self.s_m.tolist(), self.points[:, 0].tolist(), self.points[:, 1].tolist()


@dataclass(frozen=True, eq=False)
class Task:
    vehicle: Vehicle
    start: Ego
    destination: Destination
    route: Route
    map: RoadNetwork
    environment: Environment
    time_limit_s: float
    seed: int  # below 2**32, and fixed by the scenario's content
    step_s: float = 0.1


class Observation(Protocol):
    """One step. Parts are built when they are read, and stay true to that step for as long as it is kept."""

    @property
    def t_s(self) -> float: ...

    @property
    def ego(self) -> Ego: ...

    @property
    def progress(self) -> Progress: ...

    @property
    def obstacles(self) -> list[Obstacle]:
        """All of them, or with the option `perception: sensed` those that the sensing model reports."""

    @property
    def lead(self) -> Lead | None: ...

    @property
    def next_stop(self) -> NextStop | None: ...

    @property
    def signals(self) -> dict[str, str]:
        """Every light on the map, by its id there: red, yellow or green."""

    @property
    def lanes(self) -> list[Lane]:
        """The lanes within 50 m, nearest first."""


class Driver(Protocol):
    """The system under test. It is built with the campaign's `driver_options` as keyword arguments.

    It may also have `close()`, a `version` text, and `reusable = True`. Each scenario gets a new instance unless the
    class is `reusable`, which promises that `reset` forgets all that earlier scenarios left. A failed one is closed and
    replaced.

    An exception gives the scenario the status `driver_error`, except for `leade_ray.InfrastructureError`
    (`simulator_error`: the trouble is not with the driving) and `TimeoutError` (`timeout`). After an
    InfrastructureError the scenario gets one more try; one from the constructor means that the whole rig is down.
    """

    def reset(self, task: Task) -> None: ...

    def step(self, observation: Observation) -> Control | Trajectory: ...
