"""A CSV or Parquet file that is too large for memory, as a table of embedded DuckDB."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import numpy as np

from id3gen.errors import InputError
from id3gen.layout import sql_string
from id3gen.rules.columns import TextColumn
from id3gen.rules.values import Feature
from id3gen.sql.database import Database
from id3gen.tables import ReadOptions
from id3gen.tables.coding import as_coded
from id3gen.tables.column_types import infer_type
from id3gen.tables.embedded import parquet_scan, reporting
from id3gen.tables.formats import format_of, stream_file
from id3gen.tables.roles import Roles
from id3gen.tables.scoring import columns_for
from id3gen.tables.table import Table

TABLE = "file"
_BATCH_CELLS = 2_000_000
_MEMORY = "900MB"  # past this, DuckDB works on disk
_FROM_NUMBER = {
    "number": "{}",
    "boolean": "{} = 1",
    "date": "DATE '0001-01-01' + CAST({} - 1 AS INTEGER)",
}


def first_rows(path: str, options: ReadOptions) -> Table:
    with closing(stream_file(path, options, 1)) as tables:
        return next(tables)


def attach(
    database: Database, path: str, options: ReadOptions, roles: Roles, scratch: Path
) -> list[str]:
    """Make the file the table TABLE of an empty database. Returns the reader's notes."""
    run = database.connection.execute
    with reporting(f"{path} cannot be read"):
        run(f"SET memory_limit = '{_MEMORY}'; SET temp_directory = {sql_string(str(scratch))}")
        run("SET preserve_insertion_order = false; SET enable_external_file_cache = false")
        if format_of(path) == "parquet":
            run(f"CREATE VIEW {TABLE} AS FROM {parquet_scan(path)}")
            return []
        run(f"ATTACH {sql_string(str(scratch / 'rows.duckdb'))} AS scratch; USE scratch")
        return _copy(database, path, options, roles)


def _copy(database: Database, path: str, options: ReadOptions, roles: Roles) -> list[str]:
    """Text is parsed once, by the usual reader, with the types that its first batch shows."""
    with closing(stream_file(path, options, _BATCH_CELLS)) as tables:
        first = next(tables)
        features = [
            _typed(first, name, name in {*roles.categorical, roles.target}) for name in roles.used
        ]
        for table in chain([first], tables):
            create = f"CREATE TABLE {TABLE} AS" if table is first else f"INSERT INTO {TABLE}"
            database.connection.execute(f"{create} {_select(database, table, features)}")
    return first.notes


def _typed(table: Table, name: str, categorical: bool) -> Feature:
    cells, counts = as_coded(table.column(name)).used()
    with suppress(InputError):  # profiling the text meets the same fault, and names it
        return Feature(
            name, infer_type(cells.values, counts, table.conventions(name), categorical).type
        )
    return Feature(name, "text")


def _select(database: Database, table: Table, features: Sequence[Feature]) -> str:
    arrays, select = {}, []
    for at, (name, column) in enumerate(columns_for(table, features).items()):
        if isinstance(column, TextColumn):
            arrays[f"c{at}"] = column.codes.astype(np.int64)
            values = ", ".join(map(database.dialect.literal, column.values))
            cell = f"CAST([{values}] AS VARCHAR[])[c{at} + 1]"  # position 0 is NULL
        else:
            arrays[f"c{at}"] = column.numbers.astype(np.float64)
            cell = _FROM_NUMBER[column.type].format(f"NULLIF(c{at}, CAST('NaN' AS DOUBLE))")
        select.append(f"{cell} AS {database.dialect.identifier(name)}")
    database.connection.register("batch", arrays)
    return f"SELECT {', '.join(select)} FROM batch"
