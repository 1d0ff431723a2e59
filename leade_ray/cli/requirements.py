"""`leade requirements`: what was read from requirement files."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leade_ray.cli.model_options import Endpoint, ModelName, model_of
from leade_ray.cli.output import AsJson, print_json

_RANGES = {"speed_mps": "speed {} m/s", "gap_m": "gap {} m", "decel_mps2": "braking {} m/s2", "start_s": "from {} s"}


def requirements(
    files: Annotated[list[Path] | None, typer.Argument(help="Files or folders. Default: the shipped library.")] = None,
    llm: Endpoint = None,
    llm_model: ModelName = None,
    as_json: AsJson = False,
) -> None:
    """Show the abstract scenarios read from requirement files, and any words that were not understood."""
    from leade_ray.formats.requirement_by_model import sentence_reader
    from leade_ray.formats.requirements import HOW_TO_ACCEPT, LIBRARY, canonical_form, read_requirements

    readings = read_requirements(files or [LIBRARY], sentence_reader(model_of(llm, llm_model)))
    forms = [canonical_form(reading.requirement) for reading in readings]
    if as_json:
        print_json([form | ({"unread": r.unread} if r.unread else {}) for form, r in zip(forms, readings, strict=True)])
        return
    for form, reading in zip(forms, readings, strict=True):
        lines = [*_describe(form), *(f"note: {note}" for note in reading.notes)]
        if reading.unread:
            lines.append(f"NOT UNDERSTOOD{' (accepted)' * reading.accepted}: {', '.join(map(repr, reading.unread))}")
        title = ": ".join(dict.fromkeys([reading.requirement.label, form["name"]]))
        print(f"{title}  ({reading.place})", *lines, sep="\n    ")
    refused = sum(bool(reading.unread) and not reading.accepted for reading in readings)
    print(f"\n{len(readings)} requirement{'s' * (len(readings) != 1)} read.")
    if refused:
        print(f"`leade run` will refuse {refused} of them: {HOW_TO_ACCEPT}.")


def _describe(form: dict[str, Any]) -> list[str]:
    control = [f"control {form['control']}"] if "control" in form else []
    speed = f", speed {_range(form['ego_speed_mps'])} m/s" if "ego_speed_mps" in form else ""
    lines = [", ".join([form["road"], *control, *form.get("environment", {}).values()]), f"ego: {form['ego']}{speed}"]
    for one in form["participants"]:
        ranges = [wording.format(_range(one[name])) for name, wording in _RANGES.items() if name in one]
        lines.append(", ".join([f"{one['type']} at {one['position']}: {' then '.join(one['behaviours'])}", *ranges]))
    return lines + [f"pass: {name} {value:g}" for name, value in form.get("criteria", {}).items()]


def _range(span: list[float]) -> str:
    return "-".join(dict.fromkeys(f"{round(end, 2):g}" for end in span))
