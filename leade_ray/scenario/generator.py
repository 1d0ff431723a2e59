"""Matches requirements to the sites of a map, and turns genomes into concrete scenarios there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leade_ray.arrays import Floats, Ints, Rows, owned, rows
from leade_ray.errors import InputError
from leade_ray.roads.model import TrafficControl, Turn
from leade_ray.roads.sites import find_sites
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.batch import ACTION, ACTOR, MAX_ACTIONS, NONE, SCENE, WAYPOINT, ScenarioBatch
from leade_ray.scenario.genes import ACTOR_GENES, SCENE_GENES, SITE
from leade_ray.scenario.placing.realise import EGO, realise_genomes
from leade_ray.scenario.placing.stage import Stage, new_stage
from leade_ray.scenario.requirement import JUNCTION_BEHAVIOURS, MAX_PARTICIPANTS, PLAIN_ROADS, Requirement
from leade_ray.scenario.roles import brief_of, catalogue, roles_of
from leade_ray.scenario.vehicle import Vehicle

LONGEST_ROUTE_M = 1000.0
TRIES_TO_FIT, TRIES_TO_REPAIR = 10, 200
MOST_SITES = 1000  # for one requirement; on a larger map they are spread evenly over it


@dataclass
class _Fit:
    """One requirement on this map."""

    brief: Rows
    roles: Rows
    extras: Rows
    sites: Rows
    witnesses: Floats  # for each site, the required part of a genome that is known to work there

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({name: owned(array) for name, array in state.items()})


class Generator:
    def __init__(
        self, terrain: Terrain, requirements: Sequence[Requirement], vehicle: Vehicle, extra_participants: int = 0
    ) -> None:
        self.terrain, self.requirements, self.extra_participants = terrain, list(requirements), extra_participants
        self._chassis, self._sites = vehicle.chassis, find_sites(terrain)
        self._fits: dict[int, _Fit] = {}
        self.unhosted: dict[str, str] = {}
        for index, requirement in enumerate(self.requirements):
            fit = self._match(index, requirement)
            if isinstance(fit, str):
                self.unhosted[requirement.label] = fit
            else:
                self._fits[index] = fit
        self.hosted = list(self._fits)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_stage"}

    @cached_property
    def _stage(self) -> Stage:
        most_actors = 1 + MAX_PARTICIPANTS + self.extra_participants
        return new_stage(self.terrain.atlas, owned(self._sites.passages), LONGEST_ROUTE_M, most_actors)

    def gene_count(self, requirement: int) -> int:
        return SCENE_GENES + ACTOR_GENES * (len(self.requirements[requirement].participants) + self.extra_participants)

    def site_count(self, requirement: int) -> int:
        return len(self._fits[requirement].sites) if requirement in self._fits else 0

    def realise(self, requirement: int, genomes: Floats, seed: int) -> ScenarioBatch:
        """Always gives a valid scenario for each genome, by repairing it in place where it has to."""
        fit = self._fits[requirement]
        batch, misfits = self._place(fit, genomes, seed, TRIES_TO_REPAIR, roams=True)
        lost = np.flatnonzero(misfits != NONE)
        if len(lost):
            genomes[lost, : fit.witnesses.shape[1]] = fit.witnesses[lost % len(fit.witnesses)]
            batch, _ = self._place(fit, genomes, seed, TRIES_TO_REPAIR, roams=True)
        return batch

    def sample(self, count: int, seed: int) -> ScenarioBatch:
        """Fresh scenarios, numbered from 0, taking the hosted requirements in turn."""
        self.require_some()

        def fresh(index: int, many: int) -> ScenarioBatch:
            genomes = np.random.default_rng([seed, index]).random((many, self.gene_count(index)))
            return self.realise(index, genomes, seed + index)

        return numbered_in_turn(self.hosted, count, fresh)

    def require_some(self) -> None:
        require_some(self.terrain, self.hosted, self.unhosted)

    def _place(self, fit: _Fit, genomes: Floats, seed: int, tries: int, roams: bool) -> tuple[ScenarioBatch, Ints]:
        most = (1 + (genomes.shape[1] - SCENE_GENES) // ACTOR_GENES) * (len(genomes) if roams else 1)
        scenes, actors, actions = rows(len(genomes), SCENE), rows(most, ACTOR), rows((most, MAX_ACTIONS), ACTION)
        scenes["parent_a"] = scenes["parent_b"] = NONE
        misfits = np.empty(len(genomes), np.int64)
        self._stage.facts["random"] = 1 + int(seed) * 2654435761 % 2147483646
        used = realise_genomes(
            self.terrain.atlas, self._stage, fit.sites, fit.brief, fit.roles, fit.extras, self._chassis,
            genomes, tries, roams, scenes, actors, actions, misfits,
        )  # fmt: skip
        return ScenarioBatch(scenes, actors[:used], actions[:used], rows(0, WAYPOINT)), misfits

    def _match(self, index: int, requirement: Requirement) -> _Fit | str:
        """The sites at which the requirement was actually placed, or why there are none."""
        candidates = self._candidates(requirement)
        if isinstance(candidates, str):
            return candidates
        random = np.random.default_rng(0)
        candidates = random.permutation(candidates)
        brief, roles = brief_of(requirement, index), roles_of(requirement.participants)
        sites, witnesses, misfits = [], [], []
        for chunk in np.array_split(candidates, -(-len(candidates) // MOST_SITES)):
            genomes = random.random((len(chunk), SCENE_GENES + ACTOR_GENES * len(roles)))
            genomes[:, SITE] = (np.arange(len(chunk)) + 0.5) / len(chunk)
            trial = _Fit(brief, roles, catalogue(requirement.road), self._sites.sites[chunk], genomes)
            failed = self._place(trial, genomes, 0, TRIES_TO_FIT, roams=False)[1]
            sites += list(chunk[failed == NONE])
            witnesses += list(genomes[failed == NONE])
            misfits += list(failed)
            if len(sites) >= MOST_SITES // 2:
                break
        if not sites:
            return _explain(requirement, len(candidates), max(misfits))
        known = np.array(witnesses)
        known[:, SITE] = (np.arange(len(known)) + 0.5) / len(known)
        return _Fit(brief, roles, trial.extras, self._sites.sites[sites], known)

    def _candidates(self, requirement: Requirement) -> Ints | str:
        road, found = requirement.road, self._sites.of_kind(requirement.road)
        if not len(found):
            return f"the map has no {road} road of 50 m or more" if road in PLAIN_ROADS else f"the map has no {road}"
        if road in PLAIN_ROADS:
            return found
        passages = self._sites.passages[self._sites.sites["passage"][found]]
        turn = Turn(requirement.ego) if requirement.ego in JUNCTION_BEHAVIOURS else Turn.STRAIGHT
        suits = passages["turn"] == list(Turn).index(turn)
        if not suits.any():
            return f"no {road} lets the ego {turn}"
        if requirement.control is not None:
            controls = self.terrain.atlas.movements["control"][passages["movement"]]
            suits &= controls == list(TrafficControl).index(requirement.control)
        return found[suits] if suits.any() else f"no {road} lets the ego {turn} with control: {requirement.control}"


def numbered_in_turn(hosted: list[int], count: int, make: Callable[[int, int], ScenarioBatch]) -> ScenarioBatch:
    """`make` is given a requirement and how many scenarios of it are wanted."""
    parts = []
    for turn, index in enumerate(hosted[:count]):
        ids = np.arange(turn, count, len(hosted))
        parts.append(make(index, len(ids)))
        parts[-1].scenes["scenario_id"] = ids
    batch = ScenarioBatch.concat(parts)
    return batch.take(np.argsort(batch.ids))


def require_some(terrain: Terrain, hosted: list[int], unhosted: dict[str, str]) -> None:
    if not hosted:
        reasons = "; ".join(f"{label}: {reason}" for label, reason in list(unhosted.items())[:3])
        raise InputError(f"{terrain.network.name}: the map can host none of the requirements ({reasons})")


def _explain(requirement: Requirement, sites: int, furthest: int) -> str:
    where = f"none of the {sites} {requirement.road} sites has"
    if furthest == EGO:
        speed = " at the speed asked for" if requirement.ego_speed_mps else ""
        return f"{where} the lanes and length for the ego to {requirement.ego}{speed}"
    one = requirement.participants[furthest]
    what = f"{one.type}, {one.position}, {' then '.join(one.behaviours)}"
    return f"{where} the lane or the room for participant {furthest + 1} ({what})"
