"""What the counts in a split's branches say about the split, by Pearson's chi-square.

Its mean under chance is its degrees of freedom however sparse the counts, so taking those away
leaves what is real. Arrays of counts are [..., label, run], where a run is a few adjacent bins.
"""

import numpy as np

from id3gen.learn.arrays import Floats, Ints, run_heads
from id3gen.learn.counts.source import BinGrid
from id3gen.learn.weighting import Weighting

MOST_CATEGORIES = 32  # a feature with more is seen in runs, as numbers are
_RUNS = 8
_DEVIATIONS = 4
_SLIGHT = 0.01  # of the greatest difference between two branches


class Contrasts:
    def __init__(self, grid: BinGrid, weighting: Weighting) -> None:
        axis = grid.slot_axis
        bins, size = np.arange(len(axis)) - grid.offsets[axis], grid.sizes[axis] - 1
        is_fine = size > np.where(grid.ordered[axis], _RUNS, MOST_CATEGORIES)
        run = np.where(is_fine, (bins - 1) * _RUNS // np.maximum(size, 1), bins)
        self._runs = np.flatnonzero(run_heads(axis, run))
        self._axes = self._runs.searchsorted(grid.offsets)
        self._rows = weighting.row * (weighting.evidence > 0)[:, None]

    def in_runs(self, counts: Ints) -> Floats:
        """From units by [..., label, slot]."""
        if len(self._runs) < counts.shape[-1]:
            counts = np.add.reduceat(counts, self._runs, axis=-1)
        runs: Floats = np.multiply(counts, self._rows, order="C")
        return runs

    def telling(self, counts: Floats) -> tuple[Floats, Floats]:
        """[..., axis]: how much each feature tells of the label, and its degrees of freedom."""
        sizes = counts.sum(axis=-2)
        labels = counts.sum(axis=-1, keepdims=True) / len(self._axes)
        fit = (counts**2 / np.maximum(labels, 1e-300)).sum(axis=-2) / np.maximum(sizes, 1e-300)
        chi = labels.sum(axis=-2) * (np.add.reduceat(fit, self._axes, axis=-1) - 1)
        filled = np.add.reduceat(sizes > 0, self._axes, axis=-1, dtype=np.float64)
        freedom = np.maximum(filled - 1, 0) * (np.count_nonzero(labels, axis=-2) - 1)
        return chi - freedom, freedom

    def alike(self, branches: Floats) -> list[list[int]]:
        """The branches in groups, within which every feature bears on the label in the same way."""
        one, other = np.triu_indices(len(branches), 1)
        sizes = branches.sum(axis=1)
        a, b, both = sizes[one], sizes[other], branches[one] + branches[other]
        gaps = (branches[one] * b[:, None] - branches[other] * a[:, None]) ** 2
        chi = (gaps / np.maximum(both, 1e-300)).sum(axis=1) / np.maximum(a * b, 1e-300)
        freedom = ((np.count_nonzero(both, axis=1) - 1) * (a * b > 0)).sum(axis=1)
        excess = chi.sum(axis=1) - freedom
        # A difference in the labels' own shares shows once on each feature, so it spreads widely.
        labels = np.count_nonzero(both.any(axis=2), axis=1)
        spread = np.sqrt(2 * freedom + 2 * np.maximum(labels - 1, 0) * len(self._axes) ** 2)
        rows = np.maximum(sizes.sum(axis=1), 1e-9)
        by_row = excess * (1 / rows[one] + 1 / rows[other])
        is_clear = excess > _DEVIATIONS * spread
        differ = is_clear & (by_row > _SLIGHT * by_row.max(where=is_clear, initial=0))
        distance = np.zeros((len(branches), len(branches)))
        distance[one, other] = distance[other, one] = np.where(differ, np.inf, by_row)
        groups: list[list[int]] = []
        for at in np.argsort(-rows, kind="stable").tolist():
            own = distance[at, [group[0] for group in groups]]
            if own.min(initial=np.inf) < np.inf:
                groups[own.argmin()].append(at)
            else:
                groups.append([at])
        return sorted(map(sorted, groups))
