"""Speeds along a course, within the limits of grip and of the road, and the timed track that follows from them."""

from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Floats, Rows
from leade_ray.formats.reports.record import Move, Party
from leade_ray.reconstruction.contacts import POSE
from leade_ray.reconstruction.courses import SPACING_M, Course
from leade_ray.scenario.requirement import ActorType

ACCEL_MPS2, BRAKING_MPS2, SIDEWAYS_MPS2 = 2.2, 3.5, 4.0
SLOWEST_MPS = 0.3
STOOD_S, STANDS_ON_S = 1.0, 3.5  # a stopped party, before the crash and after its time
OWN_PACE_MPS = {ActorType.PEDESTRIAN: 2.2, ActorType.BICYCLE: 6.5}


class Track(NamedTuple):
    """Times count from the crash. The track goes on past it, as the party would if it met nobody."""

    course: Course
    t_s: Floats
    s_m: Floats
    lead_s: float  # how long before the crash it can start; infinite if it starts by standing

    def along_m(self, t_s: Any) -> Any:
        return np.interp(t_s, self.t_s, self.s_m)

    def poses(self, t_s: Floats) -> tuple[Any, Floats]:
        s_m, course = self.along_m(t_s), self.course
        return np.interp(s_m, course.s_m, course.spots), np.interp(s_m, course.s_m, course.headings_rad)

    def speed_mps(self, t_s: Any) -> Any:
        return (self.along_m(t_s + 0.05) - self.along_m(t_s - 0.05)) / 0.1


def as_poses(spots: Any, headings_rad: Any) -> Rows:
    poses = np.empty(spots.shape, POSE)
    poses["x_m"], poses["y_m"], poses["cos"], poses["sin"] = (
        spots.real,
        spots.imag,
        np.cos(headings_rad),
        np.sin(headings_rad),
    )
    return poses.view(np.recarray)


def starts_at_rest(party: Party) -> bool:
    return Move.STOP in party.moves[:-1] and not party.is_still


def _starts_off_road(party: Party) -> bool:
    return party.type.value == ActorType.PEDESTRIAN or party.starts_off_road


def free_speeds(course: Course, party: Party, cruise_mps: float) -> Floats:
    """The fastest that the party goes at each spot, leaving aside any braking for the crash."""
    bends = np.abs(np.gradient(np.unwrap(np.angle(np.gradient(course.spots))))) / SPACING_M
    squares = np.minimum(cruise_mps**2, SIDEWAYS_MPS2 / np.maximum(np.convolve(bends, np.ones(7) / 7, "same"), 1e-6))
    squares[-1] = 0.0
    if _starts_off_road(party):
        squares[0] = 0.0
    if starts_at_rest(party):
        squares[: int(course.wait_m / SPACING_M) + 1] = 0.0
    return _reachable(squares)


def impact_speeds(speeds_mps: Floats, party: Party) -> Floats:
    return speeds_mps * (0.0 if party.is_still else 0.45 if party.moves[-1] == Move.BRAKE else 1.0)


def _reachable(squares: Floats) -> Floats:
    """The greatest speeds under these squared bounds that need no more than ordinary acceleration and braking."""
    s_m = np.arange(len(squares)) * SPACING_M
    squares = np.minimum.accumulate(squares - 2 * ACCEL_MPS2 * s_m) + 2 * ACCEL_MPS2 * s_m
    squares = np.minimum.accumulate((squares + 2 * BRAKING_MPS2 * s_m)[::-1])[::-1] - 2 * BRAKING_MPS2 * s_m
    return np.sqrt(np.maximum(squares, 0.0))


def timed(course: Course, party: Party, speeds_mps: Floats, crash_m: float, pace: float = 1.0) -> Track:
    """The track that reaches `crash_m` at time zero, at a share `pace` of the speeds until then."""
    if party.moves == [Move.PARKED] or (
        party.is_still and party.type.value in (ActorType.OBSTACLE, ActorType.PEDESTRIAN)
    ):
        return Track(course, np.zeros(1), np.full(1, crash_m), np.inf)
    s_m, at = course.s_m, int(crash_m / SPACING_M)
    speeds_mps = np.where(s_m < crash_m + 2, pace * speeds_mps, speeds_mps)
    speeds_mps[at] = impact_speeds(speeds_mps, party)[at]
    speeds_mps = _reachable(speeds_mps**2)
    if party.is_still:
        s_m = s_m + (crash_m - s_m[at])
    first = at if party.moves == [Move.STOP] else int(course.wait_m / SPACING_M) if starts_at_rest(party) else 0
    s_m, speeds_mps = s_m[first:], speeds_mps[first:]
    t_s = np.concatenate([[0.0], np.cumsum(2 * SPACING_M / np.maximum(speeds_mps[1:] + speeds_mps[:-1], SLOWEST_MPS))])
    t_s -= np.interp(crash_m, s_m, t_s)
    if party.is_still:
        kept = at - first
        t_s = np.concatenate([t_s[: kept + 1] - STOOD_S, t_s[kept:] + STANDS_ON_S])
        s_m = np.concatenate([s_m[: kept + 1], s_m[kept:]])
    stands_first = first > 0 or _starts_off_road(party)
    return Track(course, t_s, s_m, np.inf if stands_first else float(-t_s[0]))
