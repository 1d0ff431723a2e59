"""Fresh genomes for `leade`, bent towards scenes that make a driver act."""

import numpy as np

from leade_ray.arrays import Floats, Row
from leade_ray.scenario import genes, roles
from leade_ray.scenario.batch import PEDESTRIAN
from leade_ray.search.space import Space

IN_THE_WAY, MAY_CROSS, PASSES_BY = 1.0, 0.4, 0.1  # how often an extra is given a role of each kind


def role_weight(role: Row) -> float:
    does = {roles.behaviour_of(role["behaviours"], step) for step in range(role["steps"])}
    if role["position"] >= roles.LEFT_ARM:
        return MAY_CROSS
    enters = does & {roles.CUT_IN, roles.WALK_ACROSS}
    blocks = roles.STAND in does and role["type"] != PEDESTRIAN
    holds_up = role["position"] == roles.FRONT and does & {roles.SLOW_DOWN, roles.HALT}
    return IN_THE_WAY if enters or blocks or holds_up else PASSES_BY


class HarshSeeds:
    """Every extra present and mostly in the ego's way, a fast ego, poor weather and the ends of ranges.

    Only the odds change: it reaches no scenario that uniform genes do not.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        weights = np.array([0.0, *map(role_weight, np.asarray(space.catalogue))])
        self._role_edges = weights.cumsum() / weights.sum(), np.linspace(0, 1, len(weights))

    def bend(self, uniform: Floats) -> Floats:
        genomes = np.where(self._space.is_categorical, uniform, (1 - np.cos(uniform * np.pi)) / 2)
        actors = self._space.actors(genomes)
        actors[..., genes.PRESENCE] = 1.0
        actors[..., genes.ROLE] = np.interp(actors[..., genes.ROLE], *self._role_edges)
        actors[..., genes.CLASS] **= 0.5  # fewer cars, and more of what is large or small
        leaning = [genes.EGO_SPEED, genes.WEATHER, genes.SEVERITY]
        genomes[:, leaning] = uniform[:, leaning] ** 0.35
        genomes[:, genes.SITE] = (np.arange(len(uniform)) / max(1, len(uniform)) + uniform[:1, genes.SITE]) % 1
        return genomes
