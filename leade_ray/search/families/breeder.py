"""One population of one family, driven by ask and tell. As it stands here, it draws at random."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leade_ray.arrays import Floats, Rows
from leade_ray.scenario.batch import NONE
from leade_ray.scenario.family import Dimension
from leade_ray.search.families.drafts import Draft
from leade_ray.search.settings import SearchSettings

MAX_REMEMBERED = 20_000
REDRAWS = 8


class Outline(NamedTuple):
    """All that the search knows of a family."""

    dimensions: Sequence[Dimension]
    seeds: Floats


class Findings:
    """What all populations share: how often each violation type has been found."""

    def __init__(self) -> None:
        self.found: Counter[int] = Counter()

    def fold(self, outcomes: Rows) -> None:
        codes = np.asarray(outcomes)["finding"]
        self.found.update(codes[codes >= 0].tolist())


class Breeder:
    def __init__(self, outline: Outline, settings: SearchSettings, seed: list[int]) -> None:
        self.outline, self.settings, self.rng = outline, settings, np.random.default_rng(seed)
        self.generation = self.elite_k = 0
        self.is_categorical = np.array([dimension.categorical for dimension in outline.dimensions])
        self._levels = np.array([dimension.levels for dimension in outline.dimensions])
        self._tried = {genome.tobytes() for genome in self._snapped(outline.seeds)}

    def propose(self, count: int, family: int, population: int) -> list[Draft]:
        self.generation += 1
        genomes, parents = self.breed(count)
        return [
            Draft(family, self._untried(genome), NONE, a, b, population, self.generation, self.elite_k)
            for genome, (a, b) in zip(self._snapped(genomes), parents.tolist(), strict=True)
        ]

    def breed(self, count: int) -> tuple[Floats, Any]:
        """Genomes, and two scenario ids for each."""
        return self.sample(count), np.full((count, 2), NONE)

    def learn(self, genomes: Floats, outcomes: Rows, archive: Any) -> None:
        """Is told of the runs that gave a trace."""

    def sample(self, count: int) -> Floats:
        return self.rng.random((count, len(self._levels)))

    def _snapped(self, genomes: Floats) -> Floats:
        """Genes that mean the same value become the same number."""
        levels = np.maximum(self._levels, 1)
        return np.where(self._levels > 0, (np.minimum(np.floor(genomes * levels), levels - 1) + 0.5) / levels, genomes)

    def _untried(self, genome: Floats) -> Floats:
        """Few values make repeats likely, and a repeat would teach nothing."""
        for _ in range(REDRAWS):
            if genome.tobytes() not in self._tried:
                break
            genome[self.rng.integers(len(genome))] = self.rng.random()
            genome = self._snapped(genome)
        if len(self._tried) >= MAX_REMEMBERED:
            self._tried.clear()
        self._tried.add(genome.tobytes())
        return genome
