"""The plain driver: it follows its route and whatever is ahead, and obeys lights and stop signs.

It sees everything, but gives way to nobody, passes nothing, and changes lane without looking.
"""

import math

from leade_ray.compiled import inlined
from leade_ray.drivers.steering import steer_along
from leade_ray.roads.atlas import Atlas, clamp
from leade_ray.roads.path import path_of
from leade_ray.scenario.vehicle import Chassis
from leade_ray.sim.bodies import find_self
from leade_ray.sim.driving import SPEED_RESPONSE_S, STOP_SHORT_M, cruise_accel, idm_accel, leader, stop_accel
from leade_ray.sim.right_of_way import Outlook, room_at_gates_m
from leade_ray.sim.world import World


@inlined
def drive_idm(atlas: Atlas, world: World, count: int, chassis: Chassis) -> tuple[float, float]:
    state, bodies, mind, path = world.states[0], world.bodies[:count], world.minds[0], path_of(world.paths, 0)
    ego, speed = bodies[0], bodies[0].speed_mps
    find_self(path, ego, mind)
    accel = cruise_accel(path, speed, math.inf, SPEED_RESPONSE_S + chassis.actuator_delay_s)
    gap_m, lead_mps = leader(path, bodies, 0, mind.s_m)
    accel = min(accel, idm_accel(speed, gap_m, lead_mps, 2.0, 1.5))
    view = Outlook(state.t_s, state.lights, 0.0, chassis.max_accel_mps2, chassis.max_decel_mps2)
    room_m = room_at_gates_m(atlas, path, bodies, 0, mind, world.claims[:0], view)
    room_m = min(room_m, path.plan.goal_m - mind.s_m + STOP_SHORT_M) - speed * chassis.actuator_delay_s
    accel = min(accel, stop_accel(speed, room_m, 1.2 * path.plan.braking_mps2))
    return clamp(accel, -chassis.max_decel_mps2, chassis.max_accel_mps2), steer_along(path, ego, mind.s_m, chassis)
