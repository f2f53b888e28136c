"""The one way in: any file or object that holds a table. Each reader is imported on first use."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from id3gen.tables.options import DEFAULTS, ReadOptions

if TYPE_CHECKING:
    from id3gen.tables.table import Table


def read_table(
    data: object, options: ReadOptions = DEFAULTS, names: Sequence[str] | None = None
) -> "Table":
    """Read a path, "-" for standard input, a frame, an array, or a list of rows or dicts.

    Columns without names take `names` if there are as many, else x0, x1 and so on.
    """
    from id3gen.tables.table import Table

    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        from id3gen.tables.formats import read_file

        return read_file(os.fsdecode(data), options, names)
    from id3gen.tables.memory import from_memory

    table = from_memory(data, names)
    return table if options == DEFAULTS else replace(table, options=options)
