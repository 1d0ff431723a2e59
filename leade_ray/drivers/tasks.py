"""What a driver is told as a scenario begins."""

from itertools import groupby

import numpy as np
import xxhash

from leade_ray.arrays import Rows, offsets
from leade_ray.drivers.api import Destination, Ego, Environment, Route, Task
from leade_ray.roads.model import Lane
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.sim.world import World

SEEDING_SCENE = ("rain", "fog", "snow", "hour", "signal_offset_s")
SEEDING_ACTOR = ("type", "start_lane", "start_dist_m", "start_speed_mps")
MOST_SKIPPED_LANES = 4


class Tasks:
    """The tasks of one batch. Records are read through plain views, since a recarray takes microseconds to index."""

    def __init__(self, terrain: Terrain, vehicle: Vehicle, batch: ScenarioBatch, world: World) -> None:
        self._terrain, self._vehicle = terrain, vehicle
        scenes, actors = np.asarray(batch.scenes), np.asarray(batch.actors)
        self._first_actor = offsets(scenes["actor_count"]).tolist()
        self._scenes = scenes[["rain", "fog", "snow", "hour", "time_limit_s"]].tolist()
        self._goals = actors[["destination_lane", "destination_dist_m"]][self._first_actor[:-1]].tolist()
        self._scene_content, self._actor_content = _plain(scenes, SEEDING_SCENE), _plain(actors, SEEDING_ACTOR)
        self._state = np.asarray(world.states)[["grip_mps2", "goal_x_m", "goal_y_m"]]
        self._plan = np.asarray(world.paths.plans)[["count", "goal_m"]]
        self._knots = np.asarray(world.paths.knots)[0]
        self._lane_of_point = np.asarray(terrain.atlas.points)["lane"]

    def task(self, index: int, start: Ego) -> Task:
        """For the scenario that the world has just been reset to."""
        rain, fog, snow, hour, time_limit_s = self._scenes[index]
        (grip_mps2, x_m, y_m), (lane, dist_m) = self._state.item(0), self._goals[index]
        route = self._route()
        destination = Destination(x_m, y_m, route.heading_at(route.length_m), self._terrain.lane_ids[lane], dist_m)
        actors = self._actor_content[self._first_actor[index] : self._first_actor[index + 1]]
        seed = xxhash.xxh32_intdigest(self._scene_content[index].tobytes() + actors.tobytes())
        environment = Environment(rain, fog, snow, hour, grip_mps2)
        return Task(self._vehicle, start, destination, route, self._terrain.network, environment, time_limit_s, seed)

    def _route(self) -> Route:
        count, length_m = self._plan.item(0)
        knots = self._knots[:count]
        s_m, points = knots["s_m"].copy(), np.empty((count, 2))
        points[:, 0], points[:, 1] = knots["x_m"], knots["y_m"]
        passed = self._lane_of_point[knots["point"][: s_m.searchsorted(length_m, "right")]].tolist()
        lanes, lane_ids = self._terrain.network.lanes, self._terrain.lane_ids
        route = [lane_ids[passed[0]]]
        for lane, _ in groupby(passed):
            route += _way_to(lanes, route[-1], lane_ids[lane])
        return Route(route, points, s_m, knots["speed_limit_mps"].astype(np.float64), min(length_m, s_m.item(-1)))


def _way_to(lanes: dict[str, Lane], start: str, end: str) -> list[str]:
    """Usually just `end`; but a lane only centimetres long has no knot on the path."""
    ways = [[start]]
    for _ in range(MOST_SKIPPED_LANES + 2):
        for way in ways:
            if way[-1] == end:
                return way[1:]
        ways = [
            [*way, to] for way in ways for lane in [lanes[way[-1]]] for to in lane.successors + lane.left + lane.right
        ]
    return [end]


def _plain(records: Rows, names: tuple[str, ...]) -> Rows:
    return np.column_stack([records[name] for name in names]) + 0.0
