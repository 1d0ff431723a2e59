"""Scenarios near a given one that are still fair starts."""

import math

import numpy as np
from numpy.typing import NDArray

from leade_ray.arrays import Floats, Row, Rows, offsets
from leade_ray.compiled import inner, kernel
from leade_ray.roads.atlas import Atlas, point_at
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import IDLE, OBSTACLE, PEDESTRIAN, ScenarioBatch
from leade_ray.scenario.environment import grip_mps2
from leade_ray.scenario.itinerary import top_speed_mps
from leade_ray.scenario.limits import derive_limits
from leade_ray.scenario.validity import calm_speed_mps, firm_braking_mps2, starts_clear

SHIFT_M, SHIFT_S, SPEED_SHARE = 1.0, 0.2, 0.05  # the most by which a variant differs
TRIES = 8  # for each variant wanted
SAME_ROUTE_M = 5.0


def variants(terrain: Terrain, original: ScenarioBatch, count: int, seed: int) -> ScenarioBatch:
    """Up to `count` variants of one scenario: fewer if little near it is fair. Scripted motions stay as they are."""
    batch, random = original.take([0] * count * TRIES), np.random.default_rng(seed)
    if not count:
        return batch
    scenes, actors, actions = (np.asarray(array) for array in batch.arrays[:3])

    def near(values: Floats, reach: float | Floats, where: NDArray[np.bool_]) -> None:
        moved = np.maximum(np.round(values + reach * random.uniform(-1, 1, values.shape), 2), 0.0)
        np.copyto(values, moved, where=where)

    reacts = actors["waypoint_count"] == 0
    lanes, moves = terrain.atlas.lanes[actors["start_lane"]], reacts & (actors["type"] != OBSTACLE)
    # Nothing checks a start against a scripted participant, so beside one nobody is moved or made faster.
    near(actors["start_dist_m"], SHIFT_M, reacts & reacts.all())
    near(actors["depart_s"], SHIFT_S, moves & (actors["depart_s"] > 0))
    for name in ("start_speed_mps", "cruise_speed_mps"):
        top_mps = np.maximum(actors[name], lanes["speed_limit_mps"] * reacts.all())
        near(actors[name], SPEED_SHARE * actors[name], moves)
        np.minimum(actors[name], top_mps, out=actors[name])
    np.minimum(actors["start_dist_m"], lanes["length_m"], out=actors["start_dist_m"], where=reacts)
    for name, reach in (("at_s", SHIFT_S), ("after_m", SHIFT_M)):
        near(actions[name], reach, (actions["kind"] != IDLE) & (actions[name] > 0))
    near(scenes["signal_offset_s"], SHIFT_S, np.array(True))
    derive_limits(terrain, batch)
    keeps_route = np.abs(scenes["route_m"] - original.scenes["route_m"][0]) < SAME_ROUTE_M
    return batch.take(np.flatnonzero(keeps_route & as_fair(terrain, batch, unfairness(terrain, original)[0]))[:count])


def as_fair(terrain: Terrain, batch: ScenarioBatch, allowed: float) -> NDArray[np.bool_]:
    found = unfairness(terrain, batch)
    return (found <= allowed + 1e-9) & (found < math.inf)


def unfairness(terrain: Terrain, batch: ScenarioBatch) -> Floats:
    """By how many m/s the hastiest vehicle starts too fast for what lies ahead; infinite if two start too close."""
    reacts = batch.actors["waypoint_count"] == 0
    firsts, found = offsets(reacts)[offsets(batch.scenes["actor_count"])], np.empty(len(batch))
    _measure(terrain.atlas, batch.scenes, batch.actors[reacts], firsts, found)
    return found


@kernel
def _measure(atlas: Atlas, scenes: Rows, actors: Rows, firsts: NDArray[np.int64], found: Floats) -> None:
    for index in range(len(scenes)):
        scene, cast = scenes[index], actors[firsts[index] : firsts[index + 1]]
        worst = max(0.0, cast[0].start_speed_mps - top_speed_mps(scene))
        for one in range(len(cast)):
            is_clear = starts_clear(atlas, cast, one, firm_braking_mps2(scene))
            worst = max(worst, _excess_mps(atlas, scene, cast[one]) if is_clear else math.inf)
        found[index] = worst


@inner
def _excess_mps(atlas: Atlas, scene: Row, actor: Row) -> float:
    if actor.type >= PEDESTRIAN or actor.start_heading_rad != 0 or actor.start_speed_mps == 0:
        return 0.0
    point = point_at(atlas.lanes, actor.start_lane, actor.start_dist_m)
    calm_mps = calm_speed_mps(atlas, point, actor.length_m / 2, grip_mps2(scene), actor.start_speed_mps)
    return actor.start_speed_mps - calm_mps
