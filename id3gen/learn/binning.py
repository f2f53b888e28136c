"""A column in memory as bin numbers, and as slices of a window."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from id3gen.learn.arrays import Floats, Ints, run_heads
from id3gen.learn.counts import LARGEST, MISSING_BIN, SLICES, Axis, Slices
from id3gen.rules.cells import as_number
from id3gen.rules.columns import Column, TextColumn

Bins = NDArray[np.unsignedinteger[Any]]


def floats(numbers: NDArray[Any]) -> Floats:
    return np.clip(numbers.astype(np.float64, copy=False), -LARGEST, LARGEST)


def bins_of(column: Column, axis: Axis) -> Bins:
    kind = np.min_scalar_type(axis.size - 1)
    if isinstance(column, TextColumn):
        return np.add(column.codes.astype(kind), 1, dtype=kind)
    highs = axis.highs
    if axis.categories is not None:
        highs = np.array([as_number(value) for value in axis.categories])
    bins = (highs[:-1].searchsorted(column.numbers) + 1).astype(kind)
    bins[np.isnan(column.numbers)] = MISSING_BIN
    return bins


def slices_of(
    window: Ints, numbers: Floats, labels: Ints, weights: Ints, ends: Floats, label_count: int
) -> Slices:
    """Group numbers, each with its window, label and weight. `ends` is [window, (low, high)]."""
    low, high = ends[window].T
    slice_ = ((numbers - low) / (high - low) * SLICES).astype(np.int64)
    key = (window * (SLICES + 1) + slice_) * label_count + labels
    order = key.argsort()
    starts = np.flatnonzero(run_heads(key[order]))
    first, numbers = order[starts], numbers[order]
    return Slices(
        window[first],
        slice_[first],
        labels[first],
        np.add.reduceat(weights[order], starts),
        np.minimum.reduceat(numbers, starts),
        np.maximum.reduceat(numbers, starts),
    )
