"""PostgreSQL, in any of its encodings."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import unquote

from id3gen.sql.database import Database, installed
from id3gen.sql.dialect import (
    DATE,
    NAN_NOTE,
    NUMBER,
    TEXT_NOTE,
    WITHOUT_NAN,
    Carrier,
    Conversion,
    Counting,
    Dialect,
    Function,
    Plain,
)
from id3gen.sql.keys import capitals_beyond_ascii
from id3gen.sql.literals import concatenated, is_special
from id3gen.sql.urls import Url

_DAY = "CAST(CAST(X AS timestamptz) AT TIME ZONE 'UTC' AS date)"
_TYPE = "pg_typeof(COALESCE({x}, NULL))"  # which sees through a domain
# Encodings that have a small letter, but not its capital.
_LACKING = {"Ÿ": "('LATIN1', 'LATIN5')", "Ƒ": "('WIN1252', 'WIN1253', 'WIN1254', 'WIN1255')"}


def _types(names: str) -> str:
    return f"{_TYPE} = ANY ('{{{{{names}}}}}'::regtype[])"


def _from_utf8(text: str) -> str:
    """Converted to the database's encoding only where it is evaluated."""
    return f"convert_from(decode('{text.encode().hex()}', 'hex'), 'UTF8')"


def _escaped(text: str) -> str:
    if any(is_special(each) and not each.isascii() for each in text):
        return concatenated(_from_utf8)(text)  # SQL_ASCII takes no escape beyond ASCII
    escaped = (f"\\u{ord(c):04X}" if is_special(c) or c == "'" else c for c in text)
    return f"E'{''.join(escaped)}'"


def _name(quoted: str) -> str:
    """Drivers take % for a parameter, even inside quotes."""
    if "%" not in quoted:
        return quoted
    return "U&" + quoted.replace("\\", "\\\\").replace("%", "\\0025")


def _fold(dialect: Dialect, text: str, keys: Collection[str]) -> str:
    """Not translate(), which works byte by byte in SQL_ASCII."""
    text = f"lower({text})"
    for big, small in capitals_beyond_ascii(keys).items():
        capital = dialect.literal(big)
        if big in _LACKING:
            lacks = f"getdatabaseencoding() IN {_LACKING[big]}"
            capital = f"CASE WHEN {lacks} THEN '' ELSE {_from_utf8(big)} END"
        text = f"replace({text}, {capital}, {dialect.literal(small)})"
    return text


def _from_json(records: Sequence[str], names: Sequence[str]) -> str:
    array, declared = _from_utf8(f"[{','.join(records)}]"), ", ".join(f"{n} TEXT" for n in names)
    return f"json_to_recordset(CAST({array} AS json)) AS probes ({declared})"


DIALECT = Dialect(
    name="postgres",
    aliases=("postgresql",),
    title="PostgreSQL",
    errors_end_transactions=True,
    name_bytes=63,  # longer names are silently cut, so two could become one
    name_rule="at most 63 bytes",
    escape_name=_name,
    hidden_columns=("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax"),
    fold_name=str,
    escape=_escaped,
    from_utf8=_from_utf8,
    utf8_hex="encode(convert_to({}, 'UTF8'), 'hex')",
    as_double="{}::float8",
    as_text='CAST({x} AS text) COLLATE "C"',
    trimmed='btrim(CAST({x} AS text) COLLATE "C")',
    fold=_fold,
    type_name=f"CAST({_TYPE} AS text)",
    number_type="double precision",
    is_typed=_types("int2,int4,int8,float4,float8,numeric,bool,money,date,timestamp"),
    holds_numbers=_types("int2,int4,int8,float4,float8,numeric"),
    holds_floats=_types("float4,float8"),
    detours={"boolean": "CAST({x} AS integer)", "money": "CAST({x} AS numeric)"},
    any_number=(
        (_types("bool"), "CAST(CAST({text} AS boolean) AS integer)"),
        (_types("money"), "CAST(CAST({text} AS money) AS numeric)"),
        (_types("float4"), "NULLIF(CAST({text} AS real), 'NaN')"),
    ),
    matches="{text} ~ {pattern}",
    anchors=("^", "$"),
    is_number=f"{{holds_numbers}}\n  OR {{text}} ~ '^{NUMBER}$'",
    as_number=WITHOUT_NAN.replace("TYPE", "double precision"),
    is_date=f"{{text}} ~ '^{DATE}$'",
    styled_dates=_types("date,timestamp"),
    is_instant=_types("timestamptz"),
    instant_type="timestamp with time zone",
    epoch="floor(extract(epoch FROM CAST({x} AS timestamptz)))",
    utc_day=_DAY.replace("(X", "({x}"),
    zoned_text_day=_DAY.replace("(X", "({text}"),
    fail="CAST({message} || {text} AS {type})",
    view_advice="If the table has gained a column, run DROP VIEW first, in the same transaction.",
    bind=Dialect.bind.replace("{cells}", "{cells}\n    LIMIT 1"),  # or each test gets a copy,
    most_features=1_590,
    practical_rules=300,
    advice="Run `SET jit = off` first: compiling a CASE this long takes longer than running it.",
    plain=Plain(
        guards={
            "date": f"NOT {_types('date,timestamp')}",
            "boolean": f"NOT {_types('bool')}",
        },
        guard=("CASE WHEN {test}\n  THEN CAST({message} || ' - ' || {x} AS boolean) END", "NULL"),
        is_nan="{} = 'NaN'::float8",
        not_nan="{} <> 'NaN'::float8",
        fold=lambda dialect, x, keys: _fold(dialect, f'trim({x} COLLATE "C")', keys),
        to_text="{}::text",
        enums_are_text=False,
        notes={"number": NAN_NOTE, "text": f"{TEXT_NOTE} COLLATE overrides the column's own."},
    ),
    function=Function(
        create="CREATE OR REPLACE FUNCTION {name}(\n  {parameters}\n) RETURNS {returns}\n"
        "LANGUAGE sql STABLE PARALLEL SAFE\nRETURN {body}",
        types={"text": "text", "double": "double precision", "integer": "bigint"}
        | {"boolean": "boolean", "date": "timestamp", "instant": "timestamptz"},
        most_parameters=100,
    ),
    carrier=Carrier(from_json=_from_json, casts={"number": "CAST({} AS double precision)"}),
    counting=Counting(
        conversions={
            "money": Conversion("numeric", "CAST({} AS numeric)"),
            "timestamp with time zone": Conversion(
                "timestamp", "({} AT TIME ZONE 'UTC')", is_instant=True
            ),
        },
        settings=("SET LOCAL DateStyle = ISO",),
        fence="OFFSET 0",
        row_hash=lambda cells: f"hashtextextended(CAST(ROW({', '.join(cells)}) AS text), 0)",
    ),
)


class Driver(Database):
    modules = ("psycopg",)
    begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off"
    version = "current_setting('server_version')"

    @staticmethod
    def connect(url: Url) -> Any:
        options = url.address("dbname")
        if len(url.hosts) > 1:
            options["host"] = ",".join(unquote(host.hostname or "") for host in url.hosts)
            options["port"] = ",".join(str(host.port or "") for host in url.hosts)
        options |= {**url.settings, "client_encoding": "utf8"}
        return installed("psycopg", "psycopg[binary]").connect(**options, autocommit=True)

    def cursor(self) -> Any:
        return self.connection.cursor(row_factory=import_module("psycopg.rows").tuple_row)

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Going back undoes our settings, and keeps an error from ending a transaction.

        Doubles travel as text, which a server may be set to round.
        """
        with super().asking(), self.connection.transaction(force_rollback=True):
            for setting in ("SET LOCAL extra_float_digits = 3", *self.settings):
                self.execute(setting)
            yield
