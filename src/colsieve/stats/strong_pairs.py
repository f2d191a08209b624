"""Every correlation that reaches a floor, measured once so that many thresholds can be tried."""

import numpy as np
from scipy.sparse import csr_array

from colsieve.arrays import Floats, Integers, Mask
from colsieve.memory.values import Values
from colsieve.stats.correlation.walk import Correlations
from colsieve.threads import Threads
from colsieve.tuning import tuning


class StrongPairs:
    """Stands in for `correlations` in a walk. It gives 0 for any pair under the floor."""

    def __init__(
        self, correlations: Correlations, present: Integers, rows: int, floor: float
    ) -> None:
        self._correlations, self._complete, self._floor = correlations, present == rows, floor
        self.threads, self.cells = Threads(1), 0
        self.tile, width = tuning.correlation_tile, len(present)
        tiles = np.split(np.arange(width), range(self.tile, width, self.tile))
        found = [
            self._strong(left, right) for n, right in enumerate(tiles) for left in tiles[: n + 1]
        ]
        r, shared, ys, xs = map(np.concatenate, zip(*found, strict=True))
        shared[shared == 0] = rows
        both_ways = np.append(ys, xs), np.append(xs, ys)
        self._r, self._shared = (
            csr_array((np.tile(figures, 2), both_ways), (width, width)) for figures in (r, shared)
        )
        self.has_any: Mask = np.diff(self._r.indptr) > 0

    def may_reach(self, left: Integers, right: Integers, threshold: float) -> Mask:
        return np.asarray(abs(self.measure_all(left, right)) >= threshold)

    def measure(self, left: Integers, right: Integers) -> tuple[Floats, Integers]:
        if not len(left):
            return np.empty(0), np.empty(0, np.int64)
        return self._r[right, left], self._shared[right, left]

    def measure_all(self, left: Integers, right: Integers) -> Floats:
        return np.asarray(self._r[right][:, left].toarray())

    def with_numbers(self) -> Floats:
        return self._correlations.with_numbers()

    def with_classes(self, classes: Values) -> Floats:
        return self._correlations.with_classes(classes)

    def _strong(
        self, left: Integers, right: Integers
    ) -> tuple[Floats, Integers, Integers, Integers]:
        """Each strong pair's r, its shared rows or 0 for all of them, and its two places."""
        r = self._correlations.measure_all(left, right)
        r[~(self._complete[right, None] & self._complete[left])] = np.nan
        r[right[:, None] <= left] = 0
        shared = np.zeros(r.shape, np.int64)
        if (unknown := np.isnan(r)).any():
            y, x = np.nonzero(unknown & self._correlations.may_reach(left, right, self._floor))
            r[y, x], shared[y, x] = self._correlations.measure(left[x], right[y])
        y, x = np.nonzero(abs(r) >= self._floor)
        return r[y, x], shared[y, x], right[y], left[x]
