"""Counts of a row-major block's constants and rare flags, which are read to their last row."""

import numpy as np

from colsieve.arrays import Integers, Mask, Records
from colsieve.blocks.block import Block
from colsieve.blocks.grids import Grid, large_grid_of
from colsieve.stats.across import count_across
from colsieve.stats.hash_table import ENTRY
from colsieve.threads import Threads

_HEAD_ROWS, _HEAD_COLUMNS = 1024, 127
_GOLDEN = 0.6180339887498949  # spreads the picks evenly, in step with no pattern of columns
_EXACT_INTEGERS = 2.0**53


def count_two_valued(
    block: Block, share: float, threads: Threads
) -> tuple[Mask, Records, Integers] | None:
    """Which columns were counted in full, their entries in column order, and their missing cells.

    None unless enough columns begin with one value in this `share` of their rows to repay a pass.
    """
    grid, indices = large_grid_of(block), block.columns["index"]
    if not (grid and grid.repays(_dominated(grid, indices, block.rows, share))):
        return None
    parts = count_across(grid, 0, block.rows, threads)
    values = np.concatenate([part.values for part in parts]).T[indices].astype(np.float64)
    times = np.concatenate([part.times[:2] for part in parts]).T[indices]
    missing = np.sum([part.times[2] for part in parts], axis=0)[indices]
    counted = times.sum(axis=1) + missing == block.rows
    if grid.cells.dtype.kind != "f":
        counted &= (abs(values) < _EXACT_INTEGERS).all(axis=1)
    found = counted[:, None] & (times > 0)
    entries = np.zeros(np.count_nonzero(found), ENTRY)
    entries["value"], entries["times"] = values[found], times[found]
    entries["column"] = np.nonzero(found)[0]
    return counted, entries, missing[counted]


def _dominated(grid: Grid, indices: Integers, rows: int, share: float) -> float:
    """A guess at how many columns will be read to the end. A wrong one costs only time."""
    some = (np.arange(_HEAD_COLUMNS) * _GOLDEN % 1 * len(indices)).astype(np.int64)
    head = grid.head(min(_HEAD_ROWS, 1 + rows // 2))[:, indices[some]]
    alike = np.count_nonzero((head == head[0]) | (head != head), axis=0)
    low, high = np.fmin.reduce(head), np.fmax.reduce(head)
    has_two = ~((low < head) & (head < high)).any(axis=0)
    return float(np.mean(has_two & (alike >= share * len(head))) * len(indices))
