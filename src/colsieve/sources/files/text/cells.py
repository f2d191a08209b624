"""Finds where each cell of some text ends, and takes cells out as Arrow strings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import Array, Integers, integer_array, text_array
from colsieve.jit import helper, kernel, per_cell
from colsieve.memory.bits import EVERY_BYTE, PADDING, SPAN, bytes_equal, list_bits, lowest_bit
from colsieve.memory.text import codes_between
from colsieve.memory.tiles import uncounted_bytes
from colsieve.sources.files.text.decoding import decode
from colsieve.sources.files.text.quoting import without_quotes

SPACE, TAB, LF, CR = b" \t\n\r"
NO_QUOTE = 256  # equals no byte
RUNS_OF_SPACES = 0  # as a delimiter


class Syntax(NamedTuple):
    delimiter: int
    quote: int
    width: int
    trailing: bool  # a row may end with a delimiter


class Fault(IntEnum):
    NONE = 0
    UNFINISHED = 1  # the bytes ended inside a row
    OPEN_QUOTE = 2  # or inside a quoted cell
    STRAY_QUOTE = 3
    UNEVEN_ROW = 4


class Outcome(NamedTuple):
    fault: int
    at: int  # where the next row starts, or where the faulty row or quoted cell does
    rows: int
    blank_rows: int
    fields: int  # of an uneven row
    has_quotes: bool


@dataclass(frozen=True)
class Cells:
    """A cell lies after `ends[row, position]` and before `ends[row, position + 1]`, in `data`."""

    data: Array
    ends: Array
    syntax: Syntax
    has_quotes: bool

    @property
    def rows(self) -> int:
        return len(self.ends)

    def first(self, rows: int) -> "Cells":
        return replace(self, ends=self.ends[:rows])

    def copy(self) -> "Cells":
        """That outlives the memory in which these were found."""
        size = self.ends[-1, -1] + 1 if self.rows else 0
        return Cells(self.data[:size].copy(), self.ends.copy(), self.syntax, self.has_quotes)

    def raw(self, positions: Integers) -> pa.Array:
        """These columns as they stand. All rows of one, then of the next."""
        # The text is seen as strings, of which every other one is the gap between two cells.
        in_order = np.argsort(positions)
        offsets = np.zeros(2 * self.rows * len(positions) + 1, np.int32)
        bounds = offsets[:-1].reshape(self.rows, len(positions), 2)
        bounds[:, :, 0] = self.ends[:, positions[in_order]] + 1
        bounds[:, :, 1] = self.ends[:, positions[in_order] + 1]
        offsets[-1] = offsets[-2:].max()
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.data)]
        strings = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
        wanted = 2 * np.add.outer(in_order.argsort(), len(positions) * np.arange(self.rows))
        return pc.take(strings, integer_array(wanted.reshape(-1)), boundscheck=False)

    def split(self, cells: pa.Array, columns: int) -> list[pa.Array]:
        return [cells.slice(column * self.rows, self.rows) for column in range(columns)]

    def text(self, positions: Integers) -> pa.Array:
        """What these columns say, without their quotes. All rows of one column, then the next."""
        return self.said(self.raw(positions))

    def text_at(self, rows: Integers, positions: Integers) -> pa.Array:
        """As `text`, for single cells."""
        ends = np.column_stack([self.ends[rows, positions], self.ends[rows, positions + 1]])
        in_order = np.argsort(ends[:, 0])
        text = replace(self, ends=ends[in_order]).text(np.zeros(1, np.int64))
        return text.take(integer_array(in_order.argsort()))

    def coded(self, position: int) -> tuple[Array, pa.Array] | None:
        """A code for each of a column's cells and their raw labels, if those are few."""
        return codes_between(self.data, self.ends[:, position : position + 2])

    def said(self, cells: pa.Array) -> pa.Array:
        """What some of these raw cells say."""
        if self.syntax.delimiter == RUNS_OF_SPACES:
            cells = pc.ascii_ltrim_whitespace(cells)
        return as_utf_8(without_quotes(cells) if self.has_quotes else cells)


def stacked(parts: Sequence[Cells]) -> Cells:
    """The rows of each in turn."""
    starts = accumulate((len(part.data) for part in parts), initial=0)
    ends = np.concatenate([part.ends + start for part, start in zip(parts, starts, strict=False)])
    data = np.concatenate([*(part.data for part in parts), np.zeros(PADDING, np.uint8)])
    return Cells(data, ends, parts[0].syntax, any(part.has_quotes for part in parts))


def as_utf_8(cells: pa.Array) -> pa.Array:
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        coded = cells.view(pa.binary()).dictionary_encode()
        labels = text_array([decode(label).text for label in coded.dictionary.to_pylist()])
        return labels.take(coded.indices)
    return cells


def find_cells(
    data: Array, start: int, limit: int, size: int, syntax: Syntax, keeps_blank: bool, ends: Array
) -> tuple[Cells, Outcome]:
    """The rows that begin from `start` and before `limit`. Every row's length is checked.

    A line end lies before `start`, and `PADDING` zeros after `size`. `ends` is working memory, with
    room for twice as many items as `data`.
    """
    outcome = Outcome(*_find_ends(data, start, limit, size, syntax, keeps_blank, ends))
    found = ends[: outcome.rows * (syntax.width + 1)].reshape(outcome.rows, syntax.width + 1)
    return Cells(data, found, syntax, outcome.has_quotes), outcome


@per_cell
def _is_blank(data: Any, ends: Array, first: int, used: int, quote: int) -> bool:
    """Whether a row's cells hold nothing but spaces, or an empty pair of quotes."""
    for cell in range(first, used - 1):
        start, stop = ends[cell] + 1, ends[cell + 1]
        if stop - start == 2 and data[start] == quote and used - first > 2:
            continue
        for place in range(start, stop):
            if data[place] != SPACE and data[place] != TAB:
                return False
    return True


@per_cell
def _quoted_bytes(quotes: int, inside: int) -> int:
    """Each opening quote and the bytes up to its closing one. `inside` is 1 if one is open."""
    for step in (1, 2, 4, 8, 16, 32):
        quotes ^= quotes << step
    return (quotes ^ -inside) & EVERY_BYTE


@helper
def _may_close(data: Any, after: int, size: int, syntax: Syntax) -> bool:
    """Whether a quote before `after` is doubled, or has only spaces up to its cell's end."""
    if data[after] == syntax.quote:
        return True
    if syntax.delimiter == RUNS_OF_SPACES:
        return after >= size or int(data[after]) in (SPACE, TAB, LF, CR)
    while data[after] == SPACE and syntax.delimiter != SPACE:
        after += 1
    return after >= size or int(data[after]) in (syntax.delimiter, LF, CR)


@kernel
def _find_ends(
    data: Array,
    start: int,
    limit: int,
    size: int,
    syntax: Syntax,
    keeps_blank: bool,
    ends: Array,
) -> tuple[int, int, int, int, int, bool]:
    delimiter, quote, width, trailing = syntax
    text = uncounted_bytes(data)
    rows = blank_rows = first = 0  # `first` is where the current row begins in `ends`
    ends[0], used = start - 1, 1
    # What each span of bytes needs to know of the last byte before it, as a mask's lowest bit.
    after_edge, after_closing, inside = 1, 0, 0
    stray = 0
    openings = opened_at = 0  # of the last span in which a quoted cell began
    for at in range(start, size if start < limit else start, SPAN):
        breaks = bytes_equal(data, at, LF) | bytes_equal(data, at, CR)
        if delimiter == RUNS_OF_SPACES:
            marks = bytes_equal(data, at, SPACE) | bytes_equal(data, at, TAB)
        else:
            marks = bytes_equal(data, at, delimiter)
        edges = marks | breaks
        starts, after_edge = edges << 1 | after_edge, edges >> SPAN - 1
        if delimiter == RUNS_OF_SPACES:  # of which the first byte is the delimiter
            marks &= ~starts

        # Quotes are taken to open and close by turns, and then those that cannot are put right.
        quotes = bytes_equal(data, at, quote) if quote != NO_QUOTE else 0
        if quotes | inside | after_closing:
            may_close = (edges | quotes) >> 1
            while True:
                hidden = _quoted_bytes(quotes, inside)
                closing = quotes & ~hidden
                may_open = starts | closing << 1 | after_closing
                misfits = quotes & hidden & ~may_open | closing & ~may_close
                if not misfits:
                    break
                misfit = misfits & -misfits
                if misfit & hidden:  # a quote opens only at a cell's start, so 5" is ordinary text
                    quotes ^= misfit
                elif _may_close(text, at + lowest_bit(misfit) + 1, size, syntax):
                    may_close |= misfit
                else:
                    stray, hidden, quotes = misfit, hidden | -misfit, quotes & misfit - 1
                    break
            fresh = quotes & hidden & starts
            openings, opened_at = (fresh, at) if fresh else (openings, opened_at)
            inside, after_closing = hidden >> SPAN - 1, closing >> SPAN - 1
            marks, breaks = marks & ~hidden, breaks & ~hidden

        while breaks:
            through_break = breaks ^ breaks - 1
            used = list_bits((marks | breaks) & through_break, at, ends, used)
            marks, breaks = marks & ~through_break, breaks & ~through_break
            begin, stop, fields = int(ends[first]) + 1, int(ends[used - 1]), used - first - 1
            if trailing and fields > 1 and _is_blank(text, ends, used - 2, used, quote):
                fields -= 1
            if _is_blank(text, ends, first, used, quote):
                blank_rows += not (begin == stop and data[stop] == LF and data[stop - 1] == CR)
                rows += keeps_blank and fields == width > 1
            elif fields == width:
                rows += 1
            else:
                return Fault.UNEVEN_ROW.value, begin, rows, blank_rows, fields, True
            if stop + 1 >= limit:
                return Fault.NONE.value, stop + 1, rows, blank_rows, 0, openings != 0
            first = rows * (width + 1)
            ends[first], used = stop, first + 1
        if stray:
            break
        used = list_bits(marks, at, ends, used)
    if inside:
        while openings & openings - 1:  # the last of them
            openings &= openings - 1
        fault = Fault.STRAY_QUOTE.value if stray else Fault.OPEN_QUOTE.value
        return fault, opened_at + lowest_bit(openings), rows, blank_rows, 0, True
    fault = Fault.UNFINISHED.value if start < limit else Fault.NONE.value
    return fault, int(ends[first]) + 1, rows, blank_rows, 0, False
