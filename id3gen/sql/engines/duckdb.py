"""DuckDB, which also counts the files that are too large for memory."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from id3gen.common.text import sql_string
from id3gen.sql.database import Database
from id3gen.sql.dialect import (
    DATE,
    NUMBER,
    TEXT_NOTE,
    Carrier,
    Conversion,
    Counting,
    Dialect,
    Function,
    Plain,
)
from id3gen.sql.keys import lowered, translated
from id3gen.sql.literals import case, concatenated, fits_float32
from id3gen.sql.urls import Url

# Not AT TIME ZONE, which follows the Calendar setting.
_DAY = "CAST(make_timestamp(epoch_us(CAST(X AS TIMESTAMPTZ))) AS DATE)"
# DuckDB's own cast rounds a day's last nanoseconds into the next, and its // rounds towards zero.
_NANOSECONDS_DAY = (
    "(DATE '1970-01-01' + CAST(epoch_ns({0}) // 86400000000000 AS INTEGER)"
    " - CAST(epoch_ns({0}) % 86400000000000 < 0 AS INTEGER))"
)


def _fold(dialect: Dialect, text: str, keys: Collection[str]) -> str:
    """On dictionary-coded storage lower() runs once for each distinct cell; translate() is slow."""
    ascii_arm = f"strlen({text}) = length({text})", f"lower({text})"
    return lowered(dialect, text, keys) or case("", [ascii_arm], translated(dialect, text, keys))


def _plain_fold(dialect: Dialect, x: str, keys: Collection[str]) -> str:
    """As text, a blob has no collation, and has escapes for quotes and all beyond ASCII."""
    if not re.search(r"""[^ -~]|['"\\]""", "".join(keys)):
        return f"lower(trim(encode({x})::TEXT))"
    return translated(dialect, f"trim({x}, ' ') COLLATE \"C\"", keys)


def _from_json(records: Sequence[str], names: Sequence[str]) -> str:
    structure = sql_string(json.dumps(dict.fromkeys(names, "TEXT")))
    lines = sql_string("\n".join(records))
    parsed = f"SELECT from_json(unnest(string_split({lines}, chr(10))), {structure}) AS record"
    return f"(SELECT unnest(record) FROM ({parsed}))"


DIALECT = Dialect(
    name="duckdb",
    title="DuckDB",
    hidden_columns=("rowid",),
    escape=concatenated(lambda character: f"chr({ord(character)})"),
    as_double="{}::DOUBLE",
    as_text='CAST({x} AS VARCHAR) COLLATE "C"',
    trimmed="trim(CAST({x} AS VARCHAR) COLLATE \"C\", ' ')",  # plain trim takes other spaces too
    fold=_fold,
    is_typed="typeof({x}) NOT SIMILAR TO '(?s)VARCHAR.*|ENUM.*'",
    holds_numbers="typeof({x}) SIMILAR TO '[A-Z]*INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*'",
    holds_floats="typeof({x}) IN ('FLOAT', 'DOUBLE')",
    matches="regexp_full_match({text}, {pattern})",
    is_number=f"{{is_typed}}\n  OR regexp_full_match({{text}}, '{NUMBER}')",
    # Not NULLIF: Parquet's statistics leave NaN out, and comparisons are settled from those.
    as_number="CASE WHEN NOT isnan(CAST({x} AS DOUBLE)) THEN CAST({x} AS DOUBLE) END",
    is_date=f"regexp_full_match({{text}}, '{DATE}')",
    is_instant="typeof({x}) = 'TIMESTAMP WITH TIME ZONE' AND isfinite(CAST({x} AS TIMESTAMPTZ))",
    instant_type="timestamp with time zone",
    epoch="floor(epoch(CAST({x} AS TIMESTAMPTZ)))",
    utc_day=_DAY.replace("(X", "({x}"),
    zoned_text_day=_DAY.replace(
        "(X",
        "(substr({text}, 1, 16) || ':00'\n"
        "    || replace(ltrim(substr({text}, 17), '0123456789:. '), 'UTC', 'Z')",
    ),
    fail="error({message} || {text})",
    fails_by="",
    # A subquery would reorder the rows, and each way to write a lambda fails on some version.
    bind="[\n  {case}\n  FOR id3gen_cell IN [struct_pack(\n    {cells}\n  )]\n][1]",
    binds_slowly=True,
    bound="{name} := {key}",
    cell="id3gen_cell.{}",
    query_shape="layers",
    practical_rules=10_000,
    plain=Plain(
        guards={
            "date": "typeof({x}) NOT SIMILAR TO 'DATE|TIMESTAMP(_.*)?' AND {x} IS NOT NULL",
            "boolean": "typeof({x}) <> 'BOOLEAN' AND {x} IS NOT NULL",
        },
        guard=("{test}", "error({message})"),
        nan_is_greatest=False,
        is_exact=fits_float32,
        fold=_plain_fold,
        quick_match="regexp_full_match({x}, {pattern})",  # half the time of trim()
        to_text="{}::TEXT",
        notes={
            "number": "NaN is missing. isnan() also refuses other types, and ::DOUBLE keeps a "
            "threshold exact.",
            "text": f"{TEXT_NOTE} encode() drops any collation.",
        },
    ),
    function=Function(create="CREATE OR REPLACE MACRO {name}(\n  {parameters}\n) AS\n{body}"),
    carrier=Carrier(from_json=_from_json),
    counting=Counting(
        conversions={
            "timestamp with time zone": Conversion(
                "timestamp", "make_timestamp(epoch_us({}))", is_instant=True
            ),
            "timestamptz_ns": Conversion("date", _NANOSECONDS_DAY, is_instant=True),
            "timestamp_ns": Conversion("date", _NANOSECONDS_DAY),
        },
        dates_are_days=True,
        long_list="SELECT unnest([{}])",
        look_up="[{items}][CAST({index} AS BIGINT) + 1]",
        fetched_cells=25_000_000,
        row_hash=lambda cells: f"hash({', '.join(cells)})",
    ),
)


class Driver(Database):
    modules = ("duckdb", "_duckdb")
    in_process = True  # and a file that is open for reading cannot be written

    @staticmethod
    def connect(url: Url) -> Any:
        from id3gen.tables.embedded import connect

        modes = ("access_mode", "read_only")  # a file is only ever read
        settings = {key: value for key, value in url.settings.items() if key.lower() not in modes}
        return connect(str(url.existing_file() or ":memory:"), settings)

    def cursor(self) -> Any:
        return self.connection  # its cursor is a second connection, without temporary tables

    def arrays(self, sql: str) -> list[NDArray[Any]]:
        with self.asking():
            return list(map(_unmasked, self.execute(sql).fetchnumpy().values()))

    def staged(self, table: str, relation: str) -> str:
        """A long literal would be copied for each column that is taken from it."""
        self.execute(f"CREATE OR REPLACE TABLE {table} AS {relation}")
        return table


def _unmasked(column: Any) -> NDArray[Any]:
    cells = np.asarray(column)
    if np.ma.is_masked(column):
        cells = cells.astype(np.float64 if cells.dtype.kind == "f" else object)
        cells[column.mask] = None
    return cells
