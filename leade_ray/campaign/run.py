"""The one function that runs a campaign."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from leade_ray.actors.worker import last_line
from leade_ray.campaign.junit import begin_junit, write_junit
from leade_ray.campaign.prepare import Campaign, prepare
from leade_ray.campaign.progress import Progress
from leade_ray.campaign.session import Session
from leade_ray.campaign.settings import load_settings
from leade_ray.errors import InfrastructureError, InputError
from leade_ray.storage.folder import Folder
from leade_ray.storage.schemas import SCHEMAS
from leade_ray.storage.shards import COMMIT_TABLE
from leade_ray.storage.store import Store
from leade_ray.storage.writer import StoreWriter

LOG = logging.getLogger("leade_ray")
RUNS = Path("runs")
DEFAULT_BUDGETS = {False: 20_000, True: 500}  # by whether the rig is slow


def run(
    campaign: str | os.PathLike[str] | None = None,
    *,
    progress: Callable[[Progress], object] = lambda _: None,
    notice: Callable[[str], None] = LOG.warning,
    **options: Any,
) -> Store:
    """Runs a campaign, or continues it, and returns its store.

    `campaign` is a YAML file, and `options` are its keys. `progress` is called twice a second, at the first results,
    and at the end. After Ctrl-C or SIGTERM the store is closed in good order, then KeyboardInterrupt or SystemExit
    is raised.
    """
    return run_prepared(prepare(load_settings(campaign, **options), notice), progress, notice)


def run_prepared(prepared: Campaign, progress: Callable[[Progress], object], notice: Callable[[str], None]) -> Store:
    settings = prepared.settings
    budget = budget_of(prepared)
    prepared.manifest["settings"]["budget"] = budget
    session = Session(prepared, budget, progress, notice)
    _refuse_a_folder_that_ray_deletes(settings.out or str(RUNS))
    if settings.junit:
        begin_junit(settings.junit)
    folder = Folder(settings.out or _fresh_folder())
    with StoreWriter(folder, prepared.manifest, SCHEMAS, prepared.map_path, prepared.other_maps) as writer:
        session.run(writer)
    store = Store(folder, writer.manifest)
    summary = session.summary()
    if settings.junit:
        write_junit(store, settings.junit)
    if summary.state != "interrupted" and (session.is_failing or 0 < summary.failed == summary.scenarios):
        raise InfrastructureError(f"every run fails: {_latest_failure(store)} (see `error` in {folder})")
    progress(summary)
    session.raise_if_interrupted()
    return store


def budget_of(prepared: Campaign) -> int | None:
    """By default, all that is listed is run."""
    settings, plan = prepared.settings, prepared.plan
    if prepared.families and plan.size:
        return min(settings.budget or plan.size, plan.size)
    listed = plan.listed if prepared.families else 0
    return settings.budget or (None if settings.time else max(DEFAULT_BUDGETS[prepared.spec.slow], 2 * listed))


def _refuse_a_folder_that_ray_deletes(out: str) -> None:
    if "://" not in out and "/runtime_resources/working_dir_files/" in str(Path(out).expanduser().resolve()):
        raise InputError(f"{out}: a Ray job's working folder is deleted after it; give --out an absolute path or a URI")


def _fresh_folder() -> Path:
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    folder, numbers = RUNS / stamp, count(2)
    try:
        RUNS.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):  # another run began in the same second
                folder.mkdir()
                return folder
            folder = RUNS / f"{stamp}-{next(numbers)}"
    except OSError as error:
        raise InputError(f"{RUNS}: cannot write: {error.strerror}; name a folder with --out") from None


def _latest_failure(store: Store) -> str:
    failures = store.table(COMMIT_TABLE, ["scenario_id", "status", "error"], pc.field("status") != "ok")
    latest = failures.sort_by("scenario_id").slice(len(failures) - 1).to_pylist()[0]
    return f"{latest['status']}: {last_line(latest['error'])}"
