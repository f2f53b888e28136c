"""Growing a tree a level at a time, from counts alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from math import log2

import numpy as np

from id3gen import progress
from id3gen.learn.arrays import Flags, Floats, Ints
from id3gen.learn.counts import Axis, CountSource, Grid
from id3gen.learn.profiles import Profiles, profiles_of
from id3gen.learn.refinement import in_one_bin, sharpen
from id3gen.learn.splits import Splits, Style, best_by_node, score
from id3gen.learn.thresholds import decimals_of, threshold_between
from id3gen.learn.tree import Node
from id3gen.learn.weighting import Weighting
from id3gen.rules.values import Between, Condition, NoneOf, OneOf

# The surplus that a node's split must reach: -inf takes any split, and +inf seeks none.
Demand = Callable[[Node], float]


@dataclass(frozen=True)
class Grower:
    source: CountSource
    grid: Grid
    weighting: Weighting
    _decimals: dict[Axis, int | None] = field(default_factory=dict)

    def grow(self, style: Style, demand: Demand, max_depth: int | None) -> Node:
        root = self.weighting.root()
        level = [root] if self.grid.axes else []
        while level and level[0].depth != max_depth:
            demands = {node: demand(node) for node in level if len(node.counts) > 1}
            nodes = [node for node, bits in demands.items() if bits < np.inf]
            if nodes:
                progress.report(f"Growing the tree, level {nodes[0].depth + 1}")
                self._split(nodes, np.array([demands[node] for node in nodes]), style)
            level = [child for node in nodes for child in node.children]
        return root

    def _split(self, nodes: Sequence[Node], demands: Floats, style: Style) -> None:
        naming = log2(len(self.grid.axes)) if style.charged else 0.0

        def accepted(profiles: Profiles) -> tuple[Splits, Ints]:
            splits = score(profiles, self.grid, style)
            best = best_by_node(profiles, splits, style)
            return splits, best[splits.surplus[best] - naming >= demands[profiles.node[best]]]

        def branch(profiles: Profiles, splits: Splits, best: Ints) -> None:
            for at in best.tolist():
                node = nodes[profiles.node[at]]
                node.surplus = float(splits.surplus[at]) - naming
                node.children = list(self._children(node, profiles, splits, at))

        blurred = []
        for tally in self.source.tally(self.grid, nodes):
            for profiles in profiles_of(tally, self.grid, self.weighting.evidence):
                splits, best = accepted(profiles)
                finalists = in_one_bin(profiles)
                finalists[best] = True
                wide = np.logical_or.reduceat(profiles.low < profiles.high, profiles.starts)
                waiting = np.zeros(len(nodes), dtype=bool)
                waiting[profiles.node[finalists & wide]] = True
                branch(profiles, splits, best[~waiting[profiles.node[best]]])
                if waiting.any():
                    blurred.append(
                        profiles.take(np.flatnonzero(finalists & waiting[profiles.node]))
                    )
        for profiles in sharpen(blurred, self.grid, style.cutter, partial(self.source.zoom, nodes)):
            branch(profiles, *accepted(profiles))

    def _children(self, node: Node, profiles: Profiles, splits: Splits, at: int) -> Iterator[Node]:
        axis = self.grid.axes[profiles.axis[at]]
        cells = slice(start := int(profiles.starts[at]), start + int(profiles.lengths[at]))
        counts, low, left = profiles.counts[:, cells], profiles.low[cells], splits.left[cells]
        conditions: Sequence[Condition]
        if splits.each[at]:
            conditions = [_one_of(axis, [position]) for position in low.tolist()]
            columns = counts.T.tolist()
            if profiles.has_missing[at]:
                conditions, columns = [*conditions[1:], conditions[0]], [*columns[1:], columns[0]]
        else:
            columns = [(counts @ side).tolist() for side in (left, ~left)]
            if axis.categories is None:
                conditions = self._ranges(axis, low, profiles.high[cells], left)
            else:
                conditions = [_one_of(axis, low[side].tolist()) for side in (left, ~left)]
        labels = profiles.labels[:, at].tolist()
        for condition, column in zip(conditions, columns, strict=True):
            own = {label: count for label, count in zip(labels, column, strict=True) if count}
            yield Node(own, self.weighting.majority(own, node), node, condition, node.depth + 1)

    def _ranges(self, axis: Axis, low: Floats, high: Floats, left: Flags) -> list[Condition]:
        name = axis.feature.name
        missing = bool(low[0] != low[0])
        above = missing + int(np.count_nonzero(left[missing:]))
        if above in (missing, len(left)):
            sides: list[Condition] = [OneOf(name, (), or_missing=True), NoneOf(name, ())]
            return sides if left[0] else sides[::-1]
        end = self.threshold(axis, float(high[above - 1]), float(low[above]))
        return [
            Between(name, high=end, or_missing=missing and bool(left[0])),
            Between(name, low=end, or_missing=missing and not left[0]),
        ]

    def threshold(self, axis: Axis, below: float, above: float) -> float | date:
        """The end of a range that takes in `below` and leaves out `above`."""
        if axis.feature.type == "date":
            return date.fromordinal(int(below + above) // 2)
        if axis not in self._decimals:
            self._decimals[axis] = decimals_of(np.concatenate([axis.lows, axis.highs]))
        return threshold_between(below, above, self._decimals[axis])


def _one_of(axis: Axis, positions: list[float]) -> OneOf:
    categories = axis.categories or ()
    values = tuple(categories[int(at)] for at in positions if at == at)
    return OneOf(axis.feature.name, values, or_missing=len(values) < len(positions))
