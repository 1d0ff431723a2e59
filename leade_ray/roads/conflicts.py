"""Where cars on two chains would touch."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from leade_ray.arrays import Floats, Ints
from leade_ray.roads.chains import CORRIDOR_M, HEADROOM_M, Chain
from leade_ray.roads.polyline import linestrings

STEP_M = 0.75
CAR_WIDTH_M = 2.1
PARALLEL_COSINE = math.cos(math.radians(25))
SAMPLES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Overlap:
    """The stretches of two chains, by index, that lie within a corridor's width of each other."""

    one: int
    other: int
    from_m: float
    to_m: float
    other_from_m: float
    other_to_m: float
    merges: bool


def find_overlaps(chains: list[Chain]) -> list[Overlap]:
    lines = linestrings([chain.points for chain in chains])
    near = shapely.STRtree(lines).query(lines, "dwithin", CORRIDOR_M) if chains else np.empty((2, 0), int)
    pairs = sorted((a, b) for a, b in near.T.tolist() if a < b and _independent(chains[a], chains[b]))
    if not pairs:
        return []
    samples = {index: _samples(chains[index]) for index in {index for pair in pairs for index in pair}}
    overlaps = []
    for one, other in pairs:
        if stretches := _touching(chains[one], chains[other], samples[one], samples[other]):
            overlaps.append(Overlap(one, other, *stretches, _merge(chains[one], chains[other])))
    return overlaps


def _merge(one: Chain, other: Chain) -> bool:
    return any(name in other.exits for name in one.exits)


def _independent(one: Chain, other: Chain) -> bool:
    """Cars that leave one lane, or drive one chain after the other, follow each other instead of giving way."""
    return not (
        any(name in other.approaches for name in one.approaches)
        or other.lanes[0].id in one.exits
        or one.lanes[0].id in other.exits
    )


@dataclass
class Samples:
    dist_m: Floats
    points: np.ndarray  # complex
    tangents: np.ndarray
    heights_m: Floats  # NaN where unknown


def _samples(chain: Chain) -> Samples:
    corners = chain.points[:, 0] + 1j * chain.points[:, 1]
    along = np.concatenate([[0.0], np.abs(corners[1:] - corners[:-1]).cumsum()])
    count = int(along[-1] / STEP_M) + 1
    share = np.arange(count + 1) / count
    points = np.interp(share * along[-1], along, corners)
    steps = points[1:] - points[:-1]
    known = [lane.heights_m for lane in chain.lanes if lane.heights_m is not None]
    heights = np.full(count + 1, np.nan)
    if len(known) == len(chain.lanes):
        heights = np.interp(share * along[-1], along, np.concatenate([known[0], *(part[1:] for part in known[1:])]))
    return Samples(share * chain.length_m, points, np.exp(1j * np.angle(np.append(steps, steps[-1]))), heights)


def _close_pairs(a: Samples, b: Samples) -> tuple[Ints, Ints]:
    if len(a.points) * len(b.points) <= SAMPLES_AT_ONCE:
        rows, columns = (np.abs(a.points[:, None] - b.points) < CORRIDOR_M).nonzero()
    else:
        tree = shapely.STRtree(shapely.points(b.points.real, b.points.imag))
        rows, columns = tree.query(shapely.points(a.points.real, a.points.imag), "dwithin", CORRIDOR_M)
    level = ~(np.abs(a.heights_m[rows] - b.heights_m[columns]) > HEADROOM_M)
    return rows[level], columns[level]


def _touching(one: Chain, other: Chain, a: Samples, b: Samples) -> tuple[float, float, float, float] | None:
    rows, columns = _close_pairs(a, b)
    if not len(rows):
        return None
    # One sample more on either side, since the corridors meet somewhere between two samples.
    from_m, to_m = a.dist_m[max(rows.min() - 1, 0)], a.dist_m[min(rows.max() + 1, len(a.dist_m) - 1)]
    other_from_m, other_to_m = b.dist_m[max(columns.min() - 1, 0)], b.dist_m[min(columns.max() + 1, len(b.dist_m) - 1)]
    if not _merge(one, other):
        cosines = (a.tangents[rows] * b.tangents[columns].conj()).real
        if cosines.min() > PARALLEL_COSINE:
            reach_m = CORRIDOR_M + 2 * STEP_M
            end_to_end = (from_m > one.length_m - reach_m and other_to_m < reach_m) or (
                other_from_m > other.length_m - reach_m and to_m < reach_m
            )
            if end_to_end or _neighbours(one, other) or math.dist(one.points[0], other.points[0]) < 0.5:
                return None
        if np.abs(cosines).min() > PARALLEL_COSINE and np.abs(a.points[rows] - b.points[columns]).min() > CAR_WIDTH_M:
            return None  # side by side in narrow lanes
    return float(from_m), float(to_m), float(other_from_m), float(other_to_m)


def _neighbours(one: Chain, other: Chain) -> bool:
    beside = {name for lane in one.lanes for name in lane.left + lane.right}
    return any(lane.id in beside for lane in other.lanes)
