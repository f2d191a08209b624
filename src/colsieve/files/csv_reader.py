"""Reads delimited text. Arrow parses it as text, and the whole of a column decides its type."""

import io
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from colsieve.arrays import Integers, text_array
from colsieve.errors import ColsieveError
from colsieve.files.base import FileTable, TextStyle
from colsieve.files.cell_types import typed
from colsieve.files.dialect import DELIMITERS, Dialect, find_dialect, rows_of
from colsieve.files.options import ReadOptions
from colsieve.wording import count

_ENCODINGS = {"utf_8": "UTF-8", "utf_8_sig": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_HEAD = 2**20


class CsvTable(FileTable):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        with pa.input_stream(path) as stream:
            text, encoding = _decode(stream.read(), options.encoding)
        dialect = find_dialect(_head(text), options)
        self._cells = _parse(text, dialect)
        self.style = TextStyle(dialect.delimiter, dialect.newline, encoding, dialect.has_header)

        cells = _without_empty_rows(self._cells)
        columns = [typed(column, options.missing, dialect.decimal) for column in cells.columns]
        how_read = _describe(dialect, encoding, len(self._cells) - len(cells))
        super().__init__(
            path, pa.table(columns, [name.strip() for name in dialect.names]), how_read
        )

    def as_written(self, columns: Integers) -> pa.Table:
        return self._cells.select(columns.tolist())


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding is None:
        match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
        if match is None:
            raise ColsieveError(
                "it is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV or Parquet, "
                "or pass --encoding"
            )
        encoding = "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ColsieveError(f"{error}. Pass the right --encoding") from None
    if "\0" in text[:_HEAD]:
        raise ColsieveError("it is not text. Save it as CSV or Parquet, or pass --encoding")
    return text, encoding


def _head(text: str) -> str:
    """Whole lines from the start: a megabyte of them, or a few very long ones."""
    lines, size = [], 0
    for line in io.StringIO(text[: 64 * _HEAD], newline=""):
        lines.append(line)
        size += len(line)
        if size > _HEAD and len(lines) > 20:
            break
    return "".join(lines)


def _parse(text: str, dialect: Dialect) -> pa.Table:
    above = io.StringIO(_head(text), newline="").readlines()[: dialect.lines_before_data]
    body = text[sum(map(len, above)) :].rstrip("\x1a").encode()
    # By position, since names may repeat.
    schema = pa.schema((str(position), pa.string()) for position in range(len(dialect.names)))
    if not body.strip():
        return schema.empty_table().rename_columns(dialect.names)
    if body.count(b'"') % 2:
        _refuse_open_quote(text, dialect)
    try:
        table = pa.csv.read_csv(
            pa.py_buffer(body),
            pa.csv.ReadOptions(column_names=schema.names, block_size=64 * _HEAD),
            pa.csv.ParseOptions(
                delimiter=dialect.delimiter,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
            ),
            pa.csv.ConvertOptions(column_types=schema, check_utf8=False),
        )
    except pa.ArrowInvalid:
        _refuse_uneven_row(text, dialect)
        raise
    return table.rename_columns(dialect.names)


def _refuse_uneven_row(text: str, dialect: Dialect) -> None:
    """Arrow counts rows, not lines, so the fault is found again to name its line."""
    width = len(dialect.names)
    for row in rows_of(io.StringIO(text, newline=""), dialect.delimiter, dialect.lines_before_data):
        if len(row.cells) != width and (row.filled or len(row.cells) > 1):
            remedy = (
                f"Put quotes around any cell that holds {dialect.delimiter!r}"
                if len(row.cells) > width
                else "The file may be cut off, or the line may not belong to the table"
            )
            raise ColsieveError(
                f"line {row.first_line:,} has {count(len(row.cells), 'field')}, "
                f"but the table has {count(width, 'column')}. {remedy}"
            )


def _refuse_open_quote(text: str, dialect: Dialect) -> None:
    """An unclosed quote swallows every later row, so it swallows this extra line too."""
    *_, last = rows_of(io.StringIO(f"{text}\n.", newline=""), dialect.delimiter)
    if last.cells != ["."]:
        raise ColsieveError(
            f"a quote in the row on line {last.first_line:,} is never closed. The file may be "
            'cut off; if not, close it, and write "" for a quote inside a cell'
        )


def _without_empty_rows(cells: pa.Table) -> pa.Table:
    blank = text_array([""])
    empty = None
    for column in cells.columns:
        here = pc.is_in(pc.utf8_trim_whitespace(column), blank)
        empty = here if empty is None else pc.and_(empty, here)
        if not pc.any(empty).as_py():
            return cells
    return cells.filter(pc.invert(empty))


def _describe(dialect: Dialect, encoding: str, empty_rows: int) -> list[str]:
    separators = DELIMITERS.get(dialect.delimiter, repr(dialect.delimiter))
    facts = [f"{_ENCODINGS.get(encoding, encoding)} text separated by {separators}"]
    if dialect.decimal == ",":
        facts.append("decimal commas")
    if dialect.title_lines:
        facts.append(f"{count(dialect.title_lines, 'line')} above the table skipped")
    if not dialect.has_header:
        facts.append("no header")
    if empty_rows:
        facts.append(f"{count(empty_rows, 'empty row')} left out")
    return facts
