"""Synthetic tables with a planted tree, so that speed and accuracy are measured together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

WORDS = np.array(["North", "South", "East", "West", "Centre"], dtype=object)


@dataclass
class Planted:
    x: np.ndarray
    y: np.ndarray  # with noise
    test_x: np.ndarray
    test_y: np.ndarray  # without


def _tree_labels(x, depth, is_category, rng):
    """Two-way splits on random columns. Sibling leaves differ, so every split matters."""
    node = np.zeros(len(x), dtype=np.intp)
    rows = np.arange(len(x))
    for level in range(depth):
        columns = rng.integers(x.shape[1], size=2**level)
        cells = x[rows, columns[node]]
        if is_category:
            sides = rng.permuted(np.tile([0, 0, 1, 1, 1], (2**level, 1)), axis=1)
            node = 2 * node + sides[node, cells]
        else:
            node = 2 * node + (cells > rng.uniform(0.3, 0.7, 2**level)[node])
    flips = rng.integers(2, size=2 ** (depth - 1))
    return (node & 1) ^ flips[node >> 1]


def planted(rows, *, categories, columns=20, depth=6, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    shape = (rows + 50_000, columns)
    x = rng.integers(len(WORDS), size=shape, dtype=np.int8) if categories else rng.random(shape)
    truth = _tree_labels(x, depth, categories, rng)
    y = truth[:rows] ^ (rng.random(rows) < noise)
    return Planted(x[:rows], y, x[rows:], truth[rows:])


def as_frame(x):
    """Category codes become words."""
    cells = WORDS[x] if x.dtype.kind == "i" else x
    return pd.DataFrame(cells, columns=[f"c{at}" for at in range(x.shape[1])])
