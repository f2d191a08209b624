"""Writes delimited text, quoting only the cells that need it. Arrow's writer quotes all text."""

import codecs
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import text_array
from colsieve.errors import ColsieveError
from colsieve.files.base import TextStyle
from colsieve.wording import quoted

_CELLS_AT_ONCE = 2**21


def write_csv(table: pa.Table, stream: pa.NativeFile, style: TextStyle) -> None:
    encoder = codecs.getincrementalencoder(style.encoding)()
    if style.header:
        names = [text_array([name]) for name in table.column_names]
        stream.write(encoder.encode(_lines(names, style)))
    for batch in table.to_batches(max(256, _CELLS_AT_ONCE // table.num_columns)):
        columns = map(_as_text, batch.schema.names, batch.columns)
        stream.write(encoder.encode(_lines(list(columns), style)))


def _as_text(name: str, column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        raise ColsieveError(
            f"Column {quoted(name)} holds {column.type}, which CSV cannot. Write Parquet instead."
        ) from None


def _lines(columns: list[pa.Array], style: TextStyle) -> str:
    delimiter, newline, quote, nothing = text_array([style.delimiter, style.newline, '"', ""])
    # A lone empty cell is quoted, or its row would be a blank line.
    special = rf'["\r\n{re.escape(style.delimiter)}]' + ("|^$" if len(columns) == 1 else "")
    cells = []
    for column in columns:
        column = column.fill_null(nothing)
        needs_quotes = pc.match_substring_regex(column, special)
        if pc.any(needs_quotes).as_py():
            escaped = pc.replace_substring(column, '"', '""')
            column = pc.if_else(
                needs_quotes, pc.binary_join_element_wise(quote, escaped, quote, nothing), column
            )
        cells.append(column)
    rows = pc.binary_join_element_wise(*cells, delimiter)
    _, offsets, data = pc.binary_join_element_wise(rows, nothing, newline).buffers()
    return str(memoryview(data)[: np.frombuffer(offsets, np.int32)[len(rows)]], "utf-8")
