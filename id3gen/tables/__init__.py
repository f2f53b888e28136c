"""CSV, Excel, Parquet, frames and arrays, read into typed and coded columns."""

from id3gen.tables.options import ReadOptions
from id3gen.tables.reading import read_table

__all__ = ["ReadOptions", "read_table"]
