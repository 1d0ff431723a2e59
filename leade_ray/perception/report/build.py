"""Puts the page together. It holds no script."""

import csv as csv_format
import io
import shlex
from pathlib import Path
from typing import Any

from leade_ray.analysis.known import write_whole
from leade_ray.analysis.report.look import page_path, templates_in
from leade_ray.errors import InputError
from leade_ray.perception.report.pictures import PIXELS, stored_examples
from leade_ray.perception.settings import OPERATORS
from leade_ray.perception.summary import rows_of, summary_of
from leade_ray.storage.store import Store

FAILURES = """
    SELECT status, error, count(*), arg_min(frame, trial_id), arg_min(operator, trial_id)
    FROM trials WHERE status <> 'ok' GROUP BY ALL ORDER BY 3 DESC, 2 LIMIT 20
"""


def write_perception_report(store: Store, out: Path | str | None = None, csv: Path | None = None) -> dict[str, Any]:
    """`csv` is a file for the figures by level, or for CooTest by operator."""
    out = page_path(store.folder, out)
    if csv and csv.suffix.lower() != ".csv":
        raise InputError(f"{csv}: expected a name ending in .csv")
    summary, examples = summary_of(store), stored_examples(store)
    page = templates_in(Path(__file__).parent).get_template("report.html").render(
        summary=summary, examples=examples, manifest=store.manifest, settings=store.settings, pixels=PIXELS,
        units={name: operator.unit for name, operator in OPERATORS[summary["kind"]].items()},
        failures=list(rows_of(store, FAILURES)), where=shlex.quote(str(store.folder)),
    ).encode()  # fmt: skip
    write_whole(out, page)
    if csv:
        write_whole(csv, _csv(summary.get("levels") or summary["operators"]))
    counts = {name: summary[name] for name in ("frames", "trials", "errors")}
    return {"out": str(out), "bytes": len(page), "examples": len(examples)} | counts


def _csv(rows: list[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv_format.DictWriter(
        text, [name for row in rows[:1] for name in row if name != "classes"], extrasaction="ignore"
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
