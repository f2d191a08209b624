"""Copies some cells of each row, byte for byte. Adjacent ones go as one run."""

import numpy as np
import pyarrow as pa

from colsieve.arrays import Array, Integers
from colsieve.jit import kernel
from colsieve.memory.bits import copy_bytes
from colsieve.memory.tiles import uncounted_bytes
from colsieve.sources.files.text.cells import Cells


def copied_runs(cells: Cells, positions: Integers, delimiter: str, newline: str) -> pa.Array:
    """A string for each row. `delimiter` is the one that the cells already have between them."""
    breaks = np.flatnonzero(np.diff(positions) != 1)
    firsts, lasts = positions[np.append(0, breaks + 1)], positions[np.append(breaks, -1)]
    size = int(cells.ends[-1, -1] - cells.ends[0, 0]) if cells.rows else 0
    lines = pa.allocate_buffer(np.bincount(positions).max() * size + cells.rows * len(newline))
    bounds, ending = np.zeros(cells.rows + 1, np.int32), np.array([*newline.encode()], np.uint8)
    text = np.frombuffer(lines, np.uint8)
    _copy(cells.data, cells.ends, firsts, lasts, ord(delimiter), ending, text, bounds)
    return pa.Array.from_buffers(pa.string(), cells.rows, [None, pa.py_buffer(bounds), lines])


@kernel
def _copy(
    data: Array,
    ends: Array,
    firsts: Integers,
    lasts: Integers,
    delimiter: int,
    ending: Array,
    text: Array,
    bounds: Array,
) -> None:
    source, target, at = uncounted_bytes(data), uncounted_bytes(text), 0
    for row in range(len(ends)):
        for run in range(len(firsts)):
            start = ends[row, np.uint64(firsts[run])] + 1
            length = ends[row, np.uint64(lasts[run] + 1)] - start
            copy_bytes(target, at, source, start, length)
            target[at + length], at = delimiter, at + length + 1
        for place in range(len(ending)):  # over the last delimiter
            target[at - 1 + place] = ending[place]
        bounds[row + 1] = at = at - 1 + len(ending)
