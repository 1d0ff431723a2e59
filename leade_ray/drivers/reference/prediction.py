"""Prediction: where others are going, relative to the ego's path and through the junctions ahead."""

from leade_ray.arrays import Row, Rows, record
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import NOWHERE, Atlas
from leade_ray.roads.locate import follow
from leade_ray.roads.path import Path, pose_along, project
from leade_ray.sim.bodies import box_of, outline_from, seen_from
from leade_ray.sim.right_of_way import CLAIM_REACH_M, add_claim

UNDECIDED_M = 7.0  # this far into a junction, the ways from one lane cannot yet be told apart
INTENT_S = 1.5

# A track in the frame of the ego's path: the stretch and the band that it covers, and how those change.
FORECAST = record(
    near_m="f8", far_m="f8", right_m="f8", left_m="f8", along_mps="f8", leftward_mps="f8",
    point="i4", matters="?",
)  # fmt: skip


@inlined
def forecast_motion(path: Path, ego: Row, track: Row, forecast: Row, horizon_m: float) -> None:
    """Assumes that the track keeps its speed, and its angle to the ego's path."""
    dx, dy = track.x_m - ego.x_m, track.y_m - ego.y_m
    forecast.matters = track.present and dx * ego.cos + dy * ego.sin > -4.0 and dx * dx + dy * dy < horizon_m**2
    if not forecast.matters:
        return
    at_m, aside_m, half_long_m, half_wide_m, along, across = seen_from(path, box_of(track))
    forecast.near_m, forecast.far_m = at_m - half_long_m, at_m + half_long_m
    forecast.right_m, forecast.left_m = aside_m - half_wide_m, aside_m + half_wide_m
    forecast.along_mps, forecast.leftward_mps = along * track.speed_mps, across * track.speed_mps
    if abs(aside_m) - half_wide_m < 4.0 and abs(across) > 0.12:
        forecast.near_m, forecast.far_m, forecast.right_m, forecast.left_m = outline_from(path, box_of(track))


@inner
def read_intent(path: Path, track: Row, forecast: Row, their_path: Path, their_s_m: float) -> None:
    """Perfect prediction: the drift that the track's own path will give it."""
    x, y, _, _, _ = pose_along(their_path, their_path.plan.cursor, their_s_m + INTENT_S * track.speed_mps)
    now_m = project(path, path.plan.cursor, track.x_m, track.y_m)[2]
    drift_mps = (project(path, path.plan.cursor, x, y)[2] - now_m) / INTENT_S
    if abs(forecast.along_mps) > abs(forecast.leftward_mps):
        forecast.leftward_mps = drift_mps


@inlined
def guess_claims(atlas: Atlas, track: Row, actor: int, forecast: Row, claims: Rows, count: int) -> int:
    """Claims, for a vehicle, every movement that it could still take. Turn signals are not seen."""
    points, lanes = atlas.points, atlas.lanes
    forecast.point = follow(atlas, forecast.point, track.x_m, track.y_m, track.cos, track.sin)
    if forecast.point == NOWHERE:
        return count
    index, s_m = points[forecast.point].lane, points[forecast.point].dist_m
    lane = lanes[index]
    if lane.movement != NOWHERE:
        approach = points[lanes[atlas.movements[lane.movement].first_lane].first_point].backward
        if lane.in_junction and lane.movement_m + s_m < UNDECIDED_M and approach != NOWHERE:
            count = _claim_exits(atlas, points[approach].lane, track, actor, lane.movement_m + s_m, claims, count)
        else:
            count = add_claim(claims, count, actor, lane.movement, lane.movement_m + s_m)
    for _ in range(10):
        s_m -= lanes[index].length_m
        onward = points[lanes[index].first_point + lanes[index].point_count - 1].onward
        if s_m < -CLAIM_REACH_M or onward == NOWHERE:
            break
        count = _claim_exits(atlas, index, track, actor, s_m, claims, count)
        index = points[onward].lane
    return count


@inlined
def _claim_exits(atlas: Atlas, lane: int, track: Row, actor: int, s_m: float, claims: Rows, count: int) -> int:
    first, exits = atlas.lanes[lane].first_successor, atlas.lanes[lane].successor_count
    for to in atlas.successors[first : first + exits]:
        index = atlas.lanes[to].movement
        if index != NOWHERE and atlas.movements[index].first_lane == to:
            slowest_sq = track.speed_mps**2 - 2 * 4.0 * max(0.0, 4.0 - s_m)
            if exits == 1 or slowest_sq < 3 * atlas.movements[index].speed_mps ** 2:
                count = add_claim(claims, count, actor, index, s_m)
    return count
