"""Results as a data frame of whichever library the user has."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pyarrow as pa

from colsieve.errors import ColsieveError

_LIBRARIES = ["pandas", "polars", "pyarrow"]
_ARROW_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def make_frame(columns: dict[str, list[Any]], types: dict[str, type], library: str | None) -> Any:
    """A column of type `object` is left as it is for pandas, and is otherwise integers or text."""
    installed = [name for name in _LIBRARIES if find_spec(name)]
    library = library or installed[0]
    if library not in installed:
        raise ColsieveError(
            f"to_frame cannot make a {library!r} frame. Install that library if it is one of "
            f"{_LIBRARIES}, or choose from {installed}."
        )
    if library == "pandas":
        pandas = import_module("pandas")
        dtypes = {name: None if kind is str else kind for name, kind in types.items()}
        return pandas.DataFrame(
            {name: pandas.Series(columns[name], dtype=dtypes[name]) for name in columns}
        )
    table = pa.table({name: _arrow_array(cells, types[name]) for name, cells in columns.items()})
    return import_module("polars").from_arrow(table) if library == "polars" else table


def _arrow_array(cells: list[Any], kind: type) -> pa.Array:
    if kind is object:
        present = [cell for cell in cells if cell is not None]
        are_positions = present and all(type(cell) is int and abs(cell) < 2**63 for cell in present)
        kind = int if are_positions else str
    return pa.array([None if cell is None else kind(cell) for cell in cells], _ARROW_TYPES[kind])
