"""Which columns are linear combinations of earlier ones, by QR decomposition.

Only the triangle R is kept. The R of two sets of rows stacked is the R of their two triangles, so
it is built a block at a time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from colsieve.arrays import Floats, Integers, Mask, Records
from colsieve.blocks.block import Need
from colsieve.stats.evidence import Evidence
from colsieve.stats.standardise import standardise

TOLERANCE = 1e-7  # of a column's own length, as in R's `qr`
_PANEL = 64
_ROUNDING = 1e-15
_NOISE_MARGIN = 10


class Combination(NamedTuple):
    column: int
    parts: list[int]
    with_constant: bool


def find_combinations(
    evidence: Evidence, columns: Integers, moments: Records, intercept: bool
) -> Iterator[Combination]:
    """`columns` are complete and finite."""
    moments = moments.copy()
    means = moments["mean"].copy()
    if not intercept:
        moments["deviation"] = np.hypot(moments["deviation"], means)
        moments["mean"] = moments["mean_residue"] = 0
    moments["deviation"][moments["deviation"] == 0] = 1
    levels = means / moments["deviation"] * intercept

    triangle = _triangle(evidence, columns, moments)
    basis, independent = _basis(triangle)
    dependent = np.flatnonzero(~independent)
    kept = np.flatnonzero(independent)
    if not len(dependent):
        return
    # A column is made only of those before it.
    earlier = kept[:, None] < dependent
    shares = basis.T @ triangle[:, dependent] * earlier
    leftovers = np.linalg.norm(triangle[:, dependent] - basis @ shares, axis=0)
    inverse = solve_triangular(basis.T @ triangle[:, kept], np.eye(len(kept)))
    all_weights, sensitivities = inverse @ shares, np.cumsum(inverse**2, axis=1)
    for place, column in enumerate(dependent.tolist()):
        before = int(earlier[:, place].sum())
        weights = all_weights[:before, place]
        # What is left over could move each weight this far, so a smaller weight names nothing.
        slack = _NOISE_MARGIN * (leftovers[place] + _ROUNDING * (1 + abs(weights).sum()))
        noise = slack * np.sqrt(sensitivities[:before, before - 1]) if before else weights
        named = abs(weights) > np.minimum(noise, abs(weights).max(initial=0) / 2)
        parts = kept[:before][named]
        constant = levels[column] - weights[named] @ levels[parts]
        doubt = slack + noise[named] @ abs(levels[parts]) / _NOISE_MARGIN
        yield Combination(
            int(columns[column]), columns[parts].tolist(), bool(abs(constant) > doubt)
        )


def _basis(triangle: Floats) -> tuple[Floats, Mask]:
    """Orthonormal directions for the columns that add one, in order, and which those are.

    LAPACK's pivoting picks the longest column and not the earliest, hence this Gram-Schmidt.
    """
    width = len(triangle)
    basis, independent, rank = np.zeros((width, width), order="F"), np.zeros(width, np.bool_), 0
    for first in range(0, width, _PANEL):
        panel, settled = _less(triangle[:, first : first + _PANEL], basis[:, :rank]), rank
        for column, leftover in enumerate(panel.T, first):
            leftover = _less(leftover, basis[:, settled:rank])
            length = np.linalg.norm(leftover)
            if length > TOLERANCE:
                if length < 1e-3:  # so little is left that rounding has tilted it
                    leftover = _less(leftover, basis[:, :settled])
                basis[:, rank], independent[column] = leftover / np.linalg.norm(leftover), True
                rank += 1
    return basis[:, :rank], independent


def _less(vectors: Floats, basis: Floats) -> Floats:
    for _ in range(2):  # once is not accurate where nearly all is taken away
        vectors = vectors - basis @ (basis.T @ vectors)
    return vectors


def _triangle(evidence: Evidence, columns: Integers, moments: Records) -> Floats:
    """R, for the columns up to the last that may be dependent.

    More rows only lengthen what a column has left over, so later columns are not read further.
    """
    width, start = len(columns), 0
    triangle = np.zeros((width, width), order="F")
    while width and start < evidence.rows:
        stop = max(4 * start, 2 * width)
        for _, block in evidence.dense_blocks(columns[:width], Need.NUMBER, start, stop):
            cells = standardise(block, moments[:width], np.float64, evidence.threads).T
            triangle, *_ = lapack.dtpqrt(0, min(32, width), triangle, cells, True, True)
        doubtful = np.flatnonzero(abs(np.diagonal(triangle)) <= 2 * TOLERANCE)
        width, start = (int(doubtful[-1]) + 1 if len(doubtful) else 0), stop
        triangle = np.asfortranarray(triangle[:width, :width])
    return triangle
