"""Reads a Parquet file by row groups, and only the columns that are asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from colsieve.errors import ColsieveError
from colsieve.memory.text import is_text
from colsieve.sources.files.columnar import Part
from colsieve.sources.files.inputs import Input
from colsieve.sources.files.limits import check_width
from colsieve.sources.files.parquet import footer
from colsieve.sources.files.parquet.proofs import ChunkProofs
from colsieve.sources.files.parquet.times import (
    has_early_dates,
    int96_unit,
    spark_calendar,
    with_intervals,
)
from colsieve.sources.streams.sequential import RowGroup, grouped
from colsieve.sources.streams.spill import decoded_size
from colsieve.tuning import tuning
from colsieve.wording import quoted

_BATCH_BYTES = 2**25
_MOST_LABEL_BYTES = 2**15  # compressed, in a dictionary that is worth copying to each batch
_GROWTH = 32  # of the rows from one batch to the next
_CODECS = {"uncompressed": "none", "lz4_raw": "lz4", "unknown": None}  # that writers call otherwise


def parquet_part(source: Input) -> Part:
    try:
        return ParquetPart(source)
    except UnicodeDecodeError:  # in a name
        raise footer.damaged() from None


class ParquetPart(Part):
    def __init__(self, source: Input) -> None:
        self.source, self.facts = source, ["Parquet"]
        with source.as_file() as file:
            outline = footer.read_footer(file, footer.Outline)
            self.outline, self.columns = _shared(footer.encode(outline))
            check_width(len(self.columns))
            self.metadata = pq.read_metadata(file)
        self.keys: dict[bytes, bytes] = self.metadata.metadata or {}
        self.calendar = spark_calendar(self.keys)
        leaves = [leaf for column in self.columns for leaf in column.int96_leaves]
        self._unit = int96_unit(self.metadata, leaves, self._open) if leaves else "us"
        with self._open(self._unit) as file:
            self.schema = file.schema_arrow
        refuse_repeated_names(self.schema.names)
        for place, column in enumerate(self.columns):
            if any(column.intervals):
                field = self.schema.field(place)
                kind = with_intervals(pa.array([], field.type), iter(column.intervals)).type
                self.schema = self.schema.set(place, field.with_type(kind))
        self.groups = list(map(self.metadata.row_group, range(self.metadata.num_row_groups)))
        if self.groups and self.columns:
            name = self.groups[0].column(0).compression.lower()
            self.codec = _CODECS.get(name, name)
        # Small row groups are read together, since each would cost as much as a large one.
        rows = [group.num_rows for group in self.groups]
        runs = grouped(range(len(rows)), rows.__getitem__, tuning.row_group_rows // 2)
        self.pieces = [
            RowGroup(sum(rows[n] for n in run), partial(self._read, run)) for run in runs
        ]

    def proofs(self, place_of: Callable[[int], int | None]) -> ChunkProofs:
        return ChunkProofs(self, place_of)

    def refuse_early_dates(self, places: Iterable[int], is_mixed: bool = False) -> None:
        dates, int96 = (is_mixed or is_julian for is_julian in self.calendar)
        for place in places if dates or int96 else ():
            column = self.columns[place]
            leaves = column.date_leaves * dates + column.int96_leaves * int96
            with self.source.reading(), self._open(self._unit) as file:
                if has_early_dates(file, leaves):
                    raise ColsieveError(
                        f"column {quoted(self.schema.field(place).name)} has dates before "
                        "1582-10-15 or times before 1900, which Spark's legacy calendar counts "
                        "differently. Save the table again with Spark's rebase modes for writing "
                        "set to CORRECTED"
                    )

    def _open(self, int96_unit: str, coded: Sequence[int] = ()) -> pq.ParquetFile:
        return pq.ParquetFile(
            self.source.as_file(),
            metadata=self.metadata,
            read_dictionary=coded,
            coerce_int96_timestamp_unit=int96_unit,
            # Buffered, so that the first rows of a column can be read without fetching it all.
            pre_buffer=False,
            buffer_size=2**16,
        )

    def _read(self, groups: list[int], columns: list[int], rows: int) -> Iterator[list[pa.Array]]:
        fields = list(map(self.schema.field, columns))
        flags = (self.columns[column].intervals for column in columns)
        intervals = {place: each for place, each in enumerate(flags) if any(each)}
        stored = [self.groups[number] for number in groups]
        row_bytes = max(group.total_byte_size // (1 + 2 * group.num_rows) for group in stored)
        rows = min(rows, 1 + _BATCH_BYTES // (1 + row_bytes))
        # Batches start small where most columns will be settled in the first rows, and where the
        # footer cannot say how large a row is: once encoded, a long text that repeats is nothing.
        is_gradual = groups[0] == 0 or not all(_has_one_width(field.type) for field in fields)
        first_rows = min(rows, tuning.first_rows) if is_gradual else rows
        # Text is left as codes, but not across row groups, whose labels differ.
        text = (
            column for column, field in zip(columns, fields, strict=True) if is_text(field.type)
        )
        leaves = [self.columns[column].leaves.start for column in text if len(stored) == 1]
        coded = [leaf for leaf in leaves if _has_few_labels(stored[0].column(leaf))]
        with self._open(self._unit, coded) as file:
            for batch in file.iter_batches(first_rows, groups, [field.name for field in fields]):
                affordable = 1 + _BATCH_BYTES * len(batch) // (1 + decoded_size(batch))
                file.reader.set_batch_size(min(rows, affordable, _GROWTH * len(batch)))
                arrays = [batch[field.name] for field in fields]
                for place, each in intervals.items():
                    arrays[place] = with_intervals(arrays[place], iter(each))
                yield arrays


@lru_cache(maxsize=1)
def _shared(encoded: bytes) -> tuple[Any, list[footer.Column]]:
    """One copy of an outline for all the files that have it, as there may be thousands."""
    outline = footer.decode(footer.Outline, encoded)
    return outline, list(footer.columns_of(outline))


def _has_few_labels(chunk: Any) -> bool:
    size = chunk.data_page_offset - footer.first_page(chunk)
    return bool(chunk.has_dictionary_page and 0 < size <= _MOST_LABEL_BYTES)


def _has_one_width(kind: pa.DataType) -> bool:
    return bool(pa.types.is_primitive(kind) or pa.types.is_dictionary(kind))


def refuse_repeated_names(names: Sequence[str]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ColsieveError(
            f"several columns are called {quoted(repeated[0])}, which Parquet cannot tell apart. "
            "Rename them, or use CSV"
        )
