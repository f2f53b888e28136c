"""The source of counts for a table in a SQL engine. GROUP BY results come back.

Each query routes rows to nodes with a CASE, then crosses them with a list of column numbers, so
that one scan and one GROUP BY count up to 60 columns.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from id3gen.learn.arrays import Ints, run_heads
from id3gen.learn.counts.source import (
    SLICES,
    BinAxis,
    BinGrid,
    Decided,
    Fan,
    Slices,
    Tally,
    Totals,
    Window,
    weight_unit,
)
from id3gen.learn.nodes import Node
from id3gen.rules.cells import as_number
from id3gen.rules.columns import Dataset
from id3gen.rules.values import When
from id3gen.warehouse.fetching import RowFetcher, room_for
from id3gen.warehouse.relation import COLUMNS_A_QUERY, Relation, looked_up, table_changed
from id3gen.warehouse.routing import Paths, first_match, paths_of
from id3gen.warehouse.sampling import draw_sample

_NODES_A_QUERY = 2_000
_WINDOWS_A_QUERY = 2_000
_FEW_ROWS = 8_000
_ROOT: Paths = [[]]


class DatabaseSource:
    """Implements `CountSource`."""

    def __init__(self, relation: Relation) -> None:
        self._relation = relation
        self._dialect = relation.database.dialect
        self.target = relation.target
        self.features = tuple(column.feature for column in relation.columns.values())
        self._units, unit, lightest, whole = "1", 1.0, 1.0, True
        if (weight := relation.weight) is not None:
            floor = relation.idioms.floor.format
            fractional = f"count(CASE WHEN w <> {floor('w')} THEN 1 END)"
            [[rows, lightest, heaviest, fractions]] = relation.database.rows(
                f"SELECT count(*), min(w), max(w), {fractional} FROM {relation.cells({}, weight)}"
            )
            whole = not fractions
            unit = weight_unit(rows, heaviest, whole)
            rounded = floor(
                f"{weight} / {self._dialect.literal(unit)} + {self._dialect.literal(0.5)}"
            )
            self._units = f"CASE WHEN {rounded} < 1 THEN 1 ELSE {rounded} END"
        self._totals = Totals(*self._by_label(), unit, lightest, whole)
        self.fetcher = RowFetcher(relation, unit, room) if (room := room_for(relation)) else None

    def _by_label(self) -> tuple[Ints, Ints]:
        counted = self._count(_ROOT)
        rows, weights = np.zeros((2, len(self.target.labels)), np.int64)
        rows[counted.label], weights[counted.label] = counted.rows, counted.weight
        return rows, weights

    def check_unchanged(self) -> None:
        if not np.array_equal(self._by_label(), (self._totals.rows, self._totals.weights)):
            raise table_changed()

    def totals(self) -> Totals:
        return self._totals

    def extremes(self, names: Sequence[str]) -> list[tuple[float, float] | None]:
        return [self._relation.columns[name].extremes for name in names]

    def sample(self, quotas: Sequence[int]) -> Dataset:
        return draw_sample(self._relation, self._totals.rows.tolist(), quotas)

    def count_decided(self, whens: Sequence[When]) -> Decided:
        return self._count(whens)

    def _count(self, paths: Paths) -> Decided:
        select = f"SELECT node, y, count(*), sum(w) FROM {self._routed(paths, {})} GROUP BY node, y"
        rule, label, rows, weight = self._relation.database.arrays(select)
        (rule, label), groups = _grouped(rule, self._relation.labels(label))
        return Decided(rule, label, *(groups(np.add, each, np.int64) for each in (rows, weight)))

    def _routed(self, paths: Paths, values: Mapping[str, str]) -> str:
        """A subquery of node, y, w and v0, v1...; `values` has a pattern for each v."""
        relation = self._relation
        aliases = relation.alias([*values, *(test.feature for path in paths for test in path)])
        select = [f"{first_match(relation, paths, aliases)} AS node", "y", "w"]
        select += (
            f"{pattern.format(aliases[name])} AS v{at}"
            for at, (name, pattern) in enumerate(values.items())
        )
        cells = relation.cells(aliases, self._units)
        return f"(SELECT {', '.join(select)} FROM {cells} {relation.idioms.fence}) AS routed"

    def _unpivoted(self, paths: Paths, values: Mapping[str, str]) -> str:
        """A subquery with a row for each row and feature: node, y, w, k, and number or text."""
        arms: dict[bool, list[str]] = {False: [], True: []}
        for at, name in enumerate(values):
            arms[self._relation.columns[name].feature.type == "text"].append(
                f"WHEN {at} THEN v{at}"
            )
        number, text = (
            f"CASE k {' '.join(whens)} END" if whens else "0" for whens in arms.values()
        )
        positions = " UNION ALL ".join(f"SELECT {at} AS k" for at in range(len(values)))
        return (
            f"(SELECT node, y, w, k, {number} AS x, {text} AS t FROM {self._routed(paths, values)} "
            f"CROSS JOIN ({positions}) AS positions WHERE node < {len(paths)}) AS unpivoted"
        )

    def tally(self, grid: BinGrid, nodes: Sequence[Node]) -> Iterator[Tally]:
        for first in range(0, len(nodes), _NODES_A_QUERY):
            some = nodes[first : first + _NODES_A_QUERY]
            paths = paths_of(some)
            starts = range(0, len(grid.axes), COLUMNS_A_QUERY)
            expected = [sum(node.counts.values()) for node in some]
            # Few rows have few values, which come back sooner than their bins can be planned.
            binning = sum(expected) > _FEW_ROWS + SLICES * len(some)
            records = np.concatenate([self._tally(paths, grid, at, binning) for at in starts])
            on_one_axis = records[records[:, 1] == 0]
            weights = np.bincount(on_one_axis[:, 0], on_one_axis[:, 4], len(some))
            if weights.tolist() != expected:
                raise table_changed()
            records[:, 0] += first
            yield Tally.of(grid, records)

    def cross(self, grid: BinGrid, fans: Sequence[Fan]) -> list[Ints]:
        branches = [
            Node({0: units}, 0, 0, 0, fan.node, grid.axes[fan.axis].condition(fan.branch == at))
            if fan.branch.any()
            else fan.node
            for fan in fans
            for at, units in enumerate(fan.units)
        ]
        counts = np.zeros((len(branches), len(self.target.labels), grid.sizes.sum()), np.int64)
        for tally in self.tally(grid, branches):
            counts[tally.node, tally.label, tally.slot] = tally.weight
        return np.split(counts, np.cumsum([len(fan.units) for fan in fans], dtype=int))[:-1]

    def _tally(self, paths: Paths, grid: BinGrid, start: int, binning: bool) -> Ints:
        """Sorted records of (node, axis, bin, label, weight), for the axes from `start`."""
        axes = grid.axes[start : start + COLUMNS_A_QUERY]
        binned = {axis for axis in axes if binning and (axis.lows < axis.highs).any()}
        values = {a.feature.name: self._bin_pattern(a) if a in binned else "{0}" for a in axes}
        node, k, x, t, y, weight = self._relation.database.arrays(
            f"SELECT node, k, x, t, y, sum(w) FROM {self._unpivoted(paths, values)} "
            "GROUP BY node, k, x, t, y"
        )
        axis_of, numbers = np.asarray(k, np.int64), np.asarray(x, np.float64)
        bins = np.zeros(len(axis_of), np.int64)
        by_axis = axis_of.astype(np.min_scalar_type(len(axes))).argsort(kind="stable")
        stops = np.bincount(axis_of, minlength=len(axes)).cumsum()
        for axis, own in zip(axes, np.split(by_axis, stops[:-1]), strict=True):
            if axis.feature.type == "text":
                positions = self._relation.columns[axis.feature.name].positions
                bins[own] = looked_up(positions, t[own]) + 1
                continue
            own = own[~np.isnan(numbers[own])]
            tops = list(map(as_number, axis.categories)) if axis.categories else axis.highs
            bins[own] = numbers[own] if axis in binned else np.searchsorted(tops, numbers[own]) + 1
        keys, groups = _grouped(node, axis_of + start, bins, self._relation.labels(y))
        return np.array([*keys, groups(np.add, weight, np.int64)]).T

    def _bin_pattern(self, axis: BinAxis) -> str:
        """A cell's bin, found in two steps."""
        tops = [f"{{0}} <= {self._dialect.literal(high)}" for high in axis.highs.tolist()]
        step = math.isqrt(len(tops))
        groups = []
        for start in range(0, len(tops), step):
            last = min(start + step, len(tops))
            whens = " ".join(f"WHEN {tops[at]} THEN {at + 1}" for at in range(start, last))
            groups.append(f"WHEN {tops[last - 1]} THEN CASE {whens} END")
        searched = f"CASE {' '.join(groups)} END"
        if (look_up := self._relation.idioms.look_up) is None:
            return searched
        # Most equal slices of the range lie within one bin, and arithmetic finds those at once.
        low, high = float(axis.lows[0]), float(axis.highs[-1])
        firsts, lasts = (
            np.floor((ends - low) / (high - low) * SLICES) for ends in (axis.lows, axis.highs)
        )
        slices = np.arange(SLICES + 1)
        earliest, latest = lasts.searchsorted(slices) + 1, firsts.searchsorted(slices, "right")
        bins = ", ".join(
            str(one) if one == other else "NULL"
            for one, other in zip(earliest, latest, strict=True)
        )
        slice_ = self._slice("{0}", self._dialect.literal(low), self._dialect.literal(high))
        return f"coalesce({look_up.format(items=bins, index=slice_)}, {searched})"

    def _slice(self, x: str, low: str, high: str) -> str:
        """The formula that `Window` defines."""
        width = f"CAST({high} AS {self._dialect.number_type}) - ({low})"
        return self._relation.idioms.floor.format(f"({x} - ({low})) / ({width}) * {SLICES}")

    def survey(self, windows: Sequence[Window]) -> Slices:
        return self._slices(_ROOT, windows, by_label=False)

    def zoom(self, nodes: Sequence[Node], windows: Sequence[Window]) -> Slices:
        return self._slices(paths_of(nodes), windows, by_label=True)

    def _slices(self, paths: Paths, windows: Sequence[Window], by_label: bool) -> Slices:
        queries = (self._slice_query(paths, batch, by_label) for batch in _batches(windows))
        parts = zip(*map(self._relation.database.arrays, queries), strict=True)
        window, slice_, y, weight, low, high = map(np.concatenate, parts)
        label = self._relation.labels(y) if by_label else y
        (window, slice_, label), groups = _grouped(window, slice_, label)
        ends = groups(np.minimum, low, np.float64), groups(np.maximum, high, np.float64)
        return Slices(window, slice_, label, groups(np.add, weight, np.int64), *ends)

    def _slice_query(self, paths: Paths, windows: Mapping[int, Window], by_label: bool) -> str:
        literal, double = self._dialect.literal, self._dialect.number_type
        features = {
            name: at for at, name in enumerate(dict.fromkeys(w.feature for w in windows.values()))
        }
        nodes = {node: at for at, node in enumerate(sorted({w.node for w in windows.values()}))}
        rows = [
            f"{number}, {nodes[w.node]}, {features[w.feature]}, "
            f"CAST({literal(w.low)} AS {double}), CAST({literal(w.high)} AS {double})"
            for number, w in windows.items()
        ]
        unpivoted = self._unpivoted([paths[node] for node in nodes], dict.fromkeys(features, "{0}"))
        slice_ = self._slice("x", "low", "high")
        return (
            "WITH id3gen_windows (number, in_node, in_k, low, high) "
            f"AS ({self._dialect.rows(rows)}) SELECT number, slice, label, sum(w), min(x), max(x) "
            f"FROM (SELECT number, {slice_} AS slice, {'y' if by_label else '0'} AS label, w, x "
            f"FROM {unpivoted} JOIN id3gen_windows "
            "ON in_node = node AND in_k = k AND x >= low AND x <= high) AS sliced "
            "GROUP BY number, slice, label"
        )


def _batches(windows: Sequence[Window]) -> Iterator[dict[int, Window]]:
    batch: dict[int, Window] = {}
    features: set[str] = set()
    for number, window in sorted(enumerate(windows), key=lambda pair: pair[1].feature):
        features.add(window.feature)
        if len(batch) == _WINDOWS_A_QUERY or len(features) > COLUMNS_A_QUERY:
            yield batch
            batch, features = {}, {window.feature}
        batch[number] = window
    if batch:
        yield batch


def _grouped(*columns: NDArray[Any]) -> tuple[list[Ints], Callable[..., NDArray[Any]]]:
    """The distinct keys, sorted, and a function that reduces another column over each key.

    The engine keeps apart the spellings of one category or label, and the numbers of one bin.
    """
    keys = [np.asarray(column, np.int64) for column in columns]
    flat = np.ravel_multi_index(keys, [key.max(initial=0) + 1 for key in keys])
    order = flat.argsort()
    starts = np.flatnonzero(run_heads(flat[order]))

    def reduced(by: np.ufunc, column: NDArray[Any], kind: type) -> NDArray[Any]:
        return by.reduceat(np.asarray(column, kind)[order], starts)

    return [key[order[starts]] for key in keys], reduced
