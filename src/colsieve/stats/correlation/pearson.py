"""Pearson's r among some columns of a table."""

import numpy as np

from colsieve.arrays import Array, Floats, Integers, Mask, Records
from colsieve.memory.values import Values
from colsieve.sources.base import Source
from colsieve.stats.correlation.passes import (
    ListedPairs,
    MayReach,
    Products,
    Sides,
    WithTarget,
)
from colsieve.stats.correlation.screens import (
    CompleteScreen,
    GappyScreen,
)
from colsieve.tuning import tuning

_PAIRS_AT_ONCE = 2**15


class Pearson:
    """The columns are finite and vary. Methods take places among them, not in the table."""

    def __init__(self, source: Source, columns: Integers, moments: Records, overlap: int) -> None:
        self.source, self.columns, self.moments = source, columns, moments
        self.overlap = overlap
        self.complete: Mask = moments["present"] == source.rows
        self.tile = tuning.correlation_tile * (4 if source.table.sparse else 1)
        self.threads, self.cells = source.threads_to_read(columns), source.rows * len(columns)

    def may_reach(self, left: Integers, right: Integers, threshold: Array | float) -> Mask:
        """Right by left: false only for pairs that are certain to be under the threshold."""
        complete = self.complete[left].all() and self.complete[right].all()
        kind, limits = CompleteScreen if complete else GappyScreen, np.asarray(threshold, float)
        sides, columns = self._sides(left, right)
        return self.source.compute(MayReach(sides, kind, limits, self.overlap), columns)

    def fewest_shared(self, left: Integers, right: Integers) -> Integers:
        """The rows that each pair must share: half of those of its less complete column."""
        present = self.moments["present"]
        half = (np.minimum(present[left], present[right]) + 1) // 2
        return np.asarray(np.maximum(self.overlap, half))

    def measure(self, left: Integers, right: Integers) -> tuple[Floats, Integers]:
        """The correlation of each `left[i]` with `right[i]`, and the rows that they share."""
        found, shared = np.empty(len(left)), np.empty(len(left), np.int64)
        for first in range(0, len(left), _PAIRS_AT_ONCE):
            some = slice(first, first + _PAIRS_AT_ONCE)
            used, places = np.unique(
                np.column_stack([left[some], right[some]]), return_inverse=True
            )
            pairs = self.source.compute(ListedPairs(places.reshape(-1, 2)), self.columns[used])
            found[some] = pairs.known(self.fewest_shared(left[some], right[some]))
            shared[some] = pairs.shared_rows
        return found, shared

    def measure_all(self, left: Integers, right: Integers) -> Floats:
        """Right by left, or NaN for the pairs that only `measure` can settle."""
        sides, columns = self._sides(left, right)
        return self.source.compute(Products(sides, self.overlap), columns)

    def with_numbers(self) -> Floats:
        """Each column's correlation with the target."""
        [pairs] = self.source.compute(WithTarget(), self.columns)
        return pairs.known(self.overlap)

    def with_classes(self, classes: Values) -> Floats:
        """Correlation ratios: the root of each column's share of variance between the classes."""
        explained = np.zeros(len(self.columns))
        for pairs in self.source.compute(WithTarget(classes), self.columns):
            explained += pairs.known(self.overlap) ** 2 * (1 - pairs.moments["mean"][:, 1])
        return np.sqrt(explained)

    def _sides(self, left: Integers, right: Integers) -> tuple[Sides, Integers]:
        both = left if right is left else np.concatenate([left, right])
        return Sides(self.moments.take(both), len(left)), self.columns[both]
