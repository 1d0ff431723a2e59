"""Reads an Apollo HD map. Lane ids and centre lines stay as they are, so `lane_id->dist` means the same to Apollo."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from leade_ray.arrays import Floats
from leade_ray.errors import InputError
from leade_ray.roads.apollo_file import curve_points, decode_map, name_of, points_of
from leade_ray.roads.apollo_overlaps import Overlaps
from leade_ray.roads.model import Crosswalk, Lane, Problem, Survey

DEFAULT_SPEED_LIMIT_MPS = 50 / 3.6
DEFAULT_WIDTH_M = 3.5
MAX_SPEED_LIMIT_MPS = 100.0
MAX_HALF_WIDTH_M = 25.0
MAX_LANE_M = 50_000.0
MAX_LINK_GAP_M = 2.0
SAME_POINT_M = 1e-4


class BrokenLaneError(Exception):
    """Why a lane is left out."""


def read_apollo(data: bytes, path: Path) -> Survey:
    hd_map = decode_map(data, path)
    survey = Survey({})
    records = {}
    for number, record in enumerate(hd_map.lane, 1):
        if record.HasField("type") and record.type != record.CITY_DRIVING:
            continue
        name = name_of(record.id)
        try:
            if not name or name in records:
                raise BrokenLaneError("an earlier lane has the same id" if name else "it has no id")
            survey.lanes[name], records[name] = _lane(name, record), record
        except BrokenLaneError as error:
            survey.problems.append(Problem(f"lane {name or f'number {number}'}", f"left out: {error}"))
    if not survey.lanes:
        detail = "".join(f" ({problem.element!r} is {problem.cause})" for problem in survey.problems[:1])
        raise InputError(f"{path}: not an Apollo HD map, or one with no usable driving lane{detail}")

    _link(survey, records, known={name_of(record.id) for record in hd_map.lane})
    overlaps = Overlaps(hd_map, survey)
    overlaps.mark_junction_lanes()
    overlaps.add_stop_lines()
    _add_crosswalks(survey, hd_map)
    # The format has no flag for it, but in left-hand traffic the oncoming lane is on the right.
    survey.left_hand_traffic = (
        sum(
            bool(record.right_neighbor_reverse_lane_id) - bool(record.left_neighbor_reverse_lane_id)
            for record in records.values()
        )
        > 0
    )
    return survey


def _lane(name: str, record: Any) -> Lane:
    points = curve_points(record.central_curve)
    if not len(points):
        raise BrokenLaneError("its centre line is missing, or has a coordinate that is out of range")
    steps_m = np.hypot(*(points[1:] - points[:-1]).T)
    points = points[np.concatenate([[True], steps_m > SAME_POINT_M])]
    if len(points) < 2:
        raise BrokenLaneError("its centre line is a single point")
    limit_mps = record.speed_limit if 0 < record.speed_limit <= MAX_SPEED_LIMIT_MPS else DEFAULT_SPEED_LIMIT_MPS
    lane = Lane(name, points, np.zeros(len(points)), limit_mps)
    if lane.length_m > MAX_LANE_M:
        raise BrokenLaneError(f"it is longer than {MAX_LANE_M / 1000:.0f} km")
    lane.widths_m += _half_widths_m(lane, record.left_sample, record.left_boundary)
    lane.widths_m += _half_widths_m(lane, record.right_sample, record.right_boundary)
    return lane


def _half_widths_m(lane: Lane, samples: Any, boundary: Any) -> Floats | float:
    """From the samples that Apollo itself uses, else from the drawn boundary."""
    usable = sorted((s.s, s.width) for s in samples if abs(s.s) <= MAX_LANE_M and 0 < s.width < MAX_HALF_WIDTH_M)
    if usable:
        return np.interp(lane.distances_m, *np.transpose(usable))
    edge = curve_points(boundary.curve)
    if len(edge) > 1:
        pieces = shapely.STRtree(shapely.linestrings(np.stack([edge[:-1], edge[1:]], axis=1)))
        _, gaps_m = pieces.query_nearest(shapely.points(lane.centerline), return_distance=True, all_matches=False)
        if 0 < gaps_m.max() < MAX_HALF_WIDTH_M:
            return gaps_m
    return DEFAULT_WIDTH_M / 2


def _link(survey: Survey, records: dict[str, Any], known: set[str]) -> None:
    """A link counts when either of its lanes states it."""
    lanes = survey.lanes

    def others(name: str, identifiers: Any) -> list[str]:
        names = dict.fromkeys(map(name_of, identifiers))
        for other in names:
            if other not in known:
                survey.problems.append(Problem(f"lane {name}", f"it refers to lane {other}, which is not in the map"))
        return [other for other in names if other in lanes]

    links = []
    for name, record in records.items():
        links += [(name, successor) for successor in others(name, record.successor_id)]
        links += [(predecessor, name) for predecessor in others(name, record.predecessor_id)]
        lanes[name].left = [other for other in others(name, record.left_neighbor_forward_lane_id) if other != name]
        lanes[name].right = [other for other in others(name, record.right_neighbor_forward_lane_id) if other != name]
    for first, second in dict.fromkeys(links):
        gap_m = math.dist(lanes[first].centerline[-1], lanes[second].centerline[0])
        if gap_m > MAX_LINK_GAP_M:
            cause = f"its link to lane {second} is left out: that lane starts {gap_m:.1f} m from its end"
            survey.problems.append(Problem(f"lane {first}", cause))
        else:
            lanes[first].successors.append(second)
            lanes[second].predecessors.append(first)


def _add_crosswalks(survey: Survey, hd_map: Any) -> None:
    for record in hd_map.crosswalk:
        name, outline = name_of(record.id), points_of(record.polygon)
        if len(outline) < 3:
            survey.problems.append(Problem(f"crosswalk {name}", "left out: it has no usable outline"))
        else:
            survey.crosswalks.append(Crosswalk(name, outline))
