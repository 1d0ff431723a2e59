"""A campaign of families in one process, block by block in the order that its actors keep: for experiments."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing

from leade_ray.actors.families import Tables
from leade_ray.arrays import Rows
from leade_ray.campaign.prepare import Campaign
from leade_ray.search.plans import new_archive, new_island
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.tables import outcomes_of


def blocks_of(campaign: Campaign, budget: int) -> Iterator[Tables]:
    plan, in_flight = campaign.plan, deque[Rows]()
    islands, archive = [new_island(plan, index) for index in range(plan.islands)], new_archive(plan)
    with closing(campaign.bench()) as bench:
        for block, first_id in enumerate(range(0, budget, plan.block_size)):
            told = in_flight.popleft() if block >= plan.islands else None
            if told is not None:
                archive.fold(told)
            drafts = islands[block % plan.islands].advance(block, told, archive)
            tables = bench.run(drafts.take(range(min(len(drafts), budget - first_id))))
            in_flight.append(outcomes_of(tables[COMMIT_TABLE]))
            yield tables
