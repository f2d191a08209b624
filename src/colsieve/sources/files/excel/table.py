"""Worksheets as a table. Rules judge typed columns, while output gets the original cells."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CellError

from colsieve.arrays import Integers
from colsieve.sources.files.base import FileTable, match_columns
from colsieve.sources.files.columnar import Part
from colsieve.sources.files.excel.cells import Cells, as_text, as_values, is_filled, spell
from colsieve.sources.files.excel.workbook import read_sheet
from colsieve.sources.files.footer import (
    are_totals,
    check_footer,
    count_footer_rows,
    describe_footer,
    loses_its_label,
)
from colsieve.sources.files.header import SAMPLE_ROWS, Row, describe_layout, find_header
from colsieve.sources.files.inputs import Input
from colsieve.sources.files.options import ReadOptions
from colsieve.sources.streams.sequential import SequentialTable
from colsieve.sources.streams.spooled import spooled
from colsieve.wording import count

_NUMBERS = pa.int64(), pa.uint64(), pa.float64()


class _Sheet(NamedTuple):
    names: list[str]
    heading: Cells  # the names as they were typed, which may be numbers or dates
    columns: list[Cells]
    above: Sequence[Cells]  # the header's later rows, which output keeps, as it does the footer
    below: Sequence[Cells]
    facts: list[str]


class WorkbookTable(SequentialTable, FileTable):
    def __init__(self, sources: Sequence[Input], options: ReadOptions) -> None:
        sheets = [_find_table(source, options) for source in sources]
        self.paths, self._first = [source.path for source in sources], sheets[0]
        names, aligned = self._first.names, []
        for source, sheet in zip(sources, sheets, strict=True):
            places = match_columns(names, sources[0].label, sheet.names, source.label)
            aligned.append([sheet.columns[place] for place in places])
        self._columns = [list(chain(*parts)) for parts in zip(*aligned, strict=True)]
        self._values = pa.table([as_values(cells, options) for cells in self._columns], names)
        super().__init__(self._values.schema, spooled(self._values.to_batches))

    def how_read(self) -> list[str]:
        errors = list(map(type, chain(*self._columns))).count(CellError)
        converted = sum(map(_has_numbers_as_text, self._columns, self._values.columns))
        facts = {
            f"{count(errors, 'error cell')} read as missing": errors,
            f"text read as numbers in {count(converted, 'column')}": converted,
        }
        return self._first.facts + [fact for fact, is_so in facts.items() if is_so]

    def as_cells(self, columns: Integers) -> tuple[Cells, list[Cells]]:
        """The heading and the columns, as the worksheet has them."""
        first = self._first
        above = [[row[n] for n in columns] for row in first.above]
        below = [cells for row in first.below if (cells := _footer_cells(row, columns))]
        return [first.heading[n] for n in columns], [
            [*(row[place] for row in above), *self._columns[n], *(row[place] for row in below)]
            for place, n in enumerate(columns)
        ]

    def as_written(self, columns: Integers) -> tuple[list[str], Iterator[list[pa.Array]]]:
        heading, cells = self.as_cells(columns)
        return list(map(spell, heading)), iter([list(map(as_text, cells))])


def excel_part(source: Input, options: ReadOptions) -> Part:
    """For a workbook that is read together with Parquet or Arrow files."""
    table = WorkbookTable([source], options)
    return Part(source, table.schema, table.pieces, table.how_read())


def _find_table(source: Input, options: ReadOptions) -> _Sheet:
    skipped = options.skip_rows or 0
    with source.reading():
        rows, which_sheet = read_sheet(source.as_file().read(), options)
        top = enumerate(rows[skipped : skipped + SAMPLE_ROWS], skipped + 1)
        header = find_header([Row(list(map(spell, row)), n, n) for n, row in top], options)
        above = header.lines_before_data
        end = len(rows) - _count_footer_rows(rows[above:], options)
    body, footer = (list(filter(is_filled, part)) for part in (rows[above:end], rows[end:]))
    layout = describe_layout(header, end - above - len(body)) + describe_footer(len(footer))
    return _Sheet(
        names=[name.strip() for name in header.names],
        heading=rows[header.rows[0].first_line - 1] if header.rows else header.names,
        columns=list(zip(*body, strict=True)) or [()] * len(header.names),
        above=[rows[row.first_line - 1] for row in header.rows[1:]],
        below=footer,
        facts=[which_sheet, *layout],
    )


def _count_footer_rows(rows: Sequence[Cells], options: ReadOptions) -> int:
    def numbers(some: Sequence[Cells]) -> list[float]:
        columns = (as_values(cells, options) for cells in zip(*some, strict=True))
        return [pc.sum(one).as_py() or 0 if one.type in _NUMBERS else 0 for one in columns]

    def is_sum_of_those_above(place: int) -> bool:
        return place < len(rows) and are_totals(numbers([rows[-place]]), numbers(rows[:-place]))

    def row_at(place: int) -> Row:
        return Row(list(map(spell, rows[-place])), 0, 0)

    width = len(rows[0]) if rows else 0
    found = count_footer_rows(row_at, len(rows), width, options, is_sum_of_those_above)
    return check_footer(found, len(rows))


def _footer_cells(row: Cells, columns: Integers) -> Cells:
    """A note is about the whole table, so it stays even if the column that it was typed in goes."""
    filled = [cell for cell in row if spell(cell).strip()]
    if len(filled) == 1 and isinstance(filled[0], str):
        return [filled[0], *[None] * (len(columns) - 1)]
    return [] if loses_its_label(list(map(spell, row)), columns) else [row[n] for n in columns]


def _has_numbers_as_text(cells: Cells, values: pa.ChunkedArray) -> bool:
    return values.type in _NUMBERS and str in map(
        type, compress(cells, values.is_valid().to_pylist())
    )
