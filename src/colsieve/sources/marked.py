"""A table in which the cells that equal a marker read as missing. The user's table is unchanged.

Every statistic reads blocks, so none of them needs to know of markers.
"""

from collections.abc import Sequence

import numpy as np

from colsieve.arrays import Array, Integers, Mask
from colsieve.memory.block import Block, Need, array_block
from colsieve.memory.columns import values_of
from colsieve.memory.kinds import Kind
from colsieve.memory.layouts import Storage
from colsieve.memory.objects import are_numbers
from colsieve.memory.row_sample import RowSample
from colsieve.memory.tiles import EXACT_INTEGERS
from colsieve.memory.values import Tag, Values
from colsieve.sources.frames.sparse import SparseTable
from colsieve.sources.markers import Matcher
from colsieve.sources.reading import Markers
from colsieve.sources.spelt_numbers import spelt_numbers
from colsieve.sources.table import LocalTable
from colsieve.threads import Threads

_CELLS_AT_ONCE = 2**18  # their copies stay in the cache
_FIRST_ROWS, _GROWTH = 64, 8


def with_markers(table: LocalTable, markers: Sequence[Markers] | None) -> LocalTable:
    """`markers` are each column's own."""
    if markers is None or not any(markers):
        return table
    marked = MarkedTable(table, markers)
    return (table.sparse and marked.as_sparse()) or marked


class MarkedTable(LocalTable):
    def __init__(self, table: LocalTable, markers: Sequence[Markers]) -> None:
        self._table, self._markers = table, markers
        self.names, self.index, self.row_labels = table.names, table.index, table.row_labels
        self.streamed, self.from_text = table.streamed, table.from_text
        sets = {one: number for number, one in enumerate(dict.fromkeys([(), *markers]))}
        self._matchers = list(map(Matcher, sets))
        self._matcher_of = np.array([sets[one] for one in markers])  # 0 for no marker
        self._marks_numbers = np.array([bool(one.numbers) for one in self._matchers])
        self._expected: Integers = np.empty(0, np.int64)
        self._kinds: dict[int, Kind] = {}  # of columns that are not numeric with their markers in

    @property
    def rows(self) -> int:  # type: ignore[override]
        return self._table.rows

    def kinds(self, columns: Integers) -> Array:
        kinds = np.array(self._table.kinds(columns))
        doubtful = np.flatnonzero((kinds == Kind.OTHER) & (self._matcher_of[columns] > 0))
        if unknown := set(columns[doubtful].tolist()) - self._kinds.keys():
            types = self._table.type_names()
            self._kinds |= {column: self._kind(column, types[column]) for column in unknown}
        kinds[doubtful] = [self._kinds[column] for column in columns[doubtful].tolist()]
        return kinds

    def type_names(self) -> list[str]:
        return self._table.type_names()

    def preview(self) -> LocalTable | None:
        if (first_rows := self._table.preview()) is None:
            return None
        first_rows.from_text = self.from_text
        return MarkedTable(first_rows, self._markers)

    def may_prove_text(self, columns: Integers) -> Mask:
        return self._table.may_prove_text(columns)

    def first_words(self, columns: Integers) -> dict[int, str]:
        return self._table.first_words(columns)

    def expect_repeats(self, columns: Integers, partners: Integers) -> None:
        self._expected = np.union1d(columns, partners)  # markers are matched as values, not bytes

    def prepare(self, columns: Integers, threads: Threads) -> None:
        self._table.prepare(np.union1d(columns, self._expected), threads)

    def select(self, columns: Integers) -> object:
        return self._table.select(columns)

    def in_place(self, columns: Integers) -> Mask:
        return self._table.in_place(columns) & ~self._may_match(columns) & (not self._table.sparse)

    def affordable_rows(self, columns: Integers, start: int) -> int:
        rows = max(_FIRST_ROWS, _CELLS_AT_ONCE // len(columns))
        inner = rows if self._table.sparse else self._table.affordable_rows(columns, start)
        return min(rows, inner, self.rows - start)

    def missing_counts(self, columns: Integers, enough: int, threads: Threads) -> Integers:
        counts, plain = np.full(len(columns), -1), ~self._may_match(columns)
        counts[plain] = self._table.missing_counts(columns[plain], enough, threads)
        return counts

    def read(self, columns: Integers, start: int, stop: int, need: Need, threads: Threads) -> Block:
        if not self._may_match(columns).any():
            return self._table.read_dense(columns, start, stop, need, threads)
        block = self._table.read_dense(columns, start, stop, Need.IDENTITY, threads)
        values, found = self._blanked(block, columns)
        if not found and block.values is None:
            return block
        grid = values.pairs.reshape(len(columns), block.rows, 2)
        if self.from_text:
            for place in np.flatnonzero(self.kinds(columns) != self._table.kinds(columns)):
                numbers = spelt_numbers(Values.coded_as(values, grid[place]))
                grid[place, :, 0], grid[place, :, 1] = numbers, 0
        if not grid[..., 1].any():
            return array_block(np.ascontiguousarray(grid[..., 0]).T)
        is_number = need in (Need.NUMBER, Need.TERM)
        return RowSample(values.as_numbers() if is_number else values, block.rows).block()

    def as_sparse(self) -> LocalTable | None:
        """A copy with NaN for each marker. None if 0 is one, or if floats would round a cell."""
        if any(0 in matcher.numbers for matcher in self._matchers):
            return None
        matrix = self._table.sparse_columns(np.arange(len(self.names)))
        cells = matrix.data.astype(np.float64)
        if matrix.dtype.kind != "f" and abs(cells).max(initial=0) >= EXACT_INTEGERS:
            return None
        matcher_of = self._matcher_of.repeat(np.diff(matrix.indptr))
        for number, matcher in enumerate(self._matchers):
            found = matcher.among_numbers(cells, matrix.dtype == np.float32)
            cells[found & (matcher_of == number)] = np.nan
        if not np.isnan(cells).any():
            return self._table
        matrix.data = cells
        return SparseTable(matrix, front=self._table)

    def _may_match(self, columns: Integers) -> Mask:
        matcher = self._matcher_of[columns]
        holds_more = self._table.kinds(columns) != Kind.NUMBER
        return np.asarray(self._marks_numbers[matcher] | ((matcher > 0) & holds_more))

    def _blanked(self, block: Block, columns: Integers) -> tuple[Values, bool]:
        """A copy of the block's cells with the markers missing, and whether there were any."""
        values, matcher_of = values_of(block), self._matcher_of[columns]
        are_single = block.layouts["storage"][block.columns["layout"]] == Storage.FLOAT32
        found = np.zeros(block.cells, np.bool_)
        for number in set(matcher_of.tolist()) - {0}:
            matches = self._matchers[number].among(values, are_single.repeat(block.rows))
            found |= matches & (matcher_of == number).repeat(block.rows)
        values.pairs[found] = np.nan, 0
        return values, bool(found.any())

    def _kind(self, column: int, type_name: str) -> Kind:
        """Numeric, if only markers kept a column of objects, or of a text file, from being so."""
        is_spelt = self.from_text and self._matchers[self._matcher_of[column]].has_words
        if not (is_spelt or type_name == "object"):
            return Kind.OTHER
        one, start, has_markers = np.array([column]), 0, False
        while start < self.rows:
            stop = start + min(_FIRST_ROWS + _GROWTH * start, self.affordable_rows(one, start))
            block = self._table.read(one, start, stop, Need.IDENTITY, Threads(1))
            values, found = self._blanked(block, one)
            if not (_spells_numbers(values) if is_spelt else _holds_numbers(values)):
                return Kind.OTHER
            start, has_markers = stop, has_markers or found
        if not has_markers:
            return Kind.OTHER
        return Kind.NUMBER if is_spelt else Kind.LONG_NUMBER


def _spells_numbers(values: Values) -> bool:
    present = ~np.isnan(values.pairs[:, 0])
    return bool((abs(spelt_numbers(values)[present]) < EXACT_INTEGERS).all())


def _holds_numbers(values: Values) -> bool:
    tags = values.pairs[~np.isnan(values.pairs[:, 0]), 1]
    are_plain = (tags < Tag.LOCAL_TIME) | (tags == Tag.OBJECT)
    return bool(are_plain.all()) and are_numbers(values.objects)
