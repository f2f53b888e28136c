"""SQLite, where any column can hold any kind of cell."""

import math
import os
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from hashlib import blake2b
from importlib import import_module
from pathlib import PurePath
from typing import Any
from urllib.parse import quote, urlencode

from id3gen.rules.cells import spell
from id3gen.sql.database import Database
from id3gen.sql.dialect import Carrier, Counting, Dialect
from id3gen.sql.keys import capitals_beyond_ascii
from id3gen.sql.literals import case, concatenated
from id3gen.sql.urls import Url, refuse_unknown

_SETTINGS = ("cache", "immutable", "mode", "nolock", "psow", "timeout", "vfs")


def _double(number: float) -> str:
    """Older SQLite reads some long decimals as the neighbouring double, so these are computed."""
    _, digits, exponent = Decimal(spell(abs(number))).as_tuple()
    assert isinstance(exponent, int)
    if (len(digits) < 6 and -5 <= exponent <= 0) or (number.is_integer() and abs(number) < 2**53):
        return spell(number)
    if len(digits) < 16 and -22 <= exponent < 0:  # both sides are exact, so the quotient is right
        return f"({Decimal(spell(number)).scaleb(-exponent):f} / 1e{-exponent})"
    numerator, denominator = number.as_integer_ratio()
    power = 1 - denominator.bit_length()
    while abs(numerator) >= 2**53:
        numerator, power = numerator // 2, power + 1
    steps = [min(62, abs(power) - done) for done in range(0, abs(power), 62)]
    sign = " * " if power > 0 else " / "
    return "(" + sign.join([f"{numerator} * 1.0", *(str(2**step) for step in steps)]) + ")"


def _may_misread(number: float) -> bool:
    """Older SQLite rounds text twice, which shows if it lies almost midway between two doubles."""
    if not math.isfinite(number) or len(Decimal(spell(number)).as_tuple().digits) > 15:
        return False
    return abs(Fraction(spell(number)) - Fraction(number)) / Fraction(math.ulp(number)) > 0.499


def _fold(dialect: Dialect, text: str, keys: Collection[str]) -> str:
    """lower() knows only ASCII, and replace() cannot nest deep, so other letters take a GLOB.

    COLLATE NOCASE would be twice as fast, but sqlfluff before 4.6 cannot parse it in a test.
    """
    lowered = f"lower({text})"
    forms = {sign: f"[{sign}]" for sign in "*?["}
    cased: dict[str, str] = {}
    for big, small in capitals_beyond_ascii(keys).items():
        cased[small] = cased.get(small, small) + big
    forms |= {small: f"[{letters}]" for small, letters in cased.items()}
    globs = {k: "".join(forms.get(c, c) for c in k) for k in keys if not cased.keys().isdisjoint(k)}
    arms = [(f"{lowered} GLOB {dialect.literal(g)}", dialect.literal(k)) for k, g in globs.items()]
    return case("", arms, lowered) if arms else lowered


def _row_hash(cells: Sequence[str]) -> str:
    """SQLite allows a function about a hundred arguments."""
    parts = [f"id3gen_hash({', '.join(cells[at : at + 90])})" for at in range(0, len(cells), 90)]
    return parts[0] if len(parts) == 1 else _row_hash(parts)


DIALECT = Dialect(
    name="sqlite",
    aliases=("sqlite3",),
    is_default=True,
    title="SQLite",
    quote="`",  # an unknown "name" is silently a string; an unknown `name` is an error
    hidden_columns=("rowid", "oid", "_rowid_"),
    escape=concatenated(lambda character: f"char({ord(character)})"),
    double=_double,
    booleans=("0", "1"),
    date_literal="'{}'",
    as_text="({x} || '')",  # a cast would keep the column's collation
    trimmed="trim({x})",
    fold=_fold,
    has_nan=False,
    is_typed="typeof({x}) <> 'text'",
    holds_numbers="typeof({x}) IN ('integer', 'real')",
    holds_floats="typeof({x}) = 'real'",
    misreads=_may_misread,
    # Text equals its own cast only where all of it is a number.
    is_number="{x} = CAST({x} AS NUMERIC)",
    as_number="CAST({x} AS REAL)",
    is_date="substr({text}, 1, 10) = date(substr({text}, 1, 10), '+0 days')\n"
    "  AND (length({text}) = 10 OR substr({text}, 11) GLOB '[ T][0-9][0-9]:[0-9][0-9]*')\n"
    "  AND substr({text}, 17) NOT GLOB '*[^0-9:.]*'",
    as_date="substr({text}, 1, 10)",
    fail="json_extract('[]', {message} || {x})",
    fails_by="a JSON path that is not valid",
    # Not json_array(), which 3.40 refuses in a view where the schema is not trusted.
    short_joining="""CROSS JOIN json_each('"' || {case} || '"') AS id3gen_decided"""
    "  -- json_each() has the CASE run only once a row\n"
    "LEFT JOIN id3gen_outcomes ON CAST(id3gen_outcomes.{key} AS TEXT) = id3gen_decided.value",
    joined_columns=(
        *("key", "value", "type", "atom", "id"),
        *("parent", "fullkey", "path", "json", "root"),
    ),
    create_view="CREATE VIEW",
    subquery_hides_row_id=False,
    max_depth=9,  # before 3.46 the parser's stack ends near 11, inside a view and a subquery
    most_features=1_990,
    practical_rules=20_000,
    carrier=Carrier(
        casts={"wide integer": None},
        adapt=lambda cell, _: ("text", str(cell)) if isinstance(cell, datetime) else None,
    ),
    counting=Counting(
        day_number="(julianday({}) - 1721424.5)",
        floor="CAST({} AS INTEGER)",
        fence="LIMIT -1 OFFSET 0",
        fetched_cells=2_000_000,  # each is a Python object on the way
        row_hash=_row_hash,
    ),
)


def file_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so the server of a Windows share stays in the path."""
    written = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if written.startswith('/') else '/'}{written}"


class Driver(Database):
    modules = ("sqlite3",)
    in_process = True
    begin = "BEGIN"
    version = "sqlite_version()"

    @staticmethod
    def connect(url: Url) -> Any:
        refuse_unknown(url.settings, _SETTINGS)  # SQLite would pass over them in silence
        path, settings = url.existing_file(), url.settings | {"mode": "ro"}
        timeout = float(settings.pop("timeout", 5))
        place = ":memory:" if path is None else f"{file_uri(path)}?{urlencode(settings)}"
        sqlite3 = import_module("sqlite3")
        return sqlite3.connect(place, timeout=timeout, uri=True, isolation_level=None)

    def cursor(self) -> Any:
        cursor = self.connection.cursor()
        cursor.row_factory = None
        return cursor

    def column_types(self, table: str, names: Sequence[str]) -> dict[str, str]:
        """From the cells. "text" sorts last, so one word makes a column text."""
        asked = (f"max(NULLIF(typeof({DIALECT.identifier(name)}), 'null'))" for name in names)
        [found] = self.rows(f"SELECT {', '.join(asked)} FROM {table}")
        return dict(zip(names, map(str, found), strict=True))

    def insert(self, table: str, names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Its JSON numbers are inexact, and with one table a statement is planned once."""
        self.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(names)})")
        self.execute(f"DELETE FROM {table}")
        self.cursor().executemany(f"INSERT INTO {table} VALUES (?{', ?' * len(names[1:])})", rows)

    def provide_hash(self) -> None:
        def row_hash(*cells: object) -> int:
            return int.from_bytes(blake2b(ascii(cells).encode(), digest_size=7).digest())

        self.connection.create_function("id3gen_hash", -1, row_hash, deterministic=True)
