"""A vehicle's behaviours as timed actions, checked against the road that it will have reached by then."""

import math

from leade_ray.arrays import Floats, Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import LEFT, NOWHERE, RIGHT, STRAIGHT_ON, Atlas, beside, change_room_m, norm, spacing_m, walk
from leade_ray.roads.path import path_of, project
from leade_ray.scenario.batch import BICYCLE, BRAKE, CHANGE_LEFT, CHANGE_RIGHT, STOP, SWERVE
from leade_ray.scenario.genes import CHOICE, DURATION, GAP, INTENSITY
from leade_ray.scenario.placing.stage import (
    ANY_TURN,
    ARRIVAL_EARLY_S,
    PLACED,
    UNLUCKY,
    Stage,
    aim,
    choose_passage,
    ego_distance_m,
    ego_time_s,
    on_route,
    tidy,
)
from leade_ray.scenario.roles import (
    CROSS,
    CUT_IN,
    CUT_OUT,
    FOLLOW_LANE,
    FRONT,
    HALT,
    LEFT_ARM,
    MOVE_LEFT,
    MOVE_RIGHT,
    SLOW_DOWN,
    TURN_ROUND,
    WRONG_WAY,
    behaviour_of,
    mix,
    side_of,
    within,
)

CLEAR_OF_GOAL_M = 14.0  # something that stands nearer to the destination than this leaves the ego no way to it
LANES_APART_M = 2.4  # any closer, they are still forking, and moving over is no lane change


@inner
def seconds_needed(role: Row) -> float:
    """Roughly how long a participant's behaviours take to play out."""
    total_s = 0.0
    for step in range(role.steps):
        behaviour = behaviour_of(role.behaviours, step)
        if behaviour == SLOW_DOWN or behaviour == HALT:
            total_s += 2.5 if step == role.steps - 1 else 5.0
        elif behaviour != FOLLOW_LANE and not CROSS <= behaviour <= TURN_ROUND:
            total_s += 3.5
    return total_s


@inner
def blocks_goal(atlas: Atlas, stage: Stage, point: int) -> bool:
    path, spot = path_of(stage.itinerary.paths, 0), atlas.points[point]
    goal = atlas.points[path.plan.goal]
    if norm(spot.x_m - goal.x_m, spot.y_m - goal.y_m) > 2 * CLEAR_OF_GOAL_M:
        return False
    _, s_m, aside_m = project(path, min(int(path.plan.goal_m), path.plan.count - 1), spot.x_m, spot.y_m)
    return abs(aside_m) < 2.0 and -CLEAR_OF_GOAL_M - 4.0 < s_m - path.plan.goal_m < CLEAR_OF_GOAL_M


@inner
def script_actions(
    atlas: Atlas, stage: Stage, role: Row, genes: Floats, actor: Row, actions: Rows, point: int, begins_s: float
) -> int:
    facts, speed = stage.facts[0], actor.cruise_speed_mps
    mark, ends_s = stage.marks[facts.actor], facts.arrives_s - ARRIVAL_EARLY_S
    t_s, covered_m, after_m, count = begins_s, 0.0, 0.0, 0
    pending_m = _driven_m(actor, begins_s)  # driven, and not yet walked along the map
    lanes_left = side_of(role.position) if role.position < LEFT_ARM else 0
    before_junction, goes_straight = facts.passage != NOWHERE and actor.start_heading_rad == 0, False
    for step in range(role.steps):
        behaviour, action = behaviour_of(role.behaviours, step), actions[count]
        if behaviour == FOLLOW_LANE or (behaviour == WRONG_WAY and actor.start_heading_rad != 0):
            goes_straight = True
            continue
        is_turn, is_cut = CROSS <= behaviour <= TURN_ROUND, behaviour == CUT_IN or behaviour == CUT_OUT
        if is_turn or (is_cut and before_junction and role.position >= LEFT_ARM):  # the ego's lane is beyond it
            turn = behaviour - CROSS if is_turn else ANY_TURN
            point, through_m = _pass_junction(atlas, stage, actor, point, turn, genes[CHOICE])
            if point == NOWHERE:
                return UNLUCKY
            covered_m += through_m
            pending_m, before_junction = 1.0 + 8.0 * genes[GAP], False
            after_m = covered_m + pending_m
            if role.position >= LEFT_ARM:
                t_s = mark.at_line_s + (stage.passages[facts.passage].length_m + pending_m) / max(speed, 0.1)
            else:
                t_s = after_m / max(speed, 0.1) + 2.0 * count
            # One in front holds the ego back, so it is never too late.
            if (actor.required and role.position != FRONT and t_s > ends_s) or (
                count == 0 and step < role.steps - is_turn and t_s > role.start_high
            ):
                return UNLUCKY
            if is_turn:
                continue

        if is_cut and after_m > 0:
            spot = atlas.points[walk(atlas, point, pending_m)[0]]
            s_m, aside_m, agreement = on_route(stage, spot.x_m, spot.y_m, spot.heading_rad)
            lanes_left = 0 if abs(aside_m) < 1.5 else 1 if aside_m > 0 else -1
            if agreement < 0.9 or abs(aside_m) > 5.0 or (lanes_left == 0) != (behaviour == CUT_OUT):
                return UNLUCKY
            if behaviour == CUT_IN and ego_time_s(stage, s_m) < t_s + 3.0:
                return UNLUCKY
        elif behaviour == CUT_IN:
            may_wait = mark.lead_m < 0 and (count > 0 or math.isnan(role.start_low))
            while not _has_room_to_cut_in(stage, actor, mark.lead_m + covered_m + pending_m, t_s):
                if not may_wait or t_s + 3.0 > min(ends_s, facts.enters_s):
                    return UNLUCKY
                pending_m += _driven_m(actor, t_s + 0.3) - _driven_m(actor, t_s)
                t_s += 0.3
        point, walked_m = walk(atlas, point, pending_m if actor.start_heading_rad == 0 else -pending_m)
        if walked_m < pending_m - 1.0:
            return UNLUCKY
        covered_m += walked_m
        action.at_s, action.after_m = tidy(t_s if after_m == 0 else 0.0), tidy(after_m)
        if count == 0 and after_m > 0 and not math.isnan(role.start_low):
            action.at_s = tidy(begins_s)
        if behaviour == SLOW_DOWN or behaviour == HALT:
            pending_m, taken_s = _slow_down(role, genes, actor, action, behaviour, facts.grip_mps2)
            shown_s = (speed - action.speed_mps) / action.decel_mps2 + 0.8
            # It must not be slowing already for the end of its road, or the braking would not be its own.
            free_m = speed**2 / 4.0 + actor.length_m / 2 + 3.0
            if (
                actor.required
                and after_m == 0
                and actor.start_heading_rad == 0
                and walk(atlas, point, free_m)[1] < free_m - 1.0
            ):
                return UNLUCKY
            if behaviour == HALT:
                mark.rests_at = walk(atlas, point, pending_m)[0]
                if blocks_goal(atlas, stage, mark.rests_at):
                    return UNLUCKY
        elif behaviour == WRONG_WAY:
            action.kind, action.duration_s = SWERVE, tidy(mix(genes[DURATION], 1.0, 4.0))
            taken_s, shown_s = action.duration_s + 5.0, 3.0
            pending_m = speed * taken_s
            if atlas.points[point].oncoming == NOWHERE or walk(atlas, point, 3.0 * speed)[1] < 3.0 * speed - 1.0:
                return UNLUCKY
        else:
            action.duration_s = tidy(mix(genes[INTENSITY], 3.6, 2.1))
            pending_m = max(10.0, speed * action.duration_s)
            taken_s = pending_m / max(speed, 0.1)
            shown_s = 0.8 * taken_s
            side = _side_to_change(atlas, point, behaviour, lanes_left, genes[CHOICE])
            if change_room_m(atlas, point, side, pending_m + 12.0) < pending_m + 12.0:
                return UNLUCKY
            if spacing_m(atlas.points, point, beside(atlas.points, point, side)) < LANES_APART_M:
                return UNLUCKY
            action.kind, lanes_left = CHANGE_LEFT if side == LEFT else CHANGE_RIGHT, lanes_left + side
            point = beside(atlas.points, point, side)
            mark.changes_s = t_s if math.isnan(mark.changes_s) else mark.changes_s
        holds_ego_back = 0 < mark.lead_m + covered_m + pending_m < path_of(stage.itinerary.paths, 0).plan.goal_m
        if actor.required and t_s + shown_s > ends_s and not (holds_ego_back and lanes_left == 0):
            return UNLUCKY
        t_s, count = t_s + taken_s, count + 1

    # With no turn asked for, it goes straight on if it can.
    if before_junction and _pass_junction(atlas, stage, actor, point, STRAIGHT_ON, genes[CHOICE])[0] == NOWHERE:
        if goes_straight and (actor.required or role.position >= LEFT_ARM):
            return UNLUCKY
        _pass_junction(atlas, stage, actor, point, ANY_TURN, genes[CHOICE])
    return PLACED


@inner
def _driven_m(actor: Row, t_s: float) -> float:
    """Left to itself, gathering speed at 1.5 m/s2."""
    gain_mps = actor.cruise_speed_mps - actor.start_speed_mps
    gaining_s = min(t_s, gain_mps / 1.5)
    return actor.cruise_speed_mps * t_s - gain_mps * gaining_s + 0.75 * gaining_s**2


@inner
def _has_room_to_cut_in(stage: Stage, actor: Row, at_m: float, t_s: float) -> bool:
    """Whether a vehicle `at_m` along the ego's route is then far enough ahead to move over, rudely but lawfully."""
    ego_m = ego_distance_m(stage, t_s)
    closing_mps = max(0.0, ego_distance_m(stage, t_s + 1.0) - ego_m - actor.cruise_speed_mps)
    gap_m = at_m - ego_m - stage.facts[0].half_length_m - actor.length_m / 2
    return gap_m >= 2.5 + 0.1 * actor.cruise_speed_mps + closing_mps * (0.5 + closing_mps / 10)


@inner
def _pass_junction(atlas: Atlas, stage: Stage, actor: Row, point: int, turn: int, gene: float) -> tuple[int, float]:
    """Aims the vehicle through the junction ahead. Returns the first point beyond it, and how far away that is."""
    entry, approach_m = walk(atlas, point, 400.0)
    index = choose_passage(stage, NOWHERE, entry, turn, gene)
    if index == NOWHERE:
        return NOWHERE, 0.0
    aim(atlas, actor, stage.passages[index].exit)
    return stage.passages[index].exit, approach_m + stage.passages[index].length_m


@inner
def _slow_down(role: Row, genes: Floats, actor: Row, action: Row, behaviour: int, grip: float) -> tuple[float, float]:
    """Fills in a braking action. Returns the metres and seconds that it takes."""
    speed, hardest = actor.cruise_speed_mps, min(4.0 if actor.type == BICYCLE else 6.0, grip)
    action.decel_mps2 = tidy(max(0.1, within(genes[INTENSITY], role.decel_low, role.decel_high, 2.5, hardest)))
    if behaviour == HALT:
        action.kind = STOP
    else:
        action.kind, action.speed_mps = BRAKE, tidy(0.35 * genes[CHOICE] * min(speed, max(actor.start_speed_mps, 2.0)))
        action.duration_s = tidy(mix(genes[DURATION], 0.4, 2.5))
    braking_s = (speed - action.speed_mps) / action.decel_mps2
    braking_m = braking_s * (speed + action.speed_mps) / 2
    return braking_m + action.speed_mps * action.duration_s, braking_s + action.duration_s + math.sqrt(speed)


@inner
def _side_to_change(atlas: Atlas, point: int, behaviour: int, lanes_left: int, gene: float) -> int:
    if behaviour == MOVE_LEFT or behaviour == MOVE_RIGHT:
        return LEFT if behaviour == MOVE_LEFT else RIGHT
    if behaviour == CUT_IN and lanes_left != 0:
        return RIGHT if lanes_left > 0 else LEFT
    side = LEFT if gene < 0.5 else RIGHT
    return side if beside(atlas.points, point, side) != NOWHERE else -side
