"""AV-Fuzzer (Li et al., ISSRE 2020): a GA on safety potential, with a local fuzzer and restarts."""

from collections import deque
from typing import Any

import numpy as np
import scipy  # which loads its parts on first use
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.survival import Survival
from pymoo.operators.selection.rnd import RandomSelection

from leade_ray.arrays import Floats
from leade_ray.search.baselines.variation import any_chromosome, redrawn, varied
from leade_ray.search.distance import remember
from leade_ray.search.searcher import Brood, Searcher, is_excused
from leade_ray.search.space import Space, genomes_of, population
from leade_ray.verdict.feedback import FAR_M

CROSSOVER_RATE, MUTATION_RATE, LOCAL_MUTATION_RATE = 0.4, 0.4, 0.6
EFFECTIVE = 2 / 3  # a third of the original's mutations change nothing
LOCAL_GENERATIONS, LOCAL_AFTER = 5, 2
RESTART_AFTER, RESTART_CANDIDATES, MEMORY = 5, 1000, 64


class SliceMutation(Mutation):
    def _do(self, problem: Space, X: Floats, *, random_state: Any, **_: Any) -> Floats:
        is_action = random_state.random(len(X)) < 0.5
        return redrawn(problem, X, any_chromosome(problem, X, random_state), is_action, random_state)


class Roulette(Survival):
    def __init__(self) -> None:
        super().__init__(filter_infeasible=False)

    def _do(self, problem: Space, pop: Any, *, n_survive: int, random_state: Any, **_: Any) -> Any:
        fitness = np.array([member.fitness for member in pop])
        weights = fitness - fitness.min() + 1e-6
        return pop[random_state.choice(len(pop), n_survive, p=weights / weights.sum())]


class AvFuzzer(Searcher):
    selection, mutation, survival = RandomSelection(), SliceMutation(), Roulette()

    def _setup(self, problem: Space, **_: Any) -> None:
        self.local_left = 0  # generations of the local fuzzer
        self.must_restart = False
        self._best: Any = None
        self._best_since_restart = -np.inf
        self._recent_bests: deque[float] = deque(maxlen=RESTART_AFTER)
        self._age = 0  # generations since the last restart
        self._past: Any = None

    def learn(self, members: Population) -> None:
        feedback = self.outcomes["feedback"]
        fitness = FAR_M - (feedback["centre_gap_m"] + feedback["safety_potential_m"]) / 2
        for member, value in zip(members, np.where(is_excused(self.outcomes), 0, fitness).tolist(), strict=True):
            member.fitness = value
        pool = population([*self.pop, *members])
        best = max(pool, key=lambda member: member.fitness)
        if self._best is None or best.fitness > self._best.fitness:
            self._best = best
        self.pop = self.survival.do(self.problem, pool, n_survive=self.n_offsprings, random_state=self.random_state)
        self._past = remember(self._past, genomes_of(members), MEMORY)
        self._fuzzed_locally() if self.local_left else self._evolved(best.fitness)

    def breed(self, count: int) -> Brood:
        space, rng = self.problem, self.random_state
        if self.must_restart:
            return self._restart(count)
        pairs = self.selection.do(space, self.pop, count, 2, random_state=rng)
        mutation_rate = EFFECTIVE * (LOCAL_MUTATION_RATE if self.local_left else MUTATION_RATE)
        return varied(space, pairs, self.mutation, (CROSSOVER_RATE, mutation_rate), rng)

    def _evolved(self, best: float) -> None:
        has_improved = best > self._best_since_restart
        self._best_since_restart = max(best, self._best_since_restart)
        self.must_restart = self._age >= RESTART_AFTER and best <= sum(self._recent_bests) / RESTART_AFTER + 1e-9
        if has_improved and self._age > LOCAL_AFTER:
            self._suspended, self.pop, self.local_left = self.pop, population([self._best]), LOCAL_GENERATIONS
        self._recent_bests.append(best)
        self._age += 1

    def _fuzzed_locally(self) -> None:
        self.local_left -= 1
        if not self.local_left:
            self.pop = self._suspended
            self.pop[np.argmax([member.fitness for member in self.pop])] = self._best
            self._best_since_restart = max(self._best.fitness, self._best_since_restart)

    def _restart(self, count: int) -> Brood:
        candidates = self.problem.sample(max(count, RESTART_CANDIDATES), self.random_state)
        self.pop, self.must_restart, self._age, self._best_since_restart = population([]), False, 0, -np.inf
        return Brood.fresh(
            candidates[np.argsort(-scipy.spatial.distance.cdist(candidates, self._past).mean(axis=1))[:count]]
        )
