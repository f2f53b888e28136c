"""The source of counts for a table in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import groupby

import numpy as np

from id3gen.learn.arrays import Floats, Ints, run_heads, run_starts, spans
from id3gen.learn.binning import Bins, bins_of, floats, slices_of
from id3gen.learn.counts import Decided, Grid, Slices, Tally, Totals, Window, weight_unit
from id3gen.learn.row_order import shuffled_by_label
from id3gen.learn.tree import Node
from id3gen.rules.cells import as_number
from id3gen.rules.columns import Dataset, NumberColumn, Rows
from id3gen.rules.interpreter import Interpreter
from id3gen.rules.values import Between, OneOf, RuleSet


class MemorySource:
    def __init__(self, dataset: Dataset) -> None:
        if dataset.weights is not None and not dataset.weights.all():
            dataset = dataset.take(np.flatnonzero(dataset.weights))
        self.target, self.features, self.dataset = dataset.target, dataset.features, dataset
        self._labels = dataset.labels.astype(np.int64)
        self._units = np.ones(len(self._labels), dtype=np.int64)
        rows = np.bincount(self._labels, minlength=len(self.target.labels))
        self._totals = Totals(rows, rows)
        if (w := dataset.weights) is not None and len(w):
            whole = bool((w == np.floor(w)).all())
            unit = weight_unit(len(w), float(w.max()), whole)
            self._units = np.maximum(np.floor(w / unit + 0.5), 1).astype(np.int64)
            weights = np.bincount(self._labels, self._units, len(rows)).astype(np.int64)
            self._totals = Totals(rows, weights, unit, float(w.min()), whole)
        self._rows: dict[Node, Rows] = {}
        self._grid: Grid | None = None
        self._bins: list[Bins] = []

    def totals(self) -> Totals:
        return self._totals

    def _numbers(self, name: str) -> Floats:
        column = self.dataset.columns[name]
        assert isinstance(column, NumberColumn)
        return column.numbers

    def extremes(self, names: Sequence[str]) -> list[tuple[float, float] | None]:
        columns = (floats(self._numbers(name)) for name in names)
        ends = ((float(np.fmin.reduce(c)), float(np.fmax.reduce(c))) for c in columns)
        return [pair if pair[0] == pair[0] else None for pair in ends]

    def survey(self, windows: Sequence[Window]) -> Slices:
        return self._slices([np.arange(len(self._labels))], windows)

    def zoom(self, nodes: Sequence[Node], windows: Sequence[Window]) -> Slices:
        return self._slices([self._rows[node] for node in nodes], windows)

    def _slices(self, rows_of: list[Rows], windows: Sequence[Window]) -> Slices:
        ends = np.array([(w.low, w.high) for w in windows])
        found = []
        for (name, node), group in groupby(enumerate(windows), lambda w: (w[1].feature, w[1].node)):
            own = np.array([at for at, _ in group])
            numbers = floats(self._numbers(name)[rows_of[node]])
            at = own[np.maximum(ends[own, 0].searchsorted(numbers, "right") - 1, 0)]
            inside = (numbers >= ends[at, 0]) & (numbers <= ends[at, 1])
            found.append((at[inside], numbers[inside], rows_of[node][inside]))
        at, numbers, rows = map(np.concatenate, zip(*found, strict=True))
        return slices_of(
            at, numbers, self._labels[rows], self._units[rows], ends, len(self.target.labels)
        )

    def tally(self, grid: Grid, nodes: Sequence[Node]) -> Iterator[Tally]:
        width = len(self.target.labels)
        if grid is not self._grid:
            self._grid = grid
            self._bins = [bins_of(self.dataset.columns[a.feature.name], a) for a in grid.axes]
            self._codes = (np.stack(self._bins, axis=1) + grid.offsets) * width + self._labels[
                :, None
            ]
        if nodes[0].parent is None:
            self._rows = {nodes[0]: np.arange(len(self._labels))}
        else:
            parents = dict.fromkeys(node.parent for node in nodes if node.parent)
            self._rows = {c: r for p in parents for c, r in zip(p.children, self._divide(p, grid))}
        stride = int(grid.sizes.sum()) * width
        rows = np.concatenate([self._rows[node] for node in nodes])
        node = np.arange(len(nodes)).repeat([len(self._rows[node]) for node in nodes])
        keys, place = np.unique(self._codes[rows] + node[:, None] * stride, return_inverse=True)
        weight = np.bincount(place.ravel(), self._units[rows].repeat(len(grid.axes)))
        yield Tally(keys // stride, keys % stride // width, keys % width, weight.astype(np.int64))

    def _divide(self, node: Node, grid: Grid) -> list[Rows]:
        rows = self._rows[node]
        tests = [child.condition for child in node.children if child.condition]
        at = grid.position[tests[0].feature]
        categories = grid.axes[at].categories
        if categories is None:
            numbers = self._numbers(tests[0].feature)[rows].astype(np.float64)
            first = tests[0]
            left = np.isnan(numbers)
            if isinstance(first, Between):
                left = (numbers <= as_number(first.high)) | (left & first.or_missing)
            elif not first.or_missing:
                left = ~left
            return [rows[left], rows[~left]]
        position = {value: at + 1 for at, value in enumerate(categories)}
        branch = np.zeros(len(categories) + 1, dtype=np.int64)
        for number, test in enumerate(tests):
            branch[[position[value] for value in test.values] + [0] * test.or_missing] = number
        taken = branch[self._bins[at][rows]]
        return np.split(rows[taken.argsort(kind="stable")], np.bincount(taken).cumsum()[:-1])

    def sample(self, quotas: Sequence[int]) -> Dataset:
        rows = self._totals.rows
        taken = np.minimum(rows, quotas)
        if (taken == rows).all():
            return self.dataset
        label = np.arange(len(rows)).repeat(taken)
        turn = spans(np.zeros_like(taken), taken)
        places = run_starts(rows)[label] + (2 * turn + 1) * rows[label] // (2 * taken[label])
        return self.dataset.take(np.sort(shuffled_by_label(self.dataset)[places]))

    def count_decided(self, ruleset: RuleSet) -> Decided:
        width = len(self.target.labels)
        rule = Interpreter(ruleset).decide(self.dataset.columns, len(self._labels))
        keys, place, rows = np.unique(
            rule * width + self._labels, return_inverse=True, return_counts=True
        )
        weight = np.bincount(place, self._units).astype(np.int64)
        return Decided(keys // width, keys % width, rows, weight)
