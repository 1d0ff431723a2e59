"""The reference driver's modules, wired together."""

import math
from typing import NamedTuple

from leade_ray.arrays import Rows, record, rows
from leade_ray.compiled import inlined, inner
from leade_ray.drivers.reference.manoeuvres import change_for_route, is_blockage, pass_blockage
from leade_ray.drivers.reference.prediction import FORECAST, forecast_motion, guess_claims, read_intent
from leade_ray.drivers.reference.speed import accel_for, clearance_m, would_sideswipe
from leade_ray.drivers.steering import steer_along
from leade_ray.roads.atlas import NOWHERE, Atlas, change_room_m, clamp
from leade_ray.roads.path import TAIL_M, Path, Paths, extend, gate_start_m, lay_to_goal, new_paths, path_of, set_style
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.environment import GRAVITY_MPS2, lights_at, prudent_speed_mps
from leade_ray.scenario.trace import STEP_S
from leade_ray.scenario.vehicle import Chassis
from leade_ray.sim.bodies import MIND, find_self
from leade_ray.sim.driving import SHORTEST_CHANGE_M, SPEED_RESPONSE_S, STOP_SHORT_M, cruise_accel, stop_accel
from leade_ray.sim.right_of_way import CLAIM, Outlook, rear_gate, room_at_gates_m, stake_claims
from leade_ray.sim.sensing import Sensor, new_sensor, reset_sensor, sense
from leade_ray.sim.step import drives_a_path
from leade_ray.sim.world import Cast, World, reset_mind

ACCEPTED_GAP_S = 1.5
STEPS_PER_MANOEUVRE = STEPS_PER_GUESS = 3

STATUS = record(
    true_perception="?", true_prediction="?",  # switches for finding the module to blame
    hardest_mps2="f8", top_speed_mps="f8", held_s="f8", claim_count="i8", vehicles_seen="i8",
)  # fmt: skip


class Stack(NamedTuple):
    statuses: Rows  # of one row
    minds: Rows  # of one row
    paths: Paths  # of one path
    sensor: Sensor
    forecasts: Rows
    claims: Rows


def new_stack(count: int, longest_m: float, true_perception: bool, true_prediction: bool) -> Stack:
    statuses = rows(1, STATUS)
    statuses["true_perception"], statuses["true_prediction"] = true_perception, true_prediction
    return Stack(
        statuses,
        rows(1, MIND),
        new_paths(1, longest_m),
        new_sensor(count),
        rows(count, FORECAST),
        rows(8 * count, CLAIM),
    )


@inner
def start(atlas: Atlas, world: World, cast: Cast, chassis: Chassis, stack: Stack) -> None:
    status, scene, path = stack.statuses[0], cast.scene, path_of(stack.paths, 0)
    reset_mind(stack.minds[0])
    reset_sensor(stack.sensor, cast.actors, scene, chassis)
    for index in range(len(cast.actors)):
        stack.forecasts[index].point = NOWHERE
    # It can tell snow from rain from a dry road, but cannot measure friction.
    grip_mps2 = GRAVITY_MPS2 * (0.42 if scene.snow > 0.2 else 0.6 if scene.rain > 0.2 else 0.85)
    status.hardest_mps2, status.held_s, status.claim_count = min(chassis.max_decel_mps2, grip_mps2), 0.0, 0
    status.vehicles_seen = 0
    status.top_speed_mps = prudent_speed_mps(scene, chassis.sensor_range_m, 0.9 * status.hardest_mps2)
    set_style(path.plan, min(2.0, 0.4 * grip_mps2), min(1.8, 0.35 * grip_mps2))
    path.plan.goal = world.paths.plans[0].goal
    lay_to_goal(atlas, world.router, path, world.paths.knots[0, 0].point, False, math.inf)


@inlined
def drive(atlas: Atlas, world: World, cast: Cast, chassis: Chassis, stack: Stack) -> tuple[float, float]:
    """One cycle of the stack: returns the acceleration and steering angle."""
    state, status, mind, path = world.states[0], stack.statuses[0], stack.minds[0], path_of(stack.paths, 0)
    count = len(cast.actors)
    tracks, forecasts, lights = stack.sensor.tracks[:count], stack.forecasts, state.lights
    if status.true_perception:
        for index in range(count):
            tracks[index] = world.bodies[index]
    else:
        sense(stack.sensor, world.bodies[:count], state.step, chassis)
        lights = lights_at(cast.scene, max(0.0, state.t_s - chassis.sensor_latency_s))
    ego = tracks[0]
    find_self(path, ego, mind)
    _predict(atlas, world, cast, stack, path)

    delay_s, speed = chassis.actuator_delay_s + STEP_S / 2, ego.speed_mps
    accel = cruise_accel(path, speed, status.top_speed_mps, SPEED_RESPONSE_S + delay_s)
    obstacle = NOWHERE
    for index in range(1, count):
        if mind.s_m < path.plan.settled_m and would_sideswipe(path, ego, mind.s_m, tracks[index]):
            accel = min(accel, -min(4.0, status.hardest_mps2))
        if forecasts[index].matters:
            allowed = accel_for(path, ego, mind.s_m, tracks[index], forecasts[index], delay_s, status.hardest_mps2)
            accel = min(accel, allowed)
            nearer = obstacle == NOWHERE or forecasts[index].near_m < forecasts[obstacle].near_m
            if allowed < 1.5 and nearer and clearance_m(path, ego, forecasts[index]) < 0:
                obstacle = index
    view = Outlook(state.t_s, lights, ACCEPTED_GAP_S, 0.8 * chassis.max_accel_mps2, status.hardest_mps2)
    at_gates_m = room_at_gates_m(atlas, path, tracks, 0, mind, stack.claims[: status.claim_count], view)
    plan = path.plan
    until_m = plan.goal_m if plan.change_side == 0 else max(plan.change_by_m, plan.settled_m)
    room_m = min(at_gates_m, until_m + 1.0 - mind.s_m + STOP_SHORT_M)
    if room_m < math.inf:
        accel = min(accel, stop_accel(speed, room_m - speed * delay_s, 1.2 * plan.braking_mps2))

    status.held_s = status.held_s + STEP_S if obstacle != NOWHERE and speed < 4.0 and at_gates_m > 40.0 else 0.0
    if state.step % STEPS_PER_MANOEUVRE == 0:
        _manoeuvre(atlas, world, stack, path, tracks, obstacle, lights)
    return clamp(accel, -chassis.max_decel_mps2, chassis.max_accel_mps2), steer_along(path, ego, mind.s_m, chassis)


@inlined
def _predict(atlas: Atlas, world: World, cast: Cast, stack: Stack, path: Path) -> None:
    status, tracks, s_m = stack.statuses[0], stack.sensor.tracks, stack.minds[0].s_m
    speed = tracks[0].speed_mps
    horizon_m = 70.0 + speed * speed / status.hardest_mps2
    gate = rear_gate(path, tracks[0])
    near_junction = gate != NOWHERE and gate_start_m(path, gate) - s_m < 35.0 + speed**2 / (2 * path.plan.braking_mps2)
    count = seen = 0
    for index in range(1, len(cast.actors)):
        forecast_motion(path, tracks[0], tracks[index], stack.forecasts[index], horizon_m)
        seen += index * (tracks[index].present and tracks[index].type < PEDESTRIAN)
    if seen == status.vehicles_seen and world.states[0].step % STEPS_PER_GUESS != 0 and not status.true_prediction:
        for claim in stack.claims[: status.claim_count]:
            claim.s_m += tracks[claim.actor].speed_mps * STEP_S
        return
    status.vehicles_seen = seen
    for index in range(1, len(cast.actors)):
        track, forecast = tracks[index], stack.forecasts[index]
        if not track.present or track.type >= PEDESTRIAN:
            continue
        if status.true_prediction and drives_a_path(cast.actors[index]):
            theirs, their_s_m = path_of(world.paths, index), world.minds[index].s_m
            if forecast.matters:
                read_intent(path, track, forecast, theirs, their_s_m)
            count = stake_claims(theirs, track, their_s_m, index, stack.claims, count)
        elif near_junction:
            count = guess_claims(atlas, track, index, forecast, stack.claims, count)
    status.claim_count = count


@inlined
def _manoeuvre(atlas: Atlas, world: World, stack: Stack, path: Path, tracks: Rows, obstacle: int, lights: int) -> None:
    status, mind, plan, forecasts = stack.statuses[0], stack.minds[0], path.plan, stack.forecasts
    if not plan.ends and path.knots[plan.count - 1].s_m - mind.s_m < TAIL_M / 2:
        extend(atlas, path, TAIL_M)
    settled = mind.s_m >= plan.settled_m - 2.0
    if not settled and (tracks[0].still_s < 2.0 or obstacle == NOWHERE):
        return
    due = settled and plan.change_side != 0 and mind.s_m >= plan.change_from_m - 0.5
    if due and change_for_route(atlas, world.router, path, tracks, forecasts, mind):
        return
    here = path.knots[plan.cursor].point
    has_missed = mind.s_m > (plan.change_by_m + 6.0 if plan.change_side != 0 else plan.goal_m + 2.0)
    if due and tracks[0].still_s > 1.0 and mind.s_m > plan.change_by_m - 1.0:
        has_missed |= change_room_m(atlas, here, plan.change_side, SHORTEST_CHANGE_M) < SHORTEST_CHANGE_M
    if has_missed:
        lay_to_goal(atlas, world.router, path, here, False, math.inf)
        find_self(path, tracks[0], mind)
    elif obstacle != NOWHERE and is_blockage(atlas, path, tracks[obstacle], forecasts[obstacle], lights, status.held_s):
        pass_blockage(atlas, world.router, path, tracks, forecasts, mind, obstacle)
