"""Participants that play their motion as written."""

import math

from leade_ray.arrays import Row, Rows
from leade_ray.compiled import inner
from leade_ray.roads.atlas import clamp, wrap_angle


@inner
def play(waypoints: Rows, body: Row, mind: Row, t_s: float) -> None:
    """Moves straight from one waypoint to the next. Before the first and after the last, it stands.

    At a waypoint's own time it has the acceleration that led there, so that a driver cannot see what comes next.
    """
    while mind.action < len(waypoints) - 2 and waypoints[mind.action + 1].t_s < t_s - 1e-9:
        mind.action += 1
    a, b = waypoints[mind.action], waypoints[min(mind.action + 1, len(waypoints) - 1)]
    span_s = max(b.t_s - a.t_s, 1e-9)
    share = clamp((t_s - a.t_s) / span_s, 0.0, 1.0)
    body.x_m, body.y_m = a.x_m + share * (b.x_m - a.x_m), a.y_m + share * (b.y_m - a.y_m)
    body.heading_rad = a.heading_rad + share * wrap_angle(b.heading_rad - a.heading_rad)
    body.cos, body.sin = math.cos(body.heading_rad), math.sin(body.heading_rad)
    moving = a.t_s <= t_s <= b.t_s + 1e-6 and len(waypoints) > 1
    body.speed_mps = a.speed_mps + share * (b.speed_mps - a.speed_mps) if moving else 0.0
    body.accel_mps2 = (b.speed_mps - a.speed_mps) / span_s if moving else 0.0
