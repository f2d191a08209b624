"""Writes Parquet. Where there are no chunks to copy, it encodes a row group on each core."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from colsieve.arrays import Integers
from colsieve.memory.text import is_text
from colsieve.sources.files.base import FileTable
from colsieve.sources.files.parquet import footer
from colsieve.sources.files.parquet.assembler import Assembler
from colsieve.sources.files.parquet.copier import copied_columns
from colsieve.sources.files.parquet.reader import refuse_repeated_names
from colsieve.sources.files.widening import has_narrow_index, writable
from colsieve.sources.streams.sequential import grouped
from colsieve.sources.streams.spill import decoded_size
from colsieve.sources.streams.spooled import cut_batch
from colsieve.sources.table import RetypedError
from colsieve.threads import Threads
from colsieve.tuning import tuning

Batches = list[pa.RecordBatch]

_SAMPLE_ROWS, _MANY_COLUMNS = 8192, 10_000
_BATCH_ROWS = 8192  # more than Arrow's default, as it finds each batch's bounds from its labels
_MOST_DISTINCT = 0.75  # of the sample; past it, a dictionary costs more than it saves
_MOST_THREADS = 6  # each of which holds a row group and its encoding
_LEVELS = {"zstd": 3}  # its own default; Arrow's is lower


def write_parquet(table: FileTable, columns: Integers, path: Path) -> None:
    while True:  # twice if a text file's later rows change a type, after which all are settled
        with suppress(RetypedError), path.open("wb") as out:
            out.writelines(copied_columns(table, columns) or _encoded_columns(table, columns))
            return


def _encoded_columns(table: FileTable, columns: Integers) -> Iterator[bytes]:
    (schema, batches), assembler = table.quick_batches(columns), Assembler()
    refuse_repeated_names(schema.names)
    empty = _encode(schema, "none", [], [])
    metadata = pq.read_metadata(empty)
    groups = _row_groups(schema, batches)
    first = next(groups, [])
    sample = writable(_as_table(schema, first).slice(0, _SAMPLE_ROWS))
    varied = {name for name in schema.names if _is_mostly_distinct(sample[name])}
    repetitive = [leaf.path for leaf in metadata.schema if leaf.path not in varied]
    encode = partial(_encode, schema, table.codec or "zstd", repetitive)
    yield footer.MAGIC
    for file in Threads(None).in_order(encode, filter(None, chain([first], groups)), _MOST_THREADS):
        for group in footer.read_footer(file).row_groups:
            yield from assembler.row_group(group, [file] * len(group.columns))
    yield from assembler.finish(footer.read_footer(empty, footer.Outline), metadata.metadata)


def _row_groups(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[Batches]:
    # A row group has one set of labels for a column, which a narrow index must be able to number.
    narrow = [field.name for field in schema if has_narrow_index(field.type)]
    # Each column of a row group has a fixed cost, so those of a very wide table are larger.
    size = 8 * tuning.batch_cells * min(1 + len(schema) // _MANY_COLUMNS, 3)
    cut = chain.from_iterable(map(cut_batch, batches))
    for _, run in groupby(cut, lambda batch: [batch[name].dictionary for name in narrow]):
        yield from grouped(run, decoded_size, size)


def _encode(schema: pa.Schema, codec: str, leaves: list[str], batches: Batches) -> pa.BufferReader:
    """A whole Parquet file, in memory, in which these leaves have dictionaries."""
    table, sink = _as_table(schema, batches), pa.BufferOutputStream()
    if table.schema != schema:  # as some text came as codes
        table = pa.Table.from_arrays([*map(_as_written, table.columns, schema.types)], schema.names)
    pq.write_table(
        writable(table),
        sink,
        compression=codec,
        compression_level=_LEVELS.get(codec),
        use_dictionary=leaves,
        write_batch_size=_BATCH_ROWS,
    )
    return pa.BufferReader(sink.getvalue())


def _as_table(schema: pa.Schema, batches: Batches) -> pa.Table:
    return pa.Table.from_batches(batches, batches[0].schema if batches else schema)


def _as_written(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """Arrow writes codes as they are, if every batch has the same labels, however many."""
    if cells.type == kind:
        return cells
    labels = sum(len(chunk.dictionary) for chunk in cells.chunks)
    return cells.cast(kind) if labels > _MOST_DISTINCT * len(cells) else cells.unify_dictionaries()


def _is_mostly_distinct(cells: pa.ChunkedArray) -> bool:
    is_plain = is_text(cells.type) or pa.types.is_primitive(cells.type)
    if not is_plain or cells.type == pa.float16():  # which Arrow cannot count
        return False
    return bool(len(cells.unique()) > _MOST_DISTINCT * (len(cells) - cells.null_count))
