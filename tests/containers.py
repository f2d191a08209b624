"""Puts columns of Python values into each container that can hold them exactly."""

import datetime as dt
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse as sp

from tests.oracle import is_number, present, value_of


class CannotHoldError(Exception):
    pass


def require(condition):
    if not condition:
        raise CannotHoldError


def named(columns):
    return {f"c{position}": column for position, column in enumerate(columns)}


def objects(column):
    return np.fromiter(column, object, len(column))


def numbers(columns, dtype, hole=np.nan):
    """Column-major, and only if no value changes."""
    require(all(is_number(cell) for column in columns for cell in present(column)))
    filled = [[hole if value_of(cell) is None else cell for cell in column] for column in columns]
    try:
        with np.errstate(all="ignore"):
            array = np.array(filled, dtype)
    except (OverflowError, ValueError):
        raise CannotHoldError from None
    require(value_of(array.tolist()) == value_of(filled))
    return array.T


def masked(columns, dtype, order):
    mask = np.array([[value_of(cell) is None for cell in column] for column in columns]).T
    return np.ma.array(numbers(columns, dtype, hole=99).copy(order), mask=mask.copy(order))


def strided(columns):
    """Every other row and column of a larger array, backwards and read-only."""
    array = numbers(columns, float)
    larger = np.full((2 * array.shape[0], 2 * array.shape[1]), 123.0)
    view = larger[::-2, ::-2]
    view[:] = array
    view.flags.writeable = False
    return view


def arrow_array(column):
    kinds = {type(cell) for cell in present(column)}
    require(len(kinds) <= 1)
    large = kinds == {int} and max(present(column)) >= 2**63
    try:
        return pa.array(column, pa.uint64() if large else None)
    except (pa.ArrowException, OverflowError):
        raise CannotHoldError from None


def arrow(columns):
    return pa.table(named([arrow_array(column) for column in columns]))


def arrow_chunked(columns):
    """Sliced, so that buffers start at an offset, and cut differently in each column."""
    chunked = []
    for position, column in enumerate(columns):
        array = arrow_array(column[:1] * 3 + column)[3:]
        chunked.append(pa.chunked_array([array[: position + 1], array[:0], array[position + 1 :]]))
    return pa.table(named(chunked))


def arrow_batches(columns):
    """Cut alike in every column, inside a tile and off a byte of the bitmaps."""
    table = arrow(columns)
    return pa.Table.from_batches(table.to_batches(len(table) // 3 + 1))


def is_text(array):
    return pa.types.is_string(array.type)


def arrow_dictionary(columns):
    arrays = [arrow_array(column) for column in columns]
    require(any(map(is_text, arrays)))
    return pa.table(named([a.dictionary_encode() if is_text(a) else a for a in arrays]))


def polars(columns, build=arrow):
    table = build(columns)
    require(not any(pa.types.is_decimal256(kind) for kind in table.schema.types))
    return pl.from_arrow(table, rechunk=False)


def polars_enum(columns):
    """Each column has its own order of labels, and one that it never uses."""
    return polars(columns, arrow_dictionary).with_columns(
        pl.nth(position)
        .cast(str)
        .cast(pl.Enum(list(dict.fromkeys(["unused", *present(column)[::-1]]))))
        for position, column in enumerate(columns)
        if {type(cell) for cell in present(column)} == {str}
    )


def pandas_series(column, nullable):
    kinds = {type(cell) for cell in present(column)}
    if kinds == {int} and -(2**63) <= min(present(column)) <= max(present(column)) < 2**63:
        dtype = "Int64" if nullable or None in column else "int64"
    elif kinds == {bool}:
        dtype = "boolean" if nullable or None in column else "bool"
    elif kinds == {float}:
        dtype = "Float64" if nullable else "float64"
    elif kinds == {str}:
        dtype = "string[python]" if nullable else None
    else:
        dtype = None if kinds in ({dt.datetime}, {dt.timedelta}) else object
    return pd.Series(column, dtype=dtype)


def pandas(columns, nullable=False):
    return pd.DataFrame(named([pandas_series(column, nullable) for column in columns]))


def pandas_blocks(columns):
    """A block for each column, as `read_csv` makes, in another order than the columns."""
    frame = pd.DataFrame(index=range(len(columns[0])))
    for name, column in reversed(named(columns).items()):
        with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
            frame.insert(0, name, pandas_series(column, nullable=False))
    return frame


def pandas_categorical(columns):
    """Each column of text has its own order of labels, and one that it never uses."""
    frame, changed = pandas(columns), False
    for position, column in enumerate(columns):
        if {type(cell) for cell in present(column)} == {str}:
            labels = sorted({*present(column), "unused"}, reverse=position % 2 == 1)
            frame[f"c{position}"], changed = pd.Categorical(column, labels), True
    require(changed)
    return frame


def pandas_sparse(columns, fill):
    array = numbers(columns, float)
    return pd.DataFrame(named([pd.arrays.SparseArray(cells, fill_value=fill) for cells in array.T]))


def pandas_objects(columns):
    return pd.DataFrame(named([pd.Series(objects(column), dtype=object) for column in columns]))


def untidy_sparse(columns, kind):
    """Every cell stored, zeros too, as two entries that add up, in descending order."""
    array = numbers(columns, float)
    lines = array if kind is sp.csr_matrix else array.T
    count, length = lines.shape
    data = np.stack([lines[:, ::-1], np.zeros_like(lines)], axis=2).ravel()
    indices = np.tile(np.repeat(np.arange(length)[::-1], 2), count)
    return kind((data, indices, 2 * length * np.arange(count + 1)), array.shape)


def structured(columns):
    arrays = [numbers([column], float)[:, 0] for column in columns]
    return np.rec.fromarrays(
        [np.zeros(len(arrays[0]), "i1"), *arrays], names=["pad", *named(arrays)]
    )[list(named(arrays))]


CONTAINERS = {
    "column-major": lambda columns: numbers(columns, float),
    "row-major": lambda columns: numbers(columns, float).copy("C"),
    "strided": strided,
    "structured": structured,
    **{
        dtype: lambda columns, dtype=dtype: numbers(columns, dtype).copy("C")
        for dtype in ["f2", "f4", ">f8", "i1", "i2", "i4", "i8", ">i8", "u1", "u2", "u4", "u8", "?"]
    },
    "masked": lambda columns: masked(columns, float, "F"),
    "masked integers": lambda columns: masked(columns, "i8", "C"),
    "objects": lambda columns: np.stack([objects(column) for column in columns], axis=1),
    "csr": lambda columns: sp.csr_array(numbers(columns, float)),
    "csc": lambda columns: sp.csc_matrix(numbers(columns, float)),
    "coo integers": lambda columns: sp.coo_array(numbers(columns, "i8")),
    "untidy csr": lambda columns: untidy_sparse(columns, sp.csr_matrix),
    "untidy csc": lambda columns: untidy_sparse(columns, sp.csc_array),
    "pandas": pandas,
    "pandas blocks": pandas_blocks,
    "pandas nullable": lambda columns: pandas(columns, nullable=True),
    "pandas categorical": pandas_categorical,
    "pandas arrow": lambda columns: arrow(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas sparse": lambda columns: pandas_sparse(columns, 0.0),
    "pandas sparse NaN": lambda columns: pandas_sparse(columns, np.nan),
    "pandas objects": pandas_objects,
    "polars": polars,
    "polars chunked": lambda columns: polars(columns, arrow_chunked),
    "polars categorical": lambda columns: polars(columns, arrow_dictionary),
    "polars enum": polars_enum,
    "arrow": arrow,
    "arrow batches": arrow_batches,
    "arrow chunked": arrow_chunked,
    "arrow dictionary": arrow_dictionary,
}


def in_each_container(columns):
    for name, build in CONTAINERS.items():
        try:
            container = build(columns)
        except CannotHoldError:
            continue
        yield name, container


def decimals(*texts):
    return [Decimal(text) for text in texts]
