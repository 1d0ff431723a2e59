"""Finds roundabouts: drawn as a ring of lanes, or as one junction whose chains all go round an island."""

import math

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.roads.chains import Chain
from leade_ray.roads.grouping import components
from leade_ray.roads.model import Lane
from leade_ray.roads.polyline import end_heading_rad, start_heading_rad, turning_rad, wrapped

WIDEST_RADIUS_M = 90.0
LONGEST_STRAIGHT_M = 15.0  # the side of a city block is longer, and so breaks the circle
MOST_OVAL = 1.8  # farthest over nearest point from the centre
SMALLEST_ISLAND_M = 3.0


def find_rings(lanes: dict[str, Lane], left_hand: bool) -> list[list[str]]:
    """The lanes of each closed, roughly round loop that runs the way roundabouts do."""
    sense = -1 if left_hand else 1
    curved = {name for name, lane in lanes.items() if lane.successors and lane.predecessors and _bends(lane, sense)}
    doubtful = list(curved)
    while doubtful:  # peels away whatever is not on a loop
        lane = lanes[doubtful.pop()]
        if lane.id in curved and (curved.isdisjoint(lane.successors) or curved.isdisjoint(lane.predecessors)):
            curved.remove(lane.id)
            doubtful += lane.successors + lane.predecessors
    looped = [name for name in lanes if name in curved]
    links = [(name, other) for name in looped for other in lanes[name].successors if other in curved]
    rings = []
    for ring in components(looped, links):
        _, radii = circle_of(ring, lanes)
        if radii.max() < min(MOST_OVAL * radii.min(), WIDEST_RADIUS_M):
            rings.append(ring)
    return rings


def circle_of(ring: list[str], lanes: dict[str, Lane]) -> tuple[Floats, Floats]:
    """The centre, and each point's distance from it."""
    points = np.concatenate([lanes[name].centerline for name in ring])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    return centre, np.hypot(*(points - centre).T)


def _bends(lane: Lane, sense: int) -> bool:
    if lane.length_m < LONGEST_STRAIGHT_M:
        change = wrapped(end_heading_rad(lane.centerline) - start_heading_rad(lane.centerline))
        return sense * change > -0.2 or abs(change) > 2
    return len(lane.centerline) > 2 and sense * turning_rad(lane.centerline) > lane.length_m / WIDEST_RADIUS_M


def circles_an_island(chains: list[Chain], left_hand: bool) -> bool:
    """At a crossroads, turns across traffic cut in front of the centre. Here they go round behind it."""
    if len(chains) < 3 or max(chain.length_m for chain in chains) < 30:
        return False
    paths = [chain.points[:, 0] + 1j * chain.points[:, 1] for chain in chains]
    centre = np.mean([path[[0, -1]] for path in paths])
    sweeps = [np.angle((path[1:] - centre) * (path[:-1] - centre).conj()).sum() for path in paths]
    sweeps = [-sweep if left_hand else sweep for sweep in sweeps]
    clear = min(np.abs(path - centre).min() for path in paths) > SMALLEST_ISLAND_M
    return bool(clear and min(sweeps) > 0 and max(sweeps) > 1.1 * math.pi)
