"""A reconstruction as concrete scenarios: its replay, and a test for each party whose place the driver can take."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Floats
from leade_ray.formats.reports.record import Party, Record
from leade_ray.reconstruction.courses import size_of
from leade_ray.reconstruction.ground import Ground
from leade_ray.reconstruction.staging import Staging
from leade_ray.reconstruction.tracks import Track, starts_at_rest
from leade_ray.roads.atlas import NOWHERE, SIGNAL
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.environment import ALL_RED_S, GREEN_S, YELLOW_S, phase_of
from leade_ray.scenario.requirement import ActorType
from leade_ray.scenario.trace import STEP_S

AFTERMATH_S, DRIVES_ON_S = 0.5, 45.0
EASY_BRAKING_MPS2 = 2.5
ONLOOKER_ROUTE_M = 60
_HOURS = {"daylight": 12.0, "dusk": 18.5, "dark_lit": 19.5, "dark": 23.0}
_REPLACEABLE = (ActorType.CAR, ActorType.TRUCK, ActorType.BUS, ActorType.MOTORCYCLE)


class Twist(NamedTuple):
    """How a test departs from the reconstruction."""

    ego_pace: float = 1.0
    severity: float = 0.5  # of the reported weather
    signal_shift_s: float = 0.0
    paces: Mapping[str, tuple[float, float]] = MappingProxyType({})  # a pace and a surge, by party


AS_REPORTED = Twist()


def replay_of(ground: Ground, record: Record, staging: Staging) -> Scenario:
    """Every party is scripted. The world needs an ego, so one looks on from as far away as the map allows."""
    until_s = staging.crash_s + AFTERMATH_S
    t_s = np.arange(round(until_s / STEP_S) + 1) * STEP_S
    starts = ground.terrain.atlas.lanes["first_point"]
    away_m = np.abs(ground.spots[starts] - staging.tracks[0].poses(np.zeros(1))[0])
    routes = (ground.walk(int(start), "onward", ONLOOKER_ROUTE_M, stops=False) for start in starts[np.argsort(-away_m)])
    route = (
        next((route for route in routes if len(route) > ONLOOKER_ROUTE_M), None)
        or staging.tracks[0].course.strand.points[-25:]
    )
    return Scenario.model_validate({
        **_conditions(ground, record, staging, AS_REPORTED),
        "time_limit_s": until_s,
        "ego": {"start": {"position": ground.position(route[0])}, "destination": ground.position(route[-1])},
        "participants": [
            _scripted(party, track, t_s, t_s - staging.crash_s)
            for party, track in zip(staging.parties, staging.tracks, strict=True)
        ],
    })  # fmt: skip


def roles_in(staging: Staging) -> list[str]:
    """Motor vehicles that start in a lane."""
    pairs = zip(staging.parties, staging.tracks, strict=True)
    return sorted(one.id for one, track in pairs if one.type.value in _REPLACEABLE and track.course.goal != NOWHERE)


def trial_of(ground: Ground, record: Record, staging: Staging, role: str, twist: Twist = AS_REPORTED) -> Scenario:
    """The driver gets one party's start and goal. The others play their tracks, and then drive on."""
    own = [party.id for party in staging.parties].index(role)
    others = sorted(zip(staging.parties, staging.tracks, strict=True), key=lambda one: one[0].id)
    participants = [
        _scripted(party, track, *_clock(track, staging.crash_s, *twist.paces.get(party.id, (1.0, 0.0))))
        for party, track in others
        if party.id != role
    ]
    return Scenario.model_validate({
        **_conditions(ground, record, staging, twist),
        "ego": _ego(ground, staging, own, twist.ego_pace),
        "participants": participants,
    })  # fmt: skip


def _clock(track: Track, crash_s: float, pace: float, surge: float) -> tuple[Floats, Floats]:
    """Times of waypoints, and the track's own time at each.

    It starts where it did, so never on top of the ego. Until the crash it averages `pace`, gaining by `surge`.
    """
    arrives_s, last_pace = crash_s / pace, pace * (1 + surge)
    end_s = arrives_s + min(track.t_s[-1] / last_pace, DRIVES_ON_S)
    t_s = np.concatenate([np.arange(0, arrives_s + 3, 0.25), np.arange(arrives_s + 3.25, end_s + 0.5, 0.5)])
    share = t_s / arrives_s
    return t_s, np.where(share < 1, crash_s * (share - 1) * (1 + surge * share), (t_s - arrives_s) * last_pace)


def _ego(ground: Ground, staging: Staging, own: int, pace: float) -> dict[str, Any]:
    """It starts in the middle of the lane, within the limit, and slowly enough to stop before the junction or crash."""
    track, start_s = staging.tracks[own], -staging.crash_s
    course, spot = track.course, track.poses(np.array([start_s]))[0][0]
    near = course.strand.points[np.abs(course.strand.spots - spot).argmin()]
    point = min(ground.across(int(near)), key=lambda lane: abs(ground.spots[lane] - spot))
    halt_m = min(track.along_m(0.0), course.wait_m if course.movement != NOWHERE else math.inf)
    ahead_m = halt_m - track.along_m(start_s)
    most_mps = min(ground.limit_mps(point), math.sqrt(2 * EASY_BRAKING_MPS2 * max(ahead_m - 2, 0.0)))
    speed_mps = min(float(track.speed_mps(start_s + STEP_S)) * pace, most_mps)
    return {
        "start": {"position": ground.position(point), "speed_mps": math.floor(100 * speed_mps) / 100},
        "destination": ground.position(course.goal),
    }


def _scripted(party: Party, track: Track, t_s: Any, played_s: Any) -> dict[str, Any]:
    spots, headings = track.poses(played_s)
    columns = (t_s.round(3), spots.real.round(3), spots.imag.round(3), np.angle(np.exp(1j * headings)).round(4))
    steps = list(zip(*(column.tolist() for column in columns), strict=True))
    if np.ptp(spots) == 0:
        steps = steps[:1]
    length_m, width_m = size_of(party)
    waypoints = [{"t_s": t, "position": (x, y), "heading_rad": heading} for t, x, y, heading in steps]
    return {"type": party.type.value, "length_m": length_m, "width_m": width_m, "waypoints": waypoints}


def _conditions(ground: Ground, record: Record, staging: Staging, twist: Twist) -> dict[str, Any]:
    environment = {"hour": _HOURS[record.light.value]}
    # The world has no wet or icy road without weather, so light rain or snow stands for one.
    if record.surface.value != "dry":
        environment["rain" if record.surface.value == "wet" else "snow"] = twist.severity / 2
    if record.weather.value in ("rain", "fog", "snow"):
        environment[record.weather.value] = twist.severity
    return {
        "environment": environment,
        "signals": {"offset_s": _signal_offset_s(ground, staging, twist.signal_shift_s)},
    }


def _signal_offset_s(ground: Ground, staging: Staging, shift_s: float) -> float:
    """Gives green to whoever the report says had it; a party that only stands at its light has red."""
    movements, turn_s = ground.terrain.atlas.movements, GREEN_S + YELLOW_S + ALL_RED_S
    lit = [
        (party, track, *phase_of(int(movements["signal_group"][track.course.movement])))
        for party, track in zip(staging.parties[:2], staging.tracks, strict=False)
        if track.course.movement != NOWHERE and movements["control"][track.course.movement] == SIGNAL
    ]
    if not lit:
        return 0.0
    colours = [party.signal.value if party.signal else "" for party, *_ in lit]
    party, track, phase, phases = max(
        zip(lit, colours, strict=True), key=lambda one: ("red", "", "green").index(one[1])
    )[0]
    is_shared = len({one[2] for one in lit}) == 1
    waits = is_shared and "green" not in colours and ("red" in colours or any(one[0].is_still for one in lit))
    into_green_s = -3.0 if waits else min(0.7 - track.t_s[0], 8.0) if starts_at_rest(party) else 8.0
    return round(float((phase * turn_s + into_green_s - staging.crash_s + shift_s) % (phases * turn_s)), 2)
