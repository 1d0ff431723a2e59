"""The requirement matrix: which requirements passed, which failed, and which were never exercised."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from leade_ray.campaign.progress import counted
from leade_ray.scenario.requirement import Criteria, Requirement
from leade_ray.storage.query import save
from leade_ray.storage.store import Store

Result = Literal["failed", "never exercised", "passed"]
RESULTS: tuple[Result, ...] = ("failed", "never exercised", "passed")

# Being run into says nothing of the ego's margins, so `passed` leaves such runs out, and so do the least values.
_TALLIES = """
    SELECT requirement, count(*) AS scenarios,
        count(*) FILTER (passed) AS passed,
        count(*) FILTER (NOT passed) AS failed,
        count(*) FILTER (status <> 'ok') AS no_verdict,
        count(*) FILTER (fault = 'ego') AS findings,
        count(DISTINCT violation_type) FILTER (fault = 'ego') AS finding_types,
        min(min_distance_m) FILTER (counts) AS least_clearance_m,
        min(min_ttc_s) FILTER (counts) AS least_ttc_s,
        min(scenario_id) FILTER (NOT passed) AS first_failed_id
    FROM (SELECT *, status = 'ok' AND (violation IS DISTINCT FROM 'collision' OR fault = 'ego') AS counts
          FROM scenarios)
    GROUP BY requirement
"""


@dataclass(frozen=True)
class Coverage:
    id: str | None
    name: str
    tags: tuple[str, ...]
    criteria: str
    result: Result
    why: str
    scenarios: int = 0
    passed: int = 0
    failed: int = 0
    no_verdict: int = 0  # runs whose status is not ok
    findings: int = 0
    finding_types: int = 0
    least_clearance_m: float | None = None
    least_ttc_s: float | None = None
    first_failed_id: int | None = None


def coverage(store: Store) -> list[Coverage]:
    """One row for each requirement, in the campaign's order. A single failing scenario fails its requirement."""
    tallies = {row.pop("requirement"): row for row in store.query(_TALLIES).to_pylist()}
    unhosted = store.manifest.get("unhosted", {})
    return [_row(one, tallies.get(one.label, {}), unhosted.get(one.label)) for one in store.requirements]


def save_coverage(matrix: list[Coverage], path: Path) -> None:
    """As CSV that a spreadsheet shows as text, or as Parquet."""
    rows = [asdict(row) | {"tags": "; ".join(row.tags)} for row in matrix]
    save(pa.table({field.name: [row[field.name] for row in rows] for field in fields(Coverage)}).to_reader(), path)


def _row(requirement: Requirement, tally: dict[str, Any], unhosted: str | None) -> Coverage:
    criteria = _in_words(requirement.criteria or Criteria())
    return Coverage(requirement.id, requirement.name, requirement.tags, criteria, *_result(tally, unhosted), **tally)


def _result(tally: dict[str, Any], unhosted: str | None) -> tuple[Result, str]:
    if not tally:
        return "never exercised", f"cannot be placed: {unhosted}" if unhosted else "no scenario has run"
    if tally["failed"]:
        causes = {"with the ego at fault": tally["findings"], "below the criteria": tally["failed"] - tally["findings"]}
        return "failed", ", ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
    if not tally["passed"]:
        return "never exercised", "every run ended in an error or a timeout"
    return "passed", f"{counted(tally['no_verdict'], 'run')} gave no verdict" if tally["no_verdict"] else ""


def _in_words(criteria: Criteria) -> str:
    floors = {"clearance ≥ {:g} m": criteria.min_clearance_m, "time to collision ≥ {:g} s": criteria.min_ttc_s}
    return "; ".join(["no ego fault", *(words.format(floor) for words, floor in floors.items() if floor)])
