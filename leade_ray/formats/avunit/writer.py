"""A scenario with recorded motion, as a program that keeps to AVUnit's grammar."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from leade_ray.arrays import Floats, Row
from leade_ray.errors import InputError
from leade_ray.formats.avunit import values
from leade_ray.formats.avunit.formulas import decimal, strict_track, text_of
from leade_ray.formats.avunit.interpreter import formula_of
from leade_ray.formats.avunit.places import Places
from leade_ray.formats.avunit.reader import REMARK, Remarks, actor_names
from leade_ray.roads.atlas import pose_at
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Scenario, State, split_position
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.requirement import ActorType
from leade_ray.scenario.vehicle import Vehicle

MODELS = {"car": "Sedan", "truck": "BoxTruck", "bus": "SchoolBus", "motorcycle": "Motorcycle", "bicycle": "Bicyclist"}
TOLERANCE_M, TOLERANCE_MPS, TOLERANCE_RAD = 0.002, 0.005, 0.0005
CREEP_MPS = 0.001  # the language has no time, so a wait is a very slow step
CATCH_UP_MPS = 0.05
Knot = tuple[complex, float, float]


def avunit_text(scenario: Scenario, terrain: Terrain, map_name: str, title: str = "") -> str:
    """Every participant must have waypoints. They are named npc1, npc2... by their numbers in the store."""
    speck = Vehicle.model_validate({}).model_copy(update={"length_m": 0.1, "width_m": 0.1})  # its size is not written
    batch, ego = to_batch(terrain, [scenario], speck), scenario.ego
    (scene,), (own, *others) = batch.scenes, batch.actors
    goal = f"{terrain.lane_ids[own.destination_lane]}->{own.destination_dist_m}"
    lines = [f"ego_vehicle = AV({_ego_state(terrain, ego.start)}, ({_lane_point(goal)}));"]
    actors = {f"npc{number}": actor for number, actor in enumerate(others, 1)}
    places = Places(terrain, values.State(values.LanePoint(*split_position(ego.start.position))))
    groups: dict[str, list[str]] = {"Vehicle": [], "Pedestrian": [], "Obstacle": []}
    tracks = np.split(batch.waypoints, np.cumsum(batch.actors["waypoint_count"])[:-1])[1:]
    speeds_mps = {}
    for (name, actor), track in zip(actors.items(), tracks, strict=True):
        knots, speeds_mps[name] = _knots(track)
        constructor, arguments = _road_user(actor, knots, places, _pose(terrain, ego.start)[2])
        lines.append(f"{name} = {constructor}({arguments});")
        groups[constructor].append(name)
    sized = ({"ego_vehicle": own} if scene.own_size else {}) | actors
    remarks = Remarks(
        signals=scenario.signals, time_limit_s=scene.time_limit_s, must_arrive=not scene.roams,
        set_speed_mps=ego.set_speed_mps, gloom=scene.gloom,
        speeds_mps={name: speeds for name, speeds in speeds_mps.items() if speeds},
        drabness={name: actor.drabness for name, actor in actors.items() if actor.drabness},
        sizes_m={name: (actor.length_m, actor.width_m) for name, actor in sized.items()},
    )  # fmt: skip
    lists = ("{" + ", ".join(names) + "}" for names in groups.values())
    return "\n".join([
        *(f"// {line}" for line in title.replace(REMARK[3:], "").splitlines()),
        *(f"{REMARK} {key}: {json.dumps(value)}" for key, value in remarks.model_dump(exclude_defaults=True).items()),
        *lines,
        f"env = {_environment(scenario)};",
        f"scenario0 = CreateScenario{{load({_string(map_name)}); ego_vehicle; {'; '.join(lists)}; env;}};",
        *_assertions(scenario),
        "",
    ])  # fmt: skip


def _road_user(actor: Row, knots: list[Knot], places: Places, ego_rad: float) -> tuple[str, str]:
    """Its constructor and arguments. An Obstacle neither moves nor turns, so one that does is a Vehicle."""
    first, *later = (_state(*knot, ego_rad) for knot in knots)
    motion = "Waypoint((\n    " + ",\n    ".join(later) + "\n))" if later else ""
    if (kind := list(ActorType)[actor.type]) == ActorType.PEDESTRIAN:
        return "Pedestrian", f"{first}, {motion}" if motion else first
    (spot, heading_rad, _), size = knots[0], (actor.length_m, actor.width_m)
    placed = values.State(values.Point(complex(spot)))
    if kind == ActorType.OBSTACLE and not later and abs(math.sin(heading_rad - places.heading_rad(placed))) < 0.02:
        return "Obstacle", f"{_point(spot)}, (box, {', '.join(map(decimal, size))}, 1.0)"
    return "Vehicle", f'{first}, {motion}, , ("{MODELS.get(kind, "Obstacle")}")'


def _assertions(scenario: Scenario) -> Iterator[str]:
    given = (None, *(one.name for one in scenario.participants))
    renamed = dict(zip(actor_names(given, len(given)), actor_names((), len(given)), strict=True))
    if scenario.assertions:
        yield "Trace trace = EXE(scenario0);"
    for text in scenario.assertions:
        yield f"trace |= {text_of(formula_of(text), lambda name: strict_track(renamed[name]))};"


def _knots(track: Any) -> tuple[list[Knot], list[float]]:
    """Spots, headings and speeds that take the recorded times when acceleration is constant between them.

    So each step has the length that its speeds give it, and the next speed makes up for what that misses. The
    recorded speeds come with them.
    """
    t_s, spots, speeds_mps = track.t_s, track.x_m + 1j * track.y_m, np.abs(track.speed_mps)
    headings_rad = np.unwrap(track.heading_rad)
    if np.abs(spots - spots[0]).max() < TOLERANCE_M:
        return [(spots[0], headings_rad[0], 0.0)], []
    if t_s[0] > 0:
        t_s, spots, headings_rad = (np.insert(column, 0, column[0]) for column in (t_s, spots, headings_rad))
        t_s[0], speeds_mps = 0, np.insert(speeds_mps, 0, 0.0)
    kept = _thinned(t_s, spots, headings_rad, speeds_mps)
    knots = [(spots[0], headings_rad[0], round(max(speeds_mps[0], CREEP_MPS), 5))]
    for index, span_s in zip(kept[1:], np.diff(t_s[kept]), strict=True):
        spot, _, speed_mps = knots[-1]
        way, recorded_mps = spots[index] - spot, speeds_mps[index]
        missing_m = abs(way) - (speed_mps + recorded_mps) / 2 * span_s
        next_mps = round(
            max(recorded_mps + np.clip(missing_m / span_s, -0.5, 0.5 if recorded_mps else CATCH_UP_MPS), CREEP_MPS), 5
        )
        step = (speed_mps + next_mps) / 2 * span_s * np.exp(1j * np.angle(way))
        knots.append((spot + step, headings_rad[index], next_mps))
    return knots, speeds_mps[kept].tolist()


def _thinned(t_s: Floats, spots: Any, headings_rad: Floats, speeds_mps: Floats) -> list[int]:
    """The steps between which the motion is straight and evenly accelerated, within the tolerances."""
    kept, spans = {0}, [(0, len(t_s) - 1)]
    while spans:
        a, b = spans.pop()
        own = slice(a, b + 1)
        elapsed_s = t_s[own] - t_s[a]
        speed_mps = np.interp(t_s[own], t_s[[a, b]], speeds_mps[[a, b]])
        along_m = elapsed_s * (speeds_mps[a] + speed_mps) / 2
        misfit = np.max([
            np.abs(spots[a] + along_m * np.exp(1j * np.angle(spots[b] - spots[a])) - spots[own]) / TOLERANCE_M,
            np.abs(speed_mps - speeds_mps[own]) / TOLERANCE_MPS,
            np.abs(np.interp(t_s[own], t_s[[a, b]], headings_rad[[a, b]]) - headings_rad[own]) / TOLERANCE_RAD,
        ], axis=0)  # fmt: skip
        if b - a > 1 and misfit.max() > 1:
            spans += [(a, (a + b) // 2), ((a + b) // 2, b)]
        else:
            kept.add(b)
    return sorted(kept)


def _pose(terrain: Terrain, state: State) -> tuple[float, float, float]:
    lane, dist_m = split_position(state.position)
    x_m, y_m, heading_rad = pose_at(terrain.atlas, terrain.lane_index[lane], dist_m, state.offset_m)
    return x_m, y_m, heading_rad + state.heading_rad


def _ego_state(terrain: Terrain, state: State) -> str:
    on_lane = _lane_point(state.position)
    place = _point(complex(*_pose(terrain, state)[:2])) if state.offset_m else on_lane
    heading = f"{decimal(state.heading_rad)} rad related to {on_lane}" if state.heading_rad or state.offset_m else ""
    return f"({place}, {heading}, {decimal(state.speed_mps)})"


def _state(spot: complex, heading_rad: float, speed_mps: float, ego_rad: float) -> str:
    turned = decimal(math.remainder(heading_rad - ego_rad, math.tau), 4)
    return f"({_point(spot)}, {turned} rad related to EGO, {decimal(speed_mps)})"


def _point(spot: complex) -> str:
    return f"({decimal(spot.real, 7)}, {decimal(spot.imag, 7)})"


def _lane_point(position: str) -> str:
    lane, dist_m = split_position(position)
    return f"{_string(lane)}->{decimal(dist_m)}"


def _string(text: str) -> str:
    if not re.fullmatch(r"[ !#-~]+", text):
        raise InputError(f"AVUnit's strings hold plain ASCII without quotes, which {text!r:.60} is not")
    return f'"{text}"'


def _environment(scenario: Scenario) -> str:
    levels = scenario.environment.model_dump(exclude={"gloom"})
    hour, minute = divmod(min(round(levels.pop("hour") * 60), 24 * 60 - 1), 60)
    weather = ", ".join(f"{kind}: {decimal(level)}" for kind, level in levels.items())
    return f"Environment({hour}:{minute:02}, {{{weather}}})"
