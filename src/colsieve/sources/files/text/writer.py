"""Writes delimited text. Cells from text keep their bytes, and others are quoted where need be."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import Integers, Mask, mask_of, text_array
from colsieve.errors import ColsieveError
from colsieve.sources.files.base import FileTable, TextStyle
from colsieve.sources.files.text.cells import RUNS_OF_SPACES, Cells
from colsieve.sources.files.text.quoting import bytes_and_bounds, hold_any, with_quotes
from colsieve.sources.files.text.runs import copied_runs
from colsieve.sources.streams.spill import byte_size
from colsieve.threads import Threads
from colsieve.tuning import tuning
from colsieve.wording import quoted


def write_text(table: FileTable, columns: Integers, stream: Any, style: TextStyle) -> None:
    for lines in table.copied_text(columns, style) or _typed_text(table, columns, style):
        stream.write(lines)


def encoded(lines: Iterator[Any], encoding: str) -> Iterator[bytes]:
    """UTF-8 in another encoding."""
    encoder = codecs.getincrementalencoder(encoding)()
    return (encoder.encode(str(some, "utf-8")) for some in lines)


def copied_lines(cells: Cells, positions: Integers, style: TextStyle) -> pa.Array:
    """A string for each row, of the cells at these positions."""
    if chr(cells.syntax.delimiter or ord(" ")) == style.delimiter and len(positions) > 1:
        return copied_runs(cells, positions, style.delimiter, style.newline)
    raw = cells.raw(positions)
    if cells.syntax.delimiter == RUNS_OF_SPACES:
        raw = pc.ascii_ltrim_whitespace(raw)
    needs_quotes = _need_quotes(raw, style, len(positions))
    if cells.has_quotes:
        needs_quotes &= ~mask_of(pc.starts_with(raw, '"'))
    return _joined(cells.split(with_quotes(raw, needs_quotes), len(positions)), style)


def bytes_of(lines: pa.Array) -> Any:
    return bytes_and_bounds(lines)[0].data if len(lines) else b""


def _typed_text(table: FileTable, columns: Integers, style: TextStyle) -> Iterator[Any]:
    names, runs = table.as_written(columns)

    def lines(arrays: Sequence[pa.Array]) -> Any:
        return bytes_of(_joined(list(map(cells, names, arrays)), style))

    def cells(name: str, column: pa.Array) -> pa.Array:
        text = _as_text(name, column)
        if pa.types.is_primitive(column.type) and len(names) > 1:
            return text
        text = text.fill_null(text_array([""])[0]) if len(names) == 1 else text
        is_empty = np.diff(bytes_and_bounds(text)[1]) == 0  # quoted, to tell it from a missing cell
        needs_quotes = _need_quotes(text, style, len(names)) | is_empty
        return with_quotes(text, needs_quotes & mask_of(text.is_valid()))

    header = text_array(names)
    header = with_quotes(header, _need_quotes(header, style, len(names)))
    yield bytes_of(_joined([header.slice(place, 1) for place in range(len(names))], style))
    yield from Threads(None).in_order(lines, in_short_runs(runs))


def in_short_runs(runs: Iterable[list[pa.Array]]) -> Iterator[list[pa.Array]]:
    """Of a few megabytes, since each thread that writes one holds several copies of it."""
    for arrays in runs:
        most = max(tuning.text_chunk_bytes // 2, 64 * tuning.text_bytes_per_column * len(arrays))
        step = 1 + len(arrays[0]) * most // (1 + sum(map(byte_size, arrays)))
        for start in range(0, len(arrays[0]), step):
            yield [one.slice(start, step) for one in arrays]


def _need_quotes(cells: pa.Array, style: TextStyle, width: int) -> Mask:
    """A row's only cell also does if it would read as blank, or as having some other delimiter."""
    marks = f'"\r\n{style.delimiter}'.encode()
    if width > 1:
        return hold_any(cells, marks)
    are_blank = pc.match_substring_regex(cells.view(pa.binary()), r"^\s*$")
    return hold_any(cells, marks + b",;|\t") | mask_of(are_blank)


def _joined(columns: list[pa.Array], style: TextStyle) -> pa.Array:
    delimiter, newline, nothing = text_array([style.delimiter, style.newline, ""])
    last = pc.binary_join_element_wise(columns[-1], nothing, newline, null_handling="replace")
    return pc.binary_join_element_wise(*columns[:-1], last, delimiter, null_handling="replace")


def _as_text(name: str, column: pa.Array) -> pa.Array:
    if (
        pa.types.is_date(column.type)
        or pa.types.is_time(column.type)
        or pa.types.is_timestamp(column.type)
    ):
        return _times_as_text(name, column)
    try:
        return column if pa.types.is_string(column.type) else column.cast(pa.string())
    except pa.ArrowException:
        raise ColsieveError(
            f"column {quoted(name)} holds {column.type}, which CSV cannot. Write Parquet instead"
        ) from None


def _times_as_text(name: str, times: pa.Array) -> pa.Array:
    kind = times.type
    is_zoned = pa.types.is_timestamp(kind) and kind.tz
    plain = times.cast(pa.timestamp(kind.unit)) if is_zoned else times
    text = plain.cast(pa.string())
    if pc.any(pc.starts_with(text, "<")).as_py():  # Arrow's "<value out of range>"
        raise ColsieveError(
            f"column {quoted(name)} holds a date or time too far out to write as text, such as an "
            "infinite one. Write Parquet instead"
        )
    if not is_zoned:
        return text
    # Arrow cuts the seconds off an offset, which zones had before standard time. Those go in UTC.
    is_exact = pc.equal(pc.second(pc.local_timestamp(times)), pc.second(plain))
    in_utc = pc.binary_join_element_wise(text, "Z", "")
    return pc.if_else(is_exact, times.cast(pa.string()), in_utc)
