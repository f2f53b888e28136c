"""Giving nodes the children that their chosen splits describe."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import fsum
from typing import NamedTuple

import numpy as np

from id3gen.learn.arrays import Flags, Ints, run_starts, spans
from id3gen.learn.counts.source import BinAxis, BinGrid
from id3gen.learn.nodes import Counts, Node
from id3gen.learn.tree.histograms import Histograms
from id3gen.learn.tree.splits import Splits
from id3gen.learn.tree.thresholds import Thresholds
from id3gen.learn.weighting import TIE, Weighting
from id3gen.rules.values import Between, Condition, NoneOf, OneOf

_TIED = _MISSING = -1


class _Branches(NamedTuple):
    """The branches of all the chosen splits, one split after another."""

    sizes: Ints  # by split: how many it has
    cells: Ints  # every cell, sorted by branch
    starts: Ints  # by branch: its first place in `cells`


class _NumberSplit(NamedTuple):
    has_threshold: bool  # otherwise it only parts missing cells from the others
    below: float  # the numbers on either side of the threshold
    above: float
    missing_left: bool
    missing_right: bool


class Brancher:
    def __init__(self, grid: BinGrid, weighting: Weighting) -> None:
        self._grid, self._weighting = grid, weighting
        self._thresholds = Thresholds()
        self._one_of: dict[tuple[BinAxis, tuple[int, ...]], OneOf] = {}

    def attach(self, nodes: Sequence[Node], found: Histograms, splits: Splits, best: Ints) -> None:
        """Split a node by each of the `best` histograms."""
        if not len(best):
            return
        chosen = found.take(best)
        left = splits.left[spans(found.starts[best], chosen.lengths)]
        branches = _branches(chosen, splits.each[best], left)
        cuts = list(_number_splits(chosen, left))
        split_of = np.arange(len(best)).repeat(branches.sizes)
        counts = np.add.reduceat(chosen.counts.take(branches.cells, 1), branches.starts, axis=1)
        weights, labels = chosen.weigh(counts, split_of), chosen.labels.take(split_of, axis=1)
        heaviest = weights.max(axis=0)
        leaders = labels[weights.argmax(axis=0), np.arange(len(heaviest))]
        leaders[np.count_nonzero(weights >= heaviest * TIE, axis=0) > 1] = _TIED
        for parent, condition, own_labels, own_counts, leader, weight, right in zip(
            (nodes[at] for at in chosen.node[split_of].tolist()),
            self._conditions(chosen, branches, cuts),
            labels.T.tolist(),
            counts.T.tolist(),
            leaders.tolist(),
            weights.sum(axis=0).tolist(),
            heaviest.tolist(),
            strict=True,
        ):
            held = {label: n for label, n in zip(own_labels, own_counts, strict=True) if n}
            label = self._weighting.majority(held, parent) if leader == _TIED else leader
            child = Node(held, label, weight, right, parent, condition, parent.depth + 1)
            parent.children.append(child)
        for at, split, cut in zip(chosen.node.tolist(), best.tolist(), cuts, strict=True):
            test = nodes[at].children[0].condition
            nodes[at].gap = (
                (test.feature, cut.below, cut.above) if isinstance(test, Between) else None
            )
            nodes[at].gained = splits.gained.item(split)
            nodes[at].surplus = splits.surplus.item(split)

    def _conditions(
        self, chosen: Histograms, branches: _Branches, cuts: list[_NumberSplit]
    ) -> Iterator[Condition]:
        """One for each branch."""
        lows = np.nan_to_num(chosen.low[branches.cells], nan=_MISSING)
        positions = lows.clip(_MISSING, 2**31).astype(np.int64).tolist()
        bounds = pairwise([*branches.starts.tolist(), None])
        for at, size, split in zip(
            chosen.axis.tolist(), branches.sizes.tolist(), cuts, strict=True
        ):
            axis, own = self._grid.axes[at], [next(bounds) for _ in range(size)]
            if axis.categories is None:
                yield from self._ranges(axis, split)
            else:
                yield from (self._categories(axis, tuple(positions[a:b])) for a, b in own)

    def _ranges(self, axis: BinAxis, split: _NumberSplit) -> tuple[Condition, Condition]:
        name = axis.feature.name
        if not split.has_threshold:
            missing, present = OneOf(name, (), or_missing=True), NoneOf(name, ())
            return (missing, present) if split.missing_left else (present, missing)
        end = self._thresholds.between(axis, split.below, split.above)
        lower = Between(name, high=end, or_missing=split.missing_left)
        return lower, Between(name, low=end, or_missing=split.missing_right)

    def _categories(self, axis: BinAxis, positions: tuple[int, ...]) -> OneOf:
        if (test := self._one_of.get((axis, positions))) is None:
            values = tuple((axis.categories or ())[at] for at in positions if at != _MISSING)
            test = OneOf(axis.feature.name, values, or_missing=positions[0] == _MISSING)
            self._one_of[axis, positions] = test
        return test


def united(leaves: list[Node], weighting: Weighting) -> Node:
    """One node in the place of siblings that each take some categories."""
    if len(leaves) == 1:
        return leaves[0]
    tests = [leaf.condition for leaf in leaves if isinstance(leaf.condition, OneOf)]
    values = tuple(sorted(value for test in tests for value in test.values))
    condition = OneOf(tests[0].feature, values, any(test.or_missing for test in tests))
    summed: Counter[int] = Counter()
    for leaf in leaves:
        summed.update(leaf.counts)
    counts, first = dict(sorted(summed.items())), leaves[0]
    agree = all(leaf.label == first.label for leaf in leaves)
    assert first.parent is not None
    return child_of(first.parent, condition, counts, weighting, first.label if agree else None)


def child_of(
    parent: Node, test: Condition, counts: Counts, weighting: Weighting, label: int | None = None
) -> Node:
    label = weighting.majority(counts, parent) if label is None else label
    weights = weighting.weigh(counts)
    weight, right = fsum(weights.values()), weights.get(label, 0)
    return Node(counts, label, weight, right, parent, test, parent.depth + 1)


def _branches(chosen: Histograms, one_each: Flags, left: Flags) -> _Branches:
    owner = chosen.owner
    sizes = np.where(one_each, chosen.lengths, 2)
    # The missing cell stands before the first value, so it wraps round to the last branch.
    own_branch = (np.arange(len(owner)) - chosen.first_present[owner]) % sizes[owner]
    side = np.where(left, 0, 1)
    branch = run_starts(sizes)[owner] + np.where(one_each[owner], own_branch, side)
    cells = branch.argsort(kind="stable")
    return _Branches(sizes, cells, branch.searchsorted(np.arange(sizes.sum()), sorter=cells))


def _number_splits(chosen: Histograms, left: Flags) -> Iterator[_NumberSplit]:
    numbers_left = np.add.reduceat(left & ~np.isnan(chosen.low), chosen.starts)
    first_right = chosen.first_present + numbers_left
    has_threshold = (numbers_left > 0) & (first_right < chosen.starts + chosen.lengths)
    first_right = np.where(has_threshold, first_right, chosen.starts)
    return map(
        _NumberSplit,
        has_threshold.tolist(),
        chosen.high[first_right - 1].tolist(),
        chosen.low[first_right].tolist(),
        (chosen.has_missing & left[chosen.starts]).tolist(),
        (chosen.has_missing & ~left[chosen.starts]).tolist(),
    )
