"""Columns that name each row. A tree could fit them perfectly and learn nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_GLANCE = 256


def is_text_identifier(categories: int, filled_rows: int, rows: int) -> bool:
    """Whether text fills most rows and never repeats."""
    return categories == filled_rows and 2 * filled_rows > rows > 1


def is_number_identifier(numbers: NDArray[Any], rows_left_out: int = 0) -> bool:
    """Whether the rows hold distinct whole numbers, consecutive but for the rows left out."""
    if len(numbers) < 2:
        return False
    # A glance settles most columns, without a pass over a large array.
    for part in (numbers[:_GLANCE], numbers):
        if not (part == np.floor(part)).all():
            return False
        if not float(part.max()) - float(part.min()) < len(numbers) + rows_left_out:
            return False
        ordered = np.sort(part)
        if (ordered[1:] == ordered[:-1]).any():
            return False
    return True
