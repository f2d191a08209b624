"""What a rule may ask of a table."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from colsieve.arrays import Array, Integers, Records
from colsieve.blocks.block import Block, Need
from colsieve.stats.base import Statistic
from colsieve.threads import Threads


class Evidence(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def names(self) -> Sequence[Hashable]: ...

    @property
    def sparse(self) -> bool: ...

    @property
    def threads(self) -> Threads: ...

    @property
    def takes_notes(self) -> bool: ...

    @property
    def target(self) -> "Target | None": ...

    def kinds(self, columns: Integers) -> Array:
        """The `Kind` of each of these columns."""

    def gather(self, statistic: Statistic[Any], columns: Integers) -> Records:
        """The statistic's summary of each of these columns."""

    def dense_blocks(
        self, columns: Integers, need: Need, start: int = 0, stop: int | None = None
    ) -> Iterator[tuple[int, Block]]:
        """These columns side by side, a few megabytes at a time, each with its first row."""

    def whole_columns(
        self, columns: Integers, need: Need, rows: int | None = None
    ) -> Iterator[Block]:
        """These columns in order, some at a time, each with all its rows or the first `rows`."""

    def sparse_columns(self, columns: Integers) -> Any:
        """These columns of a sparse table, as a SciPy CSC matrix."""

    def over(self, container: Any) -> "Evidence":
        """The same questions, for another table."""


class Target(NamedTuple):
    """One column, of the fitted table or of its own."""

    evidence: Evidence
    column: Integers
