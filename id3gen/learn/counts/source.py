"""All that learning may know about a table. numpy and SQL engines each implement `CountSource`.

Two sources that answer alike give the same rules, because every choice is made on this side.
So that they can answer alike:

- Rows without a label, and rows of weight zero, do not exist.
- Weights are whole numbers of `Totals.unit`, so that sums do not depend on the order of adding.
  A row of weight w holds `max(1, floor(w / unit + 0.5))` units; without weights, one.
- Numbers are 64-bit floats, clamped to ±LARGEST. Dates count days, as `cells.as_number` does.
- An `axis` is a position in `BinGrid.axes`, a `label` one in `target.labels`, and a `node` one in
  the `nodes` of the same call. `Node.path()` gives the conditions that lead to a node.

Growth calls `tally`, `cross` and `zoom` a few times a level. `survey` is called a few times in all.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import frexp, ldexp
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from id3gen.learn.arrays import Flags, Floats, Ints, run_starts
from id3gen.learn.nodes import Node
from id3gen.rules.cells import from_number
from id3gen.rules.columns import Dataset
from id3gen.rules.values import Between, Condition, Feature, NoneOf, OneOf, Target, Value, When

LARGEST = 1e300
SLICES = 1024
MISSING_BIN = 0
LEFT_OUT = -1


def categories_of(feature: Feature) -> tuple[Value, ...] | None:
    """A feature's categories, or None where it is split by threshold."""
    if feature.type == "boolean":
        return (False, True)
    return feature.values if feature.type == "text" or feature.values else None


def weight_unit(rows: int, heaviest: float, whole: bool) -> float:
    """A power of two so large that the table's weight, in units, is exact in a float."""
    unit = ldexp(1.0, max(frexp(heaviest)[1] + rows.bit_length() - 52, -1074))
    return max(unit, 1.0) if whole else unit


def in_units(weights: Floats, unit: float) -> Ints:
    units: Floats = np.maximum(np.floor(weights / unit + 0.5), 1)
    return units.astype(np.int64)


@dataclass(frozen=True, slots=True)
class Totals:
    rows: Ints  # by label
    weights: Ints  # by label, in units
    unit: float = 1.0  # from `weight_unit`
    lightest: float = 1.0  # the smallest weight of a row
    whole: bool = True  # every weight is a whole number


@dataclass(frozen=True, eq=False)
class BinAxis:
    """One feature's bins. Bin 0 holds missing cells, and bin i + 1 holds `categories[i]` or,
    where that is None, the numbers from `lows[i]` to `highs[i]`. No number lies between bins."""

    feature: Feature
    categories: tuple[Value, ...] | None
    lows: Floats
    highs: Floats

    @property
    def size(self) -> int:
        return 1 + len(self.lows)

    @cached_property
    def bin_of(self) -> dict[Value, int]:
        return {category: at for at, category in enumerate(self.categories or (), 1)}

    def condition(self, bins: Flags) -> Condition:
        """What the cells of these bins pass. Bins of numbers must be adjacent."""
        name, or_missing = self.feature.name, bool(bins[MISSING_BIN])
        own = np.flatnonzero(bins[1:]).tolist()
        if self.categories is not None or not own:
            return OneOf(name, tuple((self.categories or ())[at] for at in own), or_missing)
        if len(own) == len(self.highs):
            return NoneOf(name, (), or_missing)
        low, high = (
            from_number(self.highs[at], self.feature.type) if 0 <= at < len(bins) - 2 else None
            for at in (own[0] - 1, own[-1])
        )
        return Between(name, low=low, high=high, or_missing=or_missing)


def branch_of_bin(axis: BinAxis, tests: Sequence[Condition]) -> NDArray[Any]:
    """For siblings' tests that have no threshold."""
    branch = np.zeros(axis.size, dtype=np.min_scalar_type(len(tests) - 1))
    for number, test in enumerate(tests):
        if isinstance(test, OneOf):
            branch[[axis.bin_of[value] for value in test.values]] = number
        else:
            branch[1:] = number
        if test.or_missing:
            branch[MISSING_BIN] = number
    return branch


@dataclass(frozen=True, eq=False)
class BinGrid:
    """Every feature's bins, laid end to end in order of name. A `slot` is a place in that row."""

    axes: tuple[BinAxis, ...]

    @cached_property
    def position(self) -> dict[str, int]:
        return {axis.feature.name: at for at, axis in enumerate(self.axes)}

    @cached_property
    def sizes(self) -> Ints:
        return np.array([axis.size for axis in self.axes], dtype=np.int64)

    @cached_property
    def offsets(self) -> Ints:
        return run_starts(self.sizes)

    def slots(self, axis: int) -> slice:
        return slice(self.offsets[axis], self.offsets[axis] + self.sizes[axis])

    @cached_property
    def ordered(self) -> Flags:
        return np.array([axis.categories is None for axis in self.axes], dtype=bool)

    @cached_property
    def slot_axis(self) -> Ints:
        return np.arange(len(self.axes)).repeat(self.sizes)

    @cached_property
    def slot_low(self) -> Floats:
        """NaN for a missing bin; for a category, its position."""
        return np.concatenate([part for axis in self.axes for part in ([np.nan], axis.lows)])

    @cached_property
    def slot_high(self) -> Floats:
        return np.concatenate([part for axis in self.axes for part in ([np.nan], axis.highs)])


@dataclass(frozen=True, slots=True)
class Tally:
    """Weight by (node, slot, label), sorted in that order, with no zeros and no repeats."""

    node: Ints
    slot: Ints
    label: Ints
    weight: Ints

    @classmethod
    def of(cls, grid: BinGrid, records: NDArray[Any]) -> Self:
        """From distinct rows of (node, axis, bin, label, weight), in order within each node."""
        node, axis, bin_, label, weight = records.astype(np.int64, copy=False).reshape(-1, 5).T
        order = node.argsort(kind="stable")
        return cls(node[order], (grid.offsets[axis] + bin_)[order], label[order], weight[order])


class Fan(NamedTuple):
    """A node's rows, shared out on trial by their bins on one axis."""

    node: Node
    axis: int
    branch: Ints  # by bin: a number from 0, or LEFT_OUT
    units: list[int]  # that each branch holds, and none is empty


class Window(NamedTuple):
    """The rows whose number x has low <= x <= high, where low < high.

    They fall in slices `floor((x - low) / (high - low) * SLICES)`, computed in that order in
    64-bit floats. Windows of one call on the same feature and node do not overlap.
    """

    feature: str
    low: float
    high: float
    node: int = 0


class Slices(NamedTuple):
    """For each (window, slice, label) that has rows, in any order: their weight and extremes."""

    window: Ints
    slice: Ints
    label: Ints
    weight: Ints
    low: Floats
    high: Floats


@dataclass(frozen=True, slots=True)
class Decided:
    """For each (rule position, label) that has rows, in any order: how many, and their weight."""

    rule: Ints
    label: Ints
    rows: Ints
    weight: Ints

    @classmethod
    def of(cls, rule: Ints, label: Ints, units: Ints | None = None) -> Self:
        """From each row's rule and label."""
        width = int(label.max(initial=0)) + 1
        pairs = rule * width + label
        keys, rows = np.unique(pairs, return_counts=True)
        weight = rows if units is None else np.bincount(keys.searchsorted(pairs), units)
        return cls(keys // width, keys % width, rows, weight.astype(np.int64))


class Fetcher(Protocol):
    """Brings rows into memory, from an engine that hands them over cheaply."""

    @property
    def room(self) -> int:
        """How many to ask for at a time."""

    def holding(self, nodes: Sequence[Node]) -> "CountSource":
        """A source of the rows of these nodes, whose first `tally` may be of them."""

    def rows_on(self, paths: Sequence[Sequence[Condition]]) -> Dataset:
        """The rows that pass all the conditions of any path."""


class CountSource(Protocol):
    @property
    def fetcher(self) -> Fetcher | None: ...

    @property
    def target(self) -> Target: ...

    @property
    def features(self) -> tuple[Feature, ...]:
        """As in a `Dataset`: features that hold categories list them all, sorted."""

    def totals(self) -> Totals: ...

    def extremes(self, names: Sequence[str]) -> list[tuple[float, float] | None]:
        """The least and greatest number of each feature; None where every cell is missing."""

    def survey(self, windows: Sequence[Window]) -> Slices:
        """Slices of the whole table. Labels are not needed, so all may be reported as 0."""

    def tally(self, grid: BinGrid, nodes: Sequence[Node]) -> Iterable[Tally]:
        """Counts on every axis, in one part or several, with each node whole in one part.

        The nodes are the root of a new tree, or of one depth, below nodes counted before.
        A number x is in bin 1 + (how many of its axis's `highs` are below x).
        """

    def cross(self, grid: BinGrid, fans: Sequence[Fan]) -> Iterable[Ints]:
        """For each fan, its units by [branch, label, slot]. Their nodes are as in `tally`."""

    def zoom(self, nodes: Sequence[Node], windows: Sequence[Window]) -> Slices:
        """Slices by label, within nodes of the level in hand, once `tally` is read to its end."""

    def sample(self, quotas: Sequence[int]) -> Dataset:
        """About `quotas[label]` rows of each label, and all of them where there are no more.

        The choice depends on the rows' content alone. Weights are as in the table, not in units.
        """

    def count_decided(self, whens: Sequence[When]) -> Decided:
        """The rows that each rule decides, over the whole table. The last has no conditions."""
