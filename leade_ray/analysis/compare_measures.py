"""The measures by which searches are compared. Only the ego's faults count, and near-duplicates count once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from leade_ray.analysis.compare_statistics import contrast, finite, spread
from leade_ray.arrays import Floats, Ints, Rows, offsets
from leade_ray.roads.atlas import Atlas, pose_at
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.verdict.types import unpack

NEAR_M, NEAR_MPS = 10.0, 2.0
MEASURES = {
    "scenarios": "Scenarios",
    "failed": "Failed runs",
    "types": "Violation types",
    "coarse_types": "Types without class and side",
    "share_of_types": "Share of all types found",
    "violations": "Distinct violations",
    "scenarios_per_violation": "Scenarios per violation",
    "scenarios_to_first": "Scenarios to the first",
    "seconds_to_first": "Seconds to the first",
    "scenarios_to_all": "Scenarios to all its types",
    "seconds_to_all": "Seconds to all its types",
    "generate_us": "Microseconds to generate one",
}


@dataclass(frozen=True, eq=False)
class Run:
    """One algorithm with one seed."""

    algorithm: str
    seed: int
    scenarios: int
    failed: int
    ordinals: Ints  # of its findings, counting scenarios from 1
    codes: Ints  # their types
    settings: Floats  # their `settings_of`
    clock: Floats  # rows of seconds and scenarios done by then
    generate_s: float

    @cached_property
    def types(self) -> set[int]:
        return set(self.codes.tolist())

    @cached_property
    def discoveries(self) -> Ints:
        """After how many scenarios each type was first found, in order."""
        return np.sort(self.ordinals[np.unique(self.codes, return_index=True)[1]])

    @cached_property
    def violations(self) -> int:
        return sum(distinct(self.settings[self.codes == code]) for code in self.types)

    def scenarios_to(self, types: int) -> float:
        return float(self.discoveries[types - 1]) if 0 < types <= len(self.discoveries) else math.inf

    def seconds_at(self, scenarios: Any) -> Any:
        return np.interp(scenarios, self.clock[:, 1], self.clock[:, 0])

    def measures(self, all_types: int) -> dict[str, float]:
        first, last = self.scenarios_to(1), self.scenarios_to(len(self.types))
        return {
            "scenarios": self.scenarios,
            "failed": self.failed,
            "types": len(self.types),
            "coarse_types": len({unpack(code)._replace(other_class="", side="") for code in self.types}),
            "share_of_types": len(self.types) / max(1, all_types),
            "violations": self.violations,
            "scenarios_per_violation": self.scenarios / self.violations if self.types else math.inf,
            "scenarios_to_first": first,
            "seconds_to_first": self.seconds_at(first) if self.types else math.inf,
            "scenarios_to_all": last,
            "seconds_to_all": self.seconds_at(last) if self.types else math.inf,
            "generate_us": self.generate_s * 1e6,
        }


def settings_of(atlas: Atlas, findings: ScenarioBatch, outcomes: Rows) -> Floats:
    """Where the ego and the other party start, and how fast, in units of what counts as near."""
    egos = offsets(findings.scenes["actor_count"])[:-1]
    others = egos + np.where(outcomes["min_distance_m"] <= 0, np.maximum(outcomes["nearest_actor"], 0), 0)
    settings = np.empty((len(findings), 2, 3))
    for column, party in enumerate((egos, others)):
        for row, actor in enumerate(findings.actors[party]):
            x_m, y_m, _ = pose_at(atlas, actor.start_lane, actor.start_dist_m, actor.start_offset_m)
            settings[row, column] = x_m / NEAR_M, y_m / NEAR_M, actor.start_speed_mps / NEAR_MPS
    return settings.reshape(-1, 6)


def distinct(settings: Floats) -> int:
    """How many are left when each one drops the later ones that are near it in every setting."""
    tree, is_repeat, count = KDTree(settings), np.zeros(len(settings), bool), 0
    for index, point in enumerate(settings):
        if not is_repeat[index]:
            is_repeat[tree.query_ball_point(point, 1.0, p=np.inf)] = True
            count += 1
    return count


def by_algorithm(runs: Sequence[Run]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.algorithm, []).append(run)
    return groups


def summarise(runs: Sequence[Run]) -> dict[str, Any]:
    """As JSON. Every algorithm is tested against the first."""
    all_types = len(set().union(*(run.types for run in runs)))
    groups = by_algorithm(runs)
    measured = {name: [run.measures(all_types) for run in group] for name, group in groups.items()}
    columns = {name: {key: [row[key] for row in rows] for key in MEASURES} for name, rows in measured.items()}
    reference = runs[0].algorithm
    algorithms = {
        name: {
            "measures": {key: spread(values) for key, values in columns[name].items()},
            "tests": {
                key: contrast(columns[reference][key], columns[name][key]) for key in MEASURES if name != reference
            },
            "types_over_all_seeds": len(set().union(*(run.types for run in group))),
            "runs": [
                {"seed": run.seed} | {key: finite(value) for key, value in row.items()}
                for run, row in zip(group, measured[name], strict=True)
            ],
        }
        for name, group in groups.items()
    }
    return {"reference": reference, "all_types": all_types, "algorithms": algorithms}
