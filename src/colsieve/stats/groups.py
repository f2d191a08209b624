"""In how many groups of rows a column has two or more values."""

import numpy as np

from colsieve.arrays import Floats, Integers, Records
from colsieve.blocks.block import Need
from colsieve.blocks.tiles import TILE, load, load_row_numbers
from colsieve.jit import kernel
from colsieve.stats.base import down_columns
from colsieve.stats.columns import codes_of, each_column
from colsieve.stats.evidence import Evidence
from colsieve.threads import claim

# `job` says which column the record describes, so that none has to be cleared for the next.
_GROUP = np.dtype(
    [("job", "i8"), ("value", "f8"), ("residue", "f8"), ("stored", "i8"), ("varies", "?")],
    align=True,
)


def group_of_each_row(evidence: Evidence, by: Integers) -> Integers:
    groups = np.zeros(evidence.rows, np.int64)
    for column in each_column(evidence, by):
        codes = codes_of(column.dense())
        groups = codes_of(groups * (codes.max() + 1) + codes)
    return groups


def count_varying_groups(evidence: Evidence, columns: Integers, groups: Integers) -> Integers:
    sizes, found = np.bincount(groups), [np.empty(0, np.int64)]
    for block in evidence.whole_columns(columns, Need.IDENTITY):
        found.append(np.zeros(block.width, np.int64))
        down_columns(_count, block, evidence.threads, block.row_layouts, groups, sizes, found[-1])
    return np.concatenate(found)


@kernel
def _count(
    queue: Integers,
    layouts: Records,
    columns: Records,
    scratch: Floats,
    row_layouts: Records,
    groups: Integers,
    sizes: Integers,
    varying: Integers,
) -> None:
    states, touched = np.zeros(len(sizes), _GROUP), np.empty(len(sizes), np.int64)
    sparse, row_scratch = len(row_layouts) > 0, np.zeros(len(scratch))
    for job in claim(queue):
        column = columns[job]
        start = found = met = 0
        while start < column.length and found < len(sizes):
            count = min(TILE, column.length - start)
            values, residues, _ = load(layouts[column.layout], column.index, start, count, scratch)
            numbers = load_row_numbers(row_layouts, column, start, count, row_scratch)
            for place in range(count):
                group = groups[int(numbers[place])]
                state, value, residue = states[group], values[place], residues[place]
                if state.job != job + 1:
                    state.job, state.value, state.stored, state.varies = job + 1, np.nan, 0, False
                    touched[met] = group
                    met += 1
                state.stored += 1
                if state.value != state.value:
                    state.value, state.residue = value, residue
                differs = (value == value) & ((value != state.value) | (residue != state.residue))
                found += differs & ~state.varies
                state.varies |= differs
            start += count
        for place in range(met if sparse else 0):  # a zero that is not stored is a second value
            state = states[touched[place]]
            has_zero = state.stored < sizes[touched[place]]
            found += has_zero and not state.varies and state.value == state.value
        varying[job] = found
