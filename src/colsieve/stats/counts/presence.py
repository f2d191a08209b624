"""How many of a column's cells are not missing."""

import sys
from dataclasses import dataclass, replace

import numpy as np

from colsieve.arrays import Array, Floats, Integers, Mask, Records
from colsieve.jit import kernel
from colsieve.memory.block import Block, Need
from colsieve.memory.kinds import common_kinds
from colsieve.memory.row_major import large_grid_of
from colsieve.memory.tiles import FIRST_TILE, TILE, load
from colsieve.sources.base import Source
from colsieve.sources.local import Local
from colsieve.sources.partitioned import Partitioned
from colsieve.sources.statistic import Statistic
from colsieve.sources.table import LocalTable
from colsieve.stats.base import ColumnStatistic, record_type, run_on_columns
from colsieve.stats.counts.row_major import count_along_rows
from colsieve.threads import Threads, claim

PRESENCE = record_type(present=np.int64)


@dataclass(frozen=True)
class Presence(ColumnStatistic[Records]):
    """Stops once `enough` cells are present."""

    is_shared = True
    result_type = PRESENCE
    need = Need.PRESENCE

    enough: int = sys.maxsize

    def measure_block(self, block: Block, threads: Threads) -> Records:
        states = np.zeros(block.width, PRESENCE)
        if (complete := block.are_complete).any():
            block = replace(block, columns=block.columns.copy())
            block.columns["length"][complete] = 0
        states["present"] = block.rows - block.columns["length"]
        if complete.all():
            return states
        grid, start = large_grid_of(block), 0
        for stop in (min(self.enough, block.rows), block.rows):
            still_open = int(np.count_nonzero(states["present"] < self.enough))
            if grid and start < stop and grid.repays(still_open):
                missing = np.sum(
                    [p.times[2] for p in count_along_rows(grid, start, stop, threads)], 0
                )
                states["present"] += (stop - start - missing)[block.columns["index"]]
                start = stop
        if start < block.rows:
            rest = block.between(start, block.rows) if start else block
            run_on_columns(_count_present, rest, threads, self.enough, states)
        return states

    def shortcut(
        self, table: LocalTable, columns: Integers, threads: Threads
    ) -> tuple[Records, Mask]:
        missing = table.missing_counts(columns, self.enough, threads)
        return self.records(presence_records(table.rows - missing)), missing >= 0

    def merge_at(self, total: Records, part: Records, at: Integers) -> Records:
        total["present"][at] += part["present"]
        return total

    def records(self, state: Records) -> Records:
        state["stopped"] = state["present"] >= self.enough
        return state


@dataclass(frozen=True)
class ColumnKinds(Statistic[Records, Records]):
    """The `Kind` of each column, to which rows where it is all missing contribute nothing."""

    def measure(self, part: Local, columns: Integers) -> Records:
        return self._of(part, columns)

    def compute_partitioned(self, source: Partitioned, columns: Integers) -> Records:
        return self._of(source, columns)

    def merge(self, one: Records, other: Records) -> Records:
        both = kind_records(common_kinds(one["kind"], other["kind"]), True)
        return np.where(other["has_values"], np.where(one["has_values"], both, other), one)

    def _of(self, source: Source, columns: Integers) -> Records:
        present = source.compute(Presence(1), columns)["present"]
        return kind_records(source.kinds(columns), present > 0)


def kind_records(kinds: Array, has_values: Mask | bool) -> Records:
    records = np.empty(len(kinds), [("kind", np.int8), ("has_values", np.bool_)])
    records["kind"], records["has_values"] = kinds, has_values
    return records


def presence_records(present: Integers) -> Records:
    records = np.zeros(len(present), PRESENCE)
    records["present"] = present
    return records


@kernel
def _count_present(
    queue: Integers,
    layouts: Records,
    columns: Records,
    scratch: Floats,
    enough: int,
    states: Records,
) -> None:
    for job in claim(queue):
        column, present = columns[job], states[job].present
        layout = layouts[column.layout]
        start = 0
        while start < column.length and present < enough:
            count = min(max(enough - present, 4 * FIRST_TILE), TILE, column.length - start)
            values, _ = load(layout, column.index, start, count, scratch)
            for row in range(len(values)):
                present += values[row] == values[row]
            start += len(values)
        states[job].present = present
