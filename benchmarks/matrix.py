"""Which jobs run on which tables, in which containers: a covering set, not every combination."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from benchmarks import jobs, tables
from benchmarks.tables import warehouse

TINY, MEDIUM, TALL, WIDE = (500, 40), (76_020, 370), (1_000_000, 100), (2_000, 20_000)
ARRAYS = ["column_major", "row_major"]
FRAMES = ["pandas", "polars", "arrow"]

ANY_TYPE = [jobs.CONSTANT, jobs.MISSING, jobs.QUASI_CONSTANT, jobs.NEAR_ZERO, jobs.DUPLICATE]
ONE_PASS = [*ANY_TYPE, jobs.VARIANCE, jobs.EVERY_VARIANCE]


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable  # of a seed
    jobs: list
    headline: bool = False  # slow peers run too, and column-major has the stricter targets
    any_size: bool = False  # has targets although it is small


@dataclass(frozen=True)
class Section:
    title: str
    forms: list
    cases: list


def sized(name, make, shape, chosen, **options):
    return Case(
        f"{name} {shape[0]:,} x {shape[1]:,}".strip(), partial(make, *shape), chosen, **options
    )


def medium(name, make, chosen):
    return Case(name, partial(make, *MEDIUM), chosen)


def as_float32(*arguments):
    return warehouse(*arguments).astype(np.float32)


def with_gaps(share):
    return lambda *arguments: tables.gappy(warehouse(*arguments), share)


def categories(*arguments):
    return tables.labels(*arguments).cast(pl.Categorical)


SECTIONS = [
    Section(
        "Containers",
        [*ARRAYS, "pandas", "pandas_blocks", "polars", "arrow", "arrow_chunks"],
        [
            sized(
                "",
                warehouse,
                MEDIUM,
                [
                    *ONE_PASS,
                    *(jobs.IN_GROUP, jobs.CORRELATED, jobs.LINEAR),
                    *(jobs.SIEVE, jobs.APPLY, jobs.CHECK, jobs.PROFILE),
                ],
                headline=True,
            ),
            sized("", warehouse, WIDE, [jobs.VARIANCE, jobs.EVERY_VARIANCE], headline=True),
            sized("", warehouse, WIDE, [*ANY_TYPE, jobs.APPLY]),
            medium("20% missing, 76,020 x 370", with_gaps(0.2), ONE_PASS),
        ],
    ),
    Section(
        "Tall and tiny",
        ARRAYS,
        [
            sized("", warehouse, TALL, ONE_PASS, headline=True),
            sized("", warehouse, TINY, jobs.TINY_JOBS, any_size=True),
        ],
    ),
    Section(
        "Narrow types, and data that defeats early exit, at 76,020 x 370",
        ARRAYS,
        [
            medium("float32", as_float32, ONE_PASS),
            medium("uint8", tables.small_integers, ONE_PASS),
            medium("all constant", tables.constants, [*ANY_TYPE, jobs.VARIANCE]),
            medium("sorted", tables.ascending, [*ANY_TYPE, jobs.VARIANCE, jobs.CORRELATED]),
            medium("just under", tables.just_under, [jobs.VARIANCE]),
            medium("99% zeros", tables.mostly_zeros, [*ANY_TYPE, jobs.VARIANCE]),
            medium("all correlated", tables.correlated, [jobs.CORRELATED]),
            medium("5% missing", with_gaps(0.05), [jobs.CORRELATED_WITH_GAPS]),
        ],
    ),
    Section(
        "Text and categories",
        FRAMES,
        [
            sized("text,", tables.labels, (200_000, 40), ANY_TYPE),
            sized("categories,", categories, (200_000, 40), ANY_TYPE),
        ],
    ),
    Section(
        "Sparse, with 20 million cells stored",
        ["csr", "csc"],
        [
            sized(
                "",
                tables.scattered,
                (200_000, 100_000),
                [*jobs.EVERY_SPARSE_VARIANCE, jobs.VARIANCE, *ANY_TYPE, jobs.APPLY],
            )
        ],
    ),
    Section(
        "Real tables",
        FRAMES,
        [
            Case(name, lambda _, name=name: tables.real(name), [jobs.NEAR_ZERO, jobs.DUPLICATE])
            for name in ("ames", "arrhythmia", "GermanCredit", "mdrr", "secom")
        ],
    ),
    Section(
        "Reports, plans and very many pairs",
        ["column_major"],
        [
            sized("", warehouse, MEDIUM, [jobs.REPORT, jobs.SAVE_AND_LOAD]),
            sized("", warehouse, (500, 50_000), [jobs.SAVE_AND_LOAD, jobs.CORRELATED_ALONE]),
        ],
    ),
]
