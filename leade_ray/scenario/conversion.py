"""Concrete scenarios between their model and their arrays."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from leade_ray.arrays import Row, Rows, offsets, rows
from leade_ray.errors import InputError
from leade_ray.roads.atlas import pose_at
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import (
    ACTION,
    ACTION_NAMES,
    ACTOR,
    IDLE,
    MAX_ACTIONS,
    NONE,
    SCENE,
    SIZES_M,
    WAYPOINT,
    Annex,
    ScenarioBatch,
)
from leade_ray.scenario.boxes import Box, separation_m
from leade_ray.scenario.concrete import Action, Participant, Scenario, State, split_position
from leade_ray.scenario.limits import LONGEST_ROUTE_M, derive_limits
from leade_ray.scenario.requirement import ActorType, Position
from leade_ray.scenario.validity import start_box
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.settings import suggest

_TYPES, _POSITIONS = list(ActorType), list(Position)
# What each kind of action uses, with its defaults.
_ACTION_FIELDS = {
    "brake": {"duration_s": 1.0, "speed_mps": 0.0, "decel_mps2": 4.0},
    "stop": {"decel_mps2": 4.0},
    "change_left": {"duration_s": 3.0},
    "change_right": {"duration_s": 3.0},
    "wrong_way": {"duration_s": 3.0},
    "walk": {"speed_mps": 1.4},
}


def to_batch(
    terrain: Terrain, scenarios: Sequence[Scenario], vehicle: Vehicle, sources: Sequence[str] | None = None
) -> ScenarioBatch:
    """Numbers the scenarios from 0. Raises InputError, naming the source, for one that cannot be run on this map."""
    sources = sources or [f"scenario {index + 1}" for index in range(len(scenarios))]
    batch = ScenarioBatch.concat(
        [_Encoder(terrain, source).encode(one, vehicle) for one, source in zip(scenarios, sources, strict=True)]
    )
    batch.scenes["scenario_id"] = np.arange(len(batch))
    unrouted = derive_limits(terrain, batch)
    if len(unrouted):
        ego = scenarios[unrouted[0]].ego
        raise InputError(
            f"{sources[unrouted[0]]}: ego: no route of under {LONGEST_ROUTE_M / 1000:.0f} km leads from "
            f"{ego.start.position} to {ego.destination or 'anywhere'}"
        )
    return batch


class _Encoder:
    def __init__(self, terrain: Terrain, source: str) -> None:
        self._terrain, self._source, self._who = terrain, source, "ego"

    def encode(self, scenario: Scenario, vehicle: Vehicle) -> ScenarioBatch:
        count = 1 + len(scenario.participants)
        scenes, actors, actions = rows(1, SCENE), rows(count, ACTOR), rows((count, MAX_ACTIONS), ACTION)
        for name in ("start_lane", "destination_lane", "crossing_lane", "position"):
            actors[name] = NONE
        actions["lane"] = scenes["parent_a"] = scenes["parent_b"] = scenes["requirement"] = NONE
        ego = actors[0]
        ego.length_m, ego.width_m = scenario.ego.length_m or vehicle.length_m, scenario.ego.width_m or vehicle.width_m
        ego.required, scenes["own_size"] = True, bool(scenario.ego.length_m or scenario.ego.width_m)
        self._start(scenario.ego.start, ego)
        ego.cruise_speed_mps = scenario.ego.set_speed_mps or 0.0
        if scenario.ego.destination:
            ego.destination_lane, ego.destination_dist_m = self._position(scenario.ego.destination)
        scenes["roams"] = not (scenario.ego.destination and scenario.ego.must_arrive)
        tracks, own = [rows(0, WAYPOINT)], start_box(self._terrain.atlas, ego)
        jumpers = scenario.storyboard.jumpers_at_start() if scenario.storyboard else set()
        for index, participant in enumerate(scenario.participants, 1):
            self._who = f"participants[{index}]"
            tracks.append(self._participant(participant, actors[index], actions[index]))
            if index not in jumpers and separation_m(own, self._box(actors[index], tracks[-1])) <= 0:
                raise self._error("it starts overlapping the ego")
        waypoints = np.concatenate(tracks, dtype=WAYPOINT).view(np.recarray)
        for name, value in scenario.environment:
            scenes[name] = value
        scenes["signal_offset_s"], scenes["green_s"] = scenario.signals.offset_s, scenario.signals.green_s
        scenes["time_limit_s"] = scenario.time_limit_s or 0.0
        scenes["actor_count"], scenes["waypoint_count"] = count, len(waypoints)
        annex = _annex(scenario)
        return ScenarioBatch(scenes, actors, actions, waypoints, () if annex == Annex() else (annex,))

    def _participant(self, one: Participant, actor: Row, actions: Rows) -> Rows:
        actor.type, actor.required = _TYPES.index(one.type), not one.extra
        actor.position = NONE if one.position is None else _POSITIONS.index(one.position)
        shortest, longest, narrowest, widest = SIZES_M[actor.type]
        actor.length_m = one.length_m or round((shortest + longest) / 2, 2)
        actor.width_m = one.width_m or round((narrowest + widest) / 2, 2)
        actor.drabness = one.drabness
        if one.start is None:
            actor.waypoint_count = len(one.waypoints)
            return self._waypoints(one)
        self._start(one.start, actor)
        actor.cruise_speed_mps = one.start.speed_mps if one.cruise_speed_mps is None else one.cruise_speed_mps
        actor.depart_s, actor.accepted_gap_s = one.depart_s, one.accepted_gap_s
        if one.destination:
            actor.destination_lane, actor.destination_dist_m = self._position(one.destination)
        if one.crossing_lane:
            actor.crossing_lane = self._position(f"{one.crossing_lane}->0")[0]
        for action, row in zip(one.actions, actions, strict=False):
            row.kind, row.at_s, row.after_m = ACTION_NAMES.index(action.kind), action.at_s, action.after_m
            for name, default in _ACTION_FIELDS[action.kind].items():
                row[name] = default if getattr(action, name) is None else getattr(action, name)
            if action.to:
                row.lane, row.dist_m, row.offset_m = *self._position(action.to), action.offset_m
        return rows(0, WAYPOINT)

    def _waypoints(self, one: Participant) -> Rows:
        poses = np.array([
            pose_at(self._terrain.atlas, *self._position(w.position), w.offset_m)
            if isinstance(w.position, str) else (*w.position, 0.0)
            for w in one.waypoints
        ])  # fmt: skip
        track = rows(len(poses), WAYPOINT)
        track.t_s, track.x_m, track.y_m, track.heading_rad = [w.t_s for w in one.waypoints], *poses.T
        if len(track) > 1:
            velocity = np.gradient(track.x_m + 1j * track.y_m, track.t_s)
            track.speed_mps, moving = np.abs(velocity), np.flatnonzero(np.abs(velocity) > 1e-6)
            if len(moving):  # while it stands, it keeps the heading that it last moved in
                latest = np.maximum(np.searchsorted(moving, np.arange(len(track)), side="right") - 1, 0)
                track.heading_rad = np.angle(velocity[moving[latest]])
        for name in ("heading_rad", "speed_mps"):
            given = np.array([getattr(w, name) for w in one.waypoints], float)
            track[name] = np.where(np.isnan(given), track[name], given)
        return track

    def _box(self, actor: Row, track: Rows) -> Box:
        if not len(track):
            return start_box(self._terrain.atlas, actor)
        at = track[0]
        return Box(
            at.x_m, at.y_m, math.cos(at.heading_rad), math.sin(at.heading_rad), actor.length_m / 2, actor.width_m / 2
        )

    def _start(self, state: State, actor: Row) -> None:
        actor.start_lane, actor.start_dist_m = self._position(state.position)
        actor.start_offset_m, actor.start_heading_rad = state.offset_m, state.heading_rad
        actor.start_speed_mps = state.speed_mps

    def _position(self, text: str) -> tuple[int, float]:
        name, dist_m = split_position(text)
        lane = self._terrain.lane_index.get(name)
        if lane is None:
            hint = suggest(name, self._terrain.lane_ids)
            hint = hint if hint.startswith("did") else "`leade map --json` lists the lanes"
            raise self._error(f"the map {self._terrain.network.name} has no lane {name!r}; {hint}")
        length_m = self._terrain.atlas.lanes["length_m"][lane]
        if dist_m > length_m + 0.5:
            raise self._error(f"{text} is past the end of its lane, which is {length_m:.1f} m long")
        return lane, dist_m

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._source}: {self._who}: {cause}")


def _annex(scenario: Scenario) -> Annex:
    names = (scenario.ego.name, *(one.name for one in scenario.participants))
    return Annex(
        scenario.storyboard.model_dump_json(exclude_defaults=True) if scenario.storyboard else None,
        scenario.assertions,
        json.dumps(scenario.parameters) if scenario.parameters else None,
        names if any(names) else (),
    )


def from_batch(terrain: Terrain, batch: ScenarioBatch, labels: Sequence[str] = ()) -> list[Scenario]:
    """`to_batch` of the result simulates exactly as `batch` does."""
    lanes, names = terrain.lane_ids, ACTOR.names or ()
    actors = [dict(zip(names, values, strict=True)) for values in batch.actors.tolist()]
    first_actor, first_waypoint = offsets(batch.scenes["actor_count"]), offsets(batch.actors["waypoint_count"])
    actions = batch.actions.tolist()
    scenarios = []
    for index, scene in enumerate(batch.scenes):
        ego, others = actors[first_actor[index]], range(first_actor[index] + 1, first_actor[index + 1])
        annex = batch.annex(index)
        for actor, name in enumerate(annex.names, first_actor[index]):
            actors[actor]["name"] = name
        scenarios.append(Scenario.model_validate({
            "requirement": labels[scene.requirement] if 0 <= scene.requirement < len(labels) else None,
            "environment": {name: scene[name] for name in ("rain", "fog", "snow", "hour", "gloom")},
            "signals": {"offset_s": scene.signal_offset_s, "green_s": scene.green_s},
            "time_limit_s": scene.time_limit_s,
            "ego": {"start": _state(lanes, ego), "destination": _lane_position(lanes, ego, "destination_")}
            | {"name": ego.get("name"), "must_arrive": not scene.roams}
            | {"set_speed_mps": ego["cruise_speed_mps"] or None}
            | {name: ego[name] for name in ("length_m", "width_m") if scene.own_size},
            "storyboard": json.loads(annex.storyboard or "null"),
            "assertions": annex.assertions,
            "parameters": json.loads(annex.parameters or "{}"),
            "participants": [
                _participant(lanes, actors[i], actions[i], batch.waypoints[first_waypoint[i] : first_waypoint[i + 1]])
                for i in others
            ],
        }))  # fmt: skip
    return scenarios


def _lane_position(lanes: list[str], row: dict[str, Any], prefix: str) -> str | None:
    return None if row[f"{prefix}lane"] == NONE else f"{lanes[row[f'{prefix}lane']]}->{row[f'{prefix}dist_m']!r}"


def _state(lanes: list[str], actor: dict[str, Any]) -> dict[str, Any]:
    rest = {name: actor[f"start_{name}"] for name in ("offset_m", "heading_rad", "speed_mps")}
    return {"position": _lane_position(lanes, actor, "start_"), **rest}


def _participant(
    lanes: list[str], actor: dict[str, Any], actions: list[tuple[Any, ...]], track: Rows
) -> dict[str, Any]:
    described = {
        "name": actor.get("name"), "drabness": actor["drabness"],
        "type": _TYPES[actor["type"]], "extra": not actor["required"], "length_m": actor["length_m"],
        "width_m": actor["width_m"], "position": None if actor["position"] == NONE else _POSITIONS[actor["position"]],
    }  # fmt: skip
    if len(track):
        steps = [{"t_s": t, "position": (x, y), "heading_rad": h, "speed_mps": v} for t, x, y, h, v in track.tolist()]
        return described | {"waypoints": steps}
    if actor["cruise_speed_mps"] + actor["start_speed_mps"] > 0:
        described |= {name: actor[name] for name in ("cruise_speed_mps", "depart_s", "accepted_gap_s")}
    planned = [dict(zip(ACTION.names or (), values, strict=True)) for values in actions]
    return described | {
        "start": _state(lanes, actor),
        "destination": _lane_position(lanes, actor, "destination_"),
        "crossing_lane": None if actor["crossing_lane"] == NONE else lanes[actor["crossing_lane"]],
        "actions": [_action(lanes, action) for action in planned if action["kind"] != IDLE],
    }


def _action(lanes: list[str], row: dict[str, Any]) -> Action:
    kind = ACTION_NAMES[row["kind"]]
    used = {name: row[name] for name in ("at_s", "after_m", "offset_m", *_ACTION_FIELDS[kind])}
    return Action.model_validate({"kind": kind, "to": _lane_position(lanes, row, ""), **used})
