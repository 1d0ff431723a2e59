"""`leade replay`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leade_ray.cli import rerun_options as shared
from leade_ray.cli.output import AsJson, print_json
from leade_ray.cli.store_argument import StoreArgument

if TYPE_CHECKING:
    from leade_ray.analysis.replay import Replay


def replay(
    store: StoreArgument,
    scenario_id: shared.IdArgument,
    driver: shared.DriverOption = None,
    driver_option: shared.DriverOptions = None,
    oracle: shared.OracleOption = None,
    campaign: shared.CampaignOption = None,
    repeat: Annotated[int, typer.Option(metavar="N", help="Run it N times, for a reproduction rate.")] = 1,
    out: Annotated[Path | None, typer.Option(metavar="FILE.yaml", help="Save the scenario.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a stored scenario again in this process; exits with 1 unless its trace is the same."""
    from leade_ray.analysis import replay as analysis

    setup = shared.setup(driver, driver_option, oracle, campaign)
    done = analysis.replay(store, scenario_id, repeat=repeat, out=out, **setup)
    if as_json:
        print_json(asdict(done))
    else:
        _describe(done)
    if not done.matches:
        raise typer.Exit(1)


def _describe(done: "Replay") -> None:
    if done.matches:
        how = f"replays exactly (trace hash {done.stored.trace_hash})" if done.stored.trace_hash else "fails again"
        print(f"Scenario {done.scenario_id} {how}.")
    else:
        print(f"Scenario {done.scenario_id} does not replay exactly.")
        if at := done.first_difference:
            whose = f"actor {at.actor}'s" if at.actor else "the ego's"
            change = f"{whose} {at.column} was {at.stored}, now {at.replayed}"
            print(f"First difference: step {at.step} ({at.t_s:.1f} s), {change}.")
        elif done.stored.trace_hash and done.replayed.trace_hash:
            print(f"The hash was {done.stored.trace_hash}, now {done.replayed.trace_hash}; no stored step shows where.")
    if done.stored != done.replayed:
        print(f"Stored:   {done.stored}\nReplayed: {done.replayed}")
    else:
        print(f"Result: {done.replayed}")
    if done.replayed.status != "ok":
        print(done.replayed.error)
    if done.missing_oracle:
        print(f"{done.missing_oracle} is the campaign's own oracle; --oracle FILE.py judges it again.")
    if done.runs > 1:
        rate = f"{done.reproduced} of {done.runs} runs ({done.reproduction_rate:.0%})"
        print(f"Reproduced in {rate}, and exactly in {done.identical}.")
    if done.differences:
        print(f"Not as in the campaign: {', '.join(done.differences)}.")
    if done.module == "planning":
        print("Module: planning, since no other module's repair removes it.")
    elif done.module:
        print(f"Module: {done.module}, since perfect {done.module} removes it.")
    if done.out:
        print(f"Saved {done.out}")
