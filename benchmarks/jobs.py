"""Each job, as colsieve and its peers do it. A contender returns whole numbers to compare:
the positions that it drops, or its counts of distinct values.

Every peer gets the table in its own container, built before the clock starts.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from feature_engine.selection import (
    DropConstantFeatures,
    DropCorrelatedFeatures,
    DropDuplicateFeatures,
)
from sklearn.feature_selection import VarianceThreshold

import colsieve as cs
import colsieve.sklearn

VERY_WIDE = (500, 50_000)
TALL, MEDIUM, WIDE = (1_000_000, 100), (76_020, 370), (2_000, 20_000)


class Forms:
    """One table in each container."""

    def __init__(self, array):
        self.array = array

    @cached_property
    def row_major(self):
        return np.ascontiguousarray(self.array)

    @cached_property
    def gappy(self):
        absent = np.random.default_rng(0).random(self.array.shape[::-1]).T < 0.05
        return Forms(np.where(absent, np.nan, self.array))

    @cached_property
    def polars(self):
        return pl.from_numpy(self.array, orient="row").rechunk()

    @cached_property
    def pandas(self):
        """Named so that feature-engine, which sorts names, walks the columns in order."""
        return pd.DataFrame(self.array, columns=[f"{n:05}" for n in range(self.array.shape[1])])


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
    memory: Callable | None = None  # the most bytes it should add, given the table's


def little(table_bytes):
    return max(64e6, table_bytes / 10)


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


def walk(matrix):
    reaches = abs(matrix) >= 0.9
    dropped = np.zeros(len(matrix), bool)
    for column in range(len(matrix)):
        if not dropped[column]:
            dropped[column + 1 :] |= reaches[column, column + 1 :]
    return np.flatnonzero(dropped)


def numpy_correlated(forms):
    with np.errstate(invalid="ignore"):
        return walk(np.corrcoef(forms.array, rowvar=False))


def profiled(forms):
    return [column.distinct for column in cs.profile(forms.array)]


def polars_profile(forms):
    """The same statistics, with one grouping for each column, all run together."""
    each = pl.all()
    moments = forms.polars.lazy().select(
        getattr(each, name)().name.suffix(name)
        for name in ("null_count", "mean", "var", "min", "max")
    )
    counts = [
        forms.polars.lazy()
        .group_by(name)
        .len()
        .select(
            pl.len().alias("distinct"),
            pl.col("len").top_k(2).implode(),
            pl.col(name).get(pl.col("len").arg_max()),
        )
        for name in forms.polars.columns
    ]
    return [found["distinct"][0] for found in pl.collect_all([*counts, moments])[:-1]]


def pandas_profile(forms):
    forms.pandas.describe(percentiles=[])
    return [len(column.value_counts()) for _, column in forms.pandas.items()]


def our_report(forms):
    plan = cs.fit(
        forms.pandas, [cs.Constant(), cs.NearZeroVariance(), cs.Duplicate(), cs.Correlated()]
    )
    with tempfile.TemporaryDirectory() as folder:
        cs.report(forms.pandas, plan, Path(folder) / "report.html")
    return []  # two reports have no answer to compare


def skrub_report(forms):
    from skrub import TableReport

    TableReport(forms.pandas, verbose=0).html()
    return []


JOBS = [
    Job(
        "Variance(0.01)",
        [TALL, MEDIUM, WIDE],
        fitting(cs.Variance(0.01)),
        [
            Peer("Polars var", polars_variance, 5),
            Peer("scikit-learn", selecting(VarianceThreshold, "array"), 40),
        ],
        memory=little,
    ),
    *(
        Job(
            f"VarianceThreshold, {layout}",
            [TALL, MEDIUM, WIDE],
            selecting(colsieve.sklearn.VarianceThreshold, form),
            [Peer("scikit-learn", selecting(VarianceThreshold, form), 10)],
            memory=little,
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
        memory=little,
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
    Job(
        "Correlated(0.9)",
        [MEDIUM],
        fitting(cs.Correlated(0.9)),
        [
            Peer("np.corrcoef", numpy_correlated, 3),
            Peer("feature-engine", feature_engine(DropCorrelatedFeatures(threshold=0.9)), 200),
        ],
    ),
    Job(
        "Correlated(0.9), 5% missing",
        [MEDIUM],
        lambda forms: fitting(cs.Correlated(0.9))(forms.gappy),
        [Peer("pandas corr", lambda forms: walk(forms.gappy.pandas.corr().to_numpy()), 20)],
    ),
    Job(
        "profile",
        [MEDIUM],
        profiled,
        [Peer("Polars", polars_profile, 2), Peer("pandas", pandas_profile, 10)],
    ),
    Job("fit and report", [MEDIUM], our_report, [Peer("skrub TableReport", skrub_report, 10)]),
    Job("Correlated(0.9)", [VERY_WIDE], fitting(cs.Correlated(0.9)), [], memory=lambda _: 1e9),
]
