"""Counting a level's rows by (node, slot, label) in numpy. Most of training's time is here."""

from collections.abc import Iterator, Sequence

import numpy as np

from id3gen.learn.arrays import Ints, run_heads, run_lengths, run_starts
from id3gen.learn.counts.binning import BLOCK
from id3gen.learn.counts.codes import Codes
from id3gen.learn.counts.partition import Part, Partition
from id3gen.learn.counts.source import LEFT_OUT, Fan, Tally
from id3gen.learn.nodes import Node

_BATCH = 2**18
_FEW_SIBLINGS = 8


class Tallier:
    def __init__(self, codes: Codes, parts: Partition, axes: int, units: Ints | None) -> None:
        self._codes, self.parts, self._axis_count, self._units = codes, parts, axes, units
        self._kept: dict[Node, Ints] = {}

    def tally(self, nodes: Sequence[Node]) -> Iterator[Tally]:
        codes, depth = self._codes, nodes[0].depth
        self.parts.forget_leaves(above=depth)
        self._kept = {n: kept for n, kept in self._kept.items() if depth and n.depth >= depth - 1}
        sizes = np.array(list(map(self._size, nodes))) * self._axis_count
        is_large = sizes >= max(codes.count, BLOCK // 4)
        for batch in _batches(np.flatnonzero(is_large), np.full(len(nodes), codes.count)):
            counts = codes.by_slot(np.array([self._large(nodes[at]) for at in batch]))
            counts = counts.swapaxes(1, 2).ravel()
            keys = np.flatnonzero(counts)
            yield self._unpacked(batch, keys, counts[keys])
        for batch in _batches(np.flatnonzero(~is_large), sizes):
            yield self._small(batch, [self.parts[nodes[at]] for at in batch.tolist()])

    def cross(self, fans: Sequence[Fan]) -> Iterator[Ints]:
        self.parts.forget_leaves(above=fans[0].node.depth if fans else 0)
        branches = np.array([len(fan.units) for fan in fans])
        for batch in _batches(np.arange(len(fans)), branches * self._codes.count):
            counts = np.zeros((branches[batch].sum(), self._codes.count), np.int64)
            ends = list(zip(run_starts(branches[batch]), branches[batch].cumsum(), strict=True))
            for at, (start, stop) in zip(batch.tolist(), ends, strict=True):
                self._count(counts[start:stop].ravel(), fans[at].node, fans[at])
            counts = self._codes.by_slot(counts)
            yield from (counts[start:stop] for start, stop in ends)

    def _size(self, node: Node) -> int:
        return len(self.parts[node].rows)

    def _large(self, node: Node) -> Ints:
        """A node's largest child is not counted, but found by subtraction."""
        if node not in self._kept:
            family = node.parent.children if node.parent in self._kept and node.parent else ()
            if 0 < len(family) <= _FEW_SIBLINGS and node is max(family, key=self._size):
                others = [self._large(other) for other in family if other is not node]
                self._kept[node] = self._kept[node.parent or node] - sum(others)
            else:
                self._kept[node] = np.zeros(self._codes.count, np.int64)
                self._count(self._kept[node], node)
        return self._kept[node]

    def _count(self, counts: Ints, node: Node, fan: Fan | None = None) -> None:
        """Add the node's rows to `counts`, which is by branch and then by code."""
        part, fan = self.parts[node], fan if fan and fan.branch.any() else None
        step = 4 * BLOCK // len(part.codes) + 1
        for start in range(0, len(part.rows), step):
            rows, keys = part.rows[start : start + step], part.codes[:, start : start + step]
            if fan is not None:
                bins = self._codes.bins(keys, fan.axis)
                if LEFT_OUT in fan.branch:
                    kept = (fan.branch != LEFT_OUT).take(bins).nonzero()[0]
                    rows, keys, bins = rows.take(kept), keys.take(kept, axis=1), bins.take(kept)
                if len(fan.units) > 1:
                    firsts = (fan.branch * self._codes.count).astype(
                        np.min_scalar_type(len(counts))
                    )
                    keys = keys + firsts.take(bins)
            units = 1 if self._units is None else np.tile(self._units[rows], len(keys))
            np.add.at(counts, keys.ravel(), units)

    def _small(self, nodes: Ints, parts: list[Part]) -> Tally:
        rows, codes = zip(*parts, strict=True)
        keys, key_count = self._codes.keys(np.concatenate(codes, axis=1)), self._codes.key_count
        span = len(nodes) * key_count
        firsts = np.arange(0, span, key_count).astype(np.int32 if span < 2**31 else np.int64)
        flat = np.add(keys, firsts.repeat(list(map(len, rows))), dtype=firsts.dtype)
        flat, weights = flat.ravel(), None
        if self._units is not None:
            weights = np.tile(self._units[np.concatenate(rows)], len(keys))
        if span <= 2 * len(flat):
            counts = np.bincount(flat, weights)
            found = np.flatnonzero(counts)
            return self._unpacked(nodes, found, counts[found].astype(np.int64, copy=False))
        if weights is None:
            flat.sort()
        else:
            order = flat.argsort()
            flat, weights = flat[order], weights[order]
        starts = np.flatnonzero(run_heads(flat))
        sums = (
            run_lengths(starts, len(flat)) if weights is None else np.add.reduceat(weights, starts)
        )
        return self._unpacked(nodes, flat[starts].astype(np.int64, copy=False), sums)

    def _unpacked(self, nodes: Ints, keys: Ints, weights: Ints) -> Tally:
        key_count, width = self._codes.key_count, self._codes.width
        node = keys // key_count
        keys = keys - node * key_count
        slot = keys // width
        return Tally(nodes[node], slot, keys - slot * width, weights)


def _batches(items: Ints, sizes: Ints) -> list[Ints]:
    if not len(items):
        return []
    return np.split(items, np.flatnonzero(run_heads(run_starts(sizes[items]) // _BATCH))[1:])
