"""Counts laid out so that every split of every node in a level is scored in one pass.

A histogram is one feature within one node: a run of cells, one for each bin that has rows there.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from id3gen.learn.arrays import Flags, Floats, Ints, run_heads, run_lengths, run_starts, spans
from id3gen.learn.counts.source import BinGrid, Tally

_FEW_LABELS = 4
_BATCH_COUNTS = 2**17  # keeps the temporary arrays in the processor's cache


@dataclass(frozen=True)
class Histograms:
    node: Ints  # by histogram, ascending
    axis: Ints
    lengths: Ints
    labels: Ints  # [row, histogram]: the label that each row of `counts` stands for
    counts: Ints  # [row, cell]
    low: Floats  # by cell, ascending; NaN for the cell of missing values, which comes first
    high: Floats
    evidence: Floats  # by label

    @cached_property
    def starts(self) -> Ints:
        return run_starts(self.lengths)

    @cached_property
    def owner(self) -> Ints:
        """Each cell's histogram."""
        return np.arange(len(self.lengths)).repeat(self.lengths)

    @cached_property
    def has_missing(self) -> Flags:
        return np.isnan(self.low[self.starts])

    @cached_property
    def first_present(self) -> Ints:
        return np.where(self.has_missing, self.starts + 1, self.starts)

    @cached_property
    def totals(self) -> Ints:
        return np.add.reduceat(self.counts, self.starts, axis=1)

    @cached_property
    def total_weights(self) -> Floats:
        return self.weigh(self.totals)

    @cached_property
    def _factor(self) -> float | None:
        return float(self.evidence[0]) if self.evidence.min() == self.evidence.max() else None

    def weigh(self, counts: Ints, owner: Ints | slice = slice(None)) -> Floats:
        """Counts as evidence. `owner` is each column's histogram."""
        if self._factor is not None:
            return np.multiply(counts, self._factor, dtype=np.float64)
        return counts * self.evidence[self.labels[:, owner]]

    def take(self, chosen: Ints) -> "Histograms":
        cells = spans(self.starts[chosen], self.lengths[chosen])
        return Histograms(
            self.node[chosen],
            self.axis[chosen],
            self.lengths[chosen],
            self.labels.take(chosen, axis=1),
            self.counts.take(cells, axis=1),
            self.low[cells],
            self.high[cells],
            self.evidence,
        )


def histograms_in(counts: list[Ints], grid: BinGrid, evidence: Floats) -> Iterator[Histograms]:
    """From each node's units by [label, slot], in batches of whole nodes."""
    step = _BATCH_COUNTS // counts[0].size + 1
    for start in range(0, len(counts), step):
        joined = np.concatenate(counts[start : start + step], axis=1)
        cells = np.flatnonzero(joined.sum(axis=0) > 0)
        node = cells // len(grid.slot_axis)
        slot = cells - node * len(grid.slot_axis)
        labels = np.arange(len(evidence))[:, None].repeat(step, axis=1)
        yield _of_cells(node + start, slot, joined.take(cells, axis=1), grid, labels, evidence)


def on_one_axis(counts: Ints, axis: int, grid: BinGrid, evidence: Floats) -> Histograms:
    """Of a single node, from its units by [label, bin]."""
    bins, labels = np.flatnonzero(counts.any(axis=0)), np.arange(len(evidence))[:, None]
    slots = bins + grid.offsets[axis]
    return _of_cells(np.zeros_like(bins), slots, counts[:, bins], grid, labels, evidence)


def joined(each: list[Histograms]) -> Histograms:
    """Single histograms over all labels, as those of the nodes 0, 1 and so on."""
    names = "axis", "lengths", "labels", "counts", "low", "high"
    arrays = {name: np.concatenate([getattr(one, name) for one in each], -1) for name in names}
    return Histograms(node=np.arange(len(each)), evidence=each[0].evidence, **arrays)


def histograms_of(tally: Tally, grid: BinGrid, evidence: Floats) -> Iterator[Histograms]:
    """The tally in batches of whole nodes."""
    starts = np.flatnonzero(run_heads(tally.node))
    sizes = run_lengths(starts, len(tally.node))
    width = len(evidence)
    if width <= _FEW_LABELS:
        row, widths = tally.label, np.full(len(starts), width)
        labels = np.tile(np.arange(width), len(starts))
    else:
        row, widths, labels = _renumber_labels(tally, grid, starts, sizes, width)
    label_starts = run_starts(widths)
    # Nodes of a like width share a batch, so that one node with many labels pads no others.
    band = np.frexp(np.maximum(widths, _FEW_LABELS) - 1)[1]
    for members in (np.flatnonzero(band == each) for each in np.unique(band)):
        batch = run_starts(sizes[members] * widths[members]) // _BATCH_COUNTS
        for nodes in np.split(members, np.flatnonzero(run_heads(batch))[1:]):
            records: Ints | slice = slice(starts[nodes[0]], starts[nodes[-1]] + sizes[nodes[-1]])
            if nodes[-1] - nodes[0] >= len(nodes):
                records = spans(starts[nodes], sizes[nodes])
            rows = np.minimum(np.arange(widths[nodes].max())[:, None], widths[nodes] - 1)
            part = Tally(
                tally.node[records], tally.slot[records], row[records], tally.weight[records]
            )
            yield _laid_out(part, grid, labels[label_starts[nodes] + rows], evidence)


def _renumber_labels(
    tally: Tally, grid: BinGrid, starts: Ints, sizes: Ints, width: int
) -> tuple[Ints, Ints, Ints]:
    """Number the labels within each node, since deep nodes hold few of them.

    Gives each record's new number, how many labels each node has, and those labels in turn.
    """
    node = np.arange(len(sizes)).repeat(sizes)
    key = node * width + tally.label
    first_axis = grid.slot_axis[tally.slot[starts]]
    present = np.unique(key[tally.slot < (grid.offsets + grid.sizes)[first_axis][node]])
    widths = np.bincount(present // width)
    return present.searchsorted(key) - run_starts(widths)[node], widths, present % width


def _laid_out(tally: Tally, grid: BinGrid, node_labels: Ints, evidence: Floats) -> Histograms:
    heads = run_heads(tally.node, tally.slot)
    first = np.flatnonzero(heads)
    counts = np.zeros((len(node_labels), len(first)), dtype=np.int64)
    counts.ravel()[tally.label * len(first) + heads.cumsum() - 1] = tally.weight
    return _of_cells(tally.node[first], tally.slot[first], counts, grid, node_labels, evidence)


def _of_cells(
    node: Ints, slot: Ints, counts: Ints, grid: BinGrid, node_labels: Ints, evidence: Floats
) -> Histograms:
    axis = grid.slot_axis[slot]
    starts = np.flatnonzero(run_heads(node, axis))
    return Histograms(
        node[starts],
        axis[starts],
        run_lengths(starts, len(slot)),
        node_labels.take(run_heads(node[starts]).cumsum() - 1, axis=1),
        counts,
        grid.slot_low[slot],
        grid.slot_high[slot],
        evidence,
    )
