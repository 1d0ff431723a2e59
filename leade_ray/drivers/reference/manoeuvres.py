"""Path planning: the lane changes that the route needs, and getting past what blocks the lane."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import LEFT, NOWHERE, RIGHT, SIGNAL, Atlas, beside, kerb_m, offsets_from
from leade_ray.roads.path import Path, extend, first_gate, gate_start_m, knot_before, set_speeds, shift
from leade_ray.roads.routing import CHANGE_PENALTY_M, Router, find_route
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.environment import GREEN, light_of
from leade_ray.sim.driving import band_is_clear, change_lane, lane_beside

CHANGE_S = 3.5
SLOW_MPS = 2.5  # anything slower is worth passing
PASSING_GAP_M = 0.65
QUEUE_M, QUEUE_PATIENCE_S = 35.0, 7.0


@inner
def change_for_route(atlas: Atlas, router: Router, path: Path, tracks: Rows, forecasts: Rows, mind: Row) -> bool:
    plan, ego = path.plan, tracks[0]
    landing, offset_m, length_m = lane_beside(atlas, path, plan.change_side, ego.speed_mps, CHANGE_S)
    length_m = min(length_m, max(plan.change_by_m - mind.s_m, 0.0) + 11.0)
    if landing == NOWHERE or length_m < 2.0 * ego.speed_mps or not _gap_is_safe(path, tracks, mind, offset_m):
        return False
    # Do not pull in behind a blockage that there is still room to get past.
    blocked_m = _slow_traffic_at_m(tracks, forecasts, offset_m, mind.s_m + 70.0)
    if blocked_m + 10.0 < plan.change_by_m:
        return False
    change_lane(atlas, router, path, ego, mind, landing, length_m)
    return True


@inner
def _gap_is_safe(path: Path, tracks: Rows, mind: Row, offset_m: float) -> bool:
    return band_is_clear(path, tracks, 0, mind.s_m, offset_m, 0.9, 0.8 * path.plan.braking_mps2)


@inner
def _slow_traffic_at_m(tracks: Rows, forecasts: Rows, offset_m: float, until_m: float) -> float:
    """Where the nearest slow or oncoming thing is in a band beside the path."""
    nearest_m, reach_m = math.inf, tracks[0].half_width_m + 0.3
    for index in range(1, len(tracks)):
        seen = forecasts[index]
        in_band = seen.right_m < offset_m + reach_m and seen.left_m > offset_m - reach_m
        if seen.matters and in_band and seen.along_mps < SLOW_MPS and seen.near_m < until_m:
            nearest_m = min(nearest_m, seen.near_m)
    return nearest_m


@inner
def is_blockage(atlas: Atlas, path: Path, track: Row, seen: Row, lights: int, held_s: float) -> bool:
    """Whether something slow in the ego's way is worth passing, rather than a queue or someone crossing."""
    if not -0.5 < seen.along_mps < SLOW_MPS or abs(seen.leftward_mps) > 0.3 or track.accel_mps2 > 0.3:
        return False
    if track.type >= PEDESTRIAN:
        return True
    gate = first_gate(path, knot_before(path, path.plan.cursor, seen.near_m))
    if gate != NOWHERE and gate_start_m(path, gate) - seen.far_m < QUEUE_M:
        movement = atlas.movements[path.knots[gate].movement]
        stopped_by_light = movement.control == SIGNAL and light_of(lights, movement.signal_group) != GREEN
        return min(track.still_s, held_s) > QUEUE_PATIENCE_S and not stopped_by_light
    return track.still_s > 1.0 or held_s > 2.0


@inner
def pass_blockage(
    atlas: Atlas, router: Router, path: Path, tracks: Rows, forecasts: Rows, mind: Row, index: int
) -> bool:
    """Edges past within the lane if that is enough, else changes lane, else borrows the road beside it."""
    seen = forecasts[index]
    if seen.near_m > path.plan.goal_m + tracks[0].half_length_m + 1.0:
        return False
    reach_m = tracks[0].half_width_m + PASSING_GAP_M
    to_left_m, to_right_m = seen.left_m + reach_m, seen.right_m - reach_m
    near_side_m, far_side_m = (to_left_m, to_right_m) if to_left_m <= -to_right_m + 0.2 else (to_right_m, to_left_m)
    if abs(near_side_m) < 1.0 and _swerve(atlas, path, tracks, forecasts, mind, index, near_side_m):
        return True
    for side in (LEFT, RIGHT):
        if _change_past(atlas, router, path, tracks, forecasts, mind, seen, side):
            return True
    return _swerve(atlas, path, tracks, forecasts, mind, index, near_side_m) or _swerve(
        atlas, path, tracks, forecasts, mind, index, far_side_m
    )


@inner
def _change_past(
    atlas: Atlas, router: Router, path: Path, tracks: Rows, forecasts: Rows, mind: Row, seen: Row, side: int
) -> bool:
    ego, points = tracks[0], atlas.points
    landing, offset_m, length_m = lane_beside(atlas, path, side, ego.speed_mps, CHANGE_S)
    length_m = min(length_m, seen.near_m - mind.s_m + 1.5 + 2.0 * seen.along_mps)
    if landing == NOWHERE or length_m < max(8.0, 2.2 * ego.speed_mps) or not _gap_is_safe(path, tracks, mind, offset_m):
        return False
    if _slow_traffic_at_m(tracks, forecasts, offset_m, seen.far_m + 20.0) < math.inf:
        return False
    # The destination must still be in reach from the next lane, once the blockage is behind.
    clear_m = seen.far_m + ego.half_length_m + 2.0 + 6.0 * seen.along_mps
    past = path.knots[knot_before(path, path.plan.cursor, clear_m)].point
    if beside(points, past, side) == NOWHERE:
        return False
    direct_m = find_route(atlas, router, path.knots[path.plan.cursor].point, path.plan.goal, math.inf)[1]
    longest_m = direct_m - (clear_m - mind.s_m) + CHANGE_PENALTY_M + 20.0
    if find_route(atlas, router, beside(points, past, side), path.plan.goal, longest_m)[0] == 0:
        return False
    change_lane(atlas, router, path, ego, mind, landing, length_m)
    return True


@inner
def _swerve(atlas: Atlas, path: Path, tracks: Rows, forecasts: Rows, mind: Row, index: int, offset_m: float) -> bool:
    """Moves the path sideways past a blockage and back, if the road is wide enough and stays free for long enough."""
    ego, seen, plan = tracks[0], forecasts[index], path.plan
    pace_mps = max(ego.speed_mps, 5.0)
    ramp_m = max(5.0 * math.sqrt(abs(offset_m)), ego.speed_mps * math.sqrt(4.0 * abs(offset_m) / plan.lateral_mps2))
    room_m = seen.near_m - mind.s_m + 1.5 * seen.along_mps
    if room_m < 0.85 * ramp_m:
        return False
    alongside_m = (seen.far_m - mind.s_m + ego.half_length_m) * pace_mps / (pace_mps - max(seen.along_mps, 0.0))
    hold_m = max(0.0, alongside_m - ramp_m)
    back_m = min(max(ramp_m, 12.0), plan.goal_m + 2.0 - mind.s_m - ramp_m - hold_m)
    end_m = mind.s_m + ramp_m + hold_m + back_m
    if back_m < 4.0 * math.sqrt(abs(offset_m)) and abs(offset_m) > 1.5:
        return False
    if not _road_has_room(atlas, path, seen.near_m, end_m, offset_m, ego.half_width_m):
        return False

    if abs(offset_m) >= 0.5:
        taken_s = 2.0 + (end_m - mind.s_m) / pace_mps + (pace_mps - ego.speed_mps) / 3.0
        for other in range(1, len(tracks)):
            them = forecasts[other]
            in_band = (
                them.right_m < offset_m + ego.half_width_m + 0.4 and them.left_m > offset_m - ego.half_width_m - 0.4
            )
            met = them.near_m + min(them.along_mps, 0.0) * taken_s < end_m and them.far_m > mind.s_m
            if other != index and them.matters and in_band and met and them.along_mps < pace_mps:
                return False
    if abs(offset_m) >= 1.0 and not _nobody_overtakes(path, tracks, mind, index, offset_m):
        return False
    extend(atlas, path, max(0.0, end_m + 30.0 - path.knots[plan.count - 1].s_m))
    shift(path, plan.cursor, offset_m, ramp_m, hold_m, max(back_m, 5.0))
    set_speeds(path)
    return True


@inner
def _nobody_overtakes(path: Path, tracks: Rows, mind: Row, blockage: int, offset_m: float) -> bool:
    tracks[blockage].present = False
    clear = _gap_is_safe(path, tracks, mind, offset_m + math.copysign(0.4, offset_m))
    tracks[blockage].present = True
    return clear


@inner
def _road_has_room(atlas: Atlas, path: Path, from_m: float, to_m: float, offset_m: float, half_width_m: float) -> bool:
    """Never across a median or a kerb, and in a junction only by a little."""
    points, side = atlas.points, LEFT if offset_m > 0 else RIGHT
    for index in range(
        knot_before(path, path.plan.cursor, from_m), knot_before(path, path.plan.cursor, to_m - 4.0) + 1
    ):
        knot = path.knots[index]
        point = points[knot.point]
        reach_m = side * (offsets_from(points, knot.point, knot.x_m, knot.y_m)[1] + offset_m) + half_width_m
        edge_m = point.half_width_m + (0.8 if atlas.lanes[point.lane].in_junction else 0.15)
        if beside(points, knot.point, side) != NOWHERE and not atlas.lanes[point.lane].in_junction:
            edge_m = 3 * point.half_width_m
        elif point.oncoming != NOWHERE:
            across = points[point.oncoming]
            apart_m = side * offsets_from(points, knot.point, across.x_m, across.y_m)[1]
            if 0 < apart_m < point.half_width_m + across.half_width_m + 0.8:
                edge_m = abs(kerb_m(points, knot.point, side))
        if reach_m > edge_m:
            return False
    return True
