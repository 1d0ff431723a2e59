"""The built-in world's arrays, allocated once for a batch and reset for each scenario."""

import math
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Floats, Row, Rows, record, rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, Atlas, point_at, pose_at
from leade_ray.roads.path import Paths, lay_to_goal, new_paths, path_of, set_style
from leade_ray.roads.routing import Router, new_router
from leade_ray.scenario.batch import NONE, OBSTACLE, PEDESTRIAN, ScenarioBatch
from leade_ray.scenario.environment import grip_mps2, lights_at
from leade_ray.scenario.trace import RUNNING, STEPS_PER_S
from leade_ray.sim.bodies import BODY, MIND, find_self
from leade_ray.sim.right_of_way import CLAIM
from leade_ray.sim.scripted import play

HISTORY = 16  # steps; more than the longest delay that a vehicle may have
TRAFFIC_PATH_M = 1500.0

STATE = record(
    step="i8", last_step="i8", substeps="i8", t_s="f8", lights="i8", ending="i8",
    grip_mps2="f8", steer_rad="f8", goal_x_m="f8", goal_y_m="f8",
    contact_actor="i8", contact_t_s="f8",
)  # fmt: skip
POSE = record(x_m="f8", y_m="f8", heading_rad="f4", speed_mps="f4")


class Cast(NamedTuple):
    """One scenario of a batch."""

    scene: Row
    actors: Rows
    actions: Rows
    waypoints: Rows


class World(NamedTuple):
    states: Rows  # of one row, since a record cannot be passed in from Python by reference
    bodies: Rows
    before: Rows  # the bodies one substep ago
    minds: Rows
    claims: Rows
    commands: Floats  # the last HISTORY accelerations and steering angles asked for
    tape: Rows  # poses by actor and step
    paths: Paths  # the ego's is its whole route, which traffic reads as it would a turn signal
    router: Router


def new_world(atlas: Atlas, batch: ScenarioBatch, substeps: int) -> World:
    count = int(batch.scenes["actor_count"].max())
    states = rows(1, STATE)
    states["substeps"] = substeps
    return World(
        states, rows(count, BODY), rows(count, BODY), rows(count, MIND), rows(3 * count, CLAIM), np.zeros((HISTORY, 2)),
        rows((count, int(most_steps(batch).max())), POSE),
        new_paths(count, max(batch.scenes["route_m"].max(), TRAFFIC_PATH_M)), new_router(atlas),
    )  # fmt: skip


def most_steps(batch: ScenarioBatch) -> Rows:
    return np.ceil(batch.scenes["time_limit_s"] * STEPS_PER_S).astype(np.int64) + 1


@inner
def reset(atlas: Atlas, world: World, cast: Cast) -> None:
    state, ego = world.states[0], cast.actors[0]
    state.step, state.t_s, state.steer_rad, state.ending = 0, 0.0, 0.0, RUNNING
    state.contact_actor, state.contact_t_s = NONE, 0.0
    state.last_step = math.ceil(cast.scene.time_limit_s * STEPS_PER_S)
    state.lights, state.grip_mps2 = lights_at(cast.scene, 0.0), grip_mps2(cast.scene)
    state.goal_x_m, state.goal_y_m, _ = pose_at(atlas, ego.destination_lane, ego.destination_dist_m, 0.0)
    for age in range(HISTORY):
        world.commands[age, 0] = world.commands[age, 1] = 0.0

    first_waypoint = 0
    for index in range(len(cast.actors)):
        actor, body, mind = cast.actors[index], world.bodies[index], world.minds[index]
        reset_mind(mind)
        _place(atlas, actor, body)
        if actor.waypoint_count > 0:
            play(cast.waypoints[first_waypoint : first_waypoint + actor.waypoint_count], body, mind, 0.0)
            first_waypoint += actor.waypoint_count
        elif actor.type != PEDESTRIAN and actor.type != OBSTACLE:
            path, start = path_of(world.paths, index), point_at(atlas.lanes, actor.start_lane, actor.start_dist_m)
            set_style(path.plan, min(3.0, 0.55 * state.grip_mps2), min(2.0, 0.45 * state.grip_mps2))
            if index > 0:
                path.plan.keep_m, path.plan.backwards = actor.start_offset_m, math.cos(actor.start_heading_rad) < 0
            if actor.cruise_speed_mps > atlas.lanes[actor.start_lane].speed_limit_mps:
                path.plan.speed_floor_mps = actor.cruise_speed_mps
            if actor.destination_lane != NOWHERE and not path.plan.backwards:
                path.plan.goal = point_at(atlas.lanes, actor.destination_lane, actor.destination_dist_m)
            lay_to_goal(atlas, world.router, path, start, index == 0, math.inf)
            find_self(path, body, mind)


@inner
def reset_mind(mind: Row) -> None:
    mind.s_m = mind.covered_m = mind.wanted_mps2 = mind.wanted_steer_rad = mind.acting_until_s = 0.0
    mind.halted_at_s, mind.halted_for, mind.stopping_for = 0.0, NOWHERE, NOWHERE
    mind.action, mind.acting, mind.at_ease = 0, False, False


@inner
def _place(atlas: Atlas, actor: Row, body: Row) -> None:
    body.x_m, body.y_m, heading = pose_at(atlas, max(actor.start_lane, 0), actor.start_dist_m, actor.start_offset_m)
    body.heading_rad = heading + actor.start_heading_rad
    body.cos, body.sin = math.cos(body.heading_rad), math.sin(body.heading_rad)
    body.speed_mps, body.accel_mps2, body.still_s = actor.start_speed_mps, 0.0, 0.0
    body.half_length_m, body.half_width_m = actor.length_m / 2, actor.width_m / 2
    body.type, body.present = actor.type, True
