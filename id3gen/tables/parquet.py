"""Parquet files, read by DuckDB a few columns and, where asked, a range of rows at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from id3gen import progress
from id3gen.errors import InputError, counted, quoted
from id3gen.tables.coding import RawColumn, from_array
from id3gen.tables.embedded import (
    connect,
    fetch,
    fetch_with_codes,
    file_literal,
    parquet_scan,
    reporting,
)
from id3gen.tables.options import ReadOptions
from id3gen.tables.table import Columns, Table

_ARRAY_TYPES = {
    *("BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE"),
    *("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"),
}
_DAY_TYPES = {"DATE", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"}
_COLUMNS_A_QUERY = 100
_FEW_ROWS = 20_000  # below this, coding text in Python costs less than the queries to avoid it


class ParquetFile:
    def __init__(self, path: str, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.failure = f"{path} cannot be read as Parquet"
        self.connection = connect()
        with reporting(self.failure):
            run = self.connection.execute
            run("SET parquet_metadata_cache = true; SET enable_external_file_cache = false")
            scan = parquet_scan(path)
            described = run(f"DESCRIBE FROM {scan}").fetchall()
            stored = run(f"SELECT name FROM parquet_schema({file_literal(path)})").fetchall()
            self.row_count: int = run(f"SELECT count(*) FROM {scan}").fetchall()[0][0]
        self.names: tuple[str, ...] = tuple(row[0] for row in described)
        self.types: list[str] = [row[1] for row in described]
        if renamed := set(self.names) - {name for (name,) in stored}:
            raise InputError(
                f"{path} has a column with no name, or more than one named like "
                f"{quoted(min(renamed).rpartition('_')[0])}. Rename one."
            )
        self.scan = f"{scan} AS t({', '.join(f'c{at}' for at in range(len(self.names)))})"

    def tables(self, batch_cells: int | None) -> Iterator[Table]:
        total = max(self.row_count, 1)
        size = total if batch_cells is None else max(1, batch_cells // len(self.names))
        notes: list[str] = []
        settled: dict[str, str] = {}
        for start in range(0, total, size):
            stop = min(start + size, self.row_count)
            progress.report(f"Reading {self.path}: {counted(stop, 'row')}")
            yield Table(
                self.names,
                stop - start,
                _RowRange(self, start, stop),
                self.path,
                self.options,
                notes,
                first_row=start,
                settled=settled,
            )


class _RowRange(Columns):
    def __init__(self, file: ParquetFile, start: int, stop: int) -> None:
        self._file = file
        self._source = f"{file.scan} WHERE file_row_number >= {start} AND file_row_number < {stop}"
        self._is_short = stop - start < _FEW_ROWS
        self._loaded: dict[int, RawColumn] = {}
        self._texts: dict[int, list[str]] = {}

    def load(self, position: int) -> RawColumn:
        self.expect([position])
        return self._loaded[position]

    def expect(self, positions: Sequence[int]) -> None:
        wanted = sorted(set(positions) - set(self._loaded))
        for start in range(0, len(wanted), _COLUMNS_A_QUERY):
            self._read(wanted[start : start + _COLUMNS_A_QUERY])

    def _read(self, positions: Sequence[int]) -> None:
        typed = {at: e for at in positions if (e := _as_array(f"c{at}", self._file.types[at]))}
        texts = {at: f"CAST(c{at} AS VARCHAR)" for at in positions if at not in typed}
        if self._is_short:
            typed, texts = typed | texts, {}
        with reporting(self._file.failure):
            coded, arrays = fetch_with_codes(
                self._file.connection, self._source, list(texts.values()), list(typed.values())
            )
        self._loaded.update(zip(texts, coded, strict=True))
        self._loaded.update(zip(typed, map(from_array, arrays), strict=True))

    def texts(self, position: int) -> list[str]:
        if position not in self._texts:
            some = range(position, min(position + _COLUMNS_A_QUERY, len(self._file.names)))
            casts = [f"coalesce(CAST(c{at} AS VARCHAR), '')" for at in some]
            with reporting(self._file.failure):
                arrays = fetch(self._file.connection, self._source, casts)
            self._texts = dict(zip(some, map(np.ndarray.tolist, arrays), strict=True))
        return self._texts[position]


def _as_array(column: str, kind: str) -> str | None:
    """The expression that fetches a column of this type as an array; None if it is read as text."""
    if kind in _DAY_TYPES:
        return f"CAST({column} AS DATE)"
    if kind.startswith("DECIMAL") and kind.endswith(")"):
        # By way of its digits, a decimal becomes the same float as in Python.
        return f"CAST(CAST({column} AS VARCHAR) AS DOUBLE)"
    return column if kind in _ARRAY_TYPES else None
