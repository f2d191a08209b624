"""Parquet to Parquet: the kept column chunks as they are, under a new footer.

That keeps every type, encoding and compression. Only a column that the files do not all store in
one way, or at all, as a partition's key, is encoded, and its chunks are then copied like the rest.
"""

import base64
import copy
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.progress import report
from colsieve.sources.files.parquet import footer
from colsieve.sources.files.parquet.assembler import Assembler
from colsieve.sources.files.parquet.reader import ParquetPart
from colsieve.sources.files.widening import leaf_types, writable
from colsieve.wording import quoted

_ARROW_KEY = b"ARROW:schema"
_MOST_GROUP_ROWS = 2**26  # that PyArrow will write


def copied_columns(table: Any, columns: Integers) -> Iterator[bytes] | None:
    """A file of these columns, or None if the table has no chunks that can be copied."""
    parts = getattr(table, "parts", [None])
    if not all(isinstance(part, ParquetPart) for part in parts):
        return None
    if any(footer.UNDERSTATES_CHUNKS.match(part.metadata.created_by) for part in parts):
        return None
    copier = _Copier(table, columns)
    if copier.encoded and any(g.num_rows > _MOST_GROUP_ROWS for p in parts for g in p.groups):
        return None
    return copier.contents()


class _Copier:
    def __init__(self, table: Any, columns: Integers) -> None:
        self._table, self._schema = table, table.output_schema(columns)
        self._columns: list[int] = columns.tolist()
        self._parts: list[ParquetPart] = table.parts
        self._first = self._parts[0]
        # For each file, how it stores each column that it has.
        self._stored = [
            {column: part.columns[place] for column, place in places.items()}
            for part, places in zip(self._parts, table.places, strict=True)
        ]
        self.encoded = {column for column in self._columns if not self._is_stored_alike(column)}

    def contents(self) -> Iterator[bytes]:
        assembler, outline, row = Assembler(), self._new_outline(), 0
        yield footer.MAGIC
        for number, part in enumerate(self._parts):
            with part.source.reading(), part.source.as_file() as file:
                groups = footer.read_footer(file).row_groups
                if not pq.read_metadata(file).equals(part.metadata):
                    raise ColsieveError("it has changed since it was opened. Try again")
                for group in filter(lambda group: group.num_rows, groups):
                    yield from assembler.row_group(group, self._narrow(group, number, file, row))
                    row += group.num_rows
                    report("Writing", row / self._table.rows)
        yield from assembler.finish(outline, self._new_keys())

    def _type(self, number: int, column: int) -> pa.DataType:
        return self._parts[number].schema.field(self._table.places[number][column]).type

    def _is_stored_alike(self, column: int) -> bool:
        """Whether one schema describes every file's chunks of this column."""
        stored = [each[column].elements for each in self._stored if column in each]
        if len(stored) < len(self._parts) or any(each != stored[0] for each in stored):
            return False
        # Arrow's types count too: Parquet's own do not tell seconds of duration from days.
        first, *others = (self._type(number, column) for number in range(len(self._parts)))
        return all(kind == first or [*leaf_types(kind)] == [*leaf_types(first)] for kind in others)

    def _narrow(self, group: Any, number: int, file: Any, row: int) -> list[Any]:
        """Leaves in a file's row group only the kept chunks, and returns the file that has each."""
        chunks, group.columns = group.columns, []
        files: list[Any] = []
        moved: dict[int, int] = {}  # from a leaf's old number to its new one
        # Readers trust statistics by the writer and the sort orders, which are the first file's.
        same_writer = self._parts[number].outline.created_by == self._first.outline.created_by
        for column in self._columns:
            if column in self.encoded:
                [cells] = self._table.cells([column], row, row + group.num_rows)
                origin = self._encode(number, column, self._table.as_declared(column, cells))
                group.columns += footer.read_footer(origin).row_groups[0].columns
                files += [origin] * (len(group.columns) - len(files))
                continue
            stored = self._stored[number][column]
            for leaf in stored.leaves:
                chunk, moved[leaf] = chunks[leaf], len(files)
                if not same_writer or stored.orders != self._stored[0][column].orders:
                    chunk.meta_data.statistics = None
                    chunk.column_index_offset = chunk.column_index_length = None
                group.columns.append(chunk)
                files.append(file)
        # Rows are sorted by a later key only among ties of the earlier ones.
        keys = list(takewhile(lambda key: key.column_idx in moved, group.sorting_columns or []))
        for key in keys:
            key.column_idx = moved[key.column_idx]
        group.sorting_columns = keys or None
        return files

    def _encode(self, number: int, column: int, cells: Any) -> pa.BufferReader:
        """A Parquet file of one column in one row group, compressed as file `number` has it."""
        part, has_dictionary = self._parts[number], True
        if part.groups and (stored := self._stored[number].get(column)):
            has_dictionary = part.groups[0].column(stored.leaves[0]).has_dictionary_page
        everywhere = (each[column] for each in self._stored if column in each)
        sink = pa.BufferOutputStream()
        pq.write_table(
            writable(pa.table([cells], pa.schema([self._table.schema.field(column)]))),
            sink,
            row_group_size=_MOST_GROUP_ROWS,
            compression=part.codec or "snappy",
            use_dictionary=has_dictionary,
            use_deprecated_int96_timestamps=any(each.int96_leaves for each in everywhere),
            store_schema=False,
        )
        return pa.BufferReader(sink.getvalue())

    def _new_outline(self) -> Any:
        outline, root = copy.copy(self._first.outline), copy.copy(self._first.outline.schema[0])
        root.num_children = len(self._columns)
        outline.schema, outline.column_orders = [root], []
        for column, field in zip(self._columns, self._schema, strict=True):
            stored = self._describe(column) if column in self.encoded else self._stored[0][column]
            if any(each.logical_type and not vars(each.logical_type) for each in stored.elements):
                raise ColsieveError(
                    f"column {quoted(field.name)} has a Parquet type that is newer than this "
                    "colsieve. Upgrade it"
                )
            outline.schema += stored.elements
            outline.column_orders += stored.orders
        if not self._first.outline.column_orders:
            outline.column_orders = None
        return outline

    def _new_keys(self) -> dict[bytes, bytes]:
        if len(self._parts) == 1 and self._schema.names == self._first.schema.names:
            return dict(self._first.keys)
        keys = dict(self._schema.metadata or {})
        if any(_ARROW_KEY in part.keys for part in self._parts):
            keys[_ARROW_KEY] = base64.b64encode(self._arrow_schema().serialize())
        return keys

    def _describe(self, column: int) -> footer.Column:
        """As it is encoded, with what Arrow has no type for, such as that a time is in UTC."""
        kind = self._table.schema.field(column).type
        [found] = footer.columns_of(footer.read_footer(self._encode(0, column, pa.nulls(0, kind))))
        for number, stored in enumerate(self._stored):
            if column in stored and self._type(number, column) == kind:
                (old, *nested), new = stored[column].elements, found.elements[0]
                same_width = (old.type_length or 0) == (new.type_length or 0)
                if not nested and old.type == new.type and same_width:
                    new.converted_type, new.logical_type = old.converted_type, old.logical_type
                break
        return found

    def _arrow_schema(self) -> pa.Schema:
        """With the writer's own fields where they hold, since PyArrow reads some as others."""
        first, fields = self._first, list(self._schema)
        if _ARROW_KEY in first.keys:
            written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(first.keys[_ARROW_KEY])))
            by_name = {field.name: field for field in written}
            for place, field in enumerate(fields):
                is_copied = self._columns[place] not in self.encoded
                if is_copied and field.equals(first.schema.field(field.name), check_metadata=True):
                    fields[place] = by_name.get(field.name, field)
        return pa.schema(fields, self._schema.metadata)
