"""Works out from its first lines how a text file lays out its table."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

from colsieve.errors import ColsieveError
from colsieve.sources.files.header import (
    SAMPLE_ROWS,
    Header,
    Row,
    describe_layout,
    find_header,
    has_words_over_numbers,
    usual_width,
)
from colsieve.sources.files.limits import MAX_COLUMNS, check_width
from colsieve.sources.files.options import ReadOptions
from colsieve.sources.files.spellings import NUMBER, SAMPLE_CELLS, find_decimal_mark
from colsieve.sources.files.text.columns import Spelling

SPACES = "spaces"  # as a delimiter: any run of spaces and tabs
# In order of preference: a comma is the likeliest to be part of a cell.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}
ROW_NAMES = "row.names"  # as R calls them

_QUOTED = re.compile(r'(?<![^,;|\t\r\n])"(?:[^"]++|"")*+"?')
_COMMA, _QUOTED_COMMA = re.compile(rb",\d"), re.compile(rb'"[^",\n]*,\d[^",\n]*"')


class Dialect(NamedTuple):
    delimiter: str
    spelling: Spelling
    newline: str
    header: Header
    has_row_names: bool  # so the header is one field short
    trailing: bool  # each row of data ends with a delimiter


def rows_of(
    lines: Sequence[str], delimiter: str, skipped: int = 0, quotes: bool = True
) -> list[Row]:
    """A sample of the rows, split as the reader will split them but with no checks."""
    mark = r"[ \t]+" if delimiter == SPACES else re.escape(delimiter)
    letter = r"[^ \t\r\n]" if delimiter == SPACES else rf"[^{mark}\r\n]"
    indent, quoted = r"[ \t]*" * (delimiter == SPACES), r'"(?:[^"]++|"")*+"?' if quotes else "(?!)"
    field = re.compile(rf"{indent}({quoted})?({letter}*){indent}(\r\n|\r|\n|\Z)?(?(3)|(?:{mark})?)")
    text, at, first_line, rows = "".join(lines[skipped:]), 0, skipped + 1, list[Row]()
    while at < len(text) and len(rows) < SAMPLE_ROWS:
        line, cells, ending, start = lines[first_line - 1], [], None, at
        if '"' not in line and delimiter != SPACES:
            cells, at, ending = line.rstrip("\r\n").split(delimiter), at + len(line), ""
        while ending is None and (match := field.match(text, at)):
            (within, rest, ending), at = match.groups(), match.end()
            cells.append(within[1:-1].replace('""', '"') if within else rest)
        last_line = first_line
        while (start := start + len(lines[last_line - 1])) < at:  # a quoted cell spans lines
            last_line += 1
        rows.append(Row(cells, first_line, last_line))
        first_line = last_line + 1
    return rows


def find_dialect(lines: list[str], options: ReadOptions) -> Dialect:
    """`lines` are the file's first, with their endings."""
    announced = re.fullmatch(r'"?sep=(.)"?\1*\s*', lines[0], re.IGNORECASE) if lines else None
    skipped = max(options.skip_rows or 0, int(announced is not None))
    if announced and not options.delimiter:
        options = replace(options, delimiter=announced[1])  # which checks it
    comments = (
        [] if options.skip_rows is not None else list(takewhile(_is_comment, lines[skipped:]))
    )
    below = skipped + len(comments) * (skipped + len(comments) < len(lines))
    delimiter = _find_delimiter(lines[below:], options)

    rows = rows_of(lines, delimiter, below, options.quotes)
    if below > skipped:
        rows = _commented_header(lines[:below], rows, delimiter, options) + rows
    has_row_names, trailing = _extra_field(rows) if options.header else (False, False)
    if has_row_names or trailing:
        rows[0] = replace(rows[0], cells=[ROW_NAMES] * has_row_names + rows[0].cells)
        rows[1:] = [replace(row, cells=row.cells[: len(rows[0].cells)]) for row in rows[1:]]
    elif (
        len(rows) > 1
        and not rows[0].cells[-1]
        and len(rows[0].cells) == usual_width(rows[1:])[0] + 1 > 2
    ):
        rows[0] = replace(rows[0], cells=rows[0].cells[:-1])  # a delimiter after the names alone
    header = find_header(rows, options)
    if len(header.names) == 1 and delimiter != "," and not options.delimiter:
        return find_dialect(
            lines, replace(options, delimiter=",")
        )  # that mark is part of the cells
    if below > skipped:
        header = header._replace(title_lines=(header.rows or rows)[0].first_line - 1)

    body = [
        (row.first_line, row.cells) for row in rows if row.first_line > header.lines_before_data
    ]
    marks = (options.decimal, True) if options.decimal else find_decimal_mark(body, delimiter)
    ending = lines[min(max(0, header.lines_before_data - 1), len(lines) - 1)]
    newline = ending[len(ending.rstrip("\r\n")) :] or "\n"
    spelling = Spelling(tuple(options.missing), *marks)
    return Dialect(delimiter, spelling, newline, header, has_row_names, trailing)


def goes_on_alike(dialect: Dialect, ours: list[str], theirs: list[str], head: bytes) -> bool:
    """Whether a file under the same header has this dialect, going by each one's first row.

    Its own could be a row of units, or have a field more; and its decimal mark could be another.
    """
    commas = _QUOTED_COMMA if dialect.delimiter == "," else _COMMA
    if dialect.delimiter == ";" or dialect.spelling.decimal != "." or commas.search(head):
        return False
    return len(ours) == len(theirs) and any(
        one == other != "" or (NUMBER.fullmatch(one) and NUMBER.fullmatch(other))
        for one, other in zip(map(str.strip, ours), map(str.strip, theirs), strict=True)
    )


def describe(dialect: Dialect, encoding: str, blank_rows: int) -> list[str]:
    separators = (DELIMITERS | {SPACES: SPACES}).get(dialect.delimiter, repr(dialect.delimiter))
    facts = [f"{encoding} text separated by {separators}"]
    facts += ["decimal commas"] * (dialect.spelling.decimal == ",")
    facts += ["row names in the first column"] * dialect.has_row_names
    return facts + describe_layout(dialect.header, blank_rows)


def _is_comment(line: str) -> bool:
    """A line such as `#ff0000,red` or `#id,name` is part of the table."""
    return bool(re.match(r"#+(\s|$)|#[^,;|\t]*$", line))


def _commented_header(
    comments: list[str], rows: list[Row], delimiter: str, options: ReadOptions
) -> list[Row]:
    """The last comment, if it holds the names, as in `# x y` or `# of rooms,price`."""
    last = comments[-1].lstrip("# ") if delimiter == SPACES else comments[-1]
    [names, *_] = rows_of([*comments[:-1], last], delimiter, len(comments) - 1, options.quotes)
    filled = [row for row in rows if row.is_filled]
    is_header = options.header and ":" not in last and len(names.cells) == usual_width(rows)[0]
    if is_header and not has_words_over_numbers(filled[0], filled[1:], options):
        return [names]
    return []


def _extra_field(rows: list[Row]) -> tuple[bool, bool]:
    """Where every row has one more field than the header: is that a row name, or empty and last?"""
    body = [row.cells for row in rows[1:] if row.is_filled][: SAMPLE_ROWS - 2]
    if (
        not body
        or not rows[0].filled
        or any(len(cells) != len(rows[0].cells) + 1 for cells in body)
    ):
        return False, False
    if not any(cells[-1].strip() for cells in body):
        return False, True
    labels = [cells[0] for cells in body]
    numbers = [int(label) for label in labels if label.isdecimal()]
    are_counted = numbers[:2] in ([0, 1], [1, 2]) or not any(map(NUMBER.fullmatch, labels))
    is_split_cell = any(cells[1].startswith(" ") for cells in body)  # as "Smith, J" would be
    is_title = len(rows[0].cells) == 1
    return are_counted and len(set(labels)) == len(labels) > 1 and not (
        is_split_cell or is_title
    ), False


def _is_spaced(lines: list[str], options: ReadOptions, rival_width: int) -> bool:
    """Whether runs of spaces split every line alike, into a table and not into words."""
    rows = [row for row in rows_of(lines, SPACES, 0, options.quotes) if row.is_filled]
    width, alike = usual_width(rows[1:])
    if (
        width <= rival_width
        or alike < 0.9 * (len(rows) - 1)
        or len(rows[0].cells) not in (width, width - 1)
    ):
        return False
    columns = zip(*(row.cells for row in rows[1:] if len(row.cells) == width), strict=True)
    numeric = sum(2 * len([*filter(NUMBER.fullmatch, cells)]) > len(cells) for cells in columns)
    is_quoted = lines[0].count('"') == 2 * len(rows[0].cells) > 2
    is_aligned = rival_width == 1 and all(
        "  " in line for line in lines[:SAMPLE_ROWS] if line.strip()
    )
    return len(rows[0].cells) > 1 and (3 * numeric >= width or is_quoted or is_aligned)


def _find_delimiter(lines: list[str], options: ReadOptions) -> str:
    head = "".join(lines)
    if options.quotes and '"' in head:  # what a quoted cell holds could pass for a delimiter
        head = _QUOTED.sub("x", head)
    bare = io.StringIO(head, newline="").readlines()[:SAMPLE_ROWS]
    marks = [options.delimiter] if options.delimiter else [*DELIMITERS, " "]
    for line in bare:
        if len(line) > MAX_COLUMNS:  # before it is split into a list that would fill the memory
            check_width(1 + max(line.count(mark) for mark in marks if mark != " "))
    if options.delimiter:
        return options.delimiter
    delimiter = _most_even(
        [line.rstrip("\r\n") for line in bare], [m for m in DELIMITERS if m in head]
    )
    # Spaces win where the mark leaves the first line whole, or is a tab among many more spaces.
    width = 1 + (bare[0].count(delimiter) if bare else 0)
    may_be_spaced = bare and " " in bare[0] and (width == 1 or delimiter == "\t")
    return SPACES if may_be_spaced and _is_spaced(lines, options, 2 * width - 1) else delimiter


def _most_even(lines: list[str], candidates: list[str]) -> str:
    splits = {
        mark: [Row(line.split(mark), n, n) for n, line in enumerate(lines, 1)]
        for mark in candidates
    }
    scores = {mark: score for mark in candidates if (score := _evenness(splits[mark]))}
    even = _best(scores) or [","]
    if len(even) == 1 or even[0] == "\t":  # a cell hardly ever holds a tab
        return even[0]
    tables = {mark: [row for row in splits[mark] if len(row.cells) > 1] for mark in even}
    by_names, by_cells = (
        _best({mark: _neatness(tables[mark][part], even) for mark in even})
        for part in (slice(1), slice(1, None))
    )
    if agreed := [mark for mark in by_names if mark in by_cells]:
        return agreed[0]
    raise ColsieveError(
        f"its cells may be separated by {DELIMITERS[by_names[0]]} or by {DELIMITERS[by_cells[0]]}. "
        f"Pass --delimiter {by_names[0]!r} or --delimiter {by_cells[0]!r}"
    )


def _best(scores: dict[str, float]) -> list[str]:
    return [mark for mark, score in scores.items() if score == max(scores.values())]


def _neatness(rows: list[Row], marks: list[str]) -> float:
    """The share of cells that hold none of `marks`, but for commas in numbers and in prose."""
    cells = list(islice((cell for row in rows for cell in row.cells), SAMPLE_CELLS))
    words = [cell.replace(", ", "") for cell in cells if not NUMBER.fullmatch(cell.strip())]
    return 1 - sum(any(mark in word for mark in marks) for word in words) / max(1, len(cells))


def _evenness(rows: list[Row]) -> float:
    """The share of rows that this delimiter splits alike, or 0 if it leaves most of them whole."""
    split = [row for row in rows if len(row.cells) > 1]
    if not split:
        return 0
    filled = [row for row in rows if row.is_filled]
    from_first_split = [row for row in filled if row.first_line >= split[0].first_line]
    if 2 * len(split) <= len(from_first_split) and filled[0] is not split[0]:
        return 0
    return usual_width(split)[1] / max(1, len(filled))
