"""Trino."""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from id3gen.common.text import sql_string
from id3gen.sql.database import Database, installed
from id3gen.sql.dialect import DATE, NUMBER, TRANSLATE_NOTE, Carrier, Dialect, Function, Plain
from id3gen.sql.keys import lowered_or_translated
from id3gen.sql.literals import concatenated, fits_float32
from id3gen.sql.urls import Url, refuse_unknown

_DAY = "CAST(CAST(X AS timestamp(3) with time zone) AT TIME ZONE 'UTC' AS date)"
_LONGEST_ARRAY = 250
_NUMBERS = "tinyint|smallint|integer|bigint|real|double|decimal"


def _is(types: str) -> str:
    return f"regexp_like(typeof({{x}}), '^({types})')"


def _named_rows(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The planner goes over each row of VALUES many times, but over an array only once."""
    parts = (rows[at : at + _LONGEST_ARRAY] for at in range(0, len(rows), _LONGEST_ARRAY))
    arrays = ("ARRAY[\n  (" + "),\n  (".join(map(", ".join, part)) + ")\n]" for part in parts)
    return f"SELECT * FROM UNNEST({' || '.join(arrays)}) AS listed ({', '.join(names)})"


def _from_json(records: Sequence[str], names: Sequence[str]) -> str:
    array, declared = sql_string(f"[{','.join(records)}]"), " varchar, ".join(names)
    rows = f"CAST(json_parse({array}) AS array(row({declared} varchar)))"
    return f"UNNEST({rows}) AS probes ({', '.join(names)})"


DIALECT = Dialect(
    name="trino",
    title="Trino",
    hidden_columns=("$path", "$bucket", "$partition", "$file_size", "$file_modified_time"),
    escape=concatenated(lambda character: f"chr({ord(character)})"),
    as_text="CAST({x} AS varchar)",
    trimmed="trim(CAST({x} AS varchar), ' ')",  # plain trim takes other spaces too
    last_character="substr({}, -1)",
    fold=lowered_or_translated,
    type_name="regexp_replace(typeof({x}), '^timestamp[(][0-9]+[)]', 'timestamp')",
    is_typed=f"NOT {_is('varchar|char')}",
    holds_numbers=_is(_NUMBERS),
    holds_floats=_is("real|double"),
    float_digits=(  # 7 is printed as 7.0E0
        "regexp_like({text}, 'E(-[1-4]|[0-9]|1[0-5])$')",
        "regexp_replace(CAST(CAST({text} AS decimal(38, 21)) AS varchar), '[.]?0*$')",
    ),
    matches="regexp_like({text}, {pattern})",
    anchors=("(?s)^", "(?!.)"),
    is_number=f"{_is(_NUMBERS + '|boolean')}\n  OR regexp_like({{text}}, '(?s)^{NUMBER}(?!.)')",
    as_number="if(NOT is_nan(CAST({x} AS double)), CAST({x} AS double))",
    is_date=f"regexp_like({{text}}, '(?s)^{DATE}(?!.)')\n"
    "  AND TRY_CAST(substr({text}, 1, 10) AS date) IS NOT NULL",
    make_date="TRY_CAST(array_join(ARRAY[{y},{m},{d}], '-', 'none') AS date)",
    is_instant=_is("timestamp.*zone"),
    instant_type="timestamp with time zone",
    epoch="to_unixtime(date_trunc('second', {x}))",
    utc_day=_DAY.replace("(X", "(regexp_replace({text}, '[.][0-9]+ ', ' ')"),
    zoned_text_day=_DAY.replace(
        "(X",
        "(substr({text}, 1, 10) || ' ' || substr({text}, 12, 5) || ' '\n"
        "    || regexp_replace(substr({text}, 17), '^[0-9:. ]+')",
    ),
    fail="CAST(fail({message} || {text}) AS {type})",
    fails_by="",
    bind="transform(\n  ARRAY[CAST(ROW(\n    {cells}\n  ) AS ROW(\n    {names}\n  ))],\n"
    "  cell -> {case}\n)[1]",
    bound="{key}",
    bound_name=lambda name, type_name: f"{name} {type_name}",
    cell="cell.{}",
    named_rows=_named_rows,
    most_bytes=1_000_000,  # query.max-length
    most_case_terms=1_800,  # it becomes one Java method, of at most 64 KB; 3,700 did not fit
    apart="transform(ARRAY[0], id3gen_part -> {case})[1]",  # a lambda is a method of its own
    practical_rules=300,
    plain=Plain(
        guards={
            "date": f"NOT {_is('date|timestamp[()0-9]+$')} AND {{x}} IS NOT NULL",
            "boolean": "typeof({x}) <> 'boolean' AND {x} IS NOT NULL",
            "text": "typeof({x}) IN ('real', 'double') AND {x} IS NOT NULL",
        },
        guard=("{test}", "fail({message})"),
        is_nan="is_nan({})",
        not_nan="NOT is_nan({})",
        nan_is_unordered=True,
        is_exact=fits_float32,  # a decimal literal is narrowed to a REAL column's type
        fold=lambda dialect, x, keys: lowered_or_translated(dialect, f"trim({x}, ' ')", keys),
        to_text="CAST({} AS varchar)",
        notes={"text": TRANSLATE_NOTE},
    ),
    function=Function(
        create="CREATE OR REPLACE FUNCTION {name}(\n  {parameters}\n) RETURNS {returns}\n"
        "RETURN {body}",
        # Version 434 creates a function that reads a row's field in a lambda, but cannot call it.
        refused=r"(?m)^ *transform\(|THEN transform\(",
        types={"text": "varchar", "double": "double", "integer": "bigint", "boolean": "boolean"}
        | {"date": "timestamp(12)", "instant": "timestamp(12) with time zone"},
        most_parameters=127,
    ),
    carrier=Carrier(
        from_json=_from_json,
        batch_bytes=500_000,
        casts={
            "number": "CAST(replace({}, 'inf', 'Infinity') AS double)",
            "timestamp": "CAST({} AS timestamp(6))",
            "instant": "CAST({} AS timestamp(6) with time zone)",
        },
    ),
)


class Driver(Database):
    modules = ("trino",)

    @staticmethod
    def connect(url: Url) -> Any:
        """With a password, the driver insists on TLS."""
        client, given = installed("trino.dbapi", "trino"), url.address("place")
        refuse_unknown(url.settings, ("http_scheme", "verify", "timezone"))
        options = dict(zip(("catalog", "schema"), given.get("place", "").split("/"), strict=False))
        if "password" in given:
            login = import_module("trino.auth").BasicAuthentication
            options |= {"auth": login(given.get("user"), given["password"]), "http_scheme": "https"}
        options = {key: value for key, value in (options | url.settings).items() if value}
        connection = client.connect(given.get("host"), given["port"], given.get("user"), **options)
        connection.cursor().execute("SELECT 1").fetchall()  # until now nothing was sent
        return connection

    @staticmethod
    def complaint(error: Exception) -> str:
        return re.sub(r"^line \d+:\d+: ", "", str(getattr(error, "message", error)))
