"""The environment, the ego's start and destination, and the timing of the lights."""

import math

from leade_ray.arrays import Floats, Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, SIGNAL, Atlas, beside, change_room_m, walk, wrap_angle
from leade_ray.roads.path import knot_before, path_of
from leade_ray.roads.sites import CURVE, CURVE_RAD, STRAIGHT_RAD
from leade_ray.scenario.batch import CAR, NONE, PEDESTRIAN
from leade_ray.scenario.environment import GREEN_S, grip_mps2, phase_of, phase_s
from leade_ray.scenario.genes import APPROACH, DEPARTURE, EGO_SPEED, HOUR, SEVERITY, SIGNAL_TIMING, WEATHER
from leade_ray.scenario.itinerary import plan_itinerary, time_limit_s, top_speed_mps
from leade_ray.scenario.placing.stage import IMPOSSIBLE, PLACED, UNLUCKY, Stage, aim, put, tidy, tidy_down
from leade_ray.scenario.roles import (
    BEHIND,
    CLEAR,
    CUT_IN,
    DAY,
    DUSK,
    FOG,
    LEFT_ARM,
    MOVE_LEFT,
    MOVE_RIGHT,
    RAIN,
    RIGHT_ARM,
    RIGHT_REAR,
    SNOW,
    behaviour_of,
    mix,
    within,
)
from leade_ray.scenario.validity import calm_speed_mps, firm_braking_mps2
from leade_ray.scenario.vehicle import Chassis


@inner
def set_environment(scene: Row, brief: Row, genes: Floats) -> None:
    weather, gene = brief.weather, genes[WEATHER]
    severity = tidy(mix(genes[SEVERITY], 0.3 if weather == NONE else 0.5, 1.0))
    if weather == NONE:
        weather = CLEAR if gene < 0.55 else RAIN if gene < 0.75 else FOG if gene < 0.9 else SNOW
    scene.rain, scene.fog, scene.snow = (
        severity * (weather == RAIN),
        severity * (weather == FOG),
        severity * (weather == SNOW),
    )
    if brief.time == NONE:
        scene.hour = tidy(mix(genes[HOUR], 8.0, 23.0))
    else:
        first, last = (8.0, 16.0) if brief.time == DAY else (18.0, 19.0) if brief.time == DUSK else (21.0, 23.9)
        scene.hour = tidy(mix(genes[HOUR], first, last))
    scene.green_s, scene.signal_offset_s = GREEN_S, 0.0


@inner
def place_ego(
    atlas: Atlas,
    stage: Stage,
    site: Row,
    brief: Row,
    roles: Rows,
    chassis: Chassis,
    genes: Floats,
    scene: Row,
    ego: Row,
) -> int:
    facts = stage.facts[0]
    facts.passage, facts.half_length_m = site.passage, chassis.length_m / 2
    facts.grip_mps2, facts.braking_mps2 = grip_mps2(scene), firm_braking_mps2(scene)
    limit_mps = atlas.lanes[atlas.points[site.point].lane].speed_limit_mps
    behind_m, ahead_m = _room_asked_for(roles)
    side = 1 if brief.task == MOVE_LEFT else -1 if brief.task == MOVE_RIGHT else 0
    if site.passage == NOWHERE:
        start, before_m = walk(atlas, site.point, min(behind_m, 0.3 * site.run_m) + 4.0 + 8.0 * genes[APPROACH])
        run_m = min(site.run_m - before_m - 6.0, max(limit_mps * mix(genes[DEPARTURE], 9.0, 14.0), 80.0, ahead_m))
        if site.kind == CURVE:
            run_m = max(run_m, _straight_for_m(atlas, start, CURVE_RAD, site.run_m - before_m) + 5.0)
            if run_m > site.run_m - before_m - 6.0:
                return UNLUCKY
        else:
            run_m = min(run_m, _straight_for_m(atlas, start, 1.1 * STRAIGHT_RAD, run_m))
        goal = walk(atlas, start, run_m)[0]
        goal = beside(atlas.points, goal, side) if side != 0 else goal
        facts.approach_m = math.inf
    else:
        passage = stage.passages[site.passage]
        wanted_m = max(limit_mps * mix(genes[APPROACH], 3.5, 6.0), 30.0, ahead_m - 30.0) + 25.0 * abs(side)
        room_m = walk(atlas, passage.entry, -wanted_m - behind_m - 3.0)[1] - 3.0
        start, facts.approach_m = walk(atlas, passage.entry, -min(wanted_m, max(room_m - behind_m, 0.55 * room_m)))
        start = beside(atlas.points, start, -side) if side != 0 else start
        run_m = max(mix(genes[DEPARTURE], 50.0, 80.0), 5.0 * limit_mps)
        run_m = min(run_m, walk(atlas, passage.exit, run_m + 8.0)[1] - 8.0)
        goal = walk(atlas, passage.exit, run_m)[0]
        if facts.approach_m < 10.0 or run_m < 8.0:
            return IMPOSSIBLE
        run_m += facts.approach_m + 2.5 * passage.length_m
    if start == NOWHERE or goal == NOWHERE or (side != 0 and change_room_m(atlas, start, side, 35.0) < 35.0):
        return IMPOSSIBLE

    calm_mps = calm_speed_mps(atlas, start, facts.half_length_m, facts.grip_mps2, min(limit_mps, top_speed_mps(scene)))
    calm_mps = min(calm_mps, atlas.lanes[atlas.points[start].lane].speed_limit_mps)
    facts.start, facts.changes_lane = start, side != 0
    # Traffic keeps to the speed limit, so it can only get past an ego that is still gathering speed.
    slowest, fastest = (0.0, 0.5) if _anyone_overtakes(roles) else (0.5, 1.0)
    facts.speed_mps = tidy_down(
        within(genes[EGO_SPEED], brief.speed_low, brief.speed_high, slowest * calm_mps, fastest * calm_mps)
    )
    if calm_mps < 0 or facts.speed_mps > calm_mps + 0.05:
        return UNLUCKY
    ego.type, ego.length_m, ego.width_m, ego.required = CAR, chassis.length_m, chassis.width_m, True
    ego.start_speed_mps = facts.speed_mps
    put(atlas, ego, start)
    aim(atlas, ego, goal)
    facts.arrives_s = plan_itinerary(atlas, stage.itinerary, scene, start, goal, ego, run_m + 60.0)
    if facts.arrives_s == math.inf:
        return IMPOSSIBLE
    path = path_of(stage.itinerary.paths, 0)
    scene.route_m, scene.time_limit_s = tidy(path.plan.goal_m), time_limit_s(atlas, path, scene, facts.arrives_s)
    facts.enters_s, facts.green_s = math.inf, -math.inf
    if site.passage != NOWHERE:
        _time_lights(atlas, stage, roles, genes[SIGNAL_TIMING], scene)
    else:
        scene.signal_offset_s = tidy(genes[SIGNAL_TIMING] * 2 * phase_s(scene))
    return PLACED


@inner
def _straight_for_m(atlas: Atlas, start: int, bend_rad: float, most_m: float) -> float:
    """How far the lane runs before it has turned by `bend_rad`."""
    point, covered_m = start, 0.0
    while covered_m < most_m:
        point, step_m = walk(atlas, point, 2.0)
        if step_m == 0 or abs(wrap_angle(atlas.points[point].heading_rad - atlas.points[start].heading_rad)) > bend_rad:
            break
        covered_m += step_m
    return covered_m


@inner
def _anyone_overtakes(roles: Rows) -> bool:
    for index in range(len(roles)):
        for step in range(roles[index].steps):
            if BEHIND <= roles[index].position <= RIGHT_REAR and behaviour_of(roles[index].behaviours, step) == CUT_IN:
                return True
    return False


@inner
def _room_asked_for(roles: Rows) -> tuple[float, float]:
    """The road that the required participants need behind the ego, and ahead of it."""
    behind_m = ahead_m = 0.0
    for index in range(len(roles)):
        role = roles[index]
        gap_m = 0.0 if math.isnan(role.gap_high) else role.gap_high
        if BEHIND <= role.position <= RIGHT_REAR:
            behind_m = max(behind_m, 30.0, gap_m + 18.0)
        else:
            ahead_m = max(ahead_m, gap_m + 50.0, 45.0 * role.steps + 30.0)
    return behind_m, ahead_m


@inner
def _time_lights(atlas: Atlas, stage: Stage, roles: Rows, gene: float, scene: Row) -> None:
    """Traffic that crosses the ego's way needs a green of its own, so then the ego arrives as that one ends."""
    facts, path = stage.facts[0], path_of(stage.itinerary.paths, 0)
    movement = atlas.movements[stage.passages[facts.passage].movement]
    facts.enters_s = stage.itinerary.times_s[
        knot_before(path, 0, facts.approach_m + movement.hold_m - facts.half_length_m + 2.0)
    ]
    if movement.control != SIGNAL:
        scene.signal_offset_s = tidy(gene * 2 * phase_s(scene))
        return
    crossers = _crosser_count(roles)
    if crossers > 0:
        facts.green_s = max(9.0 + 2.0 * min(crossers, 4), facts.enters_s - 1.0) + 3.0 * gene
    else:
        facts.green_s = facts.enters_s - mix(gene, -4.0, scene.green_s - 3.5)
    phase, phases = phase_of(movement.signal_group)
    scene.signal_offset_s = tidy((phase * phase_s(scene) - facts.green_s) % (phases * phase_s(scene)))
    wait_s = max(0.0, facts.green_s + 1.0 - facts.enters_s)
    facts.enters_s += wait_s
    facts.arrives_s += wait_s


@inner
def _crosser_count(roles: Rows) -> int:
    count = 0
    for index in range(len(roles)):
        on_side_arm = roles[index].position == LEFT_ARM or roles[index].position == RIGHT_ARM
        count += roles[index].type <= PEDESTRIAN and on_side_arm != (roles[index].type == PEDESTRIAN)
    return count
