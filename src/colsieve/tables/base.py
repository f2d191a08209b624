"""What the engine needs of a container."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

from colsieve.arrays import Array, Integers, Mask
from colsieve.blocks.block import Block
from colsieve.threads import Threads

COPY_BUDGET = 16 * 2**20  # bytes in one block of columns that cannot be read in place


class Table(ABC):
    """A user's container. Making one is cheap: no cell is touched until a block is read."""

    names: Sequence[Hashable]  # a `range` where columns go by position
    rows: int
    sparse = False
    row_labels: Sequence[Hashable] = ()  # names of columns that hold an index, not features

    @abstractmethod
    def kinds(self, columns: Integers) -> Array:
        """The `Kind` of each of these columns."""

    @abstractmethod
    def in_place(self, columns: Integers) -> Mask:
        """Which of these columns kernels can read with no copy, however many rows at once."""

    @abstractmethod
    def read(
        self, columns: Integers, start: int, limit: int, arithmetic: bool, threads: Threads
    ) -> Block:
        """The rows from `start`: at least one, at most `limit`, and fewer if copies demand it.

        With `arithmetic`, decimals come as numbers and not as labels.
        """

    @abstractmethod
    def select(self, columns: Integers) -> Any:
        """These columns, in a container of the user's kind."""
