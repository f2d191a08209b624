"""What a source needs of a container."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from colsieve.arrays import Array, Integers, Mask
from colsieve.memory.block import Block, CompressedRows, Need
from colsieve.threads import Threads

COPY_BUDGET = 16 * 2**20  # bytes in one block of columns that cannot be read in place


class RetypedError(Exception):
    """A column that had been read as numbers has proved to be text. Prepare, and start again."""


class Table(ABC):
    """The columns of a user's table. Making one is cheap: no cell is touched until it is read."""

    names: Sequence[Hashable]  # a `range` where columns go by position
    rows: int
    sparse = False
    streamed = False  # whether each read is another visit to a file or a query
    index: Any = None  # pandas' labels for the rows
    row_labels: Sequence[Hashable] = ()  # names of columns that hold an index, not features
    from_text = False  # whether its types were inferred from text, as a CSV file's are
    na: Sequence[Any] = ()  # the markers of missing cells with which files were opened
    default_na = True

    @abstractmethod
    def kinds(self, columns: Integers) -> Array:
        """The `Kind` of each of these columns."""

    @abstractmethod
    def type_names(self) -> list[str]:
        """What the container calls each column's type, with no label or other value in it."""

    def preview(self) -> "LocalTable | None":
        """The first rows, if the table's types so far rest on them alone.

        Such a table is exact about the columns that it was told to `prepare`. It may raise
        `RetypedError` while any other is read.
        """
        return None

    def may_prove_text(self, columns: Integers) -> Mask:
        """Which of these columns are numbers only as far as they have been read."""
        return np.zeros(len(columns), np.bool_)

    def first_words(self, columns: Integers) -> dict[int, str]:
        """Where each of these columns first holds a word, such as "line 17", if that is known."""
        return {}

    def expect_repeats(self, columns: Integers, partners: Integers) -> None:  # noqa: B027
        """These columns are likely to equal their partners, or if their own to be constant."""

    def prepare(self, columns: Integers, threads: Threads) -> None:  # noqa: B027
        """These columns will be read to the end."""


class Container(Table):
    """A table whose cells are still there, so that a plan can be applied to it."""

    @abstractmethod
    def select(self, columns: Integers) -> Any:
        """These columns, in a container of the user's kind."""


class LocalTable(Container):
    """A table that this process can read, a block at a time."""

    @abstractmethod
    def in_place(self, columns: Integers) -> Mask:
        """Which of these columns kernels can read with no copy, however many rows at once."""

    @abstractmethod
    def affordable_rows(self, columns: Integers, start: int) -> int:
        """How many rows from `start` are cheap to read as one block; at least one."""

    @abstractmethod
    def read(self, columns: Integers, start: int, stop: int, need: Need, threads: Threads) -> Block:
        """These rows of these columns."""

    def read_dense(
        self, columns: Integers, start: int, stop: int, need: Need, threads: Threads
    ) -> Block:
        """As `read`, but with a sparse table's zeros spelt out. Ask for little at a time."""
        return self.read(columns, start, stop, need, threads)

    def missing_counts(self, columns: Integers, enough: int, threads: Threads) -> Integers:
        """Each column's missing cells, or -1 where reading its blocks is as quick a way to tell.

        A count may be too high if it still leaves `enough` cells present.
        """
        return np.full(len(columns), -1)

    def known_values(self, columns: Integers) -> tuple[Integers, Integers] | None:
        """Each column's distinct values and missing cells, if they can be told without reading.

        The first is 2 for any more than one, and -1 if unknown. The second goes with a 0 or a 1.
        """
        return None

    def known_copies(self, columns: Integers) -> tuple[Integers, Mask] | None:
        """What can be told of equal columns without reading them.

        For each, the first column that it is certain to equal, which may be itself; and whether
        it is certain to differ from all but its copies.
        """
        return None

    def zero_counts(self, columns: Integers, threads: Threads) -> Integers | None:
        """Each column's zeros, if the table is sparse."""
        return None

    def sparse_columns(self, columns: Integers) -> Any:
        """These columns as a SciPy CSC matrix, or None if the table is not sparse."""
        return None

    def compressed_rows(self, threads: Threads) -> CompressedRows | None:
        """The table's own arrays, if they are those of a CSR matrix."""
        return None
