"""The count, mean and standard deviation of a numeric column's values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from colsieve.arrays import Integers, Records
from colsieve.blocks.block import Block, CompressedRows, Need
from colsieve.stats.base import ReadsCompressedRows, Statistic
from colsieve.stats.moments.across import is_row_major, read_across
from colsieve.stats.moments.down import read_down
from colsieve.stats.moments.scattered import read_scattered
from colsieve.stats.moments.state import MOMENTS, Bounds, merge_states
from colsieve.threads import Threads


@dataclass(frozen=True)
class Moments(Statistic[Records], ReadsCompressedRows):
    """Settled once more than `min_present` values vary with squares that sum to `max_squares`.

    The sum of squared deviations only grows as rows are added, which makes it a proof.
    """

    summary_type = MOMENTS
    need = Need.NUMBER

    max_squares: float = math.nan  # which no sum reaches, not even an infinite one
    min_present: int = 0

    def measure(self, block: Block, threads: Threads) -> Records:
        dense, bounds = block.row_numbers is None, self._bounds
        row_major = dense and is_row_major(block)
        if not row_major and (not dense or block.width >= threads.worth(block.cells)):
            return read_down(block, threads, bounds)

        def measure_rows(start: int, stop: int) -> Records:
            rows = block.between(start, stop)
            return read_across(rows, bounds) if row_major else read_down(rows, Threads(1), bounds)

        return self._in_pieces(measure_rows, block.rows, block.cells, threads)

    def summarise_rows(self, matrix: CompressedRows, threads: Threads) -> Records:
        rows, stored = len(matrix.row_starts) - 1, int(matrix.row_starts[-1])
        return self._in_pieces(partial(read_scattered, matrix), rows, stored, threads)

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

    def _in_pieces(
        self, measure: Callable[[int, int], Records], rows: int, cells: int, threads: Threads
    ) -> Records:
        """Give each thread a range of rows, and merge what they find."""
        pieces = min(threads.worth(cells), rows)
        ranges = list(pairwise(rows * piece // pieces for piece in range(pieces + 1)))
        total, *parts = threads.map(lambda between: measure(*between), ranges, cells)
        for part in parts:
            self.merge(total, part, np.arange(len(part)))
        return total
