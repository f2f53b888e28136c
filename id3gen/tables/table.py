"""A table before its columns have types. A column is read only when someone asks for it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from id3gen import limits
from id3gen.errors import InputError, quoted, suggest
from id3gen.rules.columns import Rows
from id3gen.rules.spelling import identity
from id3gen.tables.coding import Coded, RawColumn
from id3gen.tables.conventions import BadCell, Conventions
from id3gen.tables.numerals import mark_shown_by
from id3gen.tables.options import DEFAULTS, ReadOptions


@dataclass(frozen=True, eq=False)
class Table:
    names: tuple[str, ...]
    row_count: int
    load: Callable[[int], RawColumn]  # the column at a position
    source: str = "the table"
    options: ReadOptions = DEFAULTS
    notes: list[str] = field(default_factory=list)
    lines: Rows | None = None  # each row's line, in a file whose cells are all text
    separator: str | None = None
    first_row: int = 0  # rows before this one, where the table is a batch of a longer one
    settled: dict[str, str] = field(default_factory=dict)  # conventions that earlier batches used

    def __post_init__(self) -> None:
        check_names(self.names, self.source)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _by_identity(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.names:
            found.setdefault(identity(name), []).append(name)
        return found

    def column(self, name: str) -> RawColumn:
        return self.load(self._positions[name])

    def find(self, name: str) -> str | None:
        """The column's own name, given one that may differ in letter case or outer spaces."""
        if name in self._positions:
            return name
        matches = self._by_identity.get(identity(name), [])
        if len(matches) > 1:
            raise InputError(
                f"{self.source} has both {quoted(matches[0])} and {quoted(matches[1])}, "
                f"and either could be {quoted(name)}. Rename one."
            )
        return matches[0] if matches else None

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(
                f"{self.source} has no column {quoted(name)}. "
                f"{suggest(name, self.names, 'columns')}{self.separator_advice}"
            )
        return found

    @property
    def separator_advice(self) -> str:
        if self.separator is None or len(self.names) > 1:
            return ""
        return " If the file has several columns, name their separator with --sep."

    def place(self, row: int) -> str:
        if self.lines is None:
            return f"{self.source}, row {self.first_row + row + 1:,}"
        return f"{self.source}, {'line' if self.separator else 'row'} {self.lines[row]}"

    def conventions(self, name: str) -> Conventions:
        return Conventions(
            decimal=self.options.decimal,
            date_order=self.options.date_order,
            settled=self.settled.get(name),
            table_mark=lambda: self._decimal_mark,
            separator=self.separator,
        )

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The decimal mark that the columns of a text file agree on, if any of them shows one."""
        if self.lines is None:
            return None
        columns = map(self.load, range(len(self.names)))
        marks = {mark_shown_by(c.values) if isinstance(c, Coded) else "." for c in columns}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    @contextmanager
    def locating(self, name: str, column: Coded, rows: Rows | None = None) -> Iterator[None]:
        """Add the line and column to a complaint about one of a column's distinct values."""
        try:
            yield
        except BadCell as error:
            row = int(np.argmax(column.codes == error.position))
            place = self.place(row if rows is None else int(rows[row]))
            raise InputError(f"{place}, column {quoted(name)}: {error}") from None


def check_names(names: Sequence[object], source: str) -> None:
    if len(names) > limits.COLUMNS:
        raise InputError(f"{source} has {len(names):,} columns; the limit is {limits.COLUMNS:,}.")
    if len(set(names)) < len(names):
        repeated = next(name for name, count in Counter(names).items() if count > 1)
        raise InputError(f"{source} has more than one column {quoted(repeated)}. Rename one.")


def positional_names(width: int, names: Sequence[str] | None = None) -> tuple[str, ...]:
    """Names for columns that have none: the given ones if they fit, else x0, x1 and so on."""
    if names is not None and len(names) == width:
        is_positional = all(name[:1] == "x" and name[1:].isdecimal() for name in names)
        if not is_positional:
            return tuple(names)
    return tuple(f"x{position}" for position in range(width))
