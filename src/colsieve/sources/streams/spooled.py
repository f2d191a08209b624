"""Sources that can be read only once, or not twice in the same order, so are kept as they pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import pyarrow as pa

from colsieve.sources.streams.base import StreamedTable
from colsieve.sources.streams.sequential import RowGroup, batch_rows, grouped
from colsieve.sources.streams.spill import Spill, byte_size
from colsieve.tuning import tuning


def spooled(source: Callable[[], Iterable[pa.RecordBatch]]) -> Iterator[RowGroup]:
    """Pieces that can be read again. The source is not called until the first is asked for."""
    spill = Spill()

    def read(piece: int, columns: list[int], _: int) -> Iterator[list[pa.Array]]:
        yield [spill[piece, column] for column in columns]

    for piece, batch in enumerate(even_batches(source())):
        for column, array in enumerate(batch.columns):
            spill[piece, column] = array
        yield RowGroup(len(batch), partial(read, piece))


def cut_batch(batch: pa.RecordBatch) -> list[pa.RecordBatch]:
    """Not if it has string views, as each slice would be stored with the text of all the others."""
    has_views = any("_view" in str(kind) for kind in batch.schema.types)
    step = 1 + len(batch) if has_views else batch_rows(batch.num_columns)
    return [batch.slice(start, step) for start in range(0, len(batch), step)]


def even_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Cut large batches, and join small ones, each of which would cost as much as a large one."""

    def fullness(batch: pa.RecordBatch) -> float:
        by_rows = 2 * len(batch) / batch_rows(batch.num_columns)
        return max(by_rows, byte_size(batch) / (8 * tuning.batch_cells))

    for group in grouped(chain.from_iterable(map(cut_batch, batches)), fullness, 1):
        # Categories stay apart, as their labels might not fit one index type between them.
        if len(group) == 1 or any(map(pa.types.is_dictionary, group[0].schema.types)):
            yield from group
        else:
            yield from pa.Table.from_batches(group).combine_chunks().to_batches()


class SpilledColumns(StreamedTable):
    """A table that is written to disk one whole column at a time."""

    piece_rows: Sequence[int] = ()

    def __init__(self, rows: int, columns: Iterable[pa.Array]) -> None:
        self._spill, step, types = Spill(on_disk=True), tuning.spilled_rank_rows, []
        for column, array in enumerate(columns):
            types.append(array.type)
            for piece, start in enumerate(range(0, rows, step)):
                self._spill[piece, column] = array.slice(start, step)
        self.names, self.schema = range(len(types)), pa.schema([("", kind) for kind in types])
        self.piece_rows = [min(step, rows - start) for start in range(0, rows, step)]

    def fetch(self, piece: int, columns: list[int], start: int, stop: int) -> list[pa.Array]:
        return [self._spill[piece, column].slice(start, stop - start) for column in columns]
