"""SciPy's sparse matrices and arrays. Only stored cells are ever read or copied."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from colsieve.arrays import Array, Integers, Mask
from colsieve.errors import ColsieveError
from colsieve.memory.block import (
    Block,
    CompressedRows,
    Need,
    array_block,
    column_records,
    ragged_layouts,
)
from colsieve.memory.kinds import Kind
from colsieve.memory.layouts import numpy_in_place
from colsieve.sources.frames import compressed
from colsieve.sources.table import COPY_BUDGET, LocalTable
from colsieve.threads import Threads

_BYTES_PER_COPIED_CELL = 24  # a value and an index, by rows and then by columns


class SparseTable(LocalTable):
    """`matrix` gives the cells. A `front`, if any, is the same table in the user's container."""

    sparse = True

    def __init__(
        self,
        container: Any,
        matrix: Callable[[], Any] | None = None,
        front: LocalTable | None = None,
    ) -> None:
        if container.ndim != 2:
            raise ColsieveError(
                f"This sparse array has shape {container.shape}, but a table has rows and "
                "columns. Reshape it to two dimensions."
            )
        self._container, self._front = container, front
        self._load = matrix or (lambda: container)
        self._tidied: Any = None
        self._summed: bool | None = None
        self.rows = container.shape[0]
        self.index = front.index if front else None
        self.names = front.names if front else range(container.shape[1])

    @cached_property
    def _matrix(self) -> Any:
        """As it came if it is CSR or CSC, and otherwise as CSC."""
        matrix = self._load()
        if not numpy_in_place(matrix.dtype):
            raise ColsieveError(
                f"A sparse matrix of {matrix.dtype} cannot be read. Convert it to floats, "
                "integers or booleans of at most 64 bits."
            )
        if hasattr(matrix, "indptr"):
            compressed.check_starts(matrix)
        if matrix.format == "bsr":  # which is converted by rows with no index followed
            matrix = matrix.tocsr()
        return matrix if matrix.format in ("csr", "csc") else matrix.tocsc(copy=True)

    def _by_columns(self, threads: Threads) -> Any:
        """As tidy CSC."""
        if self._tidied is None:
            matrix = self._matrix
            is_tidy = (
                self._is_summed(threads)
                and matrix.format == "csc"
                and not compressed.stores_zeros(matrix, threads)
            )
            self._tidied = matrix if is_tidy else _tidy(matrix.tocsc(copy=True), threads)
        return self._tidied

    def _is_summed(self, threads: Threads) -> bool:
        """Whether no cell is stored twice, and a CSC matrix's rows are in order.

        Ask before anything follows an index, since it also refuses one that is out of range.
        """
        if self._summed is None:
            matrix = self._matrix
            self._summed = compressed.is_ascending(matrix, threads) or (
                matrix.format == "csr" and not compressed.has_repeats(matrix, threads)
            )
        return self._summed

    def _without_repeats(self, threads: Threads) -> Any:
        return self._matrix if self._is_summed(threads) else self._by_columns(threads)

    @cached_property
    def _by_rows(self) -> Any:
        return self._without_repeats(Threads(1)).tocsr()

    def kinds(self, columns: Integers) -> Array:
        return np.full(len(columns), Kind.NUMBER, np.int8)

    def in_place(self, columns: Integers) -> Mask:
        return np.full(len(columns), self._matrix.format == "csc")

    def affordable_rows(self, columns: Integers, start: int) -> int:
        starts = self._matrix.indptr
        budget = min(int(starts[start]) + COPY_BUDGET // _BYTES_PER_COPIED_CELL, int(starts[-1]))
        return max(1, int(np.searchsorted(starts, budget, "right")) - 1 - start)

    def compressed_rows(self, threads: Threads) -> CompressedRows | None:
        matrix = self._without_repeats(threads)
        if matrix.format != "csr":
            return None
        return CompressedRows(len(self.names), matrix.data, matrix.indices, matrix.indptr)

    def missing_counts(self, columns: Integers, enough: int, threads: Threads) -> Integers:
        # Two infinities in one cell may add up to NaN, but finite numbers cannot.
        if self._matrix.dtype.kind != "f" or compressed.is_finite(self._matrix, threads):
            return np.zeros(len(columns), np.int64)
        return compressed.count_missing(self._without_repeats(threads), threads)[columns]

    def zero_counts(self, columns: Integers, threads: Threads) -> Integers:
        if self.compressed_rows(threads):
            others = compressed.count_not_zero(self._matrix, threads)
        else:
            others = np.diff(self._by_columns(threads).indptr)
        return np.asarray(self.rows - others[columns], np.int64)

    def sparse_columns(self, columns: Integers) -> Any:
        return self._by_columns(Threads(1))[:, columns]

    def read_dense(
        self, columns: Integers, start: int, stop: int, need: Need, threads: Threads
    ) -> Block:
        return array_block(self._by_rows[start:stop][:, columns].toarray(order="F"))

    def read(self, columns: Integers, start: int, stop: int, need: Need, threads: Threads) -> Block:
        self._is_summed(threads)
        matrix, is_whole = self._matrix, stop - start == self.rows
        if matrix.format == "csc" and need is Need.TERM:
            matrix = self._without_repeats(threads)
        elif matrix.format == "csc" or (
            is_whole and (self._tidied is not None or 2 * len(columns) > len(self.names))
        ):
            matrix = self._by_columns(threads)
        if not is_whole:
            matrix = matrix[start:stop]
        if matrix.format == "csr":
            if not np.array_equal(columns, np.arange(len(self.names))):
                matrix = matrix[:, columns]
            matrix, columns = _tidy(matrix.tocsc(), threads), np.arange(len(columns))

        starts, rows = matrix.indptr[columns], matrix.shape[0]
        records = column_records(0, starts, matrix.indptr[columns + 1] - starts)

        def block(cells: Array, row_numbers: Block | None = None) -> Block:
            return Block(rows, ragged_layouts(cells), records, cells, None, row_numbers)

        return block(matrix.data, block(matrix.indices))

    def type_names(self) -> list[str]:
        if self._front:
            return self._front.type_names()
        return [self._matrix.dtype.name] * len(self.names)

    def select(self, columns: Integers) -> Any:
        if self._front:
            return self._front.select(columns)
        matrix = self._container
        if hasattr(matrix, "indptr") and numpy_in_place(matrix.dtype):
            self._is_summed(Threads(1))
        indexable = matrix if matrix.format == "csr" else matrix.tocsc()
        return indexable[:, columns].asformat(matrix.format)


def _tidy(matrix: Any, threads: Threads) -> Any:
    """Give each column one spelling: rows in order, none repeated, no stored zeros."""
    if not compressed.is_ascending(matrix, threads):
        matrix.has_canonical_format = matrix.has_sorted_indices = False
        matrix.sum_duplicates()
    if compressed.stores_zeros(matrix, threads):
        matrix.eliminate_zeros()
    return matrix
