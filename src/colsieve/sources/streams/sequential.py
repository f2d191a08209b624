"""Tables whose pieces can only be read from their start, such as Parquet's row groups."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import pyarrow as pa

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.sources.frames.arrow import pandas_index
from colsieve.sources.streams.base import StreamedTable
from colsieve.sources.streams.spill import byte_size
from colsieve.sources.table import COPY_BUDGET
from colsieve.tuning import tuning

Item = TypeVar("Item")
_PIECES_AT_ONCE = 16  # whose rows are taken to be as large as those of the first


class RowGroup(NamedTuple):
    rows: int
    # Given columns and a hint at the rows in a batch, yields one list of arrays for each batch.
    open: Callable[[list[int], int], Iterator[list[pa.Array]]]


@dataclass
class _Cursor:
    piece: int
    columns: list[int]
    batches: Iterator[list[pa.Array]]
    arrays: dict[int, pa.Array]  # of the current batch, which has rows `start` to `stop`
    start: int = 0
    stop: int = 0


class SequentialTable(StreamedTable):
    def __init__(self, schema: pa.Schema, pieces: Iterable[RowGroup]) -> None:
        self.schema, self.names, self.row_labels = schema, schema.names, pandas_index(schema)
        self._unlisted = pieces  # listing them may run a query, so it waits until rows are needed
        # The first batch is kept too, since each rule settles most columns within it.
        self._cursor = self._head = _Cursor(-1, [], iter(()), {})

    @cached_property
    def pieces(self) -> list[RowGroup]:
        return list(self._unlisted)

    @property
    def piece_rows(self) -> list[int]:
        return [piece.rows for piece in self.pieces]

    def affordable_rows(self, columns: Integers, start: int) -> int:
        """A batch, or else several small pieces, since each would cost as much as a large one."""
        piece, first, end = self._piece_at(start)
        cursor = self._seek(piece, columns.tolist(), start - first)
        in_batch = first + cursor.stop - start
        if 2 * (end - first) >= tuning.row_group_rows:
            return in_batch
        size = sum(byte_size(cursor.arrays[column]) for column in columns.tolist())
        by_size = COPY_BUDGET * (cursor.stop - cursor.start) // (1 + size)
        return max(in_batch, min(by_size, _PIECES_AT_ONCE * (end - first), self.rows - start))

    def fetch(self, piece: int, columns: list[int], start: int, stop: int) -> list[pa.Array]:
        cursor = self._seek(piece, columns, start)
        offset, length = start - cursor.start, min(stop, cursor.stop) - start
        return [cursor.arrays[column].slice(offset, length) for column in columns]

    def _seek(self, piece: int, columns: list[int], start: int) -> _Cursor:
        if start < self._head.stop and _serves(self._head, piece, columns, start):
            return self._head
        cursor = self._cursor
        if not _serves(cursor, piece, columns, start):
            batches = self.pieces[piece].open(columns, batch_rows(2 * len(columns)))
            cursor = self._cursor = _Cursor(piece, columns, batches, {})
        while cursor.stop <= start:
            if not (arrays := next(cursor.batches, [])):
                raise ColsieveError(
                    "The table has fewer rows than it had when it was opened. Wait until nothing "
                    "is writing to it, and try again."
                )
            cursor.arrays = dict(zip(cursor.columns, arrays, strict=True))
            cursor.start, cursor.stop = cursor.stop, cursor.stop + len(arrays[0])
        if piece == cursor.start == 0 and len(columns) > len(self._head.columns):
            self._head = replace(cursor)
        return cursor


def batch_rows(width: int) -> int:
    return max(256, tuning.batch_cells // max(1, width))


def grouped(
    items: Iterable[Item], size: Callable[[Item], float], enough: float
) -> Iterator[list[Item]]:
    """Runs of items, each ending once their sizes add up to `enough`."""
    group, total = [], 0.0
    for item in items:
        group.append(item)
        total += size(item)
        if total >= enough:
            yield group
            group, total = [], 0.0
    if group:
        yield group


def _serves(cursor: _Cursor, piece: int, columns: list[int], start: int) -> bool:
    """Whether to read on with this cursor.

    One that decodes twice the columns still wanted is replaced, though the new one must decode
    the piece's earlier rows again.
    """
    if cursor.piece != piece or start < cursor.start or not set(cursor.columns) >= set(columns):
        return False
    return start < cursor.stop or 2 * len(columns) > len(cursor.columns)
