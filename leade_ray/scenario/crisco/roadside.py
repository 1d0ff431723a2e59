"""What walks or is parked. Both are set inside the accident-prone section."""

from typing import Any

import numpy as np

from leade_ray.roads.atlas import NOWHERE, beside, kerb_m
from leade_ray.scenario.crisco.solving import Problem
from leade_ray.scenario.crisco.vehicles import arm_passages, lane_side
from leade_ray.scenario.crisco.ways import Setting, Unfit, Way
from leade_ray.scenario.placing.vehicles import oncoming_of
from leade_ray.scenario.requirement import AHEAD, ARMS, WALKS, AbstractParticipant, ActorType, Behaviour, Position

WALKING_MPS, ALONG_M = (0.5, 3.0), 15.0


def script_roadside(
    setting: Setting, wanted: AbstractParticipant, length_m: float, count: int
) -> tuple[list[Any], float]:
    """`count` tracks, and the heading of one that never moves."""
    way, s_m, side = _spot(setting, wanted, length_m)
    points, index = setting.ways.atlas.points, way.index_at(s_m)
    if setting.ways.atlas.lanes[points[index].lane].in_junction:
        raise Unfit
    on_foot, heading_rad = wanted.type == ActorType.PEDESTRIAN, points[index].heading_rad
    if side and not on_foot and wanted.type != ActorType.OBSTACLE and beside(points, index, side) != NOWHERE:
        way, side = setting.ways.through(beside(points, index, side)), 0
        s_m = way.nearest_m(setting.way.at(s_m))
    left_m = kerb_m(points, index, side) + side * 0.7 if side else 0.0
    corners = [way.at(s_m, left_m)]
    for step in (step for step in wanted.behaviours if step in WALKS):
        if step == Behaviour.WALK_ACROSS:
            side = -side or 1
            left_m = kerb_m(points, index, side) + side * 0.7
        else:
            s_m += -ALONG_M if way.junction_m and s_m < way.junction_m[0] < s_m + ALONG_M else ALONG_M
        corners.append(way.at(s_m, left_m))
    if len(corners) == 1:
        return [(np.full(len(setting.times_s), corners[0]), np.zeros(len(setting.times_s)))] * count, heading_rad
    return _walks(setting, wanted, np.array(corners), count), heading_rad


def _spot(setting: Setting, wanted: AbstractParticipant, length_m: float) -> tuple[Way, float, int]:
    """A way, how far along it, and at which kerb; 0 is in the lane."""
    random, on_foot = setting.random, wanted.type == ActorType.PEDESTRIAN
    if wanted.position in ARMS or (wanted.position == Position.OPPOSITE and setting.passage is not None):
        passage = setting.choose(arm_passages(setting, wanted.position))
        back_m = random.uniform(1.0, 6.0) + length_m / 2
        return setting.ways.through(passage.entry, passage), -back_m, setting.choose((1, -1)) if on_foot else 0
    lengths_m = (length_m + setting.length_m) / 2
    is_ahead = wanted.position in AHEAD or wanted.position == Position.OPPOSITE
    if wanted.gap_m or not is_ahead:
        s_m = (random.uniform(*(wanted.gap_m or (2.0, 15.0))) + lengths_m) * (1 if is_ahead else -1)
    else:
        s_m = random.uniform(*setting.section_m)
    if not setting.way.s_m[0] < s_m < setting.way.s_m[-1]:
        raise Unfit
    if wanted.position != Position.OPPOSITE:
        return setting.way, s_m, lane_side(wanted.position)
    if on_foot:
        return setting.way, s_m, -1 if setting.ways.left_hand_traffic else 1
    oncoming = oncoming_of(setting.ways.atlas.points, setting.way.index_at(s_m))
    if oncoming == NOWHERE:
        raise Unfit
    return setting.ways.through(oncoming), 0.0, 0


def _walks(setting: Setting, wanted: AbstractParticipant, corners: Any, count: int) -> list[Any]:
    """It is at least half-way along its last leg while the ego is in the section."""
    corners_m = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(corners)))])
    slowest_mps, fastest_mps = (max(speed, 0.1) for speed in wanted.speed_mps or WALKING_MPS)
    problem = Problem()
    wait_s, s_per_m, there_s = unknowns = problem.unknowns("x", 3)
    problem.between(s_per_m, 1 / fastest_mps, 1 / slowest_mps)
    problem.between(wait_s, *(wanted.start_s or (0.0, setting.times_s[-1])))
    problem.between(there_s, *(end_m / setting.speed_mps for end_m in setting.section_m))
    problem.between(there_s - wait_s, corners_m[-2:].mean() * s_per_m, corners_m[-1] * s_per_m)
    tracks = []
    for wait, pace, _ in problem.sample(unknowns, (0, 1), count, setting.random):
        walked_m = (setting.times_s - wait) / pace
        tracks.append((np.interp(walked_m, corners_m, corners), ((walked_m > 0) & (walked_m < corners_m[-1])) / pace))
    if not tracks:
        raise Unfit
    return tracks
