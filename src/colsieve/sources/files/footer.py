"""Finds notes and totals under a table, in text and in worksheets alike."""

import math
import re
from collections.abc import Callable, Sequence

from colsieve.arrays import Integers
from colsieve.errors import ColsieveError
from colsieve.sources.files.header import Row
from colsieve.sources.files.options import ReadOptions
from colsieve.sources.files.spellings import rough_number
from colsieve.wording import count

MOST_FOOTER_ROWS = 30

_NOTE = re.compile(
    r"#\s|\*+\s?\w|©|\(\d+ rows?\b|(data )?(sources?|notes?|fuente|quelle|updated|exported)\s*:",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|suma|gesamt|totale|totaal)\s*:?", re.IGNORECASE)


def count_footer_rows(
    row_at: Callable[[int], Row],
    rows: int,
    width: int,
    options: ReadOptions,
    is_sum_of_those_above: Callable[[int], bool],
) -> int:
    """How many of a table's last `rows`, blank ones included, are not data.

    Both functions take a row's place from the end, from 1.
    """
    if options.skip_footer is not None:
        return options.skip_footer
    found = 0
    rows = min(rows, MOST_FOOTER_ROWS) if width > 1 else 0
    for place in range(1, rows + 1):
        if not (row := row_at(place)).filled:
            continue
        is_short, is_lone = len(row.cells) < width, len(row.filled) == 1
        if place < rows and _is_split_sentence(row) and not _is_split_sentence(row_at(place + 1)):
            is_lone = True
        just_above = map(row_at, range(place + 1, min(place + 3, rows) + 1))
        is_prose = is_short and " " in row.filled[0] and not all(one.filled for one in just_above)
        if is_prose or ((is_short or is_lone) and _NOTE.match(row.filled[0])):
            found = place
        else:
            is_total = len(row.cells) >= width and any(map(_TOTAL.fullmatch, row.filled[:2]))
            return place if is_total and is_sum_of_those_above(place) else found
    return found


def check_footer(rows: int, most: int) -> int:
    if rows > most:
        raise ColsieveError("nothing is left above the skipped footer. Skip fewer rows")
    return rows


def _is_split_sentence(row: Row) -> bool:
    """Whether a space follows each separator, as in `Source: ONS, 2021`."""
    return len(row.cells) > 1 and all(cell.startswith(" ") for cell in row.cells[1:])


def loses_its_label(cells: Sequence[str], kept: Integers) -> bool:
    """Whether a footer row's first word is in a column that goes, so it would pass for data."""
    words = (n for n, cell in enumerate(cells) if cell.strip() and rough_number(cell) is None)
    return (label := next(words, None)) is not None and label not in kept


def are_totals(cells: Sequence[float], sums: Sequence[float]) -> bool:
    """Whether some cell is its column's sum, to within the rounding of what was added."""
    pairs = zip(cells, sums, strict=True)
    return any(cell and math.isclose(cell, total, rel_tol=1e-3) for cell, total in pairs)


def describe_footer(rows: int) -> list[str]:
    return [f"{count(rows, 'row')} of totals or notes at the end set aside"] * bool(rows)
