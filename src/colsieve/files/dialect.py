"""Works out from its first lines how a text file lays out its table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from colsieve.errors import ColsieveError
from colsieve.files.options import ReadOptions

# In order of preference: a comma is the likeliest to be part of a cell.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}
MAX_LINE = 64 * 2**20

_SAMPLE_ROWS = 200
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_INTEGER = re.compile(r"[-+]?\d+")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    decimal: str | None  # None where each column must show its own
    newline: str
    names: list[str]
    has_header: bool
    title_lines: int
    lines_before_data: int


class Row(NamedTuple):
    cells: list[str]
    first_line: int  # counted from 1
    last_line: int

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


def rows_of(lines: Iterable[str], delimiter: str, skipped: int = 0) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(islice(lines, skipped, None), delimiter=delimiter)
    line = skipped
    for cells in reader:
        yield Row(cells, line + 1, skipped + reader.line_num)
        line = skipped + reader.line_num


def find_dialect(head: str, options: ReadOptions) -> Dialect:
    """`head` is the start of the file, in whole lines."""
    lines = io.StringIO(head, newline="").readlines()
    announced = re.fullmatch(r'"?sep=(.)"?\1*\s*', lines[0], re.IGNORECASE) if lines else None
    skipped = max(options.skip_rows or 0, int(announced is not None))
    chosen = options.delimiter or (announced and announced[1])
    samples = {
        delimiter: list(islice(rows_of(lines, delimiter, skipped), _SAMPLE_ROWS))
        for delimiter in ([chosen] if chosen else DELIMITERS)
    }
    delimiter = max(samples, key=lambda delimiter: _evenness(samples[delimiter]))
    if not chosen and _evenness(samples[delimiter]) == 0:
        delimiter = ","
    rows = [row for row in samples[delimiter] if row.filled]
    if not rows:
        raise ColsieveError("it is empty. Check the program or query that wrote it")

    titles = _count_titles(rows, options) if options.skip_rows is None else 0
    first, body = rows[titles], rows[titles + options.header :]
    names = [f"V{position + 1}" for position in range(len(first.cells))]
    if options.header:
        _refuse_numbers_as_names(first, options, after_title=titles > 0)
        names = first.cells
    ending = lines[first.last_line - 1]
    return Dialect(
        delimiter=delimiter,
        decimal=options.decimal or _decimal_mark(body, delimiter),
        newline=ending[len(ending.rstrip("\r\n")) :] or "\n",
        names=names,
        has_header=options.header,
        title_lines=first.first_line - 1 if titles or options.skip_rows else 0,
        lines_before_data=first.last_line if options.header else first.first_line - 1,
    )


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of fields, the larger in a tie, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if row.filled)
    return max(widths.items(), key=lambda width: width[::-1], default=(0, 0))


def _evenness(rows: list[Row]) -> float:
    """The share of rows that this delimiter splits alike, or 0 if it leaves most of them whole."""
    split = [row for row in rows if len(row.cells) > 1]
    if not split:
        return 0
    filled = [row for row in rows if row.filled]
    from_first_split = [row for row in filled if row.first_line >= split[0].first_line]
    if 2 * len(split) <= len(from_first_split) and filled[0] is not split[0]:
        return 0
    return _usual_width(split)[1] / max(1, len(filled))


def _count_titles(rows: list[Row], options: ReadOptions) -> int:
    """How many of the first rows are titles: short or mostly empty, above a full row."""
    width, _ = _usual_width([row for row in rows if len(row.cells) > 1])
    titles = 0
    for position, row in enumerate(rows[:-1] if width else []):
        below = rows[position + 1]
        set_apart = below.first_line > row.last_line + 1
        sparse = 2 * len(row.filled) <= width and bool(row.cells[0].strip())
        if len(row.cells) != width and (sparse or set_apart or len(row.filled) == 1):
            titles = position + 1
        elif len(row.cells) == width and not (sparse and options.header):
            # A padded line was a title only if names follow it, and not data.
            padded = [n for n in range(titles, position) if len(rows[n].cells) == width]
            return padded[0] if padded and not _looks_like_names(row) else position
        elif len(row.cells) != width:
            break
    return titles


def _looks_like_names(row: Row) -> bool:
    """Words, among which any numbers are distinct whole ones, such as years."""
    numbers = [cell for cell in row.filled if _NUMBER.fullmatch(cell)]
    return not numbers or (len(row.filled) > len(numbers) > 2 and _are_labels(numbers))


def _are_labels(numbers: list[str]) -> bool:
    return len(set(numbers)) == len(numbers) and all(map(_INTEGER.fullmatch, numbers))


def _refuse_numbers_as_names(row: Row, options: ReadOptions, after_title: bool) -> None:
    cells = [cell for cell in row.filled if cell not in options.missing]
    if not cells or not all(_NUMBER.fullmatch(cell) for cell in cells):
        return
    if after_title or not _are_labels(row.filled):
        raise ColsieveError(
            f"line {row.first_line} holds numbers where the column names should be. If the file "
            "has no header, pass --no-header; if the names are lower down, --skip-rows"
        )


def _decimal_mark(rows: list[Row], delimiter: str) -> str | None:
    if delimiter == ",":
        return "."
    numbers = [(row, cell) for row in rows for cell in row.filled if _NUMBER.fullmatch(cell)]
    commas = [(row, cell) for row, cell in numbers if "," in cell]
    has_points = any("." in cell for _, cell in numbers)
    if commas and all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        if has_points:
            return "."
        if delimiter != ";":
            row, cell = commas[0]
            raise ColsieveError(
                f"the comma in {cell} on line {row.first_line} may mark decimals or thousands. "
                "Pass --decimal , or --decimal ."
            )
    return None if bool(commas) == has_points else "." if has_points else ","
