import math

import numpy as np
import pytest
import shapely
from scipy.sparse import dok_array
from scipy.sparse.csgraph import dijkstra

from leade_ray.data import TOWN
from leade_ray.roads.atlas import LEFT, RIGHT, kerb_m, point_at, pose_at
from leade_ray.roads.load import load_map
from leade_ray.roads.locate import locate, off_road_m
from leade_ray.roads.routing import CHANGE_PENALTY_M, U_TURN_PENALTY_M, find_route, new_router
from leade_ray.roads.terrain import Terrain
from tests.worlds import lane, straight, terrain_of


@pytest.fixture(scope="module")
def town():
    return Terrain(load_map(TOWN))


def test_routes_without_lane_changes_are_as_short_as_scipys():
    network = load_map(TOWN)
    for each in network.lanes.values():
        each.left, each.right = [], []
    terrain = Terrain(network)
    u_turns = {movement.lanes[0] for movement in network.movements if movement.turn == "u_turn"}
    graph = dok_array((len(network.lanes),) * 2)
    for each in network.lanes.values():
        for to in each.successors:
            graph[terrain.lane_index[each.id], terrain.lane_index[to]] = each.length_m + U_TURN_PENALTY_M * (
                to in u_turns
            )
    costs, first, router = dijkstra(graph.tocsr()), terrain.atlas.lanes.first_point, new_router(terrain.atlas)
    for a, b in np.random.default_rng(0).integers(len(first), size=(25, 2)):
        assert find_route(terrain.atlas, router, first[a], first[b], math.inf)[1] == pytest.approx(costs[a, b], abs=0.6)


def test_a_lane_change_needs_room():
    terrain = straight()
    atlas, router = terrain.atlas, new_router(terrain.atlas)

    def cost(to_m):
        start, goal = (point_at(atlas.lanes, terrain.lane_index[n], s) for n, s in (("right", 100), ("left", to_m)))
        return find_route(atlas, router, start, goal, math.inf)[1]

    assert (cost(160), cost(105)) == (60 + CHANGE_PENALTY_M, math.inf)


def test_lane_positions_lie_on_the_centre_line_and_are_found_again(town):
    random = np.random.default_rng(1)
    for index in random.integers(len(town.lane_ids), size=60):
        lane = town.network.lanes[town.lane_ids[index]]
        dist_m = random.uniform(0, lane.length_m)
        x, y, heading = pose_at(town.atlas, index, dist_m, 0.0)
        assert shapely.LineString(lane.centerline).interpolate(dist_m).distance(shapely.Point(x, y)) < 0.05
        found = town.atlas.points[locate(town.atlas, x, y, math.cos(heading), math.sin(heading), 0.7)]
        assert math.hypot(found.x_m - x, found.y_m - y) < 0.8


def test_the_road_ends_at_its_kerbs():
    atlas = straight().atlas
    assert (kerb_m(atlas.points, 100, LEFT), kerb_m(atlas.points, 100, RIGHT)) == (8.75, -1.75)
    assert [off_road_m(atlas, 100.0, y) for y in (-2.75, 0.0, 8.0, 40.0)] == [1.0, 0.0, 0.0, math.inf]


def test_a_very_wide_lane_is_paved_to_its_edges():
    wide = lane("wide", [0, 200])
    wide.widths_m[:] = 28.0
    atlas = terrain_of([wide]).atlas
    assert [off_road_m(atlas, 100.0, y) for y in (-13.0, 9.0, 15.0)] == [0.0, 0.0, 1.0]
