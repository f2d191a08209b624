"""SciPy's sparse matrices and arrays. Only stored cells are ever read or copied."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from colsieve.arrays import Array, Integers, Mask
from colsieve.blocks.block import (
    Block,
    CompressedRows,
    Need,
    array_block,
    column_records,
    layout_records,
)
from colsieve.blocks.kinds import Kind
from colsieve.blocks.sources import numpy_in_place, numpy_source
from colsieve.errors import ColsieveError
from colsieve.jit import kernel
from colsieve.tables.base import COPY_BUDGET, Table
from colsieve.threads import Threads

_BYTES_PER_COPIED_CELL = 24  # a value and an index, by rows and then by columns


class SparseTable(Table):
    """`matrix` gives the cells. A `front`, if any, is the same table in the user's container."""

    sparse = True

    def __init__(
        self, container: Any, matrix: Callable[[], Any] | None = None, front: Table | None = None
    ) -> None:
        if container.ndim != 2:
            raise ColsieveError(
                f"This sparse array has shape {container.shape}, but a table has rows and "
                "columns. Reshape it to two dimensions."
            )
        self._container, self._front = container, front
        self._load = matrix or (lambda: container)
        self.rows = container.shape[0]
        self.names = front.names if front else range(container.shape[1])

    @cached_property
    def _matrix(self) -> Any:
        """As it came if it is CSR, and otherwise as tidy CSC."""
        matrix = self._load()
        if not numpy_in_place(matrix.dtype):
            raise ColsieveError(
                f"A sparse matrix of {matrix.dtype} cannot be read. Convert it to floats, "
                "integers or booleans of at most 64 bits."
            )
        if matrix.format == "csr":
            return matrix
        if matrix.format == "csc":
            # A new wrapper: SciPy notes the answer on the object, and an old note may be stale.
            matrix = sp.csc_array((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
            if matrix.has_canonical_format and matrix.data.all():
                return matrix
        return _tidy(matrix.tocsc(copy=True))

    @cached_property
    def _by_columns(self) -> Any:
        return self._matrix if self._matrix.format == "csc" else _tidy(self._matrix.tocsc())

    @cached_property
    def _by_rows(self) -> Any:
        return self._matrix.tocsr()

    def kinds(self, columns: Integers) -> Array:
        return np.full(len(columns), Kind.NUMBER, np.int8)

    def in_place(self, columns: Integers) -> Mask:
        return np.full(len(columns), self._matrix.format == "csc")

    def affordable_rows(self, columns: Integers, start: int) -> int:
        starts = self._matrix.indptr
        budget = min(int(starts[start]) + COPY_BUDGET // _BYTES_PER_COPIED_CELL, int(starts[-1]))
        return max(1, int(np.searchsorted(starts, budget, "right")) - 1 - start)

    def compressed_rows(self) -> CompressedRows | None:
        return self._compressed_rows

    @cached_property
    def _compressed_rows(self) -> CompressedRows | None:
        matrix = self._matrix
        if matrix.format != "csr" or _has_repeats(matrix.indptr, matrix.indices, len(self.names)):
            return None
        cells, numbers = numpy_source(matrix.data), numpy_source(matrix.indices)
        return CompressedRows(len(self.names), cells, numbers, matrix.indptr)

    def sparse_columns(self, columns: Integers) -> Any:
        return self._by_columns[:, columns]

    def read_dense(
        self, columns: Integers, start: int, stop: int, need: Need, threads: Threads
    ) -> Block:
        return array_block(self._by_rows[start:stop][:, columns].toarray(order="F"))

    def read(self, columns: Integers, start: int, stop: int, need: Need, threads: Threads) -> Block:
        matrix = self._by_columns if stop - start == self.rows else self._matrix[start:stop]
        if matrix.format == "csr":
            if not np.array_equal(columns, np.arange(len(self.names))):
                matrix = matrix[:, columns]
            matrix, columns = _tidy(matrix.tocsc()), np.arange(len(columns))

        starts, rows = matrix.indptr[columns], matrix.shape[0]
        records = column_records(0, starts, matrix.indptr[columns + 1] - starts)

        def block(cells: Array, row_numbers: Block | None = None) -> Block:
            source = numpy_source(cells)
            layout = source.layout._replace(pitch=source.layout.step)  # a column starts anywhere
            return Block(rows, layout_records([layout]), records, source, None, row_numbers)

        return block(matrix.data, block(matrix.indices))

    def type_names(self) -> list[str]:
        return [self._matrix.dtype.name] * len(self.names)

    def select(self, columns: Integers) -> Any:
        if self._front:
            return self._front.select(columns)
        matrix = self._container
        indexable = matrix if matrix.format == "csr" else matrix.tocsc()
        return indexable[:, columns].asformat(matrix.format)


def _tidy(matrix: Any) -> Any:
    """Give each column one spelling: rows in order, none repeated, no stored zeros."""
    matrix.has_canonical_format = matrix.has_sorted_indices = False
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


@kernel
def _has_repeats(row_starts: Array, columns: Array, width: int) -> bool:
    """SciPy can tell this only of sorted rows, which text vectorizers do not make."""
    last_row = np.full(width, -1)
    for row in range(len(row_starts) - 1):
        stored = columns[row_starts[row] : row_starts[row + 1]]
        descents = 0
        for place in range(len(stored) - 1):
            descents += stored[place + 1] <= stored[place]
        for place in range(len(stored) if descents else 0):
            if last_row[stored[place]] == row:
                return True
            last_row[stored[place]] = row
    return False
