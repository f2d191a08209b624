"""The columns of a text file's pieces that have been converted, kept for later rounds."""

import numpy as np
import pyarrow as pa

from colsieve.arrays import Floats, Integers, Mask, float_array
from colsieve.sources.files.text.traits import are_text
from colsieve.sources.files.text.typed import Typed
from colsieve.sources.streams.spill import Spill


class _Held:
    """What is kept of one piece. A column may be there twice, if it proved to be text."""

    def __init__(self, width: int) -> None:
        self.has = np.zeros((2, width), np.bool_)  # as numbers, and as text
        self.grids = 0
        self.grid_of, self.row_of = np.full((2, width), -1, np.int32)


class Converted:
    def __init__(self, width: int) -> None:
        self._width = width
        self.clear()

    def clear(self) -> None:
        self._spill, self._pieces = Spill(), dict[int, _Held]()

    def add(self, piece: int, columns: Integers, typed: Typed) -> None:
        if not len(columns):
            return
        held, text = self._pieces.setdefault(piece, _Held(self._width)), are_text(typed.traits)
        are_new = ~held.has[text.view(np.int8), columns]
        held.has[text.view(np.int8), columns] = True
        for place, cells in typed.others.items():
            if are_new[place]:
                self._spill[piece, int(columns[place]), bool(text[place])] = cells
        if len(new := np.flatnonzero(are_new[typed.in_grid])):
            grid = typed.grid if len(new) == len(typed.grid) else typed.grid[new]
            self._spill.keep_grid((piece, held.grids), grid)
            in_grid = columns[typed.in_grid[new]]
            held.grid_of[in_grid], held.row_of[in_grid] = held.grids, np.arange(len(new))
            held.grids += 1

    def lacks(self, piece: int, columns: Integers, as_text: Mask) -> Mask:
        if piece not in self._pieces:
            return np.ones(len(columns), np.bool_)
        return np.asarray(~self._pieces[piece].has[as_text.view(np.int8), columns])

    def fill(self, piece: int, columns: Integers, start: int, out: Floats) -> None:
        """With a row for each of these columns, which floats fit, from the piece's row `start`."""
        held = self._pieces[piece]
        for grid in range(held.grids):
            if (within := held.grid_of[columns] == grid).any():
                rows, stop = held.row_of[columns[within]].astype(np.int64), start + out.shape[1]
                out[within] = self._spill.from_grid((piece, grid), rows, start, stop)

    def array(self, piece: int, column: int, is_text: bool, start: int, stop: int) -> pa.Array:
        if is_text or self._pieces[piece].grid_of[column] < 0:
            return self._spill[piece, column, is_text][start:stop]
        self.fill(piece, np.array([column]), start, cells := np.empty((1, stop - start)))
        return float_array(cells[0])
