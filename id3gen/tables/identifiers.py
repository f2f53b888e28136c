"""Columns that name each row. A tree could fit them perfectly and learn nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

GLANCE = 256
_MOSTLY = 0.9


def is_text_identifier(categories: int, filled_rows: int, rows: int) -> bool:
    """Whether text fills most rows and never repeats."""
    return categories == filled_rows and 2 * filled_rows > rows > 1


def may_be_row_numbers(filled: int, span: float, rows: int, all_rows: int) -> bool:
    """Whether distinct whole numbers with this span would be consecutive, but for absent ones.

    `rows` are those that training uses, out of the table's `all_rows`.
    """
    return filled > 1 and filled >= _MOSTLY * rows and span < all_rows


def is_number_identifier(numbers: NDArray[Any], all_rows: int) -> bool:
    # A glance settles most columns, without a pass over a large array.
    for part in (numbers[:GLANCE], numbers):
        present = np.sort(part[part == part])
        if (present != np.floor(present)).any() or (present[1:] == present[:-1]).any():
            return False
    span = float(present[-1]) - float(present[0]) if len(present) else 0.0
    return may_be_row_numbers(len(present), span, len(numbers), all_rows)
