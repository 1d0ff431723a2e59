"""One run as a user's oracle sees it. docs/findings.md lists the fields."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leade_ray.arrays import Floats, Ints, Row, Rows, offsets, owned
from leade_ray.compiled import inlined, kernel
from leade_ray.roads.atlas import NOWHERE, SIGNAL, Atlas
from leade_ray.roads.locate import locate
from leade_ray.roads.model import RoadNetwork
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import NONE
from leade_ray.scenario.boxes import Box, gap_m
from leade_ray.scenario.concrete import Environment
from leade_ray.scenario.environment import LIGHT_NAMES, OFF, light_of
from leade_ray.scenario.requirement import ActorType
from leade_ray.scenario.trace import ENDING_NAMES, STEPS_PER_S, Controls, Motion, Traces

_TYPE_NAMES = list(map(str, ActorType))


class Trace:
    """Arrays have one value for each step of `t_s`. They are read-only, since every oracle shares them."""

    def __init__(
        self, terrain: Terrain, scene: Row, actors: Rows, told: Row, motion: Motion, controls: Controls,
        requirement: str | None,
    ) -> None:  # fmt: skip
        self._terrain, self._scene, self._actors, self._motion = terrain, scene, actors, motion
        self._lights = controls.lights
        self.scenario_id, self.requirement = int(scene["scenario_id"]), requirement
        self.ending = ENDING_NAMES[told["ending"]]
        self.contact_actor = None if told["contact_actor"] == NONE else int(told["contact_actor"])
        self.t_s = _frozen(np.arange(told["steps"]) / STEPS_PER_S)
        self.accel_mps2, self.steer_rad = _frozen(controls.accel_mps2), _frozen(controls.steer_rad)

    @cached_property
    def ego(self) -> "Actor":
        return self._actor(0)

    @cached_property
    def others(self) -> "tuple[Actor, ...]":
        return tuple(map(self._actor, range(1, len(self._actors))))

    @property
    def actors(self) -> "tuple[Actor, ...]":
        return self.ego, *self.others

    @cached_property
    def environment(self) -> Environment:
        return Environment(**{name: self._scene[name] for name in Environment.model_fields})

    @property
    def map(self) -> RoadNetwork:
        return self._terrain.network

    def light(self, lane: str) -> NDArray[np.str_]:
        """The light for a way through a junction, named by one of its lanes: red, yellow, green, or off if none."""
        atlas = self._terrain.atlas
        movement = atlas.lanes["movement"][self._terrain.lane_index[lane]]
        if movement == NOWHERE or atlas.movements["control"][movement] != SIGNAL:
            return np.full(len(self.t_s), LIGHT_NAMES[OFF])
        lights: Any = self._lights
        return np.array(LIGHT_NAMES)[light_of(lights, int(atlas.movements["signal_group"][movement]))]

    def _actor(self, index: int) -> "Actor":
        row, steps = self._actors[index], len(self.t_s)
        motion = Motion._make(column[index * steps : (index + 1) * steps] for column in self._motion)
        size = float(row["length_m"]), float(row["width_m"])
        return Actor(index, _TYPE_NAMES[row["type"]], *size, motion, self._terrain, self.ego if index else None)


class Actor:
    def __init__(
        self, index: int, type: str, length_m: float, width_m: float, motion: Motion, terrain: Terrain,
        ego: "Actor | None",
    ) -> None:  # fmt: skip
        self.index, self.type, self.length_m, self.width_m = index, type, length_m, width_m
        self.x_m, self.y_m, self.heading_rad, self.speed_mps = map(_frozen, motion)
        self._motion, self._terrain, self._ego = motion, terrain, ego

    def __repr__(self) -> str:
        return f"Actor({self.index}, {self.type!r})"

    @cached_property
    def gap_m(self) -> Floats:
        """Box to box, to the ego."""
        return _frozen(self.gap_to(self._ego or self))

    def gap_to(self, other: "Actor") -> Floats:
        gaps_m = np.empty(len(self.x_m))
        _gaps(self._motion, self.length_m, self.width_m, other._motion, other.length_m, other.width_m, gaps_m)
        return gaps_m

    @cached_property
    def lane(self) -> NDArray[np.object_]:
        """The id of the lane that best fits each pose, or None far from any."""
        ids = self._terrain.lane_ids
        return _frozen(np.array([None if lane == NOWHERE else ids[lane] for lane in self._lanes.tolist()], object))

    @cached_property
    def speed_limit_mps(self) -> Floats:
        """NaN where there is no lane."""
        limits_mps = self._terrain.atlas.lanes["speed_limit_mps"][self._lanes]
        return _frozen(np.where(self._lanes == NOWHERE, math.nan, limits_mps))

    @cached_property
    def _lanes(self) -> Ints:
        lanes = np.empty(len(self.x_m), np.int64)
        _find_lanes(self._terrain.atlas, self._motion, lanes)
        return lanes


@dataclass(frozen=True)
class Violation:
    """What an oracle returns when its rule is broken."""

    t_s: float
    reason: str = ""
    actor: Actor | int | None = None  # the other party
    fault: str = "ego"  # or other, or unavoidable


def each_trace(terrain: Terrain, traces: Traces, labels: Sequence[str]) -> Iterator[tuple[int, Trace]]:
    """The runs that have a trace, with their places in the batch."""
    scenes, actors, runs = map(np.asarray, (traces.batch.scenes, traces.batch.actors, traces.runs))
    row, step, actor = (
        offsets(counts).tolist() for counts in (traces.row_counts, runs["steps"], scenes["actor_count"])
    )
    motion = list(map(owned, traces.motion))
    for i in np.flatnonzero((runs["status"] == 0) & (runs["steps"] > 0)).tolist():
        own = Motion._make(column[row[i] : row[i + 1]] for column in motion)
        controls = Controls._make(column[step[i] : step[i + 1]] for column in traces.controls)
        label = labels[scenes[i]["requirement"]] if 0 <= scenes[i]["requirement"] < len(labels) else None
        yield i, Trace(terrain, scenes[i], actors[actor[i] : actor[i + 1]], runs[i], own, controls, label)


def warm_up(terrain: Terrain) -> None:
    nobody = Actor(0, "car", 1.0, 1.0, Motion.empty(0), terrain, None)
    _ = nobody.gap_m, nobody.lane


def _frozen(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


@inlined
def _box(motion: Motion, step: int, length_m: float, width_m: float) -> Box:
    heading = np.float64(motion.heading_rad[step])
    return Box(motion.x_m[step], motion.y_m[step], math.cos(heading), math.sin(heading), length_m / 2, width_m / 2)


@kernel
def _gaps(
    one: Motion, length_m: float, width_m: float, other: Motion, other_length_m: float, other_width_m: float,
    gaps_m: Floats,
) -> None:  # fmt: skip
    for step in range(min(len(gaps_m), len(other.x_m))):
        gaps_m[step] = gap_m(_box(one, step, length_m, width_m), _box(other, step, other_length_m, other_width_m))


@kernel
def _find_lanes(atlas: Atlas, motion: Motion, lanes: Ints) -> None:
    for step in range(len(lanes)):
        box = _box(motion, step, 0.0, 0.0)
        point = locate(atlas, box.x_m, box.y_m, box.cos, box.sin, -1.0)
        lanes[step] = NOWHERE if point == NOWHERE else atlas.points[point].lane
