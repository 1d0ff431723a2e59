"""What weather, darkness and the signal plan mean for a run."""

import math

from leade_ray.arrays import Row
from leade_ray.compiled import inlined, inner
from leade_ray.roads.atlas import clamp
from leade_ray.scenario.batch import BICYCLE

GRAVITY_MPS2 = 9.81
LIGHT_NAMES = ("off", "red", "yellow", "green")
OFF, RED, YELLOW, GREEN = range(4)
GREEN_S, YELLOW_S, ALL_RED_S = 12.0, 4.0, 2.0
SIGNAL_GROUPS = 5  # the phases of two-phase junctions, then those of three-phase junctions
ALL_RED = sum(RED << 2 * group for group in range(SIGNAL_GROUPS))


@inner
def grip_mps2(scene: Row) -> float:
    """Tyre friction is 0.9 when dry, 0.5 in the heaviest rain and 0.3 in the heaviest snow."""
    return GRAVITY_MPS2 * max(0.3, 0.9 - 0.4 * scene.rain - 0.6 * scene.snow)


@inner
def darkness(hour: float) -> float:
    """0 from 07:00 to 17:00, and 1 from 20:00 to 04:00."""
    return clamp((abs(hour - 12.0) - 5.0) / 3.0, 0.0, 1.0)


@inner
def sight_share(scene: Row, actor_type: int) -> float:
    """The share of the sensor's range within which a participant can be made out."""
    unlit = actor_type >= BICYCLE
    weather = (1 - 0.75 * scene.fog) * (1 - 0.3 * scene.rain) * (1 - 0.45 * scene.snow)
    dark = max(darkness(scene.hour), 0.6 * scene.gloom)
    return weather * (1 - (0.45 if unlit else 0.15) * dark) * (0.7 if unlit else 1.0)


@inner
def prudent_speed_mps(scene: Row, range_m: float, braking_mps2: float) -> float:
    """The speed from which a driver can stop, after 0.8 s, for the least visible thing as it comes into sight."""
    delay_mps = 0.8 * braking_mps2
    return (
        math.sqrt(delay_mps**2 + 2 * braking_mps2 * max(range_m * sight_share(scene, BICYCLE) - 3.0, 2.0)) - delay_mps
    )


@inner
def phase_s(scene: Row) -> float:
    return scene.green_s + YELLOW_S + ALL_RED_S


@inner
def phase_of(group: int) -> tuple[int, int]:
    """A signal group's phase, and how many phases its junctions have."""
    return (group, 2) if group < 2 else (group - 2, 3)


@inlined
def lights_at(scene: Row, t_s: float) -> int:
    """Every signal group's light, two bits each. Phase 0 turns green when t + signal_offset_s is zero."""
    turn_s = phase_s(scene)
    turns = int((t_s + scene.signal_offset_s + 1e-9) / turn_s)
    into_s = t_s + scene.signal_offset_s + 1e-9 - turns * turn_s
    light = GREEN if into_s < scene.green_s else YELLOW if into_s < scene.green_s + YELLOW_S else RED
    return ALL_RED + ((light - RED) << 2 * (turns % 2)) + ((light - RED) << 2 * (2 + turns % 3))


@inlined
def light_of(lights: int, group: int) -> int:
    return (lights >> (2 * group)) & 3
