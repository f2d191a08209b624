"""Each job, as colsieve and its peers do it. A contender returns the positions that it drops.

Every peer gets the table in its own container, built before the clock starts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl
from feature_engine.selection import DropConstantFeatures, DropDuplicateFeatures
from sklearn.feature_selection import VarianceThreshold

import colsieve as cs
import colsieve.sklearn

TALL, MEDIUM, WIDE = (1_000_000, 100), (76_020, 370), (2_000, 20_000)


class Forms:
    """One table in each container."""

    def __init__(self, array):
        self.array = array

    @cached_property
    def row_major(self):
        return np.ascontiguousarray(self.array)

    @cached_property
    def polars(self):
        return pl.from_numpy(self.array, orient="row").rechunk()

    @cached_property
    def pandas(self):
        return pd.DataFrame(self.array, columns=[str(n) for n in range(self.array.shape[1])])


@dataclass
class Peer:
    name: str
    run: Callable
    target: float | None = None  # how many times faster colsieve should be


@dataclass
class Job:
    name: str
    shapes: list
    ours: Callable
    peers: list
    small_memory: bool = False  # should add under 10% of the input or 64 MB, whichever is more


def fitting(rule):
    return lambda forms: np.flatnonzero(~cs.fit(forms.array, rules=[rule]).support)


def selecting(selector, form):
    return lambda forms: np.flatnonzero(~selector(0.01).fit(getattr(forms, form)).get_support())


def feature_engine(selector):
    return lambda forms: sorted(map(int, selector.fit(forms.pandas).features_to_drop_))


def polars_variance(forms):
    return np.flatnonzero(np.array(forms.polars.var(ddof=0).row(0)) <= 0.01)


def polars_hashes(forms):
    """Position-weighted hashes, with no comparison to prove a match."""
    weights = pl.int_range(pl.len()).hash() | 1
    hashes = forms.polars.select((pl.all().hash() * weights).sum()).row(0)
    _, firsts = np.unique(np.array(hashes, np.uint64), return_index=True)
    return np.setdiff1d(np.arange(len(hashes)), firsts)


def polars_commonest(forms):
    commonest = forms.polars.select(pl.all().unique_counts().max()).row(0)
    return np.flatnonzero(100 * np.array(commonest, np.int64) >= 95 * len(forms.array))


def numpy_near_zero(forms):
    def is_near_zero(column):
        counts = np.unique(column, return_counts=True)[1]
        if len(counts) == 1 or 10 * len(counts) > len(column):
            return len(counts) == 1
        second, first = np.partition(counts, -2)[-2:]
        return first > 19 * second

    return np.flatnonzero([is_near_zero(column) for column in forms.array.T])


JOBS = [
    Job(
        "Variance(0.01)",
        [TALL, MEDIUM, WIDE],
        fitting(cs.Variance(0.01)),
        [
            Peer("Polars var", polars_variance, 5),
            Peer("scikit-learn", selecting(VarianceThreshold, "array"), 40),
        ],
        small_memory=True,
    ),
    *(
        Job(
            f"VarianceThreshold, {layout}",
            [TALL, MEDIUM, WIDE],
            selecting(colsieve.sklearn.VarianceThreshold, form),
            [Peer("scikit-learn", selecting(VarianceThreshold, form), 10)],
            small_memory=True,
        )
        for layout, form in [("column-major", "array"), ("row-major", "row_major")]
    ),
    Job(
        "Duplicate()",
        [TALL, MEDIUM],
        fitting(cs.Duplicate()),
        [
            Peer("Polars hashes", polars_hashes, 2),
            Peer("feature-engine", feature_engine(DropDuplicateFeatures()), 100),
        ],
        small_memory=True,
    ),
    Job(
        "QuasiConstant(0.95)",
        [TALL, MEDIUM],
        fitting(cs.QuasiConstant(0.95)),
        [
            Peer("Polars unique_counts", polars_commonest, 2),
            Peer(
                "feature-engine",
                feature_engine(DropConstantFeatures(tol=0.95, missing_values="ignore")),
                50,
            ),
        ],
    ),
    Job(
        "NearZeroVariance()",
        [TALL, MEDIUM],
        fitting(cs.NearZeroVariance()),
        [Peer("np.unique", numpy_near_zero, 15)],
    ),
]
