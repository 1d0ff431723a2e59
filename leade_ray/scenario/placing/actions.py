"""A vehicle's behaviours as timed actions, checked against the road that it will have reached by then."""

import math

from leade_ray.arrays import Floats, Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import LEFT, NOWHERE, RIGHT, STRAIGHT_ON, Atlas, beside, change_room_m, norm, walk
from leade_ray.roads.path import path_of, project
from leade_ray.scenario.batch import BICYCLE, BRAKE, CHANGE_LEFT, CHANGE_RIGHT, STOP, SWERVE
from leade_ray.scenario.genes import CHOICE, DURATION, GAP, INTENSITY
from leade_ray.scenario.placing.stage import ANY_TURN, PLACED, UNLUCKY, Stage, aim, choose_passage, tidy
from leade_ray.scenario.roles import (
    CROSS,
    CUT_IN,
    FOLLOW_LANE,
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
    t_s, covered_m, after_m, count = begins_s, 0.0, 0.0, 0
    pending_m = begins_s * (speed + actor.start_speed_mps) / 2  # driven, and not yet walked along the map
    lanes_left = side_of(role.position) if role.position < LEFT_ARM else 0
    before_junction, goes_straight = facts.passage != NOWHERE, False
    if actor.start_heading_rad != 0:
        before_junction = False
    for step in range(role.steps):
        behaviour, action = behaviour_of(role.behaviours, step), actions[count]
        if behaviour == FOLLOW_LANE or (behaviour == WRONG_WAY and actor.start_heading_rad != 0):
            goes_straight = True
            continue
        if CROSS <= behaviour <= TURN_ROUND:
            point, through_m = _pass_junction(atlas, stage, actor, point, behaviour - CROSS, genes[CHOICE])
            if point == NOWHERE:
                return UNLUCKY
            covered_m += through_m
            pending_m, t_s, before_junction = 1.0 + 8.0 * genes[GAP], 0.0, False
            after_m = covered_m + pending_m
            continue

        point, walked_m = walk(atlas, point, pending_m if actor.start_heading_rad == 0 else -pending_m)
        if walked_m < pending_m - 1.0:
            return UNLUCKY
        covered_m += walked_m
        action.at_s, action.after_m = tidy(t_s), tidy(after_m)
        if behaviour == SLOW_DOWN or behaviour == HALT:
            pending_m, taken_s = _slow_down(role, genes, actor, action, behaviour, facts.grip_mps2)
            if behaviour == HALT and blocks_goal(atlas, stage, walk(atlas, point, pending_m)[0]):
                return UNLUCKY
        elif behaviour == WRONG_WAY:
            action.kind, action.duration_s = SWERVE, tidy(mix(genes[DURATION], 1.0, 4.0))
            taken_s = action.duration_s + 5.0
            pending_m = speed * taken_s
            if atlas.points[point].oncoming == NOWHERE or walk(atlas, point, 3.0 * speed)[1] < 3.0 * speed - 1.0:
                return UNLUCKY
        else:
            taken_s = action.duration_s = tidy(mix(genes[INTENSITY], 3.6, 2.1))
            pending_m = max(10.0, speed * taken_s)
            side = _side_to_change(atlas, point, behaviour, lanes_left, genes[CHOICE])
            if change_room_m(atlas, point, side, pending_m + 12.0) < pending_m + 12.0:
                return UNLUCKY
            action.kind, lanes_left = CHANGE_LEFT if side == LEFT else CHANGE_RIGHT, lanes_left + side
            point = beside(atlas.points, point, side)
        t_s, count = t_s + taken_s, count + 1

    # With no turn asked for, it goes straight on if it can.
    if before_junction and _pass_junction(atlas, stage, actor, point, STRAIGHT_ON, genes[CHOICE])[0] == NOWHERE:
        if goes_straight and role.steps == 1 and role.position >= LEFT_ARM:
            return UNLUCKY
        _pass_junction(atlas, stage, actor, point, ANY_TURN, genes[CHOICE])
    return PLACED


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
