"""Proves by their first and last bytes that cells are not missing, so that none is converted."""

from collections.abc import Sequence

import numpy as np

from colsieve.arrays import Array, Integers
from colsieve.jit import kernel
from colsieve.memory.tiles import uncounted_bytes
from colsieve.sources.files.spellings import PLACEHOLDERS
from colsieve.sources.files.text.cells import SPACE, Cells
from colsieve.sources.files.text.pieces import Piece, Pieces
from colsieve.sources.files.text.quoting import QUOTE

_MAY_OPEN, _MAY_CLOSE = 1, 2  # a cell that is missing


def surely_present(pieces: Pieces, columns: Integers, enough: int, rows: int) -> Integers:
    """A lower bound on each column's present cells, which ends at `enough` or when out of reach."""
    edges = _edges(pieces.files[0].dialect.spelling.missing)
    present, unread, still_open = np.zeros_like(columns), rows, np.arange(len(columns))

    def count(piece: Piece, cells: Cells) -> tuple[Integers, Integers, int]:
        places = still_open  # which the loop below may replace at any time
        found, positions = np.zeros_like(places), piece.positions[columns[places]]
        _count(cells.data, cells.ends, positions, cells.syntax.quote, edges, found)
        return places, found, cells.rows

    for places, found, rows_read in pieces.each(range(len(pieces)), count):
        present[places] += found
        unread -= rows_read
        still_open = np.flatnonzero((present < enough) & (present + unread >= enough))
        if not len(still_open):
            break
    return present


def _edges(missing: Sequence[str]) -> Array:
    """For each byte, whether a missing cell may begin with it, and whether one may end with it."""
    edges = np.zeros(256, np.uint8)
    # Spaces and quotes may surround a marker, and a byte past ASCII could be in any encoding.
    edges[: SPACE + 1] = edges[QUOTE] = edges[128:] = _MAY_OPEN | _MAY_CLOSE
    for word in filter(None, map(str.encode, [*missing, *PLACEHOLDERS])):
        edges[word[0]] |= _MAY_OPEN
        edges[word[-1]] |= _MAY_CLOSE
    return edges


@kernel
def _count(
    text: Array, ends: Array, positions: Integers, quote: int, edges: Array, found: Integers
) -> None:
    data = uncounted_bytes(text)
    for row in range(len(ends)):
        for column in range(len(positions)):
            position = np.uint64(positions[column])
            start, stop = ends[row, position] + 1, ends[row, position + np.uint64(1)] + 0
            is_quoted = int(data[start] == quote)
            first, last = start + is_quoted, stop - 1 - is_quoted
            both = edges[data[first]] & _MAY_OPEN | edges[data[last]] & _MAY_CLOSE
            found[column] += (first <= last) & (both != _MAY_OPEN | _MAY_CLOSE)
