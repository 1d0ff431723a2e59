"""SQL over one or several stores, and results saved for other tools."""

import csv
import glob
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from leade_ray.errors import InputError
from leade_ray.storage.store import Store

BATCH_ROWS = 65_536
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def query(stores: Sequence[Store], sql: str) -> pa.Table:
    with streamed(stores, sql) as batches:
        return batches.read_all()


@contextmanager
def streamed(stores: Sequence[Store], sql: str) -> Iterator[pa.RecordBatchReader]:
    """Each table is the union over `stores`; with several, it gains a `store` column."""
    tables = list(dict.fromkeys(table for store in stores for table in store.tables))
    words = set(re.findall(r"\w+", sql.lower()))
    with (
        tempfile.TemporaryDirectory() as spill,
        duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": spill}) as connection,
    ):
        try:
            statements = connection.extract_statements(sql)
            if len(statements) != 1 or statements[0].type.name not in ("SELECT", "EXPLAIN"):
                raise InputError("SQL: expected one SELECT statement")
            connection.execute("SET enable_progress_bar = false")
            for table in [table for table in tables if table in words] or tables:  # listing a table takes time
                _define(connection, stores, table)
            yield connection.sql(sql).to_arrow_reader(BATCH_ROWS)
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            cause = " ".join(str(error).partition("\nLINE ")[0].split())
            if "Table with name" in cause:
                cause = f"{cause.partition('!')[0]}; the tables are {', '.join(tables)}"
            raise InputError(f"SQL: {cause:.400}") from None


def save(batches: pa.RecordBatchReader, path: Path) -> int:
    """Writes CSV or Parquet, whole or not at all, and returns the number of rows."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: expected a name ending in .csv or .parquet")
    staged = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            count = writers[path.suffix.lower()](batches, staged)
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)
    except OSError as error:
        if error.errno is None:  # Arrow passes on the query's own errors as OSError
            raise
        raise InputError(f"{path}: cannot write: {error.strerror}") from None
    return count


def plain_rows(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    return zip(*(_plain(column).to_pylist() for column in batch.columns), strict=True)


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_decimal(column.type):  # as DuckDB's sums of integers are
        return column.cast(pa.string()).cast(pa.float64() if column.type.scale else pa.int64())
    if pa.types.is_float32(column.type):  # 0.1, not 0.10000000149
        return column.cast(pa.string()).cast(pa.float64())
    return column


def _define(connection: duckdb.DuckDBPyConnection, stores: Sequence[Store], table: str) -> None:
    parts = []
    for index, store in enumerate(stores):
        if table not in store.tables:
            continue
        if store.folder.is_local:
            files = ", ".join(_literal(glob.escape(file)) for file in store.files(table))
            source = f"read_parquet([{files}], hive_partitioning = false)"
        else:  # through Arrow, since DuckDB would have to download an extension
            source = f"_{table}_{index}"
            connection.register(source, store.dataset(table))
        origin = f", {_literal(str(store.folder))} AS store" if len(stores) > 1 else ""
        parts.append(f"SELECT *{origin} FROM {source}")
    connection.execute(f'CREATE VIEW "{table}" AS {" UNION ALL BY NAME ".join(parts)}')


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _write_parquet(batches: pa.RecordBatchReader, path: Path) -> int:
    count = 0
    with pq.ParquetWriter(path, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)
            count += len(batch)
    return count


def _write_csv(batches: pa.RecordBatchReader, path: Path) -> int:
    count = 0
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # the mark tells Excel the encoding
        writer = csv.writer(file)
        writer.writerow(map(_inert, batches.schema.names))
        for batch in batches:
            writer.writerows(map(_inert, row) for row in plain_rows(batch))
            count += len(batch)
    return count


def _inert(cell: Any) -> Any:
    """Keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" \n").startswith(FORMULA_STARTS) else cell
