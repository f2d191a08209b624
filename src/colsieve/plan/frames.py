"""Verdicts as a data frame of whichever library the user has."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pyarrow as pa

from colsieve.errors import ColsieveError
from colsieve.plan.verdicts import Verdict

_LIBRARIES = ["pandas", "polars", "pyarrow"]
_TYPES = {"dropped": pa.bool_(), "value": pa.float64(), "threshold": pa.float64()}
_FIELDS = ["name", "dropped", "rule", "value", "threshold", "partner", "reason", "role"]


def to_frame(verdicts: Sequence[Verdict], library: str | None) -> Any:
    installed = [name for name in _LIBRARIES if find_spec(name)]
    library = library or installed[0]
    if library not in installed:
        raise ColsieveError(
            f"to_frame cannot make a {library!r} frame. Install that library if it is one of "
            f"{_LIBRARIES}, or choose from {installed}."
        )
    columns = {field: [getattr(verdict, field) for verdict in verdicts] for field in _FIELDS}
    if library == "pandas":
        pandas = import_module("pandas")
        columns["partner"] = pandas.Series(columns["partner"], dtype=object)  # 3 is not 3.0
        return pandas.DataFrame(columns).astype(
            {"dropped": bool, "value": float, "threshold": float}
        )

    positional = all(type(name) is int for name in columns["name"])
    types = _TYPES | dict.fromkeys(["name", "partner"], pa.int64() if positional else pa.string())
    for field in () if positional else ("name", "partner"):
        columns[field] = [None if name is None else str(name) for name in columns[field]]
    table = pa.table(
        columns, pa.schema((field, types.get(field, pa.string())) for field in _FIELDS)
    )
    return import_module("polars").from_arrow(table) if library == "polars" else table
