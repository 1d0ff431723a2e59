"""Gaps, contact, near misses and time to collision between the ego and everyone else."""

import math

from leade_ray.arrays import Row
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import norm, wrap_angle
from leade_ray.scenario.boxes import NO_CONTACT, first_contact, gap_m, time_to_collision_s
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S
from leade_ray.verdict.evidence import NOBODY, Run, Timeline, box_at, note, speed_at, velocity_at
from leade_ray.verdict.types import NEAR_MISS

NEAR_MISS_M = 0.5
LONGEST_TTC_S = 10.0


@inner
def measure(run: Run, told: Row, verdict: Row, timeline: Timeline) -> tuple[int, float]:
    """Fills in the least gap and time to collision. Returns whom the ego touched first, and when.

    Contact is what the rig reports, or what the stored poses show, on a step or between two.
    """
    struck, struck_s = told.contact_actor + 0, told.contact_t_s if told.contact_actor != NOBODY else math.inf
    verdict.min_distance_m, verdict.min_ttc_s = math.inf, LONGEST_TTC_S
    for other in range(1, len(run.actors)):
        least_m, step, touched_s = _closest(run, other, max(verdict.min_distance_m, NEAR_MISS_M))
        if touched_s < struck_s and told.contact_actor == NOBODY:
            struck, struck_s = other, touched_s
        if least_m < verdict.min_distance_m:
            verdict.min_distance_m, verdict.nearest_actor, verdict.nearest_t_s = least_m, other, step / STEPS_PER_S
        if least_m < NEAR_MISS_M and touched_s == math.inf and other != told.contact_actor:
            note(timeline, step / STEPS_PER_S, NEAR_MISS, other, 0, least_m, 0.0)
        verdict.min_ttc_s = least_ttc_s(run, other, 1, run.steps, verdict.min_ttc_s)
    if struck != NOBODY:
        verdict.min_distance_m = verdict.min_ttc_s = 0.0
        verdict.nearest_actor, verdict.nearest_t_s = struck, struck_s
    if verdict.min_ttc_s >= LONGEST_TTC_S:
        verdict.min_ttc_s = math.nan
    if verdict.nearest_actor == NOBODY:
        verdict.min_distance_m = math.nan
    return struck, struck_s


@inlined
def _radii_m(run: Run, other: int) -> tuple[float, float]:
    ego, actor = run.actors[0], run.actors[other]
    return norm(ego.length_m, ego.width_m) / 2, norm(actor.length_m, actor.width_m) / 2


@inner
def _closest(run: Run, other: int, beyond_m: float) -> tuple[float, int, float]:
    """The least gap to one actor if that is under `beyond_m`, its step, and the time of first contact."""
    x, y, heading, first = run.motion.x_m, run.motion.y_m, run.motion.heading_rad, other * run.steps
    own_m, their_m = _radii_m(run, other)
    nearest, nearest_sq = 0, math.inf
    for step in range(run.steps):
        apart_sq = (x[first + step] - x[step]) ** 2 + (y[first + step] - y[step]) ** 2
        if apart_sq < nearest_sq:
            nearest, nearest_sq = step, apart_sq
    if math.sqrt(nearest_sq) - own_m - their_m > beyond_m + 10.0:
        return math.inf, 0, math.inf
    least_m = gap_m(box_at(run, 0, nearest), box_at(run, other, nearest))

    # A gap cannot shrink by more than the two have moved, so most steps need no geometry.
    floor_m, touched_s = -1.0, math.inf
    for step in range(run.steps):
        row, moved_m = first + step, 0.0
        if step > 0:
            moved_m = norm(x[row] - x[row - 1] - x[step] + x[step - 1], y[row] - y[row - 1] - y[step] + y[step - 1])
            moved_m += own_m * abs(wrap_angle(heading[step] - heading[step - 1]))
            moved_m += their_m * abs(wrap_angle(heading[row] - heading[row - 1]))
        floor_m -= moved_m
        if floor_m >= min(least_m, beyond_m) and floor_m > 0:
            continue
        swept, floor_m = floor_m <= 0 and step > 0, norm(x[row] - x[step], y[row] - y[step]) - own_m - their_m
        if floor_m > min(least_m, beyond_m) + moved_m:
            continue
        ego, box = box_at(run, 0, step), box_at(run, other, step)
        floor_m = gap_m(ego, box)
        if floor_m < least_m:
            least_m, nearest = floor_m, step
        if swept:  # unless a storyboard has put it here, from farther than any speed could
            swept = norm(x[row] - x[row - 1], y[row] - y[row - 1]) < 3.0 + 2 * STEP_S * speed_at(run, other, step)
        share = first_contact(box_at(run, 0, step - 1), ego, box_at(run, other, step - 1), box) if swept else NO_CONTACT
        if share != NO_CONTACT or floor_m == 0:
            return 0.0, step, max(0.0, (step - 1 + (1.0 if share == NO_CONTACT else share)) * STEP_S)
    return least_m, nearest, touched_s


@inner
def least_ttc_s(run: Run, other: int, first_step: int, last_step: int, least_s: float) -> float:
    """The least time to collision, were both to keep their velocity, if that is under `least_s`."""
    x, y, first = run.motion.x_m, run.motion.y_m, other * run.steps
    own_m, their_m = _radii_m(run, other)
    reach_m = own_m + their_m
    for step in range(max(first_step, 1), last_step):
        dx, dy = x[first + step] - x[step], y[first + step] - y[step]
        vx, vy = velocity_at(x, y, first + step)
        own_vx, own_vy = velocity_at(x, y, step)
        vx, vy = vx - own_vx, vy - own_vy
        speed_sq = vx * vx + vy * vy
        if dx * vx + dy * vy >= 0 or speed_sq < 0.01 or (dx * vy - dy * vx) ** 2 > reach_m**2 * speed_sq:
            continue
        if dx * dx + dy * dy < (reach_m + least_s * math.sqrt(speed_sq)) ** 2:
            least_s = min(least_s, time_to_collision_s(box_at(run, 0, step), box_at(run, other, step), vx, vy))
    return least_s
