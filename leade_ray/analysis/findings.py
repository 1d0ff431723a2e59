"""A store's findings: one for each type of violation that is the ego's own fault."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from leade_ray.errors import InputError
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.store import Store, open_store

StoreLike = Store | str | os.PathLike[str]
_AT_FAULT = "SELECT scenario_id, violation_type, reason, requirement, actor_count FROM scenarios WHERE fault = 'ego'"


@dataclass(frozen=True)
class Finding:
    violation_type: str
    count: int
    first_id: int
    best_id: int
    reason: str  # why the best example is the ego's fault
    requirements: tuple[str, ...]  # the commonest first
    example_ids: tuple[int, ...]  # every scenario filed under the type, the best first

    @property
    def sentence(self) -> str:
        return sentence_of(self.violation_type)

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "example_ids"}
        return {"violation_type": self.violation_type, "sentence": self.sentence} | fields


def sentence_of(violation_type: str) -> str:
    from leade_ray.verdict.types import ViolationType  # brings in numba

    return ViolationType.parse(violation_type).sentence


def campaign_store(store: StoreLike) -> Store:
    opened = store if isinstance(store, Store) else open_store(store)
    if COMMIT_TABLE not in opened.tables:
        raise InputError(
            f"{opened.folder}: the store holds no scenarios, only {', '.join(opened.tables)}; "
            "leade status, report and query can read it"
        )
    return opened


def findings(store: StoreLike) -> list[Finding]:
    """Collisions first, then the commonest first."""
    rows = campaign_store(store).query(_AT_FAULT).to_pylist()
    by_type = defaultdict(list)
    for row in rows:
        by_type[row["violation_type"]].append(row)
    found = [_finding(name, examples) for name, examples in by_type.items()]
    return sorted(found, key=lambda one: (not one.violation_type.startswith("collision/"), -one.count, one.first_id))


def _finding(violation_type: str, examples: list[dict[str, Any]]) -> Finding:
    examples.sort(key=lambda row: (row["actor_count"], row["scenario_id"]))
    ids = tuple(row["scenario_id"] for row in examples)
    requirements = Counter(row["requirement"] for row in examples if row["requirement"] is not None)
    commonest = tuple(sorted(requirements, key=lambda label: (-requirements[label], label)))
    return Finding(violation_type, len(ids), min(ids), ids[0], examples[0]["reason"], commonest, ids)
