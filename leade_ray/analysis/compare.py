"""Runs search algorithms over seeds as ordinary campaigns, and measures their stores."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import trim_mean

from leade_ray.actors import launcher
from leade_ray.actors.conductor import Conductor
from leade_ray.analysis.compare_measures import Run, settings_of, summarise
from leade_ray.analysis.compare_plot import plot_comparison
from leade_ray.arrays import Floats, Rows
from leade_ray.campaign.prepare import Campaign, prepare
from leade_ray.campaign.progress import Progress
from leade_ray.campaign.run import LOG, RUNS, run_prepared
from leade_ray.campaign.settings import CampaignSettings, load_settings
from leade_ray.errors import InputError
from leade_ray.search.serial import search
from leade_ray.search.settings import ALGORITHMS, SearchSettings
from leade_ray.storage.history import History, in_order
from leade_ray.storage.recall import recall_scenarios
from leade_ray.storage.store import Store

DEFAULT_BUDGET = 3750  # a day of Apollo
MAX_SEEDS = 1000
TIMED_SCENARIOS = 4096


def compare(
    campaign: str | os.PathLike[str] | None = None,
    *,
    algorithms: Sequence[str] = (),
    seeds: int = 10,
    notice: Callable[[str], None] = LOG.warning,
    **options: Any,
) -> dict[str, Any]:
    """Runs what `out` does not hold yet, and writes compare.json and compare.png there. Options are `run`'s."""
    base = load_settings(campaign, **options)
    names = [name for given in algorithms or ALGORITHMS for name in given.split(",")]
    searches = dict.fromkeys(SearchSettings.checked(dict(base.search) | {"algorithm": name}, "") for name in names)
    if base.scenarios or base.reports:
        raise InputError("the algorithms are compared on requirements, not on scenario files or reports")
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"seeds: expected 1 to {MAX_SEEDS}, not {seeds}")
    if "://" in (base.out or ""):
        raise InputError("out: a comparison needs a local folder")
    out = Path(base.out or RUNS / "compare").expanduser()
    shared = {
        "budget": base.budget or (None if base.time else DEFAULT_BUDGET),
        "keep_traces": base.keep_traces if "keep_traces" in base.model_fields_set else "findings",
    }
    runs = []
    with ExitStack() as stack:
        for seed in range(base.seed, base.seed + seeds):  # seed by seed, so that a busy hour hurts all alike
            for settings in searches:
                own = {"search": settings, "seed": seed, "out": str(out / settings.algorithm / f"seed-{seed}")}
                runs.append(run := _run(base.model_copy(update=shared | own), stack, notice))
                notice(f"{run.algorithm}, seed {seed}: {len(run.types)} types in {run.scenarios:,} scenarios")
    result = summarise(runs) | {"budget": shared["budget"], "time_s": base.time}
    result |= {"file": str(out / "compare.json"), "plot": str(out / "compare.png")}
    plot_comparison(runs, out / "compare.png")
    (out / "compare.json").write_text(json.dumps(result, indent=2), encoding="utf-8")
    return result


class Clock:
    """A run's progress against its running time, over all its sittings, in a file beside its store.

    Like a campaign's time limit, it leaves start-up out.
    """

    def __init__(self, store: Path) -> None:
        self._path = store.with_name(f"{store.name}.clock.csv")
        if self._path.exists():  # a kill may have cut its last line short, or the user removed the store
            os.truncate(self._path, self._path.read_bytes().rfind(b"\n") + 1 if store.exists() else 0)
        self.used_s = float(self.read()[-1, 0])
        self._first_results_s: float | None = None
        self._scenarios = -1

    def read(self) -> Floats:
        """Rows of seconds and scenarios."""
        try:
            lines = self._path.read_text(encoding="utf-8").split() if self._path.exists() else []
            return np.array([(0, 0), *(line.split(",") for line in lines)], float)
        except ValueError:
            raise InputError(f"{self._path}: expected lines of seconds,scenarios") from None

    def tick(self, progress: Progress) -> None:
        if not progress.simulated or (progress.state == "running" and progress.scenarios == self._scenarios):
            return
        self._first_results_s = self._first_results_s or progress.elapsed_s
        self._scenarios = progress.scenarios
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"{self.used_s + progress.elapsed_s - self._first_results_s:.3f},{progress.scenarios}\n")


def _run(settings: CampaignSettings, stack: ExitStack, notice: Callable[[str], None]) -> Run:
    campaign, folder = prepare(settings), Path(settings.out or "")
    clock = Clock(folder)
    left_s = None if settings.time is None else settings.time - clock.used_s
    if left_s is not None and left_s <= 0:  # a budget that is already met still has the campaign's identity checked
        campaign = replace(campaign, settings=settings.model_copy(update={"budget": 1}))
    else:
        campaign = replace(campaign, settings=settings.model_copy(update={"time": left_s}))
        if clock.read()[-1, 1] < (settings.budget or np.inf):  # one Ray for all the runs, if any needs it
            stack.enter_context(launcher.connected(settings.address, preload=[Conductor.__module__]))
    store = run_prepared(campaign, clock.tick, notice)
    return _measured(campaign, store, clock.read(), settings.budget, settings.time)


def _measured(campaign: Campaign, store: Store, clock: Floats, budget: int | None, time_s: float | None) -> Run:
    """A store may hold more than was asked for, from a longer comparison before."""
    limit = min(
        budget or np.inf, np.ceil(np.interp(time_s, clock[:, 0], clock[:, 1], right=np.inf)) if time_s else np.inf
    )
    first, findings, ordinals, scenarios, failed = [], [], [], 0, 0
    for part in History(store.folder):
        part = part[part["scenario_id"] < limit]
        if scenarios < TIMED_SCENARIOS:
            first.append(part)
        found = np.flatnonzero(part["finding"] >= 0)
        findings.append(part[found])
        ordinals.append(scenarios + found + 1)
        scenarios, failed = scenarios + len(part), failed + int(np.count_nonzero(part["status"]))
    outcomes = in_order(findings)
    batch = recall_scenarios(store, campaign.terrain, outcomes["scenario_id"].tolist())
    settings = settings_of(campaign.terrain.atlas, batch, outcomes)
    return Run(
        campaign.settings.search.algorithm, campaign.settings.seed, scenarios, failed, np.concatenate(ordinals),
        outcomes["finding"], settings, clock, _generate_s(campaign, in_order(first)),
    )  # fmt: skip


def _generate_s(campaign: Campaign, outcomes: Rows) -> float:
    """The search's CPU time for one scenario, taken by replaying it from what it was told."""
    unbroken = int(np.count_nonzero(outcomes["scenario_id"] == np.arange(len(outcomes))))
    blocks = search(campaign.plan, lambda batch: outcomes[batch.ids], min(unbroken, TIMED_SCENARIOS))
    seconds = [block.search_s for block in blocks]
    # The middle half's mean leaves out the blocks in which compiled code was loaded.
    return float(trim_mean(seconds, 0.25)) / campaign.plan.block_size if seconds else np.inf
