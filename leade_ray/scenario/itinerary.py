"""The ego's route, when it would pass each spot of it, and so how long a run may last."""

import math
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Floats, Row
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, SIGNAL, STOP_SIGN, Atlas
from leade_ray.roads.path import Path, Paths, gate_start_m, lay_to_goal, new_paths, path_of, set_style
from leade_ray.roads.routing import Router, new_router
from leade_ray.scenario.environment import grip_mps2, phase_of, phase_s, prudent_speed_mps
from leade_ray.scenario.vehicle import SENSOR_RANGE_M


class Itinerary(NamedTuple):
    paths: Paths  # of one path
    times_s: Floats  # when an unhindered ego passes each knot
    router: Router


def new_itinerary(atlas: Atlas, longest_m: float) -> Itinerary:
    paths = new_paths(1, longest_m)
    return Itinerary(paths, np.zeros(paths.knots.shape[1]), new_router(atlas))


@inner
def top_speed_mps(scene: Row) -> float:
    """No driver is started faster, or expected to drive faster, than the weather and the light allow."""
    return prudent_speed_mps(scene, SENSOR_RANGE_M, min(6.0, grip_mps2(scene)))


@inner
def plan_itinerary(
    atlas: Atlas, itinerary: Itinerary, scene: Row, start: int, goal: int, ego: Row, longest_m: float
) -> float:
    """Returns how long the unhindered drive takes; infinite if there is no route within `longest_m`."""
    path, grip = path_of(itinerary.paths, 0), grip_mps2(scene)
    set_style(path.plan, min(2.0, 0.4 * grip), min(1.8, 0.35 * grip))
    path.plan.goal = goal
    if not lay_to_goal(atlas, itinerary.router, path, start, True, longest_m):
        return math.inf
    return _time_route(atlas, path, ego.start_speed_mps, top_speed_mps(scene), ego.length_m / 2, itinerary.times_s)


@inner
def _time_route(
    atlas: Atlas, path: Path, speed_mps: float, top_mps: float, half_length_m: float, times_s: Floats
) -> float:
    """When an unhindered ego passes each knot, halting at stop signs and its goal. Returns when it arrives."""
    knots, plan = path
    gate, t_s, speed_sq = knots[0].next_gate, 0.0, speed_mps**2
    times_s[0] = 0.0
    for i in range(1, plan.count):
        here_m = knots[i].s_m
        if here_m > plan.goal_m:
            times_s[i] = t_s
            continue
        halt_m, wait_s = plan.goal_m, 0.0
        if gate != NOWHERE:
            movement = atlas.movements[knots[gate].movement]
            line_m = gate_start_m(path, gate) + movement.hold_m - half_length_m
            if movement.control == STOP_SIGN:
                halt_m, wait_s = min(halt_m, line_m), 1.2 if here_m >= line_m else 0.0
            if here_m >= line_m:
                gate = knots[gate].next_gate
        step_m, before_mps = here_m - knots[i - 1].s_m, math.sqrt(speed_sq)
        speed_sq = min(speed_sq + 3.6 * step_m, knots[i].speed_sq, top_mps**2, 4.2 * max(halt_m - here_m, 0.2))
        t_s += 2 * step_m / (before_mps + math.sqrt(speed_sq)) + wait_s
        times_s[i] = t_s
    return t_s


@inner
def time_limit_s(atlas: Atlas, path: Path, scene: Row, unhindered_s: float) -> float:
    """Half as long again as the free drive, a whole red at each light, 8 s at each other junction, and 20 s more."""
    limit_s, gate = 1.5 * unhindered_s + 20.0, path.knots[0].next_gate
    while gate != NOWHERE and gate_start_m(path, gate) < path.plan.goal_m:
        movement = atlas.movements[path.knots[gate].movement]
        limit_s += phase_of(movement.signal_group)[1] * phase_s(scene) if movement.control == SIGNAL else 8.0
        gate = path.knots[gate].next_gate
    return math.ceil(limit_s)
