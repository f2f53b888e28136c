"""Array types, and operations on runs: stretches of one flat array that belong together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def run_heads(*keys: NDArray[Any]) -> Flags:
    """Which positions start a run of equal keys."""
    heads = np.zeros(len(keys[0]), dtype=bool)
    heads[:1] = True
    for key in keys:
        heads[1:] |= key[1:] != key[:-1]
    return heads


def run_lengths(starts: Ints, total: int) -> Ints:
    lengths = np.empty_like(starts)
    lengths[:-1] = starts[1:]
    lengths[-1:] = total
    lengths -= starts
    return lengths


def run_starts(lengths: Ints) -> Ints:
    starts: Ints = lengths.cumsum() - lengths
    return starts


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Every position in the given runs, one run after another."""
    positions: Ints = np.arange(lengths.sum()) + (starts - run_starts(lengths)).repeat(lengths)
    return positions


def first_best(scores: Floats, starts: Ints, tolerance: Floats) -> Ints:
    """The position of each run's highest score. Within the tolerance, the first wins."""
    enough = np.maximum.reduceat(scores, starts) - tolerance
    good = np.flatnonzero(scores >= enough.repeat(run_lengths(starts, len(scores))))
    return good[good.searchsorted(starts)]
