"""Which module of the reference driver a finding comes from: the first whose perfect version removes it."""

from collections.abc import Iterable

from leade_ray.analysis.findings import StoreLike, campaign_store
from leade_ray.analysis.rerun import Rerunner, Result
from leade_ray.rigs.compiled import MODULES, CompiledRig
from leade_ray.scenario.batch import ScenarioBatch

PLANNING = "planning"


def blame_module(store: StoreLike, scenario_id: int) -> str | None:
    """perception, prediction, control or planning. None for another driver, or if the scenario is no finding."""
    return blame_modules(store, [scenario_id]).get(scenario_id)


def blame_modules(store: StoreLike, scenario_ids: Iterable[int]) -> dict[int, str]:
    """For many at once. Those that `blame_module` has no answer for are left out."""
    opened = campaign_store(store)
    if str(opened.settings.get("driver")).strip().lower() != "reference":
        return {}
    with Rerunner(opened) as rerunner:
        groups = opened.by_map(sorted(set(scenario_ids))).values()
        size, blamed = rerunner.spec.batch_size, dict[int, str]()
        for chunk in (ids[first : first + size] for ids in groups for first in range(0, len(ids), size)):
            batch = rerunner.recall(chunk)
            stored = opened.rows("scenarios", batch.ids.tolist(), ["violation_type"])["violation_type"].to_pylist()
            results = rerunner.results(batch)
            alike = [i for i, result in enumerate(results) if result.violation_type == stored[i]]
            blamed |= blame(rerunner, batch.take(alike), [results[i] for i in alike])
    return blamed


def blame(rerunner: Rerunner, batch: ScenarioBatch, results: list[Result]) -> dict[int, str]:
    """`results` are the unaided driver's. A finding is removed when no violation of its kind is the ego's fault."""
    ids, blamed = batch.ids.tolist(), dict[int, str]()
    left = [index for index, result in enumerate(results) if result.finding]
    for module in MODULES:
        if not left:
            break
        part = batch.take(left)
        traces = CompiledRig(rerunner.terrain, rerunner.vehicle, "reference", perfect=(module,)).run(part)
        events = rerunner.recorder.record(part, traces)["events"].select(["scenario_id", "kind", "fault"])
        remaining = set(zip(*events.to_pydict().values(), strict=True))
        blamed |= {
            ids[index]: module for index in left if (ids[index], results[index].violation, "ego") not in remaining
        }
        left = [index for index in left if ids[index] not in blamed]
    return blamed | {ids[index]: PLANNING for index in left}
