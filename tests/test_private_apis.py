"""What we use of other libraries beyond their public interfaces, each in the one module named.

A failure here means that a new version of that library has changed it. Dask's and Spark's are
tested beside their adapters.
"""

import re

import numba
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from sklearn.preprocessing import StandardScaler

from tests.conftest import ROOT

SOURCE = ROOT / "src" / "colsieve"


def users_of(pattern):
    return {
        path.relative_to(SOURCE).as_posix()
        for path in SOURCE.rglob("*.py")
        if re.search(pattern, path.read_text("utf-8"))
    }


@pytest.mark.parametrize(
    ("pattern", "module"),
    [
        (r"\._mgr\b|cells\._(data|mask)\b", "sources/frames/pandas.py"),
        (r"\._df\b", "sources/frames/polars.py"),
        (r"\._cache\b|numba\.core\.", "jit/compiler.py"),
        (r"_sklearn_output_config", "sklearn/sieve.py"),
    ],
)
def test_each_is_used_in_one_place(pattern, module):
    assert users_of(pattern) == {module}


def test_only_memory_takes_an_address():
    users = users_of(r"\.ctypes\b|\.address\b|address_of|foreign_buffer")
    assert {module.split("/")[0] for module in users} == {"memory"}


def test_pandas_blocks_and_masks():
    frame = pd.DataFrame({"x": [1.0, 2.0], "n": pd.array([3, None], "Int8")})
    numbers, nullable = frame._mgr.blocks
    assert (numbers.values.tolist(), numbers.mgr_locs.as_array.tolist()) == ([[1, 2]], [0])
    assert frame._mgr.blknos.tolist() == [0, 1]
    assert (nullable.values._data[0], nullable.values._mask.tolist()) == (3, [False, True])


def test_polars_columns_without_their_wrappers():
    frame = pl.from_arrow(pa.table({"x": pa.chunked_array([[1], [2]])}), rechunk=False)
    assert [column.n_chunks() for column in frame._df.get_columns()] == [2]


def test_numba_asks_a_dispatchers_cache_before_compiling():
    class Noting(NullCache):
        def load_overload(self, signature, context):
            asked.append(signature)

    asked, compiled = [], numba.njit(lambda: 1)
    compiled._cache = Noting()
    assert (compiled(), asked) == (1, [()])
    assert {"load", "save", "flush"} <= set(dir(IndexDataCacheFile))
    assert {"_reduce", "_rebuild"} <= set(dir(CompileResult))
    assert "initialize" in dir(rtsys)


def test_where_scikit_learn_notes_set_output():
    scaler = StandardScaler().set_output(transform="pandas").fit(np.eye(2))
    assert scaler._sklearn_output_config == {"transform": "pandas"}
