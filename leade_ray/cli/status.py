"""`leade status`."""

import shlex
from dataclasses import asdict

from leade_ray.cli.output import AsJson, print_json
from leade_ray.cli.store_argument import StoreArgument


def status(store: StoreArgument, as_json: AsJson = False) -> None:
    """Show how far a campaign has come, from any machine that can read its store."""
    from leade_ray.campaign.progress import one_line
    from leade_ray.campaign.status import status_of
    from leade_ray.perception import summary
    from leade_ray.storage.store import open_store

    opened = open_store(store)
    if summary.is_perception(opened):
        trials = summary.progress_of(opened)
        return print_json(trials) if as_json else print(summary.one_line(trials))
    progress = status_of(opened)
    if as_json:
        return print_json(asdict(progress))
    print(f"{progress.state.capitalize()}: {one_line(progress)}")
    if progress.state == "stopped":
        print(f"The command that started it continues it, with --out {shlex.quote(progress.store)}")
