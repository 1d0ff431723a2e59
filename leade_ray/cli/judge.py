"""`leade judge`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.campaign.progress import counted
from leade_ray.cli.output import AsJson, print_json, print_table
from leade_ray.cli.rerun_options import OracleOption
from leade_ray.cli.store_argument import StoreArgument


def judge(
    store: StoreArgument,
    oracle: OracleOption,
    out: Annotated[Path | None, typer.Option(help="Save every violation as FILE.csv or FILE.parquet.")] = None,
    as_json: AsJson = False,
) -> None:
    """Apply your own oracles to a store's traces, without simulating again."""
    from leade_ray.analysis import rejudge

    judgement = rejudge.judge(store, oracle or (), out)
    if as_json:
        print_json(asdict(judgement))
        return
    if judgement.types:
        rows = [(one.count, one.violation_type, one.fault, one.example_ids[0], one.reason) for one in judgement.types]
        print_table(["scenarios", "type", "fault", "example", "reason"], rows)
    for kind, count in judgement.scenarios.items():
        print(f"{kind}: broken in {count:,} of {counted(judgement.judged, 'scenario')}.")
    if judgement.failed_runs:
        print(f"Not judged: {counted(judgement.failed_runs, 'failed run')}.")
    if judgement.without_trace:
        print(f"Not judged: {counted(judgement.without_trace, 'scenario')} whose trace the campaign did not keep.")
