"""MOSAT (Tian et al., ESEC/FSE 2022): NSGA-II on atomic and motif genes, with restarts."""

from typing import Any

import numpy as np
import scipy  # which loads its parts on first use
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.operators.selection.rnd import RandomSelection
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from leade_ray.arrays import Floats
from leade_ray.scenario import genes
from leade_ray.search.baselines import clusters
from leade_ray.search.baselines.variation import any_chromosome, redrawn, varied
from leade_ray.search.distance import mean_distances, remember
from leade_ray.search.searcher import Brood, Searcher, is_excused
from leade_ray.search.space import Space, genomes_of, population
from leade_ray.verdict.feedback import NEVER_S

RATE = 0.4  # of crossover, of mutation, and of each of its two rearrangements
MOTIF_GENES = np.array([genes.TIMING, genes.SPEED, genes.START, genes.INTENSITY])  # how a manoeuvre is played
PARAMETERS = np.setdiff1d(np.arange(genes.ACTOR_GENES), genes.CATEGORICAL_ACTOR_GENES)
RESTART_AFTER, STALLED_AFTER = 5, 3
CLUSTERS, CANDIDATES_PER_SEED, MEMORY = 4, 8, 64


class MotifMutation(Mutation):
    """Genes are atomic or motifs with equal chance. A motif's mutation is aimed at the closest approach."""

    def _do(self, problem: Space, X: Floats, *, nearest: Any, random_state: Any, **_: Any) -> Floats:
        rng, in_use = random_state, problem.in_use(X)
        is_motif = (rng.random(len(X)) < 0.5) & (nearest > 0)
        atomic = redrawn(problem, X, any_chromosome(problem, X, rng), rng.random(len(X)) < 0.5, rng)
        result = np.where(is_motif[:, None], X, atomic)
        actors = problem.actors(result)
        motifs = np.flatnonzero(is_motif)
        actors[motifs, nearest[motifs] - 1, rng.choice(MOTIF_GENES, len(motifs))] = rng.random(len(motifs))
        for i in np.flatnonzero((rng.random(len(X)) < RATE) & (in_use > 1)):
            pair = rng.permutation(in_use[i])[:2]
            low, high = sorted(rng.integers(genes.ROLE, genes.ACTOR_GENES, 2))
            actors[i, pair, low : high + 1] = actors[i, pair[::-1], low : high + 1]
        for i in np.flatnonzero((rng.random(len(X)) < RATE) & (in_use > 0)):
            shuffled = actors[i, rng.integers(in_use[i])]
            shuffled[PARAMETERS] = rng.permutation(shuffled[PARAMETERS])
        return result


class Mosat(Searcher):
    selection, mutation, survival = RandomSelection(), MotifMutation(), RankAndCrowding()
    _violations: Any = None
    _past: Any = None
    _age = _stalled = 0

    def learn(self, members: Population) -> None:
        places, is_finding = self.problem.places(self.batch)[self.ran], self.outcomes["finding"] >= 0
        if is_finding.any():
            self._violations = remember(self._violations, places[is_finding], MEMORY)
        self._past = remember(self._past, genomes_of(members), MEMORY)
        for member, place in zip(members, places, strict=True):
            member.places = place
        pool = population([*self.pop, *members])
        rows, places = np.array([m.outcome for m in pool]), np.array([m.places for m in pool])
        feedback = rows["feedback"]
        objectives = [
            np.where(is_excused(rows), NEVER_S, feedback["ettc_s"]),
            -feedback["jerk_variance"],
            -feedback["deviation_variance"],
            -mean_distances(places, places if self._violations is None else self._violations),
        ]
        for member, values in zip(pool, np.column_stack(objectives), strict=True):
            member.F = values
        self.pop = self.survival.do(self.problem, pool, n_survive=self.n_offsprings, random_state=self.random_state)
        most_critical = min(self.pop, key=lambda member: (member.F[0], member.scenario_id))
        self._stalled = 0 if most_critical.scenario_id >= members[0].scenario_id else self._stalled + 1
        self._age += 1

    def breed(self, count: int) -> Brood:
        if self._age >= RESTART_AFTER and self._stalled >= STALLED_AFTER:
            return self._restart(count)
        pairs = self.selection.do(self.problem, self.pop, count, 2, random_state=self.random_state)
        return varied(self.problem, pairs, self.mutation, (RATE, RATE), self.random_state)

    def _restart(self, count: int) -> Brood:
        """From the genomes that lie farthest from every cluster of past ones."""
        centres = clusters.fitted(self._past, clusters.some_of(self._past, CLUSTERS, self.random_state), 5)
        candidates = self.problem.sample(count * CANDIDATES_PER_SEED, self.random_state)
        self.pop, self._age, self._stalled = population([]), 0, 0
        return Brood.fresh(
            candidates[np.argsort(-scipy.spatial.distance.cdist(candidates, centres).min(axis=1))[:count]]
        )
