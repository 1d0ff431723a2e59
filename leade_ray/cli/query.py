"""`leade query`."""

import math
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from leade_ray.cli.output import AsJson, print_json, print_table
from leade_ray.cli.store_argument import checked_stores
from leade_ray.errors import InputError

MAX_SHOWN_ROWS = 1000


def query(
    arguments: Annotated[
        list[str], typer.Argument(metavar="STORE... SQL", help="Folders or URIs, then one SELECT in DuckDB's dialect.")
    ],
    out: Annotated[Path | None, typer.Option(help="Save the result as FILE.csv or FILE.parquet.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run SQL over the tables of one or more stores."""
    *stores, sql = arguments
    if not stores or any(re.match(r"(?i)\s*select(\s|$)", uri) and not Path(uri[:200]).exists() for uri in stores):
        raise InputError('give the store, then the SQL in quotes: leade query STORE "SELECT * FROM scenarios"')
    checked_stores(stores)
    from itertools import chain, islice

    from leade_ray.storage.query import plain_rows, save, streamed
    from leade_ray.storage.store import open_store

    with streamed([open_store(uri) for uri in stores], sql) as batches:
        if out:
            count = save(batches, out)
        else:
            names = _distinct(batches.schema.names)
            rows = list(islice(chain.from_iterable(map(plain_rows, batches)), None if as_json else MAX_SHOWN_ROWS + 1))
    if out and as_json:
        print_json({"out": str(out), "rows": count})
    elif out:
        print(f"Wrote {count:,} rows to {out}")
    elif as_json:
        print_json([dict(zip(names, map(_finite, row), strict=True)) for row in rows])
    else:
        print_table(names, rows[:MAX_SHOWN_ROWS])
        if len(rows) > MAX_SHOWN_ROWS:
            print(f"These are the first {MAX_SHOWN_ROWS:,} rows; --out or --json gives them all.", file=sys.stderr)


def _distinct(names: list[str]) -> list[str]:
    """A join can repeat a column's name, and a JSON object would keep only one."""
    return [f"{name}_{seen}" if (seen := names[:index].count(name)) else name for index, name in enumerate(names)]


def _finite(value: Any) -> Any:
    """JSON has no infinity or NaN."""
    if isinstance(value, list):
        return [_finite(item) for item in value]
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
