"""Proves columns constant, or copies of others, by their bytes, so that neither is converted."""

import numpy as np

from colsieve.arrays import Array, Integers, Mask
from colsieve.jit import kernel
from colsieve.memory.bits import word_at
from colsieve.memory.tiles import uncounted_bytes
from colsieve.sources.files.text.cells import Cells


class Repeats:
    """Columns that are expected to repeat their partners. A constant is its own partner."""

    def __init__(self, columns: Integers, partners: Integers, first: Cells) -> None:
        self._columns, self._partners = columns, partners
        self._are_constant = columns == partners
        self._first_cells = _first_cells(first, columns[self._are_constant])
        self._differ = np.zeros(len(columns), np.bool_)

    def compare(self, cells: Cells, positions: Integers, is_spelt_alike: bool) -> None:
        """In a file with another decimal mark, the same bytes may be another value."""
        if cells.rows and len(self._columns):
            own, differ = positions[self._columns], self._differ.copy()
            _compare(cells.data, cells.ends, own, positions[self._partners], differ)
            have_moved = _first_cells(cells, own[self._are_constant]) != self._first_cells
            differ[self._are_constant] |= have_moved | (not is_spelt_alike)
            self._differ[differ] = True  # no flag is cleared, so threads need no lock

    def proven(self) -> tuple[Integers, Integers]:
        """The columns and their partners, once every row has been compared."""
        return self._columns[~self._differ], self._partners[~self._differ]


def _first_cells(cells: Cells, positions: Integers) -> Array:
    starts, stops = cells.ends[0, positions] + 1, cells.ends[0, positions + 1]
    bounds = zip(starts.tolist(), stops.tolist(), strict=True)
    return np.array([cells.data[start:stop].tobytes() for start, stop in bounds], object)


@kernel
def _compare(
    text: Array, ends: Array, positions: Integers, partners: Integers, found: Mask
) -> None:
    data = uncounted_bytes(text)
    for row in range(len(ends)):
        for column in range(len(positions)):
            if found[column]:
                continue
            position, partner = np.uint64(positions[column]), np.uint64(partners[column])
            other_row, one = np.uint64(0 if partner == position else row), np.uint64(1)
            at, other = ends[row, position] + 1, ends[other_row, partner] + 1
            left = ends[row, position + one] - at
            difference = left - (ends[other_row, partner + one] - other)
            while left > 0 and not difference:
                # The shift discards the bytes that lie past the cell's end.
                difference = (word_at(data, at) ^ word_at(data, other)) << 64 - 8 * min(left, 8)
                at, other, left = at + 8, other + 8, left - 8
            if difference:
                found[column] = True
