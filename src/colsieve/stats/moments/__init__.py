"""The count, mean and standard deviation of a numeric column's values."""

import math
from dataclasses import dataclass

import numpy as np

from colsieve.arrays import Integers, Mask, Records
from colsieve.blocks.block import Block, Need
from colsieve.blocks.grids import is_row_major
from colsieve.stats.base import Statistic
from colsieve.stats.moments.across import read_across
from colsieve.stats.moments.down import read_down
from colsieve.stats.moments.scattered import read_scattered
from colsieve.stats.moments.state import MOMENTS, Bounds, merge_states
from colsieve.tables.base import Table
from colsieve.threads import Threads


@dataclass(frozen=True)
class Moments(Statistic[Records]):
    """Settled once more than `min_present` values vary with squares that sum to `max_squares`.

    The sum of squared deviations only grows as rows are added, which makes it a proof.
    """

    summary_type = MOMENTS
    need = Need.TERM

    max_squares: float = math.nan  # which no sum reaches, not even an infinite one
    min_present: int = 0

    def measure(self, block: Block, threads: Threads) -> Records:
        dense, bounds = block.row_numbers is None, self._bounds
        row_major = is_row_major(block)
        if not row_major and (not dense or block.width >= threads.worth(block.cells)):
            return read_down(block, threads, bounds)

        def measure_rows(start: int, stop: int) -> Records:
            rows = block.between(start, stop)
            return read_across(rows, bounds) if row_major else read_down(rows, Threads(1), bounds)

        total, *parts = threads.split(measure_rows, 0, block.rows, block.cells)
        for part in parts:
            self.merge(total, part, np.arange(len(part)))
        return total

    def shortcut(
        self, table: Table, columns: Integers, threads: Threads
    ) -> tuple[Records, Mask] | None:
        if not (matrix := table.compressed_rows(threads)):
            return None
        states, known = read_scattered(matrix, threads)
        return states.take(columns), known[columns]

    def merge(self, total: Records, part: Records, at: Integers) -> Records:
        merge_states(total, part, at, self._bounds)
        return total

    def summarise(self, state: Records) -> Records:
        return state

    def exhaustive(self) -> "Moments":
        return Moments()

    @property
    def _bounds(self) -> Bounds:
        return self.max_squares, self.min_present
