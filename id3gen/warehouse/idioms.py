"""What counting needs of each engine, beyond its `Dialect`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b

from id3gen.sql.database import Database
from id3gen.sql.dialects import SQLITE


@dataclass(frozen=True, slots=True, kw_only=True)
class Idioms:
    type_name: str = "typeof({})"  # the greatest over a column is taken
    day_number: str = "({} - DATE '0001-01-01' + 1)"
    dates_are_days: bool = False  # no zero dates or text among them, so they need no check
    look_up: str | None = None  # an item of a constant list, from 0, where that is fast
    long_list: str = "{}"  # the items of an IN list, in a form that is hashed
    floor: str = "floor({})"  # of a number that is not negative
    fence: str = ""  # makes a subquery's columns be computed once a row
    row_hash: Callable[[Sequence[str]], str]


IDIOMS = {
    "sqlite": Idioms(
        type_name="NULLIF(typeof({}), 'null')",  # "text" sorts last, so one word makes it text
        day_number="(julianday({}) - 1721424.5)",
        floor="CAST({} AS INTEGER)",
        fence="LIMIT -1 OFFSET 0",
        row_hash=lambda cells: _chunked("id3gen_hash({})", cells),
    ),
    "duckdb": Idioms(
        dates_are_days=True,
        long_list="SELECT unnest([{}])",
        look_up="[{items}][CAST({index} AS BIGINT) + 1]",
        row_hash=lambda cells: f"hash({', '.join(cells)})",
    ),
    "postgres": Idioms(
        type_name="CAST(pg_typeof({}) AS text)",
        fence="OFFSET 0",
        row_hash=lambda cells: f"hashtextextended(CAST(ROW({', '.join(cells)}) AS text), 0)",
    ),
    "mysql": Idioms(
        type_name="CHARSET({})",  # tells text from bytes; the driver tells the rest
        day_number="(TO_DAYS({}) - 365)",
        fence="LIMIT 18446744073709551615",
        row_hash=lambda cells: "LEFT(SHA2(CONCAT_WS(',', {}), 224), 16)".format(
            ", ".join(f"QUOTE({cell})" for cell in cells)
        ),
    ),
    "spark": Idioms(
        dates_are_days=True,
        day_number="(datediff({}, DATE '0001-01-01') + 1)",
        # xxhash64 skips NULL, so each cell's absence is hashed too.
        row_hash=lambda cells: f"xxhash64({', '.join(f'{c}, {c} IS NULL' for c in cells)})",
    ),
}


def _chunked(call: str, cells: Sequence[str]) -> str:
    """SQLite allows a function about a hundred arguments."""
    parts = [call.format(", ".join(cells[at : at + 90])) for at in range(0, len(cells), 90)]
    return parts[0] if len(parts) == 1 else _chunked(call, parts)


def provide_hash(database: Database) -> None:
    """SQLite has no hash function of its own."""

    def row_hash(*cells: object) -> int:
        return int.from_bytes(blake2b(ascii(cells).encode(), digest_size=7).digest())

    if database.dialect is SQLITE:
        database.connection.create_function("id3gen_hash", -1, row_hash, deterministic=True)
