"""`leade run --dry-run`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from leade_ray.campaign.progress import counted
from leade_ray.cli.output import print_json, print_table


def print_dry_run(campaign: Path | None, options: dict[str, Any], as_json: bool) -> None:
    from leade_ray.campaign.dry_run import dry_run

    entries = dry_run(campaign, **options)
    if as_json:
        return print_json([asdict(entry) for entry in entries])
    ready = [entry for entry in entries if entry.state == "ready"]
    refused = [entry for entry in entries if entry.state == "unsupported"]
    if ready:
        rows = [[one.name, one.map, f"{one.scenarios:,}" if one.scenarios else "searched"] for one in ready]
        print_table(("name", "map", "scenarios"), rows)
    for title, shown in (("Left out of what runs", ready), ("Unsupported", refused)):
        if lines := [line for entry in shown for line in entry.remarks]:
            print(f"\n{title}:", *dict.fromkeys(lines), sep="\n  ")
    total, others = sum(entry.scenarios or 0 for entry in ready), len(entries) - len(ready) - len(refused)
    listed = f" ({counted(total, 'scenario')} listed)" if total else ""
    passed_over = f" Passed over: {counted(others, 'other file')}." if others else ""
    print(f"\n{len(ready):,} ready{listed}, {len(refused):,} unsupported.{passed_over}")
