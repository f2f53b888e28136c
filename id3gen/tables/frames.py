"""pandas, polars and Arrow frames, through narwhals. None of those libraries is imported here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from id3gen.errors import InputError
from id3gen.parallel import in_threads, is_worth_threads
from id3gen.tables.coding import (
    Coded,
    Codes,
    RawColumn,
    as_coded,
    code_type,
    from_array,
    from_cells,
)
from id3gen.tables.table import Columns, Table, check_names


def from_frame(data: Any) -> Table | None:
    """The frame as a table, or None if it is not a frame."""
    if nw.dependencies.is_pandas_dataframe(data):
        # By position, since pandas allows names that are repeated or are not text.
        names = tuple(map(str, data.columns))
        return Table(
            names, len(data), _FrameColumns(lambda at: _series(data.iloc[:, at]), len(data))
        )
    check_names(getattr(data, "column_names", ()), Table.source)
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        if frame.implementation.is_spark_like():
            raise InputError("a Spark frame is not read into memory. Score it with generated SQL.")
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    names = tuple(frame.columns)
    return Table(names, len(frame), _FrameColumns(lambda at: frame[names[at]], len(frame)))


class _FrameColumns(Columns):
    def __init__(self, series: Callable[[int], nw.Series[Any]], row_count: int) -> None:
        self._series, self._row_count = series, row_count
        self._ready: dict[int, RawColumn] = {}

    def expect(self, positions: Sequence[int]) -> None:
        """Arrow hashes text outside the interpreter's lock, so columns are coded side by side."""
        if is_worth_threads(self._row_count):
            texts = {at: each for at in positions if (each := self._series(at)).dtype == nw.String}
            coded = in_threads(_column, texts.values(), rows=self._row_count)
            self._ready = dict(zip(texts, coded, strict=True))

    def load(self, position: int) -> RawColumn:
        return self._ready.pop(position, None) or _column(self._series(position))


def from_series(data: Any) -> RawColumn | None:
    series = nw.from_native(data, series_only=True, pass_through=True)
    return _column(series) if isinstance(series, nw.Series) else None


def _series(native: Any) -> nw.Series[Any]:
    series: nw.Series[Any] = nw.from_native(native, series_only=True)
    return series


def _column(series: nw.Series[Any]) -> RawColumn:
    dtype = series.dtype
    if dtype in (nw.String, nw.Object):
        return _coded(series)
    if dtype in (nw.Categorical, nw.Enum):
        column = _coded(series)
        return replace(column, categorical=True) if isinstance(column, Coded) else column
    if dtype == nw.Date or (isinstance(dtype, nw.Datetime) and dtype.time_zone is None):
        if series.implementation.is_pandas():
            return from_array(series.to_native().astype("datetime64[us]").to_numpy())
        return from_array(series.to_numpy())
    if dtype.is_float() or dtype.is_integer() or dtype == nw.Boolean:
        array = series.to_numpy() if not series.null_count() else _with_gaps(series)
        if array.dtype.kind in "biuf":
            return from_array(array)
    return from_cells(series.to_list())


def _with_gaps(series: nw.Series[Any]) -> np.ma.MaskedArray[Any, Any]:
    """Converted directly, integers with gaps would be rounded and booleans become objects."""
    filled = series.fill_null(False if series.dtype == nw.Boolean else 0)
    return np.ma.MaskedArray(filled.to_numpy(), series.is_null().to_numpy())


def _coded(series: nw.Series[Any]) -> RawColumn:
    """Each library's own hashing is several times faster than the portable route."""
    native = series.to_native()
    if series.implementation.is_pandas():
        if hasattr(native, "cat"):
            return Coded(native.cat.categories.tolist(), native.cat.codes.to_numpy())
        try:
            codes, distinct = native.factorize()
        except TypeError:  # a cell that cannot be hashed
            return from_cells(native.tolist())
        values = distinct.tolist()
        # pandas takes True for 1, so only text can be trusted to its hashing.
        is_text = set(map(type, values)) <= {str}
        return _narrow(values, codes) if is_text else from_cells(native.tolist())
    if series.implementation.is_pyarrow():
        if series.dtype == nw.Categorical:
            return as_coded(_column(_series(native.cast(native.type.value_type))))
        text = native.cast("large_string") if str(native.type) == "string_view" else native
        encoded = text.dictionary_encode().combine_chunks()
        return _narrow(encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy())
    if series.implementation.is_polars() and series.dtype != nw.Object:
        values = series.drop_nulls().unique(maintain_order=True).to_list()
        positions = series.cast(nw.Enum(values)).to_native().to_physical()
        return _narrow(values, positions.cast(int).fill_null(-1).to_numpy())
    return from_cells(series.to_list())


def _narrow(values: list[Any], codes: Codes) -> Coded:
    return Coded(values, codes.astype(code_type(len(values))))
