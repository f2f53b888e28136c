"""An order of the rows that looks random and depends only on what they hold."""

import numpy as np

from id3gen.learn.counts.binning import BLOCK
from id3gen.rules.columns import Dataset, Rows, TextColumn

_ODD = np.uint64(0x9E3779B97F4A7C15)


def shuffled_by_label(dataset: Dataset) -> Rows:
    """The rows of the first label, then the second's, and so on. Equal rows are adjacent."""
    columns = (dataset.columns[name] for name in sorted(dataset.columns))
    arrays = [c.codes if isinstance(c, TextColumn) else c.numbers for c in columns]
    if dataset.weights is not None:
        arrays.append(dataset.weights)
    keys = np.zeros(len(dataset.labels), dtype=np.uint64)
    for start in range(0, len(keys), BLOCK):
        block = keys[start : start + BLOCK]
        for array in arrays:
            cells = np.add(array[start : start + BLOCK], 0.0, dtype=np.float64)
            if array.dtype.kind == "f":
                cells[np.isnan(cells)] = np.nan  # NaN has many bit patterns
            block ^= cells.view(np.uint64)
            block ^= block >> np.uint64(32)
            block *= _ODD
    label_bits = np.uint64(len(dataset.target.labels).bit_length())
    keys >>= label_bits
    keys |= dataset.labels.astype(np.uint64) << (np.uint64(64) - label_bits)
    return keys.argsort()
