"""Which columns are linear combinations of earlier ones, by QR decomposition.

Only the triangle R is kept. The R of two sets of rows stacked is the R of their two triangles, so
it is built a block at a time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, qr_delete, solve_triangular

from colsieve.arrays import Floats, Integers, Records
from colsieve.blocks.block import Need
from colsieve.stats.evidence import Evidence
from colsieve.stats.standardise import standardise

TOLERANCE = 1e-7  # of a column's own length, as in R's `qr`
_ROUNDING = 1e-14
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
    standing = np.arange(len(triangle))
    # The inverse of the leading triangle, extended as the walk passes more independent columns.
    inverse, done = np.zeros(triangle.shape), 0
    while len(small := np.flatnonzero(abs(np.diagonal(triangle)) <= TOLERANCE)):
        place = int(small[0])
        if place > done:
            new = np.eye(place, place - done, -done)
            inverse[:place, done:place] = solve_triangular(triangle[:place, :place], new)
        done, leading = place, inverse[:place, :place]
        weights = leading @ triangle[:place, place]
        # What is left over could move each weight this far, so a smaller weight names nothing.
        slack = abs(triangle[place, place]) + _ROUNDING * (1 + abs(weights).sum())
        noise = slack * np.sqrt(np.einsum("ij,ij->i", leading, leading))
        named = abs(weights) > np.minimum(_NOISE_MARGIN * noise, abs(weights).max(initial=0) / 2)
        terms = np.append(
            -weights[named] * levels[standing[:place][named]], levels[standing[place]]
        )
        with_constant = abs(terms.sum()) > TOLERANCE * (1 + abs(terms).sum())
        parts = columns[standing[:place][named]].tolist()
        yield Combination(int(columns[standing[place]]), parts, bool(with_constant))
        if place == len(standing) - 1:
            return
        _, triangle = qr_delete(
            np.eye(len(triangle)),
            triangle,
            place,
            which="col",
            overwrite_qr=True,
            check_finite=False,
        )
        triangle, standing = triangle[:-1], np.delete(standing, place)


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
