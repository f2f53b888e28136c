"""Columns as distinct cells and codes, so that each distinct cell is looked at once."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from id3gen.rules.cells import from_number
from id3gen.rules.columns import NumberColumn, Rows
from id3gen.tables.identifiers import GLANCE

Codes = NDArray[np.signedinteger[Any]]
_EPOCH = date(1970, 1, 1).toordinal()
_DENSE_RANGE = 2**16
_EXACT_INTEGERS = 2**53


@dataclass(frozen=True, slots=True)
class Coded:
    """Cells that have no type yet. A value may be blank, repeated or in no row."""

    values: Sequence[object]
    codes: Codes  # a position in `values` for each row; -1 is missing
    categorical: bool = False  # the source declares that these are categories

    def take(self, rows: Rows) -> Self:
        return replace(self, codes=self.codes[rows])

    def counts(self) -> Rows:
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), None, len(self.values) + 1)[1:]

    def used(self) -> tuple[Self, Rows]:
        """The column without the values that are in no row, and the rows of each other value."""
        counts = self.counts()
        if counts.all():
            return self, counts
        kept = np.flatnonzero(counts)
        codes = self.recoded(np.cumsum(counts > 0) - 1)
        return replace(self, values=[self.values[i] for i in kept.tolist()], codes=codes), counts[
            kept
        ]

    def recoded(self, positions: Sequence[int] | Codes) -> Codes:
        """For each row, `positions[code]`; missing stays -1."""
        lookup = np.append(positions, -1)
        return lookup.astype(code_type(int(lookup.max()))).take(self.codes)

    def spread(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each row, `numbers[code]`; missing is NaN."""
        return np.append(numbers, np.nan).take(self.codes)


RawColumn = Coded | NumberColumn


def code_type(size: int) -> np.dtype[Any]:
    """The smallest signed type that holds -1 to `size`."""
    return np.min_scalar_type(-max(size, 0) - 2)


class Coder:
    """Gives each distinct cell the next code, over any number of calls."""

    def __init__(self) -> None:
        self.seen: defaultdict[Hashable, int] = defaultdict(count().__next__)

    def code(self, cells: Collection[Hashable]) -> Codes:
        codes = np.fromiter(map(self.seen.__getitem__, cells), np.int32, len(cells))
        return codes.astype(code_type(len(self.seen)))


def from_cells(cells: Sequence[object]) -> RawColumn:
    """A column of Python objects."""
    first = next((cell for cell in cells if not _is_gap(cell)), "")
    if isinstance(first, str):
        coder = Coder()
        with suppress(TypeError):  # a cell that cannot be hashed
            codes = coder.code(cells)
            if all(isinstance(cell, str) or _is_gap(cell) for cell in coder.seen):
                return Coded(list(coder.seen), codes)
    elif (types := set(map(type, cells))) <= {int, float, type(None)}:
        with suppress(OverflowError):
            numbers = np.array(cells, np.int64 if types == {int} else np.float64)
            if (
                len(types) == 1
                or int not in types
                or not np.any(np.fabs(numbers) >= _EXACT_INTEGERS)
            ):
                return NumberColumn(numbers)
    coder = Coder()
    # As keys, True and 1 would be one cell, and a list an error.
    codes = coder.code(list(zip(map(type, cells), map(str, cells), strict=True)))
    distinct = (cells[row] for row in np.unique(codes, return_index=True)[1].tolist())
    # An array in a cell compares item by item, so it could not be asked whether it is missing.
    return Coded([str(c) if isinstance(c, np.ndarray) else c for c in distinct], codes)


def _is_gap(cell: object) -> bool:
    return cell is None or (type(cell) is float and cell != cell)


def from_array(array: NDArray[Any]) -> RawColumn:
    """A one-dimensional array as a column. Numbers are not copied."""
    kind = array.dtype.kind
    if isinstance(array, np.ma.MaskedArray):
        if not np.ma.is_masked(array):
            return from_array(array.data)
        if kind == "M":
            return from_array(array.filled(np.datetime64("NaT", "D")))
        if kind in "bf" or (kind in "iu" and _fit_floats(array.compressed())):
            numbers = np.where(array.mask, np.nan, array.data.astype(np.float64))
            return NumberColumn(numbers, "boolean" if kind == "b" else "number")
        return from_cells(array.tolist())
    if kind in "iuf":
        return NumberColumn(array)
    if kind == "b":
        return NumberColumn(array.view(np.int8), "boolean")
    if kind == "M":
        days = array.astype("datetime64[D]").view(np.int64) + _EPOCH
        known = ~np.isnat(array)
        if ((days >= 1) & (days <= date.max.toordinal()))[known].all():
            return NumberColumn(np.where(known, days, np.nan), "date")
        return from_cells(array.astype(str).tolist())
    if kind == "S":
        return from_cells(np.char.decode(array, "utf-8", "replace").tolist())
    return from_cells(array.astype(str).tolist() if kind == "m" else array.tolist())


def _fit_floats(integers: NDArray[Any]) -> bool:
    return not len(integers) or max(-int(integers.min()), int(integers.max())) <= _EXACT_INTEGERS


def as_coded(column: RawColumn) -> Coded:
    if isinstance(column, Coded):
        return column
    if (dense := _dense(column.numbers)) is not None:
        offsets, seen, low = dense
        distinct = [low + offset for offset in np.flatnonzero(seen).tolist()]
        codes = (np.cumsum(seen) - 1).astype(code_type(len(distinct))).take(offsets)
    else:
        unique, codes = np.unique(column.numbers, return_inverse=True)
        distinct = list(unique)
    if column.type == "number":
        return Coded(distinct, codes)
    return Coded([from_number(n, column.type) if n == n else None for n in distinct], codes)


def distinct_numbers(numbers: NDArray[Any]) -> list[float]:
    """The numbers that occur, in order."""
    if numbers.dtype.kind in "iu" and len(numbers) > GLANCE:
        # Codes mostly fill a short range, and show all of it in their first rows.
        first, whole = np.unique(numbers[:GLANCE]).tolist(), np.ascontiguousarray(numbers)
        if len(first) > int(whole.max()) - int(whole.min()) and _fit_floats(np.array(first)):
            return list(map(float, first))
    if (dense := _dense(numbers)) is not None:
        return [float(dense[2] + offset) for offset in np.flatnonzero(dense[1]).tolist()]
    return [n + 0.0 for n in np.unique(numbers.astype(np.float64)).tolist() if n == n]


def _dense(numbers: NDArray[Any]) -> tuple[Rows, NDArray[np.bool_], int] | None:
    """Integers in a short range need no sorting: their offsets, which occur, and the lowest."""
    if not np.can_cast(numbers.dtype, np.intp) or not len(numbers):
        return None
    offsets = numbers.astype(np.intp)
    low = int(offsets.min())
    if int(offsets.max()) - low > _DENSE_RANGE:
        return None
    offsets -= low
    return offsets, np.bincount(offsets) > 0, low
