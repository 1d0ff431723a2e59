"""The `leade` command. Commands import what they need when they run, which keeps `--help` quick."""

import sys

import typer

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
    pretty_exceptions_enable=False,
)

for command in (
    init.init,
    run.run,
    fuzz.fuzz,
    map.map,
    requirements.requirements,
    simulate.simulate,
    generate.generate,
    reconstruct.reconstruct,
    status.status,
    findings.findings,
    report.report,
    replay.replay,
    minimise.minimise,
    regress.regress,
    judge.judge,
    export.export,
    query.query,
    compare.compare,
    perception.lidar,
    perception.v2x,
    perception.render,
    perception.train,
    perception.retrain,
    doctor.doctor,
    serve.serve,
):
    app.command()(command)


@app.callback()
def _group() -> None:
    pass


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="leade")
    except (InputError, InfrastructureError) as error:
        print(f"leade: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 3)
