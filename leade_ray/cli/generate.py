"""`leade generate`: concrete scenario files from requirements."""

import re
import sys
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.cli.output import AsJson, print_json
from leade_ray.errors import InputError

MOST_SCENARIOS = 100_000


class Method(StrEnum):
    LEADE = "leade"
    CRISCO = "crisco"


def generate(
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    files: Annotated[list[Path] | None, typer.Argument(help="Files or folders. Default: the shipped library.")] = None,
    map_path: Annotated[Path | None, typer.Option("--map", help="Default: the shipped town.")] = None,
    count: Annotated[int, typer.Option(min=1, max=MOST_SCENARIOS, help="In all; requirements take turns.")] = 100,
    generator: Annotated[Method, typer.Option(case_sensitive=False)] = Method.LEADE,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    accept_unread: Annotated[bool, typer.Option("--accept-unread", help="Despite words not understood.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write concrete scenarios that meet requirements, spread over the fitting sites of a map."""
    from leade_ray.data import TOWN
    from leade_ray.formats.requirements import LIBRARY, load_requirements
    from leade_ray.formats.scenario_file import write_scenario
    from leade_ray.roads.load import load_map
    from leade_ray.roads.terrain import Terrain
    from leade_ray.scenario.conversion import from_batch
    from leade_ray.scenario.vehicle import Vehicle

    if generator == Method.CRISCO:
        from leade_ray.scenario.crisco.generator import Crisco as Maker
    else:
        from leade_ray.scenario.generator import Generator as Maker  # type: ignore[assignment]

    require_empty(out)
    requirements = load_requirements(files or [LIBRARY], accept_unread)
    terrain, labels = Terrain(load_map(map_path or TOWN)), [one.label for one in requirements]
    maker = Maker(terrain, requirements, Vehicle())
    batch = maker.sample(count, seed)
    written = []
    for number in range(count):
        [scenario] = from_batch(terrain, batch.take([number]), labels)
        stem = re.sub(r"[\W_]+", "-", scenario.requirement or "")[:40].strip("-") or "scenario"
        path = out / f"{number:0{max(4, len(str(count - 1)))}}-{stem}.yaml"
        write_scenario(scenario, path, map_path, f"Made by the {generator} generator with seed {seed}.")
        written.append({"file": str(path), "requirement": scenario.requirement})
    counts = Counter(one["requirement"] for one in written)
    left_out = [labels[index] for index in maker.hosted if not counts[labels[index]]]
    if as_json:
        print_json({"scenarios": written, "unhosted": maker.unhosted, "not_reached": left_out})
        return
    print(f"Wrote {count} scenario{'s' * (count != 1)} for {len(counts)} of {len(labels)} requirements to {out}.")
    for label, reason in maker.unhosted.items():
        print(f"The map cannot host {label}: {reason}.", file=sys.stderr)
    if left_out:
        print(f"{len(left_out)} more would have one with --count {len(maker.hosted)}.", file=sys.stderr)


def require_empty(out: Path) -> None:
    try:
        if out.exists() and any(out.iterdir()):
            raise InputError(f"{out}: is not empty, and scenarios are never overwritten or mixed; name a new folder")
    except OSError as error:
        raise InputError(f"{out}: cannot be used as a folder: {error.strerror}") from None
