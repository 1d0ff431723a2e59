"""How far and for how long a written scenario's ego drives."""

import math

import numpy as np

from leade_ray.arrays import Ints, Row, Rows
from leade_ray.compiled import inner, kernel
from leade_ray.roads.atlas import NARROWEST_HALF_WIDTH_M, NOWHERE, Atlas, point_at, spacing_m
from leade_ray.roads.path import path_of
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import NONE, ScenarioBatch
from leade_ray.scenario.itinerary import Itinerary, new_itinerary, plan_itinerary, time_limit_s

LONGEST_ROUTE_M, LONGEST_RUN_S = 20_000.0, 3600.0
ROAMING_S = 60.0  # the time limit of an ego with no destination, unless it is given one


def derive_limits(terrain: Terrain, batch: ScenarioBatch) -> Ints:
    """Fills in route lengths, missing destinations, and time limits that are zero. Returns which have no route."""
    _derive_limits(terrain.atlas, new_itinerary(terrain.atlas, LONGEST_ROUTE_M), batch.scenes, batch.actors)
    return np.flatnonzero(np.isinf(batch.scenes["route_m"]))


@kernel
def _derive_limits(atlas: Atlas, itinerary: Itinerary, scenes: Rows, actors: Rows) -> None:
    first = 0
    for index in range(len(scenes)):
        scene, ego, path = scenes[index], actors[first], path_of(itinerary.paths, 0)
        start = point_at(atlas.lanes, ego.start_lane, ego.start_dist_m)
        if ego.destination_lane == NONE:
            scene.time_limit_s = scene.time_limit_s if scene.time_limit_s > 0 else ROAMING_S
            _aim_ahead(atlas, itinerary, scene, start, ego)
        goal = point_at(atlas.lanes, ego.destination_lane, ego.destination_dist_m)
        unhindered_s = plan_itinerary(atlas, itinerary, scene, start, goal, ego, LONGEST_ROUTE_M)
        scene.route_m, first = path.plan.goal_m, first + scene.actor_count
        if scene.time_limit_s == 0 and unhindered_s < math.inf:
            scene.time_limit_s = min(time_limit_s(atlas, path, scene, unhindered_s), LONGEST_RUN_S)


@inner
def _aim_ahead(atlas: Atlas, itinerary: Itinerary, scene: Row, start: int, ego: Row) -> None:
    """Takes as destination the farthest spot straight on that the time allows, and that no short cut leads to."""
    points, top_mps = atlas.points, max(ego.start_speed_mps, atlas.lanes[ego.start_lane].speed_limit_mps)
    wanted_m = min(1.2 * top_mps * scene.time_limit_s + 200.0, 0.9 * LONGEST_ROUTE_M)
    while True:
        goal, point, walked_m, goal_m = start, start, 0.0, 0.0
        while walked_m < wanted_m and points[point].onward != NOWHERE:
            walked_m += spacing_m(points, point, points[point].onward)
            point = points[point].onward
            if points[point].half_width_m >= NARROWEST_HALF_WIDTH_M:
                goal, goal_m = point, walked_m
        ego.destination_lane, ego.destination_dist_m = points[goal].lane, points[goal].dist_m
        found = plan_itinerary(atlas, itinerary, scene, start, goal, ego, LONGEST_ROUTE_M) < math.inf
        if goal_m < 10.0 or (found and abs(itinerary.paths.plans[0].goal_m - goal_m) < 0.002 * goal_m + 2.0):
            return
        wanted_m = 0.8 * min(goal_m, wanted_m)
