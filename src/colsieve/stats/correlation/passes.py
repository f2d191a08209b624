"""The passes over the rows that Pearson's r needs."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from colsieve.arrays import Array, Floats, Integers, Mask, Records
from colsieve.memory.block import Need, side_by_side
from colsieve.memory.columns import comparable
from colsieve.memory.row_sample import RowSample
from colsieve.memory.values import Values
from colsieve.sources.local import Local
from colsieve.sources.statistic import Statistic
from colsieve.stats.correlation.pairs import Pairs, measure_pairs
from colsieve.stats.correlation.screens import Screen
from colsieve.stats.correlation.sparse import sparse_correlations, sparse_may_reach
from colsieve.stats.moments import Moments, are_finite
from colsieve.stats.moments.standardise import standardise
from colsieve.stats.moments.state import MOMENTS
from colsieve.tuning import tuning

State = TypeVar("State")
Result = TypeVar("Result")

_STOPS_TRIED = 8
_FEWEST_ROWS = 512


class Sides(NamedTuple):
    """A tile of pairs: the first `left` columns against the rest or, with no rest, each other."""

    moments: Records
    left: int

    def standardised(
        self,
        part: Local,
        columns: Integers,
        dtype: type,
        start: int = 0,
        stop: int | None = None,
    ) -> Iterator[tuple[Array, Array]]:
        for _, block in part.dense_blocks(columns, Need.NUMBER, start, stop):
            cells = standardise(block, self.moments, dtype, part.threads)
            within = self.left == len(cells)
            yield (cells, cells) if within else (cells[: self.left], cells[self.left :])

    def sparse(self, part: Local, columns: Integers) -> tuple[Any, Any, tuple[Records, Records]]:
        left, right = self.split(np.arange(len(columns)))
        x, y = (part.table.sparse_columns(columns[side]) for side in (left, right))
        return x, y, (self.moments[left], self.moments[right])

    def split(self, columns: Integers) -> tuple[Integers, Integers]:
        within = self.left == len(columns)
        return (columns, columns) if within else (columns[: self.left], columns[self.left :])

    def among(self, stored: Pairs, places: Integers) -> Pairs:
        """The tile's part of the state of `AllPairs`, right by left."""
        left, right = self.split(places)
        return _pairs_at(stored, left, right[:, None])


class _OfPairs(Statistic[State, Result]):
    """These share a name, so that `partial_fit` can answer them all from a stored `AllPairs`."""

    name = "pairs"


@dataclass(frozen=True)
class MayReach(_OfPairs[Screen, Mask]):
    """Right by left: false only for pairs whose |r| is certain to be under their limit."""

    sides: Sides
    kind: type[Screen]
    limits: Floats
    min_overlap: int

    def measure(
        self, part: Local, columns: Integers, start: int = 0, stop: int | None = None
    ) -> Screen:
        screen = self.kind()
        for sides in self.sides.standardised(part, columns, np.float32, start, stop):
            screen.add(*sides)
        return screen

    def merge(self, one: Screen, other: Screen) -> Screen:
        return one.merge(other)

    def finish(self, state: Screen) -> Mask:
        return state.may_reach(self.limits, 0, self.min_overlap)

    def compute_local(self, source: Local, columns: Integers) -> Mask:
        """Reads more rows only while that costs less than measuring the open pairs exactly."""
        if source.table.sparse:
            return sparse_may_reach(*self.sides.sparse(source, columns), float(self.limits.min()))
        rows, is_within = source.rows, self.sides.left == len(columns)
        expected = rows * self.kind().share_needed(float(self.limits.max()))
        stop = min(rows, int(1.1 * expected + 8 * math.sqrt(expected)) + 32)
        screen = self._measure_apart(source, columns, 0, stop)
        while True:
            reach = screen.may_reach(self.limits, rows - stop, self.min_overlap)
            if stop == rows or not self._repays_more(screen, reach, is_within, stop / rows):
                return reach
            start, stop = stop, min(rows, stop + stop // 2)
            screen.merge(self._measure_apart(source, columns, start, stop))

    def _measure_apart(self, source: Local, columns: Integers, start: int, stop: int) -> Screen:
        """Each thread takes some of the rows, if they are enough to repay adding up its sums."""
        threads = source.threads_to_read(columns)
        cells = (stop - start) * min(len(columns), tuning.cells_per_thread // _FEWEST_ROWS + 1)
        with threads.in_place_of_blas(cells):
            parts = threads.split(partial(self.measure, source, columns), start, stop, cells)
        return self.merge_all(parts)

    def _repays_more(self, screen: Screen, reach: Mask, is_within: bool, read: float) -> bool:
        """Whether reading past this share of the rows should rule out enough pairs to pay."""
        shares = np.linspace(min(1.5 * read, 1), 1, _STOPS_TRIED)
        costs = screen.cost * reach.size * (shares - read)  # in pairs measured
        if np.count_nonzero(reach) - is_within * len(reach) <= costs[0]:
            return False
        ys, xs = np.divmod(np.flatnonzero(reach), reach.shape[1])
        limits = np.broadcast_to(self.limits, reach.shape)[ys, xs]
        estimates = screen.estimate(ys, xs)
        needed = np.minimum(screen.share_needed(limits, estimates), 1)[estimates < limits]
        ruled_out = [np.count_nonzero(needed <= share) for share in shares]
        return bool((ruled_out > costs).any())

    def take(self, stored: Pairs, places: Integers) -> Mask:
        return np.asarray(abs(self.sides.among(stored, places).correlations) >= self.limits)


@dataclass(frozen=True)
class Products(_OfPairs[Floats, Floats]):
    """Right by left: r for two complete columns, and perhaps NaN for any other pair."""

    sides: Sides
    min_overlap: int = 0

    def measure(self, part: Local, columns: Integers) -> Floats:
        return np.asarray(
            sum(y @ x.T for x, y in self.sides.standardised(part, columns, np.float64))
        )

    def merge(self, one: Floats, other: Floats) -> Floats:
        return one + other

    def compute_local(self, source: Local, columns: Integers) -> Floats:
        if source.table.sparse:
            return sparse_correlations(*self.sides.sparse(source, columns), self.min_overlap)
        return self.measure(source, columns)

    def take(self, stored: Pairs, places: Integers) -> Floats:
        pairs, present = self.sides.among(stored, places), self.sides.moments["present"]
        complete = pairs.moments["present"][..., 0] == present.max()
        return np.where(complete, pairs.correlations, np.nan)


@dataclass(frozen=True)
class ListedPairs(_OfPairs[Pairs, Pairs]):
    places: Integers  # for each pair, its two columns' places among those measured

    def measure(self, part: Local, columns: Integers) -> Pairs:
        blocks = (block for _, block in part.dense_blocks(columns, Need.NUMBER))
        return measure_pairs(blocks, self.places, part.threads)

    def merge(self, one: Pairs, other: Pairs) -> Pairs:
        return one.merge(other)

    def take(self, stored: Pairs, places: Integers) -> Pairs:
        return _pairs_at(stored, *places[self.places].T)


@dataclass(frozen=True)
class AllPairs(_OfPairs[Pairs, Pairs]):
    """For storing. The pairs are in the order of `np.tril_indices`."""

    def measure(self, part: Local, columns: Integers) -> Pairs:
        moments = part.compute_for_all(Moments(), columns)
        places = np.column_stack(np.tril_indices(len(columns), -1))
        found = Pairs(np.zeros(len(places)), np.zeros(places.shape, MOMENTS))
        usable = are_finite(moments) & (moments["present"] > 0)
        complete = usable & (moments["present"] == part.rows)
        both_complete = complete[places].all(axis=1)
        found.moments[both_complete] = moments[places[both_complete]]

        if (varying := complete & (moments["deviation"] > 0)).any():
            sides = Sides(moments[varying], int(varying.sum()))
            products = Products(sides).measure(part, columns[varying])
            both_vary = varying[places].all(axis=1)
            found.correlations[both_vary] = products[np.tril_indices(sides.left, -1)]
        if (gappy := usable[places].all(axis=1) & ~both_complete).any():
            listed = ListedPairs((np.cumsum(usable) - 1)[places[gappy]])
            found.correlations[gappy], found.moments[gappy] = listed.measure(part, columns[usable])
        return found

    def merge(self, one: Pairs, other: Pairs) -> Pairs:
        return one.merge(other)

    def take(self, stored: Pairs, places: Integers) -> Pairs:
        return _pairs_at(stored, *places[np.array(np.tril_indices(len(places), -1))])


def _pairs_at(stored: Pairs, one: Integers, other: Integers) -> Pairs:
    """A column paired with itself, which no rule asks about, gets the first pair's figures."""
    high, low = np.maximum(one, other), np.minimum(one, other)
    at = np.where(high > low, high * (high - 1) // 2 + low, 0)
    return Pairs(stored.correlations[at], stored.moments[at])


@dataclass(frozen=True)
class WithTarget(Statistic[list[Pairs], list[Pairs]]):
    """Each column paired with the target, or with a flag for each of the target's `classes`."""

    reads_target = True

    classes: Values | None = None

    def measure(self, part: Local, columns: Integers) -> list[Pairs]:
        places = np.column_stack([np.arange(len(columns)), np.full(len(columns), len(columns))])
        found = []
        for vector in self._vectors(part):
            whole = RowSample(vector, part.rows).block()
            blocks = (
                side_by_side(block, whole.between(start, start + block.rows))
                for start, block in part.dense_blocks(columns, Need.NUMBER)
            )
            found.append(measure_pairs(blocks, places, part.threads))
        return found

    def merge(self, one: list[Pairs], other: list[Pairs]) -> list[Pairs]:
        return list(map(Pairs.merge, one, other))

    def _vectors(self, part: Local) -> Iterable[Values]:
        if self.classes is None:
            yield finite_target(part)
            return
        classes, cells = comparable(self.classes, part.target_cells(Need.IDENTITY))
        for label in classes:
            flags = np.where(np.isnan(cells.real), np.nan, cells == label)
            yield Values(np.column_stack([flags, np.zeros(len(flags))]))


def finite_target(source: Local) -> Values:
    """A numeric target, with each infinity as missing."""
    numbers = source.target_cells(Need.NUMBER)
    numbers.pairs[np.isinf(numbers.pairs[:, 0]), 0] = np.nan
    return numbers
