"""Walks columns in order, keeping each that reaches the threshold with no kept one before it."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from colsieve.arrays import Array, Floats, Integers, Mask
from colsieve.jit import kernel
from colsieve.memory.values import Values
from colsieve.threads import Threads

_UNKNOWN, _REACHES, _FALLS_SHORT = range(3)  # what is known of a pair
_UNDECIDED, _KEPT = -2, -1  # a column's fate, until it is the place of the pair that drops it


class Correlate(NamedTuple):
    partner: int
    r: float
    shared_rows: int


class _Candidates(NamedTuple):
    """Pairs that may reach the threshold: `right[ys[i]]` with the left column at `xs[i]`."""

    right: Integers
    ys: Integers
    xs: Integers
    within: bool  # whether the left columns are these same ones


class Correlations(Protocol):
    tile: int
    threads: Threads  # that may screen tiles side by side
    cells: int  # that the screens read

    def may_reach(self, left: Integers, right: Integers, threshold: float) -> Mask: ...
    def measure(self, left: Integers, right: Integers) -> tuple[Floats, Integers]: ...
    def measure_all(self, left: Integers, right: Integers) -> Floats: ...
    def with_numbers(self) -> Floats: ...
    def with_classes(self, classes: Values) -> Floats: ...


def walk(
    correlations: Correlations, order: Integers, protected: int, threshold: float
) -> dict[int, Correlate]:
    """For each column that goes, the first kept one that it reaches.

    The first `protected` columns of `order` are kept regardless.
    """
    partners: dict[int, Correlate] = {}

    def survivors(left: Integers, right: Integers) -> Integers:
        gone: dict[int, Correlate] = {}
        for candidates in _screened(correlations, left, right, threshold):
            gone |= _find_correlates(correlations, left, candidates, threshold)
        partners.update(gone)
        return right[~np.isin(right, list(gone))] if gone else right

    standing, size = order[protected:], correlations.tile
    with correlations.threads.in_place_of_blas(correlations.cells):
        for kept in _tiles(order[:protected], size):
            standing = survivors(kept, standing)
        while len(standing):
            tile = standing[:size]
            standing = survivors(survivors(tile, tile), standing[size:])
    return partners


def total_correlations(correlations: Correlations, width: int) -> Floats:
    """For each column, the sum of |r| with all of the others."""
    totals = np.zeros(width)
    tiles = list(_tiles(np.arange(width), min(correlations.tile, 1024)))
    for count, right in enumerate(tiles, 1):
        for left in tiles[:count]:
            found = correlations.measure_all(left, right)
            found = np.tril(found, -1) if left is right else found
            y, x = np.nonzero(np.isnan(found))
            found[y, x], _ = correlations.measure(left[x], right[y])
            totals[right] += abs(found).sum(axis=1)
            totals[left] += abs(found).sum(axis=0)
    return totals


def _tiles(columns: Integers, size: int) -> Iterator[Integers]:
    return (columns[first : first + size] for first in range(0, len(columns), size))


def _screened(
    correlations: Correlations, left: Integers, right: Integers, threshold: float
) -> Iterator[_Candidates]:
    """The pairs that the screen leaves, of several tiles together, since measuring is a pass."""
    within, threads, cells = left is right, correlations.threads, correlations.cells

    def screen(tile: Integers) -> Integers:
        return np.flatnonzero(correlations.may_reach(left, left if within else tile, threshold))

    waiting: list[_Candidates] = []
    for strip in _tiles(right, correlations.tile * threads.worth(cells)):
        tiles = np.array_split(strip, 1 if within else min(threads.worth(cells), len(strip)))
        for tile, pairs in zip(tiles, threads.map(screen, tiles, cells), strict=True):
            ys, xs = np.divmod(pairs, len(left))
            ys, xs = (ys[xs < ys], xs[xs < ys]) if within else (ys, xs)
            waiting.append(_Candidates(tile, ys, xs, within))
        if strip[-1] == right[-1] or sum(len(one.xs) for one in waiting) >= correlations.tile**2:
            yield _joined(waiting)
            waiting = []


def _joined(parts: list[_Candidates]) -> _Candidates:
    rights, ys, xs, (within, *_) = zip(*parts, strict=True)
    starts = accumulate(map(len, rights), initial=0)
    ys = tuple(places + start for places, start in zip(ys, starts, strict=False))
    return _Candidates(np.concatenate(rights), np.concatenate(ys), np.concatenate(xs), within)


def _find_correlates(
    correlations: Correlations, left: Integers, candidates: _Candidates, threshold: float
) -> dict[int, Correlate]:
    """Walk some columns against the kept columns `left`, or against themselves.

    Pairs are measured only as the walk comes to them, in rounds that double: where everything is
    correlated, one pair settles a column.
    """
    right, ys, xs, within = candidates
    starts = ys.searchsorted(np.arange(len(right) + 1))
    known = np.full(len(xs), _UNKNOWN, np.int8)
    found, shared = np.empty(len(xs)), np.empty(len(xs), np.int64)
    fates, batch = np.where(np.diff(starts), _UNDECIDED, _KEPT), 1
    while len(wanted := _advance(starts, xs, known, fates, within, batch)):
        found[wanted], shared[wanted] = correlations.measure(left[xs[wanted]], right[ys[wanted]])
        known[wanted] = np.where(abs(found[wanted]) >= threshold, _REACHES, _FALLS_SHORT)
        batch *= 2
    pairs = fates[fates >= 0]
    correlates = map(Correlate, left[xs[pairs]].tolist(), found[pairs], shared[pairs].tolist())
    return dict(zip(right[ys[pairs]].tolist(), correlates, strict=True))


@kernel
def _advance(
    starts: Integers, xs: Integers, known: Array, fates: Integers, within: bool, batch: int
) -> Integers:
    """Decide every fate that can be, and list up to `batch` pairs to measure for each other one.

    Column `y` may reach the columns `xs[starts[y] : starts[y + 1]]`, which ascend.
    """
    wanted, count = np.empty(len(xs), np.int64), 0
    for y in range(len(fates)):
        if fates[y] != _UNDECIDED:
            continue
        fates[y], enough = _KEPT, count + batch
        for pair in range(starts[y], starts[y + 1]):
            other = fates[xs[pair]] if within else _KEPT
            if known[pair] == _FALLS_SHORT or other >= 0:
                continue
            if known[pair] == _REACHES and other == _KEPT:
                if fates[y] == _KEPT:  # so no earlier column may yet prove to be the partner
                    fates[y] = pair
                break
            fates[y] = _UNDECIDED
            if known[pair] == _UNKNOWN:
                wanted[count] = pair
                count += 1
            if count == enough or known[pair] == _REACHES:
                break
    return wanted[:count]
