"""Upper bounds on |r| for a tile of pairs, from some of the rows, in fast float32.

A pair that a screen rules out cannot reach the threshold, whatever the unread rows hold. Each bound
allows for the worst that rounding can do.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from colsieve.arrays import Array, Floats, Integers, Mask
from colsieve.jit import helper, kernel

_FLOAT32_STEP = 2.0**-23
_UNDERFLOW = 1e-30


class Screen(ABC):
    """Sums over the rows seen so far. `left` and `right` are standardised, columns by rows."""

    cost: float  # the time to screen a pair on one row, as a share of the time to measure it

    def __init__(self) -> None:
        self._sums: list[Array] = []
        self._longest_sum = self._additions = 0

    def add(self, left: Array, right: Array) -> None:
        """`right` is `left` itself for the pairs within one set of columns."""
        self._absorb(self._measure(left, right), left.shape[1], 0)

    def merge(self, other: "Screen") -> "Screen":
        """With the sums of other rows. Overwrites this one."""
        self._absorb(other._sums, other._longest_sum, other._additions)
        return self

    def _absorb(self, parts: list[Array], longest_sum: int, additions: int) -> None:
        if self._sums:
            for total, part in zip(self._sums, parts, strict=True):
                total += part
        self._sums = self._sums or parts
        self._longest_sum = max(self._longest_sum, longest_sum)
        # The most merges that any one term has been through, each of which may round it.
        self._additions = max(self._additions, additions) + 1

    @property
    def _error(self) -> float:
        """The most that a sum of products can be off, relative to the lengths multiplied."""
        return (self._longest_sum + self._additions + 4) * _FLOAT32_STEP

    @abstractmethod
    def _measure(self, left: Array, right: Array) -> list[Array]: ...

    @abstractmethod
    def share_needed(self, threshold: Any, r: Any = 0) -> Any:
        """The share of the rows that rules out an ordinary pair whose |r| is `r`."""

    @abstractmethod
    def estimate(self, ys: Integers, xs: Integers) -> Array:
        """A guess at these pairs' |r|. It only decides how many rows are read."""

    @abstractmethod
    def may_reach(self, threshold: Floats, unread: int, overlap: int) -> Mask:
        """Right by left: false only for pairs whose |r| is certain to be under the threshold."""


class CompleteScreen(Screen):
    """For columns with no gaps. By Cauchy-Schwarz, the unread rows can add to |r| no more than
    the product of the two columns' lengths on those rows.
    """

    cost = 1 / 60

    def _measure(self, left: Array, right: Array) -> list[Array]:
        # NumPy mirrors a symmetric product so slowly that, of few rows, a whole one is quicker.
        other = left.copy() if right is left and 2 * left.shape[1] < len(left) else left
        return [right @ other.T, _squares(left), _squares(right)]

    def share_needed(self, threshold: Any, r: Any = 0) -> Any:
        return (1 - threshold) / (1 - r)

    def estimate(self, ys: Integers, xs: Integers) -> Array:
        products, left, right = self._sums
        return _cosine(products[ys, xs], left[xs], right[ys])

    def may_reach(self, threshold: Floats, unread: int, overlap: int) -> Mask:
        products, *squares = self._sums
        left, right = (
            np.sqrt(np.maximum(1 - read, 0) + self._error) * bool(unread) for read in squares
        )
        reach = np.empty(products.shape, np.bool_)
        _bound_complete(products, left, right, np.float32(threshold.min() - self._error), reach)
        return reach


class GappyScreen(Screen):
    """1 - r² is the least sum of squared residuals over the spread of y, on the shared rows.

    More rows only add to the residuals, and the spread cannot exceed that of the rows read plus
    all of y's unread squares.
    """

    cost = 1 / 12

    def _measure(self, left: Array, right: Array) -> list[Array]:
        x, x_present = _split(left)
        y, y_present = (x, x_present) if right is left else _split(right)
        x_sums = [y_present @ x.T, y_present @ (x * x).T]
        y_sums = (
            [sums.T.copy() for sums in x_sums]
            if right is left
            else [y @ x_present.T, (y * y) @ x_present.T]
        )
        shared = (y_present @ x_present.T).astype(np.float64)
        return [shared, y @ x.T, *x_sums, *y_sums, _squares(x), _squares(y)]

    def share_needed(self, threshold: Any, r: Any = 0) -> Any:
        return 1.15 * (1 - threshold**2) / (1 - r**2)

    def estimate(self, ys: Integers, xs: Integers) -> Array:
        _, products, _, x_squares, _, y_squares, *_ = self._sums
        return _cosine(products[ys, xs], x_squares[ys, xs], y_squares[ys, xs])

    def may_reach(self, threshold: Floats, unread: int, overlap: int) -> Mask:
        shared, *sums, x_read, y_read = self._sums
        rests = tuple(np.maximum(1 - read, 0) + self._error for read in (x_read, y_read))
        reach = np.empty(shared.shape, np.bool_)
        limits = np.broadcast_to(threshold, shared.shape).copy()
        _bound_gappy(shared, tuple(sums), rests, limits, unread, 4 * self._error, reach)
        return reach & (shared + unread >= overlap)


def _squares(cells: Array) -> Array:
    return np.asarray(np.vecdot(cells, cells))


def _cosine(products: Array, x_squares: Array, y_squares: Array) -> Array:
    """Kept under 1, so that `share_needed` is finite."""
    lengths = np.sqrt(x_squares * y_squares) + _UNDERFLOW
    return np.asarray(np.minimum(abs(products) / lengths, 1 - 16 * _FLOAT32_STEP))


def _split(cells: Array) -> tuple[Array, Array]:
    present = cells == cells
    return np.where(present, cells, np.float32(0)), present.astype(np.float32)


@kernel
def _bound_complete(products: Array, left: Array, right: Array, limit: Any, reach: Mask) -> None:
    for y in range(len(right)):
        for x in range(len(left)):
            reach[y, x] = abs(products[y, x]) + right[y] * left[x] >= limit


@helper
def _spread(total: float, squares: float, shared: float, error: float) -> tuple[float, float]:
    """The least and the most that the centred sum of squares can be."""
    centred, slack = squares - total * total / shared, error * squares + _UNDERFLOW
    return centred - slack, centred + slack


@kernel
def _bound_gappy(
    shared: Floats,
    sums: tuple[Array, ...],
    rests: tuple[Array, ...],
    limits: Floats,
    unread: int,
    error: float,
    reach: Mask,
) -> None:
    products, x_totals, x_squares, y_totals, y_squares = sums
    for y in range(shared.shape[0]):
        for x in range(shared.shape[1]):
            count = max(shared[y, x], 1.0)
            x_total, x_square = np.float64(x_totals[y, x]), np.float64(x_squares[y, x])
            y_total, y_square = np.float64(y_totals[y, x]), np.float64(y_squares[y, x])
            x_least, x_most = _spread(x_total, x_square, count, error)
            y_least, y_most = _spread(y_total, y_square, count, error)
            if unread:
                x_most = x_square * (1 + error) + rests[0][x]
                y_most = y_square * (1 + error) + rests[1][y]
            together = abs(products[y, x] - x_total * y_total / count)
            together += error * np.sqrt(x_square * y_square) + _UNDERFLOW
            apart = x_least * y_least - together * together
            allowed = (1 - limits[y, x] ** 2) * min(x_least * y_most, y_least * x_most)
            reach[y, x] = not (x_least > 0 and y_least > 0 and apart > allowed)
