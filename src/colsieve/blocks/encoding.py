"""Any stretch of one column, turned into something that kernels can read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array
from colsieve.blocks.objects import encode_objects
from colsieve.blocks.sources import (
    Source,
    address_of,
    arrow_in_place,
    arrow_source,
    numpy_in_place,
    numpy_source,
)
from colsieve.blocks.times import time_pairs
from colsieve.blocks.values import Tag, Values, concatenate


class Encoded(NamedTuple):
    """Plain numbers, or codes that index `values`."""

    source: Source
    values: Values | None = None


def encode_numpy(cells: Array, missing: Array | None = None) -> Encoded:
    kind = cells.dtype.kind
    if kind in "biuf" and cells.dtype.itemsize <= 8:
        if not numpy_in_place(cells.dtype):  # float16, or the other byte order
            cells = cells.astype(np.float64 if kind == "f" else cells.dtype.newbyteorder("="))
        return Encoded(numpy_source(cells, missing))
    if kind in "mM":
        return encode_times(cells, missing)
    if kind in "OUT":
        cells = cells.astype(object, copy=False)
        if missing is None and (text := _as_text(cells)) is not None:
            return encode_arrow(text)
    if missing is not None:
        cells = np.where(missing, np.array(None), cells.astype(object))
    codes, values = encode_objects(cells)
    return Encoded(numpy_source(codes), values)


def encode_times(times: Array, missing: Array | None = None, tag: float | None = None) -> Encoded:
    return Encoded(numpy_source(np.arange(len(times)), missing), Values(time_pairs(times, tag)))


def encode_arrow(cells: pa.Array | pa.ChunkedArray) -> Encoded:
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = cells.cast(cells.type.storage_type)
    if pa.types.is_dictionary(cells.type):
        return _encode_dictionary(cells)
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    if pa.types.is_float16(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.float64())
    if arrow_in_place(cells.type):
        return Encoded(arrow_source(cells))
    if pa.types.is_temporal(cells.type) and not pa.types.is_interval(cells.type):
        return _encode_arrow_times(cells)
    if pa.types.is_string_view(cells.type):
        cells = cells.cast(pa.large_string())
    if is_text(cells.type):
        coded = cells.dictionary_encode()
        return Encoded(arrow_source(coded.indices), Values.of_text(coded.dictionary))
    if pa.types.is_decimal(cells.type) and cells.type.bit_width >= 128:
        return _encode_dictionary(cells.dictionary_encode())
    codes, values = encode_objects(cells.to_pylist())
    return Encoded(numpy_source(codes), values)


def encode_categories(codes: Source, labels: Sequence[Any] | pa.Array) -> Encoded:
    """Codes that index `labels`, which may repeat or be missing."""
    if isinstance(labels, pa.Array):
        if is_text(labels.type) and not labels.null_count:
            coded = labels.dictionary_encode()
            values = Values.of_text(coded.dictionary)
            places: Array = np.from_dlpack(coded.indices)
            return Encoded(codes, Values(values.pairs[places], values.text))
        labels = labels.to_pylist()
    order, values = encode_objects(labels)
    return Encoded(codes, Values(values.pairs[order], values.text, values.objects))


def share_codes(columns: Sequence[Encoded]) -> tuple[list[Source], Values | None]:
    """Sources whose pairs compare across columns, and the values that they now share."""
    coded = [column.values for column in columns if column.values is not None]
    if not coded:
        return [column.source for column in columns], None
    shared = concatenate(coded)
    sources, used = [], 0
    for source, values in columns:
        if values is not None:
            lookup = address_of(shared.pairs) + used * shared.pairs.strides[0]
            source = Source(source.layout._replace(lookup=lookup), (source.owner, shared))
            used += len(values.pairs)
        sources.append(source)
    return sources, shared


def _encode_dictionary(cells: pa.Array | pa.ChunkedArray) -> Encoded:
    if isinstance(cells, pa.ChunkedArray):
        if cells.num_chunks > 1:  # each chunk has its own labels
            return encode_arrow(cells.cast(cells.type.value_type))
        cells = cells.chunk(0)
    if len(cells.dictionary) > len(cells):  # a short stretch should not pay for every label
        return encode_arrow(cells.dictionary_decode())
    return encode_categories(arrow_source(cells.indices), cells.dictionary)


def _encode_arrow_times(cells: pa.Array) -> Encoded:
    kind = cells.type
    if pa.types.is_date(kind):
        dtype, tag = ("M8[D]" if kind.bit_width == 32 else "M8[ms]"), Tag.LOCAL_TIME
    elif pa.types.is_timestamp(kind):
        dtype, tag = f"M8[{kind.unit}]", (Tag.INSTANT if kind.tz else Tag.LOCAL_TIME)
    else:
        dtype = f"m8[{kind.unit}]"
        tag = Tag.TIME_OF_DAY if pa.types.is_time(kind) else Tag.DURATION
    ticks = cells.view(pa.int32() if kind.bit_width == 32 else pa.int64()).cast(pa.int64())
    times = ticks.fill_null(np.iinfo(np.int64).min).to_numpy().view(dtype)  # NumPy's NaT
    return encode_times(times, tag=tag)


def is_text(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_string(arrow_type) or pa.types.is_large_string(arrow_type))


def _as_text(cells: Array) -> pa.Array | None:
    """The objects as Arrow strings, if they all are strings or missing."""
    kinds = set(map(type, cells))
    if str not in kinds or not kinds <= {str, float, type(None)}:
        return None
    try:
        return pa.array(cells, pa.large_string(), from_pandas=True)
    except (pa.ArrowException, UnicodeError):  # a float that is not NaN, or a lone surrogate
        return None
