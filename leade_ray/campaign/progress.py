"""How far a campaign has come."""

from dataclasses import dataclass, field
from typing import Any, Literal

State = Literal["running", "complete", "already complete", "time is up", "interrupted", "stopped"]


@dataclass(frozen=True)
class Progress:
    store: str
    campaign_id: str
    state: State
    budget: int | None
    scenarios: int  # in the store, from earlier runs too
    failed: int
    findings: int
    finding_types: int
    simulated: int = 0  # by this run
    replayed: int | None = None  # of the stored scenarios, until a resumed search has caught up
    elapsed_s: float = 0.0
    scenarios_per_s: float | None = None  # since the first results
    left_s: float | None = None
    rigs: int = 0
    busy_rigs: int = 0
    rigs_lost: int = 0
    unhosted: dict[str, str] = field(default_factory=dict)  # why the map cannot host a requirement, by label
    is_of_files: bool = False  # it runs scenario files or reports, not requirements
    size: int | None = None  # how many scenarios there are, if they are all listed


def described(manifest: dict[str, Any]) -> dict[str, Any]:
    """The fields of Progress that a store's manifest gives."""
    return {
        "unhosted": manifest.get("unhosted", {}),
        "is_of_files": "families" in manifest,
        "size": manifest.get("size"),
    }


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours} h {minute} min" if hours else f"{minute} min {second} s" if minute else f"{second} s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def one_line(progress: Progress) -> str:
    total = f" of {progress.budget:,}" if progress.budget else ""
    parts = [
        f"{progress.scenarios:,}{total} scenarios",
        f"{counted(progress.findings, 'finding')} of {counted(progress.finding_types, 'type')}",
    ]
    if progress.failed:
        parts.append(counted(progress.failed, "failed run"))
    if progress.rigs_lost:
        parts.append(counted(progress.rigs_lost, "rig restart"))
    if rate := progress.scenarios_per_s:
        parts.append(f"{rate:,.0f}/s" if rate >= 10 else f"{rate * 60:,.1f}/min")
    if progress.replayed is not None:
        parts.append(f"catching up: {progress.replayed / progress.scenarios:.0%}")
    elif progress.state == "running":
        parts.append(counted(progress.rigs, "rig"))
        if progress.left_s is not None:
            parts.append(f"{clock(progress.left_s)} left")
    return ", ".join(parts)
