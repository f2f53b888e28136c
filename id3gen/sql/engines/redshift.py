"""Amazon Redshift. No test runs it, so each fact has its page in the developer guide.

A page `NAME` is https://docs.aws.amazon.com/redshift/latest/dg/NAME.html.
"""

from collections.abc import Collection, Sequence

from id3gen.common.text import sql_string
from id3gen.sql.database import AnyConnection
from id3gen.sql.dialect import DATE, NUMBER, Carrier, Dialect, Function, Plain
from id3gen.sql.keys import capitals_beyond_ascii, lowered_or_translated, translated
from id3gen.sql.literals import cast_digits, concatenated, listed
from id3gen.sql.spelled import replaced

# A database or a column may ignore letter case, which 'cs' overrides (r_COLLATE). In an expression,
# VARCHAR takes its length from the input (r_Character_types). A BOOLEAN has no cast to it.
_TEXT = "COLLATE({x}::VARCHAR, 'cs')"
# Only a SUPER value tells its type (r_json_typeof, whose examples read no table). Dates and text
# that ignores case are refused there (limitations-super).
_SUPER = "CAST({x} AS SUPER)"
# Above all numbers or unordered, NaN fails this test. Assumed: that it is one of the two, and that
# 'Infinity' is read. The guide says neither, though the tests of other clients insert that word.
_NOT_NAN = "{} <= 'Infinity'::FLOAT8"


def _character(character: str) -> str:
    """A backslash is an escape (r_QUOTE_LITERAL). CHR knows only ASCII, and gives CHAR (r_CHR)."""
    if character.isascii():
        return f"CAST(CHR({ord(character)}) AS VARCHAR)"
    return sql_string(character)


def _fold(dialect: Dialect, text: str, keys: Collection[str]) -> str:
    """LOWER knows UTF-8 (r_LOWER). That TRANSLATE does is not stated (r_TRANSLATE)."""
    letters = "".join(keys)
    if letters.isascii():
        return lowered_or_translated(dialect, text, keys)
    text = translated(dialect, text, list(filter(str.isascii, letters)))
    for big, small in capitals_beyond_ascii(keys).items():
        text = replaced(dialect, text, big, small)
    return text


def _named_rows(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """VALUES is no table (c_unsupported-postgresql-features), but a subquery is (r_FROM_clause30).

    Without a UNION, a bare literal keeps the type "unknown", which users report as an error.
    """
    if len(rows) == 1:
        rows = [[f"{c}::VARCHAR" if c == "NULL" or c.endswith("'") else c for c in rows[0]]]
    union = " UNION ALL\n  SELECT ".join(map(", ".join, rows))
    return f"SELECT * FROM (\n  SELECT {union}\n) AS id3gen_values {listed(names)}"


DIALECT = Dialect(
    name="redshift",
    title="Redshift",
    errors_end_transactions=True,  # assumed, as in PostgreSQL
    # Quoted or not, a name is lowered unless a setting says otherwise. It has 127 bytes (r_names).
    # $$ would end a function's body (r_CREATE_FUNCTION).
    refused_names=r"\0|\$\$",
    name_bytes=127,
    name_rule="at most 127 bytes and no $$",
    # PostgreSQL's, from which Redshift stems (c_redshift-and-postgres-sql). Too many does no harm.
    hidden_columns=("oid", "tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"),
    escape=concatenated(_character),
    # The type of a literal with a point is not stated (r_numeric_literals201), so it goes as text.
    double=cast_digits("FLOAT8"),
    as_double="'{}'::FLOAT8",
    date_literal="'{}'::DATE",  # r_Date_and_time_literals
    as_text=_TEXT,
    trimmed=f"BTRIM({_TEXT}, ' ')",  # r_BTRIM
    fold=_fold,
    pads=True,  # in VARCHAR too (r_Character_types)
    substr="SUBSTRING",  # r_SUBSTRING
    number_type="FLOAT8",
    is_typed=f"JSON_TYPEOF({_SUPER}) <> 'string'",
    holds_numbers=f"JSON_TYPEOF({_SUPER}) = 'number'",
    holds_floats=f"IS_FLOAT({_SUPER})",  # r_is_float
    matches="{text} ~ {pattern}",  # anywhere in the text (pattern-matching-conditions-posix)
    anchors=("^", "$"),
    # A number's text fits the pattern too, and the cast is of the column, so no digit is lost.
    is_number=f"{{text}} ~ '^({NUMBER}|-?Infinity)$'",
    as_number="CAST({x} AS FLOAT8)",
    # Dates print as ISO text by default (r_datestyle). TRUE refuses 31 June (r_TO_DATE_function).
    is_date=f"{{text}} ~ '^{DATE}$'",
    as_date="TO_DATE(LEFT({text}, 10), 'YYYY-MM-DD', TRUE)",
    make_date="TO_DATE(LPAD(CAST({y} AS VARCHAR), 4, '0') || '-' || CAST({m} AS VARCHAR)"
    " || '-' || CAST({d} AS VARCHAR), 'YYYY-MM-DD', TRUE)",
    # A TIMESTAMPTZ prints with its offset, so this reads one too (r_AT_TIME_ZONE).
    zoned_text_day="CAST(CAST({text} AS TIMESTAMPTZ) AT TIME ZONE 'UTC' AS DATE)",
    # A failed cast raises (r_CAST_function). Text has no cast to BOOLEAN, so it goes by a number.
    # Assumed: it raises only for the rows that reach it.
    fail="CASE WHEN CAST({message} || {text} AS INTEGER) = 0 THEN CAST(NULL AS {type}) END",
    bind="",  # correlated subqueries are limited (r_correlated_subqueries)
    named_rows=_named_rows,
    # A view is replaced only by one with the same columns (r_CREATE_VIEW).
    view_advice="If the table has gained a column, run DROP VIEW first, in the same transaction.",
    most_features=1_590,  # a table has 1,600 columns at most (r_CREATE_TABLE_NEW)
    most_bytes=16_000_000,  # c_redshift-sql
    plain=Plain(
        # Text, and any integer, would be converted in silence (c_Supported_data_types).
        guards={
            "date": f"{_TEXT}\n  !~ '^{DATE}$'",
            # These literals fit a BOOLEAN (r_Boolean_type) as they do a number.
            "boolean": "{x} NOT IN ('0', '1')",
        },
        guard=("CAST(CASE WHEN {test}\n  THEN {message} END AS INTEGER) = 0", "NULL"),
        # Beside a text column, a number would be compared as text (c_Supported_data_types).
        cells={"number": "{}::FLOAT8", "date": "{}::DATE", "boolean": "{}::BOOLEAN"},
        # IS FALSE may stand only in WHERE (r_Boolean_type), and a planner may turn NOT <= into >.
        is_nan=f"CASE WHEN {_NOT_NAN} THEN FALSE ELSE TRUE END",
        not_nan=_NOT_NAN,
        nan_is_greatest=False,
        is_exact=float.is_integer,
        widens_decimals=False,
        notes={"number": "NaN is missing. It is the one number that is not at most Infinity."},
    ),
    # Its parameters have no names, and number 32 at most (r_CREATE_FUNCTION).
    function=Function(
        create="CREATE OR REPLACE FUNCTION {name}(\n  {parameters}\n) RETURNS {returns}\n"
        "STABLE AS $$\nSELECT CAST({body} AS {returns})\n$$ LANGUAGE sql",
        types={"text": "VARCHAR(65535)", "double": "FLOAT8", "integer": "BIGINT"}
        | {"boolean": "BOOLEAN", "date": "TIMESTAMP", "instant": "TIMESTAMPTZ"},
        most_parameters=32,
        parameter="/* {argument} {comment} */ {type}",
        argument=lambda number, column: f"${number}",
    ),
    carrier=Carrier(
        batch_bytes=100_000,
        casts={"number": "CAST({} AS FLOAT8)", "boolean": "(CAST({} AS INTEGER) = 1)"},
        holds=lambda cell, feature: (
            not isinstance(cell, bool) or (feature.type != "text" and not feature.written.missing)
        ),
    ),
)


class Driver(AnyConnection):
    modules = ("redshift_connector",)
    version = "SPLIT_PART(VERSION(), 'Redshift ', 2)"  # r_VERSION; it is empty on PostgreSQL
