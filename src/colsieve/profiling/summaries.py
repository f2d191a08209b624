"""The statistics that `fit` uses, read to the end and kept, so that rules can be tried on them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from colsieve.arrays import Array, Integers, Mask, Records
from colsieve.blocks.kinds import Kind
from colsieve.engine.judge import NO_ROWS, apply_rule
from colsieve.engine.scanner import Scanner
from colsieve.errors import ColsieveError
from colsieve.names import NameIndex
from colsieve.plan.verdicts import Role, Rulings
from colsieve.rules import Rule
from colsieve.rules.variance import gather_moments
from colsieve.stats.base import Statistic
from colsieve.stats.commonest import Commonest
from colsieve.stats.counts import ValueCounts
from colsieve.stats.distinct import DistinctFloor
from colsieve.stats.extremes import Extremes
from colsieve.stats.missing import Presence
from colsieve.stats.moments import Moments
from colsieve.tables.base import Table
from colsieve.threads import Threads
from colsieve.wording import quoted

LEAST_CAP = 100_000


class NeedsDataError(ColsieveError):
    """A profile does not hold what is needed for an exact verdict."""


class Summaries(Table):
    """A table of which only the statistics remain."""

    has_cells = False

    def __init__(self, scanner: Scanner, ignore: Sequence[Hashable]) -> None:
        table = scanner.table
        self.names, self.row_labels = table.names, [*ignore, *table.row_labels]
        self.examined = np.ones(len(self.names), np.bool_)
        self.examined[NameIndex(self.names).find(self.row_labels, "ignore")] = False
        columns = np.flatnonzero(self.examined)
        table.prepare(columns, scanner.threads)
        self.rows = table.rows
        if self.rows == 0:
            raise ColsieveError(NO_ROWS)
        # A tenth of the rows, so that NearZeroVariance and QuasiConstant(0.9) are always decided.
        self.cap = max(LEAST_CAP, self.rows // 10 + 1)
        self.types = table.type_names()
        self._kinds = self._spread(scanner.kinds(columns), columns)
        numeric = np.flatnonzero(self._kinds != Kind.OTHER)
        self.moments = self._spread(gather_moments(scanner, numeric, Moments()), numeric)
        self.extremes = self._spread(scanner.gather(Extremes(), numeric), numeric)
        self.counts = self._spread(scanner.gather(Commonest(self.rows, self.cap), columns), columns)
        self.capped: Mask = self.counts["settled"].copy()
        self.counts["distinct"][self.capped] = self.cap + 1
        self.present = np.where(
            self.capped, self.moments["present"], self.rows - self.counts["missing"]
        )
        uncounted = np.flatnonzero(self.capped & (self._kinds == Kind.OTHER))
        self.present[uncounted] = scanner.gather(Presence(), uncounted)["present"]

    def kinds(self, columns: Integers) -> Array:
        return self._kinds[columns]

    def recall(self, statistic: Statistic[Any], columns: Integers) -> Records:
        if isinstance(statistic, Moments):
            return self.moments.take(columns)
        if isinstance(statistic, Extremes):
            return self.extremes.take(columns)
        summaries = np.zeros(len(columns), statistic.summary_type)
        if isinstance(statistic, Presence):
            summaries["present"] = self.present[columns]
        elif isinstance(statistic, DistinctFloor):
            summaries["at_least"] = self.counts["distinct"][columns]
        elif isinstance(statistic, ValueCounts):
            if statistic.max_distinct > self.cap and self.capped[columns].any():
                name = self.names[columns[self.capped[columns]][0]]
                raise NeedsDataError(
                    f"With these settings the rule needs the data: {quoted(name)} has more than "
                    f"{self.cap:,} values, where a profile stops counting. Fit on the table."
                )
            for field in summaries.dtype.names or ():
                summaries[field] = self.counts[field][columns]
        else:
            self._refuse()
        return summaries

    def dropped_by(self, rule: Rule, scope: Integers | None) -> Integers:
        """The columns, among those in `scope`, that one rule drops."""
        rulings = Rulings(self.names, self.rows, np.where(self.examined, Role.FEATURE, Role.IGNORE))
        apply_rule(rule, scope, Recaller(self, Threads(1), takes_notes=False), rulings)
        return np.flatnonzero(~rulings.support)

    def type_names(self) -> list[str]:
        return self.types

    def _spread(self, records: Records, columns: Integers) -> Records:
        spread = np.zeros(len(self.names), records.dtype)
        spread[columns] = records
        return spread

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise NeedsDataError("A profile holds no rows. Pass the table itself.")

    in_place = affordable_rows = read = select = _refuse


@dataclass(frozen=True)
class Recaller(Scanner):
    """Answers a rule from `Summaries`, with no reading."""

    table: Summaries

    def gather(self, statistic: Statistic[Any], columns: Integers) -> Records:
        return self.table.recall(statistic, columns)
