"""Some rows of one column, of any type, as numbers or codes that kernels can read."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Floats
from colsieve.memory.layouts import (
    View,
    address_of,
    arrow_in_place,
    arrow_view,
    numpy_in_place,
    numpy_view,
)
from colsieve.memory.objects import Time, encode_objects
from colsieve.memory.text import is_text, text_codes, without_views
from colsieve.memory.times import time_pairs
from colsieve.memory.values import Tag, Values, concatenate

# Joined, the chunks of these types may pass the 2 GiB that their offsets can address.
_WITH_WIDE_OFFSETS = {pa.string().id: pa.large_string(), pa.binary().id: pa.large_binary()}
_LISTS = pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.ListViewType


class Encoded(NamedTuple):
    """Plain numbers, or codes that index `values`."""

    view: View
    values: Values | None = None


def encode_numpy(cells: Array, missing: Array | None = None) -> Encoded:
    kind = cells.dtype.kind
    if kind in "biuf" and cells.dtype.itemsize <= 8:
        if not numpy_in_place(cells.dtype):  # float16, or the other byte order
            cells = cells.astype(np.float64 if kind == "f" else cells.dtype.newbyteorder("="))
        return Encoded(numpy_view(cells, missing))
    if kind in "mM":
        return encode_times(cells, missing)
    if kind in "OUT":
        cells = cells.astype(object, copy=False)
        if missing is None and (text := _as_text(cells)) is not None:
            return encode_arrow(text)
    if missing is not None:
        cells = np.where(missing, np.array(None), cells.astype(object))
    codes, values = encode_objects(cells)
    return Encoded(numpy_view(codes), values)


def encode_times(times: Array, missing: Array | None = None, tag: float | None = None) -> Encoded:
    return Encoded(numpy_view(np.arange(len(times)), missing), Values(time_pairs(times, tag)))


def encode_arrow(cells: pa.Array | pa.ChunkedArray) -> Encoded:
    if isinstance(cells.type, pa.BaseExtensionType) and not _meaning(cells.type):
        cells = cells.cast(cells.type.storage_type)
    if pa.types.is_dictionary(cells.type):
        return _encode_dictionary(cells)
    if pa.types.is_nested(cells.type) or isinstance(cells.type, pa.BaseExtensionType):
        chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
        order, values = encode_objects(cell for chunk in chunks for cell in _as_objects(chunk))
        return Encoded(numpy_view(order), values)
    cells = _as_one(cells) if isinstance(cells, pa.ChunkedArray) else cells
    if is_text(cells.type):
        codes, labels = text_codes(cells)
        return Encoded(codes, Values.of_text(labels))
    if pa.types.is_float16(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.float64())
    if arrow_in_place(cells.type):
        return Encoded(arrow_view(cells))
    if _is_time(cells.type):
        return Encoded(numpy_view(np.arange(len(cells))), Values(_time_pairs(cells)))
    cells = without_views(cells)
    if pa.types.is_decimal(cells.type) and cells.type.bit_width >= 128:
        return _encode_dictionary(cells.dictionary_encode())
    order, values = encode_objects(_as_objects(cells))
    return Encoded(numpy_view(order), values)


def encode_texts(columns: Sequence[pa.Array | pa.ChunkedArray]) -> list[Encoded]:
    """Columns of one type of text and one length, in a single call and with one set of labels."""
    chunks = [chunk for one in columns for chunk in getattr(one, "chunks", [one])]
    coded = _as_one(pa.chunked_array(chunks)).dictionary_encode()
    values, codes, rows = Values.of_text(coded.dictionary), coded.indices, len(columns[0])
    return [Encoded(arrow_view(codes.slice(at, rows)), values) for at in range(0, len(codes), rows)]


def label_values(labels: Sequence[Any] | pa.Array) -> Values:
    """A pair for each of a categorical's labels, which may repeat or be missing."""
    if isinstance(labels, pa.Array):
        if is_text(labels.type) and not labels.null_count:
            coded = without_views(labels).dictionary_encode()
            values = Values.of_text(coded.dictionary)
            if len(coded.dictionary) == len(labels):
                return values
            places: Array = np.from_dlpack(coded.indices)
            return Values.coded_as(values, values.pairs[places])
        labels = _as_objects(labels)
    order, values = encode_objects(labels)
    return Values.coded_as(values, values.pairs[order])


def share_codes(columns: Sequence[Encoded]) -> tuple[list[View], Values | None]:
    """Recode columns so that equal labels have equal pairs in all. Returns those labels too."""
    coded = {id(values): values for _, values in columns if values is not None}
    if not coded:
        return [column.view for column in columns], None
    shared = concatenate(list(coded.values()))
    sizes = (len(values.pairs) * shared.pairs.strides[0] for values in coded.values())
    lookups = dict(zip(coded, accumulate(sizes, initial=address_of(shared.pairs)), strict=False))
    views = [
        view
        if values is None
        else View(view.layout._replace(lookup=lookups[id(values)]), (view.owner, shared))
        for view, values in columns
    ]
    return views, shared


def _as_one(cells: pa.ChunkedArray) -> pa.Array:
    if cells.num_chunks == 1:
        return cells.chunk(0)
    return cells.cast(_WITH_WIDE_OFFSETS.get(cells.type.id, cells.type)).combine_chunks()


def _encode_dictionary(cells: pa.Array | pa.ChunkedArray) -> Encoded:
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    if len(chunks) == 1 and len(chunks[0].dictionary) <= len(cells):
        return Encoded(arrow_view(chunks[0].indices), label_values(chunks[0].dictionary))
    # Decode, since chunks have different dictionaries, and a few rows need little of a long one.
    decoded = [without_views(chunk.dictionary).take(chunk.indices) for chunk in chunks]
    return encode_arrow(pa.chunked_array(decoded))


def _as_objects(cells: pa.Array) -> list[Any]:
    """As `to_pylist`, which would cut nanoseconds off the times inside lists and structs."""
    kind = cells.type
    if _is_time(kind):
        return [
            Time(tuple(pair)) if pair[0] == pair[0] else None
            for pair in _time_pairs(cells).tolist()
        ]
    found: Iterable[Any]
    if isinstance(kind, pa.BaseExtensionType):
        stored, meaning = _as_objects(cells.storage), _meaning(kind)
        found = ((meaning, cell) if meaning and cell == cell else cell for cell in stored)
    elif pa.types.is_dictionary(kind):
        return _as_objects(without_views(cells.dictionary).take(cells.indices))
    elif pa.types.is_struct(kind):
        names, fields = [field.name for field in kind], list(map(_as_objects, cells.flatten()))
        keys = names if len(set(names)) == len(names) else list(enumerate(names))
        found = (
            dict(zip(keys, (field[row] for field in fields), strict=True))
            for row in range(len(cells))
        )
    elif pa.types.is_map(kind):
        entries = pa.list_(pa.struct([kind.key_field, kind.item_field]))
        maps = _as_objects(cells.cast(entries))
        found = ([tuple(entry.values()) for entry in one or ()] for one in maps)
    elif isinstance(kind, _LISTS):
        items = iter(_as_objects(cells.flatten()))
        found = (list(islice(items, size or 0)) for size in cells.value_lengths().to_pylist())
    else:
        return list(cells.to_pylist())
    return [
        cell if valid else None
        for cell, valid in zip(found, cells.is_valid().to_pylist(), strict=True)
    ]


def _meaning(kind: pa.BaseExtensionType) -> str | None:
    """What sets an extension type's values apart from the same bits in another type.

    pandas stores a period of one month and one of a day alike, as 1. None for Arrow's own
    extension types, whose values are equal just when their stored forms are.
    """
    if isinstance(kind, pa.OpaqueType):
        return f"{kind.vendor_name} {kind.type_name}"
    if isinstance(kind, pa.ExtensionType):
        return f"{kind.extension_name} {kind.__arrow_ext_serialize__().decode(errors='replace')}"
    return None


def _is_time(kind: pa.DataType) -> bool:
    return bool(pa.types.is_temporal(kind) and not pa.types.is_interval(kind))


def _time_pairs(cells: pa.Array) -> Floats:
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
    return time_pairs(times, tag)


def _as_text(cells: Array) -> pa.Array | None:
    """The objects as Arrow strings, if they all are strings or missing."""
    kinds = set(map(type, cells))
    if str not in kinds or not kinds <= {str, float, type(None)}:
        return None
    try:
        return pa.array(cells, pa.large_string(), from_pandas=True)
    except (pa.ArrowException, UnicodeError):  # a float that is not NaN, or a lone surrogate
        return None
