"""One text file: its layout, and its cells in chunks that threads can read in any order."""

import codecs
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Floats, Integers
from colsieve.errors import ColsieveError
from colsieve.memory.bits import PADDING
from colsieve.sources.files.footer import (
    MOST_FOOTER_ROWS,
    are_totals,
    check_footer,
    count_footer_rows,
)
from colsieve.sources.files.header import Row
from colsieve.sources.files.inputs import Input
from colsieve.sources.files.limits import MAX_LINE, long_line_error
from colsieve.sources.files.options import ReadOptions
from colsieve.sources.files.text.cells import (
    CR,
    LF,
    NO_QUOTE,
    RUNS_OF_SPACES,
    Cells,
    Fault,
    Syntax,
    find_cells,
)
from colsieve.sources.files.text.columns import first_word, type_cells
from colsieve.sources.files.text.decoding import decode
from colsieve.sources.files.text.dialect import (
    SPACES,
    Dialect,
    find_dialect,
    goes_on_alike,
    rows_of,
)
from colsieve.sources.files.text.faults import refusal
from colsieve.sources.files.text.quoting import QUOTE
from colsieve.sources.files.text.typed import Typed
from colsieve.tuning import tuning

_HEAD_BYTES, _FEWEST_HEAD_LINES, _MOST_HEAD_LINES = 2**18, 5, 200
_TAIL_BYTES, _MOST_GUESSES = 2**14, 64
_OVERLAP = 2**14  # read past a chunk's end, in which its last row most likely ends


@dataclass
class Chunk:
    """The rows that begin from `offset` and before `limit`."""

    offset: int
    limit: int
    start: int | None = None  # of the first, which is known once the chunk before has been read

    @property
    def size(self) -> int:
        return self.limit - self.offset


@dataclass
class Found:
    cells: Cells
    start: int
    stop: int  # where the next chunk's first row starts
    blank_rows: int


class Workspace(threading.local):
    """Each thread's buffers, which it reuses since fresh memory is slow to touch."""

    data: Array = np.empty(0, np.uint8)
    ends: Array = np.empty(0, np.int32)

    def fit(self, size: int) -> None:
        if len(self.data) < size + 2 * PADDING:
            self.data = np.empty(size + 2 * PADDING, np.uint8)
            self.ends = np.empty(2 * len(self.data), np.int32)


class TextFile:
    dialect: Dialect
    heading: bytes  # all that lies above the data, if there is a header
    _line_starts: list[int]

    def __init__(self, source: Input, options: ReadOptions, like: "TextFile | None" = None) -> None:
        """A file that begins as `like` does has its layout, which is slow to work out."""
        self.source, self._options = source, options
        with source.reading():
            self.encoding = options.encoding or decode(source.read(0, 4)).encoding
            # In other encodings the delimiters are not the bytes that they are in ASCII.
            self.is_transcoded = bool(options.encoding) or self.encoding.startswith(
                ("utf-16", "utf-32")
            )
            self.is_transcoded &= not codecs.lookup(self.encoding).name.startswith("utf-8")
            self._text = source.through(self._transcoded) if self.is_transcoded else source
            head = self._read_head()
            if not (self.is_transcoded or options.encoding):
                self.encoding = decode(head).encoding
            self.has_bom = head.startswith(codecs.BOM_UTF8)
            if like and like._is_model_for(head):
                self.dialect, self._line_starts = like.dialect, like._line_starts
            else:
                lines = head.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
                lines = lines[: (options.skip_rows or 0) + _MOST_HEAD_LINES]
                self.dialect = find_dialect([decode(line).text for line in lines], options)
                self._line_starts = np.cumsum([3 * self.has_bom, *map(len, lines)]).tolist()
        header, delimiter = self.dialect.header, self.dialect.delimiter
        self._data_start = self._line_starts[
            min(header.lines_before_data, len(self._line_starts) - 1)
        ]
        self.heading = head[: self._data_start] if header.rows else b""
        self._first_line = _line_from(head, self._data_start)
        self.mark = b" " if delimiter == SPACES else delimiter.encode()
        self.syntax = Syntax(
            RUNS_OF_SPACES if delimiter == SPACES else ord(delimiter),
            QUOTE if options.quotes else NO_QUOTE,
            len(header.names),
            self.dialect.trailing or delimiter == SPACES,
        )

    def header_rows(self) -> list[bytes]:
        starts = self._line_starts
        return [
            self.heading[starts[row.first_line - 1] : starts[row.last_line]]
            for row in self.dialect.header.rows
        ]

    @cached_property
    def footer(self) -> list[bytes]:
        """The last lines, where they are notes or totals."""
        wanted = self._options.skip_footer or 0
        with self.source.reading():
            size = self._text.length
            start = max(self._data_start, size - _TAIL_BYTES * (1 + wanted))
            lines = self._text.read(start, size - start).splitlines(keepends=True)[1:]
            # A line with a lone quote may be the end of a cell that began further up.
            whole = takewhile(
                lambda line: line.count(b'"') % 2 == 0, lines[: -MOST_FOOTER_ROWS - 1 : -1]
            )

            def row_at(place: int) -> Row:
                return self._row_in(lines[-place])

            def is_sum_of_those_above(place: int) -> bool:
                row_start = size - sum(map(len, lines[-place:]))
                total = self._sums(row_start, row_start + len(lines[-place]))
                return are_totals(total.tolist(), self._sums(self._data_start, row_start).tolist())

            found = count_footer_rows(
                row_at, len([*whole]), self.syntax.width, self._options, is_sum_of_those_above
            )
            return lines[len(lines) - check_footer(found, len(lines)) :]

    def chunks(self) -> list[Chunk]:
        footer = sum(map(len, self.footer))
        return self._between(self._data_start, self._text.length - footer)

    def find(self, chunk: Chunk, workspace: Workspace, keeps_blank: bool = False) -> Found | None:
        """A chunk's cells, which are valid until the workspace is next used.

        Where its start is not yet known, that is guessed to be the first line that reads as a row,
        which may lie in a quoted cell. So the caller checks `Found.start`, and a fault gives None.
        """
        known, overlap = chunk.start, _OVERLAP
        offset = chunk.offset if known is None else known
        with self.source.reading():
            while True:
                wanted = max(0, chunk.limit - offset) + overlap
                size, is_last = self._fill(workspace, offset, wanted)
                data, limit = workspace.data, min(chunk.limit - offset + 1, size - (not is_last))
                for start in _line_starts(data[: min(size, _OVERLAP)]) if known is None else [1]:
                    cells, outcome = find_cells(
                        data, start, limit, size, self.syntax, keeps_blank, workspace.ends
                    )
                    if outcome.fault == Fault.NONE or outcome.rows:
                        break
                if outcome.fault == Fault.NONE:
                    return Found(
                        cells, offset + start - 1, offset + outcome.at - 1, outcome.blank_rows
                    )
                if known is None:
                    return None
                is_cut = outcome.fault in (Fault.UNFINISHED, Fault.OPEN_QUOTE) and not is_last
                if not is_cut or size - outcome.at > MAX_LINE:
                    line = self.line_at(offset - 1 + outcome.at)
                    raise long_line_error(line) if is_cut else refusal(outcome, line, self.syntax)
                overlap = min(16 * overlap, MAX_LINE + _OVERLAP)

    def find_in(self, row: bytes, workspace: Workspace) -> Cells | None:
        """The cells of one row of the header or footer, if it has as many as the table."""
        size = len(row) + 2
        workspace.fit(size)
        workspace.data[: size + PADDING] = np.frombuffer(
            b"\n%b\n%b" % (row, bytes(PADDING)), np.uint8
        )
        for trailing in (False, True):
            cells, outcome = find_cells(
                workspace.data,
                1,
                2,
                size,
                self.syntax._replace(trailing=trailing),
                True,
                workspace.ends,
            )
            if outcome.fault == Fault.NONE and cells.rows:
                return cells
        return None

    def convert(self, chunk: Chunk, cells: Cells, positions: Integers, known: Integers) -> Typed:
        share = chunk.size / max(1, self._text.length - self._data_start)
        return type_cells(cells, positions, known, self.dialect.spelling, share)

    def first_words(self, chunk: Chunk, positions: Integers) -> Iterator[tuple[int, int]]:
        """Which of these columns hold a word, and at what offset. The chunk's start is known."""
        found = self.find(chunk, Workspace())
        assert found is not None
        columns = found.cells.split(found.cells.text(positions), len(positions))
        for place, text in enumerate(columns):
            if (row := first_word(text, self.dialect.spelling)) is not None:
                yield place, found.start + int(found.cells.ends[row, positions[place]])

    def line_at(self, offset: int) -> int:
        """Only for messages, since it reads all that comes before."""
        line, after_return = 1, False
        for start in range(0, offset, _HEAD_BYTES):
            data = self._text.read(start, min(_HEAD_BYTES, offset - start))
            line += data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
            line -= after_return and data.startswith(b"\n")
            after_return = data.endswith(b"\r")
        return line

    def _row_in(self, line: bytes) -> Row:
        text = decode(line).text or "\n"
        return rows_of([text], self.dialect.delimiter, 0, self._options.quotes)[0]

    def _is_model_for(self, head: bytes) -> bool:
        if not (self.heading.endswith((b"\n", b"\r")) and head.startswith(self.heading)):
            return False
        lines = self._first_line, _line_from(head, len(self.heading))
        ours, theirs = (self._row_in(line).cells for line in lines)
        return goes_on_alike(self.dialect, ours, theirs, head)

    def _transcoded(self, file: Any) -> Any:
        return pa.transcoding_input_stream(pa.PythonFile(file, "r"), self.encoding, "utf-8")

    def _between(self, start: int, stop: int) -> list[Chunk]:
        by_width = tuning.text_bytes_per_column * self.syntax.width
        size = min(max(tuning.text_chunk_bytes, by_width), MAX_LINE // 2)
        # All of the first chunk is converted, on one thread, so it is small unless it is the last.
        second = stop if stop - start <= size else start + min(max(size // 4, by_width), size)
        chunks = [Chunk(*pair) for pair in pairwise([start, *range(second, stop, size), stop])]
        chunks[0].start = start
        return chunks

    def _fill(self, workspace: Workspace, offset: int, wanted: int) -> tuple[int, bool]:
        """Read from the byte before `offset`. Returns the size, and whether the file ends there."""
        workspace.fit(wanted + 2)
        data = workspace.data
        size = 1 + self._text.read_into(data[1 : wanted + 1], offset)
        data[0] = LF
        if 3 * self.has_bom < offset <= self._text.length:
            [data[0]] = self._text.read(offset - 1, 1)
        if is_last := size <= wanted:
            if offset + size - 1 < self._text.length:
                raise ColsieveError("it changed while it was being read. Try again")
            data[size], size = LF, size + 1
        data[size : size + PADDING] = 0
        return size, is_last

    def _sums(self, start: int, stop: int) -> Floats:
        """Of each column of numbers, over the rows between two offsets."""
        sums, workspace = np.zeros(self.syntax.width), Workspace()
        positions = np.arange(self.syntax.width)
        for chunk in self._between(start, stop):
            found = self.find(Chunk(chunk.offset, chunk.limit, start), workspace)
            assert found is not None  # since its start was given
            typed, start = self.convert(chunk, found.cells, positions, 0 * positions), found.stop
            sums[typed.in_grid] += np.nansum(typed.grid, axis=1)
        return sums

    def _read_head(self) -> bytes:
        """The first few whole lines, however long they are."""
        size = _HEAD_BYTES
        while len(data := self._text.read(0, size)) == size:
            lines = max(data.count(b"\n"), data.count(b"\r"))
            end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            if len(data) - end > MAX_LINE:
                raise long_line_error(lines + 1)
            if lines >= _FEWEST_HEAD_LINES or end > MAX_LINE // 2:
                data = data[:end]
                break
            size = min(4 * size, end + MAX_LINE + 2)
        if b"\0" in data[:_HEAD_BYTES]:
            raise ColsieveError("it holds NUL bytes, so it is not text. If it is, pass --encoding")
        return data


def _line_from(data: bytes, start: int) -> bytes:
    return data[start:].partition(b"\n")[0].partition(b"\r")[0]


def _line_starts(data: Array) -> list[int]:
    starts: list[int] = (1 + np.flatnonzero((data == LF) | (data == CR))[:_MOST_GUESSES]).tolist()
    return starts or [1]
