"""What a Parquet file proves about its columns, with no row decoded.

A footer's bounds leave out NaN, and those of text may be cut short or cover labels that no row
has. So bounds never prove floats constant, and prove nothing of text. A dictionary page does both.
"""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.memory.text import is_text
from colsieve.sources.files.parquet import footer
from colsieve.sources.files.proofs import Proofs, Summary

# Writers whose bounds of numbers are values that the chunk holds. The format does not demand it.
_EXACT_WRITERS = re.compile(
    r"parquet-cpp-arrow version \d\d|Polars \(|DuckDB version v[1-9]|parquet-mr version 1\.\d\d"
)
_DICTIONARY_ENCODINGS = (2, 8)
_HEADER_BYTES = 64  # more than a dictionary page's header takes
_SAMPLE_BYTES = 64
_COMPARED_BYTES = 2**18  # which stay in the cache
# Bounds that may be no value: older Arrow gave the largest float as the least of some infinities,
# and the least 64-bit time is missing to NumPy and pandas.
_DOUBTFUL = {float(np.finfo(np.float32).max), sys.float_info.max, 2**63}


class ChunkProofs(Proofs):
    def __init__(self, part: Any, place_of: Callable[[int], int | None]) -> None:
        self._part, self._place_of = part, place_of
        self._is_trusted = bool(_EXACT_WRITERS.match(part.metadata.created_by))

    @contextmanager
    def opened(self) -> Iterator[None]:
        with self._part.source.reading(), self._part.source.as_file() as self._file:
            yield

    def summaries(self, column: int) -> Iterator[Summary]:
        kind, chunks = self._described(column)
        if kind is None:
            yield Summary()
        for chunk in chunks:
            statistics = chunk.statistics
            if statistics is None or not statistics.has_null_count:
                yield Summary()
            elif statistics.null_count == chunk.num_values:
                yield Summary(missing=chunk.num_values, is_empty=True)
            elif is_text(kind):
                yield Summary(statistics.null_count, lone_value=self._lone_entry(chunk))
            else:
                yield self._of_numbers(chunk, statistics, kind)

    def present(self, column: int) -> int | None:
        kind, chunks = self._described(column)
        if kind is None or pa.types.is_floating(kind):  # whose NaN no footer counts
            return None
        present = 0
        for chunk in chunks:
            statistics = chunk.statistics
            if statistics is None or not statistics.has_null_count:
                return None
            values = chunk.num_values - statistics.null_count
            are_times = values and pa.types.is_temporal(kind)  # of which the least is missing
            if are_times and not self._of_numbers(chunk, statistics, kind).bounds:
                return None
            present += values
        return present

    def sample(self, column: int) -> Hashable:
        place = self._place_of(column)
        if place is None or len(self._part.columns[place].elements) > 1:
            return column
        start, length = _extent(next(self._chunks(place)))
        middle = footer.read_range(self._file, start + length // 2, min(_SAMPLE_BYTES, length // 2))
        return length, middle

    def are_identical(self, column: int, other_column: int) -> bool:
        place, other = self._place_of(column), self._place_of(other_column)
        if (
            place is None
            or other is None
            or footer.UNDERSTATES_CHUNKS.match(self._part.metadata.created_by)
        ):
            return False
        ours, theirs = (self._part.columns[each].elements for each in (place, other))
        if len(ours) > 1 or {**vars(ours[0]), "name": ""} != {**vars(theirs[0]), "name": ""}:
            return False
        field, other_field = map(self._part.schema.field, (place, other))
        return bool(field.with_name("").equals(other_field.with_name(""), True)) and all(
            map(self._have_same_bytes, self._chunks(place), self._chunks(other))
        )

    def _described(self, column: int) -> tuple[pa.DataType | None, Iterable[Any]]:
        """The type of a column's values and its chunks, if the footer can speak for those."""
        if (place := self._place_of(column)) is None or not self._is_trusted:
            return None, ()
        kind = self._part.schema.field(place).type
        if pa.types.is_dictionary(kind) and is_text(kind.value_type):
            kind = kind.value_type
        return (kind, self._chunks(place)) if is_text(kind) or _has_bounds(kind) else (None, ())

    def _chunks(self, place: int) -> Iterator[Any]:
        leaf = self._part.columns[place].leaves.start
        return (group.column(leaf) for group in self._part.groups if group.num_rows)

    def _of_numbers(self, chunk: Any, statistics: Any, kind: pa.DataType) -> Summary:
        if not statistics.has_min_max or chunk.physical_type == "INT96":
            return Summary()
        is_time = pa.types.is_temporal(kind)
        low = statistics.min_raw if is_time else statistics.min
        high = statistics.max_raw if is_time else statistics.max
        if not low <= high or abs(low) in _DOUBTFUL or abs(high) in _DOUBTFUL:
            return Summary()
        if pa.types.is_floating(kind) and (low < high or not self._lone_entry(chunk)):
            return Summary(bounds=(low, high))
        return Summary(statistics.null_count, (low, high), low if low == high else None)

    def _lone_entry(self, chunk: Any) -> Hashable | None:
        """A chunk's dictionary, if it has one entry and every data page refers to it."""
        start, length = _extent(chunk)
        if not chunk.has_dictionary_page:
            return None
        head = footer.read_range(self._file, start, min(length, _HEADER_BYTES))
        dictionary = footer.decode(footer.PageHeader, head).dictionary
        if not dictionary or dictionary.num_values != 1:
            return None
        (_, entry), *pages = footer.pages_of(footer.read_range(self._file, start, length))
        kinds = (header.data or header.data_v2 for header, _ in pages)
        if pages and all(kind and kind.encoding in _DICTIONARY_ENCODINGS for kind in kinds):
            return chunk.compression, entry
        return None

    def _have_same_bytes(self, chunk: Any, other: Any) -> bool:
        (start, length), (other_start, other_length) = _extent(chunk), _extent(other)
        if length != other_length or chunk.compression != other.compression:
            return False
        for done in range(0, length, _COMPARED_BYTES):
            size = min(_COMPARED_BYTES, length - done)
            ours = footer.read_range(self._file, start + done, size)
            if ours != footer.read_range(self._file, other_start + done, size):
                return False
        return True


def _extent(chunk: Any) -> tuple[int, int]:
    return footer.first_page(chunk), chunk.total_compressed_size


def _has_bounds(kind: pa.DataType) -> bool:
    """Not wide unsigned integers, which some writers have ordered as signed."""
    if pa.types.is_interval(kind) or kind in (pa.float16(), pa.uint32(), pa.uint64()):
        return False
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_temporal)
    return any(test(kind) for test in tests)
