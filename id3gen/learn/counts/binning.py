"""A column in memory as bin numbers, and as slices of a window."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from id3gen.learn.arrays import Floats, Ints, run_heads, run_lengths, spans
from id3gen.learn.counts.source import LARGEST, MISSING_BIN, SLICES, BinAxis, Slices
from id3gen.rules.cells import as_number
from id3gen.rules.columns import TextColumn

Bins = NDArray[np.unsignedinteger[Any]]
_CELLS = 2**16  # in a look-up table
BLOCK = 2**15  # rows at a time, so that temporary arrays stay in the processor's cache


def text_bins(column: TextColumn, axis: BinAxis) -> Bins:
    bins: Bins = column.codes.astype(np.min_scalar_type(axis.size - 1))
    bins += 1  # a missing cell's -1 wraps round to MISSING_BIN
    return bins


class Numbers:
    """A number column, clamped as `counts` asks."""

    def __init__(self, numbers: NDArray[Any], units: Ints | None) -> None:
        self.numbers = np.ascontiguousarray(numbers)
        self._units = units
        low, high = float(np.fmin.reduce(self.numbers)), float(np.fmax.reduce(self.numbers))
        if low < -LARGEST or high > LARGEST:
            self.numbers = np.clip(numbers.astype(np.float64), -LARGEST, LARGEST)
            low, high = np.clip([low, high], -LARGEST, LARGEST).tolist()
        self.extremes = (low + 0.0, high + 0.0) if low == low else None
        self._low, self._high = low, high

    @cached_property
    def _steps(self) -> Bins | None:
        """For whole numbers in a short range, each one's distance from the least."""
        width = self._high - self._low
        if self.numbers.dtype.kind == "f" or width >= _CELLS or abs(self._low) > 2**52:
            return None
        kind = np.min_scalar_type(int(width))
        steps: Bins = self.numbers.astype(kind)  # wraps round, and so does the subtraction
        steps -= kind.type(int(self._low) % (np.iinfo(kind).max + 1))
        return steps

    def survey(self, ends: Floats) -> Slices:
        """The slices of these windows. `ends` is [window, (low, high)]."""
        numbers, weights = self._in_order()
        firsts = numbers.searchsorted(ends[:, 0])
        lengths = numbers.searchsorted(ends[:, 1], "right") - firsts
        if len(ends) == 1:  # the whole column, which is not worth copying
            inside: Ints | slice = slice(firsts[0], firsts[0] + lengths[0])
            numbers = numbers[inside]
            key = _slice_of(numbers, ends[0, 0], ends[0, 1])
        else:
            inside, window = spans(firsts, lengths), np.arange(len(ends)).repeat(lengths)
            numbers = numbers[inside]
            key = _slice_of(numbers, ends[:, 0][window], ends[:, 1][window])
            key += window * (SLICES + 1)
        starts = np.flatnonzero(run_heads(key))
        sizes = run_lengths(starts, len(key))
        weight = sizes if weights is None else np.add.reduceat(weights[inside], starts)
        window, slice_ = np.divmod(key[starts], SLICES + 1)
        lows, highs = numbers[starts], numbers[starts + sizes - 1]
        return Slices(window, slice_, np.zeros_like(window), weight, lows, highs)

    def _in_order(self) -> tuple[Floats, Ints | None]:
        """The numbers ascending, with their weights. Not kept: it would double the memory used."""
        if self._steps is not None:
            weights = np.bincount(self._steps, self._units).astype(np.int64)
            present = np.flatnonzero(weights)
            return np.add(present, self._low, dtype=np.float64), weights[present]
        if self._units is None:
            return np.sort(self.numbers).astype(np.float64, copy=False), None
        order = self.numbers.argsort()
        return self.numbers[order].astype(np.float64, copy=False), self._units[order]

    def bins(self, axis: BinAxis) -> Bins:
        kind = np.min_scalar_type(axis.size - 1)
        highs = axis.highs
        if axis.categories is not None:
            highs = np.clip([as_number(value) for value in axis.categories], -LARGEST, LARGEST)

        def searched(numbers: NDArray[Any]) -> Bins:
            found = highs[:-1].searchsorted(numbers.astype(np.float64, copy=False)) + 1
            return np.where(np.isnan(numbers), MISSING_BIN, found).astype(kind)

        if self._steps is not None:
            table = searched(np.arange(self._high - self._low + 1) + self._low)
            if (table == np.arange(1, len(table) + 1)).all():
                return np.add(self._steps, 1, dtype=kind)
            return table.take(self._steps)
        if len(self.numbers) < _CELLS // 4 or not self._high - self._low > 1e-300:
            return searched(self.numbers)
        # A search costs ten times a look-up, and is needed only in cells where a bin ends.
        ends = self._cells(np.clip(highs, self._low, self._high))
        table = (np.bincount(ends, minlength=_CELLS + 1).cumsum() + 1).astype(kind)
        table[ends] = table[_CELLS] = MISSING_BIN
        bins = np.empty(len(self.numbers), dtype=kind)
        for start in range(0, len(bins), BLOCK):
            block = slice(start, start + BLOCK)
            table.take(self._cells(self.numbers[block]), out=bins[block], mode="clip")
        unsure = np.flatnonzero(bins == MISSING_BIN)
        unsure = unsure[~np.isnan(self.numbers[unsure])]
        bins[unsure] = searched(self.numbers[unsure])
        return bins

    def _cells(self, numbers: NDArray[Any]) -> Ints:
        cells = np.subtract(numbers, self._low, dtype=np.float64)
        cells *= (_CELLS - 1) / (self._high - self._low)
        np.fmin(cells, _CELLS, out=cells)  # NaN goes to the last
        return np.asarray(cells, dtype=np.int64)


def _slice_of(numbers: Floats, low: Floats | float, high: Floats | float) -> Ints:
    slices = np.empty(len(numbers), dtype=np.int64)
    shares = numbers - low
    shares /= high - low
    np.multiply(shares, SLICES, out=slices, casting="unsafe")
    return slices


def slices_by_label(
    window: Ints, numbers: Floats, labels: Ints, weights: Ints, ends: Floats
) -> Slices:
    """Group numbers, each with its window, label and weight. `ends` is [window, (low, high)]."""
    slice_ = _slice_of(numbers, ends[:, 0][window], ends[:, 1][window])
    key = (window * (SLICES + 1) + slice_) * (labels.max() + 1) + labels
    order = key.argsort()
    starts = np.flatnonzero(run_heads(key[order]))
    first, numbers = order[starts], numbers[order]
    return Slices(
        window[first],
        slice_[first],
        labels[first],
        np.add.reduceat(weights[order], starts),
        np.minimum.reduceat(numbers, starts),
        np.maximum.reduceat(numbers, starts),
    )
