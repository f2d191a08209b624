"""The tables that the benchmarks are stated on."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse as sp

REAL_DATA = Path(os.environ.get("COLSIEVE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def warehouse(rows, columns, seed=0):
    """Column-major float64. Of every 20 columns: one constant, two rare flags, one copy of an
    earlier column, three flags, three counts and ten measurements."""
    random = np.random.default_rng(seed)
    table = np.empty((rows, columns), order="F")

    def constant(_):
        return random.integers(0, 5)

    def flag(rarest, commonest):
        return lambda _: random.random(rows) < random.uniform(rarest, commonest)

    def copy(position):
        return table[:, position - 10] if position > 10 else random.normal(size=rows)

    def counts(_):
        return random.integers(0, random.integers(3, 200), rows)

    def measurement(_):
        return random.normal(100 * random.normal(), 10 ** random.uniform(0, 3), rows)

    makers = [constant, *2 * [flag(0.001, 0.008)], copy, *3 * [flag(0.1, 0.9)]]
    makers += 3 * [counts] + 10 * [measurement]
    for position in range(columns):
        table[:, position] = makers[position % len(makers)](position)
    return table


def gappy(table, share):
    absent = share > np.random.default_rng(0).random(table.shape[::-1]).T
    return np.where(absent, np.nan, table)


def small_integers(rows, columns, seed=0):
    """The same mix as uint8, its measurements wrapped round."""
    return (warehouse(rows, columns, seed).astype(np.int64) % 256).astype(np.uint8)


def _noise(rows, columns, seed):
    return np.random.default_rng(seed).normal(size=(columns, rows)).T


def constants(rows, columns, seed=0):
    return np.full((rows, columns), np.arange(columns) % 5 + seed, float, order="F")


def ascending(rows, columns, seed=0):
    """Each column sorted, so that its first rows say little of it."""
    return np.sort(warehouse(rows, columns, seed), axis=0)


def just_under(rows, columns, seed=0):
    """Every variance is 0.00999, which only the last rows show to be under 0.01."""
    noise = _noise(rows, columns, seed)
    return noise * (0.00999**0.5 / noise.std(axis=0))


def mostly_zeros(rows, columns, seed=0):
    stored = np.random.default_rng(seed + 1).random((columns, rows)).T < 0.01
    return np.where(stored, warehouse(rows, columns, seed) + 1, 0.0)


def correlated(rows, columns, seed=0):
    """Every pair correlates at about 0.96."""
    return 0.2 * _noise(rows, columns, seed) + _noise(rows, 1, seed + 1)


def scattered(rows, columns, seed=0, per_row=100):
    """CSR, with random cells in random places."""
    random = np.random.default_rng(seed)
    places = random.integers(0, columns, rows * per_row, np.int32)
    starts = np.arange(rows + 1, dtype=np.int32) * per_row
    matrix = sp.csr_array((10 * random.random(len(places)), places, starts), (rows, columns))
    matrix.sum_duplicates()
    return matrix


def labels(rows, columns, seed=0):
    """The same mix as a Polars frame of text, with a few hundred labels for a measurement."""
    codes = pl.from_numpy(warehouse(rows, columns, seed).astype(np.int64) % 500, orient="row")
    return codes.select(("label " + pl.col(name).cast(str)).alias(name) for name in codes.columns)


def real(name):
    """A public table's features as a Polars frame, or None if the folder of them is absent."""
    if not (REAL_DATA / "reference").is_dir():
        return None
    about = json.loads((REAL_DATA / "reference" / f"{name}.json").read_text())
    about["read_options"].pop("float_precision", None)
    frame = pd.read_csv(REAL_DATA / about["file"], **about["read_options"])
    return pl.from_pandas(frame.drop(columns=about["target"] + about["id_columns"]))
