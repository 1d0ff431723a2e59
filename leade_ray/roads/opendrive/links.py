"""Successors and predecessors. The file says which lanes are linked; their geometry decides whether, and which way."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import shapely

from leade_ray.arrays import Floats
from leade_ray.roads.model import Lane, Problem
from leade_ray.roads.opendrive.elements import Element
from leade_ray.roads.opendrive.road import Road, Section, Strip
from leade_ray.roads.polyline import apart_rad, end_heading_rad, start_heading_rad

WIDEST_GAP_M = 0.5
MENDED_ALONG_M, MENDED_ACROSS_M = 3.0, 0.75
SHARPEST_JOINT_RAD = math.radians(60)
TAPERED_M = 1.5  # a lane this narrow at its end is closing or opening, not misplaced
MOST_SKIPPED = 50  # sections in a row that are too short to be lanes


def link_lanes(roads: dict[str, Road], junctions: list[Element], lanes: dict[str, Lane]) -> list[Problem]:
    problems: list[Problem] = []
    stated: dict[str, dict[str, None]] = defaultdict(dict)  # dicts as ordered sets keep the result repeatable
    for one, other in (*_road_links(roads, problems), *_junction_links(roads, junctions, problems)):
        if one and other:
            stated[one.id][other.id] = stated[other.id][one.id] = None

    for lane in lanes.values():
        for other_id in _beyond_short_sections(lane.id, stated, lanes):
            if _meets(lane, lanes[other_id]):
                _link(lane, lanes[other_id])
    for lane in lanes.values():
        for other_id in stated[lane.id]:
            if other_id > lane.id and other_id in lanes and other_id not in lane.successors + lane.predecessors:
                problems += _mend_or_drop(lane, lanes[other_id])
    return problems + _join_loose_ends(list(lanes.values()))


def _link(lane: Lane, successor: Lane) -> None:
    lane.successors.append(successor.id)
    successor.predecessors.append(lane.id)


def _gap_m(lane: Lane, successor: Lane) -> float:
    return math.dist(lane.centerline[-1].tolist(), successor.centerline[0].tolist())


def _meets(lane: Lane, successor: Lane) -> bool:
    if _gap_m(lane, successor) > WIDEST_GAP_M or (lane is successor and lane.length_m < 10):
        return False
    if _gap_m(successor, lane) < _gap_m(lane, successor) and lane.length_m + successor.length_m < 10:
        return False  # two lanes so short that both pairs of ends are close
    return apart_rad(end_heading_rad(lane.centerline), start_heading_rad(successor.centerline)) < SHARPEST_JOINT_RAD


def _mend_or_drop(one: Lane, other: Lane) -> list[Problem]:
    lane, successor = (one, other) if _gap_m(one, other) < _gap_m(other, one) else (other, one)
    gap_m = _gap_m(lane, successor)
    like_ends_m = min(math.dist(one.centerline[end], other.centerline[end]) for end in (0, -1))
    if like_ends_m < gap_m or gap_m <= WIDEST_GAP_M:
        cause = "their directions disagree"
    elif min(lane.widths_m[-1], successor.widths_m[0]) < TAPERED_M:
        return []
    elif _close_gap(lane, successor):
        _link(lane, successor)
        return [Problem(f"lane {lane.id}", f"it ended {gap_m:.2f} m from lane {successor.id}; the gap is closed")]
    else:
        cause = f"their ends are {gap_m:.2f} m apart"
    return [Problem(f"lane {lane.id}", f"its link with lane {successor.id} is dropped: {cause}")]


def _gap(lane: Lane, successor: Lane) -> complex:
    """How far ahead (real) and to the left (imaginary) the successor starts."""
    offset = complex(*(successor.centerline[0] - lane.centerline[-1]))
    return offset * cmath.rect(1, -end_heading_rad(lane.centerline))


def _close_gap(lane: Lane, successor: Lane) -> bool:
    """Draws out or cuts back whichever of the two has no other link at that end, a junction lane for choice."""
    gap = _gap(lane, successor)
    joint_rad = apart_rad(end_heading_rad(lane.centerline), start_heading_rad(successor.centerline))
    if abs(gap.real) > MENDED_ALONG_M or abs(gap.imag) > MENDED_ACROSS_M or joint_rad > SHARPEST_JOINT_RAD:
        return False
    ends = [(lane, -1, lane.successors, successor), (successor, 0, successor.predecessors, lane)]
    for moved, end, links, fixed in sorted(ends, key=lambda choice: choice[0].junction is None):
        if not links and moved.length_m > 2 * MENDED_ALONG_M:
            _move_end(moved, end, fixed.centerline[-1 - end], overlapping=gap.real < 0, across_m=abs(gap.imag))
            return True
    return False


def _move_end(lane: Lane, end: int, target: Floats, overlapping: bool, across_m: float) -> None:
    """An overlap is cut only until the ends count as meeting, so what is left lies where the file puts it."""
    from_end_m = np.abs(lane.distances_m - lane.distances_m[end])
    cut_m = 2 * across_m
    if overlapping:
        line = shapely.linestrings(lane.centerline[:: -1 if end else 1])
        tried_m = np.arange(0.0, MENDED_ALONG_M + 1, 0.02)
        tried = shapely.get_coordinates(shapely.line_interpolate_point(line, tried_m))
        gaps_m = np.hypot(*(tried - target).T)
        if gaps_m.min() < WIDEST_GAP_M:
            first = np.argmax(gaps_m < WIDEST_GAP_M)
            cut_m, target = tried_m[first], tried[first]
        else:
            cut_m += tried_m[gaps_m.argmin()]
    keep = from_end_m > min(cut_m + 0.05, lane.length_m / 2)
    keep[end] = True
    lane.centerline, lane.widths_m = lane.centerline[keep], lane.widths_m[keep]
    lane.heights_m = None if lane.heights_m is None else lane.heights_m[keep]
    lane.centerline[end] = target
    del lane.distances_m


def _beyond_short_sections(lane_id: str, stated: dict[str, dict[str, None]], lanes: dict[str, Lane]) -> list[str]:
    found, skipped = dict(stated[lane_id]), [other for other in stated[lane_id] if other not in lanes]
    for short_id in skipped:
        for other in stated[short_id]:
            if other not in found and other != lane_id:
                found[other] = None
                if other not in lanes and len(skipped) < MOST_SKIPPED:
                    skipped.append(other)
    return [other for other in found if other in lanes]


def _join_loose_ends(lanes: list[Lane]) -> list[Problem]:
    """Links lanes that plainly continue one another where the file left one of them with no link."""
    starts = shapely.points(np.array([lane.centerline[0] for lane in lanes]))
    ends = shapely.points(np.array([lane.centerline[-1] for lane in lanes]))
    near = shapely.STRtree(starts).query(ends, "dwithin", WIDEST_GAP_M).T.tolist()
    pairs = [
        (lane, successor)
        for lane, successor in ((lanes[end], lanes[start]) for end, start in sorted(near))
        if not (lane.successors and successor.predecessors)
        and min(lane.widths_m[-1], successor.widths_m[0]) >= TAPERED_M
        and _level(lane, successor)
        and _meets(lane, successor)
    ]
    by_id = {lane.id: lane for lane in lanes}
    problems = []
    for lane, successor in sorted(pairs, key=lambda pair: _gap_m(*pair)):
        short_cut = any(successor.id in by_id[between].successors for between in lane.successors)
        if not short_cut:
            _link(lane, successor)
            problems.append(Problem(f"lane {lane.id}", f"it runs into lane {successor.id} unlinked; a link is added"))
    return problems


def _level(lane: Lane, successor: Lane) -> bool:
    return lane.heights_m is None or successor.heights_m is None or abs(lane.heights_m[-1] - successor.heights_m[0]) < 1


def _strip(section: Section, text: str | None) -> Strip | None:
    try:
        return section.strips.get(int(text or ""))
    except ValueError:
        return None


def _end_section(road: Road, contact: str | None, near: complex) -> Section:
    """The section at a stated contact point or, failing that, at the end nearer to a point."""
    if contact not in ("start", "end"):
        contact = min(("start", "end"), key=lambda end: abs(_end_point(road, end) - near))
    return road.sections[0 if contact == "start" else -1]


def _end_point(road: Road, contact: str | None) -> complex:
    if contact == "end":
        return complex(road.line.poses(np.array([road.line.length_m]))[0][0])
    return road.line.pieces[0].origin


def _road_links(roads: dict[str, Road], problems: list[Problem]) -> Iterator[tuple[Strip | None, Strip | None]]:
    for road in roads.values():
        for tag, step, own_end in (("predecessor", -1, "start"), ("successor", 1, "end")):
            beyond = None
            link = road.element.find(f"link/{tag}")
            if link is not None and link.get("elementType", "road") == "road":
                if other := roads.get(link.get("elementId")):
                    contact = link.get("contactPoint")
                    beyond = _end_section(other, contact, 0 if contact else _end_point(road, own_end))
                else:
                    problems.append(Problem(f"road {road.id}", f"its {tag}, road {link.get('elementId')}, is missing"))
            for index, section in enumerate(road.sections):
                adjoining = road.sections[index + step] if 0 <= index + step < len(road.sections) else beyond
                if adjoining:
                    for strip in section.strips.values():
                        for record in strip.element.iter(tag):
                            yield strip, _strip(adjoining, record.get("id"))


def _junction_links(
    roads: dict[str, Road], junctions: list[Element], problems: list[Problem]
) -> Iterator[tuple[Strip | None, Strip | None]]:
    for junction in junctions:
        for connection in junction.iterchildren("connection"):
            names = connection.get("incomingRoad"), connection.get("connectingRoad") or connection.get("linkedRoad")
            if missing := [name for name in names if name not in roads]:
                problems.append(Problem(f"junction {junction.get('id')}", f"its road {missing[0]} is missing"))
                continue
            incoming, onward = roads[names[0]], roads[names[1]]
            contact = connection.get("contactPoint")
            entered = _end_section(onward, contact, 0 if contact else _end_point(incoming, "end"))
            left = incoming.sections[0]
            if len(incoming.sections) > 1:
                left = _end_section(incoming, None, _end_point(onward, contact))
            for record in connection.iterchildren("laneLink"):
                yield _strip(left, record.get("from")), _strip(entered, record.get("to"))
