"""`leade minimise`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.campaign.progress import counted
from leade_ray.cli import rerun_options as shared
from leade_ray.cli.output import AsJson, print_json
from leade_ray.cli.store_argument import StoreArgument


def minimise(
    store: StoreArgument,
    scenario_id: shared.IdArgument,
    out: Annotated[Path | None, typer.Option(metavar="FILE.yaml", help="Default: a new scenario-ID.yaml.")] = None,
    driver: shared.DriverOption = None,
    driver_option: shared.DriverOptions = None,
    oracle: shared.OracleOption = None,
    campaign: shared.CampaignOption = None,
    repeat: Annotated[int, typer.Option(metavar="N", help="Keep a step only if N runs in a row show the finding.")] = 1,
    max_runs: Annotated[int | None, typer.Option(metavar="N", help="Default: 2,000, or 100 on a slow rig.")] = None,
    as_json: AsJson = False,
) -> None:
    """Shrink a finding to a small scenario file that shows the same violation."""
    from leade_ray.analysis import minimise as analysis

    setup = shared.setup(driver, driver_option, oracle, campaign)
    path = out or analysis.fresh_path(scenario_id)
    done = analysis.minimise(store, scenario_id, out=path, repeat=repeat, max_runs=max_runs, **setup)
    if as_json:
        print_json(asdict(done) | {"scenario": done.scenario.model_dump(mode="json", exclude_defaults=True)})
        return
    print(f"Result: {done.result}")
    sizes = ", ".join(f"{name} {count} to {done.after[name]}" for name, count in done.before.items())
    print(f"In {counted(done.runs, 'run')}: {sizes}.{'' if done.complete else ' A larger --max-runs may do more.'}")
    words = ["leade", "simulate", str(path), *(["--campaign", str(campaign)] if campaign else [])]
    if driver or not (campaign or done.driver == "reference"):
        words += ["--driver", done.driver]
    for option in driver_option or ():
        words += ["--driver-option", option]
    print(f"Next:\n  {shlex.join(words)}")
