"""Runs one stored scenario again in this process, and checks the run against the stored one."""

import os
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from leade_ray.analysis.blame import blame
from leade_ray.analysis.findings import StoreLike
from leade_ray.analysis.rerun import Rerunner, Result, Setup, require_count, scenario_path
from leade_ray.rigs.spec import CompiledSpec
from leade_ray.scenario.trace import STEPS_PER_S, Controls, Motion, Traces
from leade_ray.storage.recall import recall_traces

MAX_REPEATS = 100_000


@dataclass(frozen=True)
class Divergence:
    step: int
    t_s: float
    actor: int  # 0 is the ego
    column: str  # of `traces` or `controls`, or `duration_s` when one run is the other cut short
    stored: float
    replayed: float


@dataclass(frozen=True)
class Replay:
    scenario_id: int
    matches: bool  # every run has the stored hash, or failed as the stored one did
    runs: int
    identical: int
    reproduced: int  # runs with the stored status, type and fault, identical or not
    reproduction_rate: float
    stored: Result
    replayed: Result  # the first run that differs, if one does
    first_difference: Divergence | None  # None also when either run has no trace
    differences: list[str]  # how this set-up is not the campaign's
    module: str | None  # of the reference driver
    missing_oracle: str | None  # the campaign's own, which the stored violation is of
    out: str | None


def replay(
    store: StoreLike, scenario_id: int, *, repeat: int = 1, out: str | os.PathLike[str] | None = None,
    **setup: Unpack[Setup],
) -> Replay:  # fmt: skip
    """`out` is a YAML file to save the scenario in."""
    require_count("repeat", repeat, 1, MAX_REPEATS)
    path = scenario_path(out) if out else None
    with Rerunner(store, **setup) as rerunner:
        stored, batch = rerunner.stored_result(scenario_id), rerunner.recall([scenario_id])
        if path:
            rerunner.save(
                rerunner.scenario(batch), path, f"Scenario {scenario_id} of {rerunner.store.folder}: {stored}"
            )
        is_seen = rerunner.can_see(stored.violation_type)
        identical = reproduced = 0
        shown, divergence = None, None
        for run in range(repeat):
            traces = rerunner.simulate(batch)
            (result,) = rerunner.judged(traces)
            is_same = (result.status, result.trace_hash) == (stored.status, stored.trace_hash)
            if not is_same and identical == run:
                shown = result
                divergence = first_difference(recall_traces(rerunner.store, rerunner.terrain, [scenario_id]), traces)
            identical += is_same
            reproduced += _gist(result) == _gist(stored) if is_seen else is_same
        shown = shown or result
        is_reference = isinstance(rerunner.spec, CompiledSpec) and rerunner.spec.name == "reference"
        module = blame(rerunner, batch, [shown]).get(scenario_id) if is_reference and is_seen else None
        return Replay(
            scenario_id, identical == repeat, repeat, identical, reproduced, reproduced / repeat, stored, shown,
            divergence, rerunner.differences(), module, None if is_seen else stored.violation,
            str(path) if path else None,
        )  # fmt: skip


def _gist(result: Result) -> tuple[str | None, ...]:
    return result.status, result.violation_type, result.fault


def first_difference(stored: Traces, replayed: Traces) -> Divergence | None:
    """Between two runs of one scenario. Within a step, poses come before the commands that answer them."""
    steps = [int(traces.runs["steps"][0]) for traces in (stored, replayed)]
    shared, found = min(steps), []
    if not shared:
        return None
    for name in (*Motion._fields, *Controls._fields):
        then, now = (
            getattr(traces.motion if name in Motion._fields else traces.controls, name).reshape(-1, count)[:, :shared].T
            for traces, count in zip((stored, replayed), steps, strict=True)
        )
        for step, actor in np.argwhere(then != now)[:1].tolist():
            found.append(
                Divergence(step, step / STEPS_PER_S, actor, name, float(then[step, actor]), float(now[step, actor]))
            )
    if steps[0] != steps[1]:
        found.append(Divergence(shared, shared / STEPS_PER_S, 0, "duration_s", *((n - 1) / STEPS_PER_S for n in steps)))
    return min(found, key=lambda one: one.step, default=None)
