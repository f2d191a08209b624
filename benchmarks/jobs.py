"""Each job: how colsieve does it, who else does, and how far ahead of them it should be."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from feature_engine.selection import (
    DropConstantFeatures,
    DropCorrelatedFeatures,
    DropDuplicateFeatures,
)
from sklearn.feature_selection import VarianceThreshold

import colsieve as cs
import colsieve.sklearn
from benchmarks import peers
from benchmarks.peers import feature_engine, selecting

HAND_WRITTEN, USUAL_TOOL = 1, 2  # how many times faster than each colsieve should be


@dataclass(frozen=True)
class Peer:
    name: str
    run: Callable  # returns whole numbers to compare with ours, or None
    form: str | None  # its own container, or None to be given the one that colsieve is
    target: float | None = None
    headline: float | None = None  # a stricter target, on the cells that the README quotes
    suits: Callable = lambda forms: not forms.is_sparse
    slow: bool = False  # so run on the headline cells only
    is_floor: bool = False  # does no job, but shows what the machine allows


@dataclass(frozen=True)
class Job:
    name: str
    ours: Callable
    peers: list = field(default_factory=list)
    prepare: Callable | None = None  # of the table, off the clock; a second argument for all
    memory: Callable | None = None  # the most bytes it should add, given the table's


def little(table_bytes):
    return max(64e6, table_bytes / 10)


def is_array(forms):
    return forms.is_array


def is_complete(forms):
    return forms.is_complete_array


def is_sparse(forms):
    return forms.is_sparse


def is_numeric(forms):
    return not forms.is_frame


def fitting(*rules):
    return lambda table: np.flatnonzero(~cs.fit(table, rules or None).support)


def rule_job(rule, *rivals, memory=None):
    settings = ", ".join(str(value) for value in vars(rule).values() if isinstance(value, float))
    return Job(f"{type(rule).__name__}({settings})", fitting(rule), list(rivals), memory=memory)


def scipy(run):
    return Peer("SciPy", run, None, HAND_WRITTEN, suits=is_sparse)


def scikit_learn(threshold, target):
    run = selecting(VarianceThreshold(threshold))
    return Peer("scikit-learn", run, None, target, suits=is_numeric)


def constant_in_group(table):
    names = getattr(table, "column_names", getattr(table, "columns", range(table.shape[1])))
    return fitting(cs.ConstantInGroup([names[peers.GROUP_COLUMN]]))(table)


def fit_and_report(table):
    plan = cs.fit(table, [cs.Constant(), cs.NearZeroVariance(), cs.Duplicate(), cs.Correlated()])
    with tempfile.TemporaryDirectory() as folder:
        cs.report(table, plan, Path(folder) / "report.html")


def plan_and_records(table):
    plan = cs.fit(table)
    return plan, json.loads(plan.to_json())["columns"]


def in_a_folder(round_trip):
    def run(_, prepared):
        with tempfile.TemporaryDirectory() as folder:
            return round_trip(*prepared, Path(folder) / "plan.json")

    return run


def save_and_load(plan, _, path):
    plan.save(path)
    return [len(cs.Plan.load(path))]


def check_by_polars(frame, plan):
    return [np.array_equal(peers.polars_defaults(frame), np.flatnonzero(~plan.support))]


def fit_only(table):
    """Its rule is not our default ones, so there is no answer to compare."""
    VarianceThreshold().fit(table).get_support()


def transforming(selector):
    return lambda table: selector.fit_transform(table).shape


CONSTANT = rule_job(
    cs.Constant(),
    Peer("Polars", peers.polars_constant, "polars", HAND_WRITTEN),
    Peer("NumPy", peers.numpy_constant, "column_major", HAND_WRITTEN, suits=is_complete),
    Peer("pandas nunique", peers.pandas_constant, "pandas", USUAL_TOOL, slow=True),
    scipy(peers.scipy_constant),
)
MISSING = rule_job(
    cs.Missing(0.4),
    Peer("Polars", peers.polars_missing, "polars", HAND_WRITTEN),
    Peer("NumPy", peers.numpy_missing, "column_major", HAND_WRITTEN, suits=is_array),
    Peer("pandas isna", peers.pandas_missing, "pandas", USUAL_TOOL),
    scipy(peers.scipy_missing),
)
VARIANCE = rule_job(
    cs.Variance(0.01),
    Peer("Polars var", peers.polars_variance, "polars", HAND_WRITTEN, 5),
    replace(scikit_learn(0.01, USUAL_TOOL), form="source", headline=40),
    memory=little,
)
QUASI_CONSTANT = rule_job(
    cs.QuasiConstant(0.95),
    Peer("Polars unique_counts", peers.polars_commonest, "polars", 15),
    Peer(
        "feature-engine",
        feature_engine(DropConstantFeatures(tol=0.95, missing_values="ignore")),
        "pandas",
        USUAL_TOOL,
        50,
        slow=True,
    ),
    scipy(peers.scipy_commonest),
)
NEAR_ZERO = rule_job(
    cs.NearZeroVariance(),
    Peer("np.unique", peers.numpy_near_zero, "column_major", 15, suits=is_array),
    Peer("Polars", peers.polars_near_zero, "polars", HAND_WRITTEN, suits=lambda f: f.is_frame),
)
DUPLICATE = rule_job(
    cs.Duplicate(),
    Peer("Polars hashes", peers.polars_hashes, "polars", 5),
    Peer(
        "feature-engine",
        feature_engine(DropDuplicateFeatures()),
        "pandas",
        USUAL_TOOL,
        100,
        slow=True,
    ),
    scipy(peers.scipy_hashes),
    memory=little,
)
IN_GROUP = Job(
    "ConstantInGroup",
    constant_in_group,
    [
        Peer("Polars", peers.polars_groups, "polars", HAND_WRITTEN),
        Peer("pandas nunique", peers.pandas_groups, "pandas", USUAL_TOOL, slow=True),
    ],
)
CORRELATED = rule_job(
    cs.Correlated(0.9),
    Peer("np.corrcoef", peers.numpy_correlated, "column_major", 3, suits=is_complete),
    Peer(
        "feature-engine",
        feature_engine(DropCorrelatedFeatures(threshold=0.9)),
        "pandas",
        USUAL_TOOL,
        200,
        slow=True,
    ),
)
CORRELATED_WITH_GAPS = replace(
    CORRELATED, peers=[Peer("pandas corr", peers.pandas_correlated, "pandas", 20)]
)
CORRELATED_ALONE = replace(CORRELATED, peers=[], memory=lambda _: 1e9)
LINEAR = rule_job(
    cs.LinearCombination(),
    Peer("NumPy Gram", peers.numpy_gram, "column_major", HAND_WRITTEN),
    Peer("NumPy QR", peers.numpy_qr, "column_major", USUAL_TOOL, slow=True),
)
APPLY = Job(
    "apply",
    lambda table, plan: plan.apply(table).shape,
    [Peer("own selection", peers.own_selection, None, suits=lambda _: True)],
    prepare=lambda table: cs.fit(table, [cs.Constant(), cs.Variance(0.01)]),
)
CHECK = Job(
    "check",
    lambda table, plan: [plan.check(table).holds],
    [Peer("Polars, fitting again", check_by_polars, "polars")],
    prepare=cs.fit,
)
PROFILE = Job(
    "profile",
    lambda table: [column.distinct for column in cs.profile(table)],
    [
        Peer("Polars", peers.polars_profile, "polars", headline=2),
        Peer("pandas", peers.pandas_profile, "pandas", headline=10, slow=True),
    ],
)
SAVE_AND_LOAD = Job(
    "save and load",
    in_a_folder(save_and_load),
    [Peer("json", in_a_folder(lambda _, *rest: peers.json_round_trip(*rest)), None)],
    prepare=plan_and_records,
)
REPORT = Job(
    "fit and report", fit_and_report, [Peer("skrub TableReport", peers.skrub_report, "pandas", 10)]
)
SIEVE = Job(
    "Sieve, fit_transform",
    transforming(colsieve.sklearn.Sieve([cs.Variance(0.01)])),
    [replace(scikit_learn(0.01, USUAL_TOOL), run=transforming(VarianceThreshold(0.01)))],
)


def every_variance(threshold, target):
    def is_float64(forms):
        return forms.is_array and forms.source.dtype == np.float64

    floor = Peer("bare read", peers.bare_read, "source", 1 / 1.5, suits=is_float64, is_floor=True)
    return Job(
        f"VarianceThreshold({threshold})",
        selecting(colsieve.sklearn.VarianceThreshold(threshold)),
        [scikit_learn(threshold, target), floor],
        memory=little,
    )


EVERY_VARIANCE = every_variance(0.01, 10)
EVERY_SPARSE_VARIANCE = [every_variance(0.01, 4), every_variance(0, 15)]
_LEVEL = scikit_learn(0.01, 1)
TINY_JOBS = [
    replace(VARIANCE, peers=[_LEVEL]),
    Job("default rules", fitting(), [replace(_LEVEL, run=fit_only)]),
    replace(EVERY_VARIANCE, peers=[_LEVEL]),
    replace(SIEVE, peers=[replace(SIEVE.peers[0], target=1)]),
]
