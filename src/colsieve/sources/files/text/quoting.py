"""Finds the Arrow strings that need quotes, puts quotes round them, and takes them off."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import Array, Integers, Mask, boolean_array, text_array

QUOTE = ord('"')


def bytes_and_bounds(cells: pa.Array) -> tuple[Array, Array]:
    """The bytes of some strings, and where in them each begins and the last ends."""
    _, offsets, data = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def begin_with(cells: pa.Array, openings: Mask) -> Integers:
    """The places of the cells that are empty, or whose first byte `openings` marks."""
    data, bounds = bytes_and_bounds(cells)
    is_marked = openings.take(data.take(bounds[:-1], mode="clip")) if len(data) else False
    return np.flatnonzero((bounds[:-1] == bounds[1:]) | is_marked)


def hold_any(cells: pa.Array, marks: bytes) -> Mask:
    """On all of their bytes at once, which is much faster than Arrow's search of each cell."""
    data, bounds = bytes_and_bounds(cells)
    is_mark, found = np.zeros(len(data) + 1, np.bool_), np.zeros(len(cells), np.bool_)
    for mark in marks:
        is_mark[:-1] |= data == mark
    if is_mark.any():  # for an empty cell, `reduceat` gives the next one's first byte
        found = np.logical_or.reduceat(is_mark, bounds[:-1]) & (bounds[:-1] < bounds[1:])
    return found


def with_quotes(cells: pa.Array, which: Mask) -> pa.Array:
    if not which.any():
        return cells
    chosen, (quote, nothing) = boolean_array(which), text_array(['"', ""])
    escaped = pc.replace_substring(cells.filter(chosen), '"', '""')
    quoted = pc.binary_join_element_wise(quote, escaped, quote, nothing)
    return pc.replace_with_mask(cells, chosen, quoted)


def without_quotes(cells: pa.Array) -> pa.Array:
    if not (chosen := pc.starts_with(cells, '"')).true_count:
        return cells
    quoted = pc.ascii_rtrim_whitespace(cells.filter(chosen)).view(pa.binary())
    within = pc.replace_substring(pc.binary_slice(quoted, 1, -1), '""', '"')
    return pc.replace_with_mask(cells, chosen, within.view(pa.string()))
