"""The two kinds of campaign, as the actors see them."""

from typing import Any

from leade_ray.search.archive import Archive
from leade_ray.search.families.plan import FamilyPlan
from leade_ray.search.plan import SearchPlan

Plan = SearchPlan | FamilyPlan


def new_island(plan: Plan, index: int) -> Any:
    from leade_ray.search.island import Island  # only search actors should wait for its algorithms to import

    return plan.island(plan, index) if isinstance(plan, FamilyPlan) else Island(plan, index)


def new_archive(plan: Plan) -> Any:
    return plan.island.archive() if isinstance(plan, FamilyPlan) else Archive(plan)
