"""Spark, whose session stands in for a connection."""

import os
import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from id3gen.sql.database import Database, installed
from id3gen.sql.dialect import (
    DATE,
    NAN_NOTE,
    NUMBER,
    TRANSLATE_NOTE,
    WITHOUT_NAN,
    Carrier,
    Conversion,
    Counting,
    Dialect,
    Function,
    Plain,
)
from id3gen.sql.keys import lowered_or_translated
from id3gen.sql.literals import concatenated, fits_float32
from id3gen.sql.urls import Url

_DAY = "date_from_unix_date(CAST(floor(unix_seconds(CAST(X AS TIMESTAMP)) / 86400) AS INT))"


def _character(character: str) -> str:
    """A setting turns Spark's escapes off, and its chr() ends at 255."""
    if character.isascii():
        return f"chr({ord(character)})"
    return f"CAST(X'{character.encode().hex()}' AS STRING)"


def _from_json(records: Sequence[str], names: Sequence[str]) -> str:
    in_hex, declared = f"[{','.join(records)}]".encode().hex(), " STRING, ".join(names)
    return f"inline(from_json(CAST(X'{in_hex}' AS STRING), 'ARRAY<STRUCT<{declared} STRING>>'))"


DIALECT = Dialect(
    name="spark",
    aliases=("sc",),
    title="Spark",
    quote="`",
    refused_names=r"\0|\$\{",  # Spark replaces ${x} before it parses
    name_rule="no ${",
    escape=concatenated(_character, also="'"),
    also_escaped=lambda text: "'" in text,
    as_text="CAST({x} AS STRING)",
    trimmed="trim(CAST({x} AS STRING))",
    fold=lowered_or_translated,
    is_typed="typeof({x}) NOT RLIKE '^(string|char|varchar|binary)'",
    holds_numbers="typeof({x}) RLIKE '^(.*int|float|double|decimal.*)$'",
    holds_floats="typeof({x}) IN ('float', 'double')",
    matches="{text} RLIKE {pattern}",
    anchors=("(?s)^", "(?!.)"),
    is_number="typeof({x}) RLIKE '^(.*int|float|double|decimal.*|boolean)$'\n"
    f"  OR {{text}} RLIKE '(?s)^{NUMBER}(?!.)'",
    as_number=WITHOUT_NAN.replace("TYPE", "DOUBLE"),
    is_date=f"{{text}} RLIKE '(?s)^{DATE}(?!.)'\n"
    "  AND try_cast(substr({text}, 1, 10) AS DATE) IS NOT NULL",
    is_instant="typeof({x}) = 'timestamp'",
    instants_are_marked=False,
    instant_type="timestamp",
    epoch="unix_seconds(CAST({x} AS TIMESTAMP))",
    utc_day=_DAY.replace("(X", "({x}"),
    zoned_text_day=_DAY.replace(
        "(X",
        "(substr({text}, 1, 16) || ':00'\n"
        "    || regexp_replace(substr({text}, 17), '^[0-9:. ]+', '')",
    ),
    fail="raise_error({message} || {text})",
    fails_by="",
    bind="transform(\n  array(struct(\n    {cells}\n  )),\n  cell -> {case}\n)[0]",
    cell="cell.{}",
    practical_rules=1_000,
    plain=Plain(
        guards={  # with ANSI off, text is cast to a number or to NULL without a word
            "number": "NOT {holds_numbers} AND {x} IS NOT NULL",
            "date": "typeof({x}) NOT IN ('date', 'timestamp', 'timestamp_ntz') AND {x} IS NOT NULL",
            "boolean": "typeof({x}) <> 'boolean' AND {x} IS NOT NULL",
        },
        guard=("{test}", "raise_error({message})"),
        # Beside a DECIMAL(38, 0), a decimal literal loses its fraction.
        is_exact=lambda number: number.is_integer() and fits_float32(number),
        notes={"number": NAN_NOTE, "text": TRANSLATE_NOTE},
    ),
    function=Function(
        create="CREATE OR REPLACE FUNCTION {name}(\n  {parameters}\n) RETURNS {returns}\n"
        "RETURN {body}",
        types={"text": "STRING", "double": "DOUBLE", "integer": "BIGINT", "boolean": "BOOLEAN"}
        | {"date": "DATE", "instant": "TIMESTAMP"},
        # No word is reserved here, and sqlfluff takes no quotes.
        declared=lambda name: re.sub(r"^`([A-Za-z_][A-Za-z0-9_]*)`\Z", r"\1", name),
    ),
    carrier=Carrier(
        from_json=_from_json,
        casts={"timestamp": "CAST({} AS TIMESTAMP_NTZ)", "instant": "CAST({} AS TIMESTAMP)"},
    ),
    counting=Counting(
        conversions={"timestamp": Conversion("date", _DAY.replace("(X", "({}"), is_instant=True)},
        dates_are_days=True,
        day_number="(datediff({}, DATE '0001-01-01') + 1)",
        # xxhash64 skips NULL, so each cell's absence is hashed too.
        row_hash=lambda cells: f"xxhash64({', '.join(f'{c}, {c} IS NULL' for c in cells)})",
    ),
)


class Driver(Database):
    modules = ("pyspark",)

    @staticmethod
    def connect(url: Url) -> Any:
        builder = installed("pyspark.sql", "pyspark").SparkSession.builder
        if url.parts.scheme == "sc":
            return builder.remote(url.text).getOrCreate()
        masters, settings = ",".join(host.netloc for host in url.hosts), url.settings
        if masters == "local":
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
            settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false", **settings}
        builder = builder.master("local[*]" if masters == "local" else f"spark://{masters}")
        quiet = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false"}
        session = builder.config(map=quiet | settings).getOrCreate()
        import_module("logging").getLogger("SQLQueryContextLogger").disabled = True
        return session

    @staticmethod
    def complaint(error: Exception) -> str:
        """Spark 3 hands over Java's whole trace."""
        return str([error, *re.findall(r"(?m)^(?:Caused by)?: [\w.$]+: (.+)", str(error))][-1])

    def query(self, sql: str) -> tuple[list[str], list[Sequence[Any]]]:
        with self.asking():
            frame = self.connection.sql(sql)
            return frame.columns, frame.collect()

    def close(self) -> None:
        """A session belongs to the whole process."""
