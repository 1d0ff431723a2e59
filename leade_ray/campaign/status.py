"""A store's progress, as seen from any machine that can read it."""

import math
from dataclasses import fields

from leade_ray.campaign.progress import Progress, State, described
from leade_ray.storage.history import tally_of
from leade_ray.storage.lease import last_beat, seems_alive
from leade_ray.storage.store import Store


def status_of(store: Store) -> Progress:
    """From the writer's heartbeat while it lives; otherwise counted in the store, its journal included."""
    beat = last_beat(store.folder)
    live = beat if beat and seems_alive(beat) else None
    if live and live["progress"].keys() == {field.name for field in fields(Progress)}:
        return Progress(**live["progress"] | {"store": str(store.folder)})
    budget = store.settings.get("budget")
    tally, done = tally_of(store.folder, budget or math.inf)
    state: State = "running" if live else "complete" if done == budget else "stopped"
    return Progress(
        str(store.folder), store.campaign_id, state, budget,
        tally.scenarios, tally.failed, tally.findings, len(tally.finding_types),
        **described(store.manifest),
    )  # fmt: skip
