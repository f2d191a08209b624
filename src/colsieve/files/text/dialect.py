"""Works out from its first lines how a text file lays out its table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from colsieve.errors import ColsieveError
from colsieve.files.limits import MAX_COLUMNS, MAX_LINE, check_width
from colsieve.files.options import ReadOptions
from colsieve.wording import count

# In order of preference: a comma is the likeliest to be part of a cell.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}

SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_INTEGER = re.compile(r"[-+]?\d+")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


_ENCODINGS = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8", "utf-16": "UTF-16", "cp1252": "Windows-1252"}


class Header(NamedTuple):
    names: list[str]
    is_present: bool
    title_lines: int
    lines_before_data: int


class Dialect(NamedTuple):
    delimiter: str
    decimal: str | None  # None where each column must show its own
    newline: str
    header: Header


@dataclass
class Row:
    cells: list[str]
    first_line: int  # counted from 1
    last_line: int

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))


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
    candidates = [chosen] if chosen else [mark for mark in DELIMITERS if mark in head]
    for line in lines:
        if len(line) > MAX_COLUMNS:  # before it is split into a list that would fill the memory
            bare = re.sub(r'"[^"]*"', "", line)
            check_width(1 + max(map(bare.count, candidates), default=0))
    samples = {
        delimiter: list(islice(rows_of(lines, delimiter, skipped), SAMPLE_ROWS))
        for delimiter in candidates
    }
    scores = {delimiter: _evenness(rows) for delimiter, rows in samples.items()}
    delimiter = chosen or max(filter(scores.get, scores), key=scores.__getitem__, default=",")
    rows = samples.get(delimiter) or list(islice(rows_of(lines, delimiter, skipped), SAMPLE_ROWS))
    header = find_header(rows, options)
    body = [row for row in rows if row.first_line > header.lines_before_data]
    ending = lines[max(0, header.lines_before_data - 1)]
    newline = ending[len(ending.rstrip("\r\n")) :] or "\n"
    return Dialect(delimiter, options.decimal or _decimal_mark(body, delimiter), newline, header)


def find_header(rows: list[Row], options: ReadOptions) -> Header:
    rows = [row for row in rows if row.filled]
    if not rows:
        raise ColsieveError("it is empty. Check the program or query that wrote it")
    titles = _count_titles(rows, options) if options.skip_rows is None else 0
    first = rows[titles]
    title_lines = first.first_line - 1 if titles or options.skip_rows else 0
    if not options.header:
        names = [f"V{position + 1}" for position in range(len(first.cells))]
        return Header(names, False, title_lines, first.first_line - 1)
    _refuse_numbers_as_names(first, options, after_title=titles > 0)
    return Header(first.cells, True, title_lines, first.last_line)


def describe(dialect: Dialect, encoding: str, blank_rows: int) -> list[str]:
    separators = DELIMITERS.get(dialect.delimiter, repr(dialect.delimiter))
    facts = [f"{_ENCODINGS.get(encoding, encoding)} text separated by {separators}"]
    facts += ["decimal commas"] * (dialect.decimal == ",")
    return facts + describe_layout(dialect.header, blank_rows)


def describe_layout(header: Header, blank_rows: int) -> list[str]:
    facts = {
        f"{count(header.title_lines, 'line')} above the table skipped": header.title_lines,
        "no header": not header.is_present,
        f"{count(blank_rows, 'empty row')} left out": blank_rows,
    }
    return [fact for fact, is_so in facts.items() if is_so]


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
    cells = islice(((row, cell) for row in rows for cell in row.filled), _SAMPLE_CELLS)
    numbers = [(row, cell) for row, cell in cells if _NUMBER.fullmatch(cell)]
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
