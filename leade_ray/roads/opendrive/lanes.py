"""Turns closely sampled strips into lanes that keep only the points they need."""

import numpy as np
import shapely

from leade_ray.arrays import Floats, Ints
from leade_ray.roads.model import Lane
from leade_ray.roads.opendrive.road import Road

CENTERLINE_TOLERANCE_M = 0.012
WIDTH_TOLERANCE_M = 0.04
HEIGHT_TOLERANCE_M = 0.5


def make_lanes(roads: list[Road]) -> dict[str, Lane]:
    """Lanes with their neighbours. Links come later, and so do speed limits, which are NaN until then."""
    owned = [
        (road, strip)
        for road in roads
        for section in road.sections
        for strip in section.strips.values()
        if strip.drivable
    ]
    if not owned:
        return {}
    points = np.concatenate([strip.points for _, strip in owned])
    widths = np.concatenate([strip.widths_m for _, strip in owned])
    heights = np.concatenate([strip.heights_m for _, strip in owned])
    s = np.concatenate([strip.s for _, strip in owned])
    counts = np.array([len(strip.s) for _, strip in owned])
    owners, ends = np.repeat(np.arange(len(owned)), counts), counts.cumsum()

    keep = np.zeros(len(s), bool)
    keep[ends - 1] = keep[ends - counts] = True
    keep[_needed(points.real, points.imag, owners, CENTERLINE_TOLERANCE_M)] = True
    for values, tolerance in ((widths, WIDTH_TOLERANCE_M), (heights, HEIGHT_TOLERANCE_M)):
        spread = np.maximum.reduceat(values, ends - counts) - np.minimum.reduceat(values, ends - counts)
        varied = np.flatnonzero((spread > tolerance)[owners])
        if len(varied):
            renumbered = (np.cumsum(spread > tolerance) - 1)[owners[varied]]
            keep[varied[_needed(s[varied], values[varied], renumbered, tolerance)]] = True

    xy, widths, heights = np.column_stack([points.real[keep], points.imag[keep]]), widths[keep], heights[keep]
    lanes, first = {}, 0
    for (road, strip), last in zip(owned, keep.cumsum()[ends - 1].tolist(), strict=True):
        centerline, lane_widths, lane_heights = (
            values[first:last][:: 1 if strip.forward else -1].copy() for values in (xy, widths, heights)
        )
        lanes[strip.id] = Lane(
            strip.id, centerline, lane_widths, np.nan, junction=road.junction, heights_m=lane_heights
        )
        first = last

    for road in roads:
        for section in road.sections:
            for pair in section.side_by_side:
                left, right = pair if pair[0].forward else pair[::-1]
                lanes[left.id].right.append(right.id)
                lanes[right.id].left.append(left.id)
    return lanes


def _needed(x: Floats, y: Floats, owners: Ints, tolerance: float) -> Ints:
    """The indices that Douglas-Peucker keeps, for many lines at once. They ride through it as z."""
    lines = shapely.linestrings(np.column_stack([x, y, np.arange(len(x))]), indices=owners)
    simple = shapely.simplify(lines, tolerance, preserve_topology=False)
    return shapely.get_coordinates(simple, include_z=True)[:, 2].astype(np.intp)
