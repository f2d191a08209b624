"""The count, mean and standard deviation of a numeric column's values.

The mean is kept in two floats and the spread as a deviation, not its square, so that neither an
offset of 1e18 nor a scale of 1e-200 costs accuracy.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from colsieve.arrays import Floats, Integers, Record, Records
from colsieve.blocks.block import Block, transposed
from colsieve.blocks.tiles import FIRST_TILE, TILE, announce, load, new_scratch
from colsieve.jit import add_in_any_order, helper, kernel
from colsieve.stats.base import Statistic, down_columns, record_type
from colsieve.threads import Threads, claim

MOMENTS = record_type(
    present=np.int64,
    mean=np.float64,
    mean_residue=np.float64,
    deviation=np.float64,
    varies=np.bool_,  # by equality, whatever the deviation rounds to
)

# A row-major block is summed in patches whose sums stay in the first-level cache. With few
# columns left it is quicker to gather each one's cells.
_PATCH_ROWS, _PATCH_COLUMNS = 16, 128
_STRIP_ROWS = 1024
_FEWEST_ACROSS = 16


@dataclass(frozen=True)
class Moments(Statistic[Records]):
    """Settled once more than `min_present` values vary with squares that sum to `max_squares`.

    The sum of squared deviations only grows as rows are added, which makes it a proof.
    """

    summary_type = MOMENTS
    arithmetic = True

    max_squares: float = math.nan  # which no sum reaches, not even an infinite one
    min_present: int = 0

    def measure(self, block: Block, threads: Threads) -> Records:
        step, pitch = block.layouts[0]["step"], block.layouts[0]["pitch"]
        dense = block.row_numbers is None
        row_major = dense and len(block.layouts) == 1 and 0 < abs(pitch) < abs(step)
        pieces = min(threads.worth(block.cells), block.rows)
        if not row_major and (not dense or block.width >= pieces):
            return self._down(block, threads)

        def measure_rows(bounds: tuple[int, int]) -> Records:
            rows = block.between(*bounds)
            return self._across(rows) if row_major else self._down(rows, Threads(1))

        cuts = [block.rows * piece // pieces for piece in range(pieces + 1)]
        total, *parts = threads.map(measure_rows, list(pairwise(cuts)), block.cells)
        for part in parts:
            self.merge(total, part, np.arange(block.width))
        return total

    def merge(self, total: Records, part: Records, at: Integers) -> Records:
        _merge(total, part, at, self._bounds)
        return total

    def summarise(self, state: Records) -> Records:
        return state

    def exhaustive(self) -> "Moments":
        return Moments()

    @property
    def _bounds(self) -> tuple[float, int]:
        return self.max_squares, self.min_present

    def _down(self, block: Block, threads: Threads) -> Records:
        states = np.zeros(block.width, MOMENTS)
        down_columns(_measure_down, block, threads, block.rows, self._bounds, states)
        return states

    def _across(self, block: Block) -> Records:
        states = np.zeros(block.width, MOMENTS)
        indices = np.ascontiguousarray(block.columns["index"])
        layouts = np.concatenate([block.layouts, transposed(block.layouts)])
        # Lines a multiple of 4096 bytes apart would compete for the same places in the cache.
        sums = new_scratch(5 * ((int(indices.max()) | 511) + 105)).reshape(5, -1)
        _measure_across(layouts, indices, block.rows, new_scratch(), sums, self._bounds, states)
        return states


@helper
def _absorb(
    state: Record, present: int, mean: float, residue: float, deviation: float, varies: bool
) -> None:
    """Merge the moments of further values into `state`, by Chan's formula."""
    if present == 0:
        return
    if state.present == 0:
        state.mean, state.mean_residue, state.deviation = mean, residue, deviation
        state.varies = varies
    elif varies or state.varies or mean != state.mean or residue != state.mean_residue:
        state.varies = True
        gap = (mean - state.mean) + (residue - state.mean_residue)
        unit = max(max(state.deviation, deviation), abs(gap))
        if not (abs(gap) < np.inf and unit < np.inf):
            state.deviation = np.inf
        elif unit > 0:
            old, new = (
                state.present / (state.present + present),
                present / (state.present + present),
            )
            ours, theirs, between = state.deviation / unit, deviation / unit, gap / unit
            pooled = old * ours * ours + new * theirs * theirs + old * new * between * between
            state.deviation = unit * math.sqrt(pooled)
            shift = state.mean_residue + new * gap
            moved = state.mean + shift
            state.mean, state.mean_residue = moved, shift - (moved - state.mean)
    state.present += present


@helper
def _absorb_sums(
    state: Record,
    pivot: float,
    pivot_residue: float,
    present: int,
    total: float,
    squares: float,
    distance: float,
) -> bool:
    """Merge sums of offsets from a pivot, unless squaring may have overflowed or underflowed.

    The pivot is one of the column's values until it varies, so a `distance` above 0 proves that
    it does.
    """
    if not (distance == 0 or 1e-140 < distance < 1e140):
        return False
    offset = total / present
    deviation = math.sqrt(max(squares / present - offset * offset, 0.0))
    _absorb(state, present, pivot, pivot_residue + offset, deviation, distance > 0)
    return True


@helper
def _absorb_tile(state: Record, values: Floats, residues: Floats) -> None:
    pivot, pivot_residue = state.mean, state.mean_residue
    if state.present == 0:
        for row in range(len(values)):
            pivot, pivot_residue = values[row], residues[row]
            if pivot == pivot:
                break
    present, total, squares, distance = 0, 0.0, 0.0, 0.0
    for row in range(len(values)):
        found = values[row] == values[row]
        offset = (values[row] - pivot) + (residues[row] - pivot_residue)
        offset = offset if found else 0.0
        present += found
        total = add_in_any_order(total, offset)
        squares = add_in_any_order(squares, offset * offset)
        distance = add_in_any_order(distance, abs(offset))
    if not _absorb_sums(state, pivot, pivot_residue, present, total, squares, distance):
        for row in range(len(values)):
            value = values[row]
            _absorb(state, 1 if value == value else 0, value, residues[row], 0.0, False)


@helper
def _settle(state: Record, bounds: tuple[float, int]) -> None:
    max_squares, min_present = bounds
    squares = state.deviation * state.deviation * state.present
    state.settled |= state.varies and state.present > min_present and squares >= max_squares


@helper
def _rows_wanted(state: Record, max_squares: float) -> int:
    """A tile that would settle the column if it went on as it began."""
    if state.present == 0 and max_squares == max_squares:
        return FIRST_TILE
    rows = 1.25 * max_squares / (state.deviation * state.deviation) - state.present
    return (int(rows) | 31) + 1 if 0 <= rows < TILE else TILE


@kernel
def _measure_down(
    queue: Integers,
    layouts: Records,
    columns: Records,
    scratch: Floats,
    rows: int,
    bounds: tuple[float, int],
    states: Records,
) -> None:
    for job in claim(queue):
        column, state = columns[job], states[job]
        soon = columns[min(job + 4, len(columns) - 1)]
        announce(layouts[soon.layout], soon.index, 0, FIRST_TILE + 8)
        start = 0
        while start < column.length and not state.settled:
            count = min(_rows_wanted(state, bounds[0]), column.length - start)
            values, residues, _ = load(layouts[column.layout], column.index, start, count, scratch)
            _absorb_tile(state, values, residues)
            _settle(state, bounds)
            start += len(values)
        _absorb(state, rows - column.length, 0.0, 0.0, 0.0, False)
        _settle(state, bounds)


@helper
def _sum_patch(
    by_row: Record, top: int, bottom: int, left: int, width: int, scratch: Floats, sums: Floats
) -> bool:
    """The sums of `_absorb_tile`, for adjacent columns at once. False if a cell has a residue."""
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
def _measure_across(
    layouts: Records,
    indices: Integers,
    rows: int,
    scratch: Floats,
    sums: Floats,
    bounds: tuple[float, int],
    states: Records,
) -> None:
    """Read a row-major grid in memory order, a strip of rows at a time."""
    by_column, by_row = layouts[0], layouts[1]
    start = 0
    while start < rows:
        count = min(FIRST_TILE + 16 * start, _STRIP_ROWS, rows - start)
        unsettled = width = 0
        for job in range(len(states)):
            state = states[job]
            if not state.settled:
                unsettled, width = unsettled + 1, max(width, indices[job] + 1)
                # With no value yet there is no pivot, and NaN makes `_absorb_sums` refuse.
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
                summed and _absorb_sums(state, pivot, 0.0, int(present), total, squares, distance)
            ):
                values, residues, _ = load(by_column, index, start, count, scratch)
                _absorb_tile(state, values, residues)
            _settle(state, bounds)
        start += count


@kernel
def _merge(total: Records, part: Records, at: Integers, bounds: tuple[float, int]) -> None:
    for job in range(len(part)):
        state, other = total[at[job]], part[job]
        _absorb(state, other.present, other.mean, other.mean_residue, other.deviation, other.varies)
        _settle(state, bounds)
