"""Types a user's violations by the same reading of the trace as the built-in ones."""

import math

import numpy as np

from leade_ray.arrays import Ints, Rows, offsets, owned, record, rows
from leade_ray.compiled import kernel
from leade_ray.roads.atlas import LEFT_TURN, RIGHT_TURN, Atlas, point_at
from leade_ray.roads.path import path_of
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.itinerary import Itinerary, new_itinerary, plan_itinerary
from leade_ray.scenario.trace import STEPS_PER_S, Motion, Traces
from leade_ray.verdict.course import Course, new_course, trace_course
from leade_ray.verdict.evidence import NOBODY, Run
from leade_ray.verdict.manoeuvres import type_at
from leade_ray.verdict.types import NO_VIOLATION, ViolationType, unpack

MOMENT = record(scenario="i8", first_actor="i8", first_row="i8", first_step="i8", steps="i8", step="i8", other="i8")


def types_at(terrain: Terrain, traces: Traces, moments: list[tuple[int, float, int | None]]) -> list[ViolationType]:
    """Each moment is a place in the batch, a time and the other party. The types have no kind yet."""
    scenes, steps, asked = traces.batch.scenes, traces.runs["steps"], rows(len(moments), MOMENT)
    asked["scenario"] = places = np.array([place for place, _, _ in moments], np.int64)
    asked["step"] = [round(t_s * STEPS_PER_S) for _, t_s, _ in moments]
    asked["other"] = [NOBODY if other is None else other for _, _, other in moments]
    asked["first_actor"], asked["first_row"] = (
        offsets(scenes["actor_count"])[places],
        offsets(traces.row_counts)[places],
    )
    asked["first_step"], asked["steps"] = offsets(steps)[places], steps[places]
    near_side = LEFT_TURN if terrain.left_hand_traffic else RIGHT_TURN
    ego, theirs = (new_course(max(1, int(steps.max(initial=0))), near_side) for _ in range(2))
    codes = np.empty(len(moments), np.int64)
    _read_types(
        terrain.atlas, new_itinerary(terrain.atlas, scenes["route_m"].max(initial=0.0)), ego, theirs, scenes,
        traces.batch.actors, Motion._make(map(owned, traces.motion)), owned(traces.controls.lights), asked, codes,
    )  # fmt: skip
    return [unpack(code) for code in codes.tolist()]


@kernel
def _read_types(
    atlas: Atlas, itinerary: Itinerary, ego: Course, theirs: Course, scenes: Rows, actors: Rows, motion: Motion,
    lights: Ints, moments: Rows, codes: Ints,
) -> None:  # fmt: skip
    for index in range(len(moments)):
        at = moments[index]
        scene, row = scenes[at.scenario], at.first_row
        own = Motion(motion.x_m[row:], motion.y_m[row:], motion.heading_rad[row:], motion.speed_mps[row:])
        run = Run(
            scene, actors[at.first_actor : at.first_actor + scene.actor_count], own, lights[at.first_step :], at.steps
        )
        if index == 0 or at.scenario != moments[index - 1].scenario:
            driven = run.actors[0]
            start = point_at(atlas.lanes, driven.start_lane, driven.start_dist_m)
            goal = point_at(atlas.lanes, driven.destination_lane, driven.destination_dist_m)
            plan_itinerary(atlas, itinerary, scene, start, goal, driven, math.inf)
            trace_course(atlas, run, 0, path_of(itinerary.paths, 0), ego)
        if at.other != NOBODY and run.actors[at.other].type < PEDESTRIAN:
            trace_course(atlas, run, at.other, path_of(itinerary.paths, 0), theirs)
        codes[index] = type_at(atlas, run, ego, theirs, NO_VIOLATION, at.other, at.step)
