"""Reads a table in rounds, each of only the columns that are still unsettled."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from colsieve.arrays import Array, Integers, Records
from colsieve.stats.base import Statistic
from colsieve.tables.base import Table
from colsieve.threads import Threads

State = TypeVar("State")

_COPIED_COLUMNS = 32  # scanned together, so that wide tables still get tall blocks
_GROWTH = 4


@dataclass(frozen=True)
class Pace:
    """How a table is read. No setting changes a verdict, and the tests vary them all."""

    early_exit: bool = True
    first_rows: int = 256  # of columns that must be copied; most are settled within them
    most_rows: int = 2**24  # bounds a kernel's working memory, and the wait after Ctrl-C


@dataclass(frozen=True)
class Scanner:
    """The `Evidence` for a table that can be read more than once."""

    table: Table
    threads: Threads
    pace: Pace = Pace()

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def sparse(self) -> bool:
        return self.table.sparse

    def kinds(self, columns: Integers) -> Array:
        return self.table.kinds(columns)

    def gather(self, statistic: Statistic[Any], columns: Integers) -> Records:
        if not self.pace.early_exit:
            statistic = statistic.exhaustive()
        if not len(columns):
            return np.empty(0, statistic.summary_type)
        in_place = self.table.in_place(columns)
        if statistic.compares_columns or self.sparse or in_place.all():
            return self._scan(statistic, columns)
        summaries = np.empty(len(columns), statistic.summary_type)
        copied = np.flatnonzero(~in_place)
        groups = np.split(copied, range(_COPIED_COLUMNS, len(copied), _COPIED_COLUMNS))
        for group in filter(len, [np.flatnonzero(in_place), *groups]):
            summaries[group] = self._scan(statistic, columns[group])
        return summaries

    def _scan(self, statistic: Statistic[State], columns: Integers) -> Records:
        unsettled = np.arange(len(columns))
        reading = columns
        total: State | None = None
        start = 0
        while True:
            limit = self.pace.most_rows
            if not self.table.in_place(reading).all():  # kernels exit early, but copies cannot
                limit = min(limit, self.pace.first_rows + _GROWTH * start)
            block = self.table.read(reading, start, limit, statistic.arithmetic, self.threads)
            state = statistic.measure(block, self.threads)
            total = state if total is None else statistic.merge(total, state, unsettled)
            summaries = statistic.summarise(total)
            start += block.rows
            if start == self.rows or summaries["settled"].all():
                return summaries
            unsettled = np.flatnonzero(~summaries["settled"])
            reading = columns[unsettled]
