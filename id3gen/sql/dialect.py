"""What a module in `engines` says of its engine. Shared code asks this, never which it is.

In the patterns, `{x}` is a column, and `{text}` is its cell as text without outer spaces.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, TypeVar

from id3gen.common.errors import InputError, quoted
from id3gen.common.text import sql_string
from id3gen.rules.cells import DATE_PATTERN, NUMBER_PATTERN
from id3gen.rules.values import Feature, Label, Value
from id3gen.sql import literals

NUMBER, DATE = (re.sub("[{}]", r"\g<0>\g<0>", each) for each in (NUMBER_PATTERN, DATE_PATTERN))
WITHOUT_NAN = "NULLIF(CAST({x} AS TYPE), CAST('NaN' AS TYPE))"  # NaN sorts above infinity
NAN_NOTE = "NaN is missing but sorts above every number, so tests with > or >= rule it out."
TEXT_NOTE = "Letter case and outer spaces are ignored."
TRANSLATE_NOTE = (
    "Case and outer spaces are ignored. translate() is lower() for A-Z alone, which i and k need."
)
Stored = tuple[str | None, object]  # a kind of cell, or None for a gap that fits any; and the cell
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Carrier:
    """How probes get into a query, where we have no right to write."""

    # A relation of text columns, from JSON objects and their keys. Else rows are written out.
    from_json: Callable[[Sequence[str], Sequence[str]], str] | None = None
    batch_bytes: int = 50_000_000
    casts: Mapping[str, str | None] = field(default_factory=dict)  # by kind; None if it has none
    adapt: Callable[[object, Feature], Stored | None] = lambda cell, feature: None
    holds: Callable[[object, Feature], bool] | None = None  # where some cells cannot be probed


@dataclass(frozen=True, slots=True)
class Conversion:
    """How a column of one of the engine's own types becomes one of a plain type."""

    plain_type: str
    pattern: str
    is_instant: bool = False  # the result is in UTC, whatever the session's zone


@dataclass(frozen=True, slots=True, kw_only=True)
class Counting:
    """What training needs of an engine."""

    conversions: Mapping[str, Conversion] = field(default_factory=dict)  # by the type's name
    settings: tuple[str, ...] = ()  # for each query
    day_number: str = "({} - DATE '0001-01-01' + 1)"
    dates_are_days: bool = False  # no zero dates or text among them, so they need no check
    look_up: str | None = None  # an item of a constant list, from 0, where that is fast
    long_list: str = "{}"  # the items of an IN list, in a form that is hashed
    floor: str = "floor({})"  # of a number that is not negative
    fence: str = ""  # makes a subquery's columns be computed once a row
    fence_copies: bool = False  # the table, so that one fence a query is enough
    fetched_cells: int = 0  # brought into memory at a time, where that beats more queries
    row_hash: Callable[[Sequence[str]], str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Plain:
    """How a typed column is tested where it stands, so that the answer is right or an error."""

    # For a feature's type, a test for a column that the engine would misread and not refuse.
    guards: Mapping[str, str]
    guard: tuple[str, str]  # the WHEN and THEN that raise `{message}` where `{test}` holds
    cells: Mapping[str, str] = field(default_factory=dict)  # a column in a test, by feature type
    is_null: str = "{} IS NULL"
    is_nan: str = "isnan({})"
    not_nan: str = "NOT isnan({})"
    nan_is_greatest: bool = True  # else every test says what becomes of NaN
    nan_is_unordered: bool = False  # it fails every comparison but <>, as in IEEE 754
    # Whether a number, as a person writes it, compares as its double with any numeric column.
    is_exact: Callable[[float], bool] = lambda number: True
    widens_decimals: bool = True  # beside a double, such a number becomes its nearest one
    # Like `Dialect.fold`, but from a column, and an error if that does not hold text.
    fold: Callable[["Dialect", str, Collection[str]], str] | None = None
    to_text: str = "CAST({} AS TEXT)"  # for that, where the column need not hold text
    quick_match: str = ""  # of `{x}` to `{pattern}`, where that beats folding in a long list
    enums_are_text: bool = True
    notes: Mapping[str, str] = field(default_factory=dict)  # for a reviewer, by feature type


@dataclass(frozen=True, slots=True, kw_only=True)
class Function:
    create: str  # from `{name}`, `{parameters}`, `{returns}` and `{body}`
    types: Mapping[str, str] | None = None  # by kind of column; None where parameters have none
    refused: str = ""  # a pattern of what its body cannot hold: bound cells, or a part set apart
    most_parameters: int | None = None
    declared: Callable[[str], str] = str  # how a quoted name is written in its first lines
    # Where the body cannot call a parameter by its column's name: from its number and that name.
    argument: Callable[[int, str], str] | None = None
    parameter: str = ""  # then its declaration, from `{argument}`, `{type}` and a `{comment}`


@dataclass(frozen=True, eq=False, kw_only=True)
class Dialect:
    name: str
    aliases: tuple[str, ...] = ()
    adapters: tuple[str, ...] = ()  # dbt's names for it, beside its own
    is_default: bool = False
    title: str
    stand_in: "Dialect | None" = None  # the nearest engine that id3gen can run this SQL on
    errors_end_transactions: bool = False

    # Spelling
    quote: str = '"'
    refused_names: str = r"\0"  # a pattern
    unstorable_names: str = r"\0"  # a pattern of those to avoid in the columns that we add
    name_bytes: int | None = None
    name_rule: str = "no NUL character"
    escape_name: Callable[[str], str] = str
    hidden_columns: tuple[str, ...] = ()  # every table has these, unless a column takes the name
    fold_name: Callable[[str], str] = str.lower  # equal for two quoted names of one column
    stored_name: Callable[[str], str] = str  # of a name that was created without quotes
    escape: Callable[[str], str]
    concat: Callable[[list[str]], str] = lambda parts: f"({' || '.join(parts)})"
    result_collation: str = ""  # lets an escaped label be compared with text of any collation
    # Where a database may be unable to hold some characters: text from UTF-8, and to its hex.
    from_utf8: Callable[[str], str] | None = None
    utf8_hex: str = ""
    also_escaped: Callable[[str], bool] = lambda text: False
    double: Callable[[float], str] = literals.double
    as_double: str = "{}e0"  # makes a double of a number of up to 15 digits
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    date_literal: str = "DATE '{}'"

    # Reading a cell
    as_text: str
    trimmed: str
    fold: Callable[["Dialect", str, Collection[str]], str]  # text, so that it can equal these keys
    type_name: str = "typeof({x})"
    bytewise: str = "{}"  # makes text compare character for character, where `as_text` does not
    pads: bool = False  # even so, a comparison ignores trailing spaces
    length: str = "length"
    substr: str = "substr"
    last_character: str = "right({}, 1)"
    number_type: str = "DOUBLE"
    boolean_type: str = "BOOLEAN"
    integer_type: str = "INTEGER"
    date_type: str = "DATE"
    has_nan: bool = True  # and the infinities
    is_typed: str  # the column is not text; these three go by its type
    holds_numbers: str
    holds_floats: str
    float_digits: tuple[str, str] | None = None  # where floats print with an exponent: test, digits
    bit: tuple[str, str] | None = None  # a test for a flag whose text is no word, and its 0 or 1
    # By the type's name: a number's way to a double, where a plain cast is refused.
    detours: Mapping[str, str] = field(default_factory=dict)
    any_number: tuple[tuple[str, str], ...] = ()  # tests and values that serve those types too
    misreads: Callable[[float], bool] = lambda number: False  # when it casts that number's text
    reads_spellings: bool = True  # such as 1.234,5 and 31/1/24; else such text raises
    matches: str | None = None  # whether all of `{text}` fits `{pattern}`; None with only GLOB
    anchors: tuple[str, str] = ("", "")
    part: str = "split_part({text}, '{mark}', {n})"
    is_number: str
    as_number: str
    is_date: str
    as_date: str = "CAST(substr({text}, 1, 10) AS DATE)"
    styled_dates: str | None = None  # a test for the types whose text a setting may reorder
    make_date: str = "make_date({y}, {m}, {d})"  # NULL or an error if there is no such day
    is_instant: str | None = None
    instants_are_marked: bool = True  # else that type is also the usual one for local times
    instant_type: str | None = None
    epoch: str = ""  # an instant's whole seconds since 1970
    utc_day: str = ""
    zoned_text_day: str = ""  # of ISO text that ends with a zone, where there is `matches`
    fail: str  # raises an error that shows `{message}`
    fails_by: str = "a cast that must fail"  # for a reviewer; empty where the SQL says it plainly

    # Shape
    # The `{case}` as one expression that reads each of the `{cells}` once; empty if it cannot.
    bind: str = "(\n  SELECT {case}\n  FROM (\n    SELECT\n      {cells}\n  ) AS cell\n)"
    binds_slowly: bool = False
    bound: str = "{key} AS {name}"  # one of those cells
    bound_prefix: str = ""  # of its name
    bound_name: Callable[[str, str], str] = lambda name, type_name: name  # one of the `{names}`
    cell: str = "{}"  # a bound cell, in the CASE
    query_shape: Literal["join", "json_table", "layers"] = "join"  # layers keep the rows' order
    joining: str = "LEFT JOIN id3gen_outcomes ON id3gen_outcomes.{key} = {case}"
    short_joining: str = ""  # where that would run the CASE again for each of a few outcomes
    joined_columns: tuple[str, ...] = ()  # that this brings in beside the table's own
    has_values: bool = True
    # A query of these names and rows, where WITH and VALUES will not do.
    named_rows: Callable[[Sequence[str], Sequence[Sequence[str]]], str] | None = None
    nests_with: bool = True  # a subquery may begin with WITH
    first_rows: str = " LIMIT {}"
    create_view: str = "CREATE OR REPLACE VIEW"
    view_advice: str = ""
    subquery_hides_row_id: bool = True
    max_depth: int = 24
    most_features: int | None = None  # a row's limit on columns, less the few that we add
    most_bytes: int | None = None  # in one statement
    most_view_bytes: int | None = None
    most_terms: int | None = None  # names, values and operators in one statement
    most_case_terms: int | None = None  # and in one expression
    apart: str = ""  # makes a `{case}` an expression of its own, where there is that limit
    practical_rules: int | None = None  # past this, planning was measured to take seconds
    advice: str = "Use --max-rules or the default method for a shorter list."

    plain: Plain | None = None  # None where a column can hold cells of any type
    function: Function | None = None
    carrier: Carrier | None = None
    counting: Counting | None = None

    def able(self, ability: _T | None, doing: str) -> _T:
        if ability is None:
            raise InputError(f"id3gen cannot {doing} {self.title}.")
        return ability

    @property
    def idioms(self) -> Counting:
        return self.able(self.counting, "train in")

    def rows(self, rows: Sequence[str]) -> str:
        """A query of these rows, each given as its cells with commas between."""
        if self.has_values:
            return "VALUES\n  (" + "),\n  (".join(rows) + ")"
        return "SELECT " + " UNION ALL\nSELECT ".join(rows)

    def common_table(self, name: str, names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """What follows WITH, for a table of these rows."""
        if self.named_rows:
            query = self.named_rows(names, rows)
        else:
            name, query = f"{name} ({', '.join(names)})", self.rows(list(map(", ".join, rows)))
        return f"{name} AS (\n{query}".replace("\n", "\n  ") + "\n)"

    def excess(self, sql: str, part: Literal["query", "view", "CASE"] = "query") -> str | None:
        """The limit that this passes, in words."""
        most_bytes = (part == "view" and self.most_view_bytes) or self.most_bytes
        most_terms = self.most_case_terms if part == "CASE" else self.most_terms
        if most_bytes and part != "CASE" and len(sql.encode(errors="replace")) > most_bytes:
            return f"{self.title}'s limit of {most_bytes:,} bytes for a {part}"
        if most_terms and literals.terms(sql) > most_terms:
            return (
                f"the {most_terms:,} names, values and operators that fit a {part} on {self.title}"
            )
        return None

    def fitting(self, sql: str, part: Literal["query", "view", "CASE"]) -> str:
        if limit := self.excess(sql, part):
            raise InputError(f"the SQL for these rules would pass {limit}. {Dialect.advice}")
        return sql

    def fill(self, pattern: str, x: str, **more: str) -> str:
        """One of the patterns above, for the column `x`."""
        own = {"text": self.trimmed, "holds_numbers": self.holds_numbers, "is_typed": self.is_typed}
        return pattern.format(x=x, **{key: sql.format(x=x) for key, sql in own.items()}, **more)

    def takes_name(self, name: str) -> bool:
        if re.search("[\ud800-\udfff]", name):
            return False
        fits = self.name_bytes is None or len(name.encode()) <= self.name_bytes
        return fits and not re.search(self.refused_names, name)

    def identifier(self, name: str) -> str:
        if not self.takes_name(name):
            raise InputError(
                f"{self.title} cannot take {quoted(name)} as a name: it allows valid text "
                f"with {self.name_rule}. Rename it in the table and in the rules."
            )
        return self.escape_name(self.quote + name.replace(self.quote, self.quote * 2) + self.quote)

    def table(self, name: str) -> str:
        """A name such as `sales.loans`, quoted. A part that holds a dot is given in quotes."""
        return ".".join(map(self.identifier, table_parts(name, self.stored_name)))

    def unpadded(self, text: str, words: Sequence[Value]) -> tuple[str, Sequence[Value]]:
        """Both sides of a comparison in which trailing spaces count."""
        if not self.pads:
            return text, words
        return self.concat([text, "'|'"]), [f"{word}|" for word in words]

    def needs_escape(self, text: str) -> bool:
        return any(map(literals.is_special, text)) or self.also_escaped(text)

    def typed_double(self, number: float) -> str:
        """A literal whose type is a double, even where it is whole."""
        written = self.double(number)
        if not written[-1].isdigit() or written.startswith("'"):  # it is cast or computed
            return written
        short = re.fullmatch("(-?[0-9.]{1,15})(e0)?", written)
        if short and short[1].isdigit():
            return self.as_double.replace("'", "").format(short[1])
        if short or (self.number_type != "DOUBLE" and self.as_double != Dialect.as_double):
            return self.as_double.format(short[1] if short else written)  # 1e0 may be a decimal
        return f"{written}e0" if written.lstrip("-").isdigit() else written

    def literal(self, value: Value | Label) -> str:
        if isinstance(value, bool):
            return self.booleans[value]
        if isinstance(value, int):
            return str(value)
        if isinstance(value, float):
            return self.double(value)
        if isinstance(value, date):
            return self.date_literal.format(value)
        if "\0" in value:
            raise InputError(f"SQL cannot hold the NUL character in {quoted(value)}. Remove it.")
        return self.escape(value) if self.needs_escape(value) else sql_string(value)


_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`]+'


def table_parts(name: str, unquoted: Callable[[str], str] = str) -> list[str]:
    if not re.fullmatch(f"(?:{_PART})(?:[.](?:{_PART}))*", name):
        raise InputError(f"{quoted(name)} is not a table name. Write it as table or schema.table.")
    parts = re.findall(_PART, name)
    return [p[1:-1].replace(p[0] * 2, p[0]) if p[0] in '"`' else unquoted(p) for p in parts]
