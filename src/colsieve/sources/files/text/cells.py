"""Finds where each cell of some text ends, and takes cells out as Arrow strings."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import Array, Integers, Mask, integer_array, text_array
from colsieve.jit import helper, kernel
from colsieve.memory.bits import EVERY_BYTE, SPAN, bytes_equal, list_bits, lowest_bit
from colsieve.memory.text import codes_between
from colsieve.sources.files.text.decoding import decode

QUOTE, SPACE, TAB, LF, CR = b'" \t\n\r'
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

    def raw(self, firsts: Integers, lasts: Integers) -> pa.Array:
        """Runs of adjacent cells, as they stand. All rows of one run, then of the next."""
        # The text is seen as strings, of which every other one is the gap between two runs.
        in_order = np.argsort(firsts)
        offsets = np.zeros(2 * self.rows * len(firsts) + 1, np.int32)
        bounds = offsets[:-1].reshape(self.rows, len(firsts), 2)
        bounds[:, :, 0] = self.ends[:, firsts[in_order]] + 1
        bounds[:, :, 1] = self.ends[:, lasts[in_order] + 1]
        offsets[-1] = offsets[-2:].max()
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.data)]
        strings = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
        wanted = 2 * np.add.outer(in_order.argsort(), len(firsts) * np.arange(self.rows))
        return pc.take(strings, integer_array(wanted.reshape(-1)), boundscheck=False)

    def split(self, cells: pa.Array, columns: int) -> list[pa.Array]:
        return [cells.slice(column * self.rows, self.rows) for column in range(columns)]

    def text(self, positions: Integers) -> pa.Array:
        """What these columns say, without their quotes. All rows of one column, then the next."""
        return self.said(self.raw(positions, positions))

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
        if self.has_quotes and (quoted := pc.starts_with(cells, '"')).true_count:
            within = pc.ascii_rtrim_whitespace(cells.filter(quoted)).view(pa.binary())
            within = pc.replace_substring(pc.binary_slice(within, 1, -1), '""', '"')
            cells = pc.replace_with_mask(cells, quoted, within.view(pa.string()))
        return as_utf_8(cells)


def begin_with(cells: pa.Array, openings: Mask) -> Integers:
    """The places of the cells that are empty, or whose first byte `openings` marks."""
    _, offsets, data = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    firsts = np.frombuffer(data or b"\0", np.uint8).take(bounds[:-1], mode="clip")
    return np.flatnonzero((bounds[:-1] == bounds[1:]) | openings.take(firsts))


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


@helper
def _is_blank(data: Array, ends: Array, first: int, used: int, quote: int) -> bool:
    """Whether a row's cells hold nothing but spaces, or an empty pair of quotes."""
    for cell in range(first, used - 1):
        start, stop = ends[cell] + 1, ends[cell + 1]
        if stop - start == 2 and data[start] == quote and used - first > 2:
            continue
        for place in range(start, stop):
            if data[place] != SPACE and data[place] != TAB:
                return False
    return True


@helper
def _ends_a_cell(byte: int, delimiter: int) -> bool:
    is_blank = delimiter == RUNS_OF_SPACES and byte in (SPACE, TAB)
    return byte in (delimiter, LF, CR) or is_blank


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
    delimiter, quote, width, trailing = (
        syntax.delimiter,
        syntax.quote,
        syntax.width,
        syntax.trailing,
    )
    rows = blank_rows = first = 0  # `first` is where the current row begins in `ends`
    ends[0], used = start - 1, 1
    opened, closed, inside, after_blank = -1, -2, False, 1
    for at in range(start, size if start < limit else start, SPAN):
        breaks = bytes_equal(data, at, LF) | bytes_equal(data, at, CR)
        if delimiter == RUNS_OF_SPACES:  # of which the first byte is the delimiter
            marks = bytes_equal(data, at, SPACE) | bytes_equal(data, at, TAB)
            blanks = marks | breaks
            marks, after_blank = marks & ~(blanks << 1 | after_blank), blanks >> SPAN - 1
        else:
            marks = bytes_equal(data, at, delimiter)

        # A quote opens only at the start of a cell, so 5" is ordinary text.
        quotes = bytes_equal(data, at, quote) if quote != NO_QUOTE else 0
        hidden = EVERY_BYTE if inside else 0
        while quotes:
            place, later_bytes = at + lowest_bit(quotes), EVERY_BYTE & (quotes ^ -quotes)
            if inside:
                inside, closed, hidden = False, place, hidden ^ later_bytes
                after = place + 1
                while data[after] == SPACE and delimiter not in (SPACE, RUNS_OF_SPACES):
                    after += 1
                is_doubled = data[place + 1] == quote
                if not (is_doubled or after >= size or _ends_a_cell(int(data[after]), delimiter)):
                    return Fault.STRAY_QUOTE.value, opened, rows, blank_rows, 0, True
            elif place == closed + 1 or _ends_a_cell(int(data[place - 1]), delimiter):
                opened = opened if place == closed + 1 else place
                inside, hidden = True, hidden ^ later_bytes
            quotes &= quotes - 1
        marks, breaks = marks & ~hidden, breaks & ~hidden

        while breaks:
            through_break = breaks ^ breaks - 1
            used = list_bits((marks | breaks) & through_break, at, ends, used)
            marks, breaks = marks & ~through_break, breaks & ~through_break
            begin, stop, fields = int(ends[first]) + 1, int(ends[used - 1]), used - first - 1
            if trailing and fields > 1 and _is_blank(data, ends, used - 2, used, quote):
                fields -= 1
            if _is_blank(data, ends, first, used, quote):
                blank_rows += not (begin == stop and data[stop] == LF and data[stop - 1] == CR)
                rows += keeps_blank and fields == width > 1
            elif fields == width:
                rows += 1
            else:
                return Fault.UNEVEN_ROW.value, begin, rows, blank_rows, fields, True
            if stop + 1 >= limit:
                return Fault.NONE.value, stop + 1, rows, blank_rows, 0, opened >= 0
            first = rows * (width + 1)
            ends[first], used = stop, first + 1
        used = list_bits(marks, at, ends, used)
    if inside:
        return Fault.OPEN_QUOTE.value, opened, rows, blank_rows, 0, True
    fault = Fault.UNFINISHED.value if start < limit else Fault.NONE.value
    return fault, int(ends[first]) + 1, rows, blank_rows, 0, False
