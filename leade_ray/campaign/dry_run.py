"""What a campaign would run, and what it would not."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from leade_ray.campaign.settings import load_settings
from leade_ray.campaign.sources import gather


@dataclass(frozen=True)
class Entry:
    name: str
    state: Literal["ready", "unsupported", "passed over"]
    remarks: Sequence[str] = ()
    map: str | None = None
    scenarios: int | None = None  # None if it is searched
    dimensions: Sequence[str] = ()


def dry_run(campaign: str | os.PathLike[str] | None = None, **options: Any) -> list[Entry]:
    """One entry for each file or requirement. It takes the arguments of `run`, and writes nothing."""
    settings = load_settings(campaign, **options)
    if not settings.scenarios and not settings.reports:
        from leade_ray.campaign.prepare import prepare  # brings in Ray

        prepared = prepare(settings)
        unhosted, name = prepared.plan.unhosted, prepared.terrain.network.name
        return [
            Entry(label, "unsupported", [f"{label}: {unhosted[label]}"]) if label in unhosted
            else Entry(label, "ready", (), name)
            for label in (requirement.label for requirement in prepared.requirements)
        ]  # fmt: skip
    sources = gather(settings)
    entries = [
        Entry(
            label, "ready", one.notes, one.terrain.network.name, None if one.is_searched else len(one.seeds) or 1,
            [dimension.name for dimension in one.dimensions],
        )
        for label, one in sources.families.items()
    ]  # fmt: skip
    entries += [Entry(label, "unsupported", why.splitlines()) for label, why in sources.unread.items()]
    entries += [Entry(label, "passed over", [why]) for label, why in sources.passed_over.items()]
    return sorted(entries, key=lambda entry: entry.name)
