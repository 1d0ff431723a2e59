"""Fresh genomes for `leade`, bent towards scenes that make a driver act."""

import numpy as np

from leade_ray.arrays import Floats, Row
from leade_ray.scenario import genes, roles
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.search.space import Space

ON_THE_ENDS = 0.8  # the share of parameters that lie on an end of their range
LEANINGS = {genes.EGO_SPEED: 0.2, genes.WEATHER: 0.35, genes.SEVERITY: 0.08}  # the smaller the power, the harsher
CANDIDATES_PER_CROWDED = 4


def role_weight(role: Row) -> float:
    """How often an extra is given this role, which follows how often it brought findings on the tuning maps."""
    does = {roles.behaviour_of(role["behaviours"], step) for step in range(role["steps"])}
    position = role["position"]
    if roles.CUT_IN in does:
        return 2.5 if position < roles.BEHIND else 1.0
    if role["type"] == PEDESTRIAN:
        return 0.05 if roles.WALK_ACROSS not in does else 0.6 if position == roles.RIGHT_FRONT else 0.25
    if roles.STAND in does:
        return 0.25 if position == roles.LEFT_FRONT else 1.5
    if position >= roles.LEFT_ARM:
        return 0.6 if position == roles.OPPOSITE else 0.4
    return 1.0 if position == roles.FRONT and does & {roles.SLOW_DOWN, roles.HALT} else 0.1


class HarshSeeds:
    """Every extra present and mostly in the ego's way, a fast ego, poor weather and the ends of ranges.

    Only the odds change: it reaches no scenario that uniform genes do not.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self._weights = np.array([role_weight(role) for role in np.asarray(space.catalogue)])
        shares = np.append(0, self._weights.cumsum() / self._weights.sum())
        self._role_edges = shares, np.linspace(0, 1, len(shares))

    def bend(self, uniform: Floats) -> Floats:
        stretched = ((uniform - ON_THE_ENDS / 2) / (1 - ON_THE_ENDS)).clip(0, 1)
        genomes = np.where(self._space.is_categorical, uniform, stretched)
        actors = self._space.actors(genomes)
        actors[..., genes.PRESENCE] = 1.0
        actors[..., genes.ROLE] = np.interp(actors[..., genes.ROLE], *self._role_edges)
        actors[..., genes.CLASS] **= 0.5  # fewer cars, and more of what is large or small
        genomes[:, list(LEANINGS)] = uniform[:, list(LEANINGS)] ** list(LEANINGS.values())
        genomes[:, genes.SITE] = (np.arange(len(uniform)) / max(1, len(uniform)) + uniform[:1, genes.SITE]) % 1
        return genomes

    def crowded(self, count: int, rng: np.random.Generator) -> Floats:
        """Of several times as many seeds, those in which the extras that found room weigh most."""
        space = self._space
        candidates = self.bend(space.sample(count * CANDIDATES_PER_CROWDED, rng))
        space.realise(candidates, rng)
        extras = space.actors(candidates)[:, space.required :]
        picks = np.minimum(extras[..., genes.ROLE] * len(self._weights), len(self._weights) - 1).astype(np.int64)
        weights = self._weights[picks] * (extras[..., genes.PRESENCE] > genes.PRESENT_ABOVE)
        return candidates[np.argsort(-weights.sum(axis=1), kind="stable")[:count]]
