"""From a road user's states to its motion in time. Between two states its acceleration is constant."""

import cmath
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.formats.avunit.places import Line, Places
from leade_ray.formats.avunit.values import Agent, LanePoint, State
from leade_ray.scenario.trace import STEPS_PER_S

DRIVING_MPS, WALKING_MPS = 6.0, 1.4  # where no state gives a speed
STOPPING_MPS2 = 3.0


class _Stretch(NamedTuple):
    line: Line
    speeds_mps: Floats  # at each point of the line
    headings_rad: Floats


def waypoints_of(
    agent: Agent, places: Places, longest_s: float, recorded_mps: Sequence[float] = ()
) -> list[dict[str, Any]]:
    """`recorded_mps` are shown in place of an export's speeds, which were bent to keep its times."""
    stretches = _stretches(agent, places, longest_s)
    if not stretches:
        spot = places.spot(agent.start.position)
        return [{"t_s": 0, "position": (spot.real, spot.imag), "heading_rad": places.heading_rad(agent.start)}]
    line, speeds_mps, headings_rad = (np.concatenate(column) for column in zip(*stretches, strict=True))
    means_mps = np.maximum(speeds_mps[:-1] + speeds_mps[1:], 1e-9) / 2
    times_s = np.concatenate([[0], np.cumsum(np.abs(np.diff(line)) / means_mps)])
    t_s = np.arange(np.ceil(min(times_s[-1], longest_s) * STEPS_PER_S - 1e-3) + 1) / STEPS_PER_S
    at = np.clip(times_s.searchsorted(t_s, side="right") - 1, 0, len(line) - 2)
    elapsed = ((t_s - times_s[at]) / np.maximum(np.diff(times_s)[at], 1e-12)).clip(0, 1)
    speed_mps = speeds_mps[at] + elapsed * np.diff(speeds_mps)[at]
    covered = elapsed * (speeds_mps[at] + speed_mps) / 2 / means_mps[at]
    spots = line[at] + covered * np.diff(line)[at]
    heading_rad = headings_rad[at] + covered * np.diff(np.unwrap(headings_rad))[at]
    if len(line) == 2 * len(recorded_mps) - 2:  # else it has been edited
        shown_mps = np.repeat(recorded_mps, 2)[1:-1]
        speed_mps = shown_mps[at] + elapsed * np.diff(shown_mps)[at]
        t_s, spots, heading_rad, speed_mps = _with_jerk(t_s, spots, heading_rad, speed_mps)
    return [
        {"t_s": t, "position": (spot.real, spot.imag), "heading_rad": heading, "speed_mps": speed}
        for t, spot, heading, speed in zip(*(one.tolist() for one in (t_s, spots, heading_rad, speed_mps)), strict=True)
    ]


def _with_jerk(t_s: Floats, spots: Line, heading_rad: Floats, speed_mps: Floats) -> tuple[Any, ...]:
    """As braking builds up, a driver sees more than a step's mean. A waypoint just before the step shows it that."""
    means = np.diff(speed_mps) * STEPS_PER_S
    before, now, after = means[:-2], means[1:-1], means[2:]
    seen = np.median([now, after, 2 * now - before], axis=0)
    steps = np.flatnonzero((np.abs(seen - now) > 0.3) & (speed_mps[2:-1] > 0.1))
    at, lead_s = steps + 2, 1e-3
    extra = t_s[at] - lead_s, spots[at], heading_rad[at], speed_mps[at] - lead_s * seen[steps]
    return tuple(
        np.insert(*column) for column in zip((t_s, spots, heading_rad, speed_mps), [at] * 4, extra, strict=True)
    )


def _stretches(agent: Agent, places: Places, longest_s: float) -> list[_Stretch]:
    is_walker, motion = agent.kind == "pedestrian", agent.motion
    between = motion.states if motion and not motion.is_uniform else ()
    states = [agent.start, *between, *([agent.target] if agent.target else [])]
    given = [state.speed_mps for state in states]
    if motion and motion.is_uniform and motion.states[0].speed_mps is not None:
        given[0] = motion.states[0].speed_mps
    usual_mps = (WALKING_MPS if is_walker else DRIVING_MPS) if motion or agent.target else 0.0
    speeds = [next((speed for speed in given if speed is not None), usual_mps)]
    for speed in given[1:]:
        speeds.append(speeds[-1] if speed is None else speed)
    if len(states) == 1:
        if not (reach_m := speeds[0] * longest_s):
            return []
        spot, stride = places.spot(agent.start.position), cmath.rect(reach_m, places.heading_rad(agent.start))
        line = np.array([spot, spot + stride]) if is_walker else places.ahead(agent.start, reach_m)
        stretches = [_stretch(line, speeds[0], speeds[0])] if len(line) > 1 else []
    else:
        stretches = []
        for (start, end), (start_mps, end_mps) in zip(pairwise(states), pairwise(speeds), strict=True):
            line, headings = _way(start, end, places, is_walker)
            if line[0] == line[-1]:
                continue
            if not start_mps + end_mps:
                break
            stretches.append(_stretch(line, start_mps, end_mps, headings))
    has_last_speed = len(states) > 1 and given[-1] is not None and (agent.target is None or agent.target.speed_mps)
    return stretches if is_walker or has_last_speed or not stretches else _stopping(stretches)


def _way(start: State, end: State, places: Places, is_walker: bool) -> tuple[Line, list[float] | None]:
    """Headings count only on a straight line, and only if both ends have one."""
    if isinstance(start.position, LanePoint) and isinstance(end.position, LanePoint) and not is_walker:
        line = places.way(start.position, end.position)
        if line is not None:
            return line, None
    headings = [places.heading_rad(state) for state in (start, end)] if start.heading and end.heading else None
    return np.array([places.spot(start.position), places.spot(end.position)]), headings


def _stretch(line: Line, start_mps: float, end_mps: float, headings: list[float] | None = None) -> _Stretch:
    along_m = np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])
    speeds_mps = np.sqrt(np.interp(along_m, [0, along_m[-1]], [start_mps**2, end_mps**2]))
    return _Stretch(line, speeds_mps, np.angle(np.gradient(line)) if headings is None else np.array(headings))


def _stopping(stretches: list[_Stretch]) -> list[_Stretch]:
    """A vehicle brakes for the end of its way, since a dead stop would blame the ego for the crash that follows."""
    line, speeds_mps, headings_rad = (np.concatenate(column) for column in zip(*stretches, strict=True))
    left_m = np.concatenate([np.cumsum(np.abs(np.diff(line))[::-1])[::-1], [0]])
    braking_m = speeds_mps[-1] ** 2 / (2 * STOPPING_MPS2)
    if 0 < (at := int((left_m > braking_m).sum())) < len(line):
        share = (left_m[at - 1] - braking_m) / (left_m[at - 1] - left_m[at])
        line, speeds_mps, headings_rad, left_m = (
            np.insert(column, at, column[at - 1] + share * (column[at] - column[at - 1]))
            for column in (line, speeds_mps, np.unwrap(headings_rad), left_m)
        )
    decel_mps2 = max(STOPPING_MPS2, speeds_mps[0] ** 2 / (2 * left_m[0]))
    return [_Stretch(line, np.minimum(speeds_mps, np.sqrt(2 * decel_mps2 * left_m.clip(0))), headings_rad)]
