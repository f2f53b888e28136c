"""Which rows each node of a growing tree holds.

A node keeps a copy of its rows' codes, and hands them on to its children: that is several times
faster than gathering scattered rows from the table.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from id3gen.learn.arrays import Flags, Ints
from id3gen.learn.counts.binning import Bins, Numbers
from id3gen.learn.counts.codes import Codes
from id3gen.learn.counts.source import MISSING_BIN, BinGrid, branch_of_bin
from id3gen.learn.nodes import Node
from id3gen.rules.cells import as_number
from id3gen.rules.columns import Rows
from id3gen.rules.values import Between


class Part(NamedTuple):
    rows: Rows
    codes: Bins  # [line, row]

    def take(self, positions: Rows) -> "Part":
        return Part(self.rows.take(positions), self.codes.take(positions, axis=1))

    def shared_out(self, branch: Bins | Ints, branches: int) -> list["Part"]:
        if branches == 2:
            right = branch.astype(bool, copy=False)
            return [self.take((~right).nonzero()[0]), self.take(right.nonzero()[0])]
        order = branch.argsort(kind="stable")
        stops = branch.searchsorted(np.arange(branches, dtype=branch.dtype), "right", order)
        rows, codes = self.take(order)
        return [Part(rows[a:b], codes[:, a:b]) for a, b in pairwise([0, *stops.tolist()])]


class Partition:
    """A node is divided when one below it is first asked for, and is then forgotten."""

    def __init__(self, grid: BinGrid, codes: Codes, numbers: Mapping[str, Numbers]) -> None:
        self._grid, self._codes, self._numbers = grid, codes, numbers
        self._parts: dict[Node, Part] = {}
        self._branch_of_bin = lru_cache(1024)(branch_of_bin)

    def start_at(self, nodes: Sequence[Node], place: Ints) -> None:
        """Put each row in `nodes[place]`."""
        self._parts = dict(zip(nodes, self._whole().shared_out(place, len(nodes)), strict=True))

    def _whole(self) -> Part:
        return Part(np.arange(self._codes.table.shape[1]), self._codes.table)

    def forget_leaves(self, above: int) -> None:
        self._parts = {n: part for n, part in self._parts.items() if n.depth >= above or n.children}

    def __getitem__(self, node: Node) -> Part:
        if node not in self._parts:
            if (parent := node.parent) is None:
                self._parts = {node: self._whole()}
            else:
                divided = self._divided(parent)
                self._parts.update(zip(parent.children, divided, strict=True))
                del self._parts[parent]
        return self._parts[node]

    def _divided(self, node: Node) -> list[Part]:
        part = self[node]
        tests = tuple(node.tests)
        axis = self._grid.position[tests[0].feature]
        if isinstance(first := tests[0], Between) and first.high is not None:
            above = self._above(part, axis, as_number(first.high), not first.or_missing)
            return part.shared_out(above.view(np.uint8), 2)
        branch = self._branch_of_bin(self._grid.axes[axis], tests)
        return part.shared_out(branch.take(self._codes.bins(part.codes, axis)), len(tests))

    def _above(self, part: Part, position: int, end: float, or_missing: bool) -> Flags:
        axis = self._grid.axes[position]
        bins, at = self._codes.bins(part.codes, position), int(axis.highs.searchsorted(end))
        above = bins > at
        if axis.lows[at] <= end:
            unsure = (bins == at + 1).nonzero()[0]
            numbers = self._numbers[axis.feature.name].numbers.take(part.rows[unsure])
            above[unsure] = numbers > np.float64(end)
        return above | (bins == MISSING_BIN) if or_missing else above

    def rows_in_bin(self, node: Node, feature: str, number: float) -> Rows:
        """The node's rows in the bin that holds this number."""
        part, position = self[node], self._grid.position[feature]
        own_bin = int(self._grid.axes[position].highs.searchsorted(number)) + 1
        return part.rows.compress(self._codes.bins(part.codes, position) == own_bin)
