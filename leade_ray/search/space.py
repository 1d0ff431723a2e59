"""One requirement's genomes, as a pymoo problem, and the individuals that live in it."""

from typing import Any

import numpy as np
from pymoo.core.individual import Individual, default_config
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from leade_ray.arrays import Floats, Ints
from leade_ray.scenario import genes
from leade_ray.scenario.batch import NONE, ScenarioBatch
from leade_ray.scenario.roles import catalogue
from leade_ray.search.distance import places_of
from leade_ray.search.plan import SearchPlan


class Member(Individual):
    """An individual whose defaults live in the class: pymoo's own constructor costs as much as breeding one."""

    _X = _F = _G = _H = np.empty(0)
    _CV = None
    config = default_config()
    n_gen = n_iter = 0
    scenario_id = NONE
    outcome: Any = None  # its row of outcomes, once it has run
    places: Any = None  # see `distance.places_of`

    def __init__(self, genome: Floats) -> None:
        self._X = genome
        self.data: dict[str, Any] = {}


def population(members: list[Any]) -> Population:
    array = np.empty(len(members), object)
    array[:] = members
    return array.view(Population)


def newcomers(genomes: Floats) -> Population:
    return population([Member(genome) for genome in genomes])


def genomes_of(members: Any) -> Floats:
    return np.array([member.X for member in members])


class Space(Problem):
    """Never evaluated by pymoo: rigs do that, between ask and tell."""

    def __init__(self, plan: SearchPlan, requirement: int) -> None:
        super().__init__(n_var=plan.generator.gene_count(requirement), n_obj=3, xl=0.0, xu=1.0)
        self.atlas, self.requirement, self._generator = plan.terrain.atlas, requirement, plan.generator
        self.chromosomes = (self.n_var - genes.SCENE_GENES) // genes.ACTOR_GENES
        self.required = len(plan.requirements[requirement].participants)
        self.catalogue = catalogue(plan.requirements[requirement].road)
        actor_genes = np.tile(np.arange(genes.ACTOR_GENES), self.chromosomes)
        # For each gene: the actor that it describes, with 0 for the scene, and whether near values mean near things.
        self.owner = np.repeat(
            np.arange(self.chromosomes + 1), [genes.SCENE_GENES] + [genes.ACTOR_GENES] * self.chromosomes
        )
        self.is_categorical = np.concatenate(
            [
                np.isin(np.arange(genes.SCENE_GENES), genes.CATEGORICAL_SCENE_GENES),
                np.isin(actor_genes, genes.CATEGORICAL_ACTOR_GENES),
            ]
        )

        # The requirement fixes who its own participants are.
        is_identity = np.isin(actor_genes, (genes.PRESENCE, genes.ROLE, genes.CLASS))
        self.is_live = np.concatenate([np.ones(genes.SCENE_GENES, bool), ~is_identity]) | (self.owner > self.required)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.random((count, self.n_var))

    def realise(self, genomes: Floats, rng: np.random.Generator) -> ScenarioBatch:
        """Repairs invalid genomes in place."""
        return self._generator.realise(self.requirement, genomes, int(rng.random() * 2**31))

    def places(self, batch: ScenarioBatch) -> Floats:
        return places_of(self.atlas, self.chromosomes, batch)

    def actors(self, genomes: Floats) -> Floats:
        """A view of the chromosomes: genome, participant, gene."""
        return genomes[:, genes.SCENE_GENES :].reshape(len(genomes), self.chromosomes, genes.ACTOR_GENES)

    def in_use(self, genomes: Floats) -> Ints:
        """How many participants each genome has."""
        extras = self.actors(genomes)[:, self.required :, genes.PRESENCE]
        return self.required + (extras > genes.PRESENT_ABOVE).sum(axis=1)


def reflected(genomes: Floats) -> Floats:
    """Folded back into [0, 1]; clipping would pile values up on the bounds."""
    return 1 - np.abs(1 - np.abs(genomes) % 2)
