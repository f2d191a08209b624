"""Exact counts of a column's values."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from colsieve.arrays import Integers, Mask, Records
from colsieve.errors import TooManyValuesError, UndecidedError
from colsieve.memory.block import Block, column_records
from colsieve.memory.layouts import LAYOUT
from colsieve.memory.values import Values, concatenate
from colsieve.sources.local import Local
from colsieve.sources.partitioned import Partitioned
from colsieve.sources.statistic import Statistic
from colsieve.sources.table import LocalTable
from colsieve.stats.base import ColumnStatistic, record_type, run_on_columns
from colsieve.stats.counts.hash_table import ENTRY, entry_records
from colsieve.stats.counts.kernel import SPARE_ENTRIES, Bounds, count_values, may_stop
from colsieve.stats.counts.row_major import count_two_valued
from colsieve.threads import Threads
from colsieve.tuning import tuning
from colsieve.wording import quoted

# `distinct`, `first` and `second` leave missing cells out. `first` and `second` are the largest
# counts, and `value` and `residue` the cell that has the first.
COUNTS = record_type(
    seen=np.int64,
    missing=np.int64,
    distinct=np.int64,
    first=np.int64,
    second=np.int64,
    value=np.float64,
    residue=np.float64,
)
FIGURES = ("seen", "missing", "distinct", "first", "second")
_CAP_GROWTH = 16


class Tally(NamedTuple):
    summaries: Records
    entries: Records  # each value's count, for the columns to which more rows may yet be added
    labels: Values | None

    def values(self) -> Values:
        pairs = np.column_stack([self.entries["value"], self.entries["residue"]])
        return Values.coded_as(self.labels, pairs)


@dataclass(frozen=True)
class ValueCounts(ColumnStatistic[Tally]):
    """Counts a table of `rows` rows. A column stops once any one of these is certain:

    - there are more than `max_distinct` values;
    - neither a value nor the missing cells can number `min_first`;
    - the commonest value cannot be `min_ratio` times as common as the next.

    With `min_first`, or `max_distinct` of 1, a sparse column may have only its zeros counted.
    """

    name = "counts"
    result_type = COUNTS

    rows: int
    max_distinct: int = sys.maxsize
    min_first: int = 0
    min_ratio: float = 0.0
    kept: int = 0  # a column with no more values than this keeps its entries to the end

    @property
    def most_values(self) -> int:
        return self.max_distinct

    @property
    def values_kept(self) -> int:
        return min(self.kept, self.rows)

    @property
    def bytes_per_column(self) -> int:
        return ENTRY.itemsize * min(self.max_distinct, self.rows)

    @property
    def fewest_rows(self) -> int:
        by_ratio = int(self.rows / (1 + self.min_ratio))
        return min(self.max_distinct, self.rows - self.min_first, by_ratio)

    def _proves(self, summaries: Records) -> Mask:
        """Which columns would stop, given figures that may only be bounds."""
        return np.asarray(may_stop(summaries.view(np.recarray), self._bounds))

    @property
    def _bounds(self) -> Bounds:
        return self.rows, self.max_distinct, self.min_first, self.min_ratio, self.kept

    def measure_block(self, block: Block, threads: Threads) -> Tally:
        summaries = np.zeros(block.width, COUNTS)
        known = np.zeros(0, ENTRY)
        if block.row_numbers is not None:
            summaries["seen"] = zeros = block.rows - block.columns["length"]
            known = entry_records(0.0, 0.0, zeros[zeros > 0], np.flatnonzero(zeros))
        elif self.max_distinct > 1 and (found := count_two_valued(block, threads)):
            block, known, summaries["missing"] = found
            summaries["seen"] = block.rows - block.columns["length"]
        return Tally(summaries, self._count(block, threads, known, summaries), block.values)

    def shortcut(
        self, table: LocalTable, columns: Integers, threads: Threads
    ) -> tuple[Records, Mask] | None:
        rows = self.rows
        if self.kept or table.rows != rows or not (self.min_first or self.max_distinct == 1):
            return None
        if self == ValueCounts(rows, max_distinct=1) and (found := table.known_values(columns)):
            summaries, (distinct, missing) = np.zeros(len(columns), COUNTS), found
            summaries["distinct"], summaries["stopped"] = distinct, distinct > 1
            flat = distinct <= 1
            summaries["seen"][flat], summaries["missing"][flat] = rows, missing[flat]
            summaries["first"][flat] = rows - missing[flat]
            return summaries, distinct >= 0
        if (zeros := table.zero_counts(columns, threads)) is None:
            return None
        summaries = np.zeros(len(columns), COUNTS)
        summaries["seen"], summaries["first"], summaries["distinct"] = rows, zeros, 1
        if self.min_first:
            # Zero is sure to be the commonest value only where it fills most of the rows.
            summaries["stopped"] = zeros < self.min_first
            return summaries, 2 * zeros > rows
        summaries["missing"] = missing = table.missing_counts(columns, rows, threads)
        summaries["stopped"] = varies = zeros + missing < rows
        summaries["distinct"] += varies
        return summaries, zeros > 0

    def merge_at(self, total: Tally, part: Tally, at: Integers) -> Tally:
        part.entries["column"] = at[part.entries["column"]]
        _add_figures(total.summaries, part.summaries, at)
        return self._recount(total.summaries, [total, part])

    def merge_all(self, states: Sequence[Tally]) -> Tally:
        """In one count, so that a value is hashed once however many states there are."""
        for state in states[1:]:
            _add_figures(states[0].summaries, state.summaries, slice(None))
        return self._recount(states[0].summaries, states)

    def _recount(self, summaries: Records, parts: Sequence[Tally]) -> Tally:
        values = concatenate([part.values() for part in parts])
        known = np.concatenate([part.entries.view(np.int64) for part in parts]).view(ENTRY)
        known["value"] = values.pairs[:, 0]
        known = known.take(np.argsort(known["column"], kind="stable"))
        no_cells = column_records(0, np.zeros(len(summaries), np.int64), 0)
        no_rows = Block(0, np.zeros(1, LAYOUT), no_cells, None)
        return Tally(summaries, self._count(no_rows, Threads(1), known, summaries), values)

    def records(self, state: Tally) -> Records:
        return state.summaries

    def size(self, state: Tally) -> int:
        return state.entries.nbytes

    def compute_partitioned(self, source: Partitioned, columns: Integers) -> Records:
        """Most columns have few values, so all are counted together up to a cap that rises."""
        records, pending = np.zeros(len(columns), self.result_type), np.arange(len(columns))
        if self.min_first and source.probes and len(columns):
            minority = _Minority(self.rows - self.min_first)
            records["stopped"] = source.narrow(minority, columns)["stopped"]
            pending = np.flatnonzero(~records["stopped"])
        cap = 0
        while len(pending):
            if cap == tuning.cluster_values:
                name = quoted(source.names[columns[pending[0]]])
                raise TooManyValuesError(f"{name} has more than {cap:,} distinct values")
            affordable = tuning.state_bytes // ENTRY.itemsize // len(pending)
            cap = min(max(1, _CAP_GROWTH * cap, affordable), tuning.cluster_values)
            is_last = cap >= min(self.max_distinct, self.rows)
            capped = self if is_last else replace(self, max_distinct=cap)
            records[pending] = ColumnStatistic.compute_partitioned(capped, source, columns[pending])
            pending = pending[:0] if is_last else pending[records["distinct"][pending] > cap]
        return records

    def take(self, stored: Records, places: Integers) -> Records:
        """From the state of `KeptCounts`. Refuses a column whose stored bounds decide nothing."""
        stored, records = stored.take(places), np.zeros(len(places), COUNTS)
        for field in (*FIGURES, "stopped"):
            records[field] = stored[field]
        if stored["stopped"].any():
            records["stopped"] &= self._proves(records)
            first_is_enough = bool(self.min_first) & first_is_exact(stored)
            undecided = stored["stopped"] & ~records["stopped"] & ~first_is_enough
            if undecided.any():
                raise UndecidedError(int(undecided.argmax()))
        return records

    def exhaustive(self) -> "ValueCounts":
        return ValueCounts(self.rows)

    def _count(self, block: Block, threads: Threads, known: Records, summaries: Records) -> Records:
        """Count the block's cells on top of the `known` entries, which are in column order."""
        starts = known["column"].searchsorted(np.arange(block.width + 1))
        room = int(np.diff(starts).max()) + min(block.rows, self.max_distinct) + SPARE_ENTRIES
        arguments = block.code_layouts, self._bounds, room, known, starts, summaries
        return np.concatenate(run_on_columns(count_values, block, threads, *arguments))


@dataclass(frozen=True)
class _Minority(Statistic[Integers, Records]):
    """A lower bound on the rows that lack a column's commonest value. Stops past `most`.

    Its state is one number, where exact counts would carry every value between the workers.
    """

    most: int

    def measure(self, part: Local, columns: Integers) -> Integers:
        enough = min(self.most, part.rows // 2)
        counts = part.compute(ValueCounts(part.rows, min_first=part.rows - enough), columns)
        exact = part.rows - np.maximum(counts["first"], counts["missing"])
        return np.where(counts["stopped"], enough + 1, exact)  # a stopped column has more

    def merge(self, one: Integers, other: Integers) -> Integers:
        return one + other

    def finish(self, state: Integers) -> Records:
        return (state > self.most).astype(record_type())


def first_is_exact(stored: Records) -> Mask:
    """Which stored columns were counted in full, or at least know their commonest value."""
    return np.asarray(~stored["stopped"] | stored["histogram"].astype(np.bool_))


def _add_figures(total: Records, part: Records, at: Integers | slice) -> None:
    for field in ("seen", "missing", "stopped"):
        total[field][at] += part[field]
    total["distinct"][at] = np.maximum(total["distinct"][at], part["distinct"])
