"""Pearson's r among some columns of a table."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from colsieve.arrays import Array, Floats, Integers, Mask, Records
from colsieve.blocks.block import Block, Need, array_block, side_by_side
from colsieve.stats.correlation.exact import measure_pairs
from colsieve.stats.correlation.screens import (
    CompleteScreen,
    GappyScreen,
    sparse_correlations,
    sparse_may_reach,
)
from colsieve.stats.evidence import Evidence
from colsieve.stats.standardise import standardise

TILE_COLUMNS = 1024
_PAIRS_AT_ONCE = 2**15
_WELL_CONDITIONED = 100  # a mean of at most this many deviations leaves r its 11 digits


class Pearson:
    """The columns are finite and vary. Methods take places among them, not in the table."""

    def __init__(
        self, evidence: Evidence, columns: Integers, moments: Records, overlap: int
    ) -> None:
        self.evidence, self.columns, self.moments = evidence, columns, moments
        self.overlap = overlap
        self.complete: Mask = moments["present"] == evidence.rows
        self.tile = TILE_COLUMNS * (4 if evidence.sparse else 1)

    def may_reach(self, left: Integers, right: Integers, threshold: Array | float) -> Mask:
        """Right by left: false only for pairs that are certain to be under the threshold."""
        limits = np.asarray(threshold, np.float64)
        if self.evidence.sparse:
            reach = sparse_may_reach(*self._sparse(left, right), float(limits.min()))
            reach[~self.complete[right]] = reach[:, ~self.complete[left]] = True
            return reach
        complete = self.complete[left].all() and self.complete[right].all()
        screen = CompleteScreen() if complete else GappyScreen()
        rows = self.evidence.rows
        expected = rows * screen.share_needed(float(limits.max()))
        start, stop = 0, min(rows, int(1.1 * expected + 8 * math.sqrt(expected)) + 32)
        while True:
            for sides in self._standardised(left, right, np.float32, start, stop):
                screen.add(*sides)
            reach = screen.may_reach(limits, rows - stop, self.overlap)
            still_open = np.count_nonzero(reach) - (len(left) if right is left else 0)
            start, stop = stop, min(rows, stop + stop // 2)
            if start == rows or still_open * rows <= 2 * screen.cost * reach.size * (stop - start):
                return reach

    def measure(self, left: Integers, right: Integers) -> Floats:
        """The correlation of each `left[i]` with `right[i]`."""
        found = [np.empty(0)]
        for first in range(0, len(left), _PAIRS_AT_ONCE):
            pairs = np.column_stack(
                [side[first : first + _PAIRS_AT_ONCE] for side in (left, right)]
            )
            used, places = np.unique(pairs, return_inverse=True)
            blocks = self.evidence.dense_blocks(self.columns[used], Need.NUMBER)
            found.append(self._measure((block for _, block in blocks), places.reshape(-1, 2))[0])
        return np.concatenate(found)

    def measure_all(self, left: Integers, right: Integers) -> Floats:
        """Right by left, or NaN for the pairs that only `measure` can settle."""
        if self.evidence.sparse:
            products, x_level, y_level = sparse_correlations(*self._sparse(left, right))
            found = products.toarray() - np.outer(y_level, x_level)
            found[(abs(y_level) > _WELL_CONDITIONED) | ~self.complete[right]] = np.nan
            found[:, (abs(x_level) > _WELL_CONDITIONED) | ~self.complete[left]] = np.nan
            return np.asarray(found)
        found = np.zeros((len(right), len(left)))
        for x, y in self._standardised(left, right, np.float64, 0, None):
            found += y @ x.T
        return np.asarray(found)

    def with_numbers(self, target: Floats) -> Floats:
        """Each column's correlation with a vector."""
        return self._with_vector(target)[0]

    def with_classes(self, classes: Floats) -> Floats:
        """Correlation ratios: the root of each column's share of variance between classes."""
        explained = np.zeros(len(self.columns))
        for label in np.unique(classes[~np.isnan(classes)]):
            r, moments = self._with_vector(np.where(np.isnan(classes), np.nan, classes == label))
            explained += r**2 * (1 - moments["mean"][:, 1])
        return np.sqrt(explained)

    def _with_vector(self, vector: Floats) -> tuple[Floats, Records]:
        width = len(self.columns)
        blocks = (
            side_by_side(block, array_block(vector[start : start + block.rows, None]))
            for start, block in self.evidence.dense_blocks(self.columns, Need.NUMBER)
        )
        return self._measure(blocks, np.column_stack([np.arange(width), np.full(width, width)]))

    def _measure(self, blocks: Iterator[Block], pairs: Integers) -> tuple[Floats, Records]:
        r, moments = measure_pairs(blocks, pairs, self.evidence.threads)
        return np.where(moments["present"][:, 0] >= self.overlap, r, 0), moments

    def _sparse(self, left: Integers, right: Integers) -> tuple[Any, Any, Records, Records]:
        x, y = (self.evidence.sparse_columns(self.columns[side]) for side in (left, right))
        return x, y, self.moments[left], self.moments[right]

    def _standardised(
        self, left: Integers, right: Integers, dtype: type, start: int, stop: int | None
    ) -> Iterator[tuple[Array, Array]]:
        both = left if right is left else np.concatenate([left, right])
        moments = self.moments.take(both)
        for _, block in self.evidence.dense_blocks(self.columns[both], Need.NUMBER, start, stop):
            cells = standardise(block, moments, dtype, self.evidence.threads)
            yield (cells, cells) if right is left else (cells[: len(left)], cells[len(left) :])
