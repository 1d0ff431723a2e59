"""FuzzScene's search: one population over all seeds, ranked by failures, novelty and entropy gain.

The population lives in the archive, so every island breeds from all that any has found.
"""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from pymoo.operators.crossover.sbx import cross_sbx
from pymoo.operators.mutation.pm import mut_pm

from leade_ray.arrays import Floats, Rows
from leade_ray.scenario.batch import NONE
from leade_ray.search.families.breeder import Findings
from leade_ray.search.families.drafts import FRAMES, GENE_LEVELS, Draft, hints_of
from leade_ray.search.families.evolution import criticality
from leade_ray.search.families.plan import FamilyIsland, FamilyPlan
from leade_ray.search.searcher import is_excused

CROSSOVER_ETA, MUTATION_ETA = 10.0, 5.0
CROSSOVER_RATE, MUTATED_GENES, REDRAWN_GENES = 0.3, 4, 1
FRESH_WORTH = 0.15  # of a random mutant, where a failure of a new type has about 1
EXCUSED_FAILURE = 0.3  # a crash that is not the ego's fault often borders on one that is
HALF_RARITY, NEAR_VISIT = 4, 0.25  # failures of a type at which it is worth half, and what a near one counts
NOVELTY_CHOICES = 8  # as a parent, over which a mutant's novelty falls to 1/e


def frames_of(outcomes: Rows) -> Any:
    return np.unpackbits(hints_of(outcomes)["failed_frames"], axis=1, count=FRAMES)


def entropy_gains(counts: Floats, additions: Floats) -> Floats:
    """The change in Shannon entropy, in bits, that each row of `additions` would make."""
    tables = np.vstack([counts, counts + additions])
    shares = tables / tables.sum(axis=1, keepdims=True)
    entropies = -(shares * np.log2(shares)).sum(axis=1)
    return entropies[1:] - entropies[0]


class _Mutant(NamedTuple):
    scenario_id: int
    genes: bytes
    failure: float  # 1 for a finding, and less the further it stayed from one
    frames: Any


class Corpus(Findings):
    """For each family: one mutant for each type that it has failed with or come near, and its failures by frame."""

    def __init__(self) -> None:
        super().__init__()
        self.mutants: dict[int, dict[int, _Mutant]] = defaultdict(dict)
        self.visits: dict[tuple[int, int], float] = defaultdict(float)
        self.frames: dict[int, Floats] = {}

    def fold(self, outcomes: Rows) -> None:
        ran = np.asarray(outcomes)[outcomes["status"] == 0]
        codes = np.where(ran["finding"] >= 0, ran["finding"], ran["nearest_type"]).tolist()
        failures = np.where(is_excused(ran), EXCUSED_FAILURE, criticality(ran))
        columns = ran["scenario_id"].tolist(), hints_of(ran), failures.tolist(), frames_of(ran)
        for code, key, hint, failure, frames in zip(codes, *columns, strict=True):
            family = int(hint["family"])
            self.visits[family, code] += 1 if failure == 1 else NEAR_VISIT
            self.frames[family] = self.frames.get(family, np.ones(FRAMES)) + frames
            if code not in self.mutants[family] or failure >= self.mutants[family][code].failure:
                self.mutants[family][code] = _Mutant(key, hint["genes"].tobytes(), failure, frames)


class FuzzIsland(FamilyIsland):
    archive = Corpus

    def __init__(self, plan: FamilyPlan, index: int) -> None:
        super().__init__(plan, index)
        self._rng, self._index = np.random.default_rng([plan.seed, index]), index
        self._chosen: Counter[int] = Counter()
        self._generation = 0

    def bred(self, count: int, archive: Any) -> list[Draft]:
        """Each family gets children in proportion to its mutants' worth, or fresh ones."""
        self._generation += 1
        worths = [np.append(self._worth(archive, family), FRESH_WORTH) for family in self._plan.searched]
        totals, drafts = np.array([worth.sum() for worth in worths]), []
        shares = self._rng.multinomial(count, totals / totals.sum())
        for family, worth, share in zip(self._plan.searched, worths, shares, strict=True):
            if share:
                drafts += self._children(family, list(archive.mutants[family].values()), worth, share)
        return drafts

    def _worth(self, corpus: Corpus, family: int) -> Floats:
        if not (mutants := corpus.mutants[family]):
            return np.empty(0)
        failure = np.array([one.failure for one in mutants.values()]) ** 2
        rarity = 1 / (1 + np.array([corpus.visits[family, code] for code in mutants]) / HALF_RARITY)
        novelty = np.exp(-np.array([self._chosen[one.scenario_id] for one in mutants.values()]) / NOVELTY_CHOICES)
        gains = entropy_gains(corpus.frames[family], np.array([one.frames for one in mutants.values()]))
        return failure * rarity * novelty * (1 + 0.5 * gains / max(np.abs(gains).max(), 1e-12))

    def _children(self, family: int, mutants: list[_Mutant], worth: Floats, count: int) -> list[Draft]:
        rng, size = self._rng, len(self._plan.outlines[family].dimensions)
        known = np.array([np.frombuffer(one.genes, np.uint8)[:size] for one in mutants]).reshape(-1, size)
        ids = np.array([*(one.scenario_id for one in mutants), NONE])
        pairs = rng.choice(len(worth), (2, count), p=worth / worth.sum())
        self._chosen.update(ids[pairs[0]].tolist())
        fresh = rng.random((2, count, size))
        mates = np.where(
            (ids[pairs] == NONE)[..., None], fresh, np.vstack([(known + 0.5) / GENE_LEVELS, fresh[0, :1]])[pairs]
        )
        low, high, each = np.zeros(size), np.ones(size), np.ones((count, 1))
        crosses = rng.random(count) < CROSSOVER_RATE
        crossed = cross_sbx(mates, low, high, CROSSOVER_ETA * each, 0.5 * each, 0.5 * each, random_state=rng)[0]
        children = np.where(crosses[:, None], crossed, mates[0])
        rate = np.full(count, min(0.5, MUTATED_GENES / size))
        children = mut_pm(children, low, high, np.full(count, MUTATION_ETA), rate, True, random_state=rng)
        children = np.where(rng.random(children.shape) < REDRAWN_GENES / size, rng.random(children.shape), children)
        genomes = (np.minimum(np.floor(children * GENE_LEVELS), GENE_LEVELS - 1) + 0.5) / GENE_LEVELS
        parents = zip(ids[pairs[0]].tolist(), np.where(crosses, ids[pairs[1]], NONE).tolist(), strict=True)
        return [
            Draft(family, genome, NONE, a, b, self._index, self._generation, len(mutants))
            for genome, (a, b) in zip(genomes, parents, strict=True)
        ]
