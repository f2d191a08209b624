"""Counts and comparisons of a row-major grid's columns, in one pass along its rows."""

from typing import NamedTuple

import numpy as np

from colsieve.arrays import Array, Integers
from colsieve.blocks.grids import Grid
from colsieve.jit import kernel
from colsieve.threads import Threads

_ROWS_AT_ONCE = 4  # counted in registers between visits to the counters
_STRIP_ROWS = 64  # compared between looks at which pairs have parted


class TwoValues(NamedTuple):
    """For each column of a grid, two of its values and how often they occur in some rows."""

    values: Array  # 2 by width
    times: Array  # 3 by width; the last line counts the missing cells


def count_across(grid: Grid, start: int, stop: int, threads: Threads) -> list[TwoValues]:
    """One result for each thread's share of the rows."""

    def count(first: int, last: int) -> TwoValues:
        values = np.tile(np.fmax.reduce(grid.head(min(stop, first + 8))[first:]), (2, 1))
        times = np.zeros((3, grid.width), np.int32)
        _count(grid.cells, grid.stride, first, last, values, times)
        return TwoValues(values, times)

    return threads.split(count, start, stop, (stop - start) * grid.width)


def agree_until(grid: Grid, pairs: Integers, start: int, stop: int, threads: Threads) -> Integers:
    """For each pair of indices, a row before which their cells from `start` have equal bits."""
    bits = grid.cells.view(f"u{grid.cells.itemsize}")
    order = np.argsort(pairs[:, 0])
    in_order = np.ascontiguousarray(np.vstack([pairs[order].T, order]))

    def compare(first: int, last: int) -> Integers:
        until = np.full(len(pairs), stop)
        _compare(bits, grid.stride, first, last, in_order.astype(np.uint32), until)
        return until

    return np.asarray(np.min(threads.split(compare, start, stop, (stop - start) * len(pairs)), 0))


@kernel
def _count(cells: Array, stride: int, start: int, stop: int, values: Array, times: Array) -> None:
    """The second value is the first that is found to differ from the first."""
    ones, others = values[0], values[1]
    one_times, other_times, missing_times = times[0], times[1], times[2]
    apart = -((start - stop) // _ROWS_AT_ONCE)  # long runs of memory, which the processor foresees
    for top in range(start, start + apart):
        for index in range(len(ones)):
            one, other = ones[index], others[index]
            firsts = seconds = missing = 0
            for step in range(_ROWS_AT_ONCE):
                row = top + step * apart
                is_row = row < stop  # the last row stands in for any past it, uncounted
                cell = cells[np.uint64((row if is_row else stop - 1) * stride + index)]
                other = cell if (other == one) | (other != other) else other
                firsts += is_row & (cell == one)
                seconds += is_row & (cell == other) & (cell != one)
                missing += is_row & (cell != cell)
            others[index] = other
            one_times[index] += firsts
            other_times[index] += seconds
            missing_times[index] += missing


@kernel
def _compare(
    bits: Array, stride: int, start: int, stop: int, pairs: Array, until: Integers
) -> None:
    """`pairs` has a line for each side, and one for positions in `until`. It is used up."""
    ours, theirs, places = pairs[0], pairs[1], pairs[2]
    unlike, left = np.zeros(len(places), bits.dtype), len(places)
    for top in range(start, stop, _STRIP_ROWS):
        for row in range(top, min(top + _STRIP_ROWS, stop)):
            cells = bits[row * stride :]
            for pair in range(left):
                unlike[pair] |= cells[ours[pair]] ^ cells[theirs[pair]]
        still = 0
        for pair in range(left):
            if unlike[pair]:
                until[places[pair]], unlike[pair] = top, 0
            else:
                ours[still], theirs[still], places[still] = ours[pair], theirs[pair], places[pair]
                still += 1
        left = still
        if left == 0:
            return
