"""A store's progress, as seen from any machine that can read it."""

from dataclasses import replace

from leade_ray.campaign.progress import Progress
from leade_ray.storage.history import tally_of
from leade_ray.storage.lease import is_fresh, last_beat
from leade_ray.storage.store import Store

LIVE_FIELDS = ("simulated", "elapsed_s", "scenarios_per_s", "left_s", "rigs", "busy_rigs", "rigs_lost")


def status_of(store: Store) -> Progress:
    """Counts come from the store itself, its journal included; the pace comes from the writer's heartbeat."""
    budget = store.settings.get("budget")
    tally, done = tally_of(store.folder, budget or 0)
    progress = Progress(
        str(store.folder), store.campaign_id, "complete" if done == budget else "stopped", budget,
        tally.scenarios, tally.failed, tally.findings, len(tally.finding_types),
        unhosted=store.manifest.get("unhosted", {}),
    )  # fmt: skip
    beat = last_beat(store.folder)
    if not beat or not is_fresh(beat):
        return progress
    live = {name: value for name, value in beat["progress"].items() if name in LIVE_FIELDS}
    return replace(progress, state="running", **live)
