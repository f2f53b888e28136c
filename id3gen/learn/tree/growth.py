"""Growing a tree a level at a time, from counts alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf, sqrt

import numpy as np

from id3gen.common import progress
from id3gen.learn.arrays import Ints
from id3gen.learn.counts.source import BinGrid, CountSource
from id3gen.learn.nodes import Node
from id3gen.learn.tree.branching import Brancher
from id3gen.learn.tree.histograms import Histograms, histograms_of
from id3gen.learn.tree.lookahead import Lookahead
from id3gen.learn.tree.refinement import in_one_bin, sharpen
from id3gen.learn.tree.splits import SplitPolicy, Splits, best_by_node, score
from id3gen.learn.weighting import Weighting

Demand = Callable[[Node], float]  # the surplus that a node's split must reach
_LARGE_TABLE = 20_000
_SPREAD = 3.0
_WIDE_LEVEL = 128
_FEW_LOADS = 8
_NODES_A_LOAD = 2_000
PLENTIFUL_TABLE = 50_000


def until_pure(node: Node) -> float:
    return -inf


def while_paying(weighting: Weighting, bar: float) -> Demand:
    """Split while the surplus reaches `bar`, and once more, as that may uncover a split that does.

    In a large table that second chance costs a level of counting, so only the top nodes get it.
    There the bar also rises with the labels, as chance gains spread more widely among many.
    """
    is_large = weighting.total > _LARGE_TABLE

    def demand(node: Node) -> float:
        parent_paid = node.parent is None or node.parent.surplus >= bar
        if parent_paid and not (is_large and node.depth > 1):
            return -inf
        return bar + is_large * _SPREAD * (sqrt(len(node.counts) - 1) - 1)

    return demand


@dataclass(frozen=True)
class Grower:
    source: CountSource
    grid: BinGrid
    weighting: Weighting

    @cached_property
    def _brancher(self) -> Brancher:
        return Brancher(self.grid, self.weighting)

    @property
    def drawn_from(self) -> CountSource:
        """Where a list's sample comes from."""
        return self.source

    def grow(self, policy: SplitPolicy, demand: Demand, max_depth: int | None) -> Node:
        root = self.weighting.root()
        if self.grid.axes:
            self._grow_below([root], policy, demand, max_depth)
        return root

    def _grow_below(
        self, level: list[Node], policy: SplitPolicy, demand: Demand, max_depth: int | None
    ) -> None:
        ahead = None
        if policy.charged and self.weighting.total > PLENTIFUL_TABLE:
            split = partial(self._split, policy, demand)
            ahead = Lookahead(self.source, self.grid, self.weighting, policy.cutter, split)
        while level and level[0].depth != max_depth:
            nodes = [node for node in level if len(node.counts) > 1]
            if (fetcher := self.source.fetcher) and (loads := self._loads(nodes, fetcher.room)):
                for load in loads:
                    local = replace(self, source=fetcher.holding(load))
                    local._grow_below(load, policy, demand, max_depth)
                finished = {node for load in loads for node in load}
                nodes = [node for node in nodes if node not in finished]
            progress.report(f"Growing the tree, level {level[0].depth + 1}")
            # Just above the deepest level allowed, nothing lies ahead.
            plenty = ahead.plenty if ahead and level[0].depth + 1 != max_depth else inf
            if small := [node for node in nodes if node.weight < plenty]:
                self._split(policy, demand, small, self._histograms(small))
            if ahead and (large := [node for node in nodes if node.weight >= plenty]):
                ahead.split(large)
            level = [child for node in nodes for child in node.children]

    def _loads(self, nodes: list[Node], room: int) -> list[list[Node]]:
        """The nodes to finish in memory, in groups that fit.

        Each group costs a scan, so a narrow level of many rows is better counted where it is.
        """
        totals = self.weighting.totals
        lightest = max(totals.lightest // totals.unit, 1)
        loads: list[list[Node]] = []
        left = 0.0
        for node in nodes:
            if (most_rows := sum(node.counts.values()) / lightest) <= room:
                if most_rows > left or len(loads[-1]) == _NODES_A_LOAD:
                    loads.append([])
                    left = room
                loads[-1].append(node)
                left -= most_rows
        is_wide = len(nodes) >= _WIDE_LEVEL
        takes_all = sum(map(len, loads)) == len(nodes)
        return loads if is_wide or (takes_all and len(loads) <= _FEW_LOADS) else []

    def _histograms(self, nodes: list[Node]) -> Iterator[Histograms]:
        for tally in self.source.tally(self.grid, nodes):
            yield from histograms_of(tally, self.grid, self.weighting.evidence)

    def _split(
        self,
        policy: SplitPolicy,
        demand: Demand,
        nodes: Sequence[Node],
        batches: Iterable[Histograms],
        forced: bool = False,
    ) -> None:
        """A `forced` split is made whatever it gains."""
        demands = np.array(list(map(until_pure if forced else demand, nodes)))

        def accepted(histograms: Histograms) -> tuple[Splits, Ints]:
            splits = score(histograms, self.grid, policy)
            best = best_by_node(histograms, splits, policy)
            return splits, best[splits.surplus[best] >= demands[histograms.node[best]]]

        blurred = []
        for histograms in batches:
            splits, best = accepted(histograms)
            finalists = in_one_bin(histograms)
            finalists[best] = True
            # A node waits if the bins hide the exact cut in one of its finalists.
            wide = np.logical_or.reduceat(histograms.low < histograms.high, histograms.starts)
            waiting = np.isin(histograms.node, histograms.node[finalists & wide])
            self._brancher.attach(nodes, histograms, splits, best[~waiting[best]])
            if waiting.any():
                blurred.append(histograms.take(np.flatnonzero(finalists & waiting)))
        zoom = partial(self.source.zoom, nodes)
        for histograms in sharpen(blurred, self.grid, policy.cutter, zoom):
            self._brancher.attach(nodes, histograms, *accepted(histograms))
