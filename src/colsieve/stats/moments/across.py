"""Moments of a row-major grid, read in memory order."""

import numpy as np

from colsieve.arrays import Floats, Integers, Record, Records
from colsieve.blocks.block import Block, transposed
from colsieve.blocks.tiles import FIRST_TILE, announce, load, new_scratch
from colsieve.jit import helper, kernel
from colsieve.stats.moments.state import MOMENTS, Bounds, absorb_sums, absorb_tile, settle

# A row-major block is summed in patches whose sums stay in the first-level cache. With few
# columns left it is quicker to gather each one's cells.
_PATCH_ROWS, _PATCH_COLUMNS = 16, 128
_STRIP_ROWS = 1024
_FEWEST_ACROSS = 16


def is_row_major(block: Block) -> bool:
    step, pitch = block.layouts[0]["step"], block.layouts[0]["pitch"]
    return len(block.layouts) == 1 and 0 < abs(pitch) < abs(step)


def read_across(block: Block, bounds: Bounds) -> Records:
    states = np.zeros(block.width, MOMENTS)
    indices = np.ascontiguousarray(block.columns["index"])
    layouts = np.concatenate([block.layouts, transposed(block.layouts)])
    # Lines a multiple of 4096 bytes apart would compete for the same places in the cache.
    sums = new_scratch(5 * ((int(indices.max()) | 511) + 105)).reshape(5, -1)
    _read(layouts, indices, block.rows, new_scratch(), sums, bounds, states)
    return states


@helper
def _sum_patch(
    by_row: Record, top: int, bottom: int, left: int, width: int, scratch: Floats, sums: Floats
) -> bool:
    """The sums of `absorb_tile`, for adjacent columns at once. False if a cell has a residue."""
    count = min(_PATCH_COLUMNS, width - left)
    next_down, next_left = (0, left + count) if left + count < width else (_PATCH_ROWS, 0)
    pivots, presents = sums[0, left:], sums[1, left:]
    totals, squares, distances = sums[2, left:], sums[3, left:], sums[4, left:]
    for row in range(top, bottom):
        announce(by_row, row + next_down, next_left, min(_PATCH_COLUMNS, width - next_left))
        values, _, plain = load(by_row, row, left, count, scratch)
        if not plain:
            return False
        for place in range(count):
            found = values[place] == values[place]
            offset = values[place] - pivots[place]
            offset = offset if found else 0.0
            presents[place] += 1.0 if found else 0.0
            totals[place] += offset
            squares[place] += offset * offset
            distances[place] += abs(offset)
    return True


@helper
def _sum_strip(
    by_row: Record, width: int, start: int, stop: int, scratch: Floats, sums: Floats
) -> bool:
    for line in range(1, len(sums)):
        for place in range(width):
            sums[line, place] = 0.0
    for top in range(start, stop, _PATCH_ROWS):
        bottom = min(top + _PATCH_ROWS, stop)
        for left in range(0, width, _PATCH_COLUMNS):
            if not _sum_patch(by_row, top, bottom, left, width, scratch, sums):
                return False
    return True


@kernel
def _read(
    layouts: Records,
    indices: Integers,
    rows: int,
    scratch: Floats,
    sums: Floats,
    bounds: Bounds,
    states: Records,
) -> None:
    by_column, by_row = layouts[0], layouts[1]
    start = 0
    while start < rows:
        count = min(FIRST_TILE + 16 * start, _STRIP_ROWS, rows - start)
        unsettled = width = 0
        for job in range(len(states)):
            state = states[job]
            if not state.settled:
                unsettled, width = unsettled + 1, max(width, indices[job] + 1)
                # With no value yet there is no pivot, and NaN makes `absorb_sums` refuse.
                usable = state.present > 0 and (state.varies or state.mean_residue == 0)
                sums[0, indices[job]] = state.mean if usable else np.nan
        if unsettled == 0:
            return
        summed = start > 0 and unsettled >= _FEWEST_ACROSS + width // 16
        summed = summed and _sum_strip(by_row, width, start, start + count, scratch, sums)
        for job in range(len(states)):
            state, index = states[job], indices[job]
            if state.settled:
                continue
            pivot, present, total, squares, distance = sums[:, index]
            if not (
                summed and absorb_sums(state, pivot, 0.0, int(present), total, squares, distance)
            ):
                values, residues, _ = load(by_column, index, start, count, scratch)
                absorb_tile(state, values, residues)
            settle(state, bounds)
        start += count
