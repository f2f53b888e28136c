"""The source of counts for a table in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby

import numpy as np

from id3gen.common.parallel import Item, Result, in_threads
from id3gen.learn.arrays import Ints, run_starts, spans
from id3gen.learn.counts.binning import Bins, Numbers, slices_by_label, text_bins
from id3gen.learn.counts.codes import Codes
from id3gen.learn.counts.partition import Partition
from id3gen.learn.counts.row_order import shuffled_by_label
from id3gen.learn.counts.source import (
    BinAxis,
    BinGrid,
    Decided,
    Fan,
    Slices,
    Tally,
    Totals,
    Window,
    in_units,
    weight_unit,
)
from id3gen.learn.counts.tallying import Tallier
from id3gen.learn.nodes import Node
from id3gen.rules.columns import Dataset, NumberColumn, TextColumn
from id3gen.rules.scorer import Matcher
from id3gen.rules.values import When


class MemorySource:
    """Implements `CountSource`."""

    fetcher = None

    def __init__(self, dataset: Dataset, unit: float | None = None) -> None:
        """Part of a table is given the whole table's `unit`."""
        if dataset.weights is not None and not dataset.weights.all():
            dataset = dataset.take(np.flatnonzero(dataset.weights))
        self.target, self.features, self._dataset = dataset.target, dataset.features, dataset
        self._labels = dataset.labels.astype(np.int64, copy=False)
        self._units: Ints | None = None
        rows = np.bincount(self._labels, minlength=len(self.target.labels))
        self._totals = Totals(rows, rows)
        if (weights := dataset.weights) is not None and len(weights):
            whole = bool((weights == np.floor(weights)).all())
            unit = unit or weight_unit(len(weights), float(weights.max()), whole)
            self._units = in_units(weights, unit)
            by_label = np.bincount(self._labels, self._units, len(rows)).astype(np.int64)
            self._totals = Totals(rows, by_label, unit, float(weights.min()), whole)
        self._start: tuple[Sequence[Node], Ints] | None = None
        self._grid: BinGrid | None = None

    @cached_property
    def _numbers(self) -> dict[str, Numbers]:
        columns = self._dataset.columns
        arrays = {name: c.numbers for name, c in columns.items() if isinstance(c, NumberColumn)}
        made = self._each(partial(Numbers, units=self._units), arrays.values())
        return dict(zip(arrays, made, strict=True))

    def _each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(in_threads(work, items, rows=len(self._labels)))

    def start_at(self, nodes: Sequence[Node], place: Ints) -> list[int]:
        """Put each row in `nodes[place]`, in the middle of a tree. Gives the units in each."""
        self._start = nodes, place
        return list(np.bincount(place, self._units, len(nodes)).astype(np.int64).tolist())

    def totals(self) -> Totals:
        return self._totals

    def extremes(self, names: Sequence[str]) -> list[tuple[float, float] | None]:
        return [self._numbers[name].extremes for name in names]

    def survey(self, windows: Sequence[Window]) -> Slices:
        numbers = self._numbers

        def surveyed(own: list[int]) -> Slices:
            ends = np.array([(windows[at].low, windows[at].high) for at in own])
            found = numbers[windows[own[0]].feature].survey(ends)
            return Slices(found.window + own[0], *found[1:])

        groups = groupby(range(len(windows)), lambda at: windows[at].feature)
        parts = self._each(surveyed, (list(group) for _, group in groups))
        return Slices(*map(np.concatenate, zip(*parts, strict=True)))

    def tally(self, grid: BinGrid, nodes: Sequence[Node]) -> Iterator[Tally]:
        return self._on(grid).tally(nodes)

    def cross(self, grid: BinGrid, fans: Sequence[Fan]) -> Iterator[Ints]:
        return self._on(grid).cross(fans)

    def _on(self, grid: BinGrid) -> Tallier:
        if grid is not self._grid:
            # `_numbers` is made here, so that the threads do not each make it.
            bins = self._each(partial(self._bins_of, self._numbers), grid.axes)
            codes = Codes(grid, bins, self._labels, len(self.target.labels))
            parts = Partition(grid, codes, self._numbers)
            if self._start:
                parts.start_at(*self._start)
            self._grid, self._tallier = grid, Tallier(codes, parts, len(bins), self._units)
        return self._tallier

    def _bins_of(self, numbers: dict[str, Numbers], axis: BinAxis) -> Bins:
        column = self._dataset.columns[axis.feature.name]
        if isinstance(column, TextColumn):
            return text_bins(column, axis)
        return numbers[axis.feature.name].bins(axis)

    def zoom(self, nodes: Sequence[Node], windows: Sequence[Window]) -> Slices:
        found_rows, found_numbers = [], []
        for name, low, _, at in windows:  # each lies within one bin
            found_rows.append(self._tallier.parts.rows_in_bin(nodes[at], name, low))
            found_numbers.append(self._numbers[name].numbers.take(found_rows[-1]))
        window = np.arange(len(windows)).repeat(list(map(len, found_rows)))
        numbers = np.concatenate(found_numbers, dtype=np.float64)
        ends = np.array([(each.low, each.high) for each in windows])
        inside = (numbers >= ends[:, 0][window]) & (numbers <= ends[:, 1][window])
        rows = np.concatenate(found_rows)[inside]
        units = np.ones_like(rows) if self._units is None else self._units[rows]
        return slices_by_label(window[inside], numbers[inside], self._labels[rows], units, ends)

    def sample(self, quotas: Sequence[int]) -> Dataset:
        rows = self._totals.rows
        taken = np.minimum(rows, quotas)
        if (taken == rows).all():
            return self._dataset
        # Even steps through the shuffled rows, so that a row with many copies gets its share.
        label, step = np.arange(len(rows)).repeat(taken), spans(np.zeros_like(taken), taken)
        places = run_starts(rows)[label] + (2 * step + 1) * rows[label] // (2 * taken[label])
        return self._dataset.take(np.sort(shuffled_by_label(self._dataset)[places]))

    def count_decided(self, whens: Sequence[When]) -> Decided:
        rule = Matcher(self.features, whens).decide(self._dataset.columns, len(self._labels))
        return Decided.of(rule, self._labels, self._units)
