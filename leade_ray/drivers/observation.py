"""One step of the built-in world as a driver sees it: a frame of bytes, unpacked only as far as it is read."""

import math
from functools import cached_property
from struct import Struct
from typing import Any

import shapely

from leade_ray.arrays import Row, Rows, record
from leade_ray.compiled import inlined, inner
from leade_ray.drivers.api import Ego, Lead, NextStop, Obstacle, Progress
from leade_ray.roads.atlas import NOWHERE, SIGNAL, UNCONTROLLED, Atlas, wrap_angle
from leade_ray.roads.model import Lane, TrafficControl
from leade_ray.roads.path import Path, gate_start_m, path_of, project
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.environment import LIGHT_NAMES, OFF, light_of
from leade_ray.scenario.requirement import ActorType
from leade_ray.sim.bodies import find_self
from leade_ray.sim.driving import leader
from leade_ray.sim.right_of_way import rear_gate
from leade_ray.sim.world import World

NEARBY_M = 50.0
TYPE_NAMES = tuple(kind.value for kind in ActorType)
CONTROL_NAMES = tuple(control.value for control in TrafficControl)

# A frame is one FRAME followed by `obstacle_count` SEEN.
FRAME = record(
    t_s="f8", lights="i8", obstacle_count="i8",
    **dict.fromkeys(Ego._fields + Progress._fields, "f8"),
    lead_gap_m="f8", lead_speed_mps="f8",
    stop_control="i8", stop_light="i8", stop_distance_m="f8", stop_s_m="f8",
)  # fmt: skip
SEEN = record(id="i8", type="i8", **dict.fromkeys(Obstacle._fields[2:], "f8"))


@inlined
def observe(atlas: Atlas, world: World, bodies: Rows, visible: Rows, frame: Row, seen: Rows) -> None:
    """`bodies` are the truth or the sensor's tracks. `visible` is room for as many."""
    state, ego, mind, path = world.states[0], world.bodies[0], world.minds[0], path_of(world.paths, 0)
    frame.t_s, frame.lights, frame.steer_rad = state.t_s, state.lights, state.steer_rad
    frame.x_m, frame.y_m, frame.heading_rad = ego.x_m, ego.y_m, wrap_angle(ego.heading_rad)
    frame.speed_mps, frame.accel_mps2 = ego.speed_mps, ego.accel_mps2
    frame.offset_m = find_self(path, ego, mind)
    knot = path.knots[path.plan.cursor]
    frame.s_m, frame.remaining_m, frame.speed_limit_mps = mind.s_m, path.plan.goal_m - mind.s_m, knot.speed_limit_mps
    ahead = path.knots[min(path.plan.cursor + 1 + int(0.75 * ego.speed_mps), path.plan.count - 1)]
    frame.advised_speed_mps = math.sqrt(min(knot.speed_sq, ahead.speed_sq))
    _find_next_stop(atlas, path, ego, frame)

    visible[0], count = bodies[0], 0
    for index in range(1, len(bodies)):
        if bodies[index].present:
            _describe(path, bodies[index], index, seen[count])
            count += 1
            visible[count] = bodies[index]
    frame.obstacle_count = count
    frame.lead_gap_m, frame.lead_speed_mps = leader(path, visible[: count + 1], 0, mind.s_m)


@inner
def _find_next_stop(atlas: Atlas, path: Path, ego: Row, frame: Row) -> None:
    gate, frame.stop_control = rear_gate(path, ego), UNCONTROLLED
    while gate != NOWHERE:
        movement = atlas.movements[path.knots[gate].movement]
        frame.stop_s_m = gate_start_m(path, gate) + movement.hold_m
        frame.stop_distance_m = frame.stop_s_m - frame.s_m - ego.half_length_m
        if movement.control != UNCONTROLLED and frame.stop_distance_m > -0.5:
            frame.stop_control = movement.control
            frame.stop_light = light_of(frame.lights, movement.signal_group) if movement.control == SIGNAL else OFF
            return
        gate = path.knots[gate].next_gate


@inlined
def _describe(path: Path, body: Row, index: int, seen: Row) -> None:
    seen.id, seen.type, seen.x_m, seen.y_m = index, body.type, body.x_m, body.y_m
    seen.heading_rad, seen.speed_mps, seen.accel_mps2 = wrap_angle(body.heading_rad), body.speed_mps, body.accel_mps2
    seen.length_m, seen.width_m = 2 * body.half_length_m, 2 * body.half_width_m
    _, seen.route_s_m, seen.route_offset_m = project(path, path.plan.cursor, body.x_m, body.y_m)


class Surroundings:
    """The look-ups on one map that all its observations share."""

    def __init__(self, terrain: Terrain) -> None:
        self._terrain = terrain
        self._signals: dict[int, dict[str, str]] = {}

    def signals(self, lights: int) -> dict[str, str]:
        if lights not in self._signals:
            movements = self._terrain.atlas.movements
            named = {
                name: LIGHT_NAMES[light_of(lights, group)]
                for names, group in zip(self._terrain.signal_ids, movements["signal_group"].tolist(), strict=True)
                for name in names
            }
            self._signals[lights] = dict(sorted(named.items()))
        return dict(self._signals[lights])

    def lanes_near(self, x_m: float, y_m: float) -> list[Lane]:
        lanes, tree = self._index
        spot = shapely.Point(x_m, y_m)
        near = tree.query(shapely.box(x_m - NEARBY_M, y_m - NEARBY_M, x_m + NEARBY_M, y_m + NEARBY_M))
        ranked = sorted(zip(shapely.distance(tree.geometries[near], spot).tolist(), near.tolist(), strict=True))
        return [lanes[index] for distance_m, index in ranked if distance_m <= NEARBY_M]

    @cached_property
    def _index(self) -> tuple[list[Lane], shapely.STRtree]:
        lanes = list(self._terrain.network.lanes.values())
        return lanes, shapely.STRtree([shapely.LineString(lane.centerline) for lane in lanes])


def _reader(first: str, count: int) -> Any:
    """Unpacks `count` of a frame's fields, from `first` on."""
    assert FRAME.names and FRAME.fields
    names = FRAME.names[FRAME.names.index(first) :][:count]
    return Struct(f"{FRAME.fields[first][1]}x" + "".join(FRAME[name].char for name in names)).unpack_from


_time, _lights, _count = _reader("t_s", 1), _reader("lights", 1), _reader("obstacle_count", 1)
_ego, _progress = _reader("x_m", len(Ego._fields)), _reader("s_m", len(Progress._fields))
_lead, _stop = _reader("lead_gap_m", 2), _reader("stop_control", 4)
_obstacles = Struct("qq" + "d" * (len(Obstacle._fields) - 2)).iter_unpack
_FRAME_BYTES, _SEEN_BYTES = FRAME.itemsize, SEEN.itemsize
_new = tuple.__new__  # a third of the time of a NamedTuple's own constructor


class FrameObservation:
    """An `Observation`."""

    __slots__ = ("_frame", "_surroundings")

    def __init__(self, frame: bytes, surroundings: Surroundings) -> None:
        self._frame, self._surroundings = frame, surroundings

    def __repr__(self) -> str:
        return f"Observation(t_s={self.t_s}, ego={self.ego}, progress={self.progress}, obstacles={self.obstacles})"

    def __deepcopy__(self, memo: Any) -> "FrameObservation":
        return self

    @property
    def t_s(self) -> float:
        return _time(self._frame)[0]

    @property
    def ego(self) -> Ego:
        return _new(Ego, _ego(self._frame))

    @property
    def progress(self) -> Progress:
        return _new(Progress, _progress(self._frame))

    @property
    def obstacles(self) -> list[Obstacle]:
        seen = self._frame[_FRAME_BYTES : _FRAME_BYTES + _SEEN_BYTES * _count(self._frame)[0]]
        return [_new(Obstacle, (row[0], TYPE_NAMES[row[1]]) + row[2:]) for row in _obstacles(seen)]  # noqa: RUF005

    @property
    def lead(self) -> Lead | None:
        lead = _lead(self._frame)
        return _new(Lead, lead) if lead[0] < math.inf else None

    @property
    def next_stop(self) -> NextStop | None:
        control, light, distance_m, s_m = _stop(self._frame)
        return _new(NextStop, (CONTROL_NAMES[control], LIGHT_NAMES[light], distance_m, s_m)) if control else None

    @property
    def signals(self) -> dict[str, str]:
        return self._surroundings.signals(_lights(self._frame)[0])

    @property
    def lanes(self) -> list[Lane]:
        return self._surroundings.lanes_near(*self.ego[:2])
