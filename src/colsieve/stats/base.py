"""Statistics with one record to a column, which read in rounds and can stop early."""

from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from typing import ClassVar, Self, TypeVar

import numpy as np

from colsieve.arrays import Integers, Mask, Records
from colsieve.memory.block import Block, Need
from colsieve.memory.kinds import Kind
from colsieve.memory.tiles import new_scratch
from colsieve.sources.local import COPIED_CELLS, Local
from colsieve.sources.partitioned import Partitioned
from colsieve.sources.statistic import Statistic
from colsieve.sources.table import LocalTable
from colsieve.threads import Threads
from colsieve.tuning import tuning

State = TypeVar("State")
Result = TypeVar("Result")

# Columns that must be copied are read in groups, so that a wide table still gets tall blocks.
_COLUMNS_PER_GROUP = 32
_STREAMED_PER_GROUP = 512  # more, since each group is another visit to the file
_GROWTH = 4  # of the rows from one round to the next


class ColumnStatistic(Statistic[State, Records]):
    """Its settings are the bounds past which a rule is certain to keep a column.

    Past them it reads no more of the column, and marks its record `stopped`. The figures in such
    a record describe only the rows that were read; those in any other are exact.
    """

    result_type: ClassVar[np.dtype]
    need: ClassVar[Need] = Need.IDENTITY
    compares_columns: ClassVar[bool] = False  # so needs all of its columns in one block

    @abstractmethod
    def measure_block(self, block: Block, threads: Threads) -> State:
        """The state of each column of one block."""

    @abstractmethod
    def merge_at(self, total: State, part: State, at: Integers) -> State:
        """Add the state of other rows to the columns `at` of `total`, whose memory it may reuse."""

    def exhaustive(self) -> Self:
        return type(self)()

    def shortcut(
        self, table: LocalTable, columns: Integers, threads: Threads
    ) -> tuple[Records, Mask] | None:
        """Records found some quicker way than by blocks, and which of them are right."""
        return None

    @property
    def most_values(self) -> int:
        """The most values of one column that a state holds while it is being measured."""
        return 0

    @property
    def values_kept(self) -> int:
        """The most values of one column that a state holds once every row is read."""
        return 0

    @property
    def fewest_rows(self) -> int:
        """How many rows a column is unlikely to stop within."""
        return 0

    @property
    def bytes_per_column(self) -> int:
        """The most that a state takes for one column, where that is large."""
        return 0

    def measure(self, part: Local, columns: Integers) -> State:
        """Each round reads more rows, of only the columns that have not stopped."""
        still_open = np.arange(len(columns))
        total: State | None = None
        start = values_held = 0
        while True:
            reading = columns[still_open] if start else columns
            stop = start + self._next_rows(part.table, reading, start, values_held)
            block = part.read(reading, start, stop, self.need)
            state = self.measure_block(block, part.threads)
            total = state if total is None else self.merge_at(total, state, still_open)
            records, start = self.records(total), start + block.rows
            if start == part.rows or records["stopped"].all():
                return total
            still_open = np.flatnonzero(~records["stopped"])
            values_held = int(records["distinct"][still_open].max()) if self.most_values > 1 else 0

    def records(self, state: State) -> Records:
        """The state's record for each column. Most states are just that."""
        return np.asarray(state)

    def finish(self, state: State) -> Records:
        return self.records(state)

    def merge(self, one: State, other: State) -> State:
        return self.merge_at(copy(one), other, np.arange(len(self.records(one))))

    def compute_local(self, source: Local, columns: Integers) -> Records:
        if not len(columns):
            return np.empty(0, self.result_type)
        statistic = self if tuning.early_exit else self.exhaustive()
        if not (found := statistic.shortcut(source.table, columns, source.threads)):
            return statistic._read_in_groups(source, columns)
        records, known = found
        if not known.all():
            records[~known] = statistic._read_in_groups(source, columns[~known])
        return records

    def compute_partitioned(self, source: Partitioned, columns: Integers) -> Records:
        records = np.empty(len(columns), self.result_type)
        size = max(1, tuning.state_bytes // max(1, self.bytes_per_column))
        run = source.run if self == self.exhaustive() else source.narrow
        for first in range(0, len(columns), size):
            records[first : first + size] = run(self, columns[first : first + size])
        return records

    def _read_in_groups(self, source: Local, columns: Integers) -> Records:
        """As few groups of columns as bound what is copied, and what the states hold."""
        table = source.table
        if len(columns) > 1 and self.values_kept * len(columns) > COPIED_CELLS and not table.sparse:
            halves = np.array_split(columns, 2)
            return np.concatenate([self._read_in_groups(source, half) for half in halves])
        in_place = table.in_place(columns)
        if self.compares_columns or table.sparse or in_place.all():
            return self.finish(self.measure(source, columns))
        records, copied = np.empty(len(columns), self.result_type), np.flatnonzero(~in_place)
        size = _STREAMED_PER_GROUP if table.streamed else _COLUMNS_PER_GROUP
        if self.most_values > 1:
            size = min(size, max(2, COPIED_CELLS // table.rows))
        groups = np.split(copied, range(size, len(copied), size))
        for group in filter(len, [np.flatnonzero(in_place), *groups]):
            records[group] = self.finish(self.measure(source, columns[group]))
        return records

    def _next_rows(self, table: LocalTable, columns: Integers, start: int, values_held: int) -> int:
        rows = min(tuning.most_rows, table.rows - start)
        if table.in_place(columns).all() or (table.sparse and self.most_values > 1):
            return rows
        # A kernel can stop part-way through a block but a copy cannot, so copies start small.
        wanted = tuning.first_rows + max(_GROWTH * start, self.fewest_rows * 9 // 8)
        if start or self.fewest_rows > 1:  # a round costs about as much as copying this many cells
            wanted = max(wanted, tuning.first_rows**2 // len(columns))
        if rows > 2 * wanted:  # or else the remainder is not worth a round of its own
            rows = wanted
        # Each merge revisits every value held, so blocks must grow with them to stay linear.
        # Those of numbers can grow further, since no cell is long.
        are_numbers = values_held and (table.kinds(columns) == Kind.NUMBER).all()
        for_merging = values_held * (_GROWTH**2 if are_numbers else _GROWTH)
        return min(rows, max(table.affordable_rows(columns, start), for_merging))


def record_type(**fields: type) -> np.dtype:
    return np.dtype([*fields.items(), ("stopped", np.bool_)], align=True)


def run_on_columns(
    kernel: Callable[..., Result], block: Block, threads: Threads, *arguments: object
) -> list[Result]:
    """Run a kernel that claims whole columns of the block, on as many threads as pay."""

    def run(queue: Integers) -> Result:
        return kernel(queue, block.layouts, block.columns, new_scratch(), *arguments)

    return threads.share(run, block.width, block.cells)
