"""What a storyboard does between two steps of the world.

Its entities are scripted participants with three waypoints each, of which the last two are rewritten to span the coming
step. The world then moves them, and finds contact, as it does for any other. The first only leads up to the start, so
that no acceleration shows before it has happened.
"""

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inner, kernel
from leade_ray.roads.atlas import Atlas
from leade_ray.roads.locate import off_road_m
from leade_ray.scenario.storyboard.tracks import project_near
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S
from leade_ray.sim.storyboard.gauges import OFF_ROAD, holds
from leade_ray.sim.storyboard.motion import move, tow
from leade_ray.sim.storyboard.movers import TIMED, box_of

LOOK, SETTLE, GO = range(3)
STILL_MPS = 1e-3


@kernel
def take_turn(
    movers: Rows, before: Rows, tracks: Rows, gauges: Rows, bodies: Rows, waypoints: Rows, step: int, mode: int,
    alarm: int,
) -> bool:  # fmt: skip
    """Returns whether there is news for the director.

    LOOK takes in the world's last step and, if there is no news, goes on. SETTLE lets what is instant take effect.
    GO moves everyone.
    """
    t_s, news = step / STEPS_PER_S, False
    if mode == LOOK:
        _follow_ego(tracks[0, : movers[0].knot_count], movers[0], bodies[0])
        for mover in movers:
            is_still = abs(mover.speed_mps) < STILL_MPS
            mover.still_s = (STEP_S + mover.still_s if mover.still_s >= 0 else 0.0) if is_still else -1.0
            news |= mover.finished or mover.s_m > mover.runs_short_m
    elif mode == SETTLE:
        _move_all(movers, before, tracks, 0.0)
        for index in range(1, len(movers)):
            _show(movers[index], bodies[index])
    if mode != GO:
        for gauge in gauges:
            now = holds(gauge, tracks[gauge.who, : movers[gauge.who].knot_count], movers, t_s)
            news, gauge.holds = news or now != gauge.holds, now
        if news or mode == SETTLE or step >= alarm:
            return True
    for index in range(1, len(movers)):
        if step == 0:
            _mark(movers[index], waypoints[3 * index - 3], -STEP_S)
        _mark(movers[index], waypoints[3 * index - 2], t_s + 1e-9)
        movers[index].jumped = False
    _move_all(movers, before, tracks, STEP_S)
    for index in range(1, len(movers)):
        _mark(movers[index], waypoints[3 * index - 1], t_s + STEP_S)
        if step > 0 and movers[index].pace == TIMED:  # the world takes its acceleration from the two speeds
            waypoints[3 * index - 2].speed_mps = movers[index].speed_mps - STEP_S * movers[index].accel_mps2
        movers[index].jumped = False
    return False


@kernel
def time_off_road(atlas: Atlas, movers: Rows, gauges: Rows) -> None:
    for index in range(len(movers)):
        mover, is_watched = movers[index], False
        for gauge in gauges:
            is_watched |= gauge.quantity == OFF_ROAD and gauge.who == index
        if is_watched and off_road_m(atlas, mover.x_m, mover.y_m) > 0:
            mover.off_road_s = STEP_S + mover.off_road_s if mover.off_road_s >= 0 else 0.0
        else:
            mover.off_road_s = -1.0


@inner
def _move_all(movers: Rows, before: Rows, tracks: Rows, dt_s: float) -> None:
    for index in range(len(movers)):
        before[index] = movers[index]
    for index in range(1, len(movers)):
        mover = movers[index]
        if mover.towed_by > 0:
            tow(mover, movers[mover.towed_by])
        elif mover.present:
            mover.finished = move(tracks[index, : mover.knot_count], mover, before[mover.other], dt_s)


@inner
def _follow_ego(track: Rows, ego: Row, body: Row) -> None:
    ego.x_m = body.x_m - ego.ahead_m * body.cos + ego.aside_m * body.sin
    ego.y_m = body.y_m - ego.ahead_m * body.sin - ego.aside_m * body.cos
    ego.travelled_m += (ego.speed_mps + body.speed_mps) / 2 * STEP_S
    ego.heading_rad, ego.speed_mps, ego.accel_mps2 = body.heading_rad, body.speed_mps, body.accel_mps2
    ego.s_m, ego.offset_m, _ = project_near(track, ego.s_m + ego.speed_mps * STEP_S, ego.x_m, ego.y_m)


@inner
def _mark(mover: Row, waypoint: Row, t_s: float) -> None:
    box = box_of(mover)
    waypoint.t_s, waypoint.x_m, waypoint.y_m = t_s, box.x_m, box.y_m
    waypoint.heading_rad, waypoint.speed_mps = mover.heading_rad, abs(mover.speed_mps) if mover.present else 0.0


@inner
def _show(mover: Row, body: Row) -> None:
    """Or the world would sweep it across all that lies between where it was and where it has jumped to."""
    body.x_m, body.y_m, body.cos, body.sin, _, _ = box_of(mover)
    body.heading_rad, body.speed_mps = mover.heading_rad, abs(mover.speed_mps) if mover.present else 0.0
