from functools import cache

import pytest

from leade_ray import data
from leade_ray.formats.requirements import load_requirements
from leade_ray.roads.load import load_map
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.search.plan import SearchPlan
from leade_ray.search.settings import SearchSettings


@pytest.fixture(scope="session")
def plan_of():
    """Plans on the default town, for the library or its first few requirements."""
    terrain, library = Terrain(load_map(data.TOWN)), load_requirements([data.LIBRARY])

    @cache
    def plan_of(requirements=None, seed=0, **settings):
        chosen = library[:requirements] if not isinstance(requirements, tuple) else requirements
        return SearchPlan(terrain, chosen, SearchSettings(**settings), seed, Vehicle())

    return plan_of
