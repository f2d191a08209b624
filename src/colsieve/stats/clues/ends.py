"""The two least and the two greatest of a column's values, which show a code such as -999."""

from dataclasses import dataclass

import numpy as np

from colsieve.arrays import Floats, Integers, Records
from colsieve.jit import helper, kernel, per_cell
from colsieve.memory.block import Block, Need
from colsieve.memory.tiles import load, tile_rows
from colsieve.stats.base import ColumnStatistic, run_on_columns
from colsieve.threads import Threads, claim

# For each side: the outermost value, how often it occurs, and the next distinct value. The high
# side holds its values negated, so that both sides are a search for the least.
ENDS = np.dtype([("sides", np.float64, (2, 3)), ("stopped", np.bool_)], align=True)
_NO_VALUES = np.inf, 0, np.inf
_RUN = 256


@dataclass(frozen=True)
class Ends(ColumnStatistic[Records]):
    result_type = ENDS
    need = Need.NUMBER
    numeric_only = True

    def measure_block(self, block: Block, threads: Threads) -> Records:
        sides, zeros = np.empty((block.width, 2, 3)), block.rows - block.columns["length"]
        sides[:] = _NO_VALUES
        sides[zeros > 0, :, 0], sides[..., 1] = 0, zeros[:, None]
        run_on_columns(_find_ends, block, threads, sides)
        states = np.zeros(block.width, ENDS)
        states["sides"] = sides
        return states

    def merge_at(self, total: Records, part: Records, at: Integers) -> Records:
        both = np.stack([total["sides"][at], part["sides"]])
        both[both[..., 1] == 0] = _NO_VALUES  # as in a batch where the column was not numeric
        ends, times, nexts = both[..., 0], both[..., 1], both[..., 2]
        has_end = ends == (end := ends.min(axis=0))
        merged = end, (times * has_end).sum(axis=0), np.where(has_end, nexts, ends).min(axis=0)
        total["sides"][at] = np.stack(merged, axis=-1)
        return total

    def unknown(self, columns: int) -> Records:
        states = np.zeros(columns, ENDS)
        states["sides"] = np.nan
        return states


@helper
def _include(low: Floats, high: Floats, values: Floats) -> None:
    """Counting vectorises, and few runs hold a value that is new to either side."""
    least, second_least, most, second_most = low[0], low[2], -high[0], -high[2]
    at_least = at_most = outer = 0
    for row in range(len(values)):
        value = values[row]
        at_least += value == least
        at_most += value == most
        outer += (value < second_least) & (value != least) | (value > second_most) & (value != most)
    if not outer:
        low[1] += at_least
        high[1] += at_most
        return
    for row in range(len(values)):
        if values[row] < second_least or values[row] <= least:
            _admit(low, values[row])
        if values[row] > second_most or values[row] >= most:
            _admit(high, -values[row])


@per_cell
def _admit(side: Floats, value: float) -> None:
    if value < side[0]:
        side[0], side[1], side[2] = value, 1, side[0]
    elif value == side[0]:
        side[1] += 1
    elif value < side[2]:
        side[2] = value


@kernel
def _find_ends(
    queue: Integers, layouts: Records, columns: Records, scratch: Floats, sides: Floats
) -> None:
    for job in claim(queue):
        column, low, high, start = columns[job], sides[job, 0], sides[job, 1], 0
        while start < column.length:
            count = tile_rows(column, start)
            values, _ = load(layouts[column.layout], column.index, start, count, scratch)
            for first in range(0, count, _RUN):
                _include(low, high, values[first : first + _RUN])
            start += count
