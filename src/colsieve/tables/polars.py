"""Polars data frames."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from colsieve.arrays import Array, Integers
from colsieve.blocks.encoding import Encoded, encode_arrow, encode_numpy
from colsieve.blocks.kinds import Kind, numpy_kind
from colsieve.blocks.sources import arrow_source, numpy_source
from colsieve.tables.dense import Copied, DenseTable, InPlace

_PLAIN = {
    *(pl.Float64, pl.Float32, pl.Boolean),
    *(pl.Int8, pl.Int16, pl.Int32, pl.Int64),
    *(pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
}


class PolarsTable(DenseTable):
    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame
        self.names = frame.columns
        self.rows = frame.height

    def parts(self) -> Iterator[InPlace | Copied]:
        frame = self._frame
        columns = zip(frame.get_columns(), frame.dtypes, frame.n_chunks("all"), strict=True)
        for position, (column, dtype, chunks) in enumerate(columns):
            if type(dtype) not in _PLAIN or chunks > 1:
                yield _copied(position, column)
            elif column.has_nulls() or type(dtype) is pl.Boolean:
                yield InPlace(position, arrow_source(column.to_arrow()))
            else:  # a view too, and quicker to get
                yield InPlace(position, numpy_source(column.to_numpy()))

    def type_names(self) -> list[str]:
        return [str(dtype.base_type()) for dtype in self._frame.dtypes]

    def select(self, columns: Integers) -> Any:
        if not len(columns):
            return self._frame.drop(
                pl.selectors.all()
            )  # which, unlike selecting none, keeps the height
        return self._frame[:, columns.tolist()]


def _copied(position: int, column: pl.Series) -> Copied:
    dtype = column.dtype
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
        return encode_numpy(_objects(cells)) if beyond_arrow else encode_arrow(cells.to_arrow())

    def missing(start: int, stop: int) -> Array:
        return column.slice(start, stop - start).is_null().to_numpy()

    only_null_is_missing = not (dtype.is_float() or dtype == pl.Object)
    return Copied(position, kind, encode, missing if only_null_is_missing else None)


def _objects(column: pl.Series) -> Array:
    return np.fromiter(column.to_list(), object, len(column))
