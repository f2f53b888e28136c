"""Snowflake. No test runs it, so each fact has its page under https://docs.snowflake.com/en/."""

import re

from id3gen.sql.database import AnyConnection
from id3gen.sql.dialect import (
    DATE,
    NAN_NOTE,
    NUMBER,
    TRANSLATE_NOTE,
    WITHOUT_NAN,
    Carrier,
    Dialect,
    Function,
    Plain,
)
from id3gen.sql.keys import lowered_or_translated
from id3gen.sql.literals import cast_digits, is_special, values_as_table

# Any scalar casts to VARIANT, whose type has a name (sql-reference/functions/typeof).
# Those of dates and timestamps are shown in sql-reference/functions/is_date-value.
_TYPE = "TYPEOF(TO_VARIANT({x}))"
# An empty collation is none, so text compares by code point (sql-reference/collation).
_TEXT = "COLLATE({x}::VARCHAR, '')"
# CONVERT_TIMEZONE with two arguments keeps the instant (sql-reference/functions/convert_timezone).
_DAY = "CAST(CONVERT_TIMEZONE('UTC', X) AS DATE)"


def _escaped(text: str) -> str:
    r"""\u takes four digits (sql-reference/data-types-text). Nothing acts on a higher character."""
    escaped = (
        f"\\u{ord(c):04X}" if (is_special(c) or c == "'") and ord(c) < 0x10000 else c for c in text
    )
    return f"'{''.join(escaped)}'"


def _stored_name(name: str) -> str:
    """A name that needs no quotes is kept in capitals (sql-reference/identifiers-syntax)."""
    return name.upper() if re.fullmatch("[A-Za-z_][A-Za-z0-9_$]*", name) else name


DIALECT = Dialect(
    name="snowflake",
    title="Snowflake",
    # Quoted names are exact, of 255 characters at most (sql-reference/identifiers-syntax).
    # $$ would end a function's body (sql-reference/data-types-text).
    refused_names=r"\0|\$\$|(?s:.{256})",
    name_rule="at most 255 characters and no $$",
    fold_name=str,
    stored_name=_stored_name,
    escape=_escaped,
    # Even 1e10 is fixed-point (sql-reference/functions/system_typeof), so the digits go as text.
    double=cast_digits("FLOAT"),
    as_double="'{}'::FLOAT",
    as_text=_TEXT,
    trimmed=f"TRIM({_TEXT}, ' ')",  # sql-reference/functions/trim
    # LOWER knows Unicode (sql-reference/functions/lower), and TRANSLATE goes by character
    # (sql-reference/functions/translate).
    fold=lowered_or_translated,
    number_type="FLOAT",  # 64 bits, with NaN and infinities (sql-reference/data-types-numeric)
    is_typed=f"{_TYPE} <> 'VARCHAR'",
    holds_numbers=f"{_TYPE} IN ('INTEGER', 'DECIMAL', 'DOUBLE')",
    holds_floats=f"{_TYPE} = 'DOUBLE'",
    # The pattern must fit the whole text (sql-reference/functions/regexp_like).
    matches="REGEXP_LIKE({text}, {pattern})",
    is_number=f"{{holds_numbers}}\n  OR REGEXP_LIKE({{text}}, '{NUMBER}')",
    as_number=WITHOUT_NAN.replace("TYPE", "FLOAT"),
    is_date=f"REGEXP_LIKE({{text}}, '{DATE}')",
    # With its format, no setting decides the reading (sql-reference/functions/to_date).
    # DATE_FROM_PARTS would carry 31 June over to July (sql-reference/functions/date_from_parts).
    as_date="TO_DATE(LEFT({text}, 10), 'YYYY-MM-DD')",
    make_date="TO_DATE(LPAD(({y})::VARCHAR, 4, '0') || '-' || ({m}) || '-' || ({d}), 'YYYY-MM-DD')",
    # DATE_OUTPUT_FORMAT sets the text of these (sql-reference/date-time-input-output).
    styled_dates=f"{_TYPE} IN ('DATE', 'TIMESTAMP_NTZ')",
    is_instant=f"{_TYPE} IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ')",
    utc_day=_DAY.replace("X", "CAST({x} AS TIMESTAMP_TZ)"),
    # TZHTZM is an offset such as +0530 (sql-reference/date-time-input-output). TRANSLATE drops
    # the characters that have no counterpart, so Z and UTC become +0000.
    zoned_text_day=_DAY.replace(
        "X",
        "TO_TIMESTAMP_TZ(LEFT({text}, 10) || ' ' || SUBSTR({text}, 12, 5) || ' '\n"
        "    || RPAD(TRANSLATE(LTRIM(SUBSTR({text}, 17), '0123456789:. '), 'ZUTC:', '++'),"
        " 5, '0'),\n    'YYYY-MM-DD HH24:MI TZHTZM')",
    ),
    # A failed cast raises (sql-reference/functions/cast). Assumed: only for rows that reach it.
    fail="CAST({message} || {text} AS {type})",
    bind="",  # few correlated subqueries are allowed (user-guide/querying-subqueries)
    named_rows=values_as_table,  # VALUES stands only in FROM (sql-reference/constructs/values)
    # Replacing a view drops its grants (sql-reference/sql/create-view).
    view_advice="Replacing the view drops its grants, unless you add COPY GRANTS before AS.",
    most_bytes=1_000_000,  # user-guide/query-size-limits, and sql-reference/sql/create-view
    plain=Plain(
        # Text and numbers would be coerced to either (sql-reference/data-type-conversion).
        guards={
            "date": f"{_TYPE} NOT IN ('DATE', 'TIMESTAMP_NTZ')",
            "boolean": f"{_TYPE} <> 'BOOLEAN'",
        },
        guard=("CAST(IFF({test},\n  {message}, NULL) AS BOOLEAN)", "NULL"),
        # A number becomes its double, and text does or raises (sql-reference/functions/to_double).
        cells={"number": "{}::FLOAT"},
        # A VARIANT's null is no NULL until cast (user-guide/semistructured-considerations).
        is_null="{}::VARCHAR IS NULL",
        # NaN equals itself, and is above all else (sql-reference/data-types-numeric).
        is_nan="{} = 'NaN'::FLOAT",
        not_nan="{} <> 'NaN'::FLOAT",
        is_exact=float.is_integer,
        widens_decimals=False,
        notes={
            "number": f"{NAN_NOTE}\n::VARCHAR IS NULL also holds for a VARIANT's null.",
            "text": TRANSLATE_NOTE,
        },
    ),
    # developer-guide/udf/sql/udf-sql-scalar-functions
    function=Function(
        create="CREATE OR REPLACE FUNCTION {name}(\n  {parameters}\n) RETURNS {returns}\n"
        "AS $$\n{body}\n$$",
        types={"text": "VARCHAR", "double": "FLOAT", "integer": "NUMBER", "boolean": "BOOLEAN"}
        | {"date": "TIMESTAMP_NTZ", "instant": "TIMESTAMP_TZ"},
        most_parameters=500,
    ),
    carrier=Carrier(
        batch_bytes=400_000,
        casts={"timestamp": "CAST({} AS TIMESTAMP_NTZ)", "instant": "CAST({} AS TIMESTAMP_TZ)"},
    ),
)


class Driver(AnyConnection):
    modules = ("snowflake",)
    version = "CURRENT_VERSION()"  # sql-reference/functions/current_version
