"""Draws a site and an accident-prone section, solves each participant, and adds more while the scenario looks safe."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Rows, rows
from leade_ray.roads.atlas import point_at, pose_at
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ACTION, ACTOR, MAX_ACTIONS, NONE, SIZES_M, WAYPOINT, ScenarioBatch
from leade_ray.scenario.boxes import Box, separation_m
from leade_ray.scenario.crisco.roadside import script_roadside
from leade_ray.scenario.crisco.vehicles import JUNCTION_MARGIN_M, script_vehicle
from leade_ray.scenario.crisco.ways import Setting, Unfit, Ways
from leade_ray.scenario.generator import Generator, numbered_in_turn, require_some
from leade_ray.scenario.requirement import PLAIN_ROADS, AbstractParticipant, ActorType, Behaviour, Position, Requirement
from leade_ray.scenario.trace import STEP_S
from leade_ray.scenario.validity import start_box
from leade_ray.scenario.vehicle import Vehicle

CRITICAL_TTC_S, MOST_ADDED = 2.0, 2
SCENARIOS_PER_SOLVING, TRIES_PER_SITE, SITES_TO_TRY = 5, 8, 60
# CRISCO's behaviours as participants, and the patterns in which it found them together in crashes.
_BEHAVIOURS = {
    "follow vehicle": "car behind follow_lane", "follow lane": "car left_front follow_lane",
    "cut in": "car right_front cut_in", "cut out": "car front cut_out", "cross": "car left_arm cross",
    "turn around": "car opposite u_turn", "park": "car right_front stand", "retrograde": "car opposite wrong_way",
    "walk along": "pedestrian right_front walk_along", "walk across": "pedestrian right_front walk_across",
}  # fmt: skip
_PATTERNS = (
    ("follow lane", "cut in"), ("follow vehicle", "follow lane", "cut out"), ("cross", "turn around"),
    ("cross", "park", "follow lane"), ("follow lane", "retrograde"), ("cross", "retrograde"),
    ("retrograde", "cut out"), ("walk across", "park"), ("walk across", "cross"), ("walk along", "turn around"),
)  # fmt: skip


class _Cast(NamedTuple):
    """One participant, with a track for each scenario of a solving."""

    actor: Rows
    tracks: list[Rows]


class Crisco:
    """`ego_share` is the share of the speed limit at which the ego is assumed to drive; CRISCO's is a half."""

    def __init__(
        self, terrain: Terrain, requirements: Sequence[Requirement], vehicle: Vehicle, ego_share: float = 0.5
    ) -> None:
        self.terrain, self.requirements, self._ego_share = terrain, list(requirements), ego_share
        self._ways = Ways(terrain)
        self._egos = Generator(terrain, [one.model_copy(update={"participants": ()}) for one in requirements], vehicle)
        self.unhosted = dict(self._egos.unhosted)
        self.hosted = []
        for index in self._egos.hosted:
            if next(self._scenarios(index, np.random.default_rng(index), SITES_TO_TRY), None):
                self.hosted.append(index)
            else:
                self.unhosted[requirements[index].label] = f"its constraints had no solution at {SITES_TO_TRY} sites"

    def sample(self, count: int, seed: int) -> ScenarioBatch:
        """Fresh scenarios, numbered from 0, taking the hosted requirements in turn."""
        require_some(self.terrain, self.hosted, self.unhosted)
        return numbered_in_turn(self.hosted, count, lambda index, many: self._some(index, many, seed))

    def _some(self, index: int, count: int, seed: int) -> ScenarioBatch:
        found = self._scenarios(index, np.random.default_rng([seed, index]), 100 * SITES_TO_TRY)
        return ScenarioBatch.concat(list(islice(found, count)))

    def _scenarios(self, index: int, random: np.random.Generator, patience: int) -> Iterator[ScenarioBatch]:
        requirement, failures = self.requirements[index], 0
        while failures < patience:
            genome = random.random((1, self._egos.gene_count(index)))
            ego = self._egos.realise(index, genome, int(random.integers(2**31)))
            try:
                setting = self._setting(requirement, ego, random)
                cast: list[_Cast] = []
                for wanted in requirement.participants:
                    cast.append(self._solve(setting, ego, cast, wanted, required=True))
            except Unfit:
                failures += 1
                continue
            failures, added = 0, list(self._additions(setting, ego, cast, requirement))
            for number in range(SCENARIOS_PER_SOLVING):
                chosen = list(cast)
                for extra in added:
                    chosen += [extra] if _least_ttc_s(setting, chosen, number) > CRITICAL_TTC_S else []
                yield _batch(ego, chosen, number)

    def _setting(self, requirement: Requirement, ego: ScenarioBatch, random: np.random.Generator) -> Setting:
        atlas, actor, scene = self.terrain.atlas, ego.actors[0], ego.scenes[0]
        start = point_at(atlas.lanes, actor.start_lane, actor.start_dist_m)
        goal = complex(*pose_at(atlas, actor.destination_lane, actor.destination_dist_m, 0.0)[:2])
        passages = [None] if requirement.road in PLAIN_ROADS else self._ways.passages_ahead(start)
        options = [(self._ways.through(start, passage), passage) for passage in passages]
        if not options:
            raise Unfit
        way, passage = min(options, key=lambda option: np.abs(option[0].spots - goal).min())
        if way.junction_m:
            section_m = (max(way.junction_m[0] - JUNCTION_MARGIN_M / 2, 5.0), way.junction_m[1])
        else:
            low, high = ((0.35, 0.65), (0.6, 0.85))[random.integers(2)]  # the middle or the end
            section_m = (low * scene.route_m, high * scene.route_m)
        speed_mps = self._ego_share * float(atlas.lanes[actor.start_lane].speed_limit_mps)
        times_s = np.arange(round(scene.time_limit_s / STEP_S) + 1) * STEP_S
        return Setting(self._ways, way, passage, speed_mps, float(actor.length_m), section_m, times_s, random)

    def _solve(
        self, setting: Setting, ego: ScenarioBatch, cast: list[_Cast], wanted: AbstractParticipant, required: bool
    ) -> _Cast:
        actor = rows(1, ACTOR)
        actor.type, actor.position = list(ActorType).index(wanted.type), list(Position).index(wanted.position)
        length_m, width_m = np.reshape(SIZES_M[actor[0].type], (2, 2)).mean(axis=1).round(2).tolist()
        actor.length_m, actor.width_m, actor.required = length_m, width_m, required
        actor.start_lane = actor.destination_lane = actor.crossing_lane = NONE
        drives = (
            wanted.type not in (ActorType.PEDESTRIAN, ActorType.OBSTACLE) and Behaviour.STAND not in wanted.behaviours
        )
        for _ in range(TRIES_PER_SITE if required else 2):
            with suppress(Unfit):
                if drives:
                    motions, heading_rad = script_vehicle(setting, wanted, length_m, SCENARIOS_PER_SOLVING), 0.0
                else:
                    motions, heading_rad = script_roadside(setting, wanted, length_m, SCENARIOS_PER_SOLVING)
                new = _Cast(actor, [_waypoints(setting, spots, speeds, heading_rad) for spots, speeds in motions])
                if all(self._starts_apart(ego, cast, new, number) for number in range(SCENARIOS_PER_SOLVING)):
                    return new
        raise Unfit

    def _starts_apart(self, ego: ScenarioBatch, cast: list[_Cast], new: _Cast, number: int) -> bool:
        others = [start_box(self.terrain.atlas, ego.actors[0]), *(_first_box(one, number) for one in cast)]
        return all(separation_m(_first_box(new, number), other) > 0.2 for other in others)

    def _additions(
        self, setting: Setting, ego: ScenarioBatch, cast: list[_Cast], requirement: Requirement
    ) -> Iterator[_Cast]:
        """The rest of a pattern that has one of the required behaviours, or else of any pattern."""
        present = {step for one in requirement.participants for step in one.behaviours}
        has = {name for name, words in _BEHAVIOURS.items() if words.split()[2] in present}
        patterns = [pattern for pattern in _PATTERNS if has & set(pattern)] or _PATTERNS
        names = chain.from_iterable(patterns[i] for i in setting.random.permutation(len(patterns)))
        everyone = list(cast)
        for name in dict.fromkeys(name for name in names if name not in has):
            is_critical = all(
                _least_ttc_s(setting, everyone, i) <= CRITICAL_TTC_S for i in range(SCENARIOS_PER_SOLVING)
            )
            if is_critical or len(everyone) - len(cast) == MOST_ADDED:
                return
            kind, position, behaviour = _BEHAVIOURS[name].split()
            if setting.passage is None and name in ("cross", "turn around"):
                continue
            wanted = AbstractParticipant.model_validate({"type": kind, "position": position, "behaviours": [behaviour]})
            with suppress(Unfit):
                everyone.append(self._solve(setting, ego, everyone, wanted, required=False))
                yield everyone[-1]


def _waypoints(setting: Setting, spots: Any, speeds_mps: Any, heading_rad: float) -> Rows:
    """Up to where it stands for good."""
    strides = np.diff(spots)
    moving = np.flatnonzero(np.abs(strides) > 1e-6)
    track = rows(moving[-1] + 2 if len(moving) else 1, WAYPOINT)
    kept = np.arange(len(track))
    track.t_s, track.x_m, track.y_m = setting.times_s[kept], spots.real[kept], spots.imag[kept]
    track.speed_mps, track.heading_rad = speeds_mps[kept], heading_rad
    if len(moving):
        track.heading_rad = np.angle(strides[moving[np.minimum(np.searchsorted(moving, kept), len(moving) - 1)]])
    return track


def _first_box(one: _Cast, number: int) -> Box:
    at, actor = one.tracks[number][0], one.actor[0]
    return Box(at.x_m, at.y_m, np.cos(at.heading_rad), np.sin(at.heading_rad), actor.length_m / 2, actor.width_m / 2)


def _least_ttc_s(setting: Setting, cast: list[_Cast], number: int) -> float:
    """Distance over closing speed, against the assumed ego, while it has not left the section."""
    times_s = setting.times_s[setting.times_s <= setting.section_m[1] / setting.speed_mps + STEP_S]
    ego, least_s = setting.way.at(setting.speed_mps * times_s), np.inf
    for track in (one.tracks[number] for one in cast):
        apart_m = np.abs(np.interp(times_s, track.t_s, track.x_m + 1j * track.y_m) - ego)
        least_s = min(least_s, (apart_m[1:] / np.maximum(-np.diff(apart_m) / STEP_S, 1e-9)).min())
    return float(least_s)


def _batch(ego: ScenarioBatch, cast: list[_Cast], number: int) -> ScenarioBatch:
    tracks = [one.tracks[number] for one in cast]
    scenes, actions = ego.scenes.copy(), rows((1 + len(cast), MAX_ACTIONS), ACTION)
    actors = np.concatenate([ego.actors, *(one.actor for one in cast)], dtype=ACTOR).view(np.recarray)
    waypoints = np.concatenate([rows(0, WAYPOINT), *tracks], dtype=WAYPOINT).view(np.recarray)
    actors.waypoint_count, actions.lane = [0, *map(len, tracks)], NONE
    scenes.actor_count, scenes.waypoint_count = len(actors), len(waypoints)
    return ScenarioBatch(scenes, actors, actions, waypoints)
