"""Applies every oracle to a batch of traces, whichever rig made them."""

import math
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Ints, Row, Rows, owned, rows
from leade_ray.compiled import inner, kernel
from leade_ray.roads.atlas import LEFT_TURN, RIGHT_TURN, Atlas, norm, point_at, pose_at
from leade_ray.roads.path import Paths, new_paths, path_of
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.itinerary import Itinerary, new_itinerary, plan_itinerary
from leade_ray.scenario.trace import ARRIVAL_M, STEPS_PER_S, STOP_TRIGGER, Motion, Traces
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.sim.bodies import BODY
from leade_ray.verdict.arrival import blame_delay
from leade_ray.verdict.careful import Careful
from leade_ray.verdict.collision import blame
from leade_ray.verdict.course import Course, new_course, trace_course
from leade_ray.verdict.evidence import EVENT, NOBODY, TALLY, Run, Timeline, note
from leade_ray.verdict.manoeuvres import type_at
from leade_ray.verdict.measures import measure
from leade_ray.verdict.outcome import VERDICT
from leade_ray.verdict.reasons import FAULT_OF_REASON
from leade_ray.verdict.rules import watch_driving, watch_junctions
from leade_ray.verdict.types import COLLISION, EGO_FAULT, NEAR_MISS, NO_TYPE, NOT_ARRIVED


class Verdicts(NamedTuple):
    rows: Rows  # one VERDICT for each scenario
    events: Rows
    route_lanes: Ints  # the ego's planned routes, each followed by -1


class _Bench(NamedTuple):
    """Scratch space."""

    itinerary: Itinerary
    ego: Course
    theirs: Course
    driven: Paths
    bodies: Rows


def judge(terrain: Terrain, traces: Traces, vehicle: Vehicle) -> Verdicts:
    scenes, steps = traces.batch.scenes, max(1, int(traces.runs["steps"].max(initial=0)))
    near_side = LEFT_TURN if terrain.left_hand_traffic else RIGHT_TURN
    bench = _Bench(
        new_itinerary(terrain.atlas, scenes["route_m"].max(initial=0.0)), new_course(steps, near_side),
        new_course(steps, near_side), new_paths(1, 700.0), rows(int(scenes["actor_count"].max(initial=1)), BODY),
    )  # fmt: skip
    radius_m = vehicle.wheelbase_m / math.tan(vehicle.max_steer_rad)
    careful = Careful(
        *map(float, (vehicle.sensor_range_m, radius_m, vehicle.careful_reaction_s, vehicle.careful_decel_mps2))
    )
    verdicts, route_lanes = (
        rows(len(traces), VERDICT),
        np.empty(int(scenes["route_m"].sum() * 4) + 8 * len(traces), np.int32),
    )
    room = 24 * len(traces) + 1
    while True:
        timeline = Timeline(rows(room, EVENT), rows(1, TALLY))
        lanes = _judge_batch(
            terrain.atlas, bench, careful, scenes, traces.batch.actors, owned(traces.runs),
            Motion._make(map(owned, traces.motion)), owned(traces.controls.lights), verdicts, timeline, route_lanes,
        )  # fmt: skip
        count = int(timeline.tallies["count"][0])
        if count < room:
            return Verdicts(verdicts, timeline.events[:count], route_lanes[:lanes])
        room = count + 1


@kernel
def _judge_batch(
    atlas: Atlas, bench: _Bench, careful: Careful, scenes: Rows, actors: Rows, runs: Rows, motion: Motion, lights: Ints,
    verdicts: Rows, timeline: Timeline, route_lanes: Ints,
) -> int:  # fmt: skip
    actor = row = step = lanes = 0
    for index in range(len(scenes)):
        scene, told, verdict = scenes[index], runs[index], verdicts[index]
        verdict.scenario_id, verdict.status, verdict.violation, verdict.fault = scene.scenario_id, told.status, 0, 0
        verdict.min_distance_m = verdict.destination_distance_m = verdict.min_ttc_s = math.nan
        verdict.nearest_t_s = math.nan
        verdict.finding = verdict.nearest_type = verdict.event = verdict.nearest_actor = NO_TYPE
        own = Motion(motion.x_m[row:], motion.y_m[row:], motion.heading_rad[row:], motion.speed_mps[row:])
        run = Run(scene, actors[actor : actor + scene.actor_count], own, lights[step:], np.int64(told.steps))  # type: ignore[arg-type]
        ego = run.actors[0]
        start = point_at(atlas.lanes, ego.start_lane, ego.start_dist_m)
        goal = point_at(atlas.lanes, ego.destination_lane, ego.destination_dist_m)
        unhindered_s = plan_itinerary(atlas, bench.itinerary, scene, start, goal, ego, math.inf)
        lanes = _list_route(atlas, bench.itinerary, route_lanes, lanes)
        if told.status == 0 and told.steps > 0:
            timeline.tallies[0].scenario = index
            _judge_run(atlas, bench, careful, run, told, unhindered_s, verdict, timeline)
        actor, row, step = actor + scene.actor_count, row + scene.actor_count * told.steps, step + told.steps
    return lanes


@inner
def _list_route(atlas: Atlas, itinerary: Itinerary, lanes: Ints, count: int) -> int:
    (knots, plan), last = path_of(itinerary.paths, 0), -1
    for index in range(plan.count):
        lane = atlas.points[knots[index].point].lane
        if knots[index].s_m <= plan.goal_m and lane != last:
            lanes[count], last, count = lane, lane, count + 1
    lanes[count] = -1
    return count + 1


@inner
def _judge_run(
    atlas: Atlas,
    bench: _Bench,
    careful: Careful,
    run: Run,
    told: Row,
    unhindered_s: float,
    verdict: Row,
    timeline: Timeline,
) -> None:
    route, ego, last = path_of(bench.itinerary.paths, 0), run.actors[0], run.steps - 1
    first_event = timeline.tallies[0].count
    x, y, _ = pose_at(atlas, ego.destination_lane, ego.destination_dist_m, 0.0)
    verdict.destination_distance_m = norm(run.motion.x_m[last] - x, run.motion.y_m[last] - y)
    trace_course(atlas, run, 0, route, bench.ego)
    watch_driving(atlas, run, bench.ego, careful, timeline)
    watch_junctions(atlas, run, bench.ego, careful, timeline)
    struck, struck_s = measure(run, told, verdict, timeline)

    nearest = verdict.nearest_actor
    if nearest != NOBODY:
        step = min(last, max(0, math.ceil(verdict.nearest_t_s * STEPS_PER_S - 1e-6) - (struck != NOBODY)))
        _trace_other(atlas, bench, run, nearest)
        verdict.nearest_type = type_at(atlas, run, bench.ego, bench.theirs, COLLISION, nearest, step)
        if struck != NOBODY:
            reason, a, b = blame(
                atlas, run, bench.ego, bench.theirs, struck, step, careful, path_of(bench.driven, 0), bench.bodies
            )
            timeline.events[note(timeline, struck_s, COLLISION, struck, reason, a, b)].type = verdict.nearest_type
    if run.scene.roams:
        verdict.destination_distance_m = math.nan
    if struck == NOBODY and verdict.destination_distance_m > ARRIVAL_M and told.ending != STOP_TRIGGER:
        reason, other, a, b = blame_delay(atlas, bench.itinerary.router, run, bench.ego, route, unhindered_s)
        note(timeline, last / STEPS_PER_S, NOT_ARRIVED, other, reason, a, b)

    best = math.inf
    for index in range(first_event, min(timeline.tallies[0].count, len(timeline.events))):
        event = timeline.events[index]
        if event.kind >= NEAR_MISS:
            continue
        if event.type == NO_TYPE:
            _trace_other(atlas, bench, run, event.actor)
            step = round(event.t_s * STEPS_PER_S)
            event.type = type_at(atlas, run, bench.ego, bench.theirs, event.kind, event.actor, step)
        # An ego-fault collision comes first, then the earliest ego-fault violation, then the earliest of any.
        fault = FAULT_OF_REASON[event.subject]
        rank = event.t_s + 1e6 * (2 if fault != EGO_FAULT else 0 if event.kind == COLLISION else 1)
        if rank < best:
            best, verdict.event, verdict.violation, verdict.fault = rank, index, event.kind, fault
            verdict.finding = event.type if fault == EGO_FAULT else NO_TYPE


@inner
def _trace_other(atlas: Atlas, bench: _Bench, run: Run, other: int) -> None:
    if other != NOBODY and run.actors[other].type < PEDESTRIAN:
        trace_course(atlas, run, other, path_of(bench.itinerary.paths, 0), bench.theirs)
