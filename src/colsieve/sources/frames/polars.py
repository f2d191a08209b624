"""Polars data frames."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from colsieve.arrays import Array, Integers
from colsieve.memory.arrow_export import exported_views, most_chunks
from colsieve.memory.encoding import Encoded, encode_arrow, encode_numpy, label_values
from colsieve.memory.kinds import Kind, numpy_kind
from colsieve.memory.layouts import Storage, arrow_view
from colsieve.memory.values import Values
from colsieve.sources.frames.arrow import arrow_parts
from colsieve.sources.frames.dense import (
    Copied,
    DenseTable,
    EachInPlace,
    Part,
    coded_part,
    has_few_labels,
)

_PLAIN: dict[type, int] = {
    pl.Boolean: Storage.BIT,
    pl.Float64: Storage.FLOAT64,
    pl.Float32: Storage.FLOAT32,
    pl.Int8: Storage.INT8,
    pl.Int16: Storage.INT16,
    pl.Int32: Storage.INT32,
    pl.UInt8: Storage.UINT8,
    pl.UInt16: Storage.UINT16,
    pl.UInt32: Storage.UINT32,
    pl.Int64: Storage.INT64,
    pl.UInt64: Storage.UINT64,
}


class PolarsTable(DenseTable):
    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame
        self.names = frame.columns
        self.rows = frame.height

    def parts(self) -> Iterator[Part]:
        frame = self._frame
        storages = np.array([_PLAIN.get(type(dtype), -1) for dtype in frame.dtypes], np.int64)
        # `n_chunks("all")` takes seven times as long, to wrap each column.
        chunks = np.array([column.n_chunks() for column in frame._df.get_columns()], np.int64)
        storages[chunks > most_chunks(self.rows)] = -1
        separate = storages >= 0
        # Exporting a frame would copy its chunked columns, and exporting a column does not.
        whole = np.flatnonzero(separate & (chunks == 1))
        if len(whole):
            numbers = frame.clone() if len(whole) == len(chunks) else self.select(whole)
            if sources := exported_views(numbers, self.rows, storages[whole]):
                yield EachInPlace(whole, sources)
                separate[whole] = False
        if len(positions := np.flatnonzero(separate)):
            arrays = [_exported(frame.to_series(column)) for column in positions.tolist()]
            yield from arrow_parts(positions, pa.table(arrays, [""] * len(arrays)))
        labels = cache(_labels)
        for position in np.flatnonzero(storages < 0).tolist():
            column = frame.to_series(position)
            yield _coded(position, column, labels) or _copied(position, column)

    def type_names(self) -> list[str]:
        return [str(dtype.base_type()) for dtype in self._frame.dtypes]

    def select(self, columns: Integers) -> Any:
        if not len(columns):
            return self._frame.drop(pl.selectors.all())  # selecting none would lose the height
        # By name, since taking them by position renames a column that is called "".
        return self._frame[[str(self.names[column]) for column in columns.tolist()]]


def _exported(column: pl.Series) -> pa.ChunkedArray:
    return pa.chunked_array(column.alias(""))  # Polars panics on a name that C cannot hold


def _labels(dtype: Any, rows: int) -> Values | None:
    """Those that a categorical's physical codes index, which whole frames usually share."""
    labels = dtype.categories
    if not isinstance(labels, pl.Series):
        if not hasattr(labels, "to_series"):  # Polars 1 cannot list them
            return None
        labels = labels.to_series()
    return label_values(labels.to_arrow()) if has_few_labels(len(labels), rows) else None


def _coded(position: int, column: pl.Series, labels: Callable[..., Values | None]) -> Copied | None:
    if not isinstance(column.dtype, pl.Categorical | pl.Enum) or column.n_chunks() > 1:
        return None
    if (values := labels(column.dtype, len(column))) is None:
        return None
    codes = cache(lambda: column.to_physical().to_arrow())
    return coded_part(
        position,
        lambda start, stop: arrow_view(codes()[start:stop]),
        lambda: values,
        column.null_count,
    )


def _copied(position: int, column: pl.Series) -> Copied:
    dtype = column.dtype

    def missing(start: int, stop: int) -> Array:
        return column.slice(start, stop - start).is_null().to_numpy()

    def size(start: int, stop: int) -> int:
        return int(column.slice(start, stop - start).estimated_size())

    def text(start: int, stop: int) -> pa.ChunkedArray:
        return _exported(column.slice(start, stop - start))

    if isinstance(dtype, pl.String):
        return Copied(
            position,
            lambda: Kind.OTHER,
            lambda start, stop: encode_arrow(text(start, stop)),
            missing,
            column.null_count,
            size=size,
            text=text,
        )
    wide_integer = dtype.is_integer() and type(dtype) not in _PLAIN
    beyond_arrow = dtype == pl.Object or "Int128" in str(dtype)  # at any depth

    def kind() -> Kind:
        if dtype == pl.Object:
            return numpy_kind(_objects(column))
        if wide_integer or dtype.is_decimal():
            return Kind.LONG_NUMBER
        return Kind.NUMBER if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null) else Kind.OTHER

    def encode(start: int, stop: int) -> Encoded:
        cells = column.slice(start, stop - start)
        if beyond_arrow:
            return encode_numpy(_objects(cells))
        return encode_arrow(cells.to_arrow())

    # In these NaN is missing too. An extension type may be made of floats.
    if dtype.is_float() or dtype == pl.Object or hasattr(dtype, "ext_storage"):
        return Copied(position, kind, encode)
    return Copied(position, kind, encode, missing, column.null_count, size=size)


def _objects(column: pl.Series) -> Array:
    return np.fromiter(column.to_list(), object, len(column))
