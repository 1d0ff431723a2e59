"""Traces written straight from kinematics, with no simulator, so that the oracles are tested alone."""

from dataclasses import dataclass

import numpy as np
import shapely

from leade_ray.arrays import rows
from leade_ray.scenario.environment import lights_at
from leade_ray.scenario.trace import RUN, Controls, Motion, Traces
from leade_ray.storage.tables import Recorder
from tests.worlds import ARM_M, VEHICLE, at, batch_of

SIZES = {
    "ego": (VEHICLE.length_m, VEHICLE.width_m), "car": (4.5, 1.8), "truck": (9.0, 2.5), "motorcycle": (2.2, 0.8),
    "bicycle": (1.8, 0.6), "pedestrian": (0.5, 0.5), "obstacle": (1.0, 1.0),
}  # fmt: skip


@dataclass
class Mover:
    """Follows lanes, or a line of spots. Each `change` is (from_s, accel_mps2, until_mps); each `shift` is
    (from_s, duration_s, metres to the left)."""

    type: str
    way: list
    start_m: float
    speed_mps: float
    changes: tuple = ()
    shifts: tuple = ()
    offset_m: float = 0.0

    def poses(self, terrain, times):
        speeds = np.full(len(times), float(self.speed_mps))
        for from_s, accel, until in self.changes:
            ramp = np.interp(from_s, times, speeds) + accel * (times - from_s)
            speeds = np.where(times > from_s, np.maximum(ramp, until) if accel < 0 else np.minimum(ramp, until), speeds)
        s = self.start_m + np.concatenate([[0], np.cumsum((speeds[1:] + speeds[:-1]) / 2 * np.diff(times))])
        if isinstance(self.way[0], str):
            line = np.concatenate([terrain.network.lanes[name].centerline for name in self.way]) @ [1, 1j]
        else:
            line = np.array(self.way, complex)
        along = np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])
        tangent = np.interp(s + 0.3, along, line) - np.interp(s - 0.3, along, line)
        tangent = np.exp(1j * np.angle(tangent))
        aside = np.full(len(times), self.offset_m)
        for from_s, duration_s, metres in self.shifts:
            aside += metres * (1 - np.cos(np.pi * np.clip((times - from_s) / duration_s, 0, 1))) / 2
        yaw = np.arctan2(np.gradient(aside, times), np.maximum(speeds, 0.5))
        return np.interp(s, along, line) + 1j * tangent * aside, np.angle(tangent * np.exp(1j * yaw)), speeds


def through(kind, arm, turn, before_m, speed_mps, *changes):
    """A vehicle on the crossroads, its centre `before_m` short of the line."""
    exits = {"cross": 2, "left": 3, "right": 1}
    arms = ["west", "south", "east", "north"]
    way = [f"{arm}_in", f"{arm}_{turn}", f"{arms[(arms.index(arm) + exits[turn]) % 4]}_out"]
    return Mover(kind, way, ARM_M - before_m, speed_mps, changes)


def outline(spot, heading, size):
    corners = (
        spot + np.exp(1j * heading) * (np.array([1, 1, -1, -1]) * size[0] + 1j * np.array([1, -1, -1, 1]) * size[1]) / 2
    )
    return shapely.Polygon(np.column_stack([corners.real, corners.imag]))


def stage(terrain, ego, *others, goal_m=None, duration_s=20.0, **scene):
    """The judged tables. The run ends at the first overlap, by shapely; without `goal_m`, wherever the ego gets to."""
    times = np.arange(round(duration_s * 10) + 1) / 10
    movers = [ego, *others]
    spots, headings, speeds = np.array([mover.poses(terrain, times) for mover in movers]).transpose(1, 0, 2)
    headings, speeds, steps = headings.real, speeds.real, len(times)
    for step in range(len(times)):
        near = [i for i in range(1, len(movers)) if abs(spots[i, step] - spots[0, step]) < 9]
        boxes = [outline(spots[i, step], headings[i, step], SIZES[movers[i].type]) for i in [0, *near]] if near else []
        if any(boxes[0].intersects(box) for box in boxes[1:]):
            steps = step + 1
            break
    last = terrain.network.lanes[ego.way[-1]]
    if goal_m is None:
        goal_m = shapely.LineString(last.centerline).project(shapely.Point(spots[0, -1].real, spots[0, -1].imag))
    listed = [
        {"type": one.type, "length_m": SIZES[one.type][0], "width_m": SIZES[one.type][1],
         "waypoints": [{"t_s": 0, "position": (spot.real, spot.imag)}]}
        for one, spot in zip(others, spots[1:, 0], strict=True)
    ]  # fmt: skip
    batch = batch_of(
        terrain, at(f"{ego.way[0]}->{ego.start_m}", ego.speed_mps), f"{last.id}->{goal_m}", *listed, **scene
    )
    runs = rows(1, RUN)
    runs.steps, runs.contact_actor = steps, -1
    columns = [values[:, :steps].ravel() for values in (spots.real, spots.imag, headings, speeds)]
    motion = Motion(columns[0].copy(), columns[1].copy(), columns[2].astype("f4"), columns[3].astype("f4"))
    shown = np.array([lights_at(batch.scenes[0], t) for t in times[:steps]], "i4")
    traces = Traces(batch, runs, motion, Controls(np.zeros(steps, "f4"), np.zeros(steps, "f4"), shown))
    return Recorder(terrain, [], "test", VEHICLE).record(batch, traces)
