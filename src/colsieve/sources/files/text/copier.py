"""Copies columns from text files to text, with the bytes that they have."""

import codecs
from collections.abc import Iterator
from typing import Any

import numpy as np

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.progress import report
from colsieve.sources.files.base import TextStyle
from colsieve.sources.files.footer import loses_its_label
from colsieve.sources.files.text.cells import Cells, as_utf_8
from colsieve.sources.files.text.dialect import SPACES
from colsieve.sources.files.text.pieces import Piece, Pieces
from colsieve.sources.files.text.writer import bytes_of, copied_lines, encoded


def copied_text(pieces: Pieces, columns: Integers, style: TextStyle) -> Iterator[Any]:
    """In the files' encoding, or in UTF-8 if they differ."""
    first = pieces.files[0]
    if {".", ","} <= {file.dialect.spelling.decimal for file in pieces.files}:
        raise ColsieveError(
            "the files have different decimal marks, which one text file cannot mix. Write "
            "Parquet, or apply the plan to one file at a time"
        )
    is_shared = all(file.encoding == first.encoding for file in pieces.files)
    # A file that begins as ASCII may go on in any encoding, which matters only beside others.
    to_utf_8 = len(pieces.files) > 1 and (first.encoding == "utf-8" or not is_shared)
    lines = _copied_lines(pieces, columns, style, to_utf_8)
    return encoded(lines, first.encoding) if is_shared and first.is_transcoded else lines


def _copied_lines(
    pieces: Pieces, columns: Integers, style: TextStyle, to_utf_8: bool
) -> Iterator[Any]:
    """With the first file's header and the last one's footer."""

    def copy(piece: Piece, cells: Cells, columns: Integers = columns) -> Any:
        lines = copied_lines(cells, piece.positions[columns], style)
        return bytes_of(as_utf_8(lines) if to_utf_8 else lines)

    def copy_row(piece: Piece, row: bytes, columns: Integers = columns) -> Any:
        cells = piece.file.find_in(row, pieces.workspace)
        return copy(piece, cells, columns) if cells and len(columns) else row

    first, last, numbers = pieces[0], pieces[-1], range(len(pieces))
    yield codecs.BOM_UTF8 * first.file.has_bom
    for row in first.file.header_rows():
        if first.file.dialect.has_row_names:  # above which there is no name
            yield copy_row(first, b"x%b%b" % (first.file.mark, row), columns[columns > 0])
        elif first.file.dialect.delimiter == SPACES and row.startswith(b"# "):
            yield b"# " * (style.delimiter == " ") + bytes(copy_row(first, row.lstrip(b"# ")))
        else:
            yield copy_row(first, row)
    for done, lines in enumerate(pieces.each(numbers, copy, keeps_blank=True), 1):
        yield lines
        report("Writing", done / len(pieces))
    for row in pieces.files[-1].footer:
        cells = last.file.find_in(row, pieces.workspace)
        texts = cells.text(np.arange(len(last.positions))).to_pylist() if cells else []
        filled = [n for n, place in enumerate(last.positions) if texts and texts[place].strip()]
        if len(filled) == 1 and filled[0] not in columns:  # a note, which is about the whole table
            yield copy_row(last, row, np.append(filled, columns[1:]))
        elif not loses_its_label(texts, last.positions[columns]):
            yield copy_row(last, row)
