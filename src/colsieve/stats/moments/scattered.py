"""Moments of a CSR matrix, whose stored cells come in no order of column."""

import math

import numpy as np

from colsieve.arrays import Floats, Record, Records
from colsieve.blocks.block import CompressedRows, layout_records
from colsieve.blocks.tiles import TILE, load, new_scratch
from colsieve.jit import helper, kernel
from colsieve.stats.moments.state import MOMENTS, SAFE_SIZES, absorb, absorb_sums

# Kept apart from the states and small, since each cell lands on a different one.
_SUMS = np.dtype(
    [("pivot", "f8"), ("total", "f8"), ("squares", "f8"), ("present", "i4"), ("missing", "i4")]
)


def read_scattered(matrix: CompressedRows, start: int, stop: int) -> Records:
    states, sums = np.zeros(matrix.width, MOMENTS), np.zeros(matrix.width, _SUMS)
    layouts = layout_records([matrix.cells.layout, matrix.column_numbers.layout])
    stored = int(matrix.row_starts[start]), int(matrix.row_starts[stop])
    _read(layouts, stored, stop - start, (new_scratch(), new_scratch()), sums, states)
    return states


@helper
def _flush(sums: Record, state: Record) -> None:
    distance = math.sqrt(sums.squares)
    absorb_sums(state, sums.pivot, 0.0, sums.present + 0, sums.total, sums.squares, distance)
    sums.present, sums.total, sums.squares = 0, 0.0, 0.0


@kernel
def _read(
    layouts: Records,
    stored: tuple[int, int],
    rows: int,
    scratches: tuple[Floats, Floats],
    all_sums: Records,
    states: Records,
) -> None:
    for start in range(stored[0], stored[1], TILE):
        count = min(TILE, stored[1] - start)
        values, residues, plain = load(layouts[0], 0, start, count, scratches[0])
        columns, _, _ = load(layouts[1], 0, start, count, scratches[1])
        for place in range(count):
            value, column = values[place], np.uint64(columns[place])
            sums = all_sums[column]
            pivot = sums.pivot if sums.present else value
            offset = value - pivot
            size = abs(offset) + (offset == 0)
            if plain & (size > SAFE_SIZES[0]) & (size < SAFE_SIZES[1]):
                sums.pivot = pivot
                sums.total += offset
                sums.squares += offset * offset
                sums.present += 1
                if sums.present == TILE:
                    _flush(sums, states[column])
            elif value == value:
                absorb(states[column], 1, value, residues[place], 0.0, False)
            else:
                sums.missing += 1
    for job in range(len(states)):
        sums, state = all_sums[job], states[job]
        _flush(sums, state)
        absorb(state, rows - state.present - sums.missing, 0.0, 0.0, 0.0, False)
