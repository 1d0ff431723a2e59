"""A storyboard's entities, and what its commands do to them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np

from leade_ray.arrays import Row, Rows
from leade_ray.errors import InputError
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.storyboard import model
from leade_ray.scenario.storyboard.curves import Pose, lay_curve
from leade_ray.scenario.storyboard.lanes import Foothold, Lanes
from leade_ray.scenario.storyboard.tracks import KNOT, pose_on, project, project_near, straight_track
from leade_ray.scenario.trace import STEPS_PER_S
from leade_ray.sim.storyboard.movers import HOLD, KEEP_GAP, MOVER, RAMP, SYNCHRONIZE, TIMED
from leade_ray.sim.storyboard.triggers import Clock

PACE, SIDEWAYS = range(2)  # an entity does one thing at a time about each
SHAPES = get_args(model.Shape)
PEAK_RATE = {"step": 0.0, "linear": 1.0, "cubic": 1.5, "sinusoidal": math.pi / 2}  # of a change by 1 in 1 s
PEAK_ACCELERATION = {"step": 0.0, "linear": 4.0, "cubic": 6.0, "sinusoidal": math.pi**2 / 2}
AHEAD_M = 1500.0  # an entity's track is laid at least this far ahead of it
# Within these angles of a lane, and this near to it, an entity follows the lane; otherwise it goes straight on.
VEHICLE_ALIGNED_RAD, WALKER_ALIGNED_RAD, NEAR_LANE_M = 0.6, 0.1, 20.0
OFF_SCENE_M = 2000.0


@dataclass(eq=False)
class Job:
    is_over: bool = False
    interrupted: bool = False
    is_endless: bool = False


class Cast:
    """The ego is entity 0. Commands only tell it which track it is expected to take, and never move it."""

    def __init__(self, board: model.Storyboard, actors: Rows, lanes: Lanes, clock: Clock) -> None:
        count = len(board.entities)
        self._lanes, self._clock = lanes, clock
        self._numbers = {entity.name: index for index, entity in enumerate(board.entities)}
        self._walks = (actors["type"] >= PEDESTRIAN).tolist()
        self.movers, self.tracks = np.zeros(count, MOVER), np.empty((count, 2 * int(AHEAD_M) + 2048), KNOT)
        self.variables, self.is_unsettled = dict(board.variables), True
        self.change_weather: Callable[[dict[str, float]], None] = lambda changes: None
        self._jobs: dict[tuple[int, int], Job] = {}
        self._routes: list[tuple[int, ...]] = [()] * count
        self._laid: list[Rows] = [self.tracks[0, :0]] * count
        self._layers: dict[int, Callable[[float], tuple[Rows, float, float]]] = {}  # of tracks along lanes
        movers = self.movers
        movers["half_length_m"], movers["half_width_m"] = actors["length_m"] / 2, actors["width_m"] / 2
        movers["speed_mps"], movers["still_s"], movers["off_road_s"] = actors["start_speed_mps"], -1.0, -1.0
        for index, entity in enumerate(board.entities):
            mover = movers[index]
            mover["ahead_m"], mover["aside_m"] = entity.ahead_m, entity.aside_m
            if entity.towed_by:
                mover["towed_by"] = self.number(entity.towed_by)
                mover["hitch_m"], mover["coupler_m"] = entity.hitch_m, entity.coupler_m
            self._put(index, self._lanes.pose(entity.start) if entity.start else None)

    def number(self, name: str) -> int:
        if name not in self._numbers:
            raise InputError(f"storyboard: there is no entity named {name!r:.60}")
        return self._numbers[name]

    def begin(self, command: model.Command) -> Job:
        if isinstance(command, model.Assign):
            before = self.variables.get(command.variable, 0.0)
            if command.do == "set" or isinstance(before, str) or isinstance(command.value, str):
                self.variables[command.variable] = command.value
            else:
                is_sum = command.do == "add"
                self.variables[command.variable] = before + command.value if is_sum else before * command.value
        elif isinstance(command, model.Weather):
            self.change_weather(command.model_dump(exclude={"do"}, exclude_none=True))
        elif (index := self.number(command.who)) or command.do in ("route", "follow"):
            self.is_unsettled = True
            return getattr(self, f"_{command.do}")(index, self.movers[index], command) or Job(is_over=True)
        return Job(is_over=True)

    def cancel(self, job: Job) -> None:
        """The entity keeps the speed and the offset that it has."""
        for (index, domain), running in list(self._jobs.items()):
            if running is job:
                mover = self.movers[index]
                del self._jobs[index, domain]
                job.interrupted = True
                if domain == PACE:
                    mover["pace"] = HOLD
                elif mover["ends_m"] < math.inf:
                    self._rejoin(index, self._pose(index))
                else:
                    mover["shifting"], mover["slant_rad"] = False, 0.0

    def collect(self) -> None:
        """Notes which jobs the compiled code has finished."""
        for index in self._layers:
            if (s_m := self.movers[index]["s_m"]) > self.movers[index]["runs_short_m"]:
                self._extend(index, 2 * s_m)
        for (index, domain), job in list(self._jobs.items()):
            mover = self.movers[index]
            if domain == PACE:
                is_over = mover["pace"] == HOLD
            elif mover["ends_m"] == math.inf:
                is_over = not (mover["shifting"] or job.is_endless)
            elif is_over := mover["s_m"] >= mover["ends_m"]:
                self._rejoin(index, self._pose(index))
            if is_over:
                job.is_over = True
                del self._jobs[index, domain]

    def _claim(self, index: int, *domains: int) -> Job:
        job = Job()
        for domain in domains:
            if (index, domain) in self._jobs:
                self.cancel(self._jobs[index, domain])
            self._jobs[index, domain] = job
        return job

    def _pose(self, index: int) -> Pose:
        return self.movers[index].item()[:3]

    def _resolve(self, spot: model.Spot) -> Pose:
        if spot.of is None:
            return spot.x_m, spot.y_m, spot.heading_rad or 0.0
        return self._lanes.pose(spot, self._pose(self.number(spot.of)))

    def _put(self, index: int, pose: Pose | None) -> None:
        mover = self.movers[index]
        mover["present"], mover["jumped"] = pose is not None, True
        if pose is None:
            x, y, _ = self._pose(0)
            pose = x + 20.0 * index, y - OFF_SCENE_M, 0.0
        mover["x_m"], mover["y_m"], mover["heading_rad"] = pose
        self._rejoin(index, pose)

    def _rejoin(self, index: int, pose: Pose) -> None:
        mover = self.movers[index]
        if mover["present"] and not mover["towed_by"]:
            at = self._lanes.find(pose)
            slant_rad = math.remainder(at.turn_rad, math.pi)
            aligned_rad = WALKER_ALIGNED_RAD if self._walks[index] else VEHICLE_ALIGNED_RAD
            if abs(slant_rad) < aligned_rad and math.hypot(at.along_m, at.aside_m) < NEAR_LANE_M:
                self._join(index, at)
                mover["slant_rad"] = slant_rad
                return
        self._set_track(index, straight_track(*pose), 0.0, 0.0)

    def _join(self, index: int, at: Foothold) -> None:
        route = self._lanes.rest_of(self._routes[index], at)
        lay = partial(self._lanes.track, at, route=route)
        self._set_track(index, *lay(2 * AHEAD_M))
        self._layers[index], self.movers[index]["runs_short_m"] = lay, self.movers[index]["s_m"] + AHEAD_M

    def _extend(self, index: int, to_m: float) -> None:
        """The longer track begins as the old one does, so distances along it hold."""
        if index in self._layers and to_m > self.movers[index]["runs_short_m"]:
            self._store(index, self._layers[index](to_m + AHEAD_M)[0])
            has_ended = self._laid[index]["s_m"][-1] < to_m / 2
            self.movers[index]["runs_short_m"] = math.inf if has_ended else to_m

    def _set_track(self, index: int, track: Rows, s_m: float, offset_m: float, ends_m: float = math.inf) -> None:
        self._store(index, track)
        self._layers.pop(index, None)
        mover = self.movers[index]
        mover["s_m"], mover["offset_m"], mover["ends_m"], mover["runs_short_m"] = s_m, offset_m, ends_m, math.inf
        mover["slant_rad"], mover["shifting"] = 0.0, False

    def _store(self, index: int, track: Rows) -> None:
        if len(track) > self.tracks.shape[1]:
            self.tracks = np.empty((len(self.movers), len(track) + 1024), KNOT)
            for other, laid in enumerate(self._laid):
                _copy(laid, self.tracks[other])
        _copy(track, self.tracks[index])
        self.movers[index]["knot_count"], self._laid[index] = len(track), track

    def _place(self, index: int, mover: Row, command: model.Place) -> None:
        pose = self._resolve(command.spot) if command.spot else None
        self.cancel(self._claim(index, SIDEWAYS))
        if mover["pace"] == SYNCHRONIZE:
            self.cancel(self._jobs[index, PACE])
        self._put(index, pose)

    def _speed(self, index: int, mover: Row, command: model.SetSpeed) -> Job:
        job, other = self._claim(index, PACE), self.number(command.other) if command.other else 0
        speed, dynamics = float(mover["speed_mps"]), command.dynamics
        wanted = command.speed_mps + command.factor * float(self.movers[other]["speed_mps"])
        if dynamics.by == "distance":
            mean_mps = abs(wanted) if dynamics.shape == "step" else abs(speed + wanted) / 2
            mover["ramp_s"] = dynamics.value / mean_mps if mean_mps else 0.0
        else:
            mover["ramp_s"] = _span(dynamics, wanted - speed)
        mover["wanted_mps"], mover["factor"] = (
            (command.speed_mps, command.factor) if command.continuous else (wanted, 0)
        )
        mover["pace"], mover["other"], mover["continuous"] = RAMP, other, command.continuous
        mover["ramp_shape"], mover["ramp_from_mps"], mover["clock_s"] = SHAPES.index(dynamics.shape), speed, 0.0
        return job

    def _change_lane(self, index: int, mover: Row, command: model.ChangeLane) -> Job:
        job, lanes = self._claim(index, SIDEWAYS), self._lanes
        pose, own = self._pose(index), lanes.find(self._pose(index))
        at, count = own, command.lane
        if command.other:
            at = lanes.find(self._pose(self.number(command.other)))
        else:
            number = lanes.number(own.lane)
            count = (count - (count > 0) - number + (number > 0)) * lanes.road_way(own)
        # The lane is found beside the other entity, and then followed to beside this one.
        x, y, cos, sin = lanes.points[at.point].item()[:4]
        across_m = lanes.across_m(at, count) * at.way
        track, s_m, _ = lanes.track(own, 2 * AHEAD_M)
        aside_m = project_near(track, s_m, x - across_m * sin, y + across_m * cos)[1]
        x, y, heading, _ = pose_on(track, s_m)
        target = lanes.find((x - aside_m * math.sin(heading), y + aside_m * math.cos(heading), heading))
        self._join(index, target)
        rest_m = float(mover["offset_m"]) if abs(mover["offset_m"]) > 1.0 else 0.0  # it is no driving lane
        mover["s_m"], mover["offset_m"], heading = project_near(self._laid[index], mover["s_m"], *pose[:2])
        mover["slant_rad"] = math.remainder(pose[2] - heading, math.tau)
        _start_shift(mover, rest_m + command.offset_m * lanes.road_way(own), command.dynamics)
        return job

    def _shift(self, index: int, mover: Row, command: model.Shift) -> Job:
        job, own = self._claim(index, SIDEWAYS), self._lanes.find(self._pose(index))
        job.is_endless, to_m = command.continuous, command.offset_m * self._lanes.road_way(own)
        if command.other:
            to_m += project_near(self._laid[index], mover["s_m"], *self._pose(self.number(command.other))[:2])[1]
        _start_shift(mover, to_m, command.dynamics)
        return job

    def _follow(self, index: int, mover: Row, command: model.Follow) -> Job | None:
        track, is_timed = lay_curve(command.curve, self._resolve, self._pose(index)), bool(command.curve.times_s)
        if index == 0:
            self._set_track(0, track, *project(track, 0.0, *self._pose(0)[:2])[:2])
            return None
        job = self._claim(index, SIDEWAYS, PACE) if is_timed else self._claim(index, SIDEWAYS)
        self._set_track(index, track, command.skip_m, 0.0, 1e300 if is_timed else track["s_m"][-1])
        mover["present"] = mover["jumped"] = True
        if is_timed:
            skipped_s = np.interp(command.skip_m, track["s_m"], track["t_s"]) if command.skip_m else 0.0
            mover["pace"], mover["clock_s"] = TIMED, skipped_s + command.from_start * self._clock.step / STEPS_PER_S
        return job

    def _route(self, index: int, mover: Row, command: model.Route) -> None:
        if mover["ends_m"] < math.inf:
            self.cancel(self._jobs[index, SIDEWAYS])
        at, pose, shifting = self._lanes.find(self._pose(index)), self._pose(index), mover["shifting"]
        goals = [self._lanes.find(self._resolve(spot)).point for spot in command.spots]
        self._routes[index], before_m = tuple(goals), float(mover["offset_m"])
        self._join(index, at)
        mover["slant_rad"] = math.remainder(pose[2] - pose_on(self._laid[index], mover["s_m"])[2], math.tau)
        mover["shift_from_m"] += mover["offset_m"] - before_m
        mover["shift_to_m"] += mover["offset_m"] - before_m
        mover["shifting"] = shifting

    def _synchronize(self, index: int, mover: Row, command: model.Synchronize) -> Job:
        job, other = self._claim(index, PACE), self.number(command.other)
        for name, one, spot in (("goal_m", index, command.spot), ("other_goal_m", other, command.other_spot)):
            goal, s_m = self._resolve(spot)[:2], self.movers[one]["s_m"]
            self._extend(one, s_m + min(2 * math.dist(goal, self._pose(one)[:2]), model.LONGEST_CURVE_M))
            mover[name] = project(self._laid[one], s_m - 5.0, *goal)[0]
        mover["pace"], mover["other"], mover["factor"] = SYNCHRONIZE, other, command.factor
        mover["wanted_mps"] = math.nan if command.speed_mps is None else command.speed_mps
        mover["steady_m"], mover["steady_s"] = command.steady_m, command.steady_s
        return job

    def _keep_gap(self, index: int, mover: Row, command: model.KeepGap) -> Job:
        job = self._claim(index, PACE)
        mover["pace"], mover["other"] = KEEP_GAP, self.number(command.other)
        for name in ("gap_m", "gap_s", "side", "freespace", "continuous"):
            mover[name] = getattr(command, name)
        mover["most_accel_mps2"], mover["most_decel_mps2"], mover["most_mps"] = command.limits or (math.nan,) * 3
        return job


def _copy(track: Rows, row: Rows) -> None:
    row[: len(track)].view(np.float64)[:] = track.view(np.float64)  # many times quicker than field by field


def _span(dynamics: model.Dynamics, change: float) -> float:
    if dynamics.by in ("time", "distance"):
        return dynamics.value
    if abs(change) < 1e-6 or dynamics.shape == "step":
        return 0.0
    if not dynamics.value:
        return math.inf
    if dynamics.by == "rate":
        return abs(change) * PEAK_RATE[dynamics.shape] / dynamics.value
    return math.sqrt(abs(change) * PEAK_ACCELERATION[dynamics.shape] / dynamics.value)


def _start_shift(mover: Row, to_m: float, dynamics: model.Dynamics) -> None:
    mover["shifting"], mover["shift_from_m"], mover["shift_to_m"] = True, mover["offset_m"], to_m
    mover["shift_shape"], mover["shift_by_distance"] = SHAPES.index(dynamics.shape), dynamics.by == "distance"
    mover["shift_span"] = 0.0 if dynamics.shape == "step" else _span(dynamics, to_m - mover["offset_m"])
    mover["shift_done"] = 0.0
