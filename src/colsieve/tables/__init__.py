"""One adapter for each kind of container."""

import sys
from importlib import import_module
from typing import Any

from colsieve.errors import ColsieveError
from colsieve.tables.base import Table

# The container's library and classes, then our module and its adapter.
_ADAPTERS = [
    ("numpy", ["ndarray"], "numpy", "ArrayTable"),
    ("pandas", ["DataFrame"], "pandas", "open_frame"),
    ("polars", ["DataFrame"], "polars", "PolarsTable"),
    ("pyarrow", ["Table", "RecordBatch"], "arrow", "ArrowTable"),
    ("scipy.sparse", ["sparray", "spmatrix"], "sparse", "SparseTable"),
]
_REMEDIES = {
    "LazyFrame": "Call `.collect()` on it first.",
    "RecordBatchReader": "Call `.read_all()` on it first.",
    "Series": "Call `.to_frame()` on it first.",
    "list": "Wrap it in `numpy.array(...)` or a data frame.",
    "dict": "Wrap it in `pyarrow.table(...)` or a data frame.",
}


def adapt(container: Any) -> Table | None:
    """The adapter for a container, if there is one. Imports no library that is not in use."""
    if isinstance(container, Table):
        return container
    for library, classes, module, adapter in _ADAPTERS:
        loaded = sys.modules.get(library)
        if isinstance(container, tuple(getattr(loaded, name, ()) for name in classes)):
            table: Table = getattr(import_module(f"colsieve.tables.{module}"), adapter)(container)
            return table
    return None


def as_table(container: Any) -> Table:
    if table := adapt(container):
        return table
    kind = type(container).__name__
    remedy = _REMEDIES.get(
        kind,
        "Pass a NumPy array, a SciPy sparse matrix, a pandas or Polars data frame, an Arrow "
        "table, or the path of a CSV or Parquet file.",
    )
    raise ColsieveError(f"colsieve cannot read a table from this {kind}. {remedy}")
