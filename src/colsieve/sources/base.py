"""What a rule may ask of a table, wherever its rows are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np

from colsieve.arrays import Array, Integers, Mask, Records
from colsieve.errors import CannotJudgeError
from colsieve.memory.kinds import Kind
from colsieve.sources.reading import Reading
from colsieve.sources.statistic import Statistic
from colsieve.sources.table import RetypedError, Table
from colsieve.threads import Threads

if TYPE_CHECKING:
    from colsieve.sources.local import Local

Result = TypeVar("Result")


class Target(NamedTuple):
    """One column, of the fitted table or of its own."""

    source: "Source"
    column: Integers


class Source(ABC):
    """Computes statistics for one fit. Its three forms are `Local`, `Partitioned` and `Stored`."""

    reading = Reading()

    def __init__(self, table: Table, threads: Threads, target: Target | None = None) -> None:
        self.table, self.threads, self.target = table, threads, target
        self.names: Sequence[Hashable] = table.names  # unless a fit or a plan has its own for them
        self._remembered: dict[Hashable, list[tuple[Integers, Records]]] = {}

    @property
    def rows(self) -> int:
        return self.table.rows

    def kinds(self, columns: Integers) -> Array:
        """The `Kind` of each of these columns."""
        return self.table.kinds(columns)

    def are_numeric(self, columns: Integers) -> Mask:
        return np.asarray(self.kinds(columns) != Kind.OTHER)

    def threads_to_read(self, columns: Integers) -> Threads:
        """Those that may each compute a statistic of some of these columns, at the same time."""
        return Threads(1)

    def compute(self, statistic: Statistic[Any, Result], columns: Integers) -> Result:
        """The statistic's result for these columns, reading none that an earlier rule finished."""
        if not statistic.is_shared:
            return self._compute(statistic, columns)
        if (key := statistic.exhaustive()) not in self._remembered:
            results: Any = self._compute(statistic, columns)
            self.remember(statistic, columns, results)
            return cast(Result, results)
        results = np.empty(len(columns), self._remembered[key][0][1].dtype)
        unknown = np.ones(len(columns), np.bool_)
        for earlier, records in self._remembered[key]:
            place_of = np.full(len(self.names), -1)
            place_of[earlier] = np.where(records["stopped"], -1, np.arange(len(earlier)))
            known = place_of[columns] >= 0
            results[known], unknown[known] = records[place_of[columns[known]]], False
        if unknown.any():
            results[unknown] = self._compute(statistic, columns[unknown])
            self.remember(statistic, columns[unknown], results[unknown])
        return cast(Result, results)

    def remember(self, statistic: Statistic[Any, Any], columns: Integers, found: Records) -> None:
        self._remembered.setdefault(statistic.exhaustive(), []).append((columns, found))

    def expect(self, statistic: Statistic[Any, Records]) -> None:  # noqa: B027
        """This statistic will be asked for later, and most columns stop it in their first rows."""

    def compute_for_all(self, statistic: Statistic[Any, Any], columns: Integers) -> Any:
        """As `compute`. A statistic of numbers gives each other column a record of zeros."""
        if not statistic.numeric_only or (numeric := self.are_numeric(columns)).all():
            return self.compute(statistic, columns)
        found = self.compute(statistic, columns[numeric])
        records = np.zeros(len(columns), found.dtype)
        records[numeric] = found
        return records

    @abstractmethod
    def _compute(self, statistic: Statistic[Any, Result], columns: Integers) -> Result: ...

    @abstractmethod
    def for_target(self, vector: Any = None) -> "Source | None":
        """A source for the target: this vector, or else the same table. None if rows are gone."""

    def local(self, why: str, rule: object = "This rule") -> "Local":
        """For work that needs all of the rows in one place."""
        obstacle = f"{rule} cannot run on a table in parts"
        raise CannotJudgeError(obstacle, f"{obstacle}: {why}.")

    def retyping(self, work: Callable[[], Result]) -> Result:
        """Do some work, and start it again if a column of numbers proves to be text."""
        while True:
            try:
                return work()
            except RetypedError:
                self._remembered.clear()
                self.table.prepare(np.arange(len(self.names)), self.threads)
