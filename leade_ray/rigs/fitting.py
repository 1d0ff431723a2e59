"""Sets the built-in world up for a scenario that brings a storyboard, an ego of its own size, or a set speed."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import offsets, rows
from leade_ray.roads.atlas import Atlas
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import WAYPOINT, ScenarioBatch
from leade_ray.scenario.environment import grip_mps2, sight_share
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.sim.sensing import Sensor
from leade_ray.sim.world import World


class Fitted(NamedTuple):
    atlas: Atlas
    vehicle: Vehicle
    batch: ScenarioBatch  # the rig's to change


def parts_of(batch: ScenarioBatch) -> list[ScenarioBatch]:
    """The batch whole, or each scenario by itself if any needs fitting."""
    scenes = np.asarray(batch.scenes)
    set_speeds = np.asarray(batch.actors)["cruise_speed_mps"][offsets(scenes["actor_count"])[:-1]]
    if len(batch) > 1 and (scenes["own_size"].any() or set_speeds.any() or any(a.storyboard for a in batch.annexes)):
        return [batch.take([index]) for index in range(len(batch))]
    return [batch]


def fit(terrain: Terrain, vehicle: Vehicle, part: ScenarioBatch) -> Fitted:
    atlas, ego = terrain.atlas, np.asarray(part.actors)[0]
    if ego["cruise_speed_mps"]:  # every driver takes it for the speed limit
        lanes = atlas.lanes.copy()
        np.asarray(lanes)["speed_limit_mps"] = ego["cruise_speed_mps"]
        atlas = atlas._replace(lanes=lanes)
    if np.asarray(part.scenes)["own_size"][0]:
        scale = float(ego["length_m"]) / vehicle.length_m
        sizes = {name: scale * getattr(vehicle, name) for name in ("wheelbase_m", "rear_overhang_m")}
        vehicle = vehicle.model_copy(update=sizes | {name: float(ego[name]) for name in ("length_m", "width_m")})
    if part.annex(0).storyboard:
        part = replace(part, scenes=part.scenes.copy(), actors=part.actors.copy())
        part = replace(part, waypoints=rows(3 * (len(part.actors) - 1), WAYPOINT))
        np.asarray(part.actors)["waypoint_count"][1:] = 3
    return Fitted(atlas, vehicle, part)


def direct(terrain: Terrain, fitted: Fitted, world: World, sensor: Sensor) -> Callable[[], bool]:
    """Begins the storyboard, before the world is reset. Returns what to call after each step."""
    from leade_ray.sim.storyboard.director import Director  # not at the top, where it would enter the kernels' hash

    def change_weather(changes: dict[str, float]) -> None:
        scene, kinds = fitted.batch.scenes[0], fitted.batch.actors["type"].tolist()
        before = [sight_share(scene, kind) for kind in kinds]
        for name, value in changes.items():
            scene[name] = value
        world.states["grip_mps2"] = grip_mps2(scene)
        sensor.sightings["range_m"] *= np.array([sight_share(scene, kind) for kind in kinds]) / before

    return Director(terrain, fitted.batch, world.bodies, change_weather).go_on
