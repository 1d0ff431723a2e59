"""One run as the oracles see it, and the events that they note."""

import math
from typing import NamedTuple

import numpy as np

from leade_ray.arrays import Floats, Ints, Row, Rows, record
from leade_ray.compiled import inlined, inner
from leade_ray.scenario.batch import NONE
from leade_ray.scenario.boxes import Box
from leade_ray.scenario.trace import STEPS_PER_S, Motion
from leade_ray.verdict.types import NO_TYPE

NOBODY = NONE

# `subject` is a reason for a violation, a lane for a lane entry, and a movement for a signal change.
EVENT = record(t_s="f8", a="f8", b="f8", type="i8", scenario="i4", kind="i4", actor="i4", subject="i4")
TALLY = record(count="i8", scenario="i8")


class Run(NamedTuple):
    scene: Row
    actors: Rows
    motion: Motion
    lights: Ints
    steps: int


class Timeline(NamedTuple):
    events: Rows
    tallies: Rows  # of one row


@inlined
def box_at(run: Run, actor: int, step: int) -> Box:
    row = actor * run.steps + step
    heading = np.float64(run.motion.heading_rad[row])
    size = run.actors[actor]
    x, y = run.motion.x_m[row], run.motion.y_m[row]
    return Box(x, y, math.cos(heading), math.sin(heading), size.length_m / 2, size.width_m / 2)


@inlined
def speed_at(run: Run, actor: int, step: int) -> float:
    return np.float64(run.motion.speed_mps[actor * run.steps + max(step, 0)])


@inlined
def velocity_at(x_m: Floats, y_m: Floats, row: int) -> tuple[float, float]:
    """Over the step that ends at `row`."""
    return (x_m[row] - x_m[row - 1]) * STEPS_PER_S, (y_m[row] - y_m[row - 1]) * STEPS_PER_S


@inner
def note(timeline: Timeline, t_s: float, kind: int, actor: int, subject: int, a: float, b: float) -> int:
    """Returns the event's row. Past the end of the array it only counts, so that the caller can make more room."""
    tally = timeline.tallies[0]
    row = min(tally.count, len(timeline.events) - 1)
    event = timeline.events[row]
    event.scenario, event.t_s, event.kind, event.actor, event.subject = tally.scenario, t_s, kind, actor, subject
    event.a, event.b, event.type = a, b, NO_TYPE
    tally.count += 1
    return row
