"""A split on trial: how a feature's bins are shared out, and what the branches then tell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from id3gen.learn.arrays import Flags, Floats, Ints
from id3gen.learn.counts.source import LEFT_OUT, MISSING_BIN, BinGrid, CountSource, Fan
from id3gen.learn.nodes import Node
from id3gen.learn.tree.contrasts import MOST_CATEGORIES, Contrasts
from id3gen.learn.tree.cuts import TOLERANCE, Cutter
from id3gen.learn.tree.histograms import on_one_axis
from id3gen.learn.weighting import Weighting

_ROWS_A_BRANCH = 50
_HELPED, _MUCH_HELPED = 0.015, 0.1  # a rival's least share of the help, by two branches and by many


@dataclass(frozen=True, slots=True)
class Trial:
    axis: int
    branch: Ints  # by bin; one without rows is in branch 0
    counts: Ints  # [branch, label, slot]
    groups: list[list[int]]  # of branches that look alike
    told: float  # by its own feature
    helped: Floats  # by axis: how much more that tells after it
    promise: Floats  # by axis: as a rival

    def merit(self, against: "Trial") -> float:
        """Its help for each branch added, or the feature with most categories would win.

        Two features help each other equally, so that says nothing of which comes first. Nor does
        what each tells itself, which is mostly the chance of the labels below it.
        """
        return float(self.helped.sum() - self.helped[against.axis]) / (len(self.groups) - 1)


@dataclass(frozen=True)
class Trials:
    """Those of one level."""

    source: CountSource
    grid: BinGrid
    weighting: Weighting
    cutter: Cutter
    contrasts: Contrasts
    counts: Mapping[Node, Ints]  # [label, slot]

    @cached_property
    def _earlier(self) -> dict[Node, list[Trial]]:
        return {node: [] for node in self.counts}

    def on_axis(self, node: Node, axis: int) -> Ints:
        """[label, bin]"""
        return self.counts[node][:, self.grid.slots(axis)]

    def run(self, axes: Mapping[Node, int]) -> dict[Node, Trial]:
        """Split each node on its axis, where it can be, as finely as its rows allow."""
        fans = [fan for node, axis in axes.items() if (fan := self._fan(node, axis))]
        found = {
            fan.node: self._trial(fan, counts)
            for fan, counts in zip(fans, self._crossed(fans), strict=True)
        }
        for node, trial in found.items() if self.grid.ordered.any() else ():
            self._earlier[node].append(trial)
        return found

    def _fan(self, node: Node, axis: int) -> Fan | None:
        own = self.on_axis(node, axis)
        units = own.sum(axis=0)
        held = units > 0
        if (values := np.count_nonzero(held)) < 2:
            return None
        if self.grid.ordered[axis]:
            branch = self.above_cut(node, axis).astype(np.int64)
        elif values <= min(MOST_CATEGORIES, max(node.weight / _ROWS_A_BRANCH, 2)):
            # Missing cells come last.
            branch = (held.cumsum() - 1 - held[MISSING_BIN]) % values * held
        else:
            histogram = on_one_axis(own, axis, self.grid, self.weighting.evidence)
            branch = np.zeros(len(held), np.int64)
            branch[held] = ~self.cutter.best(histogram, np.zeros(1, bool)).left
        weights = np.bincount(branch, self.weighting.evidence @ own)
        if np.count_nonzero(weights >= self.cutter.least) < 2:
            return None
        return Fan(node, axis, branch, np.bincount(branch, units).astype(np.int64).tolist())

    def above_cut(self, node: Node, axis: int) -> Flags:
        """By bin: its side of the threshold that serves best within the other trials' branches.

        A feature's step may be slight in the whole node, and plain within each of those.
        """
        slots, impurity = self.grid.slots(axis), self.cutter.impurity
        others = [t.counts[:, :, slots] for t in self._earlier[node] if t.axis != axis]
        counts = np.concatenate(others or [self.on_axis(node, axis)[None]]).swapaxes(0, 1)
        missing, below = counts[..., :1], counts.cumsum(axis=-1)
        total, evidence = below[..., -1:], self.weighting.evidence[:, None, None]
        if missing.any():  # which may take either side
            below = np.concatenate([below, below - missing], axis=-1)
        left, right = below * evidence, (total - below) * evidence
        loss = (impurity(left) + impurity(right)).sum(axis=0)
        smaller = np.minimum(left.sum(axis=(0, 1)), right.sum(axis=(0, 1)))
        loss[smaller < self.cutter.least * max(len(others), 1)] = np.inf
        best = int((loss <= loss.min() + TOLERANCE * node.weight).argmax())
        missing_right, cut = divmod(best, counts.shape[-1])
        above: Flags = np.arange(counts.shape[-1]) > cut
        above[MISSING_BIN] = missing_right
        return above

    def _crossed(self, fans: Sequence[Fan]) -> Iterator[Ints]:
        """Of two branches only the lighter is counted."""
        asked = [fan if len(fan.units) > 2 else _lighter(fan) for fan in fans]
        for fan, counts in zip(fans, self.source.cross(self.grid, asked), strict=True):
            if len(fan.units) == 2:
                both = counts[0], self.counts[fan.node] - counts[0]
                counts = np.array(both if fan.units[0] <= fan.units[1] else both[::-1])
            yield counts

    def _trial(self, fan: Fan, counts: Ints) -> Trial:
        contrasts, axis = self.contrasts, fan.axis
        runs, groups = contrasts.in_runs(counts), [[0], [1]]
        if len(runs) > 2 and len(groups := contrasts.alike(runs)) < len(runs):
            runs = np.array([runs[group].sum(axis=0) for group in groups])
        told, freedom = contrasts.telling(np.concatenate([runs.sum(axis=0)[None], runs]))
        more = told[1:].sum(axis=0) - told[0]
        helped = np.maximum(more - 2 * np.sqrt(2 * freedom[1:].sum(axis=0)), 0)
        helped[axis] = 0
        # A feature that belongs above this one tells in every branch; one below, mostly in one.
        branches, widely = len(runs), helped
        if len(counts) > 2 and branches > 1:
            rest = told[1:].sum(axis=0) - told[1:].max(axis=0)
            widely = np.minimum(rest * branches / (branches - 1), helped)
        promise = (widely + told[0]) / np.sqrt(np.maximum(freedom[0], 1))
        # Many branches cost more to count, and show more plainly where they are wrong.
        least = min(_HELPED * (len(counts) - 1) ** 2, _MUCH_HELPED)
        promise[widely <= least * helped.sum()] = 0
        return Trial(axis, fan.branch, counts, groups, max(-more[axis], 0), helped, promise)


def _lighter(fan: Fan) -> Fan:
    side = int(fan.units[1] < fan.units[0])
    return Fan(fan.node, fan.axis, np.where(fan.branch == side, 0, LEFT_OUT), [fan.units[side]])
