"""A source whose rows this process can read."""

from collections.abc import Iterator
from typing import Any, TypeVar, cast

import numpy as np

from colsieve.arrays import Integers, Mask, Records
from colsieve.memory.block import Block, Need
from colsieve.memory.columns import Cells, Column, keys_of, unpack_columns
from colsieve.memory.values import Values
from colsieve.sources.base import Source
from colsieve.sources.containers import as_table
from colsieve.sources.statistic import Statistic
from colsieve.sources.table import LocalTable
from colsieve.sources.target import vector_table
from colsieve.threads import Threads
from colsieve.tuning import tuning

Result = TypeVar("Result")

COPIED_CELLS = 2**23  # the most that are copied at once as whole columns
_DENSE_CELLS, _DENSE_ROWS = 2**21, 2**15


class Local(Source):
    """A table in memory or in files, or one partition of a cluster's. Only it has blocks."""

    table: LocalTable
    _expected: Statistic[Any, Records] | None = None

    def _compute(self, statistic: Statistic[Any, Result], columns: Integers) -> Result:
        return statistic.compute_local(self, columns)

    def threads_to_read(self, columns: Integers) -> Threads:
        are_at_hand = not self.table.sparse and self.table.in_place(columns).all()
        return self.threads if are_at_hand else Threads(1)

    def expect(self, statistic: Statistic[Any, Records]) -> None:
        """It is shown the text that other statistics read, which mostly spares it a copy."""
        self._expected = statistic
        self._shown, self._stopped = np.zeros((2, len(self.names)), np.bool_)

    def has_stopped(self, statistic: Statistic[Any, Records], columns: Integers) -> Mask:
        """Which columns an expected statistic need not read."""
        is_expected = statistic == self._expected
        return self._stopped[columns] if is_expected else np.zeros(len(columns), np.bool_)

    def read(self, columns: Integers, start: int, stop: int, need: Need) -> Block:
        block = self.table.read(columns, start, stop, need, self.threads)
        is_of_labels = block.values is not None and need is Need.IDENTITY
        if self._expected and is_of_labels and not self._shown[columns].all():
            self._shown[columns] = True
            self._stopped[columns] |= self._expected.stops_within(block)
        return block

    def for_target(self, vector: Any = None) -> "Local":
        table = self.table if vector is None else vector_table(vector, self.rows, self.table.index)
        return Local(table, self.threads)

    def local(self, why: str, rule: object = "") -> "Local":
        return self

    def over(self, container: Any) -> "Local":
        """Another table with the same rows, and so with the same target."""
        return Local(as_table(container), self.threads, self.target)

    @property
    def local_target(self) -> tuple["Local", Integers]:
        """For work that is only asked for where there is a target."""
        return cast(tuple[Local, Integers], self.target)

    def target_cells(self, need: Need) -> Values:
        source, column = self.local_target
        return next(source.each_cells(column, need)).at(slice(None))

    def dense_blocks(
        self, columns: Integers, need: Need, start: int = 0, stop: int | None = None
    ) -> Iterator[tuple[int, Block]]:
        """These columns side by side, a few megabytes at a time, each with its first row."""
        stop = self.rows if stop is None else min(stop, self.rows)
        step = min(max(_DENSE_CELLS // len(columns), 16), _DENSE_ROWS, tuning.most_rows)
        for first in range(start, stop, step):
            last = min(first + step, stop)
            yield first, self.table.read_dense(columns, first, last, need, self.threads)

    def whole_columns(
        self, columns: Integers, need: Need, rows: int | None = None
    ) -> Iterator[Block]:
        """These columns in order, some at a time, each with all its rows or the first `rows`."""
        rows = min(self.rows, rows or self.rows)
        at_once = self.table.sparse or self.table.in_place(columns).all()
        size = max(1, len(columns) if at_once else COPIED_CELLS // rows)
        for first in range(0, len(columns), size):
            yield self.table.read(columns[first : first + size], 0, rows, need, self.threads)

    def each_cells(self, columns: Integers, need: Need) -> Iterator[Cells]:
        for block in self.whole_columns(columns, need):
            yield from unpack_columns(block)

    def each_column(self, columns: Integers, need: Need = Need.IDENTITY) -> Iterator[Column]:
        for values, row_numbers, rows in self.each_cells(columns, need):
            yield Column(keys_of(*values.pairs.T), row_numbers, rows)
