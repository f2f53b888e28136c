"""Each row as a few codes, so that one pass counts every feature of a node.

A code stands for a label and a bin. In a large table, features with few bins share one.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from id3gen.common.parallel import in_threads
from id3gen.learn.arrays import Floats, Ints
from id3gen.learn.counts.binning import BLOCK, Bins
from id3gen.learn.counts.source import BinGrid

_ROWS_WORTH_SHARING = 20_000  # sharing halves the time on columns of two or three values
_SHARED_CODES = 1024


class _Digit(NamedTuple):
    """An axis's bin is `(code - first) // stride % size + skip`."""

    line: int  # of the table of codes
    first: int
    stride: int
    size: int
    skip: int  # 1 where no cell is missing, so that that bin takes no codes


class _Group(NamedTuple):
    combinations: slice  # of bins; each has a code for every label
    slots: slice
    spread: Floats | None  # [combination, slot]; None for a single axis


class Codes:
    """A `key` is `slot * width + label`, where `width` is the number of labels."""

    def __init__(self, grid: BinGrid, bins: Sequence[Bins], labels: Ints, width: int) -> None:
        self.width, self.key_count = width, int(grid.sizes.sum()) * width
        most = _SHARED_CODES // width if len(labels) > _ROWS_WORTH_SHARING else 0
        skips = [
            int(1 < size <= most and column.all())
            for size, column in zip(grid.sizes.tolist(), bins, strict=True)
        ]
        if len(_runs((grid.sizes - skips).tolist(), most)) == len(bins):
            skips = [0] * len(bins)
        sizes = (grid.sizes - skips).tolist()
        runs = _runs(sizes, most)
        self._digits: list[_Digit] = []
        self.count = 0
        for line, run in enumerate(runs):
            for at in run:
                stride = prod(sizes[at + 1 : run.stop]) * width
                self._digits.append(_Digit(line, self.count, stride, sizes[at], skips[at]))
            self.count += prod(sizes[run.start : run.stop]) * width
        self.table = np.empty((len(runs), len(labels)), np.min_scalar_type(self.count))
        self._fill(bins, labels)
        self._groups: list[_Group] = []
        self._keys: Ints | None = None
        if len(runs) < len(bins):
            self._index(grid, runs)

    def _fill(self, bins: Sequence[Bins], labels: Ints) -> None:
        kind = self.table.dtype
        firsts = np.array(list({digit.line: digit.first for digit in self._digits}.values()))

        def fill_block(start: int) -> None:
            rows = slice(start, start + BLOCK)
            block = self.table[:, rows]
            np.add.outer(firsts.astype(kind), labels[rows].astype(kind), out=block)
            for digit, column in zip(self._digits, bins, strict=True):
                own = column[rows] - digit.skip if digit.skip else column[rows]
                block[digit.line] += np.multiply(own, digit.stride, dtype=kind, casting="unsafe")

        list(in_threads(fill_block, range(0, len(labels), BLOCK), rows=len(labels)))

    def _index(self, grid: BinGrid, runs: list[range]) -> None:
        """`_keys` is [member, code]: the keys that a code stands for, padded with `key_count`."""
        width, ends = self.width, (grid.offsets + grid.sizes).tolist()
        self._keys = np.full((max(map(len, runs)), self.count), self.key_count)
        for run in runs:
            digits = self._digits[run.start : run.stop]
            start, sizes = digits[0].first // width, [digit.size for digit in digits]
            slots = np.indices(sizes).reshape(len(run), -1).T + ends[run.start : run.stop] - sizes
            own = slice(start, start + len(slots))
            keys = slots[:, None] * width + np.arange(width)[:, None]
            self._keys[: len(run), own.start * width : own.stop * width] = np.concatenate(keys).T
            first, spread = int(slots[0, 0]), None
            if len(run) > 1:
                spread = np.zeros((len(slots), ends[run[-1]] - first))
                np.put_along_axis(spread, slots - first, 1, axis=1)
            self._groups.append(_Group(own, slice(first, ends[run[-1]]), spread))

    def bins(self, codes: Bins, axis: int) -> Bins:
        """Of each of these rows of the table."""
        line, first, stride, size, skip = self._digits[axis]
        bins: Bins = codes[line] - first
        bins //= stride
        if axis and self._digits[axis - 1].line == line:
            bins -= bins // size * size  # a fraction of the time that % takes
        return bins + skip if skip else bins

    def keys(self, codes: Bins) -> Bins | Ints:
        """[axis, row]"""
        if self._keys is None:
            return codes
        keys: Ints = self._keys.take(codes, axis=1).reshape(-1, codes.shape[1])
        return keys[keys[:, 0] < self.key_count]

    def by_slot(self, counts: Ints) -> Ints:
        """[histogram, label, slot], from [histogram, code]."""
        by_label = counts.reshape(len(counts), -1, self.width).swapaxes(1, 2)
        if not self._groups:
            return by_label
        # Whole numbers of this size are exact in floats, which multiply far faster.
        floats = by_label.astype(np.float64, order="C")
        found = np.zeros((len(counts), self.width, self.key_count // self.width), np.int64)
        for combinations, slots, spread in self._groups:
            own = floats[..., combinations]
            found[..., slots] = own if spread is None else own @ spread
        return found


def _runs(sizes: list[int], most: int) -> list[range]:
    """Runs of axes whose bins combine in no more than `most` ways."""
    starts, combinations = [], most + 1
    for position, size in enumerate(sizes):
        combinations *= max(size, 2)
        if combinations > most:
            starts.append(position)
            combinations = max(size, 2)
    return [range(start, stop) for start, stop in pairwise([*starts, len(sizes)])]
