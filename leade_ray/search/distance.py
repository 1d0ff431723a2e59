"""ED, the distance between two scenarios: the mean, over all pairs of their participants, of how far apart they are."""

import math

import numpy as np

from leade_ray.arrays import Floats, Rows
from leade_ray.compiled import kernel
from leade_ray.roads.atlas import Atlas, norm, pose_at
from leade_ray.scenario.batch import ScenarioBatch

WAYPOINTS = 2  # start and destination


def places_of(atlas: Atlas, participants: int, batch: ScenarioBatch) -> Floats:
    """Scenario, participant, waypoint, (ahead, left); NaN for a participant that is not in use.

    Seen from the ego's start, so that the same encounter at another site is near. With no participants, the ego's
    own way stands in.
    """
    places = np.full((len(batch), max(1, participants), WAYPOINTS, 2), np.nan)
    _locate(atlas, batch.scenes, batch.actors, places)
    return places


def mean_distances(places: Floats, others: Floats) -> Floats:
    """Each scenario's mean ED to the others, in metres."""
    means = np.zeros(len(places))
    _add_distances(places, others, means)
    return means


def remember(memory: Floats | None, added: Floats, limit: int) -> Floats:
    """The latest `limit` rows."""
    return (added if memory is None else np.concatenate([memory, added]))[-limit:]


@kernel
def _locate(atlas: Atlas, scenes: Rows, actors: Rows, places: Floats) -> None:
    first = 0
    for i in range(len(scenes)):
        ego, count = actors[first], scenes[i].actor_count
        ego_x, ego_y, heading = pose_at(atlas, ego.start_lane, ego.start_dist_m, 0.0)
        cos, sin = math.cos(heading), math.sin(heading)
        for slot in range(max(1, count - 1)):
            actor = actors[first + min(slot + 1, count - 1)]
            x, y, _ = pose_at(atlas, actor.start_lane, actor.start_dist_m, actor.start_offset_m)
            for waypoint in range(WAYPOINTS):
                if waypoint and actor.destination_lane >= 0:
                    x, y, _ = pose_at(atlas, actor.destination_lane, actor.destination_dist_m, 0.0)
                places[i, slot, waypoint, 0] = (x - ego_x) * cos + (y - ego_y) * sin
                places[i, slot, waypoint, 1] = (y - ego_y) * cos - (x - ego_x) * sin
        first += count


@kernel
def _add_distances(places: Floats, others: Floats, means: Floats) -> None:
    for i in range(len(places)):
        for j in range(len(others)):
            total, pairs = 0.0, 0
            for a in range(places.shape[1]):
                if math.isnan(places[i, a, 0, 0]):
                    break
                for b in range(others.shape[1]):
                    if math.isnan(others[j, b, 0, 0]):
                        break
                    pairs += 1
                    for k in range(WAYPOINTS):
                        total += norm(places[i, a, k, 0] - others[j, b, k, 0], places[i, a, k, 1] - others[j, b, k, 1])
            means[i] += total / pairs / len(others)
