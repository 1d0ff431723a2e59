"""What the report says of a whole campaign. Only a few columns of `scenarios` are read."""

from functools import cached_property
from typing import Any

import duckdb
import pyarrow as pa

from leade_ray.storage.lease import last_beat, seems_alive
from leade_ray.storage.shards import COMMIT_TABLE, Shard, shards_in
from leade_ray.storage.store import Store

SPOT_M = 2
MAX_SPOTS, MAX_CAUSES = 20_000, 20

_COLUMNS = """
    SELECT scenario_id, requirement, status, error, passed, violation, fault, violation_type, violation_x_m,
        violation_y_m, min_distance_m, min_ttc_s, actor_count, if(fault = 'ego', reason, NULL) AS reason
    FROM scenarios
"""
_STATUSES = "SELECT status, count(*) AS count FROM scenarios GROUP BY ALL ORDER BY count DESC, status"
_VIOLATIONS = """
    SELECT violation, count(*) FILTER (fault = 'ego') AS ego, count(*) FILTER (fault = 'other') AS other,
        count(*) FILTER (fault = 'unavoidable') AS unavoidable
    FROM scenarios WHERE violation IS NOT NULL GROUP BY ALL ORDER BY ego DESC, violation
"""
# Runs share a cause when their errors end in the same line, figures aside.
_CAUSES = rf"""
    SELECT status, count(*) AS count, min(scenario_id) AS first_id, arg_min(cause, scenario_id) AS cause,
        arg_min(error, scenario_id) AS error
    FROM (SELECT *, regexp_extract(coalesce(error, ''), '([^\n]*\S)\s*$', 1) AS cause
          FROM scenarios WHERE status <> 'ok')
    GROUP BY status, regexp_replace(cause, '0x[0-9a-f]+|[0-9]+', '', 'g')
    ORDER BY count DESC, first_id LIMIT {MAX_CAUSES}
"""
_SPOTS = f"""
    SELECT violation_type AS type, round(avg(violation_x_m), 1) AS x, round(avg(violation_y_m), 1) AS y,
        count(*) AS count, {{source}} AS source
    FROM scenarios WHERE fault = 'ego' AND violation_x_m IS NOT NULL
    GROUP BY violation_type, source, floor(violation_x_m / {SPOT_M}), floor(violation_y_m / {SPOT_M})
    ORDER BY count DESC, type, x, y, source LIMIT {MAX_SPOTS}
"""


class Snapshot(Store):
    """A store as it was when first read, so that all parts of a report agree while a campaign runs."""

    @cached_property
    def _committed(self) -> set[Shard]:
        return set(shards_in(self.folder, COMMIT_TABLE))

    @cached_property
    def _scenarios(self) -> pa.Table:
        return super().query(_COLUMNS)

    def query(self, sql: str) -> pa.Table:
        """Over `_COLUMNS` alone, which are read once: opening the files costs more than any query."""
        with duckdb.connect() as connection:
            return connection.register(COMMIT_TABLE, self._scenarios).sql(sql).to_arrow_table()

    def _shards(self, table: str) -> list[Shard]:
        committed = self._committed
        return [shard for shard in super()._shards(table) if shard in committed]


def summary_of(store: Store) -> dict[str, Any]:
    statuses = {row["status"]: row["count"] for row in store.query(_STATUSES).to_pylist()}
    scenarios, budget, beat = sum(statuses.values()), store.settings.get("budget"), last_beat(store.folder)
    ending = "ended" if budget is None else "stopped early" if scenarios < budget else "complete"
    return {
        "state": "still running" if beat and seems_alive(beat) else ending,
        "scenarios": scenarios,
        "budget": budget,
        "statuses": statuses,
        "failed_runs": scenarios - statuses.get("ok", 0),
        "violations": store.query(_VIOLATIONS).to_pylist(),
        "causes": store.query(_CAUSES).to_pylist(),
    }


def spots_of(store: Store) -> list[dict[str, Any]]:
    """Where the ego was at fault: one spot for each type and small square, busiest first."""
    spots = store.query(_SPOTS.format(source="requirement" if store.manifest.get("other_maps") else "''")).to_pylist()
    return [spot | {"map": store.map_number(spot["source"])} for spot in spots]
