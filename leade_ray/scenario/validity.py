"""What makes a start fair."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import NOWHERE, Atlas, norm, pose_at, spacing_m
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.scenario.boxes import Box, reach_m, separation_m
from leade_ray.scenario.environment import grip_mps2

REACTION_S = 1.0
STANDSTILL_GAP_M = 2.0


@inner
def firm_braking_mps2(scene: Row) -> float:
    """What every vehicle can manage, with some to spare."""
    return min(4.5, 0.85 * grip_mps2(scene))


@inner
def safe_gap_m(speed_mps: float, lead_mps: float, braking_mps2: float) -> float:
    """The gap in which a vehicle can stop, should the one ahead brake as hard. An oncoming one has negative speed."""
    oncoming_m = max(0.0, -lead_mps) * REACTION_S
    braking_m = max(0.0, speed_mps**2 - lead_mps * abs(lead_mps)) / (2 * braking_mps2)
    return STANDSTILL_GAP_M + speed_mps * REACTION_S + oncoming_m + braking_m


@inner
def start_box(atlas: Atlas, actor: Row) -> Box:
    x, y, heading = pose_at(atlas, actor.start_lane, actor.start_dist_m, actor.start_offset_m)
    heading += actor.start_heading_rad
    return Box(x, y, math.cos(heading), math.sin(heading), actor.length_m / 2, actor.width_m / 2)


@inner
def starts_clear(atlas: Atlas, actors: Rows, index: int, braking_mps2: float) -> bool:
    """Whether an actor starts apart from all those before it, and none of them too close behind another to stop."""
    box = start_box(atlas, actors[index])
    for earlier in range(index):
        other = start_box(atlas, actors[earlier])
        if separation_m(box, other) < 0.4:
            return False
        if not _can_stop_for(box, actors[index], other, actors[earlier], braking_mps2):
            return False
        if not _can_stop_for(other, actors[earlier], box, actors[index], braking_mps2):
            return False
    return True


@inner
def _can_stop_for(box: Box, actor: Row, ahead: Box, lead: Row, braking_mps2: float) -> bool:
    if actor.type >= PEDESTRIAN or actor.start_speed_mps == 0:
        return True
    # On a bend, the chord between two spots of one lane runs midway between their headings.
    agreement = box.cos * ahead.cos + box.sin * ahead.sin
    way = 0.0 if lead.type == PEDESTRIAN or abs(agreement) < 0.05 else math.copysign(1.0, agreement)
    cos, sin = box.cos + way * ahead.cos, box.sin + way * ahead.sin
    cos, sin = cos / norm(cos, sin), sin / norm(cos, sin)
    dx, dy = ahead.x_m - box.x_m, ahead.y_m - box.y_m
    along_m, aside_m = dx * cos + dy * sin, dy * cos - dx * sin
    if along_m <= 0 or abs(aside_m) > box.half_width_m + ahead.half_width_m + 0.3:
        return True
    gap_m = along_m - box.half_length_m - reach_m(ahead, cos, sin)
    return gap_m >= safe_gap_m(actor.start_speed_mps, way * lead.start_speed_mps, braking_mps2) - 1e-6


@inner
def calm_speed_mps(atlas: Atlas, point: int, half_length_m: float, grip: float, top_mps: float) -> float:
    """The highest starting speed from which the bends, limits and first junction ahead can be met in comfort."""
    points, lanes = atlas.points, atlas.lanes
    braking, lateral = min(2.5, 0.45 * grip), min(2.0, 0.4 * grip)
    best_sq, ahead_m, first = top_mps**2, 0.0, point
    while 2 * braking * (ahead_m - 25.0 - top_mps) < best_sq:
        lane, step = lanes[points[point].lane], points[point].onward
        here_sq = lateral / max(abs(points[point].curvature), 1e-6)
        if lane.speed_limit_mps < lanes[points[first].lane].speed_limit_mps:
            here_sq = min(here_sq, lane.speed_limit_mps**2)
        best_sq = min(best_sq, here_sq + 2 * braking * max(0.0, ahead_m - 8.0))
        if step == NOWHERE or lane.movement != NOWHERE:
            hold_m = 0.0 if lane.movement == NOWHERE else atlas.movements[lane.movement].hold_m
            room_m = ahead_m + hold_m - half_length_m - 1.5
            if room_m <= 0:
                return -1.0
            return min(math.sqrt(best_sq), math.sqrt((braking * REACTION_S) ** 2 + 2 * braking * room_m) - braking)
        ahead_m += spacing_m(points, point, step)
        point = step
    return math.sqrt(best_sq)
