"""Tables that are not in memory: runs of rows, each of which yields just the columns asked for."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Integers, Mask
from colsieve.memory.block import Block, Need
from colsieve.memory.kinds import arrow_kind
from colsieve.memory.text import CODED
from colsieve.progress import report
from colsieve.sources.frames.arrow import ArrowTable, unregistered_extensions
from colsieve.sources.schema_metadata import select_fields
from colsieve.sources.table import LocalTable
from colsieve.threads import Threads


class StreamedTable(LocalTable):
    streamed = True
    schema: pa.Schema = pa.schema([])

    @property
    @abstractmethod
    def piece_rows(self) -> Sequence[int]:
        """How many rows each piece has."""

    @abstractmethod
    def fetch(self, piece: int, columns: list[int], start: int, stop: int) -> list[pa.Array]:
        """These columns from row `start` of a piece: at least one row, and none from `stop` on.

        An array may have another type than its column, as when text is `CODED`.
        """

    def as_declared(self, column: int, array: pa.Array) -> pa.Array:
        """What was fetched, in its column's type."""
        is_coded = array.type == CODED and (kind := self.schema.field(column).type) != CODED
        return array.dictionary_decode().cast(kind) if is_coded else array

    @cached_property
    def _starts(self) -> Integers:
        return np.cumsum([0, *self.piece_rows])

    @property
    def rows(self) -> int:  # type: ignore[override]
        return int(self._starts[-1])

    @cached_property
    def _kinds(self) -> Array:
        types = dict(enumerate(self.schema.types)) | self._extensions
        return np.array([arrow_kind(kind) for kind in types.values()], np.int8)

    @cached_property
    def _extensions(self) -> dict[int, pa.DataType]:
        return unregistered_extensions(self.schema)

    def kinds(self, columns: Integers) -> Array:
        return np.asarray(self._kinds[columns])

    def type_names(self) -> list[str]:
        return [str(kind) for kind in self.schema.types]

    def in_place(self, columns: Integers) -> Mask:
        return np.zeros(len(columns), np.bool_)

    def affordable_rows(self, columns: Integers, start: int) -> int:
        """The rest of a piece, so that none are copied to join them."""
        return self._piece_at(start)[2] - start

    def read(self, columns: Integers, start: int, stop: int, need: Need, threads: Threads) -> Block:
        names = [str(self.names[column]) for column in columns.tolist()]
        arrays = self.cells(columns.tolist(), start, stop)
        for place, column in enumerate(columns.tolist() if self._extensions else ()):
            if kind := self._extensions.get(column):
                arrays[place] = kind.wrap_array(self.as_declared(column, arrays[place]))
        window = ArrowTable(pa.Table.from_arrays(arrays, names))
        report("Judging columns", stop / self.rows)
        return window.read(np.arange(len(columns)), 0, stop - start, need, threads)

    def cells(self, columns: list[int], start: int, stop: int) -> list[pa.Array]:
        runs = list(self._runs(columns, start, stop))
        return [self.join(column, arrays) for column, *arrays in zip(columns, *runs, strict=True)]

    def join(self, column: int, arrays: list[pa.Array]) -> pa.Array | pa.ChunkedArray:
        """One column's consecutive runs as one."""
        if len(arrays) == 1:
            return arrays[0]
        if any(array.type != arrays[0].type for array in arrays):
            arrays = [self.as_declared(column, array) for array in arrays]
        joined = pa.chunked_array(arrays)
        if joined.type == CODED and not any(array.dictionary.null_count for array in arrays):
            return pa.concat_arrays(arrays)
        return joined.combine_chunks() if pa.types.is_primitive(joined.type) else joined

    def output_schema(self, columns: Integers) -> pa.Schema:
        return select_fields(self.schema, columns.tolist())

    def batches(self, columns: Integers) -> Iterator[pa.RecordBatch]:
        """Every row of these columns, in the `output_schema`."""
        schema, done = self.output_schema(columns), 0
        for arrays in self._runs(columns.tolist(), 0, self.rows) if len(columns) else ():
            typed = list(map(self.as_declared, columns.tolist(), arrays))
            yield pa.RecordBatch.from_arrays(typed, schema=schema)
            done += len(arrays[0])
            report("Writing", done / self.rows)

    def select(self, columns: Integers) -> Any:
        return pa.Table.from_batches(self.batches(columns), self.output_schema(columns))

    def _piece_at(self, row: int) -> tuple[int, int, int]:
        piece = int(np.searchsorted(self._starts, row, "right")) - 1
        return piece, int(self._starts[piece]), int(self._starts[piece + 1])

    def spans(self, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Each piece that holds some of these rows, with where they start and stop in it."""
        while start < stop:
            piece, first, end = self._piece_at(start)
            yield piece, start - first, min(stop, end) - first
            start = end

    def _runs(self, columns: list[int], start: int, stop: int) -> Iterator[list[pa.Array]]:
        for piece, first, last in self.spans(start, stop):
            while first < last:
                yield (arrays := self.fetch(piece, columns, first, last))
                first += len(arrays[0])
