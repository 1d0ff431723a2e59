"""Oriented boxes: gaps, contact between two steps, time to collision and lines of sight."""

import math
from typing import NamedTuple

from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import norm

NO_CONTACT = -1.0


class Box(NamedTuple):
    x_m: float
    y_m: float
    cos: float
    sin: float
    half_length_m: float
    half_width_m: float


@inlined
def radius_m(box: Box) -> float:
    return norm(box.half_length_m, box.half_width_m)


@inlined
def to_local(box: Box, x_m: float, y_m: float) -> tuple[float, float]:
    """How far a spot lies ahead of a box's centre, and to its left."""
    dx, dy = x_m - box.x_m, y_m - box.y_m
    return dx * box.cos + dy * box.sin, dy * box.cos - dx * box.sin


@inlined
def reach_m(box: Box, cos: float, sin: float) -> float:
    """How far a box extends from its centre in a direction."""
    along, across = box.cos * cos + box.sin * sin, box.cos * sin - box.sin * cos
    return box.half_length_m * abs(along) + box.half_width_m * abs(across)


@inlined
def corner(box: Box, index: int) -> tuple[float, float]:
    along = box.half_length_m if index & 1 else -box.half_length_m
    aside = box.half_width_m if index & 2 else -box.half_width_m
    return box.x_m + along * box.cos - aside * box.sin, box.y_m + along * box.sin + aside * box.cos


@inner
def separation_m(a: Box, b: Box) -> float:
    """The widest gap along any of the four edge directions: at most the true gap, and negative on overlap."""
    widest = -math.inf
    for one, other in ((a, b), (b, a)):
        along, aside = to_local(one, other.x_m, other.y_m)
        widest = max(widest, abs(along) - one.half_length_m - reach_m(other, one.cos, one.sin))
        widest = max(widest, abs(aside) - one.half_width_m - reach_m(other, -one.sin, one.cos))
    return widest


@inner
def gap_m(a: Box, b: Box) -> float:
    if separation_m(a, b) <= 0:
        return 0.0
    least_sq = math.inf
    for one, other in ((a, b), (b, a)):
        for index in range(4):
            x, y = corner(other, index)
            along, aside = to_local(one, x, y)
            dx, dy = max(abs(along) - one.half_length_m, 0.0), max(abs(aside) - one.half_width_m, 0.0)
            least_sq = min(least_sq, dx * dx + dy * dy)
    return math.sqrt(least_sq)


@inner
def between(start: Box, end: Box, share: float) -> Box:
    cos, sin = start.cos + share * (end.cos - start.cos), start.sin + share * (end.sin - start.sin)
    size = norm(cos, sin)
    cos, sin = (cos / size, sin / size) if size > 1e-6 else (end.cos, end.sin)
    x, y = start.x_m + share * (end.x_m - start.x_m), start.y_m + share * (end.y_m - start.y_m)
    return Box(x, y, cos, sin, start.half_length_m, start.half_width_m)


@inner
def first_contact(a0: Box, a1: Box, b0: Box, b1: Box) -> float:
    """The share of a step after which two moving boxes first touch, or NO_CONTACT.

    Each advance is as long as the gap allows at the fastest that any two of their points can close.
    """
    closing = norm(a1.x_m - a0.x_m - b1.x_m + b0.x_m, a1.y_m - a0.y_m - b1.y_m + b0.y_m) + 1e-9
    closing += 2 * radius_m(a0) * norm(a1.cos - a0.cos, a1.sin - a0.sin)
    closing += 2 * radius_m(b0) * norm(b1.cos - b0.cos, b1.sin - b0.sin)
    share, gap = 0.0, separation_m(a0, b0)
    while gap > 0:
        if share == 1.0 or share + gap / closing > 1.0:
            return NO_CONTACT
        share = min(1.0, share + max(gap, 0.005) / closing)
        gap = separation_m(between(a0, a1, share), between(b0, b1, share))
    return share


@inner
def time_to_collision_s(a: Box, b: Box, vx_mps: float, vy_mps: float) -> float:
    """When `b`, moving at a fixed velocity relative to `a`, first touches it; infinite if it never does."""
    enters, leaves = 0.0, math.inf
    for cos, sin in ((a.cos, a.sin), (-a.sin, a.cos), (b.cos, b.sin), (-b.sin, b.cos)):
        apart, rate = (b.x_m - a.x_m) * cos + (b.y_m - a.y_m) * sin, vx_mps * cos + vy_mps * sin
        reach = reach_m(a, cos, sin) + reach_m(b, cos, sin)
        if abs(rate) > 1e-9:
            first, second = (-reach - apart) / rate, (reach - apart) / rate
            enters, leaves = max(enters, min(first, second)), min(leaves, max(first, second))
        elif abs(apart) > reach:
            return math.inf
    return enters if enters <= leaves else math.inf


@inlined
def blocks(box: Box, x0_m: float, y0_m: float, x1_m: float, y1_m: float) -> bool:
    """Whether a box lies across the segment between two spots."""
    x0, y0 = to_local(box, x0_m, y0_m)
    x1, y1 = to_local(box, x1_m, y1_m)
    length, width = box.half_length_m, box.half_width_m
    if min(x0, x1) > length or max(x0, x1) < -length or min(y0, y1) > width or max(y0, y1) < -width:
        return False
    return abs(x0 * y1 - x1 * y0) <= length * abs(y1 - y0) + width * abs(x1 - x0)
