"""How many rigs a campaign asks for, and what to tell the user when something holds them back."""

import math
from collections.abc import Callable

from leade_ray.actors.pool import Limits
from leade_ray.actors.rigs import MIN_SHARD_SCENARIOS
from leade_ray.campaign.prepare import Campaign
from leade_ray.campaign.settings import RigSettings
from leade_ray.storage.folder import Folder

# Of the window. A slow rig's share is slack, which keeps the others busy while one run takes many times the mean.
SCENARIOS_PER_RIG = {True: 8, False: MIN_SHARD_SCENARIOS}
# The coordinator pays by the call, so n compiled rigs need calls that grow with n: a window of these times n squared.
LEAST_CALL_FACTOR, AMPLE_CALL_FACTOR = 4, 16
MAX_WINDOW = 2**20
BYTES_PER_SCENARIO = {"all": 4_000, "findings": 1_000}  # a little over the reference driver on our town


def needs(rig: RigSettings) -> dict[str, float]:
    return {name: amount for name, amount in {"CPU": rig.cpus, "GPU": rig.gpus, **rig.resources}.items() if amount}


def capacity(rig: RigSettings, nodes: list[dict[str, float]]) -> int:
    """How many rigs fit on nodes with these resources. One that reserves nothing is counted as one CPU."""
    wanted = needs(rig) or {"CPU": 1}
    return sum(int(min(node.get(name, 0) / amount + 1e-9 for name, amount in wanted.items())) for node in nodes)


def rigs_fed(campaign: Campaign) -> int:
    """How many rigs the window keeps busy."""
    window = campaign.settings.search.window
    rigs = window // SCENARIOS_PER_RIG[campaign.spec.slow]
    return max(1, min(rigs, math.isqrt(window // LEAST_CALL_FACTOR)) if campaign.spec.built_in else rigs)


def rigs_wanted(campaign: Campaign, scenarios_left: int, room: float = math.inf) -> int:
    """`room` is how many could ever fit. `workers` overrides both it and the window."""
    call_size = min(MIN_SHARD_SCENARIOS, campaign.spec.batch_size, campaign.plan.block_size)
    calls = math.ceil(scenarios_left / (1 if campaign.spec.slow else call_size))
    return int(
        min(campaign.settings.workers or min(room, rigs_fed(campaign)), campaign.spec.max_rigs or math.inf, calls)
    )


def starvation(campaign: Campaign, room: int) -> str | None:
    rigs = int(min(campaign.settings.workers or room, campaign.spec.max_rigs or math.inf))
    if rigs <= rigs_fed(campaign):
        return None
    each = max(SCENARIOS_PER_RIG[campaign.spec.slow], AMPLE_CALL_FACTOR * rigs if campaign.spec.built_in else 0)
    now, window = campaign.settings.search.window, min(2 ** math.ceil(math.log2(rigs * each)), MAX_WINDOW)
    remedy = f"Set search.window to {window} (--window {window}) in a new campaign."
    return (
        f"A window of {now} keeps only {rigs_fed(campaign)} of {rigs} rigs busy. "
        f"{remedy if window > now else 'Run campaigns with other seeds beside this one.'}"
    )


def limits(campaign: Campaign) -> Limits:
    rig = campaign.settings.rig
    return Limits(
        item_s=rig.deadline_s or campaign.spec.deadline_s,
        calls_per_worker=1 if campaign.spec.slow else 2,
        max_growth_bytes=rig.max_growth_mb * 2**20,
        max_items=rig.recycle_after or math.inf,
    )


def warn_of_disk(campaign: Campaign, folder: Folder, scenarios_left: int, notice: Callable[[str], None]) -> None:
    kept = campaign.settings.keep_traces
    needed, free = scenarios_left * BYTES_PER_SCENARIO[kept], folder.free_bytes()
    if free is not None and needed > free:
        remedy = " --keep-traces findings needs far less." if kept == "all" else ""
        notice(f"The budget needs about {needed / 1e9:,.2f} GB and {folder} has {free / 1e9:,.2f} GB free.{remedy}")
