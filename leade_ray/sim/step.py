"""One step of the world. Every built-in loop, compiled or Python, advances through `advance`."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import Atlas, norm, wrap_angle
from leade_ray.roads.path import path_of
from leade_ray.scenario.batch import OBSTACLE, PEDESTRIAN
from leade_ray.scenario.boxes import NO_CONTACT, first_contact
from leade_ray.scenario.environment import lights_at
from leade_ray.scenario.trace import (
    ANGLE_GRID,
    ARRIVAL_M,
    ARRIVED,
    CONTACT,
    POSITION_GRID,
    RATE_GRID,
    RUNNING,
    STEP_S,
    STEPS_PER_S,
    TIME_LIMIT,
    Controls,
    Motion,
    on_grid,
)
from leade_ray.scenario.vehicle import Chassis
from leade_ray.sim.bodies import STILL_MPS, box_of, find_self
from leade_ray.sim.dynamics import drive_along, drive_bicycle
from leade_ray.sim.pedestrians import decide_walk, walk_on
from leade_ray.sim.right_of_way import stake_claims
from leade_ray.sim.scripted import play
from leade_ray.sim.traffic import decide
from leade_ray.sim.world import HISTORY, Cast, World

STEPS_PER_DECISION = 2  # traffic looks around five times a second, and half as often while at ease


@inlined
def advance(atlas: Atlas, world: World, cast: Cast, chassis: Chassis, accel_mps2: float, steer_rad: float) -> None:
    """Takes the world 0.1 s on under the ego's command, and sets the ending if the run is over."""
    state, bodies = world.states[0], world.bodies[: len(cast.actors)]
    if state.step % STEPS_PER_DECISION == 0:
        _let_traffic_decide(atlas, world, cast)
    accel_mps2, steer_rad = _delayed(world.commands, state.step, chassis.actuator_delay_s, accel_mps2, steer_rad)
    dt_s = STEP_S / state.substeps
    for substep in range(state.substeps):
        for index in range(len(bodies)):
            world.before[index] = bodies[index]
        drive_bicycle(bodies[0], state, chassis, accel_mps2, steer_rad, dt_s)
        _move_traffic(world, cast, state.t_s + (substep + 1) * dt_s, dt_s)
        if state.ending == RUNNING:
            _find_contact(world.before, bodies, state, state.t_s + substep * dt_s, dt_s)

    state.step += 1
    state.t_s = state.step / STEPS_PER_S
    state.lights = lights_at(cast.scene, state.t_s)
    for index in range(len(bodies)):
        body = bodies[index]
        body.still_s = body.still_s + STEP_S if body.speed_mps < STILL_MPS else 0.0
    if state.ending == RUNNING:
        x, y = on_grid(bodies[0].x_m, POSITION_GRID), on_grid(bodies[0].y_m, POSITION_GRID)
        if norm(x - state.goal_x_m, y - state.goal_y_m) <= ARRIVAL_M:
            state.ending = ARRIVED
        elif state.step >= state.last_step:
            state.ending = TIME_LIMIT


@inlined
def _delayed(commands: Rows, step: int, delay_s: float, accel_mps2: float, steer_rad: float) -> tuple[float, float]:
    """The command that reaches the wheels: the mean, over this step, of what was asked `delay_s` earlier."""
    commands[step % HISTORY, 0], commands[step % HISTORY, 1] = accel_mps2, steer_rad
    whole = int(delay_s * STEPS_PER_S)
    part = delay_s * STEPS_PER_S - whole
    newer, older = (step - whole) % HISTORY, (step - whole - 1) % HISTORY
    return (
        commands[newer, 0] + part * (commands[older, 0] - commands[newer, 0]),
        commands[newer, 1] + part * (commands[older, 1] - commands[newer, 1]),
    )


@inlined
def drives_a_path(actor: Row) -> bool:
    return actor.waypoint_count == 0 and actor.type < PEDESTRIAN and actor.cruise_speed_mps + actor.start_speed_mps > 0


@inlined
def _let_traffic_decide(atlas: Atlas, world: World, cast: Cast) -> None:
    state, bodies, minds = world.states[0], world.bodies[: len(cast.actors)], world.minds
    find_self(path_of(world.paths, 0), bodies[0], minds[0])
    count = 0
    for index in range(len(bodies)):
        if index == 0 or drives_a_path(cast.actors[index]):
            path = path_of(world.paths, index)
            count = stake_claims(path, bodies[index], minds[index].s_m, index, world.claims, count)
    claims = world.claims[:count]
    for index in range(1, len(bodies)):
        actor, actions = cast.actors[index], cast.actions[index]
        if minds[index].at_ease:
            minds[index].at_ease = False
        elif drives_a_path(actor):
            path = path_of(world.paths, index)
            decide(atlas, world.router, path, bodies, index, minds[index], actor, actions, claims, state)
        elif actor.type == PEDESTRIAN and actor.waypoint_count == 0:
            decide_walk(atlas, bodies, index, minds[index], actor, actions, state)


@inlined
def _move_traffic(world: World, cast: Cast, until_s: float, dt_s: float) -> None:
    first = 0
    for index in range(1, len(cast.actors)):
        actor, body, mind = cast.actors[index], world.bodies[index], world.minds[index]
        if actor.waypoint_count > 0:
            play(cast.waypoints[first : first + actor.waypoint_count], body, mind, until_s)
            first += actor.waypoint_count
        elif actor.type == PEDESTRIAN:
            walk_on(body, mind, dt_s)
        elif actor.type != OBSTACLE:
            drive_along(path_of(world.paths, index), body, mind, dt_s)


@inlined
def _find_contact(before: Rows, bodies: Rows, state: Row, from_s: float, dt_s: float) -> None:
    ego, earliest = bodies[0], math.inf
    reach_m = ego.half_length_m + ego.half_width_m + ego.speed_mps * dt_s
    for index in range(1, len(bodies)):
        other, was = bodies[index], before[index]
        near_m = (
            reach_m + other.half_length_m + other.half_width_m + abs(other.x_m - was.x_m) + abs(other.y_m - was.y_m)
        )
        if (other.x_m - ego.x_m) ** 2 + (other.y_m - ego.y_m) ** 2 < near_m * near_m:
            share = first_contact(box_of(before[0]), box_of(ego), box_of(was), box_of(other))
            if share != NO_CONTACT and share < earliest:
                earliest = share
                state.ending, state.contact_actor, state.contact_t_s = CONTACT, index, from_s + share * dt_s


@inlined
def record_step(world: World, count: int, controls: Controls, first: int, accel_mps2: float, steer_rad: float) -> None:
    """Notes the present poses and the command given in answer to them. `first` is the run's first row of controls."""
    state = world.states[0]
    for index in range(count):
        body, pose = world.bodies[index], world.tape[index, state.step]
        pose.x_m, pose.y_m, pose.heading_rad, pose.speed_mps = body.x_m, body.y_m, body.heading_rad, body.speed_mps
    controls.accel_mps2[first + state.step] = on_grid(accel_mps2, RATE_GRID)
    controls.steer_rad[first + state.step] = on_grid(steer_rad, ANGLE_GRID)
    controls.lights[first + state.step] = state.lights


@inner
def finish_run(world: World, count: int, run: Row, motion: Motion, first_row: int) -> None:
    state = world.states[0]
    run.steps, run.ending = state.step + 1, state.ending
    run.contact_actor, run.contact_t_s = state.contact_actor, state.contact_t_s
    for index in range(count):
        for step in range(run.steps):
            pose, row = world.tape[index, step], first_row + index * run.steps + step
            motion.x_m[row], motion.y_m[row] = on_grid(pose.x_m, POSITION_GRID), on_grid(pose.y_m, POSITION_GRID)
            motion.heading_rad[row] = on_grid(wrap_angle(pose.heading_rad), ANGLE_GRID)
            motion.speed_mps[row] = on_grid(pose.speed_mps, RATE_GRID)
