"""Columns that name each row. A tree could fit them perfectly and learn nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_GLANCE = 256
_MOSTLY = 0.9


def is_text_identifier(categories: int, filled_rows: int, rows: int) -> bool:
    """Whether text fills most rows and never repeats."""
    return categories == filled_rows and 2 * filled_rows > rows > 1


def is_number_identifier(numbers: NDArray[Any], rows_left_out: int = 0) -> bool:
    """Whether the rows hold distinct whole numbers, consecutive but for a few that are absent."""
    rows = len(numbers) + rows_left_out
    # A glance settles most columns, without a pass over a large array.
    for part in (numbers[:_GLANCE], numbers):
        present = np.sort(part[part == part])
        if (present != np.floor(present)).any() or (present[1:] == present[:-1]).any():
            return False
        if len(present) and not float(present[-1]) - float(present[0]) < rows:
            return False
    return len(present) > 1 and len(present) >= _MOSTLY * len(numbers)
