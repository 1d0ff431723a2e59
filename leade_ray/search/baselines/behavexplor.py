"""BehAVExplor (Cheng et al., ISSTA 2023): a corpus fuzzer that spends energy on novel and critical behaviour."""

import math
from typing import Any

import numpy as np
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population

from leade_ray.arrays import Floats, Rows
from leade_ray.scenario import genes
from leade_ray.scenario.batch import NONE
from leade_ray.search.baselines.behaviour import BehaviourModel, windows_of
from leade_ray.search.searcher import Brood, Searcher, gaps_m
from leade_ray.search.space import Space, genomes_of, newcomers, population, reflected

NOVEL_ABOVE = 0.4
SEED_ENERGY, GAUSSIAN_ABOVE = 1.5, 0.5
PLACE_SIGMA, SPEED_SIGMA = 0.2, 0.4  # 12 m of about 60, and 6 m/s of about 15
MAX_CORPUS = 128


def scores_of(outcomes: Rows) -> Floats:
    """g: lower is more critical."""
    feedback = outcomes["feedback"]
    margins_m = np.clip([gaps_m(outcomes), feedback["centre_line_m"], feedback["kerb_m"]], 0, 1)
    return (1 - np.minimum(outcomes["destination_distance_m"], 10) / 10 + margins_m.sum(axis=0)) / 4


class EnergyMutation(Mutation):
    """Gaussian steps for a seed with energy left; everything is drawn anew for one without."""

    def _do(self, problem: Space, X: Floats, *, is_gaussian: Any, random_state: Any, **_: Any) -> Floats:
        sigmas = np.where(problem.is_categorical, 0.0, PLACE_SIGMA)[None]
        problem.actors(sigmas)[..., genes.SPEED] = sigmas[0, genes.EGO_SPEED] = SPEED_SIGMA
        steps = sigmas * random_state.standard_normal(X.shape) * (random_state.random(X.shape) < 0.5)
        return np.where(is_gaussian[:, None], reflected(X + steps), random_state.random(X.shape))


class BehavExplor(Searcher):
    mutation = EnergyMutation()

    def learn(self, members: Population) -> None:
        runs = windows_of(self.outcomes["feedback"])
        for member, score in zip(members, scores_of(self.outcomes).tolist(), strict=True):
            member.score, member.energy, member.tries, member.successes = score, SEED_ENERGY, 0, 0
        if not len(self.pop):
            self._model, self.pop = BehaviourModel(runs, self.random_state), members
            return
        corpus, has_grown = list(self.pop), False
        for child, run, place in zip(members, runs, self.ran, strict=True):
            parent, novelty = self._picked[place], self._model.novelty(run)
            gain, is_novel, has_failed = parent.score - child.score, novelty > NOVEL_ABOVE, child.outcome["violation"]
            if self._was_gaussian[place]:
                self._reward(parent, is_novel or child.outcome["finding"] >= 0, gain, novelty)
            else:
                parent.energy -= 0.1
            if not has_failed and is_novel:
                self._model.add(run)
                has_grown = True
            if not has_failed and (is_novel or gain > 0):
                child.energy = 1 + gain / 2 + novelty / 2
                corpus.append(child)
        if has_grown:
            self._model.refit()
        self.pop = population(sorted(corpus, key=lambda member: -member.energy)[:MAX_CORPUS])

    def breed(self, count: int) -> Brood:
        energy = np.array([member.energy for member in self.pop])
        weights = np.maximum(energy, 0) + 1e-9
        picks = self.random_state.choice(len(weights), count, p=weights / weights.sum())
        self._picked, self._was_gaussian = self.pop[picks], energy[picks] > GAUSSIAN_ABOVE
        children = self.mutation.do(
            self.problem,
            newcomers(genomes_of(self._picked)),
            is_gaussian=self._was_gaussian,
            random_state=self.random_state,
        )
        return Brood(genomes_of(children), np.array([[parent.scenario_id, NONE] for parent in self._picked]))

    @staticmethod
    def _reward(parent: Any, is_success: bool, gain: float, novelty: float) -> None:
        parent.tries += 1
        parent.successes += bool(is_success)
        share = parent.successes / parent.tries
        effect = share if is_success else -0.1 * (1 - share)
        parent.energy += 0.5 * effect + 0.5 * math.tanh(gain / (1 - novelty + 1e-5)) - 0.05
