"""Whose fault a collision is."""

from leade_ray.arrays import Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import FIRST_COME, GIVES_WAY, HAS_WAY, NOWHERE, SIGNAL, Atlas, norm
from leade_ray.roads.locate import locate, off_road_m
from leade_ray.roads.path import Path
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.trace import STEP_S
from leade_ray.verdict.careful import Careful, braking_avoids, first_warning, lay_driven_path, relation, sight_m
from leade_ray.verdict.course import HALT_MPS, Course, crossing_at
from leade_ray.verdict.evidence import Run, box_at, speed_at
from leade_ray.verdict.manoeuvres import RECENT_STEPS, SIDEWAYS_M, manoeuvre_of, origin_of, side_hit, sideways_m
from leade_ray.verdict.reasons import (
    BRAKING_AVOIDS,
    EGO_CHANGED_LANE,
    EGO_FOLLOWED_CLOSE,
    EGO_OUTRAN_SIGHT,
    EGO_RAN_RED,
    EGO_RAN_STOP,
    EGO_SPED,
    EGO_STRAYED,
    EGO_TOOK_WAY,
    NO_REASON,
    NO_TIME,
    OTHER_CUT_IN,
    OTHER_RAN_INTO_EGO,
    OTHER_RAN_RED,
    OTHER_RAN_STOP,
    OTHER_STEPPED_OUT,
    OTHER_STRAYED,
    OTHER_TOOK_WAY,
)
from leade_ray.verdict.rules import has_something_to_pass, is_speeding, limit_at_mps
from leade_ray.verdict.types import FRONT_HIT, ON_WRONG_SIDE, REAR_HIT, SAME_WAY, STANDING, WALKING_ACROSS

SETTLED_S = 3.0  # after this long behind someone, the gap is the follower's choice


@inner
def blame(
    atlas: Atlas,
    run: Run,
    ego: Course,
    theirs: Course,
    other: int,
    step: int,
    careful: Careful,
    path: Path,
    bodies: Rows,
) -> tuple[int, float, float]:
    """The reason, and its two figures. `step` is the last before contact."""
    own_box, box = box_at(run, 0, step), box_at(run, other, step)
    doing, side = manoeuvre_of(atlas, run, theirs, other, step), side_hit(own_box, box)
    is_vehicle = run.actors[other].type < PEDESTRIAN
    same_way = origin_of(atlas, run, ego, theirs, other, step, doing) == SAME_WAY
    lay_driven_path(run, ego, step, path)
    onset = first_warning(run, ego, path, other, step, careful, bodies)
    warning_s, speed = (step + 1 - onset) * STEP_S, speed_at(run, 0, onset)
    at_junction = _junction_rule(atlas, run, ego, theirs, other, step, is_vehicle, same_way)
    ego_stood = _stood_for_s(run, step) >= SETTLED_S
    ego_swerved = abs(sideways_m(ego, step, RECENT_STEPS)) > SIDEWAYS_M
    they_swerved = is_vehicle and abs(sideways_m(theirs, step, RECENT_STEPS + 20)) > SIDEWAYS_M

    if at_junction == EGO_RAN_RED or at_junction == EGO_RAN_STOP or (at_junction == EGO_TOOK_WAY and not ego_stood):
        return at_junction, 0.0, 0.0
    # Whoever borrows the oncoming lane to pass must keep clear of traffic, but owes a pedestrian no more than usual.
    borrowed = not is_vehicle and has_something_to_pass(run, step)
    strayed = (ego.fixes[step].wrong_side and not borrowed) or off_road_m(atlas, own_box.x_m, own_box.y_m) > 0
    if strayed and doing != ON_WRONG_SIDE and not ego_stood and side != REAR_HIT:
        return EGO_STRAYED, 0.0, 0.0
    if ego_swerved and is_vehicle and not they_swerved and doing != STANDING and doing != ON_WRONG_SIDE:  # noqa: SIM102
        if at_junction == NO_REASON and (side != FRONT_HIT or not same_way):
            return EGO_CHANGED_LANE, 0.0, 0.0
    if side == FRONT_HIT and speed_at(run, 0, step) > HALT_MPS:
        gap_m, outside_m, along_mps, _ = relation(run, ego, path, other, onset)
        followed_s = _followed_s(run, ego, path, other, onset, step)
        if same_way and doing != STANDING and (followed_s >= SETTLED_S or followed_s >= step * STEP_S >= 1.5):
            return EGO_FOLLOWED_CLOSE, followed_s, 0.0
        limit_mps = max(limit_at_mps(atlas, ego, onset), run.actors[0].cruise_speed_mps)
        if is_speeding(speed, limit_mps):
            return EGO_SPED, speed, limit_mps
        range_m = sight_m(run, other, careful)
        out_of_the_murk = onset > 0 and outside_m <= 0.1 and gap_m + own_box.half_length_m > range_m - 0.2 * speed - 3.0
        if out_of_the_murk and along_mps > -0.5 and not braking_avoids(run, ego, path, other, onset, step, careful):
            return EGO_OUTRAN_SIGHT, speed, range_m
    from_behind = same_way and side == REAR_HIT
    if not from_behind and braking_avoids(run, ego, path, other, onset, step, careful):
        return BRAKING_AVOIDS, warning_s, 0.0

    if at_junction != NO_REASON and at_junction != EGO_TOOK_WAY:
        return at_junction, 0.0, 0.0
    if doing == ON_WRONG_SIDE:
        return OTHER_STRAYED, 0.0, 0.0
    if they_swerved and not from_behind:
        return OTHER_CUT_IN, warning_s, 0.0
    if doing == WALKING_ACROSS and speed_at(run, 0, step) > HALT_MPS:
        under = locate(atlas, box.x_m, box.y_m, own_box.cos, own_box.sin, 0.0)
        return NO_TIME if under != NOWHERE and atlas.points[under].on_crosswalk else OTHER_STEPPED_OUT, warning_s, 0.0
    dx, dy = own_box.x_m - box.x_m, own_box.y_m - box.y_m
    heads_for_ego = speed_at(run, other, step) * (dx * box.cos + dy * box.sin) > 0.1 * norm(dx, dy)
    if (heads_for_ego and side != FRONT_HIT) or speed_at(run, 0, step) <= HALT_MPS:
        return OTHER_RAN_INTO_EGO, 0.0, 0.0
    return NO_TIME, warning_s, 0.0


@inner
def _stood_for_s(run: Run, step: int) -> float:
    first = step
    while first >= 0 and speed_at(run, 0, first) <= HALT_MPS:
        first -= 1
    return (step - first) * STEP_S if first >= 0 else SETTLED_S


@inner
def _followed_s(run: Run, ego: Course, path: Path, other: int, onset: int, step: int) -> float:
    """For how long the other had been in sight, ahead and squarely in the ego's way."""
    first = step
    while first > onset:
        gap_m, outside_m, along_mps, _ = relation(run, ego, path, other, first - 1)
        if outside_m > -0.3 or gap_m < -0.5 or along_mps < -0.5:
            break
        first -= 1
    return (step - first) * STEP_S


@inner
def _junction_rule(
    atlas: Atlas, run: Run, ego: Course, theirs: Course, other: int, step: int, is_vehicle: bool, same_way: bool
) -> int:
    """Who, if anyone, broke a rule of the junction that the two met in."""
    index = crossing_at(atlas, ego, step, run.actors[0].length_m / 2, 0.0)
    if index == NOWHERE:
        return NO_REASON
    own = ego.crossings[index]
    index = crossing_at(atlas, theirs, step, run.actors[other].length_m / 2, 0.0) if is_vehicle else NOWHERE
    if (own.ran_red or own.ran_stop) and not same_way:
        return EGO_RAN_RED if own.ran_red else EGO_RAN_STOP
    if index == NOWHERE:
        return NO_REASON
    crossing = theirs.crossings[index]
    if (crossing.ran_red or crossing.ran_stop) and not same_way:
        return OTHER_RAN_RED if crossing.ran_red else OTHER_RAN_STOP
    mine, movement = atlas.movements[own.movement], atlas.movements[crossing.movement]
    for row in range(mine.first_conflict, mine.first_conflict + mine.conflict_count):
        if atlas.conflicts[row].other != crossing.movement:
            continue
        priority = atlas.conflicts[row].priority + 0
        if priority == FIRST_COME or (mine.control == SIGNAL and mine.signal_group != movement.signal_group):
            # Whoever entered lawfully, and clearly first, may clear the junction.
            if abs(own.line_step - crossing.line_step) < 5:
                return NO_REASON
            priority = GIVES_WAY if own.line_step > crossing.line_step else HAS_WAY
        if speed_at(run, other, step) <= HALT_MPS and speed_at(run, other, step - 20) <= HALT_MPS:
            return NO_REASON
        too_fast = is_speeding(0.85 * speed_at(run, other, step - 20), limit_at_mps(atlas, theirs, max(0, step - 20)))
        return OTHER_TOOK_WAY if priority == HAS_WAY else NO_REASON if too_fast else EGO_TOOK_WAY
    return NO_REASON
