"""BigQuery. The tests run this on ZetaSQL, its language's reference implementation."""

import json
from collections.abc import Sequence

from id3gen.rules.cells import spell
from id3gen.sql.dialect import DATE, NUMBER, TRANSLATE_NOTE, Carrier, Dialect, Function, Plain
from id3gen.sql.keys import lowered_or_translated
from id3gen.sql.literals import backslashed

_DAY = "DATE(CAST(X AS TIMESTAMP), 'UTC')"
_TYPES = {"INT64": "integer", "FLOAT64": "double", "BOOL": "boolean", "BIGNUMERIC": "numeric"}
_TYPES |= {"DATETIME": "timestamp", "TIMESTAMP": "instant"}
_TYPE_NAMES = " ".join(f"WHEN '{own}' THEN '{usual}'" for own, usual in _TYPES.items())


def _escaped(text: str, quote: str = "'") -> str:
    return backslashed(text, quote, "\\x{:02X}", "\\U{:08X}")


def _is_exact(number: float) -> bool:
    """Beside a NUMERIC column, a literal becomes one: it has nine places and 29 digits."""
    return round(number, 9) == number and abs(number) < 1e15


def _double(number: float) -> str:
    return spell(number) if _is_exact(number) else f"CAST({number!r} AS FLOAT64)"


def _typed(cells: Sequence[str]) -> str:
    """The first of a column's cells. A bare NULL there would make the column an integer."""
    other = next((cell for cell in cells if cell != "NULL"), "''")
    return f"NULLIF({other}, {other})" if cells[0] == "NULL" else cells[0]


def _named_rows(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A UNION ALL of many rows is refused as too complex, and there is no VALUES.

    The first row names the columns. The default rule's goes there, since it is never removed.
    """
    columns = zip(*reversed(rows), strict=True)
    first = [f"{_typed(cells)} AS {name}" for cells, name in zip(columns, names, strict=True)]
    listed = "),\n  (".join(map(", ".join, [first, *rows[:-1]]))
    return f"SELECT * FROM UNNEST([\n  STRUCT({listed})\n])"


def _from_json(records: Sequence[str], names: Sequence[str]) -> str:
    """As arrays, since JSON_VALUE would parse a record again for each of its cells."""
    arrays = json.dumps([list(json.loads(record).values()) for record in records])
    text = arrays.replace("\\", "\\\\").replace("'", "\\'")
    rows = f"SELECT JSON_VALUE_ARRAY(line) AS cells FROM UNNEST(JSON_QUERY_ARRAY('{text}')) AS line"
    cells = ", ".join(f"cells[OFFSET({at})] AS {name}" for at, name in enumerate(names))
    return f"(SELECT {cells} FROM ({rows}))"


DIALECT = Dialect(
    name="bigquery",
    title="BigQuery",
    quote="`",
    # https://cloud.google.com/bigquery/docs/schemas#flexible-column-names
    unstorable_names=r"""[!"$()*,./;?@[\\\]^`{}~]|[^ -~\w]|.{301}""",
    escape_name=lambda name: _escaped(name[1:-1].replace("``", "`"), "`"),
    escape=_escaped,
    also_escaped=lambda text: "'" in text,
    double=_double,
    as_text="COLLATE(CAST({x} AS STRING), '')",
    trimmed="TRIM(COLLATE(CAST({x} AS STRING), ''), ' ')",  # plain TRIM takes other spaces too
    fold=lowered_or_translated,
    type_name=f"CASE TYPEOF({{x}}) {_TYPE_NAMES} ELSE TYPEOF({{x}}) END",
    number_type="FLOAT64",
    boolean_type="BOOL",
    integer_type="INT64",
    is_typed="TYPEOF({x}) <> 'STRING'",
    holds_numbers="TYPEOF({x}) IN ('INT64', 'FLOAT64', 'NUMERIC', 'BIGNUMERIC')",
    holds_floats="TYPEOF({x}) = 'FLOAT64'",
    detours={"boolean": "CAST({x} AS INT64)"},
    any_number=(("TYPEOF({x}) = 'BOOL'", "IF({text} = 'true', 1, 0)"),),
    matches="REGEXP_CONTAINS({text}, {pattern})",
    anchors=("^", "$"),
    part="SPLIT({text}, '{mark}')[SAFE_ORDINAL({n})]",
    is_number=f"{{holds_numbers}}\n  OR REGEXP_CONTAINS({{text}}, '^{NUMBER}$')",
    as_number="IF(IS_NAN(CAST({x} AS FLOAT64)), NULL, CAST({x} AS FLOAT64))",
    is_date=f"REGEXP_CONTAINS({{text}}, '^{DATE}$')\n"
    "  AND SAFE_CAST(substr({text}, 1, 10) AS DATE) IS NOT NULL",
    make_date="DATE({y},{m},{d})",
    is_instant="TYPEOF({x}) = 'TIMESTAMP'",
    instant_type="instant",
    epoch="UNIX_SECONDS({x})",
    utc_day=_DAY.replace("(X", "({text}"),
    zoned_text_day=_DAY.replace(
        "(X",
        "(substr({text}, 1, 16) || ':00'\n"
        "    || replace(LTRIM(substr({text}, 17), '0123456789:. '), 'UTC', 'Z')",
    ),
    fail="ERROR({message} || {text})",
    fails_by="",
    named_rows=_named_rows,
    # An outer join takes only a plain equality of columns.
    joining="CROSS JOIN UNNEST([{case}]) AS id3gen_decided\n"
    + Dialect.joining.replace("{case}", "id3gen_decided"),
    # https://cloud.google.com/bigquery/quotas
    most_bytes=1_000_000,
    most_view_bytes=256_000,
    most_features=9_900,
    plain=Plain(
        guards={
            "date": "TYPEOF({x}) NOT IN ('DATE', 'DATETIME') AND {x} IS NOT NULL",
            "boolean": "TYPEOF({x}) <> 'BOOL' AND {x} IS NOT NULL",
        },
        guard=("{test}", "ERROR({message})"),
        is_nan="IS_NAN({})",
        not_nan="NOT IS_NAN({})",
        nan_is_unordered=True,
        is_exact=_is_exact,
        fold=lambda dialect, x, keys: lowered_or_translated(
            dialect, f"TRIM(COLLATE({x}, ''), ' ')", keys
        ),
        to_text="CAST({} AS STRING)",
        notes={"text": f"{TRANSLATE_NOTE}\nCOLLATE '' drops any collation."},
    ),
    function=Function(
        create="CREATE OR REPLACE FUNCTION {name}(\n  {parameters}\n) RETURNS {returns} AS (\n"
        "{body}\n)",
        types={"text": "STRING", "double": "FLOAT64", "integer": "INT64", "boolean": "BOOL"}
        | {"date": "DATETIME", "instant": "TIMESTAMP"},
        most_parameters=256,
    ),
    carrier=Carrier(
        from_json=_from_json,
        batch_bytes=200_000,
        casts={
            "number": "CAST({} AS FLOAT64)",
            "integer": "CAST({} AS INT64)",
            "wide integer": "CAST({} AS BIGNUMERIC)",
            "boolean": "{} = '1'",
            "timestamp": "CAST({} AS DATETIME)",
            "instant": "CAST({} AS TIMESTAMP)",
        },
    ),
)
