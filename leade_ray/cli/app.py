"""The `leade` command. Commands import what they need when they run, which keeps `--help` quick."""

import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from leade_ray import __version__
from leade_ray.cli import (
    compare,
    doctor,
    export,
    findings,
    fuzz,
    generate,
    init,
    judge,
    map,
    minimise,
    perception,
    query,
    reconstruct,
    regress,
    replay,
    report,
    requirements,
    run,
    serve,
    simulate,
    status,
)
from leade_ray.errors import InfrastructureError, InputError

app = typer.Typer(
    help="Finds the ways in which a self-driving system fails.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["--help", "-h"]},
    pretty_exceptions_enable=False,
)

COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Find failures": (init.init, doctor.doctor, run.run, status.status, fuzz.fuzz, compare.compare, serve.serve),
    "Work on findings": (
        findings.findings, report.report, replay.replay, minimise.minimise, regress.regress, judge.judge,
        export.export, query.query,
    ),
    "Maps, requirements and scenarios": (
        map.map, requirements.requirements, generate.generate, simulate.simulate, reconstruct.reconstruct,
    ),
    "Perception": (perception.lidar, perception.v2x, perception.render, perception.train, perception.retrain),
}  # fmt: skip
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.command("minimize", hidden=True)(minimise.minimise)


@app.callback(invoke_without_command=True)
def _group(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    context.call_on_close(sys.stdout.flush)  # while a closed pipe can still be handled
    if version:
        print(f"leade-ray {__version__}")
        raise typer.Exit


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        app(prog_name="leade")
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):  # typer and rich would exit 1, which means a failed gate
            sys.exit(128 + signal.SIGPIPE)
        raise
    except (InputError, InfrastructureError) as error:
        print(f"leade: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 3)
    except UnicodeEncodeError as error:  # Arrow and JSON take only UTF-8, and an unzipped file may be named otherwise
        if error.reason != "surrogates not allowed":
            raise
        near = error.object[max(0, error.start - 30) : error.end + 30]
        print(f"leade: a file or folder has a name that is not UTF-8; rename it: {near!r}", file=sys.stderr)
        sys.exit(2)
