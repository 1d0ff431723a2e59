"""What every algorithm has in common: one population of one requirement, driven by ask and tell."""

from typing import Any, NamedTuple

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.termination import NoTermination

from leade_ray.arrays import Floats, Ints, Rows
from leade_ray.scenario.batch import NONE, ScenarioBatch
from leade_ray.search.archive import Archive
from leade_ray.search.settings import SearchSettings
from leade_ray.search.space import Space, newcomers, population

NO_ONE_NEAR_M = 100.0


def is_excused(outcomes: Rows) -> Any:
    """Which runs ended in a contact that was not the ego's fault. No algorithm gets credit for those."""
    return (outcomes["min_distance_m"] <= 0) & (outcomes["finding"] < 0)


def gaps_m(outcomes: Rows) -> Floats:
    return np.where(is_excused(outcomes), NO_ONE_NEAR_M, np.fmin(outcomes["min_distance_m"], NO_ONE_NEAR_M))


class Brood(NamedTuple):
    genomes: Floats
    parents: Ints  # two scenario ids for each

    @staticmethod
    def fresh(genomes: Floats) -> "Brood":
        return Brood(genomes, np.full((len(genomes), 2), NONE))


class Searcher(Algorithm):
    """Subclasses `breed` and `learn`. The first generation is drawn here, so it is the same for all of them."""

    problem: Space
    random_state: np.random.Generator
    pop: Any
    n_iter: int

    def __init__(self, space: Space, settings: SearchSettings, seed: list[int]) -> None:
        super().__init__(termination=NoTermination())
        self.settings = settings
        self.n_offsprings = settings.offspring
        self.elite_k = 0
        self.appetite = 1.0  # its weight when a block is shared out
        self.setup(space, seed=seed)

    def propose(self, count: int) -> ScenarioBatch:
        """Asks for a generation, and gives its scenarios."""
        self.n_offsprings = count
        self._asked: Any = self.ask()
        return self.batch

    def report(self, outcomes: Rows, archive: Archive) -> None:
        """Tells the outcomes of the last `propose`. A failed run is left out: it has no score."""
        self.shared = archive
        self.ran = np.flatnonzero(outcomes["status"] == 0)
        self.outcomes = outcomes[self.ran]
        members = self._asked[self.ran]
        for member, outcome, scenario_id in zip(
            members, self.outcomes, self.outcomes["scenario_id"].tolist(), strict=True
        ):
            member.outcome, member.scenario_id = outcome, scenario_id
        self.tell(infills=members)

    def seeds(self, uniform: Floats) -> Floats:
        """Fresh genomes of the algorithm's own, for when it has nothing to breed from."""
        return uniform

    def founders(self, uniform: Floats) -> Floats:
        """The seeds of the first generation, which no result can inform."""
        return self.seeds(uniform)

    def breed(self, count: int) -> Brood:
        """The next generation, from `pop`, which is not empty."""
        raise NotImplementedError

    def learn(self, members: Population) -> None:
        """Updates `pop`. `outcomes` are the members', and `ran` their places in `batch`."""
        raise NotImplementedError

    def _initialize_infill(self) -> Population:
        return self._infill()

    def _infill(self) -> Population:
        count, rng = self.n_offsprings, self.random_state
        shared = min(count, self.settings.first_generation) if self.n_iter == 1 else 0
        if len(self.pop):
            brood = self.breed(count)
        else:
            brood = Brood.fresh(self.problem.sample(count, rng))
            brood.genomes[shared:] = (self.founders if self.n_iter == 1 else self.seeds)(brood.genomes[shared:])
        self.generations = np.where(np.arange(count) < shared, 0, self.n_iter)
        genomes = np.ascontiguousarray(brood.genomes)
        self.batch = self.problem.realise(genomes, rng)
        self.parents = brood.parents
        return newcomers(genomes)

    def _initialize_advance(self, infills: Any = None, **_: Any) -> None:
        self.pop = population([])
        self._advance(infills)

    def _advance(self, infills: Any = None, **_: Any) -> None:
        if len(infills):
            self.learn(infills)

    def _post_advance(self) -> None:
        # There is no display, history or end to update, and the optimum is whatever survives.
        self.opt = self.pop
        self.n_iter += 1


class RandomSearch(Searcher):
    """Keeps no population, so every generation is fresh."""

    def learn(self, members: Population) -> None:
        pass
