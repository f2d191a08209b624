"""Arrow tables and record batches."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Integers, mask_of
from colsieve.memory.arrow_export import exported_views
from colsieve.memory.encoding import encode_arrow, label_values
from colsieve.memory.kinds import arrow_kind
from colsieve.memory.layouts import ARROW_STORAGE, arrow_in_place, arrow_view
from colsieve.memory.text import is_text
from colsieve.sources.frames.dense import (
    Copied,
    DenseTable,
    EachInPlace,
    InPlace,
    Part,
    coded_part,
    has_few_labels,
)
from colsieve.sources.schema_metadata import select_fields

_EXTENSION = b"ARROW:extension:name"


class ArrowTable(DenseTable):
    def __init__(self, table: pa.Table | pa.RecordBatch) -> None:
        self._table = table
        self.names = table.schema.names
        self.rows = table.num_rows
        self.row_labels = pandas_index(table.schema)

    def parts(self) -> Iterator[Part]:
        table = self._table
        for column, kind in unregistered_extensions(table.schema).items():
            table = table.set_column(column, "", kind.wrap_array(table[column]))
        return arrow_parts(np.arange(len(self.names)), table)

    def type_names(self) -> list[str]:
        return [str(kind) for kind in self._table.schema.types]

    def select(self, columns: Integers) -> Any:
        chosen = self._table.select(columns.tolist())
        if not (chosen.schema.metadata and len(columns)):
            return chosen
        return chosen.replace_schema_metadata(
            select_fields(chosen.schema, range(len(columns))).metadata
        )


def unregistered_extensions(schema: pa.Schema) -> dict[int, pa.DataType]:
    """Types for the columns, such as pandas' periods, that Arrow shows as their bare storage."""
    found = {}
    for column, field in enumerate(schema if _EXTENSION in schema.serialize().to_pybytes() else ()):
        if name := (field.metadata or {}).get(_EXTENSION):
            settings = field.metadata.get(b"ARROW:extension:metadata", b"")
            found[column] = pa.opaque(field.type, settings.decode(errors="replace"), name.decode())
    return found


def pandas_index(schema: pa.Schema) -> list[str]:
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return [name for name in index if name in schema.names]


def arrow_parts(positions: Array, table: pa.Table | pa.RecordBatch) -> Iterator[Part]:
    """The parts for columns that stand at `positions` in some table."""
    storages = np.array([ARROW_STORAGE.get(kind.id, -1) for kind in table.schema.types], np.int64)
    one_by_one = np.arange(len(positions))
    plain = np.flatnonzero(storages >= 0)
    if len(plain):
        numbers = table if len(plain) == len(positions) else table.select(plain.tolist())
        if sources := exported_views(numbers, table.num_rows, storages[plain]):
            yield EachInPlace(positions[plain], sources)
            one_by_one = np.flatnonzero(storages < 0)
    for column in one_by_one.tolist():
        yield arrow_part(int(positions[column]), table.column(column))


def arrow_part(position: int, cells: pa.Array | pa.ChunkedArray) -> InPlace | Copied:
    if isinstance(cells, pa.ChunkedArray) and cells.num_chunks == 1:
        cells = cells.chunk(0)
    if isinstance(cells, pa.Array) and arrow_in_place(cells.type):
        return InPlace(position, arrow_view(cells))

    if isinstance(cells, pa.DictionaryArray) and has_few_labels(len(cells.dictionary), len(cells)):
        return dictionary_part(position, cells)

    def between(start: int, stop: int) -> pa.Array | pa.ChunkedArray:
        return cells.slice(start, stop - start)

    def missing(start: int, stop: int) -> Array:
        nulls = between(start, stop).is_null()
        return mask_of(nulls.combine_chunks() if isinstance(nulls, pa.ChunkedArray) else nulls)

    return Copied(
        position,
        lambda: arrow_kind(cells.type),
        lambda start, stop: encode_arrow(between(start, stop)),
        missing if is_text(cells.type) else None,
        _missing_count(cells),
        size=partial(_size, cells),
        text=between if is_text(cells.type) else None,
    )


def dictionary_part(position: int, cells: pa.DictionaryArray) -> Copied:
    return coded_part(
        position,
        lambda start, stop: arrow_view(cells.indices[start:stop]),
        cache(lambda: label_values(cells.dictionary)),
        _missing_count(cells),
    )


def _size(cells: pa.Array | pa.ChunkedArray, start: int, stop: int) -> int:
    if pa.types.is_string_view(cells.type) or pa.types.is_binary_view(cells.type):
        # Every slice of these claims all of the bytes, so the average must serve.
        return int(cells.get_total_buffer_size()) * (stop - start) // len(cells)
    return 0 if pa.types.is_dictionary(cells.type) else int(cells[start:stop].nbytes)


def _missing_count(cells: pa.Array | pa.ChunkedArray) -> Callable[[], int] | None:
    """For text, in which only a null is missing."""
    is_coded = isinstance(cells, pa.DictionaryArray) and not cells.dictionary.null_count
    is_plain = is_text(cells.dictionary.type if is_coded else cells.type)
    return (lambda: cells.null_count) if is_plain else None
