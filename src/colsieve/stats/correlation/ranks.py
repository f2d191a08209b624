"""Spearman's rho and Kendall's tau-b, screened through Pearson's r of the ranks."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from colsieve.arrays import Floats, Integers, Mask
from colsieve.memory.block import Need
from colsieve.memory.columns import Column, keys_of, midranks
from colsieve.memory.values import Values
from colsieve.sources.local import Local
from colsieve.sources.streams.spooled import SpilledColumns
from colsieve.stats.correlation.passes import finite_target
from colsieve.stats.correlation.pearson import Pearson
from colsieve.stats.counts import ValueCounts
from colsieve.stats.moments import Moments
from colsieve.tuning import tuning

_RANKED_AT_ONCE = 2**21  # cells
_SORT_COST = 20  # in reads of a cell


class Spearman:
    """Has the methods of `Pearson`. A pair with gaps is ranked afresh on its shared rows."""

    def __init__(self, source: Local, columns: Integers, overlap: int) -> None:
        ranked, places = source.over(_rank_table(source, columns)), np.arange(len(columns))
        self._of_ranks = Pearson(ranked, places, ranked.compute(Moments(), places), overlap)
        self._ranked, self.tile = ranked, self._of_ranks.tile
        self.threads, self.cells = self._of_ranks.threads, self._of_ranks.cells
        self._codes = lru_cache(max(2, _RANKED_AT_ONCE // source.rows))(self._read_codes)

    def may_reach(self, left: Integers, right: Integers, threshold: float) -> Mask:
        complete = self._of_ranks.complete
        if complete[left].all() and complete[right].all():
            return self._of_ranks.may_reach(left, right, threshold)
        angle = np.arccos(threshold) + self._turn(left, right) + self._turn(right, left).T
        reach = self._of_ranks.may_reach(left, right, np.cos(np.minimum(angle, np.pi / 2)))
        return np.asarray(reach | (angle >= np.pi / 2))

    def measure(self, left: Integers, right: Integers) -> tuple[Floats, Integers]:
        found, shared = np.empty(len(left)), np.empty(len(left), np.int64)
        complete = self._of_ranks.complete[left] & self._of_ranks.complete[right]
        for some, measure in ((complete, self._of_ranks.measure), (~complete, self._afresh)):
            found[some], shared[some] = measure(left[some], right[some])
        return found, shared

    def measure_all(self, left: Integers, right: Integers) -> Floats:
        return self._of_ranks.measure_all(left, right)

    def with_numbers(self) -> Floats:
        target = keys_of(*finite_target(self._ranked).pairs.T)
        codes = _as_codes(_ranks(Column(target, None, len(target))))
        columns, fewest = (
            map(self._codes, range(len(self._of_ranks.columns))),
            self._of_ranks.overlap,
        )
        return np.array([self._on_shared_rows(column, codes, fewest)[0] for column in columns])

    def with_classes(self, classes: Values) -> Floats:
        return self._of_ranks.with_classes(classes)

    def correlate(self, x: Integers, y: Integers) -> float:
        """Of two columns of ordered codes, neither of them constant."""
        across, up = (midranks(np.bincount(codes))[codes] - (len(x) + 1) / 2 for codes in (x, y))
        return float((across * up).sum() / np.sqrt((across * across).sum() * (up * up).sum()))

    def _afresh(self, left: Integers, right: Integers) -> tuple[Floats, Integers]:
        """Rank each pair again, on the rows that it shares."""
        found, shared = np.empty(len(left)), np.empty(len(left), np.int64)
        fewest = self._of_ranks.fewest_shared(left, right)
        for pair, (x, y) in enumerate(zip(left.tolist(), right.tolist(), strict=True)):
            codes = self._codes(x), self._codes(y)
            found[pair], shared[pair] = self._on_shared_rows(*codes, fewest[pair])
        return found, shared

    def _on_shared_rows(self, x: Integers, y: Integers, fewest: int) -> tuple[float, int]:
        shared = (x >= 0) & (y >= 0)
        x, y = x[shared], y[shared]
        if len(x) < fewest or (x == x[0]).all() or (y == y[0]).all():
            return 0.0, len(x)
        return self.correlate(x, y), len(x)

    def _read_codes(self, place: int) -> Integers:
        [column] = self._ranked.each_column(np.array([place]))
        return _as_codes(column.dense())

    @cached_property
    def _two_valued(self) -> Mask:
        ranked, places = self._ranked, self._of_ranks.columns
        return ranked.compute(ValueCounts(ranked.rows, max_distinct=2), places)["distinct"] <= 2

    def _turn(self, columns: Integers, others: Integers) -> Floats:
        """Others by columns: how far ranking afresh without the other's gaps can turn a column.

        Each row taken out moves a centred rank by at most 1/2, and shortens the squared length
        of the ranks by at most n² / 4. Two values keep their direction under any ranking.
        """
        moments = self._of_ranks.moments
        gaps = (self._ranked.rows - moments["present"][others])[:, None]
        present = moments["present"][columns].astype(np.float64)
        squares = moments["deviation"][columns] ** 2 * present - gaps * present**2 / 4
        sine = gaps / 2 * np.sqrt(present / np.maximum(squares, 1e-9))
        return np.asarray(np.arcsin(np.minimum(sine, 1)) * ~self._two_valued[columns])


class Kendall(Spearman):
    def may_reach(self, left: Integers, right: Integers, threshold: float) -> Mask:
        """By Daniels' inequality, 3 |tau| - 2 |rho| <= 1, which holds with ties too."""
        return super().may_reach(left, right, max(0, (3 * threshold - 1) / 2))

    def measure(self, left: Integers, right: Integers) -> tuple[Floats, Integers]:
        return self._afresh(left, right)

    def measure_all(self, left: Integers, right: Integers) -> Floats:
        return np.full((len(right), len(left)), np.nan)

    def correlate(self, x: Integers, y: Integers) -> float:
        from scipy.stats import kendalltau  # slow to import

        return float(kendalltau(x, y).statistic)


def _ranks(column: Column) -> Floats:
    """The rank of each key. In a sparse column zero has rank 0, so that the ranks stay sparse."""
    present = ~np.isnan(column.keys)
    keys, codes, counts = np.unique(column.keys[present], return_inverse=True, return_counts=True)
    ranks = midranks(counts)
    if column.row_numbers is not None:
        zeros, below = column.rows - len(column.keys), counts[keys < 0].sum()
        ranks += zeros * (keys > 0) - (below + (zeros + 1) / 2)
    found = np.full(len(present), np.nan)
    found[present] = ranks[codes]
    return found


def _rank_table(source: Local, columns: Integers) -> Any:
    cells = source.each_column(columns, Need.NUMBER)
    dtype = np.float32 if source.rows < 2**23 else np.float64  # either holds half-ranks exactly
    if source.table.sparse:
        matrix = source.table.sparse_columns(columns)
        matrix.data = np.concatenate([_ranks(column) for column in cells]).astype(dtype)
        return matrix
    each = _each_ranked(cells, source)
    if source.rows * len(columns) * np.dtype(dtype).itemsize > tuning.spill_memory:
        return SpilledColumns(source.rows, (pa.array(ranks.astype(dtype)) for ranks in each))
    table = np.empty((source.rows, len(columns)), dtype, order="F")
    for place, ranks in enumerate(each):
        table[:, place] = ranks
    return table


def _each_ranked(cells: Iterator[Column], source: Local) -> Iterator[Floats]:
    while some := list(islice(cells, max(1, _RANKED_AT_ONCE // source.rows))):
        yield from source.threads.map(_ranks, some, _SORT_COST * source.rows * len(some))


def _as_codes(ranks: Floats) -> Integers:
    """Whole numbers in the same order, with -1 for missing."""
    return np.where(np.isnan(ranks), -1, 2 * (ranks - np.fmin.reduce(ranks))).astype(np.int64)
