"""What the ego's sensors make of the world: limited by range, weather, light, occlusion and latency."""

from typing import NamedTuple

from leade_ray.arrays import Row, Rows, record, rows
from leade_ray.compiled import inlined, inner
from leade_ray.scenario.boxes import blocks
from leade_ray.scenario.environment import sight_share
from leade_ray.scenario.trace import STEP_S, STEPS_PER_S
from leade_ray.scenario.vehicle import Chassis
from leade_ray.sim.bodies import BODY, STILL_MPS, box_of
from leade_ray.sim.dynamics import roll
from leade_ray.sim.world import HISTORY

# By actor type: car, truck, bus, motorcycle, bicycle, pedestrian, obstacle.
HEIGHT_M = (1.5, 3.4, 3.2, 1.5, 1.7, 1.75, 1.0)
CONFIRM_S = 0.2  # a new object is reported once it has been in sight for this long
COAST_S, COAST_STANDING_S = 1.0, 15.0  # and for this long after it is lost
BLACK_LOSS = 0.3  # of the range, since dark paint returns less light

SIGHTING = record(range_m="f8", seen_s="f8", lost_s="f8")


class Sensor(NamedTuple):
    tracks: Rows  # bodies as perceived, indexed like the real ones; the ego's own is exact
    sightings: Rows
    past: Rows


def new_sensor(count: int) -> Sensor:
    return Sensor(rows(count, BODY), rows(count, SIGHTING), rows((HISTORY, count), BODY))


@inner
def reset_sensor(sensor: Sensor, actors: Rows, scene: Row, chassis: Chassis) -> None:
    for index in range(len(actors)):
        sighting, actor = sensor.sightings[index], actors[index]
        sighting.range_m = chassis.sensor_range_m * sight_share(scene, actor.type) * (1 - BLACK_LOSS * actor.drabness)
        sighting.seen_s, sighting.lost_s = CONFIRM_S, 0.0  # the ego was already looking before the run began
        sensor.tracks[index].present = False


@inlined
def hides(screen_type: int, hidden_type: int) -> bool:
    """Cars, trucks and buses hide whatever is not clearly taller than they are."""
    return screen_type < 3 and HEIGHT_M[screen_type] + 0.3 > HEIGHT_M[hidden_type]


@inlined
def in_sight(bodies: Rows, index: int, range_m: float) -> bool:
    """Whether the ego has a clear line to the middle of a body or to one of its corners."""
    ego, target = bodies[0], bodies[index]
    if (target.x_m - ego.x_m) ** 2 + (target.y_m - ego.y_m) ** 2 > (range_m + target.half_length_m) ** 2:
        return False
    for along, aside in ((0.0, 0.0), (1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)):
        x = target.x_m + along * target.half_length_m * target.cos - aside * target.half_width_m * target.sin
        y = target.y_m + along * target.half_length_m * target.sin + aside * target.half_width_m * target.cos
        clear = True
        for other in range(1, len(bodies)):
            if other != index and hides(bodies[other].type, target.type):
                screen = box_of(bodies[other])
                if blocks(screen, ego.x_m, ego.y_m, x, y):
                    clear = False
                    break
        if clear:
            return True
    return False


@inlined
def sense(sensor: Sensor, bodies: Rows, step: int, chassis: Chassis) -> None:
    """Updates the tracks from a view that is `sensor_latency_s` old, carried forward to now in a straight line."""
    for index in range(len(bodies)):
        sensor.past[step % HISTORY, index] = bodies[index]
    lag = min(step, int(chassis.sensor_latency_s * STEPS_PER_S + 0.5))
    view = sensor.past[(step - lag) % HISTORY][: len(bodies)]
    sensor.tracks[0] = bodies[0]
    for index in range(1, len(bodies)):
        track, sighting = sensor.tracks[index], sensor.sightings[index]
        if not in_sight(view, index, sighting.range_m):
            sighting.lost_s += STEP_S
            if track.present and sighting.lost_s <= (COAST_STANDING_S if track.speed_mps < STILL_MPS else COAST_S):
                _carry_forward(track, STEP_S)
            else:
                track.present, sighting.seen_s = False, 0.0
            continue
        sighting.seen_s, sighting.lost_s = sighting.seen_s + STEP_S, 0.0
        if sighting.seen_s > CONFIRM_S + 1e-6:
            sensor.tracks[index] = view[index]
            track.still_s = min(track.still_s, sighting.seen_s)
            _carry_forward(track, lag * STEP_S)


@inlined
def _carry_forward(track: Row, dt_s: float) -> None:
    distance = roll(track, track.accel_mps2, dt_s)
    track.x_m += distance * track.cos
    track.y_m += distance * track.sin
